"""The rows of n-grams while they are learnt."""

import numpy as np
import torch
from torch import Tensor

from earlyrisk.models.compiled import Array
from earlyrisk.models.vectors import WIDTH

SCALE = np.float32(4 / 127)  # of a stored row, whose values have 8 bits
_DECAY = 1e-4  # the penalty on a row's square in each batch that uses it


def renumbered(rows: Array) -> tuple[Tensor, Array]:
    """The distinct rows that a batch uses, and `rows` as places among them. -1 stays -1."""
    used, places = np.unique(np.append(-1, rows), return_inverse=True)
    return torch.from_numpy(used[1:]), places[1:].reshape(rows.shape) - 1


class LearntRows:
    """Rows that stay as they are, then a new one for each meaning.

    A new row is a projection of its n-gram's meaning plus a part of its own, so that what is learnt
    of one word carries over to rarer words of like meaning. The caller's optimiser moves
    `projection`.
    """

    def __init__(self, kept: Array, meanings: Array, rng: np.random.Generator) -> None:
        self._meanings = torch.from_numpy(np.pad(meanings, ((len(kept), 0), (0, 0))))
        start = rng.normal(0, 0.25 / np.sqrt(meanings.shape[1]), (meanings.shape[1], WIDTH))
        self.projection = torch.tensor(start, dtype=torch.float32, requires_grad=True)
        self._own = torch.from_numpy(np.pad(kept * SCALE, ((0, len(meanings)), (0, 0))))
        self._squares = torch.where(torch.arange(len(self._own)) < len(kept), torch.inf, 1e-7)

    def __getitem__(self, used: Tensor | slice) -> Tensor:
        return self._own[used] + self._meanings[used] @ self.projection

    def learn(self, used: Tensor, gradient: Tensor, rate: float) -> None:
        """Adagrad with one rate for each row. An infinite history holds a row still."""
        self._squares[used] += gradient.square().mean(1)
        rates = rate / self._squares[used].sqrt()
        self._own[used] -= rates[:, None] * (gradient + _DECAY * self._own[used])

    def stored(self) -> Array:
        fitted = self[:].detach().numpy()
        return np.asarray(np.rint(fitted / SCALE).clip(-127, 127), np.int8)
