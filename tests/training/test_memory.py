"""What a stack holds on PyTorch's device, and what a job does when that is too much."""

import gc
import weakref
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from gpu import NEEDS_GPU
from helpers import DECAY, HEAT, example, grid_of, problem_of
from in_process import planned
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pinnsweep.checkpoint.store import read_checkpoint
from pinnsweep.engine.pytorch import TorchEngine
from pinnsweep.errors import InputError
from pinnsweep.jobs import train
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.presets import ADAM, SOLVE
from pinnsweep.optimizers.traits import TRAITS
from pinnsweep.plan.cost import device_bytes
from pinnsweep.store import STORE
from pinnsweep.store.specs import read_spec
from pinnsweep.training.chain import training

LARGE = {
    "burgers": ("burgers", {"width": 32}),
    "deep": ("burgers", {"width": 12, "depth": 6, "precision": "float32"}),
    "wide": ("burgers", {"width": 64, "sampler": "shifted"}),
    "one layer": ("poisson", {"width": 200, "depth": 1, "points": 1000}),
    "a hole": (example("shapes")["problems"]["annulus"], {"width": 20}),
    "an energy": ("neohookean", {"width": 16, "points": 500, "sampler": "shifted"}),
}


class Held(TorchDispatchMode):
    """On a CPU, PyTorch keeps no count of its own."""

    def __init__(self):
        super().__init__()
        self.sizes, self.peak = {}, 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        for storage in (each.untyped_storage() for each in tree_leaves(result) if isinstance(each, torch.Tensor)):
            if id(storage) not in self.sizes:
                self.sizes[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.sizes.pop, id(storage))
        self.peak = max(self.peak, sum(self.sizes.values()))
        return result


def peak_bytes(new_run):
    if (run := new_run()).settings.device == "cpu":
        with Held() as held:
            run.finish()
        return held.peak
    new_run().finish()  # cuBLAS keeps a workspace for each stream, whatever the stack's size.
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    run.finish()
    return torch.cuda.max_memory_allocated() - before


def estimate_over_peak(source, device, stage, seeds, **study):
    (cell,) = grid_of(source, **{"depth": 2, "points": 2000} | study).cells
    problem, settings = problem_of(source), replace(cell.settings, engine="torch", device=device, stages=(stage,))
    new_run = partial(training, problem, Loss.of(problem, settings), settings, range(seeds))
    return device_bytes(settings, cell.facts, seeds) / peak_bytes(new_run)


@pytest.fixture
def dearest_factors(monkeypatch):
    """As `lm` needs them near a solution."""
    monkeypatch.setattr("pinnsweep.optimizers.gauss_newton.CHOLESKY_FLOOR", np.inf)


@pytest.mark.parametrize("method", ["adam", "lbfgs", "ssbroyden", "lm"])
def test_the_estimate_covers_the_tensors_that_are_held(method, dearest_factors):
    print(ratio := estimate_over_peak(HEAT, "cpu", TRAITS[method].defaults._replace(steps=1), 3, width=16, points=400))
    assert 1 <= ratio < 2


@pytest.mark.parametrize(
    ("stage", "study"),
    [
        (ADAM._replace(steps=1, batches=8), {"points": 400, "sampler": "auto"}),
        (SOLVE._replace(steps=1), {"points": 20_000, "width": 6}),
    ],
    ids=["batches", "thinned"],
)
def test_the_estimate_covers_the_points_that_a_step_leaves_out(stage, study):
    assert 1 <= estimate_over_peak(HEAT, "cpu", stage, 3, **{"width": 16} | study) < 2.5


@NEEDS_GPU
@pytest.mark.parametrize("method", ["adam", "lbfgs", "ssbroyden", "lm"])
@pytest.mark.parametrize("name", LARGE)
def test_the_estimate_covers_what_a_gpu_allocates(name, method, dearest_factors):
    source, study = LARGE[name]
    stage = TRAITS[method].defaults._replace(steps=1 if method == "lm" else 5)
    print(ratio := estimate_over_peak(source, "cuda", stage, 24, **study))
    assert 1 <= ratio < 2.5


def trained(folder, problem, **study):
    """Each seed's weights, from the one train job."""
    stages = [{"method": "adam", "steps": 12}, {"method": "ssbroyden", "steps": 12}]
    study = {"problem": "own", "optimizer": "own"} | study
    planned({"problems": {"own": problem}, "optimizers": {"own": stages}, "studies": {"s": study}}).tables_job("s")
    (spec,) = (spec for spec in map(read_spec, STORE.spec("x").parent.iterdir()) if spec.rule == "train")
    train.run(spec, "")
    assert not list(folder.folder.rglob("*.resume"))
    paths = [STORE.checkpoint(block.key, seed) for block in spec.blocks for seed in block.seeds]
    weights = np.stack([read_checkpoint(path).weights for path in paths])
    for path in paths:
        path.unlink()
    return weights


def test_a_stack_that_runs_out_of_memory_goes_on_in_parts_from_where_it_was(folder, monkeypatch, caplog):
    study, most = {"width": 4, "points": 16, "seeds": 5, "engine": "torch"}, 2
    whole, gradient = trained(folder, DECAY, **study), TorchEngine.device_gradient

    def cramped(engine, weights, step=None):
        if step is None and len(weights) > most:  # In the second stage.
            raise torch.OutOfMemoryError
        return gradient(engine, weights, step)

    monkeypatch.setattr(TorchEngine, "device_gradient", cramped)
    monkeypatch.setattr(train, "SAVE_SECONDS", 0)
    caplog.set_level("INFO", "pinnsweep")
    np.testing.assert_allclose(trained(folder, DECAY, **study), whole, atol=1e-9)
    assert all(f"seeds {seeds}: resuming at step 12" in caplog.text for seeds in ([0, 1], [2], [3, 4]))
    most = 0
    with pytest.raises(InputError, match="one network does not fit"):
        trained(folder, DECAY, **study)


@NEEDS_GPU
def test_a_gpu_with_less_memory_than_was_planned_for(folder, monkeypatch, caplog):
    study = {"width": 64, "depth": 2, "points": 2000, "seeds": 12, "device": "cuda"}
    whole = trained(folder, HEAT, **study)
    monkeypatch.setattr(train, "SAVE_SECONDS", 0)
    gc.collect()
    torch.cuda.empty_cache()
    # Broyden's matrices take 155 MB each. This holds only this process's allocator.
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 8e8) / torch.cuda.mem_get_info()[1])
    try:
        np.testing.assert_allclose(trained(folder, HEAT, **study), whole, atol=1e-6)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "out of memory with 6 seeds at once; going on with 3" in caplog.text
