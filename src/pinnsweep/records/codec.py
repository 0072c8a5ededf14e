"""Records to and from JSON. Pydantic converts, and `json` writes the text, because it keeps NaN and infinity."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from pinnsweep.files import write_bytes

Record = TypeVar("Record")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def plain(record: object, exclude: set[str] | None = None) -> Any:
    """As dicts, lists and values."""
    kind: type = type(record)
    return _adapter(kind).dump_python(record, by_alias=True, exclude=exclude)


def from_plain(kind: type[Record], data: object) -> Record:
    key: type = kind
    return _adapter(key).validate_python(data)


def to_json(record: object) -> str:
    return json.dumps(plain(record), default=os.fspath)


def from_json(kind: type[Record], text: str | bytes) -> Record:
    return from_plain(kind, json.loads(text))


def write_record(path: Path, record: object) -> None:
    write_bytes(path, to_json(record).encode())


def read_record(path: Path, kind: type[Record]) -> Record:
    return from_json(kind, path.read_bytes())


def read_if_whole(path: Path, kind: type[Record]) -> Record | None:
    """For files that can be made again: None if absent or, as after a power cut, damaged. A damaged one is removed."""
    try:
        return read_record(path, kind)
    except ValueError:
        path.unlink(missing_ok=True)
    except FileNotFoundError:
        pass
    return None
