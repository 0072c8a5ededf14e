"""Expressions in the fields, at fixed points, for any weights of one architecture."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.forward import ForwardPass
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Part, pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.evaluate import Library, evaluate, points_at
from pinnsweep.problem.functions import numpy_function
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import LOAD, coordinate
from pinnsweep.solution.chunks import chunks

_PREPARING = threading.Lock()
"""So that one thread derives a form, and not each of them."""


@lru_cache(maxsize=1024)
def _compiled(
    problem: Problem, architecture: Architecture, scaling: Scaling, expressions: tuple[sp.Expr, ...]
) -> tuple[Form, Part, ForwardPass]:
    form, part = _form(problem, scaling, expressions)
    return form, part, ForwardPass(architecture, form)


@lru_cache(maxsize=64)
def _form(problem: Problem, scaling: Scaling, expressions: tuple[sp.Expr, ...]) -> tuple[Form, Part]:
    """Networks of all widths share it."""
    in_outputs = [with_fields(expression, problem.ansatz) for expression in expressions]
    return pointwise(in_outputs, scaling)


@cache
def _symbols(dimensions: int) -> list[sp.Symbol]:
    return [*map(coordinate, range(dimensions)), LOAD]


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
        library: Library = numpy_function,
    ) -> None:
        with _PREPARING:
            self._form, self._part, self._pass = _compiled(problem, architecture, scaling, tuple(expressions))
        self._count, self._load, self._library = len(points), np.float64(load), library
        with np.errstate(all="ignore"):
            self._chunks = [(some, *self._data(points[some])) for some in chunks(len(points))]

    def _data(self, points: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """The network's inputs, and the columns. A constant column is a single number."""
        part, inputs = self._part, self._pass.blank(len(points))
        for place, rows in zip(part.places, inputs[..., : len(points)]):
            there = points_at(place, points, self._load)
            for row, column, centre, radius in zip(rows, there.T, part.scaling.centre, part.scaling.radius):
                np.subtract(column, centre, out=row)
                row /= radius
            for row, feature in zip(rows[points.shape[1] :], self._at(part.features, there)):
                row[:] = feature
        return inputs, [np.asarray(each) for each in self._at(part.columns, points)]

    def _at(self, formulas: list[sp.Expr], points: np.ndarray) -> list[np.ndarray]:
        return evaluate(formulas, dict(zip(_symbols(points.shape[1]), (*points.T, self._load))), self._library)

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """[expressions, points]"""
        form = self._form
        values = np.empty((len(form.values), self._count))
        with np.errstate(all="ignore"):
            for some, inputs, columns in self._chunks:
                rows = values[:, some]
                known = dict(zip(form.symbols, [*self._pass(inputs, weights)[:, : rows.shape[1]], *columns]))
                for row, value in zip(rows, evaluate(form.values, known, self._library)):
                    row[:] = value
        return values
