"""Makes the caller's process behave as a job's does, for a while."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.
from threadpoolctl import threadpool_limits

from pinnsweep.threads import allowed_threads, on_threads


@contextmanager
def own_threads(uses_torch: bool = False) -> Iterator[None]:
    """The libraries get one thread: with more, a sum's rounding would depend on the machine."""
    with ExitStack() as stack:
        if uses_torch:
            import torch

            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(on_threads(allowed_threads()))
        yield


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], None]]:
    """The first Ctrl-C waits for a call of what is yielded, since a compiler's callbacks would swallow it."""
    theirs, pressed = signal.getsignal(signal.SIGINT), []
    if not callable(theirs) or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return

    def note(*arguments: object) -> None:
        pressed.append(arguments)
        signal.signal(signal.SIGINT, theirs)

    def allow() -> None:
        if pressed:
            pressed.clear()
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, note)
    try:
        yield allow
    finally:
        signal.signal(signal.SIGINT, theirs)
    allow()
