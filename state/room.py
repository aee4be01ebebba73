"""Room in the arena's arrays for the records that a batch will add."""

from typing import TypeVar, cast

import numpy as np

from earlyrisk.models.compiled import Array, borrowing, compiled, inlined
from earlyrisk.models.packed import copy_span
from earlyrisk.models.rows import Rows
from earlyrisk.models.vectors import prefetch
from earlyrisk.state.records import Arena, Posts, User
from earlyrisk.state.window import extra_size

_Array = TypeVar("_Array", bound=Array)
# Memory costs nothing until it is written to, but a copy takes time and needs the room twice.
_SIZES = (1 << 20, 16 << 20, 512 << 20)


def grown(array: _Array, size: int) -> _Array:
    if size <= len(array):
        return array
    needed = size * array.itemsize
    ample = next((each for each in _SIZES if each >= needed), 2 * needed)
    larger = np.empty(ample // array.itemsize, array.dtype)
    larger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return cast(_Array, larger)


@inlined
def _room_for(records: int) -> int:
    return records + records // 4 + 4


@inlined
def _new_room(user: User, records: int) -> int:
    """0 if the user's room will do. It keeps some to spare, so that moves are rare.

    A window that has outgrown one room is likely to go on growing.
    """
    room = user.room[1] - user.room[0]
    return 0 if records + records // 8 <= room else int(max(_room_for(records), 2 * room + 4))


@compiled
def full_windows(users: Rows[User], slots: Array) -> tuple[Array, int]:
    """A row of slot and new room for each user whose incoming records do not fit, and the total."""
    for slot in slots:
        users[slot].incoming += 1
    full, needed = np.empty((len(slots), 2), np.int64), 0
    count = 0
    for slot in slots:
        user = users[slot]
        if user.start + user.records + user.incoming > user.room[1] and user.incoming:
            full[count, 0], full[count, 1] = slot, _new_room(user, user.records + user.incoming)
            needed += full[count, 1]
            count += 1
        user.incoming = 0
    return full[:count], needed


@borrowing
def move_to_room(arena: Arena, full: Array, free: int, loaded: bool) -> None:
    """Move full windows to the front of their room, or to a new one from `free` on."""
    users, posts, id_hashes, _ = arena
    for row in range(len(full)):
        if loaded and row + 1 < len(full):
            following = users[int(full[row + 1, 0])]
            for at in range(following.room[0], following.start + following.records):
                prefetch(posts, at)
        user, size = users[int(full[row, 0])], full[row, 1]
        if size:
            user.room[0], user.room[1] = free, free + size
            free += size
        _move_to_front(user, posts, id_hashes, user.records if loaded else 0)


@inlined
def _move_to_front(user: User, posts: Posts, id_hashes: Array, records: int) -> None:
    to = user.room[0]
    for i in range(records):
        posts[to + i], id_hashes[to + i] = posts[user.start + i], id_hashes[user.start + i]
    user.start = to


@inlined
def _room_kept(user: User) -> int:
    return int(min(user.room[1] - user.room[0], _room_for(user.records)))


@borrowing
def room_needed(users: Rows[User]) -> int:
    """How many records' room `move_together` would leave."""
    needed = 0
    for user in users:
        needed += _room_kept(user)
    return needed


@compiled
def move_together(arena: Arena, slots: Array, new_heap: Array) -> tuple[int, int]:
    """Move the windows together, and their ids to `new_heap`. Returns how much of each is used.

    `slots` are in the order of their rooms.
    """
    users, posts, id_hashes, heap = arena
    free = heap_free = 0
    for slot in slots:
        user = users[slot]
        user.room[0], user.room[1] = free, free + _room_kept(user)
        free = user.room[1]
        _move_to_front(user, posts, id_hashes, user.records)
        for post in posts[user.start : user.start + user.records]:
            start, post.extra = post.extra, heap_free
            heap_free = copy_span(heap, start, start + extra_size(post), new_heap, heap_free)
    return free, heap_free
