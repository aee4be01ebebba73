"""What the process's views and threads share, and how a Django app takes part."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext, suppress
from typing import Any

from django.apps import AppConfig, apps
from django.db import close_old_connections, connections, transaction

from earlyrisk.events import Alert
from earlyrisk.homes.folder import Folder, Status
from earlyrisk.homes.home import Home
from earlyrisk.settings import WebSettings
from earlyrisk.web import metrics
from earlyrisk.web.logs import described

log = logging.getLogger("earlyrisk.serve")
_LONGEST_PAUSE, _STOP_SECONDS = 30.0, 2.0
_current: "Service | None" = None


class Part(AppConfig):
    """A Django app with work to do in the background, or with records of members."""

    def start(self, service: "Service") -> None:
        """Called once, after the migrations and before the first request."""

    def export_member(self, user_id: str) -> dict[str, Any]:
        """All that the app holds on the member, as sections of their export."""
        return {}

    def erase_member(self, user_id: str) -> dict[str, int]:
        """Remove it. Returns how many of each kind of record there were, such as "cases"."""
        return {}


def parts() -> Iterator[Part]:
    return (app for app in apps.get_app_configs() if isinstance(app, Part))


class Service:
    def __init__(self, home: Home, folder: Folder, settings: WebSettings) -> None:
        """It becomes the one that `current` returns."""
        global _current
        self.home, self.folder, self.settings = home, folder, settings
        self.stopping = threading.Event()
        self.failures: dict[str, str] = {}  # by a job's name, why its last try failed
        self._threads: list[threading.Thread] = []
        self._pauses: dict[str, float] = {}
        self._noting = threading.Lock()
        _current = self

    def every(self, seconds: float, name: str, job: Callable[[], object]) -> None:
        """Run a job on a thread of its own: now, and again this long after each run.

        After a failure the pause starts at a second and doubles, up to half a minute.
        """

        def repeat() -> None:
            while not self.stopping.is_set():
                self._try(name, job)
                self.stopping.wait(self._pauses.get(name, seconds))
            connections.close_all()

        metrics.FAILING.labels(name).set(0)
        self._threads.append(threading.Thread(target=repeat, name=name, daemon=True))
        self._threads[-1].start()

    def follow(
        self, name: str, handle: Callable[[list[Alert]], object], atomic: bool = True
    ) -> None:
        """Give `handle` every alert, from where the follower of this name left off.

        It runs in the transaction that stores the cursor, so what it writes to the database
        happens once for each alert. If it raises, the same alerts come again. One that calls
        another server must not hold the database meanwhile, and so is not `atomic`.
        """
        from earlyrisk.web.models import Cursor

        def follow() -> None:
            cursor, _ = Cursor.objects.get_or_create(name=name)
            with closing(self.home.follow(cursor.place)) as pages:
                for alerts, cursor.place in pages:
                    if self.stopping.is_set():
                        return
                    if alerts:
                        with transaction.atomic() if atomic else nullcontext():
                            handle(alerts)
                            cursor.save()
                    self._recovered(name)

        self.every(0, name, follow)

    def write_status(self) -> None:
        """For `doctor`, which is another process."""
        with suppress(OSError):  # `doctor` sees a full disk for itself
            self.folder.write_status(Status(self.failures, self.settings.tells_someone))

    def stop(self) -> None:
        self.stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _try(self, name: str, job: Callable[[], object]) -> None:
        try:
            close_old_connections()
            job()
        except Exception as error:
            if name not in self.failures:
                log.error("%s failed, and will be tried again: %s", name, described(error))
            self._pauses[name] = min(2 * self._pauses.get(name, 0.5), _LONGEST_PAUSE)
            self._note(name, described(error).splitlines()[0])
        else:
            self._recovered(name)

    def _recovered(self, name: str) -> None:
        if self._pauses.pop(name, None):
            log.info("%s works again", name)
            self._note(name, None)

    def _note(self, name: str, failure: str | None) -> None:
        """`failures` is replaced rather than changed, since other threads read it."""
        with self._noting:
            self.failures = {
                job: why for job, why in (self.failures | {name: failure}).items() if why
            }
            metrics.FAILING.labels(name).set(failure is not None)
            self.write_status()


def current() -> Service:
    assert _current is not None, "no Service has been made"
    return _current
