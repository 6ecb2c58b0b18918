"""The one view of a model's links, against networkx."""

import networkx as nx
import numpy as np
import pytest

from bnet.model.graph import Graph

SIZE = 9


def random_parents(rng):
    return {child: [p for p in range(child) if rng.random() < 0.3] for child in range(SIZE)}


def some(rng, chance):
    return {vertex for vertex in range(SIZE) if rng.random() < chance}


@pytest.mark.parametrize("seed", range(40))
def test_a_rewired_graph_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    parents, others = random_parents(rng), random_parents(rng)
    changes = {vertex: others[vertex] for vertex in some(rng, 0.3)}
    graph = Graph(parents, parents.__getitem__).with_parents(changes)
    peer = nx.DiGraph(parents | changes).reverse()
    for vertex in range(SIZE):
        assert graph.ancestors([vertex]).keys() == {vertex, *nx.ancestors(peer, vertex)}
        assert graph.descendants([vertex]).keys() == {vertex, *nx.descendants(peer, vertex)}

    # A hint about a vertex is like an observed child.
    known, hinted = some(rng, 0.25), some(rng, 0.2)
    peer.add_edges_from((vertex, f"hint {vertex}") for vertex in hinted)
    given = known | {f"hint {vertex}" for vertex in hinted}
    unknown = set(range(SIZE)) - known
    for start in unknown:
        expected = {v for v in unknown - {start} if not nx.is_d_separator(peer, start, v, given)}
        assert graph.d_connected([start], known, hinted) - known == {start, *expected}
