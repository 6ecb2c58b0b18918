"""Which nodes are shown, and where their cards and arrows lie. None of it depends on evidence."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, cast

import networkx as nx
import numpy as np

from bnet.drawing import layout
from bnet.drawing.cards import Card, make_card, payoff_card
from bnet.drawing.frames import Frame, outlines, put_in_frames
from bnet.drawing.layered import layered
from bnet.drawing.layout import Boxes, Point, Route
from bnet.errors import QueryError, TooLarge
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arguments import check_choice, real
from bnet.support.data_frames import as_pandas

# A larger picture would be slow to lay out, and could not be read.
MAX_CARDS = 1_500
MAX_EDGES = 3_000


class Options(NamedTuple):
    """What to draw, and how to lay it out. `Network.draw` describes each option."""

    names_only: bool = False
    direction: layout.Direction | Literal["auto"] = "auto"
    around: Sequence[int] | None = None
    radius: int = 1
    layout: Literal["auto", "dot", "layered"] = "auto"


class Scene(NamedTuple):
    """A picture's cards and arrows, in points from its top left corner, with y running down."""

    nodes: list[Node]
    payoffs: list[int]  # indices into the model's utilities
    cards: list[Card]  # the cards of the nodes, and then of the payoffs
    corners: list[Point]  # the top left corner of each card
    routes: dict[tuple[int, int], Route]  # by the indices of the parent and the child in `cards`
    dashed: set[tuple[int, int]]  # the links from what a decision knows, or from the step before
    width: float
    height: float
    frames: list[Frame]  # each before those within it


def make_scene(model: Model, options: Options) -> Scene:
    """Choose the nodes to show, measure their cards and lay them out."""
    check_choice("direction", options.direction, ("auto", "down", "right"))
    check_choice("layout", options.layout, ("auto", "dot", "layered"))
    if options.radius < 0 or (options.around is not None and not options.around):
        raise QueryError("a neighbourhood needs at least one node, and a radius of 0 or more")
    nodes, payoffs, boxes = _select(model, options)
    cards = [make_card(model, node, options.names_only) for node in nodes]
    cards += [payoff_card(model.utilities[each], options.names_only) for each in payoffs]
    for index, card in enumerate(cards):
        boxes.add_node(index, width=card.width + card.stack, height=card.height + card.stack)
    titles = put_in_frames(model, nodes, boxes)
    placed = _place(boxes, options)

    def corner(index: int, side: int) -> Point:
        """Return a box's top left corner for a side of -1, or its bottom right corner for 1."""
        (x, y), box = placed.centres[index], boxes.nodes[index]
        return x + side * box["width"] / 2, y - side * box["height"] / 2

    points = [point for route in placed.routes.values() for point in route.curve]
    points += [corner(index, side) for index in boxes for side in (-1, 1)]
    spans = outlines(boxes, {index: [corner(index, -1), corner(index, 1)] for index in boxes})
    points += [point for outline in spans.values() for point in outline]
    xs, ys = zip(*points, strict=True)
    left, top = min(xs), max(ys)

    def to_scene(point: Point) -> Point:
        return point[0] - left, top - point[1]

    routes = {
        link: Route(list(map(to_scene, route.curve)), to_scene(route.tip))
        for link, route in placed.routes.items()
    }
    corners = [to_scene(corner(index, -1)) for index in range(len(cards))]
    for (parent, child), route in routes.items():
        if cards[child].shape == "diamond":
            routes[parent, child] = _extend_to_diamond(route, cards[child], corners[child])
    dashed = {link for link in routes if boxes.edges[link].get("dashed")}
    frames = [
        Frame(titles[frame], to_scene(first), last[0] - first[0], first[1] - last[1])
        for frame, (first, last) in sorted(spans.items())
    ]
    size = max(xs) - left, top - min(ys)
    return Scene(nodes, payoffs, cards, corners, routes, dashed, *size, frames)


def link_strengths(model: Model, scene: Scene, table: Any) -> list[float | None]:
    """Return the strength of each arrow, from a table that `link_strength` made.

    A link that the table lacks was in no resample, so its strength is 0. The strength is None if
    there is no table, or if the arrow leads to a payoff.
    """
    if (table := as_pandas(table)) is None:
        return [None] * len(scene.routes)
    if not {"parent", "child", "strength"} <= set(getattr(table, "columns", ())):
        raise QueryError("strength is a frame with parent, child and strength, from link_strength")
    found = {}
    for *ends, share in zip(table["parent"], table["child"], table["strength"], strict=True):
        if real("a strength", share, 0) > 1:
            raise QueryError(f"a strength is at most 1, and one is {share}")
        pair = frozenset(model.names.names[v] for end in ends for v in model.names.candidates(end))
        found[pair] = float(share)
    if found and all(len(pair) < 2 for pair in found):
        raise QueryError("no row of the strengths names two nodes of this network")
    names = dict(enumerate(node.name for node in scene.nodes))
    return [
        found.get(frozenset((names[a], names[b])), 0.0) if b in names else None
        for a, b in scene.routes
    ]


def _extend_to_diamond(route: Route, card: Card, corner: Point) -> Route:
    """Extend an arrow from a diamond's bounding box, towards its centre, until it meets a side."""
    half = np.array([card.width, card.height]) / 2
    out = np.array(route.tip) - (middle := half + corner)
    tip = middle + out / np.abs(out / half).sum()
    back = np.array(route.curve[-2]) - tip
    x, y = (tip + back * layout.ARROW_LENGTH / np.hypot(*back)).tolist()
    return Route([*route.curve[:-1], (x, y)], (float(tip[0]), float(tip[1])))


def _links(model: Model) -> nx.DiGraph[Any]:
    """Return the graph to draw, whose vertices are the nodes' names and the payoffs' indices.

    It has no cycle, since the layouts allow none.
    """
    graph: nx.DiGraph[Any] = nx.DiGraph()
    graph.add_nodes_from([*model.nodes, *range(len(model.utilities))])
    graph.add_edges_from((p, node.name) for node in model.nodes.values() for p in node.parents)
    graph.add_edges_from((p, i) for i, each in enumerate(model.utilities) for p in each.sources)
    known = [(name, each.name) for each in model.decisions.values() for name in each.knows]
    graph.add_edges_from(known, dashed=True)
    # If no path shows that one decision comes before the next, and the order matters, add a link.
    for earlier, later in pairwise(model.decisions if model.is_diagram else ()):
        if not nx.has_path(graph, earlier, later):
            graph.add_edge(earlier, later, dashed=True)
    # Add the links from the step before, except those that would make a cycle.
    for node in model.repeated:
        for parent in node.kind.previous:
            if not (graph.has_edge(parent, node.name) or nx.has_path(graph, node.name, parent)):
                graph.add_edge(parent, node.name, dashed=True)
    return graph


def _select(model: Model, options: Options) -> tuple[list[Node], list[int], Boxes]:
    """Return the nodes and the payoffs to draw, and their graph, numbered with the nodes first."""
    graph = _links(model)
    if options.around is not None:
        centres = {model.node_of[variable].name for variable in options.around}
        near = nx.multi_source_dijkstra_path_length(graph.to_undirected(), centres, options.radius)
        graph.remove_nodes_from([name for name in graph if name not in near])
    names, boxes = list(graph), cast(Boxes, nx.convert_node_labels_to_integers(graph))
    if len(names) > MAX_CARDS or len(boxes.edges) > MAX_EDGES:
        raise TooLarge(
            f"the picture would have {len(names):,} nodes and {len(boxes.edges):,} links, and the "
            f"limits are {MAX_CARDS:,} and {MAX_EDGES:,}: draw the part around some nodes "
            "(around=, or --around)"
        )
    nodes = [model.nodes[name] for name in names if isinstance(name, str)]
    return nodes, names[len(nodes) :], boxes


def _place(boxes: Boxes, options: Options) -> layout.Placement:
    """Lay the boxes out, choosing the algorithm and the direction if they are "auto"."""
    use_dot = options.layout == "dot" or (options.layout == "auto" and layout.dot_works())
    place = layout.dot if use_dot else layered
    if options.direction != "auto":
        return place(boxes, options.direction)
    # Cards are wider than tall, so a network with a broad layer fits a page better on its side.
    placed = place(boxes, "down")
    xs, ys = zip(*placed.centres.values(), strict=True)
    is_too_broad = max(xs) - min(xs) > max(1500, 3 * (max(ys) - min(ys)))
    return place(boxes, "right") if is_too_broad and boxes.edges else placed
