"""A line now and then on how far training has come. It watches the checkpoints, so it sees cluster jobs too."""

import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

from pinnsweep.plan.schedule import modified


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _written(checkpoints: Collection[Path]) -> dict[Path, int | None]:
    present = {folder: modified(folder) for folder in {path.parent for path in checkpoints}}
    return {path: present[path.parent].get(path.name) for path in checkpoints}


def progress_line(
    estimates: dict[Path, float], before: dict[Path, int | None], elapsed: float, searching: bool = False
) -> tuple[int, str]:
    """How many networks are done, and the line. `estimates` weighs each checkpoint by its cost.

    One that was there `before` is being trained again, and counts once it is replaced.
    """
    done = [estimates[path] for path, written in _written(estimates).items() if written != before.get(path)]
    line = f"pinnsweep: {len(done):,} of {len(estimates):,} networks trained in {duration(elapsed)}"
    if 0 < len(done) < len(estimates):
        line += f", about {duration(elapsed * (sum(estimates.values()) / sum(done) - 1))} left"
    return len(done), line + (" (the search may add more)" if searching else "")


def watch(estimates: dict[Path, float], searching: bool, show: Callable[[str], None]) -> None:
    before = _written(estimates)

    def loop() -> None:
        started, shown = time.monotonic(), 0
        while True:
            time.sleep(min(60, max(5, (time.monotonic() - started) / 10)))
            if shown < len(estimates):
                shown, line = progress_line(dict(estimates), before, time.monotonic() - started, searching)
                show(line)

    threading.Thread(target=loop, daemon=True).start()
