"""Files of posts to events."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import Event, decode
from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.report import Report

CHUNK = 10_000
DEFAULTS = ReadOptions()


def read_events(
    paths: Iterable[str | Path], options: ReadOptions = DEFAULTS, report: Report | None = None
) -> Iterator[list[Event]]:
    """Chunks of events in file order. `-` is standard input."""
    report = Report() if report is None else report
    for path in map(str, paths):
        if path != "-" and not Path(path).is_file():
            raise InputError(f"{path}: no such file")
        report.files += 1
        opener = gzip.open if path.endswith(".gz") else open
        chunk: list[Event] = []
        with sys.stdin.buffer if path == "-" else opener(path, "rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    chunk.append(decode(line))
                    report.events += 1
                except RejectedError as error:
                    if line.strip():
                        report.reject(path, f"line {number}", str(error))
                if len(chunk) == CHUNK:
                    yield chunk
                    chunk = []
        if chunk:
            yield chunk
