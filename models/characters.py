"""What each Unicode character is to the tokeniser, and its lower-case, plain form."""

import unicodedata

import numpy as np

from earlyrisk.models.compiled import Array, inlined

SPACE, LETTER, MARK, SYLLABLE, SYMBOL, STOP, NEWLINE, DIGIT, SILENT = range(9)

_TABULATED = 0x20000  # the planes above hold rare Chinese characters and invisible tags
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Chinese
    (0xF900, 0xFAFF),
)
_SILENT = "'’ʼ\u00ad\u200c\u200d\ufe0e\ufe0f\ufeff🏻🏼🏽🏾🏿"
_KINDS = {"L": LETTER, "M": MARK, "N": DIGIT, "P": SYMBOL, "S": SYMBOL, "Z": SPACE, "C": SPACE}


def _tabulate() -> Array:
    characters = list(map(chr, range(_TABULATED)))
    plain = (unicodedata.normalize("NFKC", character).lower() for character in characters)
    folded = np.array([ord(p) if len(p) == 1 else i for i, p in enumerate(plain)], np.uint32)
    folded = np.where(folded < _TABULATED, folded, np.arange(_TABULATED, dtype=np.uint32))
    kinds = np.array([_KINDS[unicodedata.category(c)[0]] for c in characters], np.uint32)
    for first, last in _UNSPACED_SCRIPTS:
        block = kinds[first : last + 1]
        block[block == LETTER] = SYLLABLE
    kinds[0x1F300:0x1FB00] = SYMBOL  # emoji, even those newer than this Python
    folded[ord("。")] = ord(".")
    for members, kind in ((".!?…", STOP), ("\n", NEWLINE), (_SILENT, SILENT)):
        kinds[list(map(ord, members))] = kind
    return kinds[folded] << 24 | folded


_TABLE = _tabulate()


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
    entry = int(_TABLE[np.uint64(point)])
    return entry >> 24, entry & 0xFFFFFF, at + size
