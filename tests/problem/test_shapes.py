"""Shapes, the parts of a boundary, and what is refused about them."""

import math

import numpy as np
import pytest
from helpers import HEAT, example, grid_of, problem_of, reference_of, refusal

from pinnsweep.errors import InputError
from pinnsweep.objective.loss import Loss
from pinnsweep.problem.clauses import Clauses, all_clauses

PIPE = {
    "domain": {"x": [-2, 2], "y": [-2, 2]},
    "shapes": {
        "wall": {"centre": {"x": 0, "y": 0}, "radius": 2},
        "core": {"centre": {"x": 0.5, "y": 0}, "radius": 0.5},
        "slot": {"box": {"x": [-2, -1], "y": [-0.1, 0.1]}},
        "vane": {"corners": {"x": [0, 0.5, -0.5], "y": [1, 2, 2]}},
    },
    "region": "wall - core - slot - vane",
    "fields": ["u"],
    "equations": ["u_xx + u_yy = -1"],
    "conditions": ["u = 0 on wall", "dn(u) + 2*u = 1 on core", "dn(u) = 0 on slot + vane"],
}


def with_shape(**shapes):
    return PIPE | {"shapes": PIPE["shapes"] | shapes}


def with_conditions(*conditions):
    return PIPE | {"conditions": [*PIPE["conditions"], *conditions]}


def perforated(side):
    centres = (np.mgrid[:side, :side].reshape(2, -1).T + 0.5).tolist()
    shapes = {f"h{i}": {"centre": {"x": x, "y": y}, "radius": 0.3 / (1 + i)} for i, (x, y) in enumerate(centres)}
    conditions = ["u = x on box", f"dn(u) = 0 on {' + '.join(shapes)}"]
    plate = {"domain": {"x": [0, side], "y": [0, side]}, "shapes": shapes, "region": " - ".join(["box", *shapes])}
    return PIPE | plate | {"conditions": conditions}


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (PIPE | {"region": "core - wall"}, "region: it is empty"),
        (PIPE | {"region": "core & slot"}, "region: it is empty"),
        (PIPE | {"region": "wall - cor"}, "region: unknown shape 'cor'; did you mean 'core'"),
        (PIPE | {"region": "wall - (core"}, "region: its brackets"),
        (PIPE | {"region": "wall * core"}, "region: cannot read '*'"),
        (with_shape(vane={"corners": {"x": [0, 1, 0, 1], "y": [0, 1, 1, 0]}}), "shapes.vane: "),
        (with_shape(vane={"corners": {"x": [0, 1, 2], "y": [0, 1, 2]}}), "shapes.vane: "),
        (with_shape(core={"centre": {"x": 0, "y": 0}, "radius": -1}), "shapes.core: "),
        (with_shape(core={"centre": {"x": 0, "z": 0}, "radius": 1}), "shapes.core: unknown coordinate 'z'"),
        (with_shape(core={"centre": {"x": 0, "y": 0}}), "shapes.core: give `centre` and `radius`"),
        (with_shape(core={"centre": {"x": 9, "y": 0}, "radius": 1}), "conditions[1]: no part of the region's boundary"),
        (PIPE | {"region": "wall - slot - vane"}, "conditions[1]: no part of the region's boundary"),
        (with_conditions("u = 1 on wall"), "conditions[3]: it contradicts conditions[0]"),
        (with_conditions("u = 1 on wall for y < -1.9"), "conditions[3]: it contradicts conditions[0]"),
        (with_conditions("u = 1 on boundary"), "conditions[3]: it contradicts conditions[0]"),
        (with_conditions("dn(u) = 1 on vane"), "conditions[3]: it contradicts conditions[2]"),
        (with_conditions("u = 0 on wall for y > 5"), "conditions[3]: it holds nowhere"),
        (with_conditions("u = 0 on wall for u > 0"), "conditions[3]: after `for` comes a test on the coordinates"),
        (with_conditions("u(0.5, 0) = 0"), "conditions[3]: the region has no part at x = 0.5, y = 0"),
        (with_conditions("u = 0 on"), "conditions[3]: nothing follows `on`"),
        (PIPE | {"equations": "dn(u) = 0"}, "equations[0]: `dn` and the normal belong on a boundary"),
        (with_conditions("u = 0 on wall for x"), "conditions[3]: after `for` comes a test, such as"),
        (with_conditions("u = 0 on boundary - core"), "conditions[3]: after `on` come"),
        (with_shape(vane={"box": {"x": [7, 8]}}) | {"conditions": "u = 0 on wall"}, "`vane` lies wholly outside"),
        (HEAT | {"shapes": {"late": {"box": {"x": [0.5, 1], "t": [1, 2]}}}, "region": "box - late"}, "cannot move"),
        (perforated(32), "shapes: there are 1,024 shapes; in 2 coordinates the limit is 1,000"),
    ],
)
def test_refusals(problem, expected):
    assert expected in refusal(problem)


def test_a_users_own_names_come_first():
    assert all_clauses("u(0, y) = on + 2*on") == [Clauses("u(0, y) = on + 2*on")]
    square = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": "u_xx + u_yy = 0", "exact": "6*x"}
    names = {"constants": {"n_x": 1, "box": 2, "inside": 3, "dn": 0}}
    grid_of(square | names | {"conditions": ["u(0, y) = dn", "u(1, y) = n_x*box*inside"]})


def test_a_bare_wall_is_left_free_as_a_bare_face_is():
    assert len(problem_of(PIPE | {"conditions": "u = 0 on wall"}).conditions) == 1


def test_quantities_over_a_region_its_walls_and_parts_of_them():
    quantities = {
        "area": "1 + 0*u",
        "bore": "1 + 0*u on bore",
        "upper": "1 + 0*u on wall for y > 1",
        "flux": "dn(u) on boundary",
        "push": "u*x*n_x on bore",
        "cut": "u(x, 0)",
    }
    annulus = example("shapes")["problems"]["annulus"]
    source = annulus | {"fields": ["u"], "equations": "u_xx + u_yy = 4", "conditions": "u = x^2 + y^2 on boundary"}
    reference = reference_of(source | {"exact": "x^2 + y^2", "quantities": quantities})
    expected = [3.75 * math.pi, math.pi, 4 * math.pi / 3, 15 * math.pi, -math.pi / 16, 2 * (8 - 0.125) / 3]
    found = reference.integrals(reference.problem.domain)
    assert [found[name][0] for name in quantities] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("k", "quantity", "expected"),
    [
        ("2 if inside(wall) else 100", "k*dn(u) on wall", 2 * 4 * 4 * math.pi),
        ("100 if inside(bore) else 2", "k*dn(u) on bore", -2 * math.pi),
        ("2 if x < 1 else 100", "k*u_x on cap", 2 * 2 * 2 * 3**0.5),
        ("2 if inside(left) else 100", "k*u_x(-1.5, y)", -6 * 7**0.5),
    ],
)
def test_a_coefficient_that_switches_on_a_wall_has_its_value_from_inside(k, quantity, expected):
    source = example("shapes")["problems"]["annulus"] | {
        "domain": {"x": [-1.5 if "left" in k else -2, 2], "y": [-2, 2]}
    }
    source["shapes"] |= {
        "cap": {"box": {"x": [1, 2]}},
        "left": {"corners": {"x": [-1.5, 0, 0, -1.5], "y": [-2, -2, 2, 2]}},
    }
    source |= {"region": "wall - bore" + " - cap" * ("cap" in quantity), "fields": ["u"], "exact": "x^2 + y^2"}
    source |= {"equations": "u_xx + u_yy = 4", "conditions": [], "definitions": {"k": k}, "quantities": {"q": quantity}}
    reference = reference_of(source)
    assert reference.integrals(reference.problem.domain)["q"][0] == pytest.approx(expected, rel=1e-8)


def test_a_grid_may_have_no_values_outside_the_region(tmp_path):
    x, y = np.mgrid[-2:2:41j, -2:2:41j]
    radius, source = np.hypot(x, y), example("shapes")["problems"]["annulus"] | {"exact": {}, "conditions": []}
    for name, bore in (("whole", 0.5), ("holed", 0.7)):
        np.savez(tmp_path / name, x=x, y=y, T=np.where((radius > bore) & (radius < 2), x, np.nan))
    points, values = reference_of(source | {"reference": {"file": str(tmp_path / "whole.npz")}}).own_points()
    assert len(points) == ((radius > 0.5) & (radius < 2)).sum() and (values[0] == points[:, 0]).all()
    with pytest.raises(InputError, match="it has no value at x = "):
        reference_of(source | {"reference": {"file": str(tmp_path / "holed.npz")}})


def test_every_hole_of_a_hundred_gets_points_however_small():
    (cell,) = grid_of(perforated(10)).cells
    problem = problem_of(perforated(10))
    loss = Loss.of(problem, cell.settings)
    sample = loss.sample("sobol", cell.settings.points, 0, np.random.default_rng(0))
    inside, *edges = (5 + 5 * each.inputs[0, 0, :2].T for each in sample)
    assert problem.domain.contains(inside).all()
    for i, centre in enumerate(np.mgrid[:10, :10].reshape(2, -1).T + 0.5):
        assert np.isclose(np.linalg.norm(np.vstack(edges) - centre, axis=1), 0.3 / (1 + i)).sum() >= 8


def test_time_may_have_any_name_and_its_ends_are_no_walls():
    source = {"domain": {"x": [0, 1], "tau": [0, 1]}, "fields": ["u"], "time": "tau", "exact": "x + tau*x*(1 - x)"}
    source |= {"equations": "u_xx = -2*tau", "conditions": "u = x on boundary"}
    assert [each.sites for each in problem_of(source).conditions] == [((0.0, None),), ((1.0, None),)]
    grid_of(source)
