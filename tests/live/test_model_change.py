"""Shadow, promotion and rollback."""

import re

from earlyrisk.models.bundle import load_model
from earlyrisk.stream.kafka.topics import open_topics
from scripts.deployment import wait_until
from tests.faults.feeder import Feeder
from tests.faults.forked import forked_worker
from tests.faults.traffic import Traffic, contents
from tests.faults.verdict import Damage, damage
from tests.live.rig import control, posts, settle, sizes, stop, story


def test_promotion_and_rollback_under_traffic_lose_and_repeat_nothing(small, candidate):
    traffic = Traffic(load_model(small.model), seed=2, users=200)
    feeder = Feeder(small.settings, traffic, 300, partitions=2)

    def start(model, *arguments):
        return forked_worker(small, "--model", model, *arguments, SESSION_SECONDS=3)

    def alerting(worker):
        wait_until(lambda: worker.metric("alerts_total") > 20)
        return worker

    def has_saved(store):
        store.open()
        return store.offset

    old = start(small.model)
    feeder.start()
    try:
        alerting(old)
        shadow = alerting(start(candidate, "--shadow"))
        wait_until(lambda: all(map(has_saved, small.stores(candidate, shadow=True))))
        stop(shadow)
        new = start(candidate)
        assert f"model {load_model(candidate).id} have taken over" in old.refusal()
        alerting(new)
        resumed = re.findall(r"resuming at (\d+)", new.log.read_text())
        assert min(map(int, resumed)) > 0, "it should adopt the shadow's windows"

        back = start(small.model)
        assert "have taken over" in new.refusal()
        alerting(back)
    finally:
        feeder.finish()
    small.drain()
    assert damage(small, feeder, ignored=["model"]) == Damage()
    assert len({alert["model"] for alert in small.read()}) == 2
    assert {alert["model"] for alert in small.read("shadow-alerts")} == {load_model(candidate).id}

    stop(back)
    start(candidate)
    small.drain(candidate)
    assert contents(small.windows(candidate)) == contents(traffic.windows())


def test_erasure_binds_shadows_and_old_generations(small, candidate):
    users = ["before", "during", "after", "returner"]
    old = forked_worker(small)
    settle(small, *(post for user in users for post in posts(user, range(5))))
    stop(old)
    new = forked_worker(small, "--model", candidate)
    small.publish([control("erase_user", "before", 5), control("erase_user", "returner", 5)])
    small.publish(posts("returner", [6, 7]))
    small.drain(candidate)
    assert b"before" not in small.redis_bytes()

    shadow = forked_worker(small, "--shadow")
    small.drain(shadow=True)
    assert sizes(small, shadow=True) == {"during": 5, "after": 5, "returner": 2}
    assert "workers are running" in small.command("reset", "--shadow", "--yes", check=False).stderr
    small.publish([control("opt_out", "during", 5), *posts("during", range(12))])
    small.drain(shadow=True)
    assert b"during" not in small.redis_bytes()
    assert "raised" not in story(small, "during", "shadow-alerts")

    stop(shadow)
    small.publish([control("erase_user", "after", 5)])
    small.drain(candidate)
    assert b"after" not in small.redis_bytes()

    # The old generation, behind as it is, must not erase what came after an erasure it missed.
    stop(new)
    forked_worker(small)
    small.drain()
    assert sizes(small) == sizes(small, model=candidate) == {"returner": 2}

    wait_until(lambda: small.command("reset", "--shadow", "--yes", check=False).returncode == 0)
    assert (sizes(small, shadow=True), sizes(small)) == ({}, {"returner": 2})
    with open_topics(small.settings) as topics:
        wait_until(lambda: not topics.describe(["shadow-ledger"]))
