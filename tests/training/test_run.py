import numpy as np
import pytest
from helpers import HEAT, Bench

from pinnsweep.config.settings import NUMERICS_VERSION
from pinnsweep.optimizers.presets import ADAM, LM, SSBROYDEN


def test_a_good_network_beside_a_singular_corner_has_not_diverged():
    conditions = ["u(x, 0) = 1", "u(0, t) = 0", "u_x(1, t) = 0"]
    source = {"domain": {"x": [0, 1], "t": [0, 1]}, "fields": ["u"], "equations": "u_t = 0.0486*u_xx"}
    bench = Bench(source | {"conditions": conditions, "exact": 0})
    run = bench.run(bench.settings([LM._replace(steps=40), SSBROYDEN._replace(steps=600)], 8, sampler="adaptive"))
    judge = run.points.judge(0)
    # As happens there: a layer too thin for the training points puts the judge's loss far above the first.
    judge.loss = lambda network, weights, real=judge.loss: 1e12 * real(network, weights)
    assert run.finish()[0].stop_reason != "diverged"


def test_marching_starts_from_an_initial_condition_that_the_ansatz_meets():
    source = HEAT | {"domain": {"t": [0, 2], "x": [0, 1]}, "conditions": [], "ansatz": "sin(pi*x)*(1 + t*N)"}
    bench = Bench(source)
    settings = bench.settings([LM._replace(steps=10, march=True)], points=256)
    loss = bench.run(settings).loss
    (first,) = loss.sample("sobol", 256, 0, np.random.default_rng(0), marched=0.1)
    np.testing.assert_allclose(first.inputs[0, 0].max(axis=1), [-0.8, 1], atol=0.01)
    assert bench.run(settings).points.marches(settings.stages[0])


def test_a_stored_result_changes_only_with_the_numerics_version():
    """Checkpoints are reused until the version changes. If a change to training moves these, raise it."""
    stages = [ADAM._replace(steps=20), LM._replace(steps=3, march=True), SSBROYDEN._replace(steps=5)]
    bar = {"domain": {"x": [0, 2]}, "fields": ["u"], "energy": "(1 + (x > 1))*u_x^2/2 - u", "conditions": "u(0) = 0"}
    benches = {"sobol": Bench(HEAT), "shifted": Bench(bar | {"exact": 0})}
    losses = [bench.train(bench.settings(stages, sampler=sampler)).losses[0] for sampler, bench in benches.items()]
    assert (NUMERICS_VERSION, losses) == (2, pytest.approx([0.000939646433, -1.15546021], rel=1e-6))
