"""Sines and cosines as inputs: round a periodic axis, of the waves in the problem's data, and in octaves."""

import math

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import slope_along
from pinnsweep.problem.functions import ELEMENTARY, number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import axes_in, coordinate, jets_in, nodes

FEWEST_WAVES = 3
"""Across the region. A network forms fewer as easily as it forms their amplitudes."""
MOST_WAVES = 6
OCTAVES = 3, 6
"""The fewest and the most along an axis."""

Wave = tuple[float, ...]
"""A wavenumber for each axis."""


def pairs(waves: list[Wave], region: Region) -> list[sp.Expr]:
    offsets = [coordinate(axis) - number(centre) for axis, centre in enumerate(region.centre)]
    phases = [sp.Add(*(number(k) * offset for k, offset in zip(wave, offsets))) for wave in waves]
    return [ELEMENTARY[name](phase) for phase in phases for name in ("cos", "sin")]


def turning(axis: int, turns: float, region: Region) -> Wave:
    """With so many periods along one axis."""
    return tuple(2 * math.pi * turns / length if each == axis else 0.0 for each, length in enumerate(region.lengths))


def distinct(waves: list[Wave]) -> list[Wave]:
    found: dict[Wave, Wave] = {}
    for wave in waves:
        found.setdefault(tuple(float(f"{k:.7g}") for k in wave), wave)
    return list(found.values())


def fitting(waves: list[Wave], region: Region, periodic: tuple[int, ...]) -> list[Wave]:
    """Those with whole periods along the periodic axes, made exact where a constant was typed to a few digits."""
    found, units = [], 2 * math.pi / region.lengths
    for wave in waves:
        whole = [round(k / units[axis]) * units[axis] if axis in periodic else k for axis, k in enumerate(wave)]
        if np.allclose(whole, wave, rtol=1e-6, atol=0):
            found.append(tuple(map(float, whole)))
    return found


def in_the_data(problem: Problem, region: Region) -> list[Wave]:
    """Those of a period or more that the equations, energies, conditions and ansatz name, if any of them is short."""
    stated = [each.expression for each in (*problem.equations, *problem.energies, *problem.conditions)]
    found = []
    for node in nodes([*stated, *problem.ansatz.values()]):
        if type(node) in (ELEMENTARY["sin"], ELEMENTARY["cos"]) and axes_in(node) and not jets_in(node):
            slopes = [slope_along(node.args[0], axis) for axis in range(problem.dimensions)]
            if all(each.is_Number for each in slopes) and any(wave := np.array(slopes, float)):
                found.append(tuple((wave * np.sign(wave[wave != 0][0]) + 0.0).tolist()))
    turns = {wave: np.abs(wave) @ region.lengths / (2 * math.pi) for wave in distinct(found)}
    if max(turns.values(), default=0) < FEWEST_WAVES - 1e-9:
        return []
    return sorted((wave for wave in turns if turns[wave] > 1 - 1e-9), key=turns.__getitem__)[-MOST_WAVES:]


def octaves(problem: Problem, region: Region, periodic: tuple[int, ...]) -> list[Wave]:
    """Along each axis, from the longest wave that fits, on to the shortest that the problem's scales suggest."""
    found = []
    for axis, turns in enumerate(field_scales(problem).wavenumbers * region.lengths / (2 * math.pi)):
        first = 2 if axis in periodic else 1
        count = int(np.clip(np.ceil(np.log2(turns / first)) + 1, *OCTAVES))
        found += [turning(axis, first * 2**octave, region) for octave in range(count)]
    return found
