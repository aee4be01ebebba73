"""The options, progress bar, summary and exit status shared by every command that takes posts.

@takes_posts
def count(files: Files, inputs: Inputs) -> None:
    print(sum(map(len, inputs.in_time_order(files))))
"""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from earlyrisk.cli.options import Command, injected, timezone_option
from earlyrisk.errors import EarlyRiskError, InputError
from earlyrisk.events import Event
from earlyrisk.readers import ReadOptions, Report
from earlyrisk.readers.options import DateOrder
from earlyrisk.settings import TIMEZONE

if TYPE_CHECKING:
    from earlyrisk.api.monitor import Monitor
    from earlyrisk.stream.engine.batch import Batch

UNREADABLE_ROWS = 3  # exit status: the command finished, without some of its input
_PANEL = "Reading files"
_Chunk = TypeVar("_Chunk", bound=Sized)

Files = Annotated[
    list[Path],
    typer.Argument(
        help="Posts: tables, platform exports or corpora, as files or folders; - is stdin.",
        metavar="FILE",
        show_default=False,
    ),
]


class Inputs:
    """Reads files with the user's options, and adds to one report."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.report = Report()
        self.exit_status = 0  # a command may set it

    def summarise(self) -> None:
        if self.report.files or self.report.notes or not self.report.ok:
            print(*self.report.lines(), sep="\n", file=sys.stderr)

    def tell_of_rejected(self, counts: Mapping[str, int]) -> None:
        """Of events that were read and then refused, counted by reason."""
        for reason, count in counts.items():
            if count:
                print(f"Rejected {count:,}: {reason}.", file=sys.stderr)
                self.exit_status = UNREADABLE_ROWS

    def in_file_order(self, paths: Iterable[str | Path]) -> Iterator[list[Event]]:
        from earlyrisk.readers import read_events

        report = self.report
        chunks = read_events(paths, self.options, report)
        return _with_bar("Reading", chunks, lambda _: (report.bytes_read, report.bytes_total))

    def in_time_order(self, paths: Iterable[str | Path]) -> Iterator[list[Event]]:
        return self._ordered(self.in_file_order(paths))

    def scored_in_time_order(self, paths: Iterable[Path], monitor: "Monitor") -> Iterator["Batch"]:
        from earlyrisk.api.ordering import batches_in_time_order

        return self._working(batches_in_time_order(monitor.prepare(self.in_file_order(paths))))

    def as_they_come(self, paths: Iterable[str | Path]) -> Iterator[list[Event]]:
        """In time order too, but only up to each pause of a pipe, since a live feed never ends."""
        chunks = self.in_file_order(paths)

        def until_a_pause() -> Iterator[list[Event]]:
            for chunk in chunks:
                yield chunk
                if self.report.is_waiting:
                    return

        while first := next(ordered := self._ordered(until_a_pause()), None):
            yield first
            yield from ordered

    def _ordered(self, chunks: Iterator[list[Event]]) -> Iterator[list[Event]]:
        from earlyrisk.readers.ordering import in_time_order

        return self._working(in_time_order(chunks))

    def _working(self, chunks: Iterator[_Chunk]) -> Iterator[_Chunk]:
        earlier = self.report.events
        chunks = chain(list(islice(chunks, 1)), chunks)  # reads everything, under the other bar
        total = self.report.events - earlier
        if not self.report.is_waiting:
            chunks = _with_bar("Working", chunks, lambda done: (done, total))
        yield from chunks


def _with_bar(
    title: str, chunks: Iterator[_Chunk], progress: Callable[[int], tuple[int, int | None]]
) -> Iterator[_Chunk]:
    """`progress` turns the number of events so far into how much is done, and of how much."""
    if not sys.stderr.isatty():
        yield from chunks
        return
    from rich.console import Console
    from rich.progress import Progress

    done = 0
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        for chunk in chunks:
            done += len(chunk)
            completed, total = progress(done)
            bar.update(task, completed=completed, total=total)
            if sys.stdout.isatty():
                bar.stop()  # results may now go to the same screen
            yield chunk
            bar.start()


def _inputs(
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
    timezone: Annotated[str, timezone_option(rich_help_panel=_PANEL)] = TIMEZONE,
    encoding: Annotated[
        str | None,
        typer.Option(
            help="The encoding of text that is not UTF-8, such as cp1252 or gb18030.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    records_path: Annotated[
        str | None,
        typer.Option(
            "--records",
            metavar="PATH",
            help="Where in a JSON file the list of posts is, such as data.threads.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    only_user: Annotated[
        str | None,
        typer.Option(
            "--user",
            metavar="ID",
            help="Who wrote the posts, in a file of one member's posts.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
) -> Inputs:
    columns = {}
    for pair in column_map or []:
        field, equals, column = pair.partition("=")
        if not equals:
            raise InputError(f"--map takes FIELD=COLUMN, such as text=story, not {pair}")
        columns[field.strip()] = column.strip()
    return Inputs(ReadOptions(columns, date_order, timezone, encoding, records_path, only_user))


def takes_posts(command: Command) -> Command:
    """Give a command the reading options in place of its `inputs: Inputs` parameter.

    When the command returns, the summary is printed, and the exit status is UNREADABLE_ROWS if
    some input could not be used. `inputs.options.timezone` is the --timezone setting.
    """

    @functools.wraps(command)
    def with_summary(inputs: Inputs, **arguments: Any) -> None:
        try:
            command(inputs=inputs, **arguments)
        except EarlyRiskError:
            if not inputs.report.ok:  # the rows left out may be why the command failed
                inputs.summarise()
            raise
        inputs.summarise()
        if status := inputs.exit_status or (0 if inputs.report.ok else UNREADABLE_ROWS):
            raise typer.Exit(status)

    return injected("inputs", _inputs)(with_summary)
