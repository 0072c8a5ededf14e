"""Seconds of training until a relative L2 error is reached. Compiling and measuring are not counted."""

import time
from functools import partial
from statistics import median

import jax.numpy as jnp
import numpy as np

from benchmarks import deepxde_peer, jax_peer, scimba_peer, solver_peers
from benchmarks.cases import Case, problem
from benchmarks.timing import figure, row, seconds, table
from pinnsweep.config.settings import Settings
from pinnsweep.geometry.quadrature import composite_gauss
from pinnsweep.geometry.region import Region
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import layers
from pinnsweep.optimizers.presets import LM, SSBROYDEN
from pinnsweep.reference import build_reference
from pinnsweep.solution.evaluator import Evaluator
from pinnsweep.training.run import Run


class Race:
    def __init__(self, case, box, target):
        self.case, self.box, self.target, self.problem = case, box, target, problem(case.name)
        reference = build_reference(self.problem)[1]
        unit, self.weights = composite_gauss(len(box), 127, 2)
        self.points = Region(box).place(unit)
        self.truth, self.loss = (
            reference.fields(self.points, 0)[0],
            Loss(self.problem, Region(box), True, reference.jet),
        )
        self.predict = Evaluator(
            self.problem, case.architecture, self.loss.scaling, self.problem.field_symbols, self.points, 0
        )

    def error(self, values):
        return float(np.sqrt((np.ravel(values) - self.truth) ** 2 @ self.weights / (self.truth**2 @ self.weights)))

    def run(self, stage, sampler, seed):
        settings = Settings(self.case.architecture, self.box, (stage,), self.case.points, sampler)
        return Run(self.loss, (0.0,), settings, [seed])

    def peer(self, advance, predict, limit):
        """(seconds, least error). Past `limit` the seconds are infinite."""
        spent, least = 0.0, np.inf
        while spent < limit and not least <= self.target:
            spent += seconds(advance)
            least = np.fmin(least, self.error(predict(self.points)))
        return spent if least <= self.target else np.inf, float(least)


def _show(name, results, ours, limit):
    took, error = (median(column) for column in zip(*results))
    if took == np.inf:
        row(name, f"not in {limit:.3g}", f"{error:.1e}", f"over {figure(limit / ours)}")
    else:
        row(name, took, f"{error:.1e}", took / ours)


def _our_poisson(race, seed):
    """The whole run, points and first weights included, with the fewest steps that suffice."""
    for steps in range(10, LM.steps + 1, 10):
        started = time.perf_counter()
        weights = race.run(LM._replace(steps=steps), "sobol", seed).finish()[0].weights[0]
        took = time.perf_counter() - started
        if (error := race.error(race.predict(weights))) <= race.target:
            return took, error
    return np.inf, error


def _optimistix_poisson(race, method, seed):
    """With pinnsweep's scaling, weights of the terms, points and first network, so only the optimizer differs."""
    run, net, gain = race.run(LM, "sobol", seed), race.case.architecture, race.loss.scaling.gain[0]
    inside, ends = race.loss.sample("sobol", race.case.points, 0, np.random.default_rng([seed, 1]))
    (centre,), (radius,), (shift,) = (race.loss.scaling.centre, race.loss.scaling.radius, race.loss.scaling.shift)
    x = centre + radius * inside.inputs[0, 0, 0]
    forcing, values = (
        sum(2 * k * np.sin(2 * k * x) for k in range(1, 6)),
        deepxde_peer.exact_poisson(np.array(race.box[0])),
    )

    def residuals(weights):
        params = layers(net, weights)
        curvature = gain / radius**2 * jax_peer.by_taylor(params, "tanh", inside.inputs[0, 0].T)(0, 0)[0]
        at_ends = shift + gain * jax_peer.network(params, "tanh", np.array([[-1.0], [1.0]]))[:, 0]
        return jnp.concatenate(
            [(curvature + forcing) * inside.weights[0] ** 0.5, (at_ends - values) * ends.weights[0] ** 0.5]
        )

    first = jnp.asarray(run.state["weights"][0])
    if method == "BFGS":
        advance, weights = solver_peers.optimistix_bfgs(lambda w: jnp.sum(residuals(w) ** 2), first)
    else:
        advance, weights = solver_peers.optimistix_lm(residuals, first, cholesky=True)
    return partial(advance, 200 if method == "BFGS" else 20), lambda _: race.predict(np.asarray(weights()))


def poisson(seeds=range(5), limit=1.5):
    race = Race(Case("poisson", 1, 20, 100), ((-np.pi, -np.pi / 3),), 1e-5)
    race.run(LM, "sobol", 0).warm_up()
    table("Poisson 1 x 20 on [-pi, -pi/3], to 1e-5; medians of 5 seeds", "Method", "seconds", "error", "over ours")
    results = [_our_poisson(race, seed) for seed in seeds]
    _show("pinnsweep lm", results, ours := median(took for took, _ in results), np.inf)
    for method in ("LM", "BFGS"):
        _show(
            f"optimistix {method}",
            [race.peer(*_optimistix_poisson(race, method, s), limit) for s in seeds],
            ours,
            limit,
        )
    for method, chunk in (("ENG", 20), ("ANaGRAM", 20), ("SS-Broyden", 200)):
        results = [race.peer(*scimba_peer.contender(race.case, method, seed, chunk), limit) for seed in seeds]
        _show(f"ScimBa {method}", results, ours, limit)
    trained = []
    took = seconds(lambda: trained.append(deepxde_peer.adam_then_lbfgs(race.case, -np.pi / 3, 0)))
    _show(
        "DeepXDE Adam + L-BFGS, one seed, to its end",
        [(took, race.error(trained[0](race.points[:, :1])))],
        ours,
        np.inf,
    )
    errors = [race.error(race.predict(race.run(LM, "sobol", seed).finish()[0].weights[0])) for seed in range(100)]
    print(
        f"\nWith its default steps, lm reaches 1e-5 in {sum(e <= 1e-5 for e in errors)} of 100 seeds; "
        f"median {median(errors):.1e}"
    )


def burgers():
    case = Case("sharp-burgers", 4, 20, 10_000)
    race, marks = Race(case, problem(case.name).domain.window, 1e-4), {}
    run = race.run(SSBROYDEN, "adaptive", 0)
    run.warm_up()
    for _ in run.slices():
        error = race.error(race.predict(run.state["weights"][0]))
        marks |= {t: (float(run.state["seconds"][0]), error) for t in (1e-4, 1e-6) if error <= t and t not in marks}
    ours = marks.get(1e-4, (np.inf, error))[0]
    limit = 4 * min(ours, 60)
    table("Burgers (nu = 0.01/pi) 4 x 20, 10,000 points, to 1e-4; one seed", "Method", "seconds", "error", "over ours")
    _show("pinnsweep ssbroyden, adaptive", [marks.get(1e-4, (np.inf, error))], ours, limit)
    (x, t), first = race.points.T, jnp.asarray(2 * case.weights()[0])
    advance, weights = solver_peers.optimistix_bfgs(jax_peer.flat_functions(case)[0], first)

    def predict(points):
        return (1 - x**2) * t * jax_peer.network(layers(case.architecture, weights()), "tanh", points)[:, 0] - np.sin(
            np.pi * x
        ) * (1 - t)

    _show("optimistix BFGS", [race.peer(partial(advance, 100), predict, limit)], ours, limit)
    for method, chunk in (("SS-Broyden", 50), ("ENG", 3)):
        _show(f"ScimBa {method}", [race.peer(*scimba_peer.contender(case, method, 0, chunk), limit)], ours, limit)
    print(
        f"\npinnsweep passes 1e-6 after {marks.get(1e-6, [np.inf])[0]:.0f} s, "
        f"and ends at {error:.1e} after {run.state['seconds'][0]:.0f} s"
    )


def main():
    poisson()
    burgers()
