"""Refuses a loss that training could not compute."""

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Region
from pinnsweep.objective.forms import make_form
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem


def require_finite(problem: Problem) -> None:
    """Coefficients and data must have a value wherever training may look."""
    for term in loss_terms(problem, problem.domain):
        form, columns = make_form([term.expression], term.sites, False)
        random = np.random.default_rng(0)
        for load in loads_for(columns, problem.loads):
            points = cut(Region(problem.domain).at(term.sites[0]), [term.expression], load).probes()
            values = on_points(columns, points, load)
            # Beside a face, a singular coefficient may overflow; no training point comes so close.
            low, high = np.array(problem.domain).T
            at_face = (np.minimum(points - low, high - points) < 1e-4 * (high - low)) & np.isnan(
                np.array(term.sites[0], float)
            )
            bad = (np.isnan(values) | (np.isinf(values) & ~at_face.any(axis=1))).any(axis=0)
            if bad.any() and switch_tests(form.values):  # Such a value may stand in a branch that is not taken.
                state = {jet.symbol: random.uniform(0.5, 1) for jet in term.unknowns}
                for sign in (1, -1):
                    signed = {symbol: np.float64(sign * value) for symbol, value in state.items()}
                    bad &= ~np.isfinite(on_points([term.expression], points, load, signed)[0])
            if bad.any():
                place = problem.place_name(points[np.argmax(bad)])
                raise InputError(f"{term.key}: it has no finite value at {place}{problem.load_phrase(load)}")
