"""The loss of a problem on a training region: its forms, and samples for them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Settings
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.samplers import by_residual
from pinnsweep.objective.balance import balanced, field_scales, unscaled
from pinnsweep.objective.counts import PER_PIECE, points_on
from pinnsweep.objective.features import Inputs, features
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Part, Points, Sample, pointwise
from pinnsweep.objective.singularities import taper
from pinnsweep.objective.terms import ReferenceValues, Term, loss_terms
from pinnsweep.problem.measurements import Series
from pinnsweep.problem.model import Problem
from pinnsweep.problem.unknowns import at_starts

DECAYED = 1e-30
"""Of the fields' sizes. A window's scale follows a dying solution no further."""
INTEGRAL_POINTS = 1, 250, 2500, 15_000
"""By dimension."""
CANDIDATES = 10
"""Per point kept, how many the adaptive sampler looks at."""


@dataclass(frozen=True)
class _Summand:
    term: Term
    formulas: tuple[sp.Expr, ...]
    """More whose breakpoints its points must know."""
    part: Part
    factor: float
    fixed: dict[tuple[float, float], tuple[Points, np.ndarray]] = field(default_factory=dict)
    """What is drawn of a condition at a point, by load and share of the time."""
    _regions: dict[float, Region] = field(default_factory=dict)

    def region(self, load: float) -> Region:
        if load not in self._regions:
            self._regions[load] = self.term.where(load, *self.formulas)
        return self._regions[load]


class Drawn(NamedTuple):
    sample: Sample
    quantiles: list[np.ndarray]
    """Per summand: see `Focused`."""
    counts: list[list[int]]
    """Per form, its summands' points."""

    def per_summand(self, per_form: list[np.ndarray]) -> list[np.ndarray]:
        ends = ([0, *accumulate(counts)] for counts in self.counts)
        return [values[low:high] for values, own in zip(per_form, ends) for low, high in pairwise(own)]


def _joined(pieces: list[Points]) -> Points:
    return pieces[0] if len(pieces) == 1 else Points(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces)))


def _joins_ends(term: Term, periodic: tuple[int, ...]) -> bool:
    return any(len({site[axis] for site in term.sites}) > 1 for axis in periodic)


class Loss:
    """The first form is the one on the whole region."""

    def __init__(
        self,
        problem: Problem,
        region: Region,
        scale: bool,
        reference: ReferenceValues | None = None,
        inputs: Inputs | None = None,
        least_gain: float = 0.0,
        held: bool = False,
    ) -> None:
        """With `held`, the unknown constants are their starts."""
        self._arguments, self.problem = (problem, region, scale, reference, inputs, least_gain), problem
        self.region, self.reference = region, reference
        self.energy, self.start = bool(problem.energies), problem.start_in(region)
        formulas, periodic = inputs or Inputs()
        terms = [term for term in loss_terms(problem, region) if not _joins_ends(term, periodic)]
        self._taper = taper(problem, problem.domain) if scale and problem.equations else None
        balance = balanced(problem, terms, region, reference, None, least_gain) if scale else unscaled(problem, terms)
        self.scaling = replace(balance.scaling, features=formulas)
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
            expressions = list(map(at_starts, expressions)) if held else expressions
            form, part = pointwise(expressions, self.scaling, term.role == "energy")
            if term.role == "constraint":  # Its weight is inside the square.
                form, weight = replace(form, pool=1 + len(self._summands)), weight**0.5
            switching = (*expressions, *(problem.kinks if term.role != "condition" else ()))
            self._summands.setdefault(form, []).append(_Summand(term, switching, part, weight))
        self.forms, self.summands = list(self._summands), len(groups)
        self.terms = [summand.term for summands in self._summands.values() for summand in summands]
        self.series = [term.on for term in self.terms if isinstance(term.on, Series)]

    @cached_property
    def held(self) -> "Loss":
        return Loss(*self._arguments, held=True)

    @classmethod
    def of(
        cls, problem: Problem, settings: Settings, reference: ReferenceValues | None = None, part: Region | None = None
    ) -> Self:
        """On the training region, or on a `part` of it with the same inputs."""
        region = problem.domain.within(settings.box)
        least_gain = DECAYED * field_scales(problem).sizes.min() if part else 0.0
        inputs = features(problem, region, settings.features)
        return cls(problem, part or region, settings.scale, reference, inputs, least_gain)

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
            if rule := self._settled(summand, load):
                return [rule] * draws
            if not summand.term.is_interior:
                own = self._count(summand, region, count)
                # Only scattered points follow a curve, and a condition may hold inside one alone.
                kind = "sobol" if is_condition and (region.cuts or summand.term.on) else sampler
                return [region.sample(kind, own, random, even=is_condition) for _ in range(draws)]
            if residuals is None:
                return [region.sample(sampler, count, random) for _ in range(draws)]
            candidates = region.sample(sampler, CANDIDATES * count, random)
            sizes = residuals(self._points(summand, [candidates], load))
            return [Rule(candidates.points[by_residual(sizes, count, random)], np.full(count, 1 / count))]

        return self._gathered(rules, load)

    def fewest_points(self, load: float) -> int:
        return PER_PIECE * self.interior(load).pieces

    def draw(
        self,
        focus: Iterable[np.ndarray],
        count: int,
        load: float,
        random: np.random.Generator,
        marched: float = 1,
        factor: int = 1,
    ) -> Drawn:
        """Each summand's points gather as its `focus` says. Each has `factor` times its usual count."""
        foci, drawn = iter(focus), Drawn([], [], [])
        for summands in self._summands.values():
            pieces = []
            for summand, own_focus in zip(summands, foci):
                if (found := summand.fixed.get((load, marched))) is None:
                    region = self._so_far(summand.region(load), marched)
                    own, even = factor * self._count(summand, region, count), summand.term.role == "condition"
                    settled = self._settled(summand, load)
                    rule, quantiles = (
                        (settled, np.zeros(0)) if settled else region.focused(own_focus, own, random, even)
                    )
                    found = self._points(summand, [rule], load), quantiles
                    if settled or (not region.dimensions and not summand.term.on):
                        summand.fixed[load, marched] = found
                pieces.append(found[0])
                drawn.quantiles.append(found[1])
            drawn.sample.append(_joined(pieces))
            drawn.counts.append([each.weights.shape[1] for each in pieces])
        return drawn

    def _settled(self, summand: _Summand, load: float) -> Rule | None:
        """Measurements have their own points. An integral needs an exact rule, which a network cannot cheat."""
        if isinstance(series := summand.term.on, Series):
            return Rule(series.points, np.full(len(series.values), 1 / len(series.values)))
        if summand.term.role != "constraint":
            return None
        region = summand.region(load)
        return region.sample(
            "gauss", max(INTEGRAL_POINTS[min(region.dimensions, 3)], 32 * region.pieces), np.random.default_rng(0)
        )

    def emphasised(self, sample: Sample, factors: np.ndarray) -> Sample:
        """With a factor on the weights of each of `series`. They come last in their forms."""
        found, own = [], dict(zip(self.series, factors))
        for points, summands in zip(sample, self._summands.values()):
            rows = [np.full(len(on.values), own[on]) for each in summands if isinstance(on := each.term.on, Series)]
            scales = np.concatenate([np.ones(points.weights.shape[1] - sum(map(len, rows))), *rows])
            found.append(points._replace(weights=points.weights * scales))
        return found

    def measured(self, load: float) -> list[tuple[Form, Points]]:
        """For each of `series`: its misfits, each as a share of the spread."""
        return [
            (
                form,
                summand.part.located(
                    series.points,
                    np.full((1, len(series.values)), series.spread**-2),
                    load,
                    given={series.symbol: series.values},
                ),
            )
            for form, summands in self._summands.items()
            for summand in summands
            if isinstance(series := summand.term.on, Series)
        ]

    def _count(self, summand: _Summand, region: Region, inside: int) -> int:
        term = summand.term
        return inside if term.is_interior else points_on(region, inside, self.region.dimensions, term.on is not None)

    def unseen(self, load: float) -> Sample:
        """On rules that share no point with any sample."""

        def rules(summand: _Summand) -> list[Rule]:
            region = summand.region(load)
            if isinstance(summand.term.on, Series) and (own := self._settled(summand, load)):
                return [own]
            return [region.quadrature(0 if region.dimensions == 1 else -1)]

        return self._gathered(rules, load)

    def _so_far(self, region: Region, share: float) -> Region:
        if not self.start or share == 1 or self.start.axis not in region.axes:
            return region
        axis, start = self.start
        early = region.between(axis, *(start + share * (end - start) for end in region.interval(axis)))
        return region if early.is_empty else early

    def _gathered(self, rules: Callable[[_Summand], list[Rule]], load: float) -> Sample:
        groups = self._summands.values()
        return [_joined([self._points(each, rules(each), load) for each in summands]) for summands in groups]

    def _points(self, summand: _Summand, rules: list[Rule], load: float) -> Points:
        """Draws of unequal length are filled up with points of no weight, as is a part that this load has not."""
        count = max(1, *(len(rule.weights) for rule in rules))
        points, weights = np.empty((len(rules), count, self.region.dimensions)), np.zeros((len(rules), count))
        for i, rule in enumerate(rules):
            points[i] = rule.points[-1] if len(rule.points) else self.region.survey().points[0]
            points[i, : len(rule.points)], weights[i, : len(rule.points)] = rule.points, rule.weights
            if self._taper and summand.term.role == "equation":
                weights[i] *= self._taper(points[i])
        series = summand.term.on
        given = {series.symbol: np.tile(series.values, len(rules))} if isinstance(series, Series) else None
        return summand.part.located(np.vstack(list(points)), weights * summand.factor, load, self.reference, given)
