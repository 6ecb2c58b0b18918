"""The most probable explanation, and noisy-MAX nodes."""

import json
import math
from fractions import Fraction

import pytest
from conftest import bnlearn, chain

import bnet

FEVER = """
nodes:
  Flu: {table: {yes: 10%, no: 90%}}
  Cold: {table: {yes: 20%, no: 80%}}
  Fever:
    states: [none, mild, high]
    noisy_max:
      leak: {mild: 1%}
      causes:
        Flu: {yes: {mild: 50%, high: 30%}}
        Cold: {yes: {mild: 20%}}
"""


def noisy_or(causes):
    nodes = {f"C{i}": {"table": {"no": 0.99, "yes": 0.01}} for i in range(causes)}
    section = {"leak": {"on": 0.001}, "causes": {name: {"yes": {"on": 0.5}} for name in nodes}}
    return bnet.from_dict(
        {"nodes": {**nodes, "E": {"states": ["off", "on"], "noisy_max": section}}}
    )


def test_a_chain_is_explained_at_once():
    best = chain(40).mpe({"N39": "a"})
    assert best.states == {f"N{i}": "a" for i in range(39)}
    assert best.probability == pytest.approx(0.3 * 0.9**39 / (0.5 - 0.2 * 0.8**39))


def test_the_best_of_all_is_not_the_best_of_each():
    net = bnet.loads("""
        nodes:
          A: {table: {y: 0.4, n: 0.6}}
          B: {states: [y, n], parents: [A], table: {y: {y: 1}, n: {y: 0.45}}}
    """)
    assert (net.mpe().states, net.mpe().probability) == ({"A": "y", "B": "y"}, pytest.approx(0.4))
    assert net.mpe(over=["A"]).states == {"A": "n"}


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("alarm", {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH"}),
        ("hepar2", {"jaundice": "present", "ascites": "present", "spiders": "present"}),
    ],
)
def test_no_single_change_improves_a_real_explanation(name, evidence):
    net = bnlearn(name)
    best = net.mpe(evidence)
    world = best.states | evidence
    assert best.probability == pytest.approx(net.probability(world) / net.probability(evidence))
    for variable, state in best.states.items():
        others = {k: v for k, v in world.items() if k != variable}
        assert net.query(variable, others).idxmax() == state


def test_an_explanation_too_improbable_for_a_float():
    best = bnet.example("cab", params={"witnesses": 3000}).mpe()
    assert set(best.states.values()) == {"red"}
    assert best.log_probability == pytest.approx(math.log(0.75) + 3000 * math.log(0.6))


def test_a_noisy_max_table():
    net = bnet.loads(FEVER)
    assert net.parents("Fever") == ["Flu", "Cold"]
    assert net.table("Fever").loc["no", "no"].tolist() == [0.99, 0.01, 0]
    both = net.query("Fever", {"Flu": "yes", "Cold": "yes"}, exact=True)
    assert both.tolist() == [Fraction("0.1584"), Fraction("0.5416"), Fraction("0.3")]


def test_three_hundred_causes_stay_factored_and_helpers_never_show():
    net = noisy_or(300)
    off = 0.999 * 0.995**300
    assert net.query("E")["off"] == pytest.approx(off)
    marginals = net.marginals({"E": "on"})
    assert marginals["C7"]["yes"] == pytest.approx(0.01 * (1 - off * 0.5 / 0.995) / (1 - off))
    assert list(marginals) == net.variables == [*net.parents("E"), "E"]
    assert set(net.plan("C0", {"E": "on"}).order) < set(net.variables)
    assert set(net.mpe({"E": "off"}).states.values()) == {"no"}
    for too_much in (lambda: net.table("E"), lambda: net.mpe({"E": "on"})):
        with pytest.raises(bnet.TooLarge):
            too_much()


def test_repeated_noisy_nodes():
    net = bnet.loads(FEVER.replace("    states: [none", "    repeat: 2\n    states: [none"))
    assert net.probability({"Fever": ["high", "high"]}, exact=True) == Fraction("0.009")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Cold: {yes: {mild", "Cold: {ys: {mild", "line 11.*Did you mean 'yes'"),
        ("Cold: {yes: {mild", "Cld: {yes: {mild", "Did you mean 'Cold'"),
        ("high: 30%", "high: 60%", "line 10.*row for Flu=yes sums to 1.1"),
        ("[none, mild, high]", "[yes, mild, high, no]", "order: strongest first"),
        ("leak:", "leek:", "Did you mean 'leak'"),
        ("    states: [none, mild, high]\n", "", "weakest to strongest"),
        ("    noisy_max", "    parents: [Flu]\n    noisy_max", "takes the place of"),
    ],
)
def test_mistakes_in_a_noisy_node(old, new, cause):
    with pytest.raises(bnet.ModelError, match=cause):
        bnet.loads(FEVER.replace(old, new))


def test_command(cli):
    answer = json.loads(
        cli("mpe", "cab", "-e", "Witness=blue:3", "--over", "Culprit", "--json").out
    )
    assert answer["states"] == {"Culprit": "blue"}
    assert answer["probability"] == pytest.approx(9 / 17)
