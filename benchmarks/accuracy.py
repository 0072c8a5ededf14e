"""Seconds of training until a relative L2 error is reached. Compiling and measuring are not counted.

pinnsweep runs on its defaults. Each peer runs on the best of a menu, with the help that races.py gives it.
"""

import time
from functools import partial
from math import prod
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import deepxde_peer, scimba_peer, solver_peers
from benchmarks.races import RACES, Setting, sobol
from benchmarks.timing import figure, row, seconds, table
from pinnsweep.objective.loss import Loss
from pinnsweep.solution.evaluator import Evaluator
from pinnsweep.training.chain import training

LIBRARIES = {"optimistix": solver_peers, "ScimBa": scimba_peer, "DeepXDE": deepxde_peer}
TARGET, CLAIM, SEEDS = 1e-5, 5, range(5)
PATIENCE, LEAST_LIMIT = 10, 1.5
"""A peer has so many times our median, and at least these seconds."""
LONGEST_SCREEN, HOPELESS, FINALISTS = 8, 3, 3
"""A setting is screened for at most these seconds, or so many times the leader's. So many go on to all seeds."""
CHEAP = 0.3
"""Where the leader takes fewer seconds, every setting goes on."""
CHECKED, GLANCED = 2**14, 2**10
"""Points of the error, and the first of them, which can rule an arrival out."""
GRAIN, LEAST_CHUNK = 0.03, 5e-4
"""A peer's error is checked whenever its time has grown by this share, and by these seconds."""


class Result(NamedTuple):
    seconds: float
    """Infinite if it did not arrive."""
    error: float


class Judge:
    """On points that nobody trains on."""

    def __init__(self, race):
        self.points = race.placed(sobol(len(race.box), CHECKED, 0))
        self.truth = race.truth(*self.points.T)

    def error(self, values):
        """Given the first values only, a lower bound."""
        return float(np.linalg.norm(values - self.truth[: len(values)]) / np.linalg.norm(self.truth))

    def __call__(self, progress, predict, limit):
        """`progress` yields the seconds so far and the weights; predict(weights, count) gives the first values."""
        least, best = np.inf, None
        for spent, weights in progress:
            with np.errstate(all="ignore"):
                bound = self.error(predict(weights, GLANCED))
            if bound <= TARGET and spent <= limit and (error := self.error(predict(weights, CHECKED))) <= TARGET:
                return Result(spent, error)
            if bound < least:
                least, best = bound, np.array(weights)
            if spent > limit or not np.isfinite(bound):
                break
        return Result(np.inf, np.inf if best is None else self.error(predict(best, CHECKED)))


def _our_progress(make):
    spent, started = 0.0, time.perf_counter()
    run = make()
    for _ in run.slices():
        spent += time.perf_counter() - started
        yield spent, run.state["weights"][0]
        started = time.perf_counter()


def ours(race, judge, seed, limit=np.inf):
    """With a loss of its own, so that no seed inherits a pilot solution from another."""
    problem, settings = race.problem, race.cell.settings
    loss = Loss.of(problem, settings)
    make = partial(training, problem, loss, settings, [seed])
    make().warm_up()
    evaluators = {
        count: Evaluator(problem, race.architecture, loss.scaling, problem.field_symbols, judge.points[:count], 0)
        for count in (GLANCED, CHECKED)
    }
    return judge(_our_progress(make), lambda weights, count: evaluators[count](weights)[0], limit)


def _peer_progress(peer):
    spent, steps = 0.0, 1
    while True:
        took = seconds(partial(peer.advance, steps))
        spent += took
        yield spent, np.asarray(peer.weights())
        steps = int(np.clip(steps * max(GRAIN * spent, LEAST_CHUNK) / took, 1, 2 * steps))


class Entrant:
    """One library on one problem."""

    def __init__(self, library, race, judge):
        self.library, self.race, self.judge, self._peers = library, race, judge, {}

    def _peer(self, setting):
        if (key := setting._replace(init=None)) not in self._peers:
            peer = self._peers[key] = self.library.contender(self.race, setting)
            peer.restart(self.race.first_weights(setting, 0))
            peer.advance(1)  # The first call is slower.
        return self._peers[key]

    def trial(self, setting, seed, limit):
        peer, race, judge = self._peer(setting), self.race, self.judge
        peer.restart(race.first_weights(setting, seed))
        return judge(_peer_progress(peer), lambda w, count: race.predict(setting, w, judge.points[:count]), limit)

    def finalists(self, limit):
        """On one seed: each method on the menu's first entry, then the best method on the other entries."""
        results, (first, *others) = {}, self.race.menu

        def screen(settings):
            for setting in settings:
                leader = min((result.seconds for result in results.values()), default=np.inf)
                results[setting] = self.trial(setting, SEEDS[0], min(limit, LONGEST_SCREEN, HOPELESS * leader))
            return sorted(results, key=results.get)

        best, *_ = screen(Setting(m, *first) for m in self.library.METHODS if m not in self.race.skipped)
        best, *rest = screen(Setting(best.method, *entry) for entry in others)
        # One seed's luck must not decide, where more seeds are affordable.
        if results[best].seconds < CHEAP:
            return [best, *rest]
        return [best, *(setting for setting in rest if results[setting].seconds < np.inf)][:FINALISTS]

    def over_seeds(self, setting, limit):
        """The median seconds and the least error. It stops once most seeds have timed out."""
        results = []
        for seed in SEEDS:
            results.append(self.trial(setting, seed, limit))
            if sum(result.seconds == np.inf for result in results) > len(SEEDS) / 2:
                break
        return Result(median(result.seconds for result in results), min(result.error for result in results))

    def best(self, limit):
        """Its best setting, and that one's result."""
        results = {}
        for setting in self.finalists(limit):
            results[setting] = self.over_seeds(setting, limit)
            limit = min(limit, results[setting].seconds)
        return min(results.items(), key=lambda item: item[1].seconds)


def _shown(value, is_bound):
    return f"over {figure(value)}" if is_bound else figure(value)


def compare(race):
    """Prints the problem's rows. Returns the best peer's time over ours, and whether that is only a lower bound."""
    judge, net = Judge(race), race.architecture
    ours(race, judge, len(SEEDS), LEAST_LIMIT)  # Compiles what a stage needs only later, such as its pilot.
    times, errors = zip(*(ours(race, judge, seed) for seed in SEEDS))
    took, name = median(times), f"{race.name} {net.depth} x {net.width}"
    row(name, "pinnsweep", "defaults", took, max(times), f"{min(errors):.1e}", None)
    limit, fastest = max(PATIENCE * took, LEAST_LIMIT) if took < np.inf else LEAST_LIMIT, np.inf
    for label, library in LIBRARIES.items():
        setting, (theirs, error) = Entrant(library, race, judge).best(limit)
        late, counted, fastest = theirs > limit, min(theirs, limit), min(fastest, theirs)
        row(None, label, setting, _shown(counted, late), None, f"{error:.1e}", _shown(counted / took, late))
    ratio = min(fastest, limit) / took, fastest > limit
    row(None, "best peer", None, None, None, None, _shown(*ratio))
    return ratio


def main(races=RACES):
    columns = "Problem", "Library", "best setting", "median seconds", "worst", "least error", "over ours"
    table(f"To a relative L2 error of {TARGET:.0e}; {len(SEEDS)} seeds", *columns)
    ratios, bounds = zip(*map(compare, races))
    mean = prod(ratios) ** (1 / len(ratios))
    verdict = "met" if mean >= CLAIM else "not shown" if any(bounds) else "not met"
    print(f"\nBest peer over ours: {_shown(mean, any(bounds))}x in geometric mean. The claim of {CLAIM}x is {verdict}.")
