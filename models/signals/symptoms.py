"""Stated symptoms: how strong they are, how many kinds there are, and how long they last.

Each part runs from 0 to 1, and none grows with the number of posts alone.
"""

import math
from typing import Annotated

from earlyrisk.models.compiled import Array, inlined
from earlyrisk.models.rows import Byte, Int16, Int32, Int64, Rows
from earlyrisk.models.signal import Around, Context, Part, PostRecord, Signal, Window
from earlyrisk.models.symptoms import PRESENT, SYMPTOMS
from earlyrisk.models.times import DAY

# Few posts say little, so each part starts as if it had seen some plain ones.
_PRIOR_POSTS, _PRIOR_DAYS = 5, 3
_CHANCE_SHARE = 0.04  # of a chatty, ordinary user's posts that seem to state a symptom
EVENING = 1.35  # the symptom days of one evening: its eight hours and the day after
_DAYS_OF_FULL_WEIGHT = 5


class ScreenedPost(PostRecord):
    evidence: Byte
    symptoms: Annotated[Array, "u1", len(SYMPTOMS)]


class SymptomCounts(Window):
    active_time: Int64  # covered by the 24 hours after each screened post
    symptom_time: Int64  # likewise for posts with a symptom
    evidence: Int32
    screened: Int16
    symptoms: Annotated[Array, "i2", len(SYMPTOMS)]


@inlined
def _gap(posts: Rows[ScreenedPost], at: int, step: int, stop: int, least_evidence: int) -> int:
    """The time to the next screened post with that much evidence, up to a day."""
    for i in range(at + step, stop, step):
        gap = int(abs(posts[i].at - posts[at].at))
        if gap >= DAY:
            break
        if posts[i].screened and posts[i].evidence >= least_evidence:
            return gap
    return DAY


@inlined
def _time_covered(around: Around, least_evidence: int) -> int:
    """What this post adds to the union of the 24 hours after each such post.

    Unlike calendar days, this does not depend on where midnight falls.
    """
    before = _gap(around.posts, around.at, -1, around.start - 1, least_evidence)
    after = _gap(around.posts, around.at, 1, around.stop, least_evidence)
    return before + after - min(before + after, DAY)


@inlined
def _tally(window: SymptomCounts, post: ScreenedPost, sign: int, around: Around) -> None:
    if post.screened:
        window.screened += sign
        window.evidence += sign * post.evidence
        window.active_time += sign * _time_covered(around, 0)
    if post.evidence >= PRESENT:
        window.symptom_time += sign * _time_covered(around, PRESENT)
        for i in range(len(SYMPTOMS)):
            window.symptoms[i] += sign * (post.symptoms[i] >= PRESENT)


@inlined
def _lasting(window: SymptomCounts) -> float:
    """Ten posts in one bad evening are not four bad weeks."""
    days = window.symptom_time / DAY
    return min(max((days - EVENING) / (_DAYS_OF_FULL_WEIGHT - EVENING), 0.0), 1.0)


@inlined
def _strength(window: SymptomCounts, context: Context) -> float:
    # The step from 10% of posts to 20% says about as much as that from 40% to 80%.
    share = window.evidence / 255 / (window.screened + _PRIOR_POSTS)
    strength = math.log1p(share / _CHANCE_SHARE) / math.log1p(1 / _CHANCE_SHARE)
    return strength * (0.25 + 0.75 * _lasting(window))


@inlined
def _breadth(window: SymptomCounts, context: Context) -> float:
    needed, breadth = 1 + _CHANCE_SHARE * window.screened, 0.0
    for i in range(len(SYMPTOMS)):
        breadth += min(1.0, window.symptoms[i] / needed)
    return _lasting(window) * breadth / len(SYMPTOMS)


@inlined
def _persistence(window: SymptomCounts, context: Context) -> float:
    days, active_days = window.symptom_time / DAY, window.active_time / DAY
    # Whoever posts enough has a symptom every day, by chance.
    expected = _CHANCE_SHARE * window.screened
    by_chance = expected * active_days / (expected + active_days + 1e-9)
    beyond = max(days - max(by_chance, EVENING), 0.0) / (active_days - by_chance + _PRIOR_DAYS)
    return beyond / (1 + expected / (active_days + _PRIOR_DAYS))


@inlined
def _weigh(post: ScreenedPost) -> int:
    return post.evidence


# Symptoms mean the same on every platform, so these start high.
_PARTS = (
    Part("strength", "strength of symptoms", _strength, 4.0, 3.0),
    Part("breadth", "breadth of symptoms", _breadth, 2.0, 2.0),
    Part("persistence", "persistence of symptoms", _persistence, 4.0, 3.0),
)
SIGNAL = Signal(
    "symptoms", ScreenedPost, SymptomCounts, _tally, _weigh, None, _PARTS, is_plain=True
)
