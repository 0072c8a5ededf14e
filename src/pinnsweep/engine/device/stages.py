"""The pointwise parts of a pass: all that lies between two products with a hidden matrix. See `fusion` for their form.

Rows are points, and lanes are neurons. A layer is given as (source, matrix, bias). The first one's source is the
points' data, and its narrow matrix is applied here. A later one's source is the product, and its matrix is empty.
"""

from functools import reduce
from operator import add
from typing import Any, NamedTuple

from pinnsweep.config.settings import Architecture
from pinnsweep.objective.chain_rule import ChainRule, chain_rule
from pinnsweep.objective.forms import CONSTANT, Form
from pinnsweep.problem.evaluate import Library, evaluate

Members = list[Any]


class Shape(NamedTuple):
    net: Architecture
    """Its width and depth play no part."""
    form: Form

    @property
    def rule(self) -> ChainRule:
        return chain_rule(self.net.activation, self.form.channels)

    @property
    def read(self) -> list[tuple[int, int]]:
        """Each output and channel that a slot reads, at any site."""
        return sorted({(slot.output, slot.channel) for slot in self.form.slots if slot.site != CONSTANT})

    @property
    def places(self) -> list[tuple[int, int, int]]:
        """Those at every site, as slots."""
        return [(site, *each) for each in self.read for site in range(self.form.sites)]

    @property
    def constants(self) -> list[tuple[int, int, int]]:
        return [(CONSTANT, place, 0) for place in range(self.net.unknowns)]


def _dot(left: Any, right: Any) -> Any:
    """Most of the coordinates' channels are 0, which costs nothing here."""
    pairs = [pair for pair in zip(left, right) if not any(isinstance(each, float) and not each for each in pair)]
    return reduce(add, (a * b for a, b in pairs)) if pairs else 0.0


def _input_jets(shape: Shape, source: Members) -> list[Members]:
    net, channels = shape.net, shape.form.channels
    plain = [[source[axis], *channels.of_input(axis, shape.form.mixture)] for axis in net.axes]
    return plain + [source[start : start + channels.size] for start in range(net.inputs, len(source), channels.size)]


def _known(library: Library, shape: Shape, source: Members, matrix: Members, bias: Members) -> tuple[Any, Any, Any]:
    """The chain rule's first arguments."""
    sums = [_dot(matrix, channel) for channel in zip(*_input_jets(shape, source))] if matrix else source
    return shape.rule.states(sums[0] + bias[0], library), sums[1:], shape.form.mixture


def activated(library: Library, shape: Shape, *layer: Members) -> list[Members]:
    return [shape.rule.forward(*_known(library, shape, *layer))]


def outputs(library: Library, shape: Shape, outgoing: Members, offsets: Members, *layer: Members) -> list[Members]:
    """From the last hidden layer to what the slots read."""
    (jets,) = activated(library, shape, *layer)
    sums = [library("across")(outgoing[output] * jets[channel]) for output, channel in shape.read]
    return [[total + offsets[m] if offsets and not c else total for total, (m, c) in zip(sums, shape.read)]]


def deactivated(library: Library, shape: Shape, above: Members, *layer: Members) -> list[Members]:
    """From the adjoints of a layer's outputs to those of its source, and the gradients of its matrix and bias."""
    (source, matrix, _), own = layer, shape.rule.reverse(*_known(library, shape, *layer), above)
    if matrix:
        return [[], [_dot(own, jets) for jets in _input_jets(shape, source)], own[:1]]
    return [own, [], own[:1]]


def from_outputs(
    library: Library, shape: Shape, seeds: Members, outgoing: Members, offsets: Members, *layer: Members
) -> list[Members]:
    """`deactivated` for the last hidden layer, and then the gradients of the output matrix and bias."""
    (jets,), seed = activated(library, shape, *layer), dict(zip(shape.read, seeds))
    table = [[seed.get((m, c), 0.0) for c in range(len(jets))] for m in range(len(outgoing))]
    found = deactivated(library, shape, [_dot(outgoing, column) for column in zip(*table)], *layer)
    return [*found, [_dot(row, jets) for row in table], [row[0] for row in table[: len(offsets)]]]


def _evaluated(library: Library, shape: Shape, formulas: Any, read: Members, *given: Members) -> Members:
    form, (constants, columns) = shape.form, given
    at = dict(zip(shape.places + shape.constants, read + constants))
    return evaluate(formulas, dict(zip(form.symbols, [*(at[slot] for slot in form.slots), *columns])), library)


def _by_place(shape: Shape, seeds: Members) -> list[Members]:
    seed: dict[tuple[int, int, int], Any] = dict(zip(shape.form.slots, seeds))
    return [[seed.get(each, 0.0) for each in places] for places in (shape.places, shape.constants)]


def values(library: Library, shape: Shape, *known: Members) -> list[Members]:
    """`known` are the outputs, the unknown constants and the columns."""
    return [_evaluated(library, shape, shape.form.values, *known)]


def loss_seeds(library: Library, shape: Shape, weight: Members, *known: Members) -> list[Members]:
    """The slopes of the weighted sum by the outputs and by the constants, and its terms."""
    form, count = shape.form, len(shape.form.slots)
    both = _evaluated(library, shape, form.values + form.partials, *known)
    own, partials = both[: len(form.values)], both[len(form.values) :]
    weights = weight * len(own) if form.is_summed else [weight[0] * value for value in own]
    factors = weights if form.is_summed else [2.0 * each for each in weights]
    return [*_by_place(shape, [_dot(factors, partials[i::count]) for i in range(count)]), [_dot(weights, own)]]


def row_seeds(library: Library, shape: Shape, root: Members, *known: Members) -> list[Members]:
    """Likewise for each value in turn, times the root of its weight."""
    count, partials = len(shape.form.slots), _evaluated(library, shape, shape.form.partials, *known)
    scaled = [_dot(root, [each]) for each in partials]
    each_value = [_by_place(shape, scaled[start : start + count]) for start in range(0, len(scaled), count)]
    return [[seed for seeds in part for seed in seeds] for part in zip(*each_value)]


def there_and_back(
    library: Library, shape: Shape, weight: Members, constants: Members, columns: Members, *last: Members
) -> list[Members]:
    """With one site, the last hidden layer need be read only once."""
    seeds, *sums = loss_seeds(library, shape, weight, *outputs(library, shape, *last), constants, columns)
    return [*from_outputs(library, shape, seeds, *last), *sums]
