"""A node's `range`, and round bins for a quantity that leaves them to be chosen."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.errors import mistake
from bnet.expressions.intervals import Bounds
from bnet.model.domains.bins import HALF, Bins, Edge
from bnet.model.domains.levels import Levels, levels_fault
from bnet.model.problems import Problems
from bnet.spec.document import Seq, Text, Value, as_text, fields, texts_in
from bnet.spec.params import Params, unclear_commas
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.numerals import infinity
from bnet.support.text import decimal, quote, unknown

KEYS = ("from", "to", "bins", "edges", "outside", "whole")
OUTSIDE = ("refuse", "nearest", "drop")

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_CHOSEN = 20  # about the most bins that are chosen
_EACH = 40  # whole numbers, up to which each has a bin of its own
_SKEWED = 20  # the top of the prior over its median, past which bins grow as 1, 2, 5, 10


class Range(NamedTuple):
    """As it was typed. Those of whole numbers have their edges halfway between two."""

    edges: list[Edge] | None = None  # none, if they are to be chosen
    low: Edge = -math.inf
    high: Edge = math.inf
    wanted: int | None = None  # bins
    outside: str = OUTSIDE[0]
    whole: bool = False
    listed: bool = False
    line: int | None = None
    percent: bool = False

    @property
    def limits(self) -> tuple[float, float]:
        return float(self.low), float(self.high)

    def bins(self, edges: list[Edge] | None = None, confined: bool = True) -> Bins:
        chosen = self.edges is None
        flags = (self.whole, self.outside, confined, self.listed, chosen)
        return Bins(self.edges or edges or [], *flags, percent=self.percent)

    def levels(self, states: Sequence[str]) -> Levels:
        """Its bins, with these names."""
        edges = self.edges or []
        if self.whole:
            raise mistake("a range of whole numbers names its own states: use 'state_labels'")
        if fault := levels_fault(edges, states):
            raise mistake(fault, self.line)
        return Levels(
            edges,
            False,
            self.outside,
            listed=True,
            percent=self.percent,
            states=list(map(str, states)),
        )


def read_truth(value: Value, what: str) -> bool:
    if (word := as_text(value, what).lower()) not in _TRUTH:
        raise mistake(f"{what} must be true or false, and is {quote(value)}", value.line)
    return _TRUTH[word]


def read_range(
    section: Value,
    node: str,
    whole: bool,
    free: bool,
    named: bool,
    params: Params,
    problems: Problems,
) -> Range:
    """A node that is `free` has a prior to choose bins from, and may leave out any key.

    The edges of one with `named` states need not rise.
    """
    given = dict(fields(section, "'range'", KEYS, problems, node))
    outside = given.pop("outside", Text(OUTSIDE[0]))
    if outside not in OUTSIDE:
        raise mistake(unknown("value", outside, OUTSIDE, " of 'outside'"), outside.line)
    whole |= "whole" in given and read_truth(given.pop("whole"), "'whole'")
    listed = given.get("edges")
    count = params.count(given["bins"], "'bins'") if "bins" in given else None
    if given.keys() == {"edges"} and isinstance(listed, Seq):
        count = len(listed) - 1
    elif listed is not None or not (
        free or given.keys() >= {"from", "to", *["bins"] * (not whole)}
    ):
        cause = "'range' takes either from, to and bins, or a list of edges, whose ends may be inf"
        raise mistake(cause, section.line)
    if count and count > limits.BINS:
        raise mistake(f"the range passes the limit of {limits.BINS:,} bins", section.line)

    def edge(value: Value) -> Edge:
        endless = isinstance(value, Text) and value not in params.declared and infinity(value)
        number = endless or params.number(value)
        if not endless and not -1e150 <= number <= 1e150:
            raise mistake("a range needs edges that rise, none past 1e150", value.line)
        if whole and not endless and number % 1:
            raise mistake(f"the edge {decimal(number)} is not a whole number", value.line)
        return number - HALF if whole else number

    if isinstance(listed, Seq):
        ends, glued = list(map(edge, listed)), set(listed.glued)
        # Only whole numbers are noted as glued on, so any others would pass for spaced.
        if glued and all(str(part).isdecimal() for part in listed):
            typed = "".join(f",{' ' * (i not in glued)}{part}" for i, part in enumerate(listed))
            if unclear := unclear_commas(typed[2:]):
                raise mistake(unclear, section.line)
    else:
        ends = [
            edge(given[k]) if k in given else e for k, e in (("from", -math.inf), ("to", math.inf))
        ]
    if ends:
        ends[-1] += whole  # the last is included
    edges = (
        ends if listed is not None else _even(ends[0], ends[1], count, whole, free, section.line)
    )
    floats = np.array(edges or ends, dtype=float)
    if len(ends) < 2 or not (named or (floats[1:] > floats[:-1]).all()):
        raise mistake("a range needs two or more edges that rise", section.line)
    percent = any(part.endswith("%") for part in texts_in(section))
    flags = (str(outside), whole, listed is not None, section.line, percent)
    return Range(edges, ends[0], ends[-1], count, *flags)


def _even(
    low: Edge, high: Edge, count: int | None, whole: bool, free: bool, line: int | None
) -> list[Edge] | None:
    width = high - low
    if whole and count is None and 0 < width <= (_EACH * 25 if free else limits.BINS):
        count = int(width)
    if count is None or not math.isfinite(width):
        if not free:
            cause = "give it 'bins'" if math.isfinite(width) else "list its 'edges'"
            raise mistake(f"the range is too wide to cut evenly: {cause}", line)
        return None
    if not whole:
        start, step = Fraction(low), Fraction(width) / count
        first, stride = start.numerator * step.denominator, step.numerator * start.denominator
        below = start.denominator * step.denominator  # in integers, which is several times quicker
        return [Fraction(first + stride * index, below) for index in range(count + 1)]
    if 0 < width < count:
        raise mistake(f"the range has {width} whole numbers, too few for {count:,} bins", line)
    return [low + math.ceil(width * index / count) for index in range(count + 1)]


def round_edges(given: Range, draws: Array, bounds: Bounds) -> list[Edge]:
    """Edges that cover the prior evenly, and outer bins that reach as far as it can go."""
    draws, shift = np.sort(draws[np.abs(draws) < 1e140]), HALF * given.whole
    least = max(float(bounds[0]), float(given.low + shift))
    most = min(float(bounds[1]), float(given.high - shift))
    if not len(draws):
        cause = "it has no values within 1e140 of 0 to choose bins from"
        raise mistake(f"{cause}. The arguments of a lognormal are those of its logarithm.")
    low, median, high = draws[[len(draws) // 400, len(draws) // 2, -1 - len(draws) // 400]].clip(
        least, most
    )
    if low == high:
        low, high = draws[[0, -1]].clip(least, most)
    inner: list[Fraction]
    if given.wanted is None and low > 0 and high > _SKEWED * median:
        powers = range(
            math.floor(math.log10(max(low, high * 1e-9))), math.ceil(math.log10(high)) + 1
        )
        inner = [digit * Fraction(10) ** power for power in powers for digit in (1, 2, 5)]
        inner = [e for e in inner if low / 2.5 < e < high * 2.5][:: 3 if len(powers) > 9 else 1]
        step = inner[0]
    else:
        step = _round_up((high - low or abs(high) or 1) / (given.wanted or _CHOSEN))
        if given.whole:
            step = (
                Fraction(1) if high - low < _EACH and not given.wanted else max(step, Fraction(1))
            )
        first, last = (math.floor(Fraction(end) / step) for end in (low, high))
        first = math.floor(Fraction(least) / step) if least > (first - 3) * step else first
        last = math.floor(Fraction(most) / step) if most < (last + 3) * step else last
        inner = [index * step for index in range(first, last + 2)]
    if given.whole:
        start, end = (Fraction(e) if math.isfinite(e) else e for e in (least, most + 1))
    else:
        start, end = _outward(least, step, math.floor), _outward(most, step, math.ceil)
        start, end = max(start, given.low), min(end if end > start else start + step, given.high)
    return [edge - shift for edge in (start, *(e for e in inner if start < e < end), end)]


def _round_up(width: float) -> Fraction:
    power = Fraction(10) ** math.floor(math.log10(width))
    return next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= width * 0.999)


def _outward(bound: float, step: Fraction, direction: Callable[[Fraction], int]) -> Edge:
    if abs(bound) > 10**15 * step:
        return math.copysign(math.inf, bound)
    return direction(Fraction(f"{bound:.14g}") / step) * step
