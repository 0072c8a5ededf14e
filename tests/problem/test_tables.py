"""Tabulated functions, against SciPy and NumPy."""

import numpy as np
import pytest
from helpers import HEAT, Bench, csv, grid_of, ode, problem_of, reference_of, refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

import pinnsweep
from pinnsweep.checkpoint.store import write_checkpoint
from pinnsweep.errors import InputError
from pinnsweep.objective.features import features
from pinnsweep.problem.evaluate import on_points

KNOTS, VALUES = [0, 0.2, 0.5, 0.7, 1], [1, 3, 0, 2, 2]
ALONE = {"reference": "none"}


def forced(**table):
    return ode("u' = f(x)", "u(0) = 0", tables={"f": {"values": {"x": KNOTS, "f": VALUES}} | table})


def values_of(source, text, points):
    return on_points([problem_of(source).formula(text)], points)[0]


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([4, 9, 64, 65, 200]))
def test_each_interpolation_with_rows_in_any_order(seed, count):
    random = np.random.default_rng(seed)
    knots, values, at = (
        np.cumsum(np.append(0, random.uniform(0.5, 1, count - 1))),
        random.normal(size=count),
        random.random(50),
    )
    knots, order = knots / knots[-1], random.permutation(count)
    spline, columns = CubicSpline(knots, values), {"x": knots[order].tolist(), "f": values[order].tolist()}
    wanted = {
        "cubic": spline(at),
        "linear": np.interp(at, knots, values),
        "step": values[np.searchsorted(knots, at) - 1],
    }
    for kind, truth in wanted.items():
        np.testing.assert_allclose(
            values_of(forced(values=columns, interpolation=kind), "f", at[:, None]), truth, atol=1e-9
        )
    np.testing.assert_allclose(
        values_of(forced(values=columns), "f''", at[:, None]), spline(at, 2), atol=1e-6 * count**2
    )


def test_a_file_decides_the_coordinates(tmp_path):
    x, t = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, 5), np.linspace(0, 2, 6)))
    free, points = np.random.default_rng(0).random((2, 40)) * [[1], [2]], np.array([[0.3, 0.7], [0.55, 1.1]])
    tables = {
        "f": csv(tmp_path / "f.csv", t=t, x=x, f=x**3 * t),
        "g": {"file": csv(tmp_path / "g.csv", time=[0, 2], load=[1, 5]), "columns": {"t": "time", "g": "load"}},
        "h": {"file": csv(tmp_path / "h.csv", x=free[0], t=free[1], h=free[0] - free[1]), "interpolation": "linear"},
    }
    source, (x, t) = HEAT | {"tables": tables}, points.T
    for text, truth in {"f_x": 3 * x**2 * t, "f(1, t)": t, "g(t)": 1 + 2 * t, "g(1) + x": 3 + x, "h": x - t}.items():
        np.testing.assert_allclose(values_of(source, text, points), truth, atol=1e-12)


@pytest.mark.parametrize("kind", ["cubic", "linear", "step"])
def test_a_tabulated_forcing_is_solved_and_its_checkpoint_needs_no_file(tmp_path, kind):
    source = forced() | {"tables": {"f": {"file": csv(tmp_path / "f.csv", x=KNOTS, f=VALUES), "interpolation": kind}}}
    write_checkpoint(tmp_path / "c", Bench(source).train(grid_of(source, width=6).cells[0].settings))
    (tmp_path / "f.csv").unlink()
    areas = {"cubic": CubicSpline(KNOTS, VALUES).integrate(0, 1), "linear": np.trapezoid(VALUES, KNOTS), "step": 1.7}
    model = pinnsweep.load(tmp_path / "c")
    assert model.evaluate("u", x=1) == pytest.approx(areas[kind], rel=1e-4) and model.evaluate(
        "f", x=0.2
    ) == pytest.approx(3)
    with pytest.raises(InputError, match=r"table f at x = 1.5, outside its range \[0, 1\]"):
        model.evaluate("2*f", x=[0.5, 1.5])


def test_a_stepped_coefficient_is_an_interface():
    table = {"values": {"x": [0, 0.5, 1], "k": [1, 4, 4]}, "interpolation": "step"}
    exact = "1.6*x if x < 0.5 else 0.6 + 0.4*x"
    source = ode("diff(k*u_x, x) = 0", "u(0) = 0", "u(1) = 1", tables={"k": table}, exact=exact)
    assert Bench(source).runs(width=4)[0]["error"] < 1e-6


def test_a_table_with_no_slope_may_stand_wherever_nothing_differentiates_it():
    knots = np.linspace(0, 1, 101)
    steps = forced(values={"x": knots.tolist(), "f": knots.tolist()}, interpolation="step")
    steps |= {"equations": "u' = exp(-f)"}
    assert reference_of(steps).fields(np.ones((1, 1)), 0).item() == pytest.approx(np.exp(-knots[:-1]).mean())
    assert grid_of(steps)
    assert "equations[0]: it differentiates the table f" in refusal(steps | {"equations": "diff((1 + f)*u, x) = 1"})
    carried = {"equations": "u_t + (1 + f)*u_x = 0", "conditions": HEAT["conditions"][:2], "exact": {}}
    assert grid_of(HEAT | carried | {"tables": steps["tables"]})  # Finite volumes would differentiate it.
    x, t = np.vstack([[[0, 0], [0, 2], [1, 0], [1, 2]], np.random.default_rng(0).random((9, 2))]).T
    scattered = {"tables": {"f": {"values": {"x": x.tolist(), "t": t.tolist(), "f": (x * t).tolist()}}}}
    conditions = ["u(x, 0) = f", *HEAT["conditions"][1:]]
    assert grid_of(HEAT | scattered | {"equations": "u_t = u_xx + f", "conditions": conditions, "exact": {}, **ALONE})


@pytest.mark.parametrize("kind", ["cubic", "linear"])
def test_a_table_may_give_an_interfaces_place(kind):
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(0, 1, 5)] * 2))
    table = {"values": {"x": x.tolist(), "y": y.tolist(), "f": (x + y**2).tolist()}, "interpolation": kind}
    source = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": "u", "tables": {"f": table}, **ALONE}
    source |= {"definitions": {"k": "3 if f < 0.7 else 1"}, "conditions": "u = x on boundary"}
    problem = problem_of(source | {"equations": "diff(k*u_x, x) + diff(k*u_y, y) = 0"})
    (balance,) = problem.interfaces[0].needed
    points = balance.region(problem.domain, 0).probes()
    assert len(points) > 100
    np.testing.assert_allclose(on_points([problem.formula("f")], points), 0.7)
    assert not features(problem, problem.domain, "auto").formulas  # No checkpoint could hold them.


def test_a_short_table_is_refused_unless_an_if_passes_it_by():
    longer = forced() | {"domain": {"x": [0, 2]}}
    assert "equations[0]: it uses the table f at x = 1." in refusal(longer)
    assert grid_of(longer | {"equations": "u' = f if x < 1 else 0"})
    assert "outside its range" in refusal(longer | {"equations": "u' = f(1.5)"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (forced(values={"x": [0, 1, 1], "f": [0, 1, 2]}), "tables.f: it has two values at x = 1"),
        (forced(values={"x": [0, 1], "f": [0]}), "differ in length"),
        (forced(values={"y": [0, 1], "f": [0, 1]}), "'y' is no coordinate"),
        (forced(file="f.csv"), "either `file` or `values`"),
        ({"tables": {"f": "absent.csv"}}, "tables.f: absent.csv: cannot be read"),
        ({"ansatz": "f*x*N"}, "ansatz.u: a table cannot stand in it"),
    ],
)
def test_refusals(changes, message):
    assert message in refusal(forced() | changes)
