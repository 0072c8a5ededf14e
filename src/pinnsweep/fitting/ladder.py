"""Spends a budget on fits, so as to find the narrowest width that can represent the solution."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Architecture
from pinnsweep.fitting.descent import Descent
from pinnsweep.fitting.target import Target
from pinnsweep.objective.network import initial_weights
from pinnsweep.records.fit import Fit, Outcome

STEPPING_STONES = (8, 16, 32)
"""Widths that are fitted on the way to one at least twice as wide. If they can represent the solution, so can it."""
LEAST_STARTS, USUAL_STARTS, MOST_STARTS = 2, 4, 16
"""No width is called too narrow on fewer than the first. The last is for one that misses narrowly."""
MARGIN = 10
"""The factor, either way, within which an error is near the tolerance."""


class Trained(NamedTuple):
    """The best trained network of a width."""

    net: Architecture
    error: float
    weights: np.ndarray | None
    """None if all diverged."""


class Ladder:
    def __init__(self, target: Target, trained: Mapping[int, Trained], wavenumbers: np.ndarray, seconds: float) -> None:
        self.target, self.trained, self.wavenumbers, self.tolerance = target, trained, wavenumbers, target.tolerance
        self.seconds, self.widths = seconds, sorted(trained)
        self.descents: list[Descent] = []

    def climb(self) -> list[Fit]:
        if not self.target.is_sparse:
            self._survey()
            self._settle()
            self._complete()
        return [self._fit(width) for width in self.widths]

    def _survey(self) -> None:
        """From the narrowest up, which is the cheapest, until one meets the tolerance."""
        rungs: list[int] = []
        for width in self._open:
            rungs += [each for each in STEPPING_STONES if 2 * max(rungs, default=0) <= each <= width / 2] + [width]
        for i, width in enumerate(rungs):
            if not self._represents(width):
                self._try(width, self.tolerance, self._left / (len(rungs) - i + 1))

    def _settle(self) -> None:
        """The answer hangs on the widest width that has failed so far, so that gets the rest."""
        while self._open:
            own = sorted(self._at(self._open[-1]), key=lambda each: each.error)
            able = [each for each in own if self._may_go_on(each, self._left)]
            hopeful = [each for each in able if not each.has_levelled]
            starts = MOST_STARTS if self._best(self._open[-1])[0] < MARGIN * self.tolerance else USUAL_STARTS
            if not hopeful and len(own) < starts and all(each.steps or each.is_over for each in own) and self._left > 0:
                self._start(self._open[-1], self.tolerance)
            elif able:
                (hopeful or able)[0].advance()
            elif not self._help(self._open[-1]):
                return

    def _help(self, width: int) -> bool:
        """Where a width is too costly to fit, a narrower one that is still improving may answer for it."""
        able = [each for each in self.descents if each.net.width < width and self._may_go_on(each, self._left)]
        if hopeful := [each for each in able if not each.has_levelled]:
            min(hopeful, key=lambda each: each.error).advance()
        return bool(hopeful)

    def _complete(self) -> None:
        """The wider ones are fitted only to be drawn, until clearly under the tolerance and the trained ones."""
        rest = [width for width in self.widths if not self._at(width)]
        for i, width in enumerate(rest):
            if (allowed := self._left / (len(rest) - i + 2)) > 0:
                self._try(width, min(self.tolerance / MARGIN, self.trained[width].error / 2), allowed)

    def _try(self, width: int, aim: float, seconds: float) -> None:
        descent = self._start(width, aim)
        while self._may_go_on(descent, seconds - descent.seconds) and not descent.has_levelled:
            descent.advance()

    def _start(self, width: int, aim: float) -> Descent:
        """The first is from the best trained network."""
        net, count = self.trained[self.widths[0]].net._replace(width=width), len(self._at(width))
        weights = self.trained[width].weights if width in self.trained and not count else None
        if weights is None:
            fresh = initial_weights(net, "spread", self.wavenumbers, np.random.default_rng([width, count]))
            weights = np.tile(fresh, (len(self.target.problem.loads), 1))
        self.descents.append(Descent(self.target, net, weights, aim))
        return self.descents[-1]

    @staticmethod
    def _may_go_on(descent: Descent, seconds: float) -> bool:
        return descent.error > descent.aim and not descent.is_over and descent.next_seconds <= seconds

    @property
    def _left(self) -> float:
        return self.seconds - sum(each.seconds for each in self.descents)

    @property
    def _open(self) -> list[int]:
        return [width for width in self.widths if not self._represents(width)]

    def _at(self, width: int) -> list[Descent]:
        return [each for each in self.descents if each.net.width == width]

    def _best(self, width: int) -> tuple[float, int]:
        """The least error of any network up to this width, and that network's width."""
        fitted = [(each.error, each.net.width) for each in self.descents if each.steps]
        known = [*fitted, *((each.error, own) for own, each in self.trained.items())]
        return min((each for each in known if each[1] <= width), default=(np.inf, width))

    def _represents(self, width: int) -> bool:
        return self._best(width)[0] <= self.tolerance

    def _outcome(self, width: int) -> Outcome:
        if self._represents(width):
            return "met"
        own = sorted(self._at(width), key=lambda each: each.error)
        fitted = [each for each in self.descents if each.net.width <= width and each.steps]
        if self.target.is_sparse or (fitted and min(fitted, key=lambda each: each.error).outruns_its_file):
            return "coarse"
        levelled = [each.has_levelled for each in own]
        if sum(levelled) >= LEAST_STARTS and levelled[0]:
            return "levelled"
        # What a wider network cannot do, this one cannot.
        wider = [each for each in self.widths if each > width]
        return "levelled" if wider and self._outcome(wider[0]) == "levelled" else "unfinished"

    def _fit(self, width: int) -> Fit:
        own, trained = [each.steps for each in self._at(width) if each.steps], self.trained[width]
        error, fitted_width = self._best(width)
        return Fit(
            width, trained.net.parameters, error, fitted_width, trained.error, len(own), sum(own), self._outcome(width)
        )
