"""What reading found. It names files, lines and columns, and never quotes a post."""

import re
from collections import Counter
from dataclasses import dataclass, field

from earlyrisk.errors import InputError
from earlyrisk.wording import counted, printable

MAX_LISTED = 20


@dataclass(frozen=True)
class Problem:
    file: str
    place: str  # such as "line 7"; empty for the file as a whole
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{', ' if self.place else ''}{self.place}: {self.cause}"

    def follows(self, other: "Problem") -> bool:
        """Whether this is on a later line of the same file."""
        own, others = (re.match(r"lines? (\d+)", each.place) for each in (self, other))
        return bool(self.file == other.file and own and others and int(own[1]) > int(others[1]))


@dataclass
class Report:
    """Filled in as the events are read, so it is complete only after the last chunk."""

    events: int = 0
    files: int = 0
    unreadable: int = 0  # rows left out
    incomplete: int = 0  # values or images left out of posts that were kept
    problems: list[Problem] = field(default_factory=list)  # the first MAX_LISTED of both kinds
    causes: Counter[str] = field(default_factory=Counter)  # of the problems past those
    taken: dict[str, str] = field(default_factory=dict)  # what was taken for what -> first file
    notes: Counter[str] = field(default_factory=Counter)  # things passed over or assumed
    seen_labels: dict[str, int | None] = field(default_factory=dict)  # None: they disagree
    label_problem: Problem | None = None
    bytes_read: int = 0
    bytes_total: int | None = None
    is_waiting: bool = False  # whether the last events came from a pipe that then paused

    @property
    def ok(self) -> bool:
        return not (self.unreadable or self.incomplete)

    @property
    def labels(self) -> dict[str, int]:
        """Users' labels, from a label column or a corpus's truth.

        A column called `label` may mean something else, so it is an error only for who asks.
        """
        if self.label_problem:
            raise InputError(f"{self.label_problem}; correct it, or give a labels file")
        return {user: label for user, label in self.seen_labels.items() if label is not None}

    def reject(self, file: str, place: str, cause: str) -> None:
        """Count a row that could not be used."""
        self.unreadable += 1
        self._list(Problem(file, place, cause))

    def omit(self, file: str, place: str, cause: str) -> None:
        """Count a value that could not be used, in a post that could."""
        self.incomplete += 1
        self._list(Problem(file, place, f"{cause} (the post is kept without it)"))

    def pass_over(self, kind: object, count: int = 1) -> None:
        if count:
            self.notes[f"{kind} passed over"] += count

    def take(self, file: str, reading: str) -> None:
        if reading and len(self.taken) < MAX_LISTED:
            self.taken.setdefault(reading, file)

    def _list(self, problem: Problem) -> None:
        if len(self.problems) < MAX_LISTED:
            # Lines are parsed a little ahead of being read as posts.
            at = len(self.problems)
            while at and self.problems[at - 1].follows(problem):
                at -= 1
            self.problems.insert(at, problem)
        elif problem.cause in self.causes or len(self.causes) < MAX_LISTED:
            self.causes[problem.cause] += 1
        else:
            self.causes["other causes"] += 1

    def lines(self) -> list[str]:
        """The summary, for people."""
        totals = [f"Read {counted(self.events, 'event')} from {counted(self.files, 'file')}"]
        if self.seen_labels and not self.label_problem:
            totals.append(f"labels for {counted(len(self.seen_labels), 'user')}")
        if self.unreadable:
            totals.append(f"{counted(self.unreadable, 'row')} could not be read")
        if self.incomplete:
            totals.append(f"{counted(self.incomplete, 'value')} could not be read")
        details = [
            *(f"{file}: {reading}" for reading, file in self.taken.items()),
            *(f"{note}: {count:,}" for note, count in self.notes.items()),
            *([f"the labels cannot be used: {self.label_problem}"] if self.label_problem else []),
            *map(str, self.problems),
            *(f"and {count:,} more: {cause}" for cause, count in self.causes.most_common()),
        ]
        return ["; ".join(totals) + ".", *(f"  {printable(line)}" for line in details)]
