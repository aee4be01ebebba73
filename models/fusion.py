"""One risk from step two, DNN-FATC and the symptoms: a weighted sum of five parts, as log-odds."""

import math

import numpy as np

from earlyrisk.models.compiled import Array, inlined

PARTS = ("two_step", "network", "strength", "breadth", "persistence")
TWO_STEP_PART, NETWORK_PART, STRENGTH, BREADTH, PERSISTENCE = range(len(PARTS))

# Weights and thresholds come in two rows, as the network may not know the user's platform.
WITH_NETWORK, WITHOUT_NETWORK = 0, 1

# Few posts say little, so each part starts as if it had seen some plain ones.
_PRIOR_POSTS, _PRIOR_DAYS = 5, 3
_PRIOR_POSTS_OF_MODELS = 10  # a post's label says less than a stated symptom does
_CHANCE_SHARE = 0.04  # of a chatty, ordinary user's posts that seem to state a symptom
_EVENING = 1.35  # the symptom days of one evening: its eight hours and the day after
_DAYS_OF_FULL_WEIGHT = 5


@inlined
def tempered(odds: float, posts: int) -> float:
    """A model's log-odds, compressed and discounted for a short window."""
    return 4 * odds / (4 + abs(odds)) * posts / (posts + _PRIOR_POSTS_OF_MODELS)


@inlined
def symptom_parts(
    scored: int, evidence: float, by_symptom: Array, days: float, active_days: float, parts: Array
) -> None:
    """Strength, breadth and persistence, each 0 to 1 and none growing with volume alone.

    `days` is the time within 24 hours after a post with a symptom, and `active_days` after any.
    """
    # Ten posts in one bad evening are not four bad weeks.
    lasting = min(max((days - _EVENING) / (_DAYS_OF_FULL_WEIGHT - _EVENING), 0.0), 1.0)

    # The step from 10% of posts to 20% says about as much as that from 40% to 80%.
    share = evidence / (scored + _PRIOR_POSTS)
    strength = math.log1p(share / _CHANCE_SHARE) / math.log1p(1 / _CHANCE_SHARE)
    parts[STRENGTH] = strength * (0.25 + 0.75 * lasting)

    needed, breadth = 1 + _CHANCE_SHARE * scored, 0.0
    for posts in by_symptom:
        breadth += min(1.0, posts / needed)
    parts[BREADTH] = lasting * breadth / len(by_symptom)

    # Whoever posts enough has a symptom every day, by chance.
    expected = _CHANCE_SHARE * scored
    by_chance = expected * active_days / (expected + active_days + 1e-9)
    beyond = max(days - max(by_chance, _EVENING), 0.0) / (active_days - by_chance + _PRIOR_DAYS)
    parts[PERSISTENCE] = beyond / (1 + expected / (active_days + _PRIOR_DAYS))


def one_bad_evening() -> Array:
    """The most that the symptoms of one evening add to each part."""
    parts, posts = np.zeros(len(PARTS)), 1000
    symptom_parts(posts, float(posts), np.full(1, posts), _EVENING, _EVENING, parts)
    return parts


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
