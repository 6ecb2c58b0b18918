"""Workbooks: what a cell shows is what is read, and what calamine cannot see is still checked."""

import datetime
import re
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest

import bnet
from bnet.cases.io import layout

SHEET = "xl/worksheets/sheet1.xml"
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


def word(text, more=""):
    start = f'<table:table-cell office:value-type="string" {more}>'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def number(value, kind="float"):
    return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'


def xls(rows, merged=()):
    """Write one sheet as the records of BIFF8, in a compound file of one stream."""

    def record(kind, form, *values):
        return struct.pack(f"<HH{form}", kind, struct.calcsize(f"<{form}"), *values)

    def start(kind):
        return record(0x809, "HH12x", 0x600, kind)

    def contents(offset):
        return start(5) + record(0x85, "IHBB4s", offset, 0, 4, 0, b"Data") + record(0xA, "")

    data = contents(len(contents(0))) + start(0x10)
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            if isinstance(value, str):
                data += record(0x204, f"4HB{len(value)}s", y, x, 0, len(value), 0, value.encode())
            else:
                data += record(0x203, "3Hd", y, x, 0, value)
    data += b"".join(record(0xE5, "5H", 1, *span) for span in merged) + record(0xA, "")

    def entry(name, kind, child, sector, size):
        fields = name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, -1, -1, child, sector, size
        return struct.pack("<64sHBB3i36xiQ", *fields)

    end = -2  # of a chain of sectors. Sector 0 lists the chains, and sector 1 the streams.
    header = struct.pack("<16x5H10x2i4x5ii", 62, 3, 0xFFFE, 9, 6, 1, 1, 4096, end, 0, end, 0, 0)
    sectors = (
        (bytes.fromhex("d0cf11e0a1b11ae1") + header).ljust(512, b"\xff"),
        struct.pack("<10i", -3, end, *range(3, 10), end).ljust(512, b"\xff"),
        (entry("Root Entry", 5, 1, end, 0) + entry("Workbook", 2, -1, 2, 4096)).ljust(512, b"\0"),
        data.ljust(4096, b"\0"),
    )
    Path("c.xls").write_bytes(b"".join(sectors))
    return "c.xls"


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


def test_xls_and_ods_are_scored(cli):
    cells = [word("id") + word("xray"), number(1) + word("yes"), number(2.5) + word("no")]
    Path("c.csv").write_text("id,xray\n1,yes\n2.5,no\n")
    expected = cli("predict", "asia", "c.csv", "lung")
    assert expected.code == 0
    for path in (xls([["id", "xray"], [1, "yes"], [2.5, "no"]]), ods(*cells)):
        assert cli("predict", "asia", path, "lung") == expected


def test_a_percentage_in_ods_goes_by_the_range():
    path = ods(word("id") + word("share"), number(1) + number(0.85, "percentage"))
    assert bnet.read_cases(path, bnet.loads(SHARE))["share"].tolist() == ["85%"]


def test_false_blanks_are_refused_in_xls_and_ods():
    with pytest.raises(bnet.QueryError, match="B2:B3 are merged"):
        bnet.read_cases(xls([["A", "B"], [1, "x"], [2]], merged=[(1, 2, 1, 1)]))
    header, covered = word("A") + word("B"), number(2) + "<table:covered-table-cell/>"
    merged = number(1) + word("x", 'table:number-rows-spanned="2"')
    with pytest.raises(bnet.QueryError, match="B2:B3 are merged"):
        bnet.read_cases(ods(header, merged, covered))
    with pytest.raises(bnet.QueryError, match="B2 has a formula"):
        bnet.read_cases(ods(header, number(1) + '<table:table-cell table:formula="of:=1+1"/>'))


def test_text_that_looks_like_markup_is_written_as_text(cli):
    texts = ["<r>a</r>", "_x0041_", "a & b", '"', " a "]
    path = xlsx([["note", "xray"], *([text.replace("_x", "_x005F_x"), "no"] for text in texts)])
    assert cli("predict", "asia", path, "lung", "-o", "o.xlsx").code == 0
    assert bnet.read_cases("o.xlsx", bnet.example("asia"))["note"].tolist() == texts
