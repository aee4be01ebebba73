"""The alert policy, reviews, consent and erasure."""

import pytest

from earlyrisk.events import decode
from earlyrisk.stream.engine import Engine
from tests.made_up import FINE, control, day, feed, post, toy_model

SAD_WEEK = [post(i) for i in range(7)]


@pytest.fixture
def engine():
    return Engine(toy_model(min_posts=3, hold_posts=2, hold_hours=12))


def statuses(engine, events):
    return [(alert.status, alert.cause) for alert in feed(engine, events).alerts]


def test_an_episode_opens_escalates_once_and_clears(engine):
    alerts = feed(engine, SAD_WEEK + [post(7 + i / 2, FINE) for i in range(20)]).alerts
    assert [alert.status for alert in alerts] == ["raised", "escalated", "cleared"]
    assert len({alert.episode_id for alert in alerts}) == 1
    assert len({alert.alert_id for alert in alerts}) == 3
    raised = alerts[0]
    assert (raised.at, raised.expires_at, raised.posts_in_window) == (day(3), day(31), 4)
    assert alerts[1].at == day(5)
    assert raised.evidence.post_ids == ["p3", "p2", "p1", "p0"]
    assert raised.risk > raised.threshold > alerts[2].risk


def test_a_user_near_the_line_does_not_flap(engine):
    wavering = [post(4 + i / 4, FINE if i % 10 < 5 else "gloom") for i in range(60)]
    result = feed(engine, SAD_WEEK[:4] + wavering)
    assert (result.judgements["odds"][4:] < 0).any()
    assert [alert.status for alert in result.alerts].count("raised") == 1


def test_one_evening_opens_nothing(engine):
    assert statuses(engine, [post(i / 100) for i in range(20)]) == []


def test_a_redelivery_changes_nothing(engine):
    feed(engine, SAD_WEEK[:3])
    assert statuses(engine, SAD_WEEK[:3] * 3) == []


def test_an_episode_lapses_in_silence_after_28_days(engine):
    first = feed(engine, SAD_WEEK).alerts[0]
    second = feed(engine, [post(34 + i) for i in range(4)]).alerts
    assert [alert.status for alert in second] == ["raised"]
    assert second[0].episode_id != first.episode_id


def test_backfill_alerts_only_on_the_next_live_post(engine):
    assert statuses(engine, [post(i, backfill=True) for i in range(7)]) == []
    assert statuses(engine, [post(8)]) == [("raised", None)]
    assert statuses(engine, [post(9 + i / 9, FINE, backfill=True) for i in range(50)]) == []


def test_unreadable_posts_are_no_evidence_either_way(engine):
    feed(engine, SAD_WEEK)
    before = engine.snapshot("u").risk
    assert statuses(engine, [post(7 + i / 9, "ไม่มี") for i in range(50)]) == []
    assert engine.snapshot("u").risk == before


def test_a_dismissed_user_is_raised_only_on_new_evidence(engine):
    episode = feed(engine, SAD_WEEK).alerts[0].episode_id
    review = control("review", 7, episode_id=episode, verdict="dismissed")
    assert statuses(engine, [review, review]) == [("cleared", "dismissed")]
    assert statuses(engine, [post(8, FINE), post(9), post(10, FINE), post(11)]) == []
    assert engine.snapshot("u").risk > 0.5
    (raised,) = feed(engine, [post(12)]).alerts
    assert (raised.status, raised.episode_id == episode) == ("raised", False)


def test_a_confirmation_leaves_the_episode_open(engine):
    episode = feed(engine, SAD_WEEK).alerts[0].episode_id
    stale = control("review", 7, episode_id="another", verdict="dismissed")
    assert (
        statuses(engine, [stale, control("review", 7, episode_id=episode, verdict="confirmed")])
        == []
    )
    assert engine.standings["u"].verdict == "confirmed"


@pytest.mark.parametrize(
    "date", ['"1999-01-01T00:00:00Z"', '"2999-01-01T00:00:00Z"', '"?"', "null"]
)
@pytest.mark.parametrize(("kind", "cause"), [("erase_user", "erased"), ("opt_out", "opted_out")])
def test_a_withdrawal_holds_whatever_its_date(engine, kind, cause, date):
    feed(engine, SAD_WEEK)
    engine.save()
    event = decode(f'{{"type": "{kind}", "user_id": "u", "created_at": {date}}}'.encode())
    assert statuses(engine, [event, *SAD_WEEK]) == [("cleared", cause)]
    engine.save()
    assert list(engine.snapshots()) == []
    assert engine.windows.store.users == 0


def test_posts_after_an_erasure_start_a_new_window_which_its_redelivery_spares(engine):
    erasure = control("erase_user", 7)
    feed(engine, [*SAD_WEEK, erasure, post(8), erasure, *SAD_WEEK, post(9)])
    assert engine.snapshot("u").posts == 2


def test_posts_between_an_opt_out_and_an_opt_in_stay_unscored(engine):
    leave, rejoin = control("opt_out", 2), control("opt_in", 5)
    feed(engine, [post(1), leave, post(3), control("opt_in", 1), post(4), rejoin])
    feed(engine, [post(3), post(4), post(6), leave, post(7)])
    assert engine.snapshot("u").posts == 2


def test_opt_in_mode_scores_only_from_the_opt_in():
    engine = Engine(toy_model(), needs_opt_in=True)
    feed(engine, [post(1), post(1, user="v"), control("opt_in", 2), post(1), post(3)])
    engine.save()
    assert [(user, window.posts) for user, window in engine.snapshots()] == [("u", 1)]
