"""The E step in a block with logistic findings, by Gauss-Hermite quadrature.

The log-odds are linear in a few standard normals, called noises. Given those, the rest of the block
is normal. EM integrates for every row in every iteration, and needs few digits. So it uses a fixed
grid of the noises, which has far fewer points than the panels of `quadrature.py`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from bnet.errors import DataError
from bnet.inference.cases import BLANK
from bnet.inference.gaussian.normals import Normals
from bnet.inference.gaussian.weighted import WeightedBlock
from bnet.inference.logarithms import log_sum
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import listing

_ORDERS = np.geomspace(1, 1e5, 50).astype(int)  # of the rules: so few that many rows share each
_LIGHTEST = 1e-9  # a point with less weight than this is left out
_MOST_POINTS = 2**18  # for one row: enough for five noises, or for a few steep ones
_AT_ONCE = 2**15  # points, so that the working arrays stay in the processor's cache


@cache
def _rule(order: int) -> tuple[Array, Array]:
    """Return the points and weights of a Gauss rule for one noise."""
    from scipy.special import roots_hermitenorm

    points, weights = roots_hermitenorm(order)
    return points[weights > _LIGHTEST], weights[weights > _LIGHTEST] / weights.sum()


class Grid(WeightedBlock):
    """A block whose active readers are all logistic. Its arrays have a first axis for the items."""

    def slopes(self, variables: Sequence[int]) -> Array:
        """Return how far each noise moves each of some variables."""
        return self._lines[1][:, [self._equations.places[variable] for variable in variables]]

    def states(self, variable: int) -> Array | None:
        """Return a logistic node's states, or None for any other variable."""
        weight = dict(zip(self._block.active, self.weights, strict=True)).get(variable)
        return weight.given[:, 0] if weight else None

    @cached_property
    def _lines(self) -> tuple[Array, Array]:
        """The mean at each place of the equations, and its slope on each noise."""
        count = len(self._active)
        means, root = self._joint(self._active, range(len(self._equations.variables)))
        # Most rows have far fewer noises than log-odds, so those that move nothing are dropped.
        is_idle = root.diagonal(0, 1, 2)[:, :count] == 0
        used = np.argsort(is_idle, kind="stable")[:, None, : (~is_idle).sum(axis=1).max()]
        return means[:, count:], np.take_along_axis(root[:, count:], used, axis=2)

    @cached_property
    def parts(self) -> list[tuple[Array, Array, Array, Array]]:
        """Some items, the noises at their points, their log-likelihoods, and each point's share."""
        (means, slopes), found = (each[:, self._active] for each in self._lines), []
        is_seen = [each.given[:, 0] != BLANK for each in self.weights for _ in range(each.size)]
        steep = np.linalg.norm(slopes * np.transpose(is_seen)[..., None], axis=1)
        # So many points keep the error near 1e-4, where one sd moves the log-odds by that much.
        orders = _ORDERS[np.searchsorted(_ORDERS[:-1], 3 * (steep > 0) + steep + 2.5 * steep**2)]
        rules, which = np.unique(orders, axis=0, return_inverse=True)
        for index, rule in enumerate(rules):
            (points, weights), alike = self._points(rule), np.flatnonzero(which == index)
            step = _AT_ONCE // len(points) + 1
            for items in np.split(alike, range(step, len(alike), step)):
                log_odds = np.concatenate(
                    means[items, None] + points @ slopes[items].swapaxes(1, 2)
                )
                heights = np.log(weights)
                for each in self.weights:
                    own, log_odds = np.hsplit(log_odds, [each.size])
                    given = each.given[items].repeat(len(points), axis=0)
                    logs = each.log_mean(Normals(own, np.zeros(1)), given)
                    heights = heights + logs.reshape(len(items), -1)
                totals = log_sum(heights.T)
                found.append((items, points, totals, np.exp(heights - totals[:, None])))
        return found

    @cached_property
    def logs(self) -> Array:
        found = np.empty(len(self._lines[0]))
        for items, _, totals, _ in self.parts:
            found[items] = totals
        return found

    @cached_property
    def changes(self) -> tuple[Array, Array]:
        """What the readers' states add to the noises' means, and to their covariance matrix."""
        count, _, size = self._lines[1].shape
        means, squares = np.empty((count, size)), np.empty((count, size, size))
        for items, points, _, shares in self.parts:
            before = np.diag(points.any(axis=0))  # a noise that no reader sees has only the point 0
            means[items] = shares @ points
            squares[items] = points.T * shares[:, None] @ points - before
        return means, squares - means[:, None] * means[..., None]

    def _points(self, orders: Array) -> tuple[Array, Array]:
        """Return the points and weights of a product of rules."""
        points, weights = np.zeros((1, 0)), np.ones(1)
        for nodes, own in map(_rule, orders):
            if len(weights) * len(own) > _MOST_POINTS:
                names = listing([self._node_of[reader].name for reader in self._block.active])
                raise DataError(
                    f"a row has too many blanks among the parents of {names} to integrate over "
                    "them: drop or fill the rows with the most blanks"
                )
            old, new = np.nonzero(np.outer(weights, own) > _LIGHTEST)
            points, weights = np.column_stack([points[old], nodes[new]]), weights[old] * own[new]
        return points, weights
