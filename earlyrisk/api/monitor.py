"""The whole monitor in one object, with its windows in memory."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from earlyrisk.api.inputs import Events, ModelSource, checked_chunks, model_from
from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import Alert, Event, checked_id
from earlyrisk.models.cores import results_of
from earlyrisk.models.times import now
from earlyrisk.operations.explanation import Explanation, explanation_of
from earlyrisk.operations.history import History, Judged
from earlyrisk.operations.members import Member, by_risk, members_of
from earlyrisk.settings import CONSENT, TIMEZONE, Consent
from earlyrisk.stream.engine.batch import FUTURE_REASON, Batch, score_batch, unscored_of
from earlyrisk.stream.engine.engine import CACHE_BYTES, Engine, Result
from earlyrisk.stream.engine.snapshot import Snapshot

if TYPE_CHECKING:
    from pandas import DataFrame

_ALERTS_KEPT = 100  # of each user, for `explain`
log = logging.getLogger("earlyrisk")


class Monitor:
    """Takes events in the order given, and raises the alerts that a worker would.

    `model` is a model file, or None for the starter. `timezone` is that of posts which name none.
    With `consent="opt-in"`, only users who have opted in are scored. Threads must not share one.
    """

    def __init__(
        self,
        model: ModelSource = None,
        timezone: str = TIMEZONE,
        consent: str = CONSENT,
    ) -> None:
        if consent not in list(Consent):
            raise InputError('`consent` takes "opt-out" or "opt-in"')
        self.model, self.timezone = model_from(model, timezone), timezone
        self._engine = Engine(self.model, needs_opt_in=Consent(consent).needs_opt_in)
        self._alerts: dict[str, deque[Alert]] = defaultdict(lambda: deque(maxlen=_ALERTS_KEPT))

    def process(self, events: "Events | DataFrame") -> list[Alert]:
        """The alerts that these posts and control events cause.

        If one is malformed, this raises RejectedError and applies none of them.
        """
        batches, first = [], 0
        for batch in self.prepare(checked_chunks(events, self.timezone)):
            if batch.future.any():
                raise RejectedError(f"event {first + batch.future.argmax()}: {FUTURE_REASON}")
            batches.append((first, batch))
            first += len(batch)
        alerts = []
        for first, batch in batches:
            result = self.apply(batch)
            for index, reason in result.refused.items():
                log.warning("event %d: %s", first + index, reason)
            alerts += result.alerts
        return alerts

    def explain(self, user_id: str | int, course: list[Judged] | None = None) -> Explanation:
        """Why the user has, or has no, open episode.

        The risk over time is rebuilt from the present window, unless its `course` was recorded.
        """
        user_id = checked_id(user_id)
        alerts = list(self._alerts.get(user_id, ()))
        return explanation_of(History(user_id, self._engine, alerts, course))

    def users(self) -> list[Member]:
        """Every member with a window, highest risk first."""
        return by_risk(members_of(self._engine, self.windows()))

    # The steps of `process`, for the commands, whose readers have checked the events already.

    def prepare(self, chunks: Iterable[Sequence[Event]]) -> Iterator[Batch]:
        unscored = (unscored_of(events, self.timezone) for events in chunks)
        return results_of(partial(score_batch, each, self.model, now()) for each in unscored)

    def apply(self, batch: Batch) -> Result:
        result = self._engine.process(batch)
        for alert in result.alerts:
            if alert.tells_of_withdrawal:
                self._alerts.pop(alert.user_id, None)
            else:
                self._alerts[alert.user_id].append(alert)
        if not self._engine.windows.fits_in(CACHE_BYTES):
            self._engine.save()  # stored windows take far less room
        return result

    def windows(self) -> Iterator[tuple[str, Snapshot]]:
        return self._engine.snapshots()
