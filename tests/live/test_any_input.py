"""Whatever another client writes is scored or rejected, is counted once, and leaks no text."""

import json

import pytest
from confluent_kafka import Producer

from earlyrisk.events import MAX_RECORD_BYTES, Post, encode
from earlyrisk.state.records import MAX_POSTS
from earlyrisk.stream.kafka.publisher import tail
from scripts.deployment import Deployment, wait_until
from tests.live.rig import posts, sizes, stop, story
from tests.made_up import SAD

MARKER = "zqxmarker"
CODECS = ("none", "gzip", "snappy", "lz4", "zstd")


def record(**changes):
    fields = {"post_id": "p", "user_id": "odd", "created_at": 1e9, "text": MARKER}
    return json.dumps(fields | changes).encode()


INVALID = [
    (None, "empty"),
    (b"", "empty"),
    (MARKER.encode(), "malformed"),
    (record()[:-3], "truncated"),
    (record().replace(b"zq", b"\xff\xfezq"), "UTF-8"),
    (record(text=f"\ud800{MARKER}"), "surrogate|truncated"),
    (record(user_id="\udc00"), "surrogate"),
    (record(created_at=float("nan")), "malformed"),
    (record(created_at=1e300), "created_at"),
    (record(created_at=-1), "created_at"),
    (record(created_at=MARKER), "created_at"),
    (record(created_at="9999-12-31T23:59:59-23:59"), "more than a day after"),
    (record(type=MARKER), "unknown `type`"),
    (record(type="review", episode_id=MARKER, verdict=MARKER), "verdict"),
    (record(timezone=MARKER), "timezone"),
    (record(likes=MARKER), "likes"),
    (record(user_id=MARKER * 50), "user_id"),
    (record(text=MARKER * 12_000), "text"),
    (record(more="x" * MAX_RECORD_BYTES), "over 900000 bytes"),
    (record(more=0).replace(b": 0}", b":" + b"[" * 50_000 + b"]" * 50_000 + b"}"), "nested"),
]
ODD_BUT_VALID = [
    *(  # enough for an alert, at a time before the year 1 in UTC
        record(user_id="ancient", post_id=n, text=SAD, created_at=f"0001-01-01T{n:02}:00:00+23:59")
        for n in range(20)
    ),
    record(post_id="empty", text=""),
    record(post_id=7, text=f"\0{MARKER}\U0010ffff", title=MARKER, platform=MARKER),
    record(post_id="profile", profile={"gender": MARKER}, images=[MARKER], **{MARKER: MARKER}),
    record(post_id="large", more="x" * (MAX_RECORD_BYTES - 200)),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory, kafka, redis, toy_model_file):
    folder = tmp_path_factory.mktemp("input")
    with Deployment(folder, kafka.address, redis.url, toy_model_file) as live:
        worker, topic = live.worker("--log-level", "debug").wait(), live.settings.topic("posts")

        def producer(more):
            return Producer({"bootstrap.servers": kafka.address, "enable.idempotence": True} | more)

        def write(client, values, partition=0):
            for value in values:
                client.produce(topic, value, partition=partition)
            assert client.flush(60) == 0

        def timeline(user):
            return map(encode, posts(user, range(20), f"{SAD} {MARKER}"))

        for codec in CODECS:
            write(producer({"compression.type": codec, "linger.ms": 50}), timeline(codec))
        transactional = producer({"transactional.id": live.settings.namespace})
        transactional.init_transactions()
        for user in ("aborted", "committed", "aborted too"):
            transactional.begin_transaction()
            write(transactional, timeline(user))
            finish = "commit_transaction" if user == "committed" else "abort_transaction"
            getattr(transactional, finish)()
        write(producer({}), ODD_BUT_VALID, partition=2)
        write(producer({}), (value for value, _ in INVALID), partition=1)

        sent = 20 * (len(CODECS) + 1) + len(ODD_BUT_VALID) + len(INVALID)
        wait_until(lambda: worker.metric("posts_total") >= sent)
        live.drain()
        yield live, worker, sent


def test_the_counters_add_up_to_what_was_sent(run):
    live, worker, sent = run
    assert worker.metric("posts_total") == sent
    assert worker.metric("posts_total", outcome="rejected") == len(INVALID)
    assert worker.metric("posts_total", outcome="added") == sent - len(INVALID)
    assert worker.metric("alerts_total") == len(live.read())


def test_every_codec_and_only_committed_records_are_scored(run):
    live, users = run[0], [*CODECS, "committed", "ancient"]
    assert sizes(live) == dict.fromkeys(users, 20) | {"odd": 4}
    assert all(story(live, user)[0] == "raised" for user in users)


def test_each_invalid_record_is_rejected_with_its_reason(run):
    printed = run[0].command("alerts", "--rejected", "--no-follow").stdout.splitlines()
    rejections = sorted(map(json.loads, printed), key=lambda r: (r["partition"], r["offset"]))
    reasons = [rejection["reason"] for rejection in rejections]
    assert len({(each["partition"], each["offset"]) for each in rejections}) == len(INVALID)
    for _, expected in INVALID:
        match = next(r for r in reasons if any(part in r for part in expected.split("|")))
        reasons.remove(match)


def test_no_text_leaves_the_posts_topic(run):
    live, worker, _ = run
    topics = {
        name: b"".join(tail(live.settings, name, True, False))
        for name in ("posts", "alerts", "rejected", "ledger")
    }
    assert MARKER.encode() in topics.pop("posts")
    others = [live.redis_bytes(), worker.get("/metrics")[1].encode(), worker.log.read_bytes()]
    for output in [*topics.values(), *others]:
        assert output
        assert MARKER.encode() not in output


def test_a_bot_keeps_its_newest_posts_and_its_neighbour_is_alerted(small):
    worker = small.worker()
    flood = [Post(f"p{n}", "bot", 1.6e9 + 0.864 * n, "buy") for n in range(100_000)]
    small.publish([*flood[:50_000], *posts("neighbour", range(5)), *flood[50_000:]])
    small.drain()
    stop(worker)
    kept = small.windows()["bot"].records["at"]
    assert (len(kept), kept[0]) == (MAX_POSTS, round(flood[-MAX_POSTS].created_at * 1e6))
    assert story(small, "neighbour")[0] == "raised"
