"""Which nodes are shown, and where their cards and arrows lie. No evidence bears on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import networkx as nx

from bnet.drawing import layout
from bnet.drawing.cards import Card, make_card
from bnet.drawing.layered import layered
from bnet.drawing.layout import Point, Route
from bnet.errors import QueryError, TooLarge
from bnet.model.nodes import Model, Node
from bnet.support.text import unknown

if TYPE_CHECKING:
    from bnet.drawing.layout import Boxes

MOST_CARDS = 1_500
MOST_EDGES = 3_000


class Options(NamedTuple):
    names_only: bool = False
    direction: layout.Direction | Literal["auto"] = "auto"
    around: Sequence[int] | None = None
    radius: int = 1
    layout: Literal["auto", "dot", "layered"] = "auto"


class Scene(NamedTuple):
    """In points, from its top left corner, with y running down."""

    nodes: list[Node]
    cards: list[Card]
    corners: list[Point]  # the top left one of each card
    routes: dict[tuple[int, int], Route]  # by the places of the parent and the child in `nodes`
    width: float
    height: float


def make_scene(model: Model, options: Options) -> Scene:
    _check(options)
    nodes, boxes = _select(model, options)
    cards = [make_card(node, options.names_only) for node in nodes]
    for index, card in enumerate(cards):
        boxes.add_node(index, width=card.width + card.stack, height=card.height + card.stack)
    placed = _place(boxes, options)

    def corner(index: int, side: int) -> Point:
        (x, y), box = placed.centres[index], boxes.nodes[index]
        return x + side * box["width"] / 2, y - side * box["height"] / 2

    points = [point for route in placed.routes.values() for point in route.curve]
    points += [corner(index, side) for index in boxes for side in (-1, 1)]
    xs, ys = zip(*points, strict=True)
    left, top = min(xs), max(ys)

    def moved(point: Point) -> Point:
        return point[0] - left, top - point[1]

    routes = {
        link: Route(list(map(moved, route.curve)), moved(route.tip))
        for link, route in placed.routes.items()
    }
    corners = [moved(corner(index, -1)) for index in range(len(nodes))]
    return Scene(nodes, cards, corners, routes, max(xs) - left, top - min(ys))


def _check(options: Options) -> None:
    for kind, value, choices in (
        ("direction", options.direction, ("auto", "down", "right")),
        ("layout", options.layout, ("auto", "dot", "layered")),
    ):
        if value not in choices:
            raise QueryError(unknown(kind, value, choices))
    if options.radius < 0 or (options.around is not None and not options.around):
        raise QueryError("a neighbourhood needs at least one node, and a radius of 0 or more")


def _select(model: Model, options: Options) -> tuple[list[Node], Boxes]:
    """The nodes to draw, and the graph between their positions in that list."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(model.nodes)
    graph.add_edges_from((p, node.name) for node in model.nodes.values() for p in node.parents)
    names = list(model.nodes)
    if options.around is not None:
        centres = {model.owners[variable].name for variable in options.around}
        near = nx.multi_source_dijkstra_path_length(graph.to_undirected(), centres, options.radius)
        names = [name for name in names if name in near]
    index = {name: position for position, name in enumerate(names)}
    boxes: Boxes = nx.DiGraph()
    boxes.add_nodes_from(range(len(names)))
    boxes.add_edges_from((index[a], index[b]) for a, b in graph.edges if a in index and b in index)
    if len(names) > MOST_CARDS or len(boxes.edges) > MOST_EDGES:
        raise TooLarge(
            f"the picture would have {len(names):,} nodes and {len(boxes.edges):,} links, and the "
            f"limits are {MOST_CARDS:,} and {MOST_EDGES:,}: draw the part around some nodes "
            "(around=, or --around)"
        )
    return [model.nodes[name] for name in names], boxes


def _place(boxes: Boxes, options: Options) -> layout.Layout:
    use_dot = options.layout == "dot" or (options.layout == "auto" and layout.dot_works())
    place = layout.dot if use_dot else layered
    if options.direction != "auto":
        return place(boxes, options.direction)
    # Cards are wider than tall, so a network with a broad layer fits a page better on its side.
    placed = place(boxes, "down")
    xs, ys = zip(*placed.centres.values(), strict=True)
    is_strip = max(xs) - min(xs) > max(1500, 3 * (max(ys) - min(ys)))
    return place(boxes, "right") if is_strip and boxes.edges else placed
