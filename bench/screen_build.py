"""Build the starter's symptom screen: python -m bench.screen_build OUT.npz [--cache DIR]

It reads no label, and no text of reddit_posts, twitter, thai_twitter, the held-out Weibo posts or
the odd-numbered ordinary users.
"""

import argparse
from pathlib import Path

import numpy as np

from bench.screen_data import is_even_user, is_held_out, read
from earlyrisk.models.packed import pack
from earlyrisk.models.symptoms import blank_screen, screen_to_arrays
from earlyrisk.models.text import ngrams_of
from earlyrisk.training.distil.encoder import load_encoder
from earlyrisk.training.distil.teach import Effort, Text, teach
from earlyrisk.training.distil.vocabulary import shared_ngrams

EFFORT = Effort(teacher_examples=4000, student_examples=80_000, most_ngrams=120_000, epochs=5)
JUDGED = 8  # the teacher reads one ordinary comment in this many


def texts(name, keep=lambda _: True, **source):
    posts = filter(keep, read(name))
    return [Text(f"{name}/{post['user_id']}", post["text"], **source) for post in posts]


def in_main_language(posts):
    """Without the few in other languages, whose words would make those seem readable."""
    common = shared_ngrams([p.text for p in posts], [p.author for p in posts], 60)
    grams, bounds = ngrams_of(pack(post.text for post in posts))
    is_word = (grams["order"] == 1) & grams["is_word"]
    post = np.repeat(np.arange(len(posts)), np.diff(bounds))[is_word]
    balance = np.where(np.isin(grams["hash"][is_word], common), 1, -1.3)
    return [posts[i] for i in np.flatnonzero(np.bincount(post, balance, len(posts)) >= 0)]


def build(encode, grammars=()):
    ordinary = texts("reddit_ordinary", is_even_user, is_ordinary=True)
    judged = set(ordinary[::JUDGED])
    ordinary = in_main_language(ordinary)
    posts = [
        *texts("weibo_posts", lambda post: not is_held_out(post)),
        *texts("support_forum_text", is_support=True),
        *(post for post in ordinary if post in judged),
    ]
    background = [post for post in ordinary if post not in judged]
    return teach(blank_screen(), posts, encode, EFFORT, background, grammars)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the encoder's vectors")
    options = parser.parse_args()
    np.savez(options.out, **screen_to_arrays(build(load_encoder(cache=options.cache))))
