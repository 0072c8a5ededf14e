"""How many points a term gets."""

import numpy as np

from pinnsweep.geometry.region import Region
from pinnsweep.objective.balance import balanced
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.model import Problem

PER_PIECE = 16
"""Points for each piece between breakpoints and each part of an edge, at least."""


def points_on(part: Region, inside: int, dimensions: int, is_curved: bool) -> int:
    """For a face, an edge or an interface, given the count inside. A closed wall is as long as several faces."""
    as_face = round(2 * inside ** (part.dimensions / dimensions))
    return max(PER_PIECE * part.pieces, as_face * int(np.clip(part.pieces, 3, 8)) if is_curved else as_face)


def default_points(problem: Problem, region: Region) -> int:
    """A power of two: enough for the dimension and the pieces, and more where the solution may oscillate."""
    terms = [term for term in loss_terms(problem, region) if term.key != "train_on" and not term.needs_reference]
    waves = np.prod(balanced(problem, terms, region, None).wavenumbers)
    inside = [term.expression for term in terms if term.role == "equation"] or [terms[0].expression]
    least = {1: 256, 2: 2048}.get(problem.dimensions, 4096)
    if problem.energies:
        # At a jump in a coefficient the network bends sharply, and the rule must follow that.
        least = {1: 512, 2: 1024}.get(problem.dimensions, 4096) * (4 if switch_tests(inside) else 1)
    pieces = min(PER_PIECE * cut(region, inside, problem.loads[-1]).pieces, 2**15)
    return int(2 ** np.ceil(np.log2(max(pieces, np.clip(8 * waves, least, 4 * least)))))
