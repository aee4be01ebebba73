"""A partition's records as its own users' events. The rest are rejected or forwarded."""

from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from earlyrisk.events import MAX_ID_CHARS, MAX_RECORD_BYTES, Event, decode_all, decode_posts, encode
from earlyrisk.models import times
from earlyrisk.models.compiled import Array
from earlyrisk.stream.kafka.records import Record, Records
from earlyrisk.stream.kafka.routing import partitions_of
from earlyrisk.stream.kafka.sender import Sender
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.context import Context
from earlyrisk.stream.worker.pending import Pending

_TOO_LARGE = (
    "the record is too large to be forwarded to its user's partition; "
    "key it by `user_id`, or raise the topic's max.message.bytes"
)


class Arrived(NamedTuple):
    events: list[Event]
    offsets: Array
    times: Array  # epoch microseconds


class Intake:
    def __init__(self, context: Context, number: int, sender: Sender) -> None:
        self._context, self._number = context, number
        self._fits = partial(sender.fits, context.settings.topic("posts"))
        self._last_record: Record | None = None

    def take(self, records: Records, pending: Pending) -> Arrived:
        events, reasons = _decoded(records)
        offsets = records.offsets
        if replayed := int(offsets.searchsorted(pending.watermark)):
            metrics.REPLAYED.inc(replayed)

        indexes = np.arange(len(records))
        indexes = np.delete(indexes, list(reasons)) if reasons else indexes
        user_ids: list[Any] = [event.user_id for event in events]  # strings, once decoded
        is_own = partitions_of(user_ids, self._context.topics["posts"].partitions) == self._number
        if not is_own.all():
            if not self._context.options.shadow:
                is_sent = ~is_own & (indexes >= replayed)
                strays = list(compress(events, is_sent.tolist()))
                reasons |= self._forward(strays, indexes[is_sent], records, pending)
            events, indexes = list(compress(events, is_own.tolist())), indexes[is_own]

        for index, reason in sorted(reasons.items()):
            previous = records[index - 1] if index else self._last_record
            outcome = "duplicate" if _follows_deletion(records[index], previous) else "rejected"
            if outcome == "rejected":
                pending.reject(int(offsets[index]), reason)
            pending.tally.counts[metrics.POSTS.labels(outcome)] += index >= replayed
        self._last_record = records[-1]
        return Arrived(events, offsets[indexes], _arrivals(records)[indexes])

    def _forward(
        self, events: list[Event], indexes: Array, records: Records, pending: Pending
    ) -> dict[int, str]:
        """Send the records at these indexes on. Returns why any of them could not be."""
        user_ids: list[Any] = [event.user_id for event in events]
        sent, refused = records.chosen(indexes).values(), {}
        if not self._fits(max(map(len, sent), default=0) + 4 * MAX_ID_CHARS):
            # It came compressed, perhaps with fields that need not go on.
            sent = list(map(encode, events))
            fit = [self._fits(len(u.encode() + v)) for u, v in zip(user_ids, sent, strict=True)]
            refused = dict.fromkeys(indexes[np.logical_not(fit)].tolist(), _TOO_LARGE)
            user_ids, sent = list(compress(user_ids, fit)), list(compress(sent, fit))
        if sent:
            pending.send("posts", user_ids, sent)
            pending.tally.counts[metrics.FORWARDED] += len(sent)
        return refused


def _decoded(records: Records) -> tuple[list[Event], dict[int, str]]:
    lines = records.json_lines(MAX_RECORD_BYTES)
    if lines and (posts := decode_posts(lines, len(records))):
        return posts, {}
    return decode_all(records.values())


def _follows_deletion(record: Record, previous: Record | None) -> bool:
    """Debezium sends a tombstone after each deleted row, which says nothing more."""
    if record.value is not None or not (previous and record.key and record.key == previous.key):
        return False
    return any(event.type == "delete_post" for event in decode_all([previous.value])[0])


def _arrivals(records: Records) -> Array:
    """The broker's append times, where the topic keeps them: a producer's clock proves nothing."""
    places = records.places
    return np.where(places["is_broker_time"], 1000 * places["timestamp"], times.now())
