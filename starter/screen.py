"""The starter's screen: coded texts teach the teachers, who teach it from unlabelled posts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.symptoms import (
    ANY,
    OUTPUTS,
    Screen,
    blank_screen,
)
from earlyrisk.training.distil.codes import cases_in, targets_of, written_cases
from earlyrisk.training.distil.first_look import fit_first_look
from earlyrisk.training.distil.lesson import Lesson, syllabus_of
from earlyrisk.training.distil.memory import Memory
from earlyrisk.training.distil.reading import read_texts
from earlyrisk.training.distil.student import fit_screen
from earlyrisk.training.distil.vocabulary import (
    MEANING_WIDTH,
    Vocabulary,
    condensed,
    spelt_out,
    votes_of,
)
from starter import lessons
from starter.excerpts import Excerpt
from starter.languages import with_foreign_words
from starter.material import gather, uses_in
from starter.spellings import with_misspellings
from starter.teacher import Teachers, language_of
from starter.variations import variations_of

# Model-written cases for the screen alone. It must be shown wordings that the teachers know.
EXERCISES = Path(__file__).with_name("exercises")

_SKIMMED, _JUDGED = 70_000, 62_000  # passages, by the quick teacher and by the close ones
_ORDINARY_DOUBT = 0.6  # of the interest that a passage would have in a set of distress


class Course:
    """All that the screen learns from, but for the coded excerpts. It takes most of the build."""

    def __init__(self, excerpts: Sequence[Excerpt], cache: Path) -> None:
        texts, targets = _coded(excerpts)
        written, written_targets = written_cases()
        self.written = [
            *lessons.coded_lessons(written, written_targets, 2),
            *lessons.coded_lessons(*cases_in(EXERCISES), 1.5),
        ]
        texts, targets = [*texts, *written], np.concatenate([targets, written_targets])
        self.teachers = Teachers(texts, targets, cache)

        own = [text for lesson in self.written for text in lesson.texts]
        self.material = material = gather(own)
        kept = material.kept
        self.spelt = spelt_out(kept.keys, [*material.passages, *own])
        # Only words get a meaning, which in Chinese are often two characters.
        longest = np.array([2 if language_of(each) == "zh" else 1 for each in self.spelt])
        words = np.flatnonzero(kept.orders <= longest)
        meanings = np.zeros((len(kept.keys), MEANING_WIDTH), np.float32)
        meanings[words] = condensed(self.teachers.encode([self.spelt[i] for i in words]))
        self.vocabulary = with_foreign_words(
            Vocabulary(kept.keys, votes_of(kept), meanings), material.counts
        )
        stating = [texts[i] for i in np.flatnonzero(targets[:, ANY])]
        self.telling = uses_in(stating, kept) ** 2 / (uses_in(material.passages, kept) + 20)

        self.variations: list[str] = []  # they come from what the teachers read
        self._read_on(excerpts)

    def _read_on(self, excerpts: Sequence[Excerpt]) -> None:
        """Have the teachers read the passages that a roughly fitted screen finds most worrying."""
        skim, judge = self.teachers.skim, self.teachers.judge
        for teacher, enough, total in ((skim, (skim, judge), _SKIMMED), (judge, (judge,), _JUDGED)):
            is_read = self._is_read(*enough)
            if (wanted := total - is_read.sum()) > 0:
                syllabus = syllabus_of(self.lessons(excerpts))
                rough = fit_first_look(syllabus, blank_screen(), self.vocabulary, epochs=1)
                reading = read_texts(rough, self.material.passages)
                interest = reading.evidence + 2 * reading.statements.sum(axis=1)
                interest *= np.where(self.material.is_ordinary, _ORDINARY_DOUBT, 1)
                ranking = np.argsort(-interest)
                teacher(self._passages(ranking[~is_read[ranking]][:wanted]))
        judged = self._passages(self._is_read(judge))
        self.variations = variations_of(judged, judge(judged), written_cases()[0])

    def lessons(self, excerpts: Sequence[Excerpt]) -> list[Lesson]:
        texts, targets = _coded(excerpts)
        skim, judge = self.teachers.skim, self.teachers.judge
        is_judged, is_read = self._is_read(judge), self._is_read(skim, judge)
        judged, skimmed = self._passages(is_judged), self._passages(is_read & ~is_judged)
        verdicts = self.teachers.verdicts(judged)
        groups = (texts, targets), (judged, verdicts), written_cases(), cases_in(EXERCISES)
        known = [text for own, _ in groups for text in own], np.vstack([own for _, own in groups])
        # Until the teachers have read, only ordinary talk can be taken for calm.
        is_calm = ~is_read & (self.material.is_ordinary | is_read.any())
        return [
            *lessons.coded_lessons(texts, targets, 1.3),
            *self.written,
            Lesson(judged, verdicts, 1.5, is_graded=True),
            Lesson(skimmed, skim(skimmed).reshape(-1, OUTPUTS), 0.5, is_graded=True),
            Lesson(self.variations, self.teachers.verdicts(self.variations), 0.35, is_graded=True),
            lessons.calm_lesson(self._passages(is_calm), 0.22),
            lessons.subjectless_lesson(*known),
            lessons.turned_lesson(*known),
            lessons.tag_lesson(*known),
        ]

    def fit(self, excerpts: Sequence[Excerpt]) -> Screen:
        screen = fit_screen(self.lessons(excerpts), blank_screen(), self.vocabulary)
        return with_misspellings(screen, self.spelt, self.telling)

    def _passages(self, chosen: Array) -> list[str]:
        return list(np.array(self.material.passages, object)[chosen])

    def _is_read(self, *teachers: Memory) -> Array:
        passages = self.material.passages
        return np.any([[passage in teacher for passage in passages] for teacher in teachers], 0)


def _coded(excerpts: Sequence[Excerpt]) -> tuple[list[str], Array]:
    return [each.text for each in excerpts], targets_of(each.codes for each in excerpts)
