"""Timers and tables."""

import time
from statistics import geometric_mean


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def per_step(run, budget=0.1, repeats=3):
    """run(n) makes n steps. The best of a few runs of about `budget` seconds, after one that compiles."""
    run(1)
    steps = max(1, round(budget / seconds(lambda: run(1))))
    if (took := seconds(lambda: run(steps))) > 10 * budget:
        return took / steps
    steps = max(1, round(steps * budget / took))
    return min(seconds(lambda: run(steps)) for _ in range(repeats)) / steps


def in_turn(*runs, rounds=5):
    """`per_step` of each. Taking turns, they meet the same load on a shared machine."""
    return [min(each) for each in zip(*([per_step(run, 0.03, 2) for run in runs] for _ in range(rounds)))]


def figure(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def row(*cells):
    print("| " + " | ".join(map(figure, cells)) + " |", flush=True)


def table(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def summary(name, ratios):
    print(f"\n{name}: {geometric_mean(ratios):.1f}x in geometric mean, {min(ratios):.1f}x at least")
