"""Events of many requests, made durable together: a commit costs as much for one as for fifty."""

import threading
import time
from dataclasses import dataclass, field

from earlyrisk.errors import EarlyRiskError
from earlyrisk.events import Event
from earlyrisk.homes.home import Home
from earlyrisk.settings import STALL_SECONDS
from earlyrisk.web.logs import described
from earlyrisk.web.service import log

MAX_WAITING = 100_000  # events
_FAILURE_SECONDS = 10  # how long a failure counts if nothing is tried after it


class BusyError(EarlyRiskError):
    """Events come faster than they can be stored."""


@dataclass
class _Group:
    events: list[Event] = field(default_factory=list)
    is_done: bool = False
    refused: dict[int, str] = field(default_factory=dict)
    error: Exception | None = None


class Intake:
    def __init__(self, home: Home) -> None:
        self._home, self._group = home, _Group()
        self._turn = threading.Condition()
        self._publishing_since: float | None = None
        self._failure: tuple[float, str] | None = None

    def publish(self, events: list[Event]) -> dict[int, str]:
        """As the home's. Whoever finds it free publishes for everyone who is waiting."""
        with self._turn:
            group, first = self._group, len(self._group.events)
            if first + len(events) > MAX_WAITING:
                raise BusyError(f"over {MAX_WAITING:,} events are waiting; send these again")
            group.events += events
            self._turn.wait_for(lambda: group.is_done or self._publishing_since is None)
            if leads := not group.is_done:
                self._group, self._publishing_since = _Group(), time.monotonic()
        if leads:
            self._publish(group)
        if group.error:
            raise group.error
        return {i - first: why for i, why in group.refused.items() if 0 <= i - first < len(events)}

    def problem(self) -> str | None:
        at, why = self._failure or (0, None)
        return why if time.monotonic() - at < _FAILURE_SECONDS else None

    def is_stalled(self) -> bool:
        since = self._publishing_since
        return since is not None and time.monotonic() - since > STALL_SECONDS

    def _publish(self, group: _Group) -> None:
        try:
            group.refused = self._home.publish(group.events)
            self._failure = None
        except Exception as error:
            if not self.problem():
                log.error("events are refused: %s", described(error))
            group.error, self._failure = error, (time.monotonic(), "events cannot be stored")
        with self._turn:
            group.is_done, self._publishing_since = True, None
            self._turn.notify_all()
