"""Arrays with a JSON record, as a safetensors file with a checksum. Nothing is pickled."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pinnsweep.errors import CheckpointError
from pinnsweep.files import write_bytes


def _checksum(arrays: dict[str, np.ndarray], record: str) -> str:
    checksum = hashlib.sha256(record.encode())
    for name, array in sorted(arrays.items()):
        checksum.update(f"{name}{array.shape}{array.dtype}".encode())
        checksum.update(array.reshape(-1).data)
    return checksum.hexdigest()


def write_arrays(path: Path, kind: str, arrays: dict[str, np.ndarray], record: str = "{}") -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    metadata = {"pinnsweep": kind, "record": record, "sha256": _checksum(arrays, record)}
    write_bytes(path, save(arrays, metadata), durable=True)


@contextmanager
def remade_if_damaged(path: Path) -> Iterator[None]:
    """Set a damaged file aside, so that the next run plans it anew."""
    try:
        yield
    except CheckpointError as error:
        if path.is_file():
            path.replace(path.with_suffix(".damaged"))
        raise CheckpointError(f"{error}. Run again, and it will be made anew") from None


def read_arrays(path: str | PathLike[str], kind: str) -> tuple[dict[str, np.ndarray], str]:
    """The arrays, and the record's text."""
    if not Path(path).is_file():
        cause = "is a folder; give one of the files in it" if Path(path).is_dir() else "does not exist"
        raise CheckpointError(f"{path} {cause}")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("pinnsweep") != kind:
                raise CheckpointError(f"{path} is a safetensors file, but not a pinnsweep {kind}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise CheckpointError(f"{path} is truncated, or not a pinnsweep {kind} ({error})") from None
    if _checksum(arrays, metadata.get("record", "")) != metadata.get("sha256"):
        raise CheckpointError(f"{path} is damaged: its checksum does not match")
    return arrays, metadata["record"]
