"""One network on several threads: the right numbers, and the same bits for any count."""

import numpy as np
import pytest
from helpers import gradients_of, grid_of, problem_of

from pinnsweep.engine import make_engine
from pinnsweep.engine.kernel import parted
from pinnsweep.engine.kernel.algebra import BLOCKED, LapackAlgebra
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.objective.loss import Loss
from pinnsweep.threads import on_threads, spread
from pinnsweep.training.chain import training

HEAT = {
    "domain": {"x": [0, 1], "t": [0, 1]},
    "fields": ["u"],
    "equations": ["u_t = u_xx/10 - u^3"],
    "conditions": ["u(x, 0) = x*(1 - x)", "u(0, t) = 0", "integral(u(1, t)) = 0"],
    "reference": "none",
}


@pytest.mark.parametrize("size", [BLOCKED, BLOCKED + 77])
def test_blocked_algebra_is_numpys_on_any_count_of_threads(size):
    random, algebra, found = np.random.default_rng(size), LapackAlgebra(), []
    left, values = random.normal(size=(size, 700)), random.normal(size=700)
    right, square = left * random.uniform(1, 2, 700), left @ left.T
    for threads in (1, 3):
        with on_threads(threads):
            part, rest = algebra.split(left, np.arange(0, size, 9), overwrite=False)
            assert abs(rest[::9]).max() < 1e-13
            found.append(
                [
                    algebra.product(left, right, algebra.product(left, left)),
                    algebra.factor(algebra.product(left, left), 2.0),
                    algebra.extended(np.eye(size).T, [left]),
                    algebra.extended(algebra.factor(algebra.product(rest, rest), 4.0), [part[:, :5], part[:, 5:]]),
                    np.diag(algebra.times(left, values) + algebra.diagonal(left, right)),
                ]
            )
            assert algebra.factor(algebra.product(left, left), -np.linalg.eigvalsh(square)[0] - 0.1) is None
    assert all(map(np.array_equal, *found))
    product, *factors, sums = map(np.triu, found[0])
    np.testing.assert_allclose(product, np.triu(square + left @ right.T), atol=1e-10)
    for factor, damping in zip(factors, (2, 1, 4)):
        np.testing.assert_allclose(factor.T @ factor, square + damping * np.eye(size), atol=1e-10)
    np.testing.assert_allclose(sums.diagonal(), left @ values + (left * right).sum(axis=1))


def test_the_parts_of_a_loss_add_up_to_it(monkeypatch):
    monkeypatch.setattr(parted, "PART_WORK", 10**4)
    settings = grid_of(HEAT, width=5).cells[0].settings
    loss, random = Loss.of(problem_of(HEAT), settings), np.random.default_rng(0)
    sample, weights = loss.sample("sobol", 333, 0.0, random), random.normal(size=settings.architecture.parameters)
    whole = KernelEngine(settings.architecture, loss.forms, [sample], "float64")
    split = make_engine(settings, loss.forms, [sample])
    assert len(split.parts) == 8 and split.rows == whole.rows
    for own, expected in zip(gradients_of(split, weights[None]), gradients_of(whole, weights[None])):
        assert own == pytest.approx(expected, rel=1e-11)
    for form in range(len(loss.forms)):
        assert np.array_equal(split.values(0, weights, form), whole.values(0, weights, form))
    tiles = [(left @ values, values) for left, _, values in split.tiles(0, weights)]
    assert 2 * sum(each for each, _ in tiles) == pytest.approx(gradients_of(whole, weights[None])[1][0], rel=1e-10)
    assert np.array_equal(np.concatenate([values for _, values in tiles]), split.tile_values(0, weights))


@pytest.mark.parametrize("method", ["adam", "lbfgs", "ssbroyden", "lm"])
def test_training_in_parts_is_the_same_on_any_count_of_threads(monkeypatch, method):
    settings = grid_of(HEAT, width=21, points=800, optimizer={"method": method, "steps": 3}).cells[0].settings
    loss = Loss.of(problem := problem_of(HEAT), settings)

    def trained(threads):
        with on_threads(threads):
            return training(problem, loss, settings, [0]).finish()[0].weights

    whole = trained(1)
    monkeypatch.setattr(parted, "PART_WORK", 10**5)
    assert np.array_equal(split := trained(1), trained(3))
    assert split == pytest.approx(whole, abs=1e-7)


def test_a_failure_in_any_piece_reaches_the_caller():
    def work(piece):
        return sum(range(300_000)) // (piece - 7)

    with on_threads(3):
        with pytest.raises(ZeroDivisionError):
            spread(work, range(12))
        assert spread(work, range(7)) == list(map(work, range(7)))
