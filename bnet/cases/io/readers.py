"""Opening a file of cases with the reader for its suffix, to read a block of rows at a time.

A reader is a module of this package with a function `read`, which returns a `Sheet`.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect, Known
from bnet.errors import DataError, ImpossibleEvidence
from bnet.support import files
from bnet.support.text import printable, unknown

_READERS = {
    **dict.fromkeys(("csv", "tsv", "txt", "tab", "data", "dat", "cas"), "delimited"),
    **dict.fromkeys(("xlsx", "xlsm", "xls", "ods"), "workbook"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    "arff": "arff",
}
# The options that mean nothing to each reader, and would otherwise be passed over in silence.
_UNUSED = {
    "delimited": ("sheet",),
    "workbook": ("encoding", "separator"),
    "parquet": ("sheet", "header", "encoding", "separator"),
    "arff": ("sheet", "header", "separator"),
}


@contextmanager
def open_sheet(path: Path, known: Known, dialect: Dialect) -> Iterator[Sheet]:
    """Open a file. Its reader is imported late, since its libraries are slow to load."""
    suffix = "csv" if path == files.STDIN else "parquet" if path.is_dir() else files.suffix_of(path)
    with naming_file(path), ExitStack() as stack:
        if suffix not in _READERS:
            raise DataError(unknown("kind of data file", suffix, _READERS))
        for option in _UNUSED[_READERS[suffix]]:
            if getattr(dialect, option) is not None:
                raise DataError(f"--{option} does not apply to a .{suffix} file")
        reader = importlib.import_module(f"bnet.cases.io.{_READERS[suffix]}")
        yield reader.read(stack, path, known, dialect)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put a file's name on the errors about its rows and columns."""
    try:
        yield
    except (DataError, ImpossibleEvidence) as error:
        error.args = (printable(f"{files.name_of(path)}: {error}"), *error.args[1:])
        raise
