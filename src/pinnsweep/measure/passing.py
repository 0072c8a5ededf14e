"""Whether one network meets a tolerance. The width search imports this while planning, so it stays light."""

import math

from pinnsweep.records.measurement import Judged


def counted(found: Judged, status: str) -> Judged:
    """A network that diverged, or whose error has no value, has an infinite one."""
    return found if status == "ok" and not math.isnan(found.error) else found._replace(error=math.inf)


def meets(found: Judged, tolerance: float) -> bool:
    """Nothing is claimed below the reference's own error."""
    return bool(found.error <= tolerance and found.error_uncertainty <= tolerance)
