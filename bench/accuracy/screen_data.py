"""What the symptom screen is measured on. `starter.corpus` holds the split."""

import csv
import functools
import re
from pathlib import Path

from starter.corpus import TAUGHT, taught_posts
from starter.excerpts import given_excerpts

PAIRS = Path(__file__).with_name("screen_pairs.tsv")
HARD_CASES = Path(__file__).with_name("hard_cases.tsv")


def read_rows(path):
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_pairs():
    rows = read_rows(PAIRS)
    return [row | {"look_alike": row["look_alike"].replace("\\n", "\n")} for row in rows]


def _ending(post):
    return re.sub(r"\W", "", post.text[-200:].lower())[-40:]


@functools.cache
def _taught_endings():
    return {_ending(post) for source in TAUGHT for post in taught_posts(source)}


def is_unseen(post):
    """Held out, and no copy of a taught post: some were collected into two sets."""
    return post.is_held_out and _ending(post) not in _taught_endings()


@functools.cache
def held_out_excerpts():
    """Without those coded W, of which a reader could not tell."""
    return [each for each in given_excerpts() if is_unseen(each.post) and each.codes != "W"]
