"""Commands that ask a network a question."""

from __future__ import annotations

from itertools import groupby
from typing import Annotated

import typer

from bnet.cli import output
from bnet.cli.options import (
    DoOption,
    EvidenceOption,
    ExactOption,
    JsonOption,
    Known,
    LikelihoodOption,
    ModelArgument,
    SetOption,
    open_model,
)
from bnet.errors import QueryError
from bnet.model.evidence import find_variables
from bnet.model.nodes import Model
from bnet.model.tables import Array
from bnet.text import probability

Targets = Annotated[
    list[str] | None,
    typer.Argument(metavar="TARGET", help="The variables to ask about. Default: all."),
]


def query(
    model: ModelArgument,
    targets: Targets = None,
    evidence: EvidenceOption = None,
    likelihood: LikelihoodOption = None,
    do: DoOption = None,
    settings: SetOption = None,
    joint: Annotated[bool, typer.Option("--joint", help="One table for all the targets.")] = False,
    exact: ExactOption = False,
    as_json: JsonOption = False,
) -> None:
    """Print posterior probabilities.

    \b
    Examples:
      bnet query weather Weather -e Running=yes
      bnet query cab Culprit -e Witness=blue:12,red:8 --exact
      bnet query cab Culprit -e Witness=blue,blue,red --set reliability=80%
      bnet query thief Thief --likelihood Thief=0.2,0.25,0.55
      bnet query asia --do smoke=no --json
      bnet query cards First Second --joint
    """
    net = open_model(model, settings)
    known = Known.parse(net.model, evidence, likelihood, do).resolve(net.model)
    if joint and not targets:
        raise QueryError("--joint needs the targets to be named")
    variables = list(dict.fromkeys(find_variables(net.model, targets or net.model.variables)))
    if joint or len(variables) == 1:
        answers = [(variables, net.engine.posterior(variables, known, exact))]
    else:
        marginals = net.engine.marginals(variables, known, exact)
        answers = [([v], values) for v, values in zip(variables, marginals, strict=True)]
    if as_json:
        output.print_json(
            {output.joint_name(net.model, vs): output.nested(net.model, vs, p) for vs, p in answers}
        )
    else:
        _print_answers(net.model, answers)


def _print_answers(model: Model, answers: list[tuple[list[int], Array]]) -> None:
    """Neighbouring copies of a node that read the same are printed once."""

    def reading(entry: tuple[int, tuple[list[int], Array]]) -> object:
        position, ((first, *_), values) = entry
        shown = str if values.dtype == object else probability
        return model.owners[first], first - position, list(map(shown, values))

    for index, (_, group) in enumerate(groupby(enumerate(answers), key=reading)):
        (targets, values), *others = (answer for _, answer in group)
        last = f" to {output.joint_name(model, others[-1][0])}" if others else ""
        if index:
            typer.echo()
        output.heading(output.joint_name(model, targets) + last)
        output.print_distribution(model, targets, values)
