"""One suite for both homes. The tests share a home, and each has users of its own."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from earlyrisk import Monitor
from earlyrisk.events import Post, encode_lines
from earlyrisk.homes.home import request
from earlyrisk.homes.kafka import KafkaHome
from scripts.deployment import Deployment, wait_until
from scripts.serving import Serve
from tests.faults.forked import forked_worker
from tests.made_up import FINE, SAD
from tests.serve.rig import LAST_WEEK, Receiver, alerts_in, command, new_home, posts, story


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def place(request, tmp_path_factory, toy_model_file, model):
    """A home, and a `serve` for it that has not been started."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "embedded":
        serve = Serve(folder, model=toy_model_file)
        with new_home(serve.data, model) as home:
            yield home, serve
        return
    kafka, redis = map(request.getfixturevalue, ("kafka", "redis"))
    with Deployment(folder, kafka.address, redis.url, toy_model_file) as live:
        forked_worker(live, "--partitions", 2, _SAVE_SECONDS=0.2).wait()
        with KafkaHome(live.settings, model) as home:
            yield home, Serve(folder, live.environment)


@pytest.fixture
def home(place):
    return place[0]


def settle(home, *events):
    assert home.publish(events) == {}
    assert all(home.settle(user, 60) for user in {event.user_id for event in events})


def test_the_alerts_are_the_monitor_s_and_a_replay_adds_none(home, model):
    events = [*posts("low", range(6)), *posts("well", range(6), FINE)]
    expected = [alert.to_dict() for alert in Monitor(model).process(events)]
    settle(home, *events)
    settle(home, *events)
    assert [alert["status"] for alert in expected] == ["raised", "escalated"]
    assert [a for a in alerts_in(home) if a["user_id"] in ("low", "well")] == expected
    explanation = home.explain("low")
    assert (explanation.decision.code, len(explanation.alerts)) == ("escalated", 2)
    listed = {member.user_id: member.open for member in home.members()}
    assert (listed["low"], listed["well"]) == (True, False)


def test_a_follower_goes_on_from_its_cursor(home):
    def follow_until(user, cursor):
        seen = []
        with closing(home.follow(cursor)) as pages:
            while (page := next(pages)).alerts or user not in seen:
                seen += [alert.user_id for alert in page.alerts]
        return seen, page.cursor

    settle(home, *posts("first", range(3)))
    _, cursor = follow_until("first", "")
    settle(home, *posts("second", range(3)))
    assert follow_until("second", cursor)[0] == ["second"]


def test_a_timeline_has_each_post_as_it_now_stands(home):
    others = [Post(f"o{i}", f"other{i}", LAST_WEEK, FINE * 2000) for i in range(20)]
    settle(home, *posts("writer", [-30, 0, 1]), *others)
    settle(home, *others[:1], *posts("writer", [2], "sunny, with a link", url="https://a.example"))
    settle(home, *posts("writer", [0], "edited", edited_at=LAST_WEEK + 1))
    settle(home, request("delete_post", "writer", post_id="p1"))
    found, deleted = home.timeline("writer", ["p-30", "p0", "p1"])
    assert [(post.text, post.url) for post in found] == [
        ("edited", None),
        ("sunny, with a link", "https://a.example"),
    ]
    assert deleted == {"p1"}
    assert home.timeline("nobody", ["p1"]) == ([], set())


def test_health_tells_of_silence_and_of_posts_that_cannot_be_read(home):
    settle(home, *posts("foreign", range(9), "ψψψ"))
    home._health = None
    health = home.health()
    assert (health.lag, health.is_behind) == (0, False)
    assert datetime.now(UTC) - health.last_event < timedelta(minutes=1)
    assert 0 < health.unscored_share <= 1


def test_an_erased_post_that_is_sent_again_is_not_stored(home):
    settle(home, *posts("gone", [0]), request("erase_user", "gone"))
    assert "gone" in home.withdrawals()
    for chore in home.chores():
        chore.job()
    held = home.events_of("gone")
    settle(home, *posts("gone", [0, 1]))
    assert home.events_of("gone") == held


def test_a_day_s_commands(place, tmp_path):
    home, serve = place

    def run(*arguments, **expected):
        return command(serve.environment, *arguments, **expected).stdout

    (file := tmp_path / "posts.jsonl").write_bytes(encode_lines(posts("=ann", range(3))))
    run("publish", file)
    home.settle("=ann", 60)
    printed = map(json.loads, run("alerts", "--no-follow").splitlines())
    (alert,) = (each for each in printed if each["user_id"] == "=ann")
    assert alert["episode_id"] in run("explain", "=ann")
    assert '"=ann"' in run("users", "--open")
    run("review", "=ann", alert["episode_id"], "confirmed")
    home.settle("=ann", 60)
    assert "'=ann,1,review" in run("reviews")
    run("review", "missed", "by-hand", "confirmed")
    home.settle("missed", 60)
    assert "missed,1,review" in run("reviews")

    held = json.loads(run("export", "=ann"))
    assert [post["text"] for post in held["posts"]] == [SAD] * 3
    assert (held["alerts"], held["episodes"][0]["verdict"]) == ([alert], "confirmed")
    assert held["assessment"]["window"]["counts"]["posts"] == 3

    known, unknown = map(json.loads, run("erase", "=ann", "anne", "--json").splitlines())
    assert (known["is_known"], known["pending"], max(known["removed"].values())) == (True, None, 3)
    assert (unknown["is_known"], unknown["removed"]) == (False, {})
    in_kafka = any("with their text, in the topic" in line for line in known["remains"])
    assert in_kafka == isinstance(home, KafkaHome)
    assert (story(home, "=ann"), home.explain("=ann").window) == (["erased"], None)


def test_a_request_becomes_an_alert_at_the_team_s_own_tool(place):
    _, serve = place
    with Receiver() as tool:
        serve.set(webhook=f"http://{tool.address}/in", webhook_secret="s")
        with serve:
            serve.send(posts("by-http", range(3)))
            wait_until(lambda: "by-http" in [alert["user_id"] for alert in tool.bodies()], 60)
            assert "it is running" in command(serve.environment, "doctor").stdout
