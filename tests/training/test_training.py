import numpy as np
import pytest
from helpers import DECAY, HEAT, Bench, plain_loss, problem_of

from pinnsweep.geometry.quadrature import gauss_panels, product
from pinnsweep.geometry.region import Region
from pinnsweep.optimizers.presets import ADAM, LBFGS, LM, SSBROYDEN
from pinnsweep.training import rounds
from pinnsweep.training.resolution import ResolutionTest

# Its least energy is -1/6, at u = x - x^2/2.
BAR = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "u_x^2/2 - u", "ansatz": "x*N", "exact": "x - x^2/2"}


@pytest.fixture(scope="module")
def decay():
    return Bench(DECAY)


@pytest.mark.parametrize("sampler", ["auto", "lhs", "adaptive", "shifted"])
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
    test = ResolutionTest(
        settings,
        plain_loss(problem_of(BAR)).scaling,
        bench.problem.domain,
        product([gauss_panels(np.linspace(0, 1, 101), 4)]),
    )
    assert [test.resolves(np.array([slope, 60, -0.4321 * slope, 0, 1, 300, 0])) for slope in (30.0, 1e4, 1e12)] == [
        True,
        False,
        False,
    ]
