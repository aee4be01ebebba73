"""Peak memory and time of `earlyrisk run` on a million and ten million posts, in random order.

    python -m bench.speed.large_file [--posts 1000000 10000000] [--reading-only]

The posts are made up. Both files have the same users and the same rate of posting, so the larger
covers ten times as long, and the engine's state is the same size. Needs about 5 GB in TMPDIR.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

USERS = 10_000
SECONDS_A_POST = 5  # a million posts cover 58 days
END = np.datetime64("2026-01-01T00:00:00")
WORDS = (  # noqa: SIM905
    "i my we you they the a and but so not never today tonight again still really just feel felt "
    "tired awake empty fine happy hungry busy went made saw work school home friend dog coffee "
    "rain music game dinner sleep morning weekend train book walk alone together with after"
).split()

RUN = "from earlyrisk.cli import main; main()"
READ = """
import sys
from earlyrisk.readers import read_in_time_order
for _ in read_in_time_order(sys.argv[2:]): pass
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float


def write_posts(path: Path, count: int) -> None:
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, random.integers(6, 26))) for _ in range(50_000)]
    with path.open("w") as file:
        for first in range(0, count, 100_000):
            size = min(100_000, count - first)
            ages = random.integers(0, count * SECONDS_A_POST, size).astype("timedelta64[s]")
            rows = zip(
                random.integers(0, USERS, size).tolist(),
                np.datetime_as_string(END - ages).tolist(),
                random.integers(0, len(texts), size).tolist(),
                strict=True,
            )
            file.writelines(
                f'{{"post_id":"p{number}","user_id":"u{user}","created_at":"{date}Z",'
                f'"text":"{texts[text]}"}}\n'
                for number, (user, date, text) in enumerate(rows, first)
            )


def measure(program: str, path: Path) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, "-c", program, "run", str(path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the run on {path.name} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, nargs=2, default=[1_000_000, 10_000_000])
    parser.add_argument("--reading-only", action="store_true", help="leave out the engine")
    arguments = parser.parse_args()
    programs = {"read and order": READ} | ({} if arguments.reading_only else {"run": RUN})
    costs: dict[str, list[Cost]] = {name: [] for name in programs}
    with TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        write_posts(path, 1000)
        for program in programs.values():
            measure(program, path)  # compiles the kernels, if they are not cached yet
        for count in arguments.posts:
            write_posts(path, count)
            for name, program in programs.items():
                cost = measure(program, path)
                costs[name].append(cost)
                print(
                    f"{name:>14} {count:>11,} posts: {cost.wall:6.1f} s, {cost.cpu:6.1f} s of CPU, "
                    f"peak {cost.peak_mb:5.0f} MB",
                    flush=True,
                )
    for name, (small, large) in costs.items():
        wall, cpu = large.wall / small.wall, large.cpu / small.cpu
        print(f"{name:>14}: {wall:.1f} times the time, {cpu:.1f} times the CPU")


if __name__ == "__main__":
    main()
