"""The catch-all: polynomials of rising degree, fitted to the equations and conditions as they are written.

Two degrees may agree and both be wrong, by symmetry or where a corner stalls the fit. So the error is taken to be the
residual, times the most that a residual can change the fields. That factor levels off with the degree only if the
problem has one solution, which depends stably on its data.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np

from pinnsweep.geometry.region import Region
from pinnsweep.objective.balance import field_scales
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import OUTPUT, plain_jet
from pinnsweep.records.estimate import Estimate
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Unsuited, packed
from pinnsweep.reference.network import first_guess
from pinnsweep.reference.polynomial.basis import Basis, Polynomial
from pinnsweep.reference.polynomial.gauss_newton import Fit, Fitter, Scaled
from pinnsweep.reference.polynomial.walls import require_conditions_on_walls
from pinnsweep.reference.refinement import Budget, Exhausted, Refined
from pinnsweep.solution.network import Network
from pinnsweep.solution.norms import norm

log = logging.getLogger("pinnsweep")
MOST_DEGREE, MOST_UNKNOWNS = 400, 3200
MARGIN, STALLED_MARGIN = 2, 10
"""The sensitivity is that among polynomials. At a singular corner, the true one was up to three times that."""
WORST_ERROR = 1e-2
"""Past this, a network may well do better."""
MOST_CONDITION = 1e8
"""Beyond it, rounding hides whether there are other solutions."""
MOST_GROWTH = 0.2
"""Of the sensitivity's logarithm, per degree."""
_THOROUGH_DEGREE, _THOROUGH_SIZE = 48, 250
"""A simple solution is found early, and the others show only with so high a degree, or so many polynomials."""


class LeastSquares(Polynomial, Refined):
    """Its arrays also hold each term's `misses` and each field's `sensitivity`, by load."""

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        if problem.energies:
            raise Unsuited("it needs `equations`")
        for interface in problem.interfaces:
            if interface.order <= problem.structure.orders.max():
                raise Unsuited(f"it needs formulas that do not jump, and {interface.key} does")
        if len(_degrees(problem)) < 3:
            raise Unsuited("it needs fewer fields or coordinates")
        if problem.data:
            raise Unsuited("it needs all equations and conditions, and no data in their place")
        if problem.dimensions > 1 or problem.domain.solid:
            require_conditions_on_walls(problem)

    @classmethod
    def levels(cls, problem: Problem, budget: Budget) -> Iterator[Self]:
        losses, last, residual = [Scaled(problem, load) for load in problem.loads], None, np.inf
        guess = first_guess(problem) if problem.unknowns else None
        for degree in _degrees(problem):
            basis, fits = Basis(problem.domain, degree, is_total=True), list[Fit]()
            for step, loss in enumerate(losses):
                starts = [fit.coefficients for fit in fits[-1:]]
                if guess:  # Of an eigenproblem's solutions, only it knows the one that the start selects.
                    starts = [_projected(guess, basis)]
                elif last:
                    starts.append(np.zeros((problem.outputs, basis.size)))
                    starts[-1][:, basis.powers.sum(axis=1) <= last.basis.degree] = last.arrays["coefficients"][step]
                fits.append(_fitted(Fitter(loss, basis, budget), starts))
            arrays = {name: np.array(each) for name, each in zip(Fit._fields, zip(*fits))}
            residuals = np.linalg.norm(arrays["misses"], axis=1)
            margin, residual = STALLED_MARGIN if residuals.max() > residual / 2 else MARGIN, residuals.max()
            floor = margin * (residuals[:, None] * arrays["sensitivity"]).max(axis=0)
            if guess:
                weights = fits[0].coefficients[problem.outputs :, 0]
                arrays["estimates"] = packed(
                    {n: Estimate(k.value(w), np.nan) for (n, k), w in zip(problem.unknowns.items(), weights)}
                )
            last = cls(problem, arrays | {"degree": np.array([degree]), "floor": floor})
            last.description = f"a least-squares fit of polynomials of degree {degree}"
            yield last

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        """The highest degree, whose view of the sensitivity is the best, even where a lower one claims less error."""
        cls.check(problem, [])
        budget, found = Budget(cls.seconds), list[Self]()
        with suppress(Exhausted):
            for solution in cls.levels(problem, budget):
                found.append(solution)
                log.info("%s: within %.2g, after work of %.2g s", solution.description, solution.error, budget.spent)
                if _is_enough(found, goal, budget.spent):
                    break
        if len(found) < 3:
            raise Unsuited("it is too large to be fitted at three degrees, from which its error would show")
        if not _is_stable(found):
            raise Unsuited("it needs one solution that depends stably on the data; is a condition missing?")
        cruder, best = found[-2:]
        if not best.error <= WORST_ERROR:
            worst = loss_terms(problem, problem.domain)[best.arrays["misses"].max(axis=0).argmax()]
            raise Unsuited(
                f"its polynomials of degree {best.basis.degree} still miss {problem.quoted(worst.key)}: "
                "the solution is not smooth enough, or there is none"
            )
        # The gap shows where the error is largest.
        return best.checked_by(cruder, best.error / cruder.error if best.error < cruder.error else 1)

    @cached_property
    def condition(self) -> np.ndarray:
        """Per load, the worst field's sensitivity over its natural size."""
        sizes = [field_scales(self.problem, load).sizes for load in self.problem.loads]
        return np.max(self.arrays["sensitivity"] / sizes, axis=1)

    @cached_property
    def error(self) -> float:
        """Over the variation of the worst field, unless that is as good as constant."""
        _, weights, values = self._overview
        variation = norm(values - (values @ weights)[:, None], weights)
        return float(np.max(self.arrays["floor"] / np.maximum(variation, 1e-3 * field_scales(self.problem).sizes)))


def _degrees(problem: Problem) -> list[int]:
    """Each with half as many polynomials again as the last."""
    found, size = [], 0
    for degree in range(max(2, problem.structure.orders.max()), MOST_DEGREE):
        if (
            1.5 * size
            <= (count := math.comb(degree + problem.dimensions, degree))
            <= MOST_UNKNOWNS / (problem.outputs + len(problem.unknowns))
        ):
            found.append(degree)
            size = count
    return found


def _projected(network: Network, basis: Basis) -> np.ndarray:
    """The polynomials nearest to its outputs, and its constants' weights."""
    problem = network.problem
    points, weights = problem.domain.sample("gauss", 4 * basis.size, np.random.default_rng(0))
    outputs = [plain_jet(OUTPUT, i, problem.dimensions).symbol for i in range(problem.outputs)]
    matrix = basis.at(points, (0,) * problem.dimensions).matrix(weights**0.5)
    series = np.linalg.lstsq(matrix.T, (network.evaluate(outputs, points, 0.0) * weights**0.5).T, 1e-10)[0].T
    return np.vstack([series, np.outer(network.weights[0, : len(problem.unknowns)], np.eye(1, basis.size))])


def _fitted(fitter: Fitter, starts: list[np.ndarray]) -> Fit:
    """From the best of the neighbouring solutions, or else from constants."""
    loss = fitter.loss
    constants = [np.outer(each, np.eye(1, fitter.basis.size)) for each in (loss.shift, loss.shift + loss.gain)]
    for start in (*sorted(starts, key=fitter.residual), *constants):
        if np.isfinite(fitter.residual(start)):
            return fitter.fitted(start)
    raise Unsuited("it needs formulas that have values where the fields are constant")


def _is_enough(levels: Sequence[LeastSquares], goal: float, spent: float) -> bool:
    old, new = levels[-3:][0], levels[-1]
    if len(levels) < 3 or (new.basis.degree < _THOROUGH_DEGREE and new.basis.size < _THOROUGH_SIZE):
        return False
    if not new.condition.max() < MOST_CONDITION:
        return True
    is_slow = not new.error < old.error / 4
    if not new.error < goal:
        return is_slow and spent > new.cheap_seconds
    is_worth_more = spent < new.cheap_seconds / 2 and not is_slow and new.error > 1e-4 * goal
    return _is_stable(levels) and _resolves_modes(new) and not is_worth_more


def _is_stable(levels: Sequence[LeastSquares]) -> bool:
    old, new = levels[-3], levels[-1]
    low, high = old.basis.degree, new.basis.degree
    # In many coordinates, even the smoothest mode takes a high degree to show in full.
    growth = max(np.exp(min(MOST_GROWTH * (high - low), 4)), (high / low) ** 2)
    return bool(np.all(new.condition < np.minimum(MOST_CONDITION, growth * old.condition)))


def _resolves_modes(solution: LeastSquares) -> bool:
    """Whether a resonance would show. Its mode may be far wavier than the solution found, which may be zero."""
    problem, time = solution.problem, solution.problem.structure.time
    phases = np.delete(field_scales(problem).wavenumbers * problem.domain.lengths, [time.axis] if time else [])
    return bool(solution.basis.degree >= phases.max(initial=0))
