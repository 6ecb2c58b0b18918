"""Commands that score or draw cases."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from bnet import frames
from bnet.cli import output
from bnet.cli.options import (
    Case,
    Data,
    JsonOption,
    Seed,
    SheetOption,
    Target,
    with_case,
)
from bnet.model.lookup import find_variable
from bnet.progress import progress
from bnet.sheets import cases, cells, read, write
from bnet.sheets.table import Sheet

CasesOut = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: CSV on stdout.")
]

_CELLS = 2_000_000  # sampled at a time


def _write_cases(blocks: Iterable[pd.DataFrame], path: Path | None, as_json: bool) -> None:
    if path is not None:
        write.write_file(blocks, path)
        output.wrote(path)
    elif as_json:
        output.print_json_list(
            dict(zip(b.columns, row, strict=True))
            for b in blocks
            for row in b.to_numpy(object).tolist()
        )
    else:
        write.write_text(blocks, sys.stdout)


@with_case
def predict(
    case: Case,
    data: Data,
    target: Target,
    path: CasesOut = None,
    coerce: Annotated[
        bool, typer.Option("--coerce", help="Leave a bad row's probabilities blank, and go on.")
    ] = False,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a file of cases: its own columns, and then the probability of each state.

    \b
    Examples:
      bnet examples spam --data > mail.csv
      bnet predict spam mail.csv Spam -o scored.xlsx
    """
    net, variable = case.net, find_variable(case.net.model, target)
    failed = 0

    def scored(table: Sheet, used: list[int]) -> Iterator[pd.DataFrame]:
        nonlocal failed
        nodes = {
            p: node for p, node in cases.nodes_by_column(table, net.model).items() if p in used
        }
        with progress("Scoring", 1) as advance:
            done = 0.0
            for block in table.blocks:
                frame = cells.meanings(block, nodes, table.delimiter)
                found = net.predict(
                    frame, target, **case.known, errors="coerce" if coerce else "raise"
                )
                failed += int(found.iloc[:, 0].isna().sum())
                names = [f"P({found.columns.name}={state})" for state in found.columns]
                yield pd.concat([block, found.set_axis(names, axis=1)], axis=1)
                advance(table.done() - done)
                done = table.done()

    with read.open_sheet(data, cases.knows(net.model), sheet) as table:
        used = list(frames.match_columns(net.model, table.header, variable).values())
        output.say_columns(table.header, used)
        _write_cases(scored(table, used), path, as_json)
    if failed:
        typer.echo(
            f"Rows left blank, for an unknown value or impossible evidence: {failed:,}", err=True
        )


@with_case
def sample(
    case: Case,
    count: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many cases.")] = 10,
    seed: Seed = 0,
    path: CasesOut = None,
    as_json: JsonOption = False,
) -> None:
    """Draw cases from the network, exactly, under any evidence.

    \b
    Examples:
      bnet sample asia -n 1000 -o cases.csv
      bnet sample asia -n 5 -e tub=yes --do smoke=no --seed 7
    """
    rng, stride = np.random.default_rng(seed), max(_CELLS // len(case.net.model.variables), 100)

    def blocks() -> Iterator[pd.DataFrame]:
        with progress("Sampling", count) as advance:
            for start in range(0, count, stride):
                yield case.net.sample(min(stride, count - start), **case.known, seed=rng)
                advance(min(stride, count - start))

    _write_cases(blocks(), path, as_json)


@with_case
def likelihood_weighting(
    case: Case,
    target: Target,
    samples: Annotated[int, typer.Option("--samples", "-n", min=1, help="How many.")] = 100_000,
    seed: Seed = 0,
    as_json: JsonOption = False,
) -> None:
    """Estimate a posterior by sampling, for a network too large for an exact answer.

    \b
    Examples:
      bnet likelihood-weighting asia lung -e xray=yes -n 200000
    """
    table = case.net.likelihood_weighting(target, **case.known, samples=samples, seed=seed)
    if as_json:
        output.print_json({**table.to_dict(), **table.attrs})
    else:
        effective = table.attrs["effective_samples"]
        output.print_frame(table)
        typer.echo(f"\nAn estimate: effective sample size {effective:,.0f} of {samples:,}")
