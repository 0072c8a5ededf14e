"""What a study has found of the unknown constants, and how well the data are fitted."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from pinnsweep.records.estimate import Estimate
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.runs import Tables, badness, is_enough
from pinnsweep.verdict.wording import levels, listed, parameters, prefixed, seeds, short, with_error

BEYOND_NOISE, UNFITTED = 1.5, 0.7
"""Misfits that are worth a warning: over the stated noise, and over the data's spread."""


def on_estimates(manifest: Manifest, tables: Tables, references: Mapping[str, ReferenceRecord]) -> Iterator[str]:
    for problem, runs in tables["runs"].groupby("problem", sort=False):
        if not manifest.problems[problem].is_inverse:
            continue
        best, own = (
            runs[runs["cell"] == _best_cell(runs)],
            tables["estimates"].merge(runs[["cell", "seed", "parameters"]]),
        )
        source, found = manifest.problems[problem], references[problem].estimates
        sentences = [
            _on_one(manifest, rows, best["cell"].iloc[0], found.get(name), bool(source.data))
            for name, rows in own.groupby("unknown", sort=False)
        ]
        for text in dict.fromkeys([*sentences, *_on_the_fit(manifest, best, bool(source.exact))]):
            yield prefixed({"problem": problem}, ["problem"] if len(manifest.problems) > 1 else [], text)


def worded_estimates(tables: Tables, problem: str, reference: ReferenceRecord) -> dict[str, str | None]:
    """The verdict's figures alone, by unknown. None for one that is not decided."""
    runs, table = tables["runs"], tables["estimates"]
    shown = table[table["cell"] == _best_cell(runs[runs["problem"] == problem])].groupby("unknown", sort=False)
    return {name: _worded(rows, reference.estimates.get(name)) for name, rows in shown}


def _best_cell(runs: pd.DataFrame) -> int:
    return badness(runs).groupby(runs["cell"]).median().idxmin()


def _worded(rows: pd.DataFrame, truth: Estimate | None) -> str | None:
    error = rows["std_error"].median()
    # A classical fit knows better than networks that may have failed.
    if (truth.std_error if truth and truth.std_error > 0 else error) == math.inf:
        return None
    return with_error(rows["value"].median(skipna=False), error)


def _on_one(manifest: Manifest, rows: pd.DataFrame, best: int, truth: Estimate | None, has_data: bool) -> str:
    """The figures are those of the cell with the least median error."""
    shown, name = rows[rows["cell"] == best], rows["unknown"].iloc[0]
    error, subject = shown["std_error"].median(), "the data" if has_data else "the equations"
    if not (estimate := _worded(shown, truth)):
        others = {*(truth.confounded if truth else ()), *" ".join(shown["confounded"]).split()}
        if not others:
            return f"{subject} do not decide {name}, so it has no estimate."
        tied = [each for each in manifest.problems[rows["problem"].iloc[0]].unknowns if each in {name, *others}]
        return (
            f"{subject} cannot tell {listed(tied)} apart, so these have no estimates of their own. "
            "Fix one, or make their combination the unknown."
        )
    text = f"the estimate of {name} is {estimate}"
    text += " (one standard error)" if 0 < error < math.inf else ""
    factors = [factor for factor in manifest.factors if factor != "problem"]
    text += f", at {levels(shown.iloc[0], factors)}" if factors else ""
    text += f"; its {seeds(len(shown))} differ by up to {short(np.ptp(shown['value']))}." if len(shown) > 1 else "."
    if not truth:
        return text
    known = "`exact` has" if truth.std_error == 0 else "The reference has"
    text += f" {known} {with_error(truth.value, truth.std_error)}"
    cells = rows.groupby("cell")
    enough = rows[is_enough(cells["reaches"].transform("mean"), manifest.share)].sort_values(
        "parameters", kind="stable"
    )
    if enough.empty:
        return f"{text}, which no width reaches in enough seeds."
    row = enough.iloc[0]
    own = cells.get_group(row["cell"])
    cell = levels(row, ["width", *(factor for factor in factors if factor != "width")])
    count = f"{own['reaches'].sum()} of {seeds(len(own))}"
    return f"{text}, and the smallest network that reaches it has {cell} ({parameters(row)}), in {count}."


def _on_the_fit(manifest: Manifest, best: pd.DataFrame, has_exact: bool) -> Iterator[str]:
    misfit, ratio = (best[name].median() if name in best else math.nan for name in ("misfit", "misfit_over_noise"))
    if ratio > BEYOND_NOISE:
        yield (
            f"the fit misses the data by {short(ratio)} times their `noise`. The equations or that noise may be wrong, "
            "and the standard errors too small."
        )
    elif misfit > UNFITTED and math.isnan(ratio):
        yield (
            f"the fit misses the data by {short(misfit)} of their spread. Unless that is noise, the equations are "
            "wrong or training ended in a false minimum; try other starts."
        )
    if has_exact and manifest.tolerance < min(misfit, best["error"].median()):
        yield "errors are taken against `exact`, so the data's noise counts in them, and no width can remove that part."
