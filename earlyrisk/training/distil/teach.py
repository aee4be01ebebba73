"""From a community's unlabelled posts to a screen that reads their language."""

from collections.abc import Sequence

import numpy as np

from earlyrisk.errors import InputError
from earlyrisk.models.symptoms import VOTE, Screen
from earlyrisk.training.distil.encoder import Encoder
from earlyrisk.training.distil.lesson import Lesson
from earlyrisk.training.distil.passages import passages_of
from earlyrisk.training.distil.student import fit_screen
from earlyrisk.training.distil.teacher import judge
from earlyrisk.training.distil.vocabulary import (
    LEAST_AUTHORS,
    Vocabulary,
    condensed,
    count_ngrams,
    most_used,
    spelt_out,
    votes_of,
)

MOST_NGRAMS = 60_000


def teach(base: Screen, texts: Sequence[str], authors: Sequence[str], encoder: Encoder) -> Screen:
    """The base with the n-grams of `texts` added, and those that it took for foreign relearnt."""
    counts = count_ngrams(texts, authors)
    is_new = ~np.isin(counts.keys, base.keys[base.rows[:, VOTE] > 0])
    new = most_used(counts, is_new & (counts.authors >= LEAST_AUTHORS), MOST_NGRAMS)
    if len(new.keys) == 0:
        raise InputError(
            f"nothing to learn: no new word or phrase is used by {LEAST_AUTHORS} authors; "
            "give more posts, from more users"
        )
    passages = [passage for _, passage in passages_of(texts)]
    lesson = Lesson(passages, judge(passages, encoder), 1.5, is_graded=True)
    meanings = condensed(encoder.encode(spelt_out(new.keys, texts)))
    return fit_screen([lesson], base, Vocabulary(new.keys, votes_of(new), meanings))
