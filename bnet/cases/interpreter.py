"""What a field's text means: a state, a number, or nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bnet.cases.blanks import BlankWords
from bnet.cases.groups import as_floats, as_objects, by_value, grouped
from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect
from bnet.cases.values import (
    FLOAT_DIGITS,
    TEXT,
    TypedText,
    as_texts,
    is_arrow,
    is_error,
    is_missing,
    is_stored,
    looks_blank,
    unescape,
)
from bnet.errors import DataError
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.support import numerals
from bnet.support.numerals import Numeral
from bnet.support.text import quote

# The rows that are searched for the file's decimal mark. More would settle more files, but slowly.
_MARK_ROWS = 2000
_THREADED_ROWS = 50_000  # with fewer, threads take longer to start and to switch than they save

_FindMark = Callable[[], str | None]
_Note = Callable[[], None]


class Interpreter:
    """Reads a file's blocks in turn. A column has one decimal mark throughout.

    States are read as strings or, which is quicker to score, as `categorical` columns.
    """

    def __init__(self, sheet: Sheet, dialect: Dialect, categorical: bool = False) -> None:
        self._decimal, self._categorical = dialect.decimal, categorical
        self.blanks = BlankWords(sheet, dialect)
        # Spreadsheets put semicolons between fields where the decimal mark is the comma.
        self._usual_mark = "," if sheet.separator == ";" else "."
        self._marks: dict[int, set[str]] = defaultdict(set)  # the decimal marks of each column
        self._doubts: dict[int, str] = {}  # each column's first number that reads two ways
        self.percentages: set[str] = set()  # the columns of percentages that are no node's

    def read(self, block: pd.DataFrame, nodes: Mapping[int, Node | None]) -> pd.DataFrame:
        """Return the block with the columns at the positions in `nodes` read as their values."""
        columns = {position: column for position, (_, column) in enumerate(block.items())}
        file_mark = cache(lambda: self._file_mark(block))  # seldom needed, and slow

        def read_column(position: int) -> tuple[Any, list[_Note]]:
            return self._column(columns[position], position, nodes[position], file_mark)

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            found = (pool.map if len(block) >= _THREADED_ROWS else map)(read_column, nodes)
            for position, (values, blanks) in zip(nodes, found, strict=True):
                columns[position] = values
                for note in blanks:
                    note()
        self.blanks.check()
        return pd.DataFrame(columns, block.index, copy=False).set_axis(block.columns, axis=1)

    def for_output(self, block: pd.DataFrame, used: Iterable[int], typed: bool) -> pd.DataFrame:
        """Return a block that has been read, changed so that it reads the same once written.

        `used` has the positions of the columns that were read. A `typed` output, such as xlsx or
        JSON, tells text from numbers field by field.
        """
        result, used = block.copy(deep=False), set(used)
        mark_matters = typed or "," in (self._usual_mark, self._decimal)
        file_mark = self._file_mark(block) if mark_matters else "."
        for position in range(block.shape[1]):
            column, mark = block.iloc[:, position], self._decimal or self._marks[position]
            change: Callable[[str], str] | None = None
            if position in used:
                change = _with_point if set(mark) == {","} else None
            elif file_mark != "." and not is_arrow(column):
                # The scores are written with points. Beside them, 1.250 would be read differently.
                numbers = _amounts(grouped(column).texts)
                is_ambiguous = any(n.ambiguous for n in numbers)
                if is_ambiguous and file_mark and all(n.comma for n in numbers):
                    change = _with_point
                elif typed:
                    change = _as_text
                elif is_ambiguous and not any(n.shows for n in numbers):
                    row, field = next(pair for pair in column.items() if _is_ambiguous(pair[1]))
                    raise _unclear_mark(_place(row, column, field))
            if change:
                change = cache(change) if column.dtype == TEXT else change
                texts = list(map(change, as_texts(column).tolist()))
                result.isetitem(position, pd.Series(texts, block.index, object))  # type: ignore[arg-type]
        return result

    def _column(
        self,
        column: pd.Series[Any],
        position: int,
        node: Node | None,
        file_mark: _FindMark,
        by_shape: bool = True,
    ) -> tuple[Any, list[_Note]]:
        """Read a column as a node's values or, with no node, as either numbers or words.

        Threads read the columns in any order, so the calls that note its blanks are returned too.
        """
        settled = self.blanks.settled[position]
        is_numeric = node is not None and node.domain.is_numeric
        stores_numbers = is_arrow(column) and column.dtype.kind in "iuf"
        if stores_numbers and (is_numeric or not node) and not any(map(numerals.parse, settled)):
            floats = column.astype(column.dtype.numpy_dtype if column.dtype.kind == "f" else float)  # type: ignore[union-attr]
            # Integers that are too long for a float are ids, and must keep every digit.
            if node or column.dtype.kind == "f" or not (floats.abs() >= 10.0**FLOAT_DIGITS).any():
                return floats, []

        # The first text of each group is read, and is known below by its index in `texts`.
        # Shapes will not do where a number's digits can make it a state or a blank.
        state_names = {*node.states, *(node.state_labels if is_numeric else ())} if node else set()
        by_shape &= (is_numeric or not node) and not any(map(numerals.parse, state_names))
        by_shape &= not (is_arrow(column) or any(map(str.isdigit, "".join(settled))))
        groups = grouped(column) if by_shape else by_value(column)
        which, texts = groups.which, list(map(unescape, groups.texts))
        missing, kept = _as_settled(texts, settled)
        numbers = {
            index: number
            for index, text in enumerate(texts)
            if text not in state_names and index not in missing and (number := _numeral(text))
        }
        values: list[Any] = [None] * len(texts)
        rest = {}  # the texts that are neither blanks nor states
        for index, text in enumerate(texts):
            if index in missing:
                continue
            if node and index not in numbers and node.state_names.candidates(text):
                values[index] = str(text)
            elif index in kept or not is_missing(text):
                rest[index] = text.strip()
        words = {index: text for index, text in rest.items() if index not in numbers}
        if not node and (kept & words.keys() or not _are_amounts(numbers.values(), words.values())):
            numbers, words = {}, rest  # the column holds names, even those that look like numbers
        among_numbers = is_numeric if node else bool(numbers)
        for index, word in words.items():
            is_blank = among_numbers and looks_blank(word) and index not in kept
            values[index] = None if is_blank else word

        def place(index: int) -> str:
            return _place(column.index[(which == index).argmax()], column, texts[index])

        if not node and (errors := [index for index, word in words.items() if is_error(word)]):
            raise DataError(f"{place(errors[0])} is a formula's error: mend the cell, or empty it")

        # Shapes will do for names that stay as they were typed, or for plain numbers and blanks.
        if groups.by_shape:
            if not (node or settled) and values == [text or None for text in groups.texts]:
                return as_objects(column, empty=None), []
            plain = all(texts[i].isascii() and not n.percent for i, n in numbers.items())
            if any(values) or not plain:
                return self._column(column, position, node, file_mark, by_shape=False)

        # The numbers are read with the column's decimal mark.
        if unclear := [index for index, number in numbers.items() if number.ambiguous]:
            self._doubts.setdefault(position, place(unclear[0]))
        mark = self._column_mark(position, numbers.values(), file_mark)
        marks = {}
        for index, number in numbers.items():
            digits = number.digits(mark if self._decimal else number.shows or mark)
            if digits is None:
                raise DataError(f"{place(index)} is not a number with the decimal mark '{mark}'")
            values[index] = _value(digits, number.percent, node, texts[index])
            marks[index] = "." if digits == number.point else ","
        if not node and any(number.percent for number in numbers.values()):
            self.percentages.add(str(column.name))
            if bare := [i for i, n in numbers.items() if not n.percent and 1 < values[i] <= 100]:
                raise DataError(f"{place(bare[0])} is among percentages: give it a % too, or none")

        # Words that were taken as blank are counted, and questioned unless the user named them.
        notes: list[_Note] = []
        for index in (i for i, value in enumerate(values) if value is None and texts[i].strip()):
            word = texts[index].strip()
            notes.append(partial(self.blanks.count, position, word, int((which == index).sum())))
            if index not in missing:
                others = () if node or numbers else words.values()
                notes.append(partial(self.blanks.judge, position, word, others, place(index)))
        if groups.by_shape:
            return as_floats(column, groups, marks), notes
        if all(value is None or isinstance(value, float) for value in values):
            return np.array(values, dtype=float).take(which), notes
        if self._categorical:
            codes, categories = pd.factorize(np.array(values, object))
            codes = codes.astype(np.min_scalar_type(-len(values))).take(which)
            return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object)), notes
        fields = np.array(values, object).take(which)
        return pd.Series(fields, column.index, object, copy=False), notes

    def _column_mark(
        self, position: int, numbers: Collection[Numeral], file_mark: _FindMark
    ) -> str:
        """Return the decimal mark with which to read a number such as 1,234 in this column."""
        marks, doubt = self._marks[position], self._doubts.get(position)
        marks.update(filter(None, (number.shows for number in numbers)))
        if doubt and not marks:
            marks.update(filter(None, [file_mark()]))
        # A stray number with the other mark must not make thousands of the file's usual decimals.
        may_be_decimals = self._usual_mark not in marks and any(
            n.ambiguous and "." in (n.digits(self._usual_mark) or "") for n in numbers
        )
        if doubt and (len(marks) != 1 or may_be_decimals) and not self._decimal:
            raise _unclear_mark(doubt)
        return self._decimal or min(marks, default=".")

    def _file_mark(self, block: pd.DataFrame) -> str | None:
        """Return the usual decimal mark for the file's separator, if its numbers bear it out.

        A comma needs a number that shows it. A point needs one only if some number has a comma.
        """
        if self._decimal:
            return self._decimal
        shown, has_commas = set[str | None](), False
        for position in range(block.shape[1]):
            fields = grouped(block.iloc[:_MARK_ROWS, position]).texts
            if numbers := _amounts(fields):
                shown.update(number.shows for number in numbers)
                has_commas |= any("," in field for field in fields)
        if self._usual_mark == ",":
            return "," if "," in shown and "." not in shown else None
        return "." if "." in shown or not has_commas else None


def _as_settled(texts: list[str], settled: Mapping[str, bool]) -> tuple[set[int], set[int]]:
    """Return the indices of the texts that are settled to be blanks, and not to be.

    A text matches a word as loosely as it would match a state's name.
    """
    words, missing, kept = Names(list(settled)), set[int](), set[int]()
    if not settled:
        return missing, kept
    for index, text in enumerate(texts):
        if text.strip() and (found := words.candidates(text.strip())):
            (missing if settled[words.names[found[0]]] else kept).add(index)
    return missing, kept


def _place(row: object, column: pd.Series[Any], text: str) -> str:
    return f"row {row}, column {quote(column.name)}: {quote(text.strip())}"


def _unclear_mark(place: str) -> DataError:
    return DataError(
        f"{place} has a mark that could be for decimals or for thousands: "
        "name the decimal mark (--decimal . or --decimal ,)"
    )


def _numeral(text: str) -> Numeral | None:
    found = numerals.parse(text)
    if found and is_stored(text):
        return found._replace(comma=found.point)  # a stored number shows no decimal mark
    return found


def _amounts(fields: Any) -> list[Numeral]:
    """Return a column's numbers if it holds amounts, and otherwise none."""
    found = list(map(_numeral, fields))
    numbers = list(filter(None, found))
    words = (field for field, number in zip(fields, found, strict=True) if not number)
    return numbers if _are_amounts(numbers, words) else []


def _are_amounts(numbers: Iterable[Numeral], words: Iterable[str]) -> bool:
    """Return whether a column of these numbers and words holds amounts.

    A whole number with a leading zero, such as 007, or one too long for a float, is an id.
    """
    digits = [number.point or "" for number in numbers]
    whole = (each for each in digits if each.isdecimal() and each != "0")
    has_ids = any(len(each) > FLOAT_DIGITS or each.startswith("0") for each in whole)
    return bool(digits) and not has_ids and all(map(looks_blank, words))


def _value(digits: str, percent: bool, node: Node | None, text: str) -> float | str:
    """Return a number as a float or, for a node with named states, as the text to look up."""
    if percent and node and node.domain.is_numeric:
        return f"{digits}%"  # whose meaning depends on the node's range
    number = float(numerals.exact(digits, True) or 0) if percent else float(digits)
    if node is None or node.domain.is_numeric:
        return number
    as_text = repr(number) if percent else digits
    return as_text if node.state_names.candidates(as_text) else text.strip()


def _with_point(text: str) -> str:
    """Return a number that was typed with a decimal comma as it is written with a point."""
    found = _numeral(text)
    if not (found and found.comma) or found.comma == found.point:
        return text
    digits = found.comma
    if "." in digits and "e" not in digits.lower():
        digits = digits.rstrip("0").rstrip(".")
    return f"{digits}%" if found.percent else digits


def _is_ambiguous(text: str) -> bool:
    found = _numeral(text)
    return bool(found and found.ambiguous)


def _as_text(text: str) -> str:
    """Mark a number that reads two ways as text, so that a typed output leaves it alone."""
    return TypedText.of(text, str(text)) if _is_ambiguous(text) else text
