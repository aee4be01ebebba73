"""Show `earlyrisk distil` on Thai: python -m bench.screen_thai [--model MODEL] [--cache DIR]

It learns from the text of half of the thai_twitter users, with no label, and is measured on the
other half. The result is not shipped.
"""

import json
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from bench.screen import pairs, with_interval
from bench.screen_data import DATA, read
from earlyrisk.models.bundle import load_model
from earlyrisk.readers import read_labels
from earlyrisk.training.distil.reading import read_texts
from earlyrisk.training.statistics import auc


def measure(screen, posts):
    evidence = read_texts(screen, [post["text"] for post in posts])[0]
    by_user = defaultdict(list)
    for post, found in zip(posts, evidence.clip(0), strict=True):
        by_user[post["user_id"]].append(found)
    known = read_labels(DATA / "thai_twitter" / "labels.csv")
    labels = np.array([known[user] for user in by_user])
    means = np.array([np.mean(found) for found in by_user.values()])
    print(
        f"{len(posts):,} posts by {len(means)} unseen users: {np.mean(evidence >= 0):.0%} read, "
        f"AUC of a user's mean {with_interval(lambda i: auc(labels[i], means[i]), len(means))}"
    )
    pairs(screen)


def main(options):
    taught, unseen = halves = [], []
    for post in read("thai_twitter"):
        halves[zlib.crc32(post["user_id"].encode()) % 2].append(post)
    with tempfile.TemporaryDirectory() as folder:
        posts, out = Path(folder, "posts.jsonl"), Path(folder, "thai.model")
        posts.write_text("\n".join(map(json.dumps, taught)))
        command = [sys.executable, "-m", "earlyrisk", "distil", posts, "--out", out, *options]
        subprocess.run(command, check=True)
        base = Path(options[options.index("--model") + 1]) if "--model" in options else None
        for name, path in (("Before", base), ("After", out)):
            print(name)
            measure(load_model(path).scorer.screen, unseen)


if __name__ == "__main__":
    main(sys.argv[1:])
