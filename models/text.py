"""The one tokeniser, for training and scoring. A token or n-gram is a 64-bit hash.

Text is lower-cased and loses its numbers and apostrophes. A word, a Chinese character, a Thai
letter with its marks, an emoji and a punctuation mark are each one token; so is a link or an
@mention, whatever it names. N-grams join a negation to the next word and stay within a sentence:

    "I don't want 2 go."  ->  i | dont want | go | .
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from earlyrisk.models.characters import (
    DIGIT,
    LETTER,
    MARK,
    NEWLINE,
    SILENT,
    SPACE,
    STOP,
    SYLLABLE,
    SYMBOL,
    read_character,
)
from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.packed import Packed, pack
from earlyrisk.models.table import build_table, find

# `start` and `stop` are byte positions. `is_word` covers the characters of unspaced scripts too.
TOKEN = np.dtype(
    [("hash", "u8"), ("start", "i8"), ("stop", "i8"), ("sentence", "i4"), ("is_word", "?")],
    align=True,
)
GRAM = np.dtype([("hash", "u8"), ("sentence", "i4"), ("order", "u1"), ("is_word", "?")], align=True)

EMPTY_HASH = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
LINK, MENTION = np.uint64(1), np.uint64(2)
_DOT, _ELLIPSIS, _AT = ord("."), ord("…"), ord("@")
_NEGATION_WORDS = """no not never nor neither without cannot aint arent cant couldnt didnt doesnt
dont hadnt hasnt havent isnt shouldnt wasnt werent wont wouldnt 不 没 沒 别 別 无 無 未"""


@inlined
def extend(hashed: np.uint64, point: int) -> np.uint64:
    """A word's hash, one character longer."""
    return (hashed ^ np.uint64(point)) * _PRIME


@inlined
def join(left: np.uint64, right: np.uint64) -> np.uint64:
    """The hash of one token or n-gram followed by another token."""
    mixed = left * _MIXER
    return (mixed ^ (mixed >> np.uint64(32))) + right


_HTTP, _HTTPS, _WWW = (
    reduce(lambda hashed, point: np.uint64(extend(hashed, point)), word, EMPTY_HASH)
    for word in (b"http", b"https", b"www")
)


@inlined
def _starts_link(word: np.uint64, data: Array, at: int, stop: int) -> bool:
    """Whether this word, which ends at `at`, is the http of http:// or the www of www.a."""
    if word == _WWW:
        return bool(at + 1 < stop and data[at] == _DOT and data[at + 1] > 0x2F)
    return bool(word in (_HTTP, _HTTPS) and at + 1 < stop and data[at] == 58 and data[at + 1] == 47)


@inlined
def _end_of_name(data: Array, at: int, stop: int) -> int:
    while at < stop:
        kind, point, following = read_character(data, at)
        if kind != LETTER and kind != DIGIT and point != ord("_"):
            break
        at = following
    return at


@compiled
def tokenise(data: Array, at: int, stop: int, tokens: Array) -> int:
    """Write the tokens of `data[at:stop]` to `tokens` and return how many there are."""
    count = sentence = 0
    ended = in_number = False
    while at < stop:
        start = at
        kind, point, at = read_character(data, at)
        in_number = kind == DIGIT or (
            in_number and point in (_DOT, 44, 58) and at < stop and 48 <= data[at] <= 57
        )
        ended |= kind == NEWLINE and count > 0
        if in_number or kind in (SPACE, NEWLINE, SILENT, MARK):
            continue
        hashed = extend(EMPTY_HASH, point)
        if kind in (LETTER, SYLLABLE):
            while at < stop:
                inner, point, following = read_character(data, at)
                if inner == MARK or (inner == LETTER and kind == LETTER):
                    hashed = extend(hashed, point)
                elif inner != SILENT:
                    break
                at = following
            if _starts_link(hashed, data, at, stop):
                hashed, kind = LINK, SYMBOL
                while at < stop and 0x20 < data[at] < 0x7F:
                    at += 1
        elif point == _AT and at < stop and read_character(data, at)[0] in (LETTER, SYLLABLE):
            hashed, at = MENTION, _end_of_name(data, at, stop)
        elif point in (_DOT, _ELLIPSIS):
            while at < stop and read_character(data, at)[1] in (_DOT, _ELLIPSIS):
                hashed, at = extend(EMPTY_HASH, _ELLIPSIS), read_character(data, at)[2]
        is_word = kind in (LETTER, SYLLABLE)
        if ended and is_word:  # emoji after a full stop belong to the sentence before
            sentence, ended = sentence + 1, False
        ended |= kind == STOP
        token = tokens[count]
        token["hash"], token["start"], token["stop"] = hashed, start, at
        token["sentence"], token["is_word"] = sentence, is_word
        count += 1
    return count


@compiled
def buffers(texts: Packed) -> tuple[Array, Array]:
    """Room for the tokens and the n-grams of the longest text."""
    longest = 0
    for i in range(len(texts.bounds) - 1):
        longest = max(longest, texts.bounds[i + 1] - texts.bounds[i])
    return np.empty(longest, TOKEN), np.empty(3 * longest, GRAM)


def tokens_of(text: str) -> Array:
    packed = pack([text])
    tokens, _ = buffers(packed)
    return tokens[: tokenise(packed.data, 0, len(packed.data), tokens)]


def sentences_of(text: str) -> list[str]:
    """The text, cut where the tokeniser starts a sentence."""
    tokens, data = tokens_of(text), text.encode()
    cuts = [0, *tokens["start"][1:][np.diff(tokens["sentence"]) > 0], len(data)]
    return [data[cuts[i] : cuts[i + 1]].decode().strip() for i in range(len(cuts) - 1)]


_NEGATIONS = build_table(tokens_of(_NEGATION_WORDS)["hash"])


@compiled
def ngrams(tokens: Array, count: int, grams: Array) -> int:
    """Write the unigrams, bigrams and trigrams of `tokens[:count]`, in text order."""
    written = run = i = 0
    unigram = bigram = np.uint64(0)
    sentence = -1
    while i < count:
        token = tokens[i]
        run = run + 1 if token["sentence"] == sentence else 1
        hashed, sentence = token["hash"], token["sentence"]
        i += 1
        joins = i < count and tokens[i]["is_word"] and tokens[i]["sentence"] == sentence
        if joins and find(_NEGATIONS, hashed) >= 0:
            hashed = join(~hashed, tokens[i]["hash"])
            i += 1
        ending_here = (hashed, join(unigram, hashed), join(bigram, hashed))
        unigram, bigram = ending_here[0], ending_here[1]
        for order in range(3):
            gram = grams[written + order]
            gram["hash"], gram["order"] = ending_here[order], order + 1
            gram["sentence"], gram["is_word"] = sentence, token["is_word"]
        written += min(run, 3)
    return written


class Ngrams(NamedTuple):
    """The n-grams of text `i` are `grams[bounds[i]:bounds[i + 1]]`."""

    grams: Array
    bounds: Array


@compiled
def ngrams_of(texts: Packed) -> Ngrams:
    """Every n-gram of every text, for training."""
    tokens, scratch = buffers(texts)
    bounds = np.zeros(len(texts.bounds), np.int64)
    grams = np.empty(len(texts.data), GRAM)
    for i in range(len(bounds) - 1):
        count = tokenise(texts.data, texts.bounds[i], texts.bounds[i + 1], tokens)
        found = ngrams(tokens, count, scratch)
        bounds[i + 1] = bounds[i] + found
        if bounds[i + 1] > len(grams):
            grams = np.concatenate((grams, np.empty(bounds[i + 1], GRAM)))
        for j in range(found):
            grams[bounds[i] + j] = scratch[j]
    return Ngrams(grams[: bounds[-1]], bounds)
