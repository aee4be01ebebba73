"""Measure `earlyrisk distil` on Spanish: python -m bench.accuracy.screen_distil MODEL [--cache DIR]

It learns from the text of half of crisis_es, with no label, and scores the other half; then the
other way round.
"""

import argparse
from pathlib import Path

import numpy as np

from bench.accuracy.screen import labelled_auc, scorer_of
from earlyrisk.models.bundle import load_model
from earlyrisk.training.distil.encoder import Encoder
from earlyrisk.training.distil.teach import teach
from starter.corpus import held_out_posts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    base, encoder = load_model(options.model).scorer.screen, Encoder(cache=options.cache)
    posts = held_out_posts("crisis_es")
    halves, found = (posts[0::2], posts[1::2]), []
    for taught, unseen in (halves, halves[::-1]):
        texts, authors = [post.text for post in taught], [post.author for post in taught]
        screen = teach(base, texts, authors, encoder)
        found.append(scorer_of(screen)([post.text for post in unseen]))
    scores = np.concatenate(found)
    labelled_auc(scorer_of(base), "crisis_es")
    print(f"After distil, {np.mean(scores[:, 0] > 0):.0%} are scored")
    labelled_auc(lambda _: scores, "crisis_es", [*halves[1], *halves[0]])


if __name__ == "__main__":
    main()
