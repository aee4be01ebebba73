"""The data folder: what is in it, who may read it, and which home it belongs to."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from earlyrisk.errors import InputError, StateError

FORMAT = 1
Kind = Literal["embedded", "kafka"]


class Label(Struct):
    format: int
    home: Kind
    secret_key: str  # signs sessions


class Status(Struct):
    """Of the `serve` that is running, or that ran last."""

    failures: dict[str, str] = {}  # by a job's name, why its last try failed
    is_telling: bool = False  # whether it has anywhere to send notices


class _Format(Struct):
    format: int


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.label_file = self.path / "earlyrisk.json"
        self.log = self.path / "log.sqlite3"
        self.cases = self.path / "cases.sqlite3"
        self._status_file = self.path / "status.json"

    def model_file(self, model_id: str) -> Path:
        return self.path / f"{model_id}.model"

    def private_files(self) -> list[Path]:
        return [self.label_file, *self.path.glob("*.sqlite3*")]

    def label(self) -> Label | None:
        """None if the folder has not been used."""
        try:
            stored = self.label_file.read_bytes()
            if (found := msgspec.json.decode(stored, type=_Format).format) != FORMAT:
                raise StateError(
                    f"{self.path} has the unknown format {found}; run the release that wrote it"
                )
            return msgspec.json.decode(stored, type=Label)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError:
            raise StateError(f"{self.label_file} is damaged; restore it from a backup") from None

    def prepare(self, home: Kind) -> Label:
        """Make the folder if it is new. Consent lives in one home, so the other is refused."""
        if (label := self.label()) is None:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            with self._locked(self.path, wait=True):
                label = self.label() or self.relabel(Label(FORMAT, home, secrets.token_urlsafe(48)))
        if label.home == "embedded" != home:
            raise InputError(
                f"{self.path} holds a log of its own; leave out --kafka and EARLYRISK_KAFKA, "
                "or move it with `earlyrisk move-to-kafka`"
            )
        if label.home != home:
            raise InputError(f"the log of {self.path} is in Kafka; give --kafka or EARLYRISK_KAFKA")
        return label

    def relabel(self, label: Label) -> Label:
        _replace(self.label_file, label)
        return label

    def used_label(self) -> Label:
        if (label := self.label()) is None:
            raise self.never_served()
        return label

    def never_served(self) -> InputError:
        return InputError(f"`earlyrisk serve` has not run on {self.path}; check --data")

    def status(self) -> Status:
        try:
            return msgspec.json.decode(self._status_file.read_bytes(), type=Status)
        except FileNotFoundError:
            return Status()

    def write_status(self, status: Status) -> None:
        _replace(self._status_file, status)

    @contextmanager
    def served(self) -> Iterator[None]:
        """Held by one process at a time. The system lets go of it however that process ends."""
        with self._locked(private_file(self.path / "serve.lock"), wait=False):
            yield

    def is_served(self) -> bool:
        try:
            with self.served():
                return False
        except InputError:
            return True

    @contextmanager
    def _locked(self, path: Path, wait: bool) -> Iterator[None]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                raise InputError(
                    f"`earlyrisk serve` is already running on {self.path}; stop that one first"
                ) from None
            yield
        finally:
            os.close(descriptor)


def _replace(path: Path, content: Struct) -> None:
    draft = private_file(path.with_suffix(".new"))
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(content))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def private_file(path: Path) -> Path:
    """Only its owner may read it. SQLite gives a database's side files the same mode."""
    if not path.exists():  # closing any descriptor of a database would drop SQLite's locks on it
        path.touch(0o600)
    return path
