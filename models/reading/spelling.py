"""The English word behind a stretched, masked or run-together spelling.

A spelling is replaced only by a word of the list, so "mp3" and "5am" stay as they are.
"""

import math
import re
from functools import cache, lru_cache, partial, reduce
from itertools import groupby, product, repeat
from operator import and_, itemgetter
from unicodedata import normalize

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.reading.signs import Rule, before_letter
from earlyrisk.models.reading.spellings import masked_words, word_ranks

LONGEST = 40  # characters; nothing longer is taken for a word or a few
_MOST_STRETCHES = 6  # each doubles the spellings to try
_COMMON = 2000  # the rank within which a short word is believed
_STANDS_FOR = dict(
    zip("0134578@$!", ["o", "il", "e", "a", "s", "t", "b", "a", "s", "i"], strict=True)
)
_LOOKALIKES = str.maketrans("аеорсухіѕјкмтοαικνυρε", "aeopcyxisjkmtoaikvupe")
_ACCENTED = "".join(c for c in map(chr, range(0xC0, 0x180)) if normalize("NFD", c)[0].isascii())
_UNACCENTED = {ord(letter): normalize("NFD", letter)[0] for letter in _ACCENTED}
_STRETCH = re.compile(r"([a-z])\1{2,}")
_MEASURE = re.compile(
    r"\d+(?:[ap]m|st|nd|rd|th|s|[fmkx]|mg|kms?|kg|lbs?|hrs?|mins?|yo|yrs?|ish)"
    r"|[fm]\d\d"
)
_DISGUISE = re.compile(r"[^a-z]|(.)\1\1")
_MASKED = re.compile(rf"(?=.*[a-z])[a-z*{''.join(_STANDS_FOR)}]+")
_NUMBERED = re.compile(r"\d\d..|..\d\d")
_JOINERS = re.compile(r"[-._/\\|*!+~ ]+")
_PARTS = re.compile(r"([-._/\\|+~]+|\*\*+|!)")


def usual_spelling(spelt: str) -> str:
    """Of letters with digits or marks among them, or of single letters with spaces between."""
    spelt = spelt.lower()
    if spelt.startswith("www."):
        return spelt
    pieces = _JOINERS.split(spelt)
    joined = "".join(pieces)
    is_spelt_out = len(joined) == len(pieces) >= 3 and "" not in pieces and len(set(pieces)) > 1
    if is_spelt_out:  # s.u.i.c.i.d.e
        return split_words(joined) or (spelt if " " in spelt else joined)
    if word := _word(spelt):
        return word
    if joined in masked_words() and "" not in pieces and not set(pieces) <= word_ranks().keys():
        return joined  # sui-cide
    return "".join(map(_part, _PARTS.split(spelt)))


@lru_cache(16384)
def _part(spelt: str) -> str:
    if not _DISGUISE.search(spelt):
        return spelt
    return _word(spelt) or _STRETCH.sub(itemgetter(1), spelt)


def _word(spelt: str) -> str | None:
    spelt = spelt if spelt.isascii() else spelt.translate(_LOOKALIKES)
    if not spelt.isascii() or _MEASURE.fullmatch(spelt):
        return None
    if spelt.isalpha():
        return _unstretched(spelt)
    bare = spelt.strip("*")
    if bare != spelt and _is_emphasis(spelt, bare):
        word = _word(bare)
        return word and spelt.replace(bare, word)
    return _unmasked(spelt) or (_word(bare) if bare != spelt else None)


def _is_emphasis(spelt: str, bare: str) -> bool:
    """The stars of *so* and *sigh are. Those of *xhausted and k*** stand for letters."""
    stars = len(spelt) - len(bare)
    if not bare or bare in word_ranks():
        return True
    if len(bare) == 1 and spelt[0] == bare:
        return stars < 2
    return stars > 1 or len(bare) < 4


def _unstretched(spelt: str) -> str | None:
    """Each run of three letters or more stands for one or two."""
    ranks, pieces = word_ranks(), _STRETCH.split(spelt)
    if len(pieces) > 2 * _MOST_STRETCHES + 1:
        return None
    choices = [(piece, piece * 2) if i % 2 else (piece,) for i, piece in enumerate(pieces)]
    words = [word for word in map("".join, product(*choices)) if word in ranks]
    return min(words, key=ranks.__getitem__, default=None)


def _unmasked(spelt: str) -> str | None:
    length = len(spelt)
    if not (_MASKED.fullmatch(spelt) and (words := _words_by_length().get(length))):
        return None
    fitting = reduce(and_, map(_words_with, repeat(length), range(length), spelt))
    if not fitting:
        return None
    word = words[(fitting & -fitting).bit_length() - 1]  # by the lowest bit
    could_be_code = "*" not in spelt and (len(word) <= 3 or _NUMBERED.fullmatch(spelt))
    return None if could_be_code and word_ranks()[word] > _COMMON else word


@cache
def _words_by_length() -> dict[int, list[str]]:
    """The likeliest to be masked first."""
    words = sorted((*masked_words(), *word_ranks()), key=len)
    return {length: list(group) for length, group in groupby(words, len)}


@cache
def _letters(length: int) -> Array:
    """A row for each word of this length."""
    letters = "".join(_words_by_length()[length]).encode()
    return np.frombuffer(letters, np.uint8).reshape(-1, length)


@cache
def _words_with(length: int, place: int, character: str) -> int:
    """A bit for each word of this length whose letter in this place the character can be."""
    if character == "*":
        return -1
    found = _letters(length)[:, place]
    meant = _STANDS_FOR.get(character, character).encode()
    fits = (found == meant[0]) | (found == meant[-1])
    return int.from_bytes(np.packbits(fits, bitorder="little").tobytes(), "little")


def split_words(joined: str) -> str | None:
    """The likeliest words that spell `joined`, taking a word's frequency as 1 over its rank."""
    ranks = word_ranks()
    if joined in ranks:
        return joined
    if len(joined) > LONGEST:
        return None
    best = {0: (0.0, "")}  # by the number of letters spelt
    for start in range(len(joined)):
        if start in best:
            cost, words = best[start]
            for stop in range(start + 1, len(joined) + 1):
                rank = ranks.get(word := joined[start:stop])
                # Rare short words would spell almost anything.
                if rank and (len(word) > 3 or rank <= _COMMON):
                    way = (cost + math.log(10 * rank), f"{words} {word}")
                    best[stop] = min(way, best.get(stop, way))
    return best[len(joined)][1].lstrip() if len(joined) in best and joined else None


def _parted(run: re.Match[str]) -> str:
    """A zero-width space is read as nothing, unless it stands between whole words."""
    words, ranks = run[0].lower().split("\u200b"), word_ranks()
    are_words = "".join(words) not in ranks and all(word in ranks for word in words)
    return " ".join(words) if are_words else run[0]


def _without_accents(word: re.Match[str]) -> str:
    """Only the words that people disguise lose them, since other languages need theirs."""
    plain = word[0].lower().translate(_UNACCENTED)
    return plain if plain in masked_words() else word[0]


ACCENTS = Rule(
    partial(re.compile(rf"\b[a-zA-Z]*+[{_ACCENTED}]\w*+").sub, _without_accents), _ACCENTED
)
HIDDEN_SPACES = Rule(
    partial(re.compile(r"(?<![a-zA-Z])[a-zA-Z]++(?:\u200b[a-zA-Z]++)++").sub, _parted),
    before_letter("\u200b"),
)
