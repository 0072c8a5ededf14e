"""The field's forward problems on default settings, and the smallest width that beats each published error."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pinnsweep
from benchmarks.published import PUBLISHED, VARIABLE, with_data
from benchmarks.timing import row, table
from pinnsweep.config.yaml_file import read_yaml

_STATED = read_yaml(Path(__file__).with_suffix(".yaml"))
PROBLEMS, CASES = PUBLISHED | _STATED["problems"], _STATED["cases"]
SHARE, MOST_WIDTH = 0.6, 32
"""The median seed must pass."""
COMMON = {"metric": "rel_l2", "seeds": 3, "share": SHARE, "fit_effort": 0}


def source_of(case):
    """None if its data file is missing."""
    source = with_data(case["problem"]) if case.get("file") else PROBLEMS[case["problem"]]
    return source and source | case.get("changes", {})


def run(folder, problems, studies):
    studies = {name: COMMON | study for name, study in studies.items()}
    return pinnsweep.run({"problems": problems, "studies": studies}, folder)


def studies_of(case, searches):
    name = case["problem"]
    given = {"problem": name} | case["network"]
    yield name, given | {"tolerance": min(case["target"], case["published"])}
    if searches:
        search = {"width": "auto", "max_width": case.get("max_width", MOST_WIDTH), "tolerance": case["published"]}
        yield f"{name}-smallest", given | search


def stacked_errors(results, study):
    """Relative L2, of all fields as one vector, which is how the papers judge a flow."""
    runs, reference = results.table(study), results.reference(study).reference
    problem = reference.problem
    if len(problem.fields) == 1:
        return runs["error"].to_numpy()
    points, weights = problem.pieces_of(problem.domain, 0).quadrature()
    squares = reference.fields(points, 0) ** 2 @ weights
    return np.sqrt(runs[[f"rel_l2_{field}" for field in problem.fields]].to_numpy() ** 2 @ squares / squares.sum())


def _network(case, width):
    network = case["network"]
    return f"{network.get('depth', 2)} x {width}" + (f", windows: {network['windows']}" if "windows" in network else "")


def accuracy(results, cases):
    columns = "network", "published", "target", "median", "worst", "parameters", "CPU seconds"
    table("Relative L2 errors of 3 seeds", "Case", *columns)
    for name, case in cases.items():
        runs, errors = results.table(case["problem"]), stacked_errors(results, case["problem"])
        figures = (f"{each:.1e}" for each in (case["published"], case["target"], np.median(errors), max(errors)))
        seconds = "{:.0f} ({:.0f})".format(*runs["train_seconds"].agg(["median", "max"]))
        row(name, _network(case, case["network"]["width"]), *figures, f"{runs['parameters'].max():,}", seconds)


def smallest(results, cases):
    columns = "published", "network", "median", "worst", "parameters", "CPU seconds"
    table("The smallest width that beats the published error, on the fresh seeds that confirm it", "Case", *columns)
    for name, case in cases.items():
        sizes, runs = (results.table(f"{case['problem']}-smallest", each) for each in ("sizes", "runs"))
        is_found = pd.notna(sizes["smallest_width"].item())
        width = int(sizes["smallest_width" if is_found else "shown_width"].item())
        runs = runs[runs["width"] == width].nlargest(COMMON["seeds"], "seed")
        network = ("" if is_found else "none; the closest is ") + _network(case, width)
        figures = (f"{each:.1e}" for each in runs["error"].agg(["median", "max"]))
        size, seconds = f"{runs['parameters'].max():,}", runs["train_seconds"].median()
        row(name, f"{case['published']:.1e}", network, *figures, size, seconds)


def main(names=CASES, folder=None, searches=True):
    cases = {name: CASES[name] for name in names if source_of(CASES[name])}
    if missing := [name for name in names if name not in cases]:
        print(f"Left out, for want of their data files in ${VARIABLE}: {', '.join(missing)}")
    if not cases:
        return
    problems = {case["problem"]: source_of(case) for case in cases.values()}
    studies = {name: study for case in cases.values() for name, study in studies_of(case, searches)}
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(results := run(folder or scratch, problems, studies), cases)
        if searches:
            smallest(results, cases)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.suite")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--folder", help="keeps the networks, so that a second call goes on from them")
    parser.add_argument("--no-search", action="store_true", help="leaves out the smallest widths")
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"unknown case {min(unknown)}")
    main(given.cases or CASES, given.folder, not given.no_search)
