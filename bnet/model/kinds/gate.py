"""A formula over discrete parents alone. It is exact, and a wide one is split into small steps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from bnet.errors import mistake
from bnet.expressions.arrays import evaluate, quietly, snapped
from bnet.expressions.exact import ExpressionError, exact
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import Term, lookup, variable
from bnet.model.kinds.base import Factor, Kind, Uniforms
from bnet.model.tables import Table, combination, make_table
from bnet.support import limits
from bnet.support.arrays import Array

_FRACTIONS = 4096  # rows; a larger table is worked out in floats


@dataclass(frozen=True, eq=False)
class Gate(Kind):
    steps: tuple[Factor, ...]
    sizes: tuple[int, ...]  # of the parents

    key = "formula"

    @property
    def fitted(self) -> bool:
        return False

    @property
    def factors(self) -> Sequence[Factor]:
        return self.steps

    @property
    def entries(self) -> int:
        return math.prod(self.sizes) * int(self.steps[-1].table.values.shape[1])

    def _full_table(self) -> Table:
        rows, states = np.arange(count := math.prod(self.sizes)), {}
        for position in reversed(range(len(self.sizes))):
            rows, state = np.divmod(rows, self.sizes[position])
            states[position] = state.astype(np.min_scalar_type(-self.sizes[position]))
        *_, (values, rows) = self._through_factors(
            states, self.sizes, Uniforms(lambda: np.zeros(count))
        )
        which = np.broadcast_to(rows, count)
        return Table(values[which], self.steps[-1].table.typed, which)


def make_gate(
    terms: Sequence[Term],
    states: Sequence[str],
    sizes: Sequence[int],
    finding: Callable[[int, int], str],
) -> Gate:
    """`finding` spells a state of a parent, for the errors."""
    _check_defined(terms, sizes, finding)
    steps = _Steps(sizes, finding)
    terms = steps.together([steps.narrow(term) for term in terms])
    inputs = sorted(frozenset().union(*[term.inputs for term in terms]))
    rows = np.stack([steps.column(term, inputs, False) for term in terms], axis=1)
    table = make_table(rows, states, lambda row: (f"the row{steps.case(row, inputs, 'for')}", None))
    own = Factor(table, tuple([(index, steps.sizes[index]) for index in inputs]))
    return Gate((*steps.factors, own), tuple(sizes))


@quietly
def _check_defined(
    terms: Sequence[Term], sizes: Sequence[int], finding: Callable[[int, int], str]
) -> None:
    """A step cannot tell whether a condition elsewhere guards it, so the whole is tried first.

    That is in every case or, of too many, in some with each parent's states mixed in many ways.
    """
    for term in terms:
        if len(term.inputs) < 3 or not any(
            t.op in ("inv", "^", "log", "sqrt") for t in term.walk()
        ):
            continue
        inputs = sorted(term.inputs)
        shape, count = [sizes[index] for index in inputs], limits.FORMULA_ENTRIES // len(inputs)
        if math.prod(shape) <= count:
            states = np.array(list(itertools.product(*map(range, shape)))).T
        else:
            rng = np.random.default_rng(0)
            mixed = rng.random(count) + rng.random((len(shape), count)) * rng.random(count) ** 4
            states = (mixed % 1 * np.array(shape)[:, None]).astype(int)
        if (bad := ~np.isfinite(evaluate(term, dict(zip(inputs, states, strict=True))))).any():
            case = ", ".join(map(finding, inputs[:8], states[:, bad.argmax()].tolist()))
            raise mistake(f"the formula divides by zero, or has no real value, at {case}")


class _Steps(Splitter):
    def __init__(self, sizes: Sequence[int], finding: Callable[[int, int], str]) -> None:
        self.sizes, self.parents, self.finding = list(sizes), len(sizes), finding
        self.factors: list[Factor] = []
        self.entries = 0
        self._made: dict[Term, Term] = {}
        self._tables: dict[Term, tuple[Array, Table]] = {}  # the steps of a long count are alike

    def states(self, index: int) -> int:
        return self.sizes[index]

    def step(self, term: Term, guarded: bool, sign_only: bool = False) -> Term:
        if term not in self._made:
            inputs = list(dict.fromkeys(t.value for t in term.walk() if t.op == "input"))
            form = term.substitute({index: variable(i) for i, index in enumerate(inputs)})
            if form not in self._tables:
                values, which = np.unique(self.column(term, inputs, guarded), return_inverse=True)
                self.entries += len(which) * len(values)
                self._admit(self.entries, limits.TABLE_ENTRIES)
                certain = np.eye(len(values))
                self._tables[form] = values, Table(certain[which], certain, which)
            values, table = self._tables[form]
            self.factors.append(
                Factor(table, tuple([(i, self.sizes[i]) for i in inputs]), certain=True)
            )
            self._made[term] = lookup(values.tolist(), [variable(len(self.sizes))], [len(values)])
            self.sizes.append(len(values))
        return self._made[term]

    @staticmethod
    def _admit(entries: int, most: int) -> None:
        if entries > most:
            raise mistake(
                f"the formula takes too many values to work out exactly: its steps pass the limit "
                f"of {most:,} entries. Give the sum a node of its own, with 'value'."
            )

    @quietly
    def column(self, term: Term, inputs: Sequence[int], guarded: bool) -> Array:
        """The term for each combination of the inputs' states."""
        sizes = [self.sizes[index] for index in inputs]
        self._admit(count := math.prod(sizes), limits.FORMULA_ENTRIES)
        if count > _FRACTIONS:
            grid = dict(zip(inputs, np.indices(sizes, sparse=True), strict=True))
            values = snapped(np.broadcast_to(evaluate(term, grid), sizes).ravel())
            if not guarded and (bad := np.flatnonzero(~np.isfinite(values))).size:
                case = self.case(int(bad[0]), inputs, "at")
                raise mistake(f"the formula has no finite, real value{case}")
            return np.where(np.isfinite(values), values, 0.0)
        result = np.full(count, Fraction(0))
        for row, states in enumerate(itertools.product(*map(range, sizes))):
            try:
                result[row] = exact(term, dict(zip(inputs, states, strict=True)))
            except ExpressionError as error:
                if not guarded:
                    raise mistake(f"the formula {error}{self.case(row, inputs, 'at')}") from None
        return result

    def case(self, row: int, inputs: Sequence[int], word: str) -> str:
        pairs = zip(inputs, combination(row, [self.sizes[i] for i in inputs]), strict=True)
        named = ", ".join(self.finding(i, state) for i, state in pairs if i < self.parents)
        return f" {word} {named}" if named else ""
