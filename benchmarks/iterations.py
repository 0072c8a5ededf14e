"""Time per iteration of L-BFGS and Levenberg-Marquardt, against the fastest of optax, optimistix and SciPy."""

import jax
import numpy as np
from scipy.optimize import least_squares, minimize

from benchmarks import jax_peer, solver_peers
from benchmarks.cases import Case
from benchmarks.timing import row, seconds, summary, table
from pinnsweep.optimizers.presets import LBFGS, LM

# With each case, its iterations of L-BFGS and of Levenberg-Marquardt.
CASES = [
    (Case("poisson", 1, 20, 100), 1000, 100),
    (Case("burgers", 2, 20, 2500), 200, 5),
    (Case("burgers", 2, 40, 2500), 100, 2),
    (Case("poisson", 4, 50, 100), 300, 10),
]
OPTIMISTIX_LM_UP_TO = 1000
"""Beyond it, an iteration takes ten times SciPy's, and the benchmark many minutes."""


def _compiled_peer(peer, steps):
    return seconds(lambda: peer[0](steps)) / steps


def _lbfgs_peers(case, steps):
    loss, weights = jax_peer.flat_functions(case)[0], case.weights()[0]
    yield "optax", _compiled_peer(solver_peers.optax_lbfgs(loss, jax.numpy.asarray(weights)), steps)
    yield "optimistix", _compiled_peer(solver_peers.optimistix_lbfgs(loss, jax.numpy.asarray(weights)), steps)
    both, results = jax.jit(jax.value_and_grad(loss)).lower(weights).compile(), []
    options = {"maxcor": solver_peers.MEMORY, "maxiter": steps, "ftol": 0, "gtol": 0}
    took = seconds(lambda: results.append(minimize(both, weights, jac=True, method="L-BFGS-B", options=options)))
    yield "SciPy", took / results[0].nit


def _lm_peers(case, steps):
    (_, residuals, jacobian), weights = jax_peer.flat_functions(case), case.weights()[0]
    if len(weights) <= OPTIMISTIX_LM_UP_TO:
        both = [solver_peers.optimistix_lm(residuals, weights, cholesky) for cholesky in (True, False)]
        yield "optimistix", min(_compiled_peer(peer, steps) for peer in both)
    functions, times = [jax.jit(each).lower(weights).compile() for each in (residuals, jacobian)], []
    for method in ["trf", "lm"] if len(weights) < 100 else ["trf"]:  # MINPACK uses no BLAS.
        results = []

        def solve(method=method, results=results):
            calls = [lambda w, f=f: np.asarray(f(w)) for f in functions]
            results.append(least_squares(calls[0], weights, calls[1], method=method, max_nfev=steps + 1))

        times.append(seconds(solve) / results[0].njev)
    yield "SciPy", min(times)


def main():
    for stage, peers, column in ((LBFGS, _lbfgs_peers, 1), (LM, _lm_peers, 2)):
        names, ratios = ("optax", "optimistix", "SciPy"), []
        table(
            f"{stage.method}, microseconds per iteration", "Case", "parameters", "pinnsweep", *names, "fastest / ours"
        )
        for entry in CASES:
            case, steps = entry[0], entry[column]
            ours, theirs = case.fixed_run(stage, steps), dict(peers(case, steps))
            ratios.append(min(theirs.values()) / ours)
            row(
                case,
                case.architecture.parameters,
                1e6 * ours,
                *(1e6 * theirs[n] if n in theirs else None for n in names),
                ratios[-1],
            )
        summary(stage.method, ratios)
