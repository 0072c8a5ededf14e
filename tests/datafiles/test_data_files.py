import io

import numpy as np
import pandas as pd
import pytest
from helpers import HEAT, Bench, grid_of, problem_of
from scipy.io import savemat

from pinnsweep.config.yaml_file import read_yaml
from pinnsweep.datafiles import Request, read_table, text
from pinnsweep.datafiles import request as limits
from pinnsweep.datafiles.points import distinct_rows, interpolant
from pinnsweep.errors import InputError
from pinnsweep.records.reference import Accuracy
from pinnsweep.reference import build_reference
from pinnsweep.reference.data import Data

X, T = np.linspace(0, 1, 21), np.linspace(0, 2, 11)
U = np.round(np.exp(-0.1 * np.pi**2 * T) * np.sin(np.pi * X)[:, None], 6)
ROWS = np.array([(x, t, U[i, j]) for i, x in enumerate(X) for j, t in enumerate(T)])
BODY = "".join(f"{x:.2f},{t:.1f},{u:.6f}\n" for x, t, u in ROWS)
CLEAN = "x,t,u\n" + BODY
DECAY = {"domain": {"x": [0, 1]}, "fields": ["u"], "equations": ["u' = -u"], "conditions": ["u(0) = 1"]}
POSITIONS = {"x": 1, "t": 2, "u": 3}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="d.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def with_file(path, problem=HEAT, **options):
    return problem | {"exact": {}, "reference": {"file": str(path)} | options}


def read(path, problem=HEAT, **options):
    return build_reference(problem_of(with_file(path, problem, **options)))[1]


def check(path, problem):
    parsed = problem_of(with_file(path, problem))
    Data.check(parsed, [parsed.domain])


def columns_of(path, coordinates, values, columns=(), **options):
    request = Request(tuple(coordinates), tuple(values), tuple(dict(columns).items()), **options)
    return {name: column.tolist() for name, column in read_table(path, request).columns.items()}


def assert_clean(reference):
    points, values = reference.own_points()
    np.testing.assert_allclose(np.column_stack([points, values[0]]), ROWS, atol=1e-12)


def savetxt(rows=ROWS, **options):
    np.savetxt(result := io.StringIO(), rows, **options)
    return result.getvalue()


def comsol(headings, rows, separator=""):
    lines = [
        separator.join(str(cell).ljust(0 if separator else 14) + ("" if separator else " ") for cell in row).rstrip()
        for row in [headings, *rows]
    ]
    preamble = "% Model:   rod.mph\n% Nodes:   21\n% Description:   因变量 u, x and t\n% Length unit:   m\n% "
    return (preamble + "\n".join(lines) + "\n").replace("\n", "\r\n")


PER_TIME = [f"u (K) @ t={t:g}" for t in T]
SWEEP = comsol(["X", *(f"{each}, k={k}" for k in (1, 2) for each in PER_TIME)], np.column_stack([X, 2 * U, U]))
SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "decimal commas in quotes": "".join('"' + '","'.join(row.split(",")) + '"\n' for row in CLEAN.split()).replace(
        ".", ","
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "commas and spaces": CLEAN.replace(",", ", "),
    "tabs and notes": "Run 3\nnote\tx\tt\tu\n" + ("run 3," + BODY.replace("\n", "\n,")).replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "units": '"X (m)", T [s] , U\n' + BODY,
    "units and spaces": "x (m)  t (s)  q (W)  u (K)\n" + savetxt(np.insert(ROWS, 2, 7, axis=1)),
    "units and single spaces": "x (m) t [s] u (W/(m K))\n" + savetxt(),
    "title": "Heat in a rod: u against x and t,,\nRun,3,\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title of the names": "# u t x\n" + CLEAN,
    "title of numbers": "21,11,1\n" + CLEAN,
    "units row": "x,t,u\nm,1/s,K\n# 2 runs, 3 days\n" + BODY + "# end, of, the, data\n",
    "repeated header": CLEAN + CLEAN,
    "extra column": CLEAN.replace("\n", ',"a note,\non two lines"\n').replace('"a note,\non two lines"', "note", 1),
    "row labels": "run," + CLEAN.replace("\n", "\n#1,").removesuffix("#1,"),
    "empty columns": ",," + CLEAN.replace("\n", ",\n,,"),
    "reversed": "x,t,u\n" + "\n".join(BODY.split()[::-1]),
    "savetxt": savetxt(header="x t u"),
    "savetxt with commas": savetxt(header="x,t,u", delimiter=","),
    "savetxt with commas in the header": savetxt(header="x, t, u"),
    "savetxt with commas in the rows": savetxt(header="x t u", delimiter=","),
    "pandas": pd.DataFrame(ROWS, columns=["X", "T", "U"]).to_csv(),
    "pandas with spaces": pd.DataFrame(ROWS, columns=["x", "t", "u"]).to_string(),
    "quoted comment mark": '"% x","t","u"\n' + BODY,
    "comsol": comsol(["x", "t", "u @ Re=100", "v @ Re=100"], np.column_stack([ROWS, ROWS[:, 0]])),
    "comsol per time": comsol(["X", *PER_TIME], np.column_stack([X, U])),
    "comsol per time as csv": comsol(["X", *PER_TIME], np.column_stack([X, U]), ","),
    "comsol per place": comsol(["t", *(f"u @ x={x:g}, Re=1" for x in X)], np.column_stack([T, U.T])),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(saved, form):
    assert_clean(read(saved(SAVED[form])))


@pytest.mark.parametrize("form", ["decimal commas", "extra column", "repeated header", "comsol per time"])
def test_the_blocks_leave_no_seam(saved, form, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1001)
    assert_clean(read(saved(SAVED[form])))
    with pytest.raises(InputError, match="line 233: u is empty"):
        read(saved(CLEAN + "1,2,\n"))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (savetxt(), POSITIONS),
        (savetxt(ROWS[:, ::-1], delimiter=","), {"x": 2, "t": 1, "u": 0}),
        ("Run 3\nplace moment rod temperature\n" + savetxt(), POSITIONS),
        (pd.DataFrame(ROWS).to_csv(index=False), POSITIONS),
        (pd.DataFrame(ROWS).to_csv(), {"x": 0, "t": 1, "u": 2}),
        ("x,time,T\n" + BODY, {"t": "time", "u": 3}),
        ("x,T (s),T (K)\n" + BODY, {"t": "T (s)", "u": "T (K)"}),
        ("x  time step  rod temperature\n" + savetxt(), {"t": "time step", "u": "rod temperature"}),
        (SWEEP, {"u": "u @ k=2"}),
        (SAVED["comsol per time"].replace("t=", "time="), {"t": "time"}),
    ],
    ids=range(10),
)
def test_columns_by_heading_or_position(saved, content, columns):
    assert_clean(read(saved(content), columns=columns))


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("x,t,v\n" + BODY, {}, "no column is headed 'u'"),
        ("x,t,u,u\n" + BODY.replace("\n", ",1\n"), {}, "rename all but one"),
        (CLEAN.replace("0.156434", "n/a"), {}, "line 13: u is 'n/a'"),
        (CLEAN.replace("0.00,0.0", "#N/A,0.0"), {}, "line 2: x is '#N/A'"),
        (CLEAN.replace("0.156434", '"0.156434', 1), {}, "line 13 opens a quote"),
        (CLEAN.replace(".", ","), {}, "more cells than the header"),
        ("x;t;u\n0;0;1,234\n1;2;5", {}, "line 2: the comma in '1,234' may mark thousands or decimals"),
        ("x;t;u\n0,5;0;1.234\n1;2;5", {}, "line 2: the point in '1.234' may mark thousands or decimals"),
        ("x;t;u\n0,5;0;1.234,5\n1;2;5", {}, "may mark thousands or decimals"),
        ("x t u q\n0 0 1 5\n0 1 5\n1 2 3 5", {}, "line 3 lacks a cell"),
        ("x t my own u\n" + savetxt(), {}, "5 headings over rows of 3"),
        ("x,t,u\n", {}, "no rows"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        (savetxt(), {}, "columns: {x: 1, t: 2, u: 3}"),
        (savetxt(), {"x": 0, "t": 1, "u": 3}, "3 columns, counted from 0"),
        (BODY.replace("0.000000", "n/a", 1), POSITIONS, "line 1: u is 'n/a'"),
        ("0,1,2\n0.1,0.2,0.3\n", POSITIONS, "may number the columns or hold values"),
        (CLEAN, {"u": "x"}, "x and u would both be read from 'x'"),
        (SWEEP, {}, 'columns: {u: "u @ k=1"}'),
        (CLEAN[: len(CLEAN) // 2].rpartition("\n")[0], {}, "does not cover the domain: x runs from 0 to 0.5"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_or_ambiguous_table_is_refused_with_the_cause(saved, content, columns, expected):
    with pytest.raises(InputError) as refusal:
        read(saved(content), columns=columns)
    assert expected in str(refusal.value)


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("time,T,u", "u"),
        ("Zeit,T,U", "u"),
        ("s,T (K),U", "u"),
        ("time,T,u", "T"),
        ("t,T (s),u", "T (K)"),
        ("t,V,speed", "v"),
    ],
)
def test_case_is_not_overlooked_where_it_may_have_meaning(saved, header, value):
    with pytest.raises(InputError, match="`columns: "):
        columns_of(saved(header + "\n1,2,3\n4,5,6\n"), "t", [value])


def test_names_that_differ_only_in_case(saved):
    assert columns_of(saved("T,t\n1,2\n"), "t", "T") == {"t": [2], "T": [1]}
    assert columns_of(saved("T (s),T (K)\n1,2\n"), "t", "T", {"t": "T (s)"}) == {"t": [1], "T": [2]}


def test_one_pick_of_a_parameter_holds_for_every_value(saved):
    path = saved(comsol(["x", "u @ Re=1", "v @ Re=1", "u @ Re=100", "v @ Re=100"], [[5, 1, 2, 3, 4]]))
    assert columns_of(path, "x", "uv", {"u": "u @ Re=1e2"}) == {"x": [5], "u": [3], "v": [4]}


def test_a_first_row_of_0_and_1_may_be_values(saved):
    assert columns_of(saved("0 1\n0.5 0.6\n1 0.4\n"), "x", "u", {"x": "1", "u": "2"})["u"] == [1, 0.6, 0.4]


def test_optional_names_and_gaps(saved):
    found = columns_of(saved("t,S\n1,5\n2,\n3,n/a\n"), "xt", "SI", optional=frozenset("xSI"), gaps=True)
    np.testing.assert_equal(found, {"t": [1, 2, 3], "S": [5, np.nan, np.nan]})


@pytest.mark.parametrize("seed", range(20))
def test_any_numbers_come_back_exactly(saved, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(9, 3)) * 10.0 ** random.integers(-12, 12, 3), columns=list("xuq"))
    separator = str(random.choice(list(",;\t| ")))
    content = frame[random.permutation(frame.columns)].to_csv(
        sep=separator,
        decimal=str(random.choice(list(".,"))),
        index=separator != " " and random.random() < 0.5,
        float_format=random.choice([None, "%.40f", "%.18e"]),
        lineterminator=str(random.choice(["\n", "\r\n", "\r"])),
    )
    assert columns_of(saved(content), "x", "u") == frame[["x", "u"]].to_dict("list")


def test_the_limit_counts_points_not_lines(saved, monkeypatch):
    assert len(savetxt(-np.ones((1, 3)))) * limits.MAX_POINTS < limits.MAX_BYTES
    monkeypatch.setattr(limits, "MAX_POINTS", len(ROWS))
    assert_clean(read(saved(SAVED["title"])))
    with pytest.raises(InputError, match="more than 231 points"):
        read(saved(CLEAN + "1,2,3"))


def test_a_file_is_read_once_until_it_changes(saved):
    path = saved(CLEAN)
    assert read(path).own_points()[1] is read(path, error=0.1).own_points()[1]
    assert read(saved(CLEAN.replace("0.156434", "9.156434"))).own_points()[1].max() == 9.156434


def test_a_config_may_have_no_break_spaces(saved):
    assert read_yaml(saved("exact:\n\u00a0\u00a0u:\u00a0x\n", "c.yaml")) == {"exact": {"u": "x"}}


def test_arrays(tmp_path):
    savemat(tmp_path / "raissi.mat", {"x": X[:, None], "t": T[:, None], "usol": U, "nu": 0.1, "about": {"a": 1}})
    np.savez(tmp_path / "transposed.npz", x=X, time=T, u=U.T, settings={"a": 1})
    np.savez(tmp_path / "scattered.npz", **dict(zip("XTU", ROWS.T)))
    assert_clean(read(tmp_path / "raissi.mat"))
    assert_clean(read(tmp_path / "transposed.npz", columns={"t": "time"}))
    assert_clean(read(tmp_path / "scattered.npz"))


@pytest.mark.parametrize(
    ("arrays", "columns", "expected"),
    [
        ({"t": T, "usol": U}, {"u": "pressure"}, "no array is named 'pressure'"),
        ({"t": T, "u": U.astype(object)}, {}, "'u' must hold finite real numbers"),
        ({"t": T, "u": U * 1e-15j}, {}, "'u' must hold finite real numbers"),
        ({"time": T, "T": T, "u": U}, {}, "columns: {t: time}"),
    ],
)
def test_wrong_arrays_are_refused(tmp_path, arrays, columns, expected):
    np.savez(tmp_path / "d.npz", x=X, **arrays)
    with pytest.raises(InputError, match=expected):
        read(tmp_path / "d.npz", columns=columns)


def test_a_square_grid_needs_its_order_stated(tmp_path):
    np.savez(tmp_path / "d.npz", x=X[::2], t=T, u=U[::2].T)
    with pytest.raises(InputError, match="could run either way"):
        read(tmp_path / "d.npz")
    np.testing.assert_allclose(read(tmp_path / "d.npz", axes=["t", "x"]).own_points()[1][0], U[::2].ravel())


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 0xFF]) + content[place + 1 :]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_is_refused_or_unharmed(saved, save):
    save(whole := io.BytesIO(), x=X, t=T, u=U)
    content, request = whole.getvalue(), Request(("x", "t"), ("u",))
    for place in np.random.default_rng(0).permutation(len(content))[:100]:
        for name, damaged in ("cut", content[:place]), ("flipped", flipped(content, place)):
            try:
                table = read_table(saved(damaged, f"{name}{place}.npz"), request)
            except InputError:
                continue
            assert np.array_equal(table.columns["u"], U.ravel())


@pytest.mark.parametrize(("compressed", "place"), [(True, 150), (False, 177)], ids=["zlib", "unknown type of number"])
def test_a_damaged_mat_is_refused(saved, compressed, place):
    savemat(whole := io.BytesIO(), {"x": X, "t": T, "u": U}, do_compression=compressed)
    with pytest.raises(InputError, match=r"not a readable \.mat file: it is damaged"):
        read(saved(flipped(whole.getvalue(), place), "d.mat"))


def test_bad_files_are_refused_before_training(saved, tmp_path):
    for path, expected in (
        (saved(CLEAN.replace(",0.0,", ",0.0,-")), r"contradicts conditions\[0\]"),
        (saved("text", "d.npz"), "not a readable .npz"),
        (tmp_path / "missing.csv", "cannot be read"),
    ):
        with pytest.raises(InputError, match=rf"problems\.own\.reference\.file.*{expected}"):
            grid_of(with_file(path))


def decay_to(end, rows):
    x = np.linspace(0, end, rows)
    return savetxt(np.column_stack([x, np.exp(-x)]), header="x u")


@pytest.mark.parametrize(("end", "rows"), [(1000, 2001), (1500, 20001), (100, 2001), (60, 2001), (10, 21), (1e-3, 99)])
def test_other_units_are_refused_with_both_ranges(saved, end, rows):
    with pytest.raises(InputError, match=f"x runs from 0 to {end:g} in the file, and from 0 to 1 in the domain"):
        read(saved(decay_to(end, rows)), DECAY)


@pytest.mark.parametrize(("end", "rows", "inside"), [(2, 11, 6), (10, 201, 21), (50, 2001, 41)])
def test_a_file_may_cover_more_than_the_domain(saved, end, rows, inside):
    assert len(read(saved(decay_to(end, rows)), DECAY).own_points()[0]) == inside


def test_a_files_error_is_what_the_config_says(saved):
    path = saved("x,u\n" + "".join(f"{x},200\n" for x in X))
    assert read(path, DECAY).accuracy == Accuracy(relative=0, absolute=0)
    assert read(path, DECAY, error=0.01).accuracy == Accuracy(relative=0.01, absolute=2)
    check(path, DECAY | {"conditions": ["u(0) = 200"]})
    with pytest.raises(InputError, match="by 199"):
        check(path, DECAY)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9)])
@pytest.mark.parametrize("patch", ["(0.49 < x/L < 0.51)", "(0.45 <= x/L <= 0.55)", "(1e-9 if x/L < 0.4 else 0)"])
def test_conditions_are_judged_where_they_apply_in_any_units(saved, scale, offset, patch):
    x, t = ROWS.T[:2]
    u = np.where((x < 0.41) | (np.abs(x - 0.5) < 0.01), 1.0, 0.0)
    path = saved(savetxt(np.column_stack([x * scale, t, u * scale + offset]), header="x t u"))
    problem = HEAT | {"domain": {"x": [0, "L"], "t": [0, 2]}, "constants": {"kappa": 1, "L": scale, "u0": offset}}
    check(path, problem | {"conditions": [f"{patch}*(u(x, 2) - u0 - L) = 0"]})
    with pytest.raises(InputError, match="contradicts"):
        check(path, problem | {"conditions": [f"{patch}*(u(x, 2) - u0 - L/2) = 0"]})


def test_distinct_rows_are_numpys():
    for seed in range(10):
        rows = np.random.default_rng(seed).integers(0, 2 + seed**3, (3, 50)) / 7
        assert np.array_equal(rows[:, distinct_rows(rows)], np.unique(rows, axis=1))


@pytest.mark.parametrize("kind", ["grid", "scattered", "few scattered", "mesh at many times"])
def test_interpolation_in_any_units(kind):
    random, axis = np.random.default_rng(0), np.linspace(0, 1, 12)
    points = {
        "grid": [(x, y, t) for x in axis for y in axis for t in axis],
        "scattered": random.random((2000, 3)),
        "few scattered": random.random((300, 3)),
        "mesh at many times": [(*place, t) for place in random.random((100, 2)) for t in np.linspace(0, 1, 500)],
    }[kind]
    points, at, units = np.unique(points, axis=0), random.uniform(0.2, 0.8, (50, 3)), [1e-6, 1, 1e6]
    values = 1e-9 * np.sin(points.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(interpolant(points * units, values)(at * units)[:, 0], 1e-9 * np.sin(at.sum(1)), 5e-3)


def test_errors_are_taken_at_the_files_points_and_no_finer_than_its_error(saved):
    path = saved(CLEAN.replace("0.156434", "0.256434", 1))
    study = {"width": 6, "points": 200, "optimizer": "lm", "train_on": {"t": [0, 1]}, "epsilons": [1e-2, 1e-8]}
    (measured,) = Bench(with_file(path, error=1e-6)).measured(**study)
    assert measured["run"]["max_error"] == pytest.approx(0.1, abs=1e-4)
    assert measured["reach"][0]["distance"] > 0.1 and np.isnan(measured["reach"][1]["reach"])
