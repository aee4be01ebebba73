"""The settings of Kafka and Redis that decide whether four weeks of windows survive."""

from collections.abc import Iterator

from earlyrisk.errors import StateError
from earlyrisk.operations.findings import Finding, ok, problem, warning
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import Client, refuse_eviction, server_info
from earlyrisk.stream.kafka.topics import DAY_MS, LIVE_TOPICS, Topic, Topics

_FULL = 0.8  # of maxmemory


def check_redis(client: Client) -> Iterator[Finding]:
    memory = server_info(client, "memory")
    used = sum(info["used_memory"] for info in memory)
    yield ok("redis", f"{len(memory)} primary server(s) answer, using {used >> 20:,} MB")
    if any(0 < _FULL * info["maxmemory"] < info["used_memory"] for info in memory):
        found = f"over {_FULL:.0%} of maxmemory is in use, and workers stop when it is full"
        yield warning("redis", found, "raise maxmemory, or add shards")
    persistence = server_info(client, "persistence")
    if not all(info.get("aof_enabled") for info in persistence):
        found = "the append-only file is off, so a restart means a longer rebuild from Kafka"
        yield warning("redis", found, "set appendonly to yes")
    statuses = ("rdb_last_bgsave_status", "aof_last_write_status")
    if any(info.get(status, "ok") != "ok" for info in persistence for status in statuses):
        yield problem("redis", "its last write to disk failed", "free space on its disk")
    refuse_eviction(client)


def check_topics(topics: Topics, settings: Settings) -> Iterator[Finding]:
    found = topics.describe(LIVE_TOPICS)
    yield ok("kafka", f"{settings.kafka} answers")
    if missing := [settings.topic(name) for name in LIVE_TOPICS if name not in found]:
        fix = "check --namespace, or start `earlyrisk worker`, which creates them"
        yield problem("topics", f"missing: {', '.join(missing)}", fix)
    if single := [settings.topic(name) for name in found if found[name].replicas == 1]:
        fix = "in production, use three brokers and three replicas"
        yield warning("topics", f"one lost disk would lose {', '.join(single)}", fix)
    for name, topic in found.items():
        config = topics.config(name)
        yield from _check_durability(settings.topic(name), topic, config)
        if name == "posts":
            yield from _check_posts(settings.topic(name), topic, config)
    if "ledger" in found:
        try:
            topics.refuse_expiring_ledger()
        except StateError as error:
            yield problem("topics", *str(error).split("; ", 1))


def _check_durability(name: str, topic: Topic, config: dict[str, str]) -> Iterator[Finding]:
    if topic.replicas > 2 and config["min.insync.replicas"] == "1":
        found = f"{name} accepts writes that only one broker has"
        yield warning("topics", found, _setting(name, "min.insync.replicas=2"))
    if config["unclean.leader.election.enable"] == "true":
        found = f"{name} may lose committed records when a broker fails"
        yield warning("topics", found, _setting(name, "unclean.leader.election.enable=false"))


def _check_posts(name: str, topic: Topic, config: dict[str, str]) -> Iterator[Finding]:
    days = int(config["retention.ms"]) / DAY_MS
    month = _setting(name, f"retention.ms={35 * DAY_MS}")
    if "compact" in config["cleanup.policy"]:
        found = f"{name} is compacted, which keeps only each user's last post"
        yield problem("retention", found, _setting(name, "cleanup.policy=delete"))
    elif days < 0:
        yield warning("retention", f"{name} keeps posts for ever, erased users' too", month)
    elif days < 28:
        found = f"{name} keeps {days:.3g} days, too few to rebuild 28-day windows from"
        yield warning("retention", found, month)
    else:
        yield ok("retention", f"{name} keeps {days:.4g} days in {topic.partitions} partitions")
    if int(config["retention.bytes"]) >= 0:
        found = f"{name} is limited by size, so a busy month may not fit"
        yield warning("retention", found, _setting(name, "retention.bytes=-1"))
    if config["message.timestamp.type"] != "LogAppendTime":
        found = f"{name} dates records by the producer's clock, so old posts may expire at once"
        yield warning("retention", found, _setting(name, "message.timestamp.type=LogAppendTime"))


def _setting(topic: str, setting: str) -> str:
    return (
        f"kafka-configs.sh --bootstrap-server BROKER --alter --topic {topic} --add-config {setting}"
    )
