"""The loss of a problem on a box: its forms, and points with their columns and weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.objective import samplers
from pinnsweep.objective.balance import balanced, unscaled
from pinnsweep.objective.forms import Form, make_form
from pinnsweep.objective.quadrature import Rule, place
from pinnsweep.objective.scaling import Scaling
from pinnsweep.objective.terms import ReferenceValues, initial_face, loss_terms, reference_jets
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box, Site, free_axes, nodes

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

    @property
    def dimensions(self) -> int:
        return len(free_axes(self.sites[0]))


def pointwise(
    expressions: Sequence[sp.Expr], sites: tuple[Site, ...], scaling: Scaling, energy: bool = False, weight: float = 1
) -> tuple[Form, Part]:
    form, columns = make_form([scaling.in_raw_outputs(each) for each in expressions], sites, energy)
    return form, Part(sites, columns, weight)


def located(
    part: Part,
    located_points: Sequence[np.ndarray],
    weights: np.ndarray,
    scaling: Scaling,
    load: float,
    reference: ReferenceValues | None = None,
) -> Points:
    """`located_points` has, per site, [draws * n, coordinates]; `weights` is [draws, n]."""
    points = located_points[0]
    data = reference_jets(sp.Tuple(*part.columns), points, load, reference) if reference else None
    inputs = np.stack([scaling.inputs(each).T for each in located_points])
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
        if scale:
            balance = balanced(terms, box, problem.outputs, max(problem.loads, key=abs), reference)
        else:
            balance = unscaled(terms, box, problem.outputs)
        self.scaling, self.wavenumbers = balance.scaling, balance.wavenumbers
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
        self.start = initial_face(terms, box)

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
        box = list(self.box)
        if self.start and share < 1:
            axis, start = self.start
            low, high = (start + share * (bound - start) for bound in box[axis])
            box[axis] = low, high

        def rules(part: Part) -> list[Rule]:
            if part.dimensions < len(self.box):
                on_face = max(16, round(2 * count ** (part.dimensions / len(self.box))))
                return [samplers.draw(sampler, on_face, part.dimensions, random) for _ in range(draws)]
            if residuals is None:
                return [samplers.draw(sampler, count, part.dimensions, random) for _ in range(draws)]
            unit, weights = samplers.draw(sampler, CANDIDATES * count, part.dimensions, random)
            sizes = residuals(self._points(part, [(unit, weights)], tuple(box), load))
            return [(unit[samplers.by_residual(sizes, count, random)], np.full(count, 1 / count))]

        sample = []
        for parts in self.parts.values():
            pieces = [self._points(part, rules(part), tuple(box), load) for part in parts]
            sample.append(Points(*(np.concatenate(arrays, axis=-1) for arrays in zip(*pieces))))
        return sample

    def _points(self, part: Part, rules: list[Rule], box: Box, load: float) -> Points:
        unit, weights = np.concatenate([rule[0] for rule in rules]), np.stack([rule[1] for rule in rules])
        points = [place(unit, box, site) for site in part.sites]
        return located(part, points, weights, self.scaling, load, self.reference)


def default_points(problem: Problem, box: Box) -> int:
    """A power of two: enough for the dimension, and more where the solution may oscillate."""
    terms = [term for term in loss_terms(problem, box) if not term.needs_reference]
    waves = np.prod(balanced(terms, box, problem.outputs, max(problem.loads, key=abs), None).wavenumbers)
    least = {1: 256, 2: 2048}.get(len(box), 4096)
    if problem.energies:
        # No rule integrates across a jump in a coefficient to more than first order.
        piecewise = any(isinstance(node, Select) for node in nodes(term.expression for term in terms))
        least = {1: 512, 2: 1024}.get(len(box), 4096) * (4 if piecewise else 1)
    return int(2 ** np.ceil(np.log2(np.clip(8 * waves, least, 4 * least))))
