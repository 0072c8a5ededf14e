"""The sizes of a residual and of its slopes, for outputs of a guessed size."""

import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from pinnsweep.objective.materials import flattening
from pinnsweep.objective.terms import ReferenceValues, Term, reference_jets
from pinnsweep.problem.calculus import derivative, partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.measurements import Series
from pinnsweep.problem.model import Problem
from pinnsweep.problem.rounding import rounded_on_points
from pinnsweep.problem.statement import Surface
from pinnsweep.problem.symbols import LOAD, jets_in, nodes


class Probe:
    """One residual, looked at on fixed points in each of its pieces."""

    def __init__(self, problem: Problem, term: Term, loads: Sequence[float], reference: ReferenceValues | None) -> None:
        """At the first of `loads` at which its region is there: an interface may move out."""
        load = next(load for load in loads if not term.bare_region(term.training, load).is_empty)
        self.term, self.load, self.jets, region = term, load, term.unknowns, term.where(load)
        self.axes = [] if isinstance(term.on, Surface | Series) else region.axes
        self.points, self.weights = region.survey()
        self.slopes = [partial(term.expression, jet.symbol) / flattening(problem, jet, load) for jet in self.jets]
        self.denominators = [n.base for n in nodes(self.slopes) if n.is_Pow and n.exp <= -1 and jets_in(n.base)]
        self.data = reference_jets(term.expression, self.points, load, reference)
        inside = reference_jets(term.expression, term.training.survey(64).points, load, reference, anywhere=True)
        for symbol, values in self.data.items():  # A reference's rounding on a face prescribes no size.
            self.data[symbol] = np.where(np.abs(values) > 1e-11 * np.nanmax(np.abs(inside[symbol])), values, 0)
        if isinstance(series := term.on, Series):
            some = slice(None, None, math.ceil(len(series.values) / 4096))
            self.points, self.data = series.points[some], {series.symbol: series.values[some]}
            self.weights = np.full(len(self.points), 1 / len(self.points))

    def rms(self, values: np.ndarray) -> float:
        if not (finite := np.isfinite(values)).any():
            return 0.0
        # Clipped, so that a singular coefficient such as 1/x does not set the scale.
        squares = values[finite] ** 2
        clipped = np.minimum(squares, np.quantile(squares, 0.99) or np.inf)
        return float(np.sqrt(np.average(clipped, weights=self.weights[finite])))

    def _state(self, shift: np.ndarray, sway: np.ndarray | None = None) -> dict[sp.Symbol, np.ndarray]:
        noise = np.random.default_rng(1).uniform(-1, 1, (len(self.jets), len(self.points)))
        noise *= 0 if sway is None else sway[:, None]
        return {
            j.symbol: (0 if any(j.orders) else shift[j.component]) + n for j, n in zip(self.jets, noise)
        } | self.data

    def at(self, expressions: list[sp.Expr], shift: np.ndarray, sway: np.ndarray | None = None) -> np.ndarray:
        """Values where each output is its `shift`, give or take `sway` per jet."""
        return on_points(expressions, self.points, self.load, self._state(shift, sway))

    def drives(self, expressions: list[sp.Expr], shift: np.ndarray) -> np.ndarray:
        """The size of each where the outputs rest at `shift`, with mere rounding taken for 0."""
        found = rounded_on_points(expressions, self.points, self.load, self._state(shift))
        return np.array([self.rms(row) for row in np.where(found.is_zero, 0, found.value)])

    def rates(self, wavenumbers: np.ndarray) -> np.ndarray:
        return np.array([np.prod(wavenumbers**jet.orders) for jet in self.jets])

    def responses(self, shift: np.ndarray, gain: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
        """Per jet: the residual's change when that jet's output changes by one unit."""
        rates = self.rates(wavenumbers)
        sway = rates * gain[[jet.component for jet in self.jets]]
        slopes = self.at(self.slopes, shift, sway)
        if self.denominators and not (near := self._near_a_pole(shift, sway)).all():
            slopes[:, near] = np.nan
        return np.array([self.rms(slope) for slope in slopes]) * rates

    def _near_a_pole(self, shift: np.ndarray, sway: np.ndarray) -> np.ndarray:
        """Where a denominator is smaller than at rest. A solution keeps clear of its zero, and a guess does not."""
        rest, swayed = (np.abs(self.at(self.denominators, shift, each)) for each in (None, sway))
        return (swayed < np.where(rest > 0, rest, np.median(swayed, axis=1, keepdims=True))).any(axis=0)

    def per_output(self, values: np.ndarray, outputs: int) -> np.ndarray:
        return np.sqrt(np.bincount([jet.component for jet in self.jets], values**2, outputs))

    def resting_values(self, output: int, shift: np.ndarray) -> np.ndarray:
        """The constants at which the output would meet this residual, at each point where it has a say."""
        slope = sp.Add(*(s for j, s in zip(self.jets, self.slopes) if j.component == output and not any(j.orders)))
        if jets_in(slope) or derivative(slope, lambda s: 0 if s == LOAD else sp.Symbol(f"d{s}"), strict=False) != 0:
            return np.zeros(0)
        offset, slope = self.at([self.term.expression, slope], shift)
        with np.errstate(all="ignore"):
            values = shift[output] - offset / slope
        return values[np.isfinite(values)]
