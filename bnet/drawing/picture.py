"""The picture of a network: choose the nodes, lay their cards out, and paint them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnet.drawing import canvas, layout
from bnet.drawing.canvas import Picture, Style
from bnet.drawing.cards import make_cards
from bnet.drawing.layered import layered
from bnet.drawing.paint import Face, Legend, Painter
from bnet.errors import BnetError, QueryError, TooLarge
from bnet.inference import Engine
from bnet.model.evidence import Evidence
from bnet.model.nodes import Model, Node
from bnet.support.files import PathLike
from bnet.support.text import shorten, unknown

if TYPE_CHECKING:
    from bnet.drawing.layout import Boxes

MOST_CARDS = 1_500
MOST_EDGES = 3_000
_PREVIEW_CARDS = 100
_HEADING, _SUBHEADING = Style(14, bold=True), Style(9)
_MARGIN = 14.0


class Options(NamedTuple):
    names_only: bool = False
    direction: layout.Direction | Literal["auto"] = "auto"
    around: Sequence[int] | None = None
    radius: int = 1
    layout: Literal["auto", "dot", "layered"] = "auto"
    title: str | None = None


def draw(
    engine: Engine,
    evidence: Evidence,
    options: Options,
    path: PathLike | None = None,
    ax: Axes | None = None,
) -> Figure:
    _check(options, path)
    model, counted, evidence = evidence.model, evidence, evidence.spelled()
    nodes, boxes = _select(model, options)
    cards = make_cards(engine, counted, nodes, options.names_only)
    faces = [Face(card) for card in cards]
    for index, face in enumerate(faces):
        boxes.add_node(index, width=face.width, height=face.height)
    placed = _place(boxes, options)

    points = [point for route in placed.routes.values() for point in route.curve]
    for index, (x, y) in placed.centres.items():
        half_wide, half_high = faces[index].width / 2, faces[index].height / 2
        points += [(x - half_wide, y - half_high), (x + half_wide, y + half_high)]
    xs, ys = zip(*points, strict=True)
    middle, wide = (min(xs) + max(xs)) / 2, max(xs) - min(xs)

    title = model.name if options.title is None else options.title
    heading = canvas.wrap(title, max(30, int(wide / 10))) if title else []
    note = _left_out(evidence, nodes)
    subheading = canvas.wrap(note, max(50, int(wide / 5.5))) if note else []
    header = len(heading) * _HEADING.leading + len(subheading) * _SUBHEADING.leading
    header += 12 * bool(header)
    legend = Legend(cards)
    wide = max(
        wide, canvas.width(heading, _HEADING), canvas.width(subheading, _SUBHEADING), legend.width
    )
    top, bottom = max(ys) + header, min(ys) - legend.height

    ax, scale = _frame(ax, middle - wide / 2, bottom, wide, top - bottom)
    painter = Painter(ax, scale)
    below = painter.text(middle, top, heading, _HEADING, canvas.INK, "center")
    painter.text(middle, below, subheading, _SUBHEADING, canvas.MUTED, "center")
    painter.edges(
        list(placed.routes.values()), [_cut(nodes[v], evidence) for _, v in placed.routes]
    )
    for index, face in enumerate(faces):
        face.paint(painter, placed.centres[index])
    legend.paint(painter, middle, min(ys))
    painter.finish()

    figure = ax.figure.figure  # the whole figure, if the axes are in a subfigure
    if path is not None:
        canvas.save(figure, path)
    return figure


def preview(engine: Engine, evidence: Evidence) -> tuple[bytes, dict[str, int]] | None:
    if len(evidence.model.nodes) > _PREVIEW_CARDS:
        return None
    try:
        figure = draw(engine, evidence, Options())
    except BnetError:
        return None
    assert isinstance(figure, Picture)
    return figure._repr_png_()


def _check(options: Options, path: PathLike | None) -> None:
    if path is not None:
        canvas.file_format(path)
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


def _left_out(evidence: Evidence, nodes: Sequence[Node]) -> str:
    """Findings off the picture still move its bars, so it says what they are."""
    model, shown = evidence.model, set(nodes)
    if len(nodes) == len(model.nodes):
        return ""
    hidden = [evidence.describe(v) for v in evidence.findings if model.owners[v] not in shown]
    hidden += [evidence.describe_forced(v) for v in evidence.forced if model.owners[v] not in shown]
    more = [f"{len(hidden) - 6:,} more"] * (len(hidden) > 6)
    given = f", also given {', '.join([*map(shorten, hidden[:6]), *more])}" if hidden else ""
    return f"{len(nodes):,} of {len(model.nodes):,} nodes{given}"


def _cut(node: Node, evidence: Evidence) -> bool:
    return all(variable in evidence.forced for variable in evidence.model.copies[node.name])


def _frame(
    ax: Axes | None, left: float, bottom: float, wide: float, high: float
) -> tuple[Axes, float]:
    """Axes that show this area, and how many points on paper one unit takes."""
    wide, high = wide + 2 * _MARGIN, high + 2 * _MARGIN
    if ax is None:
        ax = Picture((wide / 72, high / 72)).add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    ax.set_xlim(left - _MARGIN, left - _MARGIN + wide)
    ax.set_ylim(bottom - _MARGIN, bottom - _MARGIN + high)
    ax.set_aspect("equal")
    ax.apply_aspect()
    return ax, ax.bbox.width * 72 / ax.figure.dpi / wide
