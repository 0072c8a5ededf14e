"""SciPy's reference on hard ODEs. Those with breakpoints in their sources are in test_soundness.py."""

import numpy as np
import pytest
from helpers import ode, problem_of

from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.exact import Exact
from pinnsweep.reference.odes.solver import Ode
from pinnsweep.solution.norms import relative_norms

LAYERS = {"k": "1.38 if x < 0.5 else 400"}
KINETICS = ["A' = -0.04*A + 1e4*B*C", "B' = 0.04*A - 1e4*B*C - 3e7*B^2", "C' = 3e7*B^2"]
FORCED = "u'' + 0.2*(u^2 - 1)*u' - u + u^3 = 0.53*cos(x)"


@pytest.mark.parametrize(
    ("source", "x", "expected"),
    [
        (ode("diff(k*u_x, x) = 0", "u(0) = 293.15", "k*u_x(1) = 200", definitions=LAYERS), 1, 365.8638),
        (ode("u' = u^2 - u^3", "u(0) = 0.01", span=(0, 200)), 100, 0.2755846),
        (ode(KINETICS, "A(0) = 1", "B(0) = C(0) = 0", span=(0, 40), fields=list("ABC")), 40, 0.7158271),
        (ode(FORCED, "u(0) = 0.1", "u'(0) = -0.2", span=(0, 50)), 50, 1.687646),
        # By its first integral, the tip of a hanging cantilever is this far short of the vertical, with no loops.
        (ode("u'' = -200*cos(u)", "u(0) = 0", "u'(1) = 0"), 1, np.pi / 2 - 8 * np.tan(np.pi / 8) / np.exp(200**0.5)),
    ],
    ids=["two materials", "flame", "robertson", "forced", "elastica"],
)
def test_known_values(source, x, expected):
    reference = Ode.solve(problem_of(source))
    assert reference.fields(np.array([[x]], float), 0)[0, 0] == pytest.approx(expected, rel=1e-6)
    assert reference.accuracy.relative < 1e-6


@pytest.mark.parametrize(
    ("source", "most"),
    [
        (ode("diff(u^3*u', x) = 0", "u(0) = 0.1", "u(1) = 1", exact="(1e-4 + (1 - 1e-4)*x)^0.25"), 1e-8),
        (ode("u'' = -sin(u)", "u(0) = 0", "u'(0) = 2", span=(0, 20), exact="4*atan(exp(x)) - pi"), 1e-2),
    ],
    ids=["singular at zero", "errors grow exponentially"],
)
def test_the_estimate_holds(source, most):
    problem = problem_of(source)
    reference, (points, weights) = Ode.solve(problem), problem.domain.quadrature()
    truth = Exact.solve(problem).fields(points, 0)
    assert relative_norms(reference.fields(points, 0) - truth, truth, weights)[0] < reference.accuracy.relative < most


@pytest.mark.parametrize(
    "source",
    [
        ode("u'' + (7*pi)^2*u = 0", "u(0) = u(1) = 0"),
        ode("u''/24 = u*u'", "u(-1) = tanh(12)", "u(1) = -tanh(12)", span=(-1, 1)),
    ],
    ids=["resonance", "a front that may stand anywhere"],
)
def test_one_of_many_solutions_is_not_given(source):
    with pytest.raises(Unsuited, match="one solution"):
        Ode.solve(problem_of(source))
