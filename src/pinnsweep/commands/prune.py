"""Lists, and on request removes, the checkpoints and fits that none of some configs uses."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from pinnsweep.config.load import DEFAULT_CONFIG, load_config
from pinnsweep.errors import InputError, under
from pinnsweep.plan.folder import hold_folder
from pinnsweep.plan.grid import Grid, checked_grids
from pinnsweep.plan.planner import requests
from pinnsweep.plan.search import fresh_seeds
from pinnsweep.plan.sweeps import planned_sweeps
from pinnsweep.store import STORE


def run(configs: Sequence[Path], remove: bool) -> None:
    grids = [grid for path in configs for grid in _grids(path)] if configs else _remembered_grids()
    wanted = _wanted(grids)
    with hold_folder() if remove else nullcontext():
        stored = sorted(path for path in STORE.checkpoints.glob("*/*") if path.is_file())
        unused = _unused(stored, wanted)
        size = sum(path.stat().st_size for path in unused)
        for path in unused:
            print(path)
            if remove:
                path.unlink()
                with suppress(OSError):  # Not empty yet.
                    path.parent.rmdir()
        _prune_fits(grids, remove)
    outcome = "removed" if remove else "unused; --remove deletes them" if unused else "unused"
    print(f"{len(unused):,} of {len(stored):,} files ({size / 1e6:.1f} MB) {outcome}")


def _prune_fits(grids: Sequence[Grid], remove: bool) -> None:
    """They are only counted, apart from the list, which is of checkpoints."""
    used = {STORE.fits(each.key) for grid in grids for each in planned_sweeps(grid.study, requests(grid))}
    if unused := [path for path in STORE.stored_fits() if path not in used]:
        for path in unused if remove else ():
            path.unlink()
        print(f"pinnsweep: {'removed' if remove else 'unused'} files of fits: {len(unused):,}", file=sys.stderr)


def _grids(*files: Path) -> list[Grid]:
    return list(checked_grids(load_config(*files), store=None, cluster=True).values())


def _remembered_grids() -> list[Grid]:
    """Of every config that has run in this folder and still exists, and of the default one."""
    configs = STORE.remembered_configs()
    if DEFAULT_CONFIG.exists() and (DEFAULT_CONFIG,) not in configs:
        configs.append((DEFAULT_CONFIG,))
    if not configs:
        raise InputError(f"this folder has no {DEFAULT_CONFIG}, nor another config that has run; name those to keep")
    grids = []
    for files in configs:
        name = " + ".join(map(str, files))
        with under(f"{name} does not load, so nothing is pruned"):
            grids += _grids(*files)
        print(f"pinnsweep: keeping what {name} uses", file=sys.stderr)  # Apart from the list, which may be piped.
    return grids


def _wanted(grids: Sequence[Grid]) -> dict[str, set[str]]:
    """File names, by checkpoint key. For a search, all that it may visit, so that an unfinished one loses nothing."""
    wanted: dict[str, set[str]] = defaultdict(set)
    for grid in grids:
        study = grid.study
        widths = study.width or range(1, study.max_width + 1)
        seeds = study.seeds if study.width else study.seeds + fresh_seeds(study.seeds)
        for cell in (grid.cell(combination, width) for combination in grid.combinations for width in widths):
            for each in cell.on_any_device() if study.device == "auto" else [cell]:
                wanted[each.checkpoint_key].update(map(STORE.checkpoint_name, seeds))
    return wanted


def _unused(stored: list[Path], wanted: dict[str, set[str]]) -> list[Path]:
    present: dict[str, set[str]] = defaultdict(set)
    for path in stored:
        present[path.parent.name].add(path.name)
    # Until a problem has its own copy of a network, another problem's is all that spares the training.
    uncopied: dict[str, set[str]] = defaultdict(set)
    for key, names in wanted.items():
        uncopied[STORE.network_of(key)] |= names - present[key]

    def is_used(key: str, name: str) -> bool:
        if (network := STORE.network_of(key)) not in uncopied:
            return False
        in_progress = name.startswith(".")
        return in_progress or name in wanted.get(key, ()) or name in uncopied[network]

    return [path for path in stored if not is_used(path.parent.name, path.name)]
