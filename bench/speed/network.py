"""CPU time of DNN-FATC's parts that run live: python -m bench.speed.network"""

import time
from io import BytesIO

import numba
import numpy as np
from PIL import Image

from earlyrisk.models.features import FEATURES, LEXICON_CATEGORIES
from earlyrisk.models.lexicon import builtin_lexicon, count_words
from earlyrisk.models.lexicons import builtin_entries
from earlyrisk.models.network import NETWORK, network_logit
from earlyrisk.models.packed import pack
from earlyrisk.models.text import buffers, tokenise
from earlyrisk.models.visual import visual_features

POSTS = 100_000


@numba.njit
def judge_all(networks, rows):
    total = 0.0
    for row in rows:
        total += network_logit(networks[0], row)
    return total


@numba.njit
def count_all(lexicon, texts, tokens, counts, counting):
    for i in range(len(counts)):
        count = tokenise(texts.data, texts.bounds[i], texts.bounds[i + 1], tokens)
        if counting:
            count_words(lexicon, texts.data, tokens, count, counts[i])


def seconds(function, *arguments):
    """The least of five runs, of which the first compiles."""
    times = []
    for _ in range(5):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def main():
    random = np.random.default_rng(0)
    networks = np.zeros(1, NETWORK)
    for name in NETWORK.names:
        networks[name] = random.random(networks[name].shape)
    rows = random.random((POSTS, len(FEATURES)), np.float32)
    print(f"Network: {1e6 * seconds(judge_all, networks, rows) / POSTS:.2f} µs a post")

    listed = random.choice(sorted(builtin_entries()), (POSTS, 4))
    plain = random.choice(["the", "and", "table", "over", "window", "to"], (POSTS, 11))
    texts = pack(map(" ".join, random.permuted(np.hstack((listed, plain)), axis=1)))
    counts = np.zeros((POSTS, len(LEXICON_CATEGORIES)), np.uint8)
    arguments = builtin_lexicon(), texts, buffers(texts)[0], counts
    extra = seconds(count_all, *arguments, True) - seconds(count_all, *arguments, False)
    print(f"Word lists: {1e6 * extra / POSTS:.2f} µs a post of 15 words, 4 of them listed")

    photo = BytesIO()
    colours = Image.fromarray(random.integers(0, 256, (300, 400, 3), np.uint8))
    colours.resize((4000, 3000)).save(photo, "JPEG")
    print(f"Image: {1e3 * seconds(visual_features, photo.getvalue()):.0f} ms for a 12 MP JPEG")


if __name__ == "__main__":
    main()
