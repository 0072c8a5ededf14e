"""Whether one network meets a tolerance. The width search imports this while planning, so it stays light."""

from collections.abc import Mapping
from typing import Any


def uncertainty(run: Mapping[str, Any], metric: str) -> float:
    """The reference's own error, in the metric's terms."""
    if metric.endswith("_largest"):
        return 0.0
    return run[
        {"max_error": "reference_max_error", "curve_error": "reference_curve_error"}.get(metric, "reference_error")
    ]


def meets(run: Mapping[str, Any], metric: str, tolerance: float) -> bool:
    """Nothing is claimed below the reference's own error."""
    return bool(run["status"] == "ok" and run[metric] <= tolerance and uncertainty(run, metric) <= tolerance)
