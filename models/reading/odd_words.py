"""A compiled search for the few words that may be disguised, and for where a repost begins."""

import re
from functools import lru_cache
from itertools import product
from string import ascii_letters, digits

import numpy as np

from earlyrisk.models.compiled import Array, borrowing, compiled, inlined, tabulated
from earlyrisk.models.packed import Packed, pack_bytes, spliced
from earlyrisk.models.reading.spelling import LONGEST, usual_spelling

# The kinds of character, and a specimen of each. Those from _LETTER on can be part of a word.
_OTHER, _SPACE, _COLON, _LETTER, _STAND_IN, _JOINER, _STAR, _AT = range(8)
_SPECIMENS = ", :a1.*@"
_MEMBERS = {
    _SPACE: b" \n",
    _COLON: b":",
    _LETTER: ascii_letters.encode(),
    _STAND_IN: f"{digits}$".encode() + b"\xce\xcf\xd0\xd1",  # how Greek and Cyrillic letters start
    _JOINER: b"-._/\\|+~!",
    _STAR: b"*",
    _AT: b"@",
}
_KINDS = np.array(
    [next((kind for kind in _MEMBERS if byte in _MEMBERS[kind]), _OTHER) for byte in range(256)],
    np.uint8,
)
# The last four characters' kinds make one number, three bits each. These call for a closer look.
_ODD = re.compile(r"(?:a1|1a|a\.a|[^*]\*a|a\*[^*]|a\*\*[a*]|@|:\.\.)$")
_is_odd = tabulated(
    lambda: np.array([bool(_ODD.search("".join(last))) for last in product(_SPECIMENS, repeat=4)])
)
_SPACED_LETTERS = int(f"{_SPACE}{_LETTER}" * 3, 8)
_SLASH, _AT_SIGN, _R, _T = b"/@rt"


def respelt(texts: Packed) -> Packed:
    """With disguised words spelt as usual, and without all that follows `RT @` or `//@`."""
    spans = _odd_spans(texts)
    if not len(spans):
        return texts
    data = texts.data.tobytes()
    pieces = [_respelt(data[a:b]) if is_word else b"" for a, b, is_word in spans.tolist()]
    return spliced(texts, spans[:, :2].copy(), pack_bytes(pieces))


@lru_cache(65536)
def _respelt(word: bytes) -> bytes:
    return usual_spelling(word.decode()).encode()


@inlined
def _kind(data: Array, at: int) -> int:
    while data[at] & 0xC0 == 0x80:  # the later bytes of a character
        at -= 1
    return int(_KINDS[data[at]])


@inlined
def _is_lone_letter(data: Array, at: int, stop: int) -> bool:
    following = data[at + 1] if at + 1 < stop else 0x20
    is_accented = 0xC3 <= following <= 0xCD  # how Latin letters with marks, and the marks, start
    is_last = not is_accented and _KINDS[following] not in (_LETTER, _STAND_IN, _STAR)
    return bool(at < stop and _KINDS[data[at]] == _LETTER and is_last)


@compiled
def _start_of_repost(data: Array, first: int, stop: int) -> int:
    """Where the first `RT @name` or `//@name` starts, or `stop`."""
    has_at_sign = False
    for at in range(first, stop):  # with no early exit, so that it vectorises
        has_at_sign |= data[np.uint64(at)] == _AT_SIGN
    for at in range(first + 2, stop - 1 if has_at_sign else 0):
        if data[np.uint64(at)] != _AT_SIGN or data[at + 1] <= 0x20:
            continue
        start = at - 2 - (at > first + 2 and data[at - 1] == 0x20)
        is_slashes = data[start] == _SLASH and data[start + 1] == _SLASH
        is_rt = data[start] | 0x20 == _R and data[start + 1] | 0x20 == _T
        if is_slashes or (is_rt and (start == first or _KINDS[data[start - 1]] != _LETTER)):
            return int(start)
    return stop


@compiled
def _next_odd(data: Array, at: int, stop: int) -> tuple[int, bool]:
    """The next place that needs a closer look, and whether it is a third letter on its own."""
    kinds, letters = _SPACE, 0  # of the last few characters, the latest in the lowest bits
    while at < stop:
        byte = data[np.uint64(at)]
        kind, letters = _KINDS[byte], letters << 8 | byte | 0x20
        kinds = kinds if byte & 0xC0 == 0x80 else (kinds << 3 | kind) & 0o777777
        is_stretched = (letters ^ letters >> 8) & 0xFFFF == 0 and kind == _LETTER
        if _is_odd(kinds & 0o7777) or is_stretched:
            return at, False
        if kinds == _SPACED_LETTERS and _is_lone_letter(data, at, stop):
            return at, True
        at += 1
    return stop, False


@compiled
def _word_around(data: Array, first: int, at: int, stop: int) -> tuple[int, int, int]:
    """The word at or just before `at`, less the marks around it, and where those end."""
    start = end = at
    while start > first and _kind(data, start - 1) >= _LETTER:
        start -= 1
    while end < stop and _kind(data, end) >= _LETTER:
        end += 1
    following = max(end, at + 1)
    while start < end and _KINDS[data[start]] == _JOINER:
        start += 1
    while start < end and _KINDS[data[end - 1]] == _JOINER:
        end -= 1
    return start, end, following


def _odd_spans(texts: Packed) -> Array:
    """Rows of a start, a stop, and 1 for a word or 0 for a repost."""
    spans = np.empty((len(texts.data) // 50 + 10, 3), np.int64)
    while (count := _find_odd_spans(*texts, spans)) > len(spans):
        spans = np.empty((count, 3), np.int64)
    return spans[:count]


@inlined
def _note(spans: Array, count: int, start: int, stop: int, is_word: int) -> int:
    if count < len(spans):
        spans[count, 0], spans[count, 1], spans[count, 2] = start, stop, is_word
    return count + 1


@borrowing
def _find_odd_spans(data: Array, bounds: Array, spans: Array) -> int:
    """How many there are. It writes those that there is room for."""
    count = 0
    for i in range(len(bounds) - 1):
        first, stop = bounds[i], _start_of_repost(data, bounds[i], bounds[i + 1])
        while True:
            at, is_spaced = _next_odd(data, first, stop)
            if at == stop:
                break
            if is_spaced:
                start, end = at - 4, at + 1
                while end < stop and data[end] == 0x20 and _is_lone_letter(data, end + 1, stop):
                    end += 2
                first = end
            elif data[at] == _SLASH and data[at - 1] == _SLASH:  # a link
                first = at
                while first < stop and 0x20 < data[first] < 0x7F:
                    first += 1
                continue
            elif data[at] == _AT_SIGN and (at == first or _KINDS[data[at - 1]] != _LETTER):
                first = at + 1  # a mention
                while first < stop and _kind(data, first) >= _LETTER:
                    first += 1
                continue
            else:
                start, end, first = _word_around(data, first, at, stop)
            if 0 < end - start <= 2 * LONGEST:
                count = _note(spans, count, start, end, 1)
        if stop < bounds[i + 1]:
            count = _note(spans, count, stop, bounds[i + 1], 0)
    return count
