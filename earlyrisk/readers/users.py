"""Tables with a row per user: labels, and features."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.posts import DEFAULTS


class Labels(dict[str, int]):
    """user_id -> 0 or 1. `columns[name][user_id]` is the text in the file's other columns."""

    def __init__(self, labels: dict[str, int], columns: dict[str, dict[str, str]] | None = None):
        super().__init__(labels)
        self.columns = columns or {}


@dataclass(frozen=True)
class Table:
    """Columns of text by name. Names are lower case, with `_` between words."""

    name: str
    columns: dict[str, list[str]]

    def numbers(self, column: str) -> list[float]:
        """NaN for an empty cell. Raises InputError for a cell that is not a number."""
        return [float(cell) if cell else math.nan for cell in self.columns[column]]

    def user_ids(self) -> list[str]:
        return self.columns["user_id"]

    def labels(self) -> list[int | None]:
        """0 or 1 for each row, or None where the cell is empty or there is no label column."""
        cells = self.columns.get("label", [""] * len(self.user_ids()))
        return [int(cell) if cell else None for cell in cells]


def read_table(path: str | Path, options: ReadOptions = DEFAULTS) -> Table:
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        names, *rows = csv.reader(file)
    return Table(str(path), {name: [row[i] for row in rows] for i, name in enumerate(names)})


def read_labels(path: str | Path, options: ReadOptions = DEFAULTS) -> Labels:
    table = read_table(path, options)
    users = table.user_ids()
    return Labels(
        {u: label for u, label in zip(users, table.labels(), strict=True) if label is not None},
        {
            name: dict(zip(users, cells, strict=True))
            for name, cells in table.columns.items()
            if name not in ("user_id", "label")
        },
    )
