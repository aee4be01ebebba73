"""Files to open, unpacked streams."""

import gzip
import io
import json
import os
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.readers.folders import ARCHIVE_DAMAGE, Folder
from earlyrisk.readers.limits import check_expansion
from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.pipes import Pipe
from earlyrisk.readers.report import Report

STDIN = Path("-")
HEAD = 1 << 18

_Unpack = Callable[[Any], io.BufferedIOBase]
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


class NoPostsError(InputError):
    """A file holds nothing to read. That stops the command only if the user named the file."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.cause = cause


class File(NamedTuple):
    path: Path
    folder: Folder  # opens it
    facts: dict[str, Any]  # what the other files of its export say, such as whose it is
    is_named: bool = True  # by the user, and not found in a folder


def name_of(path: Path) -> str:
    return "stdin" if path == STDIN else str(path)


@dataclass
class Source:
    """One input being read, with the options to read it by and the report to add to."""

    path: Path
    stream: Any
    head: bytes  # its first bytes, which are still to be read from `stream`
    options: ReadOptions
    report: Report
    facts: dict[str, Any] = field(default_factory=dict)
    pipe: Pipe | None = None
    on_disk: bool = False  # whether `path` holds just what `stream` gives
    position: Callable[[], int] = int  # about how many bytes `stream` has given

    def __post_init__(self) -> None:
        self.name = name_of(self.path)
        marked = json.detect_encoding(self.head)  # by the byte-order mark
        self.encoding = marked if marked != "utf-8" else self.options.encoding or marked
        self.opening = self.head.decode(self.encoding, "replace")

    @property
    def is_live(self) -> bool:
        """Whether more input may be long in coming, so that nothing should be held back."""
        return self.pipe is not None and self.pipe.is_slow

    def text(self) -> IO[str]:
        return io.TextIOWrapper(self.stream, self.encoding)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats whose index is at their end. The stream may be a pipe, or packed."""
        with self.path.open("rb") if self.on_disk else TemporaryFile() as file:
            if not self.on_disk:
                shutil.copyfileobj(self.stream, file)
                file.seek(0)
            yield file

    def reject(self, place: str, cause: object) -> None:
        self.report.reject(self.name, place, str(cause))

    def pass_over(self, kind: object, count: int = 1) -> None:
        self.report.pass_over(kind, count)


@contextmanager
def open_source(file: File, options: ReadOptions, report: Report) -> Iterator[Source]:
    """Damage to the file raises RejectedError, since what came before it is still good."""

    path, packed = file.path, 0

    def count(total: int) -> None:
        nonlocal packed
        if file.folder.members is None:
            report.bytes_read += total - packed
        packed = total

    damage: tuple[type[Exception], ...] = (gzip.BadGzipFile, *ARCHIVE_DAMAGE)
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if path == STDIN else stack.enter_context(file.folder.open(path))
            pipe = _pipe(raw)
            stream = io.BufferedReader(_Counted(pipe or raw, count), HEAD)
            on_disk = not (pipe or path == STDIN or file.folder.members)
            if stream.peek().startswith((_GZIP, _ZSTD)):
                unpack, error = _unpacker(stream.peek())
                damage += (error,)
                _refuse_a_bomb(stream.peek(), unpack, damage)
                unpacked = stack.enter_context(unpack(stream))
                counted = _Counted(unpacked, lambda total: check_expansion(packed, total))
                stream, on_disk = io.BufferedReader(counted, HEAD), False
            head, position = stream.peek(), stream.raw.tell
            yield Source(path, stream, head, options, report, file.facts, pipe, on_disk, position)
    except damage:
        raise RejectedError("the packed file is cut short or damaged") from None
    except UnicodeError:
        raise InputError(f"{name_of(path)}: {wrong_encoding(options)}") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror or 'it cannot be read'}") from None


def _pipe(file: IO[bytes]) -> Pipe | None:
    try:
        descriptor = file.fileno()
    except (io.UnsupportedOperation, AttributeError):  # it is in memory, or in an archive
        return None
    return None if stat.S_ISREG(os.fstat(descriptor).st_mode) else Pipe(descriptor)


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
    """Tells `on_read` how much has been read."""

    def __init__(self, inner: Any, on_read: Callable[[int], None]) -> None:
        self._inner, self._on_read, self._total = inner, on_read, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._total

    def readinto(self, buffer: Any) -> int:
        size: int = self._inner.readinto(buffer)
        self._total += size
        self._on_read(self._total)
        return size
