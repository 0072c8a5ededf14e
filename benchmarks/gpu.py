"""On a GPU: Adam against JAX on the same card, and each optimizer against a CPU core."""

import os
from dataclasses import replace
from time import perf_counter

import torch

from benchmarks.cases import FIVE, problem
from benchmarks.timing import per_step, row, summary, table
from pinnsweep.config.load import validated
from pinnsweep.objective.loss import Loss
from pinnsweep.plan import cost
from pinnsweep.plan.grid import checked_grids
from pinnsweep.training.chain import training

SEEDS = 100
FIRST_STEPS = {"adam": 250, "lbfgs": 500, "lm": 20, "ssbroyden": 500}
NETWORKS = [("poisson", 20), ("burgers", 10), ("burgers", 32), ("burgers", 90)]
OPTIMIZERS = "auto", "lm", "ssbroyden", "adam+lbfgs"


def main():
    if not torch.cuda.is_available():
        print("\nGPU: none here, so nothing is measured")
        return
    against_jax()
    against_a_core()


def against_jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    from benchmarks import jax_peer

    title = f"Adam on {torch.cuda.get_device_name()}, float64, {SEEDS} seeds, microseconds per step and network"
    table(title, "Case", "pinnsweep", "JAX", "its best form", "JAX / ours")
    ratios = []
    for case in FIVE:
        ours = per_step(case.stepper(seeds=SEEDS, engine="torch", device="cuda"), budget=0.5, repeats=2) / SEEDS
        if jax.default_backend() != "gpu":
            row(case, 1e6 * ours, "this JAX has no GPU", None, None)
            continue
        forms = jax_peer.gpu_steppers(case, SEEDS)
        peer, form = min((per_step(run, repeats=2) / jax_peer.CHUNK / SEEDS, name) for name, run in forms)
        ratios.append(peer / ours)
        row(case, 1e6 * ours, 1e6 * peer, form, peer / ours)
    if ratios:
        summary("JAX on the GPU", ratios)


def against_a_core():
    title = f"The first steps of each stage ({FIRST_STEPS}), at depth 2, milliseconds per network"
    table(title, "Network", "Optimizer", "A CPU core", "Seeds at once", "GPU", "Core / GPU")
    for name, width in NETWORKS:
        for optimizer in OPTIMIZERS:
            on_core, (settings, seeds) = shortened(name, width, optimizer, "cpu"), shortened(name, width, optimizer)
            core, gpu = per_network(name, *on_core), per_network(name, settings, seeds)
            row(f"{name} {width}", optimizer, 1e3 * core, seeds, 1e3 * gpu, core / gpu)


def shortened(name, width, optimizer, device="cuda"):
    """A study's settings, with fewer steps, and how many seeds it would train at once."""
    study = {"problem": name, "width": width, "depth": 2, "optimizer": optimizer, "device": device}
    config = validated({"studies": {"s": study}})
    cell = checked_grids(config, None)["s"].cells[0]
    stages = tuple(stage._replace(steps=FIRST_STEPS[stage.method], enough=0.0) for stage in cell.settings.stages)
    return replace(cell.settings, stages=stages), min(
        SEEDS, cost.stack_size(cell.settings, cell.facts, config.resources)
    )


def per_network(name, settings, seeds):
    """Seconds, with the drawing of points, and without compiling."""
    loss = Loss.of(problem(name), settings)
    training(problem(name), loss, settings, [0]).warm_up()
    started = perf_counter()
    training(problem(name), loss, settings, range(seeds)).finish()
    return (perf_counter() - started) / seeds
