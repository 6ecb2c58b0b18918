"""Which nodes are shown, and where their cards and arrows lie. No evidence bears on it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import networkx as nx
import numpy as np

from bnet.drawing import layout
from bnet.drawing.cards import Card, make_card, payoff_card
from bnet.drawing.layered import layered
from bnet.drawing.layout import Point, Route
from bnet.errors import QueryError, TooLarge
from bnet.model.model import Model
from bnet.model.node import Node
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
    payoffs: list[int]  # places in the model's utilities
    cards: list[Card]  # of the nodes, and then of those
    corners: list[Point]  # the top left one of each card
    routes: dict[tuple[int, int], Route]  # by the places of the parent and the child in `cards`
    dashed: set[tuple[int, int]]  # the links from what a decision knows, or from the step before
    width: float
    height: float


def make_scene(model: Model, options: Options) -> Scene:
    _check(options)
    nodes, payoffs, boxes = _select(model, options)
    cards = [make_card(model, node, options.names_only) for node in nodes]
    cards += [payoff_card(model.utilities[each], options.names_only) for each in payoffs]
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
    corners = [moved(corner(index, -1)) for index in range(len(cards))]
    for (parent, child), route in routes.items():
        if cards[child].shape == "diamond":
            routes[parent, child] = _to_diamond(route, cards[child], corners[child])
    dashed = {link for link in routes if boxes.edges[link].get("dashed")}
    return Scene(nodes, payoffs, cards, corners, routes, dashed, max(xs) - left, top - min(ys))


def _to_diamond(route: Route, card: Card, corner: Point) -> Route:
    """On from the edge of its box, to where the line to its middle meets it."""
    half = np.array([card.width, card.height]) / 2
    out = np.array(route.tip) - (middle := half + corner)
    tip = middle + out / np.abs(out / half).sum()
    back = np.array(route.curve[-2]) - tip
    x, y = (tip + back * layout.ARROW / np.hypot(*back)).tolist()
    return Route([*route.curve[:-1], (x, y)], (float(tip[0]), float(tip[1])))


def _check(options: Options) -> None:
    for kind, value, choices in (
        ("direction", options.direction, ("auto", "down", "right")),
        ("layout", options.layout, ("auto", "dot", "layered")),
    ):
        if value not in choices:
            raise QueryError(unknown(kind, value, choices))
    if options.radius < 0 or (options.around is not None and not options.around):
        raise QueryError("a neighbourhood needs at least one node, and a radius of 0 or more")


def _links(model: Model) -> nx.DiGraph[Any]:
    """Between the nodes' names and the payoffs' places. The layouts allow no cycle."""
    graph: nx.DiGraph[Any] = nx.DiGraph()
    graph.add_nodes_from([*model.nodes, *range(len(model.utilities))])
    graph.add_edges_from((p, node.name) for node in model.nodes.values() for p in node.parents)
    graph.add_edges_from((p, i) for i, each in enumerate(model.utilities) for p in each.sources)
    # An order of decisions that no other link shows gets one, if it can matter.
    known = [(name, each.name) for each in model.decisions.values() for name in each.knows]
    graph.add_edges_from(known, dashed=True)
    for earlier, later in pairwise(model.decisions if model.is_diagram else ()):
        if not nx.has_path(graph, earlier, later):
            graph.add_edge(earlier, later, dashed=True)
    for node in model.repeated:
        for parent in node.kind.previous:
            if not (graph.has_edge(parent, node.name) or nx.has_path(graph, node.name, parent)):
                graph.add_edge(parent, node.name, dashed=True)
    return graph


def _select(model: Model, options: Options) -> tuple[list[Node], list[int], Boxes]:
    """The nodes and payoffs to draw, and the graph between their positions, end to end."""
    names = list(graph := _links(model))
    if options.around is not None:
        centres = {model.owners[variable].name for variable in options.around}
        near = nx.multi_source_dijkstra_path_length(graph.to_undirected(), centres, options.radius)
        names = [name for name in names if name in near]
    index = {name: position for position, name in enumerate(names)}
    boxes: Boxes = nx.DiGraph()
    boxes.add_nodes_from(range(len(names)))
    links = graph.edges(data=True)
    boxes.add_edges_from(
        (index[a], index[b], own) for a, b, own in links if a in index and b in index
    )
    if len(names) > MOST_CARDS or len(boxes.edges) > MOST_EDGES:
        raise TooLarge(
            f"the picture would have {len(names):,} nodes and {len(boxes.edges):,} links, and the "
            f"limits are {MOST_CARDS:,} and {MOST_EDGES:,}: draw the part around some nodes "
            "(around=, or --around)"
        )
    nodes = [model.nodes[name] for name in names if isinstance(name, str)]
    return nodes, names[len(nodes) :], boxes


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
