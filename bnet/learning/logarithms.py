"""Whether columns that look lognormal by themselves may stay so, given the columns linked to them.

A lognormal node is linear in its logarithm, which turns a straight link into an exponential one.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache
from typing import Literal

import numpy as np

from bnet.support.arrays import Array

_MOST_ROWS = 10_000  # a curve that matters shows in so many
_MOST_LINKS, _LINK_CASES = 8, 10  # a column is predicted from so many, with so many cases for each
_CHANCE = 3  # the standard errors that a correlation must pass
_WORSE = 1.1  # the most by which logarithms may multiply a squared error
_FARTHEST = 50  # of an exponent, so that floats hold the squares


def mended_families(
    numbers: Mapping[str, Array],
    families: Mapping[str, object],
    fixed: Collection[str],
    weights: Array,
    links: Collection[frozenset[str]] | None = None,
) -> dict[str, Literal["normal"]]:
    """Return "normal" for each lognormal, but the `fixed`, that spoils some column's prediction.

    With no `links`, any two may be linked. A chain's column has all the rows once for each step.
    """
    logs = {name for name in numbers if families.get(name) == "lognormal"}
    if not (chosen := frozenset(logs.difference(fixed))):
        return {}
    names = [name for name in numbers if name in logs or families.get(name) == "normal"]
    weights = np.resize(weights, max(len(numbers[name]) for name in names))
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))[:_MOST_ROWS]
    raw, weights = {name: numbers[name].take(rows, mode="wrap") for name in names}, weights[rows]
    logged = {name: np.log(np.where(raw[name] > 0, raw[name], np.nan)) for name in logs}
    raw |= {name: logged[name] for name in logs - chosen}
    scores = np.array([_scaled(column, weights) for column in (raw | logged).values()])
    groups = []  # each is a column, and then those that predict it
    for name, sizes in zip(names, abs(scores @ scores.T), strict=True):
        near = np.flatnonzero(sizes > _CHANCE / np.sqrt(weights.sum()))
        others = [names[i] for i in near[np.argsort(-sizes[near])] if names[i] != name]
        others = [other for other in others if links is None or {name, other} in links]
        most = min(_MOST_LINKS, int(weights @ np.isfinite(raw[name])) // _LINK_CASES)
        groups += [(name, *others[:most]), (name, *others[:1])]  # as a network may link only one

    @cache
    def harm(group: tuple[str, ...], in_logs: frozenset[str]) -> float:
        if not in_logs or len(group) == 1:
            return 0
        columns = np.array([[raw[n], (logged if n in in_logs else raw)[n]] for n in group])
        filled = np.isfinite(columns[0, 1])
        return _harm(columns[..., filled], weights[filled], group[0] in in_logs)

    # The worst goes first, since it may be what spoils the others.
    kept = chosen
    while (
        harm(worst := max(groups, key=lambda g: harm(g, kept & {*g})), own := kept & {*worst}) > 1
    ):
        blamed = worst[:1] if worst[0] in own else sorted(own)
        kept -= {min(blamed, key=lambda name: harm(worst, own - {name}))}
    return dict.fromkeys(chosen - kept, "normal")


def _scaled(column: Array, weights: Array) -> Array:
    """Return weighted deviations from the mean, with a length of 1 and with 0 for a blank."""
    filled = np.isfinite(column)
    mean = weights[filled] @ column[filled] / weights[filled].sum().clip(1e-300)
    deviations = np.where(filled, column - mean, 0) * np.sqrt(weights)
    return np.asarray(deviations / np.linalg.norm(deviations).clip(1e-300))


def _harm(columns: Array, weights: Array, in_logs: bool) -> float:
    """Return the first column's squared error with logarithms, as a share of what is allowed.

    Each column is given as it is, and as the network would have it. The others predict the first.
    """
    roots, values = np.sqrt(weights), columns[0, 0]
    errors = []
    for first, *others in columns.swapaxes(0, 1):
        design = np.array([roots / np.linalg.norm(roots), *(_scaled(c, weights) for c in others)])
        basis = np.linalg.qr(design.T)[0]
        residuals = first * roots - basis @ (first * roots @ basis)
        leverages = (basis**2).sum(axis=1) / weights.clip(1)
        errors.append(residuals / roots / (1 - leverages).clip(1e-9))  # with that case left out
    unit, luck = 1, 1
    if in_logs:
        smearing = np.average(np.exp(residuals / roots), weights=weights)
        unit = values * smearing * np.exp(-errors[1].clip(-_FARTHEST, _FARTHEST))  # the prediction
        errors[1], luck = values - unit, np.exp(min(first.var() / 4, _FARTHEST))
    # The test of Davidson and MacKinnon: do the straight predictions explain what is left over?
    gaps = _scaled((errors[1] - errors[0]) / unit, weights)
    gaps -= basis @ (gaps @ basis)
    chance = _CHANCE * np.linalg.norm(gaps) * np.linalg.norm(residuals) / np.sqrt(weights.sum())
    straight, bent = np.square(errors) @ weights
    if gaps @ residuals <= chance:
        # A few rows of a long tail decide the error, and may suit a straight line by luck.
        deviations = values - np.average(values, weights=weights)
        straight = max(straight * luck, deviations**2 @ weights)
    return float(bent / straight.clip(1e-300) / _WORSE)
