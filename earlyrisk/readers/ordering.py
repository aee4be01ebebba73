"""Events in time order, in bounded memory.

What fits is sorted in memory. More is cut into sorted runs, which go to a temporary file in blocks
and are merged. Ties keep their order, so of two versions of a post the later in the files still
wins. Edits and deletions need no more than that: the engine takes them in any order.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from tempfile import TemporaryFile, gettempdir
from typing import IO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from earlyrisk.errors import InputError
from earlyrisk.events import Control, Event, Post, encode, seconds
from earlyrisk.readers.limits import CHUNK, MB

MEMORY = 800 * MB  # for the events of one run

_BLOCKS_IN_A_RUN = 500
_EVENT_OVERHEAD = 300  # bytes of Python objects, beyond twice an event's JSON
_KEY = np.dtype([("time", "f8"), ("position", "i8")])
_decode_block = msgspec.json.Decoder(tuple[list[Post], list[Control]]).decode
_created_at = attrgetter("created_at")


class _Block(NamedTuple):
    time: float  # of its first event
    position: int  # of that event in the input
    offset: int
    length: int  # in events
    size: int  # of their JSON


def in_time_order(chunks: Iterable[list[Event]], memory: int = MEMORY) -> Iterator[list[Event]]:
    # It has no name, so the system removes it however the process ends.
    with TemporaryFile() as spill:
        blocks: list[_Block] = []
        run: list[Event] = []
        times: list[NDArray[np.float64]] = []
        held = spilled = runs = 0
        for chunk in chunks:
            if held > memory:
                blocks += _write_run(spill, run, np.concatenate(times), spilled)
                spilled, runs = spilled + len(run), runs + 1
                run, times, held = [], [], 0
            run += chunk
            times.append(_times(chunk))
            held += _footprint(chunk)
        if blocks:
            blocks += _write_run(spill, run, np.concatenate(times), spilled)
            del run, times
            yield from _merge(spill, sorted(blocks), runs + 1)
        elif run:
            yield from _chunks(run, np.argsort(np.concatenate(times), kind="stable"))


def _times(events: list[Event]) -> NDArray[np.float64]:
    try:
        return np.fromiter(map(datetime.timestamp, map(_created_at, events)), "f8", len(events))
    except TypeError:  # some are numbers
        return np.fromiter(map(seconds, map(_created_at, events)), "f8", len(events))


def _footprint(events: list[Event]) -> int:
    sample = events[::31]
    return len(events) * (_EVENT_OVERHEAD + 2 * len(encode(sample)) // max(len(sample), 1))


def _chunks(events: list[Event], order: NDArray[np.intp]) -> Iterator[list[Event]]:
    for start in range(0, len(order), CHUNK):
        yield [events[index] for index in order[start : start + CHUNK].tolist()]


def _write_run(
    spill: IO[bytes], run: list[Event], times: NDArray[np.float64], first: int
) -> list[_Block]:
    blocks = []
    is_control = np.fromiter((type(event) is Control for event in run), bool, len(run))
    for order in np.array_split(np.argsort(times, kind="stable"), min(_BLOCKS_IN_A_RUN, len(run))):
        # Posts and controls decode apart. Their keys put them back in order.
        kinds = order[~is_control[order]], order[is_control[order]]
        data = encode([[run[index] for index in kind.tolist()] for kind in kinds])
        stored = np.concatenate(kinds)
        keys = np.empty(len(order), _KEY)
        keys["time"], keys["position"] = times[stored], stored + first
        head = int(order[0])
        blocks.append(_Block(times[head], first + head, spill.tell(), len(order), len(data)))
        try:
            spill.write(keys.tobytes() + data)
            spill.flush()
        except OSError as error:
            raise InputError(
                f"cannot sort the posts in {gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with room for a copy of them"
            ) from None
    return blocks


def _merge(spill: IO[bytes], blocks: list[_Block], runs: int) -> Iterator[list[Event]]:
    """Load blocks by their first keys. All that precedes the next block's first is then complete.

    At most a block of each run is left over, so loading `runs` at a time keeps the work linear.
    """
    pool: list[Event] = []
    keys = np.empty(0, _KEY)
    for start in range(0, len(blocks), runs):
        parts = [keys]
        for block in blocks[start : start + runs]:
            spill.seek(block.offset)
            parts.append(np.frombuffer(spill.read(block.length * _KEY.itemsize), _KEY))
            posts, controls = _decode_block(spill.read(block.size))
            pool += posts
            pool += controls
        keys = np.concatenate(parts)
        order = np.lexsort((keys["position"], keys["time"]))
        ready = len(order)
        if start + runs < len(blocks):
            bound = np.array(blocks[start + runs][:2], _KEY)
            ready = int(np.searchsorted(keys[order], bound))
        yield from _chunks(pool, order[:ready])
        pool, keys = [pool[index] for index in order[ready:].tolist()], keys[order[ready:]]
