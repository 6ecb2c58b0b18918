"""The command that follows a node through time."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import bnet
from bnet.cases import frames, time_series
from bnet.cases.io.readers import naming_file
from bnet.cases.request import Dialect, Known
from bnet.cli import data_files, options, output
from bnet.cli.options import Setup, with_setup
from bnet.cli.posteriors import probability_formatter
from bnet.errors import DataError, QueryError
from bnet.spec.variants import with_steps
from bnet.support import files
from bnet.support.text import listing

_PICTURES = ("png", "svg", "pdf")


@with_setup
@data_files.with_dialect
def track(
    dialect: Dialect,
    setup: Setup,
    target: options.Target,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A file with a row for each step.")
    ] = None,
    filtered: Annotated[
        bool, typer.Option("--filtered", help="Use only the evidence up to each step.")
    ] = False,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many, to forecast further.")
    ] = None,
    likeliest: Annotated[
        bool, typer.Option("--path", help="Add a column for the most likely path.")
    ] = False,
    ignore: data_files.Ignore = None,
    path: Annotated[Path | None, options.output_file("A picture, or a file for the table.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print a node's posterior at each step in time. Steps past the evidence are forecasts.

    \b
    Examples:
      bnet track umbrella Rain -e Umbrella=yes,yes,,no --filtered
      bnet track machine Wear -e Vibration=low,low,high,high --steps 26 -o wear.png
    """
    net, evidence = setup.net, setup.evidence
    if data is not None:
        step = time_series.one_step(net.model)
        frame = time_series.read_steps(data, Known(step), dialect, ignore)
        with naming_file(data):
            time_series.check_columns(net.model, frame.columns)
            output.say_columns(frame.columns, frames.match_columns(step, frame.columns).values())
            found = time_series.as_evidence(net.model, frame)
            if not (names := time_series.repeated_columns(net.model, frame)):
                raise DataError("no column is named for a repeated node, so the rows are no steps")
        if twice := found.keys() & evidence.keys():
            raise QueryError(f"{listing(twice)} is given by -e, and is also a column: keep one")
        if steps is not None and steps < len(frame):
            raise QueryError(f"--steps is {steps:,}, and the file has {len(frame):,}")
        net = bnet.Network(with_steps(net.model, names, len(frame)), net.engine.budget)
        evidence = found | evidence
    given: dict[str, Any] = {"likelihood": setup.likelihood, "do": setup.do}
    table = bnet.analysis.track(
        net, target, evidence, filtered, steps=steps, most_likely=likeliest, **given
    )
    if path is not None and files.suffix_of(path) not in _PICTURES:
        data_files.write_cases([table.reset_index()], path, as_json)
        return
    output.draw("track", table, path)
    if as_json:
        rows = table.iloc[:, : len(net.states(target))].to_dict("index")
        states = table.iloc[:, -1]
        output.print_json_list(
            {"step": step, "posterior": row} | ({"path": state} if likeliest else {})
            for (step, row), state in zip(rows.items(), states, strict=True)
        )
    else:
        show = probability_formatter(net, table.attrs.get("accuracy"), target)
        output.print_frame(table, show=show)
