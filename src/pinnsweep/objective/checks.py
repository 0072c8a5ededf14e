"""Refuses a loss that training could not compute."""

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.objective.forms import make_form
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import places_in


def require_finite(problem: Problem) -> None:
    """Coefficients and data must have a value wherever training may look."""
    for term in (term for term in loss_terms(problem, problem.domain) if term.role != "data"):
        form, columns = make_form([term.expression], places_in(term.expression), False)
        for load in loads_for(columns, problem.loads):
            points = term.where(load).probes()
            values = on_points(columns, points, load)
            # Beside the boundary, a singular coefficient may overflow; no training point comes so close.
            bad = np.isnan(values).any(axis=0)
            for i in np.flatnonzero(np.isinf(values).any(axis=0)):
                steps = 1e-4 * np.diag(problem.domain.lengths)[term.bare_region(problem.domain, load).axes]
                bad[i] |= problem.domain.contains(points[i] + np.vstack([steps, -steps])).all()
            if bad.any() and switch_tests(form.values):  # Such a value may stand in a branch that is not taken.
                for sign in (1, -1):
                    signed = {symbol: sign * value for symbol, value in arbitrary(term.unknowns).items()}
                    bad &= ~np.isfinite(on_points([term.expression], points, load, signed)[0])
            if bad.any():
                place = problem.place_name(points[np.argmax(bad)])
                raise InputError(f"{term.key}: it has no finite value at {place}{problem.load_phrase(load)}")
