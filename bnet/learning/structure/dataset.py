"""Rows of state numbers, in which the core scores links and searches for a graph."""

from __future__ import annotations

import struct
from collections.abc import Collection, Sequence
from ctypes import c_uint64
from typing import Any, NamedTuple

import numpy as np

from bnet import core
from bnet.inference.budget import Budget
from bnet.inference.cases import Cases
from bnet.support.arrays import Array

Edge = tuple[int, int]  # a parent and its child

_CRITERIA = ("likelihood", "aic", "bic", "bdeu", "k2")  # as in bnet.h
_REQUIRED = 2


class Dataset(NamedTuple):
    states: Array  # a line for each column, with each row's state or BLANK
    sizes: Sequence[int]
    weights: Array
    extra_cost: float = 0.0  # of each free parameter, beyond that of the score

    @property
    def cases(self) -> Cases:
        return Cases(dict(enumerate(self.states)), len(self.weights))

    def search(
        self,
        score: str,
        allowed: Array,
        required: Collection[Edge],
        order: Sequence[int],
        most_parents: int,
        seed: int,
    ) -> set[Edge]:
        """`allowed` is by parent and child. It starts from `order`, which suits the required."""
        links = np.array(allowed, np.uint8, order="C")
        for edge in required:
            links[edge] = _REQUIRED
        arguments = min(most_parents, len(order)), c_uint64(seed % 2**64)
        pointers = core.pointer(np.array(order, np.int32)), core.pointer(links)
        self._call(core.library.bnet_search, score, *arguments, *pointers)
        return {(parent, child) for parent, child in np.argwhere(links).tolist()}

    def gains(self, score: str, given: Sequence[int] = ()) -> Array:
        """By parent and child: what a link adds to the score, beside the `given` parents."""
        found = core.allocate((len(self.sizes),) * 2)
        pointers = core.pointer(np.array(given, np.int32)), core.pointer(found)
        self._call(core.library.bnet_gains, score, len(given), *pointers)
        return found

    def _call(self, function: Any, score: str, *arguments: Any) -> None:
        sizes, states = np.array(self.sizes, np.int32), np.ascontiguousarray(self.states, np.int32)
        weights = np.ascontiguousarray(self.weights, float)
        addresses = (each.ctypes.data for each in (sizes, states, weights))
        options = self.extra_cost, _CRITERIA.index(score), Budget().threads_to_use()
        data = struct.pack("qiPPPdii", len(weights), len(sizes), *addresses, *options)
        core.on_data(function, "Searching", data, *arguments)
