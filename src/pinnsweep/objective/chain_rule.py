"""How jets pass through an activation, forward and in reverse. Derived once, for both engines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import sympy as sp

from pinnsweep.problem.calculus import derivative, partial
from pinnsweep.problem.evaluate import Library, evaluate
from pinnsweep.problem.symbols import MAX_ORDER, Index, below


class Channels(NamedTuple):
    """What each neuron carries: plain derivatives, the value first, then at most one mixture.

    A mixture is a fixed linear combination of derivatives, such as a Laplacian. It passes through
    the layers as one channel, however many members it has.
    """

    plain: tuple[Index, ...]
    mixed: tuple[Index, ...] = ()

    @property
    def size(self) -> int:
        return len(self.plain) + bool(self.mixed)

    def of_input(self, axis: int, mixture: Sequence[Any]) -> list[Any]:
        """The channels after the first of the network's input `axis`: constants, most of them 0."""
        plain = [float(sum(orders) == orders[axis] == 1) for orders in self.plain[1:]]
        mixed = [share for share, orders in zip(mixture, self.mixed) if sum(orders) == orders[axis] == 1]
        return plain + (mixed or [0.0]) if self.mixed else plain


def closure(derivatives: Sequence[Index]) -> tuple[Index, ...]:
    return tuple(sorted({low for orders in derivatives for low in below(orders)}, key=lambda i: (sum(i), i)))


_A, _B = sp.symbols("state0 state1")
# The value in terms of a few stored states, then for each state its function and its slope.
_ACTIVATIONS = {
    "tanh": (_A, {_A: ("tanh", 1 - _A**2)}),
    "sin": (_A, {_A: ("sin", _B), _B: ("cos", -_A)}),
    "silu": (_A * _B, {_A: ("identity", 1), _B: ("sigmoid", _B - _B**2)}),
    "relu": (_A * _B, {_A: ("identity", 1), _B: ("step", 0)}),
}


@dataclass(frozen=True)
class ChainRule:
    """The arguments of its methods are lists, with an entry per state, channel or member."""

    state_functions: tuple[str, ...]
    slopes: tuple[sp.Expr, ...]
    outputs: tuple[sp.Expr, ...]
    adjoints: tuple[sp.Expr, ...]

    def states(self, value: Any, library: Library) -> list[Any]:
        return [value if name == "identity" else library(name)(value) for name in self.state_functions]

    def forward(self, states: list[Any], derivatives: list[Any], mixture: Sequence[Any]) -> list[Any]:
        """The output's channels. `derivatives` are the input's channels after the first."""
        return evaluate(self.outputs, self._values(states, derivatives, mixture))

    def reverse(self, states: list[Any], derivatives: list[Any], mixture: Sequence[Any], seeds: list[Any]) -> list[Any]:
        """The gradient with respect to the input's channels, given that for the output's."""
        return evaluate(self.adjoints, self._values(states, derivatives, mixture) | _named("seed", seeds))

    def _values(self, states: list[Any], derivatives: list[Any], mixture: Sequence[Any]) -> dict[Any, Any]:
        slopes = evaluate(self.slopes, _named("state", states))
        return _named("slope", slopes) | _named("z", derivatives) | _named("share", mixture)


@cache
def _symbols(stem: str, count: int) -> tuple[sp.Symbol, ...]:
    return tuple(sp.Symbol(f"{stem}{i}") for i in range(count))


def _named(stem: str, values: Sequence[Any]) -> dict[sp.Symbol, Any]:
    return dict(zip(_symbols(stem, len(values)), values))


@cache
def chain_rule(activation: str, channels: Channels) -> ChainRule:
    slope = _symbols("slope", MAX_ORDER + 2)
    inputs = _symbols("z", channels.size - 1)
    z = dict(zip(channels.plain[1:], inputs))
    higher = dict(zip(slope, slope[1:]))

    def faa_di_bruno(orders: Index) -> sp.Expr:
        """A member of the mixture lacks its own term, slope1 * z, which the mixture supplies."""
        index_of = {symbol: index for index, symbol in z.items()}

        def step(expression: sp.Expr, axis: int) -> sp.Expr:
            def raised(index: Index) -> sp.Expr | int:
                return z.get(tuple(n + (i == axis) for i, n in enumerate(index)), 0)

            def of_symbol(s: sp.Symbol) -> sp.Expr | int:
                return higher[s] * raised(channels.plain[0]) if s in higher else raised(index_of[s])

            return sp.expand(derivative(expression, of_symbol))

        return reduce(step, (axis for axis, n in enumerate(orders) for _ in range(n)), slope[0])

    outputs = [faa_di_bruno(orders) for orders in channels.plain]
    if channels.mixed:
        members = zip(_symbols("share", len(channels.mixed)), map(faa_di_bruno, channels.mixed))
        outputs.append(slope[1] * inputs[-1] + sp.expand(sum(share * member for share, member in members)))
    outputs = [sp.collect(output, slope) for output in outputs]
    paired = sum(seed * output for seed, output in zip(_symbols("seed", channels.size), outputs))
    adjoints = [derivative(paired, lambda s: higher.get(s, 0)), *(partial(paired, s) for s in inputs)]

    value, states = _ACTIVATIONS[activation]
    slopes = [value]
    for _ in range(1 + max(map(sum, channels.plain + channels.mixed))):
        slopes.append(sp.expand(derivative(slopes[-1], lambda s: states[s][1])))
    return ChainRule(
        state_functions=tuple(function for function, _ in states.values()),
        slopes=tuple(sp.horner(each, *reversed(states)) if each != 0 else each for each in slopes),
        outputs=tuple(outputs),
        adjoints=tuple(adjoints),
    )
