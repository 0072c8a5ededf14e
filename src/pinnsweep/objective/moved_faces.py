"""What holds on the faces that `train_on` has moved, so that the whole domain's solution is the training box's too."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Box, Site
from pinnsweep.problem.calculus import at_site, partial, substitute, total_derivative
from pinnsweep.problem.model import Problem
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import MAX_ORDER, Jet, along, clamped, face, free_axes, jets_in, sites_in

REFERENCE = "r"
"""The kind of a jet of the reference solution: data to the loss, not an unknown."""


def moves(expression: sp.Expr, box: Box) -> bool:
    return any(clamped(site, box) != site for site in sites_in(expression))


def moved(condition: sp.Expr, box: Box) -> sp.Expr:
    return substitute(condition, {j.symbol: j._replace(site=clamped(j.site, box)).symbol for j in jets_in(condition)})


def of_reference(expression: sp.Expr) -> sp.Expr:
    return substitute(expression, {jet.symbol: jet._replace(kind=REFERENCE).symbol for jet in jets_in(expression)})


def _moved_ends(problem: Problem, box: Box, axis: int) -> dict[float, float]:
    """The new place of each end that has moved."""
    return {old: new for old, new in zip(problem.domain[axis], box[axis]) if old != new}


def _normal(problem: Problem, field: int, axis: int, order: int, at: float) -> Jet:
    return problem.field(field, along(axis, problem.dimensions, order))._replace(
        site=face(axis, at, problem.dimensions)
    )


def stand_ins(problem: Problem, box: Box) -> list[Jet]:
    """Jets that take the reference's values on a new face, for the conditions that the old one held unstated.

    An energy has natural conditions, an ansatz may pin a field and its slopes, and a singular face needs no condition.
    """
    structure = problem.structure
    found = [jet._replace(site=clamped(jet.site, box)) for jet in structure.pinned if moves(jet.symbol, box)]
    for axis in range(problem.dimensions):
        if problem.equations:
            found += _lacking(problem, box, axis)
            continue
        for at, field in product(_moved_ends(problem, box, axis).values(), problem.ansatz):
            found += [_normal(problem, field, axis, n, at) for n in range(max(1, structure.orders[field, axis]))]
    return list(dict.fromkeys(found))


def _lacking(problem: Problem, box: Box, axis: int) -> list[Jet]:
    """For a face that had no condition, and for conditions at several places that have come to say the same."""
    structure = problem.structure
    before = conditions_along(problem, structure.pinned, axis)
    after = {each - of_reference(each) for each in (moved(condition, box) for condition in before)} - {0}
    index, is_time = structure.indices[axis], structure.time and structure.time.axis == axis
    wanted = max(len(before), index.freedom if index and not is_time else 0)
    places = [clamped(site, box)[axis] for site in sites_in(*before)]
    faces = [at for at in _moved_ends(problem, box, axis).values() if places.count(at) != 1]
    taken = set(jets_in(*after))
    candidates = (
        _normal(problem, field, axis, order, at)
        for order, at, field in product(range(MAX_ORDER), faces, problem.ansatz)
        if order < structure.orders[field, axis]
    )
    return [jet for jet in candidates if jet not in taken][: wanted - len(after)]


def kept_energies(problem: Problem, box: Box) -> list[tuple[str, sp.Expr]]:
    """Without the loads on or beyond a new face, for which the reference's flux there stands."""
    ends = [set(_moved_ends(problem, box, axis).values()) for axis in range(problem.dimensions)]
    kept = []
    for key, energy in problem.energies:
        lost = [j.symbol for j in jets_in(energy) if any(at in new for at, new in zip(clamped(j.site, box), ends))]
        if len(lost) < len(jets_in(energy)):  # It may join two places, as a spring does.
            kept.append((key, substitute(energy, {symbol: of_reference(symbol) for symbol in lost})))
    return kept


def fluxes(problem: Problem, box: Box) -> list[sp.Expr]:
    """The work that the part cut off does on each new face. Without it, a penalty there would give way."""
    if box == problem.domain or problem.source.data_file:  # A file has no derivatives.
        return []
    by_site: dict[Site, list[sp.Expr]] = defaultdict(list)
    for _, energy in kept_energies(problem, box):
        for jet in (jet for jet in jets_in(energy) if jet.kind != REFERENCE):
            for flux, variation in _by_parts(problem, box, partial(energy, jet.symbol), jet):
                if all(sum(each.orders) <= MAX_ORDER for each in jets_in(flux)):
                    by_site[variation.site].append(-of_reference(flux) * variation.symbol)
    return [work for terms in by_site.values() if (work := sp.Add(*terms)) != 0]


def _by_parts(problem: Problem, box: Box, factor: sp.Expr, jet: Jet) -> Iterator[tuple[sp.Expr, Jet]]:
    """The terms on new faces and their edges, as the integral of factor * jet is taken by parts."""
    axis = next((axis for axis in free_axes(jet.site) if jet.orders[axis]), None)
    if axis is None or factor == 0:
        return
    lower, (low, high) = jet._replace(orders=tuple(n - (i == axis) for i, n in enumerate(jet.orders))), box[axis]
    for sign, old, new in zip((-1, 1), problem.domain[axis], box[axis]):
        on_face = lower._replace(site=tuple(new if i == axis else at for i, at in enumerate(jet.site)))
        if old == new:
            yield from _by_parts(problem, box, sign * at_site(factor, on_face.site), on_face)
        else:
            # From just inside, since a material or a load may end on the new face.
            inside = float(new - sign * max(1e-12 * (high - low), 4 * np.spacing(abs(new))))
            yield sign * at_site(factor, face(axis, inside, problem.dimensions)), on_face
    yield from _by_parts(problem, box, -total_derivative(factor, axis), lower)
