"""The rows to fit to, encoded as states, from one pandas frame or the partitions of a Dask one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.inference import BLANK, Cases, Expectation
from bnet.learning.weights import in_cases, row_weights, weight_of_one_case
from bnet.model.model import Model
from bnet.support.arrays import Array

Result = TypeVar("Result")


class StepwiseCases(NamedTuple):
    """Cases that are sequences, which the engine follows step by step."""

    expectation: Expectation
    unrolled: Callable[[int], Batch]  # gives one of them as an ordinary batch


class Batch(NamedTuple):
    """The encoded rows of one partition."""

    cases: Cases
    weights: Array
    labels: Any  # the frame's index for these rows, for error messages
    # If each case is a whole sequence: gives the model as many steps as the cases have.
    unroll: Callable[[Model], Model] | None = None
    stepwise: StepwiseCases | None = None  # if given, it has the data that `cases` would have

    def least_weight(self) -> float:
        return float(self.weights.min(initial=np.inf))

    def blanks(self) -> Counter[int]:
        """Return the number of blanks for each variable that has any."""
        counts = {v: np.count_nonzero(codes == BLANK) for v, codes in self.cases.codes.items()}
        return +Counter(counts)  # the plus sign drops the zeros

    def deduplicated(self) -> Batch:
        """Return the batch with identical rows joined into one that has their total weight."""
        if not self.cases.length or self.stepwise:
            return self
        first, which = self.cases.distinct()
        weights = np.bincount(which, self.weights)
        return Batch(self.cases.take(first), weights, self.labels[first], self.unroll)


class Partitions(NamedTuple):
    """Frames or batches, to each of which a function is applied here, or by Dask where it is."""

    pieces: Sequence[Any]
    is_dask: bool = False  # if so, the pieces are delayed objects

    @classmethod
    def of(cls, frame: Any) -> Partitions:
        is_dask = frames.is_dask(frame)
        return cls(frame.to_delayed() if is_dask else [frames.checked(frame)], is_dask)

    def transform(self, function: Callable[[Any], Any]) -> Partitions:
        """Apply a function to each piece, and leave the results where they were made."""
        if not self.is_dask:
            return Partitions(self.collect(function))
        import dask

        return Partitions(dask.persist(*map(dask.delayed(function), self.pieces)), is_dask=True)

    def collect(self, function: Callable[[Any], Result]) -> list[Result]:
        """Apply a function to each piece, and bring the results to this process."""
        if not self.is_dask:
            return list(map(function, self.pieces))
        import dask

        return list(dask.compute(*map(dask.delayed(function), self.pieces)))


def to_batch(model: Model, columns: dict[int, int], weights: Any, frame: pd.DataFrame) -> Batch:
    """Encode a frame, without its rows of weight 0.

    `weights` is None, a column's position, or a number for each row.
    """
    cases, _ = frames.encode(model, frame, columns)
    if weights is None:
        return Batch(cases, np.ones(len(frame)), frame.index)
    values = row_weights(frame, weights)
    kept = np.flatnonzero(values)
    return Batch(cases.take(kept), values[kept], frame.index[kept])


def with_weights_in_cases(batches: Partitions) -> Partitions:
    """Scale the weights to numbers of cases, if they are shares of all the batches' rows."""
    unit = weight_of_one_case(np.concatenate(batches.collect(lambda batch: batch.weights)))
    return batches.transform(lambda batch: batch._replace(weights=in_cases(batch.weights, unit)))
