"""Regions against closed forms."""

import math
import time
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from pytest import approx

from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Ball, Block, Difference, Intersection, Polygon, Union
from pinnsweep.geometry.solids import shapes_in
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.functions import Select
from pinnsweep.problem.symbols import coordinate

PI = math.pi
SAMPLERS = ["shifted", "gauss", "grid", "sobol", "lhs"]
X, Y, Z = map(coordinate, range(3))


def ball(*numbers):
    return Ball(tuple(range(len(numbers) - 1)), numbers[:-1], numbers[-1])


def block(*intervals):
    return Block(tuple(range(len(intervals))), intervals)


def cube(coordinates):
    return block(*[(-1, 1)] * coordinates)


def less(whole, *removed):
    return Difference(whole, removed)


def region_of(solid, domain, *times):
    return Region((*domain.intervals, *times), solid=Intersection((domain, solid)))


def boundary(region):
    return region.on(shapes_in(region.solid))


def where(region, *tests):
    """With the cuts of expressions that switch as each test turns positive."""
    switches = [Select(test, sp.Integer(1), sp.Integer(0)) for test in tests]
    return replace(region, cuts=cut(Region(region.bounds), switches, 0.0).cuts)


def measure(region, rule, holds):
    return region.size * rule.weights @ holds(*rule.points.T)


SQUARE, DISC, CORE = cube(2), ball(0, 0, 1), ball(0, 0, 0.5)
CHANNEL, LEDGE = block((0, 4), (0, 2)), block((0, 2), (1, 2))
STEP = region_of(less(CHANNEL, LEDGE), CHANNEL)
ELL = Polygon((0, 1), ((-1, -1), (0, -1), (0, 0), (1, 0), (1, 1), (-1, 1)))
RODS = tuple(Ball(axes, (0, 0), 1) for axes in ((0, 1), (0, 2), (1, 2)))
CLOSED_FORMS = {
    "lens": (Intersection((ball(-0.5, 0, 1), ball(0.5, 0, 1))), 2, 2 * PI / 3 - 3**0.5 / 2, 4 * PI / 3),
    "annulus": (less(DISC, CORE), 2, 0.75 * PI, 3 * PI),
    "cusps": (less(SQUARE, DISC), 2, 4 - PI, 8 + 2 * PI),
    "crescent": (less(DISC, ball(0.3, 0.4, 0.5)), 2, 0.75 * PI, 3 * PI),
    "ell": (ELL, 2, 3, 8),
    "abutting": (Union((block((0, 0.1 + 0.2), (0, 1)), block((0.3, 1), (0, 1)))), 2, 1, 4),
    "twice": (Union((CORE, Ball((1, 0), (0, 0), 0.5))), 2, PI / 4, PI),
    "shell": (less(ball(0, 0, 0, 1), ball(0, 0, 0, 0.5)), 3, 7 * PI / 6, 5 * PI),
    "two rods": (Intersection(RODS[:2]), 3, 16 / 3, 16),
    "three rods": (Intersection(RODS), 3, 8 * (2 - 2**0.5), 24 * (2 - 2**0.5)),
    "bead": (less(ball(0, 0, 0, 1), Ball((0, 2), (0, 0), 0.6)), 3, PI * 1.6**3 / 6, 2 * PI * 1.6 * 1.6),
    "prism": (ELL, 3, 6, 22),
    "rod": (less(cube(1), ball(0, 0.25)), 1, 1.5, 4),
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_measures(name):
    solid, coordinates, volume, surface = CLOSED_FORMS[name]
    region = region_of(solid, cube(coordinates))
    assert (region.size, boundary(region).size) == approx((volume, surface), rel=1e-9)
    assert (region.dimensions, boundary(region).dimensions) == (coordinates, coordinates - 1)


@pytest.mark.parametrize("count", [5, 10])
def test_a_ball_in_many_axes_with_time(count):
    round_ = ball(*[0] * count, 1)
    region, volume = region_of(round_, cube(count), (0, 2)), PI ** (count / 2) / math.gamma(count / 2 + 1)
    wall = region.on([round_])
    assert (region.size, wall.size) == approx((2 * volume, 2 * count * volume))
    assert region.at((None,) * count + (0,)).size == approx(volume)
    assert region.on([cube(count)]).is_empty
    for each, mean_square in ((region, 1 / (count + 2)), (wall, 1 / count)):
        points, weights = each.quadrature()
        assert weights @ points[:, :count] ** 2 == approx(mean_square, rel=5e-3)
        assert len(each.sample("shifted", 500, np.random.default_rng(0)).points) == 500
    assert np.allclose(region.normals(points), points * ([1] * count + [0]))


def test_half_a_shell_in_many_axes():
    half, core = Block((0,), ((0, 1),)), ball(0, 0, 0, 0, 0, 0.5)
    region = region_of(Intersection((half, less(ball(0, 0, 0, 0, 0, 1), core))), cube(5))
    assert region.size == approx(4 * PI**2 / 15 * 31 / 32, rel=1e-2)
    assert region.on([half]).size == approx(PI**2 / 2 * 15 / 16, rel=1e-2)
    assert region.on([core]).size == approx(4 * PI**2 / 3 / 16, rel=1e-2)
    assert region.holes() == (core,)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_plain_box_is_the_same_with_its_block(sampler):
    plain = where(Region(((0.1, 0.7), (0, 3), (0, 5))), X - sp.Float(0.3))
    for site in ((None, None, None), (0.7, None, None), (None, None, 0)):
        solid = replace(plain, solid=block((0.1, 0.7), (0, 3))).at(site)
        own = solid.sample(sampler, 200, np.random.default_rng(0), even=True)
        assert all(map(np.array_equal, own, plain.at(site).sample(sampler, 200, np.random.default_rng(0))))


def test_slices_and_windows():
    assert [STEP.at((x, None)).size for x in (0, 1, 2, 4)] == approx([1, 1, 2, 2])
    assert [STEP.on([shape]).size for shape in (CHANNEL, LEDGE)] == approx([9, 3])
    assert boundary(STEP).at((2, None)).size == approx(1)
    crossed = boundary(STEP).at((1, None))
    assert (crossed.dimensions, crossed.size) == (0, 2)
    assert sorted(crossed.quadrature().points[:, 1]) == [0, 1]
    assert [STEP.at(point).size for point in ((2, 1), (0, 1), (0, 2), (1, 2))] == [1, 1, 0, 0]
    pipe = region_of(less(DISC, CORE), SQUARE, (0, 3))
    assert pipe.on([CORE]).at((None, None, 0)).size == approx(PI)
    assert pipe.at((1, None, None)).is_empty and pipe.on([SQUARE]).is_empty
    assert not pipe.at((1, 0, None)).is_empty
    assert replace(boundary(pipe), bounds=((0, 1), (0, 1), (0, 2))).size == approx(1.5 * PI)
    assert replace(boundary(STEP), bounds=((3, 3.5), (0.5, 1))).is_empty
    assert STEP.on([block((1, 2), (-1, 0))]).size == approx(1)


def test_an_empty_region_has_no_points():
    for region in (region_of(less(CORE, DISC), SQUARE), region_of(ball(5, 5, 1), SQUARE), STEP.on([ball(9, 9, 1)])):
        assert region.is_empty and boundary(region).size == (12 if region.edge else 0)
        assert region.sample("shifted", 9, np.random.default_rng(0)).points.shape == (0, 2)
        assert not len(region.probes()) and not len(region.quadrature().points)


def test_closure_at_flush_faces_and_cusps():
    assert STEP.contains(np.array([[0, 1], [2, 2], [1, 1], [0, 1.5], [1, 2], [0, 2]])).tolist() == [1, 1, 1, 0, 0, 0]
    cusps = region_of(less(SQUARE, DISC), SQUARE)
    tips = np.array([[0.0, 1], [1e-7, 1], [-1, 1e-6]])
    assert cusps.contains(tips).all() and boundary(cusps).contains(tips).all()


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e5), (1e-9, -3e-6)])
@pytest.mark.parametrize("coordinates", [2, 3])
def test_nothing_depends_on_units(unit, offset, coordinates):
    def built(unit, offset, duration):
        def at(*values):
            return tuple(offset + unit * value for value in values)

        domain, hole = block(*[at(0, 3)] * coordinates), ball(*at(1, 0.2, 1.3)[:coordinates], 0.7 * unit)
        notch = Polygon((0, 1), (at(3, 3), at(2, 3), at(1.9, 1.7), at(3, 2.2)))
        return region_of(less(domain, hole, notch), domain, (0, duration))

    usual, scaled = built(1, 0, 1), built(unit, offset, 7e4)
    assert scaled.size / unit**coordinates == approx(7e4 * usual.size, rel=1e-8)
    assert boundary(scaled).size / unit ** (coordinates - 1) == approx(7e4 * boundary(usual).size, rel=1e-8)
    for each in (scaled, boundary(scaled)):
        assert each.contains(each.probes()).all()
    points, weights = boundary(scaled).quadrature(-1)
    assert np.abs(weights @ scaled.normals(points)).max() < 1e-6
    assert [each.opening for each in scaled.corners()] == approx([each.opening for each in usual.corners()])


def test_a_polygon_whose_axes_have_different_units():
    wedge = Polygon((0, 1), ((0, 0), (1e-6, 0), (0, 1e6)))
    region = region_of(wedge, block((0, 1e-6), (0, 1e6)))
    assert (region.size, boundary(region).size) == approx((0.5, 2e6))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_tiny_hole_is_seen(sampler):
    hole, random = ball(0.3, 0.2, 1e-4), np.random.default_rng(0)
    plate = region_of(less(SQUARE, hole), SQUARE)
    inner = plate.sample(sampler, 1000, random).points
    assert (np.hypot(*(inner - hole.centre).T) < 1e-3).sum() >= 10
    assert 800 < len(inner) < 1300
    for even, share in ((False, 2e-4 * PI / (8 + 2e-4 * PI)), (True, 0.2)):
        points, weights = boundary(plate).sample(sampler, 100, random, even=even)
        on_hole = plate.on([hole]).contains(points)
        assert on_hole.sum() >= 6
        assert weights[on_hole].sum() == approx(share, rel=0.15)


def test_shifted_draws_differ():
    random = np.random.default_rng(0)
    for region in (STEP, boundary(STEP), region_of(ball(0, 0, 0, 1), cube(3))):
        first, second = (region.sample("shifted", 300, random).points for _ in range(2))
        assert not set(map(tuple, first)) & set(map(tuple, second))


def test_a_field_that_varies_at_a_small_hole_is_integrated():
    plate = region_of(less(DISC, ball(0, 0, 1e-3)), SQUARE)
    assert measure(plate, plate.quadrature(), lambda x, y: (x**2 + y**2) ** -2) == approx(PI * (1e6 - 1), rel=1e-5)


NARROW = {
    "cap": (Y + sp.Float(0.99), lambda x, y: y < -0.99, math.acos(0.99)),
    "slanted cap": (X + Y - sp.Float(1.41), lambda x, y: x + y > 1.41, math.acos(1.41 / 2**0.5)),
}


@pytest.mark.parametrize("name", NARROW)
def test_cuts_are_honoured_inside_and_on_walls(name):
    test, holds, angle = NARROW[name]
    disc = where(region_of(DISC, SQUARE), test)
    for region, exact in ((disc, angle - math.sin(2 * angle) / 2), (disc.on([DISC]), 2 * angle)):
        assert measure(region, region.quadrature(), holds) == approx(exact, rel=1e-8)
        assert holds(*region.probes().T).any()
        for sampler, error in (("shifted", 1e-3), ("sobol", 0.3)):
            rule = region.sample(sampler, 1000, np.random.default_rng(0))
            assert holds(*rule.points.T).sum() >= 8
            assert measure(region, rule, holds) == approx(exact, rel=error)


def test_an_inclusion_and_a_short_time():
    region = where(region_of(DISC, SQUARE), (X - sp.Float(0.3)) ** 2 + Y**2 - sp.Float(0.01))
    assert measure(region, region.quadrature(), lambda x, y: np.hypot(x - 0.3, y) < 0.1) == approx(PI / 100, rel=1e-8)
    wall = where(region_of(DISC, SQUARE, (0, 1e5)), Z - 1).on([DISC])
    assert measure(wall, wall.quadrature(), lambda x, y, t: t < 1) == approx(2 * PI)
    assert (wall.sample("sobol", 100, np.random.default_rng(0)).points[:, 2] < 1).sum() > 20


def test_cuts_in_three_axes():
    globe = ball(0, 0, 0, 1)
    for axis in range(3):
        wall = where(region_of(globe, cube(3)), coordinate(axis) - sp.Float(0.99)).on([globe])
        points, weights = wall.quadrature()
        assert wall.size * weights @ (points[:, axis] > 0.99) == approx(0.02 * PI, rel=1e-7)
    region = where(region_of(globe, cube(3)), (X - sp.Float(0.2)) ** 2 + Y**2 + Z**2 - sp.Float(0.09))
    inclusion = measure(region, region.quadrature(), lambda x, y, z: (x - 0.2) ** 2 + y**2 + z**2 < 0.09)
    assert inclusion == approx(0.036 * PI, rel=1e-4)


def test_quadrature_outside_a_box():
    points, weights = region_of(DISC, SQUARE).quadrature_outside(((-1, 1), (-1, 0)))
    assert weights @ points[:, 1] == approx(4 / (3 * PI), rel=1e-10)


def test_extent_holes_corners_and_outline():
    lens = region_of(CLOSED_FORMS["lens"][0], SQUARE)
    assert np.allclose(lens.extent, [(-0.5, 0.5), (-(0.75**0.5), 0.75**0.5)])
    cap = region_of(Intersection((ball(0, 0, 0, 1), Block((2,), ((0.6, 2),)))), cube(3))
    assert np.allclose(cap.extent, [(-0.8, 0.8), (-0.8, 0.8), (0.6, 1)])
    assert STEP.on([LEDGE]).extent == ((0, 2), (1, 2))
    notch, buried = ball(1, 1, 0.2), ball(0, 0, 0.1)
    assert region_of(less(SQUARE, CORE, notch, buried, ball(5, 5, 1)), SQUARE).holes() == (CORE, notch)
    assert not region_of(Union((less(SQUARE, CORE), buried)), SQUARE).holes()
    for coordinates in (2, 3):
        assert region_of(ELL, cube(coordinates)).corners() == (((0, 1), (0, 0), 0, approx(1.5 * PI), True),)
    window = region_of(less(SQUARE, block((0, 0.5), (0, 0.5))), SQUARE)
    assert [corner.clear for corner in window.corners()] == [False] * 4
    (line,) = region_of(ball(0, 0, 0, 1), cube(3)).outline(2, 0, (0, 0.6, 0))
    assert np.allclose(np.hypot(*line.T), 0.8) and np.allclose(line[0], line[-1])


def test_a_hundred_holes_are_quick():
    random = np.random.default_rng(0)
    centres = np.mgrid[-0.9:1:0.2, -0.9:1:0.2].reshape(2, -1).T + random.uniform(-0.04, 0.04, (100, 2))
    holes, start = [ball(*centre, 0.04) for centre in centres], time.process_time()
    plate = region_of(less(SQUARE, *holes), SQUARE)
    for region in (plate, boundary(plate), *(plate.on([hole]) for hole in holes)):
        assert len(region.probes()) and len(region.sample("shifted", 1000, random).points)
    assert time.process_time() - start < 5
    assert (plate.size, len(plate.holes())) == (approx(4 - 0.16 * PI), 100)


def test_scattered_draws_in_three_axes_are_unbiased_and_not_on_the_measuring_planes():
    shell, random = region_of(CLOSED_FORMS["shell"][0], cube(3)), np.random.default_rng(0)
    for region, mean_square in ((shell, 0.6 * 31 / 28), (boundary(shell), 0.85)):
        points, weights = region.sample("sobol", 4096, random)
        assert weights @ (points**2).sum(axis=1) == approx(mean_square, rel=1e-2)
        assert not np.isin(points[:, 0], region.quadrature().points[:, 0]).any()


def test_probes_keep_off_the_corners():
    points = boundary(STEP).probes()
    assert not (STEP.on([CHANNEL]).contains(points) & STEP.on([LEDGE]).contains(points)).any()
    assert np.hypot(*(points - (2, 1)).T).min() < 1e-6


def test_a_thin_ring_gets_its_points():
    ring = region_of(less(DISC, ball(0, 0, 1 - 1e-5)), SQUARE)
    assert ring.size == approx(PI * (2e-5 - 1e-10), rel=1e-8)
    points = ring.sample("sobol", 1000, np.random.default_rng(0)).points
    assert np.histogram(np.arctan2(*points.T), 12)[0].min() > 20
