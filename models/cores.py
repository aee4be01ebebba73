"""Scoring on other cores while Python prepares the next posts. Kernels release Python's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

_Result = TypeVar("_Result")
_THREADS = min(os.cpu_count() or 1, 4)  # Python cannot keep more busy, even with long posts


def results_of(
    jobs: Iterable[Callable[[], _Result]], is_waiting: Callable[[], bool] = bool
) -> Iterator[_Result]:
    """In order. While `is_waiting`, the next job may be long in coming, so none is held back."""
    jobs = iter(jobs)
    if first := next(jobs, None):  # a small input needs no thread, and kernels are compiled here
        yield first()
    if not (second := next(jobs, None)):
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[_Result]] = deque()
        for job in chain([second], jobs):
            running.append(pool.submit(job))
            while len(running) > (0 if is_waiting() else _THREADS):
                yield running.popleft().result()
        yield from (future.result() for future in running)
