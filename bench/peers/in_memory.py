"""The batched script doing `run` or `score` on a file that is already in time order.

Prints the CPU seconds of the job alone, without its imports and its fitting.
"""

import csv
import gc
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

import msgspec

from bench.peers.batched import BATCH
from bench.peers.two_step import Post, TwoStep, Window, decode_post


def csv_posts(lines: Iterable[str]) -> Iterator[Post]:
    """It knows the columns, and checks nothing."""
    for post_id, user_id, time_posted, text in islice(csv.reader(lines), 1, None):
        yield Post(post_id, user_id, datetime.fromisoformat(time_posted), text)


def main(training: Path, job: str, path: Path) -> None:
    model, windows, output = TwoStep(training), defaultdict(Window), sys.stdout.buffer
    gc.freeze()
    gc.set_threshold(100_000)
    start = time.process_time()
    with path.open(newline="") if path.suffix == ".csv" else path.open("rb") as lines:
        unread = csv_posts(lines) if path.suffix == ".csv" else map(decode_post, lines)
        while posts := list(islice(unread, BATCH)):
            if job == "run":
                output.writelines(alert + b"\n" for _, alert in model.judge(posts, windows))
                continue
            rows = [
                {"post_id": p.post_id, "user_id": p.user_id, "score": odds, "depressive": odds > 0}
                for p, odds in zip(posts, model.odds(posts).tolist(), strict=True)
            ]
            output.write(msgspec.json.Encoder().encode_lines(rows))
    print(time.process_time() - start, file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
