"""A screen learns its lessons: each look by itself, so that their mistakes differ."""

from collections.abc import Sequence

from earlyrisk.models.symptoms import Screen
from earlyrisk.training.distil.first_look import fit_first_look
from earlyrisk.training.distil.lesson import Lesson, syllabus_of
from earlyrisk.training.distil.second_look import fit_rereader
from earlyrisk.training.distil.vocabulary import Vocabulary

_FIRST_LOOK_EPOCHS, _SECOND_LOOK_EPOCHS = 4, 8  # the first learns texts by heart sooner


def fit_screen(lessons: Sequence[Lesson], base: Screen, new: Vocabulary) -> Screen:
    syllabus = syllabus_of(lessons)
    screen = fit_first_look(syllabus, base, new, _FIRST_LOOK_EPOCHS)
    if len(base.keys) and not len(base.rereader.layers):
        return screen  # a new rereader would know none of the base's languages
    return screen._replace(rereader=fit_rereader(syllabus, base.rereader, new, _SECOND_LOOK_EPOCHS))
