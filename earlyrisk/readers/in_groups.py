"""JSON's and Parquet's records to events, many at a time where they have the same keys."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from earlyrisk.events import Event
from earlyrisk.readers.groups import groups_of
from earlyrisk.readers.json_records import Placed
from earlyrisk.readers.native import FEW, REQUIRED
from earlyrisk.readers.records import Interpreter
from earlyrisk.readers.sources import Source


def events_in_groups(records: Placed, source: Source, interpreter: Interpreter) -> Iterator[Event]:
    def read_one(record: Any, place: str) -> Iterator[Event]:
        return interpreter.events(record, source, place)

    for group in groups_of(records, source):
        for keys, run in groupby(group, _keys_of):
            alike = list(run)
            if interpreter.native and REQUIRED.issubset(keys):
                for few in (alike[at : at + FEW] for at in range(0, len(alike), FEW)):
                    place, own = f"{few[0][0]} or later", [record for _, record in few]
                    posts = interpreter.native.posts_of(own, source, place)
                    yield from posts or interpreter.rows(None, few, source, read_one)
            else:
                layout = interpreter.table_layout(keys, alike)
                yield from interpreter.rows(layout, alike, source, read_one)


def _keys_of(placed: tuple[str, Any]) -> tuple[str, ...]:
    return tuple(placed[1]) if isinstance(placed[1], dict) else ()
