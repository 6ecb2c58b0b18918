"""Opening a file of cases as text, to read a block of rows at a time."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bnet import files
from bnet.errors import DataError, ImpossibleEvidence
from bnet.sheets.table import (
    IsKnown,
    Sheet,
)
from bnet.text import printable, unknown

_READERS = {
    **dict.fromkeys(("csv", "tsv", "txt", "tab"), "delimited"),
    **dict.fromkeys(("xlsx", "xlsm"), "workbook"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
}


@contextmanager
def open_sheet(path: Path, is_known: IsKnown, tab: str | None = None) -> Iterator[Sheet]:
    """`is_known` says whether a cell names a variable, which helps to find the header."""
    suffix = files.suffix_of(path)
    with naming(path), ExitStack() as stack:
        if suffix not in _READERS:
            raise DataError(unknown("kind of data file", suffix, _READERS))
        reader = importlib.import_module(f"bnet.sheets.{_READERS[suffix]}")
        yield reader.read(stack, path, is_known, tab)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name on the errors about its rows and columns."""
    try:
        yield
    except (DataError, ImpossibleEvidence) as error:
        error.args = (printable(f"{path}: {error}"), *error.args[1:])
        raise
