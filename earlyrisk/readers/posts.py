"""Files of posts to events."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import Event, Post
from earlyrisk.readers.deletions import Deletions
from earlyrisk.readers.files import archive_files, find_files
from earlyrisk.readers.folders import open_archive
from earlyrisk.readers.formats import Format, format_of, records, sheets
from earlyrisk.readers.json_documents import document_records
from earlyrisk.readers.json_lines import json_lines_events
from earlyrisk.readers.limits import CHUNK, MB
from earlyrisk.readers.options import DEFAULTS, ReadOptions
from earlyrisk.readers.pipes import Pipe
from earlyrisk.readers.platforms import erisk, reason_to_pass_over
from earlyrisk.readers.records import Interpreter
from earlyrisk.readers.report import Report
from earlyrisk.readers.sources import HEAD, File, NoPostsError, Source, name_of, open_source

_CHUNK_TEXT = 16 * MB


def read_events(
    paths: Iterable[str | Path], options: ReadOptions = DEFAULTS, report: Report | None = None
) -> Iterator[list[Event]]:
    """Chunks of events in file order. A path may be a folder, or `-` for standard input.

    What cannot be read is added to `report`. With no report to tell, it raises at the end.
    """
    found = Report() if report is None else report
    files = find_files(paths, found)
    with closing(Deletions()) as deletions:
        reading = _Reading(Interpreter(options, deletions), options, found)
        chunks = (chunk for file in files for chunk in reading.chunks(file))
        earlier = found.events
        for chunk in chain(chunks, _chunked(deletions.resolve(found))):
            found.events += len(chunk)
            if chunk:
                yield chunk
    if reading.refusal and found.events == earlier:
        raise reading.refusal
    if report is None and not found.ok:
        raise InputError(str(found.problems[0]))


def read_in_time_order(
    paths: Iterable[str | Path], options: ReadOptions = DEFAULTS, report: Report | None = None
) -> Iterator[list[Event]]:
    """As `read_events`, but oldest first. All is read, and reported, before the first chunk."""
    from earlyrisk.readers.ordering import in_time_order

    return in_time_order(read_events(paths, options, report))


@dataclass
class _Reading:
    interpreter: Interpreter
    options: ReadOptions
    report: Report
    refusal: NoPostsError | None = None  # of the first file in a folder that could not be used

    def chunks(self, file: File) -> Iterator[list[Event]]:
        try:
            with open_source(file, self.options, self.report) as source:
                kind = format_of(source)
                if kind in (Format.ZIP, Format.TAR):
                    yield from self._archive_chunks(file, source, kind)
                elif reason := reason_to_pass_over(source):
                    source.pass_over(reason)
                else:
                    self.report.files += 1
                    for chunk in _chunks(source, kind, self.interpreter):
                        self.report.is_waiting = source.is_live
                        yield chunk
        except NoPostsError as error:
            if file.is_named:
                raise
            self.refusal = self.refusal or error
            self.report.reject(name_of(file.path), "", f"{error.cause}; the file was not read")
        except RejectedError as error:
            self.report.reject(
                name_of(file.path), "", f"{error}; the rest of the file was not read"
            )

    def _archive_chunks(self, file: File, source: Source, kind: Format) -> Iterator[list[Event]]:
        if file.folder.members:
            raise NoPostsError(source.name, "an archive inside another; unpack the outer one")
        self.report.bytes_total = None
        with (
            source.seekable() as packed,
            open_archive(file.path, packed, is_tar=kind is Format.TAR) as archive,
        ):
            for member in archive_files(archive, self.report, is_named=file.is_named):
                yield from self.chunks(member)


def _chunks(source: Source, kind: Format, interpreter: Interpreter) -> Iterator[list[Event]]:
    if len(source.head) < HEAD and not source.is_live and not source.opening.strip():
        source.report.take(source.name, "the file is empty")
        return iter(())
    if kind is Format.JSON_LINES:
        return json_lines_events(source, interpreter)
    return _chunked(_events(source, kind, interpreter), source.pipe)


def _events(source: Source, kind: Format, interpreter: Interpreter) -> Iterator[Event]:
    if kind in (Format.DELIMITED, Format.WORKBOOK):
        for sheet in sheets(source, kind, interpreter.matcher):
            yield from interpreter.sheet_events(sheet, source)
    elif kind is Format.XML:
        yield from erisk.subject_events(source)
    else:
        is_json = kind is Format.JSON
        found = document_records(source, interpreter.divides) if is_json else records(source, kind)
        yield from interpreter.all_events(found, source)


def _chunked(events: Iterator[Event], pipe: Pipe | None = None) -> Iterator[list[Event]]:
    chunk: list[Event] = []
    text = 0
    try:
        for event in events:
            chunk.append(event)
            if isinstance(event, Post):
                text += len(event.text) + len(event.title or "")
            if len(chunk) == CHUNK or text > _CHUNK_TEXT or (pipe and pipe.is_slow):
                yield chunk
                chunk, text = [], 0
    except InputError:
        raise
    except Exception:
        yield chunk  # what came before the damage is good
        raise
    yield chunk
