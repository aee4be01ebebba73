"""Counts of Table 1's words, emoticons and punctuation, from the tokens of step one's pass.

An entry is a sequence of tokens, and the longest one wins: 我们 is "we" and not also "I". Spaces
matter, so ":(" is an emoticon and ": (" is not. Each start of an entry is in the table too, so a
token that starts nothing costs one probe.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earlyrisk.models.arrays import Arrays, checked
from earlyrisk.models.characters import LETTER, MARK, read_character
from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.features import LEXICON_CATEGORIES
from earlyrisk.models.lexicons import Entries, builtin_entries, read_entries
from earlyrisk.models.table import build_table, find
from earlyrisk.models.text import EMPTY_HASH, extend, join, tokens_of
from earlyrisk.models.vectors import WIDTH, add_row, new_vector

# A mask has one bit for each category, and these above them.
_CATEGORY_COUNT = len(LEXICON_CATEGORIES)
_CATEGORIES = (1 << _CATEGORY_COUNT) - 1
_ENDS, _CONTINUES, _HIDES_STEMS = 1 << 29, 1 << 30, 1 << 31

# Each half of a mask as a row of its bits. To add two rows is quicker than to loop over the bits.
_HALF = (_CATEGORY_COUNT + 1) // 2
_LOW_BITS, _HIGH_BITS = (
    (np.arange(1 << _HALF)[:, None] << shift >> np.arange(WIDTH) & 1).astype(np.int8)
    for shift in (0, _HALF)
)


class Lexicon(NamedTuple):
    """`table` finds a key's row. Rows from `first_stem[0]` on are stems, such as `abandon*`."""

    table: Array
    keys: Array
    masks: Array
    first_stem: Array


@inlined
def _lead(key: np.uint64, tokens: Array, i: int) -> np.uint64:
    """An entry's key so far, with whether a space comes before its next token."""
    return join(key, np.uint64(tokens[i]["start"] > tokens[i - 1]["stop"]))


@compiled
def _longest_stem(table: Array, data: Array, at: int, stop: int, lead: np.uint64) -> int:
    hashed, longest = EMPTY_HASH, -1
    while at < stop:
        kind, point, at = read_character(data, at)
        if kind in (LETTER, MARK):
            hashed = extend(hashed, point)
            row = find(table, ~join(lead, hashed))
            longest = row if row >= 0 else longest
    return longest


@inlined
def _mask_of(lexicon: Lexicon, data: Array, token: Any, lead: np.uint64) -> int:
    table, masks = lexicon.table, lexicon.masks
    row = find(table, join(lead, token["hash"]))
    mask = int(masks[np.uint64(max(row, 0))]) & ~(row >> 63)  # a branch could not be predicted
    if lexicon.first_stem[0] < len(masks) and token["is_word"] and not mask & _HIDES_STEMS:
        row = _longest_stem(table, data, token["start"], token["stop"], lead)
        mask |= int(masks[row]) if row >= 0 else 0
    return mask


@inlined
def count_words(lexicon: Lexicon, data: Array, tokens: Array, count: int, counts: Array) -> None:
    """Add the matches in `tokens[:count]` to the uint8 `counts`, which stop at 255."""
    totals, following = new_vector(), 0
    while following < count:
        i, following, lead = following, following + 1, np.uint64(0)
        matched = mask = _mask_of(lexicon, data, tokens[np.uint64(i)], lead)
        while mask & _CONTINUES and i + 1 < count:
            lead, i = _lead(join(lead, tokens[i]["hash"]), tokens, i + 1), i + 1
            mask = _mask_of(lexicon, data, tokens[i], lead)
            if mask & _ENDS:
                matched, following = mask, i + 1
        add_row(totals, _LOW_BITS, matched & (1 << _HALF) - 1, 1)
        add_row(totals, _HIGH_BITS, (matched & _CATEGORIES) >> _HALF, 1)
    for category in range(_CATEGORY_COUNT):
        counts[category] = min(counts[category] + int(totals[category]), 255)


@compiled
def _keys_of(tokens: Array) -> Array:
    keys = np.empty(len(tokens), np.uint64)
    for i in range(len(tokens)):
        keys[i] = join(_lead(keys[i - 1], tokens, i) if i else np.uint64(0), tokens[i]["hash"])
    return keys


def _build(builtin: Entries, own: Entries) -> Lexicon:
    words: dict[int, int] = defaultdict(int)
    stems: dict[int, int] = defaultdict(int)
    # As in LIWC, a word that the user lists is not also counted under one of their stems.
    for entries, flags in ((builtin, _ENDS), (own, _ENDS | _HIDES_STEMS)):
        for entry, categories in entries.items():
            spelt = entry.rstrip("*")
            is_stem = spelt != entry and spelt[-1:].isalpha()
            tokens = tokens_of(spelt if is_stem else entry)
            # The tokeniser drops digits, and "<3" must not turn into "<".
            if not len(tokens) or any(map(str.isdigit, entry)):
                continue
            keys = _keys_of(tokens)
            mask = flags | sum(1 << LEXICON_CATEGORIES.index(name) for name in categories)
            for key in keys[:-1].tolist():
                words[key] |= _CONTINUES
            words[int(keys[-1])] |= mask
            if is_stem:
                stems[int(~keys[-1])] |= mask
    rows = [*sorted(words.items()), *sorted(stems.items())]
    return lexicon_from_arrays(
        {
            "lexicon_keys": np.array([key for key, _ in rows], np.uint64),
            "lexicon_masks": np.array([mask for _, mask in rows], np.uint32),
            "lexicon_first_stem": np.array([len(words)], np.int64),
        }
    )


@cache
def builtin_lexicon() -> Lexicon:
    return _build(builtin_entries(), {})


def read_lexicon(path: str | Path) -> Lexicon:
    """The built-in lexicon, with the categories that this LIWC .dic or table has replaced."""
    own = read_entries(Path(path))
    replaced = set().union(*own.values())
    kept = {
        entry: categories - replaced
        for entry, categories in builtin_entries().items()
        if not categories or categories - replaced
    }
    return _build(kept, own)


def lexicon_to_arrays(lexicon: Lexicon) -> dict[str, Array]:
    return {f"lexicon_{name}": getattr(lexicon, name) for name in Lexicon._fields[1:]}


def lexicon_from_arrays(arrays: Arrays) -> Lexicon:
    keys = checked(arrays, "lexicon_keys", np.uint64, None)
    masks = checked(arrays, "lexicon_masks", np.uint32, len(keys))
    first_stem = checked(arrays, "lexicon_first_stem", np.int64, 1)
    return Lexicon(build_table(keys), keys, masks, first_stem)
