"""The paper's four-layer sigmoid network in torch, many at once: one for each fold or split."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adam import adam

from earlyrisk.models.network import FIRST, SECOND

# Half of what is served, which leaves room for the average of two networks.
WIDTHS = (FIRST // 2, SECOND // 2)
STEPS = 120
RATE = 0.04
PRIOR = 10.0  # the cost of a squared change in a weight, in units of one user's log loss
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}


class Examples(NamedTuple):
    """For each network, its users' aligned features and labels, and how much each user counts."""

    features: Tensor  # network, feature, user
    labels: Tensor  # network, user
    weights: Tensor  # network, user; 0 holds a user out


class Networks(NamedTuple):
    """The first axis runs over the networks. `direct` lets features in at layer δ = 2."""

    first: Tensor
    first_bias: Tensor
    direct: Tensor
    second: Tensor
    second_bias: Tensor
    output: Tensor
    output_bias: Tensor

    def logits(self, features: Tensor) -> Tensor:
        return self.logits_from(self.first @ features + self.first_bias, self.direct @ features)

    def logits_from(self, sums: Tensor, direct: Tensor | float = 0.0) -> Tensor:
        """The rest of the pass, from the first hidden layer's sums."""
        second = self.second @ _activated(sums) + (direct + self.second_bias)
        return (self.output @ _activated(second) + self.output_bias)[:, 0]

    def take(self, indices: list[int]) -> "Networks":
        return Networks._make(part[indices] for part in self)


def _activated(sums: Tensor) -> Tensor:
    """A sigmoid. The next layer could learn the 4 and the 2, but converges sooner given them."""
    return 4 * sums.sigmoid() - 2


def untrained(inputs: int, seed: int) -> Networks:
    """One random network, which reads no feature until training lets it."""
    generator = torch.Generator().manual_seed(seed)

    def drawn(rows: int, columns: int) -> Tensor:
        return torch.randn(1, rows, columns, generator=generator) / math.sqrt(columns)

    first, second = WIDTHS
    return Networks(
        # Random weights here would be noise that a few labels cannot undo.
        first=torch.zeros(1, first, inputs),
        first_bias=drawn(first, 1),
        direct=torch.zeros(1, second, inputs),
        second=drawn(second, first),
        second_bias=torch.zeros(1, second, 1),
        output=drawn(1, second),
        output_bias=torch.zeros(1, 1, 1),
    )


def trained(start: Networks, examples: Examples, masks: Mapping[str, Tensor]) -> Networks:
    """Back-propagation above layer δ, and in the parts that `masks` names, where it marks them.

    A Gaussian prior holds the weights near their start, so that a few labels adjust what the
    source taught and many labels replace it.
    """
    upper = ("second", "second_bias", "output", "output_bias")
    free = {**dict.fromkeys(upper, torch.ones(1)), **masks}
    changes = {name: torch.zeros_like(getattr(start, name), requires_grad=True) for name in free}

    def moved() -> Networks:
        return start._replace(
            **{name: getattr(start, name) + changes[name] * mask for name, mask in free.items()}
        )

    # torch's Adam class would import its compiler, which takes longer than all of this training.
    values = list(changes.values())
    means, squares = ([torch.zeros_like(value) for value in values] for _ in range(2))
    steps = [torch.zeros(()) for _ in values]
    for step in range(STEPS):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            moved().logits(examples.features), examples.labels, examples.weights, reduction="sum"
        )
        slopes = [slope.contiguous() for slope in torch.autograd.grad(loss, values)]
        with torch.no_grad():
            for name, slope in zip(changes, slopes, strict=True):
                if name != "output_bias":
                    slope.add_(changes[name], alpha=2 * PRIOR)
            rate = RATE * (1 - step / STEPS)
            adam(values, slopes, means, squares, [], steps, lr=rate, **_ADAM)
    with torch.no_grad():
        return moved()


def averaged(one: Networks, other: Networks) -> Networks:
    """Networks of twice the width, whose logit is the mean of these two's."""
    stacked = Networks._make(torch.cat(pair, 1) for pair in zip(one, other, strict=True))
    blocks = zip(one.second, other.second, strict=True)
    return stacked._replace(
        second=torch.stack([torch.block_diag(*pair) for pair in blocks]),  # type: ignore[no-untyped-call]
        output=torch.cat((one.output, other.output), 2) / 2,
        output_bias=(one.output_bias + other.output_bias) / 2,
    )
