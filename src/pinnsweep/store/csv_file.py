"""Tables on disk."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from pinnsweep.files import write_bytes

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NAMES = ("windows", "problem", "optimizer", "quantity", "unknown", "confounded", "variant")


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_table(path: Path, table: pd.DataFrame) -> None:
    table = table.drop(columns="cell", errors="ignore")
    words = {name: table[name].map(_as_text) for name in table if table[name].dtype.kind == "O"}
    write_bytes(path, table.assign(**words).to_csv(index=False, lineterminator="\n").encode())


def read_table(path: Path) -> pd.DataFrame:
    """Names stay names, even `1e3` or `NA`."""
    table = pd.read_csv(path, dtype=dict.fromkeys(_NAMES, str), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(_NAMES):
        table[name] = table[name].map(
            lambda text: text[1:] if text[0] == "'" and _FORMULA.match(text[1:]) else text, "ignore"
        )
    return table
