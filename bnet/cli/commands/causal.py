"""Commands about cause and effect."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import bnet
from bnet.cases.request import Dialect, Known
from bnet.cases.whole_file import read_frame
from bnet.cli import data_files, options, output
from bnet.cli.evidence_syntax import Pairs, observations
from bnet.cli.options import Setup, with_setup
from bnet.learning.structure_argument import read_structure
from bnet.spec.structure import Structure
from bnet.support.text import counted, decimal, listing, printable

Graph = Annotated[
    str, typer.Argument(metavar="GRAPH", help="A model, which needs no tables, or a .dagitty file.")
]
Cause = Annotated[str, typer.Argument(metavar="CAUSE", help="The node that would be set.")]
Outcome = Annotated[str, typer.Argument(metavar="OUTCOME", help="The node that it may affect.")]
Hidden = Annotated[Pairs, typer.Option(metavar="NODE", help="A node that is not measured.")]


class BlanksChoice(StrEnum):
    raise_ = "raise"
    drop = "drop"


Blanks = Annotated[
    BlanksChoice, typer.Option(help="For a row with a blank that is needed: stop, or leave it out.")
]


def _open(model: str) -> Structure:
    return read_structure(options.model_path(model))


def adjust(
    model: Graph,
    cause: Cause,
    outcome: Outcome,
    hidden: Hidden = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="The most sets to list.")] = 20,
    path: options.Picture = None,
    as_json: options.Json = False,
) -> None:
    """Say what to adjust for, to find the effect of a cause on an outcome.

    \b
    Examples:
      bnet adjust simpson Drug Recovered -o simpson.png
      bnet adjust asia smoke dysp --json
    """
    graph, unseen = _open(model), hidden or ()
    words = bnet.causal.explain(graph, cause, outcome, hidden=unseen)
    sets = bnet.causal.adjustment_sets(graph, cause, outcome, hidden=unseen, limit=top + 1)
    listed, has_more = list(map(sorted, sets[:top])), len(sets) > top
    if path is not None:
        bnet.causal.draw(graph, cause, outcome, path, hidden=unseen)
        output.wrote(path)
    if as_json:
        output.print_json({"explanation": words, "sets": listed, "complete": not has_more})
        return
    typer.echo(words)
    if len(sets) > 1:
        output.heading("Any one of these sets will do:")
        output.print_rows([[", ".join(each)] for each in listed] + [["… and more"]] * has_more)


@data_files.with_dialect
def effect(
    dialect: Dialect,
    model: Graph,
    cause: Cause,
    outcome: Outcome,
    data: Annotated[
        Path | None,
        typer.Option("--data", metavar="FILE", help="The cases. Default: use the model's tables."),
    ] = None,
    control: Annotated[
        str | None, typer.Option(metavar="VALUE", help="Of the cause. Default: no, false or 0.")
    ] = None,
    treated: Annotated[
        str | None, typer.Option(metavar="VALUE", help="Default: yes, true, 1, or one unit more.")
    ] = None,
    state: Annotated[
        str | None, typer.Option(help="Of the outcome. Default: yes, true, 1, or its mean.")
    ] = None,
    level: Annotated[float, options.number_option(metavar="P", help="Of the interval.")] = 0.95,
    adjusted: Annotated[
        Pairs, typer.Option("--adjust", metavar="NODE", help="In place of the smallest set.")
    ] = None,
    smooth: Annotated[
        bool, typer.Option("--smooth", help="Use models for discrete confounders too.")
    ] = False,
    blanks: Blanks = BlanksChoice.raise_,
    weights: data_files.Weights = None,
    hidden: Hidden = None,
    ignore: options.Ignore = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Find the average effect of setting a cause, from data or from the model's tables.

    \b
    Examples:
      bnet effect simpson Drug Recovered
      bnet effect asia smoke dysp --data cases.csv
      bnet effect weather Weather Running --control rainy --treated sunny
    """
    graph = _open(model)
    known = Known(graph.model, graph.open)
    frame = read_frame(data, known, dialect, weights, ignore) if data else None
    with data_files.reporting_on(data) if data else nullcontext():
        found = bnet.causal.effect(
            graph,
            cause,
            outcome,
            frame,
            values=None if control is None and treated is None else (control, treated),
            state=state,
            level=level,
            adjust=adjusted or None,
            smooth=smooth,
            blanks=blanks.value,
            weights=weights,
            hidden=hidden or (),
            seed=seed,
        )
    if as_json:
        output.print_json(asdict(found) | {"adjusted": sorted(found.adjusted)})
    else:
        typer.echo(found)


@data_files.with_dialect
def check_graph(
    dialect: Dialect,
    model: Graph,
    data: data_files.Data,
    significance: Annotated[
        float, options.number_option(metavar="P", help="The chance of any false alarm.")
    ] = 0.05,
    blanks: Blanks = BlanksChoice.raise_,
    weights: data_files.Weights = None,
    hidden: Hidden = None,
    ignore: options.Ignore = None,
    top: options.Top = 10,
    as_json: options.Json = False,
) -> None:
    """Test the independences that a graph implies. The status is 1 if any is violated.

    \b
    Examples:
      bnet check-graph asia cases.csv
    """
    graph = _open(model)
    frame = read_frame(data, Known(graph.model, graph.open), dialect, weights, ignore)
    with data_files.reporting_on(data):
        tests = bnet.causal.check_graph(
            graph,
            frame,
            significance=significance,
            blanks=blanks.value,
            weights=weights,
            hidden=hidden or (),
        )
    violated = int(tests["violated"].sum())
    if as_json:
        output.print_json(tests.to_dict("records"))
    elif tests.empty:
        typer.echo("The graph implies no independence among the columns, so data cannot test it.")
    else:
        claims = counted(len(tests), "independence")
        output.heading(f"The data violates {violated or 'none'} of the graph's {claims}")
        shown = tests.assign(
            given=tests["given"].map(", ".join),
            p_value=[decimal(value, 2) for value in tests["p_value"]],
            violated=tests["violated"].map({True: "yes", False: "no"}),
        )
        output.print_frame(shown.set_index("a"), top)
    raise typer.Exit(1 if violated else 0)


@with_setup
def counterfactual(
    setup: Setup,
    target: options.Target,
    had: Annotated[
        list[str], typer.Option(metavar="NODE=STATE", help="What is supposed to be otherwise.")
    ],
    as_json: options.Json = False,
) -> None:
    """Say what would have happened in the case at hand, had something been otherwise.

    \b
    Examples:
      bnet counterfactual asia lung -e smoke=yes -e lung=yes --had smoke=no
    """
    supposed = observations(setup.net.model, had, "--had")
    table = bnet.causal.counterfactual(setup.net, target, **setup.known, had=supposed)
    if as_json:
        output.print_json(output.notes(table) | {"bounds": table.to_dict("index")})
        return
    is_exact = table.attrs["method"] in ("tables", "gaussian")
    scale = table["upper"].get("sd", 1.0) if setup.net.model.quantities else 1.0
    output.print_frame(
        table, show=None if is_exact else output.within(setup.net.engine.budget.spread * scale)
    )
    if names := table.attrs["in_doubt"]:
        typer.echo(
            printable(
                f"The model does not say how {listing(names)} would have gone in this same case. "
                + (
                    "No narrower bounds hold."
                    if table.attrs["sharp"]
                    else "These bounds always hold."
                )
            )
        )
