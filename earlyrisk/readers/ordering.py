"""Events in time order."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from earlyrisk.events import Event, seconds
from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.posts import CHUNK, DEFAULTS, read_events
from earlyrisk.readers.report import Report


def read_in_time_order(
    paths: Iterable[str | Path], options: ReadOptions = DEFAULTS, report: Report | None = None
) -> Iterator[list[Event]]:
    """Chunks of events, oldest first. Ties keep file order."""
    events = [event for chunk in read_events(paths, options, report) for event in chunk]
    events.sort(key=lambda event: seconds(event.created_at))
    for start in range(0, len(events), CHUNK):
        yield events[start : start + CHUNK]
