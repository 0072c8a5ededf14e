"""The divergence theorem ties the interior's rule, the boundary's rule and the normals together."""

import numpy as np
import pytest

from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Ball, Block, Difference, Intersection, Polygon, Union
from pinnsweep.geometry.solids import shapes_in


def random_shape(random, coordinates, snapped):
    """Snapped to a coarse grid, shapes touch, share edges and lie flush with the faces."""

    def number(low, high, size=None):
        values = random.uniform(low, high, size)
        return np.round(values * 4) / 4 if snapped else values

    kind = random.integers(3)
    axes = tuple(random.permutation(coordinates)[: 2 if kind == 2 else random.integers(2, coordinates + 1)])
    if kind == 0:
        return Ball(axes, tuple(number(-0.8, 0.8, len(axes))), number(0.2, 0.9))
    if kind == 1:
        return Block(axes, tuple((low, low + number(0.2, 1.4)) for low in number(-1.1, 0.4, len(axes))))
    count = random.integers(3, 7)
    angles = 2 * np.pi * (np.arange(count) + random.uniform(0, 0.4, count)) / count
    corners = random.uniform(0.55, 0.9, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    corners = np.round(corners * 4) / 4 if snapped else corners
    return Polygon(axes, tuple(map(tuple, corners + number(-0.5, 0.5, 2))))


def random_region(seed, coordinates, most):
    random, domain = np.random.default_rng(seed), Block(tuple(range(coordinates)), ((-1, 1),) * coordinates)
    while True:
        solid = domain if random.random() < 0.3 else random_shape(random, coordinates, seed % 2)
        for _ in range(random.integers(1, most)):
            shape = random_shape(random, coordinates, seed % 2)
            options = [Union((solid, shape)), Difference(solid, (shape,)), Intersection((solid, shape))]
            solid = options[random.choice(3, p=[0.4, 0.45, 0.15])]
        region = Region(domain.intervals, solid=Intersection((domain, solid)))
        if not region.is_empty:
            return region


def mismatch(region, rule_of):
    waves = np.array([[1.3, -0.7, 0.9], [0.8, 1.9, -1.1], [-1.2, 0.6, 1.5]])[: len(region.bounds), : len(region.bounds)]
    edge = region.on(shapes_in(region.solid))
    inner, outer = rule_of(region), rule_of(edge)
    divergence = np.cos(inner.points @ waves + 0.3) @ np.diag(waves)
    flux = (np.sin(outer.points @ waves + 0.3) * region.normals(outer.points)).sum(axis=1)
    return abs(region.size * inner.weights @ divergence - edge.size * outer.weights @ flux) / (
        edge.size * outer.weights @ np.abs(flux)
    )


@pytest.mark.parametrize("seed", range(30))
def test_in_two_coordinates(seed):
    assert mismatch(random_region(seed, 2, 7), Region.quadrature) < 1e-8


@pytest.mark.parametrize("seed", range(8))
def test_in_three_coordinates(seed):
    assert mismatch(random_region(seed, 3, 3), Region.quadrature) < 1e-8


@pytest.mark.parametrize("sampler", ["shifted", "gauss", "grid"])
@pytest.mark.parametrize("seed", range(3, 9))
def test_training_rules_are_of_high_order(sampler, seed):
    random = np.random.default_rng(seed)
    assert mismatch(random_region(seed, 2, 4), lambda region: region.sample(sampler, 2000, random)) < 1e-6


@pytest.mark.parametrize("seed", range(12))
def test_points_lie_in_their_region_and_size_agrees_with_membership(seed):
    region, random = random_region(seed, 2, 6), np.random.default_rng(seed)
    edge = region.on(shapes_in(region.solid))
    for each in (region, edge):
        for points in (each.probes(), each.survey().points, each.sample("shifted", 300, random).points):
            assert each.contains(points).all()
    assert 4 * region.contains(random.uniform(-1, 1, (20_000, 2))).mean() == pytest.approx(region.size, abs=0.06)
    assert edge.contains(np.vstack(region.outline(0, 1, (0, 0)))).all()
    assert not edge.contains(region.survey().points).any()


def test_a_shape_that_drops_out_of_a_section_touches_a_wall():
    assert mismatch(random_region(205, 3, 7), Region.quadrature) < 1e-8
