"""The batched script doing `run` or `score` on a file that is already in time order.

Prints the CPU seconds of the job alone, without its imports and its fitting.
"""

import gc
import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import msgspec

from bench.peers.batched import BATCH
from bench.peers.two_step import TwoStep, Window, decode_post


def main(training: Path, job: str, path: Path) -> None:
    model, windows, output = TwoStep(training), defaultdict(Window), sys.stdout.buffer
    gc.freeze()
    gc.set_threshold(100_000)
    start = time.process_time()
    with path.open("rb") as lines:
        while posts := list(map(decode_post, islice(lines, BATCH))):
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
