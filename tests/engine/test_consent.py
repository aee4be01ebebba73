"""Opting out and in, and erasure."""

import pytest

from earlyrisk.events import decode
from earlyrisk.state.store import MemoryStore
from earlyrisk.stream.engine.consent import IGNORED_OPT_IN
from earlyrisk.stream.engine.engine import Engine
from tests.made_up import FINE, PLAN, control, feed, post, toy_model

SAD_WEEK = [post(i) for i in range(7)]
AFTER_ARRIVAL = 334.5  # the day on which `feed` has events arrive, and a half
IMPOSSIBLE = ["0", '"0001-01-01T00:00:00Z"', '"1900-01-01T00:00:00Z"', '"2999-01-01T00:00:00Z"']


@pytest.fixture
def engine():
    return Engine(toy_model())


def event(kind, date, more=""):
    return decode(f'{{"type": "{kind}", "user_id": "u", "created_at": {date}{more}}}'.encode())


def causes(engine, events):
    return [alert.cause for alert in feed(engine, events).alerts]


@pytest.mark.parametrize("date", ['"1999-01-01T00:00:00Z"', '"?"', "null", *IMPOSSIBLE])
@pytest.mark.parametrize(("kind", "cause"), [("erase_user", "erased"), ("opt_out", "opted_out")])
def test_a_withdrawal_holds_whatever_its_date(engine, kind, cause, date):
    feed(engine, SAD_WEEK)
    engine.save()
    assert causes(engine, [event(kind, date), *SAD_WEEK]) == [cause]
    engine.save()
    assert list(engine.snapshots()) == []
    assert engine.windows.store.users == 0


@pytest.mark.parametrize("date", IMPOSSIBLE)
def test_an_impossible_date_counts_from_arrival(engine, date):
    feed(engine, [event("erase_user", date), *SAD_WEEK, post(AFTER_ARRIVAL)])
    assert engine.snapshot("u").posts == 1
    result = feed(
        engine, [event("opt_out", date), control("opt_in", 300), post(AFTER_ARRIVAL + 0.1)]
    )
    assert (result.refused, engine.snapshot("u").posts) == ({1: IGNORED_OPT_IN}, 0)


@pytest.mark.parametrize(
    "kinds", ["opt_out opt_in", "opt_out opt_in opt_out", "opt_in opt_out opt_in"]
)
def test_the_opt_out_wins_a_tie_and_the_opt_in_is_reported(engine, kinds):
    result = feed(engine, [*(control(kind, 0) for kind in kinds.split()), *SAD_WEEK])
    assert (result.alerts, list(result.refused.values())) == ([], [IGNORED_OPT_IN])
    assert result.outcomes()["no_consent"] == len(SAD_WEEK)


def test_an_undated_opt_in_neither_ends_an_opt_out_nor_reaches_back():
    engine = Engine(toy_model(), needs_opt_in=True)
    feed(engine, [event("opt_in", 0), *SAD_WEEK, post(AFTER_ARRIVAL)])
    assert engine.snapshot("u").posts == 1
    assert feed(engine, [control("opt_out", 1), event("opt_in", 0)]).refused == {1: IGNORED_OPT_IN}


def test_posts_after_an_erasure_start_a_new_window_which_its_redelivery_spares(engine):
    erasure = control("erase_user", 7)
    feed(engine, [*SAD_WEEK, erasure, post(8), erasure, *SAD_WEEK, post(9)])
    assert engine.snapshot("u").posts == 2


@pytest.mark.parametrize(("first", "second", "left"), [("a", "a", 1), ("a", "b", 0), ("", "", 0)])
def test_only_an_event_id_shows_an_undated_erasure_to_be_a_redelivery(engine, first, second, left):
    erasures = [event("erase_user", "null", f', "event_id": "{name}"') for name in (first, second)]
    feed(engine, [erasures[0], post(AFTER_ARRIVAL), erasures[1]])
    assert engine.snapshot("u").posts == left


@pytest.mark.parametrize("watermark", [0, 2])
def test_an_undated_erasure_that_is_read_again_at_its_offset_erases_nothing(engine, watermark):
    log = [event("erase_user", "null"), post(AFTER_ARRIVAL)]
    feed(engine, log)
    engine.save()
    again = Engine(engine.model, engine.windows.store, engine.standings)
    again.watermark = watermark
    assert feed(again, log[:1]).erased == []
    assert again.snapshot("u").posts == 1


def test_deletions_bring_nothing_of_an_erased_user_back():
    engine = Engine(toy_model(), MemoryStore(stored := {}))
    deletions = [control("delete_post", 8, "leaver", post_id=f"secret{i}") for i in range(3)]
    history = [post(i, user="leaver", post_id=f"secret{i}") for i in range(3)]
    feed(engine, [*history, control("erase_user", 7, "leaver"), *deletions])
    engine.save()
    assert "leaver" not in repr(stored)
    feed(engine, [post(7.5, user="leaver"), *deletions])
    engine.save()
    assert "leaver" in repr(stored)
    assert "secret" not in repr(stored)


def test_subscribers_hear_of_an_erasure_whenever_there_has_been_an_alert(engine):
    assert causes(engine, [post(0, FINE), control("erase_user", 0)]) == []
    ended = [post(1, PLAN), control("delete_post", 1, post_id="p1")]
    raised, _, erased = feed(engine, [*ended, control("erase_user", 2)]).alerts
    assert (erased.status, erased.cause, erased.episode_id) == (
        "cleared",
        "erased",
        raised.episode_id,
    )
    assert (erased.priority, erased.basis, erased.risk, erased.posts_in_window) == (
        "routine",
        [],
        0,
        0,
    )
    assert erased.evidence.post_ids == erased.evidence.reasons == []
    assert causes(engine, [control("opt_out", 3)]) == []


def test_posts_between_an_opt_out_and_an_opt_in_stay_unscored(engine):
    leave, rejoin = control("opt_out", 2), control("opt_in", 5)
    feed(engine, [post(1), leave, post(3), control("opt_in", 1), post(4), rejoin])
    feed(engine, [post(3), post(4), post(6), leave, post(7)])
    assert engine.snapshot("u").posts == 2


def test_opt_in_mode_scores_only_from_the_opt_in():
    engine = Engine(toy_model(), needs_opt_in=True)
    feed(engine, [post(1), post(1, user="v"), control("opt_in", 2), post(1), post(3)])
    assert [(user, window.posts) for user, window in engine.snapshots()] == [("u", 1)]
