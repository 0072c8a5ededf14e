import math
import random
import time

import numpy as np
import pytest
import sympy as sp
from helpers import HEAT, problem_of
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.errors import InputError
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import SLOPES
from pinnsweep.report.mathml import typeset

SCOPE = problem_of(HEAT).scope
POINT = np.array([[0.3, 0.7]])


def value(text, scope=SCOPE):
    return on_points([scope.scalar(text)], POINT)[0, 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -0.09),
        ("2^3^2", 512),
        ("x**2 * 2^t", 0.09 * 2**0.7),
        ("1/2*x", 0.15),
        ("1e-3 + .5 + 2.", 2.501),
        ("x\u00b2 \u2212 \u03c0", 0.09 - math.pi),
        ("1 if x < 0.5 and t > 0.5 else 2", 1),
        ("where(0.4 <= x < 1, 1, 2) + max(x, t) + abs(-x) + sign(-t)", 2),
        ("det([[x, 1], [2, t]])", 0.21 - 2),
        ("trace(inverse([[x, 1], [2, t]]) * [[x, 1], [2, t]])", 2),
        ("(transpose([[1, 2], [3, 4]]) * [x, t])[1]", 0.6 + 2.8),
        ("diff(x^3*t, x, 2, t)", 1.8),
        ("10\u00b2\u00b3 * 10\u207b\u00b2\u2070 + x\u2074", 1000 + 0.3**4),
        ("log10(x) + log2(t) + cot(x)", math.log10(0.3) + math.log2(0.7) + 1 / math.tan(0.3)),
        ("atan2(x, -t) + diff(atan2(t, x), x)", math.atan2(0.3, -0.7) - 0.7 / 0.58),
        ("cbrt(-x) + hypot(x, t) + max(x, 0, t) + sec(x)", -(0.3 ** (1 / 3)) + 0.58**0.5 + 0.7 + 1 / math.cos(0.3)),
        ("diff(x^t, x, t)", 0.3**-0.3 * (1 + 0.7 * math.log(0.3))),
        ("diff(x*(x + 1)*(x + 2)*(x + 3)*(x + 4)*(x + 5), x, 4)", 360 * 0.09 + 1800 * 0.3 + 24 * 85),
        ("+".join(["x"] * 500), 150),
    ],
)
def test_values(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("name", SLOPES)
def test_each_function_has_sympys_derivatives(name):
    x = sp.Symbol("x")
    shift = 1 if name == "acosh" else 0
    expected = sp.diff(getattr(sp, name)(x**2 + x / 2 + shift), x, 3).subs(x, 0.3)
    assert value(f"diff({name}(x^2 + x/2 + {shift}), x, 3)") == pytest.approx(float(expected), rel=1e-11)


def test_ways_to_write_a_derivative_agree():
    assert SCOPE.scalar("u_xt") == SCOPE.scalar("u_tx") == SCOPE.scalar("diff(u_x, t)")
    assert SCOPE.scalar("diff(u^2, x)") == SCOPE.scalar("2*u*u_x")
    assert SCOPE.scalar("diff(u, x)(1, t)") == SCOPE.scalar("u_x(1, t)")


def test_roots_are_numbers_and_a_constant_may_look_like_a_derivative():
    source = HEAT | {
        "domain": {"x": [0, 1], "t": [0, "sqrt(k_0)"]},
        "constants": {"k_0": 2},
        "definitions": {"kappa": "k", "k": "k_0*x"},
    }
    assert problem_of(source).domain.interval(1) == (0, math.sqrt(2))


def test_famous_names_are_the_users():
    names = {"E": 2, "I": 3, "N": 5, "gamma": 7, "lambda": 11, "S": 13, "e": 17, "in": "lambda + 8"}
    scope = problem_of(HEAT | {"constants": {"kappa": 1} | names}).scope
    assert value("E*I*N*gamma*lambda*S*e*in", scope) == 2 * 3 * 5 * 7 * 11 * 13 * 17 * 19


def test_greek_letters_in_all_their_forms():
    micro, mu, phi, other_phi, epsilon = "\u00b5", "\u03bc", "\u03d5", "\u03c6", "\u03f5"
    constants = {"kappa": 1, micro: 2, phi: f"3*{mu}", other_phi: 5, epsilon: 7}
    scope = problem_of(HEAT | {"constants": constants}).scope
    assert [value(name, scope) for name in (micro, mu, phi, other_phi, epsilon, "\u03b5")] == [2, 2, 6, 5, 7, 7]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kapa*u", "did you mean 'kappa'"),
        ("u_y", "derivatives are along x, t"),
        ("2x", "write products with"),
        ("u(1 - u)", "takes 2 argument"),
        ("u(t, 0)", "the order is (x, t)"),
        ("u(2, t)", "outside the domain"),
        ("kappa(1 - u)", "write a product"),
        ("sin(x, t)", "takes 1 argument"),
        ("u_xxxxx", "up to order 4"),
        ("diff(u_xx, t, 3)", "up to order 4"),
        ("u'", "ambiguous"),
        ("0,5*u", "decimals with a point"),
        ("1/0", "no finite"),
        ("log(-1)", "no finite"),
        ("eye(2) + 1", "cannot add"),
        ("__import__('os').system('true')", "a prime is ambiguous"),
        ("u.__class__", "only numbers"),
        ("[x for x in u]", "cannot read"),
        ("(lambda: 1)()", "has no meaning"),
        ("9^9^9^9", "no finite"),
        ("((2*x)^1000)^1000", "too large|larger than|no finite"),
        ("exp(exp(exp(100)))", "no finite"),
        ("(" * 3000 + "x" + ")" * 3000, "nested"),
        ("-" * 9000 + "x", "nested"),
        ("sin(" * 60 + "x" + ")" * 60, "nested"),
        ("1" * 9000, "cannot read|no finite"),
        ("x+" * 9000 + "x", "longer than"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, cause):
    with pytest.raises(InputError) as refusal:
        SCOPE.scalar(text)
    assert any(each in str(refusal.value) for each in cause.split("|"))


def test_definitions_that_double_are_refused():
    definitions = {"d0": "x + u"} | {f"d{i + 1}": f"sin(d{i}) * cos(d{i})" for i in range(60)}
    with pytest.raises(InputError, match="written out"):
        problem_of(HEAT | {"definitions": definitions})


def test_a_continuous_piecewise_coefficient_may_be_differentiated():
    assert value("diff(max(x, 0.2)*x, x)") == pytest.approx(0.6)


ARITHMETIC = st.recursive(
    st.sampled_from(["x", "t", "2", "0.5", "kappa"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("{}({})".format, st.sampled_from(["sin", "cos", "tanh", "atan", "-"]), inner)
        | st.builds("({})**{}".format, inner, st.integers(0, 3))
    ),
    max_leaves=12,
)


@given(ARITHMETIC)
def test_arithmetic_is_pythons(text):
    assert value(text) == pytest.approx(
        eval(text, vars(math) | {"x": 0.3, "t": 0.7, "kappa": 0.1}), rel=1e-9, abs=1e-12
    )


def test_fuzzed_text_is_parsed_or_refused():
    atoms = [
        "x",
        "t",
        "u",
        "u_x",
        "u_xt",
        "pi",
        "0",
        "1",
        "2",
        "1e308",
        "1e-308",
        "0.5",
        "999",
        "1j",
        "True",
        "kappa",
        "[1,2]",
        "eye(2)",
        "u(0,t)",
        "sin",
        "diff",
    ]
    shapes = [
        "{}+{}",
        "{}-{}",
        "{}*{}",
        "{}/{}",
        "{}^{}",
        "({})^({})",
        "{}({})",
        "{}[{}]",
        "[{},{}]",
        "{}<{}",
        "diff({},{})",
        "max({},{})",
    ]
    shapes += [
        "{} if {} else 0",
        "{} and not {}",
        *(f"{name}({{}})" for name in ["log", "sqrt", "exp", "det", "inverse", "abs", "eye", "-"]),
    ]
    source, accepted = random.Random(0), 0

    def grow(depth):
        return (
            source.choice(shapes).format(grow(depth - 1), grow(depth - 1))
            if depth and source.random() < 0.8
            else source.choice(atoms)
        )

    for _ in range(3000):
        text = grow(3)
        if source.random() < 0.3:
            at = source.randrange(len(text))
            text = text[:at] + source.choice("()[]',.=*^_ \0\n\\\u00e9\u00bd") + text[at + 1 :]
        started = time.process_time()
        try:
            SCOPE.value(text)
        except InputError:
            pass
        else:
            accepted += 1
            assert typeset(text).startswith("<math>")
        assert time.process_time() - started < 5, text
    assert 300 < accepted < 2700
