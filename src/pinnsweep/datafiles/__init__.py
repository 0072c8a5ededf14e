"""Reads a user's data file into one column of numbers per name."""

from functools import lru_cache
from pathlib import Path

from pinnsweep.datafiles.request import MAX_BYTES, Request, Table
from pinnsweep.errors import InputError

__all__ = ["Request", "Table", "read_table"]


def read_table(path: Path, request: Request) -> Table:
    """Rows keep the file's order. A file that has not changed is read once per process."""
    try:
        status = path.stat()
        if status.st_size > MAX_BYTES:
            raise InputError(f"larger than {MAX_BYTES >> 20} MiB")
        return _read(path.absolute(), request, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


@lru_cache(maxsize=16)
def _read(path: Path, request: Request, version: tuple[int, ...]) -> Table:
    # Imported here, so that a job that only uses a stored table does not load pandas.
    from pinnsweep.datafiles.arrays import read_arrays
    from pinnsweep.datafiles.text import read_text

    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError("save the sheet as CSV")
    is_text = path.suffix.lower() not in (".npz", ".mat")
    table = read_text(path, request) if is_text else Table(read_arrays(path, request))
    for column in table.columns.values():
        column.flags.writeable = False
    return table
