"""The arguments of the commands that read a file of cases."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from bnet.cases.request import Dialect
from bnet.cli.options import EncodingOption, with_options

Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="CSV or its like, xlsx, Parquet, ARFF or .cas.")
]
IgnoreOption = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="COLUMN", help="Do not use it.")
]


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
) -> Dialect:
    skipped, kept = (",".join(rows) if rows else () for rows in (skip, keep))
    return Dialect.of(sheet, header, skipped, kept, encoding, separator, decimal)


with_dialect = with_options(_dialect)
