"""Room in the arena's arrays for the records that a batch will add."""

import numpy as np

from earlyrisk.models.compiled import Array, Row, compiled, inlined
from earlyrisk.state.records import Arena

_LEAST_BYTES = 128 << 20  # memory costs nothing until it is written, and growing means a copy


def grown(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.empty(max(2 * size, _LEAST_BYTES // array.itemsize), array.dtype)
    larger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return larger


@inlined
def _new_room(user: Row, records: int) -> int:
    """0 if the user's room will do. It keeps some to spare, so that moves are rare."""
    fits = records + records // 8 <= user.room[1] - user.room[0]
    return 0 if fits else records + records // 4 + 4


@compiled
def room_needed(users: Array, slots: Array) -> int:
    """Count each user's incoming records, for `move_to_room` to act on."""
    for slot in slots:
        users[slot].incoming += 1
    needed = 0
    for slot in slots:
        user = users[slot]
        if user.incoming > 0:
            is_full = user.start + user.size + user.incoming > user.room[1]
            needed += is_full * _new_room(user, user.size + user.incoming)
            user.incoming *= -is_full  # negative once counted
    return needed


@compiled
def move_to_room(arena: Arena, slots: Array, free: int, loaded: bool) -> int:
    """Move full windows to the front of their room, or to a new one from `free` on."""
    users, posts, prints, _ = arena
    for slot in slots:
        user = users[slot]
        if user.incoming:
            size = _new_room(user, user.size - user.incoming)
            if size:
                user.room[0], user.room[1] = free, free + size
                free += size
            to = user.room[0]
            for i in range(user.size if loaded else 0):
                posts[to + i], prints[to + i] = posts[user.start + i], prints[user.start + i]
            user.start, user.incoming = to, 0
    return free
