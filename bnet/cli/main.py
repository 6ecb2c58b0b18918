"""The `bnet` command."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import bnet
from bnet.cli import analysis, data, models, pictures, questions, saved
from bnet.cli.output import complain
from bnet.errors import BnetError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_COMMANDS: list[Callable[..., None]] = [
    questions.query,
    questions.mpe,
    questions.plan,
    analysis.summary,
    analysis.explain,
    analysis.trace,
    analysis.impact,
    analysis.next_test,
    analysis.sensitivity,
    analysis.sweep,
    analysis.decide,
    data.likelihood_weighting,
    data.sample,
    data.predict,
    data.fit,
    data.learn,
    data.evaluate,
    saved.run,
    saved.check,
    pictures.draw,
    models.examples,
    models.convert,
    models.schema,
]
for command in _COMMANDS:
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"bnet {bnet.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Query and draw discrete Bayesian networks.

    \b
    Examples:
      bnet examples
      bnet query cab Culprit -e Witness=blue
      bnet draw cab -e Witness=blue:12,red:8 -o cab.png
      bnet examples weather > mine.yaml
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.set_int_max_str_digits(0)  # an exact answer can have thousands of digits
    try:
        app(prog_name="bnet")
    except BnetError as error:
        complain(error)
        sys.exit(2)
