"""Holds stated claims against a run's tables."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pinnsweep.config.schema import Claim, Measure
from pinnsweep.records.measurement import OUTSIDE
from pinnsweep.verdict.wording import short


def judged(claims: Sequence[Claim], read: Callable[[str, str], pd.DataFrame]) -> pd.DataFrame:
    """`read` gives a study's table."""
    rows = []
    for claim in claims:
        from pinnsweep.verdict.criteria import holds  # A report without claims is spared SymPy.

        figures, texts = {}, []
        for name, measure in claim.measure.items():
            figures[name], spread = _measured(measure, read(measure.study, measure.table))
            texts.append(f"{name} = {figures[name]:.4g}{spread}")
        met = [holds(criterion, figures) for criterion in claim.criteria]
        criteria = "; ".join(f"{criterion} ({'yes' if ok else 'no'})" for criterion, ok in zip(claim.criteria, met))
        result = "reproduced" if all(met) else "partly" if any(met) else "not reproduced"
        rows.append([claim.claim, result, criteria, "; ".join(texts)])
    return pd.DataFrame(rows, columns=["claim", "result", "criteria", "measured"])


def _measured(measure: Measure, table: pd.DataFrame) -> tuple[float, str]:
    trend = measure.take == "trend"
    # One that applies to none of the rows, as outside errors where a file has no points, is empty.
    table = table.reindex(columns=table.columns.union([measure.column, *measure.where], sort=False))
    for column, wanted in measure.where.items():
        numbers = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
        matches = [
            table[column] == each if isinstance(each, str) else np.isclose(numbers, each, rtol=1e-9, atol=0)
            for each in wanted
        ]
        table = table[np.any(matches, axis=0)]
    values = pd.to_numeric(table[measure.column], errors="coerce").astype(float)
    if "status" in table and re.match(f"({OUTSIDE})?(rel_l|max_error|curve_error)", measure.column):
        values = values.where(table["status"] == "ok", np.inf)
    if values.empty or values.isna().any():
        return np.nan, f" ({values.isna().sum()} of {len(values)} are empty)" if len(values) else " (no such rows)"
    if trend:
        medians = values.groupby(table[measure.along]).median()
        from scipy.stats import spearmanr  # Slow to import, and few reports need it.

        correlation = spearmanr(medians, range(len(medians))).statistic if medians.nunique() > 1 else 0.0
        return float(correlation), f" (over {', '.join(map(short, medians))})"
    spread = f" ({short(values.min())} to {short(values.max())}, n = {len(values)})" if len(values) > 1 else ""
    return float(values.agg(measure.take)), spread
