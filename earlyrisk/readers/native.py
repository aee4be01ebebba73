"""JSON Lines, the fast way: our own schema is decoded a block at a time, with no Python per post.

Whatever the strict decoder refuses, or would read less of, goes the general way.
"""

from collections.abc import Iterator
from operator import attrgetter, countOf
from typing import Any

import msgspec

from earlyrisk.errors import RejectedError
from earlyrisk.events import Event, Post
from earlyrisk.readers.builder import NOT_USERS, add_label
from earlyrisk.readers.columns import flatten
from earlyrisk.readers.json_records import blocks, parse_line
from earlyrisk.readers.records import Interpreter
from earlyrisk.readers.sources import Source


class _Labelled(msgspec.Struct, frozen=True, gc=False):
    user_id: str | int
    label: int | None = None


_posts = msgspec.json.Decoder(Post)
_labels = msgspec.json.Decoder(_Labelled)
_REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_NOT_USERS = frozenset(NOT_USERS)
_ROUNDED = b"E+1"  # may be in an id that a spreadsheet rounded, which is a valid string


def json_lines_events(source: Source, interpreter: Interpreter) -> Iterator[list[Event]]:
    for first, block in blocks(source):
        native = _is_native(block, source, interpreter)
        posts: Any = _whole(block, source, first) if native else None
        yield posts or list(_line_by_line(block, first, native, source, interpreter))


def _is_native(block: bytes, source: Source, interpreter: Interpreter) -> bool:
    """Judged by the first line: the strict decoder would ignore `Likes`, or a mapped column."""
    if source.options.columns:
        return False
    try:
        record = parse_line(block[: block.find(b"\n") + 1] or block, source)
    except RejectedError:
        return True
    return not (isinstance(record, dict) and interpreter.layout(tuple(flatten(record))).renamed())


def _whole(block: bytes, source: Source, first: int) -> list[Post] | None:
    """None unless every line is a post that needs nothing more."""
    if b"+" in block and _ROUNDED in block:  # one byte is much faster to look for
        return None
    try:
        posts: list[Post] = _posts.decode_lines(block)
        labels = set(_labels.decode_lines(block)) if b'"label"' in block else set()
    except _REFUSED:
        return None
    if countOf(map(attrgetter("images"), posts), None) < len(posts):
        return None
    if not _NOT_USERS.isdisjoint(map(attrgetter("user_id"), posts)):
        return None
    for each in labels:
        add_label(str(each.user_id), each.label, source, f"line {first} or later")
    return posts


def _line_by_line(
    block: bytes, first: int, native: bool, source: Source, interpreter: Interpreter
) -> Iterator[Event]:
    decode = _posts.decode
    labelled = b'"label"' in block
    for number, line in enumerate(block.splitlines(), first):
        if native and _ROUNDED not in line:
            try:
                post = decode(line)
                if post.images is None and post.user_id not in _NOT_USERS:
                    if labelled:
                        add_label(
                            str(post.user_id), _labels.decode(line).label, source, f"line {number}"
                        )
                    yield post
                    continue
            except _REFUSED:
                pass
        try:
            if line.strip():
                yield from interpreter.events(parse_line(line, source), source, f"line {number}")
        except RejectedError as error:
            source.reject(f"line {number}", error)
