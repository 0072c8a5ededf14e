"""Each kind of sentence is read back, and its figures are worked out again from the seeds, without the tables."""

import math
import re
from dataclasses import replace
from random import Random
from statistics import median
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_study import made_up
from scipy.stats import beta

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.records.cell import Measures
from pinnsweep.records.estimate import Estimate
from pinnsweep.records.measurement import Judged, ReachRow
from pinnsweep.records.reference import Accuracy, ReferenceRecord
from pinnsweep.statistics.limits import with_limits
from pinnsweep.statistics.sizes import sizes
from pinnsweep.verdict.estimates import on_estimates
from pinnsweep.verdict.overview import overview
from pinnsweep.verdict.recommendation import recommended_runs
from pinnsweep.verdict.references import quality, without_reference
from pinnsweep.verdict.sentences import verdict
from pinnsweep.verdict.trust import trust_of
from pinnsweep.verdict.wording import near, percent, stated

TOLERANCE = 1e-3
NUMBER = r"(inf|\d+(?:\.\d+)?(?:e-?\d+)?)"
GOAL = r"1e-3(?: \(error of the loading curves\))?"
SHARE = r"(\d[\d.]*(?:%| parts? in a \w+))"
KINDS = {}


def kind(pattern):
    return lambda check: KINDS.setdefault(pattern.replace("#", NUMBER), check)


def share(text):
    unit = {"%": 1e-2, "million": 1e-6, "billion": 1e-9, "trillion": 1e-12}[re.search(r"%|\w+$", text)[0]]
    return float(re.match(r"[\d.]+", text)[0]) * unit


def is_error(said, true):
    """To two digits, and on the same side of the tolerance."""
    return said == pytest.approx(true, rel=0.05) and (said <= TOLERANCE * (1 + 1e-15)) == (true <= TOLERANCE)


def is_promise(said, true):
    return 0.9 * true <= said <= true * (1 + 1e-8)


class Seeds:
    """What a study was made from. `optimizer` and `width` are those that the paragraph is about."""

    def __init__(self, errors, reaches=None, fits=(), fields=None, reference_error=0.0):
        self.errors = {cell: [math.inf if math.isnan(e) else e for e in own] for cell, own in errors.items()}
        self.reaches, self.fits, self.fields, self.doubt = reaches, fits, fields, reference_error
        self.widths, self.count = sorted({width for _, width in errors}), len(next(iter(errors.values())))
        self.optimizer, self.width = next(iter(errors))

    def median(self, width, optimizer=None):
        return median(self.errors[optimizer or self.optimizer, width])

    def passed(self, width, optimizer=None):
        return sum(max(error, self.doubt) <= TOLERANCE for error in self.errors[optimizer or self.optimizer, width])

    def smallest(self, optimizer=None):
        return next((width for width in self.widths if self.passed(width, optimizer) >= 0.9 * self.count), None)

    def least(self, width):
        """Of any network of that width, fitted or trained."""
        trained = [error for (_, own), errors in self.errors.items() if own == width for error in errors]
        return min([*trained, *(error for own, error, _ in self.fits if own == width)])

    def is_cell(self, width, passed, count, error):
        return (passed, count) == (self.passed(width), self.count) and is_error(error, self.median(width))


@kind(rf"Width # \(# parameters\) meets {GOAL} in # of # seeds? \(95% interval #-#%\) under (\w+), with median error #")
def _(s, width, parameters, passed, count, low, high, optimizer, error):
    s.optimizer, s.width = optimizer, width
    assert width == s.smallest() and parameters == width**2 + 4 * width + 1 and s.is_cell(width, passed, count, error)
    assert low <= 100 * beta.ppf(0.025, passed, count - passed + 1) < low + 1
    assert high == 100 if passed == count else high - 1 < 100 * beta.ppf(0.975, passed + 1, count - passed) <= high


@kind(r"The next narrower, width #, meets it in # of # seeds?, with median error #")
def _(s, width, *figures):
    assert width == max(each for each in s.widths if each < s.width) and s.is_cell(width, *figures)


@kind(r"No narrower network was tried")
def _(s):
    assert s.width == s.widths[0]


@kind(r"The (best of the wider ones|only wider one), width #, has median error #")
def _(s, which, width, error):
    wider = [s.median(each) for each in s.widths if each > s.width]
    assert width > s.width and s.median(width) == min(wider) and is_error(error, min(wider))
    assert which.startswith("only") == (len(wider) == 1)


@kind(rf"No width up to # suffices for {GOAL} under (\w+). Width # comes closest: .* # of # seeds?, .{{17}} #")
def _(s, widest, optimizer, width, *figures):
    s.optimizer, s.width = optimizer, width
    assert widest == s.widths[-1] and s.smallest() is None and s.is_cell(width, *figures)
    assert all((-s.passed(width), s.median(width)) <= (-s.passed(each), s.median(each)) for each in s.widths)


@kind(rf"Width # does not suffice for {GOAL} under (\w+): it meets it in # of # seeds?, with median error #")
def _(s, width, optimizer, *figures):
    s.optimizer, s.width = optimizer, width
    assert s.widths == [width] and s.smallest() is None and s.is_cell(width, *figures)


@kind(rf"No width can be shown to meet {GOAL} under (\w+): .* about # only. At width #, the median error is #")
def _(s, optimizer, doubt, width, error):
    s.optimizer, s.width = optimizer, width
    assert is_error(doubt, s.doubt) and doubt > TOLERANCE and is_error(error, s.median(width))


@kind(r"These networks have not solved the problem, whatever their loss")
def _(s):
    assert all(s.median(width) > 0.5 for width in s.widths)


@kind(r"Going wider than # ([a-z ]+) the error: at widths # to #, its median (?:is|ranges from) #(?: to #)?")
def _(s, width, gain, first, last, low, high):
    medians = [s.median(each) for each in s.widths if each >= width]
    assert gain == ("at most halves" if min(medians) < medians[0] else "does not lower")
    assert (first, last) == (width, s.widths[-1]) and len(medians) > 1 and min(medians) >= medians[0] / 2
    assert is_error(low, min(medians)) and is_error(high or low, max(medians))


@kind(r"The fields of width # have a median relative L2 error of #")
def _(s, width, error):
    assert width == s.width and error == pytest.approx(s.fields * s.median(width), rel=0.05)


@kind(r"From width # on, the training and not the size is the limit under (\w+). Width # can [^.]* reaches #")
def _(s, width, optimizer, same, error):
    s.optimizer = optimizer
    assert s.smallest() is None and width == same and s.least(width) * 0.95 <= error <= TOLERANCE
    assert s.least(width) <= TOLERANCE


@kind(r"The training is one limit under (\w+), and whether the size is another is open")
def _(s, optimizer):
    assert 10 * s.fits[-1][1] < min(s.median(width, optimizer) for width in s.widths)


@kind(r"Fitted directly to the reference, networks up to width # had reached # when their time ran out; [^.]*")
def _(s, width, error):
    assert s.fits[-1][::2] == (width, "unfinished") and is_error(error, s.fits[-1][1])


@kind(r"The size is the limit: even fitted directly to the reference, width # levels off near #, from 2 starts")
def _(s, width, error):
    assert all(s.least(each) > TOLERANCE for each in s.widths)
    assert s.fits[-1][::2] == (width, "levelled") and is_error(error, s.fits[-1][1])


@kind(r"Try a wider network: width # or more")
def _(s, width):
    assert width > s.widths[-1]


@kind(r"At width #, the optimizer holds the error up: its median is # under adam, and # under lm")
def _(s, width, worse, better):
    assert is_error(worse, s.median(width, "adam")) and is_error(better, s.median(width, "lm"))
    assert s.median(width, "adam") > 2 * s.median(width, "lm")


@kind(r"Train with (\w+), where width # suffices")
def _(s, optimizer, width):
    assert width == s.smallest(optimizer)


@kind(r"The reference is (?:the|one) limit: its own error is about #(?:\. The networks .* tolerance of #)?")
def _(s, doubt, enough):
    assert doubt == pytest.approx(s.doubt, rel=0.05) and s.doubt > TOLERANCE / 10 and (enough or math.inf) > s.doubt


@kind(r"The reference is good to about # only, which is not well under the tolerance")
def _(s, doubt):
    assert doubt == pytest.approx(s.doubt, rel=0.05) and s.doubt > TOLERANCE / 10


@kind(r"For width #, (\w+): (?=within|the trusted)")
def _(s, width, optimizer):
    s.optimizer, s.width = optimizer, width


@kind(r"[Ww]ithin 1e-3 (up to|at least) # past t = 1(?:, where the domain ends,)? in (?:all # seeds|the only seed)")
def _(s, bound, distance, count):
    least = min(s.reaches[s.optimizer, s.width])
    assert is_promise(distance, least) and (bound == "at least") == (least == 2) and (count or 1) == s.count


@kind(r", the furthest of # cells")
def _(s, count):
    assert count == len(s.errors) and min(s.reaches[s.optimizer, s.width]) == max(map(min, s.reaches.values()))


@kind(r"[Tt]he trusted range for 1e-3 is none: the absolute error exceeds it at t = 1 in # of # seeds?")
def _(s, failed, count):
    assert failed == s.reaches[s.optimizer, s.width].count(0) > 0 and count == s.count


@kind(r"The trusted range for 1e-3 is none, in every cell")
def _(s):
    assert all(0 in own for own in s.reaches.values())


@kind(r"A fresh seed reaches as far as the least of # seeds? with probability at least #/#")
def _(s, *figures):
    assert figures == (s.count, s.count, s.count + 1)


@kind(r"# of # networks diverged")
def _(s, diverged, count):
    assert diverged == sum(own.count(math.inf) for own in s.errors.values()) and count == len(s.errors) * s.count


@kind(r"The smallest network found .* 0.1% has 2 layers of # neurons \(# adj[^.]*\. It got there in # of # tr\w+")
def _(s, width, parameters, passed, count):
    found = {optimizer: s.smallest(optimizer) or math.inf for optimizer, _ in s.errors}
    assert width == min(found.values()) and parameters == width**2 + 4 * width + 1 and count == s.count
    s.width, s.optimizer = width, min((o for o in found if found[o] == width), key=lambda o: min(s.errors[o, width]))
    assert passed == s.passed(width)


@kind(rf"The recommended one, its best try, is off by {SHARE}")
def _(s, error):
    s.error = min(s.errors[s.optimizer, s.width])
    assert is_error(share(error), s.error)


@kind(rf"No size was shown .* 0.1% often enough. The best try, with 2 layers of # neurons [^.]* off by {SHARE}")
def _(s, width, error):
    (s.optimizer, s.width), s.error = min(((c, min(own)) for c, own in s.errors.items()), key=lambda pair: pair[1])
    assert width == s.width and is_error(share(error), s.error) and not any(s.smallest(o) for o, _ in s.errors)


@kind(rf"That holds for totals computed from the solution, which itself is off by {SHARE}")
def _(s, error):
    assert share(error) == pytest.approx(s.fields * s.error, rel=0.05)


@kind(r"It was trained only for t in \[0, 1\]. Its error stays within 1e-3 for # past t = 1(?:; .* # tries.* is #)?")
def _(s, distance, count, worst):
    reaches = s.reaches[s.optimizer, s.width]
    own = reaches[s.errors[s.optimizer, s.width].index(s.error)]
    assert is_promise(distance, own) and is_promise(distance if worst is None else worst, min(reaches))
    assert count in (None, s.count)


@kind(r"It was trained only for t in \[0, 1\]. Do not use it beyond that: its error is over 1e-3 at the very edge")
def _(s):
    assert s.reaches[s.optimizer, s.width][s.errors[s.optimizer, s.width].index(s.error)] == 0


@kind(r"It was trained only for t in \[0, 1\]. How it does beyond that could not be measured")
def _(s):
    assert s.reaches is None


def drawn(seed):
    random = Random(seed)
    count, widths = random.choice([1, 3, 10]), random.sample(range(2, 40), random.randint(1, 5))
    errors, floor, blur = {}, random.uniform(-5, 0), random.choice([0.01, 0.3])
    for optimizer in random.choice([["lm"], ["adam", "lm"]]):
        level = random.uniform(-3.5, 0.5)
        for width in sorted(widths):
            own = [10 ** random.gauss(level, blur) for _ in range(count)]
            errors[optimizer, width] = [math.nan if random.random() < 0.03 else error for error in own]
            level = max(level - random.uniform(-0.4, 1.5), floor - (optimizer == "lm"))
    options = {"errors": errors, "fields": random.choice([None, None, 30]), "reference_error": 0.0}
    if random.random() < 0.2:
        options["reference_error"] = 10 ** random.uniform(-4, -2)
    if random.random() < 0.5:
        choices = random.choice([[0, 0.37, 2], [2], [0.0149, 0.999, 1.5]])
        options["reaches"] = {cell: random.choices(choices, k=count) for cell in errors}
    fitted = min([10 ** random.uniform(-3.5, -1), *(e for own in errors.values() for e in own if not math.isnan(e))])
    outcome = "met" if fitted <= TOLERANCE else random.choice(["levelled", "unfinished"])
    return options | {"fits": [(max(widths), fitted, outcome)]}


def trusts(manifest, tables):
    found = {}
    for problem, run in recommended_runs(tables).items():
        rows = tables["reach"].query("cell == @run.cell and seed == @run.seed")
        measurement = SimpleNamespace(
            status="ok",
            errors={"zero_solution": False},
            judged={manifest.metric: Judged(run["error"], math.nan, run["error_uncertainty"])},
            reach=[ReachRow(1e-3, False, far, far, False, False) for far in rows["distance"]],
        )
        cell = manifest.cells[run["cell"]]
        checkpoint = Checkpoint(manifest.problems[problem], cell.settings, *[None] * 9)
        found[problem] = trust_of(checkpoint, measurement, Measures(0, cell.region), manifest.metric, TOLERANCE)
    return found


NINE_CELLS = {("lm", width): [1e-4] for width in range(2, 11)}
RARE = [
    {"errors": {("lm", 2): [0.2] * 3, ("lm", 3): [0.038] * 3, ("lm", 5): [0.023] * 3, ("lm", 9): [0.3] * 3}},
    {"errors": {("lm", 2): [1.004e-3] * 3, ("lm", 3): [0.998e-3] * 3}},
    {"errors": {("lm", 2): [0.9] * 3}, "fits": [(2, 5e-3, "unfinished")]},
    {"errors": {("lm", 2): [1e-5] * 3}, "reference_error": 3e-4},
    {"errors": {("lm", 2): [1e-5] * 3}, "reference_error": 3e-3},
    {"errors": NINE_CELLS, "reaches": {cell: [0] for cell in NINE_CELLS}},
    {"errors": NINE_CELLS, "reaches": {cell: [cell[1] % 7 / 10] for cell in NINE_CELLS}},
]


def checked_kinds(options):
    """No figure may go unchecked."""
    manifest, tables, references = made_up(**options)
    (answer,) = overview(manifest, tables, references, trusts(manifest, tables)).answers
    for text in (*verdict(manifest, tables, references), answer):
        seeds, unread = Seeds(**options), text
        for found in sorted((m for pattern in KINDS for m in re.finditer(pattern, text)), key=lambda m: m.start()):
            figures = [float(each) if each and re.fullmatch(NUMBER, each) else each for each in found.groups()]
            KINDS[found.re.pattern](seeds, *figures)
            unread = unread.replace(found[0], "", 1)
            yield found.re.pattern
        assert not re.search(r"\d", unread), text
        if re.match(r"Width \d+ \(", text):
            assert ("next narrower" in text) == (seeds.width > seeds.widths[0])
            assert ("wider one" in text) == (seeds.width < seeds.widths[-1])
            assert ("The fields of" in text) == bool(seeds.fields)


def test_every_figure_in_a_verdict_and_a_summary_is_true():
    assert {kind for options in (*RARE, *map(drawn, range(30))) for kind in checked_kinds(options)} == {*KINDS}


@given(st.floats(1e-15, 1e3), st.sampled_from([1e-3, 0.25, 1.2345e-7]), st.floats(-1e-3, 1e-3), st.booleans())
def test_rounding_never_takes_an_error_across_the_tolerance(error, tolerance, gap, is_close):
    error = tolerance * (1 + gap) if is_close else error
    said = float(near(error, tolerance))
    assert said == pytest.approx(error, rel=0.05) and (said <= tolerance) == (error <= tolerance)
    assert share(percent(error)) == pytest.approx(error, rel=0.05)
    assert share(percent(tolerance, stated)) == pytest.approx(tolerance, rel=1e-12)


@settings(max_examples=6)
@given(st.lists(st.lists(st.floats(1.9, 2.1), min_size=3, max_size=3), min_size=3, max_size=3))
def test_an_estimate_is_the_median_of_the_most_accurate_cell(values):
    values = dict(zip((2, 4, 8), values))
    manifest, tables, _ = made_up({("lm", 2): [0.1] * 3, ("lm", 4): [1e-6] * 3, ("lm", 8): [1e-4] * 3})
    manifest.problems["p"].unknowns = {"k": None}
    table = tables["runs"].drop(columns="parameters").assign(unknown="k", std_error=0.012, confounded="")
    table["value"] = [value for own in values.values() for value in own]
    tables["estimates"] = table.assign(reaches=(table["value"] - 2).abs() < 0.08)
    references = {"p": ReferenceRecord("scipy", "", Accuracy(0, 0), estimates={"k": Estimate(2, 0.012)})}
    (text,) = on_estimates(manifest, tables, references)
    value, spread = map(float, re.search(f"k is {NUMBER} \u00b1 0.012 .* width 4.* up to {NUMBER}", text).groups())
    assert value == pytest.approx(median(values[4]), abs=5.1e-4)
    assert spread == pytest.approx(max(values[4]) - min(values[4]), rel=0.05)
    width = next((width for width, own in values.items() if all(abs(each - 2) < 0.08 for each in own)), None)
    assert (f"reaches it has width {width}," if width else "no width reaches") in text
    (answer,) = overview(manifest, tables, references, trusts(manifest, tables)).answers
    assert answer.endswith(f"The study finds k = {value:.3f} \u00b1 0.012.")


@settings(max_examples=6)
@given(st.lists(st.tuples(st.floats(1e-9, 1), st.floats(1e-6, 1)), min_size=2, max_size=6))
def test_without_a_reference_losses_and_spreads_are_the_seeds(seeds):
    manifest, tables, _ = made_up({("lm", 4): [0.1] * len(seeds)}, kind="none")
    figures = pd.DataFrame(seeds, columns=["test_loss", "spread"])
    (text,) = without_reference(manifest, tables["runs"].assign(**figures))
    losses, spreads = zip(*seeds)
    said = [*map(float, re.findall(r"\d[\d.]*(?:e-\d+)?(?<!\.)", text))]
    assert said == pytest.approx([median(losses), len(seeds), median(spreads), max(spreads)], rel=0.05)


def test_warnings_count_only_the_networks_that_fail_and_the_worst_load_is_the_shown_widths():
    manifest, tables, references = made_up({("lm", 2): [0.9, 0.8, 0.7, math.nan], ("lm", 4): [1e-5, 0.01, 0.2, 0.3]})
    manifest.problems["p"].load = {"U": ["1", "2", "3"]}
    tables["runs"] = tables["runs"].assign(
        stop_reason=["stalled", "converged"] * 3 + ["converged"] * 2,
        test_loss=[1, 1e-7, 1, 1e-9, 1e-9, 1e-9, 1e-9, 1e-8],
        overfit=[False] * 3 + [True] * 3 + [False] * 2,
        worst_load=[1, 1, 1, 1, 3, 2, 2, 1],
    )
    text = " ".join(verdict(manifest, tables, references))
    counts = {"diverged": 1, "stalled short": 2, "have a small loss": 3, "fail with a much better loss": 1}
    assert all(f"{count} of 8 networks {how}" in text for how, count in counts.items())
    assert "Width 4 comes closest" in text and "does worst at U = 2." in text


def test_the_literature_is_compared_with_the_smallest_sufficient_width():
    manifest, tables, references = made_up({("lm", 2): [0.1], ("lm", 4): [1e-4], ("lm", 8): [1e-6]})
    manifest = replace(manifest, literature=8250)
    tables["sizes"] = with_limits(manifest, sizes(manifest, tables["runs"]), tables["runs"], tables["fits"])
    assert f"is {8250 // 33} times as large as width 4." in verdict(manifest, tables, references)[0]


@pytest.mark.parametrize(
    ("misfits", "said"),
    [
        ({"misfit": [0.1, 0.2, 0.3], "misfit_over_noise": [1, 4, 9]}, ["4 times their `noise`"]),
        ({"misfit": [0.1, 0.8, 0.9]}, ["0.8 of their spread"]),
        ({"misfit": [0.9] * 3, "misfit_over_noise": [1, 1.1, 9]}, []),
    ],
)
def test_a_poor_fit_is_told_by_its_median(misfits, said):
    manifest, tables, references = made_up({("lm", 4): [1e-5] * 3})
    manifest.problems["p"].unknowns, tables["runs"] = {"k": None}, tables["runs"].assign(**misfits)
    assert re.findall(r"misses the data by (.*?)\. ", " ".join(on_estimates(manifest, tables, references))) == said


def test_the_references_quality_is_its_own_estimate():
    manifest, tables, _ = made_up({("lm", 4): [1e-5]}, reference_error=3e-7)
    text = " ".join(
        quality(manifest, ReferenceRecord("scipy", "", Accuracy(relative=2e-8, absolute=5e-6)), tables["runs"])
    )
    assert re.findall(r"\de-\d", text) == ["2e-8", "5e-6", "3e-7", "1e-3"]
