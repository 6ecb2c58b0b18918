"""The picture of a network: its scene, with the beliefs painted in."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnet.drawing import canvas
from bnet.drawing.beliefs import Belief, beliefs, representatives
from bnet.drawing.canvas import Picture, Style
from bnet.drawing.captions import Caption, make_caption
from bnet.drawing.paint import Legend, Painter, paint_card
from bnet.drawing.scene import Options, make_scene
from bnet.errors import BnetError
from bnet.inference import Engine
from bnet.model.evidence import Evidence
from bnet.model.nodes import Node
from bnet.support.files import PathLike
from bnet.support.text import shorten

_PREVIEW_CARDS = 100
_HEADING, _SUBHEADING = Style(14, bold=True), Style(9)
_MARGIN = 14.0


def draw(
    engine: Engine,
    evidence: Evidence,
    options: Options,
    title: str | None = None,
    path: PathLike | None = None,
    ax: Axes | None = None,
) -> Figure:
    if path is not None:
        canvas.file_format(path)
    scene = make_scene(evidence.model, options)
    captions = _captions(engine, evidence, scene.nodes, options.names_only)
    middle, wide = scene.width / 2, scene.width

    title = evidence.model.name if title is None else title
    heading = canvas.wrap(title, max(30, int(wide / 10))) if title else []
    note = _left_out(evidence, scene.nodes)
    subheading = canvas.wrap(note, max(50, int(wide / 5.5))) if note else []
    header = len(heading) * _HEADING.leading + len(subheading) * _SUBHEADING.leading
    header += 12 * bool(header)
    legend = Legend(captions)
    wide = max(
        wide, canvas.width(heading, _HEADING), canvas.width(subheading, _SUBHEADING), legend.width
    )

    ax, scale = _frame(ax, middle - wide / 2, -header, wide, header + scene.height + legend.height)
    painter = Painter(ax, scale)
    below = painter.text(middle, -header, heading, _HEADING, canvas.INK, "center")
    painter.text(middle, below, subheading, _SUBHEADING, canvas.MUTED, "center")
    cut = [_cut(scene.nodes[child], evidence) for _, child in scene.routes]
    painter.edges(list(scene.routes.values()), cut)
    for card, corner, caption in zip(scene.cards, scene.corners, captions, strict=True):
        paint_card(painter, card, corner, caption)
    legend.paint(painter, middle, scene.height)
    painter.finish()

    figure = ax.figure.figure  # the whole figure, if the axes are in a subfigure
    if path is not None:
        canvas.save(figure, path)
    return figure


def _captions(
    engine: Engine, evidence: Evidence, nodes: Sequence[Node], names_only: bool
) -> list[Caption]:
    def believed(known: Evidence, priors: Sequence[Belief | None]) -> Sequence[Belief | None]:
        return beliefs(engine, known, [representatives(node, known) for node in nodes], priors)

    none: Sequence[Belief | None] = [None] * len(nodes)
    compared = (evidence.findings or evidence.forced) and not names_only
    priors = believed(Evidence(evidence.model), none) if compared else none
    found = none if names_only else believed(evidence, priors)
    return [
        make_caption(node, evidence, belief, prior, engine.budget.accuracy)
        for node, belief, prior in zip(nodes, found, priors, strict=True)
    ]


def preview(engine: Engine, evidence: Evidence) -> tuple[bytes, dict[str, int]] | None:
    if len(evidence.model.nodes) > _PREVIEW_CARDS:
        return None
    try:
        figure = draw(engine, evidence, Options())
    except BnetError:
        return None
    assert isinstance(figure, Picture)
    return figure._repr_png_()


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
    ax: Axes | None, left: float, top: float, wide: float, high: float
) -> tuple[Axes, float]:
    """Axes that show this area, and how many points on paper one unit takes."""
    wide, high = wide + 2 * _MARGIN, high + 2 * _MARGIN
    if ax is None:
        ax = Picture((wide / 72, high / 72)).add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    ax.set_xlim(left - _MARGIN, left - _MARGIN + wide)
    ax.set_ylim(top - _MARGIN + high, top - _MARGIN)
    ax.set_aspect("equal")
    ax.apply_aspect()
    return ax, ax.bbox.width * 72 / ax.figure.dpi / wide
