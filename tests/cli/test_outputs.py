"""What the commands write: no input is lost, and no value changes."""

import datetime
import decimal
import io
import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import dask.dataframe as dd
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bnet

INCOME = """
nodes:
  Income: {range: {edges: [0, 5000, 100000]}}
  Buys: {states: [yes, no], parents: [Income], table: {0..5000: [0.1, 0.9], else: [0.9, 0.1]}}
"""


def shell(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([sys.executable, "-m", "bnet", *arguments], **options)


@pytest.fixture
def predict(cli):
    Path("m.yaml").write_text(INCOME)

    def run(data, *options):
        ran = cli("predict", "m.yaml", data, "Buys", *options)
        assert ran.code == 0, ran.err
        return ran.out

    return run


@pytest.mark.parametrize(
    "line",
    [
        "predict a.yaml c.csv lung -o c.csv",
        "predict a.yaml c.xlsx lung -o ./c.xlsx",
        "predict a.yaml c.csv lung -o soft.csv",
        "predict a.yaml c.csv lung -o hard.csv",
        "predict a.yaml parts lung -o parts/part.0.parquet",
        "fit a.yaml c.csv -o a.yaml",
        "learn c.csv -o data.yaml",
        "evaluate a.yaml c.csv lung -o model.svg",
        "convert a.yaml a.yaml",
        "draw a.yaml -o model.svg",
        "explain a.yaml lung -o model.svg",
    ],
)
def test_no_command_overwrites_its_input(cli, line):
    Path("a.yaml").write_text(cli("examples", "asia").out)
    cases = bnet.example("asia").sample(20, seed=0)
    Path("parts").mkdir()
    cases.to_csv("c.csv", index=False), cases.to_excel("c.xlsx")
    cases.to_parquet("parts/part.0.parquet")
    os.link("c.csv", "hard.csv")
    for link, target in (("soft.csv", "c.csv"), ("data.yaml", "c.csv"), ("model.svg", "a.yaml")):
        os.symlink(target, link)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    ran = cli(*line.split())
    assert (ran.code, "is the input" in ran.err) == (2, True)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_stdout_may_not_be_appended_to_an_input(tmp_path):
    (data := tmp_path / "c.csv").write_text("xray\nyes\n")
    with data.open("a") as stream:
        assert shell("predict", "asia", data, "lung", stdout=stream).returncode == 2
    assert data.read_text() == "xray\nyes\n"


def test_only_a_plain_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    with pytest.raises(bnet.BnetError, match="not a plain file"):
        bnet.example("asia").save(tmp_path / "pipe.yaml")


@pytest.mark.parametrize(
    "line",
    [
        "convert m.yaml -",
        "predict m.yaml c.csv B",
        "sample m.yaml",
        "fit m.yaml c.csv",
        "learn c.csv",
    ],
)
def test_data_on_stdout_is_utf8(cli, monkeypatch, line):
    Path("m.yaml").write_text(
        "nodes: {天气: {table: {晴: 0.3, 雨: 0.7}}, B: {table: {b: 1}}}", "utf-8"
    )
    Path("c.csv").write_text("天气\n晴\n雨\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli(*line.split()).code == 0
    assert "天气" in stream.buffer.getvalue().decode("utf-8")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
@pytest.mark.parametrize("command", ["query", "sample"])
def test_a_full_stdout_gets_a_message(command):
    with open("/dev/full", "w") as full:
        ran = shell(command, "asia", stdout=full)
    assert ran.returncode == 2
    assert ran.stderr == b"error: cannot write to stdout: No space left on device\n"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_write_that_is_stopped_leaves_only_the_old_file(tmp_path, stop):
    (old := tmp_path / "out.csv").write_text("old")
    command = [sys.executable, "-m", "bnet", "sample", "asia", "-n", "1000000000", "-o", old]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as job:
        while job.poll() is None and not any(p.stat().st_size for p in tmp_path.glob(".*")):
            os.sched_yield()
        job.send_signal(stop)
    assert job.returncode == 128 + stop
    assert (os.listdir(tmp_path), old.read_text()) == (["out.csv"], "old")


def typed_frame():
    return pd.DataFrame(
        {
            "Income": [12345, 999],
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "wait": pd.to_timedelta(["90min", None]),
            "raw": [b"\xff\x00", b""],
            "big": pd.array([2**62 + 1, None], "Int64"),
            "when": pd.to_datetime(["2024-03-01 12:00", None]).tz_localize("Asia/Tokyo"),
            "band": pd.Categorical(["hi", "lo"], ["lo", "hi"], ordered=True),
            "span": pd.interval_range(0, 2),
            "price": [decimal.Decimal("1.10"), None],
            "code": ["007", "1.234"],
            "tags": [["a"], []],
        },
        pd.Index(["p", "q"], name="who"),
    )


def test_parquet_keeps_values_and_types(predict):
    table = pa.Table.from_pandas(typed_frame())
    table = table.append_column("key", pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()))
    pq.write_table(table, "c.parquet")
    predict("c.parquet", "-o", "o.parquet")
    before, after = pq.read_table("c.parquet"), pq.read_table("o.parquet")
    assert after.select(before.column_names).equals(before)
    restored = pd.read_parquet("o.parquet")
    pd.testing.assert_frame_equal(restored.iloc[:, :-2], pd.read_parquet("c.parquet"))
    assert restored["P(Buys=yes)"].tolist() == pytest.approx([0.9, 0.1])

    first = json.loads(predict("c.parquet", "--json"))[0]
    assert (first["month"], first["big"], first["code"]) == ("2024-01", 2**62 + 1, "007")
    assert first["key"] == str(uuid.UUID(int=7))
    assert "12345,2024-01,0 days 01:30:00," in predict("c.parquet")
    predict("c.parquet", "-o", "o.xlsx")
    first, second = list(openpyxl.load_workbook("o.xlsx").active.values)[1:]
    assert first[:3] == (12345, "2024-01", datetime.timedelta(minutes=90))
    assert (first[4], first[8], second[9]) == (str(2**62 + 1), 1.1, "1.234")
    read = bnet.read_cases("c.parquet", bnet.load("m.yaml"))
    assert read["month"].tolist() == typed_frame()["month"].tolist()


@pytest.mark.parametrize("by", [None, "site"])
def test_a_folder_of_parts_is_one_table_in_order(predict, by):
    frame = pd.DataFrame({"Income": range(0, 24_000, 1000), "site": ["a"] * 12 + ["b"] * 12})
    dd.from_pandas(frame, npartitions=12).to_parquet("parts", partition_on=by)
    predict("parts", "-o", "o.parquet")
    scored = pd.read_parquet("o.parquet")
    assert scored[["Income", "site"]].to_numpy().tolist() == frame.to_numpy().tolist()
    assert scored["P(Buys=yes)"].tolist() == pytest.approx([0.1] * 5 + [0.9] * 19)
    assert list(bnet.read_cases("parts")) == ["Income", "site"]


def test_a_workbook_keeps_values_and_types(predict):
    book = openpyxl.Workbook()
    rows = [
        ("Income", "seen", "ok", "code", "share"),
        (12345, datetime.datetime(2024, 3, 1), True, "123", 0.85),
        (999.5, datetime.datetime(2024, 3, 2, 9, 30), False, "1.234", 0.07),
    ]
    for row in rows:
        book.active.append(row)
    book.active["E2"].number_format = book.active["E3"].number_format = "0%"
    book.save("c.xlsx")
    predict("c.xlsx", "-o", "o.xlsx")
    sheet = openpyxl.load_workbook("o.xlsx").active
    assert repr([row[:5] for row in sheet.values]) == repr(rows)
    assert sheet["E2"].number_format == "0%"
    predict("c.xlsx", "-o", "o.parquet")
    assert [tuple(row.values())[:5] for row in pq.read_table("o.parquet").to_pylist()] == rows[1:]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id;Income\na;12.345\nb;999,50\n", ()),
        ("id;Income\na;12.345\nb;1,234\n", ("--decimal", ",")),
        ('id,Income\na,"12,345"\nb,999.50\n', ()),
        ("id,Income\na,12345\nb,6.125\n", ()),
    ],
)
def test_what_is_written_reads_back_the_same(predict, text, options, suffix):
    Path("c.csv").write_text(text)
    predict("c.csv", "-o", f"o.{suffix}", *options)
    predict(f"o.{suffix}", "-o", f"again.{suffix}")
    again = bnet.read_cases(f"again.{suffix}")
    assert again["Income"].iloc[0] == 12345
    for name in ("P(Buys=yes)", "earlier P(Buys=yes)"):
        assert again[name].tolist() == pytest.approx([0.9, 0.1])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_unused_number_reads_back_the_same(predict, suffix):
    Path("c.csv").write_text("cost;picks;Income\n1.250;1,2;20,5\n950;3;22\n")
    assert predict("c.csv").splitlines()[1].startswith('1250,"1,2",20.5,')
    predict("c.csv", "-o", f"o.{suffix}")
    assert bnet.read_cases(f"o.{suffix}")["cost"].tolist() == [1250, 950]


def test_an_index_of_ids_and_every_digit_come_along(predict):
    frame = pd.DataFrame({"Income": [0.1 + 0.2, 1 / 7]}, pd.RangeIndex(10, 12, name="id"))
    frame.to_parquet("c.parquet")
    predict("c.parquet", "-o", "o.parquet"), predict("c.parquet", "-o", "o.xlsx")
    assert pd.read_parquet("o.parquet")[["Income"]].equals(frame)
    assert pd.read_excel("o.xlsx", index_col="id", engine="openpyxl")[["Income"]].equals(frame)


@pytest.mark.parametrize("output", [(), ("-oo.csv",), ("-oo.parquet",)])
@pytest.mark.parametrize("number", ["32.500", "32,500"])
def test_an_unused_number_in_doubt_is_not_given_a_meaning(cli, predict, output, number):
    Path("c.csv").write_text(f"cost;Income\n950;5000\n{number};6000\n")
    ran = cli("predict", "m.yaml", "c.csv", "Buys", *output)
    assert ran.code == 2
    assert f"row 3, column 'cost': '{number}' has a mark" in ran.err
    settled = "32500" if "." in number else "32.5"
    assert predict("c.csv", "--decimal", ",").splitlines()[2].startswith(f"{settled},6000,")
    assert json.loads(predict("c.csv", "--json"))[1]["cost"] == number


def test_an_unused_number_in_doubt_stays_text(predict):
    Path("c.csv").write_text("ref;Income\n1.234;6000\n")
    predict("c.csv", "-o", "o.xlsx")
    assert list(openpyxl.load_workbook("o.xlsx").active.values)[1][:2] == ("1.234", 6000)


@pytest.mark.parametrize("option", ["--json", "-oo.parquet"])
def test_a_format_that_would_lose_a_column_is_refused(cli, option):
    Path("c.csv").write_text("note,xray,note\na,yes,b\n")
    assert "two columns called 'note'" in cli("predict", "asia", "c.csv", "lung", option).err
