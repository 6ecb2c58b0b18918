"""The `bnet` command."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import bnet
from bnet.cli.inputs import protecting_inputs
from bnet.cli.output import complain, note
from bnet.errors import BnetError, BnetWarning
from bnet.support.text import printable

# By default Python searches for garbage after every 700 new objects, which slows each import.
_OBJECTS_BETWEEN_SEARCHES = 100_000

# Each command's module in `commands`, in the groups and the order in which the help lists them.
GROUPS = {
    "Start a model": {
        "examples": "models",
        "check": "saved",
        "convert": "models",
        "schema": "models",
    },
    "Change it with others": dict.fromkeys(("diff", "tables"), "changes"),
    "Ask a question": {
        **dict.fromkeys(("query", "mpe"), "questions"),
        "summary": "summary",
        "covariance": "analysis",
        "track": "tracking",
        "run": "saved",
        "compare": "compare",
    },
    "Look at it": {"draw": "pictures", "explore": "explore"},
    "See why": dict.fromkeys(
        ("explain", "trace", "impact", "drivers", "sensitivity", "sweep"), "analysis"
    ),
    "Decide what to do": {"next-test": "analysis", "decide": "decisions", "solve": "decisions"},
    "Find cause and effect": dict.fromkeys(
        ("adjust", "effect", "check-graph", "counterfactual"), "causal"
    ),
    "Learn from data": {"learn": "learning", "fit": "fitting", "update": "fitting"},
    "Test what was learned": {
        "evaluate": "evaluation",
        "link-strength": "learning",
        "uncertainty": "analysis",
    },
    "Score, fill or draw cases": dict.fromkeys(("predict", "impute", "sample"), "prediction"),
    "Cope with a large network": {"plan": "questions", "likelihood-weighting": "prediction"},
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}


class _Grouped(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Run a command. If a spare argument is a finding that lacks its -e, say so."""
        try:
            return super().invoke(ctx)
        except Exception as error:  # typer does not export the class of its errors of usage
            usage: Any = error
            spare = re.search(r"extra argument.*?[( ]([^-\s()][^\s()]*=[^\s()]+)", str(error))
            if (
                spare
                and hasattr(usage, "ctx")
                and any("-e" in option.opts for option in usage.ctx.command.params)
            ):
                usage.message += f". That looks like evidence: give it as -e {printable(spare[1])}"
            raise

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(title, ", ".join(names)) for title, names in GROUPS.items()])


def _app(asked: str) -> typer.Typer:
    """Build the application with only the command asked for, if it is one.

    Setting up every command takes longer than answering a small query.
    """
    app = typer.Typer(
        cls=_Grouped,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    if asked == "--version":
        asked = "query"  # any one command will do, and this one is quick to import
    for name in [asked] if asked in COMMANDS else COMMANDS:
        module = importlib.import_module(f"bnet.cli.commands.{COMMANDS[name]}")
        app.command(name)(protecting_inputs(getattr(module, name.replace("-", "_"))))
    return app


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"bnet {bnet.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Write, learn, query and draw Bayesian networks. Each command has its own --help.

    \b
    Examples:
      bnet explore asia                       Click on a network in the browser.
      bnet explore mine.yaml --edit           Build one with the mouse.
      bnet query cab Culprit -e Witness=blue  Print a posterior.
      bnet draw cab -o cab.png                Draw the graph.
      bnet examples                           List the examples, such as these.
    """


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def _noting() -> Iterator[None]:
    """Print what the library logs or warns of as a note, without its place in the source."""
    logger, handler = logging.getLogger("bnet"), _Notes()
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", BnetWarning)
            warnings.showwarning = lambda message, *_: note(str(message))
            yield
    finally:
        logger.removeHandler(handler)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.set_int_max_str_digits(0)  # an exact answer can have thousands of digits
    # As Python exits, it searches every module for garbage, which takes longer than most queries.
    atexit.register(gc.freeze)
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    try:
        try:
            with _noting():
                _app(sys.argv[1] if len(sys.argv) > 1 else "")(prog_name="bnet")
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except BnetError as error:
        complain(error)
        sys.exit(2)
    except OSError as error:
        # Python would try again to flush what is left, as it exits.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            what = f"use {error.filename}" if error.filename else "write to stdout"
            complain(BnetError(f"cannot {what}: {error.strerror or error}"))
        sys.exit(1 if isinstance(error, BrokenPipeError) else 2)
