"""Finds where piecewise expressions switch, and where they jump."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select
from pinnsweep.problem.symbols import Box, coordinate, jets_in, nodes, probe

LINES, SAMPLES = 32, 2048


def switches(
    expressions: Sequence[sp.Expr], axis: int, domain: Box, load: float = 1.0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Per test on the coordinates: points [n, coordinates] just before and just after it flips along `axis`."""
    for test in {node.args[0]: None for node in nodes(expressions) if isinstance(node, Select)}:
        if not test.has(coordinate(axis)) or jets_in(test):
            continue
        lines = LINES if len(domain) > 1 else 1
        points = np.repeat(probe(domain, count=lines), SAMPLES, axis=0)
        points[:, axis] = np.tile(np.linspace(*domain[axis], SAMPLES + 2)[1:-1], lines)
        holds = on_points([test], points, load)[0] > 0
        flips = np.flatnonzero((holds[:-1] != holds[1:]) & (np.diff(points[:, axis]) > 0))
        left, right = points[flips], points[flips + 1]
        for _ in range(36):
            middle = (left + right) / 2
            as_left = ((on_points([test], middle, load)[0] > 0) == holds[flips])[:, None]
            left, right = np.where(as_left, middle, left), np.where(as_left, right, middle)
        margin = right - left  # Clear of the switch itself, where another test may flip too.
        yield left - margin, right + margin


def jumps(expression: sp.Expr, axis: int, domain: Box, load: float = 1.0) -> list[float]:
    """Values of the coordinate `axis` at which the expression is not continuous."""
    random, found = np.random.default_rng(0), []
    jets = {jet.symbol: random.uniform(0.5, 1) for jet in jets_in(expression)}
    for left, right in switches([expression], axis, domain, load):
        before, after, typical = (on_points([expression], at, load, jets)[0] for at in (left, right, probe(domain)))
        found += left[np.abs(after - before) > 1e-6 * np.nanmax(np.abs(typical), initial=0), axis].tolist()
    return found


def refuse_jumps(expression: sp.Expr, axis: int, domain: Box, names: Sequence[str]) -> None:
    """In diff(k*u_x, x) with a piecewise k, the derivative holds a delta that no training point sees.

    The loss would then vanish at a function that ignores the interface.
    """
    if found := jumps(expression, axis, domain):
        raise InputError(
            f"this differentiates something that jumps at {names[axis]} = {round(found[0], 12):.6g}, "
            "which would lose the interface condition. Write the problem as an `energy`, or make the "
            "flux a field of its own: q = k*u_x and q_x = ..."
        )
