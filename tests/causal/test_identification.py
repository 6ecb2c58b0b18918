"""Adjustment sets and the ID algorithm, against networkx and against the full model's effects."""

import itertools

import networkx as nx
import numpy as np
import pytest
from causes import World

import bnet
from bnet.causal import adjustment_sets, effect, explain


def dagitty(tmp_path, text):
    (path := tmp_path / "graph.dagitty").write_text(f"dag {{ {text} }}")
    return path


def minimal_sets_by_networkx(world, cause, outcome):
    graph = nx.DiGraph(world.parents).reverse()
    causal = nx.descendants(graph, cause) & {outcome, *nx.ancestors(graph, outcome)}
    forbidden = causal.union(*(nx.descendants(graph, name) for name in causal))
    graph.remove_edges_from([(cause, name) for name in causal])
    usable = [n for n in world.observed if n not in {cause, outcome, *forbidden}]
    subsets = (set(s) for k in range(len(usable) + 1) for s in itertools.combinations(usable, k))
    valid = [each for each in subsets if nx.is_d_separator(graph, cause, outcome, each)]
    return [each for each in valid if not any(other < each for other in valid)]


@pytest.mark.parametrize("seed", range(60))
def test_the_sets_are_all_the_minimal_ones_smallest_first(seed):
    rng = np.random.default_rng(seed)
    world = World.random(rng, 10, latent=seed % 3, density=0.3)
    for cause, outcome in [("V7", "V9"), ("V9", "V8"), ("V5", "V8")]:
        expected = minimal_sets_by_networkx(world, cause, outcome)
        found = adjustment_sets(world.graph, cause, outcome)
        assert sorted(map(sorted, found)) == sorted(map(sorted, expected))
        assert list(map(len, found)) == sorted(map(len, found))
        for first in adjustment_sets(world.graph, cause, outcome, limit=1):
            assert first in expected
            assert len(first) == len(expected[0])


def ladders(count):
    """Return a graph with so many back doors, each of which either of two nodes closes."""
    rungs = [[(f"A{i}", "X"), (f"A{i}", f"B{i}"), (f"B{i}", "Y")] for i in range(count)]
    return [("X", "Y"), *itertools.chain(*rungs)]


def test_very_many_sets_are_cut_short_with_a_warning():
    assert len({frozenset(each) for each in adjustment_sets(ladders(10), "X", "Y")}) == 1024
    with pytest.warns(bnet.BnetWarning, match="more adjustment sets"):
        assert {len(each) for each in adjustment_sets(ladders(40), "X", "Y")} == {40}


def test_the_smallest_set_is_first_though_it_is_far_from_both_ends():
    sides = [[("Z", f"A{i}"), (f"A{i}", "X"), ("Z", f"B{i}"), (f"B{i}", "Y")] for i in range(9)]
    assert adjustment_sets([("X", "Y"), *itertools.chain(*sides)], "X", "Y", limit=1) == [{"Z"}]


@pytest.mark.parametrize("seed", range(80))
def test_an_identified_effect_is_that_of_the_full_model(seed):
    rng = np.random.default_rng(seed)
    world = World.random(rng, 5, latent=2 + seed % 2, density=0.55, concentration=4)
    data = world.population(200_000)
    for cause in world.observed[:-1]:
        if "not identified" in explain(world.graph, cause, "V4"):
            with pytest.raises(bnet.QueryError, match=rf"not identified.*path {cause} <- .*latent"):
                effect(world.graph, cause, "V4", data)
        else:
            found = effect(world.graph, cause, "V4", data)
            assert found.estimate == pytest.approx(world.effect(cause, "V4"), abs=1e-3)


# Small graphs from the literature on identification, in dagitty's text.
NOT_IDENTIFIED = {
    "bow": "X -> Y X <-> Y",
    "confounded mediator": "X -> Z -> Y X <-> Z",
    "confounded mediator and direct path": "X -> Z -> Y X -> Y X <-> Z",
    "instrument": "Z -> X -> Y X <-> Y",
    "confounder that is a collider": "Z -> X -> Y Z -> Y X <-> Z <-> Y",
    "two confounded links": "X -> Z -> Y X <-> Y Z <-> Y",
    "crossed mediators": "X -> A -> Y B -> Y X <-> B A <-> B",
    "front door with a side path": "X -> M -> Y X -> Y X <-> Y",
}
IDENTIFIED = {
    "X -> M -> Y X <-> Y": "front door",
    "X -> {A B} -> Y X <-> Y": "front door",
    "W -> Z -> X -> Y W <-> X W <-> Y": "ID algorithm",
    "X -> M -> Y X <-> Y Z -> {X M Y}": "ID algorithm",
    "X -> Y X <-> Z <-> Y": "stratified",
}


@pytest.mark.parametrize("text", NOT_IDENTIFIED.values(), ids=NOT_IDENTIFIED)
def test_the_known_graphs_are_not_identified(text, tmp_path):
    path = dagitty(tmp_path, text)
    assert adjustment_sets(path, "X", "Y") == []
    assert explain(path, "X", "Y").startswith("The effect of X on Y is not identified")


@pytest.mark.parametrize(("text", "method"), IDENTIFIED.items())
def test_the_known_graphs_are_identified(text, method, tmp_path):
    bnet.causal.save(path := dagitty(tmp_path, text), tmp_path / "graph.json")
    nodes = bnet.formats.read_structure_file(tmp_path / "graph.json", None).model.nodes
    parents = {name: list(node.parents) for name, node in nodes.items()}
    latent = [name for name, node in nodes.items() if node.latent]
    world = World.on(np.random.default_rng(1), parents, latent, sizes=(2, 3), concentration=3)
    found = effect(path, "X", "Y", world.population(300_000), values=(0, 1), state=1)
    assert found.method == method
    assert found.estimate == pytest.approx(world.effect("X", "Y"), abs=5e-4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "Age -> {X Y} X -> Y {X Y} -> Weight",
            "Adjust for Age. Do not adjust for Weight, which is a collider.",
        ),
        ("X -> M -> Y", "No adjustment is needed. Do not adjust for M, which is a mediator."),
        (
            "X -> Y X <-> Z <-> Y Z -> W",
            "for Z, which is a collider. Do not adjust for W, which lies below a collider.",
        ),
        ("X -> Y -> {A B}", "Do not adjust for A and B, which follow from the effect of X on Y."),
        ("Y -> X", "No path of arrows leads from X to Y, so the effect is 0."),
        ("X -> M -> Y X <-> Y", "identified by the front door, through M."),
        (
            "X -> Y U [latent] U -> {X Y}",
            "no observed node can close the path X <- U (latent) -> Y.",
        ),
    ],
)
def test_the_result_in_words(text, words, tmp_path):
    assert words in explain(dagitty(tmp_path, text), "X", "Y")


@pytest.mark.parametrize("seed", range(20))
def test_a_node_is_warned_of_if_and_only_if_it_would_spoil_the_set(seed):
    world = World.random(np.random.default_rng(seed), 7, latent=2, density=0.35)
    data, words = world.population(20_000), explain(world.graph, "V2", "V5")
    if "djust" not in words or "No adjustment set" in words:
        return
    chosen, warned = adjustment_sets(world.graph, "V2", "V5")[0], words.partition("Do not")[2]
    for name in set(world.observed) - {"V2", "V5", *chosen}:
        if name in warned:
            with pytest.raises(bnet.QueryError, match="does not work"):
                effect(world.graph, "V2", "V5", data, adjust=[*chosen, name])
        else:
            found = effect(world.graph, "V2", "V5", data, adjust=[*chosen, name])
            assert found.estimate == pytest.approx(world.effect("V2", "V5"), abs=0.01)


def test_every_form_of_graph_gives_the_same_sets():
    links = [("Z", "X"), ("Z", "W"), ("W", "Y"), ("X", "Y")]
    marked = nx.DiGraph(links)
    marked.nodes["W"]["latent"] = True
    nodes = {"Z": {}, "X": {"parents": ["Z"]}, "W": {"parents": ["Z"], "latent": True}}
    typed = {"nodes": nodes | {"Y": {"value": "X + W"}}}  # only its expression names its parents
    assert adjustment_sets(links, "x", "y") == [{"W"}, {"Z"}]
    assert adjustment_sets(links, "X", "Y", hidden="W") == [{"Z"}]
    assert adjustment_sets(marked, "X", "Y") == adjustment_sets(typed, "X", "Y") == [{"Z"}]
    assert adjustment_sets(bnet.example("umbrella"), "Rain_2", "Umbrella_3") == [set()]


@pytest.mark.parametrize(
    ("graph", "cause", "message"),
    [
        ([("X", "Y"), ("Y", "X")], "X", "cycle"),
        ([("X", "Y")], "Y", "both the cause and the outcome"),
        ([("Dose", "Y")], "Doze", "Did you mean 'Dose'"),
        ({"nodes": {"X": {"latent": True}, "Y": {"parents": ["X"]}}}, "X", "'X' is latent"),
        ({"nodes": {"X": {"latent": "maybe"}, "Y": {}}}, "X", "true or false"),
    ],
)
def test_a_bad_graph_or_name_is_refused(graph, cause, message):
    with pytest.raises(bnet.BnetError, match=message):
        adjustment_sets(graph, cause, "Y")
