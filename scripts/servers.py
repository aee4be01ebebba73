"""Real Kafka and Redis servers on loopback, for `make up`, the tests and the benchmarks."""

import fcntl
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Self

from earlyrisk.settings import RETENTION_DAYS
from scripts.tools import REDIS_SERVER, TOOLS, classpath, program

HOST = "127.0.0.1"
_QUICK = "-XX:TieredStopAtLevel=1"
_handed_out: set[int] = set()


def free_port() -> int:
    """Below the ephemeral range, where a client could take the port of a stopped server."""
    while True:
        port = 10_000 + time.time_ns() // 1000 % 20_000
        if port not in _handed_out and not is_listening(port):
            claims = _port_claims()
            with suppress(BlockingIOError, PermissionError):  # another process has it
                fcntl.lockf(claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
                _handed_out.add(port)
                return port


@cache
def _port_claims() -> int:
    """A process holds a lock on one byte of this file for each port that it was given."""
    TOOLS.mkdir(parents=True, exist_ok=True)
    return os.open(TOOLS / "ports", os.O_WRONLY | os.O_CREAT, 0o600)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Server:
    """A process that listens on a port and logs to a file in its own folder."""

    def __init__(self, folder: Path, port: int | None, command: Sequence[str | Path] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.command = folder, port or free_port(), list(command)
        self.log = folder / "log"
        self.environment: dict[str, str] | None = None
        self.user: str | None = None

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def launch(self, detached: bool = False) -> Self:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment,
                user=self.user,
                start_new_session=detached,
            )
        return self

    def wait(self, seconds: float = 180) -> Self:
        deadline = time.monotonic() + seconds
        while not self.is_up():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(
                    f"{self.folder.name} did not start:\n{self.log.read_text()[-2000:]}"
                )
            time.sleep(0.05)
        return self

    def start(self) -> Self:
        return self.launch().wait()

    def is_up(self) -> bool:
        return is_listening(self.port)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> int:
        self.process.send_signal(how)
        return self.process.wait(60)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()


class Redis(Server):
    def __init__(self, folder: Path, port: int | None = None, options: Sequence[str] = ()) -> None:
        super().__init__(folder, port)
        self.command = [program(REDIS_SERVER), "--bind", HOST, "--port", str(self.port)]
        self.command += ["--dir", folder, "--save", "", *options]

    @property
    def url(self) -> str:
        return f"redis://{self.address}"


class Kafka(Server):
    """A KRaft node, both broker and controller. `voters` are the cluster's controller ports."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        config: dict[str, object] | None = None,
        node: int = 0,
        voters: Sequence[int] = (),
    ) -> None:
        super().__init__(folder, port)
        voters = voters or [free_port()]
        replicas = min(3, len(voters))
        self.config = {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": ",".join(f"{i}@{HOST}:{p}" for i, p in enumerate(voters)),
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{HOST}:{voters[node]}",
            "log.dirs": folder / "data",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,  # so that tests need not wait long
            "log.cleaner.backoff.ms": 500,
            "offsets.topic.num.partitions": 3,
            "offsets.topic.replication.factor": replicas,
            "transaction.state.log.num.partitions": 3,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": max(1, replicas - 1),
            # For a posts topic that a producer creates by writing to it.
            "num.partitions": 6,
            "log.retention.hours": RETENTION_DAYS * 24,
            "log.message.timestamp.type": "LogAppendTime",
            **(config or {}),
        }
        self._properties = folder / "server.properties"
        self._java = [program("java"), "-Xmx768m", "-XX:+UseSerialGC", "-cp", classpath("kafka")]
        self._java.append("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
        self.command = [*self._java, "kafka.Kafka", self._properties]
        self.format_options: list[str] = []

    def quick(self) -> Self:
        """Start quickly rather than run quickly."""
        self.command.insert(1, _QUICK)
        return self

    def launch(self, detached: bool = False) -> Self:
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in self.config.items()))
        if not (self.folder / "data" / "meta.properties").exists():
            tool = [_QUICK, "kafka.tools.StorageTool", "format", "-t", "ZWFybHlyaXNrLWxvY2FsIQ"]
            command = [*self._java, *tool, "-c", self._properties, *self.format_options]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return super().launch(detached)


@contextmanager
def kafka_cluster(folder: Path, size: int) -> Iterator[list[Kafka]]:
    """Running brokers that soon notice a dead one."""
    voters = [free_port() for _ in range(size)]
    config: dict[str, object] = {"broker.heartbeat.interval.ms": 500}
    config["broker.session.timeout.ms"] = 2000 * size
    brokers = [Kafka(folder / f"kafka-{i}", None, config, i, voters) for i in range(size)]
    with ExitStack() as stack:
        for broker in brokers:  # none is up without a quorum
            stack.callback(broker.quick().launch().stop)
        yield [broker.wait() for broker in brokers]
