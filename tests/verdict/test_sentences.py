import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_study import study

from pinnsweep.verdict.wording import rounded_down


def test_the_verdict_on_size():
    errors = {("adam", width): [error] * 20 for width, error in ((4, 0.3), (8, 0.03), (16, 0.02))}
    errors |= {("lm", 4): [1e-4] * 17 + [np.nan] * 3, ("lm", 8): [1e-5] * 19 + [np.nan], ("lm", 16): [1e-7] * 20}
    tables, text = study(errors)
    assert tables["sizes"]["smallest_width"].tolist() == [pd.NA, 8]
    assert tables["sizes"]["plateau_width"].tolist() == [8, pd.NA]
    assert "Width 8 (97 parameters) meets 1e-3 in 19 of 20 seeds (95% interval 75-100%) under lm" in text
    assert "No width up to 16 suffices for 1e-3 under adam" in text
    assert "is 0.02 under adam, and 1e-7 under lm" in text and "4 of 120 networks diverged" in text


def test_the_optimizer_is_not_blamed_where_the_size_is_the_limit():
    errors = {("adam", width): [error] * 5 for width, error in ((4, 0.3), (8, 0.03), (16, 0.02))}
    errors |= {("lm", width): [error] * 5 for width, error in ((4, 0.1), (8, 0.01), (16, 3e-3))}
    text = study(errors, fits=[(16, 2e-3, "levelled")])[1]
    assert "The size is the limit" in text and "not the size" not in text and "That is close" in text
    text = study(errors, fits=[(8, 5e-4, "met"), (16, 5e-5, "met")])[1]
    assert "From width 8 on, the training and not the size is the limit under lm. Width 8 can represent" in text


@pytest.mark.parametrize(("error", "limit"), [(0.5, "training"), (0.01, None)])
def test_an_unfinished_fit_never_blames_the_size(error, limit):
    tables, text = study({("lm", 4): [error] * 5}, fits=[(4, 5e-3, "unfinished")])
    assert tables["sizes"]["limited_by"].tolist() == [limit] and "a larger `fit_effort`" in text


def test_the_verdict_says_what_the_reference_is_worth():
    errors = {("lm", 4): [1e-5] * 5}
    text = study(errors, reference_error=3e-4, kind="network", notes=("No solver took it.",))[1]
    assert "is no bound. No solver took it. The reference is good to about 3e-4 only" in text
    assert "reference" not in study(errors, reference_error=3e-5)[1]
    tables, text = study({("lm", 4): [1.2e-3] * 5}, reference_error=3e-4, fits=[(4, 1e-4, "met")])
    assert tables["sizes"]["limited_by"].item() == "reference" and text.count("3e-4") == 1


def test_a_stalled_seed_is_named_only_where_it_misses_the_tolerance():
    assert "1 of 10 networks stalled" in study({("lm", 4): [1e-5] * 9 + [0.1]}, stop_reason="stalled")[1]
    assert "stalled" not in study({("lm", 4): [1e-5] * 10}, stop_reason="stalled")[1]


def test_nothing_is_claimed_below_the_references_error():
    tables, text = study({("lm", 4): [1e-5] * 5}, reference_error=1e-2)
    assert tables["sizes"]["smallest_width"].isna().all() and "No width can be shown" in text


@pytest.mark.parametrize(
    ("reaches", "expected"),
    [
        (
            [0.149] + [0.3] * 19,
            "Within 1e-3 up to 0.14 past t = 1 in all 20 seeds. "
            "A fresh seed reaches as far as the least of 20 seeds with probability at least 20/21.",
        ),
        ([2, 2], "at least 2 past t = 1"),
        ([2, 0.5], "too few seeds to tell"),
        ([0, 1, 1], "is none: the absolute error exceeds it at t = 1 in 1 of 3 seeds"),
        ([np.nan] * 2, "below the reference's own error"),
    ],
)
def test_the_verdict_on_reach(reaches, expected):
    assert expected in study({("lm", 4): [1e-5] * len(reaches)}, reaches)[1]


@given(st.floats(1e-12, 1e6))
def test_a_distance_is_never_rounded_up(value):
    assert 0.9 * value <= float(rounded_down(value)) <= value * (1 + 1e-8)
