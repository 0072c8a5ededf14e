"""Microseconds per Adam step and network, against JAX and DeepXDE."""

from benchmarks import deepxde_peer, jax_peer
from benchmarks.cases import FIVE, OTHERS
from benchmarks.peak import case_flops, peak_flops
from benchmarks.timing import in_turn, per_step, row, summary, table

SEEDS = 8
"""That JAX trains at once."""


def main():
    ratios = {"JAX, the five cases in float64": [], "JAX, all": [], "DeepXDE": []}
    for precision in ("float64", "float32"):
        peak = peak_flops(precision)
        columns = ("pinnsweep", "share of peak", "JAX", "its best form", "JAX / ours", "DeepXDE", "DeepXDE / ours")
        table(f"Adam, {precision}, microseconds per step; the peak is {peak / 1e9:.0f} GFLOP/s", "Case", *columns)
        for case in FIVE + OTHERS:
            steppers = dict(jax_peer.adam_steppers(case, precision, SEEDS))
            form = min(steppers, key=lambda name: per_step(steppers[name], repeats=2))
            ours, peer = in_turn(case.stepper(precision=precision), steppers[form])
            peer /= SEEDS
            ratios["JAX, all"].append(peer / ours)
            other = []
            if case in FIVE and precision == "float64":
                deepxde = per_step(deepxde_peer.adam_stepper(case), budget=1, repeats=1)
                other = [1e6 * deepxde, deepxde / ours]
                ratios["DeepXDE"].append(deepxde / ours)
                ratios["JAX, the five cases in float64"].append(peer / ours)
            row(
                case,
                1e6 * ours,
                f"{case_flops(case) / ours / peak:.0%}",
                1e6 * peer,
                form,
                peer / ours,
                *(other or [None] * 2),
            )
    for name, values in ratios.items():
        summary(name, values)
