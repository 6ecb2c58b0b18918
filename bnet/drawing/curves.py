"""A numeric node's curve, zoomed to where its probability is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.model.domains.bins import Bins
from bnet.model.domains.cells import Cells
from bnet.model.domains.shape import Profile, Shape
from bnet.support.arrays import Array

_STEPS = 64  # of a smooth curve, and the most that are drawn as steps
_LEFT_OUT = 0.002  # probability beyond each side of the window
_SPIKE = 1.15  # an atom's height, over that of the rest of the curve


class Curve(NamedTuple):
    """The density between each two edges."""

    edges: Array
    heights: Array
    prior: Array | None
    interval: tuple[float, float]
    stepped: bool
    ends: tuple[float, float]  # the first and last values in view


@quietly
def make_curve(profile: Profile, prior: Shape | None, stepped: bool) -> Curve:
    """`stepped` is for a node whose cells are its own bins."""
    shape, figures = profile
    cells, held = shape.cells, np.flatnonzero(shape.masses)
    whole = cells.whole or not ((cells.widths > 0) | (cells.low % 1 > 0)).any()
    low, high = _window(shape, cells.low[held[0]], cells.high[held[-1]])
    if prior is not None and not figures.sd:  # one value, to be seen against its prior
        held, whole = np.flatnonzero(prior.masses), prior.cells.whole
        low, high = _window(prior, prior.cells.low[held[0]], prior.cells.high[held[-1]])
        low, high, stepped = min(low, figures.mean), max(high, figures.mean), False
    if whole:
        low, high = math.floor(low + 0.5), math.ceil(high - 0.5)
        stride = math.ceil((high - low + 1) / _STEPS)
        edges = np.arange(low, high + stride + 1, stride) - 0.5
    elif stepped and (inside := (cells.low > low) & (cells.low < high)).sum() < _STEPS:
        edges = np.concatenate([[low], cells.low[inside], [high]])
    else:
        edges, stepped = np.linspace(low, high, _STEPS + 1), False
    before = None if prior is None else _heights(prior, edges, whole)
    heights = _heights(shape, edges, whole)
    interval = figures.lower - whole / 2, figures.upper + whole / 2
    if before is not None and not figures.sd:
        heights, interval = _SPIKE * before.max() * (heights > 0), (edges[0], edges[-1])
    ends = edges[0] + whole / 2, edges[-1] - whole / 2
    return Curve(edges, heights, before, interval, stepped or whole, ends)


@quietly
def binned_curve(bins: Bins, values: Array) -> Curve | None:
    """For a node that has no summary: its finite bins alone, with no interval picked out."""
    kept = np.isfinite(bins.cells.widths)
    if bins.named or not values[kept].any():
        return None
    cells = Cells(bins.cells.low[kept], bins.cells.high[kept], bins.whole)
    curve = make_curve(Profile.of(Shape(cells, values[kept] / values[kept].sum())), None, True)
    return curve._replace(interval=(curve.edges[0], curve.edges[-1]))


def _window(shape: Shape, least: float, most: float) -> tuple[float, float]:
    """With round ends, and no further than the node can be."""
    low, start, end, high = shape.quantiles(np.array([_LEFT_OUT, 0.025, 0.975, 1 - _LEFT_OUT]))
    if end > start:  # a long tail would squeeze the rest
        low, high = max(low, start - (end - start) / 2), min(high, end + (end - start) / 2)
    width = high - low or abs(high) or 1.0
    power = 10.0 ** math.floor(math.log10(width / 4))
    step = power * next((digit for digit in (5, 2) if digit * power <= width / 4), 1)
    low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    low, high = max(low, least), min(high, most)
    return (low, high) if low < high else (low - width / 2, high + width / 2)


def _heights(shape: Shape, edges: Array, whole: bool) -> Array:
    """An atom has no density, so beside a curve it is a spike of a fixed height."""
    cells, outer = shape.cells, np.concatenate([[-np.inf], edges, [np.inf]])
    outer[-2] = np.nextafter(outer[-2], np.inf)  # so that an atom at the end is in view

    def density(masses: Array) -> Array:
        return np.asarray(cells.rebin(masses, outer)[1:-1] / np.diff(edges))

    spread = density(shape.masses * (cells.widths > 0))
    heights = density(shape.masses)
    return heights if whole or not spread.any() else heights.clip(0, _SPIKE * spread.max())


def largest_atom(shape: Shape) -> tuple[float, float] | None:
    """Its value and probability, if it stands beside a curve."""
    atoms = shape.masses * (shape.cells.widths == 0)
    if not 0.01 < atoms.max() <= atoms.sum() < 0.999:
        return None
    return float(shape.cells.low[atoms.argmax()]), float(atoms.max())


@quietly
def mixture(profiles: Sequence[Profile], weights: Sequence[int]) -> Profile:
    if len(profiles) == 1:
        return profiles[0]
    shapes = [profile.shape for profile in profiles]
    edges = np.unique(np.concatenate([end for s in shapes for end in (s.cells.low, s.cells.high)]))
    edges = np.append(edges, np.nextafter(edges[-1], np.inf))
    masses = np.average([s.cells.rebin(s.masses, edges) for s in shapes], axis=0, weights=weights)
    return Profile.of(Shape(Cells.between(edges), masses))
