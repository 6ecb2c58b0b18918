"""What the YAML format accepts."""

import gzip
import json
from fractions import Fraction

import numpy as np
import pytest

import bnet
from bnet.formats.examples import example_path


def exact(source, target, **params):
    return bnet.loads(source, params=params).query(target, exact=True).tolist()


def test_scalars_stay_text():
    names = ["yes", "No", "on", "null", "~", "010", "1.0", "1:30", "2024-01-01", "0x1F"]
    net = bnet.loads(f"nodes:\n  true:\n    states: [{', '.join(names)}]\n    table: {{yes: 1}}")
    assert net.states("true") == names
    assert net.query("true").tolist() == [1] + [0] * 9


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("0.6", "3/5"),
        (".5", "1/2"),
        ("1e-5", "1/100000"),
        ("60%", "3/5"),
        ("60 %", "3/5"),
        ("36/55270/30", "3/138175"),
        ("1 - p", "3/4"),
        ("1 - 2*p - p", "1/4"),
        ("(1 - p)^2", "9/16"),
        ("2**-2^2", "1/16"),
        ("1 + -p^2", "15/16"),
        ("q", "1/8"),
        ("010/100", "1/10"),
    ],
)
def test_numbers(typed, value):
    source = "params: {q: p/2, p: 25%}\nnodes: {A: {states: [y, n], table: {y: " + typed + "}}}"
    assert exact(source, "A")[0] == Fraction(value)


def test_a_power_too_long_to_keep_exact():
    net = bnet.loads("nodes: {A: {states: [y, n], table: {y: 0.99^1000}}}")
    assert net.query("A")["y"] == pytest.approx(0.99**1000)


def test_params_can_be_replaced():
    source = "params: {p: 1/4, q: p/2}\nnodes: {A: {states: [y, n], table: {y: q}}}"
    for value in (0.1, "10%", Fraction(1, 10), np.float64(0.1)):
        assert exact(source, "A", p=value)[0] == Fraction(1, 20)
    assert bnet.loads(source).with_params({"p": 1}).query("A")["y"] == 0.5


def test_a_nearly_whole_row_is_rescaled():
    source = "nodes: {A: {states: [a, b, c], table: [0.333, 0.333, 0.333]}}"
    assert exact(source, "A") == [Fraction(1, 3)] * 3
    assert bnet.loads(source).table("A").to_numpy().sum() == pytest.approx(1, abs=1e-15)


def test_else_and_rows_that_cover_several_parents():
    net = bnet.loads("""
        nodes:
          C:
            states: [y, n]
            parents: [A, B]
            table:
              else: {else: {y: 0.1}, x: {y: 0.2}}
              a: [0.3, 0.7]
          A: {states: [a, b, c], table: {a: 1}}
          B: {states: [x, else], table: {x: 1}}
    """)
    assert net.table("C")["y"].tolist() == [0.3, 0.3, 0.2, 0.1, 0.2, 0.1]


def test_repeated_nodes_join_copy_to_copy():
    net = bnet.loads("""
        nodes:
          Day: {table: {good: 1/2, bad: 1/2}}
          Coin: {repeat: 3, table: {h: 1/2, t: 1/2}}
          Call: {repeat: 3, parents: [Coin, Day], states: [h, t], table: {h: [1, 0], t: [0, 1]}}
    """)
    assert net.parents("Call_2") == ["Coin_2", "Day"]
    assert net.query(["Coin_1", "Coin_2"], {"Call_2": "t"}).tolist() == [0, 0.5, 0, 0.5]


def test_solve_with_dependent_parents_and_three_states():
    source = """
        nodes:
          C:
            states: [x, y, z]
            parents: [A, B]
            overall: {x: 0.3, y: 0.3}
            table: {y: {y: [0.5, 0.4, 0.1], n: [0.1, 0.1, 0.8]}, else: solve}
          B: {states: [y, n], parents: [A], overall: {y: 0.4}, table: {y: {y: 0.9}, n: solve}}
          A: {table: {y: 0.3, n: 0.7}}
    """
    assert exact(source, "C") == [Fraction(3, 10), Fraction(3, 10), Fraction(2, 5)]
    assert exact(source, "B")[0] == Fraction(2, 5)


def test_anchors_aliases_and_merges():
    net = bnet.loads("""
        nodes:
          A: &coin {states: &sides [h, t], table: [0.4, 0.6]}
          B: *coin
          C: {table: [0.1, 0.9], <<: *coin}
          D: {states: *sides, table: {h: 1}}
    """)
    assert [net.query(name)["h"] for name in "ABCD"] == [0.4, 0.4, 0.1, 1]


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_and_python_data(indent):
    data = {"nodes": {"é😀": {"states": [1, 2], "table": [0.25, 0.75]}}}
    for net in (bnet.loads(json.dumps(data, indent=indent)), bnet.from_dict(data)):
        assert net.query("é😀").to_dict() == {"1": 0.25, "2": 0.75}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_they_are_saved(tmp_path, encoding, line_end):
    source = example_path("cab").read_text().replace("Culprit", "Société").replace("60%", "60\xa0%")
    data = (
        source.replace("    table", "\xa0\xa0\xa0\xa0table")
        .replace("\n", line_end)
        .encode(encoding)
    )
    (tmp_path / "CAB.YML").write_bytes(data)
    (tmp_path / "cab.yaml.GZ").write_bytes(gzip.compress(data))
    for path in tmp_path.iterdir():
        assert bnet.load(path).query("Société", {"Witness": ["blue"]})["blue"] == pytest.approx(
            1 / 3
        )


@pytest.mark.parametrize("name", ["a≥b", "x→", "nodeλs", "t×able", "€1"])
def test_short_utf8_is_not_taken_for_cp1252(tmp_path, name):
    (tmp_path / "m.yaml").write_bytes(f"nodes: {{A: {{table: {{{name}: 1}}}}}}".encode())
    assert bnet.load(tmp_path / "m.yaml").states("A") == [name]
