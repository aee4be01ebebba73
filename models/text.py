"""The one tokeniser, for training and scoring. A token or n-gram is a 64-bit hash.

Text is lower-cased and loses its numbers and apostrophes. A word, a Chinese character, a Thai
letter with its marks, an emoji and a punctuation mark are each one token; so is a link or an
@mention, whatever it names. The lexicon counts all of these.

N-grams are made of the wording alone, so that no decoration changes them: the words, a comma or
an @mention between two of them, and a question mark. They join a negation to the next word and
stay within a sentence:

    "@ann I **don't** want 2 go!! 😭"  ->  i | dont want | go
"""

from functools import reduce
from typing import Any, NamedTuple, cast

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
    read_character,
)
from earlyrisk.models.compiled import Array, borrowing, compiled, inlined
from earlyrisk.models.packed import Packed, pack
from earlyrisk.models.table import build_table, find

# `start` and `stop` are byte positions. `is_word` covers the characters of unspaced scripts too,
# but not those that draw a face, as in :D and [泪].
TOKEN = np.dtype(
    [("hash", "u8"), ("start", "i8"), ("stop", "i8"), ("sentence", "i4"), ("is_word", "?")],
    align=True,
)
_GRAM_FIELDS = [("hash", "u8"), ("sentence", "i4"), ("order", "u1"), ("is_word", "?")]
GRAM = np.dtype(_GRAM_FIELDS, align=True)
_GRAM_AND_ROW = np.dtype([*_GRAM_FIELDS, ("row", "i4")], align=True)  # for `look_up`

EMPTY_HASH = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
LINK, MENTION = np.uint64(1), np.uint64(2)
_DOT, _ELLIPSIS, _AT, _COLON, _SLASH, _HYPHEN, _UNDERSCORE = map(ord, ".…@:/-_")
_OPEN_BRACKET, _CLOSE_BRACKET, _ME, _DIE = map(ord, "[]我死")
_TRAILS_LINK = np.isin(np.arange(256), list(b".,!?:;)]>*|~\"'"))
_IN_FACES = np.isin(np.arange(256), list(b":;=_^\\"))
_LONGEST_STICKER, _LONGEST_CHINESE_NAME, _USUAL_CHINESE_NAME = 15, 45, 12  # bytes
_NEGATION_WORDS = """no not never nor neither without cannot aint arent cant couldnt didnt doesnt
dont hadnt hasnt havent isnt shouldnt wasnt werent wont wouldnt 不 没 别 无 未"""


@inlined
def extend(hashed: np.uint64, point: int) -> np.uint64:
    """A word's hash, one character longer."""
    return (hashed ^ np.uint64(point)) * _PRIME


@inlined
def join(left: np.uint64, right: np.uint64) -> np.uint64:
    """The hash of one token or n-gram followed by another token."""
    mixed = left * _MIXER
    return (mixed ^ (mixed >> np.uint64(32))) + right


def _hashes(words: str) -> tuple[np.uint64, ...]:
    """Of words in their plain form. Uncompiled, as an import should not wait for a kernel."""
    step = cast(Any, extend).py_func
    with np.errstate(over="ignore"):
        return tuple(reduce(step, map(ord, word), EMPTY_HASH) for word in words.split())


_HTTP, _HTTPS, _WWW, _R, _U, _I, _A = _hashes("http https www r u i a")
_COMMA, _LIST_COMMA, _QUESTION, _XD, _QAQ, _TAT, _ORZ = _hashes(", 、 ? xd qaq tat orz")
_LATIN_STICKERS = _hashes("doge good ok haha awsl cp no removed deleted")


@inlined
def _starts_link(word: np.uint64, data: Array, at: int, stop: int) -> bool:
    """Whether this word, which ends at `at`, is the http of http:// or the www of www.a."""
    if word == _WWW:
        return bool(at + 1 < stop and data[at] == _DOT and data[at + 1] > _SLASH)
    is_scheme = word in (_HTTP, _HTTPS)
    return bool(is_scheme and at + 1 < stop and data[at] == _COLON and data[at + 1] == _SLASH)


@compiled
def _end_of_link(data: Array, at: int, stop: int) -> int:
    """The marks that close a sentence or a bracket are not part of a link."""
    end = at
    while at < stop and 0x20 < data[at] < 0x7F and data[at] != _OPEN_BRACKET:
        at += 1
        end = end if _TRAILS_LINK[data[at - 1]] else at
    return end


@inlined
def _starts_name(data: Array, at: int) -> bool:
    kind, point, _ = read_character(data, at)
    return kind in (LETTER, SYLLABLE, DIGIT) or point == _UNDERSCORE


@compiled
def _end_of_name(data: Array, at: int, stop: int) -> int:
    """Where a name such as ann_2, ann.lee@a.example or 小安 ends, if one starts at `at`.

    Chinese has no spaces, so a name in it is told from what follows only by a space or a colon.
    """
    first, spelt = at, -1  # where its letters give way to Chinese
    while at < stop and (spelt < 0 or at - first < _LONGEST_CHINESE_NAME):
        kind, point, following = read_character(data, at)
        joins = point in (_DOT, _AT, _HYPHEN) and following < stop and data[following] >= 0x61
        if kind == SYLLABLE:
            spelt = at if spelt < 0 else spelt
            if point == _ME:  # more likely the start of a sentence
                return spelt
        elif not (kind in (LETTER, DIGIT) or point == _UNDERSCORE or (joins and spelt < 0)):
            is_delimited = point == _COLON or (spelt == first and kind in (SPACE, NEWLINE))
            return at if spelt < 0 or is_delimited else spelt
        at = following
    return at if spelt < 0 or (spelt == first and at - first <= _USUAL_CHINESE_NAME) else spelt


@compiled
def _end_of_sticker(data: Array, at: int, stop: int) -> int:
    """Where a code such as [泪] or [doge] ends, if one has opened before `at`; otherwise 0."""
    hashed, is_chinese = EMPTY_HASH, False
    stop = min(stop, at + _LONGEST_STICKER + 1)
    while at < stop:
        kind, point, at = read_character(data, at)
        if point == _CLOSE_BRACKET:
            return at if is_chinese or hashed in _LATIN_STICKERS else 0
        if kind not in (LETTER, SYLLABLE) or point in (_ME, _DIE):
            break
        hashed, is_chinese = extend(hashed, point), is_chinese or kind == SYLLABLE
    return 0


@inlined
def _draws_face(word: np.uint64, data: Array, first: int, start: int, at: int, stop: int) -> bool:
    """Whether the word in `data[start:at]` is part of an emoticon such as :D, ;-P, T_T or xD."""
    if at - start > 3 or word in (_I, _A):
        return False
    if word in (_XD, _QAQ, _TAT, _ORZ):
        return True
    eyes = start - 1 - (start - 1 > first and data[start - 1] == _HYPHEN)
    is_in_face = (eyes >= first and _IN_FACES[data[eyes]]) or (at < stop and data[at] in (94, 95))
    return bool(is_in_face and read_character(data, start)[2] == at)


@compiled
def tokenise(data: Array, at: int, stop: int, tokens: Array) -> int:
    """Write the tokens of `data[at:stop]` to `tokens` and return how many there are."""
    first = at
    count = sentence = sticker_end = 0
    has_words = ended = in_number = False
    while at < stop:
        start = at
        kind, point, at = read_character(data, at)
        in_number = kind == DIGIT or (
            in_number and point in (_DOT, 44, _COLON) and at < stop and 48 <= data[at] <= 57
        )
        ended |= kind == NEWLINE and has_words
        if in_number or kind in (SPACE, NEWLINE, SILENT, MARK):
            continue
        hashed = extend(EMPTY_HASH, point)
        is_word = kind in (LETTER, SYLLABLE) and start >= sticker_end
        if kind in (LETTER, SYLLABLE):
            while kind == LETTER and at < stop and 0x61 <= data[np.uint64(at)] <= 0x7A:
                hashed, at = extend(hashed, data[np.uint64(at)]), at + 1  # a to z are most of all
            while at < stop:
                inner, point, following = read_character(data, at)
                if inner == MARK or (inner == LETTER and kind == LETTER):
                    hashed = extend(hashed, point)
                elif inner != SILENT:
                    break
                at = following
            if kind == LETTER:
                if _starts_link(hashed, data, at, stop):
                    hashed, is_word, at = LINK, False, _end_of_link(data, at, stop)
                elif (hashed in (_R, _U)) and at + 1 < stop and data[at] == _SLASH:
                    hashed = LINK if hashed == _R else MENTION  # Reddit's r/forum and u/member
                    is_word, at = False, _end_of_name(data, at + 1, stop)
                elif _draws_face(hashed, data, first, start, at, stop):
                    is_word = False
        elif point == _AT and at < stop and _starts_name(data, at):
            hashed, at = MENTION, _end_of_name(data, at, stop)
        elif point == _OPEN_BRACKET:
            sticker_end = _end_of_sticker(data, at, stop)
        elif point in (_DOT, _ELLIPSIS):
            while at < stop and read_character(data, at)[1] in (_DOT, _ELLIPSIS):
                hashed, at = extend(EMPTY_HASH, _ELLIPSIS), read_character(data, at)[2]
        if ended and is_word:  # emoji after a full stop belong to the sentence before
            sentence, ended = sentence + 1, False
        has_words |= is_word
        ended |= kind == STOP and has_words
        token = tokens[np.uint64(count)]
        token["hash"], token["start"], token["stop"] = hashed, start, at
        token["sentence"], token["is_word"] = sentence, is_word
        count += 1
        at += at < stop and data[np.uint64(at)] == 0x20  # saves a turn of the loop for most words
    return count


def buffers(texts: Packed) -> tuple[Array, Array]:
    """Room for the tokens and the n-grams of the longest text."""
    longest = (texts.bounds[1:] - texts.bounds[:-1]).max(initial=0)
    return np.empty(longest, TOKEN), np.empty(3 * longest, _GRAM_AND_ROW)


def tokens_of(text: str) -> Array:
    packed = pack([text])
    tokens, _ = buffers(packed)
    return tokens[: tokenise(packed.data, 0, len(packed.data), tokens)]


def sentences_of(text: str) -> list[str]:
    """The text, cut where the tokeniser starts a sentence."""
    tokens, data = tokens_of(text), text.encode()
    cuts = [0, *tokens["start"][1:][np.diff(tokens["sentence"]) > 0], len(data)]
    return [data[cuts[i] : cuts[i + 1]].decode().strip() for i in range(len(cuts) - 1)]


_NEGATIONS = build_table(np.array(_hashes(_NEGATION_WORDS)))


@borrowing
def _end_of_repeats(tokens: Array, first: int, count: int) -> int:
    """Three or more of a word count as one, so 啊啊啊 is 啊, but 谢谢 is a word."""
    word, last, times = tokens[np.uint64(first)], first, 1
    for i in range(first + 1, count):
        token = tokens[np.uint64(i)]
        if token["is_word"]:
            if token["hash"] != word["hash"] or token["sentence"] != word["sentence"]:
                break
            last, times = i, times + 1
        elif token["hash"] in (_COMMA, _LIST_COMMA, MENTION, _QUESTION):
            break
    return last if times >= 3 else first


@inlined
def _keep_wording(tokens: Array, count: int) -> int:
    """Move the tokens that n-grams are made of to the front, and return how many they are."""
    kept = i = 0
    pause = -1  # a comma or a mention that no word has followed yet
    sentence, is_open = -1, False
    while i < count:
        token = tokens[np.uint64(i)]
        hashed = token["hash"]
        if token["is_word"]:
            if pause >= 0 and token["sentence"] == sentence:
                tokens[kept], kept = tokens[pause], kept + 1
            tokens[np.uint64(kept)], kept = token, kept + 1
            pause, sentence, is_open = -1, token["sentence"], True
            i = _end_of_repeats(tokens, i, count)
        elif is_open and hashed == _QUESTION:
            tokens[kept], kept, pause, is_open = token, kept + 1, -1, False
        elif pause < 0 and (hashed in (_COMMA, _LIST_COMMA, MENTION)):
            pause = i
        i += 1
    return kept


@compiled
def ngrams(tokens: Array, count: int, grams: Array) -> int:
    """Write the unigrams, bigrams and trigrams of `tokens[:count]`, in text order.

    This overwrites `tokens`.
    """
    count = _keep_wording(tokens, count)
    written = run = i = 0
    unigram = bigram = np.uint64(0)
    sentence = -1
    while i < count:
        token = tokens[np.uint64(i)]
        run = run + 1 if token["sentence"] == sentence else 1
        hashed, sentence = token["hash"], token["sentence"]
        i += 1
        negates = find(_NEGATIONS, hashed) >= 0 and i < count
        if negates and tokens[i]["is_word"] and tokens[i]["sentence"] == sentence:
            hashed = join(~hashed, tokens[i]["hash"])
            i += 1
        ending_here = (hashed, join(unigram, hashed), join(bigram, hashed))
        unigram, bigram = ending_here[0], ending_here[1]
        for order in range(3):
            gram = grams[np.uint64(written + order)]
            gram["hash"], gram["order"] = ending_here[order], order + 1
            gram["sentence"], gram["is_word"] = sentence, token["is_word"]
        written += min(run, 3)
    return written


class Ngrams(NamedTuple):
    """The n-grams of text `i` are `grams[bounds[i]:bounds[i + 1]]`."""

    grams: Array
    bounds: Array


def ngrams_of(texts: Packed) -> Ngrams:
    """Every n-gram of every text, for training."""
    return _ngrams_of(texts, buffers(texts)[0])


@compiled
def _ngrams_of(texts: Packed, tokens: Array) -> Ngrams:
    bounds = np.zeros(len(texts.bounds), np.int64)
    grams = np.empty(len(texts.data), GRAM)
    for i in range(len(bounds) - 1):
        count = tokenise(texts.data, texts.bounds[i], texts.bounds[i + 1], tokens)
        most = bounds[i] + 3 * count
        if most > len(grams):
            grams = np.concatenate((grams, np.empty(most, GRAM)))
        bounds[i + 1] = bounds[i] + ngrams(tokens, count, grams[bounds[i] :])
    return Ngrams(grams[: bounds[-1]], bounds)
