"""A worker waits out an outage, says so, and neither hangs nor stalls in silence."""

import gc
import signal
import subprocess
import threading
import time

import psutil
import pytest

from earlyrisk.errors import KafkaUnavailableError
from earlyrisk.events import Post, encode_lines
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import connect
from earlyrisk.stream.kafka.topics import open_topics
from scripts.deployment import EARLYRISK, Deployment, wait_until
from scripts.servers import HOST, free_port, kafka_cluster
from tests.live.rig import posts, settle, sizes, stop, story, wait_for_problem


def test_without_redis_a_backlog_stays_in_kafka(tmp_path, kafka, own_redis, toy_model_file):
    own_redis.stop()
    with Deployment(tmp_path, kafka.address, own_redis.url, toy_model_file) as live:
        worker = live.worker("--partitions", 1)
        wait_for_problem(worker, "Redis is unavailable")
        own_redis.start()
        worker.wait()
        settle(live, *posts("u", range(5)))
        told = story(live, "u")

        own_redis.stop()
        wait_for_problem(worker, "Redis is unavailable")
        memory = psutil.Process(worker.process.pid).memory_info
        before, padding = memory().rss, "x" * 50_000
        for user in range(20):
            live.publish(Post(n, user, 1.6e9, padding) for n in range(100))  # 100 MB in all
        retries = worker.metric("reopened_total")
        wait_until(lambda: worker.metric("reopened_total") >= retries + 3)
        assert memory().rss - before < 30 << 20
        assert worker.metric("errors_total", server="redis")

        own_redis.start()
        live.drain()
        worker.wait()
        assert (sum(sizes(live).values()), story(live, "u")) == (2005, told)


def test_without_kafka_it_waits_and_still_stops(tmp_path, redis, toy_model_file):
    with (
        kafka_cluster(tmp_path, 1) as (broker,),
        Deployment(tmp_path, broker.address, redis.url, toy_model_file) as live,
    ):
        first, second = live.worker(), live.worker()
        settle(live, *posts("u", range(5)))
        second.wait()
        first.wait()
        broker.process.send_signal(signal.SIGSTOP)  # connections stay open, and nothing answers
        first.process.terminate()
        assert first.process.wait(30) == 0

        broker.stop()
        late = live.worker()
        failed = live.command("erase", "u", check=False)
        assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
        assert "Kafka is unavailable" in failed.stderr
        for worker in (second, late):
            wait_for_problem(worker, "Kafka is unavailable")
            worker.process.terminate()
        assert [worker.process.wait(30) for worker in (second, late)] == [0, 0]


@pytest.mark.slow
def test_a_failed_connection_leaves_nothing_behind():
    process = psutil.Process()
    before = set(threading.enumerate()), process.num_fds()
    with pytest.raises(KafkaUnavailableError), open_topics(Settings(f"{HOST}:{free_port()}")):
        pass
    gc.collect()
    assert set(threading.enumerate()) <= before[0]
    assert process.num_fds() <= before[1]


def test_a_worker_that_cannot_save_exits(tmp_path, kafka, own_redis, toy_model_file):
    """This Redis answers, so there is no outage to wait out."""
    with Deployment(tmp_path, kafka.address, own_redis.url, toy_model_file) as live:
        worker = live.worker("--partitions", 1, "--stall-seconds", 15).wait()
        connect(live.settings).config_set("min-replicas-to-write", 1)

        def has_exited():
            live.publish([Post(time.time_ns(), "u", time.time(), "steady traffic")])
            return worker.process.poll() is not None

        wait_until(has_exited)
        assert "no progress for 15 s" in worker.refusal()
        assert "NOREPLICAS" in worker.refusal()


def test_a_worker_without_a_partition_is_ready_and_takes_over(live):
    with open_topics(live.settings) as topics:
        topics.ensure(["posts"], 1)
    workers = [live.worker(), live.worker()]

    def owners():
        return [worker for worker in workers if "earlyrisk_offset{" in worker.get("/metrics")[1]]

    settle(live, *posts("u", range(5)))
    wait_until(lambda: len(owners()) == 1 and all(worker.is_up() for worker in workers))
    stop(owners()[0])
    settle(live, *posts("u", range(5, 8)))
    assert (sizes(live), story(live, "u").count("raised")) == ({"u": 8}, 1)


def test_publish_keeps_to_its_speed_and_can_be_interrupted(small, tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_bytes(encode_lines(posts("u", [0, 1, 2, 10_000 / 6])))
    command = [*EARLYRISK, "publish", path, "--speed", "864000"]  # the last is minutes away
    # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, env=small.environment, stderr=subprocess.PIPE) as publisher:
        signal.signal(signal.SIGINT, inherited)
        try:
            wait_until(lambda: len(small.read("posts")) == 3)
            publisher.send_signal(signal.SIGINT)
            assert publisher.wait(30) != 0
        finally:
            publisher.kill()
        assert b"Traceback" not in publisher.stderr.read()
    assert [post["post_id"] for post in small.read("posts")] == ["p0", "p1", "p2"]
