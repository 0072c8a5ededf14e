"""All of a study's tables."""

import math
from collections.abc import Mapping

import pandas as pd

from pinnsweep.measure.passing import counted, meets
from pinnsweep.records.fit import Fits
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import Judged
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.collect import collect
from pinnsweep.statistics.columns import SPREAD_KINDS
from pinnsweep.statistics.estimates import estimates_table
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.hypotheses import tests
from pinnsweep.statistics.largest import against_largest
from pinnsweep.statistics.limits import fits_table, with_limits
from pinnsweep.statistics.sizes import sizes
from pinnsweep.statistics.spread import spreads


def study_tables(
    manifest: Manifest, references: Mapping[str, ReferenceRecord], fits: Mapping[str, Fits]
) -> dict[str, pd.DataFrame]:
    """`references` are by problem, and `fits` by their sweep's key."""
    runs, quantities, reach = collect(manifest, references)
    if (wanted := runs["reference_kind"].isin(SPREAD_KINDS)).any():
        runs["spread"] = spreads(manifest, runs[wanted])
    if manifest.against_largest:
        runs = runs.join(against_largest(manifest, runs, quantities))
    runs = with_verdicts(runs, manifest.metric, manifest.tolerance)
    estimates, runs = estimates_table(manifest, runs, references), runs.drop(columns="estimates")
    fitted = fits_table(manifest, fits)
    return {
        "runs": runs,
        "quantities": quantities,
        "estimates": estimates,
        "reach": reach,
        "sizes": with_limits(manifest, sizes(manifest, runs), runs, fitted),
        "fits": fitted,
        "generalization": levels(manifest, runs, reach),
        "markov": markov(manifest, reach),
        "tests": tests(manifest, runs, reach),
    }


def with_verdicts(runs: pd.DataFrame, metric: str, tolerance: float) -> pd.DataFrame:
    by_metric: list[Judged | None]
    if metric.endswith("_largest"):
        by_metric = [Judged(error, math.nan, 0.0) for error in runs[metric]]
    else:
        by_metric = [each.get(metric) for each in runs["judged"]]
    # Without a reference, nothing is judged.
    found = [
        counted(each, status) if each else Judged(*[math.nan] * 3) for each, status in zip(by_metric, runs["status"])
    ]
    passes = [meets(each, tolerance) for each in found]
    return runs.drop(columns="judged").assign(**pd.DataFrame(found, runs.index), meets_tolerance=passes)
