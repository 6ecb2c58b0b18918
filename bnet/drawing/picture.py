"""The picture of a network: its scene, with the beliefs painted in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnet.drawing import canvas
from bnet.drawing.beliefs import Belief, beliefs, representatives
from bnet.drawing.canvas import Picture, Style
from bnet.drawing.captions import (
    Caption,
    Mark,
    decision_caption,
    format_utility,
    make_caption,
    sampling_note,
)
from bnet.drawing.decisions import best_strategy, option_utilities, or_error
from bnet.drawing.paint import Legend, Painter, paint_card, paint_payoff
from bnet.drawing.scene import Options, link_strengths, make_scene
from bnet.drawing.strips import paint_strips
from bnet.errors import BnetError
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.support.files import PathLike
from bnet.support.text import shorten

if TYPE_CHECKING:
    from bnet.inference import Strategy

_PREVIEW_CARDS = 100  # a notebook does not draw a larger network unasked, since that is slow
_LISTED_FINDINGS = 6  # the most findings on nodes outside the picture that its subheading lists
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
    marks: Mapping[str, Mark] | None = None,
) -> Figure:
    """Draw a network with its posteriors. `Network.draw` describes the arguments.

    `marks` are for the nodes that have no finding. By default they mark those that are latent.
    """
    if path is not None:
        canvas.file_format(path)  # refuse a wrong suffix before doing any work
    scene = make_scene(evidence.model, options)
    strengths = link_strengths(evidence.model, scene, strength)
    is_diagram = scene.payoffs or any(card.shape == "square" for card in scene.cards)
    solves = is_diagram and not options.names_only
    solved = or_error(best_strategy, engine, evidence) if solves else None
    strategy = None if isinstance(solved, BnetError) else solved
    captions = _captions(engine, evidence, scene.nodes, options.names_only, strategy)
    marks = marks or {node.name: "latent" for node in scene.nodes if node.latent}
    captions = [
        caption._replace(mark=marks.get(node.name, "plain")) if caption.mark == "plain" else caption
        for node, caption in zip(scene.nodes, captions, strict=True)
    ]
    middle, width = scene.width / 2, scene.width

    title = evidence.model.name if title is None else title
    heading = canvas.wrap(title, max(30, int(width / 10))) if title else []
    sampled = "" if options.names_only else sampling_note(engine)
    notes = filter(None, [_left_out_note(evidence, scene.nodes), _strategy_note(solved), sampled])
    subheading = [line for note in notes for line in canvas.wrap(note, max(50, int(width / 5.5)))]
    header = len(heading) * _HEADING.leading + len(subheading) * _SUBHEADING.leading
    header += 12 if header else 0
    legend = Legend(captions, strength is not None)
    text_width = max(canvas.width(heading, _HEADING), canvas.width(subheading, _SUBHEADING))
    width, height = max(width, text_width, legend.width), header + scene.height + legend.height

    ax, scale = _prepare_axes(ax, middle - width / 2, -header, width, height)
    painter = Painter(ax, scale)
    below = painter.text(middle, -header, heading, _HEADING, canvas.INK, "center")
    painter.text(middle, below, subheading, _SUBHEADING, canvas.MUTED, "center")
    for frame in scene.frames:
        painter.frame(frame)
    cut = {place for place, node in enumerate(scene.nodes) if _is_forced(node, evidence)}
    for (link, route), share in zip(scene.routes.items(), strengths, strict=True):
        painter.arrow(route, link[1] in cut, link in scene.dashed, share)
    for card, corner, caption in zip(scene.cards, scene.corners, captions, strict=False):
        paint_card(painter, card, corner, caption)
        if caption.timeline:
            paint_strips(painter, card, corner, caption.timeline)
    for place, payoff in enumerate(scene.payoffs, len(scene.nodes)):
        expected = _payoff_notes(strategy, payoff)
        paint_payoff(painter, scene.cards[place], scene.corners[place], expected)
    legend.paint(painter, middle, scene.height)
    painter.finish()

    figure = ax.figure.figure  # the whole figure, if the axes are in a subfigure
    if path is not None:
        canvas.save(figure, path)
    return figure


def _captions(
    engine: Engine,
    evidence: Evidence,
    nodes: Sequence[Node],
    names_only: bool,
    strategy: Strategy | None,
) -> list[Caption]:
    """Run the queries, and return the caption of each node."""
    chance = [node for node in nodes if node.name not in evidence.model.decisions]

    def beliefs_given(known: Evidence, priors: Sequence[Belief | None]) -> Sequence[Belief | None]:
        return beliefs(engine, known, [representatives(node, known) for node in chance], priors)

    none: Sequence[Belief | None] = [None] * len(chance)
    compared = (evidence.findings or evidence.forced) and not names_only
    priors = beliefs_given(evidence.only_given(), none) if compared else none
    found = none if names_only else beliefs_given(evidence, priors)
    captions = [
        make_caption(node, evidence, belief, prior, engine.budget.accuracy)
        for node, belief, prior in zip(chance, found, priors, strict=True)
    ]
    for node, caption in zip(chance, captions, strict=True):
        if node.placeholder:
            caption.notes.insert(0, "not filled in yet")
    for node in nodes[len(chance) :]:  # the decisions come last
        if strategy is None:
            captions.append(decision_caption(node, evidence, None, None, None))
            continue
        (belief,) = beliefs(engine, evidence, [representatives(node, evidence)])
        utilities = or_error(option_utilities, engine, evidence, node.name)
        known = None if isinstance(utilities, BnetError) else utilities
        policy = strategy.policies[node.name]
        captions.append(decision_caption(node, evidence, belief, policy, known))
    return captions


def _strategy_note(solved: Strategy | BnetError | None) -> str:
    """Return the subheading of an influence diagram: its expected utility, or why it has none."""
    if solved is None or isinstance(solved, BnetError):
        return f"No policy: {solved}" if solved else ""
    total = format_utility(solved.expected_utility, solved.error)
    return f"Expected utility: {total}. An option's EU is that of choosing it now."


def _payoff_notes(strategy: Strategy | None, payoff: int) -> list[str]:
    """Return the note inside a payoff's diamond, if the diagram was solved."""
    if strategy is None:
        return []
    error = 0.0 if strategy.errors is None else strategy.errors[payoff]
    return [f"expected {format_utility(strategy.payoffs[payoff], error)}"]


def preview(engine: Engine, evidence: Evidence) -> tuple[bytes, dict[str, int]] | None:
    """Return a PNG and its metadata for a notebook, or None if that is too slow or fails."""
    if len(evidence.model.nodes) > _PREVIEW_CARDS:
        return None
    try:
        figure = draw(engine, evidence, Options(names_only=bool(evidence.model.given)))
    except BnetError:
        return None
    assert isinstance(figure, Picture)
    return figure._repr_png_()


def _left_out_note(evidence: Evidence, nodes: Sequence[Node]) -> str:
    """Return the subheading of a picture that shows only some nodes.

    It lists the findings on the other nodes, since they still affect the bars.
    """
    model, owners, shown = evidence.model, evidence.model.node_of, {node.name for node in nodes}
    if len(nodes) == len(model.nodes):
        return ""
    hidden = [evidence.describe(v) for v in evidence.findings if owners[v].name not in shown]
    hidden += [evidence.describe_forced(v) for v in evidence.forced if owners[v].name not in shown]
    listed = [shorten(finding) for finding in hidden[:_LISTED_FINDINGS]]
    if len(hidden) > len(listed):
        listed.append(f"{len(hidden) - len(listed):,} more")
    given = f", also given {', '.join(listed)}" if listed else ""
    return f"{len(nodes):,} of {len(model.nodes):,} nodes{given}"


def _is_forced(node: Node, evidence: Evidence) -> bool:
    """Return whether every copy of a node is set, which cuts the links from its parents."""
    return all(variable in evidence.forced for variable in evidence.model.copies[node.name])


def _prepare_axes(
    ax: Axes | None, left: float, top: float, width: float, height: float
) -> tuple[Axes, float]:
    """Return axes that show this area, and the points on paper that one data unit takes."""
    width, height = width + 2 * _MARGIN, height + 2 * _MARGIN
    if ax is None:
        ax = Picture((width / 72, height / 72)).add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    ax.set_xlim(left - _MARGIN, left - _MARGIN + width)
    ax.set_ylim(top - _MARGIN + height, top - _MARGIN)
    ax.set_aspect("equal")
    ax.apply_aspect()
    return ax, ax.bbox.width * 72 / ax.figure.dpi / width
