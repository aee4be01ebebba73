"""Screens small enough to work out by hand."""

import numpy as np

from earlyrisk.models import symptoms
from earlyrisk.models.packed import pack
from earlyrisk.models.rereader import LAYER_ROWS, new_rereader
from earlyrisk.models.text import ngrams_of, tokens_of
from earlyrisk.models.vectors import WIDTH


def screen_of(outputs_by_word):
    """Each word lifts the log-odds of its outputs from -10 to 10, wherever it stands."""
    keys = tokens_of(" ".join(outputs_by_word))["hash"].copy()
    rows = np.zeros((len(keys), WIDTH), np.int8)
    layers = np.zeros((symptoms.LAYER_ROWS, WIDTH), np.float32)
    rows[:, symptoms.VOTE], layers[symptoms.SCALE], layers[symptoms.OUTPUT_BIAS] = 2, 1, -10
    for i, outputs in enumerate(outputs_by_word.values()):
        rows[i, i], layers[symptoms.OWN + i, i], layers[symptoms.OUTPUT + i, outputs] = 20, 1, 1
    return symptoms.new_screen(keys, rows, layers)


def sleep_screen(sad, fine):
    """It finds trouble with sleep in the word `sad`, and nothing else."""
    return screen_of({sad: [symptoms.SYMPTOMS.index("sleep"), symptoms.ANY], fine: []})


def random_rereader():
    """It knows "day", "gloom" and "day gloom"."""
    rng, keys = np.random.default_rng(0), ngrams_of(pack(["day gloom"])).grams["hash"].copy()
    rows = rng.integers(-3, 4, (len(keys), WIDTH)).astype(np.int8)
    return new_rereader(keys, rows, rng.normal(0, 0.2, (LAYER_ROWS, WIDTH)).astype(np.float32))


def always_worried(rereader):
    """Its first look gives every sentence log-odds of 0."""
    screen = screen_of({"day": [], "gloom": []})._replace(rereader=rereader)
    screen.layers[symptoms.OUTPUT_BIAS], screen.rows[:, symptoms.VOTE] = 0, 127
    return screen
