"""A complete model around the chosen network: its fusion weights, thresholds and platforms."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.description import Reference
from earlyrisk.models.fusion import WITH_NETWORK, WITHOUT_NETWORK, tempered
from earlyrisk.models.signals import PART_NAMES
from earlyrisk.stream.engine.fields import platform_code
from earlyrisk.stream.engine.risk import VIEW
from earlyrisk.training import fit
from earlyrisk.training.fatc.choice import Choice
from earlyrisk.training.fatc.export import exported
from earlyrisk.training.fatc.pair import Pair
from earlyrisk.training.fatc.sides import Side
from earlyrisk.training.folds import FOLDS, deal
from earlyrisk.training.fusion import fit_fusion
from earlyrisk.training.recipe import Budget, Part, Recipe
from earlyrisk.training.replay import Cohort, Samples, described, with_policy
from earlyrisk.training.summary import calibration_lines, weights_line
from earlyrisk.training.timelines import UNLABELLED, Timelines

_NETWORK_PART = PART_NAMES.index("network")
_LONG_WINDOW = 100  # posts


class Plan(NamedTuple):
    """What the new network is to join, and how."""

    base: Model
    keeps_two_step: bool
    platform: str
    recipe: Recipe
    budget: Budget

    @property
    def others(self) -> list[int]:
        """The base model's networks for other platforms. They and their weights stay."""
        codes = map(platform_code, self.base.description.platforms)
        return [i for i, code in enumerate(codes) if code != platform_code(self.platform)]


def served(plan: Plan, pair: Pair, choice: Choice, target: Side) -> tuple[Model, list[str]]:
    """The model, and what to tell its user."""
    chosen = choice.networks[choice.name]
    networks = [exported(pair, chosen.take([fold])) for fold in range(FOLDS + 1)]
    if target.timelines is None:
        labels = pair.target.labels[pair.target.labelled]
        model = described(replace(plan.base, networks=networks[-1]), platforms=(plan.platform,))
        if not plan.others:
            model = _added_to_risk(model, choice.logits[choice.name], labels, plan.budget)
        model = described(model, reference=Reference())
        lines = [
            "A table has no posts to replay, so the thresholds are an estimate, and its columns "
            "are taken to cover 28 days, as live ones do. Run `earlyrisk calibrate` on posts."
        ]
    else:
        model, lines = _fused_and_calibrated(plan, networks, target.timelines, target.reviewed)
    if plan.others:
        model = _beside_others(model, plan)
        lines.append(
            "The model serves several platforms, so posts must name theirs. It keeps its weights, "
            "and takes the higher of its old threshold and this platform's."
        )
    return model, [weights_line(model), *lines]


def _fused_and_calibrated(
    plan: Plan, networks: list[Array], timelines: Timelines, reviewed: Collection[str]
) -> tuple[Model, list[str]]:
    """The two-step classifier and the networks hold out the same folds of users."""
    known = timelines.labels != UNLABELLED
    users = timelines.of_users(known)
    if plan.keeps_two_step:
        folds = deal(users.labels, FOLDS, plan.recipe.seed)
        cohorts = [Cohort(plan.base, users.of_users(folds == fold)) for fold in range(FOLDS)]
        fitted = fit.Fitted(plan.base, cohorts)
    else:
        fitted = fit.fit_two_step(plan.base, users, plan.recipe)
    fitted = fit.with_networks(fitted, networks, (plan.platform,))
    if not plan.others:
        fitted = fit.fused(fitted, plan.recipe.parts)
    background = None if known.all() else timelines.of_users(~known)
    calibration = fit.with_budget(fitted, plan.budget, background, reviewed)
    return calibration.model, calibration_lines(calibration)


def _added_to_risk(model: Model, logits: Array, labels: Array, budget: Budget) -> Model:
    """With no posts, the other parts keep their weights and the network adds its own evidence.

    Thresholds rise by what it adds for all but the budget's share of the controls.
    """
    views = np.zeros((len(labels), 1), VIEW)
    views["parts"][:, 0, _NETWORK_PART] = parts = [tempered(odds, _LONG_WINDOW) for odds in logits]
    alone = fit_fusion(Samples(views, labels, np.zeros_like(labels)), [Part.NETWORK])
    fusion = model.fusion[[WITHOUT_NETWORK, WITHOUT_NETWORK]]
    fusion[WITH_NETWORK, _NETWORK_PART] = weight = alone[WITH_NETWORK, _NETWORK_PART]
    rise = weight * max(np.quantile(np.array(parts)[labels == 0], 1 - budget.share), 0)
    odds = logit(np.array(model.description.policy.thresholds_without_network)) + rise
    return with_policy(replace(model, fusion=fusion), thresholds=tuple(expit(odds).tolist()))


def _beside_others(model: Model, plan: Plan) -> Model:
    old, new = plan.base.description, model.description
    networks = np.concatenate((plan.base.networks[plan.others], model.networks))
    platforms = (*(old.platforms[i] for i in plan.others), plan.platform)
    higher = {
        name: tuple(map(max, getattr(old.policy, name), getattr(new.policy, name)))
        for name in ("thresholds", "thresholds_without_network")
    }
    model = described(
        replace(model, networks=networks), platforms=platforms, reference=old.reference
    )
    return with_policy(model, **higher)
