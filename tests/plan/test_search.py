from functools import cache

import pytest
from helpers import DECAY, Bench
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.plan.search import search

SEEDS = list(range(10))


def finished(passes, largest=64):
    return search(lambda width, seeds: [passes(width, seed) for seed in seeds], SEEDS, 0.9, largest)


def networks(found):
    return sum(map(len, found.tried.values()))


@given(st.integers(1, 80), st.integers(1, 70))
def test_it_finds_a_sharp_threshold_or_stops_at_the_largest_width(threshold, largest):
    found = finished(lambda width, _: width >= threshold, largest)
    assert found.width == (threshold if threshold <= largest else None)
    assert max(found.tried) <= largest


def test_hopeless_widths_cost_three_seeds():
    assert set(map(len, finished(lambda *_: False).tried.values())) == {3}


def test_it_looks_past_a_width_that_fails():
    assert finished(lambda width, _: width >= 9 and width not in (10, 12)).width == 9
    assert finished(lambda width, _: width in (23, 24, 25)).width == 23


def test_a_lucky_width_is_not_confirmed():
    found = finished(lambda width, seed: width >= 7 or (width == 6 and seed < 10))
    assert found.width == 7 and found.tried[7] == list(range(20))


def test_it_asks_for_what_is_not_measured():
    assert search(lambda *_: None, SEEDS, 0.9, 64).wanted == (2, [0, 1, 2])


@pytest.mark.parametrize(
    ("source", "study", "tolerance"),
    [("poisson", {"train_on": {"x": ["-pi", "-pi/3"]}}, 1e-3), ("oscillator", {}, 1e-2), (DECAY, {}, 1e-6)],
    ids=["poisson", "oscillator", "decay"],
)
@pytest.mark.slow
def test_it_lands_near_the_exhaustive_grid_with_a_third_of_its_networks(source, study, tolerance):
    bench, largest = Bench(source), 32

    @cache
    def errors(width, first):
        options = study | {"width": width, "depth": 1, "points": 64, "optimizer": {"method": "lm", "steps": 60}}
        return [each["run"]["rel_l2"] for each in bench.measured(range(first, first + 10), **options)]

    exhaustive = next(w for w in range(1, largest + 1) if sum(e <= tolerance for e in errors(w, 0)) >= 9)
    found = finished(lambda width, seed: errors(width, seed // 10 * 10)[seed % 10] <= tolerance, largest)
    assert abs(found.width - exhaustive) <= 2 and networks(found) <= largest * len(SEEDS) / 3
