"""The frame round each instance of a part: where it lies, and keeping other cards out of it.

Graphviz keeps them out by its clusters. `frame_ends` and `moved_apart` do so for `layered`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import networkx as nx

from bnet.drawing import layout
from bnet.drawing.layout import Boxes, Point
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.instances import groups
from bnet.support.text import printable, shorten

Frames = Mapping[int, tuple[int, ...]]  # those round each node, outermost first

_FRAME_SIDE = 9.0  # between a frame and the cards at its sides and foot
_TITLE_LENGTH = 60  # the most characters in the title of a frame


class Frame(NamedTuple):
    """The box round an instance of a part."""

    title: str
    corner: Point  # the top left one
    width: float
    height: float


def put_in_frames(model: Model, nodes: Sequence[Node], boxes: Boxes) -> list[str]:
    """Tell each box which instances it is in, by number, and return the titles of those."""
    places, found = {node.name: place for place, node in enumerate(nodes)}, groups(model)
    for frame, group in enumerate(found):
        for box in (boxes.nodes[places[name]] for name in group.nodes if name in places):
            box["frames"] = (*box.get("frames", ()), frame)
    return [shorten(printable(group.title), _TITLE_LENGTH) for group in found]


def outlines(boxes: Boxes, corners: dict[int, list[Point]]) -> dict[int, list[Point]]:
    """Return the top left and bottom right corners of each frame, with y running up."""
    held: dict[int, list[Point]] = {}
    for index, frames in nx.get_node_attributes(boxes, "frames").items():
        (left, top), (right, bottom) = corners[index]
        for depth, frame in enumerate(reversed(frames), 1):
            side, above = depth * _FRAME_SIDE, depth * layout.FRAME_ROOM
            held.setdefault(frame, []).extend(
                [(left - side, top + above), (right + side, bottom - side)]
            )
    spans = {frame: list(zip(*points, strict=True)) for frame, points in held.items()}
    return {frame: [(min(xs), max(ys)), (max(xs), min(ys))] for frame, (xs, ys) in spans.items()}


def _spans(layers: list[list[int]], frames: Frames) -> dict[tuple[int, ...], range]:
    """Return the layers that each frame spans. A frame is known by its path from the outermost."""
    found: dict[tuple[int, ...], range] = {}
    for rank, layer in enumerate(layers):
        for own in (frames.get(node, ()) for node in layer):
            for path in (own[:length] for length in range(1, len(own) + 1)):
                found[path] = range(found[path].start if path in found else rank, rank + 1)
    return found


def frame_ends(layers: list[list[int]], frames: Frames) -> list[int]:
    """Return how many outlines of frames may lie in the gap below each layer."""
    closing, opening = [0] * len(layers), [0] * len(layers)
    for path, span in _spans(layers, frames).items():
        closing[span[-1]] = max(closing[span[-1]], len(path))
        opening[span[0] - 1] = max(opening[span[0] - 1], len(path))
    return [a + b for a, b in zip(closing, opening, strict=True)]


def moved_apart(
    layers: list[list[int]], x: dict[int, float], breadth: dict[int, float], frames: Frames
) -> dict[int, float]:
    """Move the nodes apart, so that each frame has a strip of its own down all the layers it spans.

    A frame's two sides are vertices too. Each layer puts its vertices in an order, and each one
    then goes as near to its old place as those before it allow.
    """
    spans, members = _spans(layers, frames), defaultdict(list)
    for node, own in frames.items():
        for length in range(1, len(own) + 1):
            members[own[:length]].append(x[node])
    middles = {path: fmean(places) for path, places in members.items()}

    def order(path: tuple[int, ...], last: float) -> list[tuple[float, int]]:
        return [*((middles[path[: i + 1]], frame) for i, frame in enumerate(path)), (last, -1)]

    rows: list[list[tuple[Any, Any]]] = [
        [(order(frames.get(n, ()), x[n]), n) for n in own] for own in layers
    ]
    for path, span in spans.items():
        for rank in span:
            rows[rank] += [(order(path, side), (path, side)) for side in (-math.inf, math.inf)]
    left_of: nx.DiGraph[Any] = nx.DiGraph()
    for row in rows:
        nx.add_path(left_of, [vertex for _, vertex in sorted(row, key=lambda each: each[0])])
    placed: dict[Any, float] = {}
    for vertex in nx.topological_sort(left_of):
        least = [
            placed[other] + (breadth.get(other, 0) + breadth.get(vertex, 0)) / 2 + layout.NODE_GAP
            for other in left_of.pred[vertex]
        ]
        placed[vertex] = max([x.get(vertex, -math.inf), *least])
    return {node: placed[node] for node in x}
