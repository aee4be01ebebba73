"""Section 5.1: linear maps that give a feature the same distribution on two platforms.

Each normalisation takes one feature's known values in the source and the target, and no labels.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array

BINS = 100  # K
QUARTILES = (25, 75)  # q1 and q2
LENGTH = 0.5  # l
LIMIT = 3.0  # aligned values are clipped here, so that one celebrity cannot swamp a network
_OCTAVES = np.linspace(-2, 2, 17)
_GRID = np.array([(o, shift) for o in _OCTAVES for shift in np.linspace(-LENGTH, LENGTH, 17)])


class Line(NamedTuple):
    scale: float
    shift: float

    def __call__(self, values: Array) -> Array:
        return np.clip(values * self.scale + self.shift, -LIMIT, LIMIT)


def min_max(values: Array) -> Line:
    scale = 2 / np.ptp(values)
    return Line(scale, -1 - scale * values.min())


def zero_mean(values: Array) -> Line:
    return Line(1 / values.std(), -values.mean() / values.std())


def by_quartiles(values: Array) -> Line:
    """Equations 3 and 4. A sparse feature has no quartile range; its usual step stands in."""
    low, median, high = np.percentile(values, (QUARTILES[0], 50, QUARTILES[1]))
    scale = LENGTH / (high - low or np.median(abs(values[values != median] - median)))
    return Line(scale, -scale * median)


def fna(source: Array, target: Array) -> tuple[Line, Line]:
    """Search the target's scale and the source's shift for the least Bhattacharyya distance."""
    source_start, target_start = by_quartiles(source), by_quartiles(target)
    source = np.sort(source * source_start.scale + source_start.shift)
    target = np.sort(target * target_start.scale + target_start.shift)
    edges = bin_edges(source)
    source_shares = _shares(source, edges)

    def best(*candidates: Array) -> Array:
        """Each row is a change of the target's scale, in octaves, and of the source's shift."""
        tried = np.vstack(candidates)
        moved = (edges + tried[:, 1:]) / 2 ** tried[:, :1]
        # Counts make many fits equal; take the one that is nearest to matching the quartiles.
        distances = _distance(source_shares, _shares(target, moved)) + 1e-6 * abs(tried).sum(1)
        return np.asarray(tried[distances.argmin()])

    # Two more guesses: that both platforms pile up at a floor such as 0, or need no alignment.
    floors = np.column_stack((_OCTAVES, target[0] * 2**_OCTAVES - source[0]))
    ratio = source_start.scale / target_start.scale
    unchanged = np.array([np.log2(ratio), target_start.shift * ratio - source_start.shift])
    octaves, shift = best(best(_GRID, floors, unchanged) + _GRID / 6)
    return (
        Line(source_start.scale, source_start.shift + shift),
        Line(target_start.scale * 2**octaves, target_start.shift * 2**octaves),
    )


def bin_edges(source: Array) -> Array:
    """The inner edges of K bins, of which the first and the last take in the tails.

    The paper bins from the least value to the greatest. With a long tail that puts nearly everyone
    in one bin, and then any alignment looks perfect.
    """
    line = by_quartiles(source)
    low, high = np.percentile(line(source), (1, 99))
    low, high = min(low, -LENGTH / 2), max(high, LENGTH / 2)
    # A value that many users share, such as 0, must lie inside a bin. In an end bin it would seem
    # to match a whole tail, and on an edge rounding would decide.
    width = (high - low) / (BINS - 3)
    edges = low + width * (np.arange(BINS - 1) - 0.5)
    return np.asarray((edges - line.shift) / line.scale)


def bhattacharyya(source: Array, target: Array) -> float:
    """Equation 2: 0 for equal distributions, and infinite for those that share no bin."""
    edges = bin_edges(source)
    return float(_distance(_shares(np.sort(source), edges), _shares(np.sort(target), edges)))


def _shares(ordered: Array, edges: Array) -> Array:
    below = np.searchsorted(ordered, edges)
    return np.diff(below, prepend=0, append=len(ordered)) / len(ordered)


def _distance(shares: Array, others: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(-np.log(np.sqrt(shares * others).sum(-1)))


class Normalisation(NamedTuple):
    """How to map a feature that both platforms have, and one that only the target has."""

    shared: Callable[[Array, Array], tuple[Line, Line]]
    exclusive: Callable[[Array], Line]


NORMALISATIONS = {
    "MN": Normalisation(lambda source, target: (min_max(source), min_max(target)), min_max),
    "ZN": Normalisation(lambda source, target: (zero_mean(source), zero_mean(target)), zero_mean),
    "FNA": Normalisation(fna, by_quartiles),
}
