"""The search for the smallest sufficient width.

It is a pure function of the results so far, replayed from the start each round, so it needs no state.
"""

from collections.abc import Callable, Sequence
from itertools import count, islice
from math import floor
from typing import NamedTuple

TRIAL_SEEDS = 3
"""A width whose first seeds all fail is dropped."""
PATIENCE = 2
"""The error need not fall steadily, so the search ends only below this many failed widths in a row."""

Passes = Callable[[int, Sequence[int]], list[bool] | None]
"""Whether each seed of a width meets the tolerance, or None while some are not measured."""


class Search(NamedTuple):
    tried: dict[int, list[int]]
    """The seeds used, by width."""
    wanted: tuple[int, list[int]] | None
    """The width and seeds to train next. None once the search is over."""
    width: int | None


class _Unmeasured(Exception):
    pass


def fresh_seeds(seeds: Sequence[int]) -> list[int]:
    return list(islice(count(max(seeds) + 1), len(seeds)))


def search(passes: Passes, seeds: Sequence[int], required_share: float, largest: int) -> Search:
    tried: dict[int, dict[int, None]] = {}
    allowed = floor(len(seeds) * (1 - required_share) + 1e-9)

    def failures(width: int, some: Sequence[int]) -> int:
        if (results := passes(width, some)) is None:
            raise _Unmeasured(width, list(some))
        tried.setdefault(width, {}).update(dict.fromkeys(some))
        return results.count(False)

    def suffices(width: int) -> bool:
        early = failures(width, seeds[:TRIAL_SEEDS])
        return early < len(seeds[:TRIAL_SEEDS]) and early <= allowed and failures(width, seeds) <= allowed

    try:
        # The width that the search favours may owe that to its seeds, so new ones must bear it out.
        candidates = range(_least(suffices, largest), largest + 1)
        width = next((w for w in candidates if suffices(w) and failures(w, fresh_seeds(seeds)) <= allowed), None)
        wanted = None
    except _Unmeasured as unmeasured:
        width, wanted = None, (unmeasured.args[0], unmeasured.args[1])
    return Search({each: list(used) for each, used in sorted(tried.items())}, wanted, width)


def _least(suffices: Callable[[int], bool], largest: int) -> int:
    """Doubling, then bisection, then a look further down. Past `largest` where none suffices."""
    doubling = [min(2**k, largest) for k in range(1, largest.bit_length() + 1)]
    between = [3 * 2**k for k in range(largest.bit_length()) if 3 * 2**k < largest]
    high = next(filter(suffices, doubling + between), None)
    if high is None:
        return largest + 1
    low = max((width for width in doubling if width < high), default=0)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    while lower := next(filter(suffices, range(high - 1, max(0, high - 1 - PATIENCE), -1)), None):
        high = lower
    return high
