"""Names and numbers as people read them, in messages, terminals and pictures."""

from __future__ import annotations

import difflib
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import islice

# What a terminal would obey or XML would reject: controls, direction overrides, non-characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SOUND_DIGITS = 12  # of a computed number; later ones depend on the order of the arithmetic
_FLOAT_DIGITS = 15  # significant digits that a float always keeps
_LOG_SLACK = 1e-9  # keeps a power of ten in its own decade if its logarithm is rounded down
# A suggestion compares this much of each name, and this many names, so that an error stays quick.
_COMPARED_LENGTH, _COMPARED_NAMES = 200, 5000


def printable(text: str) -> str:
    """Return the text on one line, with control characters spelled as escapes."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shorten(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quote(name: object) -> str:
    return f"'{printable(shorten(str(name)))}'"


def listing(names: Collection[object], most: int = 12) -> str:
    """Return the names in quotes, cut short if there are many."""
    shown = ", ".join(map(quote, islice(names, most)))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def fold(name: str) -> str:
    """Return a name without its case, outer spaces or Unicode form, for loose matching."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the choice that is spelled most like the name, if any is close."""
    folded = {
        fold(choice[:_COMPARED_LENGTH]): choice for choice in islice(choices, _COMPARED_NAMES)
    }
    close = difflib.get_close_matches(fold(name[:_COMPARED_LENGTH]), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def unknown(kind: str, name: object, choices: Collection[str], within: str = "") -> str:
    """Return the message for a name that is not among the choices."""
    message = f"unknown {kind} {quote(name)}{within}"
    close = nearest(str(name), choices)
    message += "." if close is None else f". Did you mean {quote(close)}?"
    return f"{message} The choices are {listing(choices)}." if choices else message


def _without_noise(value: float) -> Decimal:
    """Drop a float's last digits, which must not decide which way a half is rounded."""
    return Decimal(f"{float(value):.{_SOUND_DIGITS}g}")


def rounded(value: float, places: int) -> float:
    """Round to so many decimal places, by the rule that the explorer's `text.js` also follows.

    A half goes to the even digit, so that 1/16 and 15/16 still add up, as 6.2% and 93.8%.
    """
    sound = _without_noise(value)
    if not sound.is_finite() or sound.adjusted() + 1 + places >= _SOUND_DIGITS:
        return round(value, places)
    return float(round(sound, places))


def decimal(value: float | Fraction | Decimal, digits: int = 7) -> str:
    """Write a number to so many significant digits, even one beyond the range of floats."""
    if isinstance(value, Decimal) and value.is_finite() and value:
        return f"{value:.{digits}g}"
    if isinstance(value, Fraction) and value and not 1e-300 < abs(value) < 1e300:
        return f"{Decimal(value.numerator) / Decimal(value.denominator):.{digits}g}"
    number = float(value)
    if digits < _SOUND_DIGITS:
        number = float(f"{_without_noise(number):.{digits}g}")
    text = f"{number:.{digits}g}"
    # A large number is written out: 360, not 3.6e+02.
    return f"{float(text):.{max(digits, _FLOAT_DIGITS)}g}" if "e+" in text else text


def to_within(value: float, error: float) -> str:
    """Write a number down to the first decimal place that an error this large can change."""
    if not (math.isfinite(value) and 0 < error < math.inf):
        return decimal(value)
    places = -math.floor(math.log10(error) + _LOG_SLACK)
    shown = rounded(value, places) + 0.0  # adding 0 turns -0.0 into 0.0
    if shown and not 1e-4 <= abs(shown) < 1e15:
        exponent = math.floor(math.log10(abs(shown)) + _LOG_SLACK)
        return f"{shown:.{min(places + exponent, _FLOAT_DIGITS - 1)}e}"
    return f"{shown:.{min(max(places, 0), _FLOAT_DIGITS - 1)}f}"


def probability(value: float | Fraction) -> str:
    """Write a probability in seven digits, so that it reads as 0 or 1 only if it is."""
    text = decimal(value)
    return ">0.9999999" if text == "1" and value < 1 else text


def percent(value: float) -> str:
    """Write a short percentage, which reads as 0% or 100% only if it is."""
    if value <= 0 or value >= 1:
        return "0%" if value <= 0 else "100%"
    # The distance from 0% or 100% sets the digits. Rounding it stops noise from changing them.
    gap = round(min(value, 1 - value) * 100, 11)
    if gap < 1e-4:
        tiny = f"{float(decimal(value * 100, 2)):.1e}%".replace("e-0", "e-")
        return tiny if value < 0.5 else ">99.9999%"
    places = 1 if gap >= 1 else 1 - math.floor(math.log10(gap))
    digits = f"{rounded(value * 100, places):.{places}f}"
    return f"{digits if places == 1 else digits.rstrip('0').rstrip('.')}%"


def amount(count: float) -> str:
    """Write a count in full, or as a power of ten from a billion up."""
    return f"{count:,.0f}" if count < 10**9 else f"{count:.1e}"


def size_in_bytes(count: float) -> str:
    for power, unit in enumerate(("bytes", "KiB", "MiB", "GiB", "TiB")):
        if count < 1000 * 1024**power:
            return f"{count / 1024**power:.3g} {unit}"
    return f"{count:.1e} bytes"
