"""The loss of a problem on a box: its forms, and points with their columns and weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Box, Region, Site
from pinnsweep.geometry.samplers import by_residual
from pinnsweep.objective.balance import balanced, unscaled
from pinnsweep.objective.forms import Form, make_form
from pinnsweep.objective.scaling import Scaling
from pinnsweep.objective.terms import ReferenceValues, loss_terms, reference_jets
from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import on_site

PER_PIECE = 16
"""Points for each piece between breakpoints, at least, on a face or by default."""
CANDIDATES = 10
"""Per point kept, how many the adaptive sampler looks at."""


class Points(NamedTuple):
    """One form's data. Successive Adam steps take successive draws."""

    inputs: np.ndarray  # [draws, sites, coordinates, n]
    columns: np.ndarray  # [draws, columns, n]
    weights: np.ndarray  # [draws, n]


Sample = list[Points]
"""Data for each form of a loss."""


@dataclass(frozen=True)
class Part:
    """A region on which a form is summed, with the formulas of its columns there."""

    sites: tuple[Site, ...]
    columns: list[sp.Expr]
    weight: float
    expressions: tuple[sp.Expr, ...]
    is_energy: bool


def pointwise(
    expressions: Sequence[sp.Expr], sites: tuple[Site, ...], scaling: Scaling, energy: bool = False, weight: float = 1
) -> tuple[Form, Part]:
    form, columns = make_form([scaling.in_raw_outputs(each) for each in expressions], sites, energy)
    return form, Part(sites, columns, weight, tuple(expressions), energy)


def located(
    part: Part,
    points: np.ndarray,
    weights: np.ndarray,
    scaling: Scaling,
    load: float,
    reference: ReferenceValues | None = None,
) -> Points:
    """`points` is [draws * n, coordinates], and `weights` is [draws, n]."""
    data = reference_jets(sp.Tuple(*part.columns), points, load, reference) if reference else None
    inputs = np.stack([scaling.inputs(on_site(points, site)).T for site in part.sites])
    return Points(
        np.moveaxis(inputs.reshape(*inputs.shape[:2], *weights.shape), 2, 0),
        np.moveaxis(on_points(part.columns, points, load, data).reshape(len(part.columns), *weights.shape), 1, 0),
        weights * part.weight,
    )


class Loss:
    """The first form is the one on the whole box."""

    def __init__(self, problem: Problem, box: Box, scale: bool, reference: ReferenceValues | None = None) -> None:
        self.box, self.reference = box, reference
        terms = loss_terms(problem, box)
        balance = balanced(problem, terms, box, reference) if scale else unscaled(terms, box, problem.outputs)
        self.scaling, self.wavenumbers, self.unit = balance.scaling, balance.wavenumbers, balance.unit
        weighted = list(zip(terms, balance.weights))
        pieces = [
            pointwise([term.expression], term.sites, self.scaling, term.role == "energy", weight)
            for term, weight in weighted
            if term.role != "equation"
        ]
        if equations := [(term, weight) for term, weight in weighted if term.role == "equation"]:
            first = equations[0][1]
            residuals = [t.expression * (1 if w == first else (w / first) ** 0.5) for t, w in equations]
            pieces.insert(0, pointwise(residuals, terms[0].sites, self.scaling, weight=first))
        # Parts of one form share a pass through the network.
        self.parts: dict[Form, list[Part]] = {}
        for form, part in pieces:
            self.parts.setdefault(form, []).append(part)
        self.forms = list(self.parts)
        self.energy = bool(problem.energies)
        self.start = problem.start_in(box)

    def region(self, part: Part, load: float) -> Region:
        return cut(Region(self.box).at(part.sites[0]), part.expressions, load)

    @property
    def interior(self) -> Part:
        return self.parts[self.forms[0]][0]

    def sample(
        self,
        sampler: str,
        count: int,
        load: float,
        random: np.random.Generator,
        draws: int = 1,
        residuals: Callable[[Points], np.ndarray] | None = None,
        share: float = 1,
    ) -> Sample:
        """With `residuals`, which measures the first form, its points gather where that is large.

        With a `share` under 1, the points cover that much of the time from the initial conditions on.
        """

        def rules(part: Part) -> list[Rule]:
            region = self._window(self.region(part, load), share)
            if region.dimensions < len(self.box):
                on_face = max(PER_PIECE * region.pieces, round(2 * count ** (region.dimensions / len(self.box))))
                # Only scattered points follow a curve, and a condition may hold inside one alone.
                own = "sobol" if region.cuts and not part.is_energy else sampler
                return [region.sample(own, on_face, random) for _ in range(draws)]
            if residuals is None:
                return [region.sample(sampler, count, random) for _ in range(draws)]
            candidates = region.sample(sampler, CANDIDATES * count, random)
            sizes = residuals(self._points(part, [candidates], load))
            return [Rule(candidates.points[by_residual(sizes, count, random)], np.full(count, 1 / count))]

        return self._gathered(rules, load)

    def unseen(self, load: float) -> Sample:
        """On rules that share no point with any sample."""

        def rules(part: Part) -> list[Rule]:
            region = self.region(part, load)
            return [region.quadrature(0 if region.dimensions == 1 else -1)]

        return self._gathered(rules, load)

    def _window(self, region: Region, share: float) -> Region:
        if not self.start or share == 1 or self.start.axis not in region.axes:
            return region
        bounds, (axis, start) = list(region.bounds), self.start
        low, high = (start + share * (bound - start) for bound in bounds[axis])
        bounds[axis] = low, high
        return replace(region, bounds=tuple(bounds))

    def _gathered(self, rules: Callable[[Part], list[Rule]], load: float) -> Sample:
        sample = []
        for parts in self.parts.values():
            pieces = [self._points(part, rules(part), load) for part in parts]
            sample.append(Points(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces))))
        return sample

    def _points(self, part: Part, rules: list[Rule], load: float) -> Points:
        points, weights = np.concatenate([rule.points for rule in rules]), np.stack([rule.weights for rule in rules])
        return located(part, points, weights, self.scaling, load, self.reference)


def default_points(problem: Problem, box: Box) -> int:
    """A power of two: enough for the dimension and the pieces, and more where the solution may oscillate."""
    terms = [term for term in loss_terms(problem, box) if term.key != "train_on" and not term.needs_reference]
    waves = np.prod(balanced(problem, terms, box, None).wavenumbers)
    inside = [term.expression for term in terms if term.role == "equation"] or [terms[0].expression]
    least = {1: 256, 2: 2048}.get(len(box), 4096)
    if problem.energies:
        # At a jump in a coefficient the network bends sharply, and the rule must follow that.
        least = {1: 512, 2: 1024}.get(len(box), 4096) * (4 if switch_tests(inside) else 1)
    pieces = min(PER_PIECE * cut(Region(box), inside, problem.loads[-1]).pieces, 2**15)
    return int(2 ** np.ceil(np.log2(max(pieces, np.clip(8 * waves, least, 4 * least)))))
