"""Text that is read in pieces and by groups, against the csv module and each field's own value."""

import csv
import io
import random
from pathlib import Path

import pytest

import bnet
from bnet.cases import interpreter
from bnet.cases.io import delimited, sheet

NOTES = ["", "a", "a,b", 'a "b"', "a\nb", "a\r\n\r\nb", "é;§", 'b, "c"']
COUNTED = "A,B\n" + "".join(f"x{n},{n}.5\n" for n in range(300))


@pytest.fixture(autouse=True)
def _in_small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(delimited, "_PIECE", 90)
    monkeypatch.setattr(sheet, "BLOCK_FIELDS", 400)
    monkeypatch.setattr(interpreter, "_THREADED_ROWS", 1)


def read(text, net=None, **options):
    Path("c.csv").write_bytes(text.encode())
    return bnet.read_cases("c.csv", net, **options)


@pytest.mark.parametrize("separator", ",\t§")
@pytest.mark.parametrize("seed", range(3))
def test_quotes_line_breaks_and_ragged_rows_keep_their_numbers(cli, separator, seed):
    rng, text, cases = random.Random(seed), io.StringIO(), {}
    writer = csv.writer(text, delimiter=separator, quoting=rng.choice([0, csv.QUOTE_ALL]))
    writer.writerows([["A title"], [], ["xray", "note", "more"]])
    for number in range(4, 250):
        row = [rng.choice(["yes", "no"]), *rng.choices(NOTES, k=2), ""][: rng.randrange(5)]
        writer.writerow(row)
        if row:
            cases[number] = [*row, "", ""][:3]
    options = {"separator": separator, "keep": "4-250"}
    frame = read(text.getvalue(), bnet.example("asia"), **options)
    assert dict(zip(frame.index, frame.to_numpy().tolist(), strict=True)) == cases
    ran = cli("predict", "asia", "c.csv", "lung", *(f"--{k}={v}" for k, v in options.items()))
    assert [row[:3] for row in csv.reader(io.StringIO(ran.out))][1:] == list(cases.values())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"x"y,1', "row 202: .*quotation mark"),
        ('"x,1', "row 202: .*quotation mark"),
        ("x,1,2", "row 202 has 3 cells"),
        ("A,B", "row 202 repeats the header"),
        ("East total,1", "row 202 looks like totals"),
        ("x,#REF!", "row 202, column 'B'"),
        ("x" * 140_000 + ",1", "row 202: field larger"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_far_down_is_named_by_its_row(line, message):
    with pytest.raises(bnet.QueryError, match=message):
        read(COUNTED.replace("x200,200.5", line))


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_numbers_of_one_shape_have_their_own_values(marks):
    rng = random.Random(0)
    values = [round(rng.gauss(0, 10 ** rng.randrange(7)), rng.randrange(5)) for _ in range(300)]
    texts = [f"{value:,}".translate(str.maketrans(",.", marks)) for value in values]
    lines = "".join(f"{text};{n:04};{n}%\n" for n, text in enumerate([*texts, "NA"]))
    frame = read(f"A;id;share\n{lines}", decimal=marks[1])
    assert frame["A"].fillna(0).tolist() == [*values, 0]
    assert frame["id"].tolist() == [f"{n:04}" for n in range(301)]
    assert frame["share"].tolist() == [n / 100 for n in range(301)]


def test_a_number_that_is_a_blank_is_told_from_others_of_its_shape():
    frame = read(COUNTED, missing="B=123.5")
    assert frame.index[frame["B"].isna()].tolist() == [125]


def test_only_formulas_among_signed_texts_are_marked(cli):
    texts = [f"-{n}" if n % 2 else f"-{n}x" for n in range(100)]
    Path("c.csv").write_text("note,xray\n" + "".join(f"{text},no\n" for text in texts))
    _, *rows = csv.reader(io.StringIO(cli("predict", "asia", "c.csv", "lung").out))
    assert [row[0] for row in rows] == [f"'{text}" if "x" in text else text for text in texts]


def test_a_quoted_line_break_survives_the_ends_of_arrows_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_ARROW_BLOCK", 20)
    notes = [f"{'x' * (n % 7)}a\r\nb" for n in range(200)]
    text = "note,n\r\n" + "".join(f'"{note}",1\r\n' for note in notes)
    assert read(text)["note"].tolist() == notes


def test_a_wide_file_with_many_empty_rows():
    header, row = ",".join(f"c{n}" for n in range(40)), ",".join("1" * 40)
    frame = read(f"{header}\n{row}\n" + "\n" * 500 + f"{row}\n")
    assert (frame.index.tolist(), frame.to_numpy().sum()) == ([2, 503], 80)
