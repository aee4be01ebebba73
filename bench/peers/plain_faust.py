"""A plain Faust agent: scikit-learn and Redis for each post."""

import os
import sys
from pathlib import Path

import faust
import redis

from bench.peers.two_step import TwoStep, Window, decode_post, decode_window, encode_window

REPORT_EVERY = 100


def main(training: Path) -> None:
    model, namespace = TwoStep(training), os.environ["EARLYRISK_NAMESPACE"]
    store = redis.from_url(os.environ["EARLYRISK_REDIS"])
    app = faust.App(
        namespace,
        broker=f"kafka://{os.environ['EARLYRISK_KAFKA']}",
        datadir=sys.argv[2],
        value_serializer="raw",
        web_enabled=False,
        topic_disable_leader=True,
    )
    alerts = app.topic(f"{namespace}.alerts")

    @app.agent(app.topic(f"{namespace}.posts"))
    async def score(records):
        async for count, record in records.enumerate(1):
            post = decode_post(record)
            stored = store.get(key := f"{namespace}:{post.user_id}")
            window = decode_window(stored) if stored else Window()
            for user, alert in model.judge([post], {post.user_id: window}):
                await alerts.send(key=user, value=alert)
            store.set(key, encode_window(window))
            if count % REPORT_EVERY == 0:
                print(REPORT_EVERY, file=sys.__stdout__, flush=True)

    @app.task
    async def report_ready():
        print("\n0", file=sys.__stdout__, flush=True)  # after the terminal codes that Faust prints

    faust.Worker(app, loglevel="error", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
