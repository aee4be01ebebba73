"""Starts the workers of rigged.py."""

import multiprocessing
import os
import subprocess

from scripts.deployment import Worker

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.faults.rigged"])


def _run(*arguments):
    from tests.faults.rigged import run

    run(*arguments)


class _Process:
    """As much of Popen as a Worker uses."""

    def __init__(self, *arguments):
        self._forked = _FORKS.Process(target=_run, args=arguments, daemon=True)
        self._forked.start()
        self.pid = self._forked.pid

    def poll(self):
        return self._forked.exitcode

    def wait(self, timeout=None):
        self._forked.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("worker", timeout)
        return self.poll()

    def send_signal(self, how):
        if self.poll() is None:
            os.kill(self.pid, how)


def forked_worker(live, *arguments, **constants):
    """Like `live.worker`, but quick to start, and with some of the product's constants changed."""
    worker = Worker(live.folder / f"worker-{len(live.workers)}", None)
    command = ["worker", "--metrics", worker.address, *map(str, arguments)]
    worker.log.touch()
    worker.process = _Process(command, live.environment, worker.log, constants)
    live.workers.append(worker)
    return worker
