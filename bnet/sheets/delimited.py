"""CSV and its kin."""

from __future__ import annotations

import csv
import gzip
import io
import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bnet import files, limits
from bnet.errors import DataError
from bnet.sheets.table import (
    HEAD,
    IsKnown,
    Row,
    Sheet,
    filled,
    find_header,
    reading,
    to_sheet,
)

_SAMPLE = 2**20  # bytes


def read(stack: ExitStack, path: Path, is_known: IsKnown, tab: str | None) -> Sheet:
    with reading():
        raw = stack.enter_context(path.open("rb"))
        stream: Any = (
            stack.enter_context(gzip.GzipFile(fileobj=raw)) if files.is_gzip(path) else raw
        )
        # The encoding shows only where the text is not ASCII, which may be far down.
        pieces = iter(lambda: stream.read(_SAMPLE) + stream.readline(_SAMPLE), b"")
        sample = next((piece for piece in pieces if not piece.isascii()), b"")
        encoding = files.match_encoding(sample + b"\0" * (len(sample) % 2)).encoding
        stream.seek(0)
        text = stack.enter_context(io.TextIOWrapper(stream, encoding, newline=""))
        lines = _lines(text)
        head = list(itertools.islice(lines, HEAD))
        if head:
            head[0] = head[0].removeprefix("\ufeff")

        def merit(delimiter: str) -> tuple[int, int]:
            rows = filled(enumerate(csv.reader(head, delimiter=delimiter)))
            return find_header(list(rows), is_known)[0]

        # On a tie the comma loses, as the likeliest of them to be in a cell.
        present = [mark for mark in "\t;,|" if any(mark in line for line in head)]
        delimiter = max(present, key=merit, default=",")
    size = max(path.stat().st_size, 1)
    rows = _records(itertools.chain(head, lines), delimiter)
    return to_sheet(rows, is_known, lambda: raw.tell() / size)._replace(delimiter=delimiter)


def _lines(text: io.TextIOBase) -> Iterator[str]:
    for line in iter(lambda: text.readline(limits.LINE_LENGTH + 1), ""):
        if "\0" in line:
            raise DataError("this is not text in a known encoding: save it as CSV in UTF-8")
        if len(line) > limits.LINE_LENGTH:
            raise DataError("a line is longer than the limit of 16 MiB")
        yield line


def _records(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, strict=True), 1):
            yield number, cells
    except csv.Error as error:
        raise DataError(f"row {number + 1}: {error}. Is a quotation mark left open?") from None
