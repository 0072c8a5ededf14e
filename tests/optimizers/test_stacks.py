"""Many networks at once on PyTorch's device, against each alone on the kernel."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from gpu import DEVICES
from helpers import HEAT, Bench

from pinnsweep.engine import make_engine
from pinnsweep.engine.device.algebra import exact_factors, solved
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.presets import LBFGS, LM, SSBROYDEN
from pinnsweep.optimizers.state import DIVERGED, RUNNING

STAGES = {
    "lm": LM._replace(steps=4),
    "lbfgs": LBFGS._replace(steps=20, memory=6),
    "ssbroyden": SSBROYDEN._replace(steps=20),
    "subspace": SSBROYDEN._replace(steps=20, dimensions=50),
}


def advanced(settings, loss, samples, weights):
    (stage,), engine = settings.stages, make_engine(settings, loss.forms, samples)
    state = (method := optimizer(stage.method)).start(stage, weights)
    method.advance(engine, stage, state, stage.steps // 2)
    method.points_changed(state)
    method.advance(engine, stage, state, stage.steps)
    return state


@DEVICES
@pytest.mark.parametrize("name", [*STAGES, "one too large for a stack"])
def test_each_network_keeps_its_own_points_and_fate(name, device, monkeypatch):
    if name not in STAGES:
        monkeypatch.setattr("pinnsweep.optimizers.traits.KEPT_ENTRIES", 80_000)
    bench, random = Bench(HEAT), np.random.default_rng(0)
    settings = bench.settings([STAGES.get(name, STAGES["lm"])], width=15)
    loss = Loss.of(bench.problem, settings)
    # Whole vectors of the kernel's, and subspaces of 128, 128, 196 and 301 dimensions.
    samples = [loss.sample("sobol", count, 0, random) for count in (16, 64, 256, 576)]
    weights = np.stack([initial_weights(settings.architecture, "spread", loss.wavenumbers, random) for _ in samples])
    weights[1, 5] = np.nan
    stack = advanced(replace(settings, engine="torch", device=device), loss, samples, weights)
    assert stack["stop"].tolist() == [RUNNING, DIVERGED, RUNNING, RUNNING]
    for i in (0, 2, 3):
        alone = advanced(settings, loss, samples[i : i + 1], weights[i : i + 1])
        assert np.abs(alone["weights"][0] - weights[i]).max() > 1e-2
        np.testing.assert_allclose(stack["weights"][i], alone["weights"][0], atol=1e-6)


@DEVICES
@pytest.mark.parametrize("rows", [40, 400])
def test_a_stacks_factors_hold_at_dampings_that_squaring_would_lose(device, rows):
    random, dampings, rank = np.random.default_rng(0), np.array([1e-15, 1e-20, 1e-28]), min(rows, 150)
    left, right = (np.linalg.qr(random.normal(size=(3, size, rank)))[0] for size in (rows, 150))
    values = np.logspace(0, -18, rank)
    jacobians = torch.tensor(left * values @ right.mT, device=device)
    uppers, failed = exact_factors(jacobians, jacobians.new_tensor(dampings))
    assert not failed.any()
    found = np.linalg.svd(uppers.cpu().numpy(), compute_uv=False)[:, :rank]
    np.testing.assert_allclose(found, np.sqrt(values**2 + dampings[:, None]), rtol=1e-6, atol=1e-15)
    gradients = jacobians.new_tensor(right[:, :, 3] * (values[3] ** 2 + dampings[:, None]))
    moves = (jacobians @ solved(uppers, gradients)[..., None])[..., 0].cpu().numpy()
    np.testing.assert_allclose(moves[0], left[0, :, 3] * values[3], atol=1e-8)
