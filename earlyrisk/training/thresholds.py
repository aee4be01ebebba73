"""Sets thresholds by replaying ordinary users through the engine until the budget is just met."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earlyrisk.errors import InputError
from earlyrisk.models.bundle import BANDS, Model, Reference
from earlyrisk.models.compiled import Array
from earlyrisk.models.fusion import (
    TWO_STEP_PART,
    WITH_NETWORK,
    WITHOUT_NETWORK,
    one_bad_evening,
    tempered,
)
from earlyrisk.models.scorer import Scores
from earlyrisk.models.step_two import step_two_log_odds
from earlyrisk.state.records import DAY, MAX_POSTS, WINDOW
from earlyrisk.training.budget import Rate, band_of, meets, period_starts
from earlyrisk.training.recipe import Budget
from earlyrisk.training.replay import (
    EXTREME,
    Cohort,
    described,
    trace,
    with_policy,
    with_thresholds,
)
from earlyrisk.training.statistics import sigmoid

_PRECISION = 0.01
_MOST_ALERTED = 0.25  # however many reviewers there are
_SCORE_BINS = 10
_BANDS = len(BANDS) + 1
_ALL_DEPRESSIVE = np.array([1, 0, 0, 0, 0, 1, *[1 / 3, 0] * 3])  # as step two's 12 numbers


class Calibration(NamedTuple):
    model: Model
    budget: float
    rates: dict[str, tuple[Rate, list[Rate]]]  # for each group: overall, and by band
    days: float  # from the first post to the last
    reviews_a_day: float


class Group:
    """Ordinary users who must meet the budget by themselves.

    Only periods in which the policy could alert at all are counted. Otherwise a crowd of
    one-time posters would let the threshold sink for everyone else.
    """

    def __init__(self, cohorts: Sequence[Cohort]) -> None:
        self._cohorts = cohorts
        traces = [
            trace(Cohort(with_thresholds(model, -EXTREME), users)) for model, users in cohorts
        ]
        odds, posts, is_open = map(np.concatenate, zip(*traces, strict=True))
        self._starts = np.flatnonzero(np.concatenate([period_starts(c.timelines) for c in cohorts]))
        self._sizes = np.concatenate([cohort.timelines.sizes for cohort in cohorts])
        self._counted = np.logical_or.reduceat(is_open, self._starts)
        self._owners = np.arange(len(self._sizes)).repeat(self._sizes)[self._starts][self._counted]
        self._bands = band_of(np.maximum.reduceat(posts, self._starts))[self._counted]
        firsts = np.cumsum(self._sizes) - self._sizes
        self.peaks = np.maximum.reduceat(np.where(is_open, odds, -np.inf), firsts)
        self.periods, self.most_posts = len(self._owners), int(posts.max())
        times = np.concatenate([cohort.timelines.records["at"] for cohort in cohorts])
        self.days = float(np.ptp(times)) / DAY
        # Users in four weeks: the last four, if the community has grown.
        recent = (np.maximum.reduceat(times, self._starts) > times.max() - WINDOW)[self._counted]
        usual = self.periods / np.ceil(max(self.days, 1) / 28)
        self.active = max(len(np.unique(self._owners[recent])), float(usual))
        self.typical = float(np.median(odds[is_open])) if self.periods else -EXTREME

    def rates(self, thresholds: Array) -> tuple[Rate, list[Rate]]:
        """Only users whose risk ever reaches a threshold need replaying."""
        reach = self.peaks >= thresholds.min()
        found, first = [np.zeros(0, bool)], 0
        for model, timelines in self._cohorts:
            own, first = reach[first : first + len(timelines)], first + len(timelines)
            if own.any():
                cohort = Cohort(with_thresholds(model, thresholds), timelines.of_users(own))
                found.append(trace(cohort).is_open)
        is_open = np.zeros(self._sizes.sum(), bool)
        is_open[reach.repeat(self._sizes)] = np.concatenate(found)
        alerted = np.logical_or.reduceat(is_open, self._starts)[self._counted]
        within = (self._bands == band for band in range(_BANDS))
        by_band = [Rate.of(alerted[own], self._owners[own]) for own in within]
        return Rate.of(alerted, self._owners), by_band


def calibrate(
    model: Model, groups: Mapping[str, Sequence[Cohort]], budget: Budget, floor: float = -EXTREME
) -> Calibration:
    """`model` with the lowest thresholds that hold each group to the budget, and its reference.

    Each cohort's model must weigh the parts as `model` does. No threshold is below `floor`, in
    log-odds, or within reach of a typical user's one bad evening.
    """
    everyone = [cohort for cohorts in groups.values() for cohort in cohorts]
    replayed = _replayed(model, groups)
    largest = max(replayed, key=lambda name: replayed[name].periods)  # stands for the community
    active = replayed[largest].active
    share = budget.share
    if budget.reviews_a_day is not None:
        share = min(budget.reviews_a_day * 28 / active, _MOST_ALERTED)

    def solved(found: dict[str, Group], case: int) -> Array:
        typical = max(group.typical for group in found.values())
        least = max(floor, _bad_evening(model, case, typical, everyone) + _PRECISION)
        return _lowest(list(found.values()), share, least)

    thresholds = solved(replayed, WITH_NETWORK)
    calibrated = with_thresholds(model, thresholds)
    if any(model.description.platforms):  # some platform may have no network
        bare = {name: list(map(_without_network, cohorts)) for name, cohorts in groups.items()}
        risks = sigmoid(solved(_replayed(model, bare), WITHOUT_NETWORK))
        calibrated = with_policy(calibrated, thresholds_without_network=tuple(risks.tolist()))
    most_posts = max(group.most_posts for group in replayed.values())
    reference = Reference(share, most_posts, _score_shares(model, everyone))
    rates = {name: group.rates(thresholds) for name, group in replayed.items()}
    days, daily = replayed[largest].days, rates[largest][0].share * active / 28
    return Calibration(described(calibrated, reference=reference), share, rates, days, daily)


def _replayed(model: Model, groups: Mapping[str, Sequence[Cohort]]) -> dict[str, Group]:
    replayed = {name: Group(cohorts) for name, cohorts in groups.items() if cohorts}
    if not any(group.periods for group in replayed.values()):
        policy = model.description.policy
        raise InputError(
            f"no ordinary user could be alerted: that takes {policy.min_posts} posts within four "
            f"weeks that the model can read, and more {policy.hold_hours:g} hours later; give "
            "longer timelines in the model's language, or lower --min-posts and --hold-hours"
        )
    return {name: group for name, group in replayed.items() if group.periods}


def _bad_evening(model: Model, case: int, typical: float, cohorts: Sequence[Cohort]) -> float:
    """The log-odds that one evening of symptoms can bring a typical user to."""

    def mostly(flag: str) -> bool:
        return any(2 * cohort.timelines.records[flag].mean() > 1 for cohort in cohorts)

    weights = model.fusion[case]
    if not mostly("screened"):
        return typical
    if mostly("read") and not model.description.step_one_share:
        # Step one is no evidence by itself here, and that evening may fill a window.
        highest = tempered(step_two_log_odds(model.step_two, _ALL_DEPRESSIVE), MAX_POSTS)
        typical = max(typical, weights[-1] + weights[TWO_STEP_PART] * highest)
    return float(typical + weights[:-1] @ one_bad_evening())


def _lowest(groups: list[Group], budget: float, floor: float) -> Array:
    """One threshold for all, then lower ones for the bands with users enough to show it safe."""
    peaks = np.sort(np.concatenate([group.peaks for group in groups]))[::-1]
    # Coming down from the top in growing steps keeps the replays small.
    steps = peaks[2 ** np.arange(len(peaks).bit_length()) - 1]
    thresholds = np.full(_BANDS, max(peaks[0] + _PRECISION, floor))
    rates = [group.rates(thresholds)[1] for group in groups]
    shown = [b for b in reversed(range(_BANDS)) if any(r[b].can_show(budget) for r in rates)]
    for bands in (list(range(_BANDS)), *([band] for band in shown)):

        def holds(odds: float, bands: list[int] = bands) -> bool:
            trial = thresholds.copy()
            trial[bands] = odds
            return all(meets(*group.rates(trial), budget) for group in groups)

        thresholds[bands] = _descend(holds, thresholds[bands[0]], [*steps[steps > floor], floor])
    return thresholds


def _descend(holds: Callable[[float], bool], high: float, steps: list[float]) -> float:
    """The lowest value that holds, given that `high` does."""
    for low in (step for step in steps if step < high):
        if not holds(low):
            while high - low > _PRECISION:
                middle = (low + high) / 2
                low, high = (low, middle) if holds(middle) else (middle, high)
            break
        high = low
    return high


def _without_network(cohort: Cohort) -> Cohort:
    model = replace(cohort.model, networks=cohort.model.networks[:0])
    return Cohort(described(model, platforms=()), cohort.timelines)


def _score_shares(model: Model, cohorts: Sequence[Cohort]) -> tuple[float, ...]:
    counts = np.zeros(_SCORE_BINS)
    for _, timelines in cohorts:
        records = timelines.records
        rounded = Scores(np.empty(0), records["leaning"] / 255, records["evidence"] / 255)
        scores = model.post_scores(records, rounded)
        counts += np.histogram(scores[~np.isnan(scores)].clip(0, 1), _SCORE_BINS, (0, 1))[0]
    return tuple((counts / counts.sum()).round(6).tolist()) if counts.any() else ()
