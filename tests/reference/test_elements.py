"""Finite elements, against closed forms and published values."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import example, problem_of, solved_without_exact

from benchmarks.manufactured import l_prism, manufactured
from pinnsweep.reference import build_reference, write_reference
from pinnsweep.reference.elements.grid import MeshGrid
from pinnsweep.reference.elements.solver import Elements
from pinnsweep.reference.refinement import Budget

pytestmark = pytest.mark.usefixtures("no_needless_refining")
SHAPES = example("shapes")["problems"]
SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"]}
DISC = {
    "domain": {"x": [-1, 1], "y": [-1, 1]},
    "shapes": {"rim": {"centre": {"x": 0, "y": 0}, "radius": 1}},
    "region": "rim",
    "fields": ["u"],
}
FLOW = {
    "fields": ["u", "v", "p"],
    "equations": [
        "u*u_x + v*u_y + p_x = 0.01*(u_xx + u_yy)",
        "u*v_x + v*v_y + p_y = 0.01*(v_xx + v_yy)",
        "u_x + v_y = 0",
    ],
}
KNOTS = np.array([-1, -0.3, 0.4, 1])
X, Y = (each.ravel() for each in np.meshgrid(KNOTS, KNOTS))
TABLES = {
    "f": {"values": {"x": KNOTS.tolist(), "f": (KNOTS**3).tolist()}},
    "g": {"values": {"x": X.tolist(), "y": Y.tolist(), "g": (6 * X + 12 * X * Y**2).tolist()}},
}
"""Of cubics, which their splines are too."""
CLOSED_FORMS = {
    "tables in a source and on a wall": DISC
    | {
        "tables": TABLES,
        "equations": "u_xx + u_yy = g(x, y)",
        "conditions": "u = f(x) + x*y^4 on rim",
        "exact": "x^3 + x*y^4",
    },
    "a table of time": DISC
    | {
        "domain": DISC["domain"] | {"t": [-1, 1]},
        "tables": {"h": {"values": {"t": KNOTS.tolist(), "h": (KNOTS**3).tolist()}}},
        "equations": "u_t = u_xx + u_yy + h(t)",
        "conditions": ["u(x, y, -1) = 1", "dn(u) = 0 on rim"],
        "exact": "(3 + t^4)/4",
    },
    "tractions": SHAPES["kirsch"],
    "an ansatz on a curve": DISC
    | {"equations": "u_xx + u_yy = -4", "ansatz": "x + (1 - x^2 - y^2)*N", "exact": "x + 1 - x^2 - y^2"},
    "an elliptic inclusion": SQUARE
    | {
        "definitions": {"f": "(x - 0.5)^2/0.09 + (y - 0.5)^2/0.04 - 1", "k": "10 if f < 0 else 1"},
        "equations": "diff(k*u_x, x) + diff(k*u_y, y) = 2/0.09 + 2/0.04",
        "conditions": "u = f on boundary",
        "exact": "f/k",
    },
    "fluxes as fields": SQUARE
    | {
        "fields": ["p", "a", "b"],
        "definitions": {"k": "1 if x < 0.5 else 4", "P": "y + (x - 0.5)/k"},
        "equations": ["a = -k*p_x", "b = -k*p_y", "a_x + b_y = 0"],
        "conditions": ["p(0, y) = P", "p(1, y) = P", "b(x, 0) = -k", "b(x, 1) = -k"],
        "exact": {"p": "P", "a": -1, "b": "-k"},
    },
    "a level set at a point": SQUARE
    | {
        "definitions": {"w": "exp(x)*cos(y)"},
        "equations": "u_xx + u_yy = 0",
        "conditions": ["dn(u) = dn(w) on boundary", "u(0, 0) = 1"],
        "exact": "w",
    },
    "a power law": DISC
    | {
        "energy": "(u_x^2 + u_y^2)^2/4 - u",
        "conditions": "u = 0 on rim",
        "exact": "0.75*0.5^(1/3)*(1 - (x^2 + y^2)^(2/3))",
    },
    "a supported plate": DISC
    | {
        "energy": "(u_xx^2 + u_yy^2 + 0.6*u_xx*u_yy + 1.4*u_xy^2)/2 - u",
        "conditions": "u = 0 on rim",
        "exact": "(1 - x^2 - y^2)*(5.3/1.3 - x^2 - y^2)/64",
    },
    "a plate clamped by its ansatz, with a load at a point": DISC
    | {
        "energy": "(u_xx^2 + u_yy^2 + 2*u_xy^2)/2",
        "boundary_energy": "-16*pi*u(0, 0)",
        "ansatz": "(1 - x^2 - y^2)^2*N",
        "exact": "1 - x^2 - y^2 + (x^2 + y^2)*log(x^2 + y^2)",
    },
    "a thin layer, written with abs": SQUARE
    | {
        "energy": "(1e-3 if abs(x - 0.4) < 0.001 else 1)*(u_x^2 + u_y^2)/2",
        "conditions": ["u(0, y) = 0", "u(1, y) = 2.998"],
        "exact": "x + 999*min(max(x - 0.399, 0), 0.002)",
    },
    "a stepped plate": SQUARE
    | {
        "energy": "(8 if x < 0.5 else 1)*(u_xx^2 + u_yy^2 + 2*u_xy^2)/2",
        "boundary_energy": "-u(1, y)",
        "conditions": ["u(0, y) = 0", "u_x(0, y) = 0"],
        "exact": "(x^2/2 - x^3/6)/8 + 7/8*(max(x - 0.5, 0)^2/4 - max(x - 0.5, 0)^3/6)",
    },
    "a periodic cell": SQUARE
    | {
        "shapes": {"hole": {"centre": {"x": 0.4, "y": 0.5}, "radius": 0.2}},
        "region": "box - hole",
        "definitions": {"w": "3*x + sin(2*pi*x)*cos(2*pi*y + 1)"},
        "equations": "u_xx + u_yy = w_xx + w_yy",
        "conditions": ["u = w on hole", "u(0, y) + 3 = u(1, y)", "u(x, 0) = u(x, 1)"],
        "exact": "w",
    },
    "a channel driven by pressure": SQUARE
    | FLOW
    | {
        "conditions": ["p(0, y) = 0.08", "p(1, y) = 0", "v = 0 on boundary", "u(x, 0) = u(x, 1) = 0"],
        "exact": {"u": "4*y*(1 - y)", "v": 0, "p": "0.08*(1 - x)"},
    },
    "slip along a curve": DISC
    | {
        "fields": ["u", "v", "p"],
        "definitions": {"U": "-y*(x^2 + y^2)", "V": "x*(x^2 + y^2)"},
        "equations": ["p_x - u_xx - u_yy + u = 1 + 8*y + U", "p_y - v_xx - v_yy + v = V - 8*x", "u_x + v_y = 0"],
        "conditions": ["u*n_x + v*n_y = 0 on rim", "n_x*dn(v) - n_y*dn(u) = 3 on rim", "p(0, 0) = 0"],
        "exact": {"u": "U", "v": "V", "p": "x"},
    },
    "a wave": DISC
    | {
        "domain": DISC["domain"] | {"t": [0, 1]},
        "definitions": {"w": "sin(x - t)"},
        "equations": "u_tt = u_xx + u_yy",
        "conditions": ["u(x, y, 0) = w", "u_t(x, y, 0) = w_t", "u = w on rim"],
        "exact": "w",
    },
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_closed_forms(name):
    solved_without_exact(CLOSED_FORMS[name], 1e-4, "finite_elements")


def test_tetrahedra_of_the_highest_degree_hold_a_polynomial():
    problem = problem_of(
        {"domain": {name: [0, 1] for name in "xyz"}, "fields": ["u"]}
        | {"equations": "u_xx + u_yy + u_zz = 1", "conditions": "u = 0 on boundary"}
    )
    first = Elements.first_grid(Elements.unknowns(problem), budget := Budget(np.inf))
    grid = MeshGrid(first.statement, first.outline, first.spots, first.mesh, 8, budget)
    modes = grid.modes(0, grid.fitted(0, lambda points: np.prod(points ** [3, 4, 1], axis=1))[:, None], np.ones(1))
    points = np.random.default_rng(0).uniform(size=(200, 3))
    found = Elements(problem, grid.arrays).design(points, (0, 0, 0)) @ modes[:, 0]
    np.testing.assert_allclose(found, np.prod(points ** [3, 4, 1], axis=1), atol=1e-8)


@pytest.mark.slow
def test_an_edge_in_three_coordinates_is_refined():
    solved_without_exact(manufactured(3, [l_prism])[1], 1e-4, "finite_elements")


@pytest.mark.slow
def test_the_cavity_has_the_published_least_velocity():
    conditions = ["u(x, 1) = 1", "u(x, 0) = 0", "u(0, y) = u(1, y) = 0", "v = 0 on boundary", "p(0, 0) = 0"]
    kind, reference = build_reference(problem_of(SQUARE | FLOW | {"conditions": conditions}), 0.03)
    # Botella and Peyret, "Benchmark spectral results on the lid-driven cavity flow"
    assert reference.fields(np.array([[0.5, 0.4581]]), 0)[0, 0] == pytest.approx(-0.2140424, rel=1e-4)
    assert kind == "finite_elements" and not reference.notes


def test_an_outlet_with_too_few_conditions_is_completed_and_named():
    conditions = [
        "u(0, y) = 4*y*(1 - y)",
        "v(0, y) = 0",
        "u(x, 0) = u(x, 1) = 0",
        "v(x, 0) = v(x, 1) = 0",
        "p(1, y) = 0",
    ]
    source = SQUARE | FLOW | {"conditions": conditions, "exact": {"u": "4*y*(1 - y)", "v": 0, "p": "0.08*(1 - x)"}}
    notes = " ".join(solved_without_exact(source, 1e-6)[1].notes)
    assert "x = 1, y" in notes and "no flux or traction" in notes and "'p(1, y) = 0'" in notes


def test_a_stored_solution_is_evaluated_on_walls_and_interfaces_without_the_library(tmp_path):
    source = SHAPES["inclusion"] | {"quantities": {"flux": "k*u_x(0, y)", "wall": "dn(u)*x on box"}}
    kind, solved, exact = solved_without_exact(source, 1e-6)
    found, truth = (each.integrals(solved.problem.domain) for each in (solved, exact))
    for name in truth:
        assert found[name].value == pytest.approx(truth[name].value, rel=1e-6)
    angles = np.linspace(0, 6, 50)
    for radius in (0.4 - 1e-9, 0.4 + 1e-9):
        points, slope = radius * np.column_stack([np.cos(angles), np.sin(angles)]), solved.problem.field(0, (1, 0))
        np.testing.assert_allclose(solved.jet(slope, points, 0), exact.jet(slope, points, 0), atol=1e-4)
    write_reference(tmp_path / "r", kind, solved)
    script = f"""
import sys, pathlib, numpy
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import checked_kind, read_reference
problem = parse_problem(ProblemConfig.model_validate({source | {"exact": {}}!r}))
value = read_reference(pathlib.Path(sys.argv[1]), problem).fields(numpy.array([[0.11, 0.2]]), 0)[0, 0]
print(checked_kind(problem, []), round(value, 6), "ngsolve" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "r"], text=True).split() == [
        kind,
        "0.02",
        "False",
    ]
