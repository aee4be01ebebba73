"""Which real posts the shipped screen may learn from, and which are kept to measure it."""

import csv
import gzip
import json
import zlib
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PAIRS = Path(__file__).with_name("screen_pairs.tsv")


def read(name):
    with gzip.open(DATA / name / "posts.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def read_pairs():
    with PAIRS.open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [row | {"look_alike": row["look_alike"].replace("\\n", "\n")} for row in rows]


def is_held_out(post):
    """Three posts in ten, by their text, so that copies of a post fall on one side."""
    return zlib.crc32(post["text"].strip().encode()) % 10 < 3


def is_even_user(post):
    return int(post["user_id"].removeprefix("u")) % 2 == 0
