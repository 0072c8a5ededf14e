"""Where compiled code is kept: per user, outside the installation, and safe to share."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("PINNSWEEP_CACHE") or user_cache_path("pinnsweep"))


@contextmanager
def compiling(name: str) -> Iterator[None]:
    """Let one job compile `name` while the others wait for its result.

    Where the cache cannot be written, each job compiles for itself.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(FileLock(cache_folder() / "locks" / name))
        yield
