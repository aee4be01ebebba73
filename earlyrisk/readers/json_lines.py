"""JSON Lines to events. Posts in our schema are decoded straight from their bytes."""

from collections.abc import Iterator
from contextlib import suppress

from earlyrisk.errors import RejectedError
from earlyrisk.events import Event
from earlyrisk.readers.json_records import blocks, parse_line, records_in
from earlyrisk.readers.native import FEW, REQUIRED
from earlyrisk.readers.records import Interpreter
from earlyrisk.readers.sources import Source

_REQUIRED_KEYS = [f'"{key}"'.encode() for key in REQUIRED]


def json_lines_events(source: Source, interpreter: Interpreter) -> Iterator[list[Event]]:
    for first, block in blocks(source):
        events = _native(block, first, source, interpreter)
        if not events:
            lines = block.splitlines()
            step = FEW if interpreter.native and _may_be_native(block) else len(lines)
            for at in range(0, len(lines), step):
                some, number = lines[at : at + step], first + at
                records = records_in(some, number, source)
                events += _native(b"\n".join(some), number, source, interpreter) or (
                    interpreter.all_events(records, source)
                )
        yield events


def _may_be_native(lines: bytes) -> bool:
    return all(key in lines for key in _REQUIRED_KEYS)


def _native(lines: bytes, first: int, source: Source, interpreter: Interpreter) -> list[Event]:
    if interpreter.native and _may_be_native(line := lines[: lines.find(b"\n") + 1] or lines):
        with suppress(RejectedError):
            if isinstance(record := parse_line(line, source), dict):
                place = f"line {first} or later"
                return [*(interpreter.native.posts(lines, tuple(record), source, place) or ())]
    return []
