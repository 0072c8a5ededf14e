"""A study's measurements as tables, a row per network, load step or epsilon."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pinnsweep.config import vocabulary
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import EQUATIONS_LOSS, UNSEEN_LOSS
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.columns import QUANTITIES, REACH, RUNS
from pinnsweep.store import STORE
from pinnsweep.store.measured import read_measurement

AXES = list(vocabulary.AXES)
EQUATIONS_WEIGHT = 100
"""Beside the data's. At 1, a network that bends the equations towards the noise would rank first."""
_COLUMNS = {"run": RUNS, "quantities": QUANTITIES, "reach": REACH}


def collect(
    manifest: Manifest, references: Mapping[str, ReferenceRecord]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """runs, quantities and reach. Each has a column `cell`: the row's place in the manifest."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for index, cell in enumerate(manifest.cells):
        for seed in cell.seeds:
            measured = read_measurement(cell.measure_key, seed)
            start = cell.axes.columns() | {"seed": seed, "cell": index}
            network = {
                "checkpoint": str(STORE.checkpoint(cell.key, seed)),
                "reference_kind": references[cell.axes.problem].kind,
            }
            rows["run"].append(
                {**start, **measured.columns(), **network, "judged": measured.judged, "estimates": measured.estimates}
            )
            rows["quantities"] += [start | vars(row) for row in measured.quantities]
            rows["reach"] += [start | vars(row) for row in measured.reach]
    runs, quantities, reach = (_table(rows[name], [*AXES, "seed", *first, "cell"]) for name, first in _COLUMNS.items())
    return runs, quantities, reach


def _table(rows: list[dict[str, Any]], first: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.reindex(columns=[*first, *(name for name in table if name not in first)])


def scores(runs: pd.DataFrame, column: str) -> pd.Series:
    """A column of errors, with each failed network the worst there is, so that it stays in every statistic."""
    return runs[column].where((runs["status"] == "ok") & runs[column].notna(), np.inf)


def has_reference(runs: pd.DataFrame) -> pd.Series:
    return runs["reference_kind"] != "none"


def has_fields(runs: pd.DataFrame) -> pd.Series:
    """Whether the reference has them, and not only curves."""
    return runs.reindex(columns=["zero_solution"])["zero_solution"].notna()


def badness(runs: pd.DataFrame) -> pd.Series:
    """Of one problem's networks: their error or, without a reference, their loss on unseen points."""
    if has_reference(runs).all():
        return scores(runs, "error")
    equations = runs.reindex(columns=[EQUATIONS_LOSS])[EQUATIONS_LOSS].fillna(0)
    return scores(runs, UNSEEN_LOSS) + (EQUATIONS_WEIGHT - 1) * equations


def best_first(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.iloc[np.argsort(badness(runs).to_numpy(), kind="stable")]


def others(factors: list[str], *excluded: str) -> list[str]:
    """The columns that tell the combinations of the remaining axes apart."""
    return [axis for axis in AXES if axis not in excluded and (axis == "problem" or axis in factors)]
