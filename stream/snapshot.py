"""A copy of one user's window and its assessment, for people to read."""

from dataclasses import dataclass

import numpy as np

from earlyrisk.models.compiled import Array, Row, compiled, new_row
from earlyrisk.models.features import FEATURES
from earlyrisk.models.fusion import risk_of
from earlyrisk.models.step_two import TWO_STEP, twelve_numbers
from earlyrisk.state.features import table_one
from earlyrisk.state.records import LONG_AGO
from earlyrisk.state.windows import Windows
from earlyrisk.stream.evidence import FINDINGS, gather
from earlyrisk.stream.policy import threshold_for
from earlyrisk.stream.risk import VIEW, Assessor, assess, case_of


@dataclass
class Snapshot:
    user: Row  # records.USER
    records: Array  # records.POST, marks of deletion included
    view: Row  # risk.VIEW
    findings: Row  # for evidence.in_words, before the engine's next save
    two_step: Array  # the paper's 12 numbers, over all posts
    threshold_odds: float

    @property
    def has_state(self) -> bool:
        return self.end != LONG_AGO

    @property
    def end(self) -> int:
        return int(self.user["end"])

    @property
    def posts(self) -> int:
        return int(self.user["posts"])

    @property
    def odds(self) -> float:
        return float(self.view["odds"])

    @property
    def risk(self) -> float:
        return risk_of(self.odds)

    @property
    def peak_risk(self) -> float:
        return risk_of(max(float(self.user["peak_odds"]), self.odds))

    @property
    def features(self) -> dict[str, float | None]:
        values = self.view["features"].tolist()
        return {name: v if v == v else None for name, v in zip(FEATURES, values, strict=True)}


def snapshot_of(windows: Windows, slot: int, assessor: Assessor, rules: Row) -> Snapshot:
    user = windows.arena.users[slot].copy()
    view, findings, numbers = new_row(VIEW), new_row(FINDINGS), np.zeros(len(TWO_STEP))
    threshold = _examine(user, windows.arena.posts, *assessor, rules, view, findings, numbers)
    return Snapshot(user, windows.records(user).copy(), view, findings, numbers, threshold)


@compiled
def _examine(
    user: Row,
    posts: Array,
    weights: Row,
    networks: Array,
    platforms: Array,
    rules: Row,
    view: Row,
    findings: Row,
    numbers: Array,
) -> float:
    assess(user, posts, weights, networks, platforms, view)
    table_one(user, posts, view.features)
    twelve_numbers(user.periods, user.pairs, True, numbers)
    gather(user, posts, view, weights.step_one_share, findings)
    return threshold_for(rules, case_of(view), user.posts)
