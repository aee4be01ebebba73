"""Nested folds of users: everything, thresholds included, is fitted without the users it judges."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from earlyrisk.errors import InputError
from earlyrisk.evaluation.metrics import Outcome, decision_metrics
from earlyrisk.evaluation.systems import outcome_of, running_sum
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.rows import copy_of
from earlyrisk.models.scorer import score_texts
from earlyrisk.training import fit
from earlyrisk.training.folds import FOLDS, deal
from earlyrisk.training.ngram_counts import NgramCounts
from earlyrisk.training.recipe import LEAST_USERS, Part, Recipe
from earlyrisk.training.replay import Cohort, blank_scorer, with_thresholds
from earlyrisk.training.timelines import Timelines, rarer_class
from earlyrisk.training.two_step import fit_step_one

_THRESHOLDS_TRIED = 25

# From the training users, the users to judge, and everyone's n-gram counts.
Learner = Callable[[Timelines, Timelines, NgramCounts], Outcome]
# The same, for a baseline that gives a score after each post and has no policy.
Scoring = Callable[[Timelines, Timelines, NgramCounts], Array]


def cross_validate(
    learners: Mapping[str, Learner], users: Timelines, recipe: Recipe, folds: int, repeats: int = 1
) -> dict[str, list[Outcome]]:
    rarer = rarer_class(users.labels)
    if rarer - -(-rarer // folds) < LEAST_USERS:
        raise InputError(
            f"with {folds} folds, {rarer} users of one label leave under {LEAST_USERS} to "
            "train on; label more users, or evaluate a saved model without --folds"
        )
    counts = fit.counts_for(users, recipe)
    dealt = [deal(users.labels, folds, recipe.seed + repeat) for repeat in range(repeats)]
    return {
        name: [_out_of_fold(learner, users, counts, numbers) for numbers in dealt]
        for name, learner in learners.items()
    }


def _out_of_fold(learner: Learner, users: Timelines, counts: NgramCounts, folds: Array) -> Outcome:
    outcomes = [
        learner(users.of_users(folds != fold), users.of_users(folds == fold), counts)
        for fold in np.unique(folds)
    ]
    return Outcome.joined(outcomes).take(np.argsort(folds, kind="stable").argsort())


@dataclass(frozen=True)
class Training:
    """`earlyrisk train`, as a learner. `finish` sets the thresholds."""

    base: Model
    recipe: Recipe
    finish: Callable[[fit.Fitted], Model]

    def __call__(self, known: Timelines, unseen: Timelines, counts: NgramCounts) -> Outcome:
        model = self.finish(fit.fit(self.base, known, self.recipe, counts))
        # A part that is measured without the screen gets no credit for the screen's single posts.
        only_pattern = Part.SYMPTOMS not in self.recipe.parts
        return outcome_of(Cohort(model, unseen.with_step_one(model.scorer)), only_pattern)

    def baselines(self) -> dict[str, Learner]:
        """The rows of the two-step paper's Table 1."""
        alone = self.recipe._replace(parts=frozenset({Part.TWO_STEP}))
        recipes = {
            "two-step": alone,
            "no time": alone._replace(time=False),
            "unigrams": alone._replace(longest_ngram=1),
        }
        learners = {name: Training(self.base, own, self.finish) for name, own in recipes.items()}
        return {**learners, "bag of words": tuned_baseline(partial(bag_of_words, self.recipe))}


def tuned(fitted: fit.Fitted) -> Model:
    """With the threshold of the best F-latency over its own folds, as in the eRisk labs."""
    labels = np.concatenate([users.labels for _, users in fitted.cohorts])

    def outcome_at(odds: float) -> Outcome:
        trial = fitted.each(lambda model: with_thresholds(model, odds))
        return Outcome.joined([outcome_of(cohort, only_pattern=True) for cohort in trial.cohorts])

    return with_thresholds(fitted.model, _best_threshold(labels, outcome_at))


def tuned_baseline(scoring: Scoring) -> Learner:
    """Alerts at the first score that reaches a threshold, itself tuned on inner folds."""

    def learner(known: Timelines, unseen: Timelines, counts: NgramCounts) -> Outcome:
        folds, inner = deal(known.labels, FOLDS, 0), np.zeros(len(known.records))
        for fold in range(FOLDS):
            own = folds == fold
            inner[own[known.authors]] = scoring(known.of_users(~own), known.of_users(own), counts)
        threshold = _best_threshold(known.labels, lambda t: Outcome.of(known, inner, inner >= t))
        scores = scoring(known, unseen, counts)
        return Outcome.of(unseen, scores, scores >= threshold)

    return learner


def bag_of_words(recipe: Recipe, known: Timelines, unseen: Timelines, counts: NgramCounts) -> Array:
    """Naive Bayes on the words of all of a user's posts so far, as one document."""
    words = recipe._replace(time=False, longest_ngram=1)
    step_one = fit_step_one(counts.of_users(known.user_ids), known.labels, words)
    scorer, scratch = blank_scorer()._replace(step_one=step_one), copy_of(unseen.records)
    return running_sum(unseen, score_texts(scorer, unseen.texts, unseen.weekend, scratch).log_odds)


def _best_threshold(labels: Array, outcome_at: Callable[[float], Outcome]) -> float:
    """Tried between the users' peaks, and below everyone's score."""
    _, peaks, finals, _ = outcome_at(np.inf)
    levels = np.unique(np.quantile(peaks, np.linspace(0, 1, _THRESHOLDS_TRIED), method="nearest"))
    tried = [*((levels[1:] + levels[:-1]) / 2)[::-1], levels[0], finals.min() - np.ptp(levels)]
    return float(
        max(tried, key=lambda t: decision_metrics(labels, outcome_at(t).delays)["f_latency"])
    )
