"""Fits Legendre series to the terms of a problem's loss, at one degree and one load."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.polynomial import exact_for
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Region
from pinnsweep.objective.balance import balanced
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points, points_at
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in
from pinnsweep.problem.unknowns import in_weights, unknowns_in
from pinnsweep.reference.polynomial.basis import Basis
from pinnsweep.reference.refinement import Budget
from pinnsweep.solution.chunks import chunks

FIRMNESS = 100
"""On the conditions' squares. Their residual passes straight into the error, where an equation's is smoothed."""
RIDGE = 1e-14
"""The least damping. Some polynomials all but vanish on a shape, and must not be amplified."""
_MOST_STEPS, _CHUNK = 40, 512


class Scaled:
    """The loss at one load, in outputs of size one. Each unknown constant's weight follows as an output of degree 0."""

    def __init__(self, problem: Problem, load: float) -> None:
        self.problem, self.load, self.terms = problem, load, loss_terms(problem, problem.domain)
        balance = balanced(problem, self.terms, problem.domain, None, load)
        count = len(problem.unknowns)
        self.shift, self.gain = (
            np.append(balance.scaling.shift, [0.0] * count),
            np.append(balance.scaling.gain, [1.0] * count),
        )
        self.weights = [w * (FIRMNESS if t.role != "equation" else 1) for t, w in zip(self.terms, balance.weights)]
        self.regions = [term.where(load, *problem.formulas) for term in self.terms]


class _Rows:
    """One expression at some points, as a function of the coefficients [outputs, basis]."""

    def __init__(self, expression: sp.Expr, rule: Rule, basis: Basis, load: float, pool: float = 0.0) -> None:
        """With `pool`, it has one row: its mean, times that."""
        self.expression, self.points, self.load, self.pool = in_weights(expression), rule.points, load, pool
        self.roots = pool * rule.weights if pool else rule.weights**0.5
        self.jets, self.unknowns = jets_in(expression), unknowns_in(expression)
        self.bases = [basis.at(points_at(jet.place, self.points, load), jet.orders) for jet in self.jets]

    def _gathered(self, rows: np.ndarray) -> np.ndarray:
        return rows.sum(axis=1, keepdims=True) if self.pool else rows

    def _pointwise(self, coefficients: np.ndarray, outputs: int, *more: sp.Expr) -> np.ndarray:
        state = {jet.symbol: each.series(coefficients[jet.component]) for jet, each in zip(self.jets, self.bases)}
        state |= {each.weight: coefficients[outputs + each.place, 0] for each in self.unknowns}
        return on_points([self.expression, *more], self.points, self.load, state) * self.roots

    def values(self, coefficients: np.ndarray, outputs: int) -> np.ndarray:
        return self._gathered(self._pointwise(coefficients, outputs))

    def linearised(self, coefficients: np.ndarray, slopes: list[sp.Expr], loss: Scaled) -> np.ndarray:
        """[unknowns + 1, rows]: the slopes by the coefficients in units of the gains, then the values."""
        found, outputs = np.zeros((coefficients.size + 1, len(self.points))), loss.problem.outputs
        found[-1], *factors = self._pointwise(coefficients, outputs, *slopes)
        by_output = found[:-1].reshape(*coefficients.shape, -1)
        for jet, basis, factor in zip(self.jets, self.bases, factors):
            by_output[jet.component] += basis.matrix(factor * loss.gain[jet.component])
        for unknown, factor in zip(self.unknowns, factors[len(self.jets) :]):
            by_output[outputs + unknown.place, 0] = factor
        return self._gathered(found)


def _slopes(expression: sp.Expr) -> list[sp.Expr]:
    variables = [jet.symbol for jet in jets_in(expression)] + [each.weight for each in unknowns_in(expression)]
    return [partial(in_weights(expression), each) for each in variables]


def _collocation(region: Region, basis: Basis) -> Rule:
    """A few times as many points as there are polynomials that differ on the region."""
    if region.solid is None and region.dimensions < 3:
        return exact_for(region, 2 * (2 * basis.degree // 3) + 6)  # An even count leaves out the middle.
    if region.dimensions > 3:
        distinct = region.pieces * math.comb(basis.degree + region.dimensions, basis.degree)
        return region.sample("sobol", max(3 * min(basis.size, 3 * distinct), 256), np.random.default_rng(0))
    # Around a closed wall, a polynomial has twice as many zeros as along a line.
    rounds = 8 * region.pieces if region.edge else 4 if region.dimensions < 3 else 1.5
    return region.sample("gauss", round(rounds * (basis.degree + 3) ** region.dimensions), np.random.default_rng(0))


class Fit(NamedTuple):
    coefficients: np.ndarray
    misses: np.ndarray
    """Per term, its weighted root mean square, on the fit's points or on others if that is larger."""
    sensitivity: np.ndarray
    """Per field, the most that a residual of size 1 can change it, in root mean square."""


class Fitter:
    def __init__(self, loss: Scaled, basis: Basis, budget: Budget) -> None:
        self.loss, self.basis, self.budget = loss, basis, budget
        self.rules = [_collocation(region, basis) for region in loss.regions]
        self.slopes = [_slopes(term.expression) for term in loss.terms]
        unknowns, counts = basis.size * len(loss.gain), np.array([len(rule.points) for rule in self.rules])
        entries = basis.size * counts @ [len(each) for each in self.slopes]
        self.seconds = 0.0005 * len(counts) + 5e-9 * entries + 6e-11 * counts.sum() * unknowns**2
        """Of one step."""
        budget.spend(self.seconds + 0.003 * len(counts) + 2e-8 * entries)
        self.rows = [list(self._chunks(i, rule)) for i, rule in enumerate(self.rules)]

    def _chunks(self, index: int, rule: Rule) -> Iterator[_Rows]:
        loss, term, weights = self.loss, self.loss.terms[index], self.loss.weights[index] * rule.weights
        if term.role == "constraint":
            yield _Rows(term.expression, rule, self.basis, loss.load, loss.weights[index] ** 0.5)
            return
        for part in chunks(len(weights), _CHUNK):
            yield _Rows(term.expression, Rule(rule.points[part], weights[part]), self.basis, loss.load)

    def _size(self, parts: Iterable[_Rows], coefficients: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            squares = (np.sum(rows.values(coefficients, self.loss.problem.outputs) ** 2) for rows in parts)
            return float(np.sqrt(sum(squares)))

    def residual(self, coefficients: np.ndarray) -> float:
        """Infinite where the formulas have no value."""
        size = self._size([rows for own in self.rows for rows in own], coefficients)
        return size if np.isfinite(size) else np.inf

    def fitted(self, coefficients: np.ndarray) -> Fit:
        """By Levenberg and Marquardt's steps, undamped while they do as well as predicted."""
        from scipy.linalg import solve_triangular

        residual, damping = self.residual(coefficients), RIDGE
        for count in range(_MOST_STEPS):
            self.budget.spend(self.seconds if count else 0)
            triangle = self._triangle(coefficients)
            while True:
                damped = _damped(triangle, damping)
                step = solve_triangular(damped[:-1, :-1], -damped[:-1, -1], check_finite=False)
                trial = coefficients + self.loss.gain[:, None] * step.reshape(coefficients.shape)
                found, predicted = self.residual(trial), float(np.linalg.norm(triangle @ np.append(step, 1)))
                if found < residual or predicted > 0.99 * residual or residual < 1e-9 or not np.isfinite(predicted):
                    break
                damping = max(10 * damping, 1e-5 * min(residual, 1))
                self.budget.spend(self.seconds / 5)
            is_as_predicted = damping == RIDGE and abs(found - predicted) < 0.01 * found + 1e-13
            is_done = is_as_predicted or not found < 0.999 * residual
            coefficients, residual = (trial, found) if found < residual else (coefficients, residual)
            if is_done:
                break
            damping = damping / 10 if damping > 1e-5 * min(residual, 1) else RIDGE
        unseen = [
            region.quadrature(-1) if term.role == "constraint" else region.survey(2 * len(rule.points))
            for term, region, rule in zip(self.loss.terms, self.loss.regions, self.rules)
        ]
        elsewhere = [self._size(self._chunks(i, rule), coefficients) for i, rule in enumerate(unseen)]
        misses = np.maximum(elsewhere, [self._size(own, coefficients) for own in self.rows])
        return Fit(coefficients, misses, self._sensitivity(coefficients, _damped(triangle, RIDGE)[:-1, :-1]))

    def _triangle(self, coefficients: np.ndarray) -> np.ndarray:
        """R of the Jacobian's QR factors, with the residual as a last column. Normal equations lose half the digits."""
        from scipy.linalg.lapack import dtpqrt

        triangle = np.zeros((coefficients.size + 1,) * 2, order="F")
        for own, slopes in zip(self.rows, self.slopes):
            for rows in own:
                block = rows.linearised(coefficients, slopes, self.loss).T
                triangle = dtpqrt(0, min(len(triangle), 64), triangle, block, overwrite_a=1, overwrite_b=1)[0]
        return triangle

    def _sensitivity(self, coefficients: np.ndarray, triangle: np.ndarray) -> np.ndarray:
        """The norm of the map from the residual to each field, by power iteration."""
        from scipy.linalg import solve_triangular

        problem, load, found = self.loss.problem, self.loss.load, []
        rule, triangle = problem.pieces_of(problem.domain, load).survey(1024), np.asfortranarray(triangle)
        for formula in problem.ansatz.values():
            effects = _Rows(formula, rule, self.basis, load).linearised(coefficients, _slopes(formula), self.loss)
            change = np.random.default_rng(0).normal(size=len(rule.points))
            for _ in range(8):
                residual = solve_triangular(triangle, effects[:-1] @ change, trans="T", check_finite=False)
                residual /= np.linalg.norm(residual) or 1
                change = solve_triangular(triangle, residual, check_finite=False) @ effects[:-1]
            found.append(np.linalg.norm(change))
        return np.array(found)


def _damped(triangle: np.ndarray, damping: float) -> np.ndarray:
    from scipy.linalg.lapack import dtpqrt

    diagonal = damping * np.append(np.maximum(np.linalg.norm(triangle[:, :-1], axis=0), 1), 0)
    return dtpqrt(len(triangle), min(len(triangle), 32), triangle, np.diag(diagonal).T, overwrite_b=1)[0]
