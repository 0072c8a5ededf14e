"""The core's peak rate of fused multiply-adds, and how many of them a case needs."""

import ctypes

from llvmlite import ir

from benchmarks.timing import per_step
from pinnsweep.engine.kernel.compiler import compiled, host_target
from pinnsweep.engine.kernel.vectors import DOUBLE, INT, Code

CHAINS = 12


def write_peak(module, target):
    code = Code(module, "peak", ir.FunctionType(DOUBLE, [INT, DOUBLE]), target.vector)
    code.flags = ("contract",)
    factor, cells = (code.arguments[1].converted(code.scalar).splat(), [code.variable(float(i)) for i in range(CHAINS)])
    with code.loop(code.arguments[0]):
        for cell in cells:
            cell[0] = cell[0] * factor + factor
    code.finish(code.sums([sum(cell[0] for cell in cells)])[0].converted(DOUBLE))


def peak_flops(precision):
    target = host_target(precision)
    address = compiled(write_peak, target).get_function_address("peak")
    loop = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_double)(address)
    return 2 * CHAINS * target.lanes * 1000 / per_step(lambda steps: loop(1000 * steps, 0.5))


def case_flops(case):
    """Three matrix products per layer and channel; and per neuron, 35 for the activation and 8 per channel."""
    net, total = case.architecture, 0
    for form, points in zip(case.loss.forms, case.sample()):
        matrices = 6 * (form.channels.size * net.width**2 * (net.depth - 1) + net.width * len(form.slots))
        total += points.weights.size * (matrices + net.width * net.depth * (35 + 8 * form.channels.size))
    return total
