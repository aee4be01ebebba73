"""A user's window: their records of the 28 days up to their newest post, by (time, id).

The caller has made room for one more record. What ends up in the window depends on which events
have come, and not on their order.
"""

import numpy as np

from earlyrisk.models.compiled import Array, Row, compiled, inlined
from earlyrisk.state.counts import tally
from earlyrisk.state.records import MAX_POSTS, VISUAL_BYTES, WINDOW

ADDED, EDITED, DUPLICATE, LATE, DELETED = range(5)
CHANGES = ("added", "edited", "duplicate", "late", "deleted")


@inlined
def extra_size(post: Row) -> int:
    return int(post.id_size) + (VISUAL_BYTES if post.images > 0 else 0)


@inlined
def fingerprint(post: Row, heap: Array) -> np.uint32:
    hashed = np.uint32(0x811C9DC5)
    for i in range(post.extra, post.extra + post.id_size):
        hashed = np.uint32((hashed ^ heap[i]) * np.uint32(0x01000193))
    return hashed


@inlined
def _compare_ids(first: Row, second: Row, heap: Array) -> int:
    for i in range(min(first.id_size, second.id_size)):
        own, other = heap[first.extra + i], heap[second.extra + i]
        if own != other:
            return 1 if own > other else -1
    return int(first.id_size - second.id_size)


@inlined
def _find(user: Row, posts: Array, prints: Array, heap: Array, post: Row, own: np.uint32) -> int:
    """Where the window has this id, or -1."""
    matches = False
    for i in range(np.uint64(user.start), np.uint64(user.start + user.size)):
        matches |= prints[i] == own  # unsigned and with no early exit, so that it vectorises
    if matches:
        for i in range(user.start + user.size - 1, user.start - 1, -1):
            if prints[i] == own and _compare_ids(posts[i], post, heap) == 0:
                return i
    return -1


@compiled
def _is_same(posts: Array, at: int, incoming: Array, i: int, heap: Array) -> bool:
    old, new = posts[at : at + 1].view(np.uint64), incoming[i : i + 1].view(np.uint64)
    for word in range(len(old) - 1):
        if old[word] != new[word]:
            return False
    for byte in range(extra_size(incoming[i])):
        if heap[posts[at].extra + byte] != heap[incoming[i].extra + byte]:
            return False
    return True


@inlined
def _touch(user: Row, at: int) -> None:
    user.changed_from = min(user.changed_from, user.first + at - user.start)


@inlined
def _expire(user: Row, posts: Array, heap: Array) -> None:
    while user.size > MAX_POSTS or (user.size and posts[user.start].at <= user.end - WINDOW):
        tally(user, posts, heap, user.start, user.start + user.size, user.start, -1)
        user.start += 1
        user.first += 1
        user.size -= 1


@compiled
def _remove(user: Row, posts: Array, prints: Array, heap: Array, at: int) -> None:
    tally(user, posts, heap, user.start, user.start + user.size, at, -1)
    user.size -= 1
    for i in range(at, user.start + user.size):
        posts[i], prints[i] = posts[i + 1], prints[i + 1]
    _touch(user, at)


@inlined
def _insert(user: Row, posts: Array, prints: Array, heap: Array, post: Row, own: np.uint32) -> None:
    at = user.start + user.size
    while at > user.start and (
        posts[at - 1].at > post.at
        or (posts[at - 1].at == post.at and _compare_ids(posts[at - 1], post, heap) > 0)
    ):
        posts[at], prints[at] = posts[at - 1], prints[at - 1]
        at -= 1
    posts[at], prints[at] = post, own
    user.size += 1
    tally(user, posts, heap, user.start, user.start + user.size, at, 1)
    _touch(user, at)


@compiled
def apply(user: Row, posts: Array, prints: Array, heap: Array, incoming: Array, i: int) -> int:
    """Put the post or deletion `incoming[i]` in the window, and say what that changed."""
    post = incoming[i]
    if not post.deleted and post.at > user.end:
        # Even a deleted or outdated post moves the end, as it would have had it come first.
        user.end = post.at
        _touch(user, user.start + user.size)
        _expire(user, posts, heap)

    own = fingerprint(post, heap)
    known = _find(user, posts, prints, heap, post, own)
    if known >= 0:
        old = posts[known]
        if post.deleted:
            post.at = max(post.at, old.at)  # the mark must last as long as its post would
        elif old.deleted or post.edited_at < old.edited_at:
            return DUPLICATE
        if _is_same(posts, known, incoming, i, heap):
            return DUPLICATE
        _remove(user, posts, prints, heap, known)
    elif post.at <= user.end - WINDOW or (
        user.size == MAX_POSTS and post.at < posts[user.start].at
    ):
        return LATE

    _insert(user, posts, prints, heap, post, own)
    _expire(user, posts, heap)
    return DELETED if post.deleted else EDITED if known >= 0 else ADDED
