"""`bnet diff` and `bnet tables`, as a review would use them."""

import json
from pathlib import Path

import openpyxl
import pytest

import bnet


def test_diff_lists_the_changes_and_then_how_each_query_moves(cli):
    bnet.example("cab").with_params({"reliability": "80%"}).save("new.yaml")
    ran = cli("diff", "cab", "new.yaml", "--top", "2")
    assert ran.code == 1
    assert "… and 3 more" in ran.out
    assert "One witness says blue  [Culprit]\n  red   0.666667  ->  0.428571\n" in ran.out
    assert ran.out.endswith("Witnesses who only guess change nothing  [Culprit]\n  no change\n")
    found = json.loads(cli("diff", "cab", "new.yaml", "--json").out)
    assert {"node": None, "what": "param reliability", "old": 0.6, "new": 0.8} in found[
        "differences"
    ]
    assert found["queries"]["One witness says blue"]["new"]["blue"] == pytest.approx(4 / 7)


def test_diff_says_which_model_cannot_answer_a_query(cli):
    bnet.editing.absorb(bnet.example("asia"), "xray").save("new.bif")
    ran = cli("diff", "asia", "new.bif")
    assert (ran.code, ran.out.count("The new model cannot answer it: unknown variable")) == (1, 2)
    assert cli("diff", "asia", "missing.yaml").code == 2


def test_diff_asks_another_tools_file_about_each_copy(cli):
    bnet.example("cab", {"reliability": "80%"}).save("new.bif")
    assert "  red   0.666667  ->  0.428571\n" in cli("diff", "cab", "new.bif").out


def test_tables_go_out_and_come_back(cli):
    Path("m.yaml").write_text(text := bnet.example("asia").dumps())
    assert cli("tables", "m.yaml", "-o", "t.xlsx").code == 0
    book = openpyxl.load_workbook("t.xlsx")
    book["xray"]["B7"], book["xray"]["C7"] = 0.9, 0.1
    book.save("t.xlsx")
    ran = cli("tables", "m.yaml", "--from", "t.xlsx", "-o", "new.yaml")
    assert "xray  P(yes | either=yes)  0.98  0.9" in ran.out
    assert "'expect' is dropped from 2 saved queries" in ran.err
    new = Path("new.yaml").read_text().splitlines()
    assert [line for line in new if line not in text.splitlines()] == ["      yes: {yes: 90%}"]
    for path in ("t.xlsx", "m.yaml"):
        assert "would overwrite" in cli("tables", "m.yaml", "--from", "t.xlsx", "-o", path).err
