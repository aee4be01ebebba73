"""Made-up pairs of platforms whose shifts, flips and exclusive signal are known.

They prove mechanics and time them. They say nothing about accuracy on people.
"""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.features import EXCLUSIVE, SHARED
from earlyrisk.training.fatc.domain import Domain

PAPER_SIZE = (2788, 1160)


class MadeUp(NamedTuple):
    """In the target, shared feature `i` is `scales[i] * x + shifts[i]`."""

    source: Domain
    target: Domain
    scales: np.ndarray
    shifts: np.ndarray
    flipped: list[str]


def made_up(seed=0, sizes=PAPER_SIZE, signals=12, flips=3, effect=0.5, exclusive_effect=0.5):
    """`signals` shared features and four exclusive ones differ by class, in standard deviations."""
    random = np.random.default_rng(seed)
    chosen = random.permutation(len(SHARED))[:signals]
    effects = np.zeros(len(SHARED) + len(EXCLUSIVE))
    effects[chosen] = effect * random.choice([-1, 1], signals)
    effects[-4:] = exclusive_effect

    def users(count):
        labels = random.permutation(count) % 2
        values = random.normal(size=(count, len(effects))) + np.outer(labels - 0.5, effects)
        values[:, ::3] = np.exp(values[:, ::3])  # long tails, as counts have
        return values, labels

    values, labels = users(sizes[0])
    source = Domain(SHARED, values[:, : len(SHARED)], labels)
    effects[chosen[:flips]] *= -1
    values, labels = users(sizes[1])
    scales = np.exp(random.uniform(-3, 3, len(effects)))
    shifts = scales * random.uniform(0, 10, len(effects))
    target = Domain((*SHARED, *EXCLUSIVE), values * scales + shifts, labels)
    return MadeUp(source, target, scales, shifts, [SHARED[i] for i in chosen[:flips]])
