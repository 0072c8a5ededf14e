"""Time per iteration of L-BFGS, against the fastest of optax, optimistix and SciPy."""

import jax
from scipy.optimize import minimize

from benchmarks import jax_peer, solver_peers
from benchmarks.cases import Case
from benchmarks.timing import row, seconds, summary, table
from pinnsweep.optimizers.presets import LBFGS

# With each case, its iterations.
CASES = [
    (Case("poisson", 1, 20, 100), 1000),
    (Case("burgers", 2, 20, 2500), 200),
    (Case("burgers", 2, 40, 2500), 100),
    (Case("poisson", 4, 50, 100), 300),
]


def _compiled_peer(peer, steps):
    return seconds(lambda: peer[0](steps)) / steps


def _lbfgs_peers(case, steps):
    loss, weights = jax_peer.flat_loss(case), case.weights()[0]
    yield "optax", _compiled_peer(solver_peers.optax_lbfgs(loss, jax.numpy.asarray(weights)), steps)
    yield "optimistix", _compiled_peer(solver_peers.optimistix_lbfgs(loss, jax.numpy.asarray(weights)), steps)
    both, results = jax.jit(jax.value_and_grad(loss)).lower(weights).compile(), []
    options = {"maxcor": solver_peers.MEMORY, "maxiter": steps, "ftol": 0, "gtol": 0}
    took = seconds(lambda: results.append(minimize(both, weights, jac=True, method="L-BFGS-B", options=options)))
    yield "SciPy", took / results[0].nit


def main():
    names, ratios = ("optax", "optimistix", "SciPy"), []
    table("L-BFGS, microseconds per iteration", "Case", "parameters", "pinnsweep", *names, "fastest / ours")
    for case, steps in CASES:
        ours, theirs = case.fixed_run(LBFGS, steps), dict(_lbfgs_peers(case, steps))
        ratios.append(min(theirs.values()) / ours)
        row(case, case.architecture.parameters, 1e6 * ours, *(1e6 * theirs[name] for name in names), ratios[-1])
    summary("L-BFGS", ratios)
