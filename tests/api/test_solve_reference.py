import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import DECAY, HEAT, ode, refusal

import pinnsweep


def test_a_solution_gives_any_expression_and_nothing_outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solved = pinnsweep.solve_reference(DECAY | {"domain": {"t": (0, 2)}, "exact": {}, "quantities": {"total": "y"}})
    t = np.array([[0, 0.5], [2, 2.1]])
    for truth in (solved, pickle.loads(pickle.dumps(solved))):
        np.testing.assert_allclose(truth.evaluate("y - y'", t=t), np.where(t > 2, np.nan, 2 * np.exp(-t)), rtol=1e-7)
        assert truth.kind == "scipy" and 0 < truth.error < 1e-6 and repr(truth).startswith("<Truth y(t): ")
        assert truth.quantities == {"total": pytest.approx(1 - np.exp(-2))}
    assert not list(tmp_path.iterdir())


def test_loads_go_by_name():
    truth = pinnsweep.solve_reference(ode("u' = k", "u(0) = 0", exact="k*x", load={"k": [1, 3]}))
    assert (truth.evaluate("u", x=0.5, k=1), truth.evaluate("u", x=0.5), truth.error) == (0.5, 1.5, 0)
    with pytest.raises(pinnsweep.InputError, match="at the load 2; there is one at 1, 3"):
        truth.evaluate("u", x=0.5, k=2)


def test_a_reference_without_fields_gives_its_curves():
    truth = pinnsweep.solve_reference("fracture")
    assert truth.quantities["fracture_energy"][[0, -1]].tolist() == [0, 0.05]
    with pytest.raises(pinnsweep.InputError, match="no fields"):
        truth.evaluate("u", x=0.5)


@pytest.mark.parametrize("edit", [{"exact": "1 - t"}, {"conditions": []}, {"feilds": "y"}, {"equations": "y' = z"}])
def test_it_refuses_what_a_config_does(edit):
    with pytest.raises(pinnsweep.InputError) as raised:
        pinnsweep.solve_reference(DECAY | edit)
    assert refusal(DECAY | edit).endswith(str(raised.value).removeprefix("problem"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["burger"], "^problem: unknown name 'burger'; did you mean 'burgers'"),
        ([HEAT, -1], "^tolerance: "),
        ([3], "^problem: keys with values"),
        ([DECAY | {"exact": {}, "reference": "none"}], "nothing to solve"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(pinnsweep.InputError, match=message):
        pinnsweep.solve_reference(*arguments)


def test_importing_the_package_stays_light():
    loaded = subprocess.check_output([sys.executable, "-c", "import pinnsweep, sys; print(*sys.modules)"], text=True)
    assert not {"numpy", "sympy", "pydantic"} & set(loaded.split())
