"""The systems that need no fitting: a saved model, and the three rules that it must beat."""

from collections.abc import Callable

import numpy as np

from earlyrisk.evaluation.metrics import Outcome
from earlyrisk.evaluation.wording import has_keyword, matches
from earlyrisk.models.compiled import Array
from earlyrisk.training.replay import Cohort, trace
from earlyrisk.training.timelines import Timelines

MODEL = "model"

# Each system's outcomes for these users: one for each repeat of the folds.
Systems = Callable[[Timelines], dict[str, list[Outcome]]]


def outcome_of(cohort: Cohort, only_pattern: bool = False) -> Outcome:
    found = trace(cohort)
    alerts = found.rests_on("pattern") if only_pattern else found.bases
    return Outcome.of(cohort.timelines, found.odds, alerts)


def running_sum(users: Timelines, values: Array) -> Array:
    """For each post, the sum over its user's posts so far."""
    sums = np.cumsum(values)
    return np.asarray(sums - np.append(0, sums)[users.bounds[users.authors]])


def rules(users: Timelines) -> dict[str, list[Outcome]]:
    keywords, flat = running_sum(users, matches(users, has_keyword)), np.zeros(len(users.records))
    return {
        "keyword": [Outcome.of(users, keywords, keywords > 0)],
        "always": [Outcome.of(users, flat, flat == 0)],
        "never": [Outcome.of(users, flat, flat != 0)],
    }
