"""Commands about decisions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

import bnet
from bnet.cli import output
from bnet.cli.options import Candidates, ExactOption, JsonOption, Picture, Setup, Top, with_setup
from bnet.model.decisions import information
from bnet.model.evidence.findings import resolve
from bnet.support.text import listing

if TYPE_CHECKING:
    import pandas as pd


@with_setup
def solve(
    setup: Setup,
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
    found = bnet.analysis.solve(setup.net, **setup.known, exact=exact)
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
        {"given": dict(zip(names, setup if names[1:] else [setup], strict=False)), "option": option}  # type: ignore[arg-type]
        for setup, option in policy.items()
    ]


def _unseen(setup: Setup, decision: str) -> list[str]:
    """The nodes that a decision knows, and that the evidence says nothing of."""
    model, known = setup.net.model, resolve(setup.net.model, **setup.known)
    given = {model.owners[v].name for v in (*known.findings, *known.forced)} | {*model.decisions}
    return [name for name in information(model.decisions)[decision] if name not in given]


@with_setup
def decide(
    setup: Setup,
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
    utilities = bnet.analysis.decide(setup.net, decision, **setup.known, exact=exact)
    worth = bnet.analysis.value_of_information(
        setup.net, decision, candidates=candidates or None, **setup.known
    )
    if unseen := _unseen(setup, str(utilities.index.name)):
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
