"""Probabilities as logarithms, which do not underflow."""

from __future__ import annotations

import numpy as np

from bnet.support.arrays import Array


def log_of(values: Array) -> Array:
    """Of floats or fractions, with -inf for 0."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.asarray(values, dtype=float)))


def log_sum(logs: Array) -> Array:
    """The logarithm of the sum along the first axis."""
    top = np.maximum(logs.max(axis=0), -1e300)  # finite, even where every entry is log 0
    return np.asarray(top + log_of(np.exp(logs - top).sum(axis=0)))


def normalised(logs: Array) -> Array:
    """Probabilities that sum to 1 for each entry of the first axis, or NaN if it is impossible."""
    weights = np.exp(logs - logs.max(axis=(others := tuple(range(1, logs.ndim))), keepdims=True))
    return np.asarray(weights / weights.sum(axis=others, keepdims=True))
