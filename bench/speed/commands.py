"""The commands, timed whole as a user calls them, start-up included, and the Python API.

python -m bench.speed.commands [--model FILE] [--only PART]...
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from msgspec import to_builtins

import earlyrisk
from bench.inputs.workloads import TRAINING, TWEETS, full_model
from earlyrisk.events import encode_lines
from scripts.deployment import EARLYRISK
from scripts.servers import Kafka

POSTS = 600_000
WORKLOAD = replace(TWEETS, users=20_000, window=30)
SINGLE_POSTS = 10_000
_AS_INSTALLED = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # pip leaves the bytecode in place


class Files(NamedTuple):
    folder: Path
    model: Path
    posts: Path
    table: Path  # the same posts as CSV
    labels: Path


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # never less than this process's, which the child starts as
    last_word: str

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s of CPU, {self.megabytes:,.0f} MB"


def cost_of(*command: object, repeats: int = 1, **environment: str) -> Cost:
    """The median run."""
    runs = []
    for _ in range(repeats):
        start = time.monotonic()
        with subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            env=_AS_INSTALLED | environment,
        ) as process:
            errors = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(errors)
        cpu, words = usage.ru_utime + usage.ru_stime, ["", *errors.split()]
        runs.append(Cost(time.monotonic() - start, cpu, usage.ru_maxrss / 1024, words[-1]))
    middle = median(run.wall for run in runs)
    return min(runs, key=lambda run: abs(run.wall - middle))


def write_files(folder: Path, model: Path | None) -> Files:
    posts, table, labels = folder / "posts.jsonl", folder / "posts.csv", folder / "labels.csv"
    with posts.open("wb") as file, table.open("w", newline="") as table_file:
        writer = csv.writer(table_file)
        writer.writerow(["id", "author", "date", "text"])
        for first in range(0, POSTS, 50_000):
            file.write(encode_lines(some := WORKLOAD.posts_from(first, 50_000)))
            writer.writerows((p.post_id, p.user_id, p.created_at, p.text) for p in some)
    rows = (f"u{user},{user % 2}\n" for user in range(WORKLOAD.users))
    labels.write_text("user_id,label\n" + "".join(rows))
    return Files(folder, model or full_model(folder), posts, table, labels)


def starting(files: Files) -> None:
    empty = str(files.folder / "kernels")
    print("demo, with no kernels compiled:", cost_of(*EARLYRISK, "demo", NUMBA_CACHE_DIR=empty))
    print("demo, after that:", cost_of(*EARLYRISK, "demo", repeats=5, NUMBA_CACHE_DIR=empty))
    print("--help:", cost_of(*EARLYRISK, "--help", repeats=5))


def beside_the_script(files: Files) -> None:
    """The script's time leaves out its start-up, and it does not put the posts in order."""
    for job, path in (("run", files.posts), ("run", files.table), ("score", files.posts)):
        ours = cost_of(*EARLYRISK, job, path, "--model", files.model, repeats=5)
        peer = cost_of(sys.executable, "-m", "bench.peers.in_memory", TRAINING, job, path)
        seconds = float(peer.last_word)
        print(f"{job} {path.name}, {POSTS:,} tweets: {ours}; the batched script {seconds:.1f} s, ")
        print(f"  {seconds / ours.wall:.1f} times our time and {seconds / ours.cpu:.1f} our CPU")


def single_posts(files: Files) -> None:
    posts = to_builtins(replace(WORKLOAD, users=200).posts_from(0, 2 * SINGLE_POSTS))
    monitor = earlyrisk.Monitor(files.model)
    calls: dict[str, Callable[[dict], object]] = {
        "earlyrisk.score": lambda post: earlyrisk.score([post["text"]], files.model),
        "Monitor.process": lambda post: monitor.process([post]),
    }
    for name, call in calls.items():
        micros = []
        for post in posts:
            start = time.perf_counter()
            call(post)
            micros.append(1e6 * (time.perf_counter() - start))
        warm = micros[SINGLE_POSTS:]  # by then the windows are full too
        slow = quantiles(warm, n=100)[-1]
        print(f"{name}, one tweet, warm: median {median(warm):.0f} µs, p99 {slow:.0f} µs")


def many_posts(files: Files) -> None:
    posts = to_builtins(WORKLOAD.posts_from(0, POSTS // 3))
    texts = [post["text"] for post in posts]
    calls: dict[str, Callable[[], object]] = {
        "earlyrisk.score, texts": lambda: earlyrisk.score(texts, files.model),
        "Monitor.process, dicts": lambda: earlyrisk.Monitor(files.model).process(posts),
    }
    for name, call in calls.items():
        seconds = timeit.repeat(call, "gc.enable()", repeat=3, number=1)
        print(f"{name}: {len(posts) / median(seconds):,.0f} a second")


def publishing(files: Files) -> None:
    with Kafka(files.folder / "kafka") as kafka:
        sent = cost_of(*EARLYRISK, "publish", files.posts, "--kafka", kafka.address, repeats=3)
    print(f"publish: {sent}; {POSTS / sent.wall:,.0f} posts a second")


def training(files: Files) -> None:
    labelled, out = (files.posts, "--labels", files.labels), files.folder / "trained.model"
    print("train:", cost_of(*EARLYRISK, "train", *labelled, "--out", out))
    twitter = (TRAINING / "posts.jsonl.gz", "--labels", TRAINING / "labels.csv")
    print("evaluate:", cost_of(*EARLYRISK, "evaluate", *twitter, "--folds", 10))


PARTS = {
    "start": starting,
    "run": beside_the_script,
    "python": single_posts,
    "python-lists": many_posts,
    "publish": publishing,
    "train": training,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="in place of one trained with every part on")
    parser.add_argument("--only", action="append", choices=list(PARTS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        made = write_files(Path(name), options.model)
        for part in options.only or PARTS:
            PARTS[part](made)
            sys.stdout.flush()
