"""One field of a file: its text, and the value behind that text if the file has types."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bnet.support import numerals
from bnet.support.text import fold

TEXT = pd.StringDtype("pyarrow")  # the type of a text file's columns
FLOAT_DIGITS = 15  # significant digits that a float, and so a spreadsheet, always keeps

# Each of these words is a missing value, unless it is a state.
_MISSING = frozenset(["", "?", "na", "n/a", "#n/a", "#null!", "nan", "<na>"])
_PLACEHOLDERS = frozenset(["-", "–", ".", "*", "NULL"])  # these are missing too, among numbers
_FORMULA = re.compile(r"\s*[=+\-@]\s*\S|[\t\r]")


class TypedText(str):
    """The text that a typed value shows. It keeps the value, so that it can be written again."""

    __slots__ = ("number_format", "value")
    value: Any
    number_format: str | None

    @classmethod
    def of(cls, text: str, value: Any, number_format: str | None = None) -> TypedText:
        field = cls(text)
        field.value, field.number_format = value, number_format
        return field


def is_stored(text: str) -> bool:
    """Return whether the text shows a value of another type, such as a number in a workbook."""
    return not isinstance(getattr(text, "value", text), str)


def is_missing(text: str) -> bool:
    """Return whether the text is empty, or a usual word for a missing value, such as NA."""
    # Folding is slow, and none of those words ends in a digit.
    return not text[-1:].isdigit() and fold(text) in _MISSING


def looks_blank(text: str) -> bool:
    """Return whether the text is missing, or is a placeholder such as a dash."""
    return text.strip() in _PLACEHOLDERS or is_missing(text)


def is_error(text: str) -> bool:
    """Return whether the text is what a spreadsheet shows for a formula that failed."""
    return text in ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!")


def is_formula(text: str) -> bool:
    """Return whether a spreadsheet would evaluate the text. A signed number is no formula."""
    return bool(_FORMULA.match(text)) and not (text[0] in "+-" and numerals.parse(text))


def unescape(text: str) -> str:
    """Return the text without the apostrophe that kept it from being a formula."""
    return text[1:] if text.startswith("'") and is_formula(text[1:]) else text


def is_arrow(column: pd.Series[Any]) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype)


def as_arrow(column: pd.Series[Any]) -> Any:
    array = pa.array(column, pa.large_string() if column.dtype == object else None)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def as_texts(column: pd.Series[Any]) -> pd.Series[Any]:
    """Return a Parquet column as `TypedText`, like a workbook's. Any other is left as it is."""
    if not is_arrow(column):
        return column
    array, which = as_arrow(column).combine_chunks(), None
    with suppress(pa.ArrowNotImplementedError):  # each distinct value once, if its type allows
        coded = array.dictionary_encode()
        array, which = coded.dictionary, coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    if isinstance(array.type, pa.ExtensionType) or pa.types.is_temporal(array.type):
        values = [None if value is pd.NaT else value for value in array.to_pandas().tolist()]
    else:
        values = array.to_pylist()
    simple = (pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    texts = array.cast(pa.string()).to_pylist() if any(t(array.type) for t in simple) else values
    fields = [
        "" if v is None else TypedText.of(str(t), v) for t, v in zip(texts, values, strict=True)
    ]
    found = np.array([*fields, ""], dtype=object)
    by_row = found[:-1] if which is None else found[which]
    return pd.Series(by_row, column.index, object, column.name)
