"""The command that draws a network."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from bnet.cli import options, output
from bnet.cli.options import Setup, with_graph_setup
from bnet.spec.spec import spec_of


class LayoutMethod(StrEnum):
    auto = "auto"
    dot = "dot"
    layered = "layered"


@with_graph_setup
def draw(
    setup: Setup,
    path: Annotated[Path, options.output_file("A .png, .svg or .pdf file.")],
    names_only: Annotated[bool, typer.Option("--names-only", help="Leave out the bars.")] = False,
    across: Annotated[
        bool | None,
        typer.Option("--left-to-right/--top-to-bottom", help="Default: whichever fits a page."),
    ] = None,
    around: Annotated[
        list[str] | None, typer.Option(metavar="NODE", help="Draw only this node's neighbourhood.")
    ] = None,
    radius: Annotated[int, typer.Option(min=0, help="How many links --around reaches.")] = 1,
    layout: Annotated[
        LayoutMethod, typer.Option(help="Graphviz's dot, or layers.")
    ] = LayoutMethod.auto,
    title: Annotated[str | None, typer.Option(help="Default: the network's name.")] = None,
) -> None:
    """Draw the graph, with each node's probabilities. A graph with no tables gets names alone.

    \b
    Examples:
      bnet draw cab -e Witness=blue:12,red:8 -o cab.png
      bnet draw asia --names-only --left-to-right -o asia.svg
      bnet draw asia -e xray=yes --around lung -o lung.pdf
    """
    direction: Literal["right", "down"] = "right" if across else "down"
    setup.net.draw(
        path=path,
        **setup.known,
        names_only=names_only,
        direction="auto" if across is None else direction,
        around=around or None,
        radius=radius,
        layout=layout.value,
        title=title,
    )
    if (spec := spec_of(setup.net.model)) and spec.to_fit and not names_only:
        output.note("not every node has a table, so only the names are drawn")
    output.wrote(path)
