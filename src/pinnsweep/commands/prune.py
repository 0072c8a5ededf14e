"""Lists, and on request removes, the checkpoints that none of some configs uses."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pinnsweep.config import layout
from pinnsweep.config.load import load_config
from pinnsweep.errors import InputError
from pinnsweep.plan.planner import checked_grids
from pinnsweep.plan.search import fresh_seeds


def run(configs: Sequence[Path], remove: bool) -> None:
    used: dict[str, set[str]] = {}
    for path in configs:
        for grid in checked_grids(load_config(path), cache=None, cluster=True).values():
            study = grid.study
            # All that a search may visit, so that an unfinished one loses nothing.
            widths, seeds = (
                study.width or range(1, study.max_width + 1),
                study.seeds + ([] if study.width else fresh_seeds(study.seeds)),
            )
            for cell in (grid.cell(combination, width) for combination in grid.combinations for width in widths):
                for key in cell.keys_on_any_device() if study.device == "auto" else [cell.key]:
                    used.setdefault(key, set()).update(map(layout.checkpoint_name, seeds))
    stored = sorted(path for path in layout.CHECKPOINTS.glob("*/*") if path.is_file())
    # Hidden files are runs in progress, which a cell that is in use keeps.
    unused = [
        p for p in stored if p.parent.name not in used or (p.name not in used[p.parent.name] and p.name[0] != ".")
    ]
    if remove and any(Path(".snakemake/locks").glob("*")):
        raise InputError("Snakemake is running in this folder, or was killed; wait for it, or run `snakemake --unlock`")
    size = sum(path.stat().st_size for path in unused)
    for path in unused:
        print(path)
        if remove:
            path.unlink()
            with suppress(OSError):  # Not empty yet.
                path.parent.rmdir()
    outcome = "removed" if remove else "unused; --remove deletes them" if unused else "unused"
    print(f"{len(unused):,} of {len(stored):,} files ({size / 1e6:.1f} MB) {outcome}")
