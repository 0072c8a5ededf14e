"""Which conditions contradict, or only repeat, the ones before them: Gauss's elimination at each point."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Region
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.calculus import at_site, partial, rebuilt, substitute
from pinnsweep.problem.functions import Select
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.rounding import Rounded, rounded_on_points, where
from pinnsweep.problem.symbols import free_axes, jet_of, jets_in, nodes, sites_in

MARGIN = 1e4
"""Two conditions contradict each other when they differ by this many rounding errors."""
_DATA = sp.S.One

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
    for number, coefficients in enumerate(linear):
        values = rounded_on_points(list(coefficients.values()), points, load)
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
                    owners[new], left = number, left & ~new
        broken = left & (np.abs(row[_DATA].value) > MARGIN * row[_DATA].error)
        others = sorted({int(each[np.argmax(broken)]) for each in used} - {-1})
        keys = list(dict.fromkeys(statements[other].key for other in others))
        yield Outcome(bool((defined & ~left).any()), is_void, keys if broken.any() else None)


def require_consistent(problem: Problem) -> None:
    groups: dict[tuple[int, ...], list[Statement]] = {}
    for statement in problem.conditions:
        groups.setdefault(tuple(free_axes(sites_in(statement.expression)[0])), []).append(statement)
    for axes, own in groups.items():
        statements = [*_restricted(problem, axes, own), *own]
        expressions, void = [statement.expression for statement in statements], set(range(len(own)))
        for load in loads_for(expressions, problem.loads):
            points = cut(Region(problem.domain).at(sites_in(own[0].expression)[0]), expressions, load).probes()
            outcomes = list(eliminate(statements, points, load))[-len(own) :]
            void &= {i for i, outcome in enumerate(outcomes) if outcome.is_void}
            for (key, _), (_, _, others) in zip(own, outcomes):
                if others is not None:
                    cause = (
                        f"contradicts {' and '.join(others)}" if others else "cannot hold where no field counts in it"
                    )
                    raise InputError(f"{key}: it {cause}{problem.load_phrase(load)}")
        if void:
            raise InputError(f"{own[min(void)].key}: it holds nowhere: its fields' coefficients are zero throughout")


def _restricted(problem: Problem, axes: tuple[int, ...], own: list[Statement]) -> list[Statement]:
    """What conditions on a larger set, such as a face, say at the sites of `own`, such as points on that face.

    Two faces may disagree where they meet, so a site on several is left alone.
    """
    found = []
    for site in sites_in(*(statement.expression for statement in own)):
        around = [
            (first, statement)
            for statement in problem.conditions
            for first, *more in [sites_in(statement.expression)]
            if not more and set(axes) < set(free_axes(first)) and all(a in (None, b) for a, b in zip(first, site))
        ]
        if len({first for first, _ in around}) == 1:
            found += [Statement(key, at_site(expression, site)) for _, (key, expression) in around]
    return [statement for statement in found if jets_in(statement.expression)]
