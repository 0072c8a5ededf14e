"""The conditions on the box's faces, as cells beyond them. The flux then takes from those only the waves that enter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import Site, face
from pinnsweep.problem.calculus import partial, substitute, unplaced
from pinnsweep.problem.conditions import side_conditions
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import along, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.volumes.law import Law, solved_for
from pinnsweep.reference.volumes.reconstruction import GHOSTS, minmod

_DISTANCES = np.arange(GHOSTS) + 0.5


@dataclass
class Face:
    site: Site
    inward: int
    conditions: list[Statement] = field(default_factory=list)
    values: list[tuple[int, sp.Expr]] = field(default_factory=list)
    """A row of the state and its formula, which is 0/0 where the condition does not hold."""

    def ghosts(
        self, inner: np.ndarray, formulas: Callable[[Sequence[sp.Expr], np.ndarray], np.ndarray], sloped: np.ndarray
    ) -> np.ndarray:
        """From the cells next to it. Both are [fields, layers, ...], counted from the face."""
        first = inner[:, :1]
        slope = minmod(inner[:, 1:2] - first, inner[:, 2:3] - inner[:, 1:2]) * sloped
        trace, stated = first - slope / 2, np.zeros(first.shape, bool)
        for row, formula in self.values:
            value = formulas([formula], trace)[0]
            stated[row] |= (holds := np.isfinite(value))
            np.copyto(trace[row], value, where=holds)
        slope = minmod(slope, 4 * (first - trace))
        ghosts = trace - slope * _DISTANCES.reshape(-1, *[1] * (inner.ndim - 2))
        if not self.values or len(inner) == 1:
            return ghosts
        # A mirror image lets nothing at all through a wall.
        is_wall = stated.any(axis=0) & ~stated.all(axis=0) & ~(stated * trace).any(axis=0)
        return np.where(is_wall, np.where(stated, -inner, inner), ghosts)


def faces_of(law: Law) -> list[list[Face]]:
    """Per axis in space: the lower and the upper one, or none if it is periodic."""
    problem, found = law.problem, []
    left = sorted(side_conditions(problem), key=lambda each: len(jets_in(each.expression)))
    for axis in law.space:
        sites = [face(axis, end, problem.dimensions) for end in problem.domain.interval(axis)]
        joined = [each for each in left if set(each.sites) == set(sites) and unplaced(each.expression) == 0]
        if 0 < len({jet.component for each in joined for jet in jets_in(each.expression)}) < len(law.fields):
            raise Unsuited(f"it needs every field to be periodic in {problem.coordinates[axis]}, or none")
        own = [each for each in left if not each.on and set(each.sites) <= set(sites) and len(each.sites) == 1]
        left = [each for each in left if each not in joined + own]
        found.append([] if joined else [_face(law, axis, site, sign, own) for site, sign in zip(sites, (1, -1))])
    if left:
        raise _unreadable(law, left[0])
    return found


def _face(law: Law, axis: int, site: Site, inward: int, conditions: list[Statement]) -> Face:
    found = Face(site, inward, [each for each in conditions if each.sites == (site,)])
    for condition in found.conditions:
        expression = law.reduced(unplaced(condition.expression))
        slopes = [jet for jet in jets_in(expression) if any(jet.orders)]
        if slopes:  # Fields with no stated value are continued anyway.
            is_normal = all(jet.orders == along(axis, len(site)) for jet in slopes)
            if not is_normal or substitute(expression, {jet.symbol: sp.S.Zero for jet in slopes}) != 0:
                raise _unreadable(law, condition)
            continue
        options = {row: f for row, w in enumerate(law.symbols) if (f := solved_for(w, expression)) is not None}
        if not options:
            raise _unreadable(law, condition)
        taken, grips = [row for row, _ in found.values], _grips(law, axis, found, expression)
        row = max(options, key=lambda row: (row not in taken, grips[row], row))
        found.values.append((row, options[row]))
    return found


def _grips(law: Law, axis: int, face: Face, condition: sp.Expr) -> np.ndarray:
    """Per field: the share of a change to it that entering waves bring back to the condition, at the start."""
    point, load, count = law.problem.domain.at(face.site).centre[None], law.problem.loads[-1], len(law.fields)
    state = dict(zip(law.symbols, on_points(law.initial, point, load)))
    formulas = [*(partial(condition, w) for w in law.symbols), *law.jacobians[law.space.index(axis)]]
    found = np.nan_to_num(on_points(formulas, point, load, state), posinf=0, neginf=0).reshape(-1, count)
    speeds, waves = np.linalg.eig(face.inward * found[1:])
    entering = (waves * (speeds.real > 0)) @ np.linalg.pinv(waves)
    return np.divide((found[0] @ entering).real, found[0], out=np.zeros(count), where=found[0] != 0).round(3)


def _unreadable(law: Law, condition: Statement) -> Unsuited:
    return Unsuited(
        f"it needs values, zero slopes or periodicity on the box's faces, unlike {law.problem.quoted(condition.key)}"
    )
