"""Timelines through the engine: the risk after each post, the episodes, and sample windows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from earlyrisk.models.bundle import BANDS, Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.lexicon import builtin_lexicon
from earlyrisk.models.scorer import Scorer, Scores
from earlyrisk.models.step_one import blank_step_one
from earlyrisk.models.symptoms import blank_screen
from earlyrisk.state.records import WINDOW
from earlyrisk.stream.batch import Batch
from earlyrisk.stream.engine import Engine, Result
from earlyrisk.training.statistics import sigmoid
from earlyrisk.training.timelines import Timelines, rows_of

WINDOWS_PER_USER = 16
EXTREME = 30.0  # log-odds beyond any risk
_POSTS_AT_ONCE = 100_000


class Cohort(NamedTuple):
    """Users, scored by a model that was not fitted on them."""

    model: Model
    timelines: Timelines


class Trace(NamedTuple):
    """What held after each post."""

    odds: Array
    posts: Array  # in the window
    is_open: Array  # the user's episode


class Windows(NamedTuple):
    """WINDOWS_PER_USER windows from along each user's timeline, so that users weigh alike."""

    views: Array  # risk.VIEW, a row for each user
    labels: Array
    folds: Array  # the index of each user's cohort


@cache
def blank_scorer() -> Scorer:
    return Scorer(blank_step_one(), builtin_lexicon(), blank_screen())


def described(model: Model, **changes: Any) -> Model:
    return replace(model, description=msgspec.structs.replace(model.description, **changes))


def with_policy(model: Model, **changes: Any) -> Model:
    return described(model, policy=msgspec.structs.replace(model.description.policy, **changes))


def with_thresholds(model: Model, odds: Array | float) -> Model:
    risks = tuple(
        np.broadcast_to(sigmoid(np.clip(odds, -EXTREME, EXTREME)), len(BANDS) + 1).tolist()
    )
    return with_policy(model, thresholds=risks, thresholds_without_network=risks)


def trace(cohort: Cohort) -> Trace:
    found = []
    for chunk, result in _replayed(cohort, views=False):
        # An episode's state holds from one alert to the next. It lapses without one.
        changes = np.full(len(chunk.records), -1)
        changes[1:][np.diff(chunk.records["at"]) >= WINDOW] = changes[chunk.bounds[:-1]] = 0
        changes[result.triggers] = [alert.status != "cleared" for alert in result.alerts]
        last = np.maximum.accumulate(np.where(changes >= 0, np.arange(len(changes)), 0))
        found.append((result.judgements["odds"], result.judgements["posts"], changes[last] > 0))
    return Trace(*map(np.concatenate, zip(*found, strict=True)))


def sample_windows(cohorts: Sequence[Cohort]) -> Windows:
    """Windows too short to alert on are passed over, where a user has longer ones."""
    views = []
    steps = np.arange(1, WINDOWS_PER_USER + 1) / WINDOWS_PER_USER
    for cohort in cohorts:
        for chunk, result in _replayed(cohort, views=True):
            posts, starts = result.judgements["posts"], chunk.bounds[:-1]
            least = np.maximum.reduceat(posts, starts).clip(
                max=cohort.model.description.policy.min_posts
            )
            usable = np.flatnonzero(posts >= least[chunk.authors])
            edges = np.searchsorted(usable, chunk.bounds)
            picks = edges[:-1, None] + np.ceil(np.diff(edges)[:, None] * steps).astype(int) - 1
            views.append(rows_of(result.views, usable[picks]))
    labels = [cohort.timelines.labels for cohort in cohorts]
    folds = np.repeat(np.arange(len(cohorts)), list(map(len, labels)))
    return Windows(np.concatenate(views, dtype=views[0].dtype), np.concatenate(labels), folds)


def _replayed(cohort: Cohort, views: bool) -> Iterator[tuple[Timelines, Result]]:
    """No user's posts affect another's, so each chunk of users gets an engine of its own."""
    # The posts are scored already, and an alert would hash the whole scorer to name the model.
    model = replace(cohort.model, scorer=blank_scorer())
    # Alerts are the slow part, so those that nobody will read are not made.
    model = with_thresholds(model, EXTREME) if views else with_policy(model, escalate_margin=np.inf)
    for chunk in cohort.timelines.chunks(_POSTS_AT_ONCE):
        never, unused = np.zeros(len(chunk.records), bool), np.empty(0)
        batch = Batch(
            user_ids=chunk.user_ids[chunk.authors].tolist(),
            records=chunk.records,
            extras=chunk.extras,
            backfill=never,  # history is judged as if it were live
            controls={},
            arrivals=chunk.records["at"],
            future=never,
            scores=Scores(unused, unused, unused),
        )
        yield chunk, Engine(model).process(batch, views=views)
