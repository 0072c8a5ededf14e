"""Refuses a loss that training could not compute."""

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.objective.forms import make_form
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import nodes, probe


def require_finite(problem: Problem) -> None:
    """Coefficients and data must have a value wherever training may look."""
    for term in loss_terms(problem, problem.domain):
        form, columns = make_form([term.expression], term.sites, False)
        points = probe(problem.domain, term.sites[0])
        for load in problem.loads:
            finite = np.isfinite(on_points(columns, points, load)).all(axis=0)
            # A branch that the fields choose may be there to avoid such a value.
            guarded = any(isinstance(node, Select) for node in nodes(form.values))
            if not finite.all() and not guarded:
                raise InputError(
                    f"{term.key}: it has no finite value at {problem.place_name(points[np.argmin(finite)])}"
                )
