from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import DECAY
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pinnsweep.config.schema import Claim, ProblemConfig
from pinnsweep.config.settings import Architecture, Settings, Stage
from pinnsweep.config.vocabulary import AXES
from pinnsweep.records.cell import Axes
from pinnsweep.records.manifest import Manifest, ManifestCell
from pinnsweep.records.measurement import Judged
from pinnsweep.statistics import hypotheses
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.hypotheses import holm, kruskal, mann_whitney
from pinnsweep.statistics.sizes import plateau, share_interval, sizes
from pinnsweep.statistics.tables import with_verdicts
from pinnsweep.store.csv_file import read_table, write_table
from pinnsweep.verdict.claims import judged
from pinnsweep.verdict.criteria import holds
from pinnsweep.verdict.sentences import verdict
from pinnsweep.verdict.wording import rounded_down


def study(errors, reaches=None, reference_error=0.0, stop_reason="max_steps"):
    """Tables for {(optimizer, width): each seed's error}. NaN is a seed that diverged with a small error."""
    manifest = Manifest(
        metric="rel_l2",
        tolerance=1e-3,
        share=0.9,
        against_largest=False,
        literature=None,
        significance=0.01,
        markov_delta=0.25,
        derivatives=0,
        relative_epsilons=False,
        study="s",
        factors=["width", "optimizer"] if len(errors) > 1 else [],
        problems={"p": ProblemConfig.model_validate(DECAY)},
        cells=[],
    )
    runs, reach = [], []
    for cell, ((optimizer, width), values) in enumerate(errors.items()):
        axes = dict.fromkeys(AXES, "p") | {"width": width, "optimizer": optimizer}
        settings = Settings(Architecture(1, 1, width, 2), ((0, 1),), (Stage(optimizer, 1),), 1, "grid")
        manifest.cells.append(ManifestCell(Axes(**axes), "", "", Path(), settings, 0.5, ((0, 3),), []))
        for seed, error in enumerate(values):
            row = axes | {
                "cell": cell,
                "seed": seed,
                "parameters": width**2 + 4 * width + 1,
                "train_seconds": 1.0,
                "overfit": False,
                "test_loss": 1.0,
            }
            row |= {
                "status": "diverged" if np.isnan(error) else "ok",
                "stop_reason": stop_reason,
                "rel_l2_centred": np.nan_to_num(error),
                "judged": {"rel_l2": Judged(np.nan_to_num(error), np.nan, reference_error)},
            }
            runs.append(row)
            if reaches:
                far = reaches[seed]
                reach.append(
                    row
                    | {
                        "epsilon": 1e-3,
                        "reach": far,
                        "distance": far,
                        "censored": far == 2,
                        "distance_censored": far == 2,
                    }
                )
    runs = with_verdicts(pd.DataFrame(runs), "rel_l2", 1e-3)
    reach = pd.DataFrame(
        reach, columns=[*AXES, "cell", "epsilon", "reach", "distance", "censored", "distance_censored"]
    )
    tables = {
        "runs": runs,
        "reach": reach,
        "sizes": sizes(manifest, runs),
        "generalization": levels(manifest, runs, reach),
    }
    tables |= {"tests": hypotheses.tests(manifest, runs, reach), "markov": markov(manifest, reach)}
    return tables, " ".join(verdict(manifest, tables))


def test_the_verdict_on_size():
    errors = {("adam", width): [error] * 20 for width, error in ((4, 0.3), (8, 0.03), (16, 0.02))}
    errors |= {("lm", 4): [1e-4] * 17 + [np.nan] * 3, ("lm", 8): [1e-5] * 19 + [np.nan], ("lm", 16): [1e-7] * 20}
    tables, text = study(errors)
    assert tables["sizes"]["smallest_width"].tolist() == [pd.NA, 8]
    assert tables["sizes"]["plateau_width"].tolist() == [8, pd.NA]
    assert "Width 8 (97 parameters) meets 1e-3 in 19 of 20 seeds (95% interval 75-100%) under lm" in text
    assert "No width up to 16 suffices for 1e-3 under adam" in text
    assert "The optimizer, not the size, was the limit" in text and "4 of 120 networks diverged" in text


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


def test_the_level_is_the_least_reach_and_markov_bounds_hold():
    tables, _ = study({("lm", 4): [1e-5] * 4}, [0.1, 0.2, 0.3, 2])
    assert tables["generalization"][["level", "relative_level", "censored"]].to_numpy().tolist() == [[0.1, 0.2, False]]
    assert tables["markov"]["bound"].iloc[0] == pytest.approx(0.65 / 0.25)
    assert (tables["markov"]["observed"] == 0.5).all() and (tables["markov"]["bound"] >= 0.5).all()


@pytest.mark.parametrize(
    ("medians", "expected"),
    [
        ([0.2, 0.08, 0.03, 0.025], 2),
        ([1e-1, 1e-2, 1e-3], None),
        ([0.9, 1.0, 0.95], None),
        ([0.04, 0.03, 0.03], None),
        ([2e-4, 1.5e-4], 0),
        ([9, 1, 1], None),
    ],
)
def test_plateaus(medians, expected):
    assert plateau(pd.Series(medians), pd.Series(medians), 1e-3) == expected


def test_a_factor_is_tested_within_each_combination_of_the_others():
    random = np.random.default_rng(0)
    errors = {(o, w): random.random(10) + (o == "adam") * w for o in ("adam", "lm") for w in (2, 4, 8)}
    table = study(errors)[0]["tests"]
    overall = table[(table["test"] == "kruskal") & (table["factor"] == "width")].set_index("optimizer")
    assert overall["significant"].to_dict() == {"adam": True, "lm": False}
    assert overall.loc["lm", "p_value"] == stats.kruskal(*(errors["lm", w] for w in (2, 4, 8))).pvalue
    assert table.loc[table["groups"] == "2 | 8", "effect_size"].iloc[0] == -1


@pytest.mark.parametrize("samples", [[[0, 0, 0], [0, 0]], [[1], [2, 3]], [[np.nan, np.nan], [1, 2]]])
def test_what_cannot_be_tested_says_so(samples):
    samples = [np.array(each, float) for each in samples]
    for result in (kruskal(samples), mann_whitney(*samples)):
        assert np.isnan(result["p_value"]) and result["note"].startswith("not testable")


def test_ties_in_small_groups_get_the_exact_p():
    groups = [np.zeros(3), np.full(3, np.inf)]
    assert kruskal(groups)["p_value"] == mann_whitney(*groups)["p_value"] == pytest.approx(2 / 20)


def test_holm():
    np.testing.assert_allclose(holm([0.01, 0.04, np.nan, 0.03, 0.005]), [0.03, 0.06, np.nan, 0.06, 0.02])


@pytest.mark.parametrize("count", [5, 20, 100])
def test_intervals_cover_at_their_stated_rate(count):
    intervals, random = (np.array([share_interval(k, count) for k in range(count + 1)]), np.random.default_rng(0))
    np.testing.assert_allclose(intervals[count - 1], stats.binomtest(count - 1, count).proportion_ci(), atol=1e-9)
    for share in (0.1, 0.5, 0.9, 0.97):
        low, high = intervals[random.binomial(count, share, 20_000)].T
        assert ((low <= share) & (share <= high)).mean() >= 0.945


@pytest.mark.parametrize(("count", "trials"), [(3, 150), (20, 600)])
@pytest.mark.parametrize("shared", [0, 0.7])
def test_false_positives_stay_at_or_below_the_level(count, trials, shared):
    """Reach-like data with ties at zero; `shared` is the part of the variance that a seed carries to every cell."""
    random, level, overall, pairwise = np.random.default_rng(1), 0.05, 0, 0
    for _ in range(trials):
        groups = list(
            np.maximum(
                0, 0.5 + shared**0.5 * random.normal(size=count) + (1 - shared) ** 0.5 * random.normal(size=(3, count))
            )
        )
        overall += kruskal(groups)["p_value"] < level
        pairwise += (holm([mann_whitney(groups[i - 1], groups[i])["p_value"] for i in range(3)]) < level).any()
    assert max(overall, pairwise) <= stats.binom.ppf(0.99, trials, level)


@given(st.floats(1e-12, 1e6))
def test_a_distance_is_never_rounded_up(value):
    assert 0.9 * value <= float(rounded_down(value)) <= value * (1 + 1e-8)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"optimizer": ["=cmd()", "@x", "1e3", "NA", 'a,"b'], "value": [-1.0, 2, 3, 4, 5]})
    write_table(tmp_path / "t.csv", table)
    assert (tmp_path / "t.csv").read_text().splitlines()[1:3] == ["'=cmd(),-1.0", "'@x,2.0"]
    assert read_table(tmp_path / "t.csv").to_dict("list") == table.to_dict("list")


def test_claims():
    table = pd.DataFrame(
        {"width": [2, 2, 4, 4, 8, 8], "rel_l2": [4.0, 6, 2, 0, 1, 1], "status": ["ok"] * 3 + ["diverged", "ok", "ok"]}
    )
    base = {"study": "s", "table": "runs", "column": "rel_l2", "where": {}, "take": "median", "along": "width"}
    measure = {"a": base | {"where": {"width": [2.0]}}, "b": base | {"where": {"width": [4.0]}}}
    measure |= {"none": base | {"where": {"width": [3.0]}}, "trend": base | {"take": "trend"}}
    criteria = [["a >= 5", "b > 1e9", "trend <= -0.5"], ["a > 5", "a < 6"], ["none <= 1", "none >= 1"]]
    result = judged([Claim(claim="c", measure=measure, criteria=each) for each in criteria], lambda *_: table)
    assert result["result"].tolist() == ["reproduced", "partly", "not reproduced"]


@pytest.mark.parametrize("criterion", ["z/y <= 1", "z/y >= 1", "big - huge <= 0", "0*none <= 1", "not log(-one) > 0"])
def test_a_comparison_with_no_value_fails(criterion):
    assert not holds(criterion, {"z": 0, "y": 0, "one": 1, "big": np.inf, "huge": np.inf, "none": np.nan})
