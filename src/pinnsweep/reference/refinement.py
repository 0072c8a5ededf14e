"""Solves ever more finely, until the solutions agree or the work allowed is done."""

import logging
from collections.abc import Iterator
from typing import Self

import numpy as np

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.model import Problem
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.verification import systematic_miss
from pinnsweep.solution.norms import norm

log = logging.getLogger("pinnsweep")
ROUNDING, _NOISY = 1e-12, 1e-8
SLOWEST = 0.9
"""The largest ratio of two successive gaps that counts as convergence."""
USABLE, USELESS = 1e-4, 0.3


class Exhausted(Exception):
    pass


class Budget:
    """Work, in estimated seconds. A clock would make the result depend on the machine."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.spent = seconds, 0.0

    def spend(self, seconds: float) -> None:
        """Call it before the work."""
        self.spent += seconds
        if self.spent > self.seconds:
            raise Exhausted


class Refined(Reference):
    """A subclass gives `check`, `levels` and `jet`."""

    overview_points = 16384
    seconds = 15.0
    """The work allowed, and four times that for a goal finer than the default."""
    cheap_seconds = 2.0
    """Up to this much work, refining goes on past the goal: the networks may well be better than that."""
    patience = 6.0
    """The factor on the work allowed while the error is too large to judge a network by."""

    @classmethod
    def levels(cls, problem: Problem, budget: Budget) -> Iterator[Self]:
        """Solutions, each with its `description`, and everywhere at least twice as good as the last."""
        raise NotImplementedError

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        seconds = cls.seconds * (1 if goal >= DEFAULT_GOAL else 4) * min(len(problem.loads), 9) ** 0.5
        budget, gauge, best, least = Budget(cls.patience * seconds), _Gauge(problem, cls), None, USELESS
        last, gaps, spent = None, [], [0.0]
        failure = Unsuited("it is too large to be solved on three grids, from which its error would show")
        try:
            for solution in cls.levels(problem, budget):
                gaps.append(gauge.gap(solution))
                spent.append(budget.spent)
                log.info("%s: %.2g from the last, after work of %.2g s", solution.description, gaps[-1], spent[-1])
                if last and (estimate := gaps[-1] * (factor := _tail(gaps))) < least:
                    best, least = solution.checked_by(last, factor), estimate
                elif best:
                    if gaps[-1] > least:  # Either this one is worse, or the best was not as good as it seemed.
                        best = best.worse_by(2 * gaps[-1] / least) if 2 * gaps[-1] < USELESS else None
                        least = min(2 * gaps[-1], USELESS)
                    if least < DEFAULT_GOAL:  # Rounding has taken over.
                        break
                last, ahead = solution, _next_cost(np.diff(spent))
                if len(gaps) > 2:
                    failure = Unsuited(
                        f"its solutions do not converge: the last two differ by {gaps[-1]:.2g}"
                        "; the conditions may not agree, or not suffice"
                    )
                    budget.seconds = seconds if least <= USABLE else budget.seconds
                    is_done = min(least, 10 * least * gaps[-1] / gaps[-2]) < ROUNDING
                    allowed = budget.seconds if least > goal else 0 if is_done else cls.cheap_seconds
                    if budget.spent + ahead > (allowed if gaps[-1] < SLOWEST * gaps[-2] else min(allowed, seconds)):
                        break
        except (Exhausted, MemoryError):
            pass
        except Unsuited as error:
            if least > 1e-3:
                raise
            log.info("%s", error)
        if best is None:
            raise failure
        return best.no_better_than(max(systematic_miss(best), ROUNDING))


def _tail(gaps: list[float]) -> float:
    """The sum of the gaps still to come, in units of the last; but at least 1. Infinite if they stay large."""
    if len(gaps) < 3:
        return np.inf
    ratio = gaps[-1] / gaps[-2]
    if gaps[-1] < _NOISY:  # The least of several gaps that are all rounding understates it.
        return 1.0 if ratio < 0.1 else 4.0
    if ratio < SLOWEST:
        return max(1.0, ratio / (1 - ratio))
    return 10.0 if gaps[-1] < USABLE else np.inf


def _next_cost(costs: np.ndarray) -> float:
    return float(costs[-1] * np.clip(costs[-1] / max(costs[-2], 1e-9), 1.3, 4)) if len(costs) > 1 else 0.0


class _Gauge:
    """Compares each solution with the one before, by the worst field's variation at the worst load."""

    def __init__(self, problem: Problem, kind: type[Reference]) -> None:
        self.rules = [(load, *kind.overview_rule(problem, load)) for load in dict.fromkeys(problem.loads)]
        self.natural = field_scales(problem).sizes
        self.last: list[np.ndarray] = []

    def gap(self, solution: Reference) -> float:
        values, gaps = [solution.fields(points, load) for load, points, _ in self.rules], []
        for new, old, (_, _, weights) in zip(values, self.last, self.rules):
            gap, mean = norm(new - old, weights), new @ weights
            variation = norm(new - mean[:, None], weights)
            # A field that varies by no more than its error is constant, if that is little beside the others.
            is_flat = (variation <= 10 * gap + 1e-14 * np.abs(mean)) & (variation <= 1e-4 * self.natural)
            gaps.append(np.maximum(gap - 1e-15 * np.abs(mean), 0) / np.where(is_flat, self.natural, variation))
        self.last = values
        return float(np.nan_to_num(np.max(gaps), nan=np.inf)) + 1e-16 if gaps else np.inf
