"""A region that is known by points on it, such as an interface that a formula defines."""

from dataclasses import dataclass, field

import numpy as np

from pinnsweep.geometry.focus import Focused
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Region


def _alike(points: np.ndarray) -> Rule:
    return Rule(points, np.full(len(points), 1 / max(len(points), 1)))


@dataclass(frozen=True, eq=False)
class PointSet(Region):
    """Its points count alike, so it serves sums of squares and not integrals. The window leaves some of them out."""

    seen: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    unseen: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    """Others on the same set, which no sample holds."""
    manifold: int = 0
    """The dimension of that set."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def _kept(self, points: np.ndarray) -> np.ndarray:
        return points[Region(self.bounds).contains(points)]

    @property
    def dimensions(self) -> int:
        return self.manifold

    @property
    def is_empty(self) -> bool:
        return not len(self._kept(self.seen))

    @property
    def pieces(self) -> int:
        return 1 if self.manifold else len(self.seen)

    def sample(self, sampler: str, count: int, random: np.random.Generator, even: bool = False) -> Rule:
        return _alike(random.permutation(self._kept(self.seen))[:count])

    def focused(self, focus: np.ndarray, count: int, random: np.random.Generator, even: bool = False) -> Focused:
        return Focused(self.sample("", count, random), np.zeros(0))

    def survey(self, count: int = 512) -> Rule:
        return self.sample("", count, np.random.default_rng(0))

    def probes(self) -> np.ndarray:
        return self.survey().points

    def quadrature(self, level: int = 0) -> Rule:
        return _alike(self._kept(self.unseen))
