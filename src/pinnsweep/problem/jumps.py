"""Finds where piecewise expressions jump."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Box, Region
from pinnsweep.problem.breakpoints import crossings, cut, flips, switch_tests
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.rounding import Rounded, rounded_on_points
from pinnsweep.problem.symbols import LOAD, coordinate, depends_on, jets_in

LINES = 64
TYPED_DIGITS = 1e-6
"""A smaller jump, as a share of the values around it, is put down to constants that were typed to a few digits."""
_OFFSETS = np.array([1e-13, 1e-9, 1e-2])


def loads_for(expressions: Sequence[sp.Expr], loads: Sequence[float]) -> list[float]:
    """Those at which the expressions differ."""
    return list(dict.fromkeys(loads)) if depends_on(expressions, LOAD) else [loads[-1]]


def switches(expressions: Sequence[sp.Expr], axis: int, domain: Box, load: float) -> np.ndarray:
    """Points [n, coordinates] inside the domain at which a test on the coordinates flips along `axis`."""
    found, (low, high) = [np.zeros((0, len(domain)))], domain[axis]
    tests = [test for test in switch_tests(expressions) if depends_on([test], coordinate(axis)) and not jets_in(test)]
    if tests:
        region = cut(Region(domain), expressions, load)
        lines = region.survey(LINES).points[: 16 * LINES if len(domain) > 1 else 1]
    for test in tests:
        at = crossings(test, axis, domain, load, lines, 8192 if len(domain) == 1 else 256)
        points = np.repeat(lines, at.shape[1], axis=0)
        points[:, axis] = at.ravel()
        found.append(points[np.abs(points[:, axis] - (low + high) / 2) < (0.5 - 1e-12) * (high - low)])
    return np.concatenate(found)


def beside(points: np.ndarray, axis: int, domain: Box, share: float) -> list[np.ndarray]:
    """The points moved back and forth along `axis`, by a share of the domain."""
    low, high = domain[axis]
    step = np.maximum(share * (high - low), share / _OFFSETS[0] * 8 * np.spacing(np.abs(points[:, axis])))
    moved = [points.copy(), points.copy()]
    for sign, each in zip((-1, 1), moved):
        each[:, axis] = np.clip(points[:, axis] + sign * np.minimum(step, _OFFSETS[-1] * (high - low)), low, high)
    return moved


def jumps(expression: sp.Expr, axis: int, domain: Box, loads: Sequence[float]) -> Iterator[float]:
    """Values of the coordinate `axis` at which the expression is not continuous."""
    random = np.random.default_rng(0)
    jets = {jet.symbol: random.uniform(0.5, 1) for jet in jets_in(expression)}
    for load in loads_for([expression], loads) if switch_tests([expression]) else ():
        points = switches([expression], axis, domain, load)
        pairs = [
            [rounded_on_points([expression], side, load, jets)[0] for side in beside(points, axis, domain, share)]
            for share in _OFFSETS
        ]
        yield from points[_apart(pairs), axis].tolist()


def _apart(pairs: list[list[Rounded]]) -> np.ndarray:
    """From the values on both sides at each of `_OFFSETS`: does their gap stay as the sides close in?"""
    with np.errstate(all="ignore"):
        nearest, near, _ = (after + -1.0 * before for before, after in pairs)
        size = np.fmax.reduce([np.abs(side.value) for pair in pairs for side in pair])
        gap = np.abs(nearest.value)
        return (gap > nearest.error) & (gap > np.abs(near.value) / 2) & (gap > TYPED_DIGITS * size)


def _jumps_with_a_field(expression: sp.Expr, domain: Box, load: float) -> bool:
    """Whether it jumps as some field passes a threshold, as sign(u) does and abs(u) does not."""
    points, random = Region(domain).survey(8).points, np.random.default_rng(0)
    state = {jet.symbol: random.uniform(0.5, 1, len(points)) for jet in jets_in(expression)}
    sizes = 10.0 ** np.arange(-30, 30, 0.25)
    grid = np.tile(np.concatenate([-sizes[::-1], sizes]), (len(points), 1))

    def known(symbol: sp.Symbol, rows: np.ndarray, values: np.ndarray) -> dict[sp.Symbol, np.ndarray]:
        return {other: each[rows] for other, each in state.items()} | {symbol: values}

    for test in switch_tests([expression]):
        for symbol in (jet.symbol for jet in jets_in(test)):
            found = flips(lambda r, x, t=test, s=symbol: on_points([t], points[r], load, known(s, r, x))[0] > 0, grid)  # type: ignore[misc]
            rows, at = np.nonzero(np.isfinite(found))[0], found[np.isfinite(found)]
            steps = [share * np.maximum(np.abs(at), sizes[0]) * np.array([[-1], [1]]) for share in _OFFSETS]
            pairs = [
                [rounded_on_points([expression], points[rows], load, known(symbol, rows, x))[0] for x in at + step]
                for step in steps
            ]
            if _apart(pairs).any():
                return True
    return False


def refuse_jumps(expression: sp.Expr, axis: int, domain: Box, loads: Sequence[float], names: Sequence[str]) -> None:
    """In diff(k*u_x, x) with a piecewise k, the derivative holds a delta that no training point sees.

    The loss would then vanish at a function that ignores the interface.
    """
    places = (f"at {names[axis]} = {at:.6g}" for at in jumps(expression, axis, domain, loads))
    place = next(places, None)
    if not place and any(map(jets_in, switch_tests([expression]))):
        place = "where a field passes a threshold" if _jumps_with_a_field(expression, domain, loads[-1]) else None
    if place:
        raise InputError(
            f"this differentiates something that jumps {place}, which would lose the interface condition. "
            "Write the problem as an `energy`, or make the flux a field of its own: q = k*u_x and q_x = ..."
        )
