"""Probabilities as logarithms, which do not underflow."""

from __future__ import annotations

import numpy as np

from bnet.support.arrays import Array


def log_of(values: Array) -> Array:
    """Return the logarithms of floats or fractions, with -inf for 0."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.asarray(values, dtype=float)))


def log_sum(logs: Array) -> Array:
    """Return the logarithm of the sum along the first axis, without overflow."""
    top = np.maximum(logs.max(axis=0), -1e300)  # finite, even where every entry is log 0
    return np.asarray(top + log_of(np.exp(logs - top).sum(axis=0)))


def normalised(logs: Array) -> Array:
    """Turn each row of logarithms into probabilities that sum to 1, or NaN if all are -inf."""
    others = tuple(range(1, logs.ndim))
    weights = np.exp(logs - logs.max(axis=others, keepdims=True))
    return np.asarray(weights / weights.sum(axis=others, keepdims=True))
