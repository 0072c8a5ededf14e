"""A reference is right, or says by how much it may be wrong."""

import numpy as np
import pytest
from helpers import Bench, ode, problem_of, reference_of, refusal
from scipy.special import erf

from pinnsweep.config.load import built_in
from pinnsweep.errors import InputError
from pinnsweep.reference import build_reference

PAIR = {"domain": {"x": [0, 3]}, "fields": ["u", "v"], "equations": ["v = u'", "v' + u'' = -2*u"]}
BEAM = ode("1.75e7*u_xxxx = 1e4*(2.7 < x < 3.3)", "u(0) = u(6) = 0", "u_xx(0) = u_xx(6) = 0", span=(0, 6))


@pytest.mark.parametrize(
    ("source", "x", "expected", "digits"),
    [
        (ode("u' = -u^n", "u(0) = -1", span=(0, 0.4), load={"n": [1, 3]}), 0.4, -0.745356, 7),
        (ode("u' = -u^n", "u(0) = -1", span=(0, 0.4), load={"n": [3, 1]}), 0.4, -np.exp(-0.4), 9),
        (PAIR | {"conditions": ["u(0) = 1", "v(0) = 0"]}, 2, np.cos(2), 9),
        (ode("u'' = u", "u(0)=1 and u(1)=1"), 0.5, 1 / np.cosh(0.5), 9),
        (ode("u' = 0", "u(0) = 10\u00b2\u00b3"), 1, 1e23, 12),
        (ode("u' = exp(-((x - 0.61803)/1e-6)^2)", "u(0) = 0"), 1, 1e-6 * np.pi**0.5 * erf(9), 7),
        (ode("u' = -0.16*u + 30000*(12 < x < 12 + 1/60)", "u(0) = 0", span=(0, 24)), 13, 426.640, 5),
        (BEAM, 3, 1.535336e-3, 6),
        (ode("u'' = -1e-14*2500*sin(50*x)", "u(0) = 0", "u(1) = 1e-14*sin(50)"), 0.3, 1e-14 * np.sin(15), 7),
        (ode("1e-18*u'' = u", "u(0) = 1e9", "u(1e-9) = 0", span=(0, 1e-9)), 5e-10, 1e9 * np.sinh(0.5) / np.sinh(1), 8),
        (ode("u' = (x - 12)*u", "u(0) = 1", span=(0, 24)), 24, 1, 6),
        (ode("u' = -u", "u(0) = 1", span=(0, 40)), 37, np.exp(-37), 7),
        (ode("u' = -u", "u(0) = k", load={"k": [1e9, 1e-9]}), 1, 1e-9 * np.exp(-1), 8),
        (ode("u' = -u", "u(1.7e9) = 1", span=(1.7e9, 1.7e9 + 10)), 1.7e9 + 1, np.exp(-1), 8),
        (ode("u'' = -10*(5 < u < 5.005)", "u(0) = 0", "u'(0) = 1", span=(0, 10)), 10, 9.743548, 6),
        (ode("u' = -u", "u(0) = 1", "u(1) = exp(-1)"), 0.5, np.exp(-0.5), 9),
    ],
)
def test_scipy_in_any_units_and_across_breakpoints(source, x, expected, digits):
    kind, reference = build_reference(problem_of(source))
    assert kind == "scipy" and reference.accuracy.relative < 1e-6
    found = reference.fields(np.array([[x]], float), reference.problem.loads[-1])[0, 0]
    assert found == pytest.approx(expected, rel=10.0**-digits, abs=0)


def test_a_condition_too_many_is_refused_or_counts_as_error():
    with pytest.raises(InputError, match=r"conditions\[1\]: there are more conditions than an ODE of order 1 takes"):
        reference_of(ode("u' = -u", "u(0) = 1", "u(1) = 0.5"))
    assert 1.2e-4 < reference_of(ode("u' = -u", "u(0) = 1", "u(1) = 0.368")).accuracy.absolute < 3e-4


def test_ritz_on_a_disc():
    disc = {"domain": {"x": [-1, 1], "y": [-1, 1]}, "shapes": {"d": {"centre": {"x": 0, "y": 0}, "radius": 1}}}
    energy = "(u_x^2 + u_y^2)/2 + exp(x)*(1 - x^2 - y^2 - 4*x - 4)*u"
    source = disc | {"region": "d", "fields": ["u"], "energy": energy, "ansatz": "(1 - x^2 - y^2)*N"}
    reference = reference_of(source | {"reference": {"solver": "ritz"}})
    assert reference.fields(np.array([[0.3, 0.4]]), 0)[0, 0] == pytest.approx(0.75 * np.exp(0.3), rel=1e-7)


def test_cole_hopf_is_refused_for_a_nearby_equation():
    source = built_in("burgers").model_dump(exclude_defaults=True) | {"equations": ["u_t + 1.001*u*u_x = nu*u_xx"]}
    assert "does not satisfy equations[0]" in refusal(source)


@pytest.mark.parametrize(
    ("dimensions", "quantity", "expected"),
    [
        (1, "(x < 0.1)*u", 0.1),
        (1, "(0.5 < x < 0.500001)*u", 1e-6),
        (1, "abs(x - 1/3)*u", 5 / 18),
        (1, "u*exp(-(x/1e-5)^2)", 1e-5 * np.pi**0.5 / 2),
        (2, "(x < 0.1 and y > 0.777)*u", 0.0223),
        (2, "(x + 2*y < 0.9)*u", 0.2025),
        (2, "((x - 0.4)^2 + (y - 0.3)^2 < 1e-6)*u", np.pi * 1e-6),
        (2, "(x < 0.1)*u(x, 1)", 0.1),
        (3, "(x^2 + y^2 + z^2 < 0.49)*u", np.pi * 0.343 / 6),
    ],
)
def test_a_quantity_is_integrated_piece_by_piece(dimensions, quantity, expected):
    source = {"domain": {name: [0, 1] for name in "xyz"[:dimensions]}, "fields": ["u"], "equations": "u = 1"}
    bench = Bench(source | {"exact": 1, "quantities": {"q": quantity}})
    (row,) = bench.measured(width=1, depth=1, points=64)[0]["quantities"]
    assert [row["reference"], row["value"]] == pytest.approx([expected] * 2, rel=1e-12 if expected == 0.1 else 3e-6)
