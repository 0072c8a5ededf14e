"""A network's slots and nothing else, in float64, from rows that NumPy fills without reordering."""

import numpy as np

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.buffers import aligned
from pinnsweep.engine.kernel.compiler import address, host_target
from pinnsweep.engine.kernel.passes import Pass, write_pass
from pinnsweep.engine.kernel.runtime import write_runtime
from pinnsweep.engine.kernel.table import NAMES, RUN_CALL
from pinnsweep.objective.forms import Form

_OF_A_CALL = [NAMES.index(name) for name in ("data", "work", "out", "weights", "vectors", "stride")]


class ForwardPass:
    """Each call has memory of its own and releases the interpreter's lock, so threads may share it."""

    def __init__(self, architecture: Architecture, form: Form) -> None:
        target, self._shape = host_target("float64"), Pass.of(architecture, form, "forward")
        self._lanes = target.lanes * self._shape.registers(target)
        self._run = RUN_CALL(address("run", write_pass, target, self._shape))
        self._work = self._shape.work_size(architecture.width, architecture.depth) * self._lanes
        self._stored = architecture._replace(output_bias=True).parameters
        self._mixture = np.array(form.mixture, float)
        entries = {
            "stored": self._stored,
            "width": architecture.width,
            "depth": architecture.depth,
            "multiply": address("multiply", write_runtime, target),
            "mixture": self._mixture.ctypes.data,
            "tile": 1,
        }
        self._table = np.array([entries.get(name, 0) for name in NAMES], np.int64)

    def blank(self, count: int) -> np.ndarray:
        """Inputs [sites, the coordinates and each feature's channels, count and a few more], to be filled."""
        inputs = aligned((self._shape.sites, self._shape.per_site, count + -count % self._lanes), "float64")
        inputs[..., count:] = 0
        return inputs

    def __call__(self, inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[slots, as many points as the inputs have]"""
        count, table = inputs.shape[-1], self._table.copy()
        size = len(self._shape.slots) * count
        memory = aligned((self._work + size + self._stored,), "float64")
        stored = memory[self._work + size :]
        stored[: len(weights)], stored[len(weights) :] = weights, 0
        work, vectors = memory.ctypes.data, count // self._lanes
        out = work + 8 * self._work
        table[_OF_A_CALL] = inputs.ctypes.data, work, out, out + 8 * size, vectors, vectors
        self._run(table.ctypes.data, 0, 0)
        return memory[self._work : self._work + size].reshape(len(self._shape.slots), count)
