"""A window's bytes: a head, and for a long window pages, so that a post rewrites little.

Records are numbered from the user's first ever. Each full run of PAGE numbers is a page; the head
holds the running counts and the records before and after the pages. A value is 64-bit words:

    FORMAT | checksum | counts (head only) | a mask for each record | records | ids and images

A record keeps only the words that differ from the record before, as its 16-bit mask tells.
"""

import struct
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.packed import Packed, copy_span
from earlyrisk.models.rows import Int64, Row, Rows, dtype_of
from earlyrisk.models.times import LONG_AGO, NEVER
from earlyrisk.models.vectors import prefetch
from earlyrisk.state.records import MAX_POSTS, POST_WORDS, USER, USER_WORDS, Arena, User
from earlyrisk.state.store import page_name
from earlyrisk.state.window import extra_size, id_hash

FORMAT = 2
PAGE = 64
HEAD = -1  # in place of a page number
_PREFIX = 2
_STRIDE, _USER_STRIDE = POST_WORDS + 1, USER.itemsize // 8

if POST_WORDS > 16:
    raise TypeError("the signals store more of a post than the 128 bytes that a mask can cover")

# In a head: the format, `saved_at`, `first`, `end` and `records`, whatever the signals are.
_SUMMARY = struct.Struct("<q8x4q")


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
def _checksum(words: Array, start: int, stop: int) -> np.uint64:
    total = np.uint64(stop - start)
    for i in range(start + _PREFIX, stop):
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
    user_words, post_words = users.view(np.uint64), posts.view(np.uint64)
    for write in writes:  # they lie all over memory, and waiting for each would take longest
        prefetch(users, write.slot)
    most = 0
    for write in writes:
        start, count, before, skipped = _extent(users[write.slot], write.page)
        most += _PREFIX + USER_WORDS + 2 + count * _STRIDE
        for i in range(count):
            place = start + i + (skipped if i >= before else 0)
            prefetch(posts, place)
            prefetch(heap, posts[place].extra)
            most += extra_size(posts[place]) // 8 + 1
    words = np.empty(most, np.uint64)
    masks, data = words.view(np.uint16), words.view(np.uint8)

    at = 0
    for write in writes:
        user, first_word = users[write.slot], at
        at += _PREFIX
        if write.page == HEAD:
            user.saved_at = now
            sums = write.slot * _USER_STRIDE
            at = copy_span(user_words, sums, sums + USER_WORDS, words, at)
        start, count, before, skipped = _extent(user, write.page)
        mask_at = 4 * at
        words[at + count // 4] = 0
        at += (count + 3) // 4
        previous = 0
        for i in range(count):
            own, mask = (start + i + (skipped if i >= before else 0)) * _STRIDE, 0
            for word in range(POST_WORDS):
                words[np.uint64(at)] = value = post_words[np.uint64(own + word)]
                differs = value != (post_words[np.uint64(previous + word)] if i else np.uint64(0))
                mask |= differs << word
                at += differs
            masks[mask_at + i], previous = mask, own
        byte = 8 * at
        for i in range(count):
            post = posts[start + i + (skipped if i >= before else 0)]
            byte = copy_span(heap, post.extra, post.extra + extra_size(post), data, byte)
        at = (byte + 7) // 8
        data[byte : 8 * at] = 0
        words[first_word], words[first_word + 1] = FORMAT, _checksum(words, first_word, at)
        write.start, write.stop = 8 * first_word, 8 * at
    return data[: 8 * at]


@inlined
def _is_whole(words: Array, start: int, stop: int, least: int) -> bool:
    return bool(
        stop - start >= _PREFIX + least
        and words[start] == FORMAT
        and words[start + 1] == _checksum(words, start, stop)
    )


@compiled
def decode_counts(users: Rows[User], slots: Array, heads: Packed) -> int:
    """Read each head's counts. Returns the index of the first damaged head, or -1."""
    words, user_words = heads.data.view(np.uint64), users.view(np.uint64)
    for i, slot in enumerate(slots):
        start, user = heads.bounds[i] // 8, users[slot]
        if not _is_whole(words, start, heads.bounds[i + 1] // 8, USER_WORDS):
            return i
        sums = start + _PREFIX
        copy_span(words, sums, sums + USER_WORDS, user_words, slot * _USER_STRIDE)
        if not (0 <= user.records <= MAX_POSTS and 0 <= user.first < NEVER):
            return i
        user.stored_pages[0], user.stored_pages[1] = page_range(user.first, user.records)
    return -1


@compiled
def decode_records(arena: Arena, slots: Array, pages: Array, values: Packed, free: int) -> int:
    """Read the records of heads or pages, putting ids and images in the heap from `free`.

    Returns where the heap is free after that, or `~index` of the first damaged value.
    """
    users, posts, id_hashes, heap = arena
    data, bounds = values
    words, masks, post_words = data.view(np.uint64), data.view(np.uint16), posts.view(np.uint64)
    for index, slot in enumerate(slots):
        at, stop = bounds[index] // 8, bounds[index + 1] // 8
        if pages[index] != HEAD and not _is_whole(words, at, stop, 0):
            return ~index
        at += _PREFIX + (USER_WORDS if pages[index] == HEAD else 0)
        start, count, before, skipped = _extent(users[slot], pages[index])
        mask_at = 4 * at
        at += (count + 3) // 4
        if at > stop:
            return ~index
        previous = 0
        for i in range(count):
            own, mask = (start + i + (skipped if i >= before else 0)) * _STRIDE, masks[mask_at + i]
            for word in range(POST_WORDS):
                differs, given = mask >> word & 1, words[np.uint64(min(at, stop - 1))]
                kept = post_words[np.uint64(previous + word)] if i else np.uint64(0)
                post_words[np.uint64(own + word)] = kept ^ (kept ^ given) * np.uint64(differs)
                at += differs
            previous = own
        byte, first_byte = 8 * at, 8 * at
        for i in range(count):
            place = start + i + (skipped if i >= before else 0)
            post = posts[place]
            if post.hour >= 24 or post.id_size < 0 or byte + extra_size(post) > 8 * stop:
                return ~index
            post.extra = free + byte - first_byte
            copy_span(data, byte, byte + extra_size(post), heap, post.extra)
            byte += extra_size(post)
            id_hashes[place] = np.uint32(id_hash(post, heap))
        free += byte - first_byte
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
