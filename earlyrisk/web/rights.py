"""A member's export and erasure, over the home and over every app that holds records of them."""

import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from django.conf import settings
from msgspec.structs import asdict

from earlyrisk.errors import EarlyRiskError
from earlyrisk.events import Post, Printable, from_micros
from earlyrisk.homes.home import Home, request
from earlyrisk.models.times import LONG_AGO
from earlyrisk.operations.explanation import explanation_of
from earlyrisk.stream.engine.episode import Episode
from earlyrisk.stream.engine.standing import Standing
from earlyrisk.web.project import flush_database
from earlyrisk.web.service import Part, parts

Withdrawal = Literal["erase_user", "opt_out"]
_WAIT_SECONDS = 30
_NOT_YET = "it has not taken its whole effect yet; `earlyrisk doctor` says why"
_REMAINS = (
    "The id, with the dates of this request and of any consent, for good: "
    "this is what keeps the erased posts out if they are sent again.",
    "Whatever is in your backups, exports and own tools, until you delete it there.",
)
_CASES_REMAIN = "Any cases and notes, until `earlyrisk serve` has read this erasure."


class Receipt(Printable):
    user_id: str
    at: datetime
    is_known: bool  # False if it is sure that nothing was held under this id
    pending: str | None  # why the request, though stored, is not done
    removed: dict[str, int]
    remains: list[str]  # in words, each with how long

    @property
    def is_done(self) -> bool:
        return self.pending is None

    def __str__(self) -> str:
        lines = [f"Erasure of {self.user_id}, {self.at:%Y-%m-%d %H:%M:%S} UTC"]
        if not self.is_known:
            lines.append("This id is unknown: nothing was held under it. Check its spelling.")
        if not self.is_done:
            lines.append(f"The request is stored, but {self.pending}.")
        if self.removed:
            lines.append("Removed:" if self.is_done else "To be removed:")
            lines += [f"  {name}: {count:,}" for name, count in self.removed.items()]
        return "\n".join([*lines, "What remains:", *(f"  {each}" for each in self.remains)])


def export(home: Home, user_id: str) -> dict[str, Any]:
    """Everything held on the member, for `events.encode`."""
    history = home.history(user_id)
    standing, events = history.engine.standing(user_id), home.events_of(user_id)
    assessment = asdict(explanation_of(history))
    del assessment["alerts"]
    sections = {
        "posts": [event for event in events if isinstance(event, Post)],
        "requests": [event for event in events if not isinstance(event, Post)],
        "consent": _consent(standing),
        "episodes": list(map(_episode, standing.episodes)),
        "verdict_without_alert": standing.by_hand and _verdict(standing.by_hand),
        "alerts": history.alerts,
        "assessment": assessment,
    }
    for part in _parts():
        sections |= part.export_member(user_id)
    return {"user_id": user_id, "exported_at": datetime.now(UTC), **sections}


def erase(home: Home, user_id: str, kind: Withdrawal = "erase_user") -> Receipt:
    return erase_all(home, [user_id], kind)[0]


def erase_all(home: Home, user_ids: list[str], kind: Withdrawal) -> list[Receipt]:
    """Waits for the effect. Call it outside any transaction.

    Nothing but a log that cannot be written keeps the requests from being stored.
    """
    events, at = [request(kind, user_id) for user_id in user_ids], datetime.now(UTC)
    held: dict[str, dict[str, int] | None] = {str(event.user_id): None for event in events}
    with suppress(EarlyRiskError):
        for user_id in held:
            held[user_id] = home.holdings(user_id)
    home.publish(events)

    try:
        remains = home.remains(at)
    except EarlyRiskError:
        remains = [f"Any posts and alerts in {home.name}, until its retention ends."]
    remains += _REMAINS if settings.configured else (_CASES_REMAIN, *_REMAINS)
    deadline, receipts = time.monotonic() + _WAIT_SECONDS, []
    for user_id, holdings in held.items():
        removed = Counter(holdings)
        for part in _parts():
            removed.update(part.erase_member(user_id))
        try:
            pending = None if home.settle(user_id, deadline - time.monotonic()) else _NOT_YET
        except EarlyRiskError as error:
            pending = str(error)
        is_known = bool(+removed) or holdings is None or pending is not None
        receipts.append(Receipt(user_id, at, is_known, pending, dict(+removed), remains))
    if settings.configured:
        flush_database()
    return receipts


def _parts() -> list[Part]:
    """None for a command that has been told of no data folder."""
    return list(parts()) if settings.configured else []


def _date(micros: int) -> datetime | None:
    return None if micros == LONG_AGO else from_micros(micros)


def _consent(standing: Standing) -> dict[str, Any]:
    consent = standing.consent
    dates = ("opted_in_at", "opted_out_at", "erased_until")
    return {"opted_out": consent.opted_out} | {
        name: _date(getattr(consent, name)) for name in dates
    }


def _episode(episode: Episode) -> dict[str, Any]:
    return {
        "episode_id": episode.id,
        "stage": episode.stage,
        "priority": episode.grounds.priority,
        "basis": episode.grounds.basis,
        "opened_at": _date(episode.opened_at),
        "expires_at": _date(episode.expires_at),
        **_verdict(episode),
    }


def _verdict(episode: Episode) -> dict[str, Any]:
    return {"verdict": episode.verdict, "reviewed_at": _date(episode.reviewed_at)}
