"""Records to events: many at a time where they are alike and simply posts, else one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice, repeat
from typing import Any

from earlyrisk.events import Event, Post
from earlyrisk.readers.json_records import Placed
from earlyrisk.readers.sources import Source

Group = list[tuple[str, Any]]  # each record with its place
# For each record its post, or None if it must be read alone.
ReadMany = Callable[[Group, Source], Iterable[Post | None]]
ReadOne = Callable[[Any, Source, str], Iterable[Event]]

FEWEST = 8  # records that are worth reading together
_MOST_RECORDS, _MOST_BYTES = 500, 1 << 18


def events_in_groups(
    records: Placed, source: Source, reader_for: Callable[[Any], ReadMany | None], read_one: ReadOne
) -> Iterator[Event]:
    for group in _groups(records, source):
        for read_many, run in groupby(group, lambda placed: reader_for(placed[1])):
            alike = list(run)
            posts = read_many(alike, source) if read_many and len(alike) >= FEWEST else repeat(None)
            for (place, record), post in zip(alike, posts, strict=False):
                if post is None:
                    yield from read_one(record, source, place)
                else:
                    yield post


def _groups(records: Placed, source: Source) -> Iterator[Group]:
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
