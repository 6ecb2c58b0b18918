"""Learning links, and how sure they are."""

import itertools
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import bnlearn
from scipy import stats

import bnet
from bnet.drawing.paint import arrow_width
from bnet.formats.foreign.objects import pgmpy
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Dataset
from bnet.learning.structure.direction import acyclic, by_rank, compelled
from bnet.learning.structure.pc import p_value
from bnet.model.causal.directions import colliders

TRUTH = bnet.loads("""
    nodes:
      A: {table: {y: 0.5, n: 0.5}}
      B: {table: {y: 0.4, n: 0.6}}
      C: {states: [y, n], parents: [A], table: {y: {y: 0.9}, n: {y: 0.2}}}
      D: {states: [y, n], parents: [C], table: {y: {y: 0.8}, n: {y: 0.1}}}
""")
CASES = TRUTH.sample(3000, seed=2)


def links(net):
    return {"".join(sorted(edge)) for edge in net.to_networkx().edges}


def test_the_true_links_are_found_with_or_without_blanks():
    assert links(bnet.learn(CASES)) == {"AC", "CD"}
    gaps = np.random.default_rng(1).random(CASES.shape) < [0.2, 0.7, 0.2, 0.2]
    assert links(bnet.learn(CASES.mask(gaps))) == {"AC", "CD"}


def test_a_link_with_no_direction_runs_from_the_target_or_the_earlier_column():
    assert bnet.learn(CASES).parents("D") == ["C"]
    assert bnet.learn(CASES[["D", "C", "A"]]).parents("C") == ["D"]
    assert bnet.learn(CASES[["C", "D"]], "D").parents("C") == ["D"]


def test_two_causes_of_one_effect_are_found():
    frame = CASES[["A", "B"]].astype(str)
    frame.insert(0, "Either", (frame["A"] == "y") | (frame["B"] == "y"))
    assert bnet.learn(frame, required=[("A", "Either")]).parents("Either") == ["A", "B"]


def test_required_and_forbidden_edges():
    net = bnet.learn(CASES, required=[("B", "a")], forbidden=[("C", "D"), ("D", "C")])
    assert "B" in net.parents("A")
    assert "CD" not in links(net)


def test_classifiers():
    assert links(bnet.learn(CASES, "B", method="naive")) == {"AB", "BC", "BD"}
    assert links(bnet.learn(CASES, "B", method="tan")) == {"AB", "BC", "BD", "AC", "CD"}
    assert bnet.learn(CASES, "A", method="tan").parents("A") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "tan"}, "needs a target"),
        ({"required": [("A", "B"), ("B", "A")]}, "cycle"),
        ({"required": [("A", "B")], "forbidden": [("A", "B")]}, "both required and forbidden"),
        ({"required": [("A", "Z")]}, "unknown column 'Z'"),
        ({"score": "bik"}, "Did you mean 'bic'"),
        ({"tiers": ["A", "B"]}, "a list of lists"),
        ({"tiers": [["A"], ["a"]]}, "in two tiers"),
        ({"tiers": [["A"], ["B"]], "required": [("B", "A")]}, "against the order of the tiers"),
        ({"tiers": [["A"]], "method": "tan", "target": "A"}, "set form"),
        ({"weights": [1, 2]}, "one number for each"),
        ({"weights": np.zeros(3000)}, "weight is zero"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(bnet.QueryError, match=message):
        bnet.learn(CASES, **options)


def test_the_command_is_quiet_and_the_same_on_every_run(tmp_path):
    bnet.example("asia").sample(1500, seed=0).to_csv(tmp_path / "cases.csv", index=False)
    command = [sys.executable, "-m", "bnet", "learn", tmp_path / "cases.csv"]
    runs = [
        subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    ]
    assert runs[0].stdout == runs[1].stdout
    assert len(bnet.loads(runs[0].stdout).variables) == 8
    assert {line.split()[0] for line in runs[0].stderr.splitlines()} <= {"Fitted", "No"}


@pytest.mark.parametrize("method", ["hill-climb", "pc", "tan"])
@pytest.mark.parametrize("blank", ["X", "Y"])
def test_a_column_that_is_mostly_blank_keeps_its_link(method, blank):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("abcd"), (1000, 2)), columns=["T", "X"])
    frame["Y"] = frame["X"]
    frame[blank] = frame[blank].mask(rng.random(1000) < 0.9)
    net = bnet.learn(frame, "T", method=method, pseudocount=0.5)
    assert links(net) - {"TX", "TY"} == {"XY"}
    assert net.query("Y", {"X": "a"})["a"] > 0.7


def test_a_second_parent_that_is_mostly_blank_is_found_even_if_it_must_be_a_parent():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 3000))
    frame = pd.DataFrame({"A": a, "B": b, "C": rng.random(3000) < 0.05 + 0.6 * a + 0.3 * b})
    frame["B"] = frame["B"].mask(rng.random(3000) < 0.85)
    assert bnet.learn(frame, tiers=[["A", "B"], ["C"]]).parents("C") == ["A", "B"]


@pytest.mark.parametrize("seed", range(5))
def test_blanks_make_no_links_out_of_noise(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(3, size=(1000, 6)), columns=list("ABCDEF"))
    assert not links(bnet.learn(frame.mask(rng.random((1000, 6)) < [0, 0, 0.3, 0.6, 0.9, 0.9])))


@pytest.mark.parametrize("method", ["hill-climb", "pc"])
def test_tiers_and_edges_turn_links_round(method):
    def arrows(**options):
        return set(map("".join, bnet.learn(CASES, method=method, **options).to_networkx().edges))

    assert arrows(tiers=[["A", "B"], ["C"], ["D"]]) == {"AC", "CD"}
    assert arrows(tiers=[["d"], ["c"], ["a"]]) == {"DC", "CA"}
    assert arrows(required=[("D", "C"), ("B", "A")]) == {"DC", "CA", "BA"}
    assert arrows(forbidden=[("C", "A")]) == {"AC", "CD"}


@pytest.mark.parametrize("method", ["hill-climb", "pc", "tan"])
def test_weights_are_repeated_rows(method):
    rng = np.random.default_rng(0)
    frame = CASES[:300].assign(N=rng.normal(size=300) + (CASES["D"][:300] == "y"))
    frame, counts = frame.mask(rng.random(frame.shape) < 0.1), rng.integers(4, size=300)
    expected = bnet.learn(frame.loc[frame.index.repeat(counts)], "D", method=method)
    for net in (
        bnet.learn(frame, "D", method=method, weights=counts),
        bnet.learn(frame.assign(n=counts), "D", method=method, weights="n"),
        bnet.learn(frame.assign(NumCases=counts), "D", method=method),
    ):
        assert net.variables == expected.variables
        for name in net.variables:
            pd.testing.assert_frame_equal(net.table(name), expected.table(name))
    shares = np.full(len(CASES), 1 / len(CASES))
    assert bnet.learn(CASES, weights=shares).dumps() == bnet.learn(CASES).dumps()


def test_pc_finds_a_collider_as_pgmpy_does_with_its_own_test():
    frame = bnlearn("earthquake").sample(20_000, seed=0)
    with pgmpy("causal_discovery") as discovery:
        peer = discovery.PC("stable", "chi_square", return_type="dag", show_progress=False)
        expected = set(peer.fit(frame).causal_graph_.edges())
    assert set(bnet.learn(frame, method="pc").to_networkx().edges) == expected
    assert ("Burglary", "Alarm") in expected


def test_the_test_of_independence_is_pearsons():
    states = np.random.default_rng(0).integers(3, size=(3, 200))
    tests = [
        stats.chi2_contingency(pd.crosstab(*states[:2, states[2] == z]), correction=False)
        for z in range(3)
    ]
    expected = stats.chi2.sf(sum(t.statistic for t in tests), sum(t.dof for t in tests))
    assert p_value(Dataset(states, [3] * 3, np.ones(200)), 0, 1, [2]) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(25))
def test_a_direction_is_compelled_if_every_equivalent_graph_has_it(seed):
    rng = np.random.default_rng(seed)
    edges = [pair for pair in itertools.combinations(range(5), 2) if rng.random() < 0.55]
    required = {edge for edge in edges if rng.random() < 0.2}

    def immoralities(links):
        pairs = itertools.permutations(links, 2)
        return {
            (a, b, c) for (a, b), (c, d) in pairs if b == d and {(a, c), (c, a)}.isdisjoint(links)
        }

    orders = itertools.permutations(range(5))
    graphs = [{tuple(sorted(edge, key=order.index)) for edge in edges} for order in orders]
    alike = [g for g in graphs if required <= g and immoralities(g) == immoralities(edges)]
    constraints = Constraints(np.ones((5, 5), bool), required, [])
    assert compelled(edges, colliders(edges), constraints) == set.intersection(*alike)
    assert by_rank(edges, rng.permutation(5), constraints) in alike
    assert acyclic(edges, colliders(edges), constraints) in alike


def test_link_strength():
    rng = np.random.default_rng(0)
    frame = CASES[:1000].assign(E=rng.integers(4, size=1000), F=rng.integers(4, size=1000))
    table = bnet.link_strength(frame, resamples=40)
    assert list(table.columns) == ["parent", "child", "strength", "direction"]
    assert {"".join(sorted(pair)) for pair in table[:2].to_numpy()[:, :2]} == {"AC", "CD"}
    assert table[:2].to_numpy()[:, 2:].ravel().tolist() == pytest.approx([1, 0.5] * 2, abs=0.05)
    assert (table["strength"][2:] < 0.3).all()
    assert table.equals(bnet.link_strength(frame, resamples=40))
    ordered = bnet.link_strength(CASES, resamples=5, tiers=[["D"], ["C"]], ignore="B")
    assert ordered.to_numpy().tolist() == [["C", "A", 1, 1], ["D", "C", 1, 1]]
    assert bnet.link_strength(frame[["E"]], resamples=2).shape == (0, 4)


def test_a_link_on_the_edge_of_being_found_has_a_middling_strength():
    frame = pd.DataFrame({"X": [*"aabb"], "Y": [*"uvuv"], "n": [29, 21, 21, 29]})
    (strength,) = bnet.link_strength(frame, resamples=400, weights="n")["strength"]
    # G is about a noncentral chi-squared, and must pass log(100) + 1.
    assert strength == pytest.approx(stats.ncx2.sf(np.log(100) + 1, 1, 2.57), abs=0.06)


def test_strength_is_drawn_as_width():
    table = pd.DataFrame({"parent": ["D", "Q"], "child": ["C", "A"], "strength": [0.9, 1]})

    def widths(strength):
        arrows = TRUTH.draw(strength=strength).axes[0].findobj(lambda a: a.get_gid() == "edges")
        return list(arrows[0].get_linewidths())

    assert widths(table) == pytest.approx([arrow_width(0), arrow_width(0.9)])
    assert len(set(widths(None))) == 1
    for wrong in (table[1:], table.assign(strength=90), {"A": 1}):
        with pytest.raises(bnet.QueryError, match="strength"):
            TRUTH.draw(strength=wrong)


def test_fit_takes_edges_or_a_graph():
    edges = [("A", "C"), ("C", "D")]
    expected = bnet.fit({"nodes": {"A": {}, "C": {"parents": "A"}, "D": {"parents": "C"}}}, CASES)
    for structure in (
        edges,
        iter(edges),
        np.array(edges),
        nx.DiGraph(edges),
        nx.DiGraph(edges).edges,
    ):
        assert entries(bnet.fit(structure, CASES)) == entries(expected)
    assert entries(bnet.fit(TRUTH.to_networkx(), CASES.astype(str))) == entries(
        bnet.fit(TRUTH, CASES)
    )
    for wrong, message in (
        (nx.Graph(edges), "no direction"),
        (["AC"], "a pair"),
        ([*edges, ("D", "A")], "cycle"),
    ):
        with pytest.raises(bnet.ModelError, match=message):
            bnet.fit(wrong, CASES)


def entries(net):
    return {name: net.table(name).to_dict() for name in net.variables}
