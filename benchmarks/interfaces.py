"""Each kind of problem, small and about ten times as large, or more, through Python and through the pipeline.

A network makes ten steps, so the time is that of all the rest: checks, compiling, the reference, errors and figures.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import row, seconds, table
from benchmarks.workflow import snakemake

LINE, SQUARE = {"domain": {"x": [0, 1]}, "fields": ["u"]}, {"domain": {"x": [-1, 1], "y": [-1, 1]}, "fields": ["u"]}
TORSION = {"equations": "u_xx + u_yy = -2", "conditions": "u = 0 on boundary"}
IN_PYTHON = """
import json, pinnsweep
config = json.load(open("config.yaml"))
study = config["studies"]["s"] | {"problem": config["problems"]["p"], "optimizer": config["optimizers"]["brief"]}
pinnsweep.train(**study).export("net.c")
"""


def _on_circle(count, radii):
    return (radii * np.array([f(2 * np.pi * np.arange(count) / count) for f in (np.cos, np.sin)])).T.round(6).tolist()


def _saved(folder, **columns):
    np.savetxt(folder / "data.csv", np.column_stack([*columns.values()]), "%.9g", ",", header=",".join(columns))
    return {"file": "data.csv"}


def holes(count, folder):
    shapes = {f"h{i}": {"centre": {"x": x, "y": y}, "radius": 0.04} for i, (x, y) in enumerate(_on_circle(count, 0.7))}
    return SQUARE | TORSION | {"shapes": shapes, "region": " - ".join(["box", *shapes])}, {}


def corners(count, folder):
    x, y = zip(*_on_circle(count, 0.8 + 0.1 * (np.arange(count) % 2)))
    return SQUARE | TORSION | {"shapes": {"gear": {"corners": {"x": x, "y": y}}}, "region": "gear"}, {}


def materials(count, folder):
    conductivity = "".join(f"{1 + 4 * (i % 2)} if x < {(i + 1) / count} else " for i in range(count - 1)) + "3"
    wall = {"definitions": {"k": conductivity}, "equations": "diff(k*u_x, x) = -1", "conditions": "u(0) = u(1) = 0"}
    return LINE | wall, {}


def table_rows(count, folder):
    x = np.linspace(0, 1, count)
    source = {"tables": {"f": _saved(folder, x=x, f=np.cos(7 * x**2))}}
    return LINE | source | {"equations": "u'' + u^2 = f(x)", "conditions": "u(0) = u(1) = 0"}, {}


def measurements(count, folder):
    x = np.linspace(0, 1, count)
    data = _saved(folder, x=x, u=1 / (1 + 9 * np.exp(-5 * x)) + np.random.default_rng(0).normal(0, 0.01, count))
    return LINE | {
        "unknowns": {"r": 2},
        "equations": "u' = r*u*(1 - u)",
        "conditions": "u(0) = 0.1",
        "data": [data],
    }, {}


def reference_rows(count, folder):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, count))
    harmonic = {"equations": "u_xx + u_yy = 0", "conditions": "u = exp(x)*cos(y) on boundary"}
    return SQUARE | harmonic | {"reference": _saved(folder, x=x, y=y, u=np.exp(x) * np.cos(y))}, {}


def fields(count, folder):
    names = [f"c{i}" for i in range(count)]
    chain = [f"{own}' = 5*({before} - {own}^2)" for before, own in zip(["1", *names], names)]
    return LINE | {"fields": names, "equations": chain, "conditions": [f"{name}(0) = 0" for name in names]}, {}


def integrals(count, folder):
    memory = " + ".join(f"cos({k}*x)*integral(sin({k}*x)*u, x, 0, x)" for k in range(1, count + 1))
    return LINE | {"equations": f"u' + {memory} = 1", "conditions": "u(0) = 0"}, {}


def windows(count, folder):
    swing = {"domain": {"t": [0, count]}, "fields": ["u"], "equations": "u'' + 4*u + u^3 = 0"}
    return swing | {"conditions": ["u(0) = 1", "u'(0) = 0"]}, {"windows": count}


def loads(count, folder):
    bar = {"load": {"F": {"from": 0.1, "to": 2, "steps": count}}, "energy": "u_x^2/2 + u_x^4/4 - F*u"}
    return LINE | bar | {"conditions": "u(0) = 0"}, {}


SIZES = {
    holes: (3, 30),
    corners: (6, 60),
    materials: (2, 20),
    table_rows: (20, 2000),
    measurements: (500, 50_000),
    reference_rows: (10_000, 1_000_000),
    fields: (2, 16),
    integrals: (1, 10),
    windows: (5, 50),
    loads: (5, 50),
}


def timed(kind, count):
    with tempfile.TemporaryDirectory() as name:
        problem, keys = kind(count, folder := Path(name))
        study = {"problem": "p", "width": 8, "seeds": 1, "optimizer": "brief"} | keys
        config = {"problems": {"p": problem}, "optimizers": {"brief": {"method": "lm", "steps": 10}}}
        (folder / "config.yaml").write_text(json.dumps(config | {"studies": {"s": study}}))
        options = {"cwd": folder, "check": True, "capture_output": True}
        return seconds(lambda: subprocess.run([sys.executable, "-c", IN_PYTHON], **options)), snakemake(folder)[0]


def main(names=()):
    columns = "Count of", "small", "Python, s", "pipeline, s", "large", "Python, s", "pipeline, s"
    table("From a new process to exported C, and to the report", *columns)
    for kind, counts in SIZES.items():
        if not names or kind.__name__ in names:
            row(kind.__name__.replace("_", " "), *(each for n in counts for each in (f"{n:,}", *timed(kind, n))))


if __name__ == "__main__":
    main(sys.argv[1:])
