"""Build the starter: python -m starter --cache DIR

It writes models/starter.model and the head that `earlyrisk distil` uses. DIR gets measured.model,
which has seen nothing of the held-out posts, and lets a later run skip the teachers' work.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from earlyrisk.models.bundle import STARTER
from earlyrisk.training.distil.encoder import Encoder
from earlyrisk.training.distil.teacher import DEFAULT_HEAD
from starter.excerpts import all_excerpts, taught_excerpts
from starter.head import build_head
from starter.pattern import starter_around
from starter.screen import Course


def build(cache: Path) -> None:
    taught = taught_excerpts()
    measured_screen, shipped_screen = Course(taught, cache).screens(taught, all_excerpts())
    measured = starter_around(measured_screen)
    measured.save(cache / "measured.model")
    scorer = measured.scorer._replace(screen=shipped_screen)
    replace(measured, scorer=scorer).save(STARTER)
    np.savez(DEFAULT_HEAD, **build_head(taught, Encoder(cache=cache)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, metavar="DIR", required=True)
    build(parser.parse_args().cache)
