"""Commands for a model's saved queries."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import typer

from bnet.checks.saved_queries import Outcome, answer
from bnet.cli import options, output
from bnet.cli.posteriors import print_distribution
from bnet.errors import ModelError, Problem, QueryError
from bnet.model.evidence.lookup import counts_of
from bnet.network import Network
from bnet.support.text import counted, decimal, listing, printable, quote, to_within


class Peer(StrEnum):
    pgmpy = "pgmpy"


@options.with_network
def run(net: Network, exact: options.Exact = False, as_json: options.Json = False) -> None:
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
    else:
        for index, outcome in enumerate(outcomes):
            if index > 0:
                typer.echo()
            _print_outcome(outcome)
    _finish(problems, _misses(outcomes))


def _print_outcome(outcome: Outcome) -> None:
    name = ", ".join(outcome.axes)
    output.heading(f"{outcome.query.name}  [{name}]")
    notes = dict.fromkeys(outcome.expected, "as expected")
    notes |= {i: f"EXPECTED {decimal(outcome.expected[i])}" for i in outcome.misses}
    attrs = _attrs(outcome)
    if outcome.targets:
        answer = outcome.net.engine, outcome.evidence, outcome.targets, outcome.values
        errors = outcome.errors if outcome.is_sampled else None
        attrs["error"] = print_distribution(*answer, notes, errors) or attrs["error"]
    else:
        choices = enumerate(outcome.axes[name])
        output.print_rows([[each, _value(outcome, i), notes.get(i, "")] for i, each in choices])
    output.say_sampled(attrs, gap="  ")


def _attrs(outcome: Outcome) -> dict[str, Any]:
    return {"method": outcome.method, "error": 0 if outcome.errors is None else max(outcome.errors)}


def check(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="Files, or examples.")],
    against: Annotated[
        Peer | None, typer.Option(help="Also put saved and sampled queries to this library.")
    ] = None,
    settings: options.Settings = None,
    memory: options.Memory = None,
    work: options.Work = None,
    accuracy: options.Accuracy = None,
    method: options.Method = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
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
            net = options.open_network(name, settings, memory, work, accuracy, method, seed)
            report = _check(net, against)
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
    """What `check` found in one model. `misses` are answers that differ from those expected."""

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
    for node in map(net.model.nodes.__getitem__, net.model.placeholders):
        cause = "it has not been filled in yet: give it real numbers, and remove 'placeholder'"
        problems += net.model.mistake(node, cause).problems
    misses = _misses(outcomes)
    expected = counted(sum(len(outcome.expected) for outcome in outcomes), "expected value")
    if problems:
        return _Report(counted(len(problems), "problem"), problems, misses, {})
    try:
        if net.model.training.counts:
            counts_of(net.model, net.model.training.counts)
    except QueryError as error:  # only a note, since queries need just the tables
        output.note(f"for update and uncertainty, {error}")
    if unused := [name for name in net.model.params if name in net.model.source.unused]:
        noun = "params" if len(unused) > 1 else "param"
        output.note(f"nothing uses the {noun} {listing(unused)}")
    size = counted(len(net.model.reported), "variable")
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
            cause = f"pgmpy differs by {found.largest:.3g} on {found.where}"
            misses.append(Problem(cause, file=net.model.source.file))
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
    """Return one of an outcome's numbers as text, with only the digits that are sure."""
    value = outcome.values[index]
    if outcome.errors is not None:
        return to_within(value, outcome.errors[index])
    return decimal(value, digits) if digits else output.number(value)


def _misses(outcomes: list[Outcome]) -> list[Problem]:
    """Return a problem for each answer that is not what its query expects."""
    misses = []
    for outcome in outcomes:
        query, states = outcome.query, output.combinations(outcome.axes)
        kind = "probability" if outcome.targets else "expected utility"
        for i in outcome.misses:
            cause = f"query {quote(query.name)}: {', '.join(states[i])} has {kind} "
            cause += f"{_value(outcome, i, 10)}, not {decimal(outcome.expected[i], 10)}"
            misses.append(Problem(cause, query.line, file=outcome.evidence.model.source.file))
    return misses


def _as_data(outcome: Outcome) -> dict[str, Any]:
    values, ok = output.nested(outcome.axes, outcome.values), not outcome.misses
    rest = {"ok": ok, **output.sampled(_attrs(outcome))}
    if outcome.targets:
        return {"target": list(outcome.axes), "posterior": values, **rest}
    return {"decision": outcome.query.decision, "expected_utility": values, **rest}


def _finish(problems: list[Problem], misses: list[Problem]) -> None:
    """Print the misses, and exit with 2 if there are problems, or else 1 if there are misses."""
    for miss in misses:
        typer.echo(f"{typer.style('failed:', fg='red', bold=True)} {miss}", err=True)
    if problems:
        raise ModelError(*problems)
    if misses:
        raise typer.Exit(1)
