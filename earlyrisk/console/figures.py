"""How quickly the team responds, and how often it agrees with the monitor."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, FloatField, Func, Q, QuerySet
from django.utils import timezone

from earlyrisk.console import queues
from earlyrisk.console.models import Account, Case, Entry, Kind, Priority, Team
from earlyrisk.console.wording import BASES
from earlyrisk.models.compiled import Array

_TIMES = ("opened_at", "waiting_since", "first_look_at", "first_decision_at")
_CASE = np.dtype(
    [("priority", int), ("basis", "U64"), ("verdict", "U16"), *((name, float) for name in _TIMES)]
)


class Figures(NamedTuple):
    cases: int
    unseen: int
    due: int  # decided, or past the target without a decision
    on_time: int
    decided: int
    confirmed: int
    typical_wait: timedelta | None  # for a first look
    longest_wait: timedelta | None


class _EpochSeconds(Func):
    """To make a datetime of each would take most of the page's time."""

    template = "EXTRACT(EPOCH FROM %(expressions)s)::float"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(julianday(%(expressions)s) - 2440587.5) * 86400"
        return self.as_sql(compiler, connection, template=template, **context)


def opened_since(since: datetime) -> QuerySet[Case]:
    return Case.objects.filter(opened_at__gte=since)


def by_priority_and_basis(since: datetime, team: Team) -> list[dict[str, Figures]]:
    """A case counts under each of its bases."""
    rows = opened_since(since).values_list(
        "priority", "basis", "verdict", *map(_EpochSeconds, _TIMES)
    )
    cases = np.array(list(rows), _CASE)  # a missing time becomes NaN
    return [
        {str(each.label): _figures(cases[cases["priority"] == each], team) for each in Priority},
        {
            words: _figures(cases[np.strings.find(cases["basis"], basis) >= 0], team)
            for basis, words in BASES.items()
        },
    ]


def _figures(cases: Array, team: Team) -> Figures:
    opened, waiting, looked, decided = (cases[name] for name in _TIMES)
    is_seen, is_decided, has_verdict = ~np.isnan(looked), ~np.isnan(decided), cases["verdict"] != ""
    targets = np.array([team.target(each).total_seconds() for each in sorted(Priority)])
    # The clock begins again when the priority rises, but that cannot make a past decision late.
    start = np.where(decided < waiting, opened, waiting)
    end = np.where(is_decided, decided, timezone.now().timestamp())
    is_in_time = end - start <= targets[cases["priority"]]
    # A case that was opened by hand waited for no first look.
    waits = (looked - opened)[is_seen & ~np.strings.startswith(cases["basis"], "by_hand")]
    return Figures(
        cases=len(cases),
        unseen=int(np.sum(~is_seen & ~has_verdict)),
        due=int(np.sum(is_decided | ~(is_in_time | has_verdict))),
        on_time=int(np.sum(is_decided & is_in_time)),
        decided=int(np.sum(has_verdict)),
        confirmed=int(np.sum(cases["verdict"] == "confirmed")),
        typical_wait=timedelta(seconds=np.median(waits)) if len(waits) else None,
        longest_wait=timedelta(seconds=waits.max()) if len(waits) else None,
    )


def workload(since: datetime, team: Team) -> list[tuple[Account | None, int, int, int, int]]:
    """For each reviewer and for nobody: open cases, overdue ones, decisions and outreaches."""
    open_cases = Case.objects.filter(queues.IS_OPEN)
    held, late = _counts(open_cases, "owner", queues.is_overdue(team))
    is_outreach = Q(kind=Kind.OUTREACH)
    steps = Entry.objects.filter(Q(kind__in=(Kind.CONFIRMED, Kind.DISMISSED)) | is_outreach)
    done, reached = _counts(steps.filter(at__gte=since), "author", is_outreach)
    decided, rows = done - reached, []
    for account in (*Account.objects.order_by("name"), None):
        key = account.pk if account else None
        if account is None or decided[key] or (account.is_active and account.reviews):
            rows.append((account, held[key], late[key], decided[key], reached[key]))
    return rows


def _counts(rows: QuerySet[Any], person: str, part: Q) -> tuple[Counter[Any], Counter[Any]]:
    """For each person, how many of the rows are theirs, and how many of those are in the part."""
    grouped = rows.order_by().values_list(person)
    found = grouped.annotate(whole=Count("id"), part=Count("id", filter=part))
    return Counter({row[0]: row[1] for row in found}), Counter({row[0]: row[2] for row in found})
