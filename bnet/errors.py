"""The errors that bnet raises. Each says what is wrong, where, and what would mend it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from bnet.support.text import printable, quote


class BnetError(Exception):
    """The base of every error that a user's file, question or data can cause."""


class BnetWarning(UserWarning):
    """A result is sound, but is less than was asked for."""


class Problem(NamedTuple):
    """One mistake in a model, with as much of its place as is known."""

    cause: str
    line: int | None = None
    node: str | None = None
    file: str | None = None

    def __str__(self) -> str:
        if self.file and self.line:
            place = [f"{self.file}, line {self.line}"]
        else:
            place = [self.file or (f"line {self.line}" if self.line else "")]
        if self.node is not None:
            place.append(f"node {quote(self.node)}")
        return printable(": ".join(filter(None, [*place, self.cause])))


class ModelError(BnetError):
    """A bad file or model. `problems` holds every mistake found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def mistake(cause: str, line: int | None = None, node: str | None = None) -> ModelError:
    """A ModelError of one problem. Callers further up fill in the rest of its place."""
    return ModelError(Problem(cause, line, node))


class QueryError(BnetError):
    """A bad question or data cell."""


class DataError(QueryError):
    """A bad file, column or cell of cases."""


class MissingCopy(QueryError):
    """A question that needs more copies than a repeated node has."""


class ImpossibleEvidence(BnetError):
    """The evidence has probability 0. `findings` is a minimal set that conflicts."""

    def __init__(self, message: str, findings: Mapping[str, Any]) -> None:
        super().__init__(message, findings)
        self.findings = dict(findings)

    def __str__(self) -> str:
        return str(self.args[0])


class TooLarge(BnetError):
    """The job cannot be done within the limits, or within the machine's memory."""
