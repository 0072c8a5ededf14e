"""Validates a config and its problems, and prints the grid with an estimate of its cost."""

from pathlib import Path

from pinnsweep.config.load import load_config
from pinnsweep.config.vocabulary import AXES
from pinnsweep.errors import MissingLibraryError
from pinnsweep.plan.cell import Cell
from pinnsweep.plan.cost import train_seconds
from pinnsweep.plan.grid import checked_grids
from pinnsweep.plan.progress import duration
from pinnsweep.verdict.wording import short

REFERENCES = {
    "exact": "the exact solution, which satisfies the problem",
    "network": "a large network, trained first",
    "data": "the data file",
    "none": "none: losses and the spread between seeds are reported, and no error",
}
SOLVERS = {
    "scipy": "SciPy's ODE solvers",
    "method_of_lines": "the method of lines",
    "spectral_elements": "spectral elements",
    "finite_elements": "finite elements",
    "finite_volumes": "finite volumes",
    "least_squares": "least squares",
}


def _reference(cell: Cell) -> str:
    if (kind := cell.facts.reference_kind) in REFERENCES:
        return REFERENCES[kind]
    fitted = ", at the true or the best-fitting constants" if cell.facts.unknowns else ""
    text = (
        SOLVERS.get(kind, f"the solver {kind}")
        + fitted
        + (f", refined towards {short(cell.goal)}" if cell.goal else "")
    )
    # A solver that the user has named gives way to no other.
    return text if cell.problem.reference else f"{text} or, should that fail, another solver or a large network"


def run(config: Path) -> None:
    # A config may be checked on a machine without GPUs, for a cluster that has them.
    grids = checked_grids(load_config(config), store=None, cluster=True)
    costs: dict[tuple[str, int], float] = {}
    for name, grid in grids.items():
        study, seconds = grid.study, [train_seconds(cell.settings, cell.facts) for cell in grid.cells]
        if study.width:
            costs |= {(cell.key, seed): each for cell, each in zip(grid.cells, seconds) for seed in study.seeds}
        count = f"{len(grid.cells) * len(study.seeds):,} networks in {len(grid.cells):,} cells"
        cost = f"about {duration(sum(seconds) * len(study.seeds))}"
        print(f"{name}: {count}, {cost}" if study.width else f"{name}: a search; its largest width would take {cost}")
        for axis in AXES:
            values = ", ".join(dict.fromkeys(str(getattr(cell.axes, axis)) for cell in grid.cells))
            print(f"  {axis:<11}{values if study.width or axis != 'width' else f'auto, up to {values}'}")
        print(f"  {'reference':<11}{'; '.join(dict.fromkeys(map(_reference, grid.cells)))}")
        try:
            grid.require_libraries()
        except MissingLibraryError as missing:
            print(f"  {'to run it':<11}{missing}")
    print(
        f"{config} is valid: {len(costs):,} distinct networks, "
        f"about {duration(sum(costs.values()))} of training on one core"
        + ("." if all(grid.study.width for grid in grids.values()) else ", and the searches.")
        + "\nThe times are for a core with AVX-512; one with only AVX2 may take two to three times as long."
    )
