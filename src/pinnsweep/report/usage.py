"""Lines that a reader can paste, to use a recommended network."""

import json
import keyword
import re
import shlex
from collections.abc import Sequence

from pinnsweep.records.summary import Recommended


def python(network: Recommended, fields: Sequence[str]) -> str:
    plain = {name: name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in network.example}
    point = ", ".join(
        f"{name}={value!r}" if plain[name] else f"**{{{_string(name)}: {value!r}}}"
        for name, value in network.example.items()
    )
    lines = ["import pinnsweep", "", f"model = pinnsweep.load({_string(network.path.as_posix())})"]
    return "\n".join([*lines, *(f"print(model.evaluate({_string(field)}, {point}))" for field in fields)])


def export(network: Recommended, study: str) -> str:
    """The C function is named after the file, so that name must be one that C takes, and has no use for."""
    name = "_".join(["net", *re.findall(r"[A-Za-z0-9]+", study + network.path.stem.removeprefix("recommended"))])
    return shlex.join(["pinnsweep", "export", network.path.as_posix(), f"{name}.c"])


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
