"""Commands about model files."""

from __future__ import annotations

from typing import Annotated

import typer

from bnet import loading
from bnet.cli import output
from bnet.cli.options import JsonOption


def examples(
    name: Annotated[str | None, typer.Argument(help="The example to print.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the example networks, or print one to start from.

    \b
    Examples:
      bnet examples
      bnet examples cab > mine.yaml
    """
    if name is not None:
        source = loading.example_path(name).read_text(encoding="utf-8")
        if as_json:
            output.print_json({name: source})
        else:
            typer.echo(source, nl=False)
        return
    nets = {name: loading.example(name) for name in loading.examples()}
    if as_json:
        output.print_json(
            {k: {"name": n.name, "description": n.description} for k, n in nets.items()}
        )
    else:
        output.print_rows([[k, n.name, n.description] for k, n in nets.items()], indent="")
