"""Lays out points and buffers for the generated code, and calls it."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.interface import TILE_ENTRIES, Algebra, Tile
from pinnsweep.engine.kernel.algebra import LapackAlgebra
from pinnsweep.engine.kernel.buffers import aligned
from pinnsweep.engine.kernel.compiler import address, host_target
from pinnsweep.engine.kernel.passes import Pass, write_pass
from pinnsweep.engine.kernel.pointwise import write_pointwise
from pinnsweep.engine.kernel.runtime import write_runtime
from pinnsweep.engine.kernel.table import NAMES, RUN_CALL
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Points, Sample
from pinnsweep.problem.evaluate import evaluate

_POINTER, _INT = ctypes.c_void_p, ctypes.c_int64
_LOSS = ctypes.CFUNCTYPE(ctypes.c_double, _POINTER, _POINTER, _POINTER, _INT)
TILE_BYTES = 832
"""The most that one number takes for all of a tile's points: 13 vectors of AVX-512, or 26 of AVX2."""


class _Call:
    """One form's pass, ready to fill `out`."""

    def __init__(self, table: np.ndarray, out: np.ndarray) -> None:
        self.table, self.out = table, out
        self.function, self.address = RUN_CALL(int(table[NAMES.index("run")])), table.ctypes.data

    def run(self, reverse: bool) -> np.ndarray:
        self.function(self.address, 0, reverse)
        return self.out


class _PooledCall(_Call):
    """Its one row is a sum's gradient, and then the sum."""

    def run(self, reverse: bool) -> np.ndarray:
        self.out[:] = 0
        self.out[-1] = self.function(self.address, 0, reverse)
        return self.out


class KernelEngine:
    def __init__(
        self, architecture: Architecture, forms: Sequence[Form], samples: Sequence[Sample], precision: str,
        sharers: int = 1,
    ) -> None:  # fmt: skip
        """So many engines share the memory of one tile of a Jacobian."""
        self.architecture, self.forms, self.target = architecture, forms, host_target(precision)
        self.loss_address = address("loss", write_runtime, self.target)
        self._loss = _LOSS(self.loss_address)
        self._parameters, self._tile_entries = architecture.parameters, TILE_ENTRIES // sharers
        self._counts = [points.weights.shape[1] for points in samples[0]]
        self._data = [[self._packed(points) for points in sample] for sample in samples]
        self._weights = np.zeros(architecture._replace(output_bias=True).parameters, precision)
        self._buffers = [np.zeros_like(self._weights)]  # The tables point into these.
        self._scratch = np.empty(0)
        self._tables: dict[int, np.ndarray] = {}
        self._jacobians: dict[int, list[list[_Call]]] = {}
        self._value_tables = np.empty(0, np.int64)
        self._slots: dict[int, tuple[int, _Call, np.ndarray]] = {}

    @cached_property
    def algebra(self) -> Algebra:
        return LapackAlgebra()

    @cached_property
    def rows(self) -> int:
        return sum(form.rows(count) for form, count in zip(self.forms, self._counts))

    @cached_property
    def tiled_rows(self) -> int:
        return sum(form.rows(data.shape[1] * self.target.lanes) for form, data in zip(self.forms, self._data[0]))

    @property
    def parts(self) -> Sequence["KernelEngine"]:
        return [self]

    def tables_address(self, network: int) -> int:
        """The first argument of the function at `loss_address`, for loops that are compiled too."""
        if network not in self._tables:
            rows = [self._table(form, data, "gradient") for form, data in zip(self.forms, self._data[network])]
            self._tables[network] = np.concatenate(rows)
        return self._tables[network].ctypes.data

    def loss(self, network: int, weights: np.ndarray) -> float:
        return self._loss(self.tables_address(network), np.ascontiguousarray(weights, float).ctypes.data, None, 0)

    def loss_and_gradient(self, network: int, weights: np.ndarray, step: int = 0) -> tuple[float, np.ndarray]:
        """On that step's draw of points."""
        weights, gradient = np.ascontiguousarray(weights, float), np.empty(len(weights))
        return self._loss(self.tables_address(network), weights.ctypes.data, gradient.ctypes.data, step), gradient

    def tiles(self, network: int, weights: np.ndarray) -> Iterator[Tile]:
        for factors in self._tile_passes(network):
            self._weights[: len(weights)] = weights
            matrices = [each.run(reverse=True)[: len(weights)].astype(float, copy=False) for each in factors]
            yield Tile(matrices[0], matrices[-1], factors[-1].out[-1].astype(float))

    def tile_values(self, network: int, weights: np.ndarray) -> np.ndarray:
        (function, tables, count), values = self.values_call(network), np.empty(self.tiled_rows)
        _LOSS(function)(tables, np.ascontiguousarray(weights, float).ctypes.data, values.ctypes.data, count)
        return values

    def values_call(self, network: int) -> tuple[int, int, int]:
        """For compiled loops: the address of the function behind `tile_values`, and its first and last arguments."""
        count = len(self._tile_passes(network))
        return address("values", write_runtime, self.target), self._value_tables.ctypes.data, count

    def _tile_passes(self, network: int) -> list[list[_Call]]:
        if network not in self._jacobians:
            self._jacobians = {network: list(self._plan_tiles(network))}
            self._value_tables = np.concatenate([factors[-1].table for factors in self._jacobians[network]])
        return self._jacobians[network]

    def values(self, network: int, weights: np.ndarray, form: int = 0) -> np.ndarray:
        own, data, count = self.forms[form], self._data[network][form], self._counts[form]
        if form not in self._slots or self._slots[form][0] != network:
            out = aligned((len(own.slots), data.shape[1] * self.target.lanes), self.target.precision)
            columns = data[0, :, -1 - own.columns : -1].swapaxes(0, 1).reshape(own.columns, out.shape[1])
            self._slots[form] = network, _Call(self._table(own, data, "slots", out), out), columns
        _, call, columns = self._slots[form]
        self._weights[: len(weights)] = weights
        known = dict(zip(own.symbols, [*call.run(reverse=False), *columns]))
        values = np.empty((len(own.values), columns.shape[1]))
        with np.errstate(all="ignore"):
            for row, value in zip(values, evaluate(own.values, known)):
                row[:] = value
        return values[:, :count]

    def _plan_tiles(self, network: int) -> Iterator[list[_Call]]:
        """A call per tile and factor."""
        height, lanes = len(self._weights) + 1, self.target.lanes
        for form, data in zip(self.forms, self._data[network]):
            if form.pool:
                table = self._table(form, data, "gradient")
                yield [_PooledCall(table, self._buffers[-1][:, None])]
                continue
            per_vector = len(form.factors[0].values) * lanes
            step = min(data.shape[1], -(-self._tile_entries // (self._parameters * per_vector)))
            buffers = [aligned((height * step * per_vector,), self.target.precision) for _ in form.factors]
            for start in range(0, data.shape[1], step):
                piece = data[:1, start : start + step]
                outs = [each[: height * piece.shape[1] * per_vector].reshape(height, -1) for each in buffers]
                yield [_Call(self._table(f, piece, "jacobian", out), out) for f, out in zip(form.factors, outs)]

    def _packed(self, points: Points) -> np.ndarray:
        """[draws, vectors, fields, lanes]. The last point fills the last vector, with no weight."""
        (draws, count), lanes = points.weights.shape, self.target.lanes
        given = [points.inputs.reshape(draws, -1, count), points.columns, points.weights[:, None]]
        fields = np.empty((draws, sum(each.shape[1] for each in given), count + -count % lanes))
        np.concatenate(given, axis=1, out=fields[..., :count])
        fields[..., count:], fields[:, -1, count:] = fields[..., count - 1 : count], 0
        packed = aligned((draws, fields.shape[2] // lanes, fields.shape[1], lanes), self.target.precision)
        with np.errstate(over="ignore"):
            packed[:] = fields.reshape(draws, fields.shape[1], -1, lanes).swapaxes(1, 2)
        return packed

    def _table(self, form: Form, data: np.ndarray, result: str, out: np.ndarray | None = None) -> np.ndarray:
        net, target, jacobian = self.architecture, self.target, result == "jacobian"
        shape = Pass.of(net, form, result)
        tile = math.ceil(data.shape[1] / math.ceil(data.shape[1] * target.vector_bytes / TILE_BYTES))
        mixture = np.array(form.mixture, target.precision)
        work = self._work(shape.work_size(net.width, net.depth) * tile * target.lanes)
        gradient = np.zeros(len(self._weights) + 1, target.precision) if form.pool else self._buffers[0]
        self._buffers += [mixture, gradient]
        entries = {
            "forms": len(self.forms),
            "parameters": self._parameters,
            "stored": len(self._weights),
            "weights": self._weights.ctypes.data,
            "pooled": bool(form.pool),
            "gradient": gradient.ctypes.data,
            "width": net.width,
            "depth": net.depth,
            "multiply": address("multiply", write_runtime, target),
            "accumulate": address("accumulate", write_runtime, target),
            "run": address("run", write_pass, target, shape),
            "mixture": mixture.ctypes.data,
            "data": data.ctypes.data,
            "fields": data.shape[2],
            "vectors": data.shape[1],
            "draws": data.shape[0],
            "tile": tile,
            "work": work.ctypes.data,
        }
        if out is not None:
            entries |= {"out": out.ctypes.data, "stride": out.shape[1] // target.lanes}
        if result != "slots":
            named = target, form.without_mixture, shape.per_site, jacobian
            entries["pointwise"] = address("pointwise", write_pointwise, *named)
        return np.array([entries.get(name, 0) for name in NAMES], np.int64)

    def _work(self, size: int) -> np.ndarray:
        """Passes run one at a time, so any buffer that is large enough serves."""
        if len(self._scratch) < size:
            self._scratch = aligned((size,), self.target.precision)
            self._buffers.append(self._scratch)
        return self._scratch
