"""What an accuracy promises of an answer about a quantity, and the digits that it supports."""

from __future__ import annotations

import numpy as np

from bnet.errors import QueryError
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote, to_within

RELATIVE = 20  # times the accuracy: a rare probability is within this share of itself
RAREST = 1e-9  # that holds down to this probability
BITS = 10  # times the accuracy: what information is accurate to
FINEST = 1e-7  # accuracy that can be had, since densities are integrated to about this


def is_relative(node: Node) -> bool:
    """Whether that holds for a node's states: all but bins whose edges the user did not list."""
    return node.bins is None or node.bins.listed


def tolerance(values: Array, accuracy: float, relative: bool = True) -> Array:
    if not relative:
        return np.full(values.shape, accuracy)
    return np.minimum(accuracy, RELATIVE * accuracy * np.maximum(values, RAREST))


def check_inside(node: Node, outside: float, accuracy: float) -> None:
    """Its bins cannot report it, if it is past their ends with more than this probability."""
    if outside > accuracy:
        raise QueryError(
            f"given this evidence, {quote(node.name)} is outside its range with probability "
            f"{decimal(outside, 2)}: widen the range, or add 'outside: nearest' to it"
        )


def reading(value: float, accuracy: float, relative: bool = True) -> str:
    """A probability, which reads as 0 or 1 only if it is."""
    if not 0 < value < 1:
        return decimal(value)
    if relative and value < RAREST:
        return f"<{RAREST:.0e}"
    error = float(tolerance(np.array(value), accuracy, relative))
    text, unit = to_within(value, error), to_within(error * 1.0001, error)
    if float(text) == 0:
        return f"<{unit}"
    return f">{to_within(1 - float(unit), error)}" if float(text) == 1 else text
