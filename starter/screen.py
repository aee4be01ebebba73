"""The starter's screen: coded texts teach the teachers, who teach it from unlabelled posts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from earlyrisk.models.compiled import Array
from earlyrisk.models.own_words import own_words
from earlyrisk.models.packed import unpack
from earlyrisk.models.symptoms import ANY, Screen, blank_screen
from earlyrisk.training.distil.codes import cases_in, targets_of, written_cases
from earlyrisk.training.distil.first_look import fit_first_look
from earlyrisk.training.distil.lesson import Lesson, syllabus_of
from earlyrisk.training.distil.reading import read_texts
from earlyrisk.training.distil.student import fit_screen
from earlyrisk.training.distil.vocabulary import (
    MEANING_WIDTH,
    Vocabulary,
    condensed,
    count_ngrams,
    spelt_out,
    votes_of,
)
from starter import lessons
from starter.excerpts import Excerpt
from starter.languages import with_foreign_words
from starter.material import gather, uses_in
from starter.spellings import with_misspellings
from starter.teacher import RECIPES, Teachers, language_of, rows_in
from starter.variations import variations_of

# Model-written cases that only the starter learns from, so they are not installed with the package.
EXERCISES = Path(__file__).with_name("exercises")

_JUDGED = 50_000  # passages without codes
_ORDINARY_DOUBT = 0.6  # of the interest that a passage would have in a set of distress
_TEACHERS_SHARE = 0.4  # of an excerpt's target; codes alone do not say how clear a case is


class Course:
    """All that the screen learns from, but for the coded excerpts. It takes most of the build."""

    def __init__(self, excerpts: Sequence[Excerpt], cache: Path) -> None:
        texts, targets = _coded(excerpts)
        written, written_targets = _joined(written_cases(), cases_in(EXERCISES))
        self.written = written, written_targets
        self.teachers = Teachers(*_joined((texts, targets), self.written), cache)

        self.material = material = gather(written)
        kept = material.kept
        self.spelt = spelt_out(kept.keys, [*material.passages, *written])
        own = Vocabulary(kept.keys, votes_of(kept), self._meanings())
        self.vocabulary = with_foreign_words(own, material.counts, count_ngrams(written, written))
        stating = [texts[i] for i in np.flatnonzero(targets[:, ANY])]
        self.telling = uses_in(stating, kept) ** 2 / (uses_in(material.passages, kept) + 20)

        self.judged, self.calm = self._sorted_out(texts, targets)
        read = [*texts, *self.judged]
        self.variations = variations_of(read, self.teachers.judge(read), written)

    def _meanings(self) -> Array:
        """Only words get one, which in Chinese are often two characters."""
        longest = np.array([2 if language_of(each) == "zh" else 1 for each in self.spelt])
        # Teachers share no directions, so each language has columns of its own.
        meanings = np.zeros((len(self.spelt), len(RECIPES), MEANING_WIDTH), np.float32)
        for block, language in enumerate(RECIPES):
            own = np.array(rows_in(language, self.spelt))
            words = own[self.material.kept.orders[own] <= longest[own]]
            meanings[words, block] = condensed(self.teachers.encode([self.spelt[i] for i in words]))
        return meanings.reshape(len(self.spelt), -1)

    def _sorted_out(self, texts: Sequence[str], targets: Array) -> tuple[list[str], list[str]]:
        """The uncoded passages that worry a roughly fitted screen most, and the rest."""
        passages = np.array(self.material.passages, object)
        ordinary = lessons.calm_lesson(list(passages[self.material.is_ordinary]), 0.22)
        syllabus = syllabus_of([Lesson(*_joined((texts, targets), self.written)), ordinary])
        rough = fit_first_look(syllabus, blank_screen(), self.vocabulary, epochs=1)
        reading = read_texts(rough, self.material.passages)
        interest = reading.evidence + 2 * reading.statements.sum(axis=1)
        interest *= np.where(self.material.is_ordinary, _ORDINARY_DOUBT, 1)
        coded = set(texts)
        ranked = [passage for passage in passages[np.argsort(-interest)] if passage not in coded]
        return ranked[:_JUDGED], ranked[_JUDGED:]

    def lessons(self, excerpts: Sequence[Excerpt]) -> list[Lesson]:
        (texts, targets), judge = _coded(excerpts), self.teachers.judge
        targets += _TEACHERS_SHARE * (judge(texts) - targets)
        known = _joined((texts, targets), (self.judged, judge(self.judged)), self.written)
        return [
            Lesson(texts, targets, 1.7, is_graded=True),
            *lessons.slang_lessons(texts, targets, 0.3),
            lessons.coded_lesson(*self.written, 1.8),
            lessons.coded_lesson(*written_cases(), 1.5),  # again, for their near twins
            *lessons.slang_lessons(*self.written, 0.75),
            Lesson(self.judged, judge(self.judged), 0.8, is_graded=True),
            Lesson(self.variations, judge(self.variations), 0.25, is_graded=True),
            lessons.calm_lesson(self.calm, 0.18),
            lessons.subjectless_lesson(*known),
            lessons.turned_lesson(*known),
            lessons.tag_lesson(*known),
        ]

    def screens(self, *choices: Sequence[Excerpt]) -> list[Screen]:
        """One for each choice of excerpts. They are fitted side by side, as a fit uses one core."""
        fit = delayed(fit_screen)
        fits = [fit(self.lessons(each), blank_screen(), self.vocabulary) for each in choices]
        screens = Parallel(len(fits), max_nbytes=None)(fits)
        return [with_misspellings(screen, self.spelt, self.telling) for screen in screens]


def _coded(excerpts: Sequence[Excerpt]) -> tuple[list[str], Array]:
    texts = unpack(own_words([each.text for each in excerpts]))
    return texts, targets_of(each.codes for each in excerpts)


def _joined(*groups: tuple[Sequence[str], Array]) -> tuple[list[str], Array]:
    return [text for texts, _ in groups for text in texts], np.vstack([own for _, own in groups])
