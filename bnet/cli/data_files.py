"""The arguments of the commands that read a file of cases."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bnet.cases.io.readers import naming_file
from bnet.cases.request import Dialect
from bnet.cli.evidence_syntax import Pairs
from bnet.cli.options import EncodingOption, number, with_options
from bnet.errors import BnetWarning
from bnet.model.evidence.beyond import BeyondRange

Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="CSV or its like, xlsx, Parquet, ARFF or .cas.")
]
IgnoreOption = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="COLUMN", help="Do not use it.")
]
Pseudocount = Annotated[
    float | None, typer.Option(parser=number, metavar="N", help="Added to every count. Default: 1.")
]
Hidden = Annotated[Pairs, typer.Option(metavar="NODE", help="A node that has no column.")]
Weights = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="How many cases each row stands for.")
]


class UnknownChoice(StrEnum):
    raise_ = "raise"
    blank = "blank"


UnknownOption = Annotated[
    UnknownChoice,
    typer.Option(help="For a value that the model lacks: stop, or take it as unobserved."),
]


@contextmanager
def reporting_on(data: Path) -> Iterator[None]:
    """Name the file in errors about its cells. The report says what most warnings would."""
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
    encoding: EncodingOption = None,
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


with_dialect = with_options(_dialect)
