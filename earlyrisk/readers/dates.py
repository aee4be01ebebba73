"""Dates, as exports and spreadsheets spell them. An offset that is given is kept."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from datetime import time as time_of_day
from functools import lru_cache
from typing import Any

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import EPOCH, seconds
from earlyrisk.readers.cells import plain_word
from earlyrisk.readers.options import DateOrder

_NOT_A_DATE = "is not a date; write it like 2026-03-01T23:10:00+08:00"
YEARS = range(1970, 2200)

_LONGEST = 80
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_TWITTER = re.compile(
    rf"\w{{3}} ({_MONTHS.replace(' ', '|')}) (\d\d) ([\d:]{{8}}) ([-+]\d{{4}}) (\d{{4}})"
)
_SPREADSHEET = re.compile(
    r"(?P<day>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}),? (?P<clock>\d\d?(?::\d\d){1,2}(?: [AP]M)?)", re.A
)
_TWELVE_HOUR = ("%d-%b-%y %I:%M %p", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p")
_EPOCH_SECONDS = re.compile(r"[0-9]{10}(\.[0-9]+)?")
_NUMBER = re.compile(r"(\d+(?:[.,]\d+)?)(E\+?\d\d?)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})[日.,]?")
_MONTH_NAME = re.compile(_MONTHS.upper().replace(" ", "|"))
# dateutil reads GMT+8 as POSIX does, eight hours west. People and JavaScript mean east.
_ZONE_WORDS = re.compile(r"(GMT|UTC) ?(?=[-+])|(?<=\d) \(.*\)$")


class AmbiguousDateError(InputError):
    """It stops the whole read: going on would keep only the days after the 12th."""


def as_time(value: Any, order: DateOrder | None, local: tzinfo) -> datetime:
    """`local` is the zone of a date that names none."""
    try:
        time = value if isinstance(value, datetime) else _parse(value, order)
    except (ValueError, OverflowError):
        raise RejectedError(_NOT_A_DATE) from None
    if time.year not in YEARS:
        raise RejectedError("is before 1970 or after 2199")
    if type(time) is datetime and time.tzinfo:  # pandas has its own kind
        return time
    return datetime.combine(time, time.time(), time.tzinfo or local)


def lacks_time_of_day(value: Any) -> bool:
    if isinstance(value, str):
        return ":" not in value and len(value) < 20 and not _NUMBER.fullmatch(value.upper())
    return type(value) is date


def _parse(value: Any, order: DateOrder | None) -> datetime:
    text = str(value)
    if len(text) > _LONGEST:
        raise ValueError
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text.replace(" UTC", "Z"))
        except ValueError:
            pass
    elif _EPOCH_SECONDS.fullmatch(text):
        return _from_epoch(float(text))
    elif sheet := _SPREADSHEET.fullmatch(text):  # these two fill whole exports; dateutil is slow
        return datetime.combine(_day_of(sheet["day"], order), _clock_of(sheet["clock"]))
    elif tweet := _TWITTER.fullmatch(text):
        month, day, clock, offset, year = tweet.groups()
        return datetime.fromisoformat(
            f"{year}-{_MONTHS.index(month) // 4 + 1:02}-{day}T{clock}{offset}"
        )
    text = plain_word(text).upper()
    if compact := _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
    if number := _NUMBER.fullmatch(text):
        if number[2] and len(number[1]) <= len("1.23456"):
            raise RejectedError(f"was rounded by a spreadsheet ({text}); export it again as text")
        return _from_epoch(float(text.replace(",", ".")))
    if numeric := _NUMERIC.search(text):
        text = f"{_calendar_date(numeric, order)} {text[: numeric.start()]}{text[numeric.end() :]}"
    elif not _MONTH_NAME.search(text):
        return datetime.fromisoformat(text)
    return _from_words(" ".join(_ZONE_WORDS.sub("", text).split()))


def _from_epoch(number: float) -> datetime:
    """Seconds, or milli-, micro- or nanoseconds: between 1973 and 2200 they do not overlap."""
    if number < 1e8:
        raise RejectedError("is too small for epoch seconds; in a spreadsheet, format it as a date")
    return EPOCH + timedelta(seconds=seconds(number))


@lru_cache(4096)
def _day_of(text: str, order: DateOrder | None) -> date:
    return _calendar_date(next(_NUMERIC.finditer(text)), order)


@lru_cache(4096)
def _clock_of(text: str) -> time_of_day:
    digits, _, half = text.partition(" ")
    hour, minute, second = map(int, f"{digits}:0".split(":")[:3])
    if half and hour > 12:
        raise ValueError
    return time_of_day(hour % 12 + 12 * (half == "PM") if half else hour, minute, second)


def _calendar_date(match: re.Match[str], order: DateOrder | None) -> date:
    first, second, last = map(int, match.groups())
    if len(match[1]) == 4:
        return date(first, second, last)
    short_year = len(match[3]) == 2  # 13/02/26 may begin with its year
    if order is None and (short_year or (first != second and max(first, second) <= 12)):
        raise AmbiguousDateError(
            f"{match[0]} could be day-first or month-first; "
            "say which with --date-order day-first or --date-order month-first"
        )
    day_first = order == "day-first" if order else first > 12
    day, month = (first, second) if day_first else (second, first)
    if order and month > 12:
        raise RejectedError(f"is {match[0]}, which does not fit --date-order {order}")
    return date(last + 2000 if short_year else last, month, day)


def _from_words(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from dateutil.parser import parse
    for form in _TWELVE_HOUR:  # these fill whole exports, and dateutil is slow
        with suppress(ValueError):
            return datetime.strptime(text, form)

    # dateutil fills in missing parts from a default. If another default changes it, one is missing.
    time = parse(text, default=datetime(1, 1, 1), tzinfos=_offset)
    if 1 in (time.year, time.day) and time != parse(
        text, default=datetime(2, 1, 2), tzinfos=_offset
    ):
        raise ValueError
    return time


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds)) if seconds else UTC
    if name:
        raise RejectedError(
            "has a zone abbreviation, which can mean several zones; "
            "write an offset, or remove it and give --timezone"
        )
    return None
