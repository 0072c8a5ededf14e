"""The network's forward and reverse passes over one form's points, a tile at a time.

A vector holds one number for several points. Width and depth are run-time values.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from llvmlite import ir

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.compiler import Target
from pinnsweep.engine.kernel.elementary import Elementary
from pinnsweep.engine.kernel.runtime import ACCUMULATE, MULTIPLY
from pinnsweep.engine.kernel.table import POINTWISE, RUN, Table
from pinnsweep.engine.kernel.vectors import DOUBLE, Code, Pointer, Value
from pinnsweep.objective.chain_rule import Channels, chain_rule
from pinnsweep.objective.forms import CONSTANT, Form, Slot

STATES = 2
"""Room per neuron for what the activation keeps for the reverse pass."""


class Pass(NamedTuple):
    """All that a pass's code depends on. Problems that agree on it share the code."""

    coordinates: int
    axes: tuple[int, ...]
    features: int
    outputs: int
    activation: str
    deep: bool
    channels: Channels
    sites: int
    slots: tuple[Slot, ...]
    result: str
    """`slots`, `gradient` or `jacobian`; or `forward`, the slots from data [fields, vectors], in long vectors."""
    rows: int = 1
    """The Jacobian's rows per point."""
    unknowns: int = 0

    @classmethod
    def of(cls, net: Architecture, form: Form, result: str) -> Self:
        return cls(
            net.inputs, net.axes, net.features, net.outputs, net.activation, net.depth > 1, form.channels,
            form.sites, form.slots, result, len(form.values) if result == "jacobian" else 1, net.unknowns,
        )  # fmt: skip

    @property
    def inputs(self) -> int:
        return len(self.axes) + self.features

    @property
    def per_site(self) -> int:
        """Fields of the data: the coordinates, then each feature's channels."""
        return self.coordinates + self.features * self.channels.size

    def registers(self, target: Target) -> int:
        """Per vector. With several, the long chains of an activation's operations overlap."""
        return target.block[1] if self.result == "forward" else 1

    def layer_size(self, width: Any) -> Any:
        """Vectors of work space, per layer and vector of points."""
        return width * (2 * self.channels.size + STATES)

    def work_size(self, width: int, depth: int) -> int:
        return (self.sites * depth + 1) * self.layer_size(width) + (self.rows + 1) * (len(self.slots) + 1)


def write_pass(module: ir.Module, target: Target, shape: Pass) -> None:
    vector = ir.VectorType(target.vector.element, target.lanes * shape.registers(target))
    _Writer(Code(module, "run", RUN, vector), shape, shape.registers(target)).write()


class _Layer(NamedTuple):
    """A hidden layer at one site: its place among the weights, and its work space."""

    first: bool
    last: bool
    matrix: Any
    bias: Any
    sums: Pointer  # [neuron, vector, channel], before the activation. The first layer keeps none.
    outputs: Pointer  # Likewise, after it. The last layer keeps none.
    states: Pointer  # [neuron, vector, state]


class _Writer:
    def __init__(self, code: Code, shape: Pass, registers: int) -> None:
        self.code, self.shape, self.registers = code, shape, registers
        self.forward_only = shape.result == "forward"
        self.rule, self.channels = chain_rule(shape.activation, shape.channels), shape.channels.size
        self.table = table = Table(code.arguments[0])
        self.width, self.depth, self.tile = table["width"], table["depth"], table["tile"]
        self.vector_step: Any = 1 if self.forward_only else table["fields"]
        self.field_step: Any = table["vectors"] if self.forward_only else 1
        self.out_stride = table["stride"]
        self.weights, self.gradient = (table[name].pointer(code.scalar) for name in ("weights", "gradient"))
        self.mixture = [table["mixture"].pointer(code.scalar)[i].splat() for i in range(len(shape.channels.mixed))]
        self.input_channels = [shape.channels.of_input(axis, self.mixture) for axis in shape.axes]
        # Rows an even count apart would crowd into a few of the cache's sets. The states' room covers the rest.
        self.stride = self.tile * (self.channels | self.forward_only)
        self.output_bias = table["stored"] - shape.outputs
        self.output_matrix = self.output_bias - self.width * shape.outputs
        self.slots = table["work"].pointer(code.vector)
        self.seeds = self.slots + self.tile * len(shape.slots)
        self.values = self.seeds + self.tile * (shape.rows * len(shape.slots))
        self.adjoints = self.values + self.tile * shape.rows  # Two layers' worth, used in turn.

    def write(self) -> None:
        code, shape, table = self.code, self.shape, self.table
        _, draw, wanted = code.arguments
        vectors, total = table["vectors"], code.variable(0.0, DOUBLE)
        with code.loop(vectors, step=self.tile) as start:
            self.count = (vectors - start).at_most(self.tile)
            self.data = table["data"].pointer(code.vector) + (draw * vectors + start) * self.vector_step
            out = table["out"].pointer(code.vector) + start
            for i, slot in self._slots_at(CONSTANT):
                with code.loop(self.count) as v:
                    self.slots[v * len(shape.slots) + i] = self.weights[slot.output].splat()
            for site in range(shape.sites):
                self._forward(site)
            if shape.result in ("slots", "forward"):
                self._copy_out(self.slots, len(shape.slots), out, self.out_stride)
            else:
                arguments = self.data, self.slots, self.seeds, self.values, self.count
                total[0] += code.call(table["pointwise"], POINTWISE, *arguments)
            if shape.result == "gradient":
                with code.when(wanted.compare("!=", 0)):
                    for site in range(shape.sites):
                        self._reverse(site, 0)
            elif shape.result == "jacobian":
                self._copy_out(self.values, shape.rows, out + table["stored"] * self.out_stride, vectors)
                with code.when(wanted.compare("!=", 0)), code.loop(shape.rows) as row:
                    self.jacobian = out + row * vectors
                    for site in range(shape.sites):
                        self._reverse(site, row)
        code.finish(total[0])

    def _copy_out(self, source: Pointer, size: int, out: Pointer, stride: Value) -> None:
        with self.code.loop(self.count) as v:
            for i in range(size):
                out[stride * i + v] = source[v * size + i]

    def _layer(self, site: int, index: Any, first: bool = False, last: bool = False) -> _Layer:
        width, inputs = self.width, self.shape.inputs
        matrix = self.shape.unknowns + (0 if first else width * (inputs + 1) + width * (width + 1) * (index - 1))
        sums = self.adjoints + (self.depth * site + index + 1) * self.tile * self.shape.layer_size(width)
        outputs = sums + width * self.stride
        bias = matrix + width * (inputs if first else width)
        return _Layer(first, last, matrix, bias, sums, outputs, outputs + width * self.stride)

    def _slots_at(self, site: int) -> list[tuple[int, Slot]]:
        return [(i, slot) for i, slot in enumerate(self.shape.slots) if slot.site == site]

    def _forward(self, site: int) -> None:
        code, deep = self.code, self.shape.deep
        with code.loop(self.count) as v:
            for i, slot in self._slots_at(site):
                bias = self.weights[self.output_bias + slot.output].splat()
                self.slots[v * len(self.shape.slots) + i] = 0.0 if slot.channel else bias
        self._activate(site, self._layer(site, 0, first=True, last=not deep))

        def hidden(index: Value, last: bool) -> None:
            layer, before = self._layer(site, index, last=last), self._layer(site, index - 1)
            self._multiply(layer.sums, layer, before.outputs, self.width, 1)
            self._activate(site, layer)

        if deep:
            with code.loop(self.depth - 1, start=1) as index:
                hidden(index, last=False)
            hidden(self.depth - 1, last=True)

    def _multiply(self, out: Pointer, layer: _Layer, vectors: Pointer, *steps: Any) -> None:
        extent = self.width, self.count * (self.channels * self.registers), self.stride * self.registers
        self.code.call(self.table["multiply"], MULTIPLY, out, self.weights + layer.matrix, vectors, *extent, *steps)

    def _inputs(self, site: int, v: Value) -> list[list[Any]]:
        """Each input's channels. A coordinate's derivatives are constants; a feature's are data."""
        shape = self.shape
        data = self.data + v * self.vector_step

        def field(index: int) -> Value:
            return data[self.field_step * (site * shape.per_site + index)]

        starts = range(shape.coordinates, shape.per_site, self.channels)
        plain = [[field(axis), *constants] for axis, constants in zip(shape.axes, self.input_channels)]
        return plain + [[field(start + c) for c in range(self.channels)] for start in starts]

    def _incoming(self, j: Value) -> list[Value]:
        return [self.weights[place].splat() for place in self._first_row(j)]

    def _first_row(self, j: Value) -> list[Value]:
        return [j * self.shape.inputs + (self.shape.unknowns + i) for i in range(self.shape.inputs)]

    def _outgoing(self, j: Value) -> list[Value]:
        return [self.weights[self.output_matrix + self.width * m + j].splat() for m in range(self.shape.outputs)]

    def _derivatives(self, site: int, layer: _Layer, j: Value) -> Callable[[Value], list[Any]]:
        """Neuron j's input channels after the first. The coordinates' part of them is the same at every point."""
        if not layer.first:
            return lambda v: [self._at(layer.sums, j, v)[c] for c in range(1, self.channels)]
        incoming, plain = self._incoming(j), len(self.shape.axes)
        constant = [
            sum(w * each[c] for w, each in zip(incoming, self.input_channels)) for c in range(self.channels - 1)
        ]

        def at(v: Value) -> list[Any]:
            features = list(zip(incoming, self._inputs(site, v)))[plain:]
            return [sum((w * jets[c] for w, jets in features), start) for c, start in enumerate(constant, 1)]

        return at

    def _at(self, block: Pointer, j: Value, v: Value) -> Pointer:
        return block + (j * self.stride + v * self.channels)

    def _states_at(self, layer: _Layer, j: Value, v: Value) -> Pointer:
        return layer.states + (j * self.tile + v) * len(self.rule.state_functions)

    def _states(self, layer: _Layer, j: Value, v: Value) -> list[Value]:
        return [self._states_at(layer, j, v)[i] for i in range(len(self.rule.state_functions))]

    def _activate(self, site: int, layer: _Layer) -> None:
        code = self.code
        with code.loop(self.width) as j:
            bias, derivatives = self.weights[layer.bias + j].splat(), self._derivatives(site, layer, j)
            incoming, outgoing = self._incoming(j), self._outgoing(j)

            def activated(v: Value) -> list[Value]:
                if layer.first:
                    value = sum((w * jets[0] for w, jets in zip(incoming, self._inputs(site, v))), bias)
                else:
                    value = self._at(layer.sums, j, v)[0] + bias
                return self.rule.states(value, Elementary(code))

            if not self.forward_only:  # In a loop of their own, more of the activation's long chains overlap.
                with code.loop(self.count) as v:
                    for i, state in enumerate(activated(v)):
                        self._states_at(layer, j, v)[i] = state
            with code.loop(self.count) as v:
                states = activated(v) if self.forward_only else self._states(layer, j, v)
                outputs = self.rule.forward(states, derivatives(v), self.mixture)
                if layer.last:
                    for i, slot in self._slots_at(site):
                        self.slots[v * len(self.shape.slots) + i] += outgoing[slot.output] * outputs[slot.channel]
                else:
                    for c, output in enumerate(outputs):
                        self._at(layer.outputs, j, v)[c] = output

    def _reverse(self, site: int, row: Any) -> None:
        code, shape = self.code, self.shape

        def seeds(v: Value, site: int = site) -> list[tuple[Slot, Value]]:
            start = self.seeds + (v * shape.rows + row) * len(shape.slots)
            return [(slot, start[i]) for i, slot in self._slots_at(site)]

        def adjoints(index: Any) -> Pointer:
            return self.adjoints + index % 2 * self.width * self.stride

        def hidden(index: Value, last: bool) -> None:
            layer, before = self._layer(site, index, last=last), self._layer(site, index - 1)
            self._deactivate(site, layer, adjoints(index), seeds)
            self._matrix_gradient(site, layer, adjoints(index), before.outputs)
            self._multiply(adjoints(index - 1), layer, adjoints(index), 1, self.width)

        self._deposit(
            site,
            [self.output_bias + m for m in range(shape.outputs)],
            lambda v: [sum(s for slot, s in seeds(v) if slot[1:] == (m, 0)) for m in range(shape.outputs)],
        )
        if shape.unknowns and not site:
            places = list(range(shape.unknowns))
            self._deposit(
                0, places, lambda v: [sum(s for at, s in seeds(v, CONSTANT) if at.output == k) for k in places]
            )
        if shape.deep:
            hidden(self.depth - 1, last=True)
            with code.loop(self.depth - 2) as done:
                hidden(self.depth - 2 - done, last=False)
        self._deactivate(site, self._layer(site, 0, first=True, last=not shape.deep), self.adjoints, seeds)

    def _deactivate(
        self, site: int, layer: _Layer, adjoints: Pointer, seeds: Callable[[Value], list[tuple[Slot, Value]]]
    ) -> None:
        """Turn the adjoints of the layer's outputs into those of its sums, in place.

        The gradients of its bias, and of the narrow first and output matrices, fall out on the way.
        """
        shape = self.shape
        with self.code.loop(self.width) as j:
            derivatives, outgoing = self._derivatives(site, layer, j), self._outgoing(j)

            def gradients(v: Value) -> list[Any]:
                cell, channels = self._at(adjoints, j, v), range(self.channels)
                known = self._states(layer, j, v), derivatives(v), self.mixture
                found = seeds(v) if layer.last else []
                if layer.last:
                    above = [sum(outgoing[at.output] * s for at, s in found if at.channel == c) for c in channels]
                else:
                    above = [cell[c] for c in channels]
                own = self.rule.reverse(*known, above)
                results = own[:1]
                if layer.first:
                    results += [sum(a * c for a, c in zip(own, jets)) for jets in self._inputs(site, v)]
                else:
                    for c in channels:
                        cell[c] = own[c]
                if layer.last:
                    outputs = self.rule.forward(*known)
                    for m in range(shape.outputs):
                        results.append(sum(s * outputs[at.channel] for at, s in found if at.output == m))
                return results

            places = [layer.bias + j]
            if layer.first:
                places += self._first_row(j)
            if layer.last:
                places += [self.output_matrix + self.width * m + j for m in range(shape.outputs)]
            self._deposit(site, places, gradients)

    def _matrix_gradient(self, site: int, layer: _Layer, adjoints: Pointer, inputs: Pointer) -> None:
        code = self.code
        if self.shape.result == "gradient":
            extent = self.width, self.count * self.channels, self.stride
            code.call(self.table["accumulate"], ACCUMULATE, self.gradient + layer.matrix, adjoints, inputs, *extent)
            return
        with code.loop(self.width) as j, code.loop(self.width) as i:
            self._deposit(
                site,
                [layer.matrix + j * self.width + i],
                lambda v: [sum(self._at(adjoints, j, v)[c] * self._at(inputs, i, v)[c] for c in range(self.channels))],
            )

    def _deposit(self, site: int, places: list[Any], gradients: Callable[[Value], list[Any]]) -> None:
        """Sum each point's `gradients` for the weights at `places`, or store them as Jacobian entries."""
        code = self.code
        if self.shape.result == "jacobian":
            rows = [self.jacobian + place * self.out_stride for place in places]
            with code.loop(self.count) as v:
                for entries, gradient in zip(rows, gradients(v)):
                    entries[v] = entries[v] + gradient if site else gradient
            return
        cells = [code.variable(0.0) for _ in places]
        with code.loop(self.count) as v:
            for cell, gradient in zip(cells, gradients(v)):
                cell[0] += gradient
        for place, total in zip(places, code.sums([cell[0] for cell in cells])):
            self.gradient[place] += total
