"""CSV and its kin: tables as spreadsheets, R and Netica write them.

The first rows settle the separator and the header, and then Arrow reads the cases. It knows only
standard CSV, and passes over a misplaced quotation mark. So text that departs from the standard is
first rewritten by the csv module, which refuses such a mark.
"""

from __future__ import annotations

import csv
import gzip
import io
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bnet.cases.io import cas
from bnet.cases.io.batch import Batch
from bnet.cases.io.header import HEAD_ROWS, Row, filled_places, find_header, likeness
from bnet.cases.io.sheet import Sheet, as_data_errors, to_sheet, wanted_rows
from bnet.cases.request import Dialect, Known
from bnet.errors import DataError
from bnet.support import files, limits, numerals

_SAMPLE = 2**20  # bytes from which the encoding is guessed, so a large file need not be held whole
_PIECE = 2**22  # characters that Arrow reads at a time, in blocks that its threads share
_ARROW_BLOCK = 2**20
_WIDE = 16  # fields that one character may become, by padding, before memory is a concern
# A space may be part of a value, so it is a separator only if this share of the rows bear it out.
_SPACED_AGREEMENT = 0.9


def open_text(
    stack: ExitStack, path: Path, encoding: str | None
) -> tuple[io.TextIOBase, Callable[[], float]]:
    """Return a file's text, and a function that gives the share of it read so far."""
    raw = stack.enter_context(files.open_seekable(path))
    stream: Any = stack.enter_context(gzip.GzipFile(fileobj=raw)) if files.is_gzip(path) else raw
    if not encoding:
        # The encoding shows only where the text is not ASCII, which may be far down.
        pieces = iter(lambda: stream.read(_SAMPLE), b"")
        sample = next(itertools.filterfalse(bytes.isascii, pieces), b"") + stream.readline(_SAMPLE)
        if len(sample) % 2 == 1:  # a line of UTF-16 can end halfway through its last character
            sample += b"\0"
        encoding = files.encoding_of(sample, files.name_of(path))
        stream.seek(0)
    text = stack.enter_context(io.TextIOWrapper(stream, encoding, newline=""))
    size = max(os.fstat(raw.fileno()).st_size, 1)
    return text, lambda: raw.tell() / size


def read_lines(text: io.TextIOBase, least: int = 0) -> Iterator[str]:
    """Yield the text in pieces of whole lines: one line, or more to make `least` characters."""
    while piece := text.read(least) + text.readline(limits.LINE_LENGTH + 1):
        if "\0" in piece:
            raise DataError("this is not text in a known encoding: name its own (--encoding)")
        if len(piece) - max(piece.rfind(end, 0, least) + 1 for end in "\r\n") > limits.LINE_LENGTH:
            raise DataError("a line is longer than the limit of 16 MiB")
        yield re.sub("(?<![^\r\n])\ufeff", "", piece) if "\ufeff" in piece else piece


def read(stack: ExitStack, path: Path, known: Known, dialect: Dialect) -> Sheet:
    """Open a delimited file. Its separator is the one that best fits its first rows."""
    suffix = files.suffix_of(path) or "csv"
    with as_data_errors():
        text, done = open_text(stack, path, dialect.encoding)
        head = list(itertools.islice(read_lines(text), HEAD_ROWS + (dialect.header or 0)))
        if is_netica := suffix == "cas" or cas.MARK in "".join(head[:3]):
            head = list(map(cas.uncommented, head))
        may_be_spaced = suffix not in ("csv", "tsv") or (head and _plainly_spaced(head[-1]))
        choices = "\t;,| " if may_be_spaced else "\t;,|"
        marks = [mark for mark in choices if mark in "".join(head)]
        if is_netica and "\t" in marks:  # its fields may be lined up by any number of tabs
            marks.append(" ")

        def quoted(text: Iterable[str], mark: str) -> Iterator[str]:
            return cas.quote_brackets(text, mark) if is_netica else iter(text)

        # On a tie the earlier mark wins, since a comma is likelier than a tab to be in a value.
        marks = [dialect.separator] if dialect.separator else list(dict.fromkeys([*marks, ","]))
        separator = marks[0]
        if len(marks) > 1:
            separator = max(marks, key=lambda m: _merit(list(quoted(head, m)), m, known, dialect))
        head = list(quoted(head, separator))
        short, padded = _short_header(head, separator, dialect), _is_padded(head, separator)
        text.seek(0)

    def split(lines: Iterable[str], before: int = 0) -> Iterator[Row]:
        lines = quoted(map(cas.uncommented, lines), separator) if is_netica else lines
        rows = _records(lines, separator, padded, short, before=before)
        return cas.without_stars(rows) if is_netica else rows

    standard = separator if separator.isascii() and separator != " " and not is_netica else None

    def batches(width: int) -> Iterator[Batch]:
        """Yield each batch while a thread reads the next."""
        source = _batches(text, split, standard, padded, width)
        reader = stack.enter_context(ThreadPoolExecutor(1))
        reading = reader.submit(next, source, None)
        while batch := reading.result():
            reading = reader.submit(next, source, None)
            yield batch

    sheet = to_sheet(split(read_lines(text)), batches, known, dialect, done, separator != " ")
    if is_netica:
        sheet = sheet._replace(blocks=(cas.with_state_names(b, known) for b in sheet.blocks))
    return sheet._replace(separator=separator, row_names=[0] if short else [])


def _batches(
    text: io.TextIOBase,
    split: Callable[..., Iterator[Row]],
    separator: str | None,
    padded: bool,
    width: int,
) -> Iterator[Batch]:
    """Read the text from its start. It has no `separator` if its dialect is not standard CSV."""
    text.seek(0)
    before = 0

    def rewritten(piece: str) -> Iterator[str]:
        """Yield standard CSV. The last row goes on past the piece, if that ends within quotes."""
        lines = io.StringIO(piece, newline="")
        rows = split(itertools.chain(lines, read_lines(text)), before)
        while lines.tell() < len(piece):
            writer = csv.writer(part := io.StringIO())
            for _, fields in itertools.islice(rows, 1 + _PIECE // width):
                writer.writerow(fields)
                if lines.tell() == len(piece):
                    break
            yield part.getvalue()

    for piece in read_lines(text, _PIECE):
        # Short and empty rows are padded, so a wide file with many is taken in smaller parts.
        swells = width > _WIDE and max(map(piece.count, "\r\n")) * width > _WIDE * _PIECE
        is_ready = separator and not swells and _is_standard(piece, separator, padded)
        for part in [piece] if is_ready else rewritten(piece):
            batch = _parse(part, separator if separator and is_ready else ",", width, before)
            before += len(batch.frame)
            yield batch


def _is_standard(text: str, separator: str, padded: bool) -> bool:
    """Return whether each quoted field ends at its closing mark, and no field is `padded`."""
    ends, space = rf"\x{ord(separator):02x}\r\n", " " if padded else ""
    field = rf'(?:"(?:[^"]|"")*"|[^"{space}{ends}][^{ends}]*|)'
    pattern = rf"^{field}(?:[{ends}]{field})*$"
    return not (padded or '"' in text) or pc.match_substring_regex(text.encode(), pattern).as_py()


def _parse(text: str, separator: str, width: int, before: int) -> Batch:
    """Read standard CSV, whose rows follow the `before` that have been read."""
    table, ragged = _arrow_table(text, separator, width)
    lengths = [pc.max(pc.binary_length(column)).as_py() or 0 for column in table.columns]
    if max(*lengths, *map(len, ragged.values()), 0) > csv.field_size_limit():
        # The csv module refuses a field that is too long, and names its row.
        list(_records(io.StringIO(text, newline=""), separator, False, before=before))
    numbers = pd.RangeIndex(before + 1, before + 1 + len(table) + len(ragged))
    columns = dict(enumerate(map(pd.arrays.ArrowStringArray, table.columns)))
    if not ragged:
        return Batch(pd.DataFrame(columns, numbers, copy=False), {})
    aside = [before + place for place in ragged]
    rows = zip(aside, csv.reader(ragged.values(), delimiter=separator), strict=True)
    batch = Batch(pd.DataFrame(columns, numbers.drop(aside)), {}) + Batch.of(list(rows), width)
    return batch._replace(frame=batch.frame.sort_index())


def _arrow_table(text: str, separator: str, width: int) -> tuple[Any, dict[int, str]]:
    """Return the rows that have this width, and the text of the others by their places from 1."""
    data, names, ragged = pa.py_buffer(text.encode()), list(map(str, range(width))), {}

    def set_aside(row: Any) -> str:
        ragged[row.number] = row.text
        return "skip"

    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=_ARROW_BLOCK)
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    types = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
    )
    # Threads share the text as blocks. They cannot number a ragged row, which fails this read, and
    # they lose part of a quoted line break at the end of a block.
    if '"' not in text:
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(data, reading, parsing, types), {}
    reading.use_threads, reading.block_size = False, len(data) + 1
    parsing.newlines_in_values, parsing.invalid_row_handler = True, set_aside
    return pyarrow.csv.read_csv(data, reading, parsing, types), ragged


def _is_padded(head: Sequence[str], separator: str) -> bool:
    """Return whether spaces after a separator are no part of a field, as before a quoted one."""
    return separator == " " or any(f'{separator} "' in line for line in head[:HEAD_ROWS])


def _plainly_spaced(line: str) -> bool:
    """Return whether a line can only be several numbers or quoted words, with spaces between."""
    words = line.split()
    values = all(numerals.plain(word) is not None or word[0] == word[-1] == '"' for word in words)
    return values and len(words) > 1 and not numerals.parse(line)


def _records(
    lines: Iterable[str],
    separator: str,
    padded: bool,
    short: int | None = None,
    strict: bool = True,
    before: int = 0,
) -> Iterator[Row]:
    """Split the lines into numbered rows. The `short` row gets an empty name put in front."""
    if separator == " ":  # R writes a quotation mark as \", and numpy puts # before the header
        lines = (
            line.replace("\t", " ").replace('\\"', '""').strip().removeprefix("# ") + "\n"
            for line in lines
        )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)
    number = before
    try:
        for number, fields in enumerate(reader, before + 1):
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
    rows = _trial_rows(lines, separator, dialect, short)
    if not rows:
        return 0, 0
    found = find_header(rows if dialect.header is None else rows[:1], known)
    below, width = rows[found.place :], len(rows[found.place][1])
    alike = sum(len(fields) == width > 1 for _, fields in below)
    if separator == " " and not found.variables and alike < _SPACED_AGREEMENT * len(below):
        return -1, 0
    return found.variables, alike


def _trial_rows(
    lines: Sequence[str], separator: str, dialect: Dialect, short: int | None = None
) -> list[Row]:
    """Split a file's first lines with a separator that may turn out to be the wrong one."""
    records = _records(lines, separator, _is_padded(lines, separator), short, strict=False)
    return list(wanted_rows(records, dialect))


def _short_header(lines: Sequence[str], separator: str, dialect: Dialect) -> int | None:
    """Return the header's row if it has no name for a first column of row names, as in R."""
    rows = _trial_rows(lines, separator, dialect)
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
