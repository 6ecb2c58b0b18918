"""Rows of state numbers, in which links are scored and searched for, and tables are fitted."""

from __future__ import annotations

import struct
from collections.abc import Collection, Sequence
from ctypes import c_uint64
from typing import Any, NamedTuple

import numpy as np

from bnet import core
from bnet.inference import Budget, Cases
from bnet.learning.parameters.batches import Batch, Partitions
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.estimation import FitResult, fit_batches
from bnet.learning.parameters.pseudocounts import prior_counts
from bnet.learning.parameters.statistics import observed_in_batch
from bnet.spec.structure import Structure
from bnet.support.arrays import Array

Edge = tuple[int, int]  # a parent and its child

_CRITERIA = ("likelihood", "aic", "bic", "bdeu", "k2")  # as in bnet.h
_REQUIRED = 2  # a bnet_link in bnet.h, where 0 is forbidden and 1 is allowed


class Dataset(NamedTuple):
    """The encoded rows of a frame, with variables numbered in the order of its columns."""

    states: Array  # by variable and row: the state, or BLANK
    sizes: Sequence[int]  # each variable's number of states
    weights: Array  # of each row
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
        max_parents: int,
        seed: int,
    ) -> set[Edge]:
        """Return the links of a graph with a high score.

        `allowed` is a mask by parent and child. The search starts from `order`, in which each
        required parent must come before its child.
        """
        links = np.array(allowed, np.uint8, order="C")
        for edge in required:
            links[edge] = _REQUIRED
        arguments = min(max_parents, len(order)), c_uint64(seed % 2**64)
        pointers = core.pointer(np.array(order, np.int32)), core.pointer(links)
        self._call(core.library.bnet_search, score, *arguments, *pointers)
        return {(parent, child) for parent, child in np.argwhere(links).tolist()}

    def gains(self, score: str, given: Sequence[int] = ()) -> Array:
        """Return what each link adds to the score, by parent and child, beside `given` parents."""
        found = core.allocate((len(self.sizes),) * 2)
        pointers = core.pointer(np.array(given, np.int32)), core.pointer(found)
        self._call(core.library.bnet_gains, score, len(given), *pointers)
        return found

    def _call(self, function: Any, score: str, *arguments: Any) -> None:
        """Call a function of the core, with this dataset packed as a bnet_data."""
        sizes, states = np.array(self.sizes, np.int32), np.ascontiguousarray(self.states, np.int32)
        weights = np.ascontiguousarray(self.weights, float)
        addresses = (each.ctypes.data for each in (sizes, states, weights))
        options = self.extra_cost, _CRITERIA.index(score), Budget().threads_to_use()
        data = struct.pack("qiPPPdii", len(weights), len(sizes), *addresses, *options)
        core.on_data(function, "Searching", data, *arguments)


def fit_dataset(
    given: Structure, dataset: Dataset, pseudocount: float, settings: EMSettings
) -> FitResult:
    """Fit every table of a structure that has a node for each of the dataset's variables."""
    batch = Batch(dataset.cases, dataset.weights, labels=np.arange(len(dataset.weights)))
    priors = {name: prior_counts(given, name, pseudocount) for name in given.model.nodes}
    observed = observed_in_batch(batch, given.model, given.model.nodes)
    return fit_batches(given, Partitions([batch]), observed, priors, settings)
