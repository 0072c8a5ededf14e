"""All of a study's tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pinnsweep.statistics.collect import collect
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.hypotheses import tests
from pinnsweep.statistics.largest import against_largest
from pinnsweep.statistics.passing import judged, meets
from pinnsweep.statistics.sizes import sizes


def study_tables(manifest: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    runs, quantities, reach = collect(manifest)
    if manifest["against_largest"]:
        runs = runs.join(against_largest(manifest, runs, quantities))
    runs = with_verdicts(runs, manifest["metric"], manifest["tolerance"])
    return {
        "runs": runs,
        "quantities": quantities,
        "reach": reach,
        "sizes": sizes(manifest, runs),
        "generalization": levels(manifest, runs, reach),
        "markov": markov(manifest, reach),
        "tests": tests(manifest, runs, reach),
    }


def with_verdicts(runs: pd.DataFrame, metric: str, tolerance: float) -> pd.DataFrame:
    rows = runs.to_dict("records")
    found = pd.DataFrame([judged(row, metric) for row in rows], runs.index)
    passes = [meets(row, metric, tolerance) for row in rows]
    return runs.drop(columns="judged").assign(**found, meets_tolerance=passes)
