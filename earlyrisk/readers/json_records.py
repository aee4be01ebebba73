"""JSON Lines, a block or a record at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from earlyrisk.errors import RejectedError
from earlyrisk.readers.limits import MAX_DOCUMENT, check_document
from earlyrisk.readers.sources import HEAD, Source, wrong_encoding

Record = dict[str, Any]
Placed = Iterator[tuple[str, Any]]  # where a record is in its file, and the record

BLOCK = 1 << 21  # about 10,000 short posts

# Unlike msgspec, it takes NaN and half emoji, which Python and JavaScript both write.
_decoder = json.JSONDecoder(strict=False)


def is_json_lines(source: Source, is_named_so: bool) -> bool:
    """Whether whole objects stand on lines of their own, even after a damaged first line."""
    lines = [line.rstrip() for line in re.split("[\r\n]+", source.opening.strip(), maxsplit=5)]
    if lines[0].endswith(("[", "{")):
        return False
    if len(lines) == 1 and len(source.head) == HEAD:
        return is_named_so and lines[0].startswith("{")  # else it is one long document
    return any(re.match(r'\{ *"', line) and line.endswith("}") for line in lines[:5])


def blocks(source: Source) -> Iterator[tuple[int, bytes]]:
    """Whole lines as UTF-8, each block with the number of its first line."""
    stream: Any = source.stream if source.encoding.startswith("utf-8") else source.text()
    read, number = getattr(stream, "read1", stream.read), 1  # read1 does not wait on a slow pipe
    while block := read(BLOCK):
        if block[-1:] != b"\n":
            rest = stream.readline(MAX_DOCUMENT + 1)
            check_document(len(rest))
            block += rest
        block = block.encode() if isinstance(block, str) else block
        yield number, block
        number += len(block) - len(block.replace(b"\n", b""))  # several times quicker than `count`


def parse_line(line: bytes, source: Source) -> Any:
    try:  # `suppress` would take as long as the decoding
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        pass
    try:
        return _decoder.decode(line.decode().lstrip("\ufeff"))
    except UnicodeDecodeError:
        raise RejectedError(wrong_encoding(source.options)) from None
    except (ValueError, RecursionError) as error:
        raise RejectedError(_cause(error)) from None


def line_records(source: Source) -> Placed:
    for first, block in blocks(source):
        yield from records_in(block.splitlines(), first, source)


def records_in(lines: list[bytes], first: int, source: Source) -> Placed:
    for number, line in enumerate(lines, first):
        try:
            if line.strip():
                yield f"line {number}", parse_line(line, source)
        except RejectedError as error:
            source.reject(f"line {number}", error)


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})"
    return "the JSON is nested too deeply, or has too long a number"
