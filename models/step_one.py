"""Step one of the eRisk 2017 two-step classifier: was this post written by a depressed user?

Multinomial Naive Bayes over n-grams, the hour and the weekend is linear in their counts, so a
post's log-odds are the prior plus one weight for each n-gram in it and two for its time.
"""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.arrays import Arrays, checked
from earlyrisk.models.compiled import Array, inlined
from earlyrisk.models.table import build_table, look_up

TIME_FEATURES = 26  # 24 hours, weekday, weekend
_WORDS_PER_KNOWN_WORD = 4  # with fewer known words than this, a text is in another language


class StepOne(NamedTuple):
    keys: Array
    weights: Array
    time_weights: Array
    prior: float
    table: Array


def step_one_from_arrays(arrays: Arrays) -> StepOne:
    keys = checked(arrays, "keys", np.uint64, None)
    return StepOne(
        keys,
        checked(arrays, "weights", np.float64, len(keys)),
        checked(arrays, "time_weights", np.float64, TIME_FEATURES),
        float(checked(arrays, "prior", np.float64, 1)[0]),
        build_table(keys),
    )


def step_one_to_arrays(model: StepOne) -> dict[str, Array]:
    return {
        "keys": model.keys,
        "weights": model.weights,
        "time_weights": model.time_weights,
        "prior": np.array([model.prior]),
    }


def blank_step_one() -> StepOne:
    keys = np.zeros(0, np.uint64)
    return StepOne(keys, np.zeros(0), np.zeros(TIME_FEATURES), 0.0, build_table(keys))


@inlined
def log_odds(
    model: StepOne, grams: Array, count: int, hour: int, weekend: bool
) -> tuple[float, bool]:
    """The post's log-odds of being "depressive", and whether the model could read it."""
    total = model.prior + model.time_weights[hour] + model.time_weights[24 + weekend]
    table, weights = model.table, model.weights
    words = known_words = known = 0
    count = count if len(weights) else 0
    look_up(table, grams, count)
    for i in range(count):
        gram = grams[i]
        is_word = gram.is_word & (gram.order == 1)
        words += is_word
        row = gram.row
        is_known = row >= 0  # a branch on this could not be predicted
        total += weights[np.uint64(max(row, 0))] * is_known
        known += is_known
        known_words += is_word & is_known
    return total, known > 0 and known_words * _WORDS_PER_KNOWN_WORD >= words


@inlined
def leaning(odds: float) -> float:
    """Log-odds as 0 to 1. Naive Bayes is far too sure of long posts, so they are compressed."""
    return 0.5 + 0.5 * odds / (4 + abs(odds))
