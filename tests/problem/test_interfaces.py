"""What holds where a coefficient jumps follows from the equation."""

import pytest
from helpers import example, grid_of, ode, problem_of, refusal

PARTS = example("shapes")["problems"]
LAYERS = ode("diff(k*u', x) = 0", "u(0) = 0", "u(1) = 1", definitions={"k": "1 if x < 0.5 else 3"})
STEPPED = ode("diff(EI*u_xx, x, x) = 0", "u(0) = u_x(0) = 0", "u_xx(2) = 0", "u_xxx(2) = -1", span=(0, 2))
STEPPED |= {"definitions": {"EI": "4 if x < 1 else 1"}}
ANISOTROPIC = {
    "domain": {"x": [0, 1], "y": [0, 1]},
    "fields": ["u"],
    "definitions": {"q": "([[2, 1], [1, 3]] if x < 0.5 else [[5, 1], [1, 2]]) * [u_x, u_y]"},
    "equations": "diff(q[0], x) + diff(q[1], y) = 0",
    "conditions": "u(0, y) = y",
}
BAR = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "(1 + 2*(x > 0.5))*u_x^2/2", "conditions": "u(0) = 0"}


@pytest.mark.parametrize(
    ("source", "orders"),
    [
        (LAYERS, [1]),
        (STEPPED, [2]),
        (BAR, [1]),
        (PARTS["inclusion"], [1]),
        (PARTS["beam"], [4, 4]),
        (PARTS["dose"], [1, 1]),
        (PARTS["annulus"], []),
        (ode("u' = abs(x - 0.5)", "u(0) = 0"), []),
    ],
)
def test_the_lowest_derivative_that_jumps(source, orders):
    assert [each.order for each in problem_of(source).interfaces] == orders


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (LAYERS, "1.5*x - max(x - 0.5, 0)", "x"),
        (LAYERS, "1.5*x if x < 0.5 else (x + 1)/2", "3*x if x < 0.5 else x"),
        (STEPPED, "(x^2 - x^3/6)/4 + 0.75*(max(x - 1, 0)^2/2 - max(x - 1, 0)^3/6)", "x^2 - x^3/6"),
        (ANISOTROPIC, "y + 2*x - 1.2*max(x - 0.5, 0)", "y + 2*x"),
        (BAR | {"boundary_energy": "-3*u(1)"}, "3*x - 2*max(x - 0.5, 0)", "x"),
        (PARTS["inclusion"], PARTS["inclusion"]["exact"], "x/5 if inside(fibre) else far"),
    ],
)
def test_a_formula_that_holds_in_each_material_must_hold_between_them(source, right, wrong):
    grid_of(source | {"exact": right})
    assert "problems.own.exact: " in refusal(source | {"exact": wrong})


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        ("1 if u < 0.5 else 3", "where a field passes a threshold"),
        ("2 + (x - 0.5)/sqrt((x - 0.5)^2)", "jumps at x = 0.5"),
    ],
)
def test_a_jump_whose_place_no_test_gives_is_refused(k, expected):
    assert expected in refusal(LAYERS | {"definitions": {"k": k}})
