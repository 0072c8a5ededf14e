"""Scales and weights against dimensional analysis done by hand."""

import numpy as np
import pytest
from helpers import HEAT, example, ode, problem_of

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


def test_a_stiff_systems_small_field_is_sized_by_its_nonlinear_term():
    """Robertson's B peaks at 3.65e-5, where 3e7 B^2 = 0.04, and relaxes at 6e7 B."""
    balance = balance_of(example("treacherous")["problems"]["kinetics"])
    np.testing.assert_allclose(np.log(np.divide(balance.scaling.gain, [0.28, 3.65e-5, 0.28])), 0, atol=np.log(2.5))
    assert balance.decay == pytest.approx(6e7 * 3.65e-5, rel=0.5)


def test_an_unstable_start_is_sized_by_what_it_grows_to():
    """A thousand cases become 300,000."""
    gain = balance_of(example("treacherous")["problems"]["outbreak"]).scaling.gain
    assert np.all(np.abs(np.log10(np.divide(gain, [9.4e5, 3e5, 9.4e5]))) < 1)


@pytest.mark.parametrize("viscosity", [1e-3, 1, 1e6])
def test_a_pressure_answers_the_viscous_stress(viscosity):
    """In a lid-driven box of side 2 and speed 2, it is of the order of the viscosity."""
    equations = [f"p_{x} = {viscosity}*({u}_xx + {u}_yy)" for x, u in ("xu", "yv")] + ["u_x + v_y = 0"]
    sides = ["u(x, 2) = 2", "u(x, 0) = u(0, y) = u(2, y) = 0", "v = 0 on boundary", "p(0, 0) = 0"]
    source = {"domain": {"x": [0, 2], "y": [0, 2]}, "fields": ["u", "v", "p"], "equations": equations}
    u, v, p = balance_of(source | {"conditions": sides}).scaling.gain
    assert u == 1 and 0.3 < v < 3 and 0.3 < p / viscosity < 3


def test_each_term_weighs_one_for_an_output_of_its_gain():
    """With k = 1/3 and the gain g: the beam's residual is 2e7 k^4 g, and a slope's is k g."""
    balance = balance_of(ode("2e7*u'''' = 1e4", "u(0) = 0", "u(6) = 0", "u'(0) = 0", "u''(6) = 0", span=(0, 6)))
    sizes = np.array([2e7 / 3**4, 1, 1, 1 / 3, 1 / 9]) * balance.scaling.gain
    np.testing.assert_allclose(balance.weights * sizes**2, 1, rtol=1e-2)


def test_fields_of_very_different_size_get_the_same_loss():
    def pair(unit):
        equations = [f"u' = -v/{unit}", f"v' = {unit}*u"]
        source = {"domain": {"x": [0, 3]}, "fields": ["u", "v"], "equations": equations}
        balance = balance_of(source | {"conditions": ["u(0) = 1", "v(0) = 0"]})
        return [*np.divide(balance.scaling.gain, [1, unit]), *np.multiply(balance.weights, [1, unit**2, 1, unit**2])]

    np.testing.assert_allclose([pair(1e-9), pair(1e12)], [pair(1)] * 2, rtol=1e-2)


@pytest.mark.parametrize(
    "source",
    [
        ode("u' = 3*x/integral(u)^2", "u(0) = 1/2"),
        ode("u' = 3*x^2/16/integral(u)^2", "u(0) = 0"),
        ode("u' = 3*x + 0.1/u^2", "u(0) = 1/2"),
    ],
)
def test_a_pole_within_the_gain_does_not_set_the_weight(source):
    """The terms are of order one on the solution, though a denominator passes zero as the output sways."""
    assert 1e-3 < balance_of(source).weights[0] < 10


@pytest.mark.parametrize(
    ("source", "levels"),
    [
        (ode("u' = 1 + 1e-9*integral(u)", "u(0) = 4", span=(0, 2)), [4, 8]),
        (ode("u' = integral(x*u)/600", "u(0) = 300", span=(0, 2)), [300, 600]),
    ],
)
def test_an_integral_follows_its_integrand_and_does_not_size_it(source, levels):
    """In both, u changes by 2."""
    scaling = balance_of(source).scaling
    assert np.all(np.abs(np.subtract(scaling.shift, levels)) < 2 * np.array(scaling.gain))
    assert 0.3 < scaling.gain[0] < 3
