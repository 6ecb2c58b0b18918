"""The errors that bnet raises. Each says what is wrong, where, and how to fix it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from bnet.support.text import printable, quote


class BnetError(Exception):
    """The base of every error that a user's file, question or data can cause.

    Examples
    --------
    >>> import bnet
    >>> try:
    ...     bnet.example("asia").query("lung", {"xray": "maybe"})
    ... except bnet.BnetError as error:
    ...     print(type(error).__name__)
    QueryError
    """


class BnetWarning(UserWarning):
    """The category of bnet's warnings: a result is sound, but is less than was asked for.

    Examples
    --------
    >>> import bnet
    >>> import pandas as pd
    >>> import warnings
    >>> net = bnet.learn(pd.DataFrame({"Age": [20.5 + year for year in range(40)]}), bins=4)
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = net.log_probabilities(pd.DataFrame({"Age": [500.0]}))
    >>> issubclass(caught[0].category, bnet.BnetWarning)
    True
    """


class Line(int):
    """The number of a line that is not in the model's own file, but in that of one of its parts."""

    file: str


class Problem(NamedTuple):
    """One mistake in a model, with as much of its place as is known.

    Attributes
    ----------
    cause : str
        What is wrong and, where that is known, how to fix it.
    line : int or None
        The line of the file, from 1.
    node : str or None
        The name of the node.
    file : str or None
        The path of the file.

    Examples
    --------
    >>> import bnet
    >>> try:
    ...     bnet.loads("nodes: {Rain: {table: {yes: 20%, no: 70%}}}")
    ... except bnet.ModelError as error:
    ...     problem = error.problems[0]
    >>> problem.line, problem.node, problem.file
    (1, 'Rain', None)
    """

    cause: str
    line: int | None = None
    node: str | None = None
    file: str | None = None

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else ""
        place = ", ".join(filter(None, [self.file, line]))
        node = "" if self.node is None else f"node {quote(self.node)}"
        return printable(": ".join(filter(None, [place, node, self.cause])))


class ModelError(BnetError):
    """A file or model has mistakes. The message has a line for each.

    Attributes
    ----------
    problems : tuple of Problem
        Every mistake that was found, each with its ``cause``, ``line``, ``node`` and ``file``.

    Examples
    --------
    >>> import bnet
    >>> try:
    ...     bnet.example("asia").edit({"smoke": {"table": {"yes": 0.2, "no": 0.7}}})
    ... except bnet.ModelError as error:
    ...     print([problem.node for problem in error.problems])
    ['smoke']
    """

    def __init__(self, *problems: Problem) -> None:
        self.problems = tuple(
            each._replace(line=int(each.line), file=each.line.file)
            if isinstance(each.line, Line)
            else each
            for each in problems
        )
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def mistake(cause: str, line: int | None = None, node: str | None = None) -> ModelError:
    """Return a ModelError with one problem. Callers further up fill in the rest of its place."""
    return ModelError(Problem(cause, line, node))


class QueryError(BnetError):
    """A question is not valid, or a file, column or cell of cases is not.

    For an unknown name, the message gives the nearest spelling and the valid choices.

    Examples
    --------
    >>> import bnet
    >>> try:
    ...     bnet.example("asia").query("smoke", {"lung": "yse"})
    ... except bnet.QueryError as error:
    ...     print(error)
    unknown state 'yse' of 'lung'. Did you mean 'yes'? The choices are 'yes', 'no'.
    """


class DataError(QueryError):
    """A bad file, column or cell of cases."""


class MissingCopy(QueryError):
    """A question that needs more copies than a repeated node has."""


class ImpossibleEvidence(BnetError):
    """The evidence has a probability of exactly 0. Evidence that is only rare never raises it.

    Attributes
    ----------
    findings : dict
        A minimal set of the findings that cannot all hold, by the names of their variables.

    Examples
    --------
    >>> import bnet
    >>> try:
    ...     bnet.example("asia").query("smoke", {"lung": "yes", "xray": "no", "either": "no"})
    ... except bnet.ImpossibleEvidence as error:
    ...     print(error.findings)
    {'lung': 'yes', 'either': 'no'}
    """

    def __init__(self, message: str, findings: Mapping[str, Any]) -> None:
        super().__init__(message, findings)
        self.findings = dict(findings)

    def __str__(self) -> str:
        return str(self.args[0])


class TooLarge(BnetError):
    """The job cannot be done within the network's limits, or within the machine's memory.

    The message says what the job would take, or names the quantity that it fails on.
    `Network.with_limits` changes the limits.

    Examples
    --------
    >>> import bnet
    >>> try:
    ...     bnet.example("asia").with_limits(work=10).query("dysp")
    ... except bnet.TooLarge:
    ...     print("refused")
    refused
    """
