"""Each network's unknown constants, beside the reference's."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pinnsweep.records.estimate import Estimate
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.columns import ESTIMATES
from pinnsweep.statistics.runs import AXES, best_first

OF_A_FIT, OF_THE_TRUTH = 0.1, 3
"""Standard errors within which an estimate reaches the best fit to the same data, and a true value."""
_NONE = Estimate(math.nan, math.nan)


def estimates_table(manifest: Manifest, runs: pd.DataFrame, references: Mapping[str, ReferenceRecord]) -> pd.DataFrame:
    rows = []
    for problem, own in runs.groupby("problem", sort=False):
        # A poor network's standard error may be so large that anything would be within it.
        best = best_first(own).iloc[0]["estimates"]
        for run in own.to_dict("records") if best else ():
            for name, found in run["estimates"].items():
                truth = references[problem].estimates.get(name, _NONE)
                noise = OF_THE_TRUTH * best[name].std_error if truth.std_error == 0 else OF_A_FIT * truth.std_error
                allowed = np.fmax(manifest.tolerance * (abs(truth.value) or 1), noise)
                reaches = run["status"] == "ok" and abs(found.value - truth.value) <= allowed < math.inf
                values = (
                    name,
                    found.value,
                    found.std_error,
                    truth.value,
                    truth.std_error,
                    bool(reaches),
                    " ".join(found.confounded),
                )
                rows.append({key: run[key] for key in (*AXES, "seed", "cell")} | dict(zip(ESTIMATES, values)))
    return pd.DataFrame(rows, columns=[*AXES, "seed", *ESTIMATES, "cell"])
