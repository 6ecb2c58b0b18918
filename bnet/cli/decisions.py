"""Commands about decisions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

import bnet
from bnet.cli import output
from bnet.cli.options import Candidates, Case, ExactOption, JsonOption, Picture, Top, with_case
from bnet.model.decisions import information
from bnet.model.evidence.findings import resolve
from bnet.support.text import listing

if TYPE_CHECKING:
    import pandas as pd


@with_case
def solve(
    case: Case,
    tables: Annotated[
        bool, typer.Option("--tables", help="Print each policy case by case.")
    ] = False,
    exact: ExactOption = False,
    as_json: JsonOption = False,
) -> None:
    """Print the best policy for each decision, and their expected utility.

    \b
    Examples:
      bnet solve oil
      bnet solve oil --set test_cost=15 --tables
      bnet solve oil -e Test=yes -e Seismic=open
    """
    found = bnet.analysis.solve(case.net, **case.known, exact=exact)
    if as_json:
        output.print_json(
            {
                "expected_utility": found.expected_utility,
                "policies": {
                    name: {"rule": found.rules[name], "cases": _cases(policy)}
                    for name, policy in found.policies.items()
                },
                "payoffs": found.payoffs.to_dict(),
            }
        )
        return
    typer.echo(str(found))
    for name, policy in found.policies.items():
        if policy.index.names[0] is not None and (tables or name in found.unworded):
            rows = ([*each["given"].values(), each["option"]] for each in _cases(policy))
            typer.echo()
            output.print_rows([[*map(str, policy.index.names), name], *rows], indent="")


def _cases(policy: pd.Series[str]) -> list[dict[str, Any]]:
    names = [name for name in policy.index.names if name is not None]
    return [
        {"given": dict(zip(names, case if names[1:] else [case], strict=False)), "option": option}  # type: ignore[arg-type]
        for case, option in policy.items()
    ]


def _unseen(case: Case, decision: str) -> list[str]:
    """The nodes that a decision knows, and that the evidence says nothing of."""
    model, known = case.net.model, resolve(case.net.model, **case.known)
    given = {model.owners[v].name for v in (*known.findings, *known.forced)} | {*model.decisions}
    return [name for name in information(model.decisions)[decision] if name not in given]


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
      bnet decide oil Drill -e Test=yes -e Seismic=closed
    """
    utilities = bnet.analysis.decide(case.net, decision, **case.known, exact=exact)
    worth = bnet.analysis.value_of_information(
        case.net, decision, candidates=candidates or None, **case.known
    )
    if unseen := _unseen(case, str(utilities.index.name)):
        typer.echo(
            f"This decision will know {listing(unseen)}. The utilities are for choosing without "
            "that, and the values of information for having it. Give it with -e, or see solve.",
            err=True,
        )
    output.draw("ranking", utilities, path)
    if as_json:
        output.print_json(
            {"expected_utility": utilities.to_dict(), "value_of_information": worth.to_dict()}
        )
        return
    output.print_series(utilities)
    if len(worth):
        typer.echo()
        output.print_series(worth, top)
