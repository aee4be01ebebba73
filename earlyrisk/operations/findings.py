"""What `doctor` reports."""

from typing import Literal

from msgspec import Struct

MANY_UNSCORED = 0.2  # of recent posts; from this share on, `doctor` and the console warn


class Finding(Struct, omit_defaults=True):
    level: Literal["ok", "warning", "problem"]
    subject: str
    found: str
    fix: str | None = None

    def __str__(self) -> str:
        line = f"{self.level:8} {self.subject:10} {self.found}"
        return f"{line}\n{'':19} Fix: {self.fix}" if self.fix else line


def ok(subject: str, found: str) -> Finding:
    return Finding("ok", subject, found)


def warning(subject: str, found: str, fix: str) -> Finding:
    """It works today, and is a risk."""
    return Finding("warning", subject, found, fix)


def problem(subject: str, found: str, fix: str) -> Finding:
    """People are not being scored, or their data can be lost in ordinary running."""
    return Finding("problem", subject, found, fix)


def problem_in(subject: str, message: str, usual_fix: str = "") -> Finding:
    """From an error's message, which gives its cause and then its fix."""
    cause, _, fix = message.partition("; ")
    return problem(subject, cause, fix or usual_fix)
