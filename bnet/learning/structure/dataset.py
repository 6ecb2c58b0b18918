"""Rows of state numbers, in which links are scored and searched for, and tables are fitted."""

from __future__ import annotations

import struct
from collections.abc import Collection, Mapping, Sequence
from ctypes import c_uint64
from typing import Any, NamedTuple

import numpy as np

from bnet import core
from bnet.inference import BLANK, Budget, Cases
from bnet.learning.parameters.batches import Batch, Partitions
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.estimation import FitResult, fit_batches
from bnet.learning.parameters.pseudocounts import prior_counts
from bnet.learning.parameters.regressions import with_regressions, with_typical_numbers
from bnet.learning.parameters.statistics import observed_in_batch
from bnet.model.draws import Drawn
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
    numbers: Mapping[int, Array] = {}  # of each Gaussian variable, which has one state here
    lognormal: Collection[int] = ()  # those of them that are regressed in logarithms

    @property
    def cases(self) -> Cases:
        return Cases(dict(enumerate(self.states)), len(self.weights), self.numbers)

    @property
    def is_gaussian(self) -> Array:
        return np.isin(np.arange(len(self.sizes)), list(self.numbers))

    def take(self, rows: Array, weights: Array) -> Dataset:
        """Return some of the rows, with new weights."""
        numbers = {variable: values[rows] for variable, values in self.numbers.items()}
        return self._replace(states=self.states[:, rows], weights=weights, numbers=numbers)

    def filled(self, drawn: Mapping[int, Drawn]) -> Dataset:
        """Return the rows with draws in their blanks."""
        states, numbers = self.states.copy(), dict(self.numbers)
        for variable, column in drawn.items():
            blank = states[variable] == BLANK
            states[variable, blank] = 0 if variable in numbers else column.states[blank]
            if variable in numbers and column.numbers is not None:
                numbers[variable] = np.where(blank, column.numbers, numbers[variable])
        return self._replace(states=states, numbers=numbers)

    def among(self, variables: list[int]) -> Dataset:
        """Return some of the variables, numbered anew in this order."""
        numbers = {i: self.numbers[v] for i, v in enumerate(variables) if v in self.numbers}
        lognormal = [i for i, v in enumerate(variables) if v in self.lognormal]
        sizes = [self.sizes[variable] for variable in variables]
        return Dataset(self.states[variables], sizes, self.weights, 0, numbers, lognormal)

    def search(
        self,
        score: str,
        allowed: Array,
        required: Collection[Edge],
        order: Sequence[int],
        max_parents: int | Array,
        seed: int,
    ) -> set[Edge]:
        """Return the links of a graph with a high score.

        `allowed` is a mask by parent and child. The search starts from `order`, in which each
        required parent must come before its child. `max_parents` may differ by variable.
        """
        links = np.array(allowed, np.uint8, order="C")
        for edge in required:
            links[edge] = _REQUIRED
        arguments = core.pointer(np.full(len(order), max_parents, np.int32)), c_uint64(seed % 2**64)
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
        places, numbers = self._standardised()
        addresses = (each.ctypes.data for each in (sizes, states, weights, places, numbers))
        options = self.extra_cost, _CRITERIA.index(score), Budget().threads_to_use()
        data = struct.pack("qiPPPPPdii", len(weights), len(sizes), *addresses, *options)
        core.on_data(function, "Searching", data, *arguments)

    def _standardised(self) -> tuple[Array, Array]:
        """Return the `places` and `numbers` of a bnet_data. No score then depends on units."""
        places, columns = np.zeros(len(self.sizes), np.int32), [np.ones(len(self.weights))]
        for variable, raw in sorted(self.numbers.items()):
            values = np.log(raw) if variable in self.lognormal else raw
            seen = self.states[variable] != BLANK
            weights, values = self.weights * seen, np.where(seen, values, 0)
            # These sums are numpy's own, as those of BLAS depend on the number of threads.
            total = weights.sum() or 1
            centred = (values - (weights * values).sum() / total) * seen
            places[variable] = len(columns)
            columns.append(centred / (np.sqrt((weights * centred**2).sum() / total) or 1))
        return places, np.array(columns).T.copy()


def fit_dataset(
    given: Structure, dataset: Dataset, pseudocount: float, settings: EMSettings
) -> FitResult:
    """Fit every node of a structure that has one for each of the dataset's variables."""
    batch = Batch(dataset.cases, dataset.weights, labels=np.arange(len(dataset.weights)))
    batches, given = Partitions([batch]), with_regressions(given)
    if dataset.states.min() == BLANK:
        given = given._replace(model=with_typical_numbers(given.model, given.model, batches))
    priors = {name: prior_counts(given, name, pseudocount) for name in given.model.nodes}
    observed = observed_in_batch(batch, given.model, given.model.nodes)
    return fit_batches(given, batches, observed, priors, settings)
