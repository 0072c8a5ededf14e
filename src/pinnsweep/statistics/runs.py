"""What the tables, the verdict and the figures all ask of the table `runs`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pinnsweep.config import vocabulary
from pinnsweep.config.vocabulary import NETWORK_AXES
from pinnsweep.records.measurement import EQUATIONS_LOSS, UNSEEN_LOSS

Tables = Mapping[str, pd.DataFrame]
AXES = list(vocabulary.AXES)
EQUATIONS_WEIGHT = 100
"""Beside the data's. At 1, a network that bends the equations towards the noise would rank first."""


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


def alike(table: pd.DataFrame, row: pd.Series, axes: tuple[str, ...] = NETWORK_AXES) -> pd.DataFrame:
    return table[np.all([table[axis] == row[axis] for axis in axes], axis=0)]


def own_runs(runs: pd.DataFrame, row: pd.Series) -> pd.DataFrame:
    """Those behind a row of `sizes`."""
    return alike(runs, row, tuple(axis for axis in AXES if axis != "width"))


def is_enough(shares: Any, wanted: float) -> Any:
    """Whether so large a share of the seeds suffices. Rounding must not decide it."""
    return shares >= wanted - 1e-9
