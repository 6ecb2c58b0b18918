"""Files of cases as people save them, through the commands."""

import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import bnet
from bnet.cases.io import delimited, sheet

MODEL = """
nodes:
  T: {table: {a: 1/2, b: 1/2}}
  Région: {states: [NA, None, TRUE], parents: [T], table: {a: [0.5, 0.3, 0.2], b: [0.1, 0.1, 0.8]}}
  Ok: {states: [yes, no], parents: [T], table: {a: {yes: 0.9}, b: {yes: 0.3}}}
  Size: {range: {edges: [0, 1.5, 2000]}, parents: [T], table: {a: [0.2, 0.8], b: [0.6, 0.4]}}
"""
ROWS = [
    ["id", "Région", "Ok", "Size"],
    ["007", "NA", "yes", "1.25"],
    ["008", "None", "NA", "1.5"],
    ["009", "TRUE", "?", ""],
    ["010", "", "no", "1200"],
]
EXPECTED = [5 / 6, 6 / 7, 1 / 5, 2 / 9]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def predict(cli):
    Path("m.yaml").write_text(MODEL, encoding="utf-8")

    def run(name, data=None, *options):
        if data is not None:
            Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
        return cli("predict", "m.yaml", name, "T", *options)

    return run


def assert_scored(ran):
    assert ran.code == 0, ran.err
    header, *rows = csv.reader(io.StringIO(ran.out))
    assert header[-2:] == ["P(T=a)", "P(T=b)"]
    assert [row[0].strip() for row in rows] == ["007", "008", "009", "010"]
    assert [float(row[-2]) for row in rows] == pytest.approx(EXPECTED)


VARIANTS = {
    "clean.csv": CLEAN,
    "tabs.TSV": CLEAN.replace(",", "\t"),
    "european.csv": (
        "sep=;\r\n" + EUROPEAN.replace("1200", "1.200,0").replace("\n", "\r\n")
    ).encode("cp1252"),
    "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "title.csv": "\ufeffCases, May,,\n,,,\n\n" + CLEAN.replace("\n009", "\n,,,\n\n009") + ",,,\n",
    "sloppy.csv": CLEAN.replace("Ok", "OK")
    .replace("no", "No")
    .replace(",", " , ")
    .replace("\n", "\r"),
    "excel.csv": CLEAN.replace("yes", "TRUE").replace(",no", ",FALSE").replace("1200", '"1,200"'),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_text_files(predict, name, monkeypatch):
    monkeypatch.setattr(sheet, "BLOCK_FIELDS", 16 if name == "excel.csv" else 8)
    assert_scored(predict(name, VARIANTS[name]))


def test_own_columns_are_unchanged_and_the_used_ones_named(predict):
    ran = predict("c.csv", CLEAN)
    assert [row[:4] for row in csv.reader(io.StringIO(ran.out))] == ROWS
    assert ran.err.startswith(
        "Using the columns 'Région', 'Ok', 'Size'\nNot using the columns 'id'\n"
    )
    assert json.loads(predict("c.csv", None, "--json").out)[0]["P(T=a)"] == pytest.approx(5 / 6)


def test_an_encoding_that_shows_only_far_down(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_SAMPLE", 16)
    (tmp_path / "c.csv").write_bytes(("a,b\n" + "x,y\n" * 50 + "x,é\n").encode("cp1252"))
    assert bnet.read_cases(tmp_path / "c.csv")["b"].iloc[-1] == "é"


def test_workbooks(predict):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (
        ["A title"],
        [],
        ROWS[0],
        [7, "NA", True, 1.25],
        ROWS[2],
        ["009", True, "?"],
        ROWS[4],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save("c.xlsx")
    assert_scored(predict("c.xlsx"))
    book.copy_worksheet(sheet)
    book.save("c.xlsx")
    assert "--sheet" in predict("c.xlsx").err
    assert_scored(predict("c.xlsx", None, "--sheet", "Data"))


def test_parquet(predict):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.assign(Ok=[True, None, None, False], Size=[1.25, 1.5, None, 1200]).to_parquet("c.parquet")
    assert_scored(predict("c.parquet"))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (
            "c.csv",
            "Title\n" + CLEAN.replace(",no", ",noo"),
            "c.csv: row 6, column 'Ok': unknown state 'noo' of 'Ok'. Did you mean 'no'?",
        ),
        ("c.csv", CLEAN.replace("1.25", "1,25"), "row 2 has 5 cells"),
        ("c.csv", "Size;Ok\n1.200;no\n", "decimals or for thousands"),
        ("c.csv", CLEAN.replace("None", '"None'), "quotation mark"),
        ("c.csv", CLEAN.replace("Size", "Sise"), "looks like 'Size'"),
        ("c.csv", "\n,,\n", "empty"),
        ("c.csv", b"\x00\x01\x02", "known encoding"),
        ("c.xlsx", CLEAN, "cannot read"),
        ("c.parquet", CLEAN, "cannot read"),
        ("c.xls", CLEAN, "cannot read"),
        ("c.xlsz", CLEAN, "Did you mean 'xls'"),
        ("none.csv", None, "No such file"),
    ],
)
def test_mistakes_leave_the_old_output_whole(predict, name, data, message):
    for out in map(Path, ("out.csv", "out.xlsx", "out.parquet")):
        out.write_text("old")
        ran = predict(name, data, "-o", out)
        assert (ran.code, out.read_text()) == (2, "old")
        assert message in ran.err


def test_bad_rows_can_be_left_blank(predict):
    ran = predict("c.csv", CLEAN.replace(",no", ",noo"), "--coerce")
    assert ran.out.splitlines()[-1] == "010,,noo,1200,,"
    assert ran.err.endswith(": 1\n")


def test_users_text_never_becomes_a_formula(predict):
    texts = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "-1.5", "-"]
    data = "=id,Ok\n" + "".join(f"{text},yes\n" for text in texts)
    cells = [row[0] for row in csv.reader(io.StringIO(predict("c.csv", data).out))]
    assert cells == ["'=id", *(f"'{text}" for text in texts[:5]), "-1.5", "-"]
    predict("c.csv", None, "-o", "out.xlsx")
    column = openpyxl.load_workbook("out.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=id", *texts[:5], -1.5, "-"]
    assert "f" not in {cell.data_type for cell in column}


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "xlsx", "parquet"])
def test_from_samples_back_to_tables(cli, suffix):
    states = {"=x": 0.1, "NA": 0.2, "007": 0.3, "1.50": 0.15, 'a,"b"': 0.25}
    Path("m.json").write_text(
        json.dumps({"nodes": {"A": {"table": states}, "=B": {"range": {"edges": [-2, -1, 0]}}}})
    )
    assert cli("sample", "m.json", "-n", 500, "-o", f"s.{suffix}").code == 0
    net, fitted = bnet.load("m.json"), bnet.loads(cli("fit", "m.json", f"s.{suffix}").out)
    assert fitted.query(["A", "=B"]).equals(
        bnet.fit(net, net.sample(500, seed=0)).query(["A", "=B"])
    )


def test_fit_learn_and_evaluate_commands(cli):
    Path("s.yaml").write_text("nodes: {A: {}, B: {parents: [A]}}")
    Path("c.csv").write_text("A;B;n\nNone;1,0;1,5\nnone;2;0,5\nx;NA;2\n")
    ran = cli(
        "fit", "s.yaml", "c.csv", "--weights", "n", "--pseudocount", 0, "-o", "f.yaml", "--json"
    )
    assert json.loads(ran.out)["converged"]
    assert bnet.load("f.yaml").table("B").loc["none"].to_dict() == {"1": 0.75, "2": 0.25}

    Path("mail.csv").write_text(cli("examples", "spam", "--data").out)
    ran = cli("learn", "mail.csv", "--method", "naive", "--target", "spam", "-o", "l.yaml")
    assert "Left out 'id'" in ran.err
    ours, shipped = (
        json.loads(
            cli("evaluate", model, "mail.csv", "Spam", "--folds", 4, "--json", "-o", "c.svg").out
        )
        for model in ("l.yaml", "spam")
    )
    assert ours["accuracy"] == pytest.approx(shipped["accuracy"], abs=0.03)
    assert sum(ours["confusion"]["yes"].values()) == 68


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (",A\n0,y\n1,w\n", {"": [0, 1], "A": ["y", "w"]}),
        ("A;Weight, kg\nx;1,5\ny;2,5\n", {"A": ["x", "y"], "Weight, kg": [1.5, 2.5]}),
        ("A\tB\n1,5\t-\n1,234\t+\n", {"A": [1.5, 1.234], "B": ["-", "+"]}),
        ("A;B\n1.234,5;50%\n2.000;1 000\n", {"A": [1234.5, 2000], "B": [0.5, 1000]}),
        ("A,B\nTotal,1\nx,2\nTotal,3\n", {"A": ["Total", "x", "Total"], "B": [1, 2, 3]}),
    ],
)
def test_files_with_no_model_to_go_by(tmp_path, data, expected):
    (tmp_path / "c.csv").write_text(data)
    assert bnet.read_cases(tmp_path / "c.csv").to_dict("list") == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Weight\n1,5\n2,5\n", "decimal marks"),
        ("A,B,n\nx,u,10\ny,v,60\nTotal,,70\n", "row 4 looks like totals"),
        ("A\tB\n1,5\tx\n1.234\ty\n", "decimals or for thousands"),
    ],
)
def test_ambiguous_files_are_refused(tmp_path, data, message):
    (tmp_path / "c.csv").write_text(data)
    with pytest.raises(bnet.QueryError, match=message):
        bnet.read_cases(tmp_path / "c.csv")


def test_a_date_is_not_a_sum(predict):
    assert "is given '1999-01-02'" in predict("c.csv", "Size\n1999-01-02\n").err


def test_what_a_workbook_shows_is_what_is_read(tmp_path):
    def saved(change):
        book = openpyxl.Workbook()
        for row in (["A", "B"], [1.234, "x"], ["1,5", "y"], ["-", "z"]):
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "c.xlsx")
        return bnet.read_cases(tmp_path / "c.xlsx")

    assert saved(lambda sheet: None)["A"].fillna(-1).tolist() == [1.234, 1.5, -1]
    with pytest.raises(bnet.QueryError, match="B2:B3 are merged"):
        saved(lambda sheet: sheet.merge_cells("B2:B3"))
    with pytest.raises(bnet.QueryError, match="A3 has a formula"):
        saved(lambda sheet: sheet.cell(3, 1, "=1+1"))


def test_parquet_keeps_the_order_of_categories(tmp_path):
    levels = pd.Categorical(["hi", None, "lo"], ["lo", "mid", "hi"], ordered=True)
    pd.DataFrame({"A": levels, "B": 1}).to_parquet(tmp_path / "c.parquet")
    net = bnet.fit({"nodes": {"A": {}}}, bnet.read_cases(tmp_path / "c.parquet"))
    assert net.states("A") == ["lo", "mid", "hi"]
