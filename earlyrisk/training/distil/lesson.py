"""What both looks of the screen learn from, and how a mistake is counted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, huber_loss

from earlyrisk.models.compiled import Array

JOINED = 0.2  # the chance that a text follows another in one post, which states what either does
_WEIGHTS = torch.tensor([*[0.6] * 8, 1, 1.5, 1, 1, 0.7]) / 3  # of each output in the loss
_GRADING = 0.3  # the weight of the error in log-odds, which keeps low scores in order


class Lesson(NamedTuple):
    texts: Sequence[str]
    targets: Array  # the probability of each output
    repeats: float = 1.0  # how often each text is shown in an epoch
    is_graded: bool = False  # whether small differences between low targets mean anything


class Syllabus(NamedTuple):
    """Lessons end to end, with a value of each field for each text."""

    texts: list[str]
    targets: Array
    repeats: Array
    is_graded: Array


def syllabus_of(lessons: Sequence[Lesson]) -> Syllabus:
    sizes = [len(lesson.texts) for lesson in lessons]
    return Syllabus(
        [text for lesson in lessons for text in lesson.texts],
        np.concatenate([lesson.targets for lesson in lessons], dtype=np.float32),
        np.repeat([float(lesson.repeats) for lesson in lessons], sizes),
        np.repeat([lesson.is_graded for lesson in lessons], sizes),
    )


def drawn(repeats: Array, rng: np.random.Generator) -> Array:
    """The positions of texts in random order, each as often as it is to be shown."""
    times = (repeats + rng.random(len(repeats))).astype(int)
    return rng.permutation(np.repeat(np.arange(len(repeats)), times))


def loss_of(logits: Tensor, targets: Array, is_graded: Array) -> Tensor:
    wanted = torch.from_numpy(targets)
    errors = binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    grading = huber_loss(logits, wanted.logit(1e-4), reduction="none")
    return ((errors + _GRADING * grading * torch.from_numpy(is_graded)[:, None]) @ _WEIGHTS).mean()


def pace(progress: float) -> float:
    """The share of the full learning rate."""
    return min(1, 1.5 * (1 - progress))


def thinned(values: Tensor, share: float, rng: np.random.Generator) -> Tensor:
    """Dropout, so that no verdict rests on one number. A mask holds along a sequence."""
    is_kept = rng.random(tuple(values.shape[-2:]), np.float32) >= share
    return values * torch.from_numpy(is_kept) / (1 - share)
