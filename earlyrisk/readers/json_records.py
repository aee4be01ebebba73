"""JSON Lines, arrays and indented documents, a record at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from earlyrisk.errors import RejectedError
from earlyrisk.readers.limits import MAX_DOCUMENT, check_document
from earlyrisk.readers.sources import HEAD, Source, wrong_encoding

Record = dict[str, Any]
Placed = Iterator[tuple[str, Any]]  # where a record is in its file, and the record

BLOCK = 1 << 21  # about 10,000 short posts

# Unlike msgspec, it takes NaN and half emoji, which Python and JavaScript both write.
_decoder = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,]*")


def is_json_lines(source: Source) -> bool:
    """Whether whole objects stand on lines of their own, even after a damaged first line."""
    lines = [line.rstrip() for line in re.split("[\r\n]+", source.opening.strip(), maxsplit=5)]
    if lines[0].endswith(("[", "{")):
        return False
    if len(lines) == 1 and len(source.head) == HEAD:
        return lines[0].startswith("{")
    return any(re.match(r'\{ *"', line) and line.endswith("}") for line in lines[:5])


def blocks(source: Source) -> Iterator[tuple[int, bytes]]:
    """Whole lines as UTF-8, each block with the number of its first line."""
    stream: Any = source.stream if source.encoding.startswith("utf-8") else source.text()
    number = 1
    while block := stream.read(BLOCK):
        rest = stream.readline(MAX_DOCUMENT + 1)
        check_document(len(rest))
        block += rest
        block = block.encode() if isinstance(block, str) else block
        yield number, block
        number += block.count(b"\n")


def parse_line(line: bytes, source: Source) -> Any:
    try:
        return _decoder.decode(line.decode().lstrip("\ufeff"))
    except UnicodeDecodeError:
        raise RejectedError(wrong_encoding(source.options)) from None
    except (ValueError, RecursionError) as error:
        raise RejectedError(_cause(error)) from None


def line_records(source: Source) -> Placed:
    for first, block in blocks(source):
        for number, line in enumerate(block.splitlines(), first):
            try:
                if line.strip():
                    yield f"line {number}", parse_line(line, source)
            except RejectedError as error:
                source.reject(f"line {number}", error)


def document_records(source: Source) -> Placed:
    """Each value at the top of the file or, of an array there, each item."""
    stream = source.text()
    text, at, line, count, in_array = "", 0, 1, 0, False
    while True:
        start = _GAP.match(text, at).end()  # type: ignore[union-attr]
        line, at = line + text.count("\n", at, start), start
        if text[at : at + 1] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        try:
            record, end = _decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            # The record is bad, or only goes on past what has been read. Doubling finds out.
            size = len(text) - at
            near_end = isinstance(error, json.JSONDecodeError) and (
                error.pos > len(text) - 16 or error.msg.startswith("Unterminated")
            )
            check_document(size)
            if near_end and (more := stream.read(max(BLOCK, size))):
                text, at = text[at:] + more, 0
                continue
            if not size and not in_array:
                return
            line += text.count("\n", at, getattr(error, "pos", at))
            cause = _cause(error) if size else "the JSON array is cut short"
            source.reject(f"line {line}", f"{cause}; the rest of the file was not read")
            return
        count += 1
        yield f"line {line} (record {count})", record
        line, at = line + text.count("\n", at, end), end


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})"
    return "the JSON is nested too deeply, or has too long a number"
