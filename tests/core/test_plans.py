"""What plans cost, beside closed forms and networkx's heuristics."""

import math
import random

import networkx as nx
import numpy as np
import pytest
from conftest import bnlearn, chain, grid, random_tables
from networkx.algorithms.approximation import treewidth_min_degree, treewidth_min_fill_in

import bnet
from bnet import core
from bnet.inference.tables.elimination import Elimination


def clique_entries(net, variables):
    """Of the better of two tree decompositions of the variables' ancestral graph."""
    graph = nx.DiGraph([(p, v) for v in net.variables for p in net.parents(v)])
    kept = set(variables).union(*(nx.ancestors(graph, v) for v in variables if v in graph))
    moral = nx.moral_graph(graph.subgraph(kept))
    trees = (rule(moral)[1] for rule in (treewidth_min_degree, treewidth_min_fill_in))
    return min(sum(math.prod(len(net.states(v)) for v in bag) for bag in tree) for tree in trees)


@pytest.mark.parametrize(
    "name", ["alarm", "insurance", "hepar2", "andes", "pigs", "water", "barley", "munin1", "link"]
)
def test_plans_cost_no_more_than_a_peers_cliques(name):
    """A clique takes a step for each factor that it receives, and the backward pass two more."""
    net = bnlearn(name)
    leaves = set(net.variables).difference(*map(net.parents, net.variables))
    likelihood = {leaf: [1] * len(net.states(leaf)) for leaf in leaves}
    entries = clique_entries(net, net.variables)
    assert net.plan(net.variables[0], likelihood=likelihood).cost < 3 * entries
    assert net.plan(likelihood=likelihood).cost < 9 * entries


def test_a_chain_costs_four_multiplications_a_link():
    plan = chain(5000).plan("N2500", {"N4999": "a"})
    assert plan.cost <= 4 * 5000
    assert plan.largest_table == 4


@pytest.mark.parametrize("side", [16, 20, 24])
def test_a_grid_is_crossed_in_one_front(side):
    assert grid(side).plan(f"{side - 1},{side - 1}").cost < side**2 * 2 ** (side + 2)


def test_what_the_evidence_cuts_off_is_not_planned():
    net = grid(40)
    wall = {f"{row},{column}": "a" for row in range(3) for column in range(3) if 2 in (row, column)}
    assert set(net.plan("0,0", wall | {"39,39": "a"}).order) == {"0,1", "1,0", "1,1"}


def test_a_conflict_that_a_short_search_misses_is_found():
    """Seven pigeons are in six holes, far from the target, and no two are said to share one."""
    holes = [f"h{hole}" for hole in range(6)]
    same = {a: {b: {"yes": int(a == b)} for b in holes} for a in holes}
    nodes = {f"P{i}": {"table": dict.fromkeys(holes, "1/6")} for i in range(7)}
    pairs = {
        f"{i}&{j}": {"states": ["yes", "no"], "parents": [f"P{i}", f"P{j}"], "table": same}
        for i in range(7)
        for j in range(i)
    }
    net = bnet.from_dict({"nodes": {**nodes, **pairs, "T": {"table": {"a": 0.25, "b": 0.75}}}})
    apart = dict.fromkeys(pairs, "no")
    with pytest.raises(bnet.ImpossibleEvidence) as caught:
        net.query("T", apart)
    assert caught.value.findings == apart
    assert net.query("T", apart | {"6&5": "yes"}).tolist() == [0.25, 0.75]


def band(length, width):
    names = [f"N{i}" for i in range(length)]
    parents = {name: names[max(i - width, 0) : i] for i, name in enumerate(names)}
    return random_tables(parents, dict.fromkeys(names, 2))[0]


@pytest.mark.parametrize("width", [1, 3])
def test_a_revision_on_a_long_band_has_short_paths(width):
    net = band(3000, width)
    weights = dict.fromkeys(range(0, 3000, 3), np.ones(2))
    asked = core.question(core.REVISION, core.Findings({}, {}, weights), [1])
    (plan,) = Elimination(net.model, net.engine.budget).plans(asked)
    depths = [0] * (1 + len(plan.inputs))
    for left, right, _ in plan.steps:
        depths.append(1 + max(depths[left], depths[right]))
    assert max(depths) < 4 * math.log2(3000)


@pytest.mark.parametrize("limits", [{}, {"memory": 20_000}], ids=["one plan", "a query each"])
def test_trace_and_impact_on_a_band_match_separate_queries(limits):
    net, rng = band(300, 2), random.Random(0)
    seen = {
        f"N{i}": rng.choice(["s0", "s1"]) for i in rng.sample([*range(150), *range(151, 300)], 100)
    }
    steps = [dict([finding]) for finding in seen.items()]
    trace = bnet.analysis.trace(net.with_limits(**limits), "N150", steps)
    impact = bnet.analysis.impact(net.with_limits(**limits), "N150", seen, state="s0")
    for count, name in enumerate(seen, 1):
        so_far, others = (
            dict(list(seen.items())[:count]),
            {k: v for k, v in seen.items() if k != name},
        )
        assert trace.loc[count, "s0"] == pytest.approx(net.query("N150", so_far)["s0"])
        assert impact.loc[name, "without"] == pytest.approx(net.query("N150", others)["s0"])
        assert impact.loc[name, "beforehand"] == pytest.approx(net.probability({name: seen[name]}))
