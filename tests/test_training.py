from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import DECAY, HEAT, Bench, plain_loss, problem_of

from pinnsweep.engine import make_engine
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.geometry.quadrature import composite_gauss
from pinnsweep.geometry.region import Region
from pinnsweep.optimizers import line_search, optimizer, ssbroyden
from pinnsweep.optimizers.adam_device import device_step
from pinnsweep.optimizers.presets import ADAM, LBFGS, LM, SSBROYDEN
from pinnsweep.training import rounds
from pinnsweep.training.resolution import ResolutionTest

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


@pytest.mark.parametrize("sampler", ["lhs", "adaptive", "shifted"])
def test_a_run_resumes_from_any_slice_to_the_same_bits(sampler, monkeypatch):
    bench = Bench(DECAY | {"load": {"k": [1, 2]}, "equations": ["y' = -k*y"], "exact": "exp(-k*t)"})
    stages = [
        ADAM._replace(steps=510),
        LM._replace(steps=30, march=True),
        LBFGS._replace(steps=40),
        SSBROYDEN._replace(steps=510),
    ]
    settings = bench.settings(stages, width=3, sampler=sampler)
    whole = bench.train(settings)
    monkeypatch.setattr(rounds, "SLICE_SECONDS", 1e-4)
    run = bench.run(settings)
    states = [{name: array.copy() for name, array in run.state.items()} for _ in run.slices()]
    monkeypatch.undo()
    assert len(states) > 30
    for state in states[:: len(states) // 12]:
        resumed = bench.run(settings, state=state).finish()[0]
        assert np.array_equal(resumed.weights, whole.weights) and np.array_equal(resumed.history, whole.history)


@pytest.mark.parametrize("engine", ["kernel", "torch"])
@pytest.mark.parametrize("lr", [1e9, 1e300])
def test_divergence_is_a_result_that_keeps_finite_weights(decay, engine, lr):
    trained = decay.train(decay.settings([ADAM._replace(steps=30, lr=lr, final_lr=lr), LM], engine=engine))
    assert trained.stop_reason == "diverged"
    assert np.isfinite(trained.weights).all() and np.isfinite(trained.losses).all()


@pytest.mark.parametrize("engine", ["kernel", "torch"])
def test_a_step_out_of_the_energys_domain_does_not_end_the_run(engine):
    bench = Bench(BAR | {"energy": "20*u_x - log(1 + u_x)", "exact": "-0.95*x"})
    trained = bench.train(bench.settings([ADAM._replace(steps=100, lr=0.1, final_lr=0.1)], engine=engine))
    assert len(trained.history) < 101, "no step left the domain"
    assert trained.stop_reason == "max_steps" and trained.losses[0] < -15


def test_a_seed_sees_the_same_points_at_every_width():
    bench = Bench(HEAT)
    engines = [
        bench.run(bench.settings([LM], width=width), [seed]).points.judge(0) for width, seed in ((2, 3), (9, 3), (2, 4))
    ]
    same, wider, other = (engine._data[0][0] for engine in engines)
    assert np.array_equal(same, wider) and not np.array_equal(same, other)


@pytest.mark.parametrize("sampler", ["lhs", "sobol", "grid", "gauss", "shifted"])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_samplers_integrate_and_avoid_the_measuring_rule(sampler, dimensions):
    cube = Region(((0, 1),) * dimensions)
    points, weights = cube.sample(sampler, 1000, np.random.default_rng(0))
    assert 650 < len(points) < 1350
    tolerance = 1e-6 if sampler in ("gauss", "shifted") else 2e-2
    assert np.exp(points.sum(axis=1)) @ weights == pytest.approx((np.e - 1) ** dimensions, rel=tolerance)
    assert not set(map(tuple, points)) & set(map(tuple, cube.quadrature().points))


def test_a_jump_between_the_points_is_found_however_thin():
    bench = Bench(BAR)
    settings = bench.settings([ADAM], width=2, depth=1)
    # The second neuron is a tall, resolved spike at the end, which must not cover for the first.
    test = ResolutionTest(settings, plain_loss(problem_of(BAR)).scaling, composite_gauss(1, 100, 4))
    assert [test.resolves(np.array([slope, 60, -0.4321 * slope, 0, 1, 300, 0])) for slope in (30.0, 1e4, 1e12)] == [
        True,
        False,
        False,
    ]
