"""What is found of an unknown constant."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    value: float
    std_error: float
    """Infinite where the problem does not decide it, and NaN without data."""
    confounded: tuple[str, ...] = ()
    """The other unknowns that can make up for a change in it."""
