"""Paths to open, unpacked streams."""

import gzip
import io
import json
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.readers.limits import check_expansion
from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.report import Report

STDIN = Path("-")
HEAD = 1 << 18

_DATA_NAME = re.compile(r".*\.(csv|tsv|json|jsonl|ndjson|parquet|xlsx|xml|gz|zst)", re.I)
_LABELS_NAME = re.compile(r"labels?\.\w+|.*(truth|label).*\.txt", re.I)
_Unpack = Callable[[Any], io.BufferedIOBase]
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


def find_files(paths: Iterable[str | Path], report: Report) -> list[Path]:
    """The files named, and the data files under the folders named."""
    files = []
    for path in map(Path, paths):
        if path == STDIN or (path.exists() and not path.is_dir()):
            files.append(path)
        elif path.is_dir():
            files += _data_files(path, report)
        else:
            raise InputError(f"{path}: no such file or folder")
    files.sort(key=lambda file: not _LABELS_NAME.fullmatch(file.name))  # before their users' posts
    sized = all(file != STDIN and file.is_file() for file in files)
    report.bytes_total = report.bytes_read + sum(f.stat().st_size for f in files) if sized else None
    return files


def _data_files(folder: Path, report: Report) -> list[Path]:
    visible = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]
    files = [
        file
        for file in visible
        if _DATA_NAME.fullmatch(file.name) or _LABELS_NAME.fullmatch(file.name)
    ]
    if not files:
        raise InputError(f"{folder}: the folder has no CSV, TSV, JSON, Parquet, xlsx or XML file")
    if others := len(visible) - len(files):
        report.notes["files of other kinds passed over in folders"] += others
    return files


def name_of(path: Path) -> str:
    return "stdin" if path == STDIN else str(path)


@dataclass
class Source:
    """One input being read, with the options to read it by and the report to add to."""

    path: Path
    stream: IO[bytes]
    head: bytes  # its first bytes, which are still to be read from `stream`
    options: ReadOptions
    report: Report

    def __post_init__(self) -> None:
        self.name = name_of(self.path)
        marked = json.detect_encoding(self.head)  # by the byte-order mark
        self.encoding = marked if marked != "utf-8" else self.options.encoding or marked
        self.opening = self.head.decode(self.encoding, "replace")

    def text(self) -> IO[str]:
        return io.TextIOWrapper(self.stream, self.encoding)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats whose index is at their end. The stream may be a pipe, or packed."""
        with TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            yield copy

    def reject(self, place: str, cause: object) -> None:
        self.report.reject(self.name, place, str(cause))


@contextmanager
def open_source(path: Path, options: ReadOptions, report: Report) -> Iterator[Source]:
    """Damage to the file raises RejectedError, since what came before it is still good."""

    def count(total: int) -> None:
        report.bytes_read = start + total

    start = report.bytes_read
    damage: tuple[type[Exception], ...] = (EOFError, gzip.BadGzipFile, zlib.error)
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            stream = io.BufferedReader(_Counted(file, count), HEAD)
            if stream.peek().startswith((_GZIP, _ZSTD)):
                unpack, error = _unpacker(stream.peek())
                damage += (error,)
                _refuse_a_bomb(stream.peek(), unpack, damage)
                counted = _Counted(
                    stack.enter_context(unpack(stream)),
                    lambda total: check_expansion(report.bytes_read - start, total),
                )
                stream = io.BufferedReader(counted, HEAD)
            yield Source(path, stream, stream.peek(), options, report)
    except damage:
        raise RejectedError("the packed file is cut short or damaged") from None
    except UnicodeError:
        raise InputError(f"{name_of(path)}: {wrong_encoding(options)}") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror}") from None


def wrong_encoding(options: ReadOptions) -> str:
    return (
        f"the text is not {options.encoding or 'UTF-8'}; save it as UTF-8, "
        "or name its encoding, such as --encoding cp1252"
    )


def _unpacker(head: bytes) -> tuple[_Unpack, type[Exception]]:
    """What unpacks a stream that begins so, and the error that it raises for damage."""
    if head.startswith(_GZIP):
        return lambda stream: gzip.GzipFile(fileobj=stream), zlib.error
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    # Pushshift's dumps need a long window.
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
    return lambda stream: zstd.ZstdFile(stream, options=options), zstd.ZstdError


def _refuse_a_bomb(head: bytes, unpack: _Unpack, damage: tuple[type[Exception], ...]) -> None:
    """Unpacking the head alone takes a moment. Reading its rows up to the limit takes minutes."""
    total = 0
    with suppress(*damage), unpack(io.BytesIO(head)) as trial:
        while size := len(trial.read1(HEAD)):
            total += size
            check_expansion(len(head), total)


class _Counted(io.RawIOBase):
    """Tells `on_read` how much has been read, and fills each read, so that `peek` does too."""

    def __init__(self, inner: Any, on_read: Callable[[int], None]) -> None:
        self._inner, self._on_read, self._total = inner, on_read, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._inner.readinto(buffer)
        self._total += size
        self._on_read(self._total)
        return size
