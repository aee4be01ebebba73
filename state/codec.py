"""A window's bytes: a head, and for a long window pages, so that a post rewrites little.

Records are numbered from the user's first ever. Each full run of PAGE numbers is a page; the head
holds the running counts and the records before and after the pages. A value is whole 64-bit words:

    FORMAT | checksum | summary and counts (head only) | records | ids and images

The counts keep only their bytes that are not zero, and a record those that differ from the record
before. All that follows the summary belongs to one generation, and may change with it.
"""

import struct
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.packed import Packed, copy_span
from earlyrisk.models.rows import Int64, Row, Rows, dtype_of
from earlyrisk.models.signals import POST
from earlyrisk.models.times import LONG_AGO, NEVER
from earlyrisk.models.vectors import prefetch
from earlyrisk.state.differences import differences
from earlyrisk.state.records import (
    MAX_POSTS,
    STORED_OF_POST,
    STORED_OF_USER,
    USER,
    Arena,
    Posts,
    User,
)
from earlyrisk.state.store import page_name
from earlyrisk.state.window import extra_size, id_hash

FORMAT = 2
PAGE = 64
HEAD = -1  # in place of a page number
PREFIX_BYTES = 16  # FORMAT and the checksum

# In a head: the format, `saved_at`, `first`, `end` and `records`, whatever the signals are.
_SUMMARY = struct.Struct("<q8x4q")
_SUMMARY_ENDS, _SUMMARY_BYTES = _SUMMARY.size, _SUMMARY.size - PREFIX_BYTES

_POST_BYTES, _USER_BYTES = POST.itemsize, USER.itemsize
_store_post, _restore_post, _POST_REACH = differences(STORED_OF_POST)
_store_counts, _restore_counts, _COUNTS_REACH = differences(STORED_OF_USER - _SUMMARY_BYTES)
PADDING = bytes(8 * (max(_POST_REACH, _COUNTS_REACH) // 8 + 1))  # follows the values to be decoded


class Write(Row):
    slot: Int64
    page: Int64
    deletes: Int64
    start: Int64  # of its bytes, once encoded
    stop: Int64


_WRITE = dtype_of(Write)


@inlined
def page_range(first: int, records: int) -> tuple[int, int]:
    low = (first + PAGE - 1) // PAGE
    return low, max(low, (first + records) // PAGE)


@inlined
def _extent(user: User, page: int) -> tuple[int, int, int, int]:
    """The value's records are `count` from `start`, with `skipped` left out after `before`."""
    if page != HEAD:
        return user.start + page * PAGE - user.first, PAGE, PAGE, 0
    low, high = page_range(user.first, user.records)
    skipped = (high - low) * PAGE
    return user.start, user.records - skipped, low * PAGE - user.first, skipped


@inlined
def _place(start: int, before: int, skipped: int, i: int) -> int:
    """Where record `i` of such an extent is."""
    return start + i + (skipped if i >= before else 0)


@inlined
def _prefetch_records(posts: Posts, user: User, page: int) -> None:
    start, count, before, skipped = _extent(user, page)
    for i in range(count):
        prefetch(posts, _place(start, before, skipped, i))


@inlined
def _checksum(words: Array, start: int, stop: int) -> np.uint64:
    total = np.uint64(stop - start)
    for i in range(start + PREFIX_BYTES // 8, stop):
        # The terms do not depend on one another, so they are computed side by side.
        term = (words[np.uint64(i)] + np.uint64(i - start)) * np.uint64(0x9E3779B97F4A7C15)
        total += term ^ (term >> np.uint64(29))
    return total


@compiled
def plan_writes(users: Rows[User]) -> Rows[Write]:
    """Every value that differs from the store's."""
    most = 0
    for user in users:
        if user.changed_from != NEVER:
            most += 1 + user.records // PAGE + user.stored_pages[1] - user.stored_pages[0]
    writes: Rows[Write] = np.zeros(most, _WRITE)  # type: ignore[assignment]
    count = 0
    for slot, user in enumerate(users):
        if user.changed_from == NEVER:
            continue
        low, high = page_range(user.first, user.records)
        stored_low, stored_high = user.stored_pages
        writes[count].slot, writes[count].page = slot, HEAD
        writes[count].deletes = not user.records and user.end == LONG_AGO
        count += 1
        for page in range(low, high):
            if (page + 1) * PAGE > user.changed_from or not stored_low <= page < stored_high:
                writes[count].slot, writes[count].page = slot, page
                count += 1
        for page in range(stored_low, stored_high):
            if not low <= page < high:
                writes[count].slot, writes[count].page, writes[count].deletes = slot, page, True
                count += 1
    return writes[:count]


@compiled
def encode(arena: Arena, writes: Rows[Write], now: int) -> Array:
    """The bytes of values to be written, whose places it notes in `writes`."""
    users, posts, _, heap = arena
    user_bytes, post_bytes = users.view(np.uint8), posts.view(np.uint8)
    for write in writes:  # they lie all over memory, and waiting for each would take longest
        prefetch(users, write.slot)
    for write in writes:
        _prefetch_records(posts, users[write.slot], write.page)
    most = 0
    for write in writes:
        start, count, before, skipped = _extent(users[write.slot], write.page)
        most += _SUMMARY_ENDS + _COUNTS_REACH + count * _POST_REACH
        for i in range(count):
            place = _place(start, before, skipped, i)
            prefetch(heap, posts[place].extra)
            most += extra_size(posts[place])
    words = np.empty(most // 8 + 1, np.uint64)
    data = words.view(np.uint8)

    at = 0
    for write in writes:
        user, write.start = users[write.slot], at
        at += PREFIX_BYTES
        if write.page == HEAD:
            user.saved_at, own = now, write.slot * _USER_BYTES
            at = copy_span(user_bytes, own, own + _SUMMARY_BYTES, data, at)
            at = _store_counts(user_bytes, own + _SUMMARY_BYTES, -1, data, at)
        start, count, before, skipped = _extent(user, write.page)
        previous = -1
        for i in range(count):
            own = _place(start, before, skipped, i) * _POST_BYTES
            at, previous = _store_post(post_bytes, own, previous, data, at), own
        for i in range(count):
            post = posts[_place(start, before, skipped, i)]
            at = copy_span(heap, post.extra, post.extra + extra_size(post), data, at)
        while at % 8:
            data[at], at = 0, at + 1
        first, write.stop = write.start // 8, at
        words[first], words[first + 1] = FORMAT, _checksum(words, first, at // 8)
    return data[:at]


@inlined
def _is_whole(words: Array, start: int, stop: int, least: int) -> bool:
    """Whether the bytes from `start` to `stop` are a value, and at least this many."""
    return bool(
        stop - start >= least
        and words[start // 8] == FORMAT
        and words[start // 8 + 1] == _checksum(words, start // 8, stop // 8)
    )


@compiled
def decode_counts(users: Rows[User], slots: Array, heads: Packed, records_at: Array) -> int:
    """Read each head's counts, and note where its records are.

    Returns the index of the first damaged head, or -1.
    """
    (data, bounds), user_bytes = heads, users.view(np.uint8)
    words = data.view(np.uint64)
    for i, slot in enumerate(slots):
        if not _is_whole(words, bounds[i], bounds[i + 1], _SUMMARY_ENDS):
            return i
        user, counts_at = users[slot], bounds[i] + _SUMMARY_ENDS
        own = copy_span(data, counts_at - _SUMMARY_BYTES, counts_at, user_bytes, slot * _USER_BYTES)
        records_at[i] = _restore_counts(user_bytes, own, -1, data, counts_at)
        is_possible = 0 <= user.records <= MAX_POSTS and 0 <= user.first < NEVER
        if not is_possible or records_at[i] > bounds[i + 1]:
            return i
        user.stored_pages[0], user.stored_pages[1] = page_range(user.first, user.records)
    return -1


@compiled
def decode_records(
    arena: Arena, slots: Array, pages: Array, values: Packed, records_at: Array, free: int
) -> int:
    """Read the records of heads or pages, putting ids and images in the heap from `free`.

    Returns where the heap is free after that, or `~index` of the first damaged value.
    """
    users, posts, id_hashes, heap = arena
    (data, bounds), post_bytes = values, posts.view(np.uint8)
    words = data.view(np.uint64)
    for index, slot in enumerate(slots):
        if index + 1 < len(slots):
            _prefetch_records(posts, users[int(slots[index + 1])], pages[index + 1])
        at, stop = records_at[index], bounds[index + 1]
        if pages[index] != HEAD and not _is_whole(words, bounds[index], stop, PREFIX_BYTES):
            return ~index
        start, count, before, skipped = _extent(users[slot], pages[index])
        previous = -1
        for i in range(count):
            own = _place(start, before, skipped, i) * _POST_BYTES
            at, previous = _restore_post(post_bytes, own, previous, data, at), own
            if at > stop:
                return ~index
        for i in range(count):
            place = _place(start, before, skipped, i)
            post = posts[place]
            if post.hour >= 24 or post.id_size < 0 or at + extra_size(post) > stop:
                return ~index
            post.extra, free = free, copy_span(data, at, at + extra_size(post), heap, free)
            at += extra_size(post)
            id_hashes[place] = np.uint32(id_hash(post, heap))
    return free


class Summary(NamedTuple):
    """What can be told of a head that any model wrote."""

    saved_at: int = 0  # epoch seconds
    end: int = LONG_AGO
    pages: range = range(0)

    def names(self, user: bytes) -> list[bytes]:
        """Of all that a store holds for this user."""
        return [user, *(page_name(user, page) for page in self.pages)]


def summary_of(head: bytes) -> Summary:
    """A damaged head reads as an old and empty window."""
    if len(head) < _SUMMARY.size:
        return Summary()
    version, saved_at, first, end, records = _SUMMARY.unpack_from(head)
    if not (version == FORMAT and 0 <= records <= MAX_POSTS and 0 <= first < NEVER):
        return Summary()
    return Summary(saved_at, end, range(*page_range(first, records)))
