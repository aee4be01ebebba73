"""Kills `earlyrisk serve` while it takes real posts, and checks that nothing is lost or doubled.

python -m bench.reliability.serve_crashes [--posts 100000] [--kills 50]
"""

import argparse
import json
import random
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple

from bench.inputs.workloads import real_posts
from earlyrisk.events import Post, encode_lines, seconds
from earlyrisk.homes.opening import open_home
from earlyrisk.settings import Place
from scripts.deployment import EARLYRISK
from scripts.serving import Serve, post


class Verdict(NamedTuple):
    kills_in_a_request: int
    alerts: int
    lost_posts: int
    same_alerts: bool  # as `run` prints, in the same order
    same_windows: bool

    @property
    def is_right(self) -> bool:
        return self.same_alerts and self.same_windows and not self.lost_posts


def crash(serve: Serve, posts: Sequence[Post], kills: int, seed: int = 0) -> Verdict:
    """The posts are in time order. A request that got no answer is sent again."""
    draw, sent, interrupted = random.Random(seed), 0, 0
    for life in range(kills + 1):
        serve.start()
        doomed_from = len(posts) * (life + 1) // (kills + 1)
        killer, took = None, 0.01
        with closing(serve.connect()) as connection, suppress(OSError, HTTPException):
            while sent < len(posts):
                some = posts[sent : sent + draw.choice([1, 10, max(1, len(posts) // kills // 8)])]
                if sent >= doomed_from and not killer:
                    (killer := threading.Timer(draw.uniform(0, took), serve.process.kill)).start()
                start, interrupted = time.monotonic(), interrupted + 1
                status, answer = post(connection, encode_lines(some))
                if (status, answer.get("accepted")) != (202, len(some)):
                    raise RuntimeError(answer)
                sent, interrupted = sent + len(some), interrupted - 1
                took = max(0.9 * took, time.monotonic() - start)
        if killer:
            killer.join()
        serve.stop()

    def printed(*arguments: object) -> list[dict]:
        command = [*EARLYRISK, *map(str, arguments)]
        done = subprocess.run(command, env=serve.environment, capture_output=True, check=True)
        return list(map(json.loads, done.stdout.splitlines()))

    (file := serve.folder / "posts.jsonl").write_bytes(encode_lines(posts))
    alerts = printed("run", file, "--users", windows := serve.folder / "users.jsonl")
    with open_home(Place(serve.data)) as home:
        users = {str(each.user_id) for each in posts}
        kept = {(user, event.post_id) for user in users for event in home.events_of(user)}
        found = {m.user_id: (m.posts_in_window, m.risk) for m in home.members()}
        stored_alerts = list(map(json.loads, home.tail(True, False)))
    rows = map(json.loads, windows.read_text().splitlines())
    return Verdict(
        interrupted,
        len(alerts),
        sum((each.user_id, each.post_id) not in kept for each in posts),
        stored_alerts == alerts,
        found == {row["user_id"]: (row["posts_in_window"], row["risk"]) for row in rows},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    posts = [
        *real_posts("twitter"),
        *real_posts("support_forum_text"),
        *real_posts("reddit_ordinary"),
    ]
    posts = sorted(posts[: options.posts], key=lambda each: seconds(each.created_at))
    with tempfile.TemporaryDirectory() as folder:
        verdict = crash(Serve(Path(folder)), posts, options.kills)
    print(f"{len(posts):,} posts and {options.kills} kills: {verdict}")
    raise SystemExit(not verdict.is_right)


if __name__ == "__main__":
    main()
