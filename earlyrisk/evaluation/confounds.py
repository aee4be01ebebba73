"""Ways to tell the classes apart that have nothing to do with depression."""

from collections.abc import Collection

import numpy as np

from earlyrisk.events import from_micros
from earlyrisk.models.compiled import Array
from earlyrisk.training.auc import auc
from earlyrisk.training.timelines import Timelines, rarer_class

_TELLING_AUC = 0.65
_FEW_USERS = 30


def middle_dates(users: Timelines) -> Array:
    return np.asarray(users.records["at"][users.bounds[:-1] + users.sizes // 2])


def warnings_about(users: Timelines, disclosures: Array, reviewed: Collection[str]) -> list[str]:
    labels, found = users.labels, []
    if telling := _telling(labels, dates := middle_dates(users)):
        one, zero = (from_micros(int(np.median(dates[labels == label]))) for label in (1, 0))
        found.append(
            f"The classes come from different dates: around {one:%Y-%m-%d} for label 1 and "
            f"{zero:%Y-%m-%d} for label 0. Date alone gives AUC {telling:.2f}, so a model can "
            "score well by learning the news of the day."
        )
    if telling := _telling(labels, users.sizes):
        one, zero = (np.median(users.sizes[labels == label]) for label in (1, 0))
        found.append(
            f"Volume alone tells the classes apart, at AUC {telling:.2f}: a median of {one:,.0f} "
            f"posts for label 1 and {zero:,.0f} for label 0."
        )
    disclosed = np.logical_or.reduceat(disclosures, users.bounds[:-1])
    if _telling(labels, disclosed):
        found.append(
            f"{disclosed[labels == 1].sum():,} of the {labels.sum():,} users labelled 1 state a "
            "diagnosis. Go by the figures without those posts."
        )
    if count := sum(user in reviewed for user in users.user_ids):
        found.append(
            f"{count:,} labels come from reviews, which cover only alerted users. Recall and false "
            "alerts are overstated."
        )
    if (rarer := rarer_class(labels)) < _FEW_USERS:
        found.append(f"One label has only {rarer} users. Go by the intervals.")
    return found


def _telling(labels: Array, values: Array) -> float | None:
    """The AUC in whichever direction works, if it is large and beyond chance."""
    controls, positives = np.bincount(labels, minlength=2)
    if not controls or not positives:
        return None
    lead = abs(auc(labels, values) - 0.5)
    chance = 2 * np.sqrt((len(labels) + 1) / (12 * controls * positives))  # Mann and Whitney's
    return 0.5 + lead if lead >= max(chance, _TELLING_AUC - 0.5) else None
