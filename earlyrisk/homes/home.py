"""All that the commands and the web process may ask of a log and its monitor.

Any thread may call any method. Each may raise UnavailableError, and can then be tried again.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple, Self
from uuid import uuid4

from msgspec import Struct

from earlyrisk.events import (
    Alert,
    Control,
    ControlType,
    Event,
    Post,
    decode,
    decode_all,
    encode,
    from_micros,
)
from earlyrisk.models.bundle import Model
from earlyrisk.models.times import LONG_AGO
from earlyrisk.operations.explanation import Explanation, explanation_of
from earlyrisk.operations.history import History
from earlyrisk.operations.members import Member
from earlyrisk.state.window import id_hash
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.stream.engine.snapshot import Snapshot
from earlyrisk.stream.engine.standing import Standing

KEEPING = "keeping the log"  # the chore whose failure means that the log cannot be used
POLL_SECONDS = 0.5
SAVE_SECONDS = 3  # within which a worker saves what it has judged
_HEALTH_SECONDS = 10
_SAMPLED_USERS = 300


class Page(NamedTuple):
    alerts: list[Alert]
    cursor: str  # to store with their effects, and to follow from after a restart


class Timeline(NamedTuple):
    posts: list[Post]  # of the user's window, oldest first, as far as the log still has them
    deleted: set[str]  # of the cited ids; any other that `posts` lacks has expired


class Progress(NamedTuple):
    lag: int  # events that wait to be judged
    is_behind: bool  # some have waited for over a minute
    last_event: datetime | None  # when it arrived


class Chore(NamedTuple):
    seconds: float
    name: str
    job: Callable[[], object]


class Health(Struct):
    lag: int
    is_behind: bool
    last_event: datetime | None
    unscored_share: float | None  # of the posts in a sample of windows; None if there are none


class Home(ABC):
    name: str  # of the log, for people
    _health: tuple[float, Health] | None = None  # with the time until which it will do

    @abstractmethod
    def publish(self, events: Sequence[Event]) -> dict[int, str]:
        """Return once the events are durable, with the reason for each refused one by its index."""

    @abstractmethod
    def follow(self, cursor: str = "") -> Generator[Page, None, None]:
        """The alerts after the cursor, each user's in order, without end.

        While there are none, an empty page comes every POLL_SECONDS.
        """

    @abstractmethod
    def tail(self, from_start: bool, follow: bool) -> Iterator[bytes]:
        """Alerts as JSON, but not those from before their member's erasure or opt-out."""

    @abstractmethod
    def history(self, user_id: str, with_alerts: bool = True) -> History: ...

    @abstractmethod
    def members(self) -> list[Member]:
        """Every member with a window, highest risk first. It reads all of the windows."""

    @abstractmethod
    def standings(self) -> dict[str, Standing]:
        """The consent, episodes and verdicts of everyone who has any."""

    @abstractmethod
    def events_of(self, user_id: str) -> list[Event]:
        """All that the log holds of the user. With Kafka it scans their partition."""

    @abstractmethod
    def settle(self, user_id: str, seconds: float) -> bool:
        """Wait until the user's events have had their whole effect. False if time ran out."""

    @abstractmethod
    def holdings(self, user_id: str) -> dict[str, int]:
        """How many of each kind of record an erasure would remove."""

    @abstractmethod
    def remains(self, erased_at: datetime) -> list[str]:
        """What an erasure cannot remove from this home, and until when, in words."""

    @abstractmethod
    def chores(self) -> list[Chore]:
        """What a process that keeps the home open must do again and again."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _fetch(self, user_id: str, positions: Sequence[int]) -> dict[int, bytes]:
        """The user's records at these positions, but those that are gone."""

    @abstractmethod
    def _progress(self) -> Progress: ...

    @abstractmethod
    def _some_windows(self, most: int) -> Iterable[Snapshot]: ...

    def caveat(self) -> str | None:
        """Why what is published may never be judged."""
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def explain(self, user_id: str, with_alerts: bool = True) -> Explanation:
        """With Kafka, the user's alerts take a scan of their topic."""
        return explanation_of(self.history(user_id, with_alerts))

    def timeline(self, user_id: str, cited: Sequence[str] = ()) -> Timeline:
        """The user's posts with their text, fetched from the log by position."""
        history = self.history(user_id, with_alerts=False)
        window = history.engine.snapshot(user_id)
        if history.unread and set(cited) - set(window.post_ids(window.records)):
            self.settle(user_id, SAVE_SECONDS)  # an alert goes out before its window is saved
            window = self.history(user_id, with_alerts=False).engine.snapshot(user_id)
        positions = window.posts_after(LONG_AGO)["position"].tolist()
        found = self._fetch(user_id, positions)
        events, _ = decode_all([found[position] for position in positions if position in found])
        posts = [each for each in events if isinstance(each, Post) and each.user_id == user_id]
        return Timeline(posts, _deleted_among(cited, window, history.engine.model))

    def withdrawals(self) -> dict[str, datetime]:
        """Everyone who was erased or opted out, and until when. Not each of them had an alert."""
        consents = ((user, standing.consent) for user, standing in self.standings().items())
        return {user: from_micros(c.erased_until) for user, c in consents if c.has_withdrawn}

    def health(self) -> Health:
        """Up to 10 s old, so that every page may ask. The first event shows at once."""
        if self._health is None or time.monotonic() > self._health[0]:
            windows = list(islice(self._some_windows(_SAMPLED_USERS), _SAMPLED_USERS))
            posts = sum(window.posts for window in windows)
            readable = sum(int(window.user.readable) for window in windows)
            share = 1 - readable / posts if posts else None
            health = Health(*self._progress(), share)
            self._health = time.monotonic() + (_HEALTH_SECONDS if health.last_event else 0), health
        return self._health[1]


def request(kind: ControlType, user_id: str, **fields: object) -> Control:
    """A new control event, dated now and checked as any other is."""
    common = {"type": kind, "created_at": datetime.now(UTC), "event_id": uuid4().hex}
    event = decode(encode(common | fields | {"user_id": user_id}))
    assert isinstance(event, Control)
    return event


def _deleted_among(post_ids: Sequence[str], window: Snapshot, model: Model) -> set[str]:
    """A mark of deletion has only a hash of its post's id."""
    marks = {id_hash(record, window.heap) for record in window.records if record.deleted}
    if not marks:
        return set()
    probes = make_batch([Post(post_id, "-", 0, "") for post_id in post_ids], model, 0)
    pairs = zip(post_ids, probes.records, strict=True)
    return {post_id for post_id, record in pairs if id_hash(record, probes.extras) in marks}
