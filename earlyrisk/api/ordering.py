"""Batches in time order. A scored post takes a quarter of the memory, and holds no text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, cast

import msgspec
import numpy as np

from earlyrisk.events import Control, encode
from earlyrisk.models.compiled import Array
from earlyrisk.models.packed import Packed, concatenated, pack_bytes, selected
from earlyrisk.models.signals import POST
from earlyrisk.readers.sorting import MEMORY, Places, by_time
from earlyrisk.state.records import Posts
from earlyrisk.stream.engine.batch import Batch, rounded

_RECORD = np.dtype((np.void, POST.itemsize))  # numpy would copy a POST field by field
_MARKS = np.dtype([("arrival", "i8"), ("backfill", "?"), ("future", "?")])
_decode_control = msgspec.json.Decoder(Control).decode


def batches_in_time_order(batches: Iterable[Batch], memory: int = MEMORY) -> Iterator[Batch]:
    """As `in_time_order` would have put their events."""
    piles = ((_Scored.of(batch), batch.records["at"].astype("f8")) for batch in batches if batch)
    return (pile.batch() for pile in by_time(piles, memory))


@dataclass
class _Scored:
    records: Array
    marks: Array
    strings: list[Packed]  # each event's user, its extras, and its JSON if it is a control

    @classmethod
    def of(cls, batch: Batch) -> Self:
        marks = np.empty(len(batch), _MARKS)
        marks["arrival"], marks["backfill"] = batch.arrivals, batch.backfill
        marks["future"] = batch.future
        extras = Packed(batch.extras, np.append(batch.records["extra"], len(batch.extras)))
        json, bounds = pack_bytes(list(map(encode, batch.controls.values())))
        controls_before = np.searchsorted(list(batch.controls), np.arange(len(batch) + 1))
        controls = Packed(json, bounds[controls_before])
        return cls(batch.records.view(_RECORD), marks, [batch.users, extras, controls])

    def batch(self) -> Batch:
        records, (users, extras, (json, bounds)) = (
            cast(Posts, self.records.view(POST)),
            self.strings,
        )
        records["extra"] = extras.bounds[:-1]
        places = np.diff(bounds).nonzero()[0].tolist()
        controls = {i: _decode_control(json[bounds[i] : bounds[i + 1]].data) for i in places}
        arrivals, backfill, future = (self.marks[name].copy() for name in _MARKS.names or ())
        scores = rounded(records)
        return Batch(users, records, extras.data, backfill, controls, arrivals, future, scores)

    def footprint(self) -> int:
        return 2 * sum(array.nbytes for array in self._arrays())  # joining makes a copy

    def picked(self, places: Places) -> Self:
        strings = [selected(packed, places) for packed in self.strings]
        return type(self)(self.records[places], self.marks[places], strings)

    def encoded(self) -> bytes:
        return msgspec.msgpack.encode([array.tobytes() for array in self._arrays()])

    @classmethod
    def decoded(cls, data: bytes) -> Self:
        records, marks, *rest = msgspec.msgpack.decode(data)
        strings = [
            Packed(np.frombuffer(text, np.uint8), np.frombuffer(bounds, np.int64))
            for text, bounds in zip(rest[::2], rest[1::2], strict=True)
        ]
        return cls(np.frombuffer(records, _RECORD), np.frombuffer(marks, _MARKS), strings)

    @classmethod
    def joined(cls, piles: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([pile.records for pile in piles]),
            np.concatenate([pile.marks for pile in piles]),
            list(map(concatenated, zip(*(pile.strings for pile in piles), strict=True))),
        )

    def _arrays(self) -> list[Array]:
        return [self.records, self.marks, *(array for packed in self.strings for array in packed)]
