"""One progress bar, for a terminal, a notebook or a log."""

import json
import math
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import TqdmWarning, tqdm

DELAY = 2.0
"""Seconds. Shorter work shows nothing."""
FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
PLAIN = FORMAT.replace("|{bar}|", " after")
Show = Callable[[float], None]


@contextmanager
def progress_bar(label: str) -> Iterator[Show]:
    """Yields a function that takes the share done, from 0 to 1. The bar is on stderr, and goes when the work ends."""
    if os.environ.get("PINNSWEEP_PROGRESS") == "json":
        yield _json_lines()
        return
    if not (sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")):
        yield plain_lines(label, _write)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TqdmWarning)  # Without ipywidgets, the text bar does as well.
        from tqdm.auto import tqdm as drawn
    # No smoothing: jobs end in bursts, so the time left follows the mean rate.
    options = {"smoothing": 0, "miniters": 0, "dynamic_ncols": True, "leave": False}
    with drawn(desc=label, total=1, bar_format=FORMAT, delay=DELAY, **options) as bar:
        yield lambda share: bar.update(min(max(share, 0), 1) - bar.n)


def _write(line: str) -> None:
    print(f"{line}\n", end="", file=sys.stderr, flush=True)  # In one piece, as other threads write too.


def _json_lines() -> Show:
    """For a program that draws its own bar."""
    shown = None

    def show(share: float) -> None:
        nonlocal shown
        if shown != (shown := round(share, 3)):
            _write(json.dumps({"share": shown}))

    return show


def plain_lines(label: str, write: Callable[[str], None]) -> Show:
    """For a log: at most a line per tenth of the work."""
    started = time.monotonic()
    shown_at, shown = started, 0

    def show(share: float) -> None:
        nonlocal shown_at, shown
        now, tenths = time.monotonic(), math.floor(10 * share)
        if shown < tenths < 10 and now - shown_at >= DELAY:
            shown_at, shown = now, tenths
            write(tqdm.format_meter(share, 1, now - started, prefix=label, bar_format=PLAIN))

    return show
