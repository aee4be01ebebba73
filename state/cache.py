"""The windows that an engine has in memory: loaded on first use, saved together, dropped together.

Space is handed out from the end of each array, and reclaimed only by `fits_in` and `clear`.
"""

from collections.abc import Iterator

import numpy as np

from earlyrisk.errors import StateError
from earlyrisk.models.compiled import Array, compiled
from earlyrisk.models.packed import Packed, pack_bytes, selected, unpack_bytes
from earlyrisk.models.rows import Rows, copy_of, new_rows
from earlyrisk.models.signals import POST
from earlyrisk.models.times import NEVER
from earlyrisk.state import codec
from earlyrisk.state.names import ABSENT, Names
from earlyrisk.state.records import NEW_USER, USER, Arena, User
from earlyrisk.state.room import full_windows, grown, move_to_room, move_together, room_needed
from earlyrisk.state.store import Changes, Store, page_name, shards_of

_POST_BYTES = POST.itemsize + 4  # with the hash of its id
_WORTH_FREEING = 1 / 16  # of the cache: for less, the windows would be moved again too soon
_VALUES_AT_ONCE = 256


class WindowCache:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.arena = Arena(
            new_rows(USER, 0), new_rows(POST, 0), np.empty(0, np.uint32), np.empty(0, np.uint8)
        )
        self.clear()

    def clear(self) -> None:
        """Forget everything, saved or not."""
        self.names = Names()
        self._posts_used = self._heap_used = 0
        self.arena = self.arena._replace(heap=np.empty(0, np.uint8))  # snapshots keep the old one

    @property
    def bytes_used(self) -> int:
        users = len(self.names) * USER.itemsize + self.names.bytes_used
        return users + self._posts_used * _POST_BYTES + self._heap_used

    def fits_in(self, size: int) -> bool:
        """Whether the windows take at most this many bytes, if need be once moved together."""
        if self.bytes_used <= size:
            return True
        gaps = (self._posts_used - room_needed(self.arena.users[: len(self.names)])) * _POST_BYTES
        if self.bytes_used - gaps > size * (1 - _WORTH_FREEING):
            return False
        self.close_gaps()
        return True

    def close_gaps(self) -> None:
        heap = np.empty_like(self.arena.heap)  # snapshots keep the old one
        in_order = np.argsort(self.arena.users["room"][: len(self.names), 0])
        self._posts_used, self._heap_used = move_together(self.arena, in_order, heap)
        self.arena = self.arena._replace(heap=heap)

    def slots(self, users: Packed) -> tuple[Array, list[bytes]]:
        """Each user's place in `arena.users`, with room for a record for each time it is named.

        Also the users who had to be loaded. They have the last places, in this order.
        """
        slots, loaded = self.names.find(users), []
        if len(absent := (slots == ABSENT).nonzero()[0]):
            self._load(loaded := list(dict.fromkeys(unpack_bytes(selected(users, absent)))))
            slots = self.names.find(users)
        self._make_room(slots, loaded=True)
        return slots, loaded

    def add_to_heap(self, data: Array) -> int:
        start = self._heap_used
        self._heap_used += len(data)
        self.arena = self.arena._replace(heap=grown(self.arena.heap, self._heap_used))
        self.arena.heap[start : self._heap_used] = data
        return start

    def forget(self, slot: int) -> None:
        """Empty a loaded window; the next save deletes it from the store."""
        blank = NEW_USER.copy()
        for kept in ("start", "room", "stored_pages"):
            blank[kept] = self.arena.users[kept][slot]
        blank["changed_from"] = 0
        self.arena.users[slot] = blank[0]

    def save(self, offset: int, now: int) -> None:
        users = self.arena.users[: len(self.names)]
        writes = codec.plan_writes(users)
        written = self._encoded(writes[writes["deletes"] == 0], now)
        deleted = self._names(writes[writes["deletes"] > 0])
        self.store.commit(offset, Changes(written, deleted))
        _mark_saved(users, writes[writes["page"] == codec.HEAD])

    def _names(self, writes: Rows[codec.Write]) -> list[bytes]:
        names = self.names.of(writes["slot"])
        for i in np.flatnonzero(writes["page"] != codec.HEAD).tolist():
            names[i] = page_name(names[i], writes["page"][i])
        return names

    def _encoded(self, writes: Rows[codec.Write], now: int) -> Iterator[dict[bytes, bytes]]:
        names = self._names(writes)
        order = np.argsort(shards_of(names).astype(np.uint8), kind="stable")
        for start in range(0, len(writes), _VALUES_AT_ONCE):
            some = copy_of(writes, chosen := order[start : start + _VALUES_AT_ONCE])
            data = codec.encode(self.arena, some, now).tobytes()
            spans = map(slice, some["start"].tolist(), some["stop"].tolist())
            own_names = map(names.__getitem__, chosen.tolist())
            yield dict(zip(own_names, map(data.__getitem__, spans), strict=True))

    def _load(self, names: list[bytes]) -> None:
        heads = self.store.read(names)
        first, stop = len(self.names), len(self.names) + len(names)
        self.names.add(names)
        self.arena = self.arena._replace(users=grown(self.arena.users, stop))
        users = self.arena.users
        users[first:stop].view(np.uint64).reshape(len(names), -1)[:] = NEW_USER.view(np.uint64)

        slots = first + np.flatnonzero([head is not None for head in heads])
        if not len(slots):
            return
        values = self._packed([head for head in heads if head is not None])
        records_at = np.empty(len(slots), np.int64)
        if (damaged := codec.decode_counts(users, slots, values, records_at)) >= 0:
            raise self._damaged(values, damaged)
        self._make_room(slots, loaded=False)
        self._decode(slots, np.full(len(slots), codec.HEAD), values, records_at)

        ranges = users["stored_pages"][slots]
        paged = slots[ranges[:, 0] < ranges[:, 1]].tolist()
        if pages := [(s, page) for s in paged for page in range(*users["stored_pages"][s])]:
            found = self.store.read([page_name(names[slot - first], page) for slot, page in pages])
            slots, numbers = np.array(pages).T.copy()
            values = self._packed([value or b"" for value in found])
            self._decode(slots, numbers, values, values.bounds + codec.PREFIX_BYTES)

    def _packed(self, values: list[bytes]) -> Packed:
        packed = pack_bytes([*values, codec.PADDING])
        if (ragged := np.flatnonzero(packed.bounds % 8)).size:
            raise self._damaged(packed, ragged[0] - 1)
        return packed

    def _decode(self, slots: Array, pages: Array, values: Packed, records_at: Array) -> None:
        heap = grown(self.arena.heap, self._heap_used + len(values.data))
        self.arena = self.arena._replace(heap=heap)
        free = codec.decode_records(self.arena, slots, pages, values, records_at, self._heap_used)
        if free < 0:
            raise self._damaged(values, ~free)
        self._heap_used = free

    def _damaged(self, values: Packed, index: int) -> StateError:
        self.clear()
        value = values.data[values.bounds[index] : values.bounds[index + 1]]
        version = int.from_bytes(value[:8].tobytes(), "little")
        cause = (
            f"has the unknown format {version}" if codec.FORMAT < version < 256 else "is damaged"
        )
        return StateError(
            f"a user's stored state {cause}; run the release that wrote it, "
            "or rebuild the windows from Kafka with `earlyrisk reset --windows`"
        )

    def _make_room(self, slots: Array, loaded: bool) -> None:
        users, posts, id_hashes, heap = self.arena
        full, needed = full_windows(users, slots)
        stop = self._posts_used + needed
        self.arena = Arena(users, grown(posts, stop), grown(id_hashes, stop), heap)
        move_to_room(self.arena, full, self._posts_used, loaded)
        self._posts_used = stop


@compiled
def _mark_saved(users: Rows[User], heads: Rows[codec.Write]) -> None:
    for head in heads:
        user = users[head.slot]
        user.stored_pages[0], user.stored_pages[1] = codec.page_range(user.first, user.records)
        user.changed_from = NEVER
