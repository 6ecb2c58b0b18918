"""Commands that show the working, or say what to do next."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

import bnet
from bnet.cli import output
from bnet.cli.findings import Pairs, assignments
from bnet.cli.options import Case, ExactOption, JsonOption, Picture, Target, with_case
from bnet.errors import QueryError
from bnet.labels import summaries
from bnet.text import decimal, printable, quote

Candidates = Annotated[
    list[str] | None, typer.Option("--candidate", metavar="NODE", help="Consider only these.")
]
Top = Annotated[int, typer.Option(min=1, metavar="N", help="How many rows to print. JSON has all.")]


def _draw(chart: str, result: Any, path: Path | None) -> None:
    if path is not None:
        getattr(bnet.charts, chart)(result, path)
        output.wrote(path)


@with_case
def explain(
    case: Case,
    target: Target,
    exact: ExactOption = False,
    path: Picture = None,
    as_json: JsonOption = False,
) -> None:
    """Write out Bayes' rule: prior, likelihood, their product and the posterior.

    \b
    Examples:
      bnet explain cab Culprit -e Witness=blue --exact
      bnet explain lung_cancer Cancer -e Smoker=yes -o area.png
    """
    table = bnet.analysis.bayes_table(case.net, target, **case.known, exact=exact)
    words = bnet.analysis.natural_frequencies(table)
    _draw("area", table, path)
    if as_json:
        output.print_json({"table": table.to_dict("index"), **table.attrs, "frequencies": words})
        return
    output.print_frame(table)
    typer.echo(f"\nP(evidence) = {output.number(table.attrs['probability'])}")
    if "bayes_factor" in table.attrs:
        pair = printable(" against ".join(table.index))
        typer.echo(f"Bayes factor, {pair}: {output.number(table.attrs['bayes_factor'])}")
    typer.echo(printable(words))


@with_case
def trace(case: Case, target: Target, path: Picture = None, as_json: JsonOption = False) -> None:
    """Print the posterior after each observation, in the order given.

    \b
    Examples:
      bnet trace cab Culprit -e Witness=blue,blue,red,blue -o trace.png
      bnet trace asia lung -e smoke=yes -e xray=yes -e tub=yes
    """
    frame = bnet.analysis.trace(
        case.net, target, case.evidence, likelihood=case.likelihood, do=case.do
    )
    _draw("lines", frame, path)
    steps = ["prior", *frame.attrs.pop("steps")]
    if as_json:
        rows = zip(steps, frame.to_dict("records"), strict=True)
        output.print_json([{"step": step, "posterior": row} for step, row in rows])
    else:
        output.print_frame(_narrow(frame).set_axis(steps).rename_axis(str(frame.columns.name)))


@with_case
def impact(
    case: Case,
    target: Target,
    state: Annotated[str | None, typer.Option(help="Default: the most probable.")] = None,
    path: Picture = None,
    as_json: JsonOption = False,
) -> None:
    """Show what each finding does to the target, and whether it conflicts with the others.

    \b
    Examples:
      bnet impact asia lung -e xray=yes -e dysp=no -e smoke=yes --state yes
    """
    frame = bnet.analysis.impact(case.net, target, **case.known, state=state)
    _draw("impact", frame, path)
    notes = frame.attrs
    if as_json:
        output.print_json({**notes, "findings": frame.to_dict("index")})
        return
    output.heading(
        f"P({notes['target']}={notes['state']}) goes from {decimal(notes['prior'], 4)} "
        f"to {decimal(notes['posterior'], 4)}"
    )
    output.print_frame(frame.set_index("finding"))


@with_case
def next_test(
    case: Case,
    target: Target,
    candidates: Candidates = None,
    costs: Annotated[
        Pairs, typer.Option("--cost", metavar="NODE=COST", help="Rank these by bits per cost.")
    ] = None,
    top: Top = 20,
    path: Picture = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the unobserved variables by what they would tell about the target.

    \b
    Examples:
      bnet next-test asia lung -e dysp=yes
      bnet next-test asia lung -e dysp=yes --cost xray=40 --cost smoke=1
    """
    prices = {name: _float(text) for name, text in assignments(costs, "--cost").items()}
    bits = bnet.analysis.next_test(
        case.net, target, candidates=candidates or None, costs=prices, **case.known
    )
    _draw("ranking", bits, path)
    if as_json:
        output.print_json(bits.to_dict())
    else:
        output.print_frame(bits.to_frame(), top)


@with_case
def sensitivity(
    case: Case,
    target: Target,
    state: Annotated[str, typer.Argument(metavar="STATE", help="The target's state.")],
    top: Top = 10,
    path: Picture = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the table entries by how fast they move a posterior.

    \b
    Examples:
      bnet sensitivity asia lung yes -e xray=yes -o tornado.png
    """
    frame = bnet.analysis.sensitivity(case.net, target, state, **case.known)
    if path is not None:
        _draw("tornado", bnet.analysis.swings(case.net, target, state, **case.known, top=top), path)
    if as_json:
        output.print_json(frame.to_dict("records"))
    else:
        output.print_frame(frame.set_index("node"), top)


@with_case
def sweep(
    case: Case,
    target: Target,
    param: Annotated[str, typer.Argument(metavar="PARAM", help="One of the model's params.")],
    low: Annotated[str, typer.Option("--from", help="Its first value.")] = "0",
    high: Annotated[str, typer.Option("--to", help="Its last value.")] = "1",
    steps: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="Default: 10, or one for each whole number."),
    ] = None,
    path: Picture = None,
    as_json: JsonOption = False,
) -> None:
    """Print a posterior as one of the model's params varies.

    \b
    Examples:
      bnet sweep cab Culprit reliability --from 50% --to 90% -e Witness=blue -o sweep.png
    """
    span = int(high) - int(low) if low.isdecimal() and high.isdecimal() else 0
    steps = steps or (span if 1 < span <= 200 else 10)
    values = [f"({low}) + (({high}) - ({low})) * {step}/{steps}" for step in range(steps + 1)]
    frame = bnet.analysis.sweep(case.net, target, param, values, **case.known)
    _draw("lines", frame, path)
    if as_json:
        rows = zip(frame.index, frame.to_dict("records"), strict=True)
        output.print_json([{"value": value, "posterior": row} for value, row in rows])
    else:
        output.print_frame(_narrow(frame))


@with_case
def decide(
    case: Case,
    decision: Annotated[
        str, typer.Argument(metavar="DECISION", help="One of the model's decisions.")
    ],
    candidates: Candidates = None,
    top: Top = 10,
    exact: ExactOption = False,
    path: Picture = None,
    as_json: JsonOption = False,
) -> None:
    """Print each option's expected utility, and what observing each variable first is worth.

    \b
    Examples:
      bnet decide dog_bark Response -e Bark=yes
    """
    utilities = bnet.analysis.decide(case.net, decision, **case.known, exact=exact)
    worth = bnet.analysis.value_of_information(
        case.net, decision, candidates=candidates or None, **case.known
    )
    _draw("ranking", utilities, path)
    if as_json:
        output.print_json(
            {"expected_utility": utilities.to_dict(), "value_of_information": worth.to_dict()}
        )
        return
    output.print_frame(utilities.to_frame())
    if len(worth):
        typer.echo()
        output.print_frame(worth.to_frame(), top)


@with_case
def summary(
    case: Case,
    target: Target,
    level: Annotated[float, typer.Option(help="The credible interval's probability.")] = 0.95,
    as_json: JsonOption = False,
) -> None:
    """Print a numeric node's mean, standard deviation, median and credible interval.

    \b
    Examples:
      bnet summary coin Bias -e Flip=heads:7,tails:3 --level 0.9
    """
    figures = bnet.analysis.summary(case.net, target, **case.known, level=level)
    if as_json:
        output.print_json(figures.to_dict())
    else:
        output.print_frame(figures.to_frame())


def _narrow(frame: pd.DataFrame) -> pd.DataFrame:
    figures = summaries(frame)
    return frame if figures is None else figures


def _float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise QueryError(f"a cost must be a number, and is {quote(text)}") from None
