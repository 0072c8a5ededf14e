"""A study's measurements as tables, a row per network, load step or epsilon."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pinnsweep.config import vocabulary
from pinnsweep.config.settings import Architecture
from pinnsweep.errors import InputError
from pinnsweep.files import read_own_json
from pinnsweep.statistics.columns import QUANTITIES, REACH, RUNS
from pinnsweep.store import STORE

AXES = list(vocabulary.AXES)
_COLUMNS = {"run": RUNS, "quantities": QUANTITIES, "reach": REACH}


def collect(manifest: Mapping[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """runs, quantities and reach. Each has a column `cell`: the row's place in the manifest."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for index, cell in enumerate(manifest["cells"]):
        parameters = Architecture(**cell["settings"]["architecture"]).parameters
        for seed, measured in _measurements(cell):
            start = cell["axes"] | {"seed": seed, "cell": index}
            measured["run"] = [
                measured["run"] | {"parameters": parameters, "checkpoint": str(STORE.checkpoint(cell["key"], seed))}
            ]
            for name, table in rows.items():
                table += [start | row for row in measured[name]]
    runs, quantities, reach = (_table(rows[name], [*AXES, "seed", *first, "cell"]) for name, first in _COLUMNS.items())
    return runs, quantities, reach


def _measurements(cell: Mapping[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    for seed in cell["seeds"]:
        path = STORE.measurement(cell["measure_key"], seed)
        if (measured := read_own_json(path)) is None:
            raise InputError(f"{path} is missing or damaged. Run again, and it will be made anew")
        yield seed, measured


def _table(rows: list[dict[str, Any]], first: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.reindex(columns=[*first, *(name for name in table if name not in first)])


def scores(runs: pd.DataFrame, column: str) -> pd.Series:
    """A column of errors, with each failed network the worst there is, so that it stays in every statistic."""
    return runs[column].where((runs["status"] == "ok") & runs[column].notna(), np.inf)


def others(factors: list[str], *excluded: str) -> list[str]:
    """The columns that tell the combinations of the remaining axes apart."""
    return [axis for axis in AXES if axis not in excluded and (axis == "problem" or axis in factors)]
