"""Where one partition's windows are kept between batches, with the offset that they reflect."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from earlyrisk.errors import EarlyRiskError

OFFSET = b"\xfeoffset"  # no UTF-8 holds this byte, so no user has this name


class StaleError(EarlyRiskError):
    """The store moved under us: it was rolled back, flushed, or written by another owner."""


class Changes(NamedTuple):
    written: Iterable[dict[bytes, bytes]]  # made a few at a time, while they are in the CPU's cache
    deleted: list[bytes]
    new_users: int  # less those deleted


def page_name(user: bytes, page: int) -> bytes:
    return b"\xff%d:%b" % (page, user)


def is_head(name: bytes) -> bool:
    return name[0] < 0xFE


class Store(Protocol):
    """`read` and `commit` raise StaleError unless the store is still at `offset`."""

    offset: int | None  # as last seen; None while the store is empty
    users: int

    def open(self) -> None:
        """Take whatever the store holds now as current."""

    def read(self, names: Sequence[bytes]) -> list[bytes | None]: ...

    def commit(self, offset: int, changes: Changes) -> None:
        """Write all of the changes and the new offset, or nothing."""

    def scan(self, cursor: int) -> tuple[int, Iterable[tuple[bytes, bytes]]]:
        """Some heads, and the cursor for more. It starts and ends at 0."""


class MemoryStore:
    def __init__(self, values: dict[bytes, bytes] | None = None) -> None:
        self._values = {} if values is None else values
        self.open()

    def open(self) -> None:
        self.offset = self._stored_offset()
        self.users = sum(map(is_head, self._values))

    def read(self, names: Sequence[bytes]) -> list[bytes | None]:
        if self._stored_offset() != self.offset:
            raise StaleError
        return list(map(self._values.get, names))

    def commit(self, offset: int, changes: Changes) -> None:
        self.read([])
        for values in changes.written:
            self._values.update(values)
        for name in changes.deleted:
            self._values.pop(name, None)
        self._values[OFFSET] = b"%d" % offset
        self.offset, self.users = offset, self.users + changes.new_users

    def scan(self, cursor: int) -> tuple[int, Iterable[tuple[bytes, bytes]]]:
        return 0, [(name, value) for name, value in self._values.items() if is_head(name)]

    def _stored_offset(self) -> int | None:
        return int(self._values[OFFSET]) if OFFSET in self._values else None


def head_names(store: Store) -> set[bytes]:
    names: set[bytes] = set()
    cursor = None
    while cursor != 0:
        cursor, heads = store.scan(cursor or 0)
        names.update(name for name, _ in heads)
    return names
