"""Whom the starter raises: python -m bench.accuracy.starter MEASURED.model

Give it the build whose screen never saw the odd-numbered users. The pattern and every threshold
are then fitted in folds of those users, and each user is judged by the fit without them.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
from msgspec.structs import astuple
from scipy.special import logit

from earlyrisk.evaluation.intervals import Estimate
from earlyrisk.models.bundle import load_model
from earlyrisk.models.description import BANDS
from earlyrisk.stream.engine.episode import BASES
from earlyrisk.training.budget import BAND_NAMES
from earlyrisk.training.folds import FOLDS
from earlyrisk.training.replay import Cohort, trace
from earlyrisk.training.thresholds import Group
from starter.pattern import fitted, read_set, unseen_users


def share(hits, trials):
    value, low, high = (100 * x for x in astuple(Estimate.of_share(int(hits), int(trials))))
    return f"{hits} of {trials:,}: {value:.1f}% ({low:.1f}-{high:.1f})" if trials else "-"


def fold_of(users):
    return np.array([zlib.crc32(user_id.encode()) % FOLDS for user_id in users.user_ids])


def show_users(title, cohorts):
    bases = [np.bitwise_or.reduceat(trace(c).bases, c.timelines.bounds[:-1]) for c in cohorts]
    bases, labels = np.concatenate(bases), np.concatenate([c.timelines.labels for c in cohorts])
    for label in (1, 0):
        own = bases[labels == label]
        apart = ", ".join(f"{name} {(own >> i & 1).sum()}" for i, name in enumerate(BASES))
        print(f"{title}, labelled {label}: {share(np.count_nonzero(own), len(own))}; {apart}")


def show_periods(name, cohorts):
    counts = np.zeros((len(BANDS) + 2, 2), int)
    for cohort in cohorts:
        overall, bands = Group([cohort]).rates(logit(cohort.model.description.policy.thresholds))
        counts += [(rate.alerted, rate.periods) for rate in (*bands, overall)]
    for band, (alerted, periods) in zip((*BAND_NAMES, "all"), counts.tolist(), strict=True):
        print(f"{name}, {band} posts: {share(alerted, periods)}")


def main(path):
    model = load_model(path)
    users, folds = unseen_users(model), []
    for fold in range(FOLDS):
        own = fitted(model, users.chosen(lambda each, fold=fold: fold_of(each) != fold))
        folds.append((own, users.chosen(lambda each, fold=fold: fold_of(each) == fold)))
        print(own.description.policy.clear, np.round(own.description.policy.thresholds, 2))
    show_users("helpers_and_sufferers", [Cohort(own, left.support) for own, left in folds])
    urgent = posts = 0
    for name in users.ordinary:
        show_periods(name, [Cohort(own, left.ordinary[name]) for own, left in folds])
        for own, left in folds:
            scores = left.ordinary[name].records["urgent"]
            urgent += int((scores >= 256 * own.description.policy.clear.urgent).sum())
            posts += len(scores)
    print(f"Ordinary posts that raise urgent: {urgent} of {posts:,}")
    starter = load_model()
    show_users("twitter, by the starter", [Cohort(starter, read_set("twitter", starter))])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
