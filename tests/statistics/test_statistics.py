from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_study import made_up, study
from scipy import stats

from pinnsweep.records.manifest import Variant
from pinnsweep.statistics import hypotheses
from pinnsweep.statistics.hypotheses import holm, kruskal, mann_whitney
from pinnsweep.statistics.sizes import plateau, share_interval
from pinnsweep.statistics.variants import by_constants, by_variants
from pinnsweep.store.csv_file import read_table, write_table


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


def test_a_constant_is_tested_within_each_combination_of_the_others(tmp_path):
    """Only `nu` matters, and only at width 2. `cell` is a name that the code has a use for."""
    random, parts = np.random.default_rng(0), {}
    variants = {f"v{nu}{c}": Variant("p", {"nu": nu, "cell": c}) for nu in (0.1, 1e-5) for c in (1.0, 2.0)}
    for name, variant in variants.items():
        errors = {("lm", 2): random.random(10) + (variant.constants["nu"] < 0.1), ("lm", 4): random.random(10)}
        manifest, tables, _ = made_up(errors)
        parts[name] = tables["runs"].assign(problem=name)
    manifest = replace(manifest, variants=variants, factors=["problem", "width"])
    found = hypotheses.tests(manifest, pd.concat(parts.values(), ignore_index=True), tables["reach"])
    write_table(tmp_path / "tests.csv", by_constants(found, manifest))
    table = read_table(tmp_path / "tests.csv")
    overall = table[table["test"] == "kruskal"]
    assert overall["factor"].value_counts().to_dict() == {"width": 4, "nu": 4, "constants.cell": 4}
    own = overall[overall["significant"] & (overall["factor"] != "width")]
    assert own[["problem", "width", "constants.cell", "groups", "variant"]].to_numpy().tolist() == [
        ["p", 2, c, "0.1 | 1e-05", f"p, any nu, cell = {c}"] for c in (1, 2)
    ]
    samples = [parts[name]["error"][:10] for name in ("v0.11.0", "v1e-051.0")]
    assert own["nu"].isna().all() and own["p_value"].iloc[0] == pytest.approx(stats.kruskal(*samples).pvalue)
    assert by_variants(table, manifest)["problem"].tolist() == found["problem"].tolist()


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
    for k in (0, count - 1, count):
        np.testing.assert_allclose(intervals[k], stats.binomtest(k, count).proportion_ci(), atol=1e-9)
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
