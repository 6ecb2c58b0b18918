"""Workbooks: what a cell shows is what is read, and what calamine cannot see is still checked."""

import datetime
import re
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlwt

import bnet
from bnet.cases.io import layout

SHEET = "xl/worksheets/sheet1.xml"
SAVED = Path(__file__).parents[2] / "data" / "workbooks" / "libreoffice"  # saved as xls and as ods
SHARE = "nodes: {share: {range: {from: 0, to: 100, bins: 2}}, B: {table: {b: 1}}}"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def xlsx(rows, formats=(), change=lambda xml: xml):
    """Write a workbook, and then change the XML of its sheet as another program would write it."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, code in dict(formats).items():
        book.active[cell].number_format = code
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("c.xlsx", "w") as changed:
        for name in plain.namelist():
            text = plain.read(name).decode()
            changed.writestr(name, change(text) if name == SHEET else text)
    return "c.xlsx"


def ods(*rows):
    """Write an OpenDocument file, whose second sheet has these rows of cells."""
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    cells = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("c.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="Notes"><table:table-row>{word("x")}</table:table-row>'
            f'</table:table><table:table table:name="Data">{cells}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return "c.ods"


def word(text):
    start = '<table:table-cell office:value-type="string">'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def number(value):
    return f'<table:table-cell office:value-type="float" office:value="{value}"/>'


WRITERS = {
    "openpyxl": lambda xml: xml,
    "with prefixes": lambda xml: re.sub("(</?)", r"\1x:", xml).replace("xmlns=", "xmlns:x="),
    "with no references": lambda xml: re.sub(' r="[A-Z0-9]+"', "", xml),
    "with the style first": lambda xml: re.sub(r'( r="\w+")( s="\d+")', r"\2\1", xml),
}


@pytest.mark.parametrize("piece", [200, 2**20])
@pytest.mark.parametrize("writer", WRITERS)
def test_number_formats_are_found_however_the_sheet_is_written(monkeypatch, writer, piece):
    monkeypatch.setattr(layout, "_PIECE_BYTES", piece)
    rows = [["id", "share"], [7, 0.85], [8, 30], [9, 0.07]]
    path = xlsx(rows, {"A2": "000", "B2": "0%", "B4": "0.0%"}, WRITERS[writer])
    frame = bnet.read_cases(path, bnet.loads(SHARE))
    assert frame.to_dict("list") == {"id": ["007", "8", "9"], "share": ["85%", 30, "7%"]}


@pytest.mark.parametrize(
    ("code", "read"),
    [("[Red]0%", "85%"), ("+0%;-0%", "85%"), ("0.0\\ %", "85%"), ('0"%"', 0.85), ("0\\%", 0.85)],
)
def test_a_percent_sign_scales_a_number_unless_it_is_only_a_label(code, read):
    path = xlsx([["id", "share"], [1, 0.85]], {"B2": code})
    assert bnet.read_cases(path, bnet.loads(SHARE))["share"].tolist() == [read]


def test_long_integers_and_early_dates_are_not_changed():
    rows = [["id", "born"], [111, datetime.date(1890, 5, 6)], [222, datetime.date(1990, 5, 6)]]
    path = xlsx(rows, change=lambda xml: xml.replace(">111<", f">{2**62 + 1}<"))
    assert bnet.read_cases(path).to_dict("list") == {
        "id": [str(2**62 + 1), "222"],
        "born": ["1890-05-06", "1990-05-06"],
    }


def test_a_table_keeps_its_place_on_the_sheet():
    path = xlsx([[], [], [None, None, "A"], [None, None, "x"], [], [None, None, "#DIV/0!"]])
    with pytest.raises(bnet.QueryError, match="row 6, column 'A': '#DIV/0!' is a formula's error"):
        bnet.read_cases(path)


def test_a_huge_sparse_sheet_is_refused():
    path = xlsx([["A"], [1]], change=lambda xml: xml.replace('r="A2"', 'r="XFD1048576"'))
    with pytest.raises(bnet.QueryError, match="limit"):
        bnet.read_cases(path)


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_libreoffice_files_read_as_they_show(suffix):
    frame = bnet.read_cases(SAVED.with_suffix(f".{suffix}"), bnet.loads(SHARE), sheet="Shown")
    assert frame.index.tolist() == [3, 4, 6]
    assert frame.iloc[:, 1:].to_dict("list") == {
        "id": ["007", "008", "9"],
        "share": ["85%", 0.85, "42.5%"],
        "born": ["1890-05-06", "1990-05-06", "2020-01-02 03:04:05"],
    }


@pytest.mark.parametrize("suffix", ["xls", "ods"])
@pytest.mark.parametrize(
    ("sheet", "message"),
    [("Merged", "B2:B3 are merged"), ("Error", "row 3, column 'B': .* is a formula's error")],
)
def test_libreoffice_files_are_refused_as_xlsx_is(suffix, sheet, message):
    with pytest.raises(bnet.QueryError, match=message):
        bnet.read_cases(SAVED.with_suffix(f".{suffix}"), sheet=sheet)


def test_ods_is_scored(cli):
    cells = [word("id") + word("xray"), number(1) + word("yes"), number(2.5) + word("no")]
    Path("c.csv").write_text("id,xray\n1,yes\n2.5,no\n")
    expected = cli("predict", "asia", "c.csv", "lung")
    assert expected.code == 0
    assert cli("predict", "asia", ods(*cells), "lung") == expected


def test_a_formula_with_no_saved_value_is_refused_in_ods():
    formula = '<table:table-cell table:formula="of:=1+1"/>'
    with pytest.raises(bnet.QueryError, match="B2 has a formula"):
        bnet.read_cases(ods(word("A") + word("B"), number(1) + formula))


def xls_with_formulas():
    """Write an xls file whose second sheet has two formulas, which xlwt does not calculate."""
    book = xlwt.Workbook()
    book.add_sheet("empty")
    sheet = book.add_sheet("cases")
    rows = [["A", "B"], [1, xlwt.Formula("A2+1")], [2, xlwt.Formula('""')]]
    for number, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(number, place, value)
    book.save("c.xls")
    return Path("c.xls")


def test_a_formula_with_no_saved_value_is_refused_in_xls():
    with pytest.raises(bnet.QueryError, match="B2 has a formula"):
        bnet.read_cases(xls_with_formulas())


def test_an_empty_result_is_blank_in_an_xls_sheet_that_was_calculated():
    path, empty = xls_with_formulas(), b"\x03\0\0\0\0\0\xff\xff"
    path.write_bytes(path.read_bytes().replace(empty, struct.pack("<d", 2), 1))
    assert bnet.read_cases(path)["B"].fillna(-1).tolist() == [2, -1]


def test_a_formula_that_shows_true_is_no_number_in_ods():
    start = '<table:table-cell table:formula="of:=1=1" office:value-type="float" office:value="1">'
    path = ods(word("A") + word("B"), f"{number(1)}{start}<text:p>TRUE</text:p></table:table-cell>")
    assert bnet.read_cases(path)["B"].tolist() == ["TRUE"]


def test_text_that_looks_like_markup_is_written_as_text(cli):
    texts = ["<r>a</r>", "_x0041_", "a & b", '"', " a "]
    path = xlsx([["note", "xray"], *([text.replace("_x", "_x005F_x"), "no"] for text in texts)])
    assert cli("predict", "asia", path, "lung", "-o", "o.xlsx").code == 0
    assert bnet.read_cases("o.xlsx", bnet.example("asia"))["note"].tolist() == texts
