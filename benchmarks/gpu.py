"""100 seeds of each of the five cases, against JAX on the same GPU."""

import os

import torch

from benchmarks.cases import FIVE
from benchmarks.timing import per_step, row, summary, table

SEEDS = 100


def main():
    if not torch.cuda.is_available():
        print("\nGPU: none here, so nothing is measured")
        return
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    from benchmarks import jax_peer

    compared, ratios = jax.default_backend() == "gpu", []
    table(
        f"Adam on {torch.cuda.get_device_name()}, float64, microseconds per step and network",
        "Case",
        "pinnsweep",
        "JAX",
        "JAX / ours",
    )
    for case in FIVE:
        ours = per_step(case.stepper(seeds=SEEDS, engine="torch", device="cuda"), budget=2) / SEEDS
        if compared:
            peer = min(per_step(run, budget=1) for _, run in jax_peer.adam_steppers(case, "float64", SEEDS)) / SEEDS
            ratios.append(peer / ours)
        row(case, 1e6 * ours, *([1e6 * peer, peer / ours] if compared else ["this JAX has no GPU", None]))
    if ratios:
        summary("JAX on the GPU", ratios)
