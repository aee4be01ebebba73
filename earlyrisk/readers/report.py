"""What reading found. It names files, lines and columns, and never quotes a post."""

from collections import Counter
from dataclasses import dataclass, field

MAX_LISTED = 20


@dataclass(frozen=True)
class Problem:
    file: str
    place: str  # "line 7", "row 7" or "record 7"
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, {self.place}: {self.cause}"


@dataclass
class Report:
    """Filled in as the events are read, so it is complete only after the last chunk."""

    events: int = 0
    files: int = 0
    unreadable: int = 0
    problems: list[Problem] = field(default_factory=list)  # the first MAX_LISTED
    notes: Counter[str] = field(default_factory=Counter)
    labels: dict[str, int] = field(default_factory=dict)  # from a label column or a corpus's truth
    bytes_read: int = 0
    bytes_total: int | None = None

    @property
    def ok(self) -> bool:
        return not self.unreadable

    def reject(self, file: str, place: str, cause: str) -> None:
        """Count a row that could not be used."""
        self.unreadable += 1
        if len(self.problems) < MAX_LISTED:
            self.problems.append(Problem(file, place, cause))

    def lines(self) -> list[str]:
        """The summary, for people."""
        return [
            f"Read {self.events:,} events from {self.files} files; {self.unreadable:,} unreadable.",
            *map(str, self.problems),
        ]
