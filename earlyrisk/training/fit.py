"""Training from end to end. Whatever one stage hands the next is out of fold, split by user."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from earlyrisk.errors import InputError
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.lexicon import Lexicon
from earlyrisk.models.scorer import Scorer
from earlyrisk.models.step_one import blank_step_one
from earlyrisk.models.symptoms import Screen
from earlyrisk.training.auc import auc
from earlyrisk.training.folds import FOLDS, deal
from earlyrisk.training.fusion import fit_fusion, fit_step_one_share
from earlyrisk.training.ngram_counts import NgramCounts, count_ngrams
from earlyrisk.training.recipe import LEAST_USERS, NETWORK_USERS, Budget, Part, Recipe
from earlyrisk.training.replay import Cohort, described, sample_windows, with_policy
from earlyrisk.training.thresholds import Calibration, calibrate
from earlyrisk.training.timelines import Timelines, rarer_class
from earlyrisk.training.two_step import fit_step_one, fit_step_two

EVEN_ODDS = 0.0  # the least threshold: a window as like the positives' as the controls'


class Fitted(NamedTuple):
    """A model of all the users, and each fold of them under a model of the others."""

    model: Model
    cohorts: list[Cohort]

    def each(self, change: Callable[[Model], Model]) -> "Fitted":
        return Fitted(change(self.model), [Cohort(change(m), users) for m, users in self.cohorts])


def base_model(screen: Screen, lexicon: Lexicon, **policy: Any) -> Model:
    """What scores posts before training: the parts that need no labels."""
    return with_policy(Model(Scorer(blank_step_one(), lexicon, screen)), **policy)


def clock_of(users: Timelines, recipe: Recipe, timezone: str) -> str:
    return "none" if not recipe.time else "local" if users.has_local_time else timezone


def counts_for(timelines: Timelines, recipe: Recipe) -> NgramCounts:
    return count_ngrams(timelines, _within_fold(recipe).min_authors)


def fit(base: Model, users: Timelines, recipe: Recipe, counts: NgramCounts | None = None) -> Fitted:
    """Everything but the thresholds. `base` scored `users`, and lends its screen and policy."""
    fitted = fit_two_step(base, users, recipe, counts)
    enough = rarer_class(users.labels) >= NETWORK_USERS
    if Part.NETWORK in recipe.parts and (enough if recipe.network is None else recipe.network):
        from earlyrisk.training.network import fit_networks  # torch takes seconds to import

        fitted = with_networks(fitted, fit_networks(sample_windows(fitted.cohorts), recipe), ("",))
    return fused(fitted, recipe.parts)


def fit_two_step(
    base: Model, users: Timelines, recipe: Recipe, counts: NgramCounts | None = None
) -> Fitted:
    """`users` are all labelled. `counts` may be of more users than these."""
    labels = users.labels
    controls, positives = np.bincount(labels, minlength=2)
    if min(controls, positives) < LEAST_USERS:
        raise InputError(
            f"training needs posts by at least {LEAST_USERS} users of each label, and has "
            f"{positives} labelled 1 and {controls} labelled 0; label more users"
        )
    counts = counts.of_users(users.user_ids) if counts else counts_for(users, recipe)

    def step_one_of(chosen: Array, recipe: Recipe) -> Model:
        step_one = fit_step_one(counts.of_users(users.user_ids[chosen]), labels[chosen], recipe)
        return replace(base, scorer=base.scorer._replace(step_one=step_one))

    model = step_one_of(labels >= 0, recipe)
    if not len(model.scorer.step_one.keys):
        raise InputError(
            f"no word that {recipe.min_authors} or more users wrote tells the labels apart; "
            "give more posts, or lower --min-authors"
        )
    folds, cohorts = deal(labels, FOLDS, recipe.seed), []
    for fold in range(FOLDS):
        others = step_one_of(folds != fold, _within_fold(recipe))
        cohorts.append(Cohort(others, users.of_users(folds == fold).with_step_one(others.scorer)))

    windows = sample_windows(cohorts)

    def with_step_two(model: Model, fold: int) -> Model:
        seen = windows.folds != fold
        form = fit_step_two(windows.views["two_step"][seen], windows.labels[seen], recipe)
        return replace(model, step_two=form)

    cohorts = [Cohort(with_step_two(m, fold), own) for fold, (m, own) in enumerate(cohorts)]
    share = fit_step_one_share(cohorts)
    fitted = Fitted(with_step_two(model, FOLDS), cohorts)
    return fitted.each(lambda model: described(model, step_one_share=share))


def with_networks(fitted: Fitted, networks: Sequence[Array], platforms: tuple[str, ...]) -> Fitted:
    """`networks` has `Model.networks` for each cohort, fitted without it, and then for all."""
    *held_out, whole = networks
    cohorts = [
        Cohort(replace(model, networks=own), users)
        for (model, users), own in zip(fitted.cohorts, held_out, strict=True)
    ]
    fitted = Fitted(replace(fitted.model, networks=whole), cohorts)
    return fitted.each(lambda model: described(model, platforms=platforms))


def fused(fitted: Fitted, parts: Collection[Part] = tuple(Part), trust: float = 1) -> Fitted:
    weights = fit_fusion(sample_windows(fitted.cohorts), parts, trust)
    return fitted.each(lambda model: replace(model, fusion=weights))


def with_budget(
    fitted: Fitted,
    budget: Budget,
    background: Timelines | None = None,
    reviewed: Collection[str] = (),
) -> Calibration:
    """Thresholds that hold the controls, and the background, each to the budget."""
    return calibrate(fitted.model, ordinary_groups(fitted, background, reviewed), budget, EVEN_ODDS)


def ordinary_groups(
    fitted: Fitted, background: Timelines | None, reviewed: Collection[str] = ()
) -> dict[str, list[Cohort]]:
    """`reviewed` users were labelled because they were alerted, so they are no controls."""
    controls, others = [], []
    for model, users in fitted.cohorts:
        ordinary = (users.labels == 0) & [user_id not in reviewed for user_id in users.user_ids]
        if ordinary.any():
            controls.append(Cohort(model, users.of_users(ordinary)))
    if background:
        models = [*(cohort.model for cohort in fitted.cohorts), fitted.model]
        fold_of = {u: i for i, c in enumerate(fitted.cohorts) for u in c.timelines.user_ids}
        folds = np.array([fold_of.get(user, len(models) - 1) for user in background.user_ids])
        for fold in np.unique(folds):  # some of the background may have been trained on
            users = background.of_users(folds == fold).with_step_one(models[fold].scorer)
            others.append(Cohort(models[fold], users))
    if not controls and not others:
        raise InputError(
            "labels from reviews cover only alerted users, so they cannot set thresholds; "
            "add --background with the posts of ordinary users"
        )
    return {"controls": controls, "background": others}


def held_out_auc(fitted: Fitted) -> float:
    """Of each user's last full window. Only the few fusion weights saw these users."""
    windows = sample_windows(fitted.cohorts)
    return auc(windows.labels, windows.views["odds"][:, -1])


def _within_fold(recipe: Recipe) -> Recipe:
    """A fold's model sees fewer authors, and is never saved."""
    return recipe._replace(min_authors=max(1, recipe.min_authors * (FOLDS - 1) // FOLDS))
