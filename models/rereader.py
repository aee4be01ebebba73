"""The screen's second look: a small network that reads a worrying passage word by word.

The first look knows phrases. This follows word order, so it can tell who is meant, and when. It is
an LSTM (Hochreiter and Schmidhuber, 1997) that runs forwards and another that runs backwards, with
two layers on the peaks of their states. `earlyrisk.training.distil` fits the arrays.
"""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.arrays import Arrays, aligned, checked
from earlyrisk.models.compiled import Array, inlined, vectorised
from earlyrisk.models.table import build_table, find
from earlyrisk.models.vectors import (
    LARGEST_WEIGHT,
    LARGEST_WHOLE,
    WIDTH,
    add_products,
    add_row,
    new_vector,
    paired,
    prefetch,
    raise_to,
)

GATES = 4  # input, forget, candidate and output, in torch's order

# The rows of one direction. Each number that is read has a row of weights for each gate.
GATE_BIAS, FROM_WORD = 0, GATES
FROM_STATE, FROM_PEAKS = (FROM_WORD + blocks * GATES * WIDTH for blocks in (1, 2))
DIRECTION_ROWS = FROM_PEAKS + WIDTH

# The rows of `Rereader.layers`. OPENING is added to the first word of a sentence.
OPENING, HIDDEN_BIAS, OUTPUT_BIAS, OUTPUT = range(4)
DIRECTIONS = OUTPUT + WIDTH
LAYER_ROWS = DIRECTIONS + 2 * DIRECTION_ROWS


class Rereader(NamedTuple):
    keys: Array  # the hashes of the known words, and of the pairs that are words in Chinese
    table: Array
    rows: Array  # WIDTH int8 values for each key
    layers: Array  # empty in a screen whose first look stands
    # The gates' weights once more, in whole numbers, as a block for each direction and gate.
    from_word: Array
    word_unit: np.float32
    from_state: Array
    state_unit: np.float32


def new_rereader(keys: Array, rows: Array, layers: Array) -> Rereader:
    layers, opening = aligned(layers), slice(OPENING, OPENING + 1)
    # It is added to a word, which must stay whole and within range.
    layers[opening] = layers[opening].round().clip(-LARGEST_WHOLE // 2, LARGEST_WHOLE // 2)
    directions = layers[DIRECTIONS:].reshape(-1, DIRECTION_ROWS, WIDTH)
    gates = directions[:, FROM_WORD:FROM_PEAKS].reshape(-1, 2, WIDTH, GATES, WIDTH)
    from_word, from_state = gates.transpose(1, 0, 3, 2, 4)
    whole = *paired(from_word), *paired(from_state / LARGEST_WHOLE)
    return Rereader(keys, build_table(keys), rows, layers, *whole)


def blank_rereader() -> Rereader:
    rows, layers = np.zeros((0, WIDTH), np.int8), np.zeros((0, WIDTH), np.float32)
    return new_rereader(np.zeros(0, np.uint64), rows, layers)


def rereader_from_arrays(arrays: Arrays) -> Rereader:
    if "reader_layers" not in arrays:
        return blank_rereader()
    keys = checked(arrays, "reader_keys", np.uint64, None)
    rows = checked(arrays, "reader_rows", np.int8, len(keys), WIDTH)
    layers = checked(arrays, "reader_layers", np.float32, LAYER_ROWS, WIDTH, largest=LARGEST_WEIGHT)
    return new_rereader(keys, rows, layers) if len(keys) else blank_rereader()


def rereader_to_arrays(rereader: Rereader) -> dict[str, Array]:
    keys, _, rows, layers, *_ = rereader
    arrays = {"reader_keys": keys, "reader_rows": rows, "reader_layers": layers}
    return arrays if len(layers) else {}


@inlined
def _tanh(value: np.float32) -> np.float32:
    """A Padé approximation, right to 0.0001. The library's tanh takes one number at a time."""
    x = min(max(value, np.float32(-4.97)), np.float32(4.97))
    square = x * x
    above = ((square + np.float32(378)) * square + np.float32(17325)) * square
    below = ((np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)) * square
    return x * (above + np.float32(135135)) / (below + np.float32(135135))


@inlined
def _sigmoid(value: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * _tanh(half * value)


@inlined
def _add_word(word: Array, rereader: Rereader, grams: Array, at: int, stop: int) -> None:
    """The word at `at`, and the pair that it ends. Only the first word of a sentence ends none."""
    has_pair = at + 1 < stop and grams[np.uint64(at + 1)]["order"] == 2
    own, pair = grams[np.uint64(at)]["row"], grams[np.uint64(at + has_pair)]["row"]
    add_row(word, rereader.rows, max(own, 0), own >= 0)  # a branch could not be predicted
    add_row(word, rereader.rows, max(pair, 0), (pair >= 0) & has_pair)
    add_row(word, rereader.layers, OPENING, not has_pair)


@inlined
def _step(rereader: Rereader, backwards: int, word: Array, memory: tuple[Array, ...]) -> None:
    """Take in one word. The state and its peaks are counted out of LARGEST_WHOLE."""
    _, _, _, layers, from_word, word_unit, from_state, state_unit = rereader
    cell, state, peaks = memory
    gates = new_vector(), new_vector(), new_vector(), new_vector()
    for gate in range(GATES):
        add_row(gates[gate], layers, DIRECTIONS + backwards * DIRECTION_ROWS + GATE_BIAS + gate, 1)
    add_products(gates, from_word, backwards, word, word_unit)
    add_products(gates, from_state, backwards, state, state_unit)
    taken, kept, offered, shown = gates
    for j in range(WIDTH):
        cell[j] = _sigmoid(kept[j]) * cell[j] + _sigmoid(taken[j]) * _tanh(offered[j])
        state[j] = _sigmoid(shown[j]) * _tanh(cell[j]) * np.float32(LARGEST_WHOLE)
    raise_to(peaks, state)


@inlined
def _next_word(grams: Array, at: int, step: int) -> int:
    at += step
    while grams[np.uint64(at)]["order"] != 1:
        at += step
    return at


@vectorised
def reread(rereader: Rereader, grams: Array, start: int, stop: int, outputs: Array) -> None:
    """Add the log-odds of `grams[start:stop]` to `outputs`. This overwrites their rows."""
    layers, words = rereader.layers, 0
    for at in range(start, stop):
        gram = grams[np.uint64(at)]
        words += gram["order"] == 1
        if gram["order"] < 3:
            gram["row"] = find(rereader.table, gram["hash"])
            prefetch(rereader.rows, gram["row"])
    forwards = new_vector(), new_vector(), new_vector()
    backwards = new_vector(), new_vector(), new_vector()
    # The directions take turns, so that the processor works on one while it waits for the other.
    ahead, back = start - 1, stop
    for _ in range(words):
        ahead, back = _next_word(grams, ahead, 1), _next_word(grams, back, -1)
        word_ahead, word_back = new_vector(), new_vector()
        _add_word(word_ahead, rereader, grams, ahead, stop)
        _add_word(word_back, rereader, grams, back, stop)
        _step(rereader, 0, word_ahead, forwards)
        _step(rereader, 1, word_back, backwards)
    hidden = new_vector()
    for i in range(WIDTH):
        row = DIRECTIONS + FROM_PEAKS + i
        add_row(hidden, layers, row, forwards[2][i] / np.float32(LARGEST_WHOLE))
        add_row(hidden, layers, row + DIRECTION_ROWS, backwards[2][i] / np.float32(LARGEST_WHOLE))
    add_row(hidden, layers, HIDDEN_BIAS, 1)
    add_row(outputs, layers, OUTPUT_BIAS, 1)
    for i in range(WIDTH):
        add_row(outputs, layers, OUTPUT + i, max(hidden[i], np.float32(0)))
