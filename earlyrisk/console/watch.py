"""What the queue says of the monitor. Jobs ask the home, so that no outage holds up the page."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from earlyrisk.console import records
from earlyrisk.console.models import Case, Priority, Team
from earlyrisk.console.wording import span
from earlyrisk.homes.home import Health, Home
from earlyrisk.operations.findings import MANY_UNSCORED
from earlyrisk.operations.members import Member
from earlyrisk.web.service import Service

HEALTH_JOB = "checking the monitor"
_STALE_SECONDS = 60
_MOST_LISTED = 500
_NEVER_RAISED = ("backfill", "awaiting_post")


@dataclass
class Sight:
    health: Health | None = None
    checked: float = field(default_factory=time.monotonic)
    unraised: list[Member] = field(default_factory=list)


latest = Sight()


def start(service: Service) -> None:
    def sparingly(job: Callable[[Home], None]) -> Callable[[], None]:
        """It reads every member, so it is given a twentieth of the time at most."""

        def run() -> None:
            began = time.monotonic()
            job(service.home)
            service.stopping.wait(20 * (time.monotonic() - began))

        return run

    service.every(3, HEALTH_JOB, lambda: check_health(service.home))
    service.every(5, "listing members", sparingly(list_unraised))
    service.every(10, "applying erasures", sparingly(apply_withdrawals))


def check_health(home: Home) -> None:
    latest.health, latest.checked = home.health(), time.monotonic()


def apply_withdrawals(home: Home) -> None:
    records.erase_withdrawn(home.withdrawals())


def list_unraised(home: Home) -> None:
    """Those whom imported posts put above the threshold. Such posts raise no alert."""
    found = [each for each in home.members() if each.above and each.decision in _NEVER_RAISED]
    found.sort(key=lambda member: -priority_of(member))
    latest.unraised = _first_without_case(found)


def _first_without_case(members: list[Member]) -> list[Member]:
    listed: list[Member] = []
    for start in range(0, len(members), _MOST_LISTED):
        listed += _without_case(members[start : start + _MOST_LISTED])
        if len(listed) >= _MOST_LISTED:
            break
    return listed[:_MOST_LISTED]


def unraised() -> list[Member]:
    return _without_case(latest.unraised)


def forget(user_id: str) -> None:
    latest.unraised = [member for member in latest.unraised if member.user_id != user_id]


def priority_of(member: Member) -> Priority:
    return Priority[(member.priority or "routine").upper()]


def _without_case(members: list[Member]) -> list[Member]:
    """A case counts if it is open, or was closed after the member's last post."""
    cases = Case.objects.filter(member__user_id__in=[member.user_id for member in members])
    until: dict[str, datetime] = {}
    for user_id, closed_at in cases.order_by("id").values_list("member__user_id", "closed_at"):
        until[user_id] = closed_at or datetime.max.replace(tzinfo=UTC)
    return [m for m in members if m.user_id not in until or until[m.user_id] < m.last_post]


def is_unreachable(service: Service) -> bool:
    return HEALTH_JOB in service.failures or time.monotonic() - latest.checked > _STALE_SECONDS


def warnings(service: Service, team: Team) -> list[str]:
    """Each reason why the queue may be missing someone."""
    found, health = [], latest.health
    if is_unreachable(service):
        found.append("The monitor cannot be reached, so new cases may not be arriving.")
    elif health is None:
        found.append("The monitor is starting, and has not yet reported.")
    else:
        if health.is_behind:
            found.append(f"The monitor is behind: about {health.lag:,} posts are still unread.")
        if health.last_event is None:
            found.append("No posts have reached the monitor yet.")
        elif (silence := timezone.now() - health.last_event) > timedelta(hours=team.silent_hours):
            found.append(f"No posts have reached the monitor for {span(silence)}.")
        if (share := health.unscored_share or 0) >= MANY_UNSCORED:
            found.append(
                f"The monitor cannot read {share:.0%} of recent posts. "
                "They may be in another language, or only pictures."
            )
    if failing := sorted(service.failures.keys() - {HEALTH_JOB}):
        found.append(f"Some work in the background keeps failing ({', '.join(failing)}).")
    return found
