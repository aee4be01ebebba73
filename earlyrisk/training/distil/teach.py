"""From unlabelled posts to a screen."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from earlyrisk.errors import InputError
from earlyrisk.models.symptoms import Screen
from earlyrisk.models.text import sentences_of
from earlyrisk.training.distil import lesson
from earlyrisk.training.distil.encoder import Encode
from earlyrisk.training.distil.grammar import LANGUAGES, Rules, read_rules
from earlyrisk.training.distil.student import fit_screen
from earlyrisk.training.distil.teacher import judge
from earlyrisk.training.distil.vocabulary import LEAST_AUTHORS, choose_ngrams, shared_ngrams

MOST_SENTENCES = 12  # of a post; the encoder's time is better spent on another post


class Text(NamedTuple):
    author: str
    text: str
    is_ordinary: bool = False  # by someone drawn from the general public
    is_support: bool = False  # from a mental-health forum


class Effort(NamedTuple):
    teacher_examples: int = 1500  # written sentences a language that the encoder reads
    student_examples: int = 20_000  # and that the screen reads
    most_ngrams: int = 60_000  # added to those of the base
    epochs: int = 6


def teach(
    base: Screen,
    posts: Sequence[Text],
    encode: Encode,
    effort: Effort,
    background: Sequence[Text] = (),
    grammars: Sequence[Rules] = (),
) -> Screen:
    """The base, with the n-grams of `posts` added. A blank base gives a whole new screen.

    The teacher judges `posts`. It never reads `background`, which counts as free of symptoms.
    """
    everything = [*posts, *background]
    texts, authors = [post.text for post in everything], [post.author for post in everything]
    shared = shared_ngrams(texts, authors, LEAST_AUTHORS)
    if len(np.setdiff1d(shared, base.keys)) == 0:
        raise InputError(
            f"nothing to learn: no new word or phrase is used by {LEAST_AUTHORS} authors; "
            "give more posts, from more users"
        )
    grammars = grammars or [read_rules(language) for language in LANGUAGES]
    cut = [sentences_of(post.text)[:MOST_SENTENCES] for post in posts]
    sentences = [sentence for post in cut for sentence in post]
    is_ordinary = np.repeat([post.is_ordinary for post in posts], [len(post) for post in cut])
    rng = random.Random(0)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        judged = judge(sentences, is_ordinary, grammars, encode, effort.teacher_examples)
        written = [lesson.written_lesson(rules, effort.student_examples, rng) for rules in grammars]
        lessons = [
            *written,
            lesson.Lesson(sentences, judged, is_graded=True),
            lesson.whole_post_lesson(cut, judged, [post.is_support for post in posts], rng),
            lesson.turned_lesson(sentences, judged, grammars, rng),
            lesson.background_lesson([post.text for post in background]),
        ]
        own = [] if len(base.keys) else [text for each in written for text in each.texts]
        keys = choose_ngrams(shared, own, [*own, *texts], base.keys, effort.most_ngrams)
        torch.manual_seed(0)
        return fit_screen(lessons, base, keys, effort.epochs)
