"""Events in time order, in bounded memory.

What fits is sorted in memory. More is cut into sorted runs, which go to a temporary file in blocks
and are merged. Ties keep their order, so of two versions of a post the later in the files still
wins. Edits and deletions need no more than that: the engine takes them in any order.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from operator import attrgetter
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from earlyrisk.errors import InputError
from earlyrisk.events import Control, Event, Post, encode, seconds
from earlyrisk.readers.limits import CHUNK, MB

MEMORY = 1000 * MB  # for the events of one run

_Events = NDArray[np.object_]
_Times = NDArray[np.float64]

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
    with ExitStack() as stack:
        spill: IO[bytes] | None = None
        blocks: list[_Block] = []
        run: list[tuple[_Events, _Times]] = []
        held = runs = 0
        for chunk in filter(None, chunks):
            if held > memory:
                with _room_to_sort():
                    # It has no name, so the system removes it however the process ends.
                    spill = spill or stack.enter_context(TemporaryFile())
                    _write_run(spill, *_take(run), blocks)
                held, runs = 0, runs + 1
            run.append((_array(chunk), _times(chunk)))
            held += _footprint(chunk)
        if spill:
            with _room_to_sort():
                _write_run(spill, *_take(run), blocks)
            yield from _merge(spill, sorted(blocks), runs + 1)
        elif run:
            events, times = _take(run)
            yield from _chunks(events, np.argsort(times, kind="stable"))


def _array(events: Sequence[Event]) -> _Events:
    """numpy picks scattered objects several times faster than a loop over a list does."""
    return np.fromiter(events, object, len(events))


def _times(events: list[Event]) -> _Times:
    try:
        return np.fromiter(map(datetime.timestamp, map(_created_at, events)), "f8", len(events))
    except TypeError:  # some are numbers
        return np.fromiter(map(seconds, map(_created_at, events)), "f8", len(events))


def _footprint(events: list[Event]) -> int:
    sample = events[::31]
    return len(events) * (_EVENT_OVERHEAD + 2 * len(encode(sample)) // len(sample))


def _take(run: list[tuple[_Events, _Times]]) -> tuple[_Events, _Times]:
    events, times = map(np.concatenate, zip(*run, strict=True))
    run.clear()
    return events, times


def _chunks(events: _Events, order: NDArray[np.intp]) -> Iterator[list[Event]]:
    for start in range(0, len(order), CHUNK):
        yield events[order[start : start + CHUNK]].tolist()


@contextmanager
def _room_to_sort() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot sort the posts in a temporary file: {error.strerror}; "
            "set TMPDIR to a folder with room for a copy of them"
        ) from None


def _write_run(spill: IO[bytes], run: _Events, times: _Times, blocks: list[_Block]) -> None:
    first = sum(block.length for block in blocks)
    is_control = np.fromiter((type(event) is Control for event in run), bool, len(run))
    for order in np.array_split(np.argsort(times, kind="stable"), min(_BLOCKS_IN_A_RUN, len(run))):
        # Posts and controls decode apart. Their keys put them back in order.
        kinds = order[~is_control[order]], order[is_control[order]]
        data = encode([run[kind].tolist() for kind in kinds])
        stored = np.concatenate(kinds)
        keys = np.empty(len(order), _KEY)
        keys["time"], keys["position"] = times[stored], stored + first
        head = int(order[0])
        blocks.append(_Block(times[head], first + head, spill.tell(), len(order), len(data)))
        spill.write(keys.tobytes() + data)
    spill.flush()


def _merge(spill: IO[bytes], blocks: list[_Block], runs: int) -> Iterator[list[Event]]:
    """Load blocks by their first keys. All that precedes the next block's first is then complete.

    At most a block of each run is left over, so loading `runs` at a time keeps the work linear.
    """
    pool, keys = _array([]), np.empty(0, _KEY)
    for start in range(0, len(blocks), runs):
        pools, their_keys = [pool], [keys]
        for block in blocks[start : start + runs]:
            spill.seek(block.offset)
            their_keys.append(np.frombuffer(spill.read(block.length * _KEY.itemsize), _KEY))
            posts, controls = _decode_block(spill.read(block.size))
            pools += [_array(posts), _array(controls)]
        pool, keys = np.concatenate(pools), np.concatenate(their_keys)
        order = np.lexsort((keys["position"], keys["time"]))
        ready = len(order)
        if start + runs < len(blocks):
            bound = np.array(blocks[start + runs][:2], _KEY)
            ready = int(np.searchsorted(keys[order], bound))
        yield from _chunks(pool, order[:ready])
        pool, keys = pool[order[ready:]], keys[order[ready:]]
