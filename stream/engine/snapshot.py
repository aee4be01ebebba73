"""A copy of one user's window and its assessment, for people."""

import numpy as np
from msgspec.structs import asdict

from earlyrisk.models.compiled import Array, borrowing
from earlyrisk.models.features import FEATURES
from earlyrisk.models.fusion import risk_of
from earlyrisk.models.packed import gathered, unpack
from earlyrisk.models.rows import Rows, copy_of, new_rows
from earlyrisk.models.signals.network import fill_features
from earlyrisk.models.step_two import TWO_STEP, twelve_numbers
from earlyrisk.models.times import LONG_AGO
from earlyrisk.state.records import USER, Arena, Posts, User
from earlyrisk.stream.engine.findings import FOUND, Findings, Found, examine, findings_in
from earlyrisk.stream.engine.risk import VIEW, Assessor, Rules, View, assess


class Snapshot(Findings):
    user: User
    records: Posts  # marks of deletion included
    heap: Array
    view: View
    two_step: Array  # the paper's 12 numbers, over all posts
    rules: Rules

    @property
    def has_state(self) -> bool:
        return self.end != LONG_AGO

    @property
    def is_above(self) -> bool:
        """The threshold, on enough posts."""
        return self.pattern not in ("too_few_posts", "below_threshold")

    @property
    def peak_risk(self) -> float:
        return risk_of(max(float(self.user.peak_odds), self.odds))

    @property
    def features(self) -> dict[str, float | None]:
        values = self.view.features.tolist()
        return {name: v if v == v else None for name, v in zip(FEATURES, values, strict=True)}

    def posts_after(self, time: int) -> Posts:
        return dated_after(self.records, time)

    def post_ids(self, posts: Posts) -> list[str]:
        return post_ids_in(self.heap, posts["extra"], posts["id_size"])


def dated_after(records: Posts, time: int) -> Posts:
    """Without the marks of deletion."""
    return copy_of(records, (records["at"] > time) & ~records["deleted"])


def post_ids_in(heap: Array, starts: Array, sizes: Array) -> list[str]:
    return unpack(gathered(heap, starts, sizes), errors="replace")


def snapshot_of(arena: Arena, slot: int, assessor: Assessor) -> Snapshot:
    users, views, found = new_rows(USER, 1), new_rows(VIEW, 1), new_rows(FOUND, 1)
    _copy(arena, slot, assessor, users, views, found, two_step := np.empty(len(TWO_STEP)))
    (findings,) = findings_in(found)
    return Snapshot(
        **asdict(findings),
        user=users[0],
        records=copy_of(arena.posts, slice(findings.start, findings.stop)),
        heap=arena.heap,
        view=views[0],
        two_step=two_step,
        rules=assessor.rules,
    )


@borrowing
def _copy(
    arena: Arena,
    slot: int,
    assessor: Assessor,
    users: Rows[User],
    views: Rows[View],
    found: Rows[Found],
    numbers: Array,
) -> None:
    user, (rules, step_two, networks, view, _, _) = arena.users[slot], assessor
    assess(user, arena.posts, rules, step_two, networks, view)
    examine(user, arena.posts, arena.heap, assessor, found[0])
    fill_features(user, arena.posts, view.features)
    twelve_numbers(user.periods, user.pairs, True, numbers)
    users[0], views[0] = user, view
