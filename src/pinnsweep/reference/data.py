"""A user's data. Errors are taken at its own points."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box, distance_outside, jets_in, on_site
from pinnsweep.reference.base import Reference, relative_norms
from pinnsweep.reference.substitution import quoted
from pinnsweep.reference.tables import read_columns


class Data(Reference):
    has_derivatives = False

    @classmethod
    def check(cls, problem: Problem, boxes: Sequence[Box]) -> None:
        if problem.load_name:
            raise InputError("reference.file: a file holds one solution, and `load` asks for several")
        points, values = cls.solve(problem).own_points()
        _require_conditions(problem, points, values)
        for box in boxes:
            if not (distance_outside(points, box) == 0).any():
                raise InputError(
                    f"reference.file: none of its points lies in the training domain {list(map(list, box))}"
                )

    @classmethod
    def solve(cls, problem: Problem) -> Self:
        options, names = problem.source["reference"], [*problem.coordinates, *problem.fields]
        path, renamed = Path(options["file"]), options.get("columns", {})
        for name in renamed.keys() - set(names):
            raise InputError(f"reference.columns: '{name}' is no coordinate or field; {suggestion(name, names)}")
        labels, count = [renamed.get(name, name) for name in names], problem.dimensions
        with under(f"reference.file: {path}"):
            axes = [renamed.get(name, name) for name in options.get("axes", ())]
            table = read_columns(path, labels[:count], labels[count:], axes)
            _require_cover(problem, table[:count])
        table = np.unique(table, axis=1)  # The order of the rows must not matter, nor a repeated one.
        low, high = np.array(problem.domain).T
        inside = np.all(np.abs(table[:count].T - (low + high) / 2) <= (0.5 + 1e-6) * (high - low), axis=1)
        values = table[count:, inside]
        reference = cls(problem, {"points": np.clip(table[:count, inside].T, low, high), "values": values})
        errors = np.array([_rounding(row) for row in values])
        if "error" in options:
            errors = np.ones_like(values) * options["error"] * np.sqrt(np.mean(values**2, axis=1, keepdims=True))
        relative = float(relative_norms(errors, values).max())
        reference.accuracy = {"relative": relative, "absolute": float(errors.max()), "curves": 1.0}
        reference.description = f"the {values.shape[1]} points of {path.name}"
        return reference

    def own_points(self) -> tuple[np.ndarray, np.ndarray]:
        return self.arrays["points"], self.arrays["values"]

    @classmethod
    def known_quantities(cls, problem: Problem) -> list[str]:
        return []

    def fields(self, points: np.ndarray, load: float) -> np.ndarray:
        """Interpolated: for pictures, and for the values on a face that `train_on` has moved."""
        return self._interpolant(points).T

    @cached_property
    def _interpolant(self) -> Any:
        from scipy.interpolate import RBFInterpolator, RegularGridInterpolator

        points, first = np.unique(self.arrays["points"], axis=0, return_index=True)
        values, axes = self.arrays["values"].T[first], [np.unique(column) for column in points.T]
        if np.prod([float(len(axis)) for axis in axes]) == len(points):
            method = "cubic" if min(map(len, axes)) > 3 else "linear"
            grid = values.reshape(*map(len, axes), -1)
            return RegularGridInterpolator(axes, grid, method, bounds_error=False, fill_value=None)
        lengths = np.diff(self.problem.domain)[:, 0]
        scattered = RBFInterpolator(
            points / lengths, values, neighbors=min(len(points), 40), kernel="cubic", smoothing=1e-14
        )
        return lambda at: scattered(at / lengths)


def _require_conditions(problem: Problem, points: np.ndarray, values: np.ndarray) -> None:
    """Where the data lies on a face, it must roughly meet the conditions on values there. It may be noisy."""
    for key, expression in problem.conditions:
        jet, *more = jets_in(expression)
        on_face = np.all(np.abs(points - on_site(points, jet.site)) <= 1e-9 * np.diff(problem.domain)[:, 0], axis=1)
        if not more and not any(jet.orders) and on_face.any():
            own = {jet.symbol: values[jet.component, on_face]}
            miss, slope = on_points([expression, partial(expression, jet.symbol)], points[on_face], jets=own)
            if np.abs(miss).mean() > 0.2 * np.abs(slope).mean() * np.ptp(values[jet.component]) > 0:
                raise InputError(f"reference.file: it contradicts {quoted(problem, key)}, by {np.abs(miss).max():.3g}")


def _require_cover(problem: Problem, coordinates: np.ndarray) -> None:
    for name, (low, high), column in zip(problem.coordinates, problem.domain, coordinates):
        values = np.unique(column)
        # Cell centres and random points stop short of the ends, by about their spacing.
        gaps = np.diff(values[(values >= low) & (values <= high)])
        allowed = min(max(1.5 * gaps.max(initial=0), (high - low) / 100), (high - low) / 10)
        if values[0] > low + allowed or values[-1] < high - allowed or not len(gaps):
            raise InputError(
                f"it does not cover the domain: {name} runs from {values[0]:g} to {values[-1]:g}, "
                f"not from {low:g} to {high:g}"
            )


def _rounding(values: np.ndarray) -> np.ndarray:
    """Half a unit in the last digit that the values were written with."""
    exponents = np.floor(np.log10(np.where(values == 0, np.abs(values).max() or 1, np.abs(values))))
    finest = np.abs(values) * (2.0**-24 if np.array_equal(values, values.astype(np.float32)) else 2.0**-53)
    estimates = []
    for scale in (np.full_like(values, 10 ** (exponents.max() + 1)), 10 ** (exponents + 1)):
        # Written to a fixed number of decimals, or of significant digits.
        for digits in range(1, 14):
            units = values / scale * 10**digits
            if np.all(np.abs(units - np.round(units)) < 4e-16 * 10**digits):
                estimates.append(np.maximum(scale / 10**digits / 2, finest))
                break
    return min(estimates, key=np.max, default=finest)
