"""A study's measurements as tables, a row per network, load step or epsilon."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pinnsweep.config.vocabulary import AXES
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.columns import QUANTITIES, REACH, RUNS
from pinnsweep.store import STORE
from pinnsweep.store.measured import read_measurement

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
