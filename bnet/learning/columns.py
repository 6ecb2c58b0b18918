"""What a column's values say about a variable that has no declared states."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases.frames import plain
from bnet.errors import DataError
from bnet.support import numerals
from bnet.support.text import decimal, fold, listing, quote

MOST_STATES = 200  # that are taken from data; past this a column is not a list of states

_YES_OR_NO = ("y", "n", "no", "t", "f", "m")


def distinct(column: pd.Series[Any]) -> list[Any]:
    """A Categorical's categories, used or not, and otherwise the values that occur."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.categories.tolist()
    try:
        return list(plain(column).dropna().unique().tolist())
    except TypeError:  # cells that hold lists, say
        return list(column.dropna().astype(str).unique().tolist())


def states_of(name: str, values: Iterable[Any], ordered: bool) -> list[str]:
    """The states, sorted unless they are `ordered`. Spellings of one state are joined."""
    spellings: dict[str, list[str]] = {}
    for value in values:
        whole = isinstance(value, float) and value.is_integer()
        if text := str(int(value)) if whole else str(value).strip():
            spellings.setdefault(text if ordered else fold(text), []).append(text)
    if len(spellings) > MOST_STATES:
        raise DataError(
            f"the column {quote(name)} has {len(spellings):,} different values: give its node a "
            "'range' if they are measurements, or its 'states'"
        )
    for key, texts in spellings.items():
        # Aa and aa are different genotypes, where Yes and yes are one answer.
        if len(set(texts)) > 1 and len(key) <= 2 and key not in _YES_OR_NO:
            raise DataError(
                f"the column {quote(name)} has {listing(sorted(set(texts)))}, which may be one "
                "state or several: spell them alike, or declare the node's 'states'"
            )
    states = [max(texts) for texts in spellings.values()]
    if ordered:
        return states
    numeric = all(numerals.plain(state) is not None for state in states)
    return sorted(states, key=lambda state: (float(state) if numeric else 0, fold(state)))


def why_unusable(column: pd.Series[Any], numeric: bool) -> str | None:
    """Why a column should not become a node."""
    filled, values = int(column.notna().sum()), distinct(column)
    if not filled or not any(str(value).strip() for value in values):
        return "it is empty"
    if len(values) == filled and re.fullmatch(r"\s*|Unnamed: 0", str(column.name)):
        return "it has no name and another value in each row, like row names"
    if column.dtype.kind in "mM":
        return "it holds dates or times"
    if not numeric:
        texts = column.dropna().astype(str)
        words = texts[texts.isin([text for text in texts.unique() if not numerals.parse(text)])]
        if len(values) > 10 and 0 < len(words) <= filled / 10:
            return f"it is mostly numbers, but row {words.index[0]} has {quote(words.iloc[0])}"
        if len(values) > 50 or (len(values) > 10 and len(values) > filled / 2):
            return f"it has {len(values):,} different values, like an identifier or free text"
    elif len(values) == filled > 10 and all(float(value).is_integer() for value in values):
        named = re.search(r"(?i:(^|[\W_])(id|no|key|index|code)$)|[a-z]I[Dd]$", str(column.name))
        if named or max(values) - min(values) < 1.2 * filled:
            return "it has another whole number in each row, like an identifier"
    return None


def quantile_edges(column: pd.Series[Any], bins: int, percent: bool = False) -> list[str]:
    """Edges for bins of about equal counts, in as few digits as keep the same values in each."""
    values = np.sort(column.dropna().to_numpy(float))
    if not np.isfinite(values).all():
        raise DataError(f"the column {quote(column.name)} holds an infinite number")
    levels = np.unique(values)
    # Each inner edge starts a bin at a value that occurs, so that none is empty.
    starts = np.unique(
        np.searchsorted(levels, values[len(values) * np.arange(1, bins) // bins]).clip(1)
    )
    reach = (levels[-1] - levels[0]) / 20
    gaps = [(levels[0] - reach, levels[0]), *zip(levels[starts - 1], levels[starts], strict=True)]
    top = _roundest(
        -levels[-1] - reach, -levels[-1] - reach / 100 * (levels[-1] == levels[starts[-1]])
    )
    edges = [edge + 0.0 for edge in (*(_roundest(*gap) for gap in gaps), -top)]
    return [f"{decimal(edge * 100, 15)}%" if percent else decimal(edge, 15) for edge in edges]


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    places = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    for digits in range(places, places + 16):
        candidate = float(f"{math.floor(high * 10.0**digits + 1e-9)}e{-digits}")
        if low < candidate <= high:
            return candidate
    return high
