"""A network's measured error and trusted range."""

from typing import NotRequired

from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.


class Trust(TypedDict):
    metric: str
    error: float
    """NaN where the problem has no reference."""
    of_curves: NotRequired[bool]
    """True where the reference has no fields, so that the metric is taken on the loading curves."""
    tolerance: float
    meets_tolerance: bool
    epsilon: float | None
    relative_epsilon: NotRequired[bool]
    """In a file without it, `epsilon` is absolute."""
    distance: float
    measured_on: list[list[float]]
    range: str
    checkpoint: str
