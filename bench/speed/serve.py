"""`earlyrisk serve` on its embedded home, over HTTP, with real tweets and the starter.

python -m bench.speed.serve [--posts 1000000] [--users 20000] [--rebuild]

The client runs on the same machine. Beside each rate is what the server's CPU time alone allows.
"""

import argparse
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil

from bench.inputs.workloads import TWEETS
from earlyrisk.events import Post, encode, encode_lines
from scripts.serving import Serve, post
from tests.serve.rig import PLAN, Receiver

BATCH, SINGLES, NOTICES = 5000, 3000, 10


def rate(serve: Serve, bodies: list[bytes], events: int, clients: int) -> str:
    def send(own: list[bytes]) -> None:
        with closing(serve.connect()) as connection:
            for body in own:
                status, answer = post(connection, body)
                if status != 202 or answer["rejected"]:
                    raise RuntimeError(answer)

    process = psutil.Process(serve.process.pid)
    start, cpu = time.monotonic(), sum(process.cpu_times()[:2])
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, [bodies[i::clients] for i in range(clients)]))
    wall, cpu = time.monotonic() - start, sum(process.cpu_times()[:2]) - cpu
    return f"{events / wall:,.0f} a second ({events / cpu:,.0f} by CPU time)"


def seconds_to_notice(serve: Serve, chat: Receiver, number: int) -> float:
    time.sleep(0.3)
    known, start = len(chat.received), time.monotonic()
    serve.send([Post("plan", f"urgent{number}", time.time(), PLAN)])
    while len(chat.received) == known and time.monotonic() - start < 60:
        time.sleep(0.001)
    return time.monotonic() - start


def seconds_to_start(serve: Serve, event: Post) -> float:
    """From the launch until a post has been judged."""
    serve.stop(signal.SIGKILL)
    start = time.monotonic()
    serve.launch().wait(900).send([event])
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--users", type=int, default=20_000)
    parser.add_argument("--rebuild", action="store_true", help="also time a change of time zone")
    options = parser.parse_args()
    workload = replace(TWEETS, users=options.users, window=max(1, options.posts // options.users))
    batches = [
        encode_lines(workload.posts_from(first, BATCH)) for first in range(0, options.posts, BATCH)
    ]
    stored = len(batches) * BATCH
    singles = workload.posts_from(stored, 2 * SINGLES + 2)
    with tempfile.TemporaryDirectory() as folder, Receiver() as chat, Serve(Path(folder)) as serve:
        print(f"Posts in batches of {BATCH:,}: {rate(serve, batches, stored, 1)}", flush=True)
        for clients, some in ((1, singles[:SINGLES]), (8, singles[SINGLES:-2])):
            found = rate(serve, list(map(encode, some)), SINGLES, clients)
            print(f"Requests of one post, {clients} at a time: {found}", flush=True)
        memory = psutil.Process(serve.process.pid).memory_info().rss >> 20
        disk = sum(path.stat().st_size for path in serve.data.iterdir()) >> 20
        print(f"With {stored:,} posts: {memory:,} MB of memory, {disk:,} MB on disk")

        serve.set(notify=f"json://{chat.address}")
        print(f"A start after SIGKILL: {seconds_to_start(serve, singles[-2]):.1f} s", flush=True)
        times = [seconds_to_notice(serve, chat, number) for number in range(NOTICES)]
        print(
            f"An urgent post to its notice: median {median(times):.3f} s, most {max(times):.3f} s"
        )
        if options.rebuild:
            serve.set(timezone="Europe/Paris")
            print(
                f"A start that scores them all again: {seconds_to_start(serve, singles[-1]):.1f} s"
            )


if __name__ == "__main__":
    main()
