"""The command that serves the explorer, or writes it as one file."""

from __future__ import annotations

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from bnet.cli import options, output
from bnet.cli.options import Setup, with_setup
from bnet.errors import BnetError


@with_setup
def explore(
    setup: Setup,
    path: Annotated[Path | None, options.output_file("Write a page that works offline.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: any that is free.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
) -> None:
    """Open the network in a browser: click a state, and watch the beliefs change.

    The page follows the file as you save it. Ctrl-C stops it.

    \b
    Examples:
      bnet explore asia
      bnet explore cab -e Witness=blue -o cab.html
    """
    if path is not None:
        if port is not None:
            raise BnetError("-o writes a file and --port serves a page: give one of them")
        setup.net.explore(path=path, **setup.known)
        output.wrote(path)
        return

    from bnet.explorer.server import serve

    def announce(url: str, ticket: str) -> None:
        typer.echo(url)
        typer.echo("The page follows the file as you save it. Press Ctrl-C to stop.", err=True)
        if not no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()

    serve(setup.net.engine, setup.resolve(), port or 0, announce)
