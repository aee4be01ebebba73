"""What is kept of a post and of a user, in the layouts that follow from the signals."""

from typing import Annotated, NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.rows import Float64, Int64, Rows, dtype_of, fields_of, new_rows
from earlyrisk.models.signals import POST, SUMS
from earlyrisk.models.signals.network import DescribedPost, FeatureSums
from earlyrisk.models.signals.statements import StatementCount, StatingPost
from earlyrisk.models.signals.symptoms import ScreenedPost, SymptomCounts
from earlyrisk.models.signals.two_step import LabelCounts, LabelledPost
from earlyrisk.models.times import LONG_AGO, NEVER

MAX_POSTS = 20_000  # in one window, marks of deletion included; the newest are kept


class StoredPost(DescribedPost, LabelledPost, ScreenedPost, StatingPost):
    """The fields of POST that code outside the signals reads."""


Posts = Rows[StoredPost]


class User(FeatureSums, LabelCounts, StatementCount, SymptomCounts):
    """A window's sums, and these fields, which are not stored with them."""

    room: Annotated[Array, "i8", 2]  # the user's part of `Arena.posts`; `start` drifts through it
    incoming: Int64  # while room is made: how many records the batch may add
    changed_from: Int64  # the first record number that differs from the store, or NEVER
    stored_pages: Annotated[Array, "i8", 2]
    is_aside: Int64  # while a batch is judged: whether the engine has yet to look at the last post

    # Copied from the user's standing, which outlives Redis.
    scoring_from: Int64
    since: Int64
    has_withdrawn: Int64
    dismissed_until: Int64
    bases: Int64  # of the open episode, as bits
    watch_above: Float64
    watch_below: Float64
    watch_until: Int64

    statements_seen: Int64  # whether the episode has taken the window's statements into account


_STORED = fields_of(*SUMS).keys() - {"start"}
_CACHED = tuple(name for name in fields_of(User) if name not in _STORED)
USER = dtype_of(*SUMS, User, last=_CACHED)

# A view of just those fields, to set them all at once.
_FROM_STANDING = _CACHED[_CACHED.index("scoring_from") : _CACHED.index("statements_seen")]
FROM_STANDING = np.zeros(0, USER)[list(_FROM_STANDING)].dtype

# How many of the first bytes of each are stored.
STORED_OF_POST = POST.itemsize - POST["extra"].itemsize
STORED_OF_USER = (USER.itemsize - sum(USER[name].itemsize for name in _CACHED)) // 8 * 8

NEW_USER: Rows[User] = new_rows(USER, 1)
for _name in ("end", "peak_odds", "scoring_from", "since", "dismissed_until"):
    NEW_USER[_name] = LONG_AGO
NEW_USER["changed_from"] = NEW_USER["watch_until"] = NEVER
NEW_USER["watch_below"] = -np.inf


class Arena(NamedTuple):
    """The windows in memory."""

    users: Rows[User]
    posts: Posts
    id_hashes: Array  # the low half of each post's, side by side so that they are quick to search
    heap: Array
