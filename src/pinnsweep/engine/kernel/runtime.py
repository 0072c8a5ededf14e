"""Code that is the same for every problem: matrix products, and the loops over a loss's forms."""

from collections.abc import Callable

from llvmlite import ir

from pinnsweep.engine.kernel.compiler import Target
from pinnsweep.engine.kernel.table import RUN, Table
from pinnsweep.engine.kernel.vectors import ADDRESS, DOUBLE, INT, VOID, Code, Value

MULTIPLY = ir.FunctionType(VOID, [ADDRESS, ADDRESS, ADDRESS, INT, INT, INT, INT, INT])
ACCUMULATE = ir.FunctionType(VOID, [ADDRESS, ADDRESS, ADDRESS, INT, INT, INT])
LOSS = ir.FunctionType(DOUBLE, [ADDRESS, ADDRESS, ADDRESS, INT])


def write_runtime(module: ir.Module, target: Target) -> None:
    _multiply(Code(module, "multiply", MULTIPLY, target.vector), *target.block)
    _accumulate(Code(module, "accumulate", ACCUMULATE, target.vector), *target.block)
    _loss(Code(module, "loss", LOSS, target.vector))
    _values(Code(module, "values", LOSS, target.vector))


def _in_blocks(code: Code, total: Value, size: int, body: Callable[[Value, int], None]) -> None:
    """Cover range(total) by body(start, length), with each length known when it is written."""
    whole = total - total % size
    with code.loop(whole, step=size) as start:
        body(start, size)
    for length in range(1, size):
        with code.when((total - whole).compare("==", length)):
            body(whole, length)


def _multiply(code: Code, rows: int, columns: int) -> None:
    """out[j, :count] = sum over i of matrix[j * row_step + i * column_step] * vectors[i, :count]."""
    out, matrix, vectors, width, count, stride, row_step, column_step = code.arguments

    def block(j: Value, height: int, k: Value, length: int) -> None:
        sums = [[code.variable(0.0) for _ in range(length)] for _ in range(height)]
        starts = [matrix.pointer(code.scalar) + (j + row) * row_step for row in range(height)]
        with code.loop(width) as i:
            operands = [(vectors.pointer(code.vector) + (i * stride + k))[c] for c in range(length)]
            for start, cells in zip(starts, sums):
                factor = start[i * column_step].splat()
                for cell, operand in zip(cells, operands):
                    cell[0] += factor * operand
        for row, cells in enumerate(sums):
            for c, cell in enumerate(cells):
                (out.pointer(code.vector) + ((j + row) * stride + k))[c] = cell[0]

    _in_blocks(code, count, columns, lambda k, n: _in_blocks(code, width, rows, lambda j, m: block(j, m, k, n)))
    code.finish()


def _accumulate(code: Code, rows: int, columns: int) -> None:
    """matrix[j, i] += the dot product of left[j, :count] and right[i, :count], over all lanes."""
    matrix, left, right, width, count, stride = code.arguments

    def block(j: Value, height: int, i: Value, length: int) -> None:
        sums = [[code.variable(0.0) for _ in range(length)] for _ in range(height)]
        lefts = [left.pointer(code.vector) + (j + row) * stride for row in range(height)]
        rights = [right.pointer(code.vector) + (i + c) * stride for c in range(length)]
        with code.loop(count) as k:
            operands = [start[k] for start in rights]
            for start, cells in zip(lefts, sums):
                factor = start[k]
                for cell, operand in zip(cells, operands):
                    cell[0] += factor * operand
        packed = code.lane_sums([cell[0] for cells in sums for cell in cells])
        for row in range(height):
            which, lane = divmod(row * length, code.lanes)
            piece = code.shuffle(packed[which], packed[min(which + 1, len(packed) - 1)], range(lane, lane + length))
            (matrix.pointer(code.scalar) + ((j + row) * width + i)).to(piece.ir.type)[0] += piece

    _in_blocks(code, width, rows, lambda j, m: _in_blocks(code, width, columns, lambda i, n: block(j, m, i, n)))
    code.finish()


def _loss(code: Code) -> None:
    """(tables, weights, gradient or null, step) -> the loss. Weights and gradient are float64."""
    tables, weights, gradient, step = code.arguments
    first = _with_weights(code, tables, weights)
    summed = first["gradient"].pointer(code.scalar)
    parameters, wanted = first["parameters"], Value(code, code.builder.ptrtoint(gradient.ir, INT))
    with code.loop(first["stored"]) as i:
        summed[i] = 0.0
    total = code.variable(0.0, DOUBLE)
    with code.loop(first["forms"]) as form:
        table = Table(tables, form)
        own, is_pooled = table["gradient"].pointer(code.scalar), table["pooled"].compare("!=", 0)
        with code.when(is_pooled), code.loop(first["stored"]) as i:
            own[i] = 0.0
        value = code.call(table["run"], RUN, table.cells, step % table["draws"], wanted)
        total[0] += code.where(is_pooled, value * value, value)
        with code.when(is_pooled), code.loop(parameters) as i:
            summed[i] += (2.0 * value * own[i].converted(DOUBLE)).converted(code.scalar)
    with code.when(wanted.compare("!=", 0)), code.loop(parameters) as i:
        gradient.pointer(DOUBLE)[i] = summed[i].converted(DOUBLE)
    code.finish(total[0])


def _values(code: Code) -> None:
    """(tables, weights, values, count) -> the sum of squares. Each pass adds its last row or, if pooled, its sum."""
    tables, weights, values, count = code.arguments
    _with_weights(code, tables, weights)
    total, start = code.variable(0.0, DOUBLE), code.variable(0, INT)
    with code.loop(count) as tile:
        table = Table(tables, tile)
        summed, target = code.call(table["run"], RUN, table.cells, 0, 0), values.pointer(DOUBLE) + start[0]
        length = table["stride"] * code.lanes
        row = table["out"].pointer(code.scalar) + table["stored"] * length
        with code.loop(length) as i:
            target[i] = value = row[i].converted(DOUBLE)
            total[0] += value * value
        with code.when(table["pooled"].compare("!=", 0)):
            target[0] = summed
            total[0] += summed * summed
        start[0] += length + table["pooled"]
    code.finish(total[0])


def _with_weights(code: Code, tables: Value, weights: Value) -> Table:
    """The first table, once the weights are in the buffer that all share."""
    first = Table(tables)
    working = first["weights"].pointer(code.scalar)
    with code.loop(first["parameters"]) as i:
        working[i] = weights.pointer(DOUBLE)[i].converted(code.scalar)
    return first
