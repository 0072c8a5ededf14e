"""Holds stated claims against a run's tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.statistics.criteria import holds
from pinnsweep.statistics.wording import short


def judged(claims: Sequence[Mapping[str, Any]], read: Callable[[str, str], pd.DataFrame]) -> pd.DataFrame:
    """`read` gives a study's table."""
    rows = []
    for i, claim in enumerate(claims):
        figures, texts = {}, []
        for name, measure in claim["measure"].items():
            with under(f"claims[{i}].measure.{name}"):
                figures[name], spread = _measured(measure, read(measure["study"], measure["table"]))
            texts.append(f"{name} = {figures[name]:.4g}{spread}")
        met = [holds(criterion, figures) for criterion in claim["criteria"]]
        criteria = "; ".join(f"{criterion} ({'yes' if ok else 'no'})" for criterion, ok in zip(claim["criteria"], met))
        result = "reproduced" if all(met) else "partly" if any(met) else "not reproduced"
        rows.append([claim["claim"], result, criteria, "; ".join(texts)])
    return pd.DataFrame(rows, columns=["claim", "result", "criteria", "measured"])


def _measured(measure: Mapping[str, Any], table: pd.DataFrame) -> tuple[float, str]:
    trend = measure["take"] == "trend"
    for column in (measure["column"], *measure["where"], *[measure["along"]] * trend):
        if column not in table:
            raise InputError(f"{measure['table']}.csv has no column '{column}'; {suggestion(column, table)}")
    for column, wanted in measure["where"].items():
        numbers = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
        matches = [
            table[column] == each if isinstance(each, str) else np.isclose(numbers, each, rtol=1e-9, atol=0)
            for each in wanted
        ]
        table = table[np.any(matches, axis=0)]
    values = pd.to_numeric(table[measure["column"]], errors="coerce").astype(float)
    if ("status" in table and "error" in measure["column"]) or "rel_l" in measure["column"]:
        values = values.where(table.get("status", "ok") == pd.Series("ok", table.index), np.inf)
    if values.empty or values.isna().any():
        return np.nan, f" ({values.isna().sum()} of {len(values)} are empty)" if len(values) else " (no such rows)"
    if trend:
        medians = values.groupby(table[measure["along"]]).median()
        ranks = medians.rank().to_numpy()
        correlation = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] if ranks.std() else 0.0
        return float(correlation), f" (over {', '.join(map(short, medians))})"
    spread = f" ({short(values.min())} to {short(values.max())}, n = {len(values)})" if len(values) > 1 else ""
    return float(values.agg(measure["take"])), spread
