"""What the commands that work on cases share: their options, and writing what they make."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from bnet import formats
from bnet.cases.io import writers
from bnet.cases.io.readers import naming_file
from bnet.cases.request import Dialect
from bnet.cli import options, output
from bnet.cli.evidence_syntax import Pairs
from bnet.errors import BnetError, BnetWarning
from bnet.model.evidence.out_of_range import BeyondRange
from bnet.network import Network
from bnet.support import files

Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="CSV or its like, a workbook, Parquet, ARFF or .cas. - is stdin."
    ),
]
Ignore = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="COLUMN", help="Do not use it.")
]
Pseudocount = Annotated[
    float | None, options.number_option(metavar="N", help="Added to every count. Default: 1.")
]
Hidden = Annotated[Pairs, typer.Option(metavar="NODE", help="A node that has no column.")]
Weights = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="How many cases each row stands for.")
]


class UnknownChoice(StrEnum):
    raise_ = "raise"
    blank = "blank"


OnUnknown = Annotated[
    UnknownChoice,
    typer.Option(help="For a value that the model lacks: stop, or take it as unobserved."),
]


@contextmanager
def reporting_on(data: Path) -> Iterator[None]:
    """Name the file in errors about its rows, and hide the warnings that the report repeats."""
    with warnings.catch_warnings(), naming_file(data):
        warnings.simplefilter("ignore", BnetWarning)
        warnings.simplefilter("default", BeyondRange)
        yield


def _dialect(
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    header: Annotated[
        str, typer.Option(metavar="ROW", help="The row that names the columns, or none.")
    ] = "auto",
    skip: Annotated[
        list[str] | None, typer.Option(metavar="ROWS", help="Rows that are not cases: 2,40-42.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="ROWS", help="Rows that are, however they look.")
    ] = None,
    encoding: options.Encoding = None,
    separator: Annotated[
        str | None, typer.Option(metavar="MARK", help="Between cells: a character, tab or space.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: a point or a comma.")
    ] = None,
    missing: Annotated[
        Pairs, typer.Option(metavar="[COLUMN=]WORD", help="It stands for a blank: NULL, or -999.")
    ] = None,
    not_missing: Annotated[
        Pairs, typer.Option(metavar="[COLUMN=]WORD", help="It is a value: Region=NA.")
    ] = None,
) -> Dialect:
    skipped, kept = (",".join(rows) if rows else () for rows in (skip, keep))
    return Dialect.of(
        sheet, header, skipped, kept, encoding, separator, decimal, missing, not_missing
    )


with_dialect = options.with_options(_dialect)


def write_cases(
    blocks: Iterable[pd.DataFrame],
    path: Path | None,
    as_json: bool,
    metadata: Mapping[bytes, bytes] | None = None,
) -> None:
    """Write cases to a file, or else to stdout as CSV or JSON."""
    if path is not None and as_json:
        raise BnetError("--json prints to stdout, so it cannot go with -o")
    if path is not None:
        writers.write_file(blocks, path, metadata)
        output.wrote(path)
    elif as_json:
        output.print_json_list(writers.records(blocks))
    else:
        writers.write_text(blocks, sys.stdout.buffer)


def _writable(path: Path | None) -> Path | None:
    """Refuse a suffix that cannot be written, before the work, which may be long."""
    if path is not None:
        formats.writable(files.suffix_of(path))
    return path


ModelOut = Annotated[Path | None, options.output_file("Default: YAML on stdout.", _writable)]


def write_model(net: Network, path: Path | None, as_json: bool) -> None:
    """Print a fitted network's report, and write the network to a file or to stdout."""
    assert net.report
    typer.echo(net.report, err=True)
    if path is None:
        output.data_stream().write(net.dumps("json" if as_json else "yaml"))
        return
    net.save(path)
    output.wrote(path)
    if as_json:
        output.print_json(asdict(net.report))
