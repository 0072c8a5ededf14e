import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.plan.progress import Progress


def test_files_weigh_by_their_seconds_and_an_old_one_counts_once_it_is_replaced(tmp_path):
    cheap, costly, old = (tmp_path / name for name in ("new/cheap", "costly", "old"))
    old.touch()
    progress = Progress()
    progress.expect({cheap: 1, costly: 7, old: 2})
    assert progress.share() == 0
    cheap.parent.mkdir()
    cheap.touch()
    assert progress.share() == pytest.approx(0.1)
    progress.expect({cheap: 1})
    os.utime(old, (1, 1))
    assert progress.share() == pytest.approx(0.3)
    for marker in "ab":
        progress.guess_rounds("search", tmp_path / marker, 1.4)  # Five of the usual seven are left.
    costly.touch()
    assert progress.share() == pytest.approx(0.65)


@given(st.lists(st.one_of(st.none(), st.floats(1e-3, 1e5)), min_size=1, max_size=20))
def test_new_work_never_moves_the_share_back_and_it_ends_at_one(tmp_path_factory, steps):
    folder, progress, waiting, shares = tmp_path_factory.mktemp("work"), Progress(), [], []
    for i, seconds in enumerate([1, *steps, *[None] * 21]):
        if seconds:
            waiting.append(folder / str(i))
            progress.expect({waiting[-1]: seconds})
        elif waiting:
            waiting.pop(0).touch()
        shares.append(progress.share())
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] == 1
