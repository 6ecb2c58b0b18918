"""The blocks of a question: the groups of quantities that are linked by unknown numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bnet.inference.cases import BLANK, Cases
from bnet.inference.gaussian.laws import GaussianLaw, Laws
from bnet.model.evidence.findings import Evidence
from bnet.model.ordering import reachable
from bnet.model.tables import every_combination
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

Variables = frozenset[int]


class NotGaussian(Exception):
    """The question is not one that this method can answer."""


class Pattern(NamedTuple):
    """Which variables are known in a question, and how. That is all that its blocks depend on."""

    known: Variables  # those with a number in every row, or a state if they are discrete
    findings: Variables  # those with any finding in any row
    binned: Variables  # those with a finding that is not a number, in any row
    forced: Variables

    @staticmethod
    def of(evidence: Evidence, cases: Cases | None = None) -> Pattern:
        node_of, forced = evidence.model.node_of, evidence.forced
        known = {*evidence.numbers, *evidence.settings}

        def is_number(variable: int) -> bool:
            node = node_of[variable]
            return bool(node.bins) and node.name in evidence.model.quantities

        known.update([v for v in (*evidence.observed, *forced) if not is_number(v)])
        binned = {*(evidence.observed.keys() - evidence.numbers.keys()), *evidence.weights}
        findings = {*evidence.observed, *binned, *evidence.intervals}
        binned.update(evidence.intervals)
        for variable, codes in cases.codes.items() if cases else ():
            filled = np.count_nonzero(codes != BLANK)
            numbers = cases.numbers.get(variable) if cases else None
            measured = 0 if numbers is None else np.count_nonzero(~np.isnan(numbers))
            if filled:
                findings.add(variable)
            if filled > measured:
                binned.add(variable)
            if 0 < len(codes) == (measured if is_number(variable) else filled):
                known.add(variable)
        return Pattern(*map(frozenset, (known, findings, binned, forced)))


class Family(NamedTuple):
    """A variable's law, with the parents that it reads."""

    law: GaussianLaw
    discrete: list[int]
    numeric: list[int]


@dataclass(eq=False)
class Block:
    """Some equations that share unknown numbers."""

    variables: list[int] = field(default_factory=list)  # whose equations they are
    free: tuple[int, ...] = ()


class Blocks:
    """The blocks that bear on some variables and findings. It may raise `NotGaussian`."""

    def __init__(self, laws: Laws, asked: Iterable[int], pattern: Pattern) -> None:
        self.model, self.pattern, self._laws = laws.model, pattern, laws
        self.families: dict[int, Family] = {}
        self.asked = list(asked)
        # Only a variable that is asked, is a finding, or is an ancestor of one can matter.
        self.relevant = reachable([*self.asked, *pattern.findings], self._sources)
        if not self.families:
            raise NotGaussian
        self.block_of = self._join()
        self.all = list(dict.fromkeys(self.block_of.values()))
        for block in self.all:
            parents = {p for v in block.variables for p in self.families[v].discrete}
            block.free = tuple(sorted(parents - pattern.known))
            self._check(block)

    def _sources(self, variable: int) -> Sequence[int]:
        """Return the parents that a variable reads, and note its family if it has a law."""
        model, pattern = self.model, self.pattern
        node, parents = model.node_of[variable], model.parents[variable]
        if node.name not in model.involving_quantities:
            return ()
        if variable in pattern.forced:
            if variable not in pattern.known:  # `do` with a bin makes it uniform
                raise NotGaussian
            return ()
        if not node.kind.law and node.name not in model.quantities:
            return parents
        if not (law := self._laws[variable]):
            raise NotGaussian
        discrete, numeric = ([parents[i] for i in each] for each in law.line[:2])
        self.families[variable] = Family(law, discrete, numeric)
        return discrete + numeric

    def _join(self) -> dict[int, Block]:
        """Return each equation's block."""
        families, known, links = self.families, self.pattern.known, dict[int, list[int]]()
        for variable, family in families.items():
            for parent in family.numeric:
                if parent not in known:
                    links.setdefault(variable, []).append(parent)
                    links.setdefault(parent, []).append(variable)
        found: dict[int, Block] = {}
        for variable in families:
            if variable not in found:
                block = Block(list(reachable([variable], lambda v: links.get(v, ()))))
                found |= dict.fromkeys(block.variables, block)
        return found

    def _check(self, block: Block) -> None:
        """Raise unless a table over a block's cases can stand for it."""
        model, findings = self.model, self.pattern.findings
        if any(model.node_of[parent].name in model.involving_quantities for parent in block.free):
            raise NotGaussian
        if not block.free:
            return
        # An observed value may have a density in one case, and a probability in another.
        laws = {v: self.families[v].law for v in block.variables}
        values = {
            v: law.line.parameters
            for v, law in laws.items()
            if not (law.thresholds or law.line.parameters[0, 1])
        }
        if not findings.isdisjoint(values) and not all(p[:, 2:].all() for p in values.values()):
            raise NotGaussian

    def sizes(self, free: Sequence[int]) -> tuple[int, ...]:
        return tuple([len(self.model.node_of[parent].states) for parent in free])

    def states_by_case(self, free: Sequence[int]) -> dict[int, Array]:
        """Return the state of each of some free parents in each case, the last varying fastest."""
        return dict(zip(free, every_combination(self.sizes(free)), strict=True))

    @cached_property
    def most_cases(self) -> int:
        return max([math.prod(self.sizes(block.free)) for block in self.all])

    @cached_property
    def entries(self) -> int:
        """How many equations there are in all the cases of one row."""
        return sum([math.prod(self.sizes(block.free)) * len(block.variables) for block in self.all])

    @cached_property
    def readers(self) -> list[int]:
        """The variables with an equation whose states matter."""
        return list(dict.fromkeys([*self.active, *self._read_by(self.asked)]))

    @cached_property
    def active(self) -> list[int]:
        """The readers whose states have a finding, or bear on one."""
        pattern = self.pattern
        return self._read_by(pattern.binned | (pattern.findings - self.families.keys()))

    @cached_property
    def needs_tables(self) -> bool:
        """Whether anything matters but equations, and the numbers that `do` gives them."""
        settings = self.pattern.forced.difference(self.asked, self.pattern.findings)
        return bool(self.active or self.relevant.keys() - self.families.keys() - settings)

    def _read_by(self, variables: Iterable[int]) -> list[int]:
        """Return the readers that are among these variables, or above them by way of tables."""
        model, families, forced = self.model, self.families, self.pattern.forced

        def parents(variable: int) -> Sequence[int]:
            is_table = variable not in families and variable not in forced
            return model.parents[variable] if is_table and variable in self.relevant else ()

        return [v for v in reachable(variables, parents) if v in families]

    def _divided(self, readers: Iterable[int]) -> list[Block]:
        """Return the block of each of these readers, unless its own number is known."""
        known, families = self.pattern.known, self.families
        return [self.block_of[v] for v in readers if v not in known or families[v].law.thresholds]

    def _are_apart(self, readers: Iterable[int]) -> bool:
        """Whether no two of these readers, nor one of them and an active one, share a block."""
        blocks = self._divided({*readers, *self.active})
        return len(set(blocks)) == len(blocks)

    def are_normal(self, variables: Iterable[int]) -> bool:
        """Whether these variables' posteriors are normal in each case, and not cut by a reader."""
        return set(self._divided(self.active)).isdisjoint(map(self.block_of.get, variables))

    @cached_property
    def answer_together(self) -> bool:
        """Whether the tables give the joint distribution of the variables that are asked."""
        return self._are_apart(self.readers)

    @cached_property
    def answer_each(self) -> bool:
        """Whether the tables give the distribution of each variable that is asked."""
        if self.answer_together or not self._are_apart(()):
            return self.answer_together
        involving, node_of = self.model.involving_quantities, self.model.node_of
        return all(
            self._are_apart(self._read_by([v]))
            for v in self.asked
            if node_of[v].name in involving and (self.active or v not in self.families)
        )
