"""Records to events: many at a time where they are posts in our schema, else one."""

from collections.abc import Iterator
from typing import Any

from earlyrisk.events import Event
from earlyrisk.readers.json_records import Placed
from earlyrisk.readers.records import Interpreter
from earlyrisk.readers.sources import Source

_GROUP_BYTES = 16_000  # little, since one odd post has its whole group read one by one


def events_in_groups(records: Placed, source: Source, interpreter: Interpreter) -> Iterator[Event]:
    for group, lines in _groups(records, source, interpreter):
        if interpreter.native and len(group) > 1:
            place, first = group[0]
            if posts := interpreter.native.posts(lines, tuple(first), source, f"{place} or later"):
                yield from posts
                continue
        for place, record in group:
            yield from interpreter.events(record, source, place)


def _groups(
    records: Placed, source: Source, interpreter: Interpreter
) -> Iterator[tuple[list[tuple[str, Any]], bytes]]:
    """Runs of records that look like posts, with their JSON, and each other record alone."""
    native = interpreter.native
    group: list[tuple[str, Any]] = []
    lines = bytearray()
    try:
        for placed in records:
            line = native.line(placed[1]) if native and not source.is_live else None
            if group and (not line or len(lines) > _GROUP_BYTES):
                yield group, bytes(lines)
                group, lines = [], bytearray()
            if line:
                group.append(placed)
                lines += line + b"\n"
            else:
                yield [placed], b""
    except Exception:
        yield group, bytes(lines)  # what came before the damage is good
        raise
    yield group, bytes(lines)
