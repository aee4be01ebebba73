"""When an episode opens, escalates and clears. Risk and thresholds are log-odds here."""

import numpy as np

from earlyrisk.models.bundle import BANDS, Policy
from earlyrisk.models.compiled import Row, inlined
from earlyrisk.state.records import HOUR

# An episode's level, and the notice that it has reached it.
CLOSED, RAISED, ESCALATED = 0, 1, 2

_RULES = np.dtype(
    [
        ("thresholds", "f8", (2, len(BANDS) + 1)),
        ("min_posts", "i8"),
        ("hold_posts", "i8"),
        ("hold_time", "i8"),
        ("clear_margin", "f8"),
        ("escalate_margin", "f8"),
        ("escalate_time", "i8"),
    ]
)


def rules_for(policy: Policy) -> Row:
    risks = np.array([policy.thresholds, policy.thresholds_without_network])
    holds = (policy.min_posts, policy.hold_posts, round(policy.hold_hours * HOUR))
    margins = (policy.clear_margin, policy.escalate_margin, round(policy.escalate_hours * HOUR))
    return np.array([(np.log(risks / (1 - risks)), *holds, *margins)], _RULES)[0]


@inlined
def threshold_for(rules: Row, case: int, posts: int) -> float:
    band = 0
    for most in BANDS:
        band += posts > most
    return float(rules.thresholds[case, band])


@inlined
def track_streak(user: Row, rules: Row, excess: float, is_new_post: bool) -> None:
    """Note how long the risk has been above the threshold, by `excess`, on enough posts."""
    if excess < 0 or user.readable < rules.min_posts:
        user.above_posts = 0
    elif is_new_post:
        if not user.above_posts:
            user.above_since = user.end
        user.above_posts = min(user.above_posts + 1, 2**30)


@inlined
def next_level(user: Row, rules: Row, excess: float) -> int:
    if user.level == CLOSED:
        held = (
            user.above_posts >= rules.hold_posts and user.end - user.above_since >= rules.hold_time
        )
        return RAISED if held and excess >= 0 else CLOSED
    if excess < -rules.clear_margin:
        return CLOSED
    # Without the wait, an episode that opens high would escalate at once, on no new evidence.
    lasted = user.above_posts > 0 and user.end - user.above_since >= rules.escalate_time
    return ESCALATED if lasted and excess >= rules.escalate_margin else int(user.level)
