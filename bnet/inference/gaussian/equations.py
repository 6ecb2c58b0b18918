"""The equations of some blocks, written as one system for the core."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.inference.budget import Budget
from bnet.inference.cases import Cases
from bnet.inference.gaussian.blocks import Block, Blocks
from bnet.inference.gaussian.normals import Normals, bin_edges
from bnet.inference.gaussian.system import NO_EQUATION, Items, Moments, System
from bnet.inference.tables.elimination import split
from bnet.model.evidence.findings import Evidence
from bnet.model.linear import is_in_logs
from bnet.model.tables import every_combination
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_MASSES_AT_ONCE = 2**18  # so that the working arrays of many cases stay small


class Known(NamedTuple):
    """What is known in each of some rows. A single number or state holds in them all."""

    numbers: Mapping[int, Any]  # with NaN for a blank
    states: Mapping[int, Any]
    rows: int
    values: Mapping[int, Any] = {}  # by place: more numbers, on the scale of the normals

    @staticmethod
    def of(evidence: Evidence, cases: Cases | None) -> Known:
        numbers = {**evidence.numbers, **evidence.settings}
        states = {**evidence.observed, **evidence.forced}
        if cases is None:
            return Known(numbers, states, 1)
        return Known({**cases.numbers, **numbers}, {**cases.codes, **states}, cases.length)

    def take(self, rows: slice) -> Known:
        numbers, states, values = (
            {key: own[rows] if np.ndim(own) else own for key, own in part.items()}
            for part in (self.numbers, self.states, self.values)
        )
        return Known(numbers, states, len(range(self.rows)[rows]), values)


class Solution(NamedTuple):
    """The core's answer, with an axis for the rows and then one for the cases."""

    moments: Moments
    # Where each variable's equation starts in the parameters. Rows that agree share one entry.
    offsets: Array


class Equations:
    """Blocks whose free parents have the same sizes, so that the core can go through them at once.

    Blocks with the same free parents are one part of the system, and share a likelihood.
    """

    def __init__(self, blocks: Blocks, members: Sequence[Block]) -> None:
        model, families = blocks.model, blocks.families
        own = {variable: block for block in members for variable in block.variables}
        given = {p for variable in own for p in families[variable].numeric if p not in own}
        # A formula has a place for each of its values, of which `places` has the last.
        in_order = sorted(own, key=model.parents_first)
        self.variables = [*given, *(v for v in in_order for _ in families[v].law.values)]
        self.places = {variable: place for place, variable in enumerate(self.variables)}
        self.parts = list(dict.fromkeys(block.free for block in members))
        self.cases = math.prod(sizes := blocks.sizes(members[0].free))
        self._own = slice(len(given), None)  # the places that have equations
        self._in_logs = np.flatnonzero([is_in_logs(model.node_of[v]) for v in self.variables])
        # A formula's place stands for the value that it compares, which is never known itself.
        self._numeric = [v for v in self.variables if model.node_of[v].bins]

        grid = every_combination(sizes)
        part_numbers = {free: part for part, free in enumerate(self.parts)}
        self._part_of = np.zeros(len(self.variables), np.int32)
        self.firsts = np.full(len(self.variables), NO_EQUATION)  # the offsets in the first case
        self._offsets = np.zeros((self.cases, len(self.variables)), np.int64)
        self._switches: list[tuple[int, int, int]] = []  # a known parent, a place and a stride
        starts, parents, runs, length = [0] * (len(given) + 1), list[int](), [], 0
        for place, variable in enumerate(self.variables[self._own], len(given)):
            (law, discrete, numeric), free = families[variable], own[variable].free
            parents += [self.places[parent] for parent in numeric]
            starts.append(len(parents))
            runs.append(parameters := law.values[place - self.places[variable] - 1])
            self.firsts[place], self._part_of[place] = length, part_numbers[free]
            length, stride = length + parameters.size, parameters.shape[1]
            for parent in reversed(discrete):
                if parent in free:
                    self._offsets[:, place] += stride * grid[free.index(parent)]
                else:
                    self._switches.append((parent, place, stride))
                stride *= len(model.node_of[parent].states)
        self._offsets += self.firsts
        parameters = np.concatenate(runs, axis=None)
        self.system = System(np.array(starts, np.int64), np.array(parents, np.int32), parameters)

    def solve(self, known: Known, asked: Array, budget: Budget, **options: Any) -> Solution:
        """Answer for each row and case. `asked` has places, and `System.solve` has the options."""
        rows, numbers = known.rows, np.full((known.rows, len(self.variables)), np.nan)
        for variable in known.numbers.keys() & self._numeric:
            numbers[:, self.places[variable]] = known.numbers[variable]
        log_slopes = self._take_logarithms(numbers) if len(self._in_logs) else None
        for place, values in known.values.items():
            numbers[:, place] = values

        offsets, (case_of, row_of) = self._offsets[None], np.indices((self.cases, rows))
        if self._switches:
            offsets = offsets.repeat(rows, axis=0)
            for parent, place, stride in self._switches:
                states = np.reshape(known.states[parent], (-1, 1)).astype(int)
                offsets[:, :, place] += stride * states
            case_of = row_of * self.cases + case_of
        flat = offsets.reshape(-1, len(self.variables))
        items = Items(flat, numbers, case_of.ravel(), row_of.ravel())
        found = self.system.solve(items, asked, budget, part_of=self._part_of, **options)
        moments = Moments(*[a.reshape(self.cases, rows, a.shape[1]).swapaxes(0, 1) for a in found])
        if log_slopes is not None:
            moments = moments._replace(logs=moments.logs + log_slopes[:, None])
        return Solution(moments, offsets)

    def places_of(self, variables: Sequence[int]) -> list[int]:
        """Return the places of all these variables' values."""
        spans = (range(self.variables.index(each), self.places[each] + 1) for each in variables)
        return [place for span in spans for place in span]

    def own_cases(self, variable: int, solution: Solution) -> Array:
        """Return the row of a variable's parameters that applies, by row and case."""
        place = self.places[variable]
        width = 2 + self.system.starts[place + 1] - self.system.starts[place]
        cases = (solution.offsets[..., place] - self.firsts[place]) // width
        return np.broadcast_to(cases, solution.moments.logs.shape[:2])

    def _take_logarithms(self, numbers: Array) -> Array:
        """Replace lognormals by their logarithms. Return what that adds to each part's density."""
        log_slopes = np.zeros((len(numbers), len(self.parts)))
        for place in self._in_logs.tolist():
            is_impossible = numbers[:, place] <= 0
            logs = numbers[:, place] = np.log(np.where(is_impossible, 1, numbers[:, place]))
            slopes = -np.nan_to_num(logs) if self.firsts[place] != NO_EQUATION else 0
            log_slopes[:, self._part_of[place]] += np.where(is_impossible, -np.inf, slopes)
        return log_slopes


class Readings:
    """The readers in one system, with the bins of those that are quantities end to end."""

    def __init__(self, blocks: Blocks, equations: Equations, readers: Sequence[int]) -> None:
        self.places = np.array([equations.places[reader] for reader in readers], np.int32)
        self.quantities, self._sizes, edges, columns = list[int](), list[int](), [], []
        for column, reader in enumerate(readers):
            if (node := blocks.model.node_of[reader]).bins:
                self.quantities.append(reader)
                self._sizes.append(len(node.states))
                columns += [column] * len(node.states)
                edges.append(bin_edges(node))
        self._columns = np.array(columns, int)
        self._low = np.array([edge for own in edges for edge in own[:-1]])
        self._high = np.array([edge for own in edges for edge in own[1:]])

    def log_masses(self, moments: Moments) -> list[Array]:
        """Return each quantity's log-probability of its bins, by row and case."""
        rows, cases, count = moments.means.shape
        means, sds = moments.means.reshape(-1, count), moments.sds.reshape(-1, count)
        logs = np.empty((rows * cases, len(self._columns)))
        step = max(_MASSES_AT_ONCE // len(self._columns), 1)
        for start in range(0, len(logs), step):
            part = slice(start, start + step), self._columns
            logs[part[0]] = Normals(means[part], sds[part]).log_within(self._low, self._high)
        return [own.T.reshape(rows, cases, -1) for own in split(logs.T, self._sizes)]


class Prepared:
    """All of a question that does not depend on the numbers and states of its findings."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks

    @cached_property
    def systems(self) -> dict[Equations, list[int]]:
        """The equations of all the blocks, in as few systems as can hold them, with the readers."""
        blocks, members = self.blocks, dict[tuple[int, ...], list[Block]]()
        for block in blocks.all:
            members.setdefault(blocks.sizes(block.free), []).append(block)
        readers: dict[tuple[int, ...], list[int]] = {sizes: [] for sizes in members}
        for reader in blocks.readers:
            readers[blocks.sizes(blocks.block_of[reader].free)].append(reader)
        return {Equations(blocks, own): readers[sizes] for sizes, own in members.items()}

    @cached_property
    def readings(self) -> dict[Equations, Readings]:
        return {each: Readings(self.blocks, each, own) for each, own in self.systems.items()}

    @cached_property
    def columns(self) -> dict[int, tuple[Equations, int]]:
        """Each reader's system, and its column in that system's answers."""
        return {v: (each, i) for each, own in self.systems.items() for i, v in enumerate(own)}

    @cached_property
    def may_overflow(self) -> frozenset[int]:
        """The readers that have no finding of their own, and could be moved past their bins."""
        node_of, readers = self.blocks.model.node_of, self.blocks.readers
        risky = [v for v in readers if (bins := node_of[v].bins) and bins.can_overflow]
        return frozenset(risky) - self.blocks.pattern.findings
