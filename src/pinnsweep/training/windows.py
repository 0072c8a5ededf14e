"""The loss on one time window of a chain, and the choice of the next window's length."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pinnsweep.config.schema import MAX_AUTO_WINDOWS
from pinnsweep.config.settings import Settings
from pinnsweep.geometry.region import Region
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.terms import ReferenceValues
from pinnsweep.problem.model import Problem
from pinnsweep.problem.structure import Time
from pinnsweep.problem.symbols import Jet
from pinnsweep.solution.network import Network, TimeWindow

FIRST_RADIANS = 8
"""The first window's length, times the problem's fastest rate in time."""
EASY, HARD, FAILED = 3e-14, 2e-12, 2e-10
"""Unseen losses, which are relative to the solution's size in the window. The next window is longer under the first,
a little longer under the second, and shorter under the third. Over that, this one is halved and trained again."""
EARLY, MOST_LENIENT = 1e-2, 4
"""A factor on those, which grows from the first at the start to the second. An early error has longest to grow."""
LONGER, PROBING, SHORTER = 1.5, 1.15, 0.7
ORDER = 3
"""Where a shorter window has not cut the loss by this power of the ratio, the length is not what limits it."""
USELESS = 1e-3
"""Over this a window has missed the solution, and its loss says nothing of a shorter one's."""
SHORTEST = 1e-6


class Span(NamedTuple):
    """All of the time, from the initial conditions on. It may run backwards."""

    region: Region
    time: Time

    @property
    def end(self) -> float:
        low, high = self.region.interval(self.time.axis)
        return high if self.time.start == low else low

    def at(self, share: float) -> float:
        return self.end if share >= 1 else self.time.start + share * (self.end - self.time.start)

    def between(self, begin: float, end: float) -> Region:
        return self.region.between(self.time.axis, min(begin, end), max(begin, end))


def span_of(problem: Problem, settings: Settings) -> Span:
    region = problem.domain.within(settings.box)
    time = problem.start_in(region)
    assert time
    return Span(region, time)


def window_loss(
    problem: Problem,
    settings: Settings,
    ends: tuple[float, float],
    before: Network | None,
    outer: ReferenceValues | None,
) -> Loss:
    """It starts from the state that the network `before` ends in. Other moved faces take the `outer` reference's."""
    span = span_of(problem, settings)
    axis = span.time.axis

    def known(jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        if before and jet.site[axis] == ends[0]:
            return before.jet(jet, np.where(np.arange(problem.dimensions) == axis, ends[0], points), load)
        assert outer
        return outer(jet, points, load)

    return Loss.of(problem, settings, known, span.between(*ends))


def window_losses(chain: Network, settings: Settings, outer: ReferenceValues | None) -> list[tuple[Loss, np.ndarray]]:
    """Each window's loss and weights [loads, parameters], in the order of training."""
    span, before, found = span_of(chain.problem, settings), None, []
    low, high = span.region.interval(span.time.axis)
    edges = [low, *(high if each.until is None else each.until for each in chain.windows)]
    step = 1 if span.end == high else -1
    parts = zip(chain.windows, np.split(chain.weights, len(chain.windows), axis=1), zip(edges, edges[1:]))
    for window, weights, ends in list(parts)[::step]:
        found.append((window_loss(chain.problem, settings, ends if step > 0 else ends[::-1], before, outer), weights))
        before = replace(chain, windows=(TimeWindow(window.scaling),), weights=weights)
    return found


class Control(NamedTuple):
    """Of `windows: auto`."""

    length: float
    """Of the window in training, as a share of the time."""
    hoped: float = np.inf
    """The loss that would justify its being shorter than the last."""
    is_retry: float = False
    allowance: float = 1.0
    """A factor on the thresholds, where the network or the problem allows no better."""

    def after(self, loss: float, reached: float, count: int, enough: float = 0.0) -> tuple[bool, "Control"]:
        """Whether the window stands, and the next control. `count` windows before it cover the share `reached`.

        Training stops at the loss `enough`, which must count as easy.
        """
        is_useless = not loss <= USELESS
        loss /= np.clip(EARLY ** (1 - 2 * reached), 3 * enough / EASY, MOST_LENIENT)
        allowance, can_shrink = self.allowance, self.length / 2 >= _shortest(reached, count)
        in_vain = self.hoped < loss and (not is_useless if self.is_retry else loss <= FAILED * allowance)
        if HARD * allowance < loss < np.inf and (in_vain or not can_shrink):
            allowance = 2 * loss / HARD
        relative = loss / allowance
        if (is_useless or relative > FAILED) and can_shrink:
            return False, Control(self.length / 2, loss / 2**ORDER, True, allowance).fitted(reached, count)
        if relative < EASY:
            following = Control(LONGER * self.length, allowance=max(1, allowance / 10))
        elif relative <= HARD:
            following = Control(PROBING * self.length, allowance=allowance)
        else:
            following = Control(SHORTER * self.length, loss * SHORTER**ORDER, allowance=allowance)
        return True, following.fitted(reached + self.length, count + 1)

    def fitted(self, reached: float, count: int) -> "Control":
        """So that no sliver is left at the end."""
        length, left = max(self.length, _shortest(reached, count)), 1 - reached
        return self._replace(length=left if left < 1.2 * length else min(length, left / 2))


def _shortest(reached: float, count: int) -> float:
    """Windows that grow by a tenth each would still cover the rest."""
    return max(SHORTEST, (1 - reached) * 0.1 / (1.1 ** max(1, MAX_AUTO_WINDOWS - count) - 1))
