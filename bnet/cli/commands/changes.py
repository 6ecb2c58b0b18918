"""Commands for a model that several people change: comparing versions, and tables as a workbook."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer

from bnet.checks.diff.entries import Difference
from bnet.checks.diff.models import differences
from bnet.checks.diff.queries import Move, moves
from bnet.cli import options, output
from bnet.errors import BnetError
from bnet.network import Network
from bnet.support.text import counted, decimal, listing, shorten, to_within

_TOP = 20
_LONGEST = 60  # characters that are shown of a definition


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A file, or the name of an example.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Another, in any format.")],
    top: options.Top = _TOP,
    as_json: options.Json = False,
) -> None:
    """Show how two models differ in meaning, and how their saved queries move.

    Exits 1 if they differ.

    \b
    Examples:
      bnet diff asia asia.bif
    """
    nets = options.open_model(old), options.open_model(new)
    found = differences(nets[0].model, nets[1].model)
    moved = moves(*nets) if found else []
    if as_json:
        rows = [each._asdict() for each in found]
        output.print_json({"differences": rows, "queries": {m.name: m.as_data() for m in moved}})
    else:
        _print_differences(found, top)
        for move in moved:
            _print_move(move, top)
    if found:
        raise typer.Exit(1)


def _print_differences(found: Sequence[Difference], top: int) -> None:
    if not found:
        typer.echo("The models mean the same.")
        return
    rows = [[each.node or "", each.what, *_shown(each.old, each.new)] for each in found[:top]]
    output.print_rows([["node", "what", "old", "new"], *rows], indent="")
    if len(found) > top:
        typer.echo(f"… and {len(found) - top:,} more")


def _shown(old: Any, new: Any, error: float = 0) -> list[str]:
    """Write two values. Numbers get the digits that are sure, or enough to tell them apart."""
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _LONGEST:
        alike = takewhile(bool, map(str.__eq__, old, new))
        start = sum(alike) - _LONGEST // 3  # to show where they part
        old, new = (f"…{each[start:]}" if start > 1 else each for each in (old, new))

    def written(value: Any, digits: int) -> str:
        if isinstance(value, float):
            return to_within(value, error) if error else decimal(value, digits)
        return "-" if value is None else shorten(str(value), _LONGEST)

    digits = 12 if written(old, 6) == written(new, 6) else 6
    return [written(old, digits), written(new, digits)]


def _print_move(move: Move, top: int) -> None:
    typer.echo()
    output.heading(f"{move.name}  [{move.target}]")
    for side, why in move.refusals.items():
        output.print_rows([[f"The {side} model cannot answer it: {why}"]])
    if not (cases := move.changed()) and not move.refusals:
        output.print_rows([["no change" + (" beyond its accuracy" if move.error else "")]])
    rows = []
    for case in cases[:top]:
        old, new = move.old.get(case), move.new.get(case)
        was, now = _shown(old, new, move.error)
        rows.append([case, was, "->", now])
    if rows:
        output.print_rows(rows)
    if len(cases) > top:
        typer.echo(f"  … and {len(cases) - top:,} more")


def tables(
    model: options.ModelArgument,
    path: Annotated[Path, options.output_file("The workbook or, with --from, the new model.")],
    workbook: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A workbook that has come back.")
    ] = None,
) -> None:
    """Write the tables as a workbook for someone to fill in, or take them back from one.

    \b
    Examples:
      bnet tables cab -o tables.xlsx
      bnet tables cab --from tables.xlsx -o new.yaml
    """
    net = options.open_model(model)
    if workbook is None:
        from bnet.spreadsheet.writing import write_tables

        write_tables(net.model, path)
    else:
        from bnet.spreadsheet.reading import read_tables

        if path.suffix.lower() == ".xlsx":
            raise BnetError("with --from, -o names the new model, such as new.yaml")
        new = Network(read_tables(net.model, workbook))
        new.save(path)
        _print_differences(differences(net.model, new.model), _TOP)
        still = {query.name for query in new.model.queries if query.expect}
        if lost := [q.name for q in net.model.queries if q.expect and q.name not in still]:
            queries = counted(len(lost), "saved query", "saved queries")
            output.note(f"'expect' is dropped from {queries} that may have moved: {listing(lost)}")
    output.wrote(path)
