"""What `calibrate` does once the budget has had its say, so that it cannot blind the monitor."""

from collections.abc import Callable, Sequence

import numpy as np

from earlyrisk.models.bundle import Model
from earlyrisk.training import plain_cases
from earlyrisk.training.bisection import last_that_holds
from earlyrisk.training.replay import EXTREME, Cohort, trace, with_moved_thresholds
from earlyrisk.training.timelines import Timelines
from earlyrisk.training.verdicts import lesson_of

_MOST_LOST = 0.1


class Safeguards:
    """Called with a calibrated model and its floor, it adjusts the thresholds and notes why."""

    def __init__(
        self,
        present: Model,
        communities: Sequence[Timelines],
        reviewed: Timelines | None,
        is_budget_stated: bool,
        keeps_plain_cases: bool,
    ) -> None:
        # Below the present thresholds nobody has been reviewed, so verdicts say nothing there.
        self._reviewed = _raised_by(present, reviewed) if reviewed else None
        self._is_budget_stated = is_budget_stated
        self._cases = plain_cases.outcome_of(present).right if keeps_plain_cases else set()
        self._found = []
        dismissed = set(reviewed.user_ids[reviewed.labels == 0] if reviewed else ())
        for users in () if is_budget_stated else filter(None, communities):
            found = _raised_by(present, users)
            if (kept := np.array([user not in dismissed for user in found.user_ids])).any():
                self._found.append(found.of_users(kept))
        self.notes: list[str] = []

    def __call__(self, model: Model, floor: float) -> Model:
        model, self.notes = self._capped(model, floor)
        if self._reviewed is None:
            return model
        shift, words = lesson_of(model, self._reviewed, may_lower=not self._is_budget_stated)
        self.notes.append(words)
        if shift:
            moved = with_moved_thresholds(model, lambda odds: np.maximum(odds + shift, floor))
            model, notes = self._capped(moved, floor)
            self.notes = [words, *notes]
        return model

    def _capped(self, model: Model, floor: float) -> tuple[Model, list[str]]:
        guards = {
            "The thresholds were held down, or a plain case would raise no alert. "
            "--force lets them rise.": self._has_cases,
            f"The thresholds were held down to keep {1 - _MOST_LOST:.0%} of the members who are "
            "found now. To go higher, state --budget or --reviews-a-day.": self._has_members,
        }
        notes = []
        for note, keeps in guards.items():
            if not keeps(model) and (lowered := _lowered(model, floor, keeps)):
                model, notes = lowered, [note]
        return model, notes

    def _has_cases(self, model: Model) -> bool:
        return not self._cases & plain_cases.outcome_of(model).wrong

    def _has_members(self, model: Model) -> bool:
        kept = sum(len(_raised_by(model, users)) for users in self._found)
        return kept >= (1 - _MOST_LOST) * sum(map(len, self._found))


def _raised_by(model: Model, users: Timelines) -> Timelines:
    return users.of_users(trace(Cohort(model, users)).raised(users))


def _lowered(model: Model, floor: float, keeps: Callable[[Model], bool]) -> Model | None:
    """With its thresholds under the highest cap that `keeps` allows, or None if there is none."""

    def capped(cap: float) -> Model:
        return with_moved_thresholds(model, lambda odds: np.minimum(odds, cap))

    if not keeps(capped(floor)):
        return None
    return capped(last_that_holds(lambda cap: keeps(capped(cap)), floor, EXTREME))
