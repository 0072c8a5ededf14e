"""Content hashes, and writes that are whole or absent."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pinnsweep.errors import InputError


def digest(value: Any) -> str:
    """A name for JSON-like data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def ordered_digest(value: Any) -> str:
    """For data in which the order of the keys shows in the result."""
    return digest(json.dumps(value))


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def require_unchanged(path: Path, content: str | None) -> None:
    """What was read from a file must not be stored under the hash of other bytes."""
    if file_digest(path) != content:
        raise InputError(f"{path} changed after this run was planned; run again")


@cache
def source_digest(*packages: str) -> str:
    """A name for the code of these subpackages, for caches that must not outlive it."""
    root = Path(__file__).parent
    paths = sorted(path for package in packages for path in (root / package).rglob("*.py"))
    return digest([path.read_text(encoding="utf-8") for path in paths])


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and move it to `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"could not write: {error.strerror}", str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Write atomically. `durable` also waits for the disk, for work that is costly to redo."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def workflow_folder() -> Path:
    """Where the Snakefile is: inside an installed wheel, or at the top of a checkout."""
    package = Path(__file__).parent
    return package if (package / "Snakefile").exists() else package.parents[1]
