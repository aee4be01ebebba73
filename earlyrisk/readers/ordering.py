"""Events in time order.

Ties keep their order, so of two versions of a post the later in the files still wins. Edits and
deletions need no more than that: the engine takes them in any order.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from earlyrisk.events import Control, Event, Post, encode, seconds
from earlyrisk.readers.sorting import MEMORY, Places, Times, by_time

_EVENT_OVERHEAD = 300  # bytes of Python objects, beyond twice an event's JSON
_decode_kinds = msgspec.json.Decoder(tuple[list[Post], list[Control], bytes]).decode
_created_at = attrgetter("created_at")


def in_time_order(chunks: Iterable[list[Event]], memory: int = MEMORY) -> Iterator[list[Event]]:
    piles = ((_Events(_array(chunk)), _times(chunk)) for chunk in chunks if chunk)
    return (pile.events.tolist() for pile in by_time(piles, memory))


@dataclass
class _Events:
    events: NDArray[np.object_]  # numpy picks scattered objects faster than a loop does

    def footprint(self) -> int:
        sample = self.events[::31].tolist()
        return len(self.events) * (_EVENT_OVERHEAD + 2 * len(encode(sample)) // len(sample))

    def picked(self, places: Places) -> Self:
        return type(self)(self.events[places])

    def encoded(self) -> bytes:
        """Posts and controls apart, as that is how they decode."""
        is_control = np.array([type(event) is Control for event in self.events], bool)
        posts, controls = self.events[~is_control].tolist(), self.events[is_control].tolist()
        return encode((posts, controls, is_control.tobytes()))

    @classmethod
    def decoded(cls, data: bytes) -> Self:
        posts, controls, flags = _decode_kinds(data)
        events, is_control = np.empty(len(flags), object), np.frombuffer(flags, bool)
        events[~is_control], events[is_control] = _array(posts), _array(controls)
        return cls(events)

    @classmethod
    def joined(cls, piles: Sequence[Self]) -> Self:
        return cls(np.concatenate([pile.events for pile in piles]))


def _array(events: Sequence[Event]) -> NDArray[np.object_]:
    return np.fromiter(events, object, len(events))


def _times(events: list[Event]) -> Times:
    try:
        return np.fromiter(map(datetime.timestamp, map(_created_at, events)), "f8", len(events))
    except TypeError:  # some are numbers
        return np.fromiter(map(seconds, map(_created_at, events)), "f8", len(events))
