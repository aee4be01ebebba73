"""Fits the weights of the parts, and step one's share of a post's score, out of fold."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from earlyrisk.errors import InputError
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.fusion import NETWORK_PART, PARTS
from earlyrisk.training.recipe import Part
from earlyrisk.training.replay import Cohort, Windows
from earlyrisk.training.statistics import auc, balanced, fit_logistic

# In the order of PARTS. Symptoms mean the same on every platform, while the other two parts also
# learn their corpus, so those start low and must earn their weight.
PRIOR = np.array([0.25, 0.25, 4.0, 2.0, 4.0])
_SPREAD = np.array([0.5, 0.5, 3.0, 2.0, 3.0])
_SHARES = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)


def mask_of(parts: Collection[Part]) -> Array:
    """A flag for each of PARTS."""
    own = {"two_step": Part.TWO_STEP, "network": Part.NETWORK}
    return np.array([own.get(name, Part.SYMPTOMS) in parts for name in PARTS])


def only_parts(model: Model, parts: Collection[Part]) -> Model:
    """With no weight on the other parts. The thresholds must be set again."""
    fusion = model.fusion * np.append(mask_of(parts), 1)
    if not fusion[:, :-1].any():
        raise InputError(
            f"this model gives no weight to {' or '.join(parts)}; choose another --part"
        )
    return replace(model, fusion=fusion)


def fit_fusion(windows: Windows, parts: Collection[Part] = tuple(Part), trust: float = 1) -> Array:
    """`Model.fusion`. The weights are not negative, and few users leave them near PRIOR.

    `trust` is how much one of these users counts against the prior.
    """
    with_network = mask_of(parts)
    with_network[NETWORK_PART] &= (windows.views["network"] >= 0).any()
    rows = []
    for mask in (with_network, with_network & (np.arange(len(PARTS)) != NETWORK_PART)):
        inputs = windows.views["parts"] * mask
        rows.append(fit_logistic(inputs, windows.labels, PRIOR * mask, _SPREAD**-2 / trust))
    return np.array(rows)


def fit_step_one_share(cohorts: Sequence[Cohort]) -> float:
    """The mix of step one and the screen that best tells whose a post is. Users weigh alike."""
    read, leaning, evidence = (
        np.concatenate([cohort.timelines.records[name] for cohort in cohorts])
        for name in ("read", "leaning", "evidence")
    )
    if not evidence.any():
        return 1.0
    labels = np.concatenate([cohort.timelines.labels for cohort in cohorts])
    sizes = np.concatenate([cohort.timelines.sizes for cohort in cohorts])
    truth, weights = labels.repeat(sizes), (balanced(labels) / sizes).repeat(sizes)
    return max(_SHARES, key=lambda s: auc(truth, s * read * leaning + (1 - s) * evidence, weights))
