"""Checking that the steps in rows are one sequence, in order, where a column can tell."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases.frames import field_error
from bnet.cases.times import (
    Times,
    as_numbers,
    distinct_texts,
    is_named_for_time,
    readings,
    words_of,
)
from bnet.support.arrays import Array

_BACK = "it goes back in time, and the rows are taken as steps in order: sort them, oldest first"
_SKIPS = "it skips a step, and each row is taken as one: add a row, with its other cells blank"
_SEVERAL = (
    "it seems to start another sequence. If it does, name a column that tells them all apart "
    "(sequence=, or --sequence). If the rows follow on as one, leave that column out (--ignore)."
)
_UNCLEAR = (
    "it goes back in time or not, depending on whether the day comes first: "
    "write the dates as year, month and day, like 2024-01-31"
)
_DATES = ("date", "datetime", "date time", "timestamp")  # names for the rows' own time alone

# A column's values seldom show whether it names sequences or only describes steps. Its name can.
_SUBJECTS = re.compile(
    r"(machine|device|engine|vehicle|patient|u?subj(ect)?|participant|person|user|customer|animal"
    r"|account|store|shop|site|station) ?(id|name|no|number)?|sensor ?(id|name|no|number)"
)
_SERIALS = re.compile(r"id|(unit|sequence|seq|series|run|trial|episode|session) ?(id|no|number)?")
_DESCRIPTIONS = re.compile(
    r"\b(notes?|comments?|remarks?|status|weather|season|holiday|weekday|weekend|shift|operator"
    r"|phase|half)\b"
)
_CODE = re.compile(r"([^\W\d]+[ #-]?)\d+")  # such as M1 or pump-07

# A gap longer than this many times the median one skips a step. It is halfway between one step and
# two, which leaves room for months and for readings that come a little late.
_SKIP_RATIO = 1.5


class _Verdict(NamedTuple):
    """Whether one reading of a column as times has the rows in order."""

    column: pd.Series[Any]
    times: Times
    cause: str = ""  # of the fault, if they are not in order
    row: int = 0  # the position of the fault


def check_order(frame: pd.DataFrame, used: Container[Any], groups: Array) -> None:
    """Raise DataError if a column shows that the rows go back, skip a step or start again.

    `groups` has each row's sequence. `used` has the positions of the nodes' columns, which are not
    examined. The index is examined too, unless it is only unnamed numbers.
    """
    if len(frame) < 2:
        return
    columns = [frame.iloc[:, p] for p in range(frame.shape[1]) if p not in used]
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name or frame.index.nlevels > 1 or level.dtype.kind not in "iuf":
            columns.append(level.to_series(frame.index, level.name or "index"))
    if not columns:
        return
    moments, fault = _moments([column for column in columns if not _is_id(column)], groups)
    is_timed = not fault and (bool(groups.any()) or pd.Index(moments).is_unique)
    for column in columns:
        if row := _second_sequence(column, groups, moments, is_timed):
            raise field_error(column, row, _SEVERAL)
    if fault:
        advice = "If the rows are right as they are, leave that column out (--ignore)."
        raise field_error(fault.column, fault.row, f"{fault.cause}. {advice}")


def _moments(columns: Sequence[pd.Series[Any]], groups: Array) -> tuple[Array, _Verdict | None]:
    """Number the rows so that those of one sequence and time are alike, and find any fault.

    One column in order is enough, since the others may be birthdays or deadlines. Among rows whose
    times are equal, as dates are within a day, the other columns must not go back.
    """
    moments, waiting, is_first = groups, list(columns), True
    while not pd.Index(moments).is_unique:
        verdicts = [v for column in waiting if (v := _judge(column, moments, is_first))]
        # A time of day cannot vouch for a date.
        verdicts = [v for v in verdicts if not v.times.is_cyclic] or verdicts
        faults = [v for v in verdicts if v.cause]
        sound = [v for v in verdicts if not v.cause]
        if not sound:
            return moments, faults[0] if faults else None
        # The column that tells the most rows apart is taken next.
        splits = [(_pairs(moments, pd.factorize(v.times.values)[0]), v) for v in sound]
        moments, finest = max(splits, key=lambda pair: pair[0].max())
        for fault in faults:
            is_the_date = fault.cause == _BACK and words_of(fault.column.name) in _DATES
            if is_the_date or (fault.cause == _SKIPS and not pd.Index(moments).is_unique):
                return moments, fault
        waiting, is_first = [column for column in waiting if column is not finest.column], False
    return moments, None


def _judge(column: pd.Series[Any], groups: Array, is_first: bool) -> _Verdict | None:
    """Judge a column by its best reading as times, or return None if it orders no rows.

    Only the first column to order the rows must also skip no step.
    """
    sound, faults = None, list[_Verdict]()
    for times in readings(column, groups, allow_cyclic=is_first):
        rows = np.argsort(groups, kind="stable")
        places = np.flatnonzero(~np.isnan(times.values[rows]))
        rows = rows[places]
        # A gap is per row, so that rows with no time do not count as skipped steps.
        within = np.diff(groups[rows]) == 0
        gaps, rows = (np.diff(times.values[rows]) / np.diff(places))[within], rows[1:][within]
        if (gaps < 0).any():
            faults.append(_Verdict(column, times, _BACK, rows[(gaps < 0).argmax()]))
        elif is_first and (skips := _skips(gaps, times.counts)).any():
            faults.insert(0, _Verdict(column, times, _SKIPS, rows[skips.argmax()]))
        elif gaps.any():
            sound = _Verdict(column, times)
            # Even gaps bear out an order of day and month, and a single gap cannot.
            if not times.order or np.count_nonzero(gaps) > 1:
                return sound
    if faults and sound:
        return faults[0]._replace(cause=_UNCLEAR)
    return faults[0] if faults else sound


def _skips(gaps: Array, counts: bool) -> Array:
    """Return a mask of the gaps that are longer than one step.

    In a count that goes by ones, that is any gap over 1. Otherwise it is well over the median.
    """
    steps = np.sort(gaps[gaps > 0])
    if len(steps) == 0:
        return gaps > 0
    by_ones = counts and steps[0] == 1
    return np.asarray(gaps > (1 if by_ones else _SKIP_RATIO * steps[(len(steps) - 1) // 2]))


def _pairs(groups: Array, codes: Array) -> Array:
    """Return a number for each pair of a group and a code. Blanks, coded -1, are all alike."""
    return np.asarray(pd.factorize(groups * (len(codes) + 1) + codes + 1)[0])


def _second_sequence(column: pd.Series[Any], groups: Array, moments: Array, is_timed: bool) -> int:
    """Return the row at which the column starts another sequence within one group, or else 0.

    The rows are `is_timed` if their times are in order, and either the times are all different or
    the user has named the sequences.
    """
    words = words_of(column.name)
    if is_named_for_time(column) or _DESCRIPTIONS.search(words) or _is_measured(column):
        return 0
    # Times are tied if they tell some rows of a sequence apart, but not all.
    has_ties = len(np.unique(groups)) < len(np.unique(moments)) < len(moments)
    if is_timed and not (has_ties or _is_id(column)):
        return 0
    which, texts = distinct_texts(column)
    labels = pd.Series(which).mask(which < 0)
    others = np.flatnonzero((labels != labels.groupby(groups).transform("first")) & (which >= 0))
    if not len(others):
        return 0
    sizes = np.unique(_pairs(groups, which)[which >= 0], return_counts=True)[1]
    recurs = len(sizes) < len(which)
    if _is_id(column):
        several = recurs or bool(_SUBJECTS.fullmatch(words))
    else:
        several = (has_ties and _is_panel(which, groups, moments)) or (
            recurs and not is_timed and _looks_like_names(words, which, texts, groups, sizes)
        )
        several = several and not any(readings(column, groups, allow_cyclic=True))
    return int(others[0]) if several else 0


def _is_id(column: pd.Series[Any]) -> bool:
    """Return whether the column's name says that it identifies a subject or a run."""
    words = words_of(column.name)
    return bool(_SUBJECTS.fullmatch(words) or _SERIALS.fullmatch(words))


def _is_measured(column: pd.Series[Any]) -> bool:
    """Return whether the column holds truth values, times or fractions, which are never ids."""
    kind = column.dtype.kind
    return kind in "bmM" or (kind == "f" and bool((column.dropna() % 1 != 0).any()))


def _is_panel(which: Array, groups: Array, moments: Array) -> bool:
    """Return whether the labels are those of panel data: the same few, once at each time."""
    labels = pd.Series(which).groupby(groups).nunique().max()
    return pd.Index(_pairs(moments, which)).is_unique and labels <= np.bincount(moments).max()


def _looks_like_names(
    words: str, which: Array, texts: pd.Index[str], groups: Array, sizes: Array
) -> bool:
    """Return whether the values are ids, codes such as M1, or labels with one run of rows each.

    `words` is the column's name, `which` has each row's index in `texts`, and `sizes` has the
    number of rows for each pair of a group and a label.
    """
    stems = {found and found[1] for found in map(_CODE.fullmatch, texts)}
    if words.endswith(" id") or (which[0] >= 0 and len(stems) == 1 and None not in stems):
        return True
    runs = 1 + np.count_nonzero(np.diff(_pairs(groups, which)[np.argsort(groups, kind="stable")]))
    if runs != len(sizes) or texts.str.fullmatch("(?i)yes|no|true|false").all():
        return False
    numbers = as_numbers(texts)
    if np.isnan(numbers).all():
        return bool(np.count_nonzero(sizes > 1) > 1 or (texts.str.len() == 1).all())
    are_numbered = (np.diff(numbers) == 1).all() and texts.str.isdecimal().all()
    return bool(are_numbered and (numbers[0] == 1 or sizes.min() > 1))
