"""The worker and its peers behind one interface: fill the windows, start, report progress."""

import os
import sys
import time
from collections.abc import Iterator
from itertools import islice

import psutil
from confluent_kafka import Producer

from bench.inputs.workloads import TRAINING, Workload
from bench.peers import two_step
from earlyrisk.events import Post, encode
from earlyrisk.models.bundle import load_model
from earlyrisk.state.codec import summary_of
from earlyrisk.state.redis_client import connect
from earlyrisk.state.store import Changes
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.kafka.routing import partitions_of
from earlyrisk.stream.kafka.topics import open_topics
from scripts.deployment import Deployment, wait_until
from scripts.servers import Server

_TEMPLATES = 50  # distinct windows, copied to every user


def _chunks(items: Iterator, size: int = 5000) -> Iterator[dict]:
    while chunk := dict(islice(items, size)):
        yield chunk


class Contender:
    share = 1.0  # of a backlog that it is given, so that the slow ones end
    reads_uncommitted = False

    def __init__(self, live: Deployment, workload: Workload) -> None:
        self.live, self.workload = live, workload
        with open_topics(live.settings) as topics:
            topics.ensure(["posts", "alerts"])

    def check_alive(self) -> None:
        for worker in self.live.workers:
            if worker.process.poll() is not None:
                raise RuntimeError(worker.log.read_text()[-2000:])

    def cpu_seconds(self) -> float:
        return sum(sum(psutil.Process(w.process.pid).cpu_times()[:2]) for w in self.live.workers)

    def stage(self, posts: list[Post]) -> Producer:
        """Write posts in an open transaction: its commit makes them a backlog all at once."""
        keyed, settings = self.workload.keyed, self.live.settings
        producer = Producer(
            {
                "bootstrap.servers": settings.kafka,
                "transactional.id": settings.namespace,
                "partitioner": "murmur2_random",
                "queue.buffering.max.messages": 0,
                "linger.ms": 50,
            }
        )
        producer.init_transactions()
        producer.begin_transaction()
        topic = settings.topic("posts")
        for post in posts:
            producer.produce(topic, encode(post), post.user_id if keyed else None)
        producer.flush()
        return producer


class Earlyrisk(Contender):
    name = "earlyrisk"

    def fill(self) -> None:
        model, count = load_model(self.live.model), min(_TEMPLATES, self.workload.users)
        engine, templates = Engine(model), []
        for user in range(count):
            engine.process(
                make_batch(self.workload.full_window(user), model, time.time_ns() // 1000)
            )
            engine.save(int(time.time()))
            read, name = engine.windows.store.read, b"u%d" % user
            names = summary_of(read([name])[0]).names(name)
            templates.append({n.removesuffix(name): read([n])[0] for n in names})
        stores = self.live.stores()
        homes = partitions_of((f"u{user}" for user in range(self.workload.users)), len(stores))
        for number, store in enumerate(stores):
            values = (
                (prefix + b"u%d" % user, value)
                for user in (homes == number).nonzero()[0].tolist()
                for prefix, value in templates[user % count].items()
            )
            for chunk in _chunks(values):
                store.commit(0, Changes([chunk], []))

    def start(self) -> None:
        workers = [self.live.worker() for _ in range(self.workload.workers)]
        share = 6 // len(workers)
        wait_until(
            lambda: all(w.get("/metrics")[1].count("risk_offset{") == share for w in workers)
        )

    def done(self) -> float:
        """It asks for one metric alone: the peers pay nothing for being watched."""
        return sum(worker.metric("posts_total", alone=True) for worker in self.live.workers)

    def finish(self) -> None:
        self.live.drain()


class Peer(Contender):
    module: str

    def fill(self) -> None:
        window = two_step.Window()
        for i, post in enumerate(self.workload.full_window(0)):
            window.add(post.post_id, int(post.created_at.timestamp()), i % 6)
        value, namespace = two_step.encode_window(window), self.live.settings.namespace
        self.keep(value, (f"{namespace}:u{user}" for user in range(self.workload.users)))

    def keep(self, value: bytes, keys: Iterator[str]) -> None:
        client = connect(self.live.settings)
        for chunk in _chunks((key, value) for key in keys):
            client.mset(chunk)

    def start(self) -> None:
        for number in range(self.workload.workers):
            peer = Server(self.live.folder / f"peer-{number}", None)
            peer.command = [
                sys.executable,
                "-m",
                f"bench.peers.{self.module}",
                TRAINING,
                peer.folder,
            ]
            peer.environment = self.live.environment | {"OMP_NUM_THREADS": "1"}
            peer.environment["PYTHONPATH"] = os.pathsep.join(sys.path)
            self.live.workers.append(peer.launch())
        while not all("0" in peer.log.read_text().splitlines() for peer in self.live.workers):
            self.check_alive()
            time.sleep(0.2)
        time.sleep(4)  # for the group to settle

    def done(self) -> float:
        lines = (line for peer in self.live.workers for line in peer.log.read_text().splitlines())
        return sum(int(line) for line in lines if line.isdigit())

    def finish(self) -> None:
        pass


class Batched(Peer):
    name, module = "batched script", "batched"
    share = 0.1


class PlainFaust(Peer):
    name, module, share, reads_uncommitted = "plain Faust", "plain_faust", 0.004, True


class Quix(Peer):
    name, module, share = "Quix Streams", "quix", 0.05

    def keep(self, value: bytes, keys: Iterator[str]) -> None:
        """It takes this window for a user whom it has not seen, which spares it a disk read."""
        self.live.folder.mkdir(parents=True, exist_ok=True)
        (self.live.folder / "window").write_bytes(value)
