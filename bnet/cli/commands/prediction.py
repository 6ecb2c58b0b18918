"""Commands that score or sample cases."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from bnet.cases import frames
from bnet.cases.interpreter import Interpreter
from bnet.cases.io import readers
from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect, Known
from bnet.cli import data_files, options, output
from bnet.cli.options import Setup, with_setup
from bnet.model.evidence.lookup import find_targets
from bnet.model.evidence.out_of_range import BeyondRange, warn_beyond
from bnet.support import files
from bnet.support.progress import progress

CasesOut = Annotated[Path | None, options.output_file("Default: CSV on stdout.")]

# Cases are drawn in blocks, which bounds the memory. Each has enough rows to repay a call.
_BLOCK_FIELDS, _FEWEST_ROWS = 2_000_000, 100


@with_setup
@data_files.with_dialect
def predict(
    dialect: Dialect,
    setup: Setup,
    data: data_files.Data,
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET...", help="The variables to ask about.")
    ],
    path: CasesOut = None,
    coerce: Annotated[
        bool, typer.Option("--coerce", help="Leave a bad row's probabilities blank, and go on.")
    ] = False,
    unknown: data_files.OnUnknown = data_files.UnknownChoice.raise_,
    ignore: data_files.Ignore = None,
    as_json: options.Json = False,
) -> None:
    """Score a file of cases: its own columns, and then the probability of each state.

    \b
    Examples:
      bnet examples spam --data > mail.csv
      bnet predict spam mail.csv Spam -o scored.xlsx
      bnet sample asia | bnet predict asia - lung tub
    """
    net, variables = setup.net, find_targets(setup.net.model, targets)
    known, failed = Known(net.model), 0
    blanked, beyond = Counter[str](), Counter[int]()
    names = [
        f"P({net.model.variables[v]}={state})"
        for v in variables
        for state in net.model.node_of[v].states
    ]
    leniency: dict[str, Any] = {"errors": "coerce" if coerce else "raise", "unknown": unknown.value}
    typed = as_json or (path is not None and files.suffix_of(path) == "xlsx")

    def scored(table: Sheet, used: list[int]) -> Iterator[pd.DataFrame]:
        nonlocal failed
        nodes = {position: known.owner(table.header[position]) for position in used}
        interpreter = Interpreter(table, dialect, categorical=True)
        header = _without_clashes(table.header, names)
        with progress("Scoring", 1) as advance:
            done = 0.0
            for block in table.blocks:
                frame = interpreter.read(block, nodes).iloc[:, used]
                with warnings.catch_warnings(action="ignore", category=BeyondRange):
                    found = net.predict(frame, targets, **setup.known, **leniency)
                columns = frames.match_columns(net.model, frame.columns)
                beyond.update(frames.count_beyond_range(net.model, columns, frame))
                if unknown is data_files.UnknownChoice.blank:
                    blanked.update(frames.count_unknown(net.model, frame, columns))
                failed += int(found.iloc[:, 0].isna().sum())
                own = interpreter.for_output(block, used, typed)
                yield pd.concat([own, found], axis=1).set_axis([*header, *names], axis=1)
                advance(table.done() - done)
                done = table.done()
        interpreter.blanks.announce()

    with readers.open_sheet(data, known, dialect) as table:
        ignored = frames.find_columns(table.header, ignore)
        used = list(frames.match_columns(net.model, table.header, variables, ignored).values())
        output.say_columns(table.header, used)
        data_files.write_cases(scored(table, used), path, as_json, table.metadata)
    output.say_blanked(blanked)
    warn_beyond(net.model, beyond)
    if failed:
        message = f"Rows left blank, for an unknown value or impossible evidence: {failed:,}"
        typer.echo(message, err=True)


def _without_clashes(header: list[str], names: list[str]) -> list[str]:
    """Return the header with any earlier scores renamed, so that the new `names` are free."""
    result = list(header)
    for position, name in enumerate(header):
        while name in names and result[position] in (*names, *header):
            result[position] = f"earlier {result[position]}"
    return result


@with_setup
def sample(
    setup: Setup,
    count: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many cases.")] = 10,
    seed: options.Seed = 0,
    sequence: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="A row for each step, with the cases numbered in this."
        ),
    ] = None,
    bins: Annotated[
        bool, typer.Option("--bins", help="Give a quantity the name of its bin, not a number.")
    ] = False,
    path: CasesOut = None,
    as_json: options.Json = False,
) -> None:
    """Draw cases from the network, exactly, under any evidence.

    \b
    Examples:
      bnet sample asia -n 1000 -o cases.csv
      bnet sample asia -n 5 -e tub=yes --do smoke=no --seed 7
      bnet sample machine -n 50 --sequence machine -o weeks.csv
    """
    rng = np.random.default_rng(seed)
    stride = max(_BLOCK_FIELDS // len(setup.net.model.reported), _FEWEST_ROWS)

    def blocks() -> Iterator[pd.DataFrame]:
        with progress("Sampling", count) as advance:
            for start in range(0, count, stride):
                size = min(stride, count - start)
                block = setup.net.sample(
                    size, **setup.known, seed=rng, sequence=sequence, bins=bins
                )
                if sequence is not None:
                    block[sequence] += start
                yield block
                advance(size)

    data_files.write_cases(blocks(), path, as_json)


@with_setup
def likelihood_weighting(
    setup: Setup,
    target: options.Target,
    samples: Annotated[int, typer.Option("--samples", "-n", min=1, help="How many.")] = 100_000,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Estimate a posterior by sampling, for a network too large for an exact answer.

    \b
    Examples:
      bnet likelihood-weighting asia lung -e xray=yes -n 200000
    """
    table = setup.net.likelihood_weighting(target, **setup.known, samples=samples, seed=seed)
    if as_json:
        output.print_json({**table.to_dict(), **output.notes(table)})
    else:
        effective = table.attrs["effective_samples"]
        output.print_frame(table)
        typer.echo(f"\nAn estimate: effective sample size {effective:,.0f} of {samples:,}")
