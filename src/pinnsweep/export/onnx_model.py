"""A model as an ONNX graph in float64. A user's text stands in the metadata alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from pinnsweep import __version__
from pinnsweep.checkpoint.formulas import Formulas
from pinnsweep.export.onnx_functions import COMPOSED
from pinnsweep.export.trace import Operand, Trace, Variable
from pinnsweep.solution.network import Network

OPSET = helper.make_opsetid("", 13)
_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", ">": "Greater"}


def onnx_model(network: Network, step: int, facts: Mapping[str, str]) -> onnx.ModelProto:
    graph, problem = _Graph(), network.problem
    traces = [Trace(Formulas(network, window, step), COMPOSED) for window in range(len(network.windows))]
    if len(traces) == 1:
        graph.fields(traces[0], "coordinates")
    else:
        _in_turn(graph, network, traces)
    graph.nodes[-1].output[0] = "fields"
    coordinates, fields = (
        helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["n", len(columns)])
        for name, columns in (("coordinates", problem.coordinates), ("fields", problem.fields))
    )
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "pinnsweep", [coordinates], [fields], list(graph.constants.values())),
        opset_imports=[OPSET],
        producer_name="pinnsweep",
        producer_version=__version__,
    )
    helper.set_model_props(model, dict(facts))
    return model


class _Graph:
    """Values go by their names. A number per point is a column [n, 1]."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[object, onnx.TensorProto] = {}

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name := f"v{len(self.nodes)}"], **attributes))
        return name

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        if (key := (array.dtype, array.shape, array.tobytes())) not in self.constants:
            self.constants[key] = numpy_helper.from_array(array, f"c{len(self.constants)}")
        return self.constants[key].name

    def column(self, table: str, index: int) -> str:
        return self.node("Gather", table, self.constant(np.array([index], np.int64)), axis=1)

    def fields(self, trace: Trace, points: str) -> str:
        names: dict[Variable, str] = {}

        def full(value: Operand) -> str:
            if isinstance(value, Variable):
                return names[value]
            return self.node("Expand", self.constant(value), self.node("Shape", self.column(points, 0)))

        def named(value: Operand) -> str:
            return full(value) if isinstance(value, Variable) or _looks_neutral(value) else self.constant(value)

        for step in trace.steps:
            match step.operation:
                case "coordinate" | "entry":
                    names[step] = self.column(named(step.operands[0]) if step.operands else points, step.detail)
                case "stack":
                    names[step] = self.node("Concat", *map(full, step.operands), axis=1)
                case "product" | "affine":
                    matrix, bias = trace.layers[step.detail]
                    weights = (matrix.T, bias) if step.operation == "affine" else (matrix.T,)
                    names[step] = self.node("Gemm", named(step.operands[0]), *map(self.constant, weights))
                case other:
                    names[step] = self.node(_OPERATORS.get(other, other.capitalize()), *map(named, step.operands))
        return self.node("Concat", *map(full, trace.fields), axis=1)


def _looks_neutral(value: float) -> bool:
    """ONNX Runtime drops a sum or a product with a constant that is 0 or 1 in float32. A column of it stays."""
    return 0 < abs(value) < 1e-44 or 0 < abs(value - 1) < 1e-7


def _in_turn(graph: _Graph, network: Network, traces: list[Trace]) -> str:
    """Each row goes through its own window's network alone, and then back to its place."""
    time = graph.node("Gather", "coordinates", graph.constant(np.int64(network.windows[0].axis)), axis=1)
    places, parts, earlier = [], [], graph.constant(False)
    for window, trace in zip(network.windows, traces):
        if window.until is None:
            served = graph.constant(True)
        else:
            served = graph.node("LessOrEqual", time, graph.constant(float(window.until)))
        places.append(graph.node("Transpose", graph.node("NonZero", graph.node("Xor", served, earlier))))
        parts.append(graph.fields(trace, graph.node("GatherND", "coordinates", places[-1])))
        earlier = served
    rows = graph.node("Concat", *parts, axis=0)
    return graph.node("ScatterND", rows, graph.node("Concat", *places, axis=0), rows)
