"""The symbols that expressions are made of. No user's name reaches them."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Box, Site

Index = tuple[int, ...]
"""The order of a derivative along each coordinate."""

MAX_ORDER = 4
LOAD = sp.Symbol("load")
FIELD, OUTPUT = "u", "n"


def coordinate(axis: int) -> sp.Symbol:
    return sp.Symbol(f"x{axis}")


class Jet(NamedTuple):
    """A derivative of a field, or of an output of the network, at a site."""

    kind: str
    component: int
    orders: Index
    site: Site

    @property
    def symbol(self) -> sp.Symbol:
        symbol = sp.Symbol(f"{self.kind}{self.component}{self.orders}@{self.site}")
        _JETS[symbol] = self
        return symbol


_JETS: dict[sp.Symbol, Jet] = {}


def plain_jet(kind: str, component: int, dimensions: int) -> Jet:
    """The function itself: no derivative, no argument fixed."""
    return Jet(kind, component, (0,) * dimensions, (None,) * dimensions)


def jet_of(symbol: sp.Expr) -> Jet | None:
    return _JETS.get(symbol)


def nodes(expressions: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Each distinct subexpression once, children first."""
    seen: dict[sp.Expr, None] = {}

    def visit(node: sp.Expr) -> None:
        if node not in seen:
            for child in node.args:
                visit(child)
            seen[node] = None

    for expression in expressions:
        visit(expression)
    return list(seen)


def depends_on(expressions: Iterable[sp.Expr], symbol: sp.Symbol) -> bool:
    """SymPy's `has` would visit a shared part once per use."""
    return symbol in set(nodes(expressions))


def jets_in(*expressions: sp.Expr) -> list[Jet]:
    return sorted((_JETS[node] for node in nodes(expressions) if node in _JETS), key=str)


def sites_in(*expressions: sp.Expr) -> tuple[Site, ...]:
    return tuple(sorted({jet.site for jet in jets_in(*expressions)}, key=str))


def along(axis: int, dimensions: int, order: int = 1) -> Index:
    return tuple(order * (axis == other) for other in range(dimensions))


def below(orders: Index) -> list[Index]:
    """Every derivative that the chain rule for `orders` involves, itself included."""
    return list(product(*(range(order + 1) for order in orders)))


def face(axis: int, value: float, dimensions: int) -> Site:
    return tuple(value if other == axis else None for other in range(dimensions))


def free_axes(site: Site) -> list[int]:
    return [axis for axis, value in enumerate(site) if value is None]


def on_site(points: np.ndarray, site: Site) -> np.ndarray:
    """Points [n, coordinates], with the coordinates that `site` fixes replaced."""
    fixed = np.array(site, dtype=float)
    return points if np.isnan(fixed).all() else np.where(np.isnan(fixed), points, fixed)


def distance_outside(points: np.ndarray, box: Box) -> np.ndarray:
    low, high = np.array(box).T
    return np.linalg.norm(points - np.clip(points, low, high), axis=-1)


def clamped(site: Site, box: Box) -> Site:
    return tuple(None if value is None else min(max(value, low), high) for value, (low, high) in zip(site, box))
