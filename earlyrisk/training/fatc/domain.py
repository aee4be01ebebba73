"""One platform's users as a table of named features."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.training.timelines import UNLABELLED, rarer_class


@dataclass(frozen=True)
class Domain:
    """`values` has a row for each user, with NaN for missing. `labels` are 1, 0 or UNLABELLED."""

    names: tuple[str, ...]
    values: Array
    labels: Array

    @property
    def labelled(self) -> Array:
        return np.flatnonzero(self.labels != UNLABELLED)

    @property
    def rarer_class(self) -> int:
        return rarer_class(self.labels)

    def column(self, name: str) -> Array:
        return self.values[:, self.names.index(name)]

    def known(self, name: str) -> Array:
        column = self.column(name)
        return np.asarray(column[~np.isnan(column)])

    def without(self, dropped: Collection[str]) -> Self:
        kept = [i for i, name in enumerate(self.names) if name not in dropped]
        return replace(self, names=tuple(self.names[i] for i in kept), values=self.values[:, kept])

    def varying(self) -> list[str]:
        """The features that this platform has: those that differ between some of its users."""
        differs = np.fmax.reduce(self.values) > np.fmin.reduce(self.values)
        return [name for name, kept in zip(self.names, differs, strict=True) if kept]
