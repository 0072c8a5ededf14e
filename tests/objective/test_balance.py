"""Scales and weights against dimensional analysis done by hand."""

import numpy as np
import pytest
from helpers import HEAT, ode, problem_of

from pinnsweep.objective.balance import balanced
from pinnsweep.objective.terms import loss_terms


def balance_of(source):
    problem = problem_of(source)
    return balanced(problem, loss_terms(problem, problem.domain), problem.domain, None)


@pytest.mark.parametrize(
    ("source", "shift", "gain"),
    [
        (ode("u'' = 0", "u(0) = 300", "u(1) = 400"), 350, 50),
        (ode("2e7*u'''' = 1e4", "u(0) = u(6) = 0", "u'(0) = u'(6) = 0", span=(0, 6)), 0, 1e4 * 3**4 / 2e7),
        (ode("u'' = 0", "u'(0) = -8", "u'(1) + 5*(u(1) - 293) = 0"), 293, 8 * 0.5),
        (ode("diff((2 if x < 0.5 else 400)*u', x) = 0", "u(0) = 0", "400*u'(1) = 200"), 0, 200 * 0.5 / 2),
        ({"domain": {"x": [0, 4]}, "fields": ["u"], "energy": "3*u_x^2/2 - 6*u", "conditions": "u(0) = 0"}, 0, 8),
    ],
)
def test_shift_and_gain(source, shift, gain):
    scaling = balance_of(source).scaling
    assert (*scaling.shift, *scaling.gain) == pytest.approx((shift, gain), rel=1e-2)


def test_the_wavenumber_is_the_equations_own():
    assert balance_of(ode("u'' + 900*u = 0", "u(0) = 1", "u'(0) = 0", span=(0, 2))).wavenumbers == pytest.approx([30])


@pytest.mark.parametrize("factor", [1e-12, 7, 1e15])
def test_a_factor_on_an_equation_goes_into_its_weight_alone(factor):
    plain, other = balance_of(HEAT), balance_of(HEAT | {"equations": f"{factor}*u_t = {factor}*kappa*u_xx"})
    assert other.scaling == plain.scaling
    np.testing.assert_allclose(np.divide(plain.weights, other.weights), [factor**2, 1, 1, 1])
