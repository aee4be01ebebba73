"""The life of an episode. TRANSITIONS, near the end, holds every rule.

The engine calls `advance` at each moment that might matter, and `watch_for` says which those are.
To call it at any other post would change nothing.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import MappingProxyType
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, field

from earlyrisk.events import Basis, Cause, Priority, Status, Verdict, encode
from earlyrisk.models.description import Policy
from earlyrisk.models.signals.statements import STATEMENT_KINDS
from earlyrisk.models.times import DAY, HOUR, LONG_AGO, NEVER, WINDOW

Stage = Literal["raised", "escalated", "dismissed", "closed"]
Happening = Literal["post", "deletion", "review", "dismissal", "undo", "erase_user", "opt_out"]
Statements = dict[str, int]  # for each kind, the date of the newest post that clearly states it

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
BASES: tuple[Basis, ...] = get_args(Basis)
OPEN: tuple[Stage, ...] = ("raised", "escalated")
ENDED: tuple[Stage, ...] = ("dismissed", "closed")
RENEWAL = 7 * DAY
_REMEMBERED_ALERTS = 16
_NONE: Mapping[str, int] = MappingProxyType({})


class Grounds(Struct, omit_defaults=True, gc=False):
    """What holds an episode open."""

    pattern: bool = False
    statements: Statements = {}

    def __bool__(self) -> bool:
        return self.pattern or bool(self.statements)

    @property
    def priority(self) -> Priority:
        return _priority_of(*self.statements)

    @property
    def basis(self) -> list[Basis]:
        return list(_bases_of(self.pattern, *self.statements))

    @property
    def basis_bits(self) -> int:
        """Bit `i` stands for `BASES[i]`."""
        return _bits_of(_bases_of(self.pattern, *self.statements))

    def expiry(self, end: int) -> int:
        """When the last of the evidence in a window with this end will have left it."""
        return (end if self.pattern else max(self.statements.values(), default=end)) + WINDOW


@cache
def _priority_of(*kinds: str) -> Priority:
    stated = (STATEMENT_KINDS[kind].priority for kind in kinds)
    return max(stated, key=PRIORITIES.index, default="routine")


@cache
def _bases_of(pattern: bool, *kinds: str) -> tuple[Basis, ...]:
    stated = {STATEMENT_KINDS[kind].basis for kind in kinds}
    return tuple(name for name in BASES if name in stated or (name == "pattern" and pattern))


@cache
def _bits_of(bases: tuple[Basis, ...]) -> int:
    return sum(1 << BASES.index(name) for name in bases)


class Episode(Struct, omit_defaults=True, gc=False):
    id: str = ""  # empty for a user who has had none
    stage: Stage = "closed"
    grounds: Grounds = field(default_factory=Grounds)
    opened_at: int = LONG_AGO

    # What subscribers were last told.
    told_at: int = LONG_AGO
    expires_at: int = LONG_AGO
    told_of: Statements = {}
    covered: dict[str, int] = {}  # for its first alert and the latest ones, the posts up to when

    verdict: Verdict | None = None
    reviewed_at: int = LONG_AGO
    reviews: tuple[str, ...] = ()  # the latest requests
    dismissed_until: int = LONG_AGO

    @property
    def is_open(self) -> bool:
        return self.stage in OPEN

    def is_open_at(self, time: int) -> bool:
        return self.is_open and time < self.expires_at


class Moment(Struct, gc=False):
    """An event, and the user's window just after it. Dismissed posts are no evidence."""

    happening: Happening
    end: int
    trigger: str = ""  # names the event, for the ids of the alerts
    excess: float = -math.inf  # of the risk over its threshold, in log-odds
    pattern_holds: bool = False
    statements: Mapping[str, int] = _NONE
    dated: int = LONG_AGO  # this very post,
    stated: frozenset[str] = frozenset()  # what it states, and did not before,
    retracted: frozenset[str] = frozenset()  # and what it stated until it was deleted or edited


class Change(Struct, gc=False):
    """A transition that subscribers must be told of."""

    episode_id: str
    alert_id: str
    status: Status
    cause: Cause | None
    grounds: Grounds
    at: int
    expires_at: int


class Situation(Struct, gc=False):
    episode: Episode  # as it was
    grounds: Grounds  # as they are now
    moment: Moment
    policy: Policy


def _situation(episode: Episode, moment: Moment, policy: Policy) -> Situation:
    """An open episode keeps its grounds for longer than they would take to open one."""
    kept = episode.grounds if episode.is_open else Grounds()
    if moment.happening == "undo" and moment.end < episode.expires_at:
        kept = Grounds(episode.grounds.pattern)
    # Taking a post back is never a reason to be looked at.
    may_grow = moment.happening != "deletion"
    pattern = kept.pattern and moment.excess >= -policy.clear_margin
    # A statement stands even if a new model or a rebuilt window no longer shows it.
    statements = {
        kind: at
        for kind, at in kept.statements.items()
        if moment.end < at + WINDOW and kind not in moment.retracted
    }
    for kind, at in moment.statements.items():
        if may_grow or kind in kept.statements:
            statements[kind] = max(at, statements.get(kind, at))
    grounds = Grounds(pattern or (may_grow and moment.pattern_holds), statements)
    return Situation(episode, grounds, moment, policy)


def _after(happening: Happening) -> Callable[[Situation], bool]:
    return lambda now: now.moment.happening == happening and bool(now.episode.id)


def _has_expired(now: Situation) -> bool:
    return not now.episode.is_open_at(now.moment.end)


def _evidence_was_deleted(now: Situation) -> bool:
    return not now.grounds and bool(now.moment.retracted & now.episode.grounds.statements.keys())


def _risk_fell(now: Situation) -> bool:
    return not now.grounds and now.episode.grounds.pattern


def _has_no_grounds(now: Situation) -> bool:
    return not now.grounds


def _dismissal_was_undone(now: Situation) -> bool:
    is_in_time = now.moment.end < now.episode.expires_at
    return now.moment.happening == "undo" and is_in_time and bool(now.grounds)


def _has_grounds(now: Situation) -> bool:
    return bool(now.grounds)


def _is_severe(now: Situation) -> bool:
    # Without the wait, an episode that opens high would escalate at once, on no new evidence.
    episode, moment, policy = now.episode, now.moment, now.policy
    is_high = moment.pattern_holds and moment.excess >= policy.escalate_margin
    return moment.happening == "post" and is_high and moment.end >= _escalates_at(episode, policy)


def _is_graver(now: Situation) -> bool:
    return PRIORITIES.index(now.grounds.priority) > PRIORITIES.index(now.episode.grounds.priority)


def _has_grave_news(now: Situation) -> bool:
    for kind in now.moment.stated:
        statement, told_of = STATEMENT_KINDS[kind], now.episode.told_of.get(kind, LONG_AGO)
        if statement.priority != "routine" and now.moment.dated - told_of >= statement.quiet_time:
            return True
    return False


def _needs_renewal(now: Situation) -> bool:
    episode, grounds, moment = now.episode, now.grounds, now.moment
    is_due = moment.happening == "post" and moment.end >= episode.told_at + RENEWAL
    return is_due and grounds.expiry(moment.end) > episode.expires_at


class Transition(NamedTuple):
    stages: tuple[Stage, ...]
    when: Callable[[Situation], bool]
    to: Stage | Literal["new episode", "same stage"]
    status: Status | None = None  # of the alert, if there is one
    cause: Cause | None = None


# Each row is tried once, from the top. So one event can end an episode and open the next.
TRANSITIONS = (
    Transition(OPEN + ENDED, _after("erase_user"), "closed", "cleared", "erased"),
    Transition(OPEN + ENDED, _after("opt_out"), "closed", "cleared", "opted_out"),
    Transition(OPEN, _after("dismissal"), "dismissed", "cleared", "dismissed"),
    Transition(OPEN, _has_expired, "closed"),
    Transition(OPEN, _evidence_was_deleted, "closed", "cleared", "deleted"),
    Transition(OPEN, _risk_fell, "closed", "cleared", "risk_fell"),
    Transition(OPEN, _has_no_grounds, "closed", "cleared", "lapsed"),
    Transition(("raised",), _is_severe, "escalated", "escalated"),
    Transition(OPEN, _is_graver, "same stage", "updated"),
    Transition(OPEN, _has_grave_news, "same stage", "updated"),
    Transition(OPEN, _needs_renewal, "same stage", "updated"),
    Transition(("dismissed",), _dismissal_was_undone, "raised", "raised"),
    Transition(ENDED, _has_grounds, "new episode", "raised"),
)


def advance(
    user_id: str, episode: Episode, moment: Moment, policy: Policy
) -> tuple[Episode, list[Change]]:
    """Move the user's latest episode on. Returns it, or the one that follows it."""
    changes = []
    now = _situation(episode, moment, policy)
    for row in TRANSITIONS:
        if episode.stage not in row.stages or not row.when(now):
            continue
        if row.to == "new episode":
            episode_id = _digest(user_id, moment.trigger, episode.id)
            episode = Episode(episode_id, "raised", opened_at=moment.end)
        elif row.to != "same stage":
            episode.stage = row.to
        if row.status:
            changes.append(_tell(user_id, episode, now.grounds, moment, row.status, row.cause))
        now = _situation(episode, moment, policy)
    if episode.is_open:
        episode.grounds = now.grounds
    return episode, changes


def _tell(
    user_id: str,
    episode: Episode,
    grounds: Grounds,
    moment: Moment,
    status: Status,
    cause: Cause | None,
) -> Change:
    previous = next(reversed(episode.covered), "")
    alert_id = _digest(user_id, moment.trigger, status, episode.id, previous)
    if episode.is_open:
        episode.grounds, episode.told_of = grounds, dict(grounds.statements)
        episode.expires_at = max(episode.expires_at, grounds.expiry(moment.end))
    episode.told_at = episode.covered[alert_id] = moment.end
    if len(episode.covered) > _REMEMBERED_ALERTS:
        del episode.covered[list(episode.covered)[1]]
    expires_at = episode.expires_at if episode.is_open else moment.end + WINDOW
    return Change(episode.id, alert_id, status, cause, episode.grounds, moment.end, expires_at)


class Watch(NamedTuple):
    """Besides a statement that comes or goes, a post might matter only if, after it,"""

    above: float  # the pattern holds, with at least this excess,
    below: float  # or the excess is under this,
    until: int  # or the window's end has reached this.


def watch_for(episode: Episode, end: int, policy: Policy) -> Watch:
    if not episode.is_open:
        return Watch(0, -math.inf, NEVER)
    has_pattern = episode.grounds.pattern
    above, below = (math.inf, -policy.clear_margin) if has_pattern else (0.0, -math.inf)
    times = list(_deadlines(episode))
    if episode.stage == "raised" and end >= _escalates_at(episode, policy):
        above = min(above, policy.escalate_margin)
    elif episode.stage == "raised":
        times.append(_escalates_at(episode, policy))
    return Watch(above, below, min(times))


def _deadlines(episode: Episode) -> Iterator[int]:
    yield episode.expires_at
    yield from (at + WINDOW for at in episode.grounds.statements.values())
    if episode.grounds.expiry(NEVER) > episode.expires_at:
        yield episode.told_at + RENEWAL


def _escalates_at(episode: Episode, policy: Policy) -> int:
    return episode.opened_at + round(policy.escalate_hours * HOUR)


def _digest(*parts: str) -> str:
    return hashlib.blake2b(encode(parts), digest_size=12).hexdigest()
