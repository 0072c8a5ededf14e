import base64
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import warnings
from html import unescape
from urllib.parse import unquote

import matplotlib as mpl
import numpy as np
import pytest
from helpers import csv
from in_process import Folder
from PIL import Image

from pinnsweep.checkpoint.store import read_checkpoint
from pinnsweep.cli import main
from pinnsweep.figures.fields import draw_fields
from pinnsweep.figures.reach import distances
from pinnsweep.figures.size import error_against_size
from pinnsweep.figures.study import Study
from pinnsweep.figures.style import style
from pinnsweep.records.codec import read_record
from pinnsweep.records.figure import SavedFigures
from pinnsweep.records.summary import Summary
from pinnsweep.report.notebook import model_html, results_html
from pinnsweep.report.terms import Glossary
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table

NASTY = '=<img src=x onerror="document.title=1">$a^$'
SUM = " + ".join(f"sin({n}*lambda)/{n}" for n in range(1, 13))
DECAY = {
    "domain": {"lambda": [0, 6]},
    "fields": ["y"],
    "definitions": {"long": f"2*({SUM})/(1 + lambda)"},
    "equations": ["y' = -y"],
    "conditions": ["y(0) = 1"],
    "exact": "exp(-lambda)",
}
HOLED = {
    "domain": {"x": [0, 1], "\u00b5": [0, 1]},
    "shapes": {"hole": {"centre": {"x": 0.3, "\u00b5": 0.3}, "radius": 0.22}},
    "region": "box - hole",
    "fields": ["u"],
    "unknowns": {"c": 1},
    "equations": ["u = c*x"],
    "data": [{"file": "u.csv"}],
    "reference": "none",
}
SMALL = {"depth": 1, "points": 32, "fit_effort": 0}
CONFIG = {
    "problems": {"decay": DECAY, "holed": HOLED},
    "optimizers": {NASTY: {"method": "adam", "steps": 5}, "newton": {"method": "lm", "steps": 40}},
    "studies": {
        "2 my study": SMALL
        | {"problem": "decay", "width": [10, 1, 3], "seeds": 2, "optimizer": [NASTY, "newton"], "sampler": "grid"}
        | {"train_on": {"lambda": [0, 1]}, "epsilons": [1e-5]},
        "hole": SMALL | {"problem": "holed", "width": 2, "seeds": 1, "optimizer": NASTY},
    },
}
STUDY = "2 my study"
PROBE = """<pre id="out"></pre>
<script>function measured(frame) {
  const doc = frame.contentDocument, all = selector => [...doc.querySelectorAll(selector)], table = all("table")[1];
  if (frame.id === "paper") {
    frame.contentWindow.dispatchEvent(new Event("beforeprint"));
    [...doc.styleSheets[0].cssRules].find(rule => rule.conditionText === "print").media.mediaText = "all";
  }
  const header = [...table.querySelectorAll("th")].find(th => th.textContent === "parameters");
  const sorted = () => (header.firstChild.click(),
    [...table.tBodies[0].rows].map(r => +r.cells[header.cellIndex].textContent));
  const width = doc.documentElement.clientWidth;
  const cut = selector => all(selector).filter(e => e.getBoundingClientRect().right > width + 0.5).length;
  return [frame.id, {
    title: doc.title, verdict: all(".verdict")[0].innerText, sorts: [sorted(), sorted()],
    overflow: doc.documentElement.scrollWidth - width, cutFormulas: cut("math"), cutTables: cut("table"),
    folded: all("details:not([open])").length, math: all("math")[0].getBoundingClientRect().height,
    scale: Math.min(...all("img").map(e => e.getBoundingClientRect().width / e.getAttribute("width"))),
    sources: all("[src], link").map(e => (e.src || e.href).slice(0, 5)),
  }];
}
onload = () => out.textContent = JSON.stringify(Object.fromEntries([desk, phone, paper].map(measured)));
</script>"""


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("report"))
    csv(folder.folder / "u.csv", x=[0.7, 0.8, 0.9], u=[1.4123, 1.6, 1.8], **{"\u00b5": 0.5})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("signal.signal", lambda *_: None)
        folder.report(CONFIG)
    return folder.folder


@pytest.fixture
def page(reported, monkeypatch):
    monkeypatch.chdir(reported)
    return STORE.report.read_text()


def words(html):
    return unescape(re.sub(r"<[^>]*>", " ", html))


def test_the_snippets_run_as_pasted(page, capsys):
    snippets, commands = (re.findall(f'<pre class="{kind}">(.*?)</pre>', page, re.S) for kind in ("python", "shell"))
    with warnings.catch_warnings(action="error"):  # Such as one for a point in the hole.
        for snippet in snippets:
            exec(unescape(snippet), {})
    decayed, in_the_region = map(float, capsys.readouterr().out.split())
    assert decayed == pytest.approx(np.exp(-0.3), rel=1e-3) and np.isfinite(in_the_region)
    for command in commands:
        program, *arguments = shlex.split(unescape(command))
        assert program == "pinnsweep" and main(arguments) == 0
    assert "void net_2_my_study(" in (STORE.root.parent / "net_2_my_study.c").read_text()


def test_each_link_leads_to_a_file_and_the_data_are_on_the_page(page):
    links = {unquote(link) for link in re.findall(r'<a href="([^#"]+)"', page)}
    assert all((STORE.root / link).is_file() for link in links) and f"studies/{STUDY}/tables.tex" in links
    assert "<td>1.4123</td>" in page and r"\$a\textasciicircum{}\$" in STORE.latex(STUDY).read_text()


def test_a_term_is_defined_before_the_next_heading_and_none_is_in_a_summary(page):
    blocks = re.split(r"<h[23]|<figure|<details(?!><summary>Values)", page.partition("<body")[2])
    summaries = words(" ".join(re.findall(r'<div class="plain">(.*?)</div>', page, re.S)))
    for term in ("g_l", "G_l", "censored", "parameter", "seed", "width", "\u03b5", "cell", "region", "loss"):
        first = next(block for block in blocks if re.search(rf"\b{term}s?\b", words(block)))
        assert f"<dfn>{term}" in first and term not in summaries, term


def test_a_folded_definition_does_not_count_as_read_and_meanings_are_explained_too():
    glossary = Glossary()
    names = [
        [term.name for term in glossary.new_in("<th>plateau</th><th>x</th>", folded)]
        for folded in (True, True, False, False, True)
    ]
    assert {"plateau", "width", "error"} < {*names[0]} and names == [names[0], [], names[0], [], []]


@pytest.mark.parametrize("study", CONFIG["studies"])
def test_the_tiles_hold_all_of_each_figure_once(page, study):
    embedded = [Image.open(io.BytesIO(base64.b64decode(each))).size for each in re.findall(r'base64,(.*?)"', page)]
    for figure in read_record(STORE.figure_index(study), SavedFigures).figures:
        ink = np.array(Image.open(STORE.figures(study) / f"{figure.name}.png").convert("L")) < 200
        cover = np.zeros(ink.shape, int)
        for left, top, right, bottom in (tile for row in figure.rows for tile in row):
            cover[top:bottom, left:right] += 1
            assert (right - left, bottom - top) in embedded
        assert ink.any() and (cover[ink] == 1).all(), figure.name


def test_the_figures_mark_what_the_verdict_says(page):
    summary = read_record(STORE.summary(STUDY), Summary)
    tables = {name: read_table(STORE.table(STUDY, name)) for name in ("runs", "fits", "reach", "generalization")}
    study, (chosen,) = Study(summary, tables, "decay"), summary.recommended
    with style():
        ((bars,),) = (drawn.figure.axes for drawn in distances(study))
        (sizes,) = (drawn.figure.axes[0] for drawn in error_against_size(study))
    said = re.findall(r"For (width \d+, newton): within 1e-5 (up to|at least) (\S+) past", " ".join(summary.verdict))
    lengths = {text.get_text(): bar.get_width() for text, bar in zip(bars.texts, bars.patches)}
    assert len(said) >= 2
    for cell, bound, distance in said:
        assert 0.9 < float(distance) / lengths[f"{cell}: {bound} {distance}"] <= 1
    marks = {line.get_label(): line.get_xydata() for line in sizes.lines}
    assert marks["recommended:\nwidth 3"].tolist() == [[10, chosen.trust["error"]]]
    assert (marks["tolerance 1e-3"][:, 1] == 1e-3).all()

    network = read_checkpoint(chosen.path).solution
    values, errors = draw_fields(network, study.training(chosen.cell), study.reference, trust=chosen.trust).axes
    assert mpl.rcParams["axes.spines.top"] and not values.spines["top"].get_visible()
    x, y = values.lines[0].get_data()
    edge = errors.patches[-1].get_bbox().x1
    assert errors.lines[0].get_ydata() == pytest.approx(abs(y - np.exp(-x)), abs=1e-12)
    assert np.interp(edge, x, abs(y - np.exp(-x))) == pytest.approx(1e-5, rel=0.02)


def test_a_notebook_gets_the_same_words_as_text(page):
    summary = read_record(STORE.summary(STUDY), Summary)
    results, model = results_html([summary]), model_html(read_checkpoint(STORE.recommended(STUDY)))
    assert "<img" not in results and NASTY in unescape(results) and summary.overview.answers[0][:40] in results
    assert "past lambda = 1" in model and "meets the tolerance of 1e-3" in model and "<math>" in model
    found = read_checkpoint(STORE.recommended("hole"))
    said = re.search(r"estimate of c +(\S+)", words(model_html(found)))[1]
    assert float(said) == pytest.approx(found.estimates["c"].value, abs=found.estimates["c"].std_error)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_on_a_desk_on_a_phone_and_on_paper(page, reported):
    assert read_table(STORE.table(STUDY, "runs"))["optimizer"][0] == NASTY
    widths = {"desk": 1400, "phone": 390, "paper": 680}
    frames = [f'<iframe id="{name}" src="{STORE.report}" width="{width}"></iframe>' for name, width in widths.items()]
    (reported / "probe.html").write_text("".join([*frames, PROBE]))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--hide-scrollbars"]
    flags += [f"--user-data-dir={reported / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom"]
    command = ["chromium", *flags, (reported / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    views = json.loads(unescape(re.search(r'<pre id="out">(.*?)</pre>', dom, re.S)[1]))
    for found in views.values():
        assert found["title"] == "pinnsweep report" and NASTY in found["verdict"] and "meets 1e-3" in found["verdict"]
        assert found["sorts"] == [[4, 4, 10, 10, 31, 31], [31, 31, 10, 10, 4, 4]]
        assert found["overflow"] == found["cutFormulas"] == 0 and found["math"] > 0
        assert set(found["sources"]) == {"data:"} and len(found["sources"]) > 3
    assert views["phone"]["scale"] > 0.9
    assert views["paper"]["cutTables"] == views["paper"]["folded"] == 0
