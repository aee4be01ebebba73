"""Events as arrays: one record for each, with its text scored and then left behind."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from earlyrisk.events import MAX_AHEAD, Control, Event, Post
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.own_words import own_words
from earlyrisk.models.packed import Packed, pack, unpack
from earlyrisk.models.rows import new_rows
from earlyrisk.models.scorer import Scores, score_texts
from earlyrisk.models.signals import POST, SIGNALS
from earlyrisk.models.symptoms import STATEMENTS
from earlyrisk.settings import TIMEZONE
from earlyrisk.state.records import Posts
from earlyrisk.stream.engine.fields import fill_fields, local_clock, micros

FUTURE_REASON = "`created_at` is more than a day after its arrival"
_MOST_AHEAD = MAX_AHEAD // timedelta(microseconds=1)


@dataclass
class Batch:
    users: Packed  # the id of each event's
    records: Posts  # `extra` points into `extras`
    extras: Array
    backfill: Array
    controls: dict[int, Control]  # by index; deletions are records instead
    arrivals: Array
    future: Array  # to be rejected for their date
    scores: Scores  # before they were rounded into the records

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def user_ids(self) -> list[str]:
        return unpack(self.users)

    @classmethod
    def of_scored(cls, user_ids: list[str], records: Posts, extras: Array) -> "Batch":
        """Posts that were scored before, to be judged again as if they were live."""
        users, never = pack(user_ids), np.zeros(len(records), bool)
        return cls(users, records, extras, never, {}, records["at"], never, rounded(records))


class Unscored(NamedTuple):
    """All that a batch needs of its events, so that they can be dropped before it is scored.

    Scoring pushes them out of the processor's cache, and then each use of one takes twice as long.
    """

    users: Packed
    records: Posts
    extras: Array
    backfill: Array
    controls: dict[int, Control]  # by index
    weekend: Array
    texts: Packed


def rounded(records: Posts) -> Scores:
    """What the records keep of their scores."""
    statements = np.column_stack([records[name] for name in STATEMENTS]) / 255
    return Scores(np.empty(0), records["leaning"] / 255, records["evidence"] / 255, statements)


def full_texts(posts: Sequence[Post]) -> list[str]:
    return [f"{post.title}\n{post.text}" if post.title else post.text for post in posts]


def unscored_of(events: Sequence[Event], timezone: str) -> Unscored:
    controls: dict[int, Control] = {}
    posts: Any = events
    if Control in set(map(type, events)):
        controls = {i: event for i, event in enumerate(events) if isinstance(event, Control)}
        posts = list(events)
        for i, control in controls.items():
            posts[i] = Post(control.post_id or "-", control.user_id, control.created_at, "")

    records = new_rows(POST, len(posts))
    extras, backfill = fill_fields(records, posts)
    records["at"] = at = micros([post.created_at for post in posts])
    records["hour"], weekend = local_clock(posts, at, timezone)
    users, texts = pack([post.user_id for post in posts]), own_words(full_texts(posts))
    return Unscored(users, records, extras, backfill, controls, weekend, texts)


def score_batch(unscored: Unscored, model: Model, arrivals: Array | int) -> Batch:
    """`arrivals` are epoch microseconds, one for each event or one for all."""
    users, records, extras, backfill, controls, weekend, texts = unscored
    scores = score_texts(model.scorer, texts, weekend, records)
    for signal in SIGNALS:
        if signal.read:
            signal.read(records, texts)

    arrivals = np.full(len(records), arrivals)
    future = records["at"] > arrivals + _MOST_AHEAD
    for i, control in list(controls.items()):
        future[i] &= not control.is_withdrawal
        if control.is_about_a_post:
            mark = np.zeros(1, POST)
            for kept in ("at", "extra", "id_size"):
                mark[kept] = records[kept][i]
            mark["deleted"], mark["restores"] = True, control.type == "restore_post"
            records[i : i + 1].view(np.uint8)[:] = mark.view(np.uint8)
            del controls[i]
    return Batch(users, records, extras, backfill, controls, arrivals, future, scores)


def make_batch(
    events: Sequence[Event], model: Model, arrivals: Array | int, timezone: str = TIMEZONE
) -> Batch:
    return score_batch(unscored_of(events, timezone), model, arrivals)
