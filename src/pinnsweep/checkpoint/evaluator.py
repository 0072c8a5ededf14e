"""Expressions in the fields, at fixed points, for any weights of one architecture."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.objective.forms import Form
from pinnsweep.objective.loss import Part, located, pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import on_site, sites_in


@lru_cache(maxsize=64)
def _form(problem: Problem, scaling: Scaling, expressions: tuple[sp.Expr, ...]) -> tuple[Form, Part]:
    in_outputs = [with_fields(expression, problem.ansatz) for expression in expressions]
    return pointwise(in_outputs, sites_in(*expressions) or ((None,) * problem.dimensions,), scaling)


class Evaluator:
    """Always in float64 on the CPU, whatever trained the weights."""

    def __init__(
        self,
        problem: Problem,
        architecture: Architecture,
        scaling: Scaling,
        expressions: Sequence[sp.Expr],
        points: np.ndarray,
        load: float,
    ) -> None:
        form, part = _form(problem, scaling, tuple(expressions))
        data = located(part, [on_site(points, site) for site in part.sites], np.ones((1, len(points))), scaling, load)
        self._engine = KernelEngine(architecture, [form], [[data]], "float64")

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """[expressions, points]"""
        return self._engine.values(0, weights)
