"""Backlogs through real Kafka and Redis: the worker beside its peers, in one run.

python -m bench.speed.throughput [--only WORKLOAD]... [--repeats 3] [--plot FILE]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
import redis

from bench.inputs.workloads import BACKLOGS, LONG_WINDOWS, Workload, full_model
from bench.speed.contenders import Batched, Contender, Earlyrisk, PlainFaust, Quix
from scripts.deployment import Deployment
from scripts.servers import Kafka, Redis

_LONG = "10,000-post windows"


class Bench(NamedTuple):
    folder: Path
    kafka: Kafka
    redis: Redis
    model: Path

    @contextmanager
    def running(self, kind: type[Contender], workload: Workload) -> Iterator[Contender]:
        redis.from_url(self.redis.url).flushall()
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        with Deployment(folder, self.kafka.address, self.redis.url, self.model) as live:
            contender = kind(live, workload)
            contender.fill()
            contender.start()
            yield contender


@contextmanager
def open_bench(model: Path | None = None) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Kafka(folder / "kafka") as kafka, Redis(folder / "redis") as store:
            yield Bench(folder, kafka, store, model or full_model(folder))


def backlog(bench: Bench, contender: Contender, first: int, count: int) -> tuple[float, float]:
    """Posts per CPU second, Redis's included, and per second of wall time."""
    server = psutil.Process(bench.redis.process.pid)

    def clocks() -> tuple[float, float]:
        return contender.cpu_seconds() + sum(server.cpu_times()[:2]), time.monotonic()

    posts, target = contender.workload.posts_from(first, count), contender.done() + count - 200
    early = clocks()
    producer = contender.stage(posts)
    cpu, wall = early if contender.reads_uncommitted else clocks()
    producer.commit_transaction()
    while contender.done() < target:
        contender.check_alive()
        time.sleep(0.2)
    wall = time.monotonic() - wall
    contender.finish()
    return count / (clocks()[0] - cpu), count / wall


def measure(bench: Bench, kind: type[Contender], workload: Workload, repeats: int) -> list[list]:
    count = int(workload.posts * kind.share)
    with bench.running(kind, workload) as contender:
        runs = [backlog(bench, contender, i * count, count) for i in range(repeats)]
    return [sorted(rates) for rates in zip(*runs, strict=True)]


def plot(results: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for i, kind in enumerate((Earlyrisk, Batched, Quix)):
        rates = [row.get(kind.name, 0) / 1000 for row in results.values()]
        places = [row + (i - 1) * 0.28 for row in range(len(results))]
        bars = axes.barh(places, rates, 0.28, label=kind.name)
        axes.bar_label(
            bars, [f"{r:.{int(r < 10)}f}" if r else "" for r in rates], padding=2, size=8
        )
    axes.set_yticks(range(len(results)), list(results))
    axes.set_xlabel("thousand posts per CPU second, Redis included")
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    workloads = BACKLOGS | {_LONG: LONG_WINDOWS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(workloads))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--model", type=Path, help="in place of one trained with every part on")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()

    print("| Workload | Program | Posts per CPU second | Range | Posts per second | Our lead |")
    print("|---|---|--:|--:|--:|--:|")
    results: dict[str, dict[str, float]] = {}
    with open_bench(options.model) as bench:
        for name in options.only or workloads:
            kinds = [Earlyrisk]
            if not options.no_peers and name != _LONG:
                # Quix keeps its state by key, so it cannot take unkeyed posts as they are.
                kinds += [
                    Batched,
                    *[Quix] * workloads[name].keyed,
                    *[PlainFaust] * (name == "tweets"),
                ]
            rates = results[name] = {}
            for kind in kinds:
                cpu, wall = measure(bench, kind, workloads[name], options.repeats)
                rates[kind.name] = median(cpu)
                lead = "" if kind is Earlyrisk else f"{rates[Earlyrisk.name] / median(cpu):.1f}×"
                cells = f"{median(cpu):,.0f} | {cpu[0]:,.0f}–{cpu[-1]:,.0f} | {median(wall):,.0f}"
                print(f"| {name} | {kind.name} | {cells} | {lead} |", flush=True)
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
