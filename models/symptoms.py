"""The symptom screen: what does a post state of its author, now?

Each known n-gram has a row of WIDTH numbers. Along a sentence the rows add up in a trace that
fades, so that the trace peaks where the right words stand close together. Two small ReLU layers
read a sentence's peaks, those of its neighbours and the plain sum of its rows. The few sentences
that worry this first look get a second, with their neighbours, from `rereader`. Each output of a
post is that of its strongest part. `earlyrisk.training.distil` fits the arrays.
"""

import math
from typing import NamedTuple

import numpy as np

from earlyrisk.models.arrays import Arrays, checked
from earlyrisk.models.compiled import Array, inlined, vectorised
from earlyrisk.models.format_1_screen import (
    Format1Screen,
    format_1_screen_from_arrays,
    format_1_screen_to_arrays,
    no_format_1_screen,
    read_format_1,
)
from earlyrisk.models.rereader import (
    Rereader,
    blank_rereader,
    reread,
    rereader_from_arrays,
    rereader_to_arrays,
)
from earlyrisk.models.table import build_table, find, look_up
from earlyrisk.models.vectors import (
    LARGEST_WEIGHT,
    WIDTH,
    add_row,
    multiply,
    new_vector,
    prefetch,
    raise_to,
)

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
STATEMENTS = ("self_harm", "urgent", "disclosure")
PRESENT = 128  # the least strength at which a symptom or a statement counts as stated
UNREADABLE = -1.0

# The outputs: the nine symptoms, of which self-harm is the last, and then these. ANY is any symptom
# or a disclosure. DISTRESS is that or a bad time of another kind.
SELF_HARM, ANY, URGENT, DISCLOSURE, DISTRESS, OUTPUTS = range(len(SYMPTOMS) - 1, len(SYMPTOMS) + 5)
_DISTRESS_EVIDENCE = 0.1  # the most that distress alone gives; it orders posts that state nothing

# A post is urgent when its self-harm is sure (over 0.91) and its urgency plausible (over 0.29).
# Most false alarms are everyday plans and goodbyes, whose self-harm is in doubt.
_SURE_ODDS, _URGENT_ODDS = 0.1, 2.5

LONGEST = 120  # n-grams; a longer sentence, as in a post without stops, is read in pieces
PADDING = 8  # n-grams added to a sentence's length, so that one word is not a whole statement

WORRYING = -1.8  # the log-odds of any statement from which a sentence gets a second look
LONGEST_PASSAGE = 150  # n-grams; a longer run of worrying sentences is reread in parts
FIRST_LOOK_SHARE = 0.4  # of a reread passage's log-odds

# The last number of a row is its vote on whether the post is in a language that the screen knows.
VOTE = WIDTH - 1
UNKNOWN_VOTE = -2  # of a word without a row
_SHORTEST_ALONE = 6  # n-grams, or three words: the vote of fewer says little

# The rows of `Screen.layers`.
FADING, SCALE, PEAK_BIAS, HIDDEN_BIAS, OUTPUT_BIAS, OWN = range(6)
NEIGHBOURS, SUMMED, OUTPUT, LAYER_ROWS = (OWN + blocks * WIDTH for blocks in (1, 2, 3, 4))


class Screen(NamedTuple):
    keys: Array  # the hashes of the known n-grams
    table: Array
    rows: Array  # WIDTH int8 values for each key
    layers: Array
    rereader: Rereader
    format_1: Format1Screen  # if there is one, it gives the evidence and the symptoms


def new_screen(keys: Array, rows: Array, layers: Array) -> Screen:
    return Screen(keys, build_table(keys), rows, layers, blank_rereader(), no_format_1_screen())


def blank_screen() -> Screen:
    """A screen that knows no word, and so reads no post."""
    layers = np.zeros((LAYER_ROWS, WIDTH), np.float32)
    return new_screen(np.zeros(0, np.uint64), np.zeros((0, WIDTH), np.int8), layers)


def screen_from_arrays(arrays: Arrays) -> Screen:
    keys = checked(arrays, "keys", np.uint64, None)
    rows = checked(arrays, "rows", np.int8, len(keys), WIDTH)
    layers = checked(arrays, "layers", np.float32, LAYER_ROWS, WIDTH, largest=LARGEST_WEIGHT)
    layers[FADING] = layers[FADING].clip(0, 1)  # a trace that grew would overflow
    screen = new_screen(keys, rows, layers)._replace(rereader=rereader_from_arrays(arrays))
    if "screen_layers" in arrays:
        return screen._replace(format_1=format_1_screen_from_arrays(arrays))
    return screen


def screen_to_arrays(screen: Screen) -> dict[str, Array]:
    arrays = {"keys": screen.keys, "rows": screen.rows, "layers": screen.layers}
    return arrays | rereader_to_arrays(screen.rereader) | format_1_screen_to_arrays(screen.format_1)


@inlined
def as_byte(probability: float) -> int:
    return min(int(256 * probability), 255)


@inlined
def _glance(
    layers: Array, before: Array, own: Array, after: Array, sums: Array, outputs: Array
) -> None:
    """Add to `outputs` the log-odds of the sentence whose peaks are `own`."""
    hidden, context, whole = new_vector(), new_vector(), new_vector()
    add_row(hidden, layers, HIDDEN_BIAS, 1)
    for i in range(WIDTH):
        add_row(hidden, layers, OWN + i, own[i])
        add_row(context, layers, NEIGHBOURS + i, max(before[i], after[i]))
        add_row(whole, layers, SUMMED + i, sums[i])
    add_row(outputs, layers, OUTPUT_BIAS, 1)
    for i in range(WIDTH):
        add_row(outputs, layers, OUTPUT + i, max(hidden[i] + context[i] + whole[i], np.float32(0)))


@inlined
def _follow(
    screen: Screen, grams: Array, first: int, count: int, trace: Array, peaks: Array, summed: Array
) -> tuple[int, int]:
    """Follow the trace through the sentence that starts at `first`. Gives its end and its vote."""
    rows, layers, sentence = screen.rows, screen.layers, grams[first]["sentence"]
    i, stop, unknown = first, min(count, first + LONGEST), 0
    while i < stop and grams[np.uint64(i)]["sentence"] == sentence:
        gram = grams[np.uint64(i)]
        row = gram["row"]
        multiply(trace, layers, FADING)
        add_row(trace, rows, max(row, 0), row >= 0)  # a branch could not be predicted
        add_row(summed, rows, max(row, 0), row >= 0)
        raise_to(peaks, trace)
        unknown += (gram["order"] == 1) & gram["is_word"] & (row < 0)
        i += 1
    goes_on = np.float32(i < count and grams[i]["sentence"] == sentence)
    for j in range(WIDTH):
        trace[j] *= goes_on
    is_phrase = i - first > 1  # a word on its own is often a hashtag
    return i, int(summed[VOTE]) + UNKNOWN_VOTE * unknown * is_phrase


@inlined
def _lower_all(vector: Array) -> None:
    for j in range(WIDTH):
        vector[j] = -np.inf


@inlined
def _look_again(
    screen: Screen, grams: Array, start: int, stop: int, glanced: Array, best: Array
) -> None:
    """Raise `best` to the blend of both looks at a passage."""
    outputs = new_vector()
    reread(screen.rereader, grams, start, stop, outputs)
    for j in range(WIDTH):
        outputs[j] += np.float32(FIRST_LOOK_SHARE) * (glanced[j] - outputs[j])
    raise_to(best, outputs)


@vectorised
def _read(screen: Screen, grams: Array, count: int, found: Array) -> bool:
    """Whether it can read the post. If so, `found` gets the probability of each output."""
    layers, count = screen.layers, count if len(screen.rows) else 0
    look_up(screen.table, grams, count)
    for j in range(count):
        prefetch(screen.rows, grams[j]["row"])
    trace, sums, best, glanced = new_vector(), new_vector(), new_vector(), new_vector()
    before, own, after = new_vector(), new_vector(), new_vector()
    _lower_all(best)
    # A sentence is judged once the next one has been followed. These are where the three start.
    before_start = own_start = after_start = votes = 0
    passage_start = -1  # of the worrying sentences that wait for a second look
    while own_start < count:
        peaks, summed, outputs, stop = new_vector(), new_vector(), new_vector(), after_start
        if after_start < count:
            stop, vote = _follow(screen, grams, after_start, count, trace, peaks, summed)
            votes += vote
        elif votes <= 0:
            break
        has_after = np.float32(stop > after_start)
        for j in range(WIDTH):
            peak = max(peaks[j] * layers[SCALE, j] + layers[PEAK_BIAS, j], np.float32(0))
            before[j], own[j], after[j] = own[j], after[j], peak * has_after
        if after_start > 0:
            _glance(layers, before, own, after, sums, outputs)
            worry = max(outputs[ANY], outputs[SELF_HARM], outputs[DISCLOSURE])
            worries = worry > WORRYING and len(screen.rereader.layers) > 0
            if worries and passage_start < 0:
                passage_start = before_start
                _lower_all(glanced)
            raise_to(glanced if worries else best, outputs)
            is_full = stop - passage_start > LONGEST_PASSAGE or after_start == count
            if passage_start >= 0 and (is_full or not worries):
                end = stop if worries else after_start
                _look_again(screen, grams, passage_start, end, glanced, best)
                passage_start = -1
        shrink = np.float32(1 / math.sqrt(stop - after_start + PADDING))
        for j in range(WIDTH):
            sums[j] = summed[j] * layers[SCALE, j] * shrink
        before_start, own_start, after_start = own_start, after_start, stop
    if votes <= 0:
        return False
    for j in range(OUTPUTS):
        found[j] = 1 / (1 + math.exp(-best[j]))
    return True


@inlined
def _read_statements(screen: Screen, grams: Array, count: int, found: Array) -> bool:
    """Whether a sentence of known words tells of self-harm or discloses depression.

    This is for a post in another language. People often switch to say the hardest thing.
    """
    start, is_known, states = 0, True, False
    for stop in range(1, count + 1):
        gram = grams[stop - 1]
        is_known &= gram["order"] > 1 or find(screen.table, gram["hash"]) >= 0
        if stop < count and grams[stop]["sentence"] == gram["sentence"]:
            continue
        own, size = new_vector(), stop - start
        is_read = is_known and size >= _SHORTEST_ALONE and _read(screen, grams[start:], size, own)
        if is_read and max(own[SELF_HARM], own[DISCLOSURE]) > 0.5:
            raise_to(found, own)
            states = True
        start, is_known = stop, True
    return states


@inlined
def _share_out(evidence: float, found: Array, rival: float, symptoms: Array) -> None:
    """The likeliest symptom, or else its `rival`, gets all the evidence, and the others a part."""
    likeliest = max(rival, 1e-30)
    for j in range(len(SYMPTOMS)):
        likeliest = max(likeliest, found[j])
    for j in range(len(SYMPTOMS)):
        symptoms[j] = as_byte(evidence * (found[j] / likeliest))


@inlined
def _with_odds(probability: float, factor: float) -> np.float32:
    return np.float32(probability * factor / (probability * factor + 1 - probability))


@inlined
def screen_post(
    screen: Screen, grams: Array, count: int, symptoms: Array, statements: Array
) -> float:
    """The evidence of the post in `grams[:count]`, from 0 to 1, or UNREADABLE.

    Writes nine uint8 strengths to `symptoms`, and the probabilities of STATEMENTS to `statements`.
    """
    found, evidence = new_vector(), UNREADABLE
    is_read = _read(screen, grams, count, found) or _read_statements(screen, grams, count, found)
    self_harm, disclosure = found[SELF_HARM], found[DISCLOSURE]
    urgent = min(_with_odds(found[URGENT], _URGENT_ODDS), _with_odds(self_harm, _SURE_ODDS))
    stated = max(self_harm, disclosure)
    if len(screen.format_1.layers) == 0:
        if is_read:
            evidence = max(found[ANY], stated, _DISTRESS_EVIDENCE * found[DISTRESS])
        _share_out(max(evidence, 0.0), found, disclosure, symptoms)
        symptoms[SELF_HARM] = as_byte(self_harm)
    else:
        if read_format_1(screen.format_1, grams, count, found):
            evidence = found[ANY]
        elif as_byte(stated) >= PRESENT:
            evidence = 0.0  # scored, so that the statement counts
        _share_out(max(evidence, 0.0), found, 0.0, symptoms)
    for j, value in enumerate((self_harm, urgent, disclosure)):
        statements[j] = value if evidence >= 0 else 0
    return evidence
