"""The little statistics that calibration needs, in numpy, so that it runs on a plain install."""

import numpy as np

from earlyrisk.models.compiled import Array

DOUBT = 0.05  # bounds are one-sided, at 95%


def sigmoid(odds: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(odds) / 2))


def logit(share: Array | float) -> Array:
    return np.asarray(np.log(share) - np.log1p(-np.asarray(share)))


def binomial_cdf(hits: int, trials: int, rate: float) -> float:
    """The chance of at most this many hits."""
    if hits < 0 or hits >= trials:
        return float(hits >= 0)
    k = np.arange(hits)
    steps = np.log((trials - k) / (k + 1)) + logit(rate)
    return float(np.exp(trials * np.log1p(-rate) + np.cumsum(np.append(0, steps))).sum())


def upper_bound(hits: int, trials: int, doubt: float = DOUBT) -> float:
    """Clopper and Pearson's, on the rate of hits."""
    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if binomial_cdf(hits, trials, middle) > doubt else (low, middle)
    return high


def two_sided(hits: int, trials: int) -> tuple[float, float]:
    """The exact 95% interval of the rate of hits."""
    return 1 - upper_bound(trials - hits, trials, DOUBT / 2), upper_bound(hits, trials, DOUBT / 2)


def auc(labels: Array, scores: Array, weights: Array | None = None) -> float:
    """The chance that a positive outscores a negative. Ties count half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    weights = np.ones(len(labels)) if weights is None else weights
    negative, positive = (np.bincount(ranks, weights * (labels == label)) for label in (0, 1))
    pairs = negative.sum() * positive.sum()
    return float(positive @ (np.cumsum(negative) - negative / 2) / pairs) if pairs else np.nan


def balanced(labels: Array) -> Array:
    """Weights under which each class counts as half of the users."""
    return np.asarray(len(labels) / 2 / np.bincount(labels)[labels])


def fit_logistic(inputs: Array, labels: Array, prior: Array, stiffness: Array) -> Array:
    """Non-negative weights, then an intercept, from as many rows of `inputs` for each user.

    A weight that moves `d` from its prior costs `stiffness * d² / 2`, in units of one user's log
    loss. The classes weigh alike.
    """
    rows = inputs.shape[1]
    design = np.column_stack((inputs.reshape(-1, len(prior)), np.ones(len(labels) * rows)))
    truth, counts = labels.repeat(rows), balanced(labels).repeat(rows) / rows
    centre, stiffness = np.append(prior, 0), np.append(stiffness, 1e-6)
    least = np.append(np.zeros(len(prior)), -np.inf)

    def loss(weights: Array) -> float:
        odds = design @ weights
        penalty = stiffness @ (weights - centre) ** 2 / 2
        return float(counts @ (np.logaddexp(0, odds) - truth * odds) + penalty)

    weights = np.append(prior, -np.average(design @ centre, weights=counts))
    for _ in range(100):  # Newton's method, over the weights that are not held at zero
        risks = sigmoid(design @ weights)
        slope = design.T @ (counts * (risks - truth)) + stiffness * (weights - centre)
        curve = (design.T * (counts * risks * (1 - risks))) @ design + np.diag(stiffness)
        free, step = (weights > least) | (slope < 0), np.zeros(len(weights))
        step[free] = np.linalg.solve(curve[np.ix_(free, free)], slope[free])
        trials = (np.maximum(weights - step / 2**halved, least) for halved in range(30))
        enough = loss(weights) - 1e-10
        if (better := next((trial for trial in trials if loss(trial) < enough), None)) is None:
            break
        weights = better
    return weights
