"""The named optimizers on default settings: the measurements behind `auto`."""

from statistics import median

from benchmarks.timing import row, table
from benchmarks.workflow import ROOT
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.config.load import load_config, validated
from pinnsweep.measure.cell import CellMeasurer, Truths
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.presets import PRESETS
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference
from pinnsweep.training.chain import training

WIDTHS = {"poisson": 12, "blasius": 8, "epidemic": 8, "burgers": 8, "two-layers": 6}
SEEDS = range(3)


def measured(truths, cell, seed):
    run = training(truths.problem, Loss.of(truths.problem, cell.settings), cell.settings, [seed])
    run.warm_up()
    checkpoint = Checkpoint(cell.problem, cell.settings, seed=seed, **run.finish()[0]._asdict(), provenance={})
    return CellMeasurer(truths, checkpoint, cell.measures)(checkpoint).columns()


def main():
    table("Relative L2 error (CPU seconds), medians of 3 seeds", "Problem", *PRESETS)
    problems = load_config(ROOT / "examples/textbook.yaml").problems
    for name, width in WIDTHS.items():
        study = {"problem": name, "width": width, "optimizer": list(PRESETS)}
        cells = checked_grids(validated({"problems": problems, "studies": {"s": study}}), None)["s"].cells
        truths, entries = Truths(build_reference(parse_problem(cells[0].problem))[1]), []
        for cell in cells:
            runs = [measured(truths, cell, seed) for seed in SEEDS]
            entries.append(f"{median(r['rel_l2'] for r in runs):.0e} ({median(r['train_seconds'] for r in runs):.2g})")
        row(f"{name} 2 x {width}", *entries)
