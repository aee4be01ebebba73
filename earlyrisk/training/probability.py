"""With labels: makes `risk` a probability at a stated prevalence, and forecasts precision."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from earlyrisk.errors import InputError
from earlyrisk.models.bundle import Model
from earlyrisk.training.binomial import two_sided
from earlyrisk.training.budget import Rate
from earlyrisk.training.logistic import fit_logistic
from earlyrisk.training.recipe import LEAST_USERS
from earlyrisk.training.replay import Cohort, sample_windows, trace, with_policy
from earlyrisk.training.timelines import Timelines, rarer_class

_LEAST_SLOPE = 0.05


def at_prevalence(model: Model, users: Timelines, prevalence: float) -> Model:
    """Platt's scaling between balanced classes, then shifted to the prevalence.

    The order of users does not change. The thresholds must be set again.
    """
    if rarer_class(users.labels) < LEAST_USERS:
        raise InputError(
            f"--prevalence needs {LEAST_USERS} or more users of each label, not counting labels "
            "from reviews; label a random sample of users"
        )
    odds = sample_windows([Cohort(model, users)]).views["odds"]
    slope, intercept = fit_logistic(odds[..., None], users.labels, np.ones(1), np.ones(1)).tolist()
    if slope < _LEAST_SLOPE:
        raise InputError("this model's risk does not rise with these labels; run `earlyrisk train`")
    fusion = slope * model.fusion
    fusion[:, -1] += intercept + logit(prevalence)
    policy = model.description.policy
    return with_policy(
        replace(model, fusion=fusion),
        clear_margin=slope * policy.clear_margin,
        escalate_margin=slope * policy.escalate_margin,
    )


def forecast_lines(
    model: Model, positives: Timelines, ordinary: Rate, prevalence: float | None
) -> list[str]:
    found = int(trace(Cohort(model, positives)).raised(positives).sum())
    recall, (low, high) = found / len(positives), two_sided(found, len(positives))
    lines = [
        f"It alerts {found:,} of the {len(positives):,} users labelled 1: {recall:.0%} "
        f"({low:.0%} to {high:.0%}), or fewer if it was trained on them."
    ]
    if prevalence is None:
        return [*lines, "Give --prevalence to make `risk` a probability and to forecast precision."]

    def alerts(recall: float, false_share: float) -> tuple[float, float]:
        total = prevalence * recall + (1 - prevalence) * false_share
        return total, prevalence * recall / max(total, 1e-12)

    workload, precision = alerts(recall, ordinary.share)
    return [
        *lines,
        f"At a prevalence of {100 * prevalence:.3g}%, expect {1000 * workload:.0f} users alerted "
        f"per 1,000 active in four weeks, at a precision of {precision:.0%} "
        f"({alerts(low, ordinary.bound)[1]:.0%} at worst).",
    ]
