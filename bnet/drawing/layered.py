"""A layered layout on networkx alone, after Sugiyama, Tagawa and Toda (1981).

An edge that skips layers gets a thin stand-in on each, which reserves it a lane. Edges bend only
in the gaps between layers, so none can cross a box.
"""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import TYPE_CHECKING

import networkx as nx

from bnet.drawing.layout import ARROW, NODE_GAP, RANK_GAP, Direction, Layout, Point, Route

if TYPE_CHECKING:
    from bnet.drawing.layout import Boxes

_LANE_GAP = 9.0
_SWEEPS = 12


def layered(boxes: Boxes, direction: Direction) -> Layout:
    across, along = ("width", "height") if direction == "down" else ("height", "width")
    rank = _ranks(boxes)
    graph, chains = _with_stand_ins(boxes, rank)
    breadth = {node: boxes.nodes[node][across] if node in boxes else 0.0 for node in graph}
    depth = {node: boxes.nodes[node][along] if node in boxes else 0.0 for node in graph}
    layers: list[list[int]] = [[] for _ in range(max(rank.values()) + 1)]
    for node in nx.dfs_preorder_nodes(graph.to_undirected(as_view=False)):
        layers[rank[node]].append(node)
    x = _spread(graph, _untangle(graph, layers), breadth)

    # A gap is deeper where edges travel far sideways, to keep them apart.
    gaps = [
        RANK_GAP
        + min(0.12 * max((abs(x[a] - x[b]) for a, b in graph.out_edges(layer)), default=0), 110)
        for layer in layers
    ]
    depths = [max((depth[node] for node in layer), default=0.0) for layer in layers]
    tops = list(accumulate((d + gap for d, gap in zip(depths, gaps, strict=True)), initial=0.0))

    def y(node: int, side: int = 0) -> float:
        return tops[rank[node]] + (depths[rank[node]] + side * depth[node]) / 2

    def port(node: int, other: int, others: Sequence[int]) -> float:
        """Edges leave or enter a box side by side, in the order of their far ends."""
        place = sorted(others, key=x.__getitem__).index(other)
        return x[node] + breadth[node] * 0.9 * ((place + 1) / (len(others) + 1) - 0.5)

    def turned(across: float, along: float) -> Point:
        return (across, -along) if direction == "down" else (along, -across)

    routes = {}
    for chain in chains:
        lanes = [x[node] for node in chain]
        lanes[0] = port(chain[0], chain[1], list(graph.succ[chain[0]]))
        lanes[-1] = port(chain[-1], chain[-2], list(graph.pred[chain[-1]]))
        points = [(lanes[0], y(chain[0], 1))]
        for node, (start, end) in zip(chain, pairwise(lanes), strict=False):
            leave = tops[rank[node]] + depths[rank[node]]
            enter = tops[rank[node] + 1] - (ARROW + 2 if node == chain[-2] else 0)
            points += [points[-1], (start, leave), (start, leave)]
            points += [(start, (leave + enter) / 2), (end, (leave + enter) / 2), (end, enter)]
        base = (lanes[-1], y(chain[-1], -1) - ARROW)
        points += [points[-1], base, base]
        tip = turned(lanes[-1], y(chain[-1], -1))
        routes[chain[0], chain[-1]] = Route([turned(*point) for point in points], tip)
    return Layout({node: turned(x[node], y(node)) for node in boxes}, routes)


def _ranks(boxes: Boxes) -> dict[int, int]:
    """Generations, with a node moved down to its children where that shortens its edges."""
    rank = {node: i for i, layer in enumerate(nx.topological_generations(boxes)) for node in layer}
    for node in reversed(list(rank)):
        if boxes.out_degree(node) > boxes.in_degree(node):
            rank[node] = min(rank[child] for child in boxes.succ[node]) - 1
    return rank


def _with_stand_ins(boxes: Boxes, rank: dict[int, int]) -> tuple[Boxes, list[list[int]]]:
    """The graph in which every edge spans one gap, and each original edge as a path in it."""
    graph: Boxes = nx.DiGraph()
    graph.add_nodes_from(boxes)
    chains = []
    for start, end in boxes.edges:
        between = {-len(rank) - i: r for i, r in enumerate(range(rank[start] + 1, rank[end]))}
        rank.update(between)
        chains.append([start, *between, end])
        nx.add_path(graph, chains[-1])
    return graph, chains


def _untangle(graph: Boxes, layers: list[list[int]]) -> list[list[int]]:
    """Sort each layer by where its neighbours are, sweeping down and up. Keep the best sweep."""
    place = {node: (i + 0.5) / len(layer) for layer in layers for i, node in enumerate(layer)}
    best = (_crossings(graph, layers, place), [list(layer) for layer in layers])
    for sweep in range(2 * _SWEEPS):
        side = graph.succ if sweep % 2 else graph.pred
        for layer in reversed(layers) if sweep % 2 else layers:
            pull = {node: fmean([place[n] for n in side[node]] or [place[node]]) for node in layer}
            layer.sort(key=pull.__getitem__)
            place.update({node: (i + 0.5) / len(layer) for i, node in enumerate(layer)})
        best = min(best, (_crossings(graph, layers, place), [list(layer) for layer in layers]))
    return best[1]


def _crossings(graph: Boxes, layers: list[list[int]], place: dict[int, float]) -> int:
    count = 0
    for layer in layers:
        ends: list[float] = []
        for _, end in sorted((place[a], place[b]) for a, b in graph.out_edges(layer)):
            count += len(ends) - bisect(ends, end)
            insort(ends, end)
    return count


def _spread(graph: Boxes, layers: list[list[int]], breadth: dict[int, float]) -> dict[int, float]:
    """Positions along each layer: near the neighbours, in order, and apart."""
    x = dict.fromkeys(graph, 0.0)
    for sweep in range(4 * _SWEEPS):
        for layer in reversed(layers) if sweep % 2 else layers:
            steps = (
                (breadth[a] + breadth[b]) / 2
                + (NODE_GAP if breadth[a] and breadth[b] else _LANE_GAP)
                for a, b in pairwise(layer)
            )
            offsets = list(accumulate(steps, initial=0.0))
            wanted = [fmean([x[n] for n in nx.all_neighbors(graph, node)] or [0]) for node in layer]
            shifts = _nondecreasing(
                [w - offset for w, offset in zip(wanted, offsets, strict=False)]
            )
            x.update(zip(layer, map(sum, zip(shifts, offsets, strict=False)), strict=True))
    return x


def _nondecreasing(values: Sequence[float]) -> list[float]:
    """The nearest sequence that never falls, by pooling neighbours that do."""
    pools: list[tuple[float, int]] = []
    for value in values:
        total, count = value, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier = pools.pop()
            total, count = total + earlier[0], count + earlier[1]
        pools.append((total, count))
    return [total / count for total, count in pools for _ in range(count)]
