"""Numbers as people type them: 12.5, 12,5, 1,250,000, 1 250, 85% and 1/3.

Data files, evidence, options and the literals in expressions are all read here.
"""

from __future__ import annotations

import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from bnet.support import limits

UNSIGNED = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"  # as programs write a number


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    """Return the pattern of a number with this decimal mark. The `other` may group thousands."""
    grouped = rf"[1-9][0-9]{{0,2}}(?P<gap>[{other} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    digits = rf"(?:[0-9]++|{grouped})(?:[{mark}][0-9]++)?|[{mark}][0-9]++|[0-9]++[{mark}](?<=\.)"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?[0-9]{{1,9}})?")


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")
# East Asian text has wide forms of the digits and marks, at a fixed distance from ASCII's.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("9") + 1)}
_LOOKALIKES = _FULL_WIDTH | str.maketrans("\u2212\xa0\u2009\u202f\u2019", "-   '")
_TO_POINT = str.maketrans(",", ".", ". '")
# The parts of a ratio are short enough that it is within the range of floats.
_RATIO = re.compile(r"\s*[+-]?[0-9]{1,300}/0*[1-9][0-9]{0,300}\s*")
_LITERAL = re.compile(
    r"([0-9]{1,99}+)(?:\.([0-9]{1,99}+))?+(?:(%)|e-([0-3]?[0-9]{1,2})|/([1-9][0-9]{0,99}+))?+"
)
_THOUSANDS = re.compile(r"(?<![\w.])[1-9][0-9]{0,2}(,0[0-9])*(,[0-9]{3})+(?![0-9])")
_INFINITY = re.compile(r"\s*([+-]?)\.?(inf|infinity|∞)\s*", re.IGNORECASE)


class Numeral(NamedTuple):
    """A number's digits as Python spells them, under each decimal mark that fits it."""

    point: str | None
    comma: str | None
    percent: bool = False

    @property
    def ambiguous(self) -> bool:
        """Whether it is two different numbers, as 1,234 is about one or about a thousand."""
        return self.comma is not None and self.point is not None and self.point != self.comma

    @property
    def shows(self) -> str | None:
        """The decimal mark of whoever typed it, if only one fits."""
        if self.point is None:
            return ","
        return "." if self.comma is None else None

    def digits(self, mark: str) -> str | None:
        return self.point if mark == "." else self.comma


def parse(text: str) -> Numeral | None:
    """Return the ways to read text as a number, or None if there are none."""
    if len(text) > limits.NUMERAL_LENGTH:
        return None
    if text.isascii() and text.isdigit():
        return Numeral(text, text)
    text = (text if text.isascii() else text.translate(_LOOKALIKES)).strip()
    if percent := text.endswith("%"):
        text = text[:-1].rstrip()
    point = None
    if _POINT.fullmatch(text):
        point = text.replace(",", "").replace(" ", "").replace("'", "")
    comma = text.translate(_TO_POINT) if _COMMA.fullmatch(text) else None
    return Numeral(point, comma, percent) if point or comma else None


def plain(text: str) -> Decimal | None:
    """Return the number in text that has no mark but a decimal point, or else None."""
    found = parse(text)
    return Decimal(found.point) if found and found.point == text.strip() else None


def exact(digits: str, percent: bool = False) -> Fraction | None:
    """Return digits as an exact fraction, or None if it would pass the limit on digits."""
    if len(digits) > limits.NUMERAL_LENGTH:
        return None
    mantissa, _, exponent = digits.lower().partition("e")
    whole, _, decimals = mantissa.partition(".")
    power = int(exponent or 0) - len(decimals) - (2 if percent else 0)
    if max(len(whole + decimals) + max(power, 0), -power) > limits.NUMBER_DIGITS:
        return None
    return Fraction(int(whole + decimals) * 10 ** max(power, 0), 10 ** max(-power, 0))


def literal(text: str) -> tuple[int, int] | None:
    """Return the numerator and denominator of a short number such as 0.25, 25%, 1/4 or 25e-2.

    They are not in lowest terms, since reducing them is most of the cost of a `Fraction`.
    """
    if not (found := _LITERAL.fullmatch(text)):
        return None
    whole, decimals, percent, exponent, divisor = found.groups("")
    places = len(decimals) + (2 if percent else int(exponent) if exponent else 0)
    return int(whole + decimals), int(divisor) * 10**places if divisor else 10**places


def readings(text: str) -> list[Fraction]:
    """Return what a value that stands alone could be: two numbers for 1,234, else at most one.

    A point is a decimal point here, as it is in YAML and Python.
    """
    found = parse(text)
    if found is None:
        return [Fraction(text)] if _RATIO.fullmatch(text) else []
    spellings = [found.point, found.comma] if "," in text else [found.point or found.comma]
    numbers = [exact(digits, found.percent) for digits in spellings if digits]
    return [number for number in numbers if number is not None and abs(number) < 1e308]


def hidden_thousands(listed: str) -> str | None:
    """Return a number such as 1,000 in a list of values with commas between, if it shows.

    It shows if the list's other commas have spaces after them, or if a zero follows its comma.
    """
    spaced = re.search(r",\s", listed)
    return next((n[0] for n in _THOUSANDS.finditer(listed) if spaced or ",0" in n[0]), None)


def infinity(text: str) -> float | None:
    """Return the infinity that text spells, such as inf or -.inf, or else None."""
    found = _INFINITY.fullmatch(text)
    return float(f"{found[1]}inf") if found else None
