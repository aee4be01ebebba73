"""The screen's second look: a small network that reads a worrying passage word by word.

The first look knows phrases. This follows word order, so it can tell who is meant, and when. It is
an LSTM (Hochreiter and Schmidhuber, 1997) that runs forwards and another that runs backwards, with
two layers on the peaks of their states. `earlyrisk.training.distil` fits the arrays.
"""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.arrays import Arrays, checked
from earlyrisk.models.compiled import Array, inlined, vectorised
from earlyrisk.models.table import build_table, find
from earlyrisk.models.vectors import LARGEST_WEIGHT, WIDTH, add_row, new_vector, raise_to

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


def new_rereader(keys: Array, rows: Array, layers: Array) -> Rereader:
    return Rereader(keys, build_table(keys), rows, layers)


def blank_rereader() -> Rereader:
    rows, layers = np.zeros((0, WIDTH), np.int8), np.zeros((0, WIDTH), np.float32)
    return new_rereader(np.zeros(0, np.uint64), rows, layers)


def rereader_from_arrays(arrays: Arrays) -> Rereader:
    if "reader_layers" not in arrays:
        return blank_rereader()
    keys = checked(arrays, "reader_keys", np.uint64, None)
    rows = checked(arrays, "reader_rows", np.int8, len(keys), WIDTH)
    layers = checked(arrays, "reader_layers", np.float32, LAYER_ROWS, WIDTH, largest=LARGEST_WEIGHT)
    return new_rereader(keys, rows, layers)


def rereader_to_arrays(rereader: Rereader) -> dict[str, Array]:
    keys, _, rows, layers = rereader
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
def _step(layers: Array, first: int, word: Array, cell: Array, state: Array) -> None:
    """Take in one word. The direction's rows start at `first`."""
    gates = new_vector(), new_vector(), new_vector(), new_vector()
    for gate in range(GATES):
        add_row(gates[gate], layers, first + GATE_BIAS + gate, 1)
    for i in range(WIDTH):
        for gate in range(GATES):
            add_row(gates[gate], layers, first + FROM_WORD + GATES * i + gate, word[i])
            add_row(gates[gate], layers, first + FROM_STATE + GATES * i + gate, state[i])
    taken, kept, offered, shown = gates
    for j in range(WIDTH):
        cell[j] = _sigmoid(kept[j]) * cell[j] + _sigmoid(taken[j]) * _tanh(offered[j])
        state[j] = _sigmoid(shown[j]) * _tanh(cell[j])


@inlined
def _add_gram(word: Array, table: Array, rows: Array, hashed: np.uint64) -> None:
    row = find(table, hashed)
    if row >= 0:
        add_row(word, rows, row, 1)


@vectorised
def reread(rereader: Rereader, grams: Array, start: int, stop: int, outputs: Array) -> None:
    """Add the log-odds of `grams[start:stop]` to `outputs`."""
    _, table, rows, layers = rereader
    hidden = new_vector()
    for backwards in range(2):
        first = DIRECTIONS + backwards * DIRECTION_ROWS
        cell, state, peaks = new_vector(), new_vector(), new_vector()
        for step in range(stop - start):
            at = stop - 1 - step if backwards else start + step
            if grams[at]["order"] != 1:
                continue
            word = new_vector()
            _add_gram(word, table, rows, grams[at]["hash"])
            if at + 1 < stop and grams[at + 1]["order"] == 2:
                _add_gram(word, table, rows, grams[at + 1]["hash"])
            else:  # only the first word of a sentence ends no pair
                add_row(word, layers, OPENING, 1)
            _step(layers, first, word, cell, state)
            raise_to(peaks, state)
        for i in range(WIDTH):
            add_row(hidden, layers, first + FROM_PEAKS + i, peaks[i])
    add_row(hidden, layers, HIDDEN_BIAS, 1)
    add_row(outputs, layers, OUTPUT_BIAS, 1)
    for i in range(WIDTH):
        add_row(outputs, layers, OUTPUT + i, max(hidden[i], np.float32(0)))
