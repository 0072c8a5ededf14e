import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest
from helpers import DECAY

from pinnsweep.report.mathml import typeset

NASTY = '=<img src=x onerror="document.title=1">$a^$'
PROBE = """<pre id="out"></pre>
<script>function probe() {{
  const doc = page.contentDocument, table = [...doc.querySelectorAll("table")][1];
  const header = [...table.querySelectorAll("th")].find(th => th.textContent === "parameters");
  const sorted = () => (header.firstChild.click(),
    [...table.tBodies[0].rows].map(r => +r.cells[header.cellIndex].textContent));
  out.textContent = JSON.stringify({{
    title: doc.title, first: doc.querySelector(".verdict").innerText, sorts: [sorted(), sorted()],
    overflow: doc.documentElement.scrollWidth - doc.documentElement.clientWidth,
    math: doc.querySelector("math").getBoundingClientRect().height,
    sources: [...doc.querySelectorAll("[src], link")].map(e => (e.src || e.href).slice(0, 5)),
  }});
}}</script>
<iframe id="page" src="results/report.html" width="{width}" height="800" onload="probe()"></iframe>"""


def test_formulas_keep_their_brackets():
    def letters(text):
        return re.sub("<[^>]*>", "", typeset(text))

    assert letters("a - (b - c) = (a + b)*(-c)^2") == "a\u2212(b\u2212c)=(a+b)\u22c5(\u2212c)2"
    assert letters("lambda*u'' < 1") == "\u03bb\u22c5u\u2032\u2032&lt;1"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_in_a_browser(project):
    study = {"problem": "decay", "width": [10, 2, 3], "seeds": 2, "optimizer": [NASTY, "lm"], "sampler": "grid"}
    project.write(
        {
            "problems": {"decay": DECAY},
            "optimizers": {NASTY: {"method": "adam", "steps": 5}},
            "studies": {"my study": study},
        }
    )
    project.run()
    assert project.table("my study")["optimizer"][0] == "'" + NASTY
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"]
    flags += [f"--user-data-dir={project.folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    for width in (1280, 375):
        (project.folder / "probe.html").write_text(PROBE.format(width=width))
        dom = subprocess.run(
            ["chromium", *flags, (project.folder / "probe.html").as_uri()],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        ).stdout
        found = json.loads(unescape(re.search(r'<pre id="out">(.*?)</pre>', dom, re.S)[1]))
        assert found["title"] == "pinnsweep report" and NASTY in found["first"] and "meets 1e-3" in found["first"]
        assert found["sorts"] == [[13, 13, 22, 22, 141, 141], [141, 141, 22, 22, 13, 13]]
        assert found["overflow"] == 0 and found["math"] > 0
        assert set(found["sources"]) == {"data:"} and len(found["sources"]) > 3
