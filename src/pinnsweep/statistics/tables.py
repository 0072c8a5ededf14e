"""All of a study's tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pinnsweep.statistics.collect import collect
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.hypotheses import tests
from pinnsweep.statistics.largest import against_largest
from pinnsweep.statistics.passing import meets
from pinnsweep.statistics.sizes import sizes


def study_tables(manifest: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    runs, quantities, reach = collect(manifest)
    if manifest["against_largest"]:
        runs = runs.join(against_largest(manifest, runs, quantities))
    runs["meets_tolerance"] = [meets(row, manifest["metric"], manifest["tolerance"]) for row in runs.to_dict("records")]
    return {
        "runs": runs,
        "quantities": quantities,
        "reach": reach,
        "sizes": sizes(manifest, runs),
        "generalization": levels(manifest, runs, reach),
        "markov": markov(manifest, reach),
        "tests": tests(manifest, runs, reach),
    }
