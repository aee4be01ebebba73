"""Real posts through real servers, with two workers."""

import gzip
import json

import pytest
from kafka import KafkaProducer

from earlyrisk.models.bundle import load_model
from earlyrisk.training.replay import with_policy
from scripts.deployment import Deployment, wait_until


def by_user(alerts):
    return sorted(alerts, key=lambda alert: alert["user_id"])


def start_two_workers(live):
    workers = [live.worker(), live.worker()]
    wait_until(lambda: all(w.get("/metrics")[1].count("earlyrisk_offset{") == 3 for w in workers))
    return workers


@pytest.fixture(params=["twitter", "reddit_ordinary"])
def posts(request, shared):
    return shared / "data" / request.param / "posts.jsonl.gz"


@pytest.fixture
def live(tmp_path, kafka, redis, toy_model_file):
    """The starter with low thresholds, or the ordinary users would give no alert to compare."""
    low = (0.5,) * 4
    model = with_policy(load_model(), thresholds=low, thresholds_without_network=low)
    model.save(path := tmp_path / "eager.model")
    with Deployment(tmp_path, kafka.address, redis.url, path) as deployment:
        yield deployment


def test_published_posts_give_the_alerts_of_run(live, posts):
    workers = start_two_workers(live)
    live.command("publish", posts)
    expected = list(map(json.loads, live.command("run", posts).stdout.splitlines()))
    live.drain()
    printed = live.command("alerts", "--no-follow").stdout.splitlines()
    assert len(expected) > 20
    assert by_user(map(json.loads, printed)) == by_user(expected)
    assert all(worker.metric("posts_total", outcome="added") for worker in workers)


def test_an_unkeyed_producer_gives_the_windows_of_run(live, posts, tmp_path):
    workers = start_two_workers(live)
    producer = KafkaProducer(bootstrap_servers=live.settings.brokers, linger_ms=20)
    with gzip.open(posts) as lines:
        for line in lines:
            producer.send(live.settings.topic("posts"), line)
    producer.close()
    live.command("run", posts, "--users", out := tmp_path / "users.jsonl")
    live.drain()
    windows = live.windows()
    expected = {row["user_id"]: row for row in map(json.loads, out.read_text().splitlines())}
    assert windows.keys() == expected.keys()
    for user_id, window in windows.items():
        row = expected[user_id]
        assert window.two_step.tolist() == row["two_step"]
        assert (window.features, round(window.risk, 6)) == (row["features"], row["risk"])
    assert sum(worker.metric("forwarded_total") for worker in workers) > 0
