"""An eigenfunction's sign is arbitrary. One rule chooses it for networks and references alike, so that they compare."""

from functools import lru_cache

import numpy as np

from pinnsweep.objective.network import layers
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in
from pinnsweep.solution.base import Solution
from pinnsweep.solution.network import Network


@lru_cache(maxsize=16)
def is_signless(problem: Problem) -> bool:
    """Whether a constraint sets its size, and the loss is the same for the fields' negatives."""
    if not problem.constraints or problem.data:
        return False
    random, load = np.random.default_rng(0), problem.loads[-1]
    points = problem.domain.survey(64).points
    terms, fields = [term.expression for term in loss_terms(problem, problem.domain)], list(problem.ansatz.values())
    state = {jet: random.uniform(0.5, 1, len(points)) for jet in jets_in(*terms, *fields)}
    own, flipped = (
        on_points(
            [*terms, *fields],
            points,
            load,
            {j.symbol: v * (sign if j.component < problem.field_outputs else 1) for j, v in state.items()},
        )
        for sign in (1, -1)
    )
    is_odd, is_even = (
        np.isclose(flipped, sign * own, rtol=1e-9, atol=0, equal_nan=True).all(axis=1) for sign in (-1, 1)
    )
    return bool((is_odd | is_even).all() and is_odd[len(terms) :].all())


def sign_of(solution: Solution, load: float) -> int:
    """Positive where the first field mostly is, by a weight that no symmetry cancels."""
    problem = solution.problem
    if not is_signless(problem):
        return 1
    points, weights = problem.domain.quadrature(-1)
    unit = (points - problem.domain.centre) / problem.domain.lengths
    tilt = np.exp(-unit @ (4 + np.sqrt(2 + np.arange(problem.dimensions))))
    return -1 if solution.fields(points, load)[0] @ (weights * tilt) < 0 else 1


def upright(network: Network) -> np.ndarray:
    """Its weights. Such a problem prescribes no level, so its outputs have no shift."""
    weights, outputs = network.weights.copy(), network.problem.field_outputs
    for own, load in zip(weights, network.problem.loads):
        if sign_of(network, load) < 0:
            for array in layers(network.architecture, own)[-1]:
                array[:outputs] *= -1
    return weights
