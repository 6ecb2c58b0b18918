"""Netica's case files: each way to give a state, and its uncertain findings."""

import numpy as np
import pytest

import bnet

NET = bnet.loads(
    """bnet N {
    node Gear { states = (low, mid, top); levels = (1, 2.5, 0);
        statetitles = ("First", "Second gear", "Third"); probs = (0.2, 0.3, 0.5); };
    node Wind { states = (calm, breeze, gale); probs = (0.2, 0.3, 0.5); };
    node Mark { states = (a, b, c); statetitles = ("1", "2", "3"); probs = (0.2, 0.3, 0.5); };
    node Heat { discrete = FALSE; states = (cold, mild, hot); levels = (0, 10, 20, 30);
        probs = (0.2, 0.3, 0.5); };
    };""",
    format="dne",
)


@pytest.fixture
def chances(tmp_path):
    def read(text, net=NET):
        (tmp_path / "c.cas").write_text(text)
        frame = bnet.read_cases(tmp_path / "c.cas", net)
        return np.exp(net.log_probabilities(frame)).tolist()

    return read


@pytest.mark.parametrize("separator", ["\t", " ", "   ", ",", ", ", "\t\t", " \t"])
@pytest.mark.parametrize(
    ("node", "cells"),
    [
        ("Gear", {"First": 0.2, '"Second gear"': 0.3, "top": 0.5, "#1": 0.3, "*": 1}),
        ("Gear", {"1": 0.2, "2.50": 0.3, "0": 0.5}),
        ("Wind", {"0": 0.2, "2": 0.5, "#1": 0.3}),
        ("Mark", {"1": 0.2, "3": 0.5}),
        ("Heat", {"[0, 10]": 0.2, "[10,20]": 0.3, ">20": 0.5, "<10": 0.2, "[12, 15]": 0.3}),
        ("Heat", {"10": 0.3, "#2": 0.5, "[0, 30]": 1, "~{<10, [10, 20]}": 0.5}),
        ("Wind", {"{gale}": 0.5, "~{calm, #2}": 0.3, ">gale": 0.5, "<#0": 0.2, "[calm, gale]": 1}),
    ],
)
def test_each_way_to_give_a_state(chances, node, cells, separator):
    rows = [("IDnum", node, "Note"), *((str(n), cell, "x") for n, cell in enumerate(cells))]
    text = "".join(separator.join(row) + " /* a */ // b\n" for row in rows)
    assert chances(text) == pytest.approx(list(cells.values()))


@pytest.mark.parametrize(
    ("node", "cell"),
    [
        ("Gear", "2"),  # an index needs its # where the states have numbers
        ("Mark", "0"),
        ("Wind", "3"),
        ("Wind", "{calm, gale}"),
        ("Wind", "{calm 0.8, gale 0.1}"),
        ("Wind", ">breeze"),
        ("Wind", "~{storm}"),
        ("Heat", "[0, 20]"),
        ("Heat", "[5, 30]"),
        ("Heat", "[15, 12]"),
        ("Heat", "5+-2"),
    ],
)
def test_what_is_not_one_state_is_refused(chances, node, cell):
    with pytest.raises(bnet.QueryError, match=f"row 2, column '{node}'"):
        chances(f"IDnum {node}\n1 {cell}\n")


def test_any_number_of_tabs_line_up_the_cells(chances):
    assert chances("Wind\t\tHeat\nbreeze\t[0, 10]\ngale\t\thot\n") == pytest.approx([0.06, 0.25])
    assert chances("Wind\t\tHeat\nbreeze\tcold\n") == pytest.approx([0.06])


def test_a_bare_number_needs_the_levels_that_only_neticas_file_has(chances):
    with pytest.raises(bnet.QueryError, match="unknown state '1'"):
        chances("IDnum Gear\n1 1\n", bnet.loads(NET.dumps()))


def test_a_part_of_a_quantitys_bin_is_not_the_bin(chances):
    net = bnet.loads("nodes: {X: {distribution: 'uniform(0, 4)', range: {edges: [0, 1, 4]}}}")
    assert chances("IDnum X\n1 [1, 4]\n", net) == pytest.approx([0.75])
    with pytest.raises(bnet.QueryError, match="row 2, column 'X'"):
        chances("IDnum X\n1 [1, 2]\n", net)
