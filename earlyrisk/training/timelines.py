"""Users' posts as arrays, scored once and kept in memory, to be replayed many times."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from earlyrisk.errors import InputError
from earlyrisk.events import Control, Event, Post
from earlyrisk.models import times
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.packed import Packed, concatenated, selected, unpack
from earlyrisk.models.rows import copy_of
from earlyrisk.models.scorer import Scorer, score_texts
from earlyrisk.models.signals import POST
from earlyrisk.models.times import LONG_AGO
from earlyrisk.settings import TIMEZONE
from earlyrisk.state.records import Posts
from earlyrisk.stream.engine.batch import score_batch, unscored_of
from earlyrisk.stream.engine.consent import Consent

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Timelines:
    """User `u` wrote posts `bounds[u]:bounds[u + 1]`, oldest first."""

    user_ids: Array
    labels: Array  # for each user: 1, 0 or UNLABELLED
    bounds: Array
    records: Posts  # `extra` points into `extras`
    extras: Array
    texts: Packed
    weekend: Array
    has_local_time: bool  # most posts carry their own

    def __len__(self) -> int:
        return len(self.user_ids)

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def authors(self) -> Array:
        """For each post, its user's index."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def strings(self) -> list[str]:
        return unpack(self.texts)

    def labelled(self, labels: Mapping[str, int]) -> Self:
        found = [labels.get(user_id, UNLABELLED) for user_id in self.user_ids]
        return replace(self, labels=np.array(found, np.int64))

    def of_users(self, chosen: Array) -> Self:
        """`chosen` has a flag for each user."""
        return self.of_posts(chosen[self.authors])

    def of_posts(self, chosen: Array) -> Self:
        """`chosen` has a flag for each post. A user who is left with none is dropped."""
        if chosen.all():
            return self
        sizes = np.bincount(self.authors[chosen], minlength=len(self))
        edges = self.texts.bounds[np.flatnonzero(np.diff(chosen, prepend=False, append=False))]
        runs = [self.texts.data[start:stop] for start, stop in edges.reshape(-1, 2).tolist()]
        data = np.frombuffer(b"".join(runs), np.uint8)  # type: ignore[arg-type]
        return replace(
            self,
            user_ids=self.user_ids[sizes > 0],
            labels=self.labels[sizes > 0],
            bounds=bounds_of(sizes[sizes > 0]),
            records=copy_of(self.records, chosen),
            texts=Packed(data, bounds_of(np.diff(self.texts.bounds)[chosen])),
            weekend=self.weekend[chosen],
        )

    def chunks(self, posts: int) -> Iterator[Self]:
        """Whole users, about this many posts at a time."""
        numbers = self.bounds[:-1] // posts
        for number in np.unique(numbers):
            yield self.of_users(numbers == number)

    def scored_by(self, scorer: Scorer) -> Self:
        records = copy_of(self.records)
        records["words"] = 0  # the scorer adds to them
        score_texts(scorer, self.texts, self.weekend, records)
        return replace(self, records=records)

    def with_step_one(self, scorer: Scorer) -> Self:
        """With the labels of this scorer's step one. The rest of each record stays."""
        scored = np.zeros(len(self.records), POST)
        scored["hour"], scored["is_repost"] = self.records["hour"], 1  # which skips the screen
        score_texts(scorer, self.texts, self.weekend, scored)
        records = copy_of(self.records)
        for name in ("read", "depressive", "leaning"):
            records[name] = scored[name]
        return replace(self, records=records)


def rarer_class(labels: Array) -> int:
    """How many users have the less common of the labels 0 and 1."""
    return min(int(np.sum(labels == label)) for label in (0, 1))


def bounds_of(sizes: Array) -> Array:
    return np.concatenate(([0], np.cumsum(sizes))).astype(np.int64)


def timelines_of(
    chunks: Iterable[list[Event]],
    model: Model,
    timezone: str = TIMEZONE,
    needs_opt_in: bool = False,
) -> tuple[Timelines, int]:
    """The posts that stand once all events are in, and how many were dated in the future.

    An edit replaces its post. Deleted posts are left out, and so is what a user withdrew.
    """
    now = times.now()
    records, extras, weekend, texts = [], [], [], []
    latest: dict[tuple[str, str], tuple[float, int]] = {}  # a post's version and its place
    consents: list[tuple[int, Control]] = []
    future = local = heap = seen = 0
    for events in chunks:
        batch = score_batch(unscored := unscored_of(events, timezone), model, now)
        batch.records["extra"] += heap
        heap += len(batch.extras)
        future += int(batch.future.sum())
        versions = batch.records["edited_at"].tolist()
        for i in np.flatnonzero(~batch.future).tolist():
            event = events[i]
            if isinstance(event, Post) or event.type == "delete_post":
                key = (str(event.user_id), str(event.post_id))
                own = (versions[i] if isinstance(event, Post) else np.inf, seen + i)
                latest[key] = max(own, latest.get(key, own))
            elif event.type == "restore_post":
                key = (str(event.user_id), str(event.post_id))
                if latest.get(key, (0,))[0] == np.inf:
                    del latest[key]
            elif event.type != "review":
                consents.append((int(batch.records["at"][i]), event))
        local, seen = local + sum(map(_has_local_time, events)), seen + len(events)
        records.append(batch.records.view(f"V{POST.itemsize}"))
        extras.append(batch.extras)
        weekend.append(unscored.weekend)
        texts.append(unscored.texts)
    if not latest:
        raise InputError("the files hold no posts that can be used")

    everything = cast(Posts, np.concatenate(records).view(POST))
    user_ids = sorted({user_id for user_id, _ in latest})
    numbers = {user_id: number for number, user_id in enumerate(user_ids)}
    authors = np.array([numbers[user_id] for user_id, _ in latest])
    places = np.array([place for _, place in latest.values()])
    order = np.lexsort((places, everything["at"][places], authors))
    authors, places = authors[order], places[order]
    timelines = Timelines(
        np.array(user_ids, object),
        np.full(len(user_ids), UNLABELLED),
        bounds_of(np.bincount(authors)),
        copy_of(everything, places),
        np.concatenate(extras),
        selected(concatenated(texts), places),
        np.concatenate(weekend)[places],
        2 * local > seen,
    )
    allowed_from = _scoring_from(user_ids, consents, now, needs_opt_in)[authors]
    standing = ~timelines.records["deleted"] & (timelines.records["at"] >= allowed_from)
    if not standing.any():
        raise InputError("every post was deleted, or its author has not consented to scoring")
    return timelines.of_posts(standing), future


def _has_local_time(event: Event) -> bool:
    offset = getattr(event.created_at, "utcoffset", None)
    return bool(getattr(event, "timezone", None) or (offset and offset()))


def _scoring_from(
    user_ids: list[str], consents: list[tuple[int, Control]], now: int, needs_opt_in: bool
) -> Array:
    by_user = {user_id: Consent() for user_id in user_ids}
    for at, event in sorted(consents, key=lambda pair: pair[0]):
        if consent := by_user.get(str(event.user_id)):
            if event.is_withdrawal:
                consent.withdraw(event, at, now, LONG_AGO)
            else:
                consent.opt_in(at, now)
    return np.array([consent.scoring_from(needs_opt_in) for consent in by_user.values()])
