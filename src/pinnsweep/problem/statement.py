"""An expression, and where it holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import sympy as sp

from pinnsweep.files import digest
from pinnsweep.geometry.cuts import NO_CUTS
from pinnsweep.geometry.points import PointSet
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Shape, Solid
from pinnsweep.geometry.sites import Site, fixes_any
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.functions import Positional
from pinnsweep.problem.jumps import switch_points
from pinnsweep.problem.measurements import Series
from pinnsweep.problem.symbols import REFERENCE, coordinate, jets_in


@dataclass(frozen=True)
class Edge:
    """The part of a solid's boundary that lies on some shapes' edges."""

    solid: Solid
    shapes: tuple[Shape, ...]

    def within(self, region: Region, load: float = 0) -> Region:
        return region.of(self.solid).on(self.shapes)


@dataclass(frozen=True)
class Surface:
    """Where a test on the coordinates changes sign."""

    test: sp.Expr

    def within(self, region: Region, load: float) -> Region:
        return _surface(self.test, region.knowing(NO_CUTS), load)


@lru_cache(maxsize=256)
def _surface(test: sp.Expr, region: Region, load: float) -> PointSet:
    seen, unseen = (np.concatenate(list(switch_points(test, region, load, (), 1024, seed).values())) for seed in (0, 1))
    return PointSet(region.window, seen=seen, unseen=unseen, manifold=region.dimensions - 1)


@dataclass(frozen=True)
class Statement:
    key: str
    """The config key that it came from."""
    expression: sp.Expr
    on: Edge | Surface | Series | None = None
    """Without one, it holds wherever its fields' arguments leave it."""

    @property
    def name(self) -> str:
        """A quantity's."""
        return self.key.partition(".")[2]

    def saying(self, expression: sp.Expr) -> Self:
        return replace(self, expression=expression)

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        """Those of its unknowns."""
        return tuple(sorted({jet.site for jet in jets_in(self.expression) if jet.kind != REFERENCE}, key=str))

    @property
    def is_interior(self) -> bool:
        return not self.on and not any(map(fixes_any, self.sites))

    def region(self, domain: Region, load: float, *formulas: sp.Expr) -> Region:
        """Where it holds in `domain`, knowing its own breakpoints and those of `formulas`."""
        own = self.bare_region(domain, load)
        return own if isinstance(self.on, Surface | Series) else cut(own, [self.expression, *formulas], load)

    def bare_region(self, domain: Region, load: float = 0) -> Region:
        own = domain.at(self.sites[0]) if self.sites and not isinstance(self.on, Series) else domain
        return self.on.within(own, load) if self.on else own


def positional(what: object, dimensions: int, function: Callable[[np.ndarray], np.ndarray]) -> sp.Expr:
    """A function of points [n, coordinates] as a part of a formula. `what` must identify it."""

    def values(*columns: Any) -> np.ndarray:
        arrays = np.broadcast_arrays(*columns)
        return function(np.column_stack([each.ravel() for each in arrays])).astype(float).reshape(arrays[0].shape)

    kind = type(f"Positional{digest(repr(what))}", (Positional,), {"values": staticmethod(values)})
    return kind(*map(coordinate, range(dimensions)))


@lru_cache(maxsize=64)
def outward_normal(solid: Solid, domain: Region, axis: int) -> sp.Expr:
    region = domain.of(solid)
    return positional(("normal", axis, solid), domain.dimensions, lambda points: region.normals(points)[:, axis])


@lru_cache(maxsize=4096)
def indicator(region: Region) -> sp.Expr:
    """1 on the region, and 0 elsewhere."""
    return positional((region.window, region.solid, region.edge), len(region.lengths), region.contains)
