"""The options, progress bar, summary and exit status shared by every command that takes posts.

@takes_posts
def count(files: Files, inputs: Inputs) -> None:
    print(sum(map(len, inputs.in_time_order(files))))
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from earlyrisk.errors import InputError
from earlyrisk.events import Event, zone
from earlyrisk.readers import ReadOptions, Report, read_events, read_in_time_order

UNREADABLE_ROWS = 3  # exit status: the command finished, without some of its input
_PANEL = "Reading files"

Files = Annotated[
    list[Path],
    typer.Argument(
        help="Posts: tables, platform exports or corpora, as files or folders; - is stdin.",
        metavar="FILE...",
        show_default=False,
    ),
]


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Inputs:
    """Reads files with the user's options, and adds to one report."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.report = Report()

    def in_file_order(self, paths: Iterable[str | Path]) -> Iterator[list[Event]]:
        return read_events(paths, self.options, self.report)

    def in_time_order(self, paths: Iterable[str | Path]) -> Iterator[list[Event]]:
        return read_in_time_order(paths, self.options, self.report)


def _read_options(
    column_map: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FIELD=COLUMN",
            help="The column that holds a field, such as text=story. Repeat for more.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    date_order: Annotated[
        DateOrder | None,
        typer.Option(help="How to read dates such as 01/02/2026.", rich_help_panel=_PANEL),
    ] = None,
    timezone: Annotated[
        str,
        typer.Option(
            envvar="EARLYRISK_TIMEZONE",
            help="The local time of posts that name none, such as Asia/Shanghai.",
            rich_help_panel=_PANEL,
        ),
    ] = "UTC",
    encoding: Annotated[
        str | None,
        typer.Option(
            help="The encoding of text that is not UTF-8, such as cp1252 or gb18030.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
) -> ReadOptions:
    try:
        zone(timezone)
    except ValueError:
        raise InputError("--timezone takes an IANA name such as Asia/Shanghai") from None
    columns = dict(pair.split("=", 1) for pair in column_map or [])
    return ReadOptions(columns, date_order and date_order.value, timezone, encoding)


def takes_posts(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options in place of its `inputs: Inputs` parameter.

    When the command returns, the summary is printed, and the exit status is UNREADABLE_ROWS if
    some input could not be used. `inputs.options.timezone` is the --timezone setting.
    """
    shared = inspect.signature(_read_options).parameters
    own = inspect.signature(command, eval_str=True).parameters

    @functools.wraps(command)
    def with_inputs(**arguments: Any) -> None:
        inputs = Inputs(_read_options(**{name: arguments.pop(name) for name in shared}))
        command(inputs=inputs, **arguments)
        if inputs.report.files:
            print(*inputs.report.lines(), sep="\n", file=sys.stderr)
        if not inputs.report.ok:
            raise typer.Exit(UNREADABLE_ROWS)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *shared.values())
        if parameter.name != "inputs"
    ]
    with_inputs.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_inputs.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_inputs
