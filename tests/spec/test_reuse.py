"""Rebuilding only what a change touches gives the network, or the error, of a full build."""

import random

import numpy as np
import pytest
from conftest import chain

import bnet

TEXT = """
params: {p: 0.2, q: 1 - p, n: 3, w: 1/3}
nodes:
  A: &root {table: {y: p, n: 1 - p}}
  Twin: *root
  B: {table: {lo: 0.5, mid: 0.3, hi: 0.2}, counts: {cases: [[5, 3, 2]], prior: 1}}
  C: {parents: [A, B], table: {y: {else: {on: 2 * p, off: 1 - 2 * p}}, n: [0.1, 0.9]}}
  Gate: {states: [t, f], formula: {t: A == 'y' and B == 'hi'}}
  Solved: {states: [y, n], parents: [C], overall: {y: 40%}, table: {on: solve, off: [1/3, 2/3]}}
  Named: {range: {from: 0, to: 10, bins: 4}}
  Unnamed: {range: {edges: [0, 1, 20]}}
  Sum: {parents: [A, Unnamed], value: {y: Named + w, n: 2 * Named}}
  Noisy: {states: [no, mild, bad], noisy_max: {causes: {A: {y: {bad: q}}, B: {hi: {mild: 1}}}}}
  Ranked: {states: [l, m, h], ranked: {weights: {B: 1, Noisy: 2}, sd: p}}
  Flip: {repeat: n, parents: [A], table: {y: {h: 0.6, t: 0.4}, n: {h: w}}}
  Step: {repeat: n, states: [a, b], previous: [Step], first: [1, 0], table: {a: [q, p], b: [0, 1]}}
"""
DIAGRAM = """
  Result: {parents: [Act], table: {go: {a: 0.1, b: 0.9}, stay: {a: 1}}}
decisions:
  Act: {knows: [Gate], parents: [A], utility: {go: {y: 10, n: -p}, stay: 0}}
"""


def random_change(net, rng):
    """Return an edit of one node. About half of them are mistakes."""
    nodes = net.model.nodes
    node, other = rng.choices(list(nodes.values()), k=2)

    def table(parents):
        rows = np.prod([len(nodes[name].states) for name in parents], dtype=int)
        return np.random.default_rng(rng.randrange(100)).dirichlet([1] * len(node.states), rows)

    choices = [
        {"table": table(node.sources)},
        {"table": table(node.sources) * rng.choice([1, 2])},
        {"states": rng.sample(node.states, len(node.states))},
        {"parents": [other.name], "table": table([other.name])},
        {"repeat": rng.choice([None, 2])},
        {"value": rng.choice(["Unnamed", "Named", "p", other.name]), "parents": None},
        {"range": {"from": 0, "to": 50, "bins": 2}},
        {"options": ["go", "wait"], "utility": None, "parents": None},
        None,
    ]
    name = rng.choice(["New", "p", "Flip_2"]) if rng.random() < 0.1 else node.name
    return {name: rng.choice(choices)}


def contents(net):
    """Return all that a build settles, as plain data."""
    model = net.model
    nodes = [
        (node.name, node.states, node.parents, node.repeat, type(node.kind), node.bins and True)
        for node in model.nodes.values()
    ]
    tables = [part.values.tolist() for node in model.nodes.values() for part in node.kind.parts]
    terms = [node.kind.law.terms for node in model.nodes.values() if node.kind.law]
    counts = {name: own.cases.tolist() for name, own in model.training.counts.items()}
    return nodes, tables, terms, counts, model.source.uses, model.source.unused, net.dumps()


def attempt(net, method, argument):
    """Return the changed network, or the same one with the text of the error."""
    try:
        return getattr(net, method)(argument), None
    except bnet.ModelError as error:
        return net, str(error)


@pytest.mark.slow
@pytest.mark.parametrize("text", [TEXT, TEXT + DIAGRAM])
@pytest.mark.parametrize("seed", range(2))
def test_random_changes_agree_with_a_full_build(text, seed):
    rng, errors, start = random.Random(seed), [], bnet.loads(text)
    for step in range(60):
        if step % 4 == 0:
            net = start
        if rng.random() < 0.2:
            change = "with_params", {rng.choice("pnw"): rng.choice(["0.3", "0.6", "2"])}
        else:
            change = "edit", random_change(net, rng)
        # A model that does not know what its nodes rest on has them all built again.
        full, expected = attempt(bnet.Network(net.model.with_source(uses={})), *change)
        net, error = attempt(net, *change)
        assert error == expected
        if not error:
            assert contents(net) == contents(full) == contents(bnet.loads(net.dumps()))
        errors.append(error)
    assert 10 < errors.count(None) < 50


def rebuilt(net, changed):
    old = net.model.nodes
    return {name for name, node in changed.model.nodes.items() if node is not old.get(name)}


def test_only_what_a_change_touches_is_built_again():
    net, long = bnet.loads(TEXT), chain(50)
    assert rebuilt(long, long.edit({"N7": {"table": [[1, 0], [0, 1]]}})) == {"N7"}
    assert rebuilt(long, long.edit({"N7": {"states": ["b", "a"]}})) == {"N7", "N8"}
    assert rebuilt(long, long.edit({"New": {"table": {"a": 1}}, "N49": None})) == {"New"}
    assert rebuilt(net, net.edit({"B": {"table": [0.2, 0.3, 0.5]}})) == {"B", "Solved"}
    assert rebuilt(net, net.with_params({"n": 5})) == {"Flip", "Step"}


def test_a_payoff_and_the_tables_that_it_rests_on_can_each_be_edited():
    net = bnet.loads(TEXT + DIAGRAM + "utilities: {Cost: {parents: [Twin], utility: {else: 1}}}")
    cost = {"parents": ["Result"], "utility": {"a": -2, "b": 0}}
    for changes in ({"Cost": cost}, {"Result": {"table": [[1, 0], [0, 1]]}}, {"Cost": None}):
        net = net.edit(changes)
        ours, full = net.model.utilities, bnet.loads(net.dumps()).model.utilities
        assert [(u.parents, u.values.tolist()) for u in ours] == [
            (u.parents, u.values.tolist()) for u in full
        ]


def test_a_uniform_quantity_has_a_value_only_while_an_expression_names_it():
    net = bnet.loads(TEXT).edit({"Sum": {"value": "Unnamed / 2", "parents": None}})
    assert net.model.nodes["Named"].kind.law is None
    assert net.query("Unnamed", {"Sum": "< 1"}).tolist() == pytest.approx([0.5, 0.5], abs=1e-3)


def test_an_edited_network_cites_no_line_of_the_old_text():
    net = bnet.loads(TEXT)
    with pytest.raises(bnet.ModelError, match=r"^line 7: node 'C'"):
        net.with_params({"p": 0.6})
    edited = net.edit({"Twin": None})
    with pytest.raises(bnet.ModelError, match=r"^node 'C'"):
        edited.with_params({"p": 0.6})
    assert str(edited.model.mistake(edited.model.nodes["C"], "why")) == "node 'C': why"
