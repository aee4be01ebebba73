"""Hashtags as their words: #cantsleep and #CantSleep are both "cant sleep"."""

import re
from functools import lru_cache, partial

from earlyrisk.models.reading.signs import Rule
from earlyrisk.models.reading.spelling import split_words
from earlyrisk.models.reading.spellings import word_ranks

_LONGEST = 100
_TAG = re.compile(rf"#(\w{{1,{_LONGEST}}}+)")
_RUN = re.compile(r"#(?<![a-zA-Z/&]#)\w++(?:[ ,]*+#\w++)*+")
_GOES_ON = re.compile(r"[.,?!]| (?!http|www\.|via\b)[a-zI]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
# A sentence does not end at one of these, so the tags that follow are a part of it.
_LEADING_WORDS = """i i'm i’m im am is are was feel feeling felt so very really always not never
can't can’t cant don't don’t dont a an the my and or but to of with from have has being
getting wanna"""
_LEADS_ON = frozenset(_LEADING_WORDS.split())


@lru_cache(16384)
def _words(tag: str) -> str:
    if tag.lower() in word_ranks():
        return tag
    return " ".join(split_words(part.lower()) or part for part in _HUMP.split(tag))


def _spelt_out(run: re.Match[str]) -> str:
    """Several tags in a row are labels, each a sentence of its own, unless they are within one."""
    tags = run[0]
    if tags.count("#") == 1:
        return f" {_words(tags[1 : _LONGEST + 1])}{tags[_LONGEST + 1 :]}"
    if _is_within_sentence(run):
        return _TAG.sub(lambda tag: f" {_words(tag[1])}", tags)
    return "\n".join(("", *map(_words, _TAG.findall(tags)), ""))


def _is_within_sentence(run: re.Match[str]) -> bool:
    before = run.string[max(run.start() - 10, 0) : run.start()].lower()
    if before.rstrip(" ,")[-1:].isalnum() and _GOES_ON.match(run.string, run.end()):
        return True
    leading = before.split(" ")[-2:] + run[0].lower().replace("#", " ").split()[:-1]
    return not _LEADS_ON.isdisjoint(leading)


HASHTAGS = Rule(partial(_RUN.sub, _spelt_out), "#")
