"""Every kind of fault once, on one broker. `python -m tests.faults` is the long run."""

from scripts.deployment import wait_until
from scripts.servers import kafka_cluster
from tests.faults.chaos import chaos_on, inflict
from tests.faults.verdict import Damage, damage, repeats

SMALL = {"seed": 1, "users": 200, "per_second": 300, "SESSION_SECONDS": 3}


def test_faults_lose_and_repeat_nothing(tmp_path, toy_model_file):
    with (
        kafka_cluster(tmp_path, 1) as brokers,
        chaos_on(tmp_path, brokers, toy_model_file, **SMALL) as chaos,
    ):
        inflict(chaos, posts=30_000)
        assert damage(chaos.live, chaos.feeder) == Damage()
    causes = {alert.get("cause") for alert in chaos.feeder.traffic.alerts}
    assert causes == {None, "risk_fell", "dismissed", "erased", "opted_out"}


def test_without_the_fence_a_woken_worker_repeats_alerts(
    tmp_path, kafka, toy_model_file, monkeypatch
):
    monkeypatch.setenv("RIG_UNFENCED", "1")
    with chaos_on(tmp_path, [kafka], toy_model_file, **SMALL) as chaos:
        chaos.recover()
        chaos.freeze("judged", recovers=False)
        wait_until(lambda: repeats(chaos.live.read()))
