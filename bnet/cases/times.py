"""Reading a column that is no node as the times of its rows."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases.values import looks_blank
from bnet.support.arrays import Array
from bnet.support.text import fold

# A number or a time of day could be a measurement, so it is a time only under such a name.
_COUNTERS = re.compile(r"t|(time ?)?step|period|slice|visit")
_UNITS = re.compile(r"hour|day|week|month|quarter|year")  # these count steps, unless they wrap
_TIMES = re.compile(r"date|(date ?)?time( ?stamp)?|ts|elapsed")
_TIME_WORDS = re.compile(r"\b(date|time|datetime|timestamp|clock|when|at)\b")
_MEASURED_TIMES = re.compile(
    r"(response|reaction|lap|cycle|lead|run|wait\w*) time\b.*|time (taken|spent)"
)
# Under any name, text may be a date if it has a year and more, or three parts.
_DATE_LIKE = re.compile(r"(19|20)\d\d\D|\D(19|20)\d\d|\d([/. -])\w+\3\d\d")
_DIGITS = re.compile(r"^(19|20)\d{6}(\d{4}|\d{6})?$")  # a whole date, as in 20240103
# Where a date starts with short numbers, their order is a matter of custom.
_SHORT_PARTS = r"(?<![\d/.:-])(\d\d?)[/.-](\d\d?)(?:[/.-](\d+))?(?!\d)"
_SAMPLE = 20  # values that are tried first, since parsing a whole column of dates is slow
_DAY = 86_400  # seconds
_FIRST_YEAR, _LAST_YEAR = 1900, 2100  # a number between these is taken for a year
_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday, and Monday is 0


class Times(NamedTuple):
    """One way to read a column."""

    values: Array  # NaN where a row has none
    counts: bool = False  # whether they may number the steps, by ones
    order: str = ""  # "day", "month" or "year", if that part is taken to come first
    is_cyclic: bool = False  # whether they lack a date or a year, and so wrap around


def words_of(name: object) -> str:
    """Return a column's name as lower-case words: 'machine id' for MachineID or machine_id."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))))


def is_named_for_time(column: pd.Series[Any]) -> bool:
    words = words_of(column.name)
    whole = any(pattern.fullmatch(words) for pattern in (_COUNTERS, _UNITS, _TIMES))
    return whole or bool(_TIME_WORDS.search(words) and not _MEASURED_TIMES.fullmatch(words))


def readings(column: pd.Series[Any], groups: Array, allow_cyclic: bool) -> Iterator[Times]:
    """Yield each way in which the column can be read as times. `groups` has each row's sequence."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        yield from _calendars(_seconds(pd.DatetimeIndex(pd.to_datetime(column, utc=True))))
        return
    if column.dtype.kind == "m":
        column = pd.to_timedelta(column).dt.total_seconds()
    if not (is_named_for_time(column) or _may_be_dates(column)):
        return
    which, texts = distinct_texts(column)
    numbers = as_numbers(texts)
    is_numeric = np.count_nonzero(np.isnan(numbers)) < len(numbers) / 2
    found = list(_dates(texts)) if not is_numeric or all(map(_DIGITS.match, texts)) else []
    for order, dates in found:
        seconds, period = np.append(_seconds(dates), np.nan)[which], _period(texts, dates)
        if period and allow_cyclic:
            yield from _unwrapped(seconds, groups, period, order)
        else:
            yield from _calendars(seconds, order)
    if not (is_numeric or found) and is_named_for_time(column):
        numbers = _numbered_labels(texts)
        is_numeric = np.isfinite(numbers).all()
    if is_numeric and not found:
        yield from _numeric_times(np.append(numbers, np.nan)[which], words_of(column.name), groups)


def _may_be_dates(column: pd.Series[Any]) -> bool:
    texts = distinct_texts(column.dropna().iloc[:_SAMPLE])[1]
    pairs = zip(texts, np.isnan(as_numbers(texts)), strict=True)
    return any((_DATE_LIKE if is_text else _DIGITS).search(text) for text, is_text in pairs)


def distinct_texts(column: pd.Series[Any]) -> tuple[Array, pd.Index[str]]:
    """Return each row's index among the distinct texts, or -1 for a blank, and those texts."""
    which, distinct = pd.factorize(column.astype(str).where(column.notna()))
    texts = pd.Index(distinct, dtype=object).str.strip()
    texts = texts.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    places, texts = pd.factorize(texts.where(~texts.map(looks_blank).to_numpy(bool)))
    return np.append(places, -1)[which], texts


def as_numbers(texts: pd.Index[str]) -> Array:
    """Return the texts as numbers, with NaN for any that is not a finite number."""
    numbers = np.asarray(pd.to_numeric(texts.to_numpy(object), errors="coerce"), float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _numbered_labels(texts: pd.Index[str]) -> Array:
    """Return numbers that order texts which differ only in a count and perhaps a year, or NaNs.

    These are labels such as `Week 3` and `Q3 2024`, which pandas does not read.
    """
    parts = pd.DataFrame(texts.str.findall(r"\d+").tolist()).astype(float)
    years = parts.min().between(_FIRST_YEAR, _LAST_YEAR)
    if texts.str.replace(r"\d+", "0", regex=True).nunique() != 1 or (~years).sum() != 1:
        return np.full(len(texts), np.nan)
    counts, year = (parts.loc[:, chosen].sum(axis=1) for chosen in (~years, years))
    return np.asarray((year - year.min()) * counts.max() + counts)


def _numeric_times(numbers: Array, words: str, groups: Array) -> Iterator[Times]:
    """Yield the readings of a column of numbers as times, if its name, `words`, allows any."""
    if _COUNTERS.fullmatch(words):
        yield Times(numbers, counts=True)
    elif _UNITS.fullmatch(words) or _TIMES.fullmatch(words):
        rows = pd.DataFrame({"group": groups, "number": numbers}).dropna()
        changed = rows["number"] != rows.groupby("group")["number"].shift()
        is_cyclic = words != "date" and rows[changed].duplicated().any()
        is_packed = words == "date" and 1e5 < rows["number"].max() < 1e8  # a date like 31012024
        if not (is_cyclic or is_packed):
            yield Times(numbers, counts=bool(_UNITS.fullmatch(words)))
    else:
        return
    years, months = np.divmod(numbers[~np.isnan(numbers)], 100)
    # A year and a month may be run together, as in 202403.
    if ((years >= _FIRST_YEAR) & (years < _LAST_YEAR) & (months >= 1) & (months <= 12)).all():
        yield Times(numbers // 100 * 12 + numbers % 100)


def _dates(texts: pd.Index[str]) -> Iterator[tuple[str, pd.DatetimeIndex]]:
    """Yield the texts as pandas reads them, once for each part that could come first in all."""
    are_codes = texts[:_SAMPLE].str.fullmatch(r"[A-Za-z]\d+").all()  # pandas makes a time of M1
    if are_codes or _parse(texts[:_SAMPLE], "").isna().all():
        return
    first, second, third = texts.str.extract(_SHORT_PARTS).astype(float).max()
    possible = {"day": second <= 12, "month": first <= 12, "year": second <= 12 and third <= 31}
    for order in [order for order, fits in possible.items() if fits] or [""]:
        if (dates := _parse(texts, order)).dropna().size > len(texts) / 2:
            yield order, dates


def _parse(texts: pd.Index[str], order: str) -> pd.DatetimeIndex:
    # pandas warns of unusual spellings, which are no fault of the user's.
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(
            texts,
            format="mixed",
            dayfirst=order == "day",
            yearfirst=order == "year",
            errors="coerce",
            utc=True,
        )


def _seconds(dates: pd.DatetimeIndex) -> Array:
    moments = dates.tz_localize(None).to_numpy("datetime64[us]")
    return np.asarray((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _period(texts: pd.Index[str], dates: pd.DatetimeIndex) -> int:
    """Return the seconds after which times with no date, or dates with no year, repeat, or 0."""
    if dates.max().year == 1:  # pandas gives the year 1 to a date that has none
        return 365 * _DAY
    are_clocks = texts[:_SAMPLE].str.fullmatch(r"(?i)[\d:. ]*(:[\d:. ]+|[ap]m)").all()
    return _DAY if are_clocks else 0


def _unwrapped(seconds: Array, groups: Array, period: int, order: str) -> Iterator[Times]:
    """Yield cyclic times as times that run on.

    A fall of half the period or more, as from 23:00 to 00:00, is a step into the next period.
    """
    filled = pd.Series(seconds).groupby(groups).ffill()
    turns = (filled.groupby(groups).diff() <= -period / 2).groupby(groups).cumsum()
    for weekday in range(7 if period > _DAY else 1):  # with no year, the first day could be any
        for times in _calendars(seconds + period * turns.to_numpy() + weekday * _DAY, order):
            yield times._replace(is_cyclic=True)


def _calendars(seconds: Array, order: str = "") -> Iterator[Times]:
    """Yield the times as they are and, if none is at a weekend, also counted in working days."""
    yield Times(seconds, order=order)
    weeks, weekdays = np.divmod(seconds / _DAY + _EPOCH_WEEKDAY, 7)
    if not (weekdays >= 5).any():
        yield Times(5 * weeks + weekdays, order=order)
