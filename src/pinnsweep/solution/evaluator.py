"""Expressions in the fields, at fixed points, for any weights of one architecture."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Part, pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.model import Problem

CHUNK = 2**18
"""Points per engine, which bounds the memory that their formulas take on the way."""


@lru_cache(maxsize=64)
def _form(problem: Problem, scaling: Scaling, expressions: tuple[sp.Expr, ...]) -> tuple[Form, Part]:
    in_outputs = [with_fields(expression, problem.ansatz) for expression in expressions]
    return pointwise(in_outputs, scaling)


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
        self._count = len(expressions)
        self._engines = [
            KernelEngine(architecture, [form], [[part.located(some, np.ones((1, len(some))), load)]], "float64")
            for some in (points[start : start + CHUNK] for start in range(0, len(points), CHUNK))
        ]

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """[expressions, points]"""
        return np.hstack([np.zeros((self._count, 0)), *(engine.values(0, weights) for engine in self._engines)])
