"""How often each user wrote each n-gram, so that a fold's step one is a sum over its users."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from earlyrisk.models.compiled import Array
from earlyrisk.models.packed import Packed
from earlyrisk.models.step_one import TIME_FEATURES
from earlyrisk.models.table import build_table, find_all
from earlyrisk.models.text import ngrams_of
from earlyrisk.training.timelines import Timelines

_BYTES_AT_ONCE = 4 << 20
_MOST_SKETCH_BITS = 25
_MOST_CANDIDATES = 600_000  # twenty times the vocabulary
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class NgramCounts(NamedTuple):
    """Each matrix has a row for each user and, but for `times`, a column for each key."""

    user_ids: Array
    posts: Array  # for each user
    keys: Array
    orders: Array
    uses: csr_array
    posts_with: csr_array
    times: Array

    def of_users(self, user_ids: Array) -> "NgramCounts":
        rows = np.searchsorted(self.user_ids, user_ids)
        if np.array_equal(rows, np.arange(len(self.user_ids))):
            return self
        by_user = ("user_ids", "posts", "uses", "posts_with", "times")
        return self._replace(**{name: getattr(self, name)[rows] for name in by_user})


def count_ngrams(timelines: Timelines, min_authors: int) -> NgramCounts:
    keys = _candidates(timelines.texts, min_authors)
    table, orders = build_table(keys), np.zeros(len(keys), np.uint8)
    owners, uses, posts_with = [], [], []
    for first, grams, bounds in _chunks(timelines.texts):
        columns = find_all(table, grams["hash"].copy())
        known = columns >= 0
        orders[columns[known]] = grams["order"][known]
        starts = np.concatenate(([0], np.cumsum(known)))[bounds].astype(np.int32)
        ones = np.ones(starts[-1], np.float32)
        by_post = csr_array((ones, columns[known], starts), (len(bounds) - 1, len(keys)))
        by_post.sum_duplicates()
        users, rows = np.unique(timelines.authors[first:][: len(bounds) - 1], return_inverse=True)
        owners.append(users)
        uses.append(_summed(by_post, rows))
        posts_with.append(_summed(by_post.sign(), rows))

    times = np.zeros((len(timelines), TIME_FEATURES))
    for column in (timelines.records["hour"], 24 + timelines.weekend):
        np.add.at(times, (timelines.authors, column), 1)
    rows = np.concatenate(owners)  # a user may span chunks
    matrices = (_summed(vstack(parts, "csr"), rows) for parts in (uses, posts_with))
    return NgramCounts(timelines.user_ids, timelines.sizes, keys, orders, *matrices, times)  # type: ignore[call-arg]


def _candidates(texts: Packed, least: int) -> Array:
    """The n-grams that may be frequent enough. Most occur once, and would not fit in memory.

    A sketch counts by hash. Collisions only add to a count, so no frequent n-gram is lost.
    """
    bits = min(len(texts.data).bit_length() + 2, _MOST_SKETCH_BITS)

    def slots(grams: Array) -> Array:
        return np.asarray((grams["hash"] * _SPREAD) >> np.uint64(64 - bits)).view(np.int64)

    sketch = np.zeros(1 << bits, np.uint32)
    for _, grams, _ in _chunks(texts):
        np.add.at(sketch, slots(grams), np.uint32(1))
    if len(passing := sketch[sketch >= least]) > _MOST_CANDIDATES:
        least = np.partition(passing, -_MOST_CANDIDATES)[-_MOST_CANDIDATES]
    frequent = sketch >= least
    found = [_distinct(grams["hash"][frequent[slots(grams)]]) for _, grams, _ in _chunks(texts)]
    return _distinct(np.concatenate(found))


def _distinct(keys: Array) -> Array:
    return np.unique_counts(keys).values  # by sorting, which is far faster here than `np.unique`


def _chunks(texts: Packed) -> Iterator[tuple[int, Array, Array]]:
    """The first post of each chunk, its n-grams, and where each post's begin."""
    starts = np.unique(texts.bounds[:-1] // _BYTES_AT_ONCE, return_index=True)[1]
    for first, stop in pairwise([*starts.tolist(), len(texts.bounds) - 1]):
        bounds = texts.bounds[first : stop + 1]
        yield first, *ngrams_of(Packed(texts.data[bounds[0] : bounds[-1]], bounds - bounds[0]))


def _summed(matrix: csr_array, rows: Array) -> csr_array:
    """Row `i` of the matrix is added to row `rows[i]` of the result."""
    places = np.array([rows, np.arange(len(rows))], np.int32)
    return csr_array((np.ones(len(rows), np.float32), tuple(places))) @ matrix
