"""Polynomials fitted to a problem as written are right within their estimate, or refused with the cause."""

import pytest
from helpers import ode, problem_of

from pinnsweep.reference import read_reference, write_reference
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.exact import Exact
from pinnsweep.reference.polynomial.least_squares import LeastSquares
from pinnsweep.solution.norms import relative_norms

LAPLACE = "u_xx + u_yy = 0"
ROUND = {"centre": {"x": 0, "y": 0}}
DISC = {"shapes": {"wall": ROUND | {"radius": 1}}, "region": "wall"}
HOLE = {"shapes": {"hole": ROUND | {"radius": 0.05}}, "region": "box - hole"}
NOTCH = {"shapes": {"notch": {"box": {"x": [0, 1], "y": [-1, 0]}}}, "region": "box - notch"}
CORNER = "x*y + 1e-4*(x^2 + y^2)^(1/3)*sin(pi/2 + 2/3*atan2(-x - y, y - x))"


def pde(equations, *conditions, names="xy", w=None, **more):
    """`w` is the solution, for the conditions to use."""
    known = {"definitions": {"w": w}, "exact": "w"} if w else {}
    return ode(equations, *conditions, domain={name: [-1, 1] for name in names}, **known) | more


SOLVED = {
    "singular": (ode("u'' + 2*u'/x + u^5 = 0", "u(0) = 1", "u'(0) = 0", span=(0, 5), exact="(1 + x^2/3)^-0.5"), 1e-10),
    "three points": (ode("u''' = -u'", "u(0) = 0", "u(0.5) = sin(0.5)", "u(1) = sin(1)", exact="sin(x)"), 1e-10),
    "nonlocal, in small units": (
        ode(
            "1e-12*u'' = u - 300",
            "u(0) = 301",
            "u(1e-6) = 300 + e*(u(0) - 300)",
            span=(0, 1e-6),
            exact="300 + exp(1e6*x)",
        ),
        1e-12,
    ),
    "loads": (ode("u' = k*(1 + u^2)", "u(0) = 0", load={"k": [0.5, 1, 1.4]}, exact="tan(k*x)"), 1e-9),
    "fully nonlinear": (pde("u_xx*u_yy - u_xy^2 = (1 + x^2 + y^2)*w^2", "u = w on box", w="exp((x^2 + y^2)/2)"), 1e-7),
    "a first-order system": (
        pde(["u_x = v_y", "u_y = -v_x"], "u = exp(x)*cos(y) on box", "v(0, 0) = 0", fields=["u", "v"])
        | {"exact": {"u": "exp(x)*cos(y)", "v": "exp(x)*sin(y)"}},
        1e-10,
    ),
    "a plate held by its ansatz": (
        pde("u_xxxx + 2*u_xxyy + u_yyyy = 192*x", w="x*(1 - x^2 - y^2)^2", ansatz="(1 - x^2 - y^2)^2*N", **DISC),
        1e-10,
    ),
    "periodic, from Cauchy data": (
        pde("u_xx = u_yy", "u(x, 0) = sin(pi*x)", "u_y(x, 0) = 0", "u(-1, y) = u(1, y)", "u_x(-1, y) = u_x(1, y)")
        | {"exact": "sin(pi*x)*cos(pi*y)"},
        1e-9,
    ),
    "four coordinates": (
        pde("u_t = u_xx + u_yy + u_zz", "u(x, y, z, -1) = w(x, y, z, -1)", "u = w on box", names="xyzt")
        | {"definitions": {"w": "exp((x + y + z)/3 + t/3)"}, "exact": "w"},
        1e-4,
    ),
    "a root": (ode("u' = 1.5*sqrt(x)", "u(0) = 0", exact="x^1.5"), 1e-4),
    "a faint corner, at which the degrees agree": (pde(LAPLACE, "u = w on boundary", w=CORNER, **NOTCH), 1e-3),
    "a rounded condition too many": (ode("u' = -u", "u(0) = 1", "u(1) = 0.368", exact="exp(-x)"), 1e-2),
}
REFUSED = {
    "a free constant": (pde(LAPLACE, "dn(u) = n_x on box"), "one solution"),
    "no inflow": (pde("u_t + u_x = 0", "u(x, -1) = x", names="xt"), "one solution"),
    "a wavy mode": (ode("u'' + (40*pi)^2*u = 0", "u(0) = u(1) = 0"), "one solution"),
    "a bare hole": (pde(LAPLACE, "u = x on box", **HOLE), r"1 condition\(s\) on the boundary at x = -?0\.0"),
    "a gap": (pde(LAPLACE, "u = x on box for abs(x) > 0.01"), "finds 0"),
    "a free circulation": (
        pde(["u_x = -v_y", "u_y = v_x"], "u*n_x + v*n_y = n_x on boundary", fields=["u", "v"], **HOLE),
        "convex",
    ),
    "no solution": (ode("u'' = -4*exp(u)", "u(0) = u(1) = 0"), "still miss equations"),
    "a jump in the data": (pde("u_t = u_xx", "u(x, -1) = 1", "u = 0 on box", names="xt"), "still miss"),
    "a jump in the equation": (ode("u' = (x < 0.3)", "u(0) = 0"), "do not jump"),
}


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    monkeypatch.setattr(LeastSquares, "seconds", 0.5)


@pytest.mark.parametrize(("source", "most"), SOLVED.values(), ids=SOLVED)
def test_the_estimate_holds(source, most, tmp_path):
    problem = problem_of(source | {"exact": {}})
    write_reference(tmp_path / "stored", "least_squares", LeastSquares.solve(problem))
    reference, load = read_reference(tmp_path / "stored", problem), problem.loads[-1]
    points, weights = problem.domain.survey(4000)
    truth = Exact.solve(problem_of(source)).fields(points, load)
    errors = reference.fields(points, load) - truth
    assert relative_norms(errors, truth, weights).max() - 1e-15 < reference.accuracy.relative < most


@pytest.mark.parametrize(("source", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_it_cannot_vouch_for_is_refused(source, cause):
    with pytest.raises(Unsuited, match=cause):
        LeastSquares.solve(problem_of(source))
