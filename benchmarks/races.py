"""The five problems of the accuracy benchmark: their truths, and one statement of each that all peers share.

Formulas take the array library `xp`. In a residual, d(*axes) is the field's derivative along those axes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ellipj, ellipk
from scipy.stats import qmc

from pinnsweep.config.load import load_config
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights, layers
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference.cole_hopf import cole_hopf

NU = 0.01 / np.pi
GATHERING = 4


class Setting(NamedTuple):
    method: str
    points: int
    hard: bool
    """Whether an ansatz meets the conditions."""
    init: str
    """`spread` lends a peer pinnsweep's own first weights."""

    def __str__(self):
        return f"{self.method}, {self.points} points, {'hard' if self.hard else 'soft'}, {self.init} start"


class Term(NamedTuple):
    points: np.ndarray
    residual: Callable
    """Its mean square counts, with weight one."""


@cache
def _grids():
    return checked_grids(load_config(Path(__file__).with_name("races.yaml")), None)


def sobol(dimensions, count, seed):
    """In [-1, 1]."""
    return 2 * qmc.Sobol(dimensions, seed=seed).random_base2(int(np.ceil(np.log2(count))))[:count] - 1


@dataclass(frozen=True)
class Race:
    name: str
    truth: Callable
    equation: Callable
    """Divided by the size of its terms."""
    lift: Callable
    """It meets the conditions,"""
    bubble: Callable
    """and so it does with any multiple of this added."""
    faces: tuple[tuple[int, int], ...]
    """Axis and side, -1 or 1, where the field is given."""
    menu: tuple[tuple[int, bool, str], ...]
    """A peer's points, hard and init, the most promising first."""
    at_rest: bool = False
    """Whether the slope is zero on the faces too."""
    skipped: tuple[str, ...] = ("damped ENG",)
    """Methods that are not worth their time here."""
    gather: Callable = lambda unit: unit
    """Moves points of [-1, 1] to where the solution is hard."""

    @cached_property
    def cell(self):
        (cell,) = _grids()[self.name].cells
        assert not cell.settings.architecture.features, "the peers' networks would have fewer inputs"
        return cell

    @cached_property
    def problem(self):
        return parse_problem(self.cell.problem)

    @cached_property
    def architecture(self):
        return self.cell.settings.architecture

    @cached_property
    def box(self):
        return np.array([self.problem.domain.interval(axis) for axis in range(self.problem.dimensions)])

    @cached_property
    def centre(self):
        return self.box.mean(axis=1)

    @cached_property
    def radius(self):
        return np.ptp(self.box, axis=1) / 2

    @cached_property
    def _wavenumbers(self):
        return Loss.of(self.problem, self.cell.settings).wavenumbers

    def placed(self, unit):
        return self.centre + self.radius * unit

    def scaled(self, points):
        return (points - self.centre) / self.radius

    def first_weights(self, setting, seed):
        return initial_weights(self.architecture, setting.init, self._wavenumbers, np.random.default_rng(seed))

    def field(self, xp, setting, output, *coordinates):
        return self.lift(xp, *coordinates) + self.bubble(*coordinates) * output if setting.hard else output

    def predict(self, setting, weights, points):
        *hidden, (last, shift) = layers(self.architecture, np.asarray(weights))
        values = self.scaled(points)
        for matrix, bias in hidden:
            values = np.tanh(values @ matrix.T + bias)
        return self.field(np, setting, values @ last[0] + shift, *points.T)

    def terms(self, setting):
        """The equation's first. All seeds share the points, so that XLA folds what depends on them alone."""
        line = len(self.box) == 1
        unit = np.linspace(-1, 1, setting.points)[:, None] if line else sobol(2, setting.points, 1)
        terms = [Term(self.placed(self.gather(unit)), self.equation)]
        if setting.hard:
            return terms
        along = np.zeros((1, 0)) if line else np.linspace(-1, 1, 2 * int(setting.points**0.5))[:, None]
        faces = self.placed(np.vstack([np.insert(along, axis, side, axis=1) for axis, side in self.faces]))
        terms.append(Term(faces, lambda xp, d, *x: d() - self.lift(xp, *x)))
        return terms + [Term(faces, lambda xp, d, *x: d(0))] * self.at_rest


def exact_poisson(x):
    return sum(np.sin(2 * k * x) / (2 * k) for k in range(1, 6))


def _pendulum(t):
    """Released from rest at two radians."""
    k = np.sin(1)
    return 2 * np.arcsin(k * ellipj(ellipk(k * k) - t, k * k)[0])


def _standing_wave(xp, x, y):
    return xp.sin(np.pi * x) * xp.sin(2 * np.pi * y)


def _heat(x, t):
    return sum(size * np.sin(k * np.pi * x) * np.exp(-((k * np.pi) ** 2) * t / 10) for k, size in ((1, 1), (3, 0.5)))


def _towards_the_shock(unit):
    """No peer moves its points as it trains, so they are told where the shock will be."""
    return np.column_stack([np.sinh(GATHERING * unit[:, 0]) / np.sinh(GATHERING), unit[:, 1]])


def _burgers(xp, d, x, t):
    """Weighted by the points' spacing, or the shock's large terms would trap the peers in a false minimum."""
    return (d(1) + d() * d(0) - NU * d(0, 0)) * xp.sqrt(x * x + np.sinh(GATHERING) ** -2)


ENDS, START = ((0, -1), (0, 1)), (1, -1)
RACES = [
    Race(
        "poisson",
        exact_poisson,
        lambda xp, d, x: (d(0, 0) + sum(2 * k * xp.sin(2 * k * x) for k in range(1, 6))) / 10,
        lambda xp, x: float(exact_poisson(-np.pi / 3)) * 1.5 * (x / np.pi + 1),
        lambda x: (x + np.pi) * (x + np.pi / 3),
        ENDS,
        ((48, True, "spread"), (48, True, "glorot"), (48, False, "spread"), (80, False, "spread")),
    ),
    Race(
        "pendulum",
        _pendulum,
        lambda xp, d, t: d(0, 0) + xp.sin(d()),
        lambda xp, t: 2 + 0 * t,
        lambda t: t * t / (1 + t * t),
        ENDS[:1],
        ((48, False, "spread"), (48, False, "glorot"), (32, False, "spread"), (48, True, "spread")),
        at_rest=True,
    ),
    Race(
        "helmholtz",
        lambda x, y: _standing_wave(np, x, y),
        lambda xp, d, x, y: (d(0, 0) + d(1, 1) + d()) / (1 - 5 * np.pi**2) - _standing_wave(xp, x, y),
        lambda xp, x, y: 0 * x,
        lambda x, y: 16 * x * (1 - x) * y * (1 - y),
        (*ENDS, START, (1, 1)),
        ((160, True, "spread"), (160, True, "glorot"), (112, True, "spread"), (256, True, "spread")),
    ),
    Race(
        "heat",
        _heat,
        lambda xp, d, x, t: (d(1) - d(0, 0) / 10) / 2,
        lambda xp, x, t: xp.sin(np.pi * x) + xp.sin(3 * np.pi * x) / 2,
        lambda x, t: 4 * x * (1 - x) * t,
        (*ENDS, START),
        ((512, True, "glorot"), (512, False, "glorot"), (512, False, "spread")),
        skipped=("LM QR", "damped ENG", "ANaGRAM"),
    ),
    Race(
        "burgers",
        lambda x, t: cole_hopf(x, t, NU),
        _burgers,
        lambda xp, x, t: -xp.sin(np.pi * x),
        lambda x, t: (1 - x * x) * t,
        (*ENDS, START),
        ((3000, False, "spread"), (2000, True, "glorot")),
        skipped=("LM QR", "ENG", "adaptive ENG", "ANaGRAM", "short Adam, L-BFGS"),
        gather=_towards_the_shock,
    ),
]
