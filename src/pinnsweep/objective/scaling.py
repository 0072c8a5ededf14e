"""The maps between the problem's units and the network's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.functions import number
from pinnsweep.problem.symbols import OUTPUT, jets_in


@dataclass(frozen=True)
class Scaling:
    """The network sees (x - centre) / radius, and its output n stands for shift + gain * n."""

    centre: Sequence[float]
    radius: Sequence[float]
    shift: Sequence[float]
    gain: Sequence[float]

    def __hash__(self) -> int:
        return hash((*self.centre, *self.radius, *self.shift, *self.gain))

    def inputs(self, points: np.ndarray) -> np.ndarray:
        return (points - np.array(self.centre)) / np.array(self.radius)

    def in_raw_outputs(self, expression: sp.Expr) -> sp.Expr:
        values = {}
        for jet in jets_in(expression):
            if jet.kind == OUTPUT:
                factor = self.gain[jet.component] / np.prod(np.power(self.radius, jet.orders))
                shift = 0 if any(jet.orders) else self.shift[jet.component]
                values[jet.symbol] = number(factor) * jet.symbol + number(shift)
        return substitute(expression, values)
