"""One run at a time may change what stands under results/."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from pinnsweep.errors import InputError
from pinnsweep.store import STORE


def hold_folder(heed_snakemake: bool = True) -> AbstractContextManager[object]:
    """Holds it from now, until the result is left as a context or dropped.

    Snakemake's own lock would not do: it is taken after planning, and lets runs with other targets in.
    """
    busy = InputError(
        "Snakemake is running in this folder, or was killed; wait for it, or repeat that run with `--unlock`"
    )
    if heed_snakemake and any(Path(".snakemake/locks").glob("*")):
        raise busy
    try:
        # A singleton, so that a program may run the workflow twice.
        return FileLock(STORE.lock("folder"), is_singleton=True).acquire(timeout=0)
    except Timeout:
        raise busy from None
