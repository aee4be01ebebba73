"""One namespace on running servers, driven as a user would. For tests and benchmarks."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Self

from kafka import TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from earlyrisk.events import Event
from earlyrisk.models.bundle import load_model
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import connect
from earlyrisk.state.redis_store import RedisStore
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.engine.snapshot import Snapshot
from earlyrisk.stream.kafka import publisher
from earlyrisk.stream.kafka.topics import LATEST, open_topics
from scripts.servers import Server

EARLYRISK = (sys.executable, "-m", "earlyrisk")


def wait_until(condition: Callable[[], Any], seconds: float = 120, what: str = "") -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what or condition}")
        time.sleep(0.1)
    return result


class Worker(Server):
    def get(self, path: str) -> tuple[int, str]:
        try:
            with urllib.request.urlopen(f"http://{self.address}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def is_up(self) -> bool:
        return self.get("/readyz")[0] == 200

    def refusal(self) -> str:
        """Wait for it to fail, and return its last line."""
        if not self.process.wait(120):
            raise RuntimeError("the worker exited with status 0")
        return self.log.read_text().splitlines()[-1]

    def peak_megabytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) >> 10

    def metric(self, name: str, alone: bool = False, **labels: str) -> float:
        """The sum of the samples that have these labels."""
        query = f"?name[]=earlyrisk_{name}" if alone else ""
        families = text_string_to_metric_families(self.get(f"/metrics{query}")[1])
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"earlyrisk_{name}" and labels.items() <= sample.labels.items()
        )


class Deployment:
    def __init__(self, folder: Path, kafka: str, redis: str, model: Path | None = None) -> None:
        self.folder, self.model = folder, model
        self.settings = Settings(kafka, redis, f"t{uuid.uuid4().hex[:8]}")
        self.environment = os.environ | {
            "EARLYRISK_KAFKA": kafka,
            "EARLYRISK_REDIS": redis,
            "EARLYRISK_NAMESPACE": self.settings.namespace,
            **({"EARLYRISK_MODEL": str(model)} if model else {}),
        }
        self.workers: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self.workers:
            worker.stop()

    def command(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*EARLYRISK, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(done.stderr)
        return done

    def worker(self, *arguments: object) -> Worker:
        """Launched, and not yet waited for."""
        worker = Worker(self.folder / f"worker-{len(self.workers)}", None)
        worker.command = [*EARLYRISK, "worker", "--metrics", worker.address, *map(str, arguments)]
        worker.environment = self.environment
        self.workers.append(worker.launch())
        return worker

    def publish(self, events: Iterable[Event]) -> None:
        publisher.publish(self.settings, [list(events)])

    def read(self, topic: str = "alerts") -> list[dict[str, Any]]:
        return list(map(json.loads, publisher.tail(self.settings, topic, True, False)))

    def stores(self, model: Path | None = None, shadow: bool = False) -> list[RedisStore]:
        with open_topics(self.settings) as topics:
            count = topics.ensure(["posts"])["posts"].partitions
        client, namespace = connect(self.settings), self.settings.namespace
        generation = load_model(model or self.model).generation
        return [RedisStore(client, namespace, p, generation, shadow) for p in range(count)]

    def drain(self, model: Path | None = None, shadow: bool = False, seconds: float = 120) -> None:
        """Wait until Redis reflects the whole posts topic, forwarded records included."""
        stores = self.stores(model, shadow)
        with open_topics(self.settings) as topics:

            def written(name: str, partitions: int) -> dict[int, int]:
                """With the transactions whose markers are still on their way."""
                topic = self.settings.topic(name)
                asked = {TopicPartition(topic, number): LATEST for number in range(partitions)}
                found = topics.admin.list_partition_offsets(asked)
                return {place.partition: entry.offset for place, entry in found.items()}

            def is_saved() -> bool:
                for store in stores:
                    store.open()
                ends = written("posts", len(stores))
                return all((store.offset or 0) >= ends[i] for i, store in enumerate(stores))

            def is_visible(name: str, ends: dict[int, int]) -> bool:
                return all(at >= ends[i] for i, at in topics.offsets(name, ends, LATEST).items())

            wait_until(is_saved, seconds, "the workers to catch up")
            outputs = topics.describe(["alerts", "rejected", "ledger", "shadow-alerts"])
            for name, topic in outputs.items():
                ends = written(name, topic.partitions)
                wait_until(partial(is_visible, name, ends), seconds, f"{name} to be committed")

    def redis_bytes(self) -> bytes:
        """Every key, field and value of the namespace, on a single Redis."""
        client, parts = connect(self.settings), []
        for key in client.scan_iter(f"{self.settings.namespace}:*"):
            read = {b"hash": "HGETALL", b"set": "SMEMBERS"}.get(client.type(key), "GET")
            parts += [key, repr(client.execute_command(read, key)).encode()]
        return b"\n".join(parts)

    def windows(self, model: Path | None = None, shadow: bool = False) -> dict[str, Snapshot]:
        loaded, found = load_model(model or self.model), {}
        for store in self.stores(model, shadow):
            store.open()
            for user_id, snapshot in Engine(loaded, store).snapshots():
                if found.setdefault(user_id, snapshot) is not snapshot:
                    raise AssertionError("a user's state is split over partitions")
        return found
