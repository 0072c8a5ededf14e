"""Formulas in the coordinates as plain lists, for checkpoints. docs/results.md describes them."""

from collections.abc import Sequence

import sympy as sp

from pinnsweep.problem.functions import ELEMENTARY, Atan2, Group, Power, Select, number
from pinnsweep.problem.symbols import nodes

Step = float | str | tuple[str, list[int]]
"""A number; a symbol, `x0`, `x1`, ... or `load`; or an operation on the results of earlier steps."""

_OPERATIONS = {"add": sp.Add, "mul": sp.Mul, "pow": Power, "where": Select, "atan2": Atan2, "group": Group} | ELEMENTARY
_NAMES = {kind: name for name, kind in _OPERATIONS.items()} | {sp.Pow: "pow"}


def to_steps(formula: sp.Expr) -> list[Step]:
    """The last step gives the formula."""
    position = {node: i for i, node in enumerate(nodes([formula]))}

    def step(node: sp.Expr) -> Step:
        if node.args:
            return _NAMES[type(node)], [position[child] for child in node.args]
        return node.name if node.is_Symbol else float(node)

    return list(map(step, position))


def from_steps(steps: Sequence[Step]) -> sp.Expr:
    results: list[sp.Expr] = []
    for step in steps:
        if isinstance(step, tuple | list):
            results.append(_OPERATIONS[step[0]](*(results[i] for i in step[1])))
        else:
            results.append(sp.Symbol(step) if isinstance(step, str) else number(step))
    return results[-1]
