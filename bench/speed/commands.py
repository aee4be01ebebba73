"""The commands, timed whole as a user calls them, start-up included.

python -m bench.speed.commands [--model FILE]
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.inputs.workloads import TRAINING, TWEETS
from bench.speed.throughput import Bench, open_bench
from earlyrisk.events import encode_lines
from scripts.deployment import EARLYRISK

POSTS = 1_000_000
WORKLOAD = replace(TWEETS, users=20_000, window=50)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # never less than this process's, which the child starts as
    last_word: str

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s of CPU, {self.megabytes:,.0f} MB"


def cost_of(*command: object, repeats: int = 1) -> Cost:
    """The median run."""
    runs = []
    for _ in range(repeats):
        start = time.monotonic()
        with subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            errors = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(errors)
        cpu, words = usage.ru_utime + usage.ru_stime, ["", *errors.split()]
        runs.append(Cost(time.monotonic() - start, cpu, usage.ru_maxrss / 1024, words[-1]))
    middle = median(run.wall for run in runs)
    return min(runs, key=lambda run: abs(run.wall - middle))


def main(bench: Bench) -> None:
    posts, labels = bench.folder / "posts.jsonl", bench.folder / "labels.csv"
    with posts.open("wb") as file:
        for first in range(0, POSTS, 50_000):
            file.write(encode_lines(WORKLOAD.posts_from(first, 50_000)))
    rows = (f"u{user},{user % 2}\n" for user in range(WORKLOAD.users))
    labels.write_text("user_id,label\n" + "".join(rows))

    print("--help:", cost_of(*EARLYRISK, "--help", repeats=5))
    print("demo:", cost_of(*EARLYRISK, "demo", repeats=5), flush=True)
    for job in ("run", "score"):
        ours = cost_of(*EARLYRISK, job, posts, "--model", bench.model, repeats=3)
        peer = cost_of(sys.executable, "-m", "bench.peers.in_memory", TRAINING, job, posts)
        print(f"{job}: {ours}; the batched script {float(peer.last_word):.1f} s of CPU", end=", ")
        print(f"{float(peer.last_word) / ours.cpu:.1f} times ours", flush=True)
    sent = cost_of(*EARLYRISK, "publish", posts, "--kafka", bench.kafka.address, repeats=3)
    print(f"publish: {sent}; {POSTS / sent.wall:,.0f} posts a second", flush=True)
    out = bench.folder / "trained.model"
    print("train:", cost_of(*EARLYRISK, "train", posts, "--labels", labels, "--out", out))
    twitter = (TRAINING / "posts.jsonl.gz", "--labels", TRAINING / "labels.csv")
    print("evaluate:", cost_of(*EARLYRISK, "evaluate", *twitter, "--folds", 10))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="in place of one trained with every part on")
    with open_bench(parser.parse_args().model) as servers:
        main(servers)
