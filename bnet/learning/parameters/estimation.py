"""Tables from rows of state numbers: by counting or, where any is blank, by EM."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from bnet.errors import BnetWarning, DataError, ImpossibleEvidence, QueryError
from bnet.inference import Budget
from bnet.learning.data import Pieces
from bnet.learning.parameters import tally
from bnet.learning.parameters.em import EM, EMSettings, maximise, normalised
from bnet.learning.parameters.information import shares_known
from bnet.learning.parameters.merging import merged, starting_counts, unreliable
from bnet.learning.parameters.priors import no_cases, possible
from bnet.learning.parameters.tally import Batch, Key, Tally
from bnet.learning.structure.dataset import Dataset
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.training.counts import Counts, by_part
from bnet.model.training.report import FitReport
from bnet.network import Network
from bnet.spec.structure import Structure, with_nodes
from bnet.support.arrays import Array
from bnet.support.text import quote

_NOISE = 0.05  # the share of EM's starting tables that is random, to break ties
_UNREACHED = 1e-9  # of a row's mean weight


class Estimate(NamedTuple):
    given: Structure
    nodes: dict[str, Node]  # those that were fitted
    counts: dict[str, Counts]
    tally: Tally  # of the rows, as counted or as expected
    history: list[float]
    converged: bool

    @property
    def model(self) -> Model:
        """To compute with. It has no document."""
        return Model({**self.given.model.nodes, **self.nodes})

    def network(
        self, columns: list[str], hidden: list[str], skipped: dict[str, str], blanks: dict[str, int]
    ) -> Network:
        model, least = self.given.model, _UNREACHED * self.tally.weight / self.tally.rows
        unreached = []
        for name, counts in self.counts.items():
            if len(rows := np.flatnonzero(counts.cases.sum(axis=1) < least)):
                labels = model.count_labels(name)
                unreached += [(name, labels[row]) for row in rows]
        fixed = [n for n in model.nodes if n not in self.nodes and n not in model.decisions]
        report = FitReport(
            self.tally.rows,
            columns,
            hidden,
            fixed,
            self.history,
            self.converged,
            unreached,
            skipped,
            None if self.tally.weight == self.tally.rows else self.tally.weight,
            blanks,
        )
        if not self.converged:
            message = f"EM did not converge in {len(self.history)} iterations: raise max_iterations"
            warnings.warn(message, BnetWarning, stacklevel=4)
        return Network(with_nodes(self.given, self.nodes, self.counts), self.given.budget, report)


def from_sample(
    given: Structure, sample: Dataset, pseudocount: float, settings: EMSettings
) -> Estimate:
    """For a structure with a node for each of the sample's columns."""
    names = list(given.model.nodes)
    batch = Batch(sample.cases, sample.weights, np.arange(len(sample.weights)))
    earlier = {name: no_cases(given, name, pseudocount) for name in names}
    seen = tally.count(batch, given.model, names)
    return estimate(given, Pieces([batch], lazy=False), seen, earlier, settings)


def estimate(
    given: Structure,
    batches: Pieces,
    seen: Tally,
    earlier: Mapping[str, Counts],
    settings: EMSettings,
) -> Estimate:
    """For the nodes that have `earlier` counts. `seen` is the rows that could be counted."""
    if not seen.rows:
        raise QueryError("there are no rows to fit to")
    model = given.model
    earlier = {name: old.shown(_joined(model, name, seen.counts)) for name, old in earlier.items()}
    priors = _parted(model, {name: starting_counts(old) for name, old in earlier.items()})
    if seen.complete:
        found, history, converged, shares = seen, list[float](), True, dict[Key, Array]()
    else:
        distinct, case = batches.transform(Batch.merged), min(1.0, *batches.each(Batch.lightest))
        method = partial(_em, distinct, seen, priors, given.budget, settings, case)
        em = method()
        try:
            found, history, converged = em.run(_start(given, earlier, seen, case, settings.rng))
        except ImpossibleEvidence as error:
            advice = "A typed 0 stays unless a row shows its node and all its parents: raise it."
            raise ImpossibleEvidence(f"{error} {advice}", error.findings) from None
        if model.quantities and converged:  # again, on cells that suit the tables that were found
            em = method()
            found, more, converged = em.run(em.maximised(model, found))
            history += more
        found = _without_rounding(found, seen)
        if converged and settings.intervals:
            shares = shares_known(em, em.maximised(model, found), seen)
        else:  # only the rows in which nothing is guessed
            shares = {k: np.all(found.counts[k] == seen.counts.get(k, 0), axis=1) for k in priors}
    counts = {}
    for name, old in earlier.items():
        keys = [(name, index) for index in range(len(model.nodes[name].kind.parts))]
        share = np.concatenate([shares[key] for key in keys]) if shares else None
        counts[name] = merged(old, _joined(model, name, found.counts), share)
        _check_reliable(model, name, old, counts[name], seen)
    cases = _parted(model, {name: own.cases for name, own in counts.items()})
    priors = _parted(model, {name: own.prior for name, own in counts.items()})
    nodes = maximise(model, cases, priors, exact=True)
    return Estimate(given, nodes, counts, found, history, converged)


def _joined(model: Model, name: str, counts: Mapping[Key, Array]) -> Array:
    """The counts of all a node's parts, end to end. A part that has none has zeros."""
    parts = enumerate(model.nodes[name].kind.parts)
    return np.concatenate([counts.get((name, i), np.zeros(p.values.shape)) for i, p in parts])


def _parted(model: Model, counts: Mapping[str, Array]) -> dict[Key, Array]:
    return {
        (name, index): part
        for name, rows in counts.items()
        for index, part in enumerate(by_part(rows, model.nodes[name].kind.parts))
    }


def _em(
    batches: Pieces,
    seen: Tally,
    priors: Mapping[Key, Array],
    budget: Budget,
    settings: EMSettings,
    case: float,
) -> EM:
    each = partial(tally.expect, budget=budget) if batches.lazy else tally.Expecter(budget)

    def expect(model: Model) -> Tally:
        found = tally.total(batches.each(partial(each, model=model)))
        return found._replace(weight=seen.weight, rows=seen.rows)  # of the steps, not the sequences

    return EM(expect, priors, settings.iterations, settings.tolerance, case)


def _without_rounding(found: Tally, seen: Tally) -> Tally:
    """Where EM guessed nothing, its expected counts are those that were seen."""
    counts = {
        key: np.where(np.isclose(found.counts[key], counted, 1e-10, 0), counted, found.counts[key])
        for key, counted in seen.counts.items()
    }
    return found._replace(counts=found.counts | counts)


def _check_reliable(model: Model, name: str, old: Counts, new: Counts, seen: Tally) -> None:
    if found := unreliable(old, new, _joined(model, name, seen.counts)):
        row, reason = found
        label = model.count_labels(name)[row]
        raise DataError(
            f"the table of {quote(name)}{f' given {label}' if label else ''} {reason}. Its counts "
            "cannot say what the old and new rows would give together: fit them all at once"
        )


def _start(
    given: Structure,
    earlier: Mapping[str, Counts],
    seen: Tally,
    case: float,
    rng: np.random.Generator,
) -> Model:
    """The rows that could be counted; where there were none, the table given or a random one.

    That weighs as much as one `case`, so that it does not swamp what a few say of a rare state.
    """
    model, counts = given.model, {}
    for name, old in earlier.items():
        node = model.nodes[name]
        parts = node.kind.parts
        free = by_part(possible(given, name), parts)
        for index, (part, cases) in enumerate(zip(parts, by_part(old.cases, parts), strict=True)):
            random = rng.dirichlet(np.ones(len(node.states)), len(part.values)) * free[index]
            guess = random if name in given.bare else (1 - _NOISE) * part.values + _NOISE * random
            counts[name, index] = guess + (cases + seen.counts.get((name, index), 0)) / case
    return normalised(model, counts)
