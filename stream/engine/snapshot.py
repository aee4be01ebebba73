"""A copy of one user's window and its assessment, for the episode's rules and for people."""

from dataclasses import dataclass

import numpy as np

from earlyrisk.models.compiled import Array, borrowing
from earlyrisk.models.features import FEATURES
from earlyrisk.models.fusion import risk_of
from earlyrisk.models.rows import Rows, copy_of, new_rows
from earlyrisk.models.signals.network import fill_features
from earlyrisk.models.signals.statements import STATEMENT_KINDS, clear_statements
from earlyrisk.models.step_two import TWO_STEP, twelve_numbers
from earlyrisk.models.times import LONG_AGO
from earlyrisk.state.records import USER, Arena, Posts, User
from earlyrisk.stream.engine.episode import Happening, Moment, Statements
from earlyrisk.stream.engine.pattern import FINDINGS, carrying_signals, find_pattern
from earlyrisk.stream.engine.risk import VIEW, Assessor, Rules, View, assess


@dataclass
class Findings:
    """All that the episode's rules need to know of a window."""

    end: int
    excess: float  # of the risk over its threshold, in log-odds
    pattern: str  # one of pattern.FINDINGS
    statements: Statements  # that no dismissal covers

    def moment(self, happening: Happening, trigger: str = "") -> Moment:
        holds = self.pattern == "holds"
        return Moment(happening, self.end, trigger, self.excess, holds, self.statements)


@dataclass
class Snapshot(Findings):
    user: User
    records: Posts  # marks of deletion included
    heap: Array
    view: View
    two_step: Array  # the paper's 12 numbers, over all posts
    carrying_signals: int
    rules: Rules

    @property
    def has_state(self) -> bool:
        return self.end != LONG_AGO

    @property
    def posts(self) -> int:
        return int(self.user.posts)

    @property
    def odds(self) -> float:
        return float(self.view.odds)

    @property
    def is_above(self) -> bool:
        """The threshold, on enough posts."""
        return self.pattern not in ("too_few_posts", "below_threshold")

    @property
    def risk(self) -> float:
        return risk_of(self.odds)

    @property
    def threshold(self) -> float:
        return risk_of(float(self.view.threshold))

    @property
    def peak_risk(self) -> float:
        return risk_of(max(float(self.user.peak_odds), self.odds))

    @property
    def features(self) -> dict[str, float | None]:
        values = self.view.features.tolist()
        return {name: v if v == v else None for name, v in zip(FEATURES, values, strict=True)}

    def posts_after(self, time: int) -> Posts:
        return copy_of(self.records, (self.records["at"] > time) & ~self.records["deleted"])

    def post_ids(self, posts: Posts) -> list[str]:
        places = zip(posts["extra"].tolist(), posts["id_size"].tolist(), strict=True)
        return [post_id_in(self.heap, *place) for place in places]


def post_id_in(heap: Array, start: int, size: int) -> str:
    return str(heap.data[start : start + size], "utf-8", "replace")


def findings_of(arena: Arena, slot: int, assessor: Assessor) -> Findings:
    dates = np.empty(len(STATEMENT_KINDS), np.int64)
    end, excess, finding = _examine(arena, slot, assessor, dates)
    newest = zip(STATEMENT_KINDS, dates.tolist(), strict=True)
    statements = {kind: at for kind, at in newest if at != LONG_AGO}
    return Findings(end, excess, FINDINGS[finding], statements)


def snapshot_of(arena: Arena, slot: int, assessor: Assessor) -> Snapshot:
    findings = findings_of(arena, slot, assessor)
    users, views, two_step = new_rows(USER, 1), new_rows(VIEW, 1), np.empty(len(TWO_STEP))
    signals = _copy(arena, slot, assessor, users, views, two_step)
    user = users[0]
    return Snapshot(
        **vars(findings),
        user=user,
        records=copy_of(arena.posts, slice(user.start, user.start + user.records)),
        heap=arena.heap,
        view=views[0],
        two_step=two_step,
        carrying_signals=signals,
        rules=assessor.rules,
    )


@borrowing
def _examine(arena: Arena, slot: int, assessor: Assessor, dates: Array) -> tuple[int, float, int]:
    """It leaves the assessment in `assessor.view`, and each kind's newest statement in `dates`."""
    user, posts = arena.users[slot], arena.posts
    rules, step_two, networks, view, _, _ = assessor
    assess(user, posts, rules, step_two, networks, view)
    dates[:] = LONG_AGO
    for at in range(user.start, user.start + user.records if user.statements else 0):
        stated = clear_statements(posts[at], rules.clear) * (posts[at].at > user.dismissed_until)
        for kind in range(len(dates)):
            dates[kind] = posts[at].at if stated >> kind & 1 else dates[kind]
    return user.end, view.odds - view.threshold, find_pattern(user, posts, arena.heap, assessor)


@borrowing
def _copy(
    arena: Arena,
    slot: int,
    assessor: Assessor,
    users: Rows[User],
    views: Rows[View],
    numbers: Array,
) -> int:
    """Of the window that has just been examined. Returns its carrying signals."""
    user, (rules, _, _, view, _, _) = arena.users[slot], assessor
    fill_features(user, arena.posts, view.features)
    twelve_numbers(user.periods, user.pairs, True, numbers)
    users[0], views[0] = user, view
    return carrying_signals(rules, view)
