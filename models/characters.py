"""What each Unicode character is to the tokeniser, and its lower-case, plain form."""

import re
import unicodedata

import numpy as np

from earlyrisk.models.compiled import Array, inlined, tabulated
from earlyrisk.models.reading.spellings import simplified_characters

SPACE, LETTER, MARK, SYLLABLE, SYMBOL, STOP, NEWLINE, DIGIT, SILENT = range(9)

_TABULATED = 0x20000  # the planes above hold rare Chinese characters and invisible tags
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Chinese
    (0xF900, 0xFAFF),
)
_SILENT = "'‘’ʼ´`🏻🏼🏽🏾🏿"
_SILENT_MARKS = (
    (0x0300, 0x036F),  # strokes, and accents that no letter has
    (0x0488, 0x0489),
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1DFF),
    (0x20D0, 0x20FF),  # circles and keycaps
    (0xFE00, 0xFE0F),  # variation selectors
)
_BLANK = "\u1160\u2800"
_ORNATE_BLOCKS = ((0x0250, 0x02AF), (0x1D00, 0x1D2B), (0xA730, 0xA7AF), (0x1F110, 0x1F189))
_ORNATE_NAME = re.compile(r"(?:LETTER SMALL CAPITAL|LATIN CAPITAL LETTER) ([A-Z])$")
_KINDS = {"L": LETTER, "M": MARK, "N": DIGIT, "P": SYMBOL, "S": SYMBOL, "Z": SPACE, "C": SPACE}


def _plain_forms() -> dict[str, str]:
    """What Unicode's own folding leaves: ᴀ, 🅐 and traditional Chinese."""
    ornate = (chr(point) for first, last in _ORNATE_BLOCKS for point in range(first, last + 1))
    named = ((letter, _ORNATE_NAME.search(unicodedata.name(letter, ""))) for letter in ornate)
    letters = {letter: found[1].lower() for letter, found in named if found}
    return {**letters, **simplified_characters(), "。": ".", "｡": "."}


def _tabulate() -> Array:
    characters = list(map(chr, range(_TABULATED)))
    plain = (unicodedata.normalize("NFKC", character).lower() for character in characters)
    folded = np.array([ord(p) if len(p) == 1 else i for i, p in enumerate(plain)], np.uint32)
    folded = np.where(folded < _TABULATED, folded, np.arange(_TABULATED, dtype=np.uint32))
    for character, form in _plain_forms().items():
        folded[ord(character)] = ord(form)
    folded = folded[folded]  # a compatibility ideograph may stand for a traditional one
    categories = map(unicodedata.category, characters)
    kinds = np.array([SILENT if c == "Cf" else _KINDS[c[0]] for c in categories], np.uint32)
    for first, last in _SILENT_MARKS:
        kinds[first : last + 1] = SILENT
    for first, last in _UNSPACED_SCRIPTS:
        block = kinds[first : last + 1]
        block[block == LETTER] = SYLLABLE
    kinds[0x1F300:0x1FB00] = SYMBOL  # emoji, even those newer than this Python
    listed = {".!?…": STOP, "\n\u2028\u2029": NEWLINE, _SILENT: SILENT, _BLANK: SPACE}
    for members, kind in listed.items():
        kinds[list(map(ord, members))] = kind
    return kinds[folded] << 24 | folded


_entry_of = tabulated(_tabulate)


@inlined
def read_character(data: Array, at: int) -> tuple[int, int, int]:
    """The kind and plain form of the character at `at` in valid UTF-8, and where the next is."""
    point = int(data[np.uint64(at)])  # unsigned, to spare numba's check for a negative index
    size = 1
    if point >= 0x80:
        size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
        point &= 0x7F >> size
        for i in range(1, size):
            point = point << 6 | int(data[at + i]) & 0x3F
        if point >= _TABULATED:
            return (SYLLABLE if point < 0x40000 else SILENT), point, at + size
    entry = int(_entry_of(point))
    return entry >> 24, entry & 0xFFFFFF, at + size
