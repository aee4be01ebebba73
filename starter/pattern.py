"""The starter's last step: around a screen, fit the pattern and say when a statement is clear.

It is fitted on users whose posts the screen never saw. On its own training posts a screen makes
too few mistakes, and the thresholds would come out too low.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.description import Clear
from earlyrisk.models.lexicon import builtin_lexicon
from earlyrisk.models.symptoms import Screen
from earlyrisk.readers import read_events, read_labels
from earlyrisk.training import fit, thresholds
from earlyrisk.training.fusion import PRIOR, fit_fusion, mask_of
from earlyrisk.training.recipe import Budget, Part, Recipe
from earlyrisk.training.replay import (
    EXTREME,
    Cohort,
    Samples,
    described,
    sample_windows,
    trace,
    with_policy,
    with_thresholds,
)
from earlyrisk.training.timelines import Timelines, timelines_of
from starter.corpus import DATA, ORDINARY

BUDGET = Budget()
MOST_HELPERS = 0.1
MOST_URGENT = 1 / 20_000  # of ordinary posts
_USED = 0.75  # how much of each limit single posts may use; the rest is margin, and the pattern's
# Plain statements score from about 0.85, and no limit is worth losing those.
_SCORES = np.arange(0.5, 0.86, 0.025).round(3).tolist()
_NEVER = 0.999
_LEAST_ODDS = 1.0  # about four days of symptoms; the screen misreads a post or two of any supporter


class Users(NamedTuple):
    support: Timelines  # sufferers are labelled 1, and helpers 0
    ordinary: dict[str, Timelines]

    def chosen(self, choose: Callable[[Timelines], Array]) -> "Users":
        ordinary = {name: users.of_users(choose(users)) for name, users in self.ordinary.items()}
        return Users(self.support.of_users(choose(self.support)), ordinary)

    @property
    def helpers(self) -> Timelines:
        return self.support.of_users(self.support.labels == 0)


def read_set(name: str, model: Model) -> Timelines:
    timelines, _ = timelines_of(read_events([DATA / name / "posts.jsonl.gz"]), model)
    labels = DATA / name / "labels.csv"
    return timelines.labelled(read_labels(labels)) if labels.exists() else timelines


def unseen_users(model: Model) -> Users:
    def is_odd(users: Timelines) -> Array:
        return np.array([int(user_id.removeprefix("u")) % 2 == 1 for user_id in users.user_ids])

    ordinary = {name: read_set(name, model) for name in ORDINARY}
    return Users(read_set("helpers_and_sufferers", model), ordinary).chosen(is_odd)


def starter_around(screen: Screen) -> Model:
    """Step one gives `score` its label, and has no weight: it learnt the news of its years."""
    base = fit.base_model(screen, builtin_lexicon())
    two_step = fit.fit_two_step(base, read_set("twitter", base), Recipe(time=False)).model
    notes = {"about": "The starter: see docs/model-card.md."}
    model = described(two_step, step_one_share=0.0, notes=notes)
    return fitted(model, unseen_users(model))


def fitted(model: Model, users: Users) -> Model:
    model = replace(model, fusion=_weights(model, users))
    model = with_policy(model, clear=_clear(model, users))
    groups = {name: [Cohort(model, own)] for name, own in users.ordinary.items()}
    return thresholds.calibrate(model, groups, BUDGET, _least_for_helpers(model, users)).model


def _weights(model: Model, users: Users) -> Array:
    """From the users whose evidence lasts through the hold, since only they can be raised."""
    fusion = np.tile(np.append(PRIOR * mask_of([Part.SYMPTOMS]), 0), (2, 1))
    eager, cohorts = with_thresholds(replace(model, fusion=fusion), -EXTREME), []
    others = (own.labelled(dict.fromkeys(own.user_ids, 0)) for own in users.ordinary.values())
    for own in (users.support, *others):
        is_held = trace(Cohort(eager, own)).rests_on("pattern")
        if is_held.any():
            cohorts.append(
                Cohort(eager, own.of_users(np.maximum.reduceat(is_held, own.bounds[:-1])))
            )
    views, labels, folds = sample_windows(cohorts)
    peaks = np.take_along_axis(views, views["odds"].argmax(axis=1)[:, None], axis=1)
    return fit_fusion(Samples(peaks, labels, folds), [Part.SYMPTOMS])


def _clear(model: Model, users: Users) -> Clear:
    """The lowest scores that keep within the limits."""
    scores = np.concatenate([own.records["urgent"] for own in users.ordinary.values()])
    urgent = _lowest(lambda score: np.mean(scores >= 256 * score) <= _USED * MOST_URGENT)

    def is_within(clear: Clear) -> bool:
        trial = with_thresholds(with_policy(model, clear=clear), EXTREME)
        groups = (thresholds.Group([Cohort(trial, own)]) for own in users.ordinary.values())
        bands = (band for group in groups for band in group.rates(np.array([EXTREME]))[1])
        is_rare = all(band.share <= _USED / 2 * BUDGET.share for band in bands)
        return is_rare and _share_raised(trial, users.helpers) <= MOST_HELPERS / 2

    # Each kind may use half of the limits.
    self_harm = _lowest(lambda score: is_within(Clear(score, _NEVER, _NEVER)))
    disclosure = _lowest(lambda score: is_within(Clear(_NEVER, _NEVER, score)))
    return Clear(self_harm, urgent, disclosure)


def _least_for_helpers(model: Model, users: Users) -> float:
    """The lowest threshold at which the pattern adds at most half of the helpers' limit."""

    def raised(odds: float) -> float:
        return _share_raised(with_thresholds(model, odds), users.helpers)

    allowed = raised(EXTREME) + MOST_HELPERS / 2
    steps = np.arange(_LEAST_ODDS, EXTREME, 0.1).tolist()
    return float(next(odds for odds in steps if raised(odds) <= allowed))


def _lowest(is_within: Callable[[float], bool]) -> float:
    return next(filter(is_within, _SCORES), _SCORES[-1])


def _share_raised(model: Model, users: Timelines) -> float:
    return float(trace(Cohort(model, users)).raised(users).mean())
