"""How far a run has come. It watches the files that jobs write, so it sees cluster jobs too."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pinnsweep.plan.schedule import modified

PAUSE = 0.25
"""The least seconds between two looks."""
SECONDS = {"tables": 3, "figures": 5, "report": 3}
"""Of the jobs that have no cost model."""
USUAL_ROUNDS = 7
"""Of a search."""


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Progress:
    """Each file that is written takes its part of the share that is left. So new work never moves the share back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: set[Path] = set()
        self._awaited: dict[Path, dict[str, tuple[float, int | None]]] = defaultdict(dict)
        """By folder and name: the estimated seconds, and the time of the file that is to be replaced."""
        self._left = 1.0
        self._rounds: dict[str, set[Path | None]] = defaultdict(set)
        self._unplanned: dict[str, float] = {}
        """By study, a guess at the seconds of the rounds that its search has yet to plan."""

    def expect(self, seconds: Mapping[Path, float]) -> None:
        """A file that is there already counts once it is replaced."""
        with self._lock:
            new = seconds.keys() - self._known
            present = {folder: modified(folder) for folder in {path.parent for path in new}}
            for path in new:
                self._awaited[path.parent][path.name] = seconds[path], present[path.parent].get(path.name)
            self._known |= new

    def guess_rounds(self, study: str, marker: Path | None, seconds: float) -> None:
        """That a search goes on for its usual count of rounds, and for one more at least, each like this one."""
        with self._lock:
            self._rounds[study].add(marker)
            self._unplanned[study] = seconds * max(1, USUAL_ROUNDS - len(self._rounds[study]))

    def share(self) -> float:
        with self._lock:
            done, waiting = 0.0, sum(self._unplanned.values())
            for folder, files in self._awaited.items():
                present = modified(folder) if files else {}
                for name, (seconds, before) in list(files.items()):
                    if present.get(name, before) == before:
                        waiting += seconds
                    else:
                        done += files.pop(name)[0]
            if done:
                self._left *= waiting / (waiting + done)
            return 1 - self._left

    @contextmanager
    def watched(self, show: Callable[[float], None]) -> Iterator[None]:
        over = threading.Event()

        def loop() -> None:
            pause = PAUSE
            while not over.wait(pause):
                started = time.monotonic()
                show(self.share())
                pause = max(PAUSE, 100 * (time.monotonic() - started))  # Many files, or a slow file system.

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
        show(self.share())
