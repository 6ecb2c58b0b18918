"""Reading a quantity that is a chain, and asking about its steps like any other variables."""

import jsonschema
import numpy as np
import pytest
from laws import assert_summary, chain, network
from scipy import stats

import bnet
from bnet.spec.schema import schema

REGIME = {
    "repeat": 3,
    "previous": ["Regime"],
    "first": {"calm": 0.5, "wild": 0.5},
    "table": {"calm": {"calm": 0.9}, "wild": {"calm": 0.2}},
    "states": ["calm", "wild"],
}


def walk(steps, first="normal(0, 2)", later="normal(previous(X), 1)", **keys):
    reading = {"repeat": steps, "distribution": "normal(X, 2)"}
    return network(X=chain("X", steps, first, later, **keys), Y=reading)


def inner_edges(net, name):
    return net.model.nodes[name].bins.bounds[1:-1]


def test_each_step_has_its_own_law():
    net = walk(6)
    assert_summary(net, "X_1", stats.norm(0, 2))
    assert_summary(net, "X_6", stats.norm(0, 3))
    assert_summary(net, "X_3", stats.norm(2, 2), {"Y_1": 4})


def test_coupled_quantities_and_a_first_step_that_is_a_value():
    net = network(
        X=chain("X", 3, "10", "=previous(X) + previous(V)", ["X", "V"]),
        V=chain("V", 3, "normal(1, 1)", "normal(previous(V), 2)"),
    )
    assert_summary(net, "X_3", stats.norm(12, 8**0.5))


def test_a_law_is_nested_by_parents_and_then_by_previous():
    step = {"calm": "normal(previous(X), 1)", "wild": "normal(previous(X) + 100, 1)"}
    later = {"calm": step, "wild": "normal(-100, 1)"}
    net = network(
        Regime=REGIME,
        X=chain("X", 3, "0", later, ["X", "Regime"], parents=["Regime"]),
        High={"repeat": 3, "states": ["yes", "no"], "formula": {"yes": "X > 50"}},
    )
    assert net.query("High_2")["yes"] == pytest.approx(0.5 * 0.2, abs=1e-3)


def test_a_chain_that_is_not_linear_agrees_with_simulation():
    net = walk(3, "normal(1, 1)", "normal(abs(previous(X)), 0.5)")
    noise = np.random.default_rng(0).normal(size=(3, 1_000_000))
    last = np.abs(np.abs(1 + noise[0]) + noise[1] / 2) + noise[2] / 2
    weights = stats.norm(last, 2).pdf(3)
    mean = bnet.analysis.summary(net, "X_3", {"Y_3": 3})["mean"]
    assert mean == pytest.approx(np.average(last, weights=weights), abs=0.01)


def test_a_chain_of_counts():
    net = network(N=chain("N", 3, "2", "poisson(previous(N))"))
    assert net.query("N_3")["0"] == pytest.approx(np.exp(2 * (np.exp(-1) - 1)), abs=1e-3)


@pytest.mark.parametrize(
    ("later", "steps", "mean", "sd"),
    [
        ("normal(previous(X), 1)", 20, 0, 5),
        ("normal(previous(X), 1)", 100_000, 0, 316),
        ("normal(previous(X) + 3, 1)", 1000, 3000, 32),
        ("normal(0.5 * previous(X), 1)", 100_000, 0, 2),
    ],
)
def test_chosen_bins_reach_the_last_step_and_not_far_beyond(later, steps, mean, sd):
    net = walk(steps, later=later)
    for name in "XY":
        assert mean + sd <= inner_edges(net, name)[-1] <= 2 * (mean + 3 * sd)
        assert inner_edges(net, name)[0] <= 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"later": "normal(0, previous(X))"}, r"sd of normal must be above 0.* at previous\(X\)="),
        ({"first": "normal(0, -1)"}, "sd of normal must be above 0"),
        ({"first": "normel(0, 1)"}, "Did you mean 'normal'"),
        ({"first": "previous(X)"}, "cannot be in 'first'"),
        ({"later": "normal(previous(Y), 1)"}, "needs 'Y' in the node's 'previous'"),
        ({"later": "normal(previous(X + 1), 1)"}, "previous takes the name of a node"),
        ({"later": "normal(X, 1)"}, "goes in 'previous'"),
        ({"first": "0", "range": {"from": -5, "to": 5}}, "outside its range"),
        ({"first": "0.5", "later": "poisson(previous(X))"}, "is to be a whole number"),
    ],
)
def test_mistakes_name_the_node_and_the_cause(keys, message):
    with pytest.raises(bnet.ModelError, match=f"'X'.*{message}"):
        walk(20, **keys)


def test_a_descendant_is_checked_on_the_later_steps():
    falling = chain("X", 20, "10", "normal(previous(X) - 1, 0.01)")
    with pytest.raises(bnet.ModelError, match=r"'Y'.*no finite, real value"):
        network(X=falling, Y={"repeat": 20, "value": "sqrt(X)"})
    total = {"value": "sum(X)", "range": {"from": 0, "to": 20}}  # and not 20 times the first step
    assert inner_edges(network(X=falling, Total=total), "Total").size


def test_a_table_needs_bins_that_are_typed():
    child = {"repeat": 3, "parents": ["X"], "table": {"else": {"a": 0.5, "b": 0.5}}}
    with pytest.raises(bnet.ModelError, match="needs the bins of 'X'"):
        network(X=chain("X", 3, "1", "normal(previous(X), 1)"), T=child)
    child["table"] = {"-inf..0": {"a": 1, "b": 0}, "0..inf": {"a": 0, "b": 1}}
    halves = {"edges": ["-inf", 0, "inf"]}
    net = network(X=chain("X", 3, "1", "normal(previous(X), 1)", range=halves), T=child)
    assert net.query("T_3")["a"] == pytest.approx(stats.norm(1, 2**0.5).cdf(0), abs=1e-3)


def test_saving_editing_and_the_schema(tmp_path):
    net = walk(4, first="100")
    net.save(tmp_path / "walk.yaml")
    assert bnet.load(tmp_path / "walk.yaml").states("Y") == net.states("Y")
    jsonschema.validate({"nodes": {"X": chain("X", 4, 100, "=previous(X)")}}, schema())
    assert net.edit({"X": {"first": "0"}}).states("Y") == walk(4, first="0").states("Y")
    doubled = net.edit({"Y": {"distribution": "normal(2 * X, 1)"}})
    assert inner_edges(doubled, "Y")[0] < 200 < inner_edges(doubled, "Y")[-1]
    with pytest.raises(bnet.ModelError, match="no one table"):
        net.save(tmp_path / "walk.bif")


def test_more_steps_keep_the_bins():
    net = walk(2, range={"bins": 4})
    forecast = bnet.analysis.track(net, "X", steps=9)
    assert list(forecast.columns) == net.states("X")
    expected = np.diff(stats.norm(0, 12**0.5).cdf(net.model.nodes["X"].bins.bounds))
    assert forecast.loc[9].to_numpy() == pytest.approx(expected, abs=2e-3)
