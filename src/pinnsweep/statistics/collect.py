"""A study's measurements as tables, a row per network, load step or epsilon."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pinnsweep.config import vocabulary
from pinnsweep.errors import InputError
from pinnsweep.records.codec import read_if_whole
from pinnsweep.records.manifest import Manifest, ManifestCell
from pinnsweep.records.measurement import Measurement
from pinnsweep.statistics.columns import QUANTITIES, REACH, RUNS
from pinnsweep.store import STORE

AXES = list(vocabulary.AXES)
_COLUMNS = {"run": RUNS, "quantities": QUANTITIES, "reach": REACH}


def collect(manifest: Manifest) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """runs, quantities and reach. Each has a column `cell`: the row's place in the manifest."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for index, cell in enumerate(manifest.cells):
        for seed, measured in _measurements(cell):
            start = cell.axes.columns() | {"seed": seed, "cell": index}
            network = {
                "parameters": cell.settings.architecture.parameters,
                "checkpoint": str(STORE.checkpoint(cell.key, seed)),
            }
            rows["run"].append({**start, **measured.columns(), **network, "judged": measured.judged})
            rows["quantities"] += [start | vars(row) for row in measured.quantities]
            rows["reach"] += [start | vars(row) for row in measured.reach]
    runs, quantities, reach = (_table(rows[name], [*AXES, "seed", *first, "cell"]) for name, first in _COLUMNS.items())
    return runs, quantities, reach


def _measurements(cell: ManifestCell) -> Iterator[tuple[int, Measurement]]:
    for seed in cell.seeds:
        path = STORE.measurement(cell.measure_key, seed)
        if (measured := read_if_whole(path, Measurement)) is None:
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
