"""A stable sort by time, in bounded memory.

What fits is sorted in memory. More is cut into sorted runs, which go to a temporary file in blocks
and are merged.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from earlyrisk.errors import InputError
from earlyrisk.readers.limits import CHUNK, MB

MEMORY = 1000 * MB  # for one run

Times = NDArray[np.float64]
Places = NDArray[np.intp]

_BLOCKS_IN_A_RUN = 500
_WORTH_A_PILE = 200  # events; fewer take less time to join than to handle apart
_KEY = np.dtype([("time", "f8"), ("position", "i8")])


class Pile(Protocol):
    """Some events, in whatever form they are sorted."""

    def footprint(self) -> int:
        """The bytes of memory that it takes to sort them."""

    def picked(self, places: Places) -> Self: ...
    def encoded(self) -> bytes: ...
    @classmethod
    def decoded(cls, data: bytes) -> Self: ...
    @classmethod
    def joined(cls, piles: Sequence[Self]) -> Self: ...


_Pile = TypeVar("_Pile", bound=Pile)


class _Block(NamedTuple):
    time: float  # of its first event
    position: int  # of that event in the input
    offset: int
    length: int  # in events
    size: int  # of their encoding


def by_time(piles: Iterable[tuple[_Pile, Times]], memory: int = MEMORY) -> Iterator[_Pile]:
    """The same events, oldest first. Each pile comes with their times, and none is empty."""
    with ExitStack() as stack:
        spill: IO[bytes] | None = None
        blocks: list[_Block] = []
        run: list[tuple[_Pile, Times]] = []
        held = runs = 0
        for pile, times in piles:
            if held > memory:
                with _room_to_sort():
                    # It has no name, so the system removes it however the process ends.
                    spill = spill or stack.enter_context(TemporaryFile())
                    _write_run(spill, *_take(run), blocks)
                held, runs = 0, runs + 1
            run.append((pile, times))
            held += pile.footprint()
        if spill:
            with _room_to_sort():
                _write_run(spill, *_take(run), blocks)
            yield from _merge(type(pile), spill, sorted(blocks), runs + 1)
        elif run and _can_go_as_they_are([times for _, times in run]):
            run.reverse()
            while run:
                yield run.pop()[0]
        elif run:
            whole, times = _take(run)
            yield from _chunks(whole, np.argsort(times, kind="stable"))


def _can_go_as_they_are(times: list[Times]) -> bool:
    """Whether the piles are in order already, and large enough not to be worth joining."""
    every = np.concatenate(times)
    return bool(len(every) >= len(times) * _WORTH_A_PILE and (every[:-1] <= every[1:]).all())


def _take(run: list[tuple[_Pile, Times]]) -> tuple[_Pile, Times]:
    piles, times = zip(*run, strict=True)
    run.clear()
    return piles[0].joined(piles), np.concatenate(times)


def _chunks(pile: _Pile, order: Places) -> Iterator[_Pile]:
    for start in range(0, len(order), CHUNK):
        yield pile.picked(order[start : start + CHUNK])


@contextmanager
def _room_to_sort() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot sort the posts in a temporary file: {error.strerror}; "
            "set TMPDIR to a folder with room for a copy of them"
        ) from None


def _write_run(spill: IO[bytes], run: Pile, times: Times, blocks: list[_Block]) -> None:
    first, order = sum(block.length for block in blocks), np.argsort(times, kind="stable")
    for places in np.array_split(order, min(_BLOCKS_IN_A_RUN, len(order))):
        data, keys = run.picked(places).encoded(), np.empty(len(places), _KEY)
        keys["time"], keys["position"] = times[places], places + first
        time, position = keys[0].item()
        blocks.append(_Block(time, position, spill.tell(), len(places), len(data)))
        spill.write(keys.tobytes() + data)
    spill.flush()


def _merge(kind: type[_Pile], spill: IO[bytes], blocks: list[_Block], runs: int) -> Iterator[_Pile]:
    """Load blocks by their first keys. All that precedes the next block's first is then complete.

    At most a block of each run is left over, so loading `runs` at a time keeps the work linear.
    """
    piles: list[_Pile] = []
    their_keys = []
    for start in range(0, len(blocks), runs):
        for block in blocks[start : start + runs]:
            spill.seek(block.offset)
            their_keys.append(np.frombuffer(spill.read(block.length * _KEY.itemsize), _KEY))
            piles.append(kind.decoded(spill.read(block.size)))
        pool, keys = kind.joined(piles), np.concatenate(their_keys)
        order = np.lexsort((keys["position"], keys["time"]))
        ready = len(order)
        if start + runs < len(blocks):
            bound = np.array(blocks[start + runs][:2], _KEY)
            ready = int(np.searchsorted(keys[order], bound))
        yield from _chunks(pool, order[:ready])
        piles, their_keys = [pool.picked(order[ready:])], [keys[order[ready:]]]
