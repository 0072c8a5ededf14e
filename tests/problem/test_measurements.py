"""What `data` and `unknowns` accept and refuse."""

import math

import numpy as np
import pytest
from helpers import HEAT, example, ode, problem_of, refusal
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.problem.unknowns import Unknown


@pytest.fixture
def with_file(tmp_path):
    def source(text, base=None, **entry):
        (path := tmp_path / "d.csv").write_text(text)
        base = base or ode("u' = -k*u", "u(0) = 1", unknowns={"k": 1}, definitions={"q": "-2*u'", "w": "sin(x)"})
        return base | {"data": [{"file": str(path)} | entry]}

    return source


def read(source):
    return {each.name: (each.points.tolist(), each.values.tolist(), each.noise) for each in problem_of(source).data}


def test_gaps_other_columns_and_the_rows_order_change_nothing(with_file):
    wanted = {"u": ([[0.1], [0.5]], [1, 2], None), "q": ([[0.5], [1]], [3, 4], 0.5)}
    assert read(with_file("x,u,q\n0.1,1,\n0.5,2,3\n1,NA,4\n", noise={"q": 0.5})) == wanted
    assert read(with_file("Run 7\nw;q;x;u\n9;4;1;\n\n9;;0,1;1\n9;3;0,5;2\n9;;7;\n", noise={"q": 0.5})) == wanted


def test_a_sensor_and_a_field_of_fewer_coordinates_need_fewer_columns(with_file):
    heat = HEAT | {"exact": {}, "fields": {"u": ["x", "t"], "a": ["x"]}, "equations": "u_t = a*u_xx"}
    assert read(with_file("t,u\n1,5\n", heat, at={"x": "1/4"})) == {"u": ([[0.25, 1]], [5], None)}
    assert read(with_file("x,a\n0.2,5\n", heat)) == {"a": ([[0.2, 1]], [5], None)}
    assert read(with_file("0.5 1.5 7\n0.2 1 8\n", heat, columns={"x": 1, "t": 2, "u": 3}))["u"][1] == [8, 7]
    assert "no column is headed 't'" in refusal(with_file("x,u\n0.2,5\n", heat))


@pytest.mark.parametrize(
    ("text", "entry", "message"),
    [
        ("x,u\n0,1\n\n1.5,2\n", {}, "d.csv: line 4: x = 1.5 is outside the domain [0, 1]"),
        ("x,u\n0,1\n0.5,high\n1,2\n", {}, "d.csv: line 3: u is 'high', not a number"),
        ("x,u\n0,1\n,2\n1,2\n", {}, "line 3: x is empty"),
        ("z,u\n0,1\n1,2\n", {}, "no column is headed 'x'"),
        ("x,y\n0,1\n1,2\n", {}, "it has none of u, q"),
        ("x,u\n0,1\n1,2\n", {"columns": {"q": "flux"}}, "no column is headed 'flux'"),
        (
            "x,u\n0,1\n1,2\n",
            {"columns": {"w": "u"}},
            "columns: 'w' is no coordinate, field, or definition in the fields",
        ),
        ("x,u\n0,1\n1,2\n", {"noise": {"q": 1}}, "has no values of 'q'"),
        ("x,u\n0,1\n1,2\n", {"noise": 0}, "noise: input should be greater than 0"),
    ],
)
def test_bad_files(with_file, text, entry, message):
    found = refusal(with_file(text, **entry))
    assert found.startswith("problems.own.data[0]") and message in found


def test_a_point_in_a_hole(with_file):
    pipe = example("shapes")["problems"]["annulus"]
    assert "line 3: the point x = 0.1, y = 0 is outside the region" in refusal(
        with_file("x,y,T\n1,1,3\n0.1,0,4\n", pipe)
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"unknowns": {"k": 1, "c": 1}}, "unknowns.c: nothing depends on it"),
        ({"unknowns": {"k": {"start": 1, "min": 2}}}, "unknowns.k: its start, 1, is outside its bounds"),
        ({"unknowns": {"k": {"start": 1, "min": 1, "max": 1}}}, "must be less than `max`"),
        ({"constants": {"k": 2}}, "'k' is already a name under `constants`"),
        ({"equations": "u' = 1 if x < k else 2"}, "the unknown k decides where it switches"),
        ({"domain": {"x": [0, "k"]}}, "domain.x: 'k' must be a number"),
        ({"load": {"c": [1, 2]}}, "`load` does not go with"),
        ({"fields": {"u": ["y"]}}, "fields.u: 'y' is no coordinate"),
        ({"data": []}, "with 1 unknown(s) and no data"),
    ],
)
def test_bad_unknowns(with_file, changes, message):
    assert message in refusal(with_file("x,u\n0,1\n1,2\n") | changes)


@given(st.sampled_from([-1e6, -1, 0, 1e-6, 3]), st.booleans(), st.booleans(), st.floats(-8, 8))
def test_a_weight_maps_into_the_bounds_rising_from_the_start(start, has_low, has_high, weight):
    size = abs(start) or 1
    unknown = Unknown(0, start, start - size if has_low else -math.inf, start + 2 * size if has_high else math.inf)
    assert (
        unknown.value(0) == pytest.approx(start, abs=1e-14 * size)
        and unknown.low < unknown.value(weight) < unknown.high
    )
    rise = np.diff([unknown.value(weight + step) for step in (-1e-4, 1e-4)])[0] / 2e-4
    assert rise > 0 and unknown.slope(weight) == pytest.approx(rise, rel=1e-5)
