"""What holds on the faces that `train_on` has moved, so that the domain's solution is the training region's too."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.geometry.sites import Site, face, free_axes
from pinnsweep.geometry.window import cut_faces
from pinnsweep.problem.calculus import at_site, partial, substitute, total_derivative
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import MAX_ORDER, REFERENCE, Jet, along, jets_in, sites_in


def moved(condition: sp.Expr, region: Region) -> sp.Expr:
    return substitute(condition, {j.symbol: j._replace(site=region.clamped(j.site)).symbol for j in jets_in(condition)})


def of_reference(expression: sp.Expr) -> sp.Expr:
    return substitute(expression, {jet.symbol: jet._replace(kind=REFERENCE).symbol for jet in jets_in(expression)})


def _new_faces(problem: Problem, region: Region, axis: int) -> list[float]:
    return [each.at for each in cut_faces(region.window, problem.domain.window) if each.axis == axis]


def _normal(problem: Problem, field: int, axis: int, order: int, at: float) -> Jet:
    jet = problem.field(field, along(axis, problem.dimensions, order))
    return jet._replace(site=face(axis, at, problem.dimensions))


def stand_ins(problem: Problem, region: Region) -> list[Jet]:
    """Jets that take the reference's values on a new face, for the conditions that the old one held unstated.

    An energy has natural conditions, an ansatz may pin a field and its slopes, a singular face needs no condition,
    and a curved wall has its own.
    """
    structure = problem.structure
    found = [jet._replace(site=site) for jet in structure.pinned if (site := region.clamped(jet.site)) != jet.site]
    for axis in range(problem.dimensions):
        if problem.equations:
            found += _lacking(problem, region, axis)
            continue
        for at, field in product(_new_faces(problem, region, axis), problem.ansatz):
            found += [_normal(problem, field, axis, n, at) for n in range(max(1, structure.orders[field, axis]))]
    return list(dict.fromkeys(found))


def _lacking(problem: Problem, region: Region, axis: int) -> list[Jet]:
    """For a face that had no condition, and for conditions at several places that have come to say the same."""
    structure = problem.structure
    before = conditions_along(problem, structure.pinned, axis)
    after = {each - of_reference(each) for each in (moved(condition, region) for condition in before)} - {0}
    index, is_time = structure.indices[axis], structure.time and structure.time.axis == axis
    wanted = max(len(before), index.freedom if index and not is_time else 0)
    places, taken = [region.clamped(site)[axis] for site in sites_in(*before)], set(jets_in(*after))
    candidates = [
        _normal(problem, field, axis, order, at)
        for order, at, field in product(range(MAX_ORDER), _new_faces(problem, region, axis), problem.ansatz)
        # A bare face takes half of what the order does, and one that several have moved to may take it all.
        if places.count(at) != 1 and (order if at in places else 2 * order) < structure.orders[field, axis]
    ]
    candidates = [jet for jet in candidates if jet not in taken]
    return candidates if problem.domain.solid and not is_time else candidates[: wanted - len(after)]


def kept_energies(problem: Problem, region: Region) -> list[Statement]:
    """Without the loads on or beyond a new face, for which the reference's flux there stands."""
    ends = [_new_faces(problem, region, axis) for axis in range(problem.dimensions)]
    kept = []
    for energy in problem.energies:
        jets = jets_in(energy.expression)
        lost = [j.symbol for j in jets if any(at in new for at, new in zip(region.clamped(j.site), ends))]
        if len(lost) < len(jets):  # It may join two places, as a spring does.
            kept.append(energy.saying(substitute(energy.expression, {each: of_reference(each) for each in lost})))
    return kept


def fluxes(problem: Problem, region: Region) -> list[sp.Expr]:
    """The work that the part cut off does on each new face. Without it, a penalty there would give way."""
    if region == problem.domain or problem.source.data_file:  # A file has no derivatives.
        return []
    by_site: dict[Site, list[sp.Expr]] = defaultdict(list)
    for energy in (each.expression for each in kept_energies(problem, region) if not each.on):
        for jet in (jet for jet in jets_in(energy) if jet.kind != REFERENCE):
            for flux, variation in _by_parts(problem, region, partial(energy, jet.symbol), jet):
                if all(sum(each.orders) <= MAX_ORDER for each in jets_in(flux)):
                    by_site[variation.site].append(-of_reference(flux) * variation.symbol)
    return [work for terms in by_site.values() if (work := sp.Add(*terms)) != 0]


def _by_parts(problem: Problem, region: Region, factor: sp.Expr, jet: Jet) -> Iterator[tuple[sp.Expr, Jet]]:
    """The terms on new faces and their edges, as the integral of factor * jet is taken by parts."""
    axis = next((axis for axis in free_axes(jet.site) if jet.orders[axis]), None)
    if axis is None or factor == 0:
        return
    lower = jet._replace(orders=tuple(n - (i == axis) for i, n in enumerate(jet.orders)))
    for sign, at in zip((-1, 1), region.interval(axis)):
        on_face = lower._replace(site=tuple(at if i == axis else own for i, own in enumerate(jet.site)))
        if at in _new_faces(problem, region, axis):
            # From just inside, since a material or a load may end on the new face.
            inside = float(at - sign * max(1e-12 * region.lengths[axis], 4 * np.spacing(abs(at))))
            yield sign * at_site(factor, face(axis, inside, problem.dimensions)), on_face
        else:
            yield from _by_parts(problem, region, sign * at_site(factor, on_face.site), on_face)
    yield from _by_parts(problem, region, -total_derivative(factor, axis), lower)
