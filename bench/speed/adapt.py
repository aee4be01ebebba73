"""Times `earlyrisk adapt` at the paper's size, on made-up users: python -m bench.speed.adapt"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.inputs.platform_files import write_posts, write_table
from bench.inputs.platforms import PAPER_SIZE, made_up

PAPER_POSTS = (506, 66)  # for each user, from the paper's Table 2


def timed(title, source, target, *options):
    program = str(Path(sys.executable).with_name("earlyrisk"))
    command = [program, "adapt", "--source", source, "--target", target, *options]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    seconds = f"{time.perf_counter() - start:.0f} s | {used.ru_utime + used.ru_stime:.0f} s"
    print(f"| {title} | {seconds} | {used.ru_maxrss // 1024} MB |", flush=True)


def main():
    print("| Input | Wall | CPU | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        out = ("--out", folder / "model")
        domains = made_up()
        tables = [write_table(folder / f"{i}.csv", domains[i]) for i in (0, 1)]
        timed("Tables, `--out`", *tables, *out)
        timed("Tables, `--compare`", *tables, "--compare")
        domains = made_up(sizes=[10 * size for size in PAPER_SIZE])
        tables = [write_table(folder / f"{i}.csv", domains[i]) for i in (0, 1)]
        timed("Tables of ten times the users, `--out`", *tables, *out)
        source = write_posts(folder / "source", PAPER_SIZE[0], PAPER_POSTS[0])
        target = write_posts(folder / "target", PAPER_SIZE[1], PAPER_POSTS[1], is_target=True)
        timed("1.5 million posts, `--out`", source, target, *out)


if __name__ == "__main__":
    main()
