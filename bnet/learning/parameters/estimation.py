"""Fitted nodes from batches of cases: by counting or, if anything is unobserved, by EM."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from bnet.errors import BnetWarning, DataError, ImpossibleEvidence, QueryError
from bnet.learning.parameters.batches import Batch, Partitions
from bnet.learning.parameters.effective_size import observed_shares
from bnet.learning.parameters.em import EM, EMSettings, Outcome, maximise
from bnet.learning.parameters.merging import as_prior, find_unreliable_row, merged
from bnet.learning.parameters.pools import NO_POOLS, Pools
from bnet.learning.parameters.pseudocounts import possible_entries
from bnet.learning.parameters.starts import from_complete_rows
from bnet.learning.parameters.statistics import EStep, Statistics, total
from bnet.model.kinds.base import Kind
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model
from bnet.model.training.counts import Counts
from bnet.model.training.report import FitReport
from bnet.model.training.scatter import Scatter
from bnet.network import Network
from bnet.spec.structure import Structure, with_nodes
from bnet.support.arrays import Array
from bnet.support.text import quote

_RANDOM_SHARE = 0.05  # of a typed table that EM starts from, to break ties between states
_RANDOM_SLOPE = 0.05  # added to a logistic's start, as slopes of 0 on a hidden parent would stay 0
_UNREACHED = 1e-9  # a table row with less than this share of one case was not reached by the data
_ROUNDING = 1e-10  # an expected count this close to the observed one differs by rounding alone


class FitResult(NamedTuple):
    """The outcome of fitting, before it is made into a network that can be saved."""

    given: Structure
    model: Model  # the nodes alone, with the fitted ones in place, to compute with
    counts: dict[str, Counts]  # for each node that was fitted
    statistics: Statistics  # of the new rows, as observed or as expected
    log_likelihoods: list[float]  # at each iteration of EM
    converged: bool

    def network(
        self, columns: list[str], hidden: list[str], skipped: dict[str, str], blanks: dict[str, int]
    ) -> Network:
        """Return the network, with these fields in its report. Warn if EM did not converge."""
        model, rows, weight = self.given.model, self.statistics.rows, self.statistics.weight
        unreached = []
        for name, counts in self.counts.items():
            if len(empty := np.flatnonzero(counts.cases.sum(axis=1) < _UNREACHED * weight / rows)):
                labels = model.count_labels(name)
                unreached += [(name, labels[row]) for row in empty]
        report = FitReport(
            rows=rows,
            columns=columns,
            hidden=hidden,
            fixed=[n for n in model.nodes if n not in self.counts and n not in model.decisions],
            log_likelihoods=self.log_likelihoods,
            converged=self.converged,
            unreached=unreached,
            skipped=skipped,
            cases=None if weight == rows else weight,
            blanks=blanks,
        )
        if not self.converged:
            message = f"EM did not converge in {report.iterations} iterations: raise max_iterations"
            warnings.warn(message, BnetWarning, stacklevel=4)
        fitted = {name: self.model.nodes[name] for name in self.counts}
        return Network(with_nodes(self.given, fitted, self.counts), self.given.budget, report)


def fit_batches(
    given: Structure,
    batches: Partitions,
    observed: Statistics,
    earlier: Mapping[str, Counts],
    settings: EMSettings,
    pools: Pools = NO_POOLS,
) -> FitResult:
    """Fit the nodes that have `earlier` counts, which hold their priors and any old cases.

    `observed` has the statistics of the batches' rows that could simply be counted.
    """
    if not observed.rows:
        raise QueryError("there are no rows to fit to")
    earlier = {name: old.with_prior_after(observed.by_node[name]) for name, old in earlier.items()}
    outcome, shares = Outcome(given.model, observed, [], True), dict[str, Array]()
    if observed.incomplete:
        outcome, shares = _run_em(given, batches, observed, earlier, settings, pools)
    (last, found, history, converged), counts, kinds = outcome, {}, dict[str, Kind]()
    for name, old in earlier.items():
        if isinstance(kind := last.nodes[name].kind, Logistic):
            counts[name] = kind.to_counts(as_prior(old) + found.by_node[name], shares[name])
        else:
            counts[name] = new = merged(old, found.by_node[name], shares.get(name))
            cases, prior = (
                (Scatter.from_counts(new), 0) if new.regression else (new.cases, new.prior)
            )
            kind = given.model.nodes[name].kind.estimate_from(cases, prior, exact=True)
        kinds[name] = kind
        if unreliable := find_unreliable_row(old, counts[name], observed.by_node[name]):
            row, reason = unreliable
            label = given.model.count_labels(name)[row]
            raise DataError(
                f"the table of {quote(name)}{f' given {label}' if label else ''} {reason}. Its "
                "counts cannot say what the old and new rows would give together: fit them all at "
                "once"
            )
    model = Model(given.model.nodes).with_kinds(kinds)
    return FitResult(given, model, counts, found, history, converged)


def _run_em(
    given: Structure,
    batches: Partitions,
    observed: Statistics,
    earlier: Mapping[str, Counts],
    settings: EMSettings,
    pools: Pools,
) -> tuple[Outcome, dict[str, Array]]:
    """Return the outcome, and the share of each table row that is as good as seen."""
    priors = {name: as_prior(old) for name, old in earlier.items()}
    # A regression that every row shows in full needs no EM, and is a known law to the others.
    settled = [n for n, old in earlier.items() if old.regression and n not in observed.incomplete]
    model = maximise(given.model, observed.by_node, {name: priors.pop(name) for name in settled})
    earlier = {name: earlier[name] for name in priors}
    distinct = batches.transform(Batch.deduplicated)
    case_weight = min(1.0, *batches.collect(Batch.least_weight))

    def new_em() -> EM:
        step = EStep(pools.members(earlier), given.budget)
        expect = partial(_expect, step, distinct, observed, pools)
        return EM(expect, priors, settings, case_weight)

    em, start = new_em(), _starting_model(given, earlier, observed, case_weight, settings.rng)
    start = start.with_kinds({name: model.nodes[name].kind for name in settled})
    try:
        last, found, history, converged = em.run(start)
    except ImpossibleEvidence as error:
        advice = "A typed 0 stays unless a row shows its node and all its parents: raise it."
        raise ImpossibleEvidence(f"{error} {advice}", error.findings) from None
    if model.quantities and converged and not any(old.regression for old in earlier.values()):
        # Run again, on cells that suit the tables that were found.
        em = new_em()
        last, found, more, converged = em.run(last)
        history += more
    found = _without_rounding(found, observed)
    if converged and settings.intervals:
        shares = observed_shares(em, last, observed)
    else:  # trust only the table rows in which nothing was guessed
        shares = {}
        for name in priors:
            both = [model.nodes[name].kind.counts_in(s.by_node[name]) for s in (found, observed)]
            shares[name] = np.all(both[0] == both[1], axis=1)
    found = found._replace(by_node=observed.by_node | found.by_node)
    return Outcome(last, found, history, converged), shares


def _expect(
    step: EStep, batches: Partitions, observed: Statistics, pools: Pools, model: Model
) -> Statistics:
    """Do the E step over all the batches."""
    expect = partial(step.afresh if batches.is_dask else step, model=pools.tied(model))
    found = pools.added(total(batches.collect(expect)))
    # Report the frame's own rows, which the batches may have joined as duplicates or as sequences.
    return found._replace(weight=observed.weight, rows=observed.rows)


def _without_rounding(expected: Statistics, observed: Statistics) -> Statistics:
    """Restore the observed counts wherever the expected ones differ from them only by rounding."""
    by_node = dict(expected.by_node)
    for name, found in by_node.items():
        if not isinstance(counted := observed.by_node[name], Scatter):
            by_node[name] = np.where(np.isclose(found, counted, _ROUNDING, 0), counted, found)
    return expected._replace(by_node=by_node)


def _starting_model(
    given: Structure,
    earlier: Mapping[str, Counts],
    observed: Statistics,
    case_weight: float,
    rng: np.random.Generator,
) -> Model:
    """Return where EM starts: the cases that could be counted, plus a guess for each table row.

    The guess is the typed row with some noise, or a random row if none was typed. It weighs as
    much as one case, so that it does not swamp what a few cases say of a rare state. A
    normal starts from its numbers or, if it is bare, from the complete rows.
    """
    kinds: dict[str, Kind] = {}
    for name, old in earlier.items():
        kind, counted = given.model.nodes[name].kind, observed.by_node[name]
        if isinstance(kind, Regression):
            kinds[name] = from_complete_rows(kind, counted) if name in given.bare else kind
            continue
        if isinstance(kind, Logistic):
            start = kind.parameters + rng.normal(0, _RANDOM_SLOPE, kind.parameters.shape)
            kinds[name] = Logistic.of(kind.design, start)
            continue
        typed = kind.parameters
        random = rng.dirichlet(np.ones(typed.shape[1]), len(typed))
        guess = np.where(possible_entries(given, name), random, 0)
        if name not in given.bare:
            guess = (1 - _RANDOM_SHARE) * typed + _RANDOM_SHARE * guess
        start = guess + (old.cases + counted) / case_weight
        kinds[name] = kind.estimate_from(start, kind.no_statistics)
    return Model(given.model.nodes).with_kinds(kinds)
