"""One sentence that looks like several: "I. Give. Up.", a word to a line, or "I feel so... low"."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import product

from earlyrisk.models.reading.signs import Rule

_LEADING = ("i", "im", "i'm", "i’m", "am", "to", "my", "the", "so", "of")  # words that need another
# None of these is a sentence by itself, unlike the words of a list such as "Tired. Empty. Numb."
_NO_SENTENCE = (*_LEADING, "me")
_NO_SENTENCE_IN_CHINESE = "我想不死了的"

_GAP = re.compile(r"[.…]{1,3}+(?: ?\r?\n| )|\r?\n")
_AT_A_SENTENCE, _AT_THE_END = r"(?:^|(?<=[.!?…] )|(?<=\n))", r"(?=[.!?…]*+\Z)"
_LONE_WORD = rf"(?:[a-zA-Z'’]{{1,20}}+(?:{_GAP.pattern}|{_AT_THE_END}))"
_LONE_WORDS = re.compile(_AT_A_SENTENCE + _LONE_WORD + "{3,}+")
_HESITATION = re.compile(rf"(?i)\b({'|'.join(_LEADING)})(?:\.{{2,}}+|…) ?(?=(?-i:[a-z]))")
_CHINESE_GAP = re.compile(r"[.。\n]")
_LONE_CHARACTERS = re.compile(r"(?<![一-鿿])[一-鿿](?:[.。\n][一-鿿，](?![一-鿿])){2,}+")


def _as_a_sentence(run: re.Match[str]) -> str:
    words = _GAP.sub(" ", run[0]).lower().split()
    if not any(word in _NO_SENTENCE for word in words):
        return run[0]
    goes_on = words[-1] in _LEADING or run[0][-1].isalpha()
    return " ".join(words) + (" " if goes_on else "\n")


def _between(words: Iterable[str], before: Iterable[str], after: Iterable[str]) -> list[str]:
    return list(map("".join, product(before, words, after)))


CUT_SENTENCES = [
    Rule(
        partial(_LONE_WORDS.sub, _as_a_sentence),
        _between(_NO_SENTENCE, ["\n", ". ", "… "], ".…\r\n"),
    ),
    Rule(partial(_HESITATION.sub, r"\1 "), _between(_LEADING, " \n", ["..", "…"])),
    Rule(
        partial(_LONE_CHARACTERS.sub, lambda run: _CHINESE_GAP.sub("", run[0])),
        _between(_NO_SENTENCE_IN_CHINESE, ".。\n", ".。\n"),
    ),
]
