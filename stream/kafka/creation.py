"""What the namespace's topics should be, and making one on a service that limits the choice."""

import logging
from typing import Any

from kafka import errors

from earlyrisk.errors import InputError
from earlyrisk.settings import RETENTION_DAYS
from earlyrisk.stream.kafka.clients import kafka_errors

DAY_MS = 86_400_000

# Kafka deletes only whole segments, so a record lasts up to a segment longer than the retention.
_EXPIRING = {
    "cleanup.policy": "delete",
    "retention.ms": str(RETENTION_DAYS * DAY_MS),
    "segment.ms": str(DAY_MS),
}
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.ms": "600000",
    "min.cleanable.dirty.ratio": "0.1",
    "max.compaction.lag.ms": str(DAY_MS),
}
CONFIGS = {
    "posts": _EXPIRING | {"message.timestamp.type": "LogAppendTime", "retention.bytes": "-1"},
    "alerts": _EXPIRING,
    "rejected": _EXPIRING,
    "ledger": _COMPACTED,
    "shadow-alerts": _EXPIRING,
    "shadow-ledger": _EXPIRING | _COMPACTED | {"cleanup.policy": "compact,delete"},
}
_REPLICAS = "replication.factor"
_REFUSALS = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
    errors.InvalidReplicationFactorError,
    errors.InvalidPartitionsError,
    errors.InvalidTopicError,
)

_log = logging.getLogger("earlyrisk.topics")


def create_topic(admin: Any, topic: str, partitions: int, configs: dict[str, str]) -> None:
    """Any setting but `cleanup.policy` that the brokers refuse is left to their default."""

    def refusal(settings: dict[str, str], only_ask: bool = False) -> str | None:
        settings = dict(settings)
        replicas = int(settings.pop(_REPLICAS, -1))
        shape = {"num_partitions": partitions, "replication_factor": replicas, "configs": settings}
        answer = admin.create_topics({topic: shape}, validate_only=only_ask, raise_errors=False)
        (result,) = answer["topics"]
        error = errors.for_code(result["error_code"])
        if error in _REFUSALS:
            return str(result.get("error_message") or error.__name__).replace(";", ",")
        if error not in (errors.NoError, errors.TopicAlreadyExistsError):  # another was quicker
            raise error
        return None

    with kafka_errors():
        replicas = min(3, len(admin.describe_cluster()["brokers"]))
        durable = {_REPLICAS: str(replicas), "min.insync.replicas": str(max(1, replicas - 1))}
        if refusal(wanted := durable | configs) is None:
            return
        # A policy may demand some settings as well as forbid others, so a setting is at fault
        # only if it changes the answer for the worse.
        kept, declined = {"cleanup.policy": wanted.pop("cleanup.policy")}, {}
        for name, value in wanted.items():
            before, after = (refusal(each, True) for each in (kept, kept | {name: value}))
            if after and after != before and not (before and name in durable):
                declined[f"{name}={value}"] = after
            else:
                kept[name] = value
        if reason := refusal(kept):
            raise InputError(
                f"Kafka refused to create {topic} ({reason}); "
                f"create it yourself, with cleanup.policy={kept['cleanup.policy']}"
            )
    for setting, reason in declined.items():
        _log.warning("created %s without %s, which Kafka refused (%s)", topic, setting, reason)
