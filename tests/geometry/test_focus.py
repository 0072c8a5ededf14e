import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnsweep.geometry import focus
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Ball


def gathered(region, score, rounds, seed=0):
    density, random = focus.unfocused(), np.random.default_rng(seed)
    for _ in range(rounds):
        (points, weights), quantiles = region.focused(density, 3000, random)
        density = focus.refocused(density, quantiles, [weights * score(points)])
    return region.focused(density, 20_000, random).rule


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(1, 5), st.floats(0, 1), st.floats(1, 30))
def test_wherever_points_gather_their_weights_give_the_plain_mean(dimensions, place, sharpness):
    cube = Region(((0, 1),) * dimensions)
    points, weights = gathered(cube, lambda x: np.exp(-sharpness * np.abs(x[:, 0] - place)), 4)
    assert np.exp(points.sum(axis=1)) @ weights == pytest.approx((np.e - 1) ** dimensions, rel=1e-2)


@pytest.mark.parametrize(("dimensions", "width"), [(1, 1e-7), (2, 1e-3)])
def test_points_find_a_layer_far_thinner_than_their_first_spacing(dimensions, width):
    points, weights = gathered(Region(((0, 1),) * dimensions), lambda x: 1 / (width + np.abs(x[:, 0] - 0.3)) ** 2, 25)
    inside = np.abs(points[:, 0] - 0.3) < width
    assert inside.mean() > 0.03 and weights[inside].sum() == pytest.approx(2 * width, rel=0.15)
    assert (points[:, 0] > 0.5).mean() > 0.15, "the rest keeps its share"


def test_on_a_disc_and_on_its_edge():
    ball = Ball((0, 1), (0.0, 0.0), 1.0)
    disc = Region(((-1, 1), (-1, 1))).of(ball)
    for region, mean_square in ((disc, 1 / 4), (disc.on([ball]), 1 / 2)):
        points, weights = gathered(region, lambda x: np.exp(20 * x[:, 0]), 8)
        assert (points[:, 0] > 0.8).mean() > 0.5 and region.contains(points).all()
        assert points[:, 0] ** 2 @ weights == pytest.approx(mean_square, rel=1e-2)
