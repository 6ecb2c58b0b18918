"""Changing a model in code."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import bnlearn

import bnet
from bnet.support import limits

NET = bnet.loads("""
    params: {p: 0.2}
    nodes:
      A: {description: The cause, table: {y: p, n: 1 - p}}
      B: {table: {lo: 0.5, mid: 0.3, hi: 0.2}}
      C: {parents: [A, B], table: {y: {else: {on: 2 * p, off: 1 - 2 * p}}, n: [0.1, 0.9]}}
      D: {states: [t, f], formula: {t: A == 'y' and B == 'hi'}}
    decisions:
      Act: {parents: [A], utility: {go: {y: 10, n: -1}, stay: 0}}
    queries:
      of C: {target: C, expect: {on: 0.16}}
      of D: {target: D}
""")
ROWS = np.c_[np.arange(1, 7) / 10, 1 - np.arange(1, 7) / 10]
FRAME = pd.DataFrame(ROWS, NET.table("C").index, NET.table("C").columns)


@pytest.mark.parametrize("name", bnet.examples())
def test_to_dict_gives_the_same_file_and_no_part_of_the_network(name):
    net = bnet.example(name)
    data = json.loads(json.dumps(net.to_dict()))
    net.to_dict()["nodes"].clear()
    assert bnet.loads(bnet.from_dict(data).dumps()).to_dict() == net.to_dict()
    assert net.edit({}).dumps() == net.dumps()


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        ROWS.tolist(),
        ROWS.reshape(2, 3, 2),
        FRAME,
        FRAME.T,
        FRAME.iloc[::-1, ::-1].swaplevel(),
    ],
)
def test_a_table_in_any_form_and_the_rest_as_it_was(table):
    data = NET.to_dict()
    data["nodes"]["C"] |= {"states": ["on", "off"], "table": table}
    del data["queries"]
    for net in (NET.edit({"C": {"table": table}}), bnet.from_dict(data)):
        net = bnet.loads(net.dumps())
        pd.testing.assert_frame_equal(net.table("C"), FRAME)
        assert net.with_params({"p": 0.7}).query("D")["t"] == pytest.approx(0.7 * 0.2)
        assert (net.describe("A"), net.decisions) == ("The cause", ["Act"])
    assert NET.query("C")["on"] == pytest.approx(0.16)


def test_keys_and_nodes_are_added_and_removed():
    net = NET.edit(
        {
            "A": {"description": None, "label": "Cause"},
            "B": {"table": {"hi": "p", "lo": 0.1}},
            "C": None,
            "E": {"parents": "D", "table": {"t": {"1": 1, "0": 0}, "f": {"1": 0.5}}},
        }
    )
    assert (net.variables, net.label("A"), net.describe("A")) == ([*"ABDE"], "Cause", "")
    assert net.query("B").to_dict() == pytest.approx({"lo": 0.1, "mid": 0.7, "hi": 0.2})
    assert net.query("E")["1"] == pytest.approx(0.04 + 0.96 / 2)


def test_one_kind_replaces_another():
    assert NET.edit({"D": {"table": NET.table("D").to_numpy()[:, ::-1]}}).query("D")[
        "f"
    ] == pytest.approx(0.04)
    assert NET.edit({"C": {"formula": {"on": "A == 'y'"}}}).query("C")["on"] == pytest.approx(0.2)
    assert NET.edit({"C": {"parents": None, "table": [0.3, 0.7]}}).query("C")["on"] == 0.3
    assert NET.edit({"C": {"parents": [], "table": {"up": 1}}}).states("C") == ["up"]
    noisy = NET.edit(
        {"C": {"noisy_max": {"order": "strongest first", "causes": {"A": {"y": {"on": 0.5}}}}}}
    )
    assert noisy.query("C")["on"] == pytest.approx(0.1)


def test_decisions_chains_and_other_tools_networks():
    net = NET.edit({"Act": {"utility": {"go": 3, "stay": 1}}})
    assert bnet.analysis.decide(net, "Act").tolist() == pytest.approx([3, 1])
    chain = bnet.example("umbrella").edit({"Rain": {"first": [1, 0], "table": np.eye(2)}})
    assert chain.query("Rain_3").tolist() == [1, 0]
    assert bnlearn("asia").edit({"smoke": {"table": [1, 0]}}).query("lung")["yes"] == pytest.approx(
        0.1
    )


def test_saved_queries_stay_true(caplog):
    def queries(changes):
        return bnet.loads(NET.edit(changes).dumps()).to_dict()["queries"]

    assert queries({"A": {"label": "A"}, "E": {"table": {"x": 1}}}) == NET.to_dict()["queries"]
    assert queries({"A": {"table": [0.5, 0.5]}})["of C"] == {"target": "C"}
    assert list(queries({"D": None})) == ["of C"]
    assert "'of D' no longer fit" in caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"a": {"table": {"x": 1}}}, "Did you mean 'A'"),
        ({"Cc": None}, "unknown node 'Cc'"),
        ({"Cc": {"label": "x"}}, "A new node needs a table"),
        ({"B": None}, "cannot be removed while it is a parent of 'C', 'D'"),
        ({"C": {"table": ROWS.T}}, r"node 'C'.*shape \(2, 6\), and needs \(6, 2\) or \(2, 3, 2\)"),
        ({"C": {"table": [[0.5, 0.5], [1]]}}, "its table has the shape"),
        ({"C": {"table": ROWS * 2}}, "the row for A=y, B=lo"),
        ({"C": {"tabel": ROWS}}, "Did you mean 'table'"),
        ({"C": ROWS}, "a change is a mapping"),
        ({"E": {"parents": "A", "table": np.eye(2)}}, "needs 'states'"),
        ({"A": {"parents": "C", "table": np.eye(2)}}, "cycle"),
        (["C"], "a mapping by node"),
    ],
)
def test_mistakes(changes, message):
    with pytest.raises(bnet.ModelError, match=message):
        NET.edit(changes)


@pytest.mark.parametrize(("example", "name"), [("beach", "Rain"), ("ab_test", "RateA")])
def test_a_node_cannot_be_made_its_own_parent(example, name):
    with pytest.raises(bnet.ModelError, match=f"the parents form a cycle: {name} -> {name}"):
        bnet.example(example).edit({name: {"ranked": {"weights": {name: 1}, "sd": 0.2}}})


def test_another_tools_network_is_held_to_the_limit_on_values_once_it_is_edited(monkeypatch):
    nodes = "nodes: {A: {table: {y: 0.5, n: 0.5}}, B: {parents: [A], table: {else: {y: 1, n: 0}}}}"
    net = bnet.loads(bnet.loads(nodes).dumps("bif"), format="bif")
    monkeypatch.setattr(limits, "VALUES", 15)
    with pytest.raises(bnet.ModelError, match="passes the limit of"):
        net.edit({"B": {"label": "The effect"}})
    assert list(net.edit({"B": None}).model.nodes) == ["A"]
