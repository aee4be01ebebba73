"""`make servers`, `make up` and `make down`: the stack at the default addresses, without Docker."""

import hashlib
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from earlyrisk.errors import EarlyRiskError
from earlyrisk.models.bundle import load_model
from earlyrisk.settings import METRICS_ADDRESS, Settings
from scripts.deployment import EARLYRISK, Worker
from scripts.prometheus import Prometheus
from scripts.servers import Kafka, Redis, Server, is_listening

HOME = Path(__file__).resolve().parents[1] / ".local"


def port_of(address: str) -> int:
    return int(address.rpartition(":")[2])


def servers() -> list[Server]:
    redis, kafka = port_of(Settings.redis), port_of(Settings.kafka)
    return [
        Redis(HOME / "redis", redis, ["--appendonly", "yes"]),
        Kafka(HOME / "kafka", kafka, voters=[kafka + 1]),
    ]


def stack() -> list[Server]:
    worker = Worker(HOME / "worker", port_of(METRICS_ADDRESS), [*EARLYRISK, "worker"])
    jobs = {"earlyrisk": [worker.address], "earlyrisk-shadow": ["127.0.0.1:9465"]}
    return [*servers(), worker, Prometheus(HOME / "prometheus", jobs, 9090)]


def running(folder: Path) -> psutil.Process | None:
    """The process that we started, and not a later one that has its id."""
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        pid, started = (folder / "pid").read_text().split()
        process = psutil.Process(int(pid))
        if abs(process.create_time() - float(started)) < 5 and process.status() != "zombie":
            return process
    return None


def start(wanted: list[Server]) -> None:
    for server in wanted:
        if not running(server.folder):
            if is_listening(server.port):
                sys.exit(f"Something else listens on {server.address}; stop it and try again.")
            process = psutil.Process(server.launch(detached=True).process.pid)
            (server.folder / "pid").write_text(f"{process.pid} {process.create_time()}")
            server.wait()
        print(f"{server.folder.name:10} {server.address:16} {os.path.relpath(server.log)}")


def stop(name: str) -> None:
    if process := running(HOME / name):
        process.terminate()
        deadline = time.monotonic() + 30
        while running(HOME / name):
            time.sleep(0.1)
            if time.monotonic() > deadline:
                process.send_signal(signal.SIGKILL)
        print(f"{name} stopped")


def stop_outdated_worker() -> None:
    """So that the worker that runs has the model and the settings that are asked for now."""
    path = os.environ.get("EARLYRISK_MODEL")
    model = load_model(Path(path) if path else None)
    settings = sorted(item for item in os.environ.items() if item[0].startswith("EARLYRISK_"))
    wanted = f"{model.id} {model.generation} {hashlib.sha256(repr(settings).encode()).hexdigest()}"
    (note := HOME / "worker" / "started-with").parent.mkdir(parents=True, exist_ok=True)
    if running(note.parent) and not (note.exists() and note.read_text() == wanted):
        print("The worker runs with another model or other settings, so it is started again.")
        stop("worker")
    note.write_text(wanted)
    print(f"{'model':10} {model.id:16} {path or 'the starter'}")


def main(action: str) -> None:
    if action == "down":
        for name in ("prometheus", "worker", "kafka", "redis"):
            stop(name)
    elif action == "up":
        stop_outdated_worker()
        start(stack())
    else:
        start(servers())


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except EarlyRiskError as error:
        sys.exit(str(error))
