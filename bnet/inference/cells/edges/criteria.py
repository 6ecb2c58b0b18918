"""Which of a quantity's cells need splitting, given their probabilities or a likelihood."""

from __future__ import annotations

import numpy as np

from bnet.model.domains.cells import Cells
from bnet.support.arrays import Array

# Cells are spaced evenly in this power of the probability beyond them. At 1 they would be equally
# probable, and leave each tail as one cell. A smaller power gives more of them to the tails.
TAIL_POWER = 0.4
_FLATNESS_WEIGHT = 0.7  # below 1, so that a cell's width decides only where it clearly stands out
_NEGLIGIBLE_MASS = 1e-13  # below this, a cell's width earns it no score, however large it is

# A cell is too narrow to split below this share of its position, or near 0 below this width.
_MIN_RELATIVE_WIDTH, _MIN_WIDTH = 1e-11, 1e-200

# A peak is narrower than its cells if the logarithm falls by this much within a cell or two.
_PEAK_DROP = 1.5

# A tail may be cut off where a cell has this much probability, and the next has a density that is
# this many times lower. A gentler fall is one that the cells are already following.
_CUT_OFF_MASS, _CUT_OFF_RATIO = 1e-6, 40
# The new edges lie this many widths of the first cell into the next, for a short and a long tail.
_TAIL_REACHES = (2.5, 9)
_TAIL_ROOM = 1.7  # times the reach: how wide the next cell must be for such an edge to be of use


def unsplittable(cells: Cells) -> Array:
    """Return a mask of the cells that hold several values, but are too narrow for floats to cut."""
    least = _MIN_RELATIVE_WIDTH * np.abs(cells.middles) + _MIN_WIDTH
    return np.asarray(cells.wide & (cells.widths < least))


def split_scores(cells: Cells, masses: Array) -> Array:
    """Return how much each cell needs splitting. A cell of one value scores 0.

    `masses` and the result have the shape (cells, distributions). A score is the larger of two
    shares, each of which sums to at most 1 over the cells. One is the cell's share of the
    probability, with more weight for the tails. The other is its share of the error of taking the
    density as flat within each cell, which finds a wide cell between two peaks.
    """
    is_wide = cells.wide[:, None]
    spread = masses if cells.whole else np.where(is_wide, masses, 0.0)  # without the atoms
    zeros = np.zeros((1, masses.shape[1]))
    below = np.concatenate([zeros, spread.cumsum(axis=0)]) ** TAIL_POWER  # at each edge
    above = np.concatenate([spread[::-1].cumsum(axis=0)[::-1], zeros]) ** TAIL_POWER
    by_probability = np.diff(below / (below + above), axis=0)
    # The error goes as mass * width**2. Its cube root halves when the cell does, as a score should.
    errors = np.cbrt(np.where(spread > _NEGLIGIBLE_MASS, spread, 0.0))
    errors = errors * cells.widths[:, None] ** (2 / 3)
    scores = np.fmax(by_probability, _FLATNESS_WEIGHT * errors / errors.sum(axis=0))
    return np.nan_to_num(np.where(is_wide, scores * spread.sum(axis=0) ** TAIL_POWER, 0.0))


def at_narrow_peaks(log_heights: Array, log_areas: Array) -> Array:
    """Return a mask of the cells at any peak of a likelihood that is narrower than they are.

    Both arrays have the shape (likelihoods, cells), and an area is a height times a cell's size. A
    peak lies in its highest cell or the higher of that one's neighbours, so both are returned. It
    is narrow if, in height and in area, the highest stands well above the cells beside that pair.
    """
    heights, areas = _neighbours(log_heights), _neighbours(log_areas)
    is_possible = log_heights > -np.inf
    leans_left = heights[-1] > heights[1]
    is_peak = (log_heights >= np.maximum(heights[-1], heights[1])) & is_possible
    for logs in (heights, areas):
        flank = np.where(leans_left, np.maximum(logs[-2], logs[1]), np.maximum(logs[-1], logs[2]))
        is_peak &= logs[0] > flank + _PEAK_DROP
    partners = np.roll(is_peak & leans_left, -1, axis=1) | np.roll(is_peak & ~leans_left, 1, axis=1)
    return np.asarray((is_peak | (partners & is_possible)).any(axis=0))


def _neighbours(logs: Array) -> dict[int, Array]:
    """Return, for each offset from -2 to 2, the entries that are so many cells to the right."""
    padded = np.pad(logs, ((0, 0), (2, 2)), constant_values=-np.inf)
    return {offset: padded[:, offset + 2 : offset + 2 + logs.shape[1]] for offset in range(-2, 3)}


def tail_edges(cells: Cells, masses: Array) -> Array:
    """Return edges to add in each wide cell that seems empty, beside a narrow one that is not.

    A tail may run on into the near end of the wide cell, where a table that samples a few points
    of that cell would never see it. `masses` has the shape (cells, distributions).
    """
    kept = ~cells.single
    widths, masses = cells.widths[kept], masses[kept]
    densities, found = masses / widths[:, None], []
    left, right = slice(None, -1), slice(1, None)  # of each pair of neighbouring cells
    for near, far, direction, borders in (
        (left, right, 1, cells.low[kept]),
        (right, left, -1, cells.high[kept]),
    ):
        falls = densities[far] < densities[near] / _CUT_OFF_RATIO
        is_cut_off = (falls & (masses[near] > _CUT_OFF_MASS)).any(axis=1)
        for reach in _TAIL_REACHES:
            chosen = is_cut_off & (widths[far] > _TAIL_ROOM * reach * widths[near])
            found.append(borders[far][chosen] + direction * reach * widths[near][chosen])
    return np.concatenate(found)
