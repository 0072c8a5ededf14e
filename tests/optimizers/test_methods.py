from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import DECAY, Bench, plain_loss

from pinnsweep.engine import make_engine
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.optimizers import line_search, optimizer, ssbroyden
from pinnsweep.optimizers.adam_device import device_step
from pinnsweep.optimizers.presets import ADAM, LBFGS, LM, SSBROYDEN

METHODS = pytest.mark.parametrize("stage", [ADAM, LBFGS, LM, SSBROYDEN], ids=lambda stage: stage.method)
ON_CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))
# Its least energy is -1/6, at u = x - x^2/2.
BAR = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "u_x^2/2 - u", "ansatz": "x*N", "exact": "x - x^2/2"}


@pytest.fixture(scope="module")
def decay():
    return Bench(DECAY)


def test_adam_is_pytorchs(decay):
    settings = decay.settings([ADAM._replace(steps=50, lr=1e-2, final_lr=1e-2)])
    run = decay.run(settings)
    engine, weights = run.points.judge(0), torch.tensor(run.state["weights"])
    state = optimizer("adam").start(settings.stages[0], run.state["weights"])
    optimizer("adam").advance(engine, settings.stages[0], state, 50)
    theirs = torch.optim.Adam([weights], lr=1e-2)
    for _ in range(50):
        weights.grad = torch.tensor(engine.gradient(weights.numpy())[1])
        theirs.step()
    np.testing.assert_allclose(state["weights"], weights, atol=1e-12)


@METHODS
@pytest.mark.parametrize("device", ["cpu", ON_CUDA])
def test_a_stack_on_pytorch_trains_like_the_kernel(decay, stage, device):
    settings = decay.settings([stage._replace(steps=12)], width=4, sampler="shifted")
    stacked = decay.run(replace(settings, engine="torch", device=device), [3, 4]).finish()
    for seed, trained in zip([3, 4], stacked):
        alone = decay.train(settings, seed)
        np.testing.assert_allclose(trained.weights, alone.weights, atol=1e-7)
        np.testing.assert_allclose(trained.history, alone.history, rtol=1e-5)


def test_adams_step_never_reads_the_device():
    """Tensors on the meta device hold no values, so any synchronisation would raise."""
    bench = Bench("fracture")
    settings = bench.settings([ADAM], sampler="shifted", engine="torch", device="meta")
    loss = plain_loss(bench.problem)
    engine = make_engine(settings, loss.forms, [loss.sample("shifted", 20, 0.1, np.random.default_rng(0), draws=3)])
    state = optimizer("adam").start(ADAM, np.zeros((1, settings.architecture.parameters)))
    on = {name: torch.tensor(array, device="meta") for name, array in state.items()}
    device_step(engine, on, torch.tensor([0], device="meta"), 1e-3, 1.0, 10)
    with pytest.raises(RuntimeError, match="meta"):
        on["weights"].sum().item()


@METHODS
def test_each_method_finds_a_negative_least_energy(stage):
    bench = Bench(BAR)
    steps = {"adam": 3000, "lm": 50}.get(stage.method, 300)
    trained = bench.train(bench.settings([stage._replace(steps=steps)], sampler="shifted"))
    assert trained.losses[0] == pytest.approx(-1 / 6, rel=1e-3 if stage is ADAM else 1e-8)


@pytest.mark.parametrize("stage", [LBFGS, LM, SSBROYDEN], ids=lambda stage: stage.method)
def test_a_small_loss_does_not_end_a_run(stage):
    losses = []
    for factor in (1, 2.0**-40):
        bench = Bench(DECAY | {"equations": [f"{factor!r}*(y - exp(-t)) = 0"], "conditions": []})
        trained = bench.train(bench.settings([stage._replace(steps=60)], scale=False, init="glorot"))
        assert (trained.stop_reason, trained.steps) == ("max_steps", 60)
        losses.append(trained.losses[0] / factor**2)
    assert max(losses) < 1e-5


def test_lm_takes_the_same_step_in_either_space(decay, monkeypatch):
    settings = decay.settings([LM._replace(steps=5)], width=9, points=20)
    assert decay.run(settings).points.judge(0).rows < settings.architecture.parameters

    def weights():
        run, method = decay.run(settings), optimizer("lm")
        state = method.start(LM, run.state["weights"]) | {"damping": np.array([0.01])}
        method.advance(run.points.judge(0), LM, state, 5)
        return state["weights"]

    in_residual_space = weights()
    monkeypatch.setattr(KernelEngine, "rows", 10**9)
    np.testing.assert_allclose(weights(), in_residual_space, atol=1e-8)


@pytest.mark.parametrize("first", [1e-6, 1.0, 1e6])
def test_the_line_search_meets_the_strong_wolfe_conditions(first):
    def along(t):  # Not defined past t = 30.
        return (np.nan, np.nan) if t > 30 else (-t / (t * t + 2), (t * t - 2) / (t * t + 2) ** 2)

    search = np.zeros(line_search.SIZE)
    line_search.begin(search, first, *along(0))
    while (verdict := line_search.judge(search, *along(step := search[line_search.STEP]))) == line_search.CONTINUE:
        pass
    assert verdict == line_search.ACCEPT
    assert along(step)[0] <= -1e-4 * step / 2 and abs(along(step)[1]) <= 0.9 / 2


def test_broydens_update_meets_the_secant_equation_and_stays_positive():
    random, n = np.random.default_rng(0), 6
    memory, hessian, inverse = np.zeros(ssbroyden.memory_size(n)), np.diag(np.arange(1.0, n + 1)), np.eye(n)
    for update in range(5):
        step, gradient, direction = random.normal(size=n), random.normal(size=n), np.zeros(n)
        curvature = step @ np.linalg.solve(inverse, step)
        ssbroyden.update(memory, update, step, hessian @ step, gradient, direction, curvature, np.zeros(n))
        inverse[np.tril_indices(n)] = memory
        inverse = np.tril(inverse) + np.tril(inverse, -1).T
        np.testing.assert_allclose(inverse @ hessian @ step, step, atol=1e-12)
        np.testing.assert_allclose(direction, -inverse @ gradient, atol=1e-12)
        assert np.linalg.eigvalsh(inverse).min() > 0
