"""Least squares on a classical solver or a closed form. A network gives only the first guess."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.objective.estimation import ALIKE, emphases, estimates, variances
from pinnsweep.problem.model import Problem
from pinnsweep.records.estimate import Estimate
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.forward import AtConstants, forward, open_starts
from pinnsweep.reference.network import first_guess
from pinnsweep.training.attempts import BETTER, DOUBTFUL

log = logging.getLogger("pinnsweep")
MOST_STEPS, MOST_ROUNDS, BRIEF_STEPS = 20, 6, 100
STEP = 1e-5
"""Of a finite difference, as a share of the value."""
LAST_STEP = 1e-7
"""It ends the search. The slopes' own error leaves no better direction, and what is left after it is far smaller."""
FAR = 0.1
"""A guess that least squares moves by this share was no solution of the equations."""


class _Minimum(NamedTuple):
    variables: np.ndarray
    sizes: np.ndarray
    squares: np.ndarray
    """Each series' mean."""
    slopes: np.ndarray
    """Of the weighted misfits, by the variables over their sizes."""
    roots: np.ndarray
    """Of the misfits' weights."""

    def confirms(self, guess: np.ndarray, share: float) -> bool:
        return bool(self.squares.mean() <= DOUBTFUL and (np.abs(self.variables - guess) <= share * self.sizes).all())


class _Fit:
    """Its variables are the constants that `exact` leaves open, then the initial values that the problem does."""

    def __init__(self, problem: Problem, solve: Callable[[Problem], Reference]) -> None:
        self.problem, self.solve = problem, solve
        self.names = [name for name in problem.unknowns if name not in problem.true_values]
        self.unknowns = [problem.unknowns[name] for name in self.names]
        self.counts = [len(each.values) for each in problem.data]
        # Each solve is dear, and the search comes back to places. Only the misfits are small enough to keep them all.
        self._forward, self._misfits = lru_cache(maxsize=2)(self._solved), cache(self._missed)

    def _solved(self, *variables: float) -> Reference:
        return self.solve(forward(self.problem, self._constants(variables), variables[len(self.names) :]))

    def _constants(self, variables: Sequence[float]) -> dict[str, float]:
        return self.problem.true_values | dict(zip(self.names, variables))

    def solution(self, variables: Sequence[float], found: dict[str, Estimate] | None = None) -> AtConstants:
        values = self._constants(variables)
        known = {name: (found or {}).get(name, Estimate(values[name], 0.0)) for name in self.problem.unknowns}
        return AtConstants.of(self.problem, self._forward(*variables), known, variables[len(self.names) :])

    def _missed(self, *variables: float) -> np.ndarray:
        try:
            solution = self.solution(variables)
        except InputError as error:  # The search steps back.
            log.info("at %s: %s", variables, error)
            return np.full(sum(self.counts), np.nan)
        parts = [(solution.evaluate([s.expression], s.points, 0.0)[0] - s.values) / s.spread for s in self.problem.data]
        return np.concatenate(parts)

    def mean_squares(self, misfits: np.ndarray) -> np.ndarray:
        return np.array([np.mean(each**2) for each in np.split(misfits, np.cumsum(self.counts)[:-1])])

    def fits_at(self, variables: np.ndarray) -> bool:
        return bool(self.mean_squares(self._misfits(*variables.tolist())).mean() <= DOUBTFUL)

    def minimum(self, guess: np.ndarray, start_sizes: list[float], method: str = "dogbox") -> _Minimum | None:
        """The nearest, if the problem has a solution at `guess`.

        Nearby, `dogbox` is quicker, and takes constants that have no effect. From afar it creeps, unlike `trf`.
        """
        from scipy.optimize import least_squares

        own = [max(abs(value), 1e-3 * abs(each.start)) for value, each in zip(guess, self.unknowns)]
        sizes, series = np.array([each or 1 for each in (*own, *start_sizes)]), self.problem.data
        bounds = [(each.low, each.high) for each in self.unknowns] + [(-np.inf, np.inf)] * len(start_sizes)
        low, high = np.array(bounds).T
        if not np.isfinite(self._misfits(*guess.tolist())).all():
            return None
        # SciPy takes its first trust radius and its tolerance as shares of the start, which is therefore all ones.
        x, limits = np.ones(len(guess)), (1 + (low - guess) / sizes, 1 + (high - guess) / sizes)
        sloped_at = x

        def variables(x: np.ndarray) -> np.ndarray:
            return np.clip(guess + sizes * (x - 1), low, high)

        def misfits(x: np.ndarray) -> np.ndarray:
            return roots * self._misfits(*variables(x).tolist())

        def slopes(x: np.ndarray) -> np.ndarray:
            nonlocal sloped_at
            at = sloped_at = x if np.abs(x - sloped_at).max() > STEP else sloped_at  # Nearer, new ones are no better.
            steps = np.diag(np.where(at + STEP < limits[1], STEP, -STEP))
            return np.nan_to_num(np.column_stack([(misfits(at + step) - misfits(at)) / step.sum() for step in steps]))

        factors = emphases(series, self.mean_squares(self._misfits(*guess.tolist())))
        for _ in range(MOST_ROUNDS):
            roots = np.sqrt(np.repeat(factors, self.counts))
            with np.errstate(all="ignore"):
                result = least_squares(misfits, x, slopes, limits, method, 1e-10, LAST_STEP, None, max_nfev=MOST_STEPS)
            x, squares, before, method = result.x, self.mean_squares(result.fun / roots), factors, "dogbox"
            is_weighted = np.allclose(factors := emphases(series, squares), before, rtol=1e-3) or squares.max() < 1e-14
            if is_weighted and (result.success or squares.mean() > DOUBTFUL):  # A good fit is followed to its end.
                break
        return _Minimum(variables(x), sizes, squares, result.jac, roots)


def _guessed(fit: _Fit, steps: int | None = None) -> tuple[np.ndarray, list[float]]:
    """A network's variables, and the sizes of the initial values among them."""
    problem = fit.problem
    network, starts = first_guess(problem, steps), open_starts(problem) or []
    inside, first = problem.domain.survey().points, np.array([[problem.domain.interval(0)[0]]])
    initial = [network.jet(jet, first, 0.0)[0] for jet in starts]
    sizes = [np.abs(network.jet(jet, inside, 0.0)).max() for jet in starts]
    return np.array([network.constants(0.0)[name] for name in fit.names] + initial), sizes


def _best_minimum(fit: _Fit) -> _Minimum:
    """From a network's guess and, where that ends in a poor fit or far from it, from the user's starts too."""
    if fit.problem.dimensions == 1:  # Most ODEs need only a brief training.
        guess, sizes = _guessed(fit, BRIEF_STEPS)
        if fit.fits_at(guess) and (best := fit.minimum(guess, sizes)) and best.confirms(guess, FAR / 10):
            return best
    guess, sizes = _guessed(fit)
    best = fit.minimum(guess, sizes)
    if not best or not best.confirms(guess, FAR):
        other = fit.minimum(np.array([*(each.start for each in fit.unknowns), *guess[len(fit.names) :]]), sizes, "trf")
        best = other if not best or (other and BETTER * other.squares.mean() < best.squares.mean()) else best
    if not best:
        raise Unsuited("at the first guess of the unknowns, it has no solution")
    return best


def best_fit(problem: Problem, solve: Callable[[Problem], Reference]) -> AtConstants:
    fit, has_starts = _Fit(problem, solve), bool(open_starts(problem))
    if not fit.names and not has_starts:
        return fit.solution([])
    variables, sizes, squares, slopes, roots = _best_minimum(fit)
    effects, count = (slopes / roots[:, None] / sizes).T, len(fit.names)
    if has_starts:  # They follow the data, and take that much of each constant's effect away.
        effects = (
            effects[:count]
            - np.linalg.lstsq((effects[count:] * roots).T, (effects[:count] * roots).T)[0].T @ effects[count:]
        )
    noise = np.repeat(variances(problem.data, squares, np.linalg.matrix_rank(slopes, rtol=ALIKE**1.5)), fit.counts)
    values = variables.tolist()
    return fit.solution(values, estimates(dict(zip(fit.names, values)), sizes[:count], effects, noise))
