"""Which conditions contradict, or only repeat, the ones before them: Gauss's elimination at each point."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.calculus import at_site, partial, rebuilt, substitute, unplaced
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select, number
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.rounding import Rounded, rounded_on_points, where
from pinnsweep.problem.statement import Statement, indicator
from pinnsweep.problem.symbols import jet_of, jets_in, nodes, sites_in, standing_for

MARGIN = 1e4
"""Two conditions contradict each other when they differ by this many rounding errors."""
_DATA = sp.S.One
_TYPED = sp.Symbol("typed")
"""A zero with the error of a number typed to eight digits."""

Row = dict[sp.Expr, Rounded]
"""By unknown, its coefficient at each point; and under `_DATA`, the rest."""


class Outcome(NamedTuple):
    """What a condition adds to those before it."""

    is_new: bool
    is_void: bool
    contradicts: list[str] | None
    """The keys of those that it cannot hold together with."""


def _linear(expression: sp.Expr, unknowns: dict[sp.Expr, sp.Symbol]) -> dict[sp.Expr, sp.Expr]:
    """Coefficients by unknown. Each part that is not linear in the fields is an unknown of its own."""
    live: set[sp.Expr] = set()

    def replace(node: sp.Expr, _: tuple[sp.Expr, ...]) -> sp.Expr | None:
        moving = [child for child in node.args if child in live]
        if not moving and not jet_of(node):
            return None
        live.add(node)
        if node.is_Add or (node.is_Mul and len(moving) == 1) or (isinstance(node, Select) and node.args[0] not in live):
            return None
        part = sp.Mul(*moving) if node.is_Mul else node
        factor = sp.Mul(*(child for child in node.args if child not in live)) if node.is_Mul else 1
        return factor * unknowns.setdefault(part, sp.Symbol(f"unknown{len(unknowns)}"))

    linear = rebuilt(expression, replace)
    own = [node for node in nodes([linear]) if node.is_Symbol and node.name.startswith("unknown")]
    return {each: partial(linear, each) for each in own} | {_DATA: substitute(linear, dict.fromkeys(own, sp.S.Zero))}


def eliminate(statements: Sequence[Statement], points: np.ndarray, load: float) -> Iterator[Outcome]:
    unknowns: dict[sp.Expr, sp.Symbol] = {}
    linear = [_linear(statement.expression, unknowns) for statement in statements]
    # Per unknown: the row that is solved for it, and at each point which statement gave that row.
    pivots: dict[sp.Expr, tuple[Row, np.ndarray]] = {}
    for index, coefficients in enumerate(linear):
        values = rounded_on_points(list(coefficients.values()), points, load, {_TYPED: Rounded(0.0, 1e-7 / MARGIN)})
        row: Row = {unknown: values[i] for i, unknown in enumerate(coefficients)}
        left, used, is_void = np.isfinite(values.value).all(axis=0), [], bool(values[:-1].is_zero.all())
        defined = left.copy()
        for unknown in (each for each in unknowns.values() if each in row):
            pivot, owners = pivots.setdefault(unknown, ({}, np.full(len(points), -1)))
            present = left & ~row[unknown].is_zero
            with np.errstate(all="ignore"):
                if (known := present & (owners >= 0)).any():
                    factor = where(known, -1.0 * row[unknown] * (1.0 / pivot[unknown]), 0.0)
                    row |= {other: factor * each + row.get(other, 0.0) for other, each in pivot.items()}
                    used.append(np.where(known, owners, -1))
                if (new := present & ~known).any():
                    pivot |= {other: where(new, row.get(other, 0.0), pivot.get(other, 0.0)) for other in row | pivot}
                    owners[new], left = index, left & ~new
        broken = left & (np.abs(row[_DATA].value) > MARGIN * row[_DATA].error)
        others = sorted({int(each[np.argmax(broken)]) for each in used} - {-1})
        keys = list(dict.fromkeys(statements[other].key for other in others))
        yield Outcome(bool((defined & ~left).any()), is_void, keys if broken.any() else None)


def require_consistent(problem: Problem) -> None:
    groups: dict[object, list[Statement]] = {}
    for statement in problem.conditions:
        if any(map(standing_for, nodes([statement.expression]))):  # Training decides what it says.
            continue
        groups.setdefault("edges" if statement.on else tuple(free_axes(statement.sites[0])), []).append(statement)
    for own in groups.values():
        compared = _on_edges(problem, own) if own[0].on else [*_restricted(problem, own), *own]
        void = set(range(len(own)))
        for load in loads_for([statement.expression for statement in compared], problem.loads):
            outcomes = list(eliminate(compared, _probes(problem, own, compared, load), load))[-len(own) :]
            void &= {i for i, outcome in enumerate(outcomes) if outcome.is_void}
            for statement, (_, _, others) in zip(own, outcomes):
                if others is not None:
                    cause = (
                        f"contradicts {' and '.join(others)}" if others else "cannot hold where no field counts in it"
                    )
                    raise InputError(f"{statement.key}: it {cause}{problem.load_phrase(load)}")
        for key in (own[i].key for i in sorted(void)):
            # One that is stated on several faces may, by its `for`, hold on some of them only.
            if all(_is_void(problem, each) for each in problem.conditions if each.key == key):
                raise InputError(f"{key}: it holds nowhere: its fields' coefficients are zero throughout")


def _is_void(problem: Problem, statement: Statement) -> bool:
    loads = loads_for([statement.expression], problem.loads)
    return all(next(eliminate([statement], statement.region(problem.domain, k).probes(), k)).is_void for k in loads)


def _probes(problem: Problem, own: list[Statement], compared: list[Statement], load: float) -> np.ndarray:
    if not own[0].on:
        return own[0].region(problem.domain, load, *(each.expression for each in compared)).probes()
    found = [each.region(problem.domain, load).probes() for each in own]
    return np.concatenate([points[:: math.ceil(len(points) * len(own) / 20_000)] for points in found if len(points)])


def _on_edges(problem: Problem, own: list[Statement]) -> list[Statement]:
    """Each as a statement on the whole boundary that is void off its own part. An edge may lie on a face."""
    found = []
    for each in [*(c for c in problem.conditions if c.sites[0] in problem.boundary.faces and len(c.sites) == 1), *own]:
        found.append(each.saying(Select(indicator(each.bare_region(problem.domain)), unplaced(each.expression), 0)))
    return found


def _restricted(problem: Problem, own: list[Statement]) -> list[Statement]:
    """What conditions on a larger set, such as a face, say at the sites of `own`, such as points on that face.

    Two faces may disagree where they meet, so a site on several is left alone.
    """
    found = []
    for site in sites_in(*(statement.expression for statement in own)):
        around = [
            each
            for each in problem.conditions
            if len(each.sites) == 1 and not each.on and each.sites[0] != site
            if all(a in (None, b) for a, b in zip(each.sites[0], site))
        ]
        for each in around if len({each.sites for each in around}) == 1 else ():
            # A value that is typed at one point may be rounded, by a share of how much the face's values vary.
            zero = {jet.symbol: np.float64(0) for jet in jets_in(each.expression)}
            points = each.bare_region(problem.domain).survey().points
            data = np.nan_to_num(on_points([each.expression], points, problem.loads[-1], zero), posinf=0, neginf=0)
            found.append(each.saying(at_site(each.expression, site) + number(float(np.ptp(data))) * _TYPED))
    return [statement for statement in found if jets_in(statement.expression)]
