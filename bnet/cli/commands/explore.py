"""The command that serves the explorer, with or without its editor, or writes it as one file."""

from __future__ import annotations

import threading
import webbrowser
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from bnet.cli import options, output
from bnet.cli.evidence_syntax import Pairs
from bnet.cli.options import Setup
from bnet.errors import BnetError
from bnet.network import Network
from bnet.spec.spec import VERSION
from bnet.support import files


def _open_to_edit(name: str, _: Pairs) -> Network:
    """Open a model that may have no nodes yet. A YAML file that is missing or blank is started."""
    from bnet.server.watching import empty_model

    path = Path(name)
    if path.suffix.lower() in (".yaml", ".yml") and not (path.exists() and path.stat().st_size):
        with files.replacing(path) as stream:
            stream.write(f"bnet: {VERSION}\n".encode())
    empty = empty_model(path)
    return Network(empty) if empty else options.open_model(name)


def _explore(
    setup: Setup,
    path: Annotated[Path | None, options.output_file("Write a page that works offline.")] = None,
    edit: Annotated[
        bool, typer.Option("--edit", help="Edit the YAML file with the mouse, or start a new one.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: one that is free.")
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
      bnet explore mine.yaml --edit
    """
    if path is not None:
        if port is not None:
            raise BnetError("-o writes a file and --port serves a page: give one of them")
        setup.net.explore(path=path, **setup.known)
        output.wrote(path)
        return

    from bnet.server.app import serve

    def announce(url: str, ticket: str) -> None:
        typer.echo(url)
        typer.echo("The page follows the file as you save it. Press Ctrl-C to stop.", err=True)
        if not no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()

    serve(setup.net.engine, setup.resolve(), port, edit, announce)


_viewing = options.with_setup(_explore)
_editing = options.with_setup_from(_open_to_edit)(_explore)


@wraps(_viewing)
def explore(**given: Any) -> None:
    if given["edit"] and (given["path"] or given["settings"] or given["rows"]):
        raise BnetError("--edit shows and changes the file itself: leave out -o, --set and --data")
    (_editing if given["edit"] else _viewing)(**given)
