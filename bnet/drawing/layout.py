"""Where the boxes go, and the routes of the edges between them. All lengths are in points."""

from __future__ import annotations

import importlib
from typing import Any, Literal, NamedTuple, TypeAlias

import networkx as nx

from bnet.errors import BnetError

# Each node has a `width` and a `height`, and the numbers of any `frames` round it, outermost first.
Boxes: TypeAlias = "nx.DiGraph[int]"

Point = tuple[float, float]
Direction = Literal["down", "right"]

NODE_GAP = 20.0  # between boxes in one layer
RANK_GAP = 38.0  # the least gap between layers
FRAME_ROOM = 22.0  # that is kept clear round the boxes in a frame, for its outline and title
ARROW_LENGTH = 8.0  # the length of an arrowhead


class Route(NamedTuple):
    """The path of one edge."""

    curve: list[Point]  # a start, then three control points for each cubic piece
    tip: Point  # the tip of the arrowhead, whose base is the curve's end


class Placement(NamedTuple):
    """The centre of each box and the route of each edge, as a layout algorithm gives them."""

    centres: dict[int, Point]  # with y running up
    routes: dict[tuple[int, int], Route]


def dot_works() -> bool:
    """Return whether pygraphviz imports. It bundles Graphviz, but needs some system libraries."""
    try:
        importlib.import_module("pygraphviz")
    except (ImportError, OSError):
        return False
    return True


def dot(boxes: Boxes, direction: Direction) -> Placement:
    """Place the boxes with Graphviz, which is given only numbers and never the user's text."""
    if not dot_works():
        raise BnetError(
            "the dot layout needs pygraphviz, which will not import here: use 'layered'"
        )
    graph: Boxes = nx.DiGraph()
    graph.graph["graph"] = {
        "rankdir": "TB" if direction == "down" else "LR",
        "nodesep": NODE_GAP / 72,
        "ranksep": (RANK_GAP + min(len(boxes.edges) / 3, 50)) / 72,  # room for edges to fan out
    }
    graph.graph["node"] = {"shape": "box", "fixedsize": "true", "label": ""}
    graph.graph["edge"] = {"arrowsize": ARROW_LENGTH / 11.5}
    for node, size in boxes.nodes(data=True):
        graph.add_node(node, width=size["width"] / 72, height=size["height"] / 72)
    graph.add_edges_from(boxes.edges)
    placed = nx.nx_agraph.to_agraph(graph)
    clusters: dict[int, Any] = {}
    for node, frames in nx.get_node_attributes(boxes, "frames").items():
        outer = placed
        for frame in frames:
            if frame not in clusters:
                clusters[frame] = outer.add_subgraph(name=f"cluster{frame}", margin=FRAME_ROOM)
            (outer := clusters[frame]).add_node(node)
    placed.layout("dot")

    def point(text: str) -> Point:
        *_, x, y = text.split(",")
        return float(x), float(y)

    routes = {}
    for edge in placed.edges():
        tip, *curve = map(point, edge.attr["pos"].replace("\\\n", "").split())
        routes[int(edge[0]), int(edge[1])] = Route(curve, tip)
    return Placement({int(node): point(node.attr["pos"]) for node in placed.nodes()}, routes)
