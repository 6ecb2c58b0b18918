"""Commands for a model's saved queries."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import typer

from bnet.checks.saved_queries import Outcome, answer
from bnet.cli import output
from bnet.cli.options import (
    AccuracyOption,
    ExactOption,
    JsonOption,
    MemoryOption,
    SetOption,
    WorkOption,
    open_model,
    with_network,
)
from bnet.cli.posteriors import print_distribution
from bnet.errors import ModelError, Problem, QueryError
from bnet.model.evidence.lookup import counts_of
from bnet.network import Network
from bnet.support.text import counted, decimal, listing, printable, quote, to_within


class Peer(StrEnum):
    pgmpy = "pgmpy"


@with_network
def run(net: Network, exact: ExactOption = False, as_json: JsonOption = False) -> None:
    """Answer the queries saved in a model.

    Exits 1 if an answer is not what its query expects.

    \b
    Examples:
      bnet run cab
      bnet run lung_cancer --exact
    """
    outcomes, problems = _answer_all(net, exact)
    if not net.model.queries:
        typer.echo("The model has no saved queries. Add some under 'queries:'.", err=True)
    if as_json:
        output.print_json({outcome.query.name: _as_data(outcome) for outcome in outcomes})
    for index, outcome in enumerate([] if as_json else outcomes):
        name = ", ".join(outcome.axes)
        if index:
            typer.echo()
        output.heading(f"{outcome.query.name}  [{name}]")
        notes = dict.fromkeys(outcome.expected, "as expected")
        notes |= {i: f"EXPECTED {decimal(outcome.expected[i])}" for i in outcome.misses}
        if outcome.targets:
            print_distribution(
                outcome.net.engine, outcome.evidence, outcome.targets, outcome.values, notes
            )
        else:
            options = enumerate(outcome.axes[name])
            output.print_rows([[o, _value(outcome, i), notes.get(i, "")] for i, o in options])
    _finish(problems, [miss for outcome in outcomes for miss in _misses(outcome)])


def check(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="Files, or examples.")],
    against: Annotated[
        Peer | None, typer.Option(help="Also put saved and sampled queries to this library.")
    ] = None,
    settings: SetOption = None,
    memory: MemoryOption = None,
    work: WorkOption = None,
    accuracy: AccuracyOption = None,
    as_json: JsonOption = False,
) -> None:
    """List every mistake in models, and verify what they expect.

    Exits 2 if a model has a mistake, or else 1 if an answer is not what its query expects.

    \b
    Examples:
      bnet check cab weather
      bnet check asia --against pgmpy
    """
    reports: dict[str, _Report] = {}
    for name in models:
        try:
            report = _check(open_model(name, settings).with_limits(memory, work, accuracy), against)
        except ModelError as error:
            report = _Report(counted(len(error.problems), "problem"), list(error.problems), [], {})
        reports[name] = report
        if not as_json:
            typer.echo(printable(f"{name}: {report.summary}"))
    if as_json:
        output.print_json({name: report.as_data() for name, report in reports.items()})
    _finish(
        [problem for report in reports.values() for problem in report.problems],
        [miss for report in reports.values() for miss in report.misses],
    )


class _Report(NamedTuple):
    summary: str
    problems: list[Problem]
    misses: list[Problem]
    comparisons: dict[str, Any]

    def as_data(self) -> dict[str, Any]:
        return {
            "ok": not self.problems and not self.misses,
            "problems": [problem._asdict() for problem in self.problems],
            "failed": [miss._asdict() for miss in self.misses],
            **self.comparisons,
        }


def _check(net: Network, against: Peer | None) -> _Report:
    outcomes, problems = _answer_all(net, exact=False)
    faults = [fault._replace(file=net.model.source.file) for fault in net.model.doubts]
    problems = faults + [p for p in problems if not any(str(f) in p.cause for f in faults)]
    misses = [miss for outcome in outcomes for miss in _misses(outcome)]
    expected = counted(sum(len(outcome.expected) for outcome in outcomes), "expected value")
    if problems:
        return _Report(counted(len(problems), "problem"), problems, misses, {})
    try:
        if net.model.training.counts:
            counts_of(net.model, net.model.training.counts)
    except QueryError as error:  # no mistake, as queries use the tables alone
        output.note(f"for update and uncertainty, {error}")
    if unused := [name for name in net.model.params if name in net.model.source.unused]:
        output.note(f"nothing uses the {'params' if unused[1:] else 'param'} {listing(unused)}")
    size = counted(len(net.model.listed), "variable")
    summary = f"{len(misses)} of {expected} failed" if misses else f"ok ({size}, {expected})"
    if against is None:
        return _Report(summary, [], misses, {})

    from bnet.checks.cross_check import AGREEMENT, cross_check

    found = cross_check(net, outcomes)
    for question, reason in found.skipped.items():
        typer.echo(printable(f"pgmpy did not answer {question}: {reason}"), err=True)
    if not found.compared:
        summary = "pgmpy answered no query"
        misses.append(Problem(summary, file=net.model.source.file))
    else:
        queries = counted(found.compared, "query", "queries")
        compared = f"largest difference from pgmpy in {queries}: {found.largest:.1e}"
        summary = f"{summary}; {compared}" if found.largest <= AGREEMENT else compared
        if found.largest > AGREEMENT:
            misses.append(
                Problem(
                    f"pgmpy differs by {found.largest:.3g} on {found.where}",
                    file=net.model.source.file,
                )
            )
    return _Report(summary, [], misses, {"pgmpy": found._asdict()})


def _answer_all(net: Network, exact: bool) -> tuple[list[Outcome], list[Problem]]:
    outcomes: list[Outcome] = []
    problems: list[Problem] = []
    for query in net.model.queries:
        try:
            outcomes.append(answer(net, query, exact))
        except ModelError as error:
            problems += error.problems
    return outcomes, problems


def _value(outcome: Outcome, index: int, digits: int | None = None) -> str:
    value = outcome.values[index]
    if outcome.errors is not None:
        return to_within(value, outcome.errors[index])
    return decimal(value, digits) if digits else output.number(value)


def _misses(outcome: Outcome) -> list[Problem]:
    model, query = outcome.evidence.model, outcome.query
    states = output.combinations(outcome.axes)
    kind = "probability" if outcome.targets else "expected utility"
    return [
        Problem(
            f"query {quote(query.name)}: {', '.join(states[i])} has {kind} "
            f"{_value(outcome, i, 10)}, not {decimal(outcome.expected[i], 10)}",
            query.line,
            file=model.source.file,
        )
        for i in outcome.misses
    ]


def _as_data(outcome: Outcome) -> dict[str, Any]:
    values = output.nested(outcome.axes, outcome.values)
    if outcome.targets:
        return {"target": list(outcome.axes), "posterior": values, "ok": not outcome.misses}
    return {
        "decision": outcome.query.decision,
        "expected_utility": values,
        "ok": not outcome.misses,
    }


def _finish(problems: list[Problem], misses: list[Problem]) -> None:
    for miss in misses:
        typer.echo(f"{typer.style('failed:', fg='red', bold=True)} {miss}", err=True)
    if problems:
        raise ModelError(*problems)
    if misses:
        raise typer.Exit(1)
