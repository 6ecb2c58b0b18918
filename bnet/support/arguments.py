"""The numbers and lists that the Python interface takes. Each error names its argument."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from bnet.errors import QueryError
from bnet.support.text import quote, unknown

Seed: TypeAlias = "int | np.random.Generator | None"


def is_several(value: object) -> bool:
    """Return whether an argument is a collection of values. A string is one value."""
    return not isinstance(value, str) and isinstance(value, Iterable)


def as_several(value: Any) -> Any:
    """Return an argument that may be None, one value or several as an iterable."""
    if value is None:
        return ()
    return value if is_several(value) else [value]


def check_choice(kind: str, value: object, choices: Sequence[str], within: str = "") -> None:
    if value not in choices:
        raise QueryError(unknown(kind, value, choices, within))


def is_pair(value: object) -> bool:
    return isinstance(value, tuple | list | np.ndarray) and len(value) == 2


def real(name: str, value: object, least: float = -math.inf) -> float:
    """Return any kind of number but NaN as a float. Anything else raises QueryError."""
    number = math.nan
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        number = float(Decimal(value) if isinstance(value, int) else value)
    if not number >= least:
        bound = f", {least:g} or more" if least > -math.inf else ""
        raise QueryError(f"{name} must be a number{bound}, and is {quote(value)}")
    return number


def finite(name: str, value: object, least: float = -math.inf) -> float:
    if math.isinf(number := real(name, value, least)):
        raise QueryError(f"{name} must be a finite number, and is {quote(value)}")
    return number


def level(value: object) -> float:
    """Return the probability of an interval."""
    if not 0 < (number := finite("level", value)) < 1:
        raise QueryError(f"level must be between 0 and 1, such as 0.95, and is {number:g}")
    return number


def whole(name: str, value: object, least: int) -> int:
    """Return a whole number of any type, such as 3.0 or 1e5, as an int."""
    try:
        if finite(name, value, least).is_integer():
            return int(value)  # type: ignore[call-overload, no-any-return]
    except QueryError:
        pass
    raise QueryError(f"{name} must be a whole number, {least} or more, and is {quote(value)}")


def generator(seed: object) -> np.random.Generator:
    """Return a generator of random numbers for a `seed` argument."""
    sources = (np.random.Generator, np.random.SeedSequence, np.random.BitGenerator)
    if seed is None or isinstance(seed, sources):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole("seed", seed, 0))
