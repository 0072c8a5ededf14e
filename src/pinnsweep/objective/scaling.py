"""The maps between the problem's units and the network's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import sympy as sp
from pydantic import BeforeValidator, PlainSerializer

from pinnsweep.objective.chain_rule import Channels
from pinnsweep.problem.calculus import differentiate, substitute
from pinnsweep.problem.functions import number
from pinnsweep.problem.serial import from_steps, to_steps
from pinnsweep.problem.symbols import OUTPUT, Index, jets_in

Formula = Annotated[
    Any, BeforeValidator(lambda each: from_steps(each) if isinstance(each, list) else each), PlainSerializer(to_steps)
]


@dataclass(frozen=True)
class Scaling:
    """The network sees (x - centre) / radius and the features, and its output n stands for shift + gain * n."""

    centre: Sequence[float]
    radius: Sequence[float]
    shift: Sequence[float]
    gain: Sequence[float]
    features: tuple[Formula, ...] = ()

    def __hash__(self) -> int:
        return hash((*self.centre, *self.radius, *self.shift, *self.gain, *self.features))

    def __reduce__(self) -> tuple[Any, ...]:
        """Formulas belong to one process."""
        return _restored, (self.centre, self.radius, self.shift, self.gain, list(map(to_steps, self.features)))

    def inputs(self, points: np.ndarray) -> np.ndarray:
        return (points - np.array(self.centre)) / np.array(self.radius)

    def feature_jets(self, channels: Channels, mixture: Sequence[float]) -> list[sp.Expr]:
        """Feature by feature, each channel's formula."""

        def jet(feature: sp.Expr, orders: Index) -> sp.Expr:
            return number(float(np.prod(np.power(self.radius, orders)))) * differentiate(feature, orders)

        found = []
        for feature in self.features:
            found += [jet(feature, orders) for orders in channels.plain]
            if channels.mixed:
                found.append(sp.Add(*(share * jet(feature, orders) for share, orders in zip(mixture, channels.mixed))))
        return found

    def in_raw_outputs(self, expression: sp.Expr) -> sp.Expr:
        values = {}
        for jet in jets_in(expression):
            if jet.kind == OUTPUT:
                factor = self.gain[jet.component] / np.prod(np.power(self.radius, jet.orders))
                shift = 0 if any(jet.orders) else self.shift[jet.component]
                values[jet.symbol] = number(factor) * jet.symbol + number(shift)
        return substitute(expression, values)


def _restored(*parts: Any) -> Scaling:
    *numbers, features = parts
    return Scaling(*numbers, features=tuple(map(from_steps, features)))  # type: ignore[misc]
