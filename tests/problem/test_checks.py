"""Wrong problems are refused before training, and right ones are not, whatever their units."""

import time

import pytest
from helpers import HEAT, grid_of, ode, problem_of, refusal

from pinnsweep.config.load import validated
from pinnsweep.errors import InputError
from pinnsweep.plan.grid import checked_grids

SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": "u_xx + u_yy = 0"}
SIDES = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0"]
SPHERE = ode("u'' + 2*u'/x + u = 0", "u(0) = 1", "u'(0) = 0", span=(0, 3))
LINE = ode("u'' = 0", "u(0) = 0", "u(1) = 1")
CANTILEVER = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "u_xx^2/2 - u", "conditions": "u(0) = u_x(0) = 0"}
TWO = {"definitions": {"k": "1 if x < 0.5 else 10"}}
PAIR = {"domain": {"x": [0, 1]}, "fields": ["u", "v"], "equations": ["v = u'", "v' + u'' = -2*u"]}


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (LINE | {"conditions": "u(0) = u(1) = 0.5", "exact": "sqrt((x - 0.5)^2)"}, "u_x jumps at x = 0.5"),
        (ode("u' = 1", "u(0) = 0", span=(0, 3), exact="atan(tan(x))"), "u jumps at x = 1.5708"),
        (CANTILEVER | {"exact": "x^4/24"}, "natural condition for u at x = 1"),
        (CANTILEVER | {"conditions": "u(0) = u(1) = 0", "exact": "x^2*(1 - x)^2/24"}, "natural condition for u_x"),
        (SPHERE | {"exact": "5*sin(x)/x"}, "conditions[0], 'u(0) = 1': off by 4"),
        (SPHERE | {"exact": "(sin(x) + 1e-3*cos(x))/x"}, "exact: it"),
        (ode("x*u'' + u' = 0", "u(0) = 0", "u(1) = 0", exact="log(x)"), "conditions[0], 'u(0) = 0': it has no finite"),
        (ode("u' = 20*u", "u(0) = 1", exact="-2*exp(20*x)"), "conditions[0], 'u(0) = 1': off by 3"),
        (ode("u' = 40*u", "u(0) = 0", exact="exp(40*x)"), "conditions[0]"),
        (ode("u'' = 1600*u", "u(0) = 1", "u(1) = exp(40)", exact="exp(40*x) + 3*exp(-40*x)"), "conditions[0]"),
        (ode("u' = 40*u", "u(0) = 1", exact="exp(40*x) + x*(1 - x)^9"), "equations[0]"),
        (ode("u' = k", "u(0) = 0", load={"k": [1, 2, 3]}, exact="x*(k + (k - 1)*(k - 3))"), "with k = 2"),
        (LINE | {"exact": "x + 1e6*x*exp(-1e6*x)"}, "equations[0]"),
        (LINE | {"exact": "x + exp(-((x - 0.3217)/1e-6)^2)"}, "equations[0]"),
        (LINE | {"exact": "x + (0.4 < x < 0.40001)*((x - 0.4)*(x - 0.40001))^3"}, "equations[0]"),
        (LINE | {"exact": "1e9 + x + 0.01*(x > 0.3)*(x < 0.6)", "conditions": "u(0) = u(1) - 1 = 1e9"}, "u jumps"),
        (
            SQUARE | {"conditions": "u(0, y) = 0", "exact": "x + exp(-1e8*((x - 0.31)^2 + (y - 0.72)^2))"},
            "equations[0]",
        ),
        (ode("u'' = 0", "u(0) = 1", "u(1e5) = 0", span=(0, 1e5), ansatz="x*(1e5 - x)*N"), "conditions[0]: the ansatz"),
        (ode("u'' = 0", "u(0) = 0", "u(1e9) = 0", span=(0, 1e9), ansatz="1 + x*exp(N)"), "conditions[0]: the ansatz"),
        (ode("u' = 0", "u(0) = 1e-12", ansatz="x*N"), "conditions[0]: the ansatz"),
        (ode("u' = k", "u(0) = 0", load={"k": [1, 2, 3]}, ansatz="(k - 1)*(k - 3) + x*N"), "conditions[0]: the ansatz"),
        (SQUARE | {"conditions": "u(x, 0) = (0.5 < x < 0.5001)", "ansatz": "y*N"}, "conditions[0]: the ansatz"),
        (ode("u' = u", "u(0) = 1", "2 = u(0)"), "conditions[1]: it contradicts conditions[0]"),
        (ode("u' = u", "u(0) = 1e-12", "3e9*u(0) = 1e-3"), "conditions[1]: it contradicts conditions[0]"),
        (ode("u' = u", "u(0) = 1e9", "u(0) = 1e9 + 1"), "contradicts"),
        (ode("u' = u", "u(0)^2 = 1", "4 = u(0)^2"), "contradicts"),
        (ode("u'' = u", "u(0) = 1", "u(1) = 2", "u(0) = u(1)"), "contradicts conditions[0] and conditions[1]"),
        (SQUARE | {"conditions": ["u(x, 0) = 0", "(0.5 < x < 0.5001)*(u(x, 0) - 1) = 0"]}, "contradicts"),
        (SQUARE | {"conditions": ["u(x, 0) = 0", "u(0.5, 0) = 1"]}, "conditions[1]: it contradicts"),
        (SQUARE | {"conditions": [*SIDES, "(x > 2)*(u(x, 1) - 1) = 0"]}, "conditions[3]: it holds nowhere"),
        (SQUARE | {"conditions": [*SIDES, "(x > 0.5)*u(x, 1) = 1"]}, "conditions[3]: it cannot hold"),
        (ode("u'' = u", "u(0) = 1", "2*u(0) = 2"), "too few"),
        (ode("u'' = u", "u(0) = 1", "u''(0) = 1"), "too few"),
        (PAIR | {"conditions": "u(0) = 1"}, "of order 2 needs 2"),
        (HEAT | {"exact": {}, "conditions": HEAT["conditions"][1:]}, "need 1 initial condition(s), not 0"),
        (HEAT | {"exact": {}, "equations": "u_tt = u_xx"}, "need 2 initial condition(s), not 1"),
        (ode("u'' = u", "u(0) = 1 or u(0) = 2", "u(1) = 1"), "write each equation whole"),
        (ode("u'' = u", "u(0) and u(1) = 1", "u'(1) = 1"), "write each equation whole"),
        (SQUARE | TWO | {"equations": "k*(u_xx + u_yy) = 0", "conditions": SIDES}, "divergence form"),
        (LINE | TWO | {"equations": "k*u'' + k*u'/(1 + x) = k"}, "divergence form"),
        (LINE | {"equations": "(1 + (0.3 < x < 0.30001))*u'' = 0"}, "jumps at x = 0.3"),
        (LINE | {"equations": "diff((1 if u < 0.5 else 9)*u', x) = 0"}, "passes a threshold"),
        (LINE | {"equations": "u'' = sqrt(abs(x - 0.5) - 1e-6)"}, "equations[0]: it has no finite value at x = 0.5"),
        (LINE | {"equations": "u'' = sin(1e4*x) > 0"}, "equations[0]: it has more than 2,000 breakpoints"),
        (LINE | {"time": "y"}, "time: 'y' is no coordinate"),
    ],
)
def test_refused(problem, expected):
    assert expected in refusal(problem)


@pytest.mark.parametrize(
    "problem",
    [
        SPHERE | {"exact": "sin(x)/x"},
        ode("u' = 40*u", "u(0) = 1", exact="exp(40*x)"),
        ode("u'' = -pi^2*u", "u(0) = 0", "u'(1) = -pi", exact="sin(3.141592654*x)"),
        ode("u'' = (x^2 - 1)*u", "u(-6) = 0", "u(6) = 0", span=(-6, 6), exact="exp(-x^2/2)"),
        ode("u'' = -2*u*u'", "u(0) = 0", "u(10) = 1", span=(0, 10), exact="tanh(x)"),
        ode("u' = 1e-6*u''", "u(0) = 0", "u(1) = 1", exact="exp((x - 1)/1e-6)"),
        ode("u' = -2e12*(x - 0.5)*u^2", "u(0.5) = 1", exact="1/(1 + 1e12*(x - 0.5)^2)"),
        ode("u'' = 0", "u(0) = 0", "u(0.3) = 0", span=(0, 0.3), ansatz="x*(x - 0.1 - 0.2)*N", exact=0),
        ode("u' = 1", "u(1e9) = 0", span=(1e9, 1e9 + 1), exact="x - 1e9"),
        ode("u' = log(x) + 1", "u(0) = 0", exact="x*log(x) if x > 0 else 0"),
        ode("u' = u", "u(0) = 1", "3 = 3*u(0)"),
        LINE | {"equations": "diff(abs(u')*u' + max(u, 0.5), x) = 0"},
        LINE | TWO | {"equations": "k*u'' = -1"},
        PAIR | {"conditions": ["u(0) = 1", "v(0) = 0"], "exact": {"u": "cos(x)", "v": "-sin(x)"}},
        PAIR | {"equations": ["v = u'", "v' - u'' + u = x"]},
        SQUARE | {"conditions": [*SIDES, "u(x, 1) = 1", "u(0, 1) = 0"]},
        SQUARE | {"conditions": ["(x < 0.5)*u(x, 0) = 0", "(x >= 0.5)*(u(x, 0) - 1) = 0"]},
        HEAT | {"exact": {}, "conditions": ["u(0, t) = t", "u_x(0, t) = 0"]},
        HEAT | {"conditions": ["u(0, t) = 0", "u(x, 0) = 1"], "exact": "erf(x/sqrt(4*kappa*t))"},
    ],
)
def test_accepted(problem):
    assert grid_of(problem).cells


@pytest.mark.parametrize("joint", [" and ", ", ", "; "])
def test_two_conditions_on_one_line_are_two(joint):
    joined, apart = ode("u'' = u", f"u(0)=1{joint}u(1)=1"), ode("u'' = u", "u(0) = 1", "u(1) = 1")
    assert grid_of(joined).cells[0].key == grid_of(apart).cells[0].key


def test_an_and_inside_a_formula_splits_nothing():
    conditions = problem_of(
        HEAT | {"conditions": "u(0, t) = 1 if t > 1 and t < 2 else 0 and u(1, t) = t > 1 and t < 2"}
    )
    assert len(conditions.conditions) == 2


def test_time_is_found_where_the_ansatz_holds_the_start():
    assert problem_of(HEAT | {"conditions": [], "ansatz": "sin(pi*x) + t*x*(1 - x)*N"}).structure.time == (1, 0)


@pytest.mark.parametrize(
    ("first", "equation", "more"),
    [("t", "u_t + u_x = 0", {}), ("s", "u_s = u_xx + u_x/x", {}), ("s", "u_s + u_x = 0", {"time": "s"})],
)
def test_time_need_not_be_the_last_coordinate(first, equation, more):
    source = {"domain": {first: [2, 3], "x": [0, 1]}, "fields": ["u"], "equations": equation}
    problem = problem_of(source | {"conditions": ["u(2, x) = x", f"u({first}, 1) = 1"]} | more)
    assert problem.structure.time == (0, 2)


def test_a_steady_problem_with_a_bare_face_has_no_time():
    assert problem_of(SQUARE | {"conditions": SIDES}).structure.time is None


@pytest.mark.parametrize("factors", [20, 45])
def test_a_long_ansatz_under_a_fourth_order_equation_is_quick(factors):
    ansatz = "*".join(f"(x + {i})" for i in range(1, factors + 1)) + "*N"
    started = time.process_time()
    assert grid_of(ode("u_xxxx = 1", "u(0) = u(1) = 0", "u'(0) = u'(1) = 0", ansatz=ansatz)).cells
    assert time.process_time() - started < 10


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (
            {"column": "rel_12"},
            "claims[0].measure.a.column: runs.csv of s has no column 'rel_12'; did you mean 'rel_l2'",
        ),
        ({"column": "test_rel_l2"}, "has no column 'test_rel_l2'"),
        ({"column": "error", "where": {"widht": 3}}, "a.where: runs.csv of s has no column 'widht'"),
        ({"column": "error", "take": "trend", "along": "size"}, "a.along"),
    ],
)
def test_a_claims_columns_are_checked_before_training(measure, expected):
    claim = {"claim": "c", "measure": {"a": {"study": "s", "table": "runs"} | measure}, "criteria": "a < 1"}
    with pytest.raises(InputError) as raised:
        checked_grids(validated({"studies": {"s": {"problem": "pendulum"}}, "claims": [claim]}), None)
    assert expected in str(raised.value)
