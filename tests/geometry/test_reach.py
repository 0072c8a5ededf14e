"""g_l where the error is a known perturbation of the exact solution."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.geometry.reach import Reach, ReachGrid
from pinnsweep.geometry.region import Region


def measure(box, region, error, epsilon=1e-2):
    grid = ReachGrid(Region(box), Region(region))
    return grid.measure(np.abs(error(*grid.points.T)), epsilon)


@given(st.floats(1e-3, 1.9), st.integers(1, 6))
def test_the_crossing_is_found_to_a_ten_thousandth_of_the_domain(crossing, power):
    found = measure(((0, 1),), ((0, 3),), lambda x: 1e-2 * ((x - 1) / crossing) ** power)
    assert found == Reach(pytest.approx(crossing, abs=3e-4), pytest.approx(crossing, abs=3e-4), False, False)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (lambda x: 0.02 * np.sin(np.pi * np.maximum(x - 1, -x)), (1 / 3, 1 / 6, False, False)),
        (lambda x: np.where(x < 0.5, x / 20, (x - 1) / 50), (0.7, 0.2, False, False)),
        (lambda x: np.where(x < 0.5, 0, (x - 1) / 150), (2.5, 1.5, True, False)),
        (lambda x: np.where(x < 0.5, 1, (x - 1) / 50), (0.5, 0, False, False)),
        (lambda x: 0 * x, (3, 2, True, True)),
        (lambda x: 1.0 * np.isin(x, (0, 1)), (0, 0, False, False)),
        (lambda x: np.nan * x, (0, 0, False, False)),
    ],
    ids=[
        "later returns",
        "two sides",
        "one side censored",
        "one side misses",
        "censored",
        "misses at the faces",
        "nan",
    ],
)
def test_an_outside_on_both_sides(error, expected):
    assert measure(((0, 1),), ((-1, 3),), error) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("dimensions", "size"), [(2, 4 * 0.3 + np.pi * 0.09), (3, 6 * 0.3 + 3 * np.pi * 0.09 + 4 / 3 * np.pi * 0.027)]
)
def test_a_shell_around_the_box(dimensions, size):
    box = ((0, 1),) * dimensions
    found = measure(box, ((-1, 2),) * dimensions, lambda *x: Region(box).distance(np.column_stack(x)) / 30)
    assert found == Reach(pytest.approx(size, rel=0.01 * dimensions**2 / 2), pytest.approx(0.3, abs=2e-3), False, False)


def test_area_and_distance_differ_and_islands_do_not_count():
    def error(x, t):  # Within epsilon up to t = 1.2 + 0.4 x, and again past t = 1.8.
        return np.where(t > 1.8, 0, 1e-2 * (t - 1) / (0.2 + 0.4 * x))

    found = measure(((0, 1), (0, 1)), ((0, 1), (0, 2)), error)
    assert found == Reach(pytest.approx(0.4, rel=2e-3), pytest.approx(0.2, abs=1e-6), False, False)


def test_the_outside_rule_averages_over_the_outside():
    points, weights = Region(((0, 2), (0, 3))).quadrature_outside(((0, 1), (0, 1)))
    assert points.prod(axis=1) @ weights == pytest.approx((9 - 0.25) / 5)
