"""Records a few hundred at a time, since that is the quickest way to read them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from earlyrisk.readers.json_records import Placed
from earlyrisk.readers.sources import Source

Group = list[tuple[str, Any]]  # each record with its place

_MOST_RECORDS, _MOST_BYTES = 500, 1 << 18


def groups_of(records: Placed, source: Source) -> Iterator[Group]:
    """A live feed's records are not held back, and nor are long ones."""
    group: Group = []
    start, step = source.position(), 1
    try:
        while True:
            before = len(group)
            group.extend(islice(records, step))
            if len(group) == before:
                break
            is_long = source.position() - start > _MOST_BYTES
            if is_long or len(group) >= _MOST_RECORDS or source.is_live:
                yield group
                group, start = [], source.position()
            # To ask after each record would take a tenth of the time.
            step = 1 if source.pipe else 1 + len(group) // 4
    except Exception:
        yield group  # what came before the damage is good
        raise
    yield group
