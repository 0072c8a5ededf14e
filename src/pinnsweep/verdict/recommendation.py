"""The one network of a study to take away."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pinnsweep.checkpoint.store import Checkpoint, read_result
from pinnsweep.records.cell import Measures
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import Judged
from pinnsweep.statistics.runs import Tables, best_first
from pinnsweep.store.measured import read_measurement
from pinnsweep.verdict.trust import trust_of


def recommended_runs(tables: Tables) -> dict[str, pd.Series]:
    """Per problem: the best seed of the smallest sufficient cell or, if none suffices, the best network.

    Each is a row of `runs`, and `suffices` says which of the two it is.
    """
    runs, sizes, found = tables["runs"], tables["sizes"], {}
    keys = ["width", *sizes.columns.intersection(runs.columns).drop("parameters")]
    sufficient = runs.merge(sizes.dropna(subset="smallest_width").rename(columns={"smallest_width": "width"})[keys])
    for problem, own in runs[runs["status"] == "ok"].groupby("problem", sort=False):
        candidates = sufficient[(sufficient["problem"] == problem) & sufficient["meets_tolerance"]]
        ranked = candidates.sort_values(["parameters", "error"]) if len(candidates) else best_first(own)
        found[problem] = ranked.assign(suffices=len(candidates) > 0).iloc[0]
    return found


def with_trust(manifest: Manifest, run: pd.Series) -> Checkpoint:
    """That network, with the whole of its problem."""
    cell = manifest.cells[run["cell"]]
    checkpoint = replace(read_result(run["checkpoint"]), problem=manifest.problems[run["problem"]])
    measurement = read_measurement(cell.measure_key, run["seed"])
    if manifest.metric.endswith("_largest"):  # Only the whole study can tell.
        measurement = replace(measurement, judged={manifest.metric: Judged(*run[list(Judged._fields)])})
    measures = Measures(manifest.derivatives, cell.region, relative_epsilons=manifest.relative_epsilons)
    trust = trust_of(checkpoint, measurement, measures, manifest.metric, manifest.tolerance, run["checkpoint"])
    return replace(checkpoint, trust=trust)


def example_point(checkpoint: Checkpoint) -> dict[str, float]:
    """One in its training domain, in round numbers, and the last load."""
    problem = checkpoint.solution.problem
    training = problem.domain.within(checkpoint.settings.box)
    points = training.survey().points
    # Off the middle, where symmetry often makes a field zero.
    point = points[np.abs((points - training.centre) / training.lengths + 0.2).sum(axis=1).argmin()]
    places = -np.floor(np.log10(training.lengths)).astype(int)
    roundings = np.array([[round(float(x), int(n) + more) for x, n in zip(point, places)] for more in range(1, 18)])
    found = dict(zip(problem.coordinates, roundings[training.contains(roundings).argmax()].tolist()))
    return found | ({problem.load_name: float(f"{problem.loads[-1]:.12g}")} if problem.load_name else {})
