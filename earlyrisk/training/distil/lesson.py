"""What the screen is taught: texts, each with the outputs that it should give."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import OUTPUTS, OVERALL
from earlyrisk.models.text import sentences_of
from earlyrisk.training.distil.grammar import Rules, write, write_many
from earlyrisk.training.distil.teacher import targets_of

_DILUTION = 0.55  # how far a post's log-odds lie from its strongest sentence, towards its mean
_SUPPORT = 1.2  # log-odds for a longer post from a mental-health forum
_CLEAR = 0.7  # the teacher's probability from which a real sentence is worth turning around
_SHORT = 100  # characters
_YES, _NO, _LOOK_ALIKE = 0.97, 0.002, 0.02
_FIRST_PERSON = re.compile(r"\b(?:i['’]?m|i['’]?ve|i am|i|me|my|myself)\b|我", re.IGNORECASE)
_FORMS = ("im", "ive", "i am", "i", "me", "my", "myself", "我")
_OTHER_PEOPLE = [
    dict(zip(_FORMS, forms.split(","), strict=True))
    for forms in (
        "you're,you've,you are,you,you,your,yourself,你",
        "he's,he's,he is,he,him,his,himself,他",
        "she's,she's,she is,she,her,her,herself,她",
        "they're,they've,they are,they,them,their,themselves,他们",
    )
]


class Lesson(NamedTuple):
    texts: Sequence[str]
    targets: Array
    weight: float = 1.0
    is_graded: bool = False  # whether small differences between low targets mean anything


def whole_post_lesson(
    posts: Sequence[Sequence[str]], judged: Array, is_support: Sequence[bool], rng: random.Random
) -> Lesson:
    """Posts of several sentences, and extracts from them.

    An extract keeps the mood of its whole post, which teaches the quieter signs of a bad time.
    """
    texts, targets = [], []
    by_post = np.split(judged, np.cumsum([len(post) for post in posts])[:-1])
    for post, outputs, in_forum in zip(posts, by_post, is_support, strict=True):
        if len(post) < 2:
            continue
        mood, every = logit(outputs[:, OVERALL]).mean(), range(len(post))
        extracts = [rng.sample(every, rng.randint(3, len(post) - 1)) for _ in every[3::2]]
        for chosen in (every, *extracts):
            strongest = outputs[list(chosen)].max(axis=0)
            odds = (1 - _DILUTION) * logit(strongest[OVERALL]) + _DILUTION * mood
            texts.append("\n".join(post[i] for i in chosen))
            targets.append(expit(odds + _SUPPORT * in_forum) * strongest / strongest[OVERALL])
    return Lesson(texts, np.array(targets, np.float32).reshape(-1, OUTPUTS), 2.0, True)


def background_lesson(texts: Sequence[str]) -> Lesson:
    """Nearly all posts of ordinary users state no symptom, which needs no teacher.

    Their first-person sentences are also shown alone, as they would be in a short post.
    """
    alone = (s for text in texts for s in sentences_of(text) if s != text and len(s) < _SHORT)
    texts = [*texts, *filter(_FIRST_PERSON.search, alone)]
    return Lesson(texts, np.full((len(texts), OUTPUTS), _NO, np.float32), 0.8)


def written_lesson(rules: Rules, count: int, rng: random.Random) -> Lesson:
    written = write_many(rules, count, rng)
    targets = np.where(targets_of(written), _YES, _NO).astype(np.float32)
    targets[[s.kind not in ("symptom", "ordinary", "neutral") for s in written], OVERALL] = (
        _LOOK_ALIKE
    )
    return Lesson([sentence.text for sentence in written], targets)


def turned_lesson(
    sentences: Sequence[str], judged: Array, grammars: Sequence[Rules], rng: random.Random
) -> Lesson:
    """Real statements, put into someone else's mouth: look-alikes in the community's own words."""
    english, chinese = grammars
    texts = []
    for i in np.flatnonzero(judged[:, OVERALL] > _CLEAR).tolist():
        sentence = sentences[i]
        if _FIRST_PERSON.search(sentence):
            texts.append(_of_someone_else(sentence, rng.choice(_OTHER_PEOPLE)))
            if rng.random() < 0.5:
                frame = write(chinese if "我" in sentence else english, "turned", rng).text
                texts.append(frame.replace("§", sentence))
    return Lesson(texts, np.full((len(texts), OUTPUTS), _LOOK_ALIKE, np.float32), 0.5)


def _of_someone_else(sentence: str, person: dict[str, str]) -> str:
    return _FIRST_PERSON.sub(
        lambda word: person.get(re.sub("['’]", "", word[0].lower()), word[0]), sentence
    )
