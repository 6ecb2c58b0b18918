"""A model's tables out to a workbook, and back after the things that people do to one."""

import datetime
import shutil
import subprocess

import openpyxl
import pytest

import bnet
from bnet import editing

MODEL = """\
bnet: 2
params:
  p: 20%  # of rain
  q: p / 2
nodes:
  Rain: p
  Hose: {description: Was it left on?, table: {on: 1/3, off: 2/3}}
  Grass:
    description: The lawn at dawn
    states: [wet, damp, dry]
    parents: [Rain, Hose]
    table:
      yes: [0.8, 0.2, 0]
      no:
        on:  {wet: 50%, damp: q}
        off: {dry: 1}
  Cold:
    states: [none, mild, bad]
    noisy_max:
      leak: {mild: 1%}
      causes:
        Rain:  {yes: {mild: 30%}}
        Grass: {wet: {bad: 5%}}
  Mud: {states: [yes, no], formula: {yes: Grass == 'wet'}}
"""


class Trip:
    """A workbook on its way out and back."""

    def __init__(self, folder, text=MODEL):
        self.net, self.path = bnet.loads(text), folder / "tables.xlsx"
        editing.write_tables(self.net, self.path)
        self.book = openpyxl.load_workbook(self.path)

    def rows(self, sheet):
        """Return the rows of cells from the header down."""
        rows = list(self.book[sheet].iter_rows())
        return rows[
            next(i for i, row in enumerate(rows) if {"Sum", "Value"} & {c.value for c in row}) :
        ]

    def put(self, sheet, row, values, start=0):
        for cell, value in zip(self.rows(sheet)[row][start:], values, strict=False):
            cell.value = value
        return self

    def back(self, net=None):
        self.book.save(self.path)
        return editing.read_tables(net or self.net, self.path)

    def new_lines(self):
        return [
            line
            for line in self.back().dumps().splitlines()
            if line not in self.net.dumps().splitlines()
        ]


@pytest.fixture
def trip(tmp_path):
    return Trip(tmp_path)


def test_what_the_workbook_holds(trip):
    assert trip.book.sheetnames == ["Params", "Rain", "Hose", "Grass", "Cold", "Mud"]
    grass = [[cell.value for cell in row] for row in trip.rows("Grass")]
    assert grass[0] == ["Rain", "Hose", "wet", "damp", "dry", "Sum", "In the model"]
    assert grass[3] == ["no", "on", 0.5, 0.1, 0.4, "=SUM(C10:E10)", "damp: q"]
    assert [trip.book["Grass"][cell].value for cell in ("A2", "A3")] == [
        "The lawn at dawn",
        "Hose: Was it left on?",
    ]
    locked = (trip.book[name].data_validations.dataValidation for name in ("Grass", "Params"))
    assert [str(each.sqref) for (each,) in locked] == ["G8:G11", "C5:D6"]
    (rule,) = trip.book["Grass"].conditional_formatting
    assert (str(rule.sqref), rule.rules[0].formula) == ("F8:F11", ["ROUND(ABS(F8-1),9)>0.001"])
    assert [row[0].value for row in trip.rows("Cold")] == ["Cause", "(no cause)", "Rain", "Grass"]


@pytest.mark.parametrize("name", bnet.examples())
def test_an_untouched_workbook_changes_nothing(name, tmp_path):
    trip = Trip(tmp_path, text := bnet.example(name).dumps())
    assert trip.back().dumps() == text


@pytest.mark.parametrize(
    "values",
    [
        (0.6, 0.1, 0.3),
        ("60%", "10 %", "30%"),
        ("0,6", "0,1", "0,3"),
        (60, 10, 30),
        ("3/5", "q", 0.3),
    ],
)
def test_a_changed_cell_changes_and_its_neighbour_keeps_its_expression(trip, values):
    assert trip.put("Grass", 3, values, 2).new_lines() == ["        on:  {wet: 60%, damp: q}"]


def test_a_changed_param_moves_the_cells_that_use_it_even_if_read_twice(trip):
    assert trip.put("Params", 1, ["p", 0.3]).new_lines() == ["  p: 30%  # of rain"]
    once = trip.back()
    assert trip.back(once).dumps() == once.dumps()
    assert trip.put("Params", 1, ["p", 0.2]).back(once).dumps() == MODEL


def test_a_cell_that_was_an_expression_becomes_the_number_typed(trip):
    assert trip.put("Rain", 1, [0.25, 0.75]).new_lines() == ["  Rain: 0.25"]


def test_an_expression_that_is_typed_is_taken_even_if_it_has_the_old_value(trip):
    assert (
        trip.put("Grass", 1, [0.8, "p", 0], 2)
        .back()
        .with_params({"p": 0.2001})
        .table("Grass")["damp"]
        .iloc[0]
        > 0.2
    )
    assert "{on: 1 - p, off: p}" in trip.put("Hose", 1, ["1 - p", "p"]).back().dumps()


def test_a_solved_row_stays_solved_unless_it_is_filled_in(tmp_path):
    text = "nodes:\n  A: 10%\n  B: {parents: A, overall: [0.3, 0.7],"
    text += " table: {yes: {x: 0.9, y: 0.1}, no: solve}}"
    trip = Trip(tmp_path, text).put("A", 1, [0.2, 0.8])
    twice = trip.back(trip.back())
    assert twice.query("B")["x"] == pytest.approx(0.3)
    assert trip.put("B", 2, [0.5, 0.5], 1).back(twice).query("B")["x"] == pytest.approx(0.58)


def test_a_workbook_that_has_been_filled_in_is_not_overwritten(trip):
    editing.write_tables(trip.net.with_params({"p": 0.5}), trip.path)
    editing.write_tables(trip.net, trip.path)
    new = trip.put("Rain", 1, [0.25, 0.75]).back()
    with pytest.raises(bnet.BnetError, match="would be lost"):
        editing.write_tables(trip.net, trip.path)
    editing.write_tables(new, trip.path)
    assert editing.read_tables(trip.net, trip.path).query("Rain")["yes"] == 0.25


def test_one_row_comes_out_of_those_that_shared_it(trip):
    net = trip.put("Grass", 2, [0.7, 0.3, None], 2).back()
    assert net.to_dict()["nodes"]["Grass"]["table"]["yes"] == {
        "on": ["0.8", "0.2", "0"],
        "off": ["0.7", "0.3", "0"],
    }


def test_a_noisy_max_keeps_its_rows_and_can_gain_one(trip):
    trip.put("Cold", 2, [0.6, 0.4, 0], 2).book["Cold"].append(["Grass", "damp", 0.99, 0, 0.01])
    assert trip.new_lines() == [
        "        Rain:  {yes: {mild: 40%}}",
        "        Grass: {wet: {bad: 5%}, damp: {bad: 0.01}}",
    ]


def test_a_chain_has_a_sheet_for_its_first_step(tmp_path):
    trip = Trip(tmp_path, bnet.example("umbrella").dumps())
    net = trip.put("Rain at the first step", 1, [0.25, 0.75]).back()
    assert set(bnet.diff(trip.net, net)["what"]) == {
        "P(yes) at the first step",
        "P(no) at the first step",
    }


def test_sorted_rows_moved_columns_notes_and_renamed_tabs(trip):
    rows = [[cell.value for cell in row][:5][::-1] for row in trip.rows("Grass")]
    rows[3][:3] = 0.3, 0.1, 0.6
    del trip.book["Grass"], trip.book["Hose"]
    sheet = trip.book.create_sheet("Lawn (checked)")
    sheet.append([None, "Grass"])
    for row in (rows[0], rows[4], [], rows[3], rows[1], rows[2]):
        sheet.append([None, *(f" {c.upper()}" if isinstance(c, str) else c for c in row)])
    sheet.append([None, "Checked in May."])
    trip.book.create_sheet("Notes").append(["Rain", "Sum", 3])
    trip.book["Rain"].append(["Checked on", datetime.date(2027, 1, 3)])
    trip.book["Params"].append(["Checked by", "me"])
    trip.book["Params"].title = "Settings"
    assert trip.new_lines() == ["        on:  {wet: 60%, damp: q}"]


@pytest.mark.parametrize(
    ("sheet", "row", "values", "message"),
    [
        ("Grass", 1, ["yes", "on", 0.7], "sheet 'Grass', cells C8:E8: the row sums to 0.9"),
        ("Grass", 1, ["yes", "on", 80], "cell C8: .*write 80%"),
        ("Grass", 1, ["yes", "on", 0.8, "high"], "cell D8: 'high' is not a number"),
        ("Grass", 1, ["yes", "on", 0.8, "#DIV/0!"], "cell D8: '#DIV/0!' is no number"),
        ("Grass", 1, ["yes", "on", datetime.date(2027, 1, 3)], "cell C8: this is a date"),
        ("Grass", 1, ["yes", "onn"], "cell B8: unknown value 'onn' of 'Hose'"),
        ("Grass", 1, ["yes", None], "cell B8: it is blank, or merged"),
        ("Grass", 1, ["yes", "off"], "row 9: this case is in row 8 too"),
        ("Grass", 1, [None] * 5, "the row for 'yes', 'on' is missing"),
        ("Grass", 0, ["Rain", "Hose", "soaked"], "no row names all its columns: 'wet' is missing"),
        ("Grass", 1, ["yes", "on", 0.9995, "=1/2000"], "cell D8: .*formula with no saved value"),
        ("Grass", 0, ["Rain", "Hose", "wet", "damp", "dry", "wet"], "cell F7: an earlier column"),
        ("Params", 1, ["p", "q"], "cell B5: .*cycle"),
        ("Params", 1, ["p", None], "sheet 'Params', cell B5: .*empty"),
        ("Params", 1, ["r", 0.5], "cell A5: unknown param 'r'"),
        ("Params", 1, ["p", 30], "sheet 'Params', cell B5: .*'Rain'"),
    ],
)
def test_a_mistake_names_its_sheet_and_cell(trip, sheet, row, values, message):
    with pytest.raises(bnet.ModelError, match=f"tables.xlsx: .*{message}"):
        trip.put(sheet, row, values).back()


def test_a_change_that_would_be_lost_is_refused(trip, tmp_path):
    with pytest.raises(bnet.ModelError, match="sheet 'Hose': unknown node 'Hose'"):
        trip.back(editing.rename(trip.net, {"Hose": "Sprinkler"}))
    trip.book.copy_worksheet(trip.book["Rain"])
    trip.book["Mud"]["A5"] = "formula: {yes: 1}"
    with pytest.raises(bnet.ModelError, match="'Rain' is on 'Rain' too"):
        trip.back()
    del trip.book["Rain Copy"]
    with pytest.raises(bnet.ModelError, match="can be changed only in the model"):
        trip.back()
    (tmp_path / "t.csv").write_text("a,b\n")
    with pytest.raises(bnet.ModelError, match="must be in a workbook"):
        editing.read_tables(trip.net, tmp_path / "t.csv")


AWKWARD = [
    "=1+1",
    "+A1",
    "@SUM(1)",
    "Sum",
    "Params",
    "a/b",
    "a?b",
    "'q'",
    "x" * 40,
    "x" * 41,
    "1",
    "TRUE",
    "_x000D_",
    "t\tb",
]


def awkward():
    node = {"description": "=cmd|x", "states": AWKWARD, "table": "uniform"}
    nodes = {name: node | {"parents": AWKWARD[i - 1 : i]} for i, name in enumerate(AWKWARD)}
    return bnet.from_dict({"nodes": nodes}).dumps()


def test_users_text_never_becomes_a_formula(tmp_path):
    trip = Trip(tmp_path, awkward())
    cells = [cell for sheet in trip.book for row in sheet.iter_rows() for cell in row]
    assert all(cell.value.startswith("=SUM(") for cell in cells if cell.data_type == "f")
    assert len(trip.book.sheetnames) == len(AWKWARD)
    assert editing.read_tables(trip.net, trip.path).dumps() == trip.net.dumps()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("format", ["xlsx", "ods", "xls"])
def test_a_save_by_libreoffice(trip, format, tmp_path):
    trip.put("Grass", 3, [0.6, 0.1, "=1-C10-D10"], 2).book.save(trip.path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        format,
        "--outdir",
        "out",
        trip.path,
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    net = editing.read_tables(trip.net, tmp_path / "out" / f"tables.{format}")
    assert net.dumps() == MODEL.replace("wet: 50%", "wet: 60%")
