"""One risk from step two, DNN-FATC and the symptoms: a weighted sum of five parts, as log-odds."""

import math

from earlyrisk.models.compiled import Array, inlined

PARTS = ("two_step", "network", "strength", "breadth", "persistence")
TWO_STEP_PART, NETWORK_PART, STRENGTH, BREADTH, PERSISTENCE = range(len(PARTS))

# Weights and thresholds come in two rows, as the network may not know the user's platform.
WITH_NETWORK, WITHOUT_NETWORK = 0, 1

_PRIOR_POSTS = 5  # few posts say little, so each part starts as if it had seen this many plain ones
_PRIOR_DAYS = 3
_POSTS_PER_SYMPTOM_DAY = 2  # more than this in a day add nothing: one evening is not four weeks
_CHANCE_SHARE = 0.02  # of posts that show a symptom by chance


@inlined
def tempered(odds: float, posts: int) -> float:
    """A model's log-odds, compressed and discounted for a short window."""
    return 4 * odds / (4 + abs(odds)) * posts / (posts + _PRIOR_POSTS)


@inlined
def symptom_parts(
    scored: int, evidence: float, by_symptom: Array, days: float, active_days: float, parts: Array
) -> None:
    """Strength, breadth and persistence, each 0 to 1 and none growing with volume alone."""
    spread = min(1.0, _POSTS_PER_SYMPTOM_DAY * (days + 0.5) / max(evidence, 1e-9))
    parts[STRENGTH] = spread * evidence / (scored + _PRIOR_POSTS)
    needed = 1 + _CHANCE_SHARE * scored
    breadth = 0.0
    for posts in by_symptom:
        breadth += min(1.0, spread * posts / needed)
    parts[BREADTH] = breadth / len(by_symptom)
    parts[PERSISTENCE] = days / (active_days + _PRIOR_DAYS + _CHANCE_SHARE * scored)


@inlined
def fuse(weights: Array, parts: Array) -> float:
    """`weights` holds one for each part, then the intercept."""
    total = weights[len(PARTS)]
    for i in range(len(PARTS)):
        total += weights[i] * parts[i]
    return float(total)


@inlined
def risk_of(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
