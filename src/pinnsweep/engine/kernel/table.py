"""The run-time arguments of one form's pass: a row of integers and addresses."""

import ctypes

from llvmlite import ir

from pinnsweep.engine.kernel.vectors import ADDRESS, DOUBLE, INT, Value

NAMES = (
    # Shared by a loss's forms.
    "forms",
    "parameters",
    "stored",  # The parameters, and a zero output bias where the network has none.
    "weights",  # [stored], in the working precision.
    "width",
    "depth",
    "multiply",
    "accumulate",
    # The form's own.
    "run",
    "pooled",  # Whether the loss has the square of the form's sum.
    "gradient",  # [stored]. Shared, unless it is pooled.
    "pointwise",
    "mixture",
    "data",  # Vectors [draws, vectors, fields]: each site's inputs, the columns, the weight.
    "fields",
    "vectors",
    "draws",
    "tile",  # How many vectors of points go through the layers together.
    "work",
    "out",  # Vectors [rows, stride]: the slots, or the Jacobian and then the values.
    "stride",
)

RUN = ir.FunctionType(DOUBLE, [ADDRESS, INT, INT])
"""(table, draw, whether to go in reverse too) -> the form's loss."""
RUN_CALL = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)

POINTWISE = ir.FunctionType(DOUBLE, [ADDRESS, ADDRESS, ADDRESS, ADDRESS, INT])
"""(data, slots, seeds, values, vectors) -> the tile's loss."""


class Table:
    """Reads a row from generated code."""

    def __init__(self, address: Value, row: Value | int = 0) -> None:
        self.cells = address.pointer(INT) + row * len(NAMES)

    def __getitem__(self, name: str) -> Value:
        return self.cells[NAMES.index(name)]
