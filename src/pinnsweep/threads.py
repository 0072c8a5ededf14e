"""Work in pieces, on as many threads as are allowed. The pieces never depend on that count, so no result does."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple, TypeVar

MOST_THREADS = 8
"""About a tenth of the time is the interpreter's, for which more threads would only queue."""
Piece = TypeVar("Piece")
Result = TypeVar("Result")


class _Helpers(NamedTuple):
    pool: ThreadPoolExecutor
    threads: int
    seconds: list[float]
    """Its one entry is their CPU time so far."""


_HELPERS = ContextVar[_Helpers | None]("helpers", default=None)


def allowed_threads() -> int:
    """As for NumPy's matrix products: the cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, MOST_THREADS, int(limit) if limit.isdecimal() else cores)


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Within it, `spread` has so many threads, the caller's included."""
    with ThreadPoolExecutor(max(1, count - 1)) as pool:
        token = _HELPERS.set(_Helpers(pool, count - 1, [0.0]) if count > 1 else None)
        try:
            yield
        finally:
            _HELPERS.reset(token)


def cpu_seconds() -> float:
    """Of this thread and its helpers."""
    return time.thread_time() + (helpers.seconds[0] if (helpers := _HELPERS.get()) else 0.0)


def spread(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """The results in order. The pieces start in order too, so one may wait for an earlier one."""
    pieces, helpers = list(pieces), _HELPERS.get()
    if not helpers or len(pieces) < 2:
        return list(map(work, pieces))
    results: list[Any] = [None] * len(pieces)
    waiting = iter(range(len(pieces)))

    def take_pieces() -> float:
        started = time.thread_time()
        for i in waiting:
            results[i] = work(pieces[i])
        return time.thread_time() - started

    # The context holds NumPy's handling of errors.
    tasks = [helpers.pool.submit(copy_context().run, take_pieces) for _ in range(min(helpers.threads, len(pieces) - 1))]
    try:
        take_pieces()
    finally:
        list(waiting)  # After a failure, nothing more starts.
        wait(started := [task for task in tasks if not task.cancel()])
    helpers.seconds[0] += sum(task.result() for task in started)
    return results
