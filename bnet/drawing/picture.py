"""The picture of a network: its scene, with the beliefs painted in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnet.drawing import canvas
from bnet.drawing.advice import options_of, strategy_of
from bnet.drawing.beliefs import Belief, beliefs, representatives
from bnet.drawing.canvas import Picture, Style
from bnet.drawing.captions import Caption, amount, decision_caption, make_caption
from bnet.drawing.paint import Legend, Painter, paint_card, paint_payoff
from bnet.drawing.scene import Options, Scene, make_scene
from bnet.drawing.strips import paint_course
from bnet.errors import BnetError, QueryError
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support import arguments
from bnet.support.files import PathLike
from bnet.support.text import shorten

if TYPE_CHECKING:
    from bnet.inference import Strategy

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
    strength: Any = None,
) -> Figure:
    if path is not None:
        canvas.file_format(path)
    scene = make_scene(evidence.model, options)
    strengths = _strengths(evidence.model, scene, strength)
    decides = scene.payoffs or any(card.shape == "square" for card in scene.cards)
    solved = strategy_of(engine, evidence) if decides and not options.names_only else None
    strategy = None if isinstance(solved, BnetError) else solved
    captions = _captions(engine, evidence, scene.nodes, options.names_only, strategy)
    middle, wide = scene.width / 2, scene.width

    title = evidence.model.name if title is None else title
    heading = canvas.wrap(title, max(30, int(wide / 10))) if title else []
    notes = filter(None, [_left_out(evidence, scene.nodes), _verdict(solved)])
    subheading = [line for note in notes for line in canvas.wrap(note, max(50, int(wide / 5.5)))]
    header = len(heading) * _HEADING.leading + len(subheading) * _SUBHEADING.leading
    header += 12 * bool(header)
    legend = Legend(captions, strength is not None)
    wide = max(
        wide, canvas.width(heading, _HEADING), canvas.width(subheading, _SUBHEADING), legend.width
    )

    ax, scale = _frame(ax, middle - wide / 2, -header, wide, header + scene.height + legend.height)
    painter = Painter(ax, scale)
    below = painter.text(middle, -header, heading, _HEADING, canvas.INK, "center")
    painter.text(middle, below, subheading, _SUBHEADING, canvas.MUTED, "center")
    cut = {place for place, node in enumerate(scene.nodes) if _cut(node, evidence)}
    painter.edges(
        list(scene.routes.values()),
        [child in cut for _, child in scene.routes],
        [link in scene.dashed for link in scene.routes],
        strengths,
    )
    for card, corner, caption in zip(scene.cards, scene.corners, captions, strict=False):
        paint_card(painter, card, corner, caption)
        if caption.course:
            paint_course(painter, card, corner, caption.course)
    for place, payoff in enumerate(scene.payoffs, len(scene.nodes)):
        paint_payoff(painter, scene.cards[place], scene.corners[place], _expected(strategy, payoff))
    legend.paint(painter, middle, scene.height)
    painter.finish()

    figure = ax.figure.figure  # the whole figure, if the axes are in a subfigure
    if path is not None:
        canvas.save(figure, path)
    return figure


def _strengths(model: Model, scene: Scene, table: Any) -> list[float | None]:
    """Of each arrow. A link that the table lacks was never found."""
    if table is None:
        return [None] * len(scene.routes)
    if not {"parent", "child", "strength"} <= set(getattr(table, "columns", ())):
        raise QueryError("strength is a frame with parent, child and strength, from link_strength")
    found = {}
    for *ends, share in zip(table["parent"], table["child"], table["strength"], strict=True):
        if arguments.real("a strength", share, 0) > 1:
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


def _captions(
    engine: Engine,
    evidence: Evidence,
    nodes: Sequence[Node],
    names_only: bool,
    strategy: Strategy | None,
) -> list[Caption]:
    decisions = evidence.model.decisions
    chance = [node for node in nodes if node.name not in decisions]

    def believed(known: Evidence, priors: Sequence[Belief | None]) -> Sequence[Belief | None]:
        return beliefs(engine, known, [representatives(node, known) for node in chance], priors)

    none: Sequence[Belief | None] = [None] * len(chance)
    compared = (evidence.findings or evidence.forced) and not names_only
    priors = believed(Evidence(evidence.model), none) if compared else none
    found = none if names_only else believed(evidence, priors)
    captions = [
        make_caption(node, evidence, belief, prior, engine.budget.accuracy)
        for node, belief, prior in zip(chance, found, priors, strict=True)
    ]
    for node in nodes[len(chance) :]:
        if strategy is None:
            captions.append(decision_caption(node, evidence, None, None, None))
            continue
        (belief,) = beliefs(engine, evidence, [representatives(node, evidence)])
        policy, options = strategy.policies[node.name], options_of(engine, evidence, node.name)
        known = None if isinstance(options, BnetError) else options
        captions.append(decision_caption(node, evidence, belief, policy, known))
    return captions


def _verdict(solved: Strategy | BnetError | None) -> str:
    if solved is None or isinstance(solved, BnetError):
        return f"No policy: {solved}" if solved else ""
    total = amount(solved.expected_utility, solved.error)
    return f"Expected utility: {total}. An option's EU is that of choosing it now."


def _expected(strategy: Strategy | None, payoff: int) -> list[str]:
    if strategy is None:
        return []
    error = 0.0 if strategy.errors is None else strategy.errors[payoff]
    return [f"expected {amount(strategy.payoffs[payoff], error)}"]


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
    model, shown = evidence.model, {node.name for node in nodes}
    if len(nodes) == len(model.nodes):
        return ""
    hidden = [evidence.describe(v) for v in evidence.findings if model.owners[v].name not in shown]
    hidden += [
        evidence.describe_forced(v) for v in evidence.forced if model.owners[v].name not in shown
    ]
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
