"""Sentences that end elsewhere than their marks say, as "I. Give. Up." and "No, I give up" do."""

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
_CHINESE_GAP = re.compile(r"[.。\n]")
_LONE_CHARACTERS = re.compile(r"(?<![一-鿿])[一-鿿](?:[.。\n][一-鿿，](?![一-鿿])){2,}+")
# These two start with a character, which makes the search several times quicker.
_HESITATION = re.compile(r"[.…](?:(?<=…)|\.++) ?(?=[a-z])")
_DENIAL = r"[\w'’]++ (?:\w++ )?(?:not|never|(?:do|did|have|wo|would|was)n['’]?t)\b"
_ANSWER = re.compile(rf"([nN](?<!\w.)(?i:o|ope|ah)),? (?i:(?=im?\b)(?!{_DENIAL}))")


def _answer_apart(text: str) -> str:
    """The no of "No, I give up" denies only what was asked. That of "No, I do not" stays."""
    return _ANSWER.sub(r"\1. ", text)


def _without_hesitation(dots: re.Match[str]) -> str:
    before = dots.string[max(dots.start() - 5, 0) : dots.start()].lower().split()
    return " " if before and before[-1] in _LEADING else dots[0]


def _as_a_sentence(run: re.Match[str]) -> str:
    words = _GAP.sub(" ", run[0]).lower().split()
    if not any(word in _NO_SENTENCE for word in words):
        return run[0]
    goes_on = words[-1] in _LEADING or run[0][-1].isalpha()
    return _answer_apart(" ".join(words)) + (" " if goes_on else "\n")


def _signs(*parts: Iterable[str]) -> list[str]:
    return list(map("".join, product(*parts)))


LONE_WORDS = Rule(
    partial(_LONE_WORDS.sub, _as_a_sentence), _signs(["\n", ". ", "… "], _NO_SENTENCE, ".…\r\n")
)
LONE_CHARACTERS = Rule(
    partial(_LONE_CHARACTERS.sub, lambda run: _CHINESE_GAP.sub("", run[0])),
    _signs(".。\n", _NO_SENTENCE_IN_CHINESE, ".。\n"),
)
HESITATIONS = Rule(
    partial(_HESITATION.sub, _without_hesitation), _signs(" \n", _LEADING, ["..", "…"])
)
ANSWERS = Rule(_answer_apart, _signs(["no", "nope", "nah"], [" i", ", i"], " m'’"))
