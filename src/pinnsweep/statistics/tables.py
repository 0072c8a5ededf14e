"""All of a study's tables."""

import math

import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import Judged
from pinnsweep.statistics.collect import collect
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.hypotheses import tests
from pinnsweep.statistics.largest import against_largest
from pinnsweep.statistics.passing import counted, meets
from pinnsweep.statistics.sizes import sizes


def study_tables(manifest: Manifest) -> dict[str, pd.DataFrame]:
    runs, quantities, reach = collect(manifest)
    if manifest.against_largest:
        runs = runs.join(against_largest(manifest, runs, quantities))
    runs = with_verdicts(runs, manifest.metric, manifest.tolerance)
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
    if metric.endswith("_largest"):
        by_metric = [Judged(error, math.nan, 0.0) for error in runs[metric]]
    else:
        by_metric = [each[metric] for each in runs["judged"]]
    found = list(map(counted, by_metric, runs["status"]))
    passes = [meets(each, tolerance) for each in found]
    return runs.drop(columns="judged").assign(**pd.DataFrame(found, runs.index), meets_tolerance=passes)
