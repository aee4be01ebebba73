"""A source and a target after normalisation, with the network that the source teaches."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from earlyrisk.errors import InputError
from earlyrisk.models.compiled import Array
from earlyrisk.training.fatc.alignment import NORMALISATIONS, Line
from earlyrisk.training.fatc.domain import Domain
from earlyrisk.training.fatc.networks import Examples, Networks, trained, untrained

torch.set_num_threads(1)  # the matrices are small, and results then repeat exactly


class Pair:
    """`names` are the features that the target has. Those that the source lacks are exclusive.

    Alignment reads every user's features and nobody's label.
    """

    def __init__(
        self, source: Domain, target: Domain, normalisation: str = "FNA", seed: int = 0
    ) -> None:
        self.source, self.target, self.seed = source, target, seed
        self.names = target.varying()
        self.source_lines: dict[str, Line] = {}
        self.target_lines: dict[str, Line] = {}
        normalise, in_source = NORMALISATIONS[normalisation], source.varying()
        for name in self.names:
            if name in in_source:
                lines = normalise.shared(source.known(name), target.known(name))
                self.source_lines[name], self.target_lines[name] = lines
            else:
                self.target_lines[name] = normalise.exclusive(target.known(name))
        if not self.source_lines:
            raise InputError(
                "the source and the target share no feature; give their columns the same names"
            )
        self.shared = torch.tensor([float(name in in_source) for name in self.names])
        self.features = self.aligned(target, self.target_lines)

    def without(self, names: Collection[str]) -> "Pair":
        if not set(names) & set(self.names):
            return self
        return Pair(self.source, self.target.without(names), seed=self.seed)

    def aligned(self, domain: Domain, lines: dict[str, Line]) -> Tensor:
        """A row for each feature and a column for each user. What is missing lies at the centre."""
        rows = np.zeros((len(self.names), len(domain.labels)), np.float32)
        for name, line in lines.items():
            rows[self.names.index(name)] = np.nan_to_num(line(domain.column(name)))
        return torch.from_numpy(rows)

    @cached_property
    def source_network(self) -> Networks:
        """The paper's H_S."""
        users = self.source.labelled[None]
        features = self.aligned(self.source, self.source_lines)
        return self.learnt(examples_of(features, self.source.labels, users), self.shared)

    def learnt(self, examples: Examples, inputs: Tensor, start: Networks | None = None) -> Networks:
        """Every layer fitted on the features that `inputs` marks, afresh or from `start`."""
        start = start or untrained(len(self.names), self.seed).take([0] * len(examples.labels))
        return trained(start, examples, {"first": inputs, "first_bias": torch.ones(1)})

    def features_of(self, users: Array) -> Tensor:
        """The target's features for a row of users for each network."""
        return self.features[:, users].transpose(0, 1)


def examples_of(
    features: Tensor, labels: Array, users: Array, held_out: Array | bool = False
) -> Examples:
    """A row of `users` for each network, weighted so that the two classes count the same."""
    truth = labels[users]
    counted = ~np.broadcast_to(held_out, users.shape)
    share = (truth * counted).sum(1, keepdims=True) / counted.sum(1, keepdims=True)
    weights = counted * np.where(truth, 0.5 / share, 0.5 / (1 - share))
    return Examples(
        features[:, users].transpose(0, 1).contiguous(),
        torch.tensor(truth, dtype=torch.float32),
        torch.tensor(weights, dtype=torch.float32),
    )
