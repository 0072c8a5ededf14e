"""Whether one network meets a tolerance. The width search imports this while planning, so it stays light."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple


class Judged(NamedTuple):
    """The columns of `runs.csv` that the verdict rests on."""

    error: float
    """The study's metric at the worst load; infinite for a network that diverged."""
    worst_load: float
    error_uncertainty: float
    """The reference's own error, by the same metric."""


def judged(run: Mapping[str, Any], metric: str) -> Judged:
    found = Judged(run[metric], math.nan, 0.0) if metric.endswith("_largest") else Judged(*run["judged"][metric])
    return found if run["status"] == "ok" and not math.isnan(found.error) else found._replace(error=math.inf)


def meets(run: Mapping[str, Any], metric: str, tolerance: float) -> bool:
    """Nothing is claimed below the reference's own error."""
    found = judged(run, metric)
    return bool(found.error <= tolerance and found.error_uncertainty <= tolerance)
