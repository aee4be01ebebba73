"""All that the episode's rules and its alerts need to know of a window."""

from typing import Annotated

from msgspec import Struct

from earlyrisk.models.compiled import Array, borrowing
from earlyrisk.models.fusion import risk_of
from earlyrisk.models.rows import Float64, Int64, Row, Rows, dtype_of
from earlyrisk.models.signals.statements import STATEMENT_KINDS, clear_statements
from earlyrisk.models.times import LONG_AGO
from earlyrisk.state.records import Posts, User
from earlyrisk.stream.engine.episode import Happening, Moment, Statements
from earlyrisk.stream.engine.pattern import FINDINGS, carrying_signals, find_pattern
from earlyrisk.stream.engine.risk import Assessor


class Findings(Struct, gc=False):
    end: int
    odds: float
    threshold_odds: float
    posts: int
    carrying_signals: int
    start: int  # the window's records are `arena.posts[start:stop]`, until it next changes
    stop: int
    dismissed_until: int
    pattern: str  # one of pattern.FINDINGS
    statements: Statements  # that no dismissal covers

    @property
    def excess(self) -> float:
        """Of the risk over its threshold, in log-odds."""
        return self.odds - self.threshold_odds

    @property
    def risk(self) -> float:
        return risk_of(self.odds)

    @property
    def threshold(self) -> float:
        return risk_of(self.threshold_odds)

    def moment(self, happening: Happening, trigger: str = "") -> Moment:
        holds = self.pattern == "holds"
        return Moment(happening, self.end, trigger, self.excess, holds, self.statements)


class Found(Row):
    """Findings as a kernel writes them, in the same order."""

    end: Int64
    odds: Float64
    threshold_odds: Float64
    posts: Int64
    carrying_signals: Int64
    start: Int64
    stop: Int64
    dismissed_until: Int64
    pattern: Int64
    newest: Annotated[Array, "i8", len(STATEMENT_KINDS)]  # the date of each kind's statement


FOUND = dtype_of(Found)


def findings_in(rows: Rows[Found]) -> list[Findings]:
    findings = []
    for *fields, pattern, newest in rows.tolist():
        dates = zip(STATEMENT_KINDS, newest.tolist(), strict=True)
        fields += FINDINGS[pattern], {kind: at for kind, at in dates if at != LONG_AGO}
        findings.append(Findings(*fields))
    return findings


@borrowing
def examine(user: User, posts: Posts, heap: Array, assessor: Assessor, found: Found) -> None:
    """For a window that `assessor.view` has just been filled from."""
    rules, _, _, view, _, _ = assessor
    found.end, found.odds, found.threshold_odds = user.end, view.odds, view.threshold
    found.posts, found.carrying_signals = user.posts, carrying_signals(rules, view)
    found.start, found.stop = user.start, user.start + user.records
    found.dismissed_until = user.dismissed_until
    found.pattern = find_pattern(user, posts, heap, assessor)
    for kind in range(len(found.newest)):
        found.newest[kind] = LONG_AGO
    for at in range(found.start, found.stop if user.statements else 0):
        stated = clear_statements(posts[at], rules.clear) * (posts[at].at > user.dismissed_until)
        for kind in range(len(found.newest)):
            found.newest[kind] = posts[at].at if stated >> kind & 1 else found.newest[kind]
