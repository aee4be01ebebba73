"""`earlyrisk convert`: any supported file as our JSON Lines."""

import gzip
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Annotated, cast

import typer

from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.outputs import check_writable
from earlyrisk.errors import InputError
from earlyrisk.events import Event, encode

# Labels that disagree are marked, so that reading the output finds the fault again.
_ENDS = {0: b',"label":0}', 1: b',"label":1}', None: b',"label":"unclear"}'}


@takes_posts
def convert(
    files: Files,
    inputs: Inputs,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The file to write, in place of stdout.")
    ] = None,
    sort: Annotated[
        bool, typer.Option("--sort", help="Write the oldest first, not in the files' order.")
    ] = False,
) -> None:
    """Write tables, platform exports or corpora as JSON Lines in the post schema."""
    if out:
        check_writable(out, *files)
    chunks = inputs.in_time_order(files) if sort else inputs.in_file_order(files)
    with _output(out) as stream:
        for chunk in chunks:
            stream.write(_lines(chunk, inputs.report.seen_labels))
            if stream is sys.stdout.buffer:
                stream.flush()  # the next command in a pipe may be waiting


def _lines(events: list[Event], labels: Mapping[str, int | None]) -> bytes:
    """A user's label goes on their lines, so that the output can stand in for a labels file."""
    lines: Iterator[bytes] = map(encode, events)
    if labels:
        users = (str(event.user_id) for event in events)
        ends = (_ENDS[labels[user]] if user in labels else b"}" for user in users)
        lines = (line[:-1] + end for line, end in zip(lines, ends, strict=True))
    return b"\n".join(lines) + b"\n"


@contextmanager
def _output(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, and only its owner can read it."""
    if path is None or path == Path("-"):
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as stream:
                yield stream
            return
        # It has no name until it is whole, so nothing is left however the command is stopped.
        with TemporaryFile(dir=path.parent) as unnamed:
            with (
                gzip.open(unnamed, "wb", 6)
                if path.suffix == ".gz"
                else nullcontext(unnamed) as file
            ):
                yield cast(IO[bytes], file)
            unnamed.seek(0)
            with _exit_on_signals(), TemporaryDirectory(dir=path.parent, prefix=".") as folder:
                whole = Path(folder, path.name)
                whole.touch(0o600)
                with whole.open("wb") as copy:
                    shutil.copyfileobj(unnamed, copy)
                whole.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """By default these end the process at once, with no cleaning up."""
    before = {
        number: signal.signal(number, lambda number, _: sys.exit(128 + number))
        for number in (signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
