"""The window against a naive recomputation, under any order, duplication and batch size."""

import math
import random
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.events import Control, Post, Profile
from earlyrisk.models.bundle import load_model
from earlyrisk.models.features import HOURS, LEXICON_CATEGORIES, VISUAL
from earlyrisk.models.symptoms import PRESENT
from earlyrisk.models.times import DAY
from earlyrisk.state.records import MAX_POSTS
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.engine.judge import OUTCOMES
from tests.made_up import FINE, SAD, START, control, day, feed, post, toy_model

TEXTS = [SAD, FINE, "", "ไม่มี", f"{FINE}! we are happy @ann", "I can't sleep and I hate myself"]


@pytest.fixture(scope="module")
def model():
    return toy_model(load_model().scorer.screen)


def random_events(seed, count, days):
    draw, events = random.Random(seed), []
    for number in range(count):
        user, post_id = draw.choice("ab"), f"{draw.choice(['p', 'é', 'pp'])}{number}"
        at = START + timedelta(hours=draw.randrange(24 * days))
        for version in range(draw.choice([1, 1, 1, 2, 3])):
            fields = {
                "edited_at": at + timedelta(minutes=version) if version else None,
                "timezone": draw.choice([None, "Asia/Kathmandu", "America/New_York"]),
                "is_repost": draw.choice([None, False, True]),
                "reposts": draw.choice([None, 0, 7]),
                "profile": draw.choice([None, Profile(followers=number), Profile(following=3)]),
                "visual": draw.choice([None, [], [[draw.randrange(5) / 4] * 21] * 2]),
            }
            events.append(Post(post_id, user, at, draw.choice(TEXTS), **fields))
        if draw.random() < 0.15:
            deleted_at = at + timedelta(days=draw.randrange(40))
            events.append(Control("delete_post", user, deleted_at, post_id))
    return events


def naive_window(events, user):
    posts = [e for e in events if isinstance(e, Post) and e.user_id == user]
    deleted = {e.post_id for e in events if isinstance(e, Control) and e.user_id == user}
    latest = {p.post_id: p for p in sorted(posts, key=lambda p: p.edited_at or p.created_at)}
    start = max((p.created_at for p in posts), default=START) - timedelta(days=28)
    kept = [p for p in latest.values() if p.post_id not in deleted and p.created_at > start]
    return sorted(kept, key=lambda p: (p.created_at, p.post_id))


def share(part, whole):
    return part / whole if whole else 0


def naive_twelve(labels, hours):
    pairs, count = Counter(pairwise(labels)), len(labels)
    numbers = [share(labels.count(True), count), share(labels.count(False), count)]
    numbers += [share(pairs[a, b], max(count - 1, 0)) for a in (False, True) for b in (False, True)]
    for period in (range(6, 14), range(14, 22), [22, 23, *range(6)]):
        for label in (True, False):
            within = [h in period for own, h in zip(labels, hours, strict=True) if own == label]
            numbers.append(share(sum(within), len(within)))
    return numbers


def mean(values):
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def time_covered(times):
    return sum(min(b - a, DAY) for a, b in pairwise([*times, math.inf]))


def check(snapshot, posts, model):
    records = make_batch(posts, model, 0).records
    hours = records["hour"].tolist()
    assert snapshot.posts == len(posts)
    assert snapshot.two_step == pytest.approx(naive_twelve(records["depressive"].tolist(), hours))

    images = [image for p in posts for image in p.visual or []]
    profile = next((p.profile for p in reversed(posts) if p.profile), Profile())
    expected = {
        "text_length": mean(len(p.text) for p in posts),
        "post_count": len(posts),
        "original_ratio": mean(None if p.is_repost is None else not p.is_repost for p in posts),
        "reposts_per_post": mean(p.reposts for p in posts),
        "replies_per_post": None,
        "mentions_per_post": mean(p.text.count("@") for p in posts),
        "followers": profile.followers,
        "following": profile.following,
        **{name: mean(image[i] for image in images) for i, name in enumerate(VISUAL)},
        **{name: mean(hour == i for hour in hours) for i, name in enumerate(HOURS)},
        **{n: mean(records["words"][:, i].tolist()) for i, n in enumerate(LEXICON_CATEGORIES)},
    }
    for name, value in expected.items():
        assert snapshot.features[name] == (value and pytest.approx(value, rel=1e-5)), name

    flagged = records[records["evidence"] >= PRESENT]
    assert snapshot.user["active_time"] == time_covered(records["at"][records["screened"]].tolist())
    assert snapshot.user["symptom_time"] == time_covered(flagged["at"].tolist())
    assert list(snapshot.user["symptoms"]) == list((flagged["symptoms"] >= PRESENT).sum(axis=0))


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    count=st.sampled_from([1, 5, 40, 500]),
    days=st.sampled_from([1, 20, 90]),
    disorder=st.sampled_from([0, 5, 1000]),
    batch_size=st.sampled_from([3, 40, 10_000]),
)
def test_window_equals_naive_recomputation(model, seed, count, days, disorder, batch_size):
    events, draw = random_events(seed, count, days), random.Random(seed)
    sent = events + draw.choices(events, k=len(events) // 3)
    sent.sort(key=lambda event: event.created_at + timedelta(days=draw.uniform(0, disorder)))
    engine, in_one_batch = Engine(model), Engine(model)
    for start in range(0, len(sent), batch_size):
        feed(engine, sent[start : start + batch_size])
        if draw.random() < 0.5:
            engine.save(cache_bytes=draw.choice([0, 1 << 30]))
    engine.save(cache_bytes=0)
    feed(in_one_batch, events)
    for user in "ab":
        check(engine.snapshot(user), naive_window(events, user), model)
        assert engine.snapshot(user).odds == in_one_batch.snapshot(user).odds


def outcomes(engine, events):
    return [OUTCOMES[code] for code in feed(engine, events).judgements["outcome"]]


def test_each_event_has_its_outcome(model):
    cases = [
        (post(30), "added"),
        (post(30), "duplicate"),
        (post(30, FINE), "edited"),
        (post(30, edited_at=day(31)), "edited"),
        (post(30, FINE), "duplicate"),
        (post(2), "late"),
        (post(2.001), "added"),
        (control("delete_post", 32, post_id="p31"), "deleted"),
        (post(31), "duplicate"),
        (control("restore_post", 32, post_id="p31"), "duplicate"),
        (control("restore_post", 33, post_id="p30"), "duplicate"),
        (control("restore_post", 33, post_id="p31"), "restored"),
        (post(31), "added"),
        (post(400), "rejected"),
        (post(1, user="another"), "added"),
    ]
    engine = Engine(model)
    assert outcomes(engine, [event for event, _ in cases]) == [outcome for _, outcome in cases]
    assert engine.snapshot("u").posts == 2


def test_the_end_never_moves_back(model):
    engine = Engine(model)
    feed(engine, [post(40), control("delete_post", 41, post_id="p40")])
    assert outcomes(engine, [post(5)]) == ["late"]


def test_a_full_window_keeps_the_newest(model):
    engine = Engine(model)
    feed(engine, [post(i / 10_000, post_id=f"p{i}") for i in range(MAX_POSTS + 500)])
    engine.save(cache_bytes=0)
    window = engine.snapshot("u")
    assert window.posts == MAX_POSTS
    assert window.post_ids(window.records[:1]) == ["p500"]
    assert outcomes(engine, [post(0, post_id="p0")]) == ["late"]


@pytest.mark.parametrize(
    ("created_at", "timezone", "setting", "hour"),
    [
        ("2026-03-01T23:10:00+08:00", None, "Europe/Paris", 23),
        ("2026-03-01T23:10:00+08:00", "Europe/London", "UTC", 15),
        ("2026-07-01T23:10:00+00:00", None, "Europe/Paris", 1),
        ("2026-03-08T07:00:00+00:00", "America/New_York", "UTC", 3),
        ("2026-03-08T06:59:59+00:00", "America/New_York", "UTC", 1),
    ],
)
def test_local_time(model, created_at, timezone, setting, hour):
    event = Post("p", "u", START.fromisoformat(created_at), "", timezone=timezone)
    assert make_batch([event], model, 0, setting).records["hour"].tolist() == [hour]


def test_epoch_seconds_and_milliseconds_agree(model):
    times = [START, START.timestamp(), START.timestamp() * 1000]
    records = make_batch([Post("p", "u", time, "") for time in times], model, 0).records
    assert len(np.unique(records["at"])) == 1


def test_snapshots_hold_saved_and_unsaved_posts_and_lose_neither(model):
    engine = Engine(model)
    feed(engine, [post(1), post(1, user="saved"), post(1, user="erased")])
    engine.save(cache_bytes=0)
    feed(engine, [post(2), post(2, user="new"), control("erase_user", 2, user="erased")])
    for _ in range(2):
        found = {user: window.post_ids(window.records) for user, window in engine.snapshots()}
        assert found == {"u": ["p1", "p2"], "saved": ["p1"], "new": ["p2"]}


def test_a_record_knows_where_the_log_has_its_latest_version(model):
    engine = Engine(model)
    feed(engine, [post(1), post(2), post(1), post(2, FINE, edited_at=day(3))])
    engine.save(cache_bytes=0)
    assert engine.snapshot("u").records["position"].tolist() == [0, 3]
