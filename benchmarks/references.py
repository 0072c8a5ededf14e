"""python -m benchmarks.references [CASE ...] [--solver NAME]: how far off references are, and whether they know it."""

import argparse
import time

import numpy as np

from benchmarks.manufactured import FAMILIES, ROUGHEST, manufactured
from benchmarks.published import PUBLISHED, VARIABLE, with_data
from benchmarks.timing import row, table
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.errors import InputError
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference, reference_class
from pinnsweep.solution.norms import norm, relative_norms

GROUPS = {"manufactured": (FAMILIES, range(100)), "roughest": (ROUGHEST, range(3 * len(ROUGHEST)))}
"""Their families and seeds."""
ROUNDING = 1e-15
"""Of the closed form itself."""


def _parsed(source):
    return parse_problem(ProblemConfig.model_validate(source))


def _solved(source, solver):
    """From the equations alone: the kind, the reference and its CPU seconds."""
    problem, started = _parsed(source | {"exact": {}}), time.process_time()
    if solver:
        reference_class(solver).check(problem, [problem.domain])
    kind, reference = (solver, reference_class(solver).solve(problem)) if solver else build_reference(problem)
    return kind, reference, time.process_time() - started


def true_errors(reference, source):
    """The worst field's relative L2 error: over its size, as the estimate is, and over its variation."""
    exact = reference_class("exact").solve(_parsed(source))  # Unchecked, since the checks refuse a shock.
    points, weights = exact.problem.pieces_of(exact.problem.domain, 0).quadrature()
    truth = exact.fields(points, 0)
    errors = reference.fields(points, 0) - truth
    return [float(relative_norms(errors, each, weights).max()) for each in (truth, truth - (truth @ weights)[:, None])]


def _manufactured(group, seeds, solver):
    columns = "Seed", "family", "kind", "error", "estimate", "ratio", "error over variation", "CPU seconds"
    table(f"The {group} problems", *columns)
    honest = []
    for seed in seeds:
        family, source = manufactured(seed, GROUPS[group][0])
        try:
            kind, reference, seconds = _solved(source, solver)
        except InputError as error:
            row(seed, family, f"none: {error}")
            continue
        (error, centred), estimate = true_errors(reference, source), reference.accuracy.relative
        honest.append(error <= 3 * estimate + ROUNDING)
        row(seed, family, kind, error, estimate, error / (estimate + ROUNDING / 3), centred, seconds)
    print(f"\nOf {len(seeds)}, {len(honest)} are solved, and {sum(honest)} within three times the estimate.")


def _published(names, solver):
    table(
        "Published problems",
        "Problem",
        "kind",
        "estimate",
        "distance from the file",
        "by field",
        "points left out",
        "CPU seconds",
    )
    for name in names:
        if not (source := with_data(name)):
            row(name, f"skipped: {VARIABLE} names no folder with its data file")
            continue
        try:
            kind, reference, seconds = _solved(PUBLISHED[name], solver)
        except InputError as error:
            row(name, f"none: {error}")
            continue
        points, values = reference_class("data").solve(_parsed(source)).own_points()
        # A pressure is infinite in some corners, where a mesh's node has some finite value.
        doubts = reference.uncertainty(points, 0) / np.abs(values).max(axis=1, keepdims=True)
        known = (doubts < 1e-2).all(axis=0)
        gaps, values = (reference.fields(points, 0) - values)[:, known], values[:, known]
        by_field = ", ".join(f"{f} {e:.2g}" for f, e in zip(source["fields"], norm(gaps) / norm(values)))
        row(
            name,
            kind,
            reference.accuracy.relative,
            np.linalg.norm(gaps) / np.linalg.norm(values),
            by_field,
            (~known).sum(),
            seconds,
        )


def _seeds(group, cases):
    families, seeds = GROUPS[group]
    return [seed for seed in seeds if {group, families[seed % len(families)].__name__} & {*cases}]


def main(cases=(*GROUPS, *PUBLISHED), solver=None):
    for group in GROUPS:
        numbered = [int(case) for case in cases if case.isdigit() and group == "manufactured"]
        if seeds := numbered + _seeds(group, cases):
            _manufactured(group, seeds, solver)
    if published := [case for case in cases if case in PUBLISHED]:
        _published(published, solver)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.references")
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a group, a family, a seed, or a published problem")
    parser.add_argument("--solver", help="this one alone, with no fallback")
    arguments = parser.parse_args()
    names = dict.fromkeys([*GROUPS, *(each.__name__ for each in (*FAMILIES, *ROUGHEST)), *PUBLISHED])
    if unknown := [case for case in arguments.cases if not (case.isdigit() or case in names)]:
        parser.error(f"unknown case {unknown[0]}; the names are {', '.join(names)}")
    main(arguments.cases or (*GROUPS, *PUBLISHED), arguments.solver)
