"""From coordinates to fields on any arithmetic: tensors, or the variables that an export traces."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from pinnsweep.objective.chain_rule import Channels, chain_rule, closure
from pinnsweep.objective.network import layers
from pinnsweep.problem.evaluate import Library, evaluate
from pinnsweep.problem.functions import numpy_function
from pinnsweep.problem.symbols import LOAD, coordinate, jets_in, places_in
from pinnsweep.solution.network import Network


class Arithmetic(Protocol):
    """Its values have Python's operators. A layer's is indexed as `layer[..., neuron]`."""

    def function(self, name: str) -> Callable[..., Any]: ...

    def outputs(self, channels: Channels, inputs: list[Sequence[Any]]) -> list[Any]:
        """Channel by channel: the network's last layer, from its inputs. Some of those may be plain numbers."""


class Formulas:
    """All that surrounds one window's network at one load: scaling, features, ansatz and estimated constants."""

    def __init__(self, network: Network, window: int, step: int) -> None:
        problem, weights = network.problem, np.split(network.weights[step], len(network.windows))[window]
        self.architecture, self._scaling = network.architecture, network.windows[window].scaling
        self.layers = layers(self.architecture, weights)
        self._constants = {LOAD: np.float64(problem.loads[step])}
        self._constants |= {u.symbol: np.float64(u.value(weights[u.place])) for u in problem.unknowns.values()}
        self._fields = [self._scaling.in_raw_outputs(each) for each in problem.ansatz.values()]
        self._passes = []
        for place in places_in(*self._fields):  # A field of fewer coordinates takes its outputs elsewhere.
            jets = [jet for jet in jets_in(*self._fields) if jet.place == place]
            channels = Channels(closure([jet.orders for jet in jets]))
            slots = {jet.symbol: (channels.plain.index(jet.orders), jet.component) for jet in jets}
            self._passes.append((place.shift, channels, self._scaling.feature_jets(channels, ()), slots))

    def fields(self, point: Sequence[Any], arithmetic: Arithmetic) -> list[Any]:
        library, scaling = _folding(arithmetic.function), self._scaling

        def values(formulas: Sequence[Any], at: Sequence[Any], outputs: dict[Any, Any]) -> list[Any]:
            known = {coordinate(axis): each for axis, each in enumerate(at)}
            with np.errstate(all="ignore"):
                return evaluate(formulas, known | self._constants | outputs, library)

        outputs: dict[Any, Any] = {}
        for shift, channels, features, slots in self._passes:
            there = [each + step for each, step in zip(point, values(shift, point, {}))] or point
            scaled = [
                [(there[axis] - scaling.centre[axis]) / scaling.radius[axis], *channels.of_input(axis, ())]
                for axis in self.architecture.axes
            ]
            jets = values(features, there, {})
            inputs = [[*(each[c] for each in scaled), *jets[c :: channels.size]] for c in range(channels.size)]
            last = arithmetic.outputs(channels, [*inputs])
            outputs |= {symbol: last[channel][..., output] for symbol, (channel, output) in slots.items()}
        return values(self._fields, point, outputs)


def through_layers(
    activation: str,
    channels: Channels,
    vectors: list[Any],
    linears: Sequence[Callable[[Any, bool], Any]],
    library: Library,
) -> list[Any]:
    """A vector per channel. Each of `linears` takes one, and whether to add the bias."""
    rule = chain_rule(activation, channels)
    for index, linear in enumerate(linears):
        if index:
            vectors = rule.forward(rule.states(vectors[0], library), vectors[1:], ())
        vectors = [linear(vector, not channel) for channel, vector in enumerate(vectors)]
    return vectors


def _folding(library: Library) -> Library:
    """NumPy takes the calls that do not depend on the point."""

    def call(name: str, *arguments: Any) -> Any:
        if name == "where" and isinstance(arguments[0], bool | np.bool_):
            return arguments[1] if arguments[0] else arguments[2]
        is_constant = all(isinstance(each, float) for each in arguments)
        return (numpy_function if is_constant else library)(name)(*arguments)

    return lambda name: lambda *arguments: call(name, *arguments)
