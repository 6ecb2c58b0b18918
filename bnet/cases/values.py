"""A cell as text, with the value behind it if its file has types."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from bnet.support import numerals
from bnet.support.text import fold

_MISSING = frozenset(["", "?", "na", "n/a", "#n/a", "#null!", "nan", "<na>"])  # unless a state
_GAPS = frozenset(["-", "–", ".", "*", "NULL"])  # missing too, among numbers
_FORMULA = re.compile(r"\s*[=+\-@]\s*\S|[\t\r]")


class TypedText(str):
    """The text that a typed value shows. It is written again as that value."""

    __slots__ = ("number_format", "value")
    value: Any
    number_format: str | None

    @classmethod
    def of(cls, text: str, value: Any, number_format: str | None = None) -> TypedText:
        cell = cls(text)
        cell.value, cell.number_format = value, number_format
        return cell


def is_missing(text: str) -> bool:
    return not text[-1:].isdigit() and fold(text) in _MISSING


def is_placeholder(text: str) -> bool:
    return text.strip() in _GAPS or is_missing(text)


def is_error(text: str) -> bool:
    return text in ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!")


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would evaluate it: a sign and more, unless that is only a number."""
    return bool(_FORMULA.match(text)) and not (text[0] in "+-" and numerals.parse(text))


def unescape(text: str) -> str:
    """Text without the apostrophe that kept it from being a formula."""
    return text[1:] if text[:1] == "'" and is_formula(text[1:]) else text


def is_arrow(column: pd.Series[Any]) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype)


def as_arrow(column: pd.Series[Any]) -> Any:
    import pyarrow as pa

    return pa.chunked_array(pa.array(column))


def as_texts(column: pd.Series[Any]) -> pd.Series[Any]:
    """A Parquet column as a workbook's would be. Any other is as it was."""
    if not is_arrow(column):
        return column
    import pyarrow as pa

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
    cells = [
        "" if v is None else TypedText.of(str(t), v) for t, v in zip(texts, values, strict=True)
    ]
    found = np.array([*cells, ""], dtype=object)
    return pd.Series(
        found[:-1] if which is None else found[which], column.index, object, column.name
    )
