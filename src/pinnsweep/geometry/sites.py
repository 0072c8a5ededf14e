"""Sites: some coordinates fixed, as in u(0, t)."""

import numpy as np

Site = tuple[float | None, ...]
"""Per coordinate a fixed value, or None where it runs free."""


def face(axis: int, value: float, dimensions: int) -> Site:
    return tuple(value if other == axis else None for other in range(dimensions))


def free_axes(site: Site) -> list[int]:
    return [axis for axis, value in enumerate(site) if value is None]


def fixes_any(site: Site) -> bool:
    return any(value is not None for value in site)


def on_site(points: np.ndarray, site: Site) -> np.ndarray:
    """Points [n, coordinates], with the coordinates that `site` fixes replaced."""
    fixed = np.array(site, dtype=float)
    return np.where(np.isnan(fixed), points, fixed) if fixes_any(site) else points
