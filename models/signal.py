"""What a signal declares, and what its kernels are given. See docs/adding-a-signal.md.

A signal is one kind of evidence. Each module in `signals/` declares one, and the stored layouts,
the fusion weights, the evidence in an alert and `explain` all follow from those declarations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from earlyrisk.models.compiled import Array
from earlyrisk.models.features import FEATURES
from earlyrisk.models.network import Network
from earlyrisk.models.packed import Packed
from earlyrisk.models.rows import Byte, Flag, Float64, Int8, Int16, Int32, Int64, Row, Rows
from earlyrisk.models.step_two import TWO_STEP

MISSING = -1


class PostRecord(Row):
    """What is kept of every post. A signal adds its own fields in a subclass."""

    at: Int64
    edited_at: Int64  # a mark of deletion has the hash of its post's id here, and no id
    position: Int64  # in the log, where its text can be fetched from
    extra: Int64  # not stored: where the heap has the post's id, then any sums of its images
    id_size: Int16
    hour: Byte  # local
    deleted: Flag
    restores: Flag  # it takes a mark of deletion away, and is not kept itself
    read: Flag  # by step one
    screened: Flag  # by the symptom screen
    is_repost: Int8
    images: Int8


class Window(Row):
    """A user's running sums. A signal adds its own in a subclass.

    Sums are integers, so that the order of posts cannot change them.
    """

    saved_at: Int64  # epoch seconds; the store drops idle users by it
    first: Int64  # how many records have left the window, which is the number of its first
    end: Int64
    records: Int64  # posts and marks of deletion
    start: Int64  # not stored: the window is `posts[start : start + records]`
    peak_odds: Float64
    posts: Int16
    readable: Int16
    ends_in_backfill: Flag


class Around(NamedTuple):
    """A post's place: it is `posts[at]`, in the window `posts[start:stop]`."""

    posts: Rows[Any]
    heap: Array
    start: int
    stop: int
    at: int


class Workings(Row):
    """What the two papers' models made of a window, for training and for `explain`."""

    two_step: Annotated[Array, "f8", len(TWO_STEP)]  # over the posts that step one could read
    features: Annotated[Array, "f4", len(FEATURES)]
    network: Int32  # the index of the one that judged, or -1


class Context(NamedTuple):
    """What a part may need beyond the window's sums."""

    posts: Rows[Any]
    step_two: Array
    networks: Rows[Network]
    workings: Workings


OwnPost = TypeVar("OwnPost", bound=PostRecord)
OwnWindow = TypeVar("OwnWindow", bound=Window)


@dataclass(frozen=True)
class Part(Generic[OwnWindow]):
    """One number from a window. The risk's log-odds are a weighted sum of the parts."""

    name: str  # model files store its weight under this
    title: str
    measure: Callable[[OwnWindow, Context], float]  # a kernel
    prior: float  # training starts its weight here,
    spread: float  # and expects it within about this much of the prior


@dataclass(frozen=True)
class Signal(Generic[OwnPost, OwnWindow]):
    name: str
    stores: type[OwnPost]
    sums: type[OwnWindow]
    # A kernel that adds a post to the sums (sign 1) or takes it away (sign -1).
    tally: Callable[[OwnWindow, OwnPost, int, Around], None]
    # A kernel for how much a post shows the signal, 0 to 255. From 128 up, the post is evidence.
    weigh: Callable[[OwnPost], int]
    # For a reviewer: what these posts show, a sentence for each finding.
    # Symptoms and statements have none here, since an alert words them as it cites their posts.
    reasons: Callable[[Rows[OwnPost]], list[str]] | None
    parts: tuple[Part[OwnWindow], ...] = ()
    # Fills the stored fields from the posts' own words, unless the scorer's pass has done so.
    read: Callable[[Rows[OwnPost], Packed], None] | None = None
    # A reviewer can check its reasons against the posts, so they are given whenever they are true.
    # Any other signal is named only when it carries the alert.
    is_plain: bool = False
