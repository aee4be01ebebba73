"""An evaluation's results, as the JSON that `evaluate` writes. It names no user and no post."""

from collections.abc import Collection, Mapping

import numpy as np
from msgspec import Struct

from earlyrisk.evaluation.confounds import middle_dates, warnings_about
from earlyrisk.evaluation.intervals import Estimate, bootstrap
from earlyrisk.evaluation.metrics import NAMES, Outcome
from earlyrisk.evaluation.systems import MODEL, Systems, rules
from earlyrisk.evaluation.wording import is_disclosure, matches
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.times import DAY
from earlyrisk.stream.engine.episode import BASES
from earlyrisk.training.budget import BAND_NAMES, band_of
from earlyrisk.training.replay import Cohort, blank_scorer, trace
from earlyrisk.training.timelines import Timelines

ACTIVITY = "posts in the fullest window"
COMPARED = ("auc", "auc_final", "f_latency", "erde50")
_POINTS = 200  # on a curve

Curve = tuple[list[float], list[float]]


class Group(Struct):
    controls: int
    positives: int
    false_alerts: Estimate
    recall: Estimate


class Variant(Struct):
    """The results on one version of the timelines."""

    users: int
    positives: int
    posts: int
    systems: dict[str, dict[str, Estimate]]
    model_minus: dict[str, dict[str, Estimate]]  # paired differences from each other system
    groups: dict[str, dict[str, Group]]  # the model's alerts: by basis, or a column's value
    roc: dict[str, Curve]
    found_by_post: dict[str, Curve]


class Report(Struct):
    method: str
    warnings: list[str]
    disclosure_posts: int
    with_disclosures: Variant
    without_disclosures: Variant | None  # None if no post would be left
    dates: dict[str, Curve]  # by label: years, and the share of users up to then

    def variants(self) -> dict[str, Variant]:
        if not self.disclosure_posts:
            return {"All posts, none of which discloses a diagnosis": self.with_disclosures}
        without = f"Without the {self.disclosure_posts:,} posts that disclose a diagnosis"
        both = {"All posts": self.with_disclosures, without: self.without_disclosures}
        return {title: variant for title, variant in both.items() if variant}


def evaluate(
    method: str,
    systems: Systems,
    users: Timelines,
    columns: Mapping[str, Mapping[str, str]],
    reviewed: Collection[str] = (),
) -> Report:
    """`columns[name][user_id]` are the values to break the alerts down by."""
    disclosures = matches(users, is_disclosure)
    whole = variant_of(systems, users, columns)
    without = None if disclosures.all() else whole
    if without and disclosures.any():
        without = variant_of(systems, users.of_posts(~disclosures), columns)
    years = 1970 + middle_dates(users) / (365.2425 * DAY)
    dates = {f"label {k}": _rising(years[users.labels == k]) for k in np.unique(users.labels)}
    warnings = warnings_about(users, disclosures, reviewed)
    return Report(method, warnings, int(disclosures.sum()), whole, without, dates)


def variant_of(
    systems: Systems, users: Timelines, columns: Mapping[str, Mapping[str, str]]
) -> Variant:
    labels, outcomes = users.labels, systems(users) | rules(users)
    draws = {name: bootstrap(labels, repeats).T for name, repeats in outcomes.items()}
    alerted = np.mean([outcome.delays > 0 for outcome in outcomes[MODEL]], axis=0)
    bands = activity_bands(users)
    bases, everyone = np.array([outcome.bases for outcome in outcomes[MODEL]]), labels >= 0
    groups: dict[str, dict[str, Group]] = {
        "basis": {
            name: _group(labels, (bases >> i & 1).mean(axis=0), everyone)
            for i, name in enumerate(BASES)
        },
        ACTIVITY: {name: _group(labels, alerted, bands == i) for i, name in enumerate(BAND_NAMES)},
    }
    for name, column in columns.items():
        values = np.array([column.get(user, "").strip() for user in users.user_ids], object)
        groups[name] = {v: _group(labels, alerted, values == v) for v in sorted(set(values))}
    plotted = {
        name: found[0] for name, found in outcomes.items() if name not in ("always", "never")
    }

    def estimates(rows: Array, names: Collection[str]) -> dict[str, Estimate]:
        return {
            name: Estimate.of(row) for name, row in zip(NAMES, rows, strict=True) if name in names
        }

    return Variant(
        users=len(users),
        positives=int(labels.sum()),
        posts=len(users.records),
        systems={name: estimates(rows, NAMES) for name, rows in draws.items()},
        model_minus={n: estimates(draws[MODEL] - draws[n], COMPARED) for n in draws if n != MODEL},
        groups=groups,
        roc={name: _roc(labels, outcome) for name, outcome in plotted.items()},
        found_by_post={
            name: _rising(outcome.delays[(labels == 1) & (outcome.delays > 0)], labels.sum())
            for name, outcome in plotted.items()
        },
    )


def activity_bands(users: Timelines) -> Array:
    posts = trace(Cohort(Model(blank_scorer()), users)).posts
    return band_of(np.maximum.reduceat(posts, users.bounds[:-1]))


def _group(labels: Array, alerted: Array, chosen: Array) -> Group:
    classes = [alerted[chosen & (labels == label)] for label in (0, 1)]
    false_alerts, recall = (Estimate.of_share(float(own.sum()), len(own)) for own in classes)
    return Group(len(classes[0]), len(classes[1]), false_alerts, recall)


def _roc(labels: Array, outcome: Outcome) -> Curve:
    ranks = np.unique(-outcome.peaks, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(ranks, labels == k).cumsum()) for k in (0, 1))
    return _thinned(false / max(false[-1], 1), true / max(true[-1], 1))


def _rising(values: Array, total: int | None = None) -> Curve:
    """The share of the total that is at or below each value, in steps."""
    levels, counts = np.unique(values, return_counts=True)
    shares = np.append(0, counts.cumsum()) / max(total or len(values), 1)
    return _thinned(levels.repeat(2), shares.repeat(2)[1:-1])


def _thinned(x: Array, y: Array) -> Curve:
    kept = np.linspace(0, len(x) - 1, min(len(x), _POINTS)).round().astype(int)
    return x[kept].round(4).tolist(), y[kept].round(4).tolist()
