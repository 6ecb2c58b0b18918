"""Collecting a model's mistakes, so that one run reports them all, and the doubts of format 1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bnet.errors import Line, ModelError, Problem
from bnet.support import limits


class AlreadyReported(Exception):
    """A check cannot be made, because of a mistake that is on the list."""


class _TooMany(ModelError):
    """The list is full, so that `catch` must let this error through."""


class Problems:
    """The mistakes that have been found so far, each once."""

    def __init__(self, cites_lines: bool = True) -> None:
        self.cites_lines = cites_lines
        self._found: dict[Problem, None] = {}

    def add(self, cause: str, line: int | None = None, node: str | None = None) -> None:
        """Note a mistake, and raise all of them if that reaches the limit."""
        self._found[Problem(cause, line if self.cites_lines else None, node)] = None
        if len(self._found) >= limits.PROBLEMS:
            raise _TooMany(*self.found, Problem(f"stopped after {limits.PROBLEMS} problems"))

    @contextmanager
    def catch(
        self, line: int | None = None, node: str | None = None, prefix: str = ""
    ) -> Iterator[None]:
        """Note the mistakes that a block raises, at this place unless they name one, and go on."""
        try:
            yield
        except Exception as error:
            self.note(error, line, node, prefix)

    def note(self, error: Exception, line: int | None, node: str | None, prefix: str = "") -> None:
        """Do as `catch` does, in a loop that is too quick for it. Other errors are raised again."""
        if isinstance(error, _TooMany) or not isinstance(error, ModelError | AlreadyReported):
            raise error
        for problem in error.problems if isinstance(error, ModelError) else ():
            own = line_in(problem.file, problem.line) if problem.line else line
            self.add(prefix + problem.cause, own, problem.node or node)

    def raise_any(self) -> None:
        """Raise a ModelError with all the mistakes, if there are any."""
        if self._found:
            raise ModelError(*self.found)

    @property
    def found(self) -> list[Problem]:
        """The mistakes, in the order of their lines."""
        return sorted(self._found, key=lambda problem: problem.line or 0)


def line_in(file: str | None, number: int) -> int:
    """Return a line's number, which takes its file along if it has one."""
    if file is None:
        return number
    line = Line(number)
    line.file = file
    return line


@contextmanager
def in_file(file: str | None) -> Iterator[None]:
    """Put a file's name on the mistakes that a block raises, unless they are in another file."""
    try:
        yield
    except ModelError as error:
        placed = (problem._replace(file=problem.file or file) for problem in error.problems)
        raise ModelError(*placed) from None


class Doubt(NamedTuple):
    """A problem that format 1 allows and format 2 refuses. It stops the questions it affects."""

    problem: Problem
    # A formula that fails for only some values of these parents can still be asked about with a
    # number for each, since it is then checked at those numbers.
    unless_given: tuple[str, ...] = ()


def placed(doubts: Iterable[Doubt], node: str | None = None, prefix: str = "") -> tuple[Doubt, ...]:
    """Return each doubt once, placed on a node or with a prefix that says where it is."""
    return tuple(
        Doubt(Problem(prefix + problem.cause, problem.line, node), unless_given)
        for problem, unless_given in dict.fromkeys(doubts)
    )
