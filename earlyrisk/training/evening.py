"""The floor under every threshold: ten posts in one bad evening are not four bad weeks."""

from collections.abc import Sequence

import numpy as np

from earlyrisk.models.bundle import Model
from earlyrisk.models.fusion import TWO_STEP_PART, one_bad_evening, tempered
from earlyrisk.models.step_two import step_two_log_odds
from earlyrisk.state.records import MAX_POSTS
from earlyrisk.training.replay import Cohort

_ALL_DEPRESSIVE = np.array([1, 0, 0, 0, 0, 1, *[1 / 3, 0] * 3])  # as step two's 12 numbers


def bad_evening(model: Model, case: int, typical: float, cohorts: Sequence[Cohort]) -> float:
    """The log-odds that one evening of symptoms can bring a typical user to."""

    def mostly(flag: str) -> bool:
        return any(2 * cohort.timelines.records[flag].mean() > 1 for cohort in cohorts)

    weights, rests_on_symptoms = model.fusion[case], not model.description.step_one_share
    if not (rests_on_symptoms or mostly("screened")):
        return typical
    if rests_on_symptoms and mostly("read"):
        # Step one is no evidence by itself here, and that evening may fill a window.
        highest = tempered(step_two_log_odds(model.step_two, _ALL_DEPRESSIVE), MAX_POSTS)
        typical = max(typical, weights[-1] + weights[TWO_STEP_PART] * highest)
    return float(typical + weights[:-1] @ one_bad_evening())
