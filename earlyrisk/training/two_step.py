"""Fits both Naive Bayes models of the two-step classifier (Villatoro-Tello et al., eRisk 2017)."""

import numpy as np
from scipy.special import xlogy
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from earlyrisk.models.compiled import Array
from earlyrisk.models.step_one import TIME_FEATURES, StepOne, step_one_from_arrays
from earlyrisk.models.step_two import TIMELESS, TWO_STEP, quadratic_form
from earlyrisk.training.ngram_counts import NgramCounts
from earlyrisk.training.recipe import Recipe

MOST_FREQUENT = 10_000  # of each order
_FEW_POSTS = 10  # users weigh alike, but one with a single post cannot speak for a whole timeline
_LEAST_VARIANCE = 0.01  # keeps a number that happens not to vary from deciding everything


def post_weights(posts: Array, labels: Array) -> Array:
    """For each user, the weight of each of their posts. The classes weigh alike too."""
    weights = 1 / (posts + _FEW_POSTS)
    return np.asarray(weights * posts.sum() / 2 / np.bincount(labels, weights * posts)[labels])


def vocabulary(counts: NgramCounts, labels: Array, recipe: Recipe) -> Array:
    """The columns of the most frequent n-grams of each order that tell anything of the label."""
    authors = np.bincount(counts.uses.indices, minlength=len(counts.keys))
    frequency = np.ones(len(labels)) @ counts.uses
    kept = []
    for order in range(1, recipe.longest_ngram + 1):
        columns = np.flatnonzero((counts.orders == order) & (authors >= recipe.min_authors))
        kept.append(columns[np.argsort(-frequency[columns], kind="stable")[:MOST_FREQUENT]])
    columns = np.sort(np.concatenate(kept))
    classes = np.eye(2)[:, labels]
    gain = information_gain((classes @ counts.posts_with)[:, columns], classes @ counts.posts)
    return np.asarray(columns[gain > 1e-12])


def information_gain(posts_with: Array, posts: Array) -> Array:
    """In nats, of each column's presence in a post. Both arguments have a row for each class."""
    joint = np.stack((posts_with, posts[:, None] - posts_with)) / posts.sum()

    def entropy(shares: Array) -> Array:
        return np.asarray(-xlogy(shares, shares).sum(axis=0))

    return np.asarray(
        entropy(joint.sum(0)) + entropy(joint.sum(1)) - entropy(np.vstack(list(joint)))
    )


def fit_step_one(counts: NgramCounts, labels: Array, recipe: Recipe) -> StepOne:
    """Every post has its author's label. Naive Bayes needs only each class's totals."""
    columns = vocabulary(counts, labels, recipe)
    classes = np.eye(2)[:, labels] * post_weights(counts.posts, labels)
    totals = (classes @ counts.uses)[:, columns]
    if recipe.time:
        totals = np.hstack((totals, classes @ counts.times))
    weights = np.zeros(len(columns) + TIME_FEATURES)
    if len(columns):
        likelihoods = MultinomialNB().fit(totals, [0, 1]).feature_log_prob_
        weights[: totals.shape[1]] = likelihoods[1] - likelihoods[0]
    return step_one_from_arrays(
        {
            "keys": counts.keys[columns],
            "weights": weights[: len(columns)],
            "time_weights": weights[len(columns) :],
            "prior": np.zeros(1),
        }
    )


def fit_step_two(numbers: Array, labels: Array, recipe: Recipe) -> Array:
    """From the 12 numbers of as many windows for each user.

    The classes share each number's variance. With one each, the risk would turn back down
    beyond the values seen in training.
    """
    used = numbers[..., : len(TWO_STEP) if recipe.time else TIMELESS]
    bayes = GaussianNB().fit(used.reshape(-1, used.shape[-1]), labels.repeat(used.shape[1]))
    variances = np.tile(bayes.var_.mean(axis=0) + _LEAST_VARIANCE, (2, 1))
    return quadratic_form(bayes.theta_, variances, np.full(2, 0.5))
