import io
import re
import sys
import time

import pytest

from pinnsweep.plan import bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("kind", [io.StringIO, Terminal])
def test_short_work_shows_nothing(monkeypatch, kind):
    monkeypatch.setattr(sys, "stderr", kind())
    with bar.progress_bar("work") as show:
        for step in range(101):
            show(step / 100)
    assert sys.stderr.getvalue() == ""


def test_a_terminal_gets_one_line_that_is_drawn_over(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(bar, "DELAY", 0.01)
    with bar.progress_bar("work") as show:
        for share in (0, 0.5, 0.25, 7):
            time.sleep(0.11)
            show(share)
    text = sys.stderr.getvalue()
    assert re.findall(r"\rwork: +(\d+)%.*? left", text) == ["0", "50", "25", "100"] and "\n" not in text


def test_a_log_gets_a_line_per_tenth_with_the_time_left(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    with bar.progress_bar("work") as show:
        for now in range(1001):
            show(now / 1000)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 9 and lines[3] == "work:  40% after 06:40, 10:00 left"
