"""Where the cuts' curves cross the parameter lines of cells."""

import itertools
from dataclasses import replace
from functools import lru_cache

import numpy as np

from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.cuts import Curve, Cuts
from pinnsweep.geometry.roots import sign_changes


def nesting(cells: Cells) -> list[int]:
    """The parameters from the outermost in. It follows the axes, as the curves' crossings do."""
    return sorted(range(cells.parameters), key=lambda parameter: cells.moved_by(parameter)[0])


def breaks(cells: Cells, cuts: Cuts, parameter: int, index: np.ndarray, unit: np.ndarray) -> np.ndarray | None:
    """[n, ends] from 0 to 1: the pieces of each line along a parameter, given the outer ones; None if there is one.

    Where a curve also depends on inner parameters, these are the places at which it leaves the cell.
    """
    found = []
    for curve in cuts.curves:
        involved = _involved(cells, curve)
        if involved[:1] == [parameter]:
            found.append(_outermost(cells, curve)[index])
        elif parameter in involved:
            # Many lines are repeats as far as this curve can tell.
            keys = np.column_stack([index, unit[:, involved[: involved.index(parameter)]]])
            _, first, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
            found.append(_on_sides(cells, curve, parameter, index[first], unit[first])[inverse.ravel()])
    if not found:
        return None
    ends = np.sort(np.clip(np.nan_to_num(np.hstack(found), nan=1), 0, 1), axis=1)
    return np.column_stack([np.zeros(len(index)), ends, np.ones(len(index))])


def pieces(cells: Cells, cuts: Cuts) -> np.ndarray:
    """Per cell: one more than the places at which curves cross its sides."""
    found = np.ones(len(cells))
    for curve in cuts.curves:
        if _involved(cells, curve):
            crossings = _outermost(cells, curve)
            found += ((crossings > 0) & (crossings < 1)).sum(axis=1)
    return found


def turns_back(cells: Cells, cuts: Cuts, parameter: int) -> bool:
    return any(parameter in _involved(cells, curve)[:-1] for curve in cuts.curves)


def _involved(cells: Cells, curve: Curve) -> list[int]:
    return [parameter for parameter in nesting(cells) if set(cells.moved_by(parameter)) & set(curve.axes)]


@lru_cache(maxsize=256)
def _outermost(cells: Cells, curve: Curve) -> np.ndarray:
    """These are the same for every draw."""
    middles = np.full((len(cells), cells.parameters), 0.5)
    return _on_sides(cells, curve, _involved(cells, curve)[0], np.arange(len(cells)), middles)


def _on_sides(cells: Cells, curve: Curve, parameter: int, index: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The crossings with the inner parameters at each combination of their ends."""
    involved, found = _involved(cells, curve), []
    inner = involved[involved.index(parameter) + 1 :]
    for corner in itertools.product((0, 1), repeat=len(inner)):
        lines[:, inner] = corner
        found.append(_crossings(replace(cells, keep=None), curve, parameter, index, lines))
    return np.hstack(found)


def _crossings(cells: Cells, curve: Curve, parameter: int, index: np.ndarray, lines: np.ndarray) -> np.ndarray:
    def points(rows: np.ndarray | slice, t: np.ndarray | float) -> np.ndarray:
        unit = lines[rows].copy()
        unit[:, parameter] = t
        return cells.place(index[rows], unit)[0]

    if cells.moved_by(parameter) == curve.axes[-1:]:
        start, end, along = points(slice(None), 0), points(slice(None), 1), [curve.axes[-1]]
        with np.errstate(all="ignore"):
            return (curve.crossings(start) - start[:, along]) / (end - start)[:, along]
    rows, t = sign_changes(lambda rows, t: curve.values(points(rows, t)), len(lines))
    order = np.argsort(rows)
    columns = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    table = np.full((len(lines), columns.max(initial=-1) + 1), np.nan)
    table[rows[order], columns] = t[order]
    return table
