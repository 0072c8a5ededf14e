import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import HEAT, Bench, ode

from pinnsweep import ExtrapolationWarning, load
from pinnsweep.api.model import Model
from pinnsweep.optimizers.presets import ADAM, LM
from pinnsweep.solution.evaluator import Evaluator


def model_of(source, stage=ADAM._replace(steps=2)):  # noqa: B008
    bench = Bench(source)
    return Model(bench.train(bench.settings([stage], width=3)))


def test_a_coordinate_beside_a_fixed_argument_is_the_callers():
    model = model_of({"domain": HEAT["domain"], "fields": ["u"], "equations": "u = 1", "exact": 1}, LM)
    assert model.evaluate("x*u(0.5,t)", x=0.2, t=0) == pytest.approx(0.2)
    assert model.evaluate("x*u(0.5,t) + t*u(x,1) + u", x=0.2, t=[0, 2]) == pytest.approx([1.2, 3.2])


def test_a_saved_model_of_a_layered_wall_is_drawn_beside_no_reference(tmp_path):
    wall = ode("diff(k*u_x, x) = 0", "u(0) = 0", "u(1) = 1", definitions={"k": "1 if x < 0.5 else 3"})
    model_of(wall).save(tmp_path / "wall.safetensors")
    model = load(tmp_path / "wall.safetensors")
    x, u = model.plot(reference=False).axes[0].lines[0].get_data()
    assert u == pytest.approx(model.evaluate("u", x=x))


def test_no_points_give_an_empty_array():
    model = model_of(HEAT)
    trusted = Model(replace(model.checkpoint, trust={"distance": 0, "measured_on": [[0, 1], [0, 2]], "range": ""}))
    assert trusted.evaluate("u_x", x=np.zeros((0, 3)), t=1).shape == (0, 3)
    assert model.to_torch()(torch.zeros(0, 2)).shape == (0, 1)
    net, scaling = model.checkpoint.settings.architecture, model.checkpoint.windows[0].scaling
    evaluator = Evaluator(model.problem, net, scaling, model.problem.field_symbols, np.zeros((0, 2)), 0)
    assert evaluator(model.checkpoint.weights[0]).shape == (1, 0)


def test_a_short_coordinate_beside_a_long_one_has_its_range_watched():
    model = model_of(HEAT | {"domain": {"x": [0, 1e-9], "t": [0, 1e9]}, "conditions": "u(x, 0) = 1", "exact": 1})
    trust = {"distance": 0, "measured_on": model.problem.domain.window, "range": ""}
    model = Model(replace(model.checkpoint, trust=trust))
    with pytest.warns(ExtrapolationWarning, match="1 of 2 points"):
        model.evaluate("u", x=[1e-9, 2e-9], t=0)
    with pytest.warns(ExtrapolationWarning, match="1 of 2 points"):
        model.to_torch()(torch.tensor([[1e-9, 0], [2e-9, 0]]))
    assert torch.func.vmap(torch.func.jacrev(model.to_torch()))(torch.zeros(3, 2)).shape == (3, 1, 2)


@pytest.mark.slow
def test_a_model_and_its_module_pickle_for_another_process():
    model = model_of("burgers")
    module, expected = model.to_torch(), model.evaluate("u", x=0.3, t=0.5)
    module(torch.zeros(1, 2))
    code = "import pickle, sys, torch; a, b = pickle.load(sys.stdin.buffer)\n"
    code += "print(a.evaluate('u', x=0.3, t=0.5), b(torch.tensor([0.3, 0.5], dtype=torch.float64)).item())"
    output = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps((model, module)))
    assert list(map(float, output.split())) == pytest.approx([float(expected)] * 2)
