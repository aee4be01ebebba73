"""The codes with which texts are labelled, and the model-written cases that carry them."""

import csv
from collections.abc import Iterable
from importlib.resources import files
from importlib.resources.abc import Traversable

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import OUTPUTS

# For each of the screen's outputs, the codes that state it. docs/symptom-screen.md explains them.
_CODES = (*"123456789", "123456789D", "U", "D", "123456789DW")


def targets_of(codes: Iterable[str]) -> Array:
    found = [[not set(each).isdisjoint(output) for output in _CODES] for each in codes]
    return np.array(found, np.float32).reshape(-1, OUTPUTS)


def written_cases() -> tuple[list[str], Array]:
    """Statements and their look-alikes in English and Chinese, with their targets."""
    return cases_in(files(__package__) / "written")


def cases_in(folder: Traversable) -> tuple[list[str], Array]:
    rows: list[dict[str, str]] = []
    for path in sorted(folder.iterdir(), key=str):
        lines = path.read_text("utf-8").splitlines()
        rows += csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [row["text"] for row in rows], targets_of(row["codes"] for row in rows)
