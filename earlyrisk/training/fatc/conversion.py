"""Section 5.2: find the features that point one way in the source and the other in the target."""

import torch
from torch import Tensor

from earlyrisk.training.fatc.networks import Networks

TRIALS = 50  # W
LEAST_GAIN = 0.01  # σ


def conversions(
    network: Networks, features: Tensor, labels: Tensor, shared: Tensor, seed: int
) -> Tensor:
    """α for each feature in each trial, best trial first: -1 where flipping helps the network.

    The paper leaves its performance indicator open. AUC serves here: a source network's cut-off
    means little in the target, and F1 then rewards any flip that calls more users depressed.
    """
    generator = torch.Generator().manual_seed(seed)
    candidates = shared.nonzero()[:, 0]
    orders = candidates[torch.rand(len(candidates), TRIALS, generator=generator).argsort(0)]
    weights = network.first[0].T
    sums = (network.first @ features + network.first_bias).repeat(TRIALS, 1, 1)
    best, signs = _auc(network.logits_from(sums), labels), torch.ones(TRIALS, len(features))
    for tried in orders:  # one feature for each trial
        flipped = torch.baddbmm(sums, weights[tried, :, None], features[tried, None], alpha=-2)
        scores = _auc(network.logits_from(flipped), labels)
        kept = (scores > best + LEAST_GAIN).nonzero()[:, 0]
        sums[kept], best[kept], signs[kept, tried[kept]] = flipped[kept], scores[kept], -1
    return signs[best.argsort(descending=True, stable=True)]


def _auc(logits: Tensor, labels: Tensor) -> Tensor:
    ranked = labels[logits.numpy().argsort()]
    pairs = labels.sum() * (1 - labels).sum()
    return (ranked * (1 - ranked).cumsum(1)).sum(1) / pairs
