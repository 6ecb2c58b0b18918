"""The questions about decisions: best policies, expected utilities and value of information."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from bnet.errors import QueryError, TooLarge
from bnet.inference import checks
from bnet.inference.backend import Backend, Impossible
from bnet.inference.cells.backend import CellsBackend
from bnet.inference.decisions.induction import TIE
from bnet.inference.decisions.relevance import Situation, Stage, linked_payoffs
from bnet.inference.decisions.strategy import Strategy
from bnet.inference.decisions.tables import ByTables
from bnet.inference.engine import NetworkEngine
from bnet.inference.evidence import first_quantity, representatives
from bnet.inference.gaussian.backend import GaussianBackend
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.progress import progress
from bnet.support.text import quote

if TYPE_CHECKING:
    from bnet.inference.decisions.cells import ByCells
    from bnet.inference.decisions.sampling import BySampling

Result = TypeVar("Result")


class Solver:
    """Answers questions about decisions, given the engine in which each is made at random."""

    def __init__(self, engine: NetworkEngine) -> None:
        self.model, self._engine = engine.model, engine
        self._by_tables: dict[bool, ByTables] = {}  # in floats, and in fractions

    @cached_property
    def _gaussian(self) -> GaussianBackend | None:
        suits = GaussianBackend.suits(self.model)
        return GaussianBackend(self.model, self._engine.budget) if suits else None

    @contextmanager
    def _solving(
        self,
        stages: Sequence[Stage],
        payoffs: Collection[int],
        evidence: Evidence,
        exact: bool = False,
        candidates: Sequence[int] = (),
    ) -> Iterator[ByTables | ByCells]:
        """Check the question, and give the first solver that takes it.

        If that proves the evidence impossible, the error names the findings in conflict.
        """
        model = self.model
        utilities = [model.utilities[index] for index in payoffs]
        involved = [model.copies[name][0] for utility in utilities for name in utility.sources]
        involved += [*(parent for stage in stages for parent in stage.parents), *candidates]
        checks.check_question(involved, evidence, utilities)
        # Sampling has no `log_joint`, so this finds the tables even where it is asked for.
        tables = self._engine.own_tables(involved, evidence, exact, Backend.log_joint)
        if tables and exact not in self._by_tables:
            self._by_tables[exact] = ByTables(model, tables, exact)
        try:
            if tables:
                yield self._by_tables[exact]
                return
            # Tables start sooner without these.
            from bnet.inference.decisions.cells import ByCells
            from bnet.inference.decisions.gaussian import ByGaussian

            linear = self._gaussian and ByGaussian.of(
                self._gaussian.questions, stages, payoffs, candidates, evidence
            )
            method = "cells" if first_quantity(model, involved, evidence) else "tables"
            yield linear or ByCells(self._engine.budget, method)
        except Impossible:
            raise self._engine.impossible(evidence) from None
        except TooLarge as error:
            if not (candidates or _knows_chance(stages)):
                raise
            raise TooLarge(
                f"{str(error).removesuffix('.')}. Sampling gives no value of information, and no "
                "policy for a decision that knows something."
            ) from None

    def _solve(
        self,
        stages: Sequence[Stage],
        payoffs: Collection[int],
        evidence: Evidence,
        exact: bool,
        ask: Callable[[ByTables | ByCells | BySampling], Result],
    ) -> tuple[Result, str]:
        """Return what `ask` makes of a solver, which may be one that samples, and its method."""
        budget = self._engine.budget
        with self._solving(stages, payoffs, evidence, exact) as solver:
            may_sample = budget.method == "sampling" or solver.method == CellsBackend.name
            if exact or not may_sample or _knows_chance(stages):
                return ask(solver), solver.method
            from bnet.inference.decisions.sampling import solver_for
            from bnet.inference.fallback import cells_or_sampling

            cells, sampling = CellsBackend(self.model, budget), self._engine.backends.sampling
            if budget.method == "sampling":
                return ask(solver_for(sampling)), sampling.name
            by, found = cells_or_sampling(cells, sampling, evidence, lambda b: ask(solver_for(b)))
            return found, by.name

    def strategy(self, evidence: Evidence, exact: bool = False) -> Strategy:
        """Return the best policy for each open decision, and the expected payoffs under them."""
        situation = Situation(evidence)
        stages = situation.stages(situation.knowledge())
        payoffs = range(len(self.model.utilities))
        found, _ = self._solve(
            stages, payoffs, evidence, exact, lambda solver: solver.strategy(stages, evidence)
        )
        checks.finite(found.payoffs)
        return found

    def expected_utility(
        self, decision: str, evidence: Evidence, exact: bool = False, in_total: bool = False
    ) -> tuple[Array, Array | None, str]:
        """Return each option's expected utility, were it chosen now, any error, and the method.

        Only `in_total` does it count the payoffs that are the same for every option.
        """
        (own,), situation = self.model.copies[decision], self._before(decision, evidence)
        others = {
            name: list(dict.fromkeys([own, *known]))
            for name, known in situation.knowledge().items()
            if name != decision
        }
        first, *rest = situation.stages({decision: [], **others})
        every = frozenset(range(len(self.model.utilities)))
        payoffs = every if in_total else linked_payoffs(own, [first, *rest])
        stages = [first, *(stage for stage in rest if stage.payoffs & payoffs)]
        (values, errors), method = self._solve(
            stages, payoffs, evidence, exact, lambda by: by.by_option(stages, payoffs, evidence)
        )
        return checks.finite(values), errors, method

    def _before(self, decision: str, evidence: Evidence) -> Situation:
        """Return the situation in which a decision is weighed, so it must still be open."""
        if (own := self.model.copies[decision][0]) in evidence.forced:
            raise QueryError(
                f"the evidence makes the decision, as {evidence.describe_forced(own)}: "
                "leave it out, to weigh its options"
            )
        return Situation(evidence)

    def observable(self, decision: str, variables: Iterable[int], evidence: Evidence) -> list[int]:
        """Return the variables that neither this decision nor a later one can affect."""
        situation = self._before(decision, evidence)
        late = situation.graph.descendants(situation.open[situation.open.index(decision) :])
        late.update(dict.fromkeys(self.model.decisions))
        return [variable for variable in variables if self.model.node_of[variable].name not in late]

    def value_of_information(
        self, decision: str, candidates: Sequence[int], evidence: Evidence
    ) -> tuple[dict[int, float], float | None, list[str]]:
        """Return what observing each candidate first would gain, any error, and the methods."""
        model, situation = self.model, self._before(decision, evidence)
        if too_late := set(candidates).difference(self.observable(decision, candidates, evidence)):
            late = next(iter(too_late))
            raise QueryError(
                f"{quote(model.variables[late])} cannot be observed before {quote(decision)}: "
                "it is a decision, or depends on one that is not made by then"
            )
        alike = representatives(evidence, candidates)
        asked, knowledge = list(dict.fromkeys(alike.values())), situation.knowledge()
        stages, place = situation.stages(knowledge), situation.open.index(decision)
        own, alone = stages[place], situation.open == [decision] and not knowledge[decision]
        if model.independent_decisions or alone:  # then one pass serves all the candidates
            with self._solving([own], own.payoffs, evidence, candidates=asked) as solver:
                gains, error = solver.value_of_information(own, asked, evidence)
            used = [solver.method]
        else:
            gains, error, used = self._information_values_in_turn(situation, place, asked)
        found = dict(zip(asked, checks.finite(gains), strict=True))
        return {candidate: found[alike[candidate]] for candidate in candidates}, error, used

    def _information_values_in_turn(
        self, situation: Situation, place: int, candidates: Sequence[int]
    ) -> tuple[list[float], float | None, list[str]]:
        """Solve again for each candidate, which the decisions from `place` on then also know."""
        evidence, knowledge = situation.evidence, situation.knowledge()
        plain, payoffs = tuple(situation.stages(knowledge)), range(len(self.model.utilities))

        @cache
        def total(stages: tuple[Stage, ...]) -> tuple[float, float, float | None]:
            with self._solving(stages, payoffs, evidence) as solver:
                used.append(solver.method)
                return solver.total(stages, payoffs, evidence)

        used: list[str] = []
        before, size, error = total(plain)
        gains, errors = [], [0.0]
        with progress("Solving", len(candidates)) as advance:
            for candidate in candidates:
                more = {
                    name: list(dict.fromkeys([*known, candidate] if index >= place else known))
                    for index, (name, known) in enumerate(knowledge.items())
                }
                after, _, other = total(tuple(situation.stages(more)))
                gains.append(after - before if after - before > TIE * size else 0.0)
                errors.append((error or 0) + (other or 0))
                advance(1)
        return gains, max(errors) or None, used


def _knows_chance(stages: Sequence[Stage]) -> bool:
    """Whether any decision goes by a chance node, and not only by the other decisions."""
    return not {p for stage in stages for p in stage.parents} <= {s.decision for s in stages}
