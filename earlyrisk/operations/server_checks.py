"""The settings of Kafka and Redis that decide whether four weeks of windows survive."""

import asyncio
from collections.abc import Iterator

from earlyrisk.errors import StateError
from earlyrisk.events import MAX_RECORD_BYTES
from earlyrisk.models.times import DAY, WINDOW
from earlyrisk.operations.findings import Finding, ok, problem, problem_in, warning
from earlyrisk.settings import RETENTION_DAYS, Settings
from earlyrisk.state.redis_client import Client, refuse_eviction, server_info
from earlyrisk.stream.kafka.creation import DAY_MS
from earlyrisk.stream.kafka.ledger import Ledger
from earlyrisk.stream.kafka.sender import open_sender
from earlyrisk.stream.kafka.topics import LIVE_TOPICS, NO_ID, Topic, Topics

_FULL = 0.8  # of maxmemory


def check_redis(client: Client) -> Iterator[Finding]:
    memory = server_info(client, "memory")
    used = sum(info.get("used_memory", 0) for info in memory)
    yield ok("redis", f"{len(memory)} primary server(s) answer, using {used >> 20:,} MB")
    if any(0 < _FULL * info.get("maxmemory", 0) < info.get("used_memory", 0) for info in memory):
        found = f"over {_FULL:.0%} of maxmemory is in use, and workers cannot save once it is full"
        yield warning("redis", found, "raise maxmemory, or add shards")
    if not all("maxmemory_policy" in info for info in memory):
        found = "it does not say whether it evicts keys, which would force a rebuild each time"
        yield warning("redis", found, "have your provider set maxmemory-policy to noeviction")
    persistence = server_info(client, "persistence")
    if not all(info.get("aof_enabled", True) for info in persistence):
        found = "the append-only file is off, so a restart means a longer rebuild from Kafka"
        yield warning("redis", found, "set appendonly to yes")
    statuses = ("rdb_last_bgsave_status", "aof_last_write_status")
    if any(info.get(status, "ok") != "ok" for info in persistence for status in statuses):
        yield problem("redis", "its last write to disk failed", "free space on its disk")
    replication = server_info(client, "replication")
    if any(info.get("role") == "slave" for info in replication):
        yield problem(
            "redis", "it is a replica, and takes no writes", "point --redis at the primary"
        )
    refuse_eviction(client)


def check_transaction(settings: Settings, has_ledger: bool) -> Finding:
    """Under an id of its own, so that no worker is fenced."""

    async def transact() -> None:
        async with open_sender(settings, settings.topic("doctor")) as sender:
            if has_ledger:
                await Ledger(settings, 0).touch(sender)

    asyncio.run(transact())
    return ok("kafka", "a transaction commits" if has_ledger else "a transaction can begin")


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
        if name == "alerts" and "compact" in config.get("cleanup.policy", ""):
            fix = _setting(settings.topic(name), "cleanup.policy=delete")
            yield warning("topics", f"{settings.topic(name)} keeps only each user's last", fix)
        if name == "posts":
            yield from _check_posts(settings.topic(name), topic, config)
    if "ledger" in found:
        try:
            topics.refuse_expiring_ledger()
        except StateError as error:
            yield problem_in("topics", str(error))


def _check_durability(name: str, topic: Topic, config: dict[str, str]) -> Iterator[Finding]:
    in_sync = int(config.get("min.insync.replicas", 0))
    if in_sync > topic.replicas:
        found = f"{name} wants {in_sync} replicas in sync, and has only {topic.replicas}"
        yield warning("topics", found, _setting(name, f"min.insync.replicas={topic.replicas}"))
    if topic.replicas > 2 and in_sync == 1:
        found = f"{name} accepts writes that only one broker has"
        yield warning("topics", found, _setting(name, "min.insync.replicas=2"))
    if config.get("unclean.leader.election.enable") == "true":
        found = f"{name} may lose committed records when a broker fails"
        yield warning("topics", found, _setting(name, "unclean.leader.election.enable=false"))


def _check_posts(name: str, topic: Topic, config: dict[str, str]) -> Iterator[Finding]:
    days = int(config.get("retention.ms", 0)) / DAY_MS
    month = _setting(name, f"retention.ms={RETENTION_DAYS * DAY_MS}")
    if "compact" in config.get("cleanup.policy", ""):
        found = f"{name} is compacted, which keeps only each user's last post"
        yield problem("retention", found, _setting(name, "cleanup.policy=delete"))
    elif "retention.ms" not in config:
        yield warning("retention", f"{name} does not say how long it keeps posts", month)
    elif days < 0:
        yield warning("retention", f"{name} keeps posts for ever, erased users' too", month)
    elif days < WINDOW / DAY:
        found = f"{name} keeps {days:.3g} days, too few to rebuild 28-day windows from"
        yield warning("retention", found, month)
    else:
        yield ok("retention", f"{name} keeps {days:.4g} days in {topic.partitions} partitions")
    if int(config.get("retention.bytes", -1)) >= 0:
        found = f"{name} is limited by size, so a busy month may not fit"
        yield warning("retention", found, _setting(name, "retention.bytes=-1"))
    if config.get("message.timestamp.type") != "LogAppendTime":
        found = f"{name} dates records by the producer's clock, so old posts may expire at once"
        yield warning("retention", found, _setting(name, "message.timestamp.type=LogAppendTime"))
    if (limit := int(config.get("max.message.bytes", MAX_RECORD_BYTES))) < MAX_RECORD_BYTES:
        found = f"{name} takes no record over {limit:,} bytes, which a long post may be"
        yield warning("topics", found, _setting(name, "max.message.bytes=1048588"))
    if topic.id == NO_ID:
        found = f"{name} has no id, so workers may not notice if it is deleted and made anew"
        yield warning("topics", found, "use Kafka 2.8 or later")


def _setting(topic: str, setting: str) -> str:
    return (
        f"kafka-configs.sh --bootstrap-server BROKER --alter --topic {topic} --add-config {setting}"
    )
