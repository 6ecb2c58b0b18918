"""Independence that follows from the graph alone: d-separation (Pearl, 1988)."""

from __future__ import annotations

from bnet.model.decisions import information
from bnet.model.model import Model


def separated(model: Model, one: set[int], other: set[int], known: set[int]) -> bool:
    import networkx as nx

    one, other = one - known, other - known  # what is known depends on nothing
    if one & other:
        return False
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(model.variables)))
    graph.add_edges_from((p, v) for v, parents in enumerate(model.parents) for p in parents)
    for name, known_then in information(model.decisions).items():
        graph.add_edges_from((model.copies[each][0], model.copies[name][0]) for each in known_then)
    # A value that is known to be in its range is like one with an observed child.
    ranges = {
        v: ~v for name, node in model.nodes.items() if node.limits for v in model.copies[name]
    }
    graph.add_edges_from(ranges.items())
    known = known.union(ranges.values())
    return not (one and other) or bool(nx.is_d_separator(graph, one, other, known))
