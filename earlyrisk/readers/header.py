"""Rows of cells to records, under a header that may have titles above it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from earlyrisk.errors import InputError
from earlyrisk.events import WITHDRAWALS
from earlyrisk.readers.cells import rounded, zero_filled
from earlyrisk.readers.columns import Layout, Matcher, plain
from earlyrisk.readers.json_records import Placed
from earlyrisk.readers.sources import Source

Rows = Iterator[tuple[str, Sequence[Any]]]  # a row's place, and its cells

HEADER_ROWS = 30  # the header is among this many


@dataclass
class Sheet:
    """Records that all have the columns of `layout`."""

    layout: Layout
    records: Placed
    separator: str | None = None


def header_rank(cells: Iterable[Any], matcher: Matcher) -> tuple[int, int]:
    """The header is the row that names most fields and, of those, the widest."""
    names = [str(cell) for cell in cells if cell != ""]
    return len(matcher.layout(name for name in names if len(name) < 80).columns), len(names)


def under_header(rows: Rows, matcher: Matcher, source: Source, *, ragged: bool) -> Sheet | None:
    """None if there are no rows. `ragged` rows leave out their last cells when those are empty."""
    filled = (row for row in rows if row[1].count("") < len(row[1]))
    arrived = (
        len(list(filter(None, source.opening.splitlines()))) if source.is_live else HEADER_ROWS
    )
    top = list(islice(filled, min(arrived, HEADER_ROWS)))
    if not top:
        return None
    at = max(range(len(top)), key=lambda index: header_rank(top[index][1], matcher))
    header = [str(cell) for cell in top[at][1]]
    while not header[-1]:
        header.pop()
    source.pass_over("rows above the header", at)
    layout, first_rows = matcher.layout(header), top[at + 1 :]
    for column in filter(None, map(layout.columns.get, ("post_id", "user_id"))):
        index = header.index(column)
        if example := zero_filled(cell for _, row in first_rows for cell in row[index : index + 1]):
            raise InputError(f"{source.name}: `{column}` {rounded(example)}")
    return Sheet(layout, _records(header, chain(first_rows, filled), source, ragged))


def _records(header: list[str], rows: Rows, source: Source, ragged: bool) -> Placed:
    width = len(header)
    for place, cells in rows:
        if len(cells) != width:
            is_cut = len(cells) < width and not any(plain(cell) in WITHDRAWALS for cell in cells)
            if not ragged and (is_cut or any(cells[width:])):
                source.reject(
                    place,
                    f"the header has {width} columns and this row {len(cells)}; "
                    "put quotes around text that holds a separator or a line break",
                )
                continue
            cells = [*cells[:width], *[""] * (width - len(cells))]
        if cells != header:  # files joined end to end repeat it
            yield place, dict(zip(header, cells))  # noqa: B905 (a keyword would slow each row)
