from dataclasses import replace

import numpy as np
import pytest
import torch
from gpu import DEVICES
from helpers import DECAY, Bench, gradients_of, plain_loss

from pinnsweep.engine import make_engine
from pinnsweep.optimizers import anderson, line_search, optimizer, ssbroyden
from pinnsweep.optimizers.adam_device import device_step
from pinnsweep.optimizers.gauss_newton import GaussNewton
from pinnsweep.optimizers.presets import ADAM, LBFGS, LM, SSBROYDEN
from pinnsweep.optimizers.subspace import Subspace

METHODS = pytest.mark.parametrize("stage", [ADAM, LBFGS, LM, SSBROYDEN], ids=lambda stage: stage.method)
# Its least energy is -1/6, at u = x - x^2/2.
BAR = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "u_x^2/2 - u", "ansatz": "x*N", "exact": "x - x^2/2"}


@pytest.fixture(scope="module")
def decay():
    return Bench(DECAY)


@pytest.mark.parametrize("betas", [{}, {"beta1": 0.99, "beta2": 0.95}])
def test_adam_is_pytorchs(decay, betas):
    settings = decay.settings([ADAM._replace(steps=50, lr=1e-2, final_lr=1e-2, **betas)])
    run = decay.run(settings)
    engine, weights = run.points.judge(0), torch.tensor(run.state["weights"])
    state = optimizer("adam").start(settings.stages[0], run.state["weights"])
    optimizer("adam").advance(engine, settings.stages[0], state, 50)
    theirs = torch.optim.Adam([weights], lr=1e-2, **({"betas": tuple(betas.values())} if betas else {}))
    for _ in range(50):
        weights.grad = torch.tensor(gradients_of(engine, weights.numpy())[1])
        theirs.step()
    np.testing.assert_allclose(state["weights"], weights, atol=1e-12)


@METHODS
@DEVICES
def test_a_stack_on_pytorch_trains_like_the_kernel(decay, stage, device):
    settings = decay.settings([stage._replace(steps=5 if stage is LM else 12)], width=4, sampler="shifted")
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
    device_step(engine, on, 0, (1e-3, 1.0, 0.9, 0.999), 10)()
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


def gauss_newton(bench, width, size=None, engine="kernel"):
    run = bench.run(bench.settings([LM], width=width, engine=engine))
    engine, weights = run.points.judge(0), run.state["weights"][0]
    return GaussNewton(engine, 0, weights, Subspace(np.ones(len(weights)), size or len(weights), 0, engine.algebra))


@pytest.mark.parametrize("engine", ["kernel", "torch"])
@pytest.mark.parametrize("size", [None, 20])
@pytest.mark.parametrize("kept", [0, 2**24])
def test_the_damped_step_is_the_singular_value_decompositions(decay, monkeypatch, engine, size, kept):
    """Down to a damping that the normal equations would lose in rounding."""
    monkeypatch.setattr("pinnsweep.optimizers.gauss_newton.KEPT_ENTRIES", kept)
    monkeypatch.setattr("pinnsweep.optimizers.gauss_newton.FIRST_RANK", 2)
    for module in ("kernel.engine", "pytorch"):
        monkeypatch.setattr(f"pinnsweep.engine.{module}.TILE_ENTRIES", 200)
    for dampings in ([1e-4], [1e-17, 1e-15], [1e-22]):
        model = gauss_newton(decay, 6, size, engine)
        tiles = [
            [model.algebra.to_numpy(each).copy() for each in tile] for tile in model.engine.tiles(0, model.weights)
        ]
        basis = np.array([model.subspace.lifted(row) for row in np.eye(model.subspace.size)])
        np.testing.assert_allclose(basis @ basis.T, np.eye(len(basis)), atol=1e-14)
        jacobian, residuals = (basis @ np.hstack([t[0] for t in tiles])).T, np.hstack([t[2] for t in tiles])
        left, values, _ = np.linalg.svd(jacobian, full_matrices=False)
        for damping in np.array(dampings) * model.size:
            assert model.factor(damping)
            step = model.descent(model.gradient)
            step += model.descent(
                model.pulled_back(model.algebra.from_numpy(residuals + jacobian @ step)) + damping * step
            )
            expected = -left @ (values**2 / (values**2 + damping) * (left.T @ residuals))
            np.testing.assert_allclose(jacobian @ step, expected, atol=1e-10)


def test_many_tiles_give_the_values_that_one_does(decay, monkeypatch):
    monkeypatch.setattr("pinnsweep.engine.kernel.engine.TILE_ENTRIES", 400)
    model = gauss_newton(decay, 6)
    assert len(list(model.engine.tiles(0, model.weights))) > 4
    loss, values = model.at(np.zeros(len(model.weights)))
    assert loss == pytest.approx(model.engine.loss(0, model.weights), rel=1e-12)
    np.testing.assert_allclose(model.pulled_back(values), model.gradient, atol=1e-14)


def test_anderson_solves_a_linear_iteration_that_diverges_by_itself():
    random = np.random.default_rng(0)
    matrix, wanted, point = random.normal(size=(5, 5)) + 4 * np.eye(5), random.normal(size=5), np.zeros(5)
    memory = anderson.memory(6, 5)
    for earlier in range(6):
        anderson.mix(memory, earlier, point, wanted - matrix @ point)
    np.testing.assert_allclose(point, np.linalg.solve(matrix, wanted), atol=1e-7)


def test_following_the_valley_beats_straight_steps(decay, monkeypatch):
    settings = decay.settings([LM._replace(steps=25)], width=4)
    followed = np.median([decay.train(settings, seed).losses[0] for seed in range(3)])
    straight = lambda model, step, *_: (model.at(step)[0], step)  # noqa: E731
    monkeypatch.setattr("pinnsweep.optimizers.stack.followed", straight)
    assert followed < 1e-3 * np.median([decay.train(settings, seed).losses[0] for seed in range(3)])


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
        ssbroyden.update(memory, ssbroyden.basis(n, n), update, step, hessian @ step, gradient, direction, curvature)
        inverse[np.tril_indices(n)] = memory
        inverse = np.tril(inverse) + np.tril(inverse, -1).T
        np.testing.assert_allclose(inverse @ hessian @ step, step, atol=1e-12)
        np.testing.assert_allclose(direction, -inverse @ gradient, atol=1e-12)
        assert np.linalg.eigvalsh(inverse).min() > 0


def test_broyden_in_a_subspace_converges_and_keeps_to_it(decay):
    settings = decay.settings([SSBROYDEN._replace(steps=600, dimensions=40)], width=16)
    run = decay.run(settings)
    first = run.state["weights"][0].copy()
    (trained,) = run.finish()
    places, shares, _ = ssbroyden.basis(len(first), 40)
    basis = np.eye(40)[places] * shares[:, None]
    moved = trained.weights[0] - first
    np.testing.assert_allclose(basis.T @ basis, np.eye(40), atol=1e-14)
    np.testing.assert_allclose(basis @ (basis.T @ moved), moved, atol=1e-10)
    assert len(first) > 300 and trained.losses[0] < 1e-10
