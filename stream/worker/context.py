"""What a worker's partitions share."""

import logging
import time
from dataclasses import dataclass, field
from functools import cached_property

from earlyrisk.models.bundle import Model
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import Client
from earlyrisk.state.redis_store import RedisStore
from earlyrisk.stream.kafka.topics import Topic
from earlyrisk.stream.worker.tally import Drift

log = logging.getLogger("earlyrisk.worker")


@dataclass(frozen=True)
class Options:
    timezone: str
    needs_opt_in: bool
    shadow: bool
    partitions: int  # for topics that do not exist yet
    cache_bytes: int
    stall_seconds: float


@dataclass
class Context:
    settings: Settings
    options: Options
    model: Model
    redis: Client
    topics: dict[str, Topic]
    started_at: float = field(default_factory=time.time)

    @cached_property
    def drift(self) -> Drift:
        return Drift(self.model.description.reference.score_shares)

    @property
    def group(self) -> str:
        role = "shadow-" * self.options.shadow
        return f"{self.settings.namespace}.{role}{self.model.generation}"

    def store(self, partition: int) -> RedisStore:
        namespace, generation = self.settings.namespace, self.model.generation
        return RedisStore(self.redis, namespace, partition, generation, self.options.shadow)
