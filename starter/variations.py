"""More text for the teachers to judge, cut and spliced from the little that states anything.

A passage's verdict does not say which of its words earned it. Its sentences, judged one by one, do,
and so do sentences that begin as one and end as another.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import ANY, DISCLOSURE, SELF_HARM
from earlyrisk.models.text import sentences_of

_SPLICES = 100_000
_STATING = 0.3  # the probability from which a passage is worth cutting up
_SHORTEST, _LONGEST = 8, 130  # bytes
_JOINT = re.compile(r"[a-z'’]+|[一-鿿](?=([一-鿿]))", re.IGNORECASE)  # a word, or two characters


def variations_of(passages: Sequence[str], verdicts: Array, written: Sequence[str]) -> list[str]:
    """Grave sentences are spliced more often than the rest."""

    def stating(*outputs: int) -> list[str]:
        chosen = np.flatnonzero(verdicts[:, outputs].max(axis=1) > _STATING)
        return _sentences_in([passages[i] for i in chosen])

    cut, whole = stating(ANY), set(passages)
    spliced = _splices([*cut, *stating(SELF_HARM, DISCLOSURE), *_sentences_in(written)])
    return [*(sentence for sentence in cut if sentence not in whole), *spliced]


def _sentences_in(texts: Sequence[str]) -> list[str]:
    found = (sentence for text in texts for sentence in sentences_of(text))
    return list(dict.fromkeys(filter(_is_short, found)))


def _splices(sentences: Sequence[str]) -> list[str]:
    """Each is the start of one sentence and the end of another, which meet at a shared word."""
    rng, places = random.Random(0), defaultdict(list)
    for sentence in sentences:
        for joint, at in _joints(sentence):
            places[joint].append((sentence, at))
    known, made = set(sentences), dict[str, None]()
    while len(made) < _SPLICES:
        first = rng.choice(sentences)
        if joints := list(_joints(first)):
            joint, stop = rng.choice(joints)
            second, start = rng.choice(places[joint])
            if _is_short(spliced := first[:stop] + second[start:]) and spliced not in known:
                made[spliced] = None
    return list(made)


def _joints(sentence: str) -> Iterator[tuple[str, int]]:
    for found in _JOINT.finditer(sentence):
        yield (found[0] + (found[1] or "")).lower(), found.start()


def _is_short(text: str) -> bool:
    return _SHORTEST <= len(text.encode()) <= _LONGEST
