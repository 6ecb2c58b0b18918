"""Linear Gaussian networks on an offline page, which answers them exactly."""

import numpy as np
import pytest
from laws import chance, network
from sklearn.datasets import load_wine
from test_fixed_cells import ask

import bnet
from bnet import analysis


def assert_exact(tab, net, evidence, do=None):
    findings = [{"name": n, "kind": "is", "value": str(v)} for n, v in evidence.items()]
    findings += [{"name": n, "kind": "do", "value": str(v)} for n, v in (do or {}).items()]
    found = tab.ask("beliefs", case={"findings": findings, "params": []})
    assert found["log"] == pytest.approx(net.log_probability(evidence, do=do), abs=1e-8)
    for (name, node), belief in zip(net.model.nodes.items(), found["nodes"], strict=True):
        if name in evidence or name in (do or ()):
            continue
        if node.bins:
            expected = analysis.summary(net, name, evidence, do=do)
            assert belief["summary"] == pytest.approx(dict(expected), abs=1e-7 * expected["sd"])
        if belief["values"]:
            expected = net.query(name, evidence, do=do).tolist()
            assert belief["values"] == pytest.approx(expected, rel=1e-7, abs=1e-200)


def test_a_learned_network_can_be_sent_as_a_page(explore):
    frame = load_wine(as_frame=True).frame.astype({"target": str})
    net = bnet.learn(frame, target="target")
    tab, rng = explore(net), np.random.default_rng(0)
    assert tab.page.locator("#answer select").input_value() == "target"
    for count in (0, 1, 3, 6, 13):
        row = frame.iloc[rng.integers(len(frame))]
        assert_exact(tab, net, row[rng.choice(frame.columns, count, replace=False)].to_dict())
    assert "takes a number" in ask(tab, "target", alcohol=">=13")["refused"]


def test_values_lognormals_bins_and_do(explore):
    bins = {"edges": ["-inf", -30, 0, 5, "inf"]}
    net = network(
        Kind=chance(0.3, "a", "b"),
        Hint={"parents": ["Kind"], "table": {"a": {"x": 0.9, "y": 0.1}, "b": [0.2, 0.8]}},
        Site=chance(0.5, "in", "out"),
        X={"parents": ["Kind"], "distribution": {"a": "normal(1, 2)", "b": "normal(4, 0.5)"}},
        Y={"parents": ["Site"], "distribution": {"in": "normal(X, 1)", "out": "normal(2, 3)"}},
        Size="lognormal(0.1 * X, 0.3)",
        Sum={"value": "X + 2 * Y - log(Size)", "range": bins},
        Apart="normal(if(Site == 'in', 0, 1), 1)",
    )
    tab = explore(net)
    assert_exact(tab, net, {})
    assert_exact(tab, net, {"Sum": 3, "Hint": "x", "Apart": 2})
    assert_exact(tab, net, {"Size": 1.5, "Y": 40})
    assert_exact(tab, net, {"Y": 1}, do={"X": 3})
    assert_exact(tab, net, {"X": 1}, do={"Kind": "b"})
    assert "bnet explore" in ask(tab, "Kind", X="1", Y="1", Size="1", Sum="3")["refused"]


def test_a_precise_pair_and_a_number_far_out(explore):
    net = network(L="normal(100, 10)", A="normal(L, 1e-4)", B="normal(L + 0.03, 1e-4)")
    found = ask(explore(net), "B", A="1000")["summary"]
    assert (found["mean"], found["sd"]) == pytest.approx((1000.03, 2**0.5 * 1e-4), rel=1e-8)


def test_a_chain_and_an_interval_by_way_of_cells(explore):
    level = {"repeat": 4, "previous": ["Level"], "first": "normal(0, 1)"}
    net = network(
        Level=level | {"distribution": "normal(0.9 * previous(Level), 0.5)"},
        Gauge={"repeat": 4, "distribution": "normal(Level, 0.7)"},
    )
    evidence = {"Gauge_1": 0.4, "Gauge_3": -1.1}
    found = ask(explore(net), "Level_2", **{name: str(x) for name, x in evidence.items()})
    assert found["summary"] == pytest.approx(dict(analysis.summary(net, "Level_2", evidence)))

    net = network(Mu="normal(0, 1)", X="normal(Mu, 1)")
    assert ask(explore(net), "Mu", X=">=0")["summary"]["mean"] == pytest.approx(0.5642, abs=0.01)


def test_atoms_and_tiny_sds(explore):
    edges = {"edges": ["-inf", 0.8, "inf"]}
    tab = explore(network(X="normal(1, 1)", W={"value": "X + 0.7", "range": edges}))
    assert ask(tab, "W", X="0.1")["values"] == [0, 1]  # though 0.1 + 0.7 < 0.8 in floats

    tab = explore(network(L="normal(0, 1e6)", A="normal(L, 1e-6)", B="normal(L, 1e-6)"))
    assert ask(tab, "B", A="3")["summary"]["sd"] == pytest.approx(2**0.5 * 1e-6, rel=1e-3)

    # In one case the value has no density, so this is a question for the cells.
    tab = explore(network(K=chance(0.3), X="normal(1, 1)", V="=if(K == 'yes', X, 0)"))
    assert ask(tab, "K", V="0")["values"] == pytest.approx([0, 1], abs=0.001)
