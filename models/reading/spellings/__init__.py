"""The lists by which a word gets its usual spelling. NOTICE credits their sources."""

from collections.abc import KeysView
from functools import cache
from importlib.resources import files
from itertools import count


def _entries(name: str) -> list[str]:
    """What follows the file's opening paragraph."""
    return (files(__name__) / name).read_text("utf-8").partition("\n\n")[2].split()


def simplified_characters() -> dict[str, str]:
    return {pair[0]: pair[1] for pair in _entries("simplified.txt")}


@cache
def masked_words() -> KeysView[str]:
    """The words that people disguise to get past a filter, in order."""
    return dict.fromkeys(_entries("masked.txt")).keys()


@cache
def word_ranks() -> dict[str, int]:
    """English words, and each one's place from the commonest down."""
    common = _entries("english.txt")
    ranked = [*common[:300], *_entries("informal.txt"), *masked_words(), *common[300:]]
    return dict(zip(dict.fromkeys(ranked), count(1)))
