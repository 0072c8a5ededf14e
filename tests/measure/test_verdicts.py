"""What is judged, and against what: units, offsets and loads."""

import numpy as np
import pytest
from helpers import Bench, ode
from hypothesis import given, settings
from hypothesis import strategies as st

KELVIN = ode("u'' = -7.5*sin(5*x)", "u(0) = 300", "u(1) = 300 + 0.3*sin(5)", exact="300 + 0.3*sin(5*x)")
LOADED = ode("u'' = -k^2*sin(k*x)", "u(0) = 0", "u(1) = sin(k)", load={"k": [30, 1]}, exact="sin(k*x)")


def test_an_offset_hides_no_error_unless_the_user_asks_for_that_metric():
    bench = Bench(KELVIN)
    (default,), (asked,) = bench.runs(width=1, depth=1), bench.runs(width=1, depth=1, metric="rel_l2")
    assert default["error"] == default["rel_l2_centred"] > 0.3 and not default["meets_tolerance"]
    assert asked["error"] == asked["rel_l2"] < 1e-3 and asked["meets_tolerance"]


def test_the_worst_load_is_judged():
    (measured,) = Bench(LOADED).measured(width=3, depth=1, train_on={"x": [0, 0.9]})
    run = measured["run"]
    assert run["error"] > 0.5 and run["worst_load"] == 30 and run["rel_l2"] < 1e-2 and not run["meets_tolerance"]
    assert max(row["distance"] for row in measured["reach"]) < 0.01


def test_default_epsilons_follow_the_fields_range_and_written_ones_are_absolute():
    def reach(start, **study):
        source = ode("u' = -0.1*u", f"u(0) = {start}", span=(0, 100))
        return [row["reach"] for row in Bench(source).measured(width=4, train_on={"x": [0, 10]}, **study)[0]["reach"]]

    small = reach(1e-6)
    assert 0 < small[1] < small[0] < 45 and small == pytest.approx(reach(1), rel=0.3)
    assert reach(1e-6, epsilons=[1e-2, 1e-3]) == pytest.approx([90, 90])


@pytest.mark.parametrize("level", [0, 1e-9, 300])
@pytest.mark.parametrize("has_exact", [True, False])
def test_a_constant_field_passes_when_trained_and_fails_when_not(level, has_exact):
    bench = Bench(ode("u'' = 0", f"u(0) = {level}", "u'(1) = 0", exact=level if has_exact else {}))
    trained = bench.runs(width=2)[0]
    assert trained["meets_tolerance"] and trained["zero_solution"] == (level == 0)
    assert 1e-3 < bench.runs(width=2, optimizer={"method": "adam", "steps": 1})[0]["error"] < 1


def test_a_load_of_zero_and_a_field_far_smaller_than_another_are_judged():
    source = {"domain": {"x": [0, 1]}, "fields": ["u", "v"], "equations": ["u' = 1e9*k", "v' = 1e-9*cos(30*x)"]}
    source |= {
        "conditions": "u(0) = v(0) = 0",
        "load": {"k": [0, 1]},
        "exact": {"u": "1e9*k*x", "v": "1e-9*sin(30*x)/30"},
    }
    assert Bench(source).runs(width=2, depth=1)[0]["rel_l2"] > 0.3
    assert Bench(source).runs(width=16, optimizer={"method": "lm", "steps": 60})[0]["error"] < 1e-2


def in_units(kind, length, size, offset):
    """One problem, with x measured in units of 1/length, and u as offset + size * u."""
    u, d1, d2, x = "(u - c)/s", "u_x*L/s", "u_xx*L^2/s", "(x/L)"
    source = {"domain": {"x": [0, "L"]}, "fields": ["u"], "constants": {"L": length, "s": size, "c": offset * size}}
    return (
        source
        | {
            "initial": {"equations": f"{d2} + 9*sin({u}) = 0", "conditions": ["u(0) = c + s", "u_x(0) = 0"]},
            "robin": {
                "equations": f"{d2} = 4*{u} + 9*sin(5*{x})",
                "conditions": ["u_x(0)*L/s = 1", "u_x(L)*L/s + (u(L) - c)/s = 0"],
            },
            "energy": {
                "energy": f"s^2/L^2*(({d1})^2/2 - 25*sin(5*{x})*{u})",
                "conditions": ["u(0) = c", "u(L) = c + s*sin(5)"],
                "exact": f"c + s*sin(5*{x})",
            },
        }[kind]
    )


POWERS = st.floats(-9, 9).map(lambda power: 10**power)


@pytest.mark.parametrize("kind", [pytest.param("initial", marks=pytest.mark.slow), "robin", "energy"])
def test_units_and_offsets_change_no_error_and_no_verdict(kind):
    def outcome(*units):
        bench = Bench(in_units(kind, *units))
        found = [bench.measured(range(3), width=width, depth=1, train_on={"x": [0, "0.8*L"]}) for width in (1, 8)]
        errors = [np.median([each["run"]["error"] for each in cell]) for cell in found]
        verdicts = [[each["run"]["meets_tolerance"] for each in cell] for cell in found]
        return errors, verdicts, np.median([each["reach"][0]["distance"] for each in found[1]]) / units[0]

    errors, verdicts, reach = outcome(1, 1, 0)
    assert verdicts == [[False] * 3, [True] * 3]

    @settings(max_examples=4)
    @given(POWERS.filter(lambda power: power != 1), POWERS, st.sampled_from([0, -3, 300, 1e5]))
    def check(length, size, offset):
        found = outcome(length, size, offset)
        assert found[1] == verdicts and found[2] == pytest.approx(reach, rel=0.6)
        assert found[0][0] == pytest.approx(errors[0], rel=0.3) and found[0][1] < max(30 * errors[1], 1e-6)

    check()
