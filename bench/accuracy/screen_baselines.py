"""The usual ways to learn the same labels: python -m bench.accuracy.screen_baselines [--cache DIR]

Both learn from what the measured screen learnt from, without its teachers: the taught excerpts, the
written cases and ordinary posts. Each scores a text by its strongest passage.
"""

import argparse
import random
import re
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from bench.accuracy.screen import MEASURED, excerpt_figures, labelled_auc, post_figures
from earlyrisk.training.distil.codes import cases_in, targets_of, written_cases
from earlyrisk.training.distil.encoder import Encoder
from earlyrisk.training.distil.passages import passages_of
from earlyrisk.training.distil.teacher import judge
from starter.corpus import ORDINARY, taught_posts
from starter.excerpts import taught_excerpts
from starter.screen import EXERCISES

CALM = 20_000  # posts of each ordinary set


def by_passage(score):
    def scores(texts):
        positions, passages = zip(*passages_of(texts), strict=True)
        strongest = np.zeros((len(texts), len(MEASURED)))
        np.maximum.at(strongest, list(positions), score(passages))
        return strongest

    return scores


def features(text):
    """Word 1-3-grams and five-letter stems."""
    words = re.findall(r"[a-z]+|[^\sa-z\d]", re.sub("['’]", "", text.lower()))
    grams = [" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words) - n + 1)]
    return [*grams, *(f"{word[:5]}_" for word in words)]


def linear():
    rng, excerpts = random.Random(0), taught_excerpts()
    (written, written_targets), (exercises, answers) = written_cases(), cases_in(EXERCISES)
    calm = [post.text[:230] for name in ORDINARY for post in rng.sample(taught_posts(name), CALM)]
    targets = targets_of([*(each.codes for each in excerpts), *[""] * len(calm)])
    targets = np.concatenate([targets, written_targets, answers])[:, list(MEASURED.values())]
    counter = TfidfVectorizer(analyzer=features, min_df=2, sublinear_tf=True)
    counts = counter.fit_transform([*(each.text for each in excerpts), *calm, *written, *exercises])
    models = [
        LogisticRegression(C=10, solver="liblinear", dual=True).fit(counts, wanted)
        for wanted in targets.T
    ]

    def score(texts):
        found = counter.transform(texts)
        return np.column_stack([model.predict_proba(found)[:, 1] for model in models])

    return by_passage(score)


def frozen_encoder(cache):
    """The teacher of `earlyrisk distil`."""
    encoder = Encoder(cache=cache)
    return by_passage(lambda texts: judge(texts, encoder)[:, list(MEASURED.values())])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    scorers = {"Linear": linear(), "Frozen encoder": frozen_encoder(parser.parse_args().cache)}
    for name, scorer in scorers.items():
        print(name)
        excerpt_figures(scorer)
        post_figures(scorer)
    labelled_auc(scorers["Frozen encoder"], "crisis_es")


if __name__ == "__main__":
    main()
