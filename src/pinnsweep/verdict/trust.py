"""One network's measured error and trusted range."""

import math

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.measure.passing import counted, meets
from pinnsweep.records.cell import Measures
from pinnsweep.records.measurement import Measurement
from pinnsweep.records.trust import Trust
from pinnsweep.verdict.wording import nearest, past, stated


def trust_of(
    checkpoint: Checkpoint, measurement: Measurement, measures: Measures, metric: str, tolerance: float, path: str = ""
) -> Trust:
    """`measures` are what the measurement was asked for, and `path` is the network's file, if it has one."""
    source, box = checkpoint.problem, checkpoint.settings.box
    judged = counted(found, measurement.status) if (found := measurement.judged.get(metric)) else None
    trust: Trust = {
        "metric": metric,
        "error": float(judged.error) if judged else math.nan,
        "tolerance": tolerance,
        "meets_tolerance": judged is not None and meets(judged, tolerance),
        "epsilon": None,
        "relative_epsilon": False,
        "distance": 0.0,
        "measured_on": [list(bounds) for bounds in measures.region or box],
        "range": checkpoint.trained_on(),
        "checkpoint": path,
    }
    if judged and metric != "curve_error" and "zero_solution" not in measurement.errors:
        trust["of_curves"] = True
    if distances := {row.epsilon: row.distance for row in measurement.reach if not math.isnan(row.distance)}:
        epsilon = nearest(distances, tolerance)
        trust["epsilon"], trust["distance"] = epsilon, float(distances[epsilon])
        trust["relative_epsilon"] = measures.relative_epsilons
        if trust["distance"] > 0:
            extent = past(trust["distance"], source.coordinates, box, measures.region or box)
            unit = " of each field's range" if measures.relative_epsilons else ""
            trust["range"] += f", and within {stated(epsilon)}{unit} up to {extent}"
    return trust
