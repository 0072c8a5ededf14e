"""A loss that fits the fields to known values."""

import numpy as np

from pinnsweep.geometry.quadrature import Rule
from pinnsweep.objective.forms import Form
from pinnsweep.objective.moved_faces import of_reference
from pinnsweep.objective.parts import Points, pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.functions import number
from pinnsweep.problem.model import Problem


def misfit(
    problem: Problem, scaling: Scaling, rule: Rule, load: float, values: np.ndarray, sizes: np.ndarray
) -> tuple[Form, Points]:
    """The sum of the fields' mean square distances from `values` [fields, n], each over its size."""
    distances = [
        number(1 / size) * (with_fields(field, problem.ansatz) - of_reference(field))
        for field, size in zip(problem.field_symbols, sizes)
    ]
    form, part = pointwise(distances, scaling)
    return form, part.located(rule.points, rule.weights[None], load, lambda jet, *_: values[jet.component])
