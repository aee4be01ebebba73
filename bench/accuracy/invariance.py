"""How many real posts keep their verdict when dressed up, and how many count for a quoter.

python -m bench.accuracy.invariance [--model FILE] [--posts 2000]
"""

import argparse
import random
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bench.inputs.decorations import FORMS, GUESSES, QUOTATIONS
from bench.inputs.workloads import real_posts
from earlyrisk.events import Post
from earlyrisk.models.bundle import Model, load_model
from earlyrisk.stream.engine.batch import full_texts, make_batch

SETS = ("distress_text", "support_forum_text", "twitter", "weibo_posts", "crisis_zh")
_NOON = datetime(2020, 1, 1, 12, tzinfo=UTC)


def verdicts(model: Model, texts: list[str]) -> np.ndarray:
    posts = [Post("p", "u", _NOON, text) for text in texts]
    return make_batch(posts, model, 0).scores.evidence >= 0.5


def share(hits: np.ndarray) -> str:
    return f"{hits.mean():.1%} of {len(hits):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="in place of the starter")
    parser.add_argument("--posts", type=int, default=2000, help="at most, from each set")
    options = parser.parse_args()
    model, draw = load_model(options.model), random.Random(0)
    sets = (full_texts(real_posts(name)) for name in SETS)
    texts = [text for each in sets for text in draw.sample(each, min(options.posts, len(each)))]
    was_high = verdicts(model, texts)

    print("Of the posts that the decoration changes:\n")
    print("| Decoration | Stay over 0.5 | Stay under |\n|---|--:|--:|")
    for name, decorate in (FORMS | GUESSES).items():
        dressed = list(map(decorate, texts))
        is_changed = np.array([one != other for one, other in zip(texts, dressed, strict=True)])
        is_same = verdicts(model, dressed) == was_high
        high, low = is_same[is_changed & was_high], is_same[is_changed & ~was_high]
        print(f"| {name} | {share(high)} | {share(low)} |", flush=True)

    print("\n| Quotation of a post over 0.5 | Counts for the quoter |\n|---|--:|")
    quoted = [text for text, is_high in zip(texts, was_high, strict=True) if is_high]
    for name, quote in QUOTATIONS.items():
        print(f"| {name} | {share(verdicts(model, list(map(quote, quoted))))} |", flush=True)


if __name__ == "__main__":
    main()
