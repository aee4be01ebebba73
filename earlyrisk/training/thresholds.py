"""Sets thresholds by replaying ordinary users through the engine until the budget is just met."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from earlyrisk.errors import InputError
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.description import BANDS, Reference
from earlyrisk.models.fusion import WITH_NETWORK, WITHOUT_NETWORK
from earlyrisk.models.times import DAY, WINDOW
from earlyrisk.stream.engine.batch import rounded
from earlyrisk.training.bisection import PRECISION, last_that_holds
from earlyrisk.training.budget import Rate, band_of, meets, period_starts
from earlyrisk.training.evening import bad_evening
from earlyrisk.training.recipe import Budget
from earlyrisk.training.replay import (
    EXTREME,
    Cohort,
    described,
    trace,
    with_policy,
    with_thresholds,
)

MOST_ALERTED = 0.25  # however many reviewers there are
_LEAST_ACTIVE_USERS = 30
_SCORE_BINS = 10
_BANDS = len(BANDS) + 1
_WINDOW_DAYS = WINDOW // DAY


class Calibration(NamedTuple):
    model: Model
    budget: Budget  # with its share worked out
    rates: dict[str, tuple[Rate, list[Rate]]]  # for each group: overall, and by band
    days: float  # from the first post to the last
    reviews_a_day: float
    single_posts_a_day: float  # the part of those that no threshold changes
    is_floored: bool  # the budget would allow lower thresholds than one bad evening does
    unread: float  # the share of posts


class Group:
    """Ordinary users who must meet the budget by themselves.

    A share is of the periods with enough posts for a pattern. Otherwise a crowd of one-time
    posters would let the threshold sink for everyone else.
    """

    def __init__(self, cohorts: Sequence[Cohort]) -> None:
        self._cohorts = cohorts
        traces = [trace(Cohort(with_thresholds(model, EXTREME), users)) for model, users in cohorts]
        odds, posts, is_active, _ = map(np.concatenate, zip(*traces, strict=True))
        self._starts = np.flatnonzero(np.concatenate([period_starts(c.timelines) for c in cohorts]))
        self._sizes = np.concatenate([cohort.timelines.sizes for cohort in cohorts])
        self._counted = np.logical_or.reduceat(is_active, self._starts)
        self._owners = np.arange(len(self._sizes)).repeat(self._sizes)[self._starts][self._counted]
        self._bands = band_of(np.maximum.reduceat(posts, self._starts))[self._counted]
        self._by_one_post = np.concatenate(
            [found.reviews(users) for found, (_, users) in zip(traces, cohorts, strict=True)]
        )
        firsts = np.cumsum(self._sizes) - self._sizes
        self.peaks = np.maximum.reduceat(np.where(is_active, odds, -np.inf), firsts)
        self.periods, self.most_posts = len(self._owners), int(posts.max())
        self.users = len(np.unique(self._owners))
        times = np.concatenate([cohort.timelines.records["at"] for cohort in cohorts])
        self.days = float(np.ptp(times)) / DAY
        # Users in four weeks: the last four, if the community has grown.
        recent = (np.maximum.reduceat(times, self._starts) > times.max() - WINDOW)[self._counted]
        usual = self.periods / np.ceil(max(self.days, 1) / _WINDOW_DAYS)
        self.active = max(len(np.unique(self._owners[recent])), float(usual))
        self.typical = float(np.median(odds[is_active])) if self.periods else -EXTREME

    def rates(self, thresholds: Array) -> tuple[Rate, list[Rate]]:
        alerted, by_one_post = (
            np.logical_or.reduceat(reviews, self._starts)[self._counted]
            for reviews in (self._reviews(thresholds), self._by_one_post)
        )
        within = (self._bands == band for band in range(_BANDS))
        by_band = [Rate.of(alerted[own], by_one_post[own], self._owners[own]) for own in within]
        return Rate.of(alerted, by_one_post, self._owners), by_band

    def reviews_a_day(self, thresholds: Array) -> float:
        """Of all users, active or not, at the community's present size."""
        return float(self._reviews(thresholds).sum() / self.periods * self.active / _WINDOW_DAYS)

    def _reviews(self, thresholds: Array) -> Array:
        """Only users whose risk ever reaches a threshold need replaying."""
        reach = self.peaks >= thresholds.min()
        found, first = [np.zeros(0, bool)], 0
        for model, timelines in self._cohorts:
            own, first = reach[first : first + len(timelines)], first + len(timelines)
            if own.any():
                cohort = Cohort(with_thresholds(model, thresholds), timelines.of_users(own))
                found.append(trace(cohort).reviews(cohort.timelines))
        reviews = self._by_one_post.copy()
        reviews[reach.repeat(self._sizes)] = np.concatenate(found)
        return reviews


def calibrate(
    model: Model,
    groups: Mapping[str, Sequence[Cohort]],
    budget: Budget,
    floor: float = -EXTREME,
    safeguards: Callable[[Model, float], Model] | None = None,
) -> Calibration:
    """`model` with the lowest thresholds that hold each group to the budget, and its reference.

    Each cohort's model must weigh the parts as `model` does. No threshold is below `floor`, in
    log-odds, or within reach of a typical user's one bad evening. With `safeguards`, which have
    the last word, too few users are refused.
    """
    everyone = [cohort for cohorts in groups.values() for cohort in cohorts]
    replayed = _replayed(model, groups)
    community = max(replayed.values(), key=lambda group: group.periods)
    if budget.reviews_a_day is not None:
        share = min(budget.reviews_a_day * _WINDOW_DAYS / community.active, MOST_ALERTED)
        budget = budget._replace(share=share)
    if safeguards:
        _refuse_too_few(community.users, budget)

    def least(found: dict[str, Group], case: int) -> float:
        typical = max(group.typical for group in found.values())
        reached = bad_evening(model, case, typical, everyone) if budget.floor else typical
        return max(floor, reached + PRECISION)

    lowest = least(replayed, WITH_NETWORK)
    calibrated = with_thresholds(model, thresholds := _lowest(replayed, budget, lowest))
    is_floored = budget.floor and lowest > floor and thresholds.max() <= lowest
    if any(model.description.platforms):  # some platform may have no network
        bare = {name: list(map(_without_network, cohorts)) for name, cohorts in groups.items()}
        found = _replayed(model, bare)
        risks = expit(_lowest(found, budget, least(found, WITHOUT_NETWORK)))
        calibrated = with_policy(calibrated, thresholds_without_network=tuple(risks.tolist()))
    if safeguards:
        calibrated = safeguards(calibrated, lowest)
        thresholds = logit(calibrated.description.policy.thresholds)

    rates = {name: group.rates(thresholds) for name, group in replayed.items()}
    most_posts = max(group.most_posts for group in replayed.values())
    scores = np.concatenate(
        [model.post_scores(users.records, rounded(users.records)) for _, users in everyone]
    )
    known = ~np.isnan(scores)
    counts = np.histogram(scores[known].clip(0, 1), _SCORE_BINS, (0, 1))[0]
    shares = (counts / counts.sum()).round(6).tolist() if known.any() else ()
    expected = max(budget.share, *(overall.share for overall, _ in rates.values()))
    return Calibration(
        described(calibrated, reference=Reference(expected, most_posts, tuple(shares))),
        budget,
        rates,
        community.days,
        community.reviews_a_day(thresholds),
        community.reviews_a_day(np.full(_BANDS, EXTREME)),
        is_floored,
        1 - float(known.mean()),
    )


def _refuse_too_few(users: int, budget: Budget) -> None:
    """Among fewer, the budget has no room for even the most unwell of them."""
    needed = max(_LEAST_ACTIVE_USERS, 0 if budget.reviews_a_day else math.ceil(1 / budget.share))
    if users < needed:
        raise InputError(
            f"too few users: these posts have {users:,} active ones, and that budget takes "
            f"{needed:,}; keep the present model until there are more"
        )


def _replayed(model: Model, groups: Mapping[str, Sequence[Cohort]]) -> dict[str, Group]:
    replayed = {name: Group(cohorts) for name, cohorts in groups.items() if cohorts}
    if not any(group.periods for group in replayed.values()):
        policy = model.description.policy
        raise InputError(
            f"no ordinary user could be alerted: a pattern takes {policy.min_posts} posts within "
            "four weeks that the model can read; give longer timelines in the model's language, "
            "or lower --min-posts"
        )
    return {name: group for name, group in replayed.items() if group.periods}


def _lowest(replayed: Mapping[str, Group], budget: Budget, floor: float) -> Array:
    """One threshold for all, then lower ones for the bands with users enough to show it safe."""
    groups, share = list(replayed.values()), budget.share
    peaks = np.sort(np.concatenate([group.peaks for group in groups]))[::-1]
    # Coming down from the top in growing steps keeps the replays small.
    steps = peaks[2 ** np.arange(len(peaks).bit_length()) - 1]
    steps = np.append(steps[steps > floor], floor)
    thresholds = np.full(_BANDS, max(peaks[0] + PRECISION, floor))
    if budget.reviews_a_day is not None:
        # A stated number of reviews is there to be used, so this goes by the count, not a bound.
        community = max(groups, key=lambda group: group.periods)
        allowed = max(share * community.active / _WINDOW_DAYS, community.reviews_a_day(thresholds))

        def is_within(odds: float) -> bool:
            return community.reviews_a_day(np.full(_BANDS, odds)) <= allowed * (1 + 1e-9)

        return np.full(_BANDS, _descend(is_within, thresholds[0], steps))

    rates = [group.rates(thresholds)[1] for group in groups]
    shown = [b for b in reversed(range(_BANDS)) if any(r[b].can_show(share) for r in rates)]
    for bands in (list(range(_BANDS)), *([band] for band in shown)):

        def holds(odds: float, bands: list[int] = bands) -> bool:
            trial = thresholds.copy()
            trial[bands] = odds
            return all(meets(*group.rates(trial), share) for group in groups)

        thresholds[bands] = _descend(holds, thresholds[bands[0]], steps)
    return thresholds


def _descend(holds: Callable[[float], bool], high: float, steps: Array) -> float:
    """The lowest value that holds, given that `high` does."""
    for low in (step for step in steps if step < high):
        if not holds(low):
            return last_that_holds(holds, high, low)
        high = low
    return high


def _without_network(cohort: Cohort) -> Cohort:
    model = replace(cohort.model, networks=cohort.model.networks[:0])
    return Cohort(described(model, platforms=()), cohort.timelines)
