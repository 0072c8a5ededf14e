"""A model as C99. A user's text stands in the opening comment alone."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping

import numpy as np

from pinnsweep.checkpoint.formulas import Formulas
from pinnsweep.export.trace import Operand, Trace, Variable
from pinnsweep.solution.network import Network

ARGUMENTS = "(const double *coordinates, double *fields)"
COLUMNS = 116


def c_source(network: Network, step: int, name: str, facts: Mapping[str, str]) -> str:
    lines = [*_comment(name, facts), "", "#include <math.h>", "", f"void {name}{ARGUMENTS};"]
    if len(network.windows) == 1:
        lines += ["", f"void {name}{ARGUMENTS}", *_body(Formulas(network, 0, step))]
        return "\n".join([*lines, ""])
    choice = []
    for index, window in enumerate(network.windows):
        lines += ["", f"static void {name}_window_{index}{ARGUMENTS}", *_body(Formulas(network, index, step))]
        test = "" if window.until is None else f"if (coordinates[{window.axis}] <= {_number(window.until)}) "
        choice.append(f"    {'else ' if index else ''}{test}{name}_window_{index}(coordinates, fields);")
    return "\n".join([*lines, "", f"void {name}{ARGUMENTS}", "{", *choice, "}", ""])


def _comment(name: str, facts: Mapping[str, str]) -> Iterator[str]:
    yield f"/* {name}: the fields at one point. It keeps no state, and does not check the range."
    yield " *"
    for key, text in facts.items():
        label = f" * {key.replace('_', ' ').capitalize()}: "
        yield from textwrap.wrap(_inert(text), COLUMNS, initial_indent=label, subsequent_indent=" *     ")
    yield " */"


def _inert(text: str) -> str:
    """Nothing in it can open or close a comment, join two lines, or form a trigraph."""
    shown = "".join(each if each.isprintable() and each != "\\" else f"<U+{ord(each):04X}>" for each in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", shown)


def _body(formulas: Formulas) -> Iterator[str]:
    trace = Trace(formulas, {})
    names = {each: f"v{i}" for i, each in enumerate(trace.steps)}
    yield "{"
    for layer, (matrix, bias) in enumerate(trace.layers):
        operations = {each.operation for each in names if each.detail == layer}
        if operations & {"affine", "product"}:
            # Input by input, so that a compiler can vectorise over the neurons without reordering a sum.
            yield f"    static const double matrix{layer}[{matrix.shape[1]}][{len(matrix)}] = {{"
            yield from (line for column in matrix.T for line in _row(column, "        {", "},"))
            yield "    };"
        if "affine" in operations:
            yield from _row(bias, f"    static const double bias{layer}[{len(bias)}] = {{", "};")
    yield ""
    yield from (f"    {line}" for each in names for line in _statements(each, names))
    yield from (f"    fields[{i}] = {_operand(each, names)};" for i, each in enumerate(trace.fields))
    yield "}"


def _row(values: np.ndarray, opening: str, closing: str) -> list[str]:
    text = ", ".join(map(_number, values.tolist())) + closing
    return textwrap.wrap(text, COLUMNS, initial_indent=opening, subsequent_indent=" " * 9, break_on_hyphens=False)


def _statements(step: Variable, names: Mapping[Variable, str]) -> list[str]:
    name, kind = names[step], "int" if step.operation == ">" else "double"
    declaration, each_neuron = f"{kind} {name}[{step.width}];", f"for (int j = 0; j < {step.width}; j++) {name}[j]"
    match step.operation, step.operands:
        case "stack", operands:
            return [f"const double {name}[{step.width}] = {{{', '.join(_operand(each, names) for each in operands)}}};"]
        case "entry", (Variable() as layer,):
            return [f"const double {name} = {names[layer]}[{step.detail}];"]
        case "affine" | "product", (Variable() as layer,):
            return [
                declaration,
                f"{each_neuron} = {f'bias{step.detail}[j]' if step.operation == 'affine' else '0.0'};",
                f"for (int i = 0; i < {layer.width}; i++)",
                f"    {each_neuron} += matrix{step.detail}[i][j] * {names[layer]}[i];",
            ]
    value = _expression(step, [_operand(each, names) for each in step.operands])
    return [declaration, f"{each_neuron} = {value};"] if step.width else [f"const {kind} {name} = {value};"]


def _expression(step: Variable, operands: list[str]) -> str:
    if step.operation == "coordinate":
        return f"coordinates[{step.detail}]"
    if step.operation == "where":
        return "{} ? {} : {}".format(*operands)
    if step.operation.isalnum():
        return f"{step.operation}({', '.join(operands)})"
    return f" {step.operation} ".join(operands)


def _operand(value: Operand, names: Mapping[Variable, str]) -> str:
    return names[value] + ("[j]" if value.width else "") if isinstance(value, Variable) else _number(value)


def _number(value: float) -> str:
    """With the fewest digits that give the same double."""
    return repr(float(value)) if math.isfinite(value) else str(value).upper().replace("INF", "INFINITY")
