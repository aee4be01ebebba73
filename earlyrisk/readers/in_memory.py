"""Records that come with no file: a DataFrame's rows, and webhooks."""

from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import Any

from earlyrisk.errors import InputError
from earlyrisk.events import Control, Event, Post
from earlyrisk.readers.deletions import Deletions
from earlyrisk.readers.options import DEFAULTS, ReadOptions
from earlyrisk.readers.records import Interpreter
from earlyrisk.readers.report import Report
from earlyrisk.readers.sources import Source

_BUILTINS = frozenset((str, int, float, bool, type(None)))


def read_records(records: Iterable[Any], options: ReadOptions = DEFAULTS) -> list[Event]:
    """The events in rows or platforms' records. Raises InputError for the first bad one."""
    source = Source(Path("the records"), BytesIO(), b"", options, Report())
    events = _events(map(_in_builtins, records), source)
    if not source.report.ok:
        raise InputError(str(source.report.problems[0]))
    return events


def read_webhook(payload: Any, event: str = "", site: str = "") -> list[Event]:
    """The events in a Discourse or Mastodon webhook's JSON. A private post or a ping has none.

    `event` and `site` are Discourse's X-Discourse-Event and X-Discourse-Instance headers.
    Raises InputError if the payload cannot be read.
    """
    if event and not event.startswith(("post_", "user_")):
        return []
    source = Source(Path("the webhook"), BytesIO(), b"", DEFAULTS, Report())
    source.facts.update(event=event, site=site)
    events = _events([payload], source)
    if source.report.unreadable:
        raise InputError(str(source.report.problems[0]))
    if event == "post_recovered" and events and isinstance(post := events[0], Post):
        return [Control("restore_post", post.user_id, datetime.now(UTC), post.post_id), post]
    return events


def _events(records: Iterable[Any], source: Source) -> list[Event]:
    rows = ((f"row {number}", record) for number, record in enumerate(records, 1))
    rows_until_a_fault = takewhile(lambda _: not source.report.unreadable, rows)
    with closing(Deletions()) as deletions:
        interpreter = Interpreter(source.options, deletions)
        events = list(interpreter.all_events(rows_until_a_fault, source))
        return [*events, *deletions.resolve(source.report)]


def _in_builtins(record: Any) -> Any:
    if not isinstance(record, dict) or _BUILTINS.issuperset(map(type, record.values())):
        return record
    return {name: _builtin(value) for name, value in record.items()}


def _builtin(value: Any) -> Any:
    """numpy's numbers and arrays, and pandas' times and missing values, as Python's own."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    return value.tolist() if hasattr(value, "tolist") else value
