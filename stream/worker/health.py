"""Whether the worker is making progress, judged from outside its event loop."""

import gc
import os
import socket
import threading
import time
from collections.abc import Iterable
from typing import Any, NoReturn
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from earlyrisk.errors import EarlyRiskError, InputError, UnavailableError
from earlyrisk.state.redis_client import refuse_eviction
from earlyrisk.stream.kafka.topics import LATEST, Topics, open_topics
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.context import Context, log
from earlyrisk.stream.worker.takeover import refuse_changed_topic

_CHECK_SECONDS = 2.0
_STALE_SECONDS = 15.0  # without progress for this long, the worker is not ready


class Health:
    """The agent writes to it, and the watchdog and the HTTP server read it, each on a thread."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self.joined = False  # the group has given out partitions, even if none to this worker
        self.outage: str | None = None
        self.positions: dict[int, int | None] = {}  # None until the partition is open
        self.limits: dict[int, int] = {}  # how far a shadow may read
        self._saved: dict[int, int] = {}
        self._moved: dict[int, float] = {}
        self._beat = self._excused = time.time()
        metrics.READY.set_function(lambda: self.problem() is None)

    def beat(self) -> None:
        self._beat = time.time()

    def track(self, positions: dict[int, int | None], saved: dict[int, int]) -> None:
        """Only what is saved counts as progress: the rest may be read again and again in vain."""
        for number in self.positions.keys() - positions.keys():
            for gauge in metrics.BY_PARTITION:
                gauge.remove(number)
        for number, position in positions.items():
            if number not in self.positions or saved.get(number, 0) > self._saved.get(number, 0):
                self._progressed(number)
            if position is not None and position != self.positions.get(number):
                metrics.OFFSET.labels(number).set(position)
        self.positions, self._saved = positions, self._saved | saved

    def problem(self) -> str | None:
        """Why the worker is not ready, if it is not."""
        if self.outage or not self.joined:
            return self.outage or "joining the consumer group"
        if None in self.positions.values():
            return "taking over partitions"
        return "not making progress" if self._idle_seconds() > _STALE_SECONDS else None

    def is_stalled(self) -> bool:
        """Waiting out an outage is no stall: a restart would not help."""
        stuck = min(self._idle_seconds(), time.time() - self._excused)
        return stuck > self._stall_seconds

    def watch(self, context: Context) -> NoReturn:
        while True:
            try:
                with open_topics(context.settings) as topics:
                    while True:
                        self._check(context, topics)
                        time.sleep(_CHECK_SECONDS)
            except UnavailableError as error:
                self.note_outage(error)
                time.sleep(_CHECK_SECONDS)
            except EarlyRiskError as error:
                exit_now(1, str(error))

    def note_outage(self, error: UnavailableError) -> None:
        metrics.ERRORS.labels(error.server).inc()
        gc.collect()  # kafka-python leaves each socket that failed to connect in a cycle
        if self.outage is None:
            log.warning("%s; waiting", error)
        self.outage, self._excused = str(error), time.time()

    def _check(self, context: Context, topics: Topics) -> None:
        posts, positions = context.topics["posts"], self.positions
        found = topics.describe(["posts"]).get("posts")
        if found:  # a restarting broker may know no topics yet
            refuse_changed_topic(posts.id, posts.partitions, found)
        for number, end in topics.offsets("posts", positions, LATEST).items():
            if (position := self.positions.get(number)) is not None:
                metrics.LAG.labels(number).set(max(0, end - position))
                if self._saved.get(number, 0) >= min(end, self.limits.get(number, end)):
                    self._progressed(number)
        refuse_eviction(context.redis)
        if self.outage:
            log.info("the servers are back")
        self.outage = None
        if self.is_stalled():
            exit_now(1, f"no progress for {self._stall_seconds:g} s with both servers up; exiting")

    def _progressed(self, number: int) -> None:
        self._moved[number] = now = time.time()
        metrics.PROGRESS.labels(number).set(now)

    def _idle_seconds(self) -> float:
        return time.time() - min([self._beat, *(self._moved[number] for number in self.positions)])


def exit_now(status: int, reason: str | None = None) -> NoReturn:
    """Safe at any moment, as a crash is. A clean exit would wait for threads that may be stuck."""
    if reason:
        log.error("%s", reason)
    os._exit(status)


class _Silent(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *arguments: Any) -> None:
        pass


def serve(address: str, health: Health) -> None:
    """Answer /metrics, /healthz and /readyz from a thread."""
    exporter = make_wsgi_app(metrics.REGISTRY)

    def answer(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        if (path := request["PATH_INFO"]) == "/metrics":
            return exporter(request, respond)  # type: ignore[no-any-return]
        problems = {"/healthz": health.is_stalled() and "stalled", "/readyz": health.problem()}
        problem = problems.get(path, "try /metrics, /healthz or /readyz")
        failure = "503 Service Unavailable" if path in problems else "404 Not Found"
        respond(failure if problem else "200 OK", [("Content-Type", "text/plain")])
        return [f"{problem or 'ok'}\n".encode()]

    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = make_server(host, int(port), answer, Server, _Silent)
    except (OSError, OverflowError, ValueError):
        raise InputError(
            f"cannot serve metrics on {address}; give each worker a free host:port with --metrics"
        ) from None
    threading.Thread(target=server.serve_forever, args=(5,), daemon=True).start()
