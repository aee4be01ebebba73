"""Telling the team that there is something to look at. A notice says nothing of any member.

Each channel has a row of counts that it is still to be told. Alerts are added in the transaction
that moves the cursor, and taken off only once sent. So a crash can repeat a notice, never lose one.
"""

import threading
import time
from collections import Counter, deque
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Max, Min
from django.db.models.functions import Greatest
from django.utils import timezone

from earlyrisk.events import Alert
from earlyrisk.web import channels
from earlyrisk.web.models import Channel
from earlyrisk.web.service import Service
from earlyrisk.wording import counted

_PRESSING = ("urgent", "unclaimed", "high")
_COUNTS = (*_PRESSING, "routine")
_WORDS = {
    "urgent": "urgent alert",
    "unclaimed": "unclaimed urgent case",
    "high": "high-priority alert",
    "routine": "routine alert",
}
# After this many notices in ten minutes, a channel gets one a minute, with the counts summed.
_BURST, _BURST_SECONDS, _CALM_SECONDS = 20, 600, 60
_bells: list[threading.Event] = []


def start(service: Service) -> None:
    addresses = channels.addresses(service.settings)
    _keep_rows_for(addresses)
    service.follow("counting alerts", _count)
    for address in addresses:
        service.every(0, f"the notice channel {address.name}", _Teller(address, service).tell)
    if webhook := channels.webhook(service.settings):
        service.follow("the webhook", webhook.forward, atomic=False)


def remind(count: int) -> None:
    """Tell every channel at once that this many urgent cases are still unclaimed.

    It is queued in the caller's transaction, and delivered even across a restart.
    """
    Channel.objects.update(unclaimed=count)
    transaction.on_commit(_ring)


@transaction.atomic
def _keep_rows_for(addresses: list[channels.Address]) -> None:
    """An address that was mended takes over what its broken form could not be told."""
    gone = Channel.objects.exclude(key__in=[address.key for address in addresses])
    owed = gone.aggregate(since=Min("routine_since"), **{f"{n}_": Max(n) for n in _COUNTS})
    defaults = {name: owed[f"{name}_"] or 0 for name in _COUNTS} | {"routine_since": owed["since"]}
    gone.delete()
    for address in addresses:
        Channel.objects.get_or_create(key=address.key, defaults=defaults)


def _count(alerts: list[Alert]) -> None:
    counts = Counter(alert.priority for alert in alerts if _is_news(alert))
    if counts:
        Channel.objects.update(**{name: F(name) + count for name, count in counts.items()})
        Channel.objects.filter(routine__gt=0, routine_since=None).update(
            routine_since=timezone.now()
        )
        transaction.on_commit(_ring)


def _is_news(alert: Alert) -> bool:
    """A routine episode is `updated` only to put off its expiry."""
    return alert.status != "cleared" and (alert.status, alert.priority) != ("updated", "routine")


def _ring() -> None:
    for bell in _bells:
        bell.set()


class _Teller:
    def __init__(self, address: channels.Address, service: Service) -> None:
        self._address, self._settings = address, service.settings
        self._row = Channel.objects.filter(key=address.key)
        self._bell, self._sent_at = threading.Event(), deque[float](maxlen=_BURST)
        _bells.append(self._bell)

    def tell(self) -> None:
        self._bell.wait(1)
        self._bell.clear()
        if self._is_flooding() or not (due := self._due()):
            return
        lines = [counted(count, _WORDS[name]) for name, count in due.items()]
        body = f"Waiting for a look: {', '.join(lines)}.\n{self._settings.link}"
        self._address.send(f"earlyrisk: {lines[0]}", body, any(name in due for name in _PRESSING))
        self._sent_at.append(time.monotonic())
        with transaction.atomic():
            self._row.update(**{name: Greatest(F(name) - count, 0) for name, count in due.items()})
            self._row.filter(routine=0).update(routine_since=None)

    def _due(self) -> dict[str, int]:
        row, wait = self._row.get(), timedelta(hours=self._settings.digest_hours)
        has_digest = row.routine_since is not None and timezone.now() - row.routine_since >= wait
        names = _COUNTS if has_digest else _PRESSING
        return {name: count for name in names if (count := getattr(row, name))}

    def _is_flooding(self) -> bool:
        times, now = self._sent_at, time.monotonic()
        is_burst = len(times) == _BURST and now - times[0] < _BURST_SECONDS
        return is_burst and now - times[-1] < _CALM_SECONDS
