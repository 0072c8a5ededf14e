"""Spectral elements on boxes, steady and by the method of lines."""

import numpy as np
import pytest
from helpers import HEAT, problem_of, solved_without_exact
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnsweep.reference import build_reference, read_reference, write_reference
from pinnsweep.reference.cole_hopf import cole_hopf
from pinnsweep.reference.galerkin.history import thinned, windows

pytestmark = pytest.mark.usefixtures("no_needless_refining")
ROD = {"domain": {"x": [0, 1], "t": [0, 1]}, "fields": ["u"]}
SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"]}


def value(source, expression, goal=1e-6):
    kind, reference = build_reference(problem_of(source | {"quantities": {"q": expression}}), goal)
    return kind, reference.integrals(reference.problem.domain)["q"].value[-1]


def test_burgers_front_is_cole_and_hopfs():
    conditions = ["u(x, 0) = -sin(pi*x)", "u(-1, t) = u(1, t) = 0"]
    source = ROD | {"domain": {"x": [-1, 1], "t": [0, 1]}, "equations": "u_t + u*u_x = 0.01/pi*u_xx"}
    kind, reference = build_reference(problem_of(source | {"conditions": conditions}))
    points = np.random.default_rng(0).uniform([-0.05, 0], [0.05, 1], (500, 2))
    np.testing.assert_allclose(reference.fields(points, 0)[0], cole_hopf(*points.T, 0.01 / np.pi), atol=1e-6)
    slope = reference.jet(reference.problem.field(0, (1, 0)), np.array([[0, 1.6037 / np.pi]]), 0)
    assert kind == "method_of_lines" and slope == pytest.approx(-152.00516, abs=1e-3)  # Basdevant et al.


@pytest.mark.parametrize(
    ("source", "expression", "expected"),
    [
        (
            ROD | {"equations": "u_t = 0.0486*u_xx", "conditions": ["u(x,0) = 1", "u(0,t) = 0", "u_x(1,t) = 0"]},
            "u(0.2, 1)",
            0.4788023,
        ),
        (
            {
                "domain": {"S": [0, 400], "t": [0, 1]},
                "fields": ["V"],
                "equations": "V_t + 0.02*S^2*V_SS + 0.05*S*V_S - 0.05*V = 0",
                "conditions": ["V(S, 1) = max(S - 100, 0)", "V(400, t) = 400 - 100*exp(-0.05*(1 - t))"],
            },
            "V(100, 0)",
            10.4505836,
        ),
        (
            ROD
            | {
                "equations": "u_t = 0.1*u_xx",
                "conditions": ["u(x, 0) = 0", "-0.1*u_x(0, t) = 100*(0.5 < t < 0.51)", "u_x(1, t) = 0"],
            },
            "u(x, 1)",
            1,
        ),
        (
            {
                "domain": {"x": [0, 6]},
                "fields": ["w"],
                "energy": "1.75e7*w_xx^2/2 - 1e4*(2.7 < x < 3.3)*w",
                "conditions": ["w(0) = 0", "w(6) = 0"],
            },
            "w(3)",
            1.535336e-3,
        ),
        (
            SQUARE
            | {"equations": "u_xxxx + 2*u_xxyy + u_yyyy = 1", "conditions": ["u = 0 on box", "dn(u) = 0 on box"]},
            "u(0.5, 0.5)",
            1.265319e-3,
        ),
    ],
    ids=["a corner jump", "a call option", "a pulse of heat", "a beam's energy", "a clamped plate"],
)
def test_published_values(source, expression, expected):
    kind, found = value(source, expression, 1e-5)
    assert kind in ("method_of_lines", "spectral_elements") and found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "source",
    [
        ROD
        | {
            "definitions": {"w": "2 + sin(3*x + t)"},
            "equations": "(1 + u^2)*u_t - diff(u*u_x, x) = (1 + w^2)*w_t - diff(w*w_x, x)",
            "conditions": ["u(x, 0) = w", "u(0, t) = w", "u_x(1, t) = w_x"],
            "exact": "w",
        },
        HEAT | {"conditions": [], "ansatz": "sin(pi*x) + t*x*(1 - x)*N"},
        HEAT
        | {
            "conditions": [
                "u(x, 0) = sin(pi*x)",
                "u(0, t) = 0",
                "u(1, t) = 0 for t < 1",
                "u_x(1, t) = -pi*exp(-kappa*pi^2*t) for t >= 1",
            ]
        },
        ROD
        | {
            "equations": "u_t = 0.1*(u_xx + 2/x*u_x)",
            "conditions": ["u(x, 0) = sin(pi*x)/x", "u(1, t) = 0"],
            "exact": "exp(-0.1*pi^2*t)*sin(pi*x)/x",
        },
        ROD
        | {
            "load": {"c": [1, 2]},
            "equations": "u_ttt + c*u_xtt = 0",
            "conditions": [
                "u(x,0) = sin(2*pi*x)",
                "u_t(x,0) = -c*u_x(x,0)",
                "u_tt(x,0) = c^2*u_xx(x,0)",
                "u(0,t) = u(1,t)",
            ],
            "exact": "sin(2*pi*(x - c*t))",
        },
    ],
    ids=["nonlinear capacity", "ansatz", "a condition that changes kind", "a sphere", "third order in time"],
)
def test_closed_forms(source):
    assert solved_without_exact(source, 1e-5)[0] == "method_of_lines"


def test_a_stored_solution_gives_the_same_values_and_true_derivatives(tmp_path):
    kind, solved, exact = solved_without_exact(HEAT, 1e-9)
    write_reference(tmp_path / "r", kind, solved)
    read, points = read_reference(tmp_path / "r", solved.problem), np.random.default_rng(0).uniform(0, 1, (99, 2))
    assert np.array_equal(read.fields(points, 0), solved.fields(points, 0)) and read.accuracy == solved.accuracy
    for orders in [(1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (4, 0)]:
        truth = exact.jet(jet := read.problem.field(0, orders), points, 0)
        np.testing.assert_allclose(read.jet(jet, points, 0), truth, atol=1e-6 * np.abs(truth).max())


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(0, 3))
def test_the_history_is_exact_for_a_polynomial_on_each_piece(seed, order):
    random = np.random.default_rng(seed)
    steps = np.cumsum(random.uniform(0.5, 1.5, (2, 12)), axis=1)
    steps = (steps - steps[:, :1]) / np.ptp(steps, axis=1, keepdims=True) + [[0], [1]]
    pieces, at = [np.polynomial.Polynomial(random.normal(size=8)) for _ in steps], random.uniform(0, 2, 50)
    values = np.concatenate([piece(times) for piece, times in zip(pieces, steps)])
    first, weights = windows(steps.ravel(), at, order)
    expected = np.where(at < 1, *(piece.deriv(order)(at) for piece in pieces))
    np.testing.assert_allclose((weights * values[first[:, None] + np.arange(8)]).sum(axis=1), expected, atol=1e-5)


def test_thinning_keeps_the_steps_that_a_front_needs():
    steps = np.linspace(0, 1, 2001)
    values = np.tanh(100 * (steps - 0.7))
    kept = thinned(steps, values[:, None], np.array([1e-8]))
    first, weights = windows(steps[kept], steps)
    assert len(kept) < 400
    np.testing.assert_allclose((weights * values[kept][first[:, None] + np.arange(8)]).sum(axis=1), values, atol=1e-7)
