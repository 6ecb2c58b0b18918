"""The engine, through which every question on a network passes.

For each task it checks the question, hands it to the backends as `selection.py` says, and checks
the answer. `backend.py` says what each task returns.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext, suppress
from fractions import Fraction
from functools import reduce
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

import numpy as np

from bnet.errors import ImpossibleEvidence, QueryError, TooLarge
from bnet.inference import cells, checks, summaries
from bnet.inference.backend import Backend, Expectation, Figure, Impossible, Task
from bnet.inference.budget import Budget
from bnet.inference.cases import Cases
from bnet.inference.conflict import minimal_conflict
from bnet.inference.evidence import first_quantity, log_bin_widths, representatives
from bnet.inference.impact import Impact
from bnet.inference.plan import Plan
from bnet.inference.sampling import weighting
from bnet.inference.selection import Backends, Provenance
from bnet.inference.tables.elimination import Elimination, split
from bnet.inference.temporal.filtering import by_queries
from bnet.inference.temporal.findings import FindingColumns
from bnet.inference.temporal.sequences import Sequences
from bnet.inference.temporal.stepwise import ImpossibleSequence, follow, quickest
from bnet.model.accuracy import RAREST
from bnet.model.copies import check_listed
from bnet.model.decisions import information_sets
from bnet.model.domains.histogram import Histogram, Summarized, Summary
from bnet.model.draws import Drawn
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.tables import Table
from bnet.support.arrays import Array, Generator
from bnet.support.caching import cached_property
from bnet.support.text import quote

if TYPE_CHECKING:
    from bnet.inference.sampling.drivers import Driver

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class NetworkEngine:
    """Answers the questions on one network. Threads may share it.

    It treats a decision as a node whose option falls at random. `DiagramEngine` wraps it, so that
    decisions follow their best policies instead.
    """

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        self.backends = Backends(model, budget)
        self.only_tables = self.backends.only_tables  # if so, a caller needs no `Provenance`
        self._tabulated: dict[bool, Model] = {}

    def ask(
        self,
        task: Callable[[Backend, Evidence, *Arguments], Result],
        involved: Sequence[int],
        evidence: Evidence,
        *arguments: *Arguments,
    ) -> Result:
        """Check a question on the `involved` variables, and have the right backend do the task."""
        checks.check_question(involved, evidence, separately=task.__name__ == "marginals")
        try:
            answer: Result = self.backends.answer(task, involved, evidence, arguments)
        except Impossible:
            raise self.impossible(evidence) from None
        return answer

    def following(
        self, variables: Collection[int], evidence: Evidence
    ) -> tuple[NetworkEngine, Evidence]:
        """Return an engine in which the variables wait for no decision, and the evidence for it."""
        return self, evidence

    def method(
        self,
        variables: Collection[int],
        evidence: Evidence,
        task: Task = Backend.marginals,
        cases: Cases | None = None,
    ) -> str:
        """Return the method that is tried first for a task. `Provenance` says which answered."""
        return self.backends.pick(task, variables, evidence, cases).name

    def accuracy(
        self, variables: Collection[int], evidence: Evidence, task: Task = Backend.marginals
    ) -> float | None:
        """Return the accuracy of a task's answer about these variables, or None if it is exact."""
        return self.backends.pick(task, variables, evidence).accuracy

    def own_tables(
        self,
        variables: Collection[int],
        evidence: Evidence,
        exact: bool = False,
        task: Task = Backend.posterior,
    ) -> Elimination | None:
        """Return the elimination on the model's own tables, if that is how a task is done.

        Otherwise return None. Only those tables can be run in fractions, so an `exact` question
        either gets them or is refused.
        """
        backends = self.backends
        if exact and (name := first_quantity(self.model, variables, evidence)):
            raise QueryError(
                f"{quote(name)} involves a quantity, so the answer has no exact fraction: "
                "leave out exact, and if need be ask for more accuracy (with_limits, or "
                "--accuracy)"
            )
        is_plain = exact or backends.pick(task, variables, evidence) is backends.tables
        return backends.tables.elimination if is_plain else None

    def _in_fractions(
        self, variables: Sequence[int], evidence: Evidence, separately: bool = False
    ) -> Elimination:
        """Check a question that is to be answered in fractions, and return the tables for it."""
        checks.check_question(variables, evidence, separately=separately)
        tables = self.own_tables(variables, evidence, exact=True)
        assert tables
        return tables

    def estimate(
        self, targets: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> tuple[Array, Array | None]:
        """Return the targets' joint distribution, flat, and each entry's error if it has one."""
        if exact:
            tables = self._in_fractions(targets, evidence)
            values, errors = tables.posterior(targets, evidence.for_tables(), exact), None
        else:
            values, errors = self.ask(Backend.posterior, targets, evidence, targets)
        Provenance.note_errors(errors)
        return checks.distributions(values), errors

    def posterior(self, targets: Sequence[int], evidence: Evidence, exact: bool = False) -> Array:
        return self.estimate(targets, evidence, exact)[0]

    def marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> list[Array]:
        """Return the posterior of each variable. A variable may be listed more than once."""
        check_listed(len(variables))
        distinct = list(dict.fromkeys(variables))
        sizes = [len(self.model.node_of[variable].states) for variable in distinct]
        posteriors = split(self.flat_marginals(distinct, evidence, exact), sizes)
        found = dict(zip(distinct, posteriors, strict=True))
        return [found[variable] for variable in variables]

    def flat_marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> Array:
        """Return the posterior of each of some different variables, end to end."""
        check_listed(len(variables))
        if exact:
            tables = self._in_fractions(variables, evidence, separately=True)
            values = tables.marginals(variables, evidence.for_tables(), exact)
        else:
            values, errors = self.ask(Backend.marginals, variables, evidence, variables)
            Provenance.note_errors(errors)
        return checks.distributions(values, len(variables))

    def summarize(self, variable: int, evidence: Evidence, level: float = 0.95) -> Summarized:
        """Return a numeric variable's distribution, with a central interval of this level."""
        checks.check_question([variable], evidence)
        self._check_moment(variable, evidence, power=2)
        try:
            found = self._summarize(variable, evidence, level)
            checks.distributions(found.shape.masses)
            checks.finite(found.summary)
        except TooLarge as error:
            backend = self.backends.pick(Backend.summarize, [variable], evidence)
            if advice := backend.advice(variable):
                raise TooLarge(f"{str(error).removesuffix('.')}. {advice}") from None
            raise
        return found

    def _check_moment(self, variable: int, evidence: Evidence, power: int) -> None:
        if self._has_power_law:
            from bnet.inference.sampling.power_laws import check_moment

            check_moment(evidence, variable, power)

    @cached_property
    def _has_power_law(self) -> bool:
        return any(node.kind.law and node.kind.law.power_law for node in self.model.nodes.values())

    def _summarize(self, variable: int, evidence: Evidence, level: float) -> Summarized:
        node = self.model.node_of[variable]
        by_copy = evidence.expanded() if node.repeat else evidence
        if point := summaries.known_shape(node, variable, by_copy):
            self.posterior([variable], evidence)  # which may find the evidence impossible
            return Summarized.of(point)
        if node.name in self.model.quantities or self.budget.method == "sampling":
            return self.ask(Backend.summarize, [variable], evidence, variable, level)
        posterior = self.posterior([variable], evidence)
        return Summarized.of(summaries.histogram(node, variable, by_copy, posterior), level)

    def tail(self, task: Task, variable: int, evidence: Evidence, level: float) -> Figure:
        """Do the task `Backend.quantile` or `Backend.shortfall` for any numeric variable."""
        node = self.model.node_of[variable]
        by_copy = evidence.expanded() if node.repeat else evidence
        is_plain = not (node.name in self.model.quantities or self.accuracy([variable], evidence))
        if is_plain or summaries.known_shape(node, variable, by_copy):
            shape = self.summarize(variable, evidence).shape
            return Figure(getattr(shape, task.__name__)(level))
        if task is Backend.shortfall:
            self._check_moment(variable, evidence, power=1)
        found: Figure = self.ask(task, [variable], evidence, variable, level)
        return checks.finite(found)

    def drivers(
        self, target: int, inputs: Sequence[int], evidence: Evidence
    ) -> tuple[float, list[Driver]]:
        """Return a numeric target's mean, and what each input does to it. It always samples."""
        from bnet.inference.sampling import backend, drivers, forward  # tables start sooner without

        checks.check_question([target], evidence)
        self._check_moment(target, evidence, power=2)
        sampling, sd = self.backends.sampling, 0.0
        if self.budget.method != "sampling" and not forward.can_simulate(evidence):
            store = drivers.SampleStore(self.budget, self.sample, target)
            sampling = backend.SamplingBackend(self.model, self.budget, store)
            # The method that draws these samples also sees the rare cases that they may miss.
            sd = self.summarize(target, evidence).summary.sd * (1 - self.budget.spread)
        try:
            return drivers.drivers(sampling, evidence, target, inputs, sd)
        except Impossible:
            raise self.impossible(evidence) from None

    def covariance(self, variables: Sequence[int], evidence: Evidence) -> Array:
        """Return the covariance matrix of some different, numeric variables."""
        by_copy, node_of = evidence.expanded(), self.model.node_of
        varies = [not summaries.known_shape(node_of[v], v, by_copy) for v in variables]
        asked = list(compress(variables, varies))
        if self.backends.pick(Backend.covariance, asked, evidence) is self.backends.tables:
            raise QueryError(
                "a covariance needs linear Gaussian quantities, with numbers and discrete states "
                "as the findings, and not too many cases of their discrete parents: to estimate "
                "it, take that of some samples, as with net.sample(10_000, evidence).cov()"
            )
        own = self.ask(Backend.covariance, asked, evidence, asked)
        found = np.zeros((len(variables), len(variables)))
        found[np.ix_(varies, varies)] = checks.finite(own)
        return found

    def is_density(self, evidence: Evidence) -> bool:
        """Whether `probability` is a density, as it is with a number on a continuous law."""
        if evidence.flat_widths():
            return True
        return bool(evidence.numbers) and self.ask(Backend.is_density, (), evidence)

    def log_probability(self, evidence: Evidence, rarest: float = 0.0) -> float:
        """Return log P(evidence), which need not be relatively accurate below `rarest`."""
        found = self.ask(Backend.log_probability, (), evidence, rarest)
        return checks.logarithms(found - log_bin_widths(evidence))

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        checks.check_question((), evidence)
        tables = self.own_tables((), evidence, exact, Backend.log_probability)
        widths = evidence.flat_widths()
        if tables and (exact or not widths):  # in floats, a product of many widths could overflow
            found = tables.probability(evidence.for_tables(), exact)
            return found / math.prod([width**count for width, count in widths])
        log = self.log_probability(evidence, RAREST)
        with np.errstate(over="ignore"):
            return float(np.exp(log))

    def log_joint(self, target: int, evidence: Evidence) -> Array:
        """Return log P(state, evidence) for each state of the target."""
        checks.check_question([target, *evidence.findings], evidence.only([]))
        logs = self.ask(Backend.log_joint, [target], evidence, target)
        return checks.logarithms(np.asarray(logs - log_bin_widths(evidence)))

    def possible(self, variables: Sequence[int], evidence: Evidence) -> dict[int, Array]:
        """Return which states can occur, even if too rare for a float. In doubt, a state can."""
        node_of = self.model.node_of
        plain = [v for v in variables if self.own_tables([v], evidence, task=Backend.log_joint)]
        logs = {
            v: np.zeros(len(node_of[v].states))
            for v in variables
            if not (node_of[v].domain.is_numeric and self.accuracy([v], evidence))
        }
        with suppress(TooLarge):
            if plain:  # one elimination serves them all
                tables = self.backends.tables.elimination
                _, each = tables.log_joints((), plain, evidence.for_tables(), in_logs=True)
                logs.update(zip(plain, each, strict=True))
            for variable in logs.keys() - plain:
                logs[variable] = self.log_joint(variable, evidence)
        return {variable: own.ravel() > -np.inf for variable, own in logs.items()}

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """Return the error for evidence of probability 0, which names the findings in conflict."""
        if tables := self.own_tables((), evidence, task=Backend.log_probability):
            return tables.impossible(evidence.for_tables())

        def is_impossible(findings: Sequence[int]) -> bool:
            some = evidence.only(findings)
            backend = self.backends.pick(Backend.log_probability, (), some)
            try:
                return backend.log_probability(some, RAREST) == -math.inf
            except TooLarge:
                return False

        return evidence.impossible(minimal_conflict(evidence.findings, is_impossible))

    def _check_ranges(self, variables: Sequence[int], evidence: Evidence) -> None:
        """Refuse evidence that puts a value past its bins, which only its posterior would show."""
        if self.model.quantities and (evidence.findings or evidence.forced or evidence.counts):
            checks.check_question(variables, evidence)
            node_of = self.model.node_of
            if risky := [v for v in variables if (bins := node_of[v].bins) and bins.can_overflow]:
                self.marginals(risky, evidence)

    def most_probable(
        self, variables: Sequence[int], evidence: Evidence
    ) -> tuple[list[int], float]:
        self._check_ranges(variables, evidence)
        states, log = self.ask(Backend.most_probable, variables, evidence, variables)
        return states, checks.finite(log)

    def plan(self, targets: Sequence[int], together: bool, evidence: Evidence) -> Plan:
        """Return what `posterior` would take or, if the targets are not together, `marginals`."""
        if self.budget.method == "sampling":
            raise QueryError("sampling has no plan: use the method 'auto' (with_method, --method)")
        checks.check_given(targets, evidence)
        backend = self.backends.pick(Backend.plan, targets, evidence)
        return backend.plan(evidence, targets, together)

    def independent(self, one: set[int], other: set[int], known: set[int]) -> bool:
        """Whether the graph alone makes two sets independent: d-separation (Pearl, 1988)."""
        model, copies = self.model, self.model.copies
        informed = {
            copies[decision][0]: [copies[name][0] for name in names]
            for decision, names in information_sets(model.decisions).items()
        }
        # That a truncated value lies within its limits is evidence too.
        truncated = {v for name, node in model.nodes.items() if node.limits for v in copies[name]}
        graph = model.variable_graph.with_parents(informed)
        return graph.d_connected(one - known, known, truncated).isdisjoint(other - known)

    def score(self, target: int | None, cases: Cases, evidence: Evidence) -> Array:
        """Return each row's posterior (NaN if impossible). With no target, its log-probability."""
        involved = [*cases.codes] if target is None else [*cases.codes, target]
        checks.check_question(involved, evidence, measured=cases.measured())
        backend = self.backends.pick(Backend.score, involved, evidence, cases)
        found = backend.score(evidence, target, cases)
        if target is None:
            # A state that is given has no probability, though its even table lent it one.
            columns = [self.model.node_of[variable] for variable in cases.codes]
            given = [len(n.states) for n in columns if n.name in self.model.given and not n.bins]
            return checks.logarithms(found + math.log(math.prod(given)) - log_bin_widths(evidence))
        return checks.rows_of_distributions(found)

    def summaries(
        self, target: int, cases: Cases, evidence: Evidence, level: float = 0.95
    ) -> Array:
        """Return the figures of a numeric target's `Summary` for each row (NaN if impossible)."""
        node, by_copy = self.model.node_of[target], evidence.expanded()
        point = summaries.known_shape(node, target, by_copy)
        if node.name in self.model.quantities and not point:
            involved = [*cases.codes, target]
            checks.check_question(involved, evidence, measured=cases.measured())
            backend = self.backends.pick(Backend.summaries, involved, evidence, cases)
            found = backend.summaries(evidence, target, cases, level)
            checks.finite(found[~np.isnan(found).all(axis=1)])
            return found
        posteriors, which = np.unique(
            self.score(target, cases, evidence), axis=0, return_inverse=True
        )
        found = np.full((len(posteriors), len(Summary._fields)), np.nan)
        for row in np.flatnonzero(~np.isnan(posteriors[:, 0])):
            shape = point or summaries.histogram(node, target, by_copy, posteriors[row])
            found[row] = shape.summary(level)
        return found[which.ravel()]

    def means(self, variables: Sequence[int], cases: Cases) -> list[Array]:
        """Return each numeric column's mean in the rows where it is blank. They are possible."""
        nothing, found = Evidence(self.model), dict[int, Array]()
        checks.check_question(cases.codes, nothing, measured=cases.measured())
        backend = self.backends.pick(Backend.means, cases.codes, nothing, cases)
        if backend is not self.backends.tables:
            laws = [v for v in variables if self.model.node_of[v].kind.law]
            together = backend.means(nothing, laws, cases) if laws else []
            found = dict(zip(laws, map(checks.finite, together), strict=True))
        return [
            found[v] if v in found else self.summaries(v, cases.lacking(v), nothing)[:, 0]
            for v in variables
        ]

    def expectation(self, cases: Cases) -> Expectation:
        """Return the E step of EM, for models that differ only in their parameters."""
        self.model.check_settled()
        everything, nothing = range(len(self.model.variables)), Evidence(self.model)
        checks.check_given(cases.codes, nothing, known=list(cases.measured()))
        backend = self.backends.pick(Backend.expectation, everything, nothing, cases)
        return backend.expectation(cases)

    def impute(self, cases: Cases, rng: Generator) -> dict[int, Drawn]:
        """Return at least the columns that have blanks, with those drawn. The rows are possible."""
        checks.check_question(cases.codes, nothing := Evidence(self.model), (), cases.measured())
        backend = self.backends.pick(Backend.impute, cases.codes, nothing, cases)
        return backend.impute(nothing, cases, rng)

    def sample(self, count: int, evidence: Evidence, rng: Generator) -> dict[int, Drawn]:
        """Return every variable in so many cases, with numbers for each that `has_numbers`."""
        everything = range(len(self.model.variables))
        check_listed(len(everything))
        self._check_ranges(everything, evidence)
        drawn = self.ask(Backend.sample, everything, evidence, count, rng)
        by_copy = evidence.expanded()
        for name, node in self.model.nodes.items():
            for variable in self.model.copies[name] if node.has_numbers else ():
                drawn[variable] = summaries.with_numbers(variable, by_copy, drawn[variable], rng)
        return drawn

    def likelihood_weighting(
        self, target: int, evidence: Evidence, count: int, rng: Generator
    ) -> weighting.WeightedPosterior:
        draws = self.ask(Backend.weighted_draws, [target], evidence, target)
        found = weighting.estimate(draws, target, evidence, count, self.budget, rng)
        checks.distributions(found.probabilities)
        return found

    def table(self, variable: int) -> Table:
        """Return a variable's table. For a law, it is worked out over the bins."""
        node = self.model.node_of[variable]
        if node.doubts or node.kind.law:  # a plain table is shown whatever its parents are
            checks.check_question([variable], Evidence(self.model))
        if not node.kind.law:
            return node.table
        return cells.tabulate.table_of(self.model, node, self.budget)

    def tabulated(self, lenient: bool = False) -> Model:
        """Return the model with a table for each law or, if `lenient`, each that can have one."""
        if not (self.model.quantities or self.model.doubts):
            return self.model
        if lenient not in self._tabulated:
            self._tabulated[lenient] = cells.tabulate.tabulated(self.model, self.budget, lenient)
        return self._tabulated[lenient]

    def programs(self, likely: Sequence[Evidence] = ()) -> list[dict[str, Any]]:
        """Return what the offline page answers from, with any cells suited to `likely` evidence.

        A linear Gaussian network has an exact program first. That takes no intervals, so it has
        cells as well if they can be made.
        """
        from bnet.inference.gaussian.page_program import program as gaussian_program

        everything = range(len(self.model.variables))
        checks.check_question(everything, Evidence(self.model), self.model.utilities)
        found = [exact] if (exact := gaussian_program(self.model, self.budget)) else []
        with suppress(TooLarge) if exact else nullcontext():
            found.append(cells.page_program.program(self.model, self.budget, likely))
        return found

    def gradient(self, target: int, state: int, evidence: Evidence) -> dict[Table, Array]:
        """Return the derivative of P(target = state | evidence) by each entry of each factor."""
        found = self.ask(Backend.gradient, [target], evidence, target, state)
        checks.finite(np.concatenate([[], *found.values()], None))
        return found

    def mutual_information(
        self, target: int, candidates: Sequence[int], evidence: Evidence
    ) -> tuple[dict[int, float], list[str]]:
        """Return the bits that observing each candidate tells of the target, and the methods."""
        task, alike = Backend.mutual_information, representatives(evidence, candidates, [target])
        groups, found = dict[str, list[int]](), dict[int, float]()
        for each in dict.fromkeys(alike.values()):
            groups.setdefault(self.method([target, each], evidence, task), []).append(each)
        groups = groups or {self.method([target], evidence, task): []}
        for group in groups.values():
            found |= self.ask(task, [target, *group], evidence, target, group)
        checks.finite(list(found.values()))
        return {candidate: found[alike[candidate]] for candidate in candidates}, list(groups)

    def track(self, targets: Sequence[int], evidence: Evidence, filtered: bool) -> Array:
        """Return a posterior for each step, given all findings or, if `filtered`, those so far."""
        checks.check_question(targets, evidence)
        evidence, name = evidence.expanded(), self.model.node_of[targets[0]].name
        timed = {node.name for node in self.model.repeated if node.repeat == len(targets)}
        findings = FindingColumns(Sequences(np.array([0, len(targets)])), evidence, timed)

        def unrolled() -> Array:
            if filtered:
                return by_queries(self.posterior, targets, evidence)
            return np.array(self.marginals(targets, evidence))

        try:
            return quickest(
                lambda: follow(findings, evidence, self.budget, [name], name),
                lambda stepwise: stepwise.posteriors(filtered),
                unrolled,
                len(targets) if filtered else 1,
            )
        except ImpossibleSequence:
            raise self.impossible(evidence) from None

    def trace(
        self, target: int, base: Evidence, stages: Sequence[Evidence], summarise: bool
    ) -> tuple[Array, list[Summary | None]]:
        """Return the posterior before the first stage and after each, and perhaps its summary."""
        node, base = self.model.node_of[target], base.expanded()
        involved = [target, *(v for stage in stages for v in stage.findings)]
        rows, figures = self.ask(Backend.trace, involved, base, target, stages, summarise)
        own = base.only([target])  # the findings so far on the target itself
        for index, stage in enumerate([base.only([]), *stages]):
            if np.isnan(rows[index]).any():
                raise self.impossible(reduce(Evidence.merged, stages[:index], base))
            if target in stage.findings:
                own = own.merged(stage.only([target]))
            if summarise and target in own.numbers:
                figures[index] = Histogram.point(own.numbers[target]).summary()
            elif summarise and figures[index] is None:
                figures[index] = summaries.histogram(node, target, own, rows[index]).summary()
        checks.finite([summary for summary in figures if summary])
        return checks.rows_of_distributions(rows), figures

    def impact(self, target: int, evidence: Evidence) -> Impact:
        """Return what each finding does to the target, alone and when it is left out."""
        involved = [target, *evidence.findings]
        checks.check_question(involved, evidence.only([]))  # since each finding is also left out
        evidence = evidence.expanded()
        found = self.ask(Backend.impact, [target], evidence, target)
        widths = np.exp([log_bin_widths(evidence.only([each])) for each in evidence.findings])
        return Impact(
            checks.distributions(found.prior),
            checks.rows_of_distributions(found.alone),
            checks.rows_of_distributions(found.without),
            checks.finite(found.beforehand / widths),
            checks.finite(found.given_others / widths),
        )
