"""CSV and its kin: tables as spreadsheets, R and Netica write them."""

from __future__ import annotations

import csv
import gzip
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bnet.cases.io import cas
from bnet.cases.io.header import HEAD_ROWS, Row, filled_places, find_header, likeness
from bnet.cases.io.sheet import Sheet, as_data_errors, to_sheet, wanted_rows
from bnet.cases.request import Dialect, Known
from bnet.errors import DataError
from bnet.support import files, limits, numerals

_SAMPLE = 2**20  # bytes from which the encoding is guessed, so a large file need not be held whole
# A space may be part of a value, so it is a separator only if this share of the rows bear it out.
_SPACED_AGREEMENT = 0.9


def open_lines(
    stack: ExitStack, path: Path, encoding: str | None
) -> tuple[Iterator[str], Callable[[], float]]:
    """Return a text file's lines, and a function that gives the share of it read so far."""
    raw = stack.enter_context(files.open_seekable(path))
    stream: Any = stack.enter_context(gzip.GzipFile(fileobj=raw)) if files.is_gzip(path) else raw
    if not encoding:
        # The encoding shows only where the text is not ASCII, which may be far down.
        pieces = iter(lambda: stream.read(_SAMPLE) + stream.readline(_SAMPLE), b"")
        sample = next((piece for piece in pieces if not piece.isascii()), b"")
        if len(sample) % 2 == 1:  # a line of UTF-16 can end halfway through its last character
            sample += b"\0"
        encoding = files.encoding_of(sample, files.name_of(path))
        stream.seek(0)
    text = stack.enter_context(io.TextIOWrapper(stream, encoding, newline=""))
    size = max(os.fstat(raw.fileno()).st_size, 1)
    return _lines(text), lambda: raw.tell() / size


def _lines(text: io.TextIOBase) -> Iterator[str]:
    for line in iter(lambda: text.readline(limits.LINE_LENGTH + 1), ""):
        if "\0" in line:
            raise DataError("this is not text in a known encoding: name its own (--encoding)")
        if len(line) > limits.LINE_LENGTH:
            raise DataError("a line is longer than the limit of 16 MiB")
        yield line.removeprefix("\ufeff")


def read(stack: ExitStack, path: Path, known: Known, dialect: Dialect) -> Sheet:
    """Open a delimited file. Its separator is the one that best fits its first rows."""
    suffix = files.suffix_of(path) or "csv"
    with as_data_errors():
        lines, done = open_lines(stack, path, dialect.encoding)
        head = list(itertools.islice(lines, HEAD_ROWS + (dialect.header or 0)))
        if is_netica := suffix == "cas" or cas.MARK in "".join(head[:3]):
            head, lines = list(map(cas.uncommented, head)), map(cas.uncommented, lines)
        may_be_spaced = suffix not in ("csv", "tsv") or (head and _plainly_spaced(head[-1]))
        choices = "\t;,| " if may_be_spaced else "\t;,|"
        marks = [mark for mark in choices if mark in "".join(head)]
        if is_netica and "\t" in marks:  # its fields may be lined up by any number of tabs
            marks.append(" ")

        def quoted(text: Iterable[str], mark: str) -> Iterator[str]:
            return cas.quote_brackets(text, mark) if is_netica else iter(text)

        # On a tie the earlier mark wins, since a comma is likelier than a tab to be in a value.
        separator = dialect.separator or max(
            [*marks, ","], key=lambda mark: _merit(list(quoted(head, mark)), mark, known, dialect)
        )
        head, lines = list(quoted(head, separator)), quoted(lines, separator)
        short = _short_header(head, separator, dialect)
    rows = _records(itertools.chain(head, lines), separator, short)
    if is_netica:
        rows = (
            (n, ["" if field.strip() == "*" else field for field in fields]) for n, fields in rows
        )
    sheet = to_sheet(rows, known, dialect, done, padded=separator != " ")
    if is_netica:
        sheet = sheet._replace(blocks=(cas.with_state_names(b, known) for b in sheet.blocks))
    return sheet._replace(separator=separator, row_names=[0] if short else [])


def _plainly_spaced(line: str) -> bool:
    """Return whether a line can only be several numbers or quoted words, with spaces between."""
    words = line.split()
    values = all(numerals.plain(word) is not None or word[0] == word[-1] == '"' for word in words)
    return values and len(words) > 1 and not numerals.parse(line)


def _records(
    lines: Iterable[str], separator: str, short: int | None = None, strict: bool = True
) -> Iterator[Row]:
    """Split the lines into numbered rows. The `short` row gets an empty name put in front."""
    lines = iter(lines)
    if separator == " ":  # R writes a quotation mark as \", and numpy puts # before the header
        lines = (
            line.replace("\t", " ").replace('\\"', '""').strip().removeprefix("# ") + "\n"
            for line in lines
        )
    head = list(itertools.islice(lines, HEAD_ROWS))
    padded = separator == " " or any(f'{separator} "' in line for line in head)
    reader = csv.reader(
        itertools.chain(head, lines), delimiter=separator, skipinitialspace=padded, strict=strict
    )
    number = 0
    try:
        for number, fields in enumerate(reader, 1):
            yield number, ["", *fields] if number == short else fields
    except csv.Error as error:
        raise DataError(
            f"row {number + 1}: {error}. Is a quotation mark left open, or not doubled?"
        ) from None


def _merit(lines: Sequence[str], separator: str, known: Known, dialect: Dialect) -> tuple[int, int]:
    """Rate a separator by the variables that the header would name, and then by the rows.

    The second figure counts the rows that would be as wide as the header.
    """
    short = _short_header(lines, separator, dialect)
    rows = list(wanted_rows(_records(lines, separator, short, strict=False), dialect))
    if not rows:
        return 0, 0
    found = find_header(rows if dialect.header is None else rows[:1], known)
    below, width = rows[found.place :], len(rows[found.place][1])
    alike = sum(len(fields) == width > 1 for _, fields in below)
    if separator == " " and not found.variables and alike < _SPACED_AGREEMENT * len(below):
        return -1, 0
    return found.variables, alike


def _short_header(lines: Sequence[str], separator: str, dialect: Dialect) -> int | None:
    """Return the header's row if it has no name for a first column of row names, as in R."""
    rows = list(wanted_rows(_records(lines, separator, strict=False), dialect))
    if len(rows) < 2 or dialect.header == 0:
        return None
    (number, names), *cases = rows
    labels = {fields[0] for _, fields in cases}
    fits = (
        len(filled_places(names)) == len(names)
        and {len(fields) for _, fields in cases} == {len(names) + 1}
        and any(fields[-1].strip() for _, fields in cases)
        and len(labels) == len(cases)
    )
    # With no quotes, the extra comma or space may be inside a value.
    numbers, quoted = all(map(str.isdecimal, labels)), lines[-1].startswith('"')
    fits &= quoted or separator not in ", " or (numbers and separator == " ")
    # A title can be one field short too, but the row after it is not a case.
    return number if fits and (numbers or likeness(cases[0][1], cases[1:]).alike) else None
