"""The command that says how sure a fitted network's answer is."""

from __future__ import annotations

from functools import partial
from typing import Annotated

import typer

import bnet
from bnet.cli import options, output
from bnet.cli.options import Setup, with_setup
from bnet.support.text import decimal, listing


@with_setup
def uncertainty(
    setup: Setup,
    target: options.Target,
    level: Annotated[
        float, typer.Option(parser=options.number, metavar="P", help="Of the credible interval.")
    ] = 0.95,
    draws: Annotated[int, typer.Option(min=1, help="How many times to draw the tables.")] = 4000,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Print how sure a posterior is, given the cases that the model was fitted to.

    \b
    Examples:
      bnet uncertainty fitted.yaml Spam -e Links=many
    """
    table = bnet.analysis.uncertainty(
        setup.net, target, **setup.known, level=level, draws=draws, seed=seed
    )
    if as_json:
        output.print_json({**table.to_dict(), "level": level, **output.notes(table)})
        return
    output.print_frame(table, show=partial(decimal, digits=3))
    percent = decimal(100 * level)
    typer.echo(f"\nA {percent}% credible interval, from {draws:,} draws of the tables.")
    if exact := table.attrs["exact"]:
        typer.echo(f"Taken as exact, having no counts: {listing(exact)}")
