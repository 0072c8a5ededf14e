"""The loss of a problem on a training region: its forms, and samples for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Settings
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.samplers import by_residual
from pinnsweep.objective.balance import balanced, unscaled
from pinnsweep.objective.counts import points_on
from pinnsweep.objective.features import features
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Part, Points, Sample, pointwise
from pinnsweep.objective.terms import ReferenceValues, Term, loss_terms
from pinnsweep.problem.model import Problem

CANDIDATES = 10
"""Per point kept, how many the adaptive sampler looks at."""


@dataclass(frozen=True)
class _Summand:
    term: Term
    formulas: tuple[sp.Expr, ...]
    """More whose breakpoints its points must know."""
    part: Part
    factor: float

    def region(self, load: float) -> Region:
        return self.term.where(load, *self.formulas)


class Loss:
    """The first form is the one on the whole region."""

    def __init__(
        self,
        problem: Problem,
        region: Region,
        scale: bool,
        reference: ReferenceValues | None = None,
        with_features: bool = False,
    ) -> None:
        self.region, self.reference = region, reference
        self.energy, self.start = bool(problem.energies), problem.start_in(region)
        terms = loss_terms(problem, region)
        balance = balanced(problem, terms, region, reference) if scale else unscaled(problem, terms)
        self.scaling = replace(balance.scaling, features=features(problem, region) if with_features else ())
        self.wavenumbers, self.unit = balance.wavenumbers, balance.unit
        weighted = list(zip(terms, balance.weights))
        groups = [(term, [term.expression], weight) for term, weight in weighted if term.role != "equation"]
        if equations := [(term, weight) for term, weight in weighted if term.role == "equation"]:
            term, first = equations[0]
            groups.insert(
                0, (term, [t.expression * (1 if w == first else (w / first) ** 0.5) for t, w in equations], first)
            )
        # Those of one form share a pass through the network.
        self._summands: dict[Form, list[_Summand]] = {}
        for term, expressions, weight in groups:
            form, part = pointwise(expressions, self.scaling, term.role == "energy")
            formulas = (*expressions, *(problem.kinks if term.role != "condition" else ()))
            self._summands.setdefault(form, []).append(_Summand(term, formulas, part, weight))
        self.forms = list(self._summands)

    @classmethod
    def of(cls, problem: Problem, settings: Settings, reference: ReferenceValues | None = None) -> Self:
        region = problem.domain.within(settings.box)
        return cls(problem, region, settings.scale, reference, settings.architecture.features > 0)

    def interior(self, load: float) -> Region:
        return self._summands[self.forms[0]][0].region(load)

    def sample(
        self,
        sampler: str,
        count: int,
        load: float,
        random: np.random.Generator,
        draws: int = 1,
        residuals: Callable[[Points], np.ndarray] | None = None,
        marched: float = 1,
    ) -> Sample:
        """With `residuals`, which measures the first form, its points gather where that is large.

        With `marched` under 1, the points cover that share of the time from the initial conditions on.
        """

        def rules(summand: _Summand) -> list[Rule]:
            region, is_condition = self._so_far(summand.region(load), marched), summand.term.role == "condition"
            if not summand.term.is_interior:
                own = points_on(region, count, self.region.dimensions, summand.term.on is not None)
                # Only scattered points follow a curve, and a condition may hold inside one alone.
                kind = "sobol" if is_condition and (region.cuts or summand.term.on) else sampler
                return [region.sample(kind, own, random, even=is_condition) for _ in range(draws)]
            if residuals is None:
                return [region.sample(sampler, count, random) for _ in range(draws)]
            candidates = region.sample(sampler, CANDIDATES * count, random)
            sizes = residuals(self._points(summand, [candidates], load))
            return [Rule(candidates.points[by_residual(sizes, count, random)], np.full(count, 1 / count))]

        return self._gathered(rules, load)

    def unseen(self, load: float) -> Sample:
        """On rules that share no point with any sample."""

        def rules(summand: _Summand) -> list[Rule]:
            region = summand.region(load)
            return [region.quadrature(0 if region.dimensions == 1 else -1)]

        return self._gathered(rules, load)

    def _so_far(self, region: Region, share: float) -> Region:
        if not self.start or share == 1 or self.start.axis not in region.axes:
            return region
        axis, start = self.start
        early = region.between(axis, *(start + share * (end - start) for end in region.interval(axis)))
        return region if early.is_empty else early

    def _gathered(self, rules: Callable[[_Summand], list[Rule]], load: float) -> Sample:
        sample = []
        for summands in self._summands.values():
            pieces = [self._points(each, rules(each), load) for each in summands]
            sample.append(Points(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces))))
        return sample

    def _points(self, summand: _Summand, rules: list[Rule], load: float) -> Points:
        """Draws of unequal length are filled up with points of no weight, as is a part that this load has not."""
        count = max(1, *(len(rule.weights) for rule in rules))
        points, weights = np.empty((len(rules), count, self.region.dimensions)), np.zeros((len(rules), count))
        for i, rule in enumerate(rules):
            points[i] = rule.points[-1] if len(rule.points) else self.region.survey().points[0]
            points[i, : len(rule.points)], weights[i, : len(rule.points)] = rule.points, rule.weights
        return summand.part.located(np.vstack(list(points)), weights * summand.factor, load, self.reference)
