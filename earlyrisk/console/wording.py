"""The reviewers' words for things, and the template filters that give them."""

from datetime import datetime, timedelta

from django import template
from django.utils import dateformat, timezone

from earlyrisk.console.models import Case, Team
from earlyrisk.wording import counted

register = template.Library()

BASES = {
    "self_harm": "Suicide or self-harm",
    "pattern": "Signs over several days",
    "disclosure": "Says they have depression",
    "by_hand": "Opened by a reviewer",
}
REASONS = {
    "confirmed": (
        "They may be in danger now",
        "They are struggling, and could use support",
        "They are struggling, and already have support",
    ),
    "dismissed": (
        "It is about someone else",
        "It is about the past",
        "A joke, a quote, fiction or a figure of speech",
        "Everyday stress or sadness",
        "Another reason, which is in my note",
    ),
}
OUTREACHES = (
    "Sent a private message",
    "Replied to their post",
    "Spoke with them",
    "Referred them to a service",
    "Called emergency services",
    "Tried, and could not reach them",
)


@register.filter
def span(length: timedelta) -> str:
    minutes = int(length.total_seconds() // 60)
    if minutes < 1:
        return "under a minute"
    if minutes < 120:
        return counted(minutes, "minute")
    return counted(minutes // 60, "hour") if minutes < 48 * 60 else counted(minutes // 1440, "day")


@register.filter
def since(time: datetime) -> str:
    return span(timezone.now() - time)


@register.filter
def when(time: datetime) -> str:
    """In the team's time zone."""
    local = timezone.localtime(time)
    is_recent = abs(timezone.now() - time) < timedelta(days=90)
    return dateformat.format(local, "D j M, H:i" if is_recent else "j M Y, H:i")


@register.filter
def grounds(basis: str | list[str]) -> str:
    names = basis.split() if isinstance(basis, str) else basis
    return " · ".join(words for name, words in BASES.items() if name in names)


@register.filter
def is_overdue(case: Case, team: Team) -> bool:
    return case.is_waiting and case.due_at(team) < timezone.now()


@register.filter
def share(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part:,} of {whole:,})" if whole else "–"


@register.filter
def number(count: int) -> str:
    return f"{count:,}"
