"""Refuse to differentiate across a jump.

In diff(k*u_x, x) with a piecewise k, the derivative holds a delta that no training point sees.
The loss would then vanish at a function that ignores the interface.
"""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select
from pinnsweep.problem.symbols import Box, coordinate, jets_in, nodes

LINES, SAMPLES = 32, 512


def refuse_jumps(expression: sp.Expr, axis: int, domain: Box, names: Sequence[str]) -> None:
    tests = [
        node.args[0]
        for node in nodes([expression])
        if isinstance(node, Select) and node.args[0].has(coordinate(axis)) and not jets_in(node.args[0])
    ]
    if not tests:
        return
    random = np.random.default_rng(0)
    low, high = np.array(domain).T
    points = np.repeat(random.uniform(low, high, (LINES, len(domain))), SAMPLES, axis=0)
    points[:, axis] = np.tile(np.linspace(*domain[axis], SAMPLES + 2)[1:-1], LINES)
    jets = {jet.symbol: random.uniform(0.5, 1) for jet in jets_in(expression)}
    size = np.nanmax(np.abs(on_points([expression], points, 1.0, jets)), initial=0)
    for test in tests:
        holds = on_points([test], points, 1.0)[0] > 0
        flips = np.flatnonzero((holds[:-1] != holds[1:]) & (np.diff(points[:, axis]) > 0))
        left, right = points[flips], points[flips + 1]
        for _ in range(45):
            middle = (left + right) / 2
            as_left = ((on_points([test], middle, 1.0)[0] > 0) == holds[flips])[:, None]
            left, right = np.where(as_left, middle, left), np.where(as_left, right, middle)
        before, after = (on_points([expression], side, 1.0, jets)[0] for side in (left, right))
        if (jumps := np.abs(after - before) > 1e-6 * size).any():
            raise InputError(
                f"this differentiates something that jumps at {names[axis]} = {left[jumps][0, axis]:.6g}, "
                "which would lose the interface condition. Write the problem as an `energy`, or make the "
                "flux a field of its own: q = k*u_x and q_x = ..."
            )
