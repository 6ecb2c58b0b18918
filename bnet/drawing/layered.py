"""A layered layout that needs only networkx, after Sugiyama, Tagawa and Toda (1981).

An edge that skips layers gets a dummy node in each, which reserves a lane for it. Edges bend only
in the gaps between layers, so none can cross a box.
"""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean

import networkx as nx

from bnet.drawing import layout
from bnet.drawing.frames import frame_ends, moved_apart
from bnet.drawing.layout import Boxes, Direction, Placement, Point, Route

_LANE_GAP = 9.0  # between an edge that passes through a layer and whatever is beside it
_ROUNDS = 12  # of sweeps down and up the layers. More take longer, and may remove more crossings.
# The extra depth of a gap for each point that an edge travels sideways in it, and the most of that.
_DEPTH_PER_SHIFT, _MAX_EXTRA_DEPTH = 0.12, 110


def layered(boxes: Boxes, direction: Direction) -> Placement:
    """Place the boxes and route the edges.

    The work is done as if the layers ran down the page, with x along each layer. A box's breadth is
    its size along its layer, and its depth is its size in the other direction.
    """
    across, along = ("width", "height") if direction == "down" else ("height", "width")
    rank = _ranks(boxes)
    graph, paths = _with_dummy_nodes(boxes, rank)
    breadth = {node: boxes.nodes[node][across] if node in boxes else 0.0 for node in graph}
    depth = {node: boxes.nodes[node][along] if node in boxes else 0.0 for node in graph}
    layers: list[list[int]] = [[] for _ in range(max(rank.values()) + 1)]
    for node in nx.dfs_preorder_nodes(graph.to_undirected(as_view=False)):
        layers[rank[node]].append(node)
    x = _positions(graph, _reduce_crossings(graph, layers), breadth)
    frames = dict(nx.get_node_attributes(boxes, "frames"))
    for first, *between, last in paths if frames else ():  # a link within a frame stays within it
        shared = [each for each in frames.get(first, ()) if each in frames.get(last, ())]
        frames |= dict.fromkeys(between, tuple(shared))
    if frames:
        x = moved_apart(layers, x, breadth, frames)

    # A gap is deeper where edges travel far sideways, to keep them apart.
    shifts = [max((abs(x[a] - x[b]) for a, b in graph.out_edges(own)), default=0) for own in layers]
    gaps = [layout.RANK_GAP + min(_DEPTH_PER_SHIFT * shift, _MAX_EXTRA_DEPTH) for shift in shifts]
    ends = frame_ends(layers, frames)
    gaps = [gap + layout.FRAME_ROOM * count for gap, count in zip(gaps, ends, strict=True)]
    depths = [max((depth[node] for node in layer), default=0.0) for layer in layers]
    tops = list(accumulate((d + gap for d, gap in zip(depths, gaps, strict=True)), initial=0.0))

    def y(node: int, side: int = 0) -> float:
        """Return the y of a box's middle, or of its top for a side of -1 and its bottom for 1."""
        return tops[rank[node]] + (depths[rank[node]] + side * depth[node]) / 2

    def port(node: int, other: int, others: Sequence[int]) -> float:
        """Return the x at which an edge meets a box. Edges are in the order of their far ends."""
        place = sorted(others, key=x.__getitem__).index(other)
        return x[node] + breadth[node] * 0.9 * ((place + 1) / (len(others) + 1) - 0.5)

    def oriented(across: float, along: float) -> Point:
        return (across, -along) if direction == "down" else (along, -across)

    routes = {}
    for path in paths:
        lanes = [x[node] for node in path]
        lanes[0] = port(path[0], path[1], list(graph.succ[path[0]]))
        lanes[-1] = port(path[-1], path[-2], list(graph.pred[path[-1]]))
        # Each three points are a cubic piece: straight through a layer, then an S across the gap.
        points = [(lanes[0], y(path[0], 1))]
        for node, (start, end) in zip(path, pairwise(lanes), strict=False):
            leave = tops[rank[node]] + depths[rank[node]]
            enter = tops[rank[node] + 1] - (layout.ARROW_LENGTH + 2 if node == path[-2] else 0)
            points += [points[-1], (start, leave), (start, leave)]
            points += [(start, (leave + enter) / 2), (end, (leave + enter) / 2), (end, enter)]
        base = (lanes[-1], y(path[-1], -1) - layout.ARROW_LENGTH)
        points += [points[-1], base, base]
        tip = oriented(lanes[-1], y(path[-1], -1))
        routes[path[0], path[-1]] = Route([oriented(*point) for point in points], tip)
    return Placement({node: oriented(x[node], y(node)) for node in boxes}, routes)


def _ranks(boxes: Boxes) -> dict[int, int]:
    """Return each node's layer: its generation, or lower if that shortens most of its edges."""
    rank = {node: i for i, layer in enumerate(nx.topological_generations(boxes)) for node in layer}
    for node in reversed(list(rank)):
        if boxes.out_degree(node) > boxes.in_degree(node):
            rank[node] = min(rank[child] for child in boxes.succ[node]) - 1
    return rank


def _with_dummy_nodes(boxes: Boxes, rank: dict[int, int]) -> tuple[Boxes, list[list[int]]]:
    """Return a graph in which every edge spans one gap, and each original edge as a path in it.

    The dummy nodes are also added to `rank`.
    """
    graph: Boxes = nx.DiGraph()
    graph.add_nodes_from(boxes)
    paths = []
    for start, end in boxes.edges:
        # Dummy nodes get negative numbers, which no real node has.
        between = {-len(rank) - i: r for i, r in enumerate(range(rank[start] + 1, rank[end]))}
        rank.update(between)
        paths.append([start, *between, end])
        nx.add_path(graph, paths[-1])
    return graph, paths


def _reduce_crossings(graph: Boxes, layers: list[list[int]]) -> list[list[int]]:
    """Sort each layer by the mean place of each node's neighbours, and keep the best sweep."""
    place = {node: (i + 0.5) / len(layer) for layer in layers for i, node in enumerate(layer)}
    best = (_crossings(graph, layers, place), [list(layer) for layer in layers])
    for sweep in range(2 * _ROUNDS):
        side = graph.succ if sweep % 2 else graph.pred
        for layer in reversed(layers) if sweep % 2 else layers:
            barycentre = {
                node: fmean([place[n] for n in side[node]] or [place[node]]) for node in layer
            }
            layer.sort(key=barycentre.__getitem__)
            place.update({node: (i + 0.5) / len(layer) for i, node in enumerate(layer)})
        best = min(best, (_crossings(graph, layers, place), [list(layer) for layer in layers]))
    return best[1]


def _crossings(graph: Boxes, layers: list[list[int]], place: dict[int, float]) -> int:
    """Count the pairs of edges that cross."""
    count = 0
    for layer in layers:
        ends: list[float] = []
        for _, end in sorted((place[a], place[b]) for a, b in graph.out_edges(layer)):
            count += len(ends) - bisect(ends, end)
            insort(ends, end)
    return count


def _positions(
    graph: Boxes, layers: list[list[int]], breadth: dict[int, float]
) -> dict[int, float]:
    """Return each node's x: near its neighbours, in its layer's order, and with no overlap."""
    x = dict.fromkeys(graph, 0.0)
    for sweep in range(4 * _ROUNDS):
        for layer in reversed(layers) if sweep % 2 else layers:
            steps = (
                (breadth[a] + breadth[b]) / 2
                + (layout.NODE_GAP if breadth[a] and breadth[b] else _LANE_GAP)
                for a, b in pairwise(layer)
            )
            offsets = list(accumulate(steps, initial=0.0))
            wanted = [fmean([x[n] for n in nx.all_neighbors(graph, node)] or [0]) for node in layer]
            unspaced = [w - offset for w, offset in zip(wanted, offsets, strict=False)]
            shifts = _nondecreasing(unspaced)
            x.update(zip(layer, map(sum, zip(shifts, offsets, strict=False)), strict=True))
    return x


def _nondecreasing(values: Sequence[float]) -> list[float]:
    """Return the nearest sequence that never falls, by the pool-adjacent-violators algorithm."""
    pools: list[tuple[float, int]] = []
    for value in values:
        total, count = value, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier = pools.pop()
            total, count = total + earlier[0], count + earlier[1]
        pools.append((total, count))
    return [total / count for total, count in pools for _ in range(count)]
