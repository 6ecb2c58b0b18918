"""Commands that score or draw cases."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from bnet.cases import frames
from bnet.cases.interpreter import Interpreter
from bnet.cases.io import readers, writers
from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect, Known
from bnet.cli import output
from bnet.cli.data_files import Data, IgnoreOption, UnknownChoice, UnknownOption, with_dialect
from bnet.cli.options import JsonOption, Seed, Setup, Target, with_setup
from bnet.errors import BnetError
from bnet.model.evidence.beyond import BeyondRange, warn_beyond
from bnet.model.evidence.lookup import find_variable
from bnet.support import files
from bnet.support.progress import progress

CasesOut = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: CSV on stdout.")
]

_CELLS = 2_000_000  # sampled at a time


def write_cases(
    blocks: Iterable[pd.DataFrame],
    path: Path | None,
    as_json: bool,
    metadata: Mapping[bytes, bytes] | None = None,
) -> None:
    if path is not None and as_json:
        raise BnetError("--json prints to stdout, so it cannot go with -o")
    if path is not None:
        writers.write_file(blocks, path, metadata)
        output.wrote(path)
    elif as_json:
        output.print_json_list(writers.records(blocks))
    else:
        writers.write_text(blocks, output.data_stream())


@with_setup
@with_dialect
def predict(
    dialect: Dialect,
    setup: Setup,
    data: Data,
    target: Target,
    path: CasesOut = None,
    coerce: Annotated[
        bool, typer.Option("--coerce", help="Leave a bad row's probabilities blank, and go on.")
    ] = False,
    unknown: UnknownOption = UnknownChoice.raise_,
    ignore: IgnoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a file of cases: its own columns, and then the probability of each state.

    \b
    Examples:
      bnet examples spam --data > mail.csv
      bnet predict spam mail.csv Spam -o scored.xlsx
    """
    net, variable = setup.net, find_variable(setup.net.model, target)
    known, failed = Known(net.model), 0
    blanked, beyond = Counter[str](), Counter[int]()
    names = [f"P({net.model.variables[variable]}={state})" for state in net.states(target)]
    typed = as_json or (path is not None and files.suffix_of(path) == "xlsx")

    def scored(table: Sheet, used: list[int]) -> Iterator[pd.DataFrame]:
        nonlocal failed
        nodes = {position: known.owner(table.header[position]) for position in used}
        interpreter, header = Interpreter(table, dialect), _set_aside(table.header, names)
        with progress("Scoring", 1) as advance:
            done = 0.0
            for block in table.blocks:
                frame = interpreter.read(block, nodes).iloc[:, used]
                with warnings.catch_warnings(action="ignore", category=BeyondRange):
                    found = net.predict(
                        frame,
                        target,
                        **setup.known,
                        errors="coerce" if coerce else "raise",
                        unknown=unknown.value,
                    )
                columns = frames.match_columns(net.model, frame.columns)
                beyond.update(frames.beyond(net.model, columns, frame))
                if unknown is UnknownChoice.blank:
                    blanked.update(frames.count_unknown(net.model, frame, columns))
                failed += int(found.iloc[:, 0].isna().sum())
                own = interpreter.for_output(block, used, typed)
                yield pd.concat([own, found], axis=1).set_axis([*header, *names], axis=1)
                advance(table.done() - done)
                done = table.done()
        interpreter.blanks.announce()

    with readers.open_sheet(data, known, dialect) as table:
        ignored = frames.find_columns(table.header, ignore or ())
        used = list(frames.match_columns(net.model, table.header, variable, ignored).values())
        output.say_columns(table.header, used)
        write_cases(scored(table, used), path, as_json, table.metadata)
    output.say_blanked(blanked)
    warn_beyond(net.model, beyond)
    if failed:
        typer.echo(
            f"Rows left blank, for an unknown value or impossible evidence: {failed:,}", err=True
        )


def _set_aside(header: list[str], names: list[str]) -> list[str]:
    """A file that was scored before keeps its old scores, under other names."""
    result = list(header)
    for position, name in enumerate(header):
        while name in names and result[position] in (*names, *header):
            result[position] = f"earlier {result[position]}"
    return result


@with_setup
def sample(
    setup: Setup,
    count: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many cases.")] = 10,
    seed: Seed = 0,
    sequence: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="A row for each step, with the cases numbered in this."
        ),
    ] = None,
    path: CasesOut = None,
    as_json: JsonOption = False,
) -> None:
    """Draw cases from the network, exactly, under any evidence.

    \b
    Examples:
      bnet sample asia -n 1000 -o cases.csv
      bnet sample asia -n 5 -e tub=yes --do smoke=no --seed 7
      bnet sample machine -n 50 --sequence machine -o weeks.csv
    """
    rng, stride = np.random.default_rng(seed), max(_CELLS // len(setup.net.model.listed), 100)

    def blocks() -> Iterator[pd.DataFrame]:
        with progress("Sampling", count) as advance:
            for start in range(0, count, stride):
                size = min(stride, count - start)
                block = setup.net.sample(size, **setup.known, seed=rng, sequence=sequence)
                if sequence is not None:
                    block[sequence] += start
                yield block
                advance(size)

    write_cases(blocks(), path, as_json)


@with_setup
def likelihood_weighting(
    setup: Setup,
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
    table = setup.net.likelihood_weighting(target, **setup.known, samples=samples, seed=seed)
    if as_json:
        output.print_json({**table.to_dict(), **table.attrs})
    else:
        effective = table.attrs["effective_samples"]
        output.print_frame(table)
        typer.echo(f"\nAn estimate: effective sample size {effective:,.0f} of {samples:,}")
