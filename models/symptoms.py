"""The symptom screen: does a post state one of the nine PHQ-9 symptoms, of its author, now?

A sentence is the sum of its n-grams' rows, passed through two small ReLU layers. Each output of a
post is that of its strongest sentence, shifted by the mean of all its sentences, so that one grim
line counts for less in a film review. `earlyrisk.training.distil` fits the arrays.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from earlyrisk.errors import ModelError
from earlyrisk.models.arrays import Arrays, checked
from earlyrisk.models.compiled import Array, Row, inlined, vectorised
from earlyrisk.models.quotes import next_own
from earlyrisk.models.table import build_table, find

_DOMAINS = {
    "loss_of_interest": "loss of interest or pleasure",
    "low_mood": "low mood or hopelessness",
    "sleep": "trouble with sleep",
    "fatigue": "tiredness or low energy",
    "appetite": "a change in appetite",
    "worthlessness": "feeling worthless or guilty",
    "concentration": "trouble concentrating",
    "psychomotor": "feeling slowed down or restless",
    "self_harm": "thoughts of death or self-harm",
}
SYMPTOMS, SYMPTOM_WORDS = tuple(_DOMAINS), tuple(_DOMAINS.values())
PRESENT = 128  # the least strength at which a symptom counts as stated
UNREADABLE = -1.0

WIDTH = 32
OVERALL = len(SYMPTOMS)  # the output that follows the nine
OUTPUTS = OVERALL + 1
PADDING = 8  # n-grams added to a sentence's length, so that one word is not a whole statement
_LANES = 16  # outputs, rounded up to whole vector registers
_SCRATCH = 4 * WIDTH + 2 * _LANES
LAYERS = np.dtype(
    [
        ("row_scale", "f4", (WIDTH,)),
        ("row_bias", "f4", (WIDTH,)),
        ("hidden", "f4", (WIDTH, WIDTH)),
        ("hidden_bias", "f4", (WIDTH,)),
        ("sentence", "f4", (WIDTH, _LANES)),
        ("context", "f4", (WIDTH, _LANES)),
        ("output_bias", "f4", (_LANES,)),
        ("least_known", "f4", (1,)),  # a post is read if more than this share of its words is known
    ]
)


class Screen(NamedTuple):
    keys: Array  # the hashes of the known n-grams
    table: Array
    rows: Array  # WIDTH int8 values for each key
    layers: Array  # one LAYERS record


def screen_from_arrays(arrays: Arrays) -> Screen:
    keys = checked(arrays, "screen_keys", np.uint64, None)
    rows = checked(arrays, "screen_rows", np.int8, len(keys), WIDTH)
    layers = np.zeros(1, LAYERS)
    for name in LAYERS.names or ():
        layers[name] = checked(arrays, f"screen_{name}", np.float32, *LAYERS[name].shape)
    if np.abs(layers.view(np.float32)).max() > 1e4:  # sums could overflow to NaN
        raise ModelError("the weights of its symptom screen are out of range")
    return Screen(keys, build_table(keys), rows, layers)


def screen_to_arrays(screen: Screen) -> dict[str, Array]:
    layers = {f"screen_{name}": screen.layers[name][0] for name in LAYERS.names or ()}
    return {"screen_keys": screen.keys, "screen_rows": screen.rows, **layers}


def blank_screen() -> Screen:
    """A screen that knows no word, and so reads no post."""
    keys = np.zeros(0, np.uint64)
    return Screen(keys, build_table(keys), np.zeros((0, WIDTH), np.int8), np.zeros(1, LAYERS))


@intrinsic  # type: ignore[untyped-decorator]
def _stack_floats(_: Any) -> Any:
    """Scratch on the caller's stack: no allocation, and threads can share a screen."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(numba.float32), _SCRATCH)

    return numba.types.CPointer(numba.float32)(), generate


# Where each vector starts in the scratch.
_SUM, _FIRST, _SECOND, _MEAN = range(0, 4 * WIDTH, WIDTH)
_OUT, _BEST = 4 * WIDTH, 4 * WIDTH + _LANES


@inlined
def _end_sentence(layers: Row, work: Array, length: int) -> None:
    """Fold the summed rows of a sentence into the post's mean and its best outputs."""
    zero, shrink = np.float32(0), np.float32(1 / math.sqrt(length + PADDING))
    for j in range(WIDTH):
        value = work[_SUM + j] * shrink * layers["row_scale"][j] + layers["row_bias"][j]
        work[_SUM + j], work[_FIRST + j] = zero, max(value, zero)
        work[_SECOND + j] = layers["hidden_bias"][j]
    for i in range(WIDTH):
        value = work[_FIRST + i]
        for j in range(WIDTH):
            work[_SECOND + j] += value * layers["hidden"][i, j]
    for j in range(_LANES):
        work[_OUT + j] = layers["output_bias"][j]
    for i in range(WIDTH):
        value = max(work[_SECOND + i], zero)
        work[_MEAN + i] += value * np.float32(length)
        for j in range(_LANES):
            work[_OUT + j] += value * layers["sentence"][i, j]
    for j in range(_LANES):
        work[_BEST + j] = max(work[_BEST + j], work[_OUT + j])


@vectorised
def _read(table: Array, rows: Array, layers: Row, grams: Array, count: int, out: Array) -> float:
    work = _stack_floats()
    for j in range(_SCRATCH):
        work[j] = 0 if j < _BEST else -np.inf
    words = known = length = total = 0
    i, horizon = next_own(grams, 0, count, count)
    while i < count:
        gram = grams[i]
        row = find(table, gram["hash"])
        if row >= 0:
            for j in range(WIDTH):
                work[_SUM + j] += np.float32(rows[row, j])
        is_word = (gram["order"] == 1) & gram["is_word"]
        words, known, length = words + is_word, known + (is_word & (row >= 0)), length + 1
        i, horizon = next_own(grams, i + 1, count, horizon)
        if i == count or grams[i]["sentence"] != gram["sentence"]:
            _end_sentence(layers, work, length)
            total, length = total + length, 0
    for j in range(OVERALL):
        out[j] = 0
    if words == 0 and total < count and len(rows) > 0:
        return 0.0  # every word is someone else's
    if words == 0 or known <= layers["least_known"][0] * words:
        return UNREADABLE
    for i in range(WIDTH):
        value = work[_MEAN + i] / np.float32(total)
        for j in range(_LANES):
            work[_BEST + j] += value * layers["context"][i, j]
    overall = work[_BEST + OVERALL]
    for j in range(OVERALL):
        logit = min(work[_BEST + j], overall)
        if logit > -6:  # anything lower rounds to 0
            out[j] = min(int(256 / (1 + math.exp(-logit))), 255)
    return 1 / (1 + math.exp(-float(overall)))


@inlined
def screen_post(screen: Screen, grams: Array, count: int, symptoms: Array) -> float:
    """The evidence of the post in `grams[:count]`, from 0 to 1, or UNREADABLE.

    Writes nine uint8 strengths to `symptoms`. None of them exceeds the evidence.
    """
    return _read(screen.table, screen.rows, screen.layers[0], grams, count, symptoms)
