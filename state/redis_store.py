"""One partition's windows in Redis, in one slot, so that state and offset change together.

<namespace>:{<partition>}:<generation>:offset    the offset that the windows reflect
<namespace>:{<partition>}:<generation>:<shard>   a hash of some heads, or of some pages
<namespace>:{<partition>}:stores                 every generation that has state, for erasure
<namespace>:{<partition>}:live                   the live workers' offset, which shadows stay behind
<namespace>:{<partition>}:log                    which log all of these reflect

State is whole or it counts as absent: if any key has gone, the rest is dropped and rebuilt.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from earlyrisk.errors import RedisFullError, StateError
from earlyrisk.settings import RETENTION_DAYS
from earlyrisk.state.codec import summary_of
from earlyrisk.state.redis_client import Client, Command, Connection, connection_for, redis_errors
from earlyrisk.state.store import HEAD_SHARDS, SHARDS, Changes, StaleError, is_head, shards_of

IDLE_SECONDS = RETENTION_DAYS * 86400
_RENEW_SECONDS = 600
_EXPIRY_GAP_SECONDS = 10  # Redis stops while it frees an expired key, so they go one at a time
_PLACEHOLDER = b"\xfe"  # keeps an empty shard in being, so that a lost one shows
_SHADOW = "shadow-"


class Erasure(NamedTuple):
    """Tells state from before a user's withdrawal from what came after it."""

    position: int  # in the log
    until: int  # a window that ends by then is from before


class _Version(NamedTuple):
    offset: int | None
    sizes: list[int]  # of the shards; they show an erasure by another worker, which moves no offset


class RedisStore:
    def __init__(
        self, client: Client, namespace: str, partition: int, generation: str, shadow: bool = False
    ) -> None:
        self._client, self._namespace, self._partition = client, namespace, partition
        self._shadow, self._name = shadow, _SHADOW * shadow + generation
        self._prefix = f"{namespace}:{{{partition}}}:"
        self._offset_key = f"{self._prefix}{self._name}:offset"
        self._shards = [f"{self._prefix}{self._name}:{shard}" for shard in range(SHARDS)]
        self.keys = [self._offset_key, *self._shards]
        self._ask_version: list[Command] = [("HLEN", key) for key in self._shards]
        self._ask_version.append(("GET", self._offset_key))
        self._seen = _Version(None, [0] * SHARDS)
        self._renew_at = 0.0
        self.log = ""  # names the log that this owner reads, for `stored_log`

    @property
    def offset(self) -> int | None:
        return self._seen.offset if all(self._seen.sizes) else None

    @property
    def users(self) -> int:
        return 0 if self.offset is None else sum(self._seen.sizes[:HEAD_SHARDS]) - HEAD_SHARDS

    def open(self) -> None:
        self.live_offset()  # through redis-py, which follows a slot that has moved
        with connection_for(self._client, self._prefix) as redis:
            self._seen = _version(redis.call_all(self._ask_version))

    def read(self, names: Sequence[bytes]) -> list[bytes | None]:
        with connection_for(self._client, self._prefix) as redis:
            values, offset, sizes = self._fetch(redis, [] if self.offset is None else names)
        if offset != self._seen.offset or any(self._seen.sizes[i] != sizes[i] for i in sizes):
            raise StaleError
        return values or [None] * len(names)

    def commit(self, offset: int, changes: Changes) -> None:
        # WATCH and MULTI, as a script would copy and hash every value on its way through Lua.
        with connection_for(self._client, self._prefix) as redis:
            if self._watch(redis) != self._seen:
                raise StaleError
            is_new = self.offset is None
            redis.call_all([("MULTI",), ("SET", self._offset_key, offset)])
            if is_new:
                placeholders = (("HSET", key, _PLACEHOLDER, "") for key in self._shards)
                redis.call_all([("UNLINK", *self._shards), *placeholders])
            for values in changes.written:
                redis.call_all(self._writes(values))
            last = self._deletions(changes.deleted)
            if renews := is_new or time.time() >= self._renew_at:
                last += self._renewal()
            if self.log:
                last.append(("SET", self._prefix + "log", self.log))
            if not self._shadow:
                last.append(("SET", self._prefix + "live", offset))
            replies = redis.execute([*last, *self._ask_version])
        if replies is None:
            raise StaleError
        self._seen = _version(replies[-len(self._ask_version) :])
        if renews:
            self._renew_at = time.time() + _RENEW_SECONDS

    def scan(self, cursor: int) -> tuple[int, Iterable[tuple[bytes, bytes]]]:
        within, first = divmod(cursor, HEAD_SHARDS)
        with connection_for(self._client, self._prefix) as redis:
            sizes = redis.call_all(self._ask_version[first:HEAD_SHARDS])
            shard = next((i for i, size in enumerate(sizes, first) if size > 1), None)
            if shard is None:
                return 0, []
            within = within if shard == first else 0
            more, found = redis.call("HSCAN", self._shards[shard], within, "COUNT", 500)
        cursor = int(more) * HEAD_SHARDS + shard if int(more) else (shard + 1) % HEAD_SHARDS
        return cursor, [
            pair for pair in zip(found[::2], found[1::2], strict=True) if is_head(pair[0])
        ]

    def live_offset(self) -> int:
        with redis_errors():
            return _number(self._client.get(self._prefix + "live")) or 0

    def stored_log(self) -> str:
        with redis_errors():
            return str((self._client.get(self._prefix + "log") or b"").decode(errors="replace"))

    def adopt_shadow(self) -> None:
        """Take over the windows that a shadow of this generation has built, if they are newer."""
        shadow = self._named(_SHADOW + self._name)
        renames = [("RENAME", *keys) for keys in zip(shadow.keys, self.keys, strict=True)]
        with connection_for(self._client, self._prefix) as redis:
            while True:
                shadow._seen, self._seen = shadow._watch(redis), self._watch(redis)
                if (shadow.offset or 0) <= (self.offset or 0):
                    redis.call("UNWATCH")
                    return
                adoption = [("MULTI",), ("UNLINK", *self.keys), *renames, *self._renewal()]
                if redis.execute(adoption) is not None:
                    return

    def erase(self, erasures: Mapping[str, Erasure], here: bool) -> None:
        """Delete users from this generation's state, or else from every other's.

        What they have written since is left alone. So this is safe at any time, even for a worker
        that has been fenced. It works when Redis is full.
        """
        if not erasures:
            return
        if not here:
            self.drop_format_1()
        for store in [self] if here else map(self._named, self._names() - {self._name}):
            while not store._try_to_erase(erasures):
                pass

    def drop(self, shadows_only: bool = False) -> None:
        """Delete this partition's state, of every generation."""
        keys = []
        if not shadows_only:
            self.drop_format_1()
            keys += [self._prefix + "live", self._prefix + "log"]
        for name in self._names():
            if not shadows_only or name.startswith(_SHADOW):
                keys += self._named(name).keys
        self._unlink(keys)

    def drop_format_1(self) -> None:
        """Release 0.1.0 kept one hash for each generation. No later one reads them."""
        if names := self._names("generations"):
            self._unlink([self._prefix + name for name in (*names, "generations")])

    def _unlink(self, keys: list[str]) -> None:
        if keys:
            with connection_for(self._client, self._prefix) as redis:
                redis.call("UNLINK", *keys)

    def _names(self, registry: str = "stores") -> set[str]:
        with redis_errors():
            return {name.decode() for name in self._client.smembers(self._prefix + registry)}

    def _named(self, name: str) -> "RedisStore":
        return RedisStore(self._client, self._namespace, self._partition, name)

    def _watch(self, redis: Connection) -> _Version:
        return _version(redis.call_all([("WATCH", *self.keys), *self._ask_version])[1:])

    def _fetch(
        self, redis: Connection, names: Sequence[bytes]
    ) -> tuple[list[bytes | None], int | None, dict[int, int]]:
        """The values, and then the offset and the sizes of the shards that they came from."""
        groups = dict(_by_shard(names))
        reads = [
            ("HMGET", self._shards[shard], *map(names.__getitem__, places))
            for shard, places in groups.items()
        ]
        replies = redis.call_all([*reads, *map(self._ask_version.__getitem__, [*groups, -1])])
        found = chain.from_iterable(replies[: len(reads)])
        by_place = dict(zip(chain.from_iterable(groups.values()), found, strict=True))
        values = list(map(by_place.__getitem__, range(len(names))))
        offset, sizes = _version(replies[len(reads) :])
        return values, offset, dict(zip(groups, sizes, strict=True))

    def _writes(self, values: dict[bytes, bytes]) -> Iterator[Command]:
        pairs = list(values.items())
        for shard, places in _by_shard(list(values)):
            yield "HSET", self._shards[shard], *chain.from_iterable(map(pairs.__getitem__, places))

    def _deletions(self, names: Sequence[bytes]) -> list[Command]:
        return [
            ("HDEL", self._shards[shard], *map(names.__getitem__, places))
            for shard, places in _by_shard(names)
        ]

    def _renewal(self) -> list[Command]:
        """State that nobody uses expires, its offset first."""
        lives = (IDLE_SECONDS + i * _EXPIRY_GAP_SECONDS for i in range(len(self.keys)))
        expiries = (("EXPIRE", *each) for each in zip(self.keys, lives, strict=True))
        return [*expiries, ("SADD", self._prefix + "stores", self._name)]

    def _try_to_erase(self, erasures: Mapping[str, Erasure]) -> bool:
        """False if the state changed meanwhile."""
        users = [user_id.encode() for user_id in erasures]
        with connection_for(self._client, self._prefix) as redis:
            redis.call("WATCH", *self.keys)
            heads, offset, _ = self._fetch(redis, users)
            names = [
                name
                for user, head, erasure in zip(users, heads, erasures.values(), strict=True)
                # Positions say nothing of a backup from before a reset, but its dates do.
                if head
                and ((offset or 0) <= erasure.position or summary_of(head).end <= erasure.until)
                for name in summary_of(head).names(user)
            ]
            if not names:
                return bool(redis.call("UNWATCH"))
            # Pages go first, as they can be found only through their head.
            deletions = self._deletions(names)[::-1]
            try:
                return redis.execute([("MULTI",), *deletions]) is not None
            except RedisFullError:  # Redis 7.0 then refuses every transaction, but not a deletion
                redis.call_all(deletions)
                return True


def _by_shard(names: Sequence[bytes]) -> Iterator[tuple[int, list[int]]]:
    """Each shard that holds any of these names, in order, with their places in the list."""
    shards = shards_of(names)
    places = np.argsort(shards, kind="stable").tolist()
    counts = np.bincount(shards)
    used = counts.nonzero()[0]
    spans = pairwise([0, *counts[used].cumsum().tolist()])
    for shard, (start, stop) in zip(used.tolist(), spans, strict=True):
        yield shard, places[start:stop]


def _version(replies: list[Any]) -> _Version:
    return _Version(_number(replies[-1]), replies[:-1])


def _number(stored: bytes | None) -> int | None:
    try:
        return None if stored is None else int(stored)
    except ValueError:
        raise StateError(
            "an offset in Redis is damaged; rebuild the windows with `earlyrisk reset --windows`"
        ) from None
