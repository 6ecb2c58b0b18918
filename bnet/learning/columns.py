"""What a column's values say about a variable that has no declared states."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases.frames import as_printed
from bnet.errors import DataError
from bnet.model.names import loosely
from bnet.model.training.recipe import Binning
from bnet.support import limits, numerals
from bnet.support.text import fold, listing, quote

_FEW_VALUES = 10  # a column with no more different values than this has them as its states
_FIRST_ROWS = 50  # enough to show more values than that, unless most are blank or alike
_MAX_NUMERIC_STATES = 200  # more different numbers are measurements, unless the user says otherwise
_MANY_VALUES = 50  # more different texts than this are suspected of being amounts or free text
_ROWS_PER_CLASS = 10  # on average, for a target's whole numbers to be taken as its classes

_NAMELESS = re.compile(r"\s*|Unnamed: \d+(\.\d+)*|\.\.\.\d+|_*index_level_\d+_*")
_ROW_NUMBER = re.compile(
    r"(?i)\s*(index|idx|level_\d|row[\W_]?(id|no|num|number|index|names?)?)\s*"
)
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|no|key|index|code)$)|[a-z]I[Dd]$")
_YES_OR_NO = ("y", "n", "no", "t", "f", "m", "yes", "true", "false")
_MAX_SYMBOL_LETTERS = 5  # in a word this short, an odd capital is more likely meant than a style
_ROW_NUMBER_REPEATS = 10  # a value that recurs more often than this, on average, numbers no row
_RUN_SPAN = 1.2  # numbers that run on, with few gaps, span at most this many times their count
_RECURRING = 5  # many different values are still states if each recurs this often, on average


def distinct(column: pd.Series[Any]) -> list[Any]:
    """Return a Categorical's categories, used or not, and otherwise the values that occur."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.categories.tolist()
    try:
        values = as_printed(column).unique()
        return list(values[~pd.isna(values)].tolist())
    except TypeError:  # fields that hold lists, say
        return list(column.dropna().astype(str).unique().tolist())


def states_of(
    name: str, values: Iterable[Any], ordered: bool, are_states: bool = False
) -> list[str]:
    """Return a column's states, sorted unless they are `ordered`, with like spellings joined.

    Many different numbers are refused as measurements, unless the caller knows they `are_states`.
    """
    spellings: dict[str, list[str]] = {}
    for value in values:
        whole = isinstance(value, float) and value.is_integer()
        if text := str(int(value)) if whole else str(value).strip():
            spellings.setdefault(text if ordered else loosely(text), []).append(text)
    numeric = all(numerals.plain(texts[0]) is not None for texts in spellings.values())
    limit = _MAX_NUMERIC_STATES if numeric and not are_states else limits.LEARNED_STATES
    if len(spellings) > limit:
        raise DataError(
            f"the column {quote(name)} has {len(spellings):,} different values: give it bins, or "
            "its node a 'range', if they are measurements; or declare its 'states'"
        )
    for key, texts in spellings.items():
        if len(set(texts)) > 1 and _case_may_matter(key, set(texts)):
            raise DataError(
                f"the column {quote(name)} has {listing(sorted(set(texts)))}, which may be one "
                "state or several: spell them alike or further apart, or declare the node's "
                "'states'"
            )
    states = [max(texts) for texts in spellings.values()]  # whatever the order of the rows
    if ordered:
        return states
    return sorted(states, key=lambda state: (float(state) if numeric else 0, fold(state), state))


def _case_may_matter(folded: str, spellings: set[str]) -> bool:
    """Yes, yes and YES are one answer, but Aa and aa, or mPa and MPa, may be two things."""
    if folded in _YES_OR_NO:
        return False
    if len(folded.replace("/", "")) <= 2 and folded != "n/a":
        return True
    styled = {t for t in spellings if t in (t.lower(), t.upper(), t.capitalize(), t.title())}
    odd = spellings - styled
    mixed = {text for text in spellings if text not in (text.lower(), text.upper())}
    is_short = sum(map(str.isalpha, folded)) <= _MAX_SYMBOL_LETTERS
    return len(odd) > 1 or (bool(odd) and len(mixed) > 1 and is_short)


def is_measured(
    column: pd.Series[Any], values: list[Any], binning: Binning, is_target: bool
) -> bool:
    """Whether a column with these distinct values gets bins, if `bins` does not name it."""
    if not pd.api.types.is_any_real_numeric_dtype(column):
        return False
    if len(values) <= max(_FEW_VALUES, binning if isinstance(binning, int) else 0):
        return False
    max_classes = min(max(2 * _FEW_VALUES, column.count() / _ROWS_PER_CLASS), _MAX_NUMERIC_STATES)
    return not (is_target and len(values) <= max_classes and _are_whole(values))


def is_code(values: list[Any]) -> bool:
    """Whether some distinct numbers are whole and few, as months or grades are."""
    return len(values) <= 2 * _FEW_VALUES and _are_whole(values)


def is_plainly_measured(column: pd.Series[Any]) -> bool:
    """Whether its first rows show that a column `is_measured` and usable, which spares the rest."""
    if column.dtype != np.float64 or _NAMELESS.fullmatch(str(column.name)):
        return False
    first = {value for value in column.to_numpy()[:_FIRST_ROWS].tolist() if math.isfinite(value)}
    return len(first) > _FEW_VALUES and not _are_whole(list(first))


def why_unusable(
    column: pd.Series[Any], values: list[Any], is_named: bool, is_target: bool
) -> str | None:
    """Return why a column with these distinct values should not be a node, or None if it may.

    A column that `is_named` in `bins` is refused only if it is empty.
    """
    filled, name = int(column.count()), str(column.name)
    if not filled or not any(str(value).strip() for value in values):
        return "it is empty"
    if is_named or (is_target and isinstance(column.dtype, pd.CategoricalDtype)):
        return None
    numeric, unique = pd.api.types.is_any_real_numeric_dtype(column), len(values) == filled
    numbering = numeric and len(values) > _FEW_VALUES and _are_whole(values)
    if _NAMELESS.fullmatch(name) and (unique or numbering):
        return "it has no name and many values, like row names"
    if column.dtype.kind in "mM":
        return "it holds dates or times"
    if numbering:
        # Rows that were drawn with replacement, or joined from several files, repeat their numbers.
        if _ROW_NUMBER.fullmatch(name) and len(values) > filled / _ROW_NUMBER_REPEATS:
            return "it numbers the rows"
        if unique and (_IDENTIFIER.search(name) or max(values) - min(values) < _RUN_SPAN * filled):
            return "it has another whole number in each row, like an identifier"
    if numeric or len(values) <= _FEW_VALUES:
        return None
    texts = column.dropna().astype(str)
    numbers = {text: numerals.parse(text) for text in texts.unique()}
    words = texts[texts.isin([text for text, number in numbers.items() if not number])]
    # Amounts are many different texts, of which nine in ten are numbers.
    amounts = len(values) > _MANY_VALUES and words.nunique() < len(values) / 10
    if 0 < len(words) <= (filled if amounts else filled / 10):
        return f"it is mostly numbers, but row {words.index[0]} has {quote(words.iloc[0])}"
    # Whole numbers alone may be codes.
    if amounts and not isinstance(column.dtype, pd.CategoricalDtype) and "." in "".join(numbers):
        return "it holds numbers as text: use pandas.to_numeric, or bnet.read_cases"
    if len(values) > min(filled / 2, max(_MANY_VALUES, filled / _RECURRING), limits.LEARNED_STATES):
        return f"it has {len(values):,} different values, like an identifier or free text"
    return None


def _are_whole(values: list[Any]) -> bool:
    return all(float(value).is_integer() for value in values)
