"""Groups of a column's fields that mean alike, so that only one of each need be examined.

States repeat, so equal fields make a group. Measurements and ids do not, but their shapes do. A
text's shape hides each digit but a leading zero, so 12.50 and 37.08 have the same. It shows whether
the text is a number, with which marks, and whether it is an id or a formula.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnet.cases.values import TEXT, as_arrow, as_texts, is_stored
from bnet.support.arrays import Array

# A column is grouped by shape if its first fields have more values than a variable has states.
_SAMPLE, _FEW_VALUES = 200, 30
_HIDDEN = np.uint8(255)  # stands for a digit in a shape. UTF-8 never has this byte.


class Groups(NamedTuple):
    """A column's groups, in the order in which they first appear."""

    which: Array  # each field's group
    texts: list[str]  # each group's first field
    by_shape: bool = False


def by_value(column: pd.Series[Any]) -> Groups:
    if column.dtype != TEXT:
        which, distinct = pd.factorize(as_texts(column).to_numpy(object))
        return Groups(which, distinct.tolist())
    coded = as_arrow(column).dictionary_encode().combine_chunks()
    return Groups(coded.indices.to_numpy(), coded.dictionary.to_pylist())


def grouped(column: pd.Series[Any]) -> Groups:
    """Group a column by value if it has few, and otherwise by shape."""
    column = as_texts(column)
    if len(column.array[:_SAMPLE].unique()) <= _FEW_VALUES:
        return by_value(column)
    shapes = pa.chunked_array([_shapes(texts) for texts in as_arrow(column).chunks if len(texts)])
    which = shapes.dictionary_encode().combine_chunks().indices.to_numpy()
    if column.dtype == object:  # a stored number shows no decimal mark, as its text would
        which, _ = pd.factorize(2 * which + np.fromiter(map(is_stored, column.tolist()), bool))
    firsts = np.append(True, which[1:] > np.maximum.accumulate(which[:-1]))
    return Groups(which, column.array[firsts].tolist(), by_shape=True)


def text_bytes(texts: Any) -> tuple[Array, Array]:
    """Return the bytes of an Arrow array of texts, and the offsets at which they start and end."""
    _, offsets, data = texts.cast(pa.large_string()).buffers()
    ends = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
    return np.frombuffer(data, np.uint8)[ends[0] : ends[-1]], ends - ends[0]


def _shapes(texts: Any) -> Any:
    data, offsets = text_bytes(texts)
    is_digit = data - np.uint8(ord("0")) < 10
    follows_digit = np.append(False, is_digit)
    follows_digit[offsets] = False
    hide = is_digit & (follows_digit[:-1] | (data != ord("0")))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data | hide.view(np.uint8) * _HIDDEN)]
    return pa.Array.from_buffers(pa.large_binary(), len(texts), buffers)


def as_objects(column: pd.Series[Any], empty: str | None = "") -> pd.Series[Any]:
    """Return a column as Python's strings. Equal texts share one, so a field costs one pointer."""
    if column.iloc[:_SAMPLE].is_unique:  # ids, which have nothing to share
        fields = column.to_numpy(object, copy=True)
        fields[np.asarray(column == "", bool)] = empty
    else:
        which, texts, _ = by_value(column)
        fields = np.array([text or empty for text in texts], object).take(which)
    return pd.Series(fields, column.index, object, copy=False)


def as_floats(column: pd.Series[Any], groups: Groups, marks: dict[int, str]) -> Array:
    """Read the groups in `marks` as ASCII numbers with those decimal marks. The rest are NaN."""
    result = np.full(len(column), np.nan)
    for mark in set(marks.values()):
        chosen = [group for group, own in marks.items() if own == mark]
        texts = as_arrow(as_texts(column))
        rows: slice | Array = slice(None)
        if len(chosen) < len(groups.texts):
            texts = texts.filter(rows := np.isin(groups.which, chosen))
        characters = {character for group in chosen for character in groups.texts[group]}
        for gap in characters.difference("0123456789+-eE", mark):
            texts = pc.replace_substring(texts, gap, "")
        texts = texts if mark == "." else pc.replace_substring(texts, mark, ".")
        result[rows] = texts.cast(pa.float64())
    return result
