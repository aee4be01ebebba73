"""Set-ups that are wrong. test_running.py has the healthy one."""

import json

from kafka import TopicPartition

from earlyrisk.stream.kafka.topics import LIVE_TOPICS, open_topics
from scripts.deployment import Deployment, wait_until
from scripts.servers import Redis, free_port
from tests.made_up import post


def diagnosis(earlyrisk, deployment, *options):
    result = earlyrisk("doctor", "--json", *options, on=deployment)
    findings = list(map(json.loads, result.stdout.splitlines()))
    assert result.exit_code == any(finding["level"] == "problem" for finding in findings)
    assert all(finding["fix"] for finding in findings if finding["level"] != "ok")
    return "\n".join("{level} {subject}: {found}".format(**finding) for finding in findings)


def test_each_broken_part_is_reported(earlyrisk, tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    deployment = Deployment(tmp_path, nowhere, f"redis://:hunter2@{nowhere}", tmp_path / "absent")
    found = diagnosis(earlyrisk, deployment)
    assert [line.split(":")[0] for line in found.splitlines()] == [
        "problem model",
        "problem redis",
        "problem kafka",
    ]
    assert "hunter2" not in found


def test_it_creates_nothing(earlyrisk, live):
    found = diagnosis(earlyrisk, live)
    assert "problem topics: missing" in found
    assert "problem workers: none is running" in found
    with open_topics(live.settings) as topics:
        assert not topics.describe(LIVE_TOPICS)


def test_settings_that_lose_windows(earlyrisk, kafka, tmp_path):
    options = ["--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru"]
    with Redis(tmp_path, options=options) as redis:
        deployment = Deployment(tmp_path, kafka.address, redis.url)
        configs = {
            "posts": {
                "retention.ms": "604800000",
                "retention.bytes": "1000000",
                "message.timestamp.type": "CreateTime",
            },
            "ledger": {"cleanup.policy": "delete"},
        }
        shape = {"num_partitions": 1, "replication_factor": 1}
        with open_topics(deployment.settings) as topics:
            name = deployment.settings.topic
            topics.admin.create_topics({name(n): shape | {"configs": configs[n]} for n in configs})
            wait_until(lambda: len(topics.describe(configs)) == 2)
        found = diagnosis(earlyrisk, deployment)
    for words in (
        "is the starter",
        "append-only file is off",
        "may evict",
        "keeps 7 days",
        "limited by size",
        "producer's clock",
        "would forget consent",
    ):
        assert words in found


def test_posts_that_wait_and_posts_that_are_gone(earlyrisk, live):
    with open_topics(live.settings) as topics:
        topics.ensure(LIVE_TOPICS, 1)
    live.publish(post(day) for day in range(7))
    assert "ok lag: 7 offsets are unread" in diagnosis(earlyrisk, live, "--patience", 3600)
    assert "problem lag: 7 offsets are unread" in diagnosis(earlyrisk, live, "--patience", 0)

    live.worker().wait()
    live.drain()
    live.workers[0].stop()
    live.publish(post(day) for day in range(7, 10))
    with open_topics(live.settings) as topics:
        topics.admin.delete_records({TopicPartition(live.settings.topic("posts"), 0): 9})
    assert "retention removed 2 offsets" in diagnosis(earlyrisk, live)
