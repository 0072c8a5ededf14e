"""A large loss as a sum over parts of its points, which threads can work on at once."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.engine.interface import Algebra, Tile
from pinnsweep.engine.kernel.algebra import BLOCKED
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Points, Sample
from pinnsweep.threads import MOST_THREADS, spread

PART_WORK = 10**7
"""The least for a part, in points times channels times weights: about half a millisecond."""
JACOBIAN_FACTOR = 3
"""A large step of `lm` does so much more with its points, at least."""
STRIDE = 16
"""Parts meet at a multiple of so many points, which fill whole vectors."""


def part_count(settings: Settings, forms: Sequence[Form], sample: Sample) -> int:
    """A power of two, as counts of cores are."""
    net = settings.architecture
    has_jacobian = net.parameters >= BLOCKED and any(stage.method == "lm" for stage in settings.stages)
    sizes = (points.weights.shape[1] * form.sites * form.channels.size for form, points in zip(forms, sample))
    work = sum(sizes) * (net.parameters + 6 * net.width * net.depth)
    parts = work * (JACOBIAN_FACTOR if has_jacobian else 1) // PART_WORK
    most = max(points.weights.shape[1] for form, points in zip(forms, sample) if not form.pool) // STRIDE
    return 2 ** (max(1, min(parts, most, MOST_THREADS)).bit_length() - 1)


def _ranges(form: Form, count: int, parts: int) -> list[slice]:
    """Of a form's points, for each part. A pooled form is one sum, which cannot be split."""
    if form.pool or count < STRIDE * parts:
        return [slice(0, 0)] * (parts - 1) + [slice(0, count)]
    ends = [count * i // parts // STRIDE * STRIDE for i in range(parts)]
    return [slice(low, high) for low, high in pairwise([*ends, count])]


class PartedEngine:
    def __init__(
        self, architecture: Architecture, forms: Sequence[Form], samples: Sequence[Sample], precision: str, parts: int
    ) -> None:
        self.architecture, self.forms, self.parts = architecture, forms, list[KernelEngine]()
        self._holders: list[list[tuple[KernelEngine, int]]] = [[] for _ in forms]
        """By form, the parts that have some of its points, and its place among their forms."""
        ranges = [_ranges(form, points.weights.shape[1], parts) for form, points in zip(forms, samples[0])]
        for own in zip(*ranges):
            held = [i for i, some in enumerate(own) if some.stop]
            pieces = [[Points(*(each[..., own[i]] for each in sample[i])) for i in held] for sample in samples]
            part = KernelEngine(architecture, [forms[i] for i in held], pieces, precision, min(parts, 4))
            self.parts.append(part)
            for place, i in enumerate(held):
                self._holders[i].append((part, place))
        self.rows, self.tiled_rows = sum(p.rows for p in self.parts), sum(p.tiled_rows for p in self.parts)

    @property
    def algebra(self) -> Algebra:
        return self.parts[0].algebra

    def loss(self, network: int, weights: np.ndarray) -> float:
        return sum(spread(lambda part: part.loss(network, weights), self.parts))

    def loss_and_gradient(self, network: int, weights: np.ndarray, step: int = 0) -> tuple[float, np.ndarray]:
        losses, (gradient, *others) = zip(*spread(lambda p: p.loss_and_gradient(network, weights, step), self.parts))
        with np.errstate(all="ignore"):
            for each in others:
                gradient += each
        return sum(losses), gradient

    def tiles(self, network: int, weights: np.ndarray) -> Iterator[Tile]:
        for part in self.parts:
            yield from part.tiles(network, weights)

    def tile_values(self, network: int, weights: np.ndarray) -> np.ndarray:
        return np.concatenate(spread(lambda part: part.tile_values(network, weights), self.parts))

    def values(self, network: int, weights: np.ndarray, form: int = 0) -> np.ndarray:
        return np.hstack(spread(lambda each: each[0].values(network, weights, each[1]), self._holders[form]))


OnKernel = KernelEngine | PartedEngine
