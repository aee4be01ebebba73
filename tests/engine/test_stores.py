"""One suite for the in-memory store and for Redis."""

import uuid

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.errors import StateError
from earlyrisk.models.packed import pack
from earlyrisk.settings import Settings
from earlyrisk.state.cache import WindowCache
from earlyrisk.state.codec import PAGE
from earlyrisk.state.redis_client import connect
from earlyrisk.state.redis_store import IDLE_SECONDS, Erasure, RedisStore
from earlyrisk.state.store import Changes, MemoryStore, StaleError, head_names, page_name
from earlyrisk.stream.engine.engine import Engine
from tests.made_up import control, feed, post, toy_model


@pytest.fixture(params=["memory", "redis"])
def open_store(request):
    """Each call gives another owner's view of the same state."""
    values, namespace = {}, uuid.uuid4().hex

    def opened():
        if request.param == "memory":
            return MemoryStore(values)
        client = connect(Settings(redis=request.getfixturevalue("redis").url))
        store = RedisStore(client, namespace, 0, "generation")
        store.open()
        return store

    return opened


def test_a_commit_is_seen_with_its_offset(open_store):
    store = open_store()
    assert (store.offset, store.read([b"a"])) == (None, [None])
    store.commit(5, Changes([{b"a": b"1", b"b": b"2"}, {page_name(b"a", 0): b"3"}], []))
    store.commit(9, Changes([], [b"b"]))
    later = open_store()
    assert (later.offset, later.users, later.read([b"a", b"b"])) == (9, 1, [b"1", None])
    assert head_names(later) == {b"a"}


def test_an_overtaken_owner_can_neither_read_nor_write(open_store):
    zombie = open_store()
    open_store().commit(5, Changes([{b"a": b"new"}], []))
    with pytest.raises(StaleError):
        zombie.commit(7, Changes([{b"a": b"old"}], []))
    with pytest.raises(StaleError):
        zombie.read([b"a"])
    assert open_store().read([b"a"]) == [b"new"]


def long_window(store):
    engine = Engine(toy_model(), store)
    feed(engine, [post(i / 100, post_id=f"p{i}") for i in range(10 * PAGE)])
    engine.save(now=1)
    return engine


def test_a_post_rewrites_only_the_head_of_a_long_window(open_store, monkeypatch):
    engine, commits = long_window(store := open_store()), []
    monkeypatch.setattr(store, "commit", lambda offset, changes: commits.append(changes))
    feed(engine, [post(20, post_id="new")])
    engine.save()
    assert [list(values) for values in commits[0].written] == [[b"u"]]


@pytest.mark.parametrize("how", ["expiry", "erasure", "idleness"])
def test_pages_go_with_their_posts(open_store, how):
    engine = long_window(open_store())
    pages = [page_name(b"u", page) for page in range(10)]
    assert all(open_store().read(pages))
    if how == "idleness":
        engine.drop_idle(["u"])
    else:
        feed(engine, [post(60, post_id="new") if how == "expiry" else control("erase_user", 9)])
    engine.save()
    assert not any(open_store().read(pages))
    assert open_store().users == (how == "expiry")


@pytest.mark.parametrize("name", [b"u", page_name(b"u", 3)])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda value: value[:-8], "is damaged"),
        (lambda value: value[:-3], "is damaged"),
        (lambda value: value[:100] + bytes([value[100] ^ 1]) + value[101:], "is damaged"),
        (lambda value: b"\x07" + value[1:], "unknown format 7"),
    ],
)
def test_damaged_state_is_refused(open_store, name, damage, message):
    long_window(store := open_store())
    store.commit(1000, Changes([{name: damage(store.read([name])[0])}], []))
    with pytest.raises(StateError, match=message):
        Engine(toy_model(), open_store()).snapshot("u")


@pytest.fixture
def filled(redis):
    """A client, and a store of 20,000 users."""
    client = connect(Settings(redis=redis.url))
    store = RedisStore(client, uuid.uuid4().hex, 0, "generation")
    names = [b"user-%d" % number for number in range(20_000)]
    store.commit(5, Changes([dict.fromkeys(names, bytes(100))], []))
    return client, store, names


def test_a_partition_is_spread_over_keys_that_expire_in_turn(filled):
    client, store, names = filled
    assert (store.users, head_names(store)) == (len(names), set(names))
    assert max(map(client.hlen, store.keys[1:])) < len(names) / 90
    lives = list(map(client.ttl, store.keys))
    assert IDLE_SECONDS - 60 < lives[0] <= IDLE_SECONDS
    assert min(np.diff(lives)) >= 5


@pytest.mark.parametrize("lost", [0, 1, -1])
def test_state_that_has_lost_a_key_counts_as_absent(filled, lost):
    client, store, names = filled
    client.unlink(store.keys[lost])
    with pytest.raises(StaleError):
        store.commit(6, Changes([], []))
    store.open()
    assert (store.offset, store.users, any(store.read(names))) == (None, 0, False)
    store.commit(1, Changes([{b"new": b"1"}], []))
    assert (store.offset, head_names(store)) == (1, {b"new"})


def test_an_owner_notices_an_erasure_by_another_generation(filled):
    client, store, names = filled
    other = RedisStore(client, store.keys[0].split(":")[0], 0, "another")
    other.erase({"user-7": Erasure(5, 0)}, here=False)
    for use in (lambda: store.read(names[7:8]), lambda: store.commit(6, Changes([], []))):
        with pytest.raises(StaleError):
            use()
    store.open()
    assert (store.offset, store.users, store.read(names[7:8])) == (5, len(names) - 1, [None])


def test_an_erasure_drops_the_hashes_of_format_1(redis):
    client, namespace = connect(Settings(redis=redis.url)), uuid.uuid4().hex
    for name in ("old", "shadow-old"):
        client.hset(f"{namespace}:{{0}}:{name}", "leaver", b"\x01")
        client.sadd(f"{namespace}:{{0}}:generations", name)
    RedisStore(client, namespace, 0, "new").erase({"leaver": Erasure(5, 0)}, here=False)
    assert client.keys(f"{namespace}:*") == []


def test_windows_that_outgrew_their_room_are_moved_together_rather_than_dropped():
    moved, plain = Engine(toy_model()), Engine(toy_model())
    users = ["ana", "anä", "an", *map(str, range(40))]
    for number in range(60):
        events = [post(number / 3, user=user, post_id=f"{user}-{number}") for user in users]
        events.append(control("delete_post", number / 3, "ana", post_id=f"ana-{number - 2}"))
        for engine in (moved, plain):
            feed(engine, events)
        moved.save(cache_bytes=plain.windows.bytes_used // 2 + 100_000)
    assert len(moved.windows.names) == len(users)
    assert moved.windows.bytes_used < plain.windows.bytes_used / 2 + 100_000
    for (_, ours), (_, theirs) in zip(moved.snapshots(), plain.snapshots(), strict=True):
        assert ours.post_ids(ours.records) == theirs.post_ids(theirs.records)
        assert ours.features == theirs.features


@given(st.lists(st.lists(st.text("aä", min_size=1, max_size=6), max_size=40), max_size=5))
def test_each_user_keeps_the_slot_of_their_first_use(batches):
    cache, expected = WindowCache(MemoryStore()), {}
    for user_ids in batches:
        slots = [expected.setdefault(user_id, len(expected)) for user_id in user_ids]
        assert cache.slots(pack(user_ids))[0].tolist() == slots
    assert [cache.names[slot] for slot in expected.values()] == list(expected)
