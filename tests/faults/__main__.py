"""The long fault test: python -m tests.faults [--seed N] [--posts N] [--faults N]."""

import tempfile
from pathlib import Path

import typer

from earlyrisk.stream.worker.warm_up import warm_up
from scripts.servers import kafka_cluster
from tests.faults.chaos import chaos_on, inflict
from tests.faults.verdict import Damage, damage
from tests.made_up import toy_model

_SECONDS_PER_FAULT = 6  # in which its share of the posts is sent


def main(seed: int = 1, posts: int = 1_000_000, faults: int = 50, brokers: int = 3):
    folder = Path(tempfile.mkdtemp(prefix="earlyrisk-faults-"))
    print(f"Logs and data are in {folder}", flush=True)
    warm_up(model := toy_model())
    model.save(path := folder / "toy.model")
    per_second = posts / faults / _SECONDS_PER_FAULT
    with (
        kafka_cluster(folder, brokers) as cluster,
        chaos_on(folder, cluster, path, seed, posts // 200, per_second) as chaos,
    ):
        inflict(chaos, posts, faults)
        found, alerts = damage(chaos.live, chaos.feeder), len(chaos.live.read())
    print(f"{chaos.feeder.traffic.posts:,} posts, {faults} faults, {alerts:,} alerts\n{found}")
    raise typer.Exit(found != Damage())


typer.run(main)
