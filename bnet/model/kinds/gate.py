"""A formula over discrete parents alone, such as `count(Pump == 'failed') >= 2`.

It needs no cells, so its tables are made once, when the model is read. A wide formula is split into
helpers, each a certain function of a few inputs, whose states are the values that it takes.
"""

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

_EXACT_ROWS = 4096  # a table with more rows is worked out in floats, since fractions are slow
_NAMED_PARENTS = 8  # the most that an error names
_PARTIAL = ("inv", "^", "log", "sqrt")  # the operations that may have no value


@dataclass(frozen=True, eq=False)
class Gate(Kind):
    """A discrete formula as a series of small tables. `make_gate` builds one."""

    tables: tuple[Factor, ...]  # those of the helpers, and then its own
    sizes: tuple[int, ...]  # of the parents

    key = "formula"

    @property
    def factors(self) -> Sequence[Factor]:
        return self.tables

    @property
    def entries(self) -> int:
        return math.prod(self.sizes) * int(self.own_table.values.shape[1])

    def _full_table(self) -> Table:
        rows, states = np.arange(count := math.prod(self.sizes)), {}
        for position in reversed(range(len(self.sizes))):
            rows, state = np.divmod(rows, self.sizes[position])
            states[position] = state.astype(np.min_scalar_type(-self.sizes[position]))
        any_points = Uniforms(lambda: np.zeros(count))  # each helper is certain
        *_, (values, rows) = self._through_factors(states, self.sizes, any_points)
        which = np.broadcast_to(rows, count)
        return Table(values[which], self.own_table.typed, which)


def make_gate(
    terms: Sequence[Term],
    states: Sequence[str],
    sizes: Sequence[int],
    describe_state: Callable[[int, int], str],
) -> Gate:
    """Return the gate with one term for each state, given each parent's number of states.

    `describe_state(parent, state)` gives a text such as "Pump=failed", for the errors.
    """
    _check_defined(terms, sizes, describe_state)
    splitter = _GateSplitter(sizes, describe_state)
    terms = splitter.together([splitter.narrow(term) for term in terms])
    inputs = sorted(frozenset().union(*[term.inputs for term in terms]))
    rows = np.stack([splitter.column(term, inputs, guarded=False) for term in terms], axis=1)
    table = make_table(
        rows, states, lambda row: (f"the row{splitter.describe_case(row, inputs, 'for')}", None)
    )
    own = Factor(table, tuple([(index, splitter.sizes[index]) for index in inputs]))
    return Gate((*splitter.factors, own), tuple(sizes))


@quietly
def _check_defined(
    terms: Sequence[Term], sizes: Sequence[int], describe_state: Callable[[int, int], str]
) -> None:
    """Raise if a term that may be split has no value in some case.

    A helper cannot tell whether a condition elsewhere guards it, so the whole term is tried first.
    That is done in every case or, if there are too many, in a fixed sample of them.
    """
    for term in terms:
        if len(term.inputs) < 3 or not any(part.op in _PARTIAL for part in term.walk()):
            continue
        inputs = sorted(term.inputs)
        shape, count = [sizes[index] for index in inputs], limits.FORMULA_ENTRIES // len(inputs)
        if math.prod(shape) <= count:
            states = np.array(list(itertools.product(*map(range, shape)))).T
        else:
            rng = np.random.default_rng(0)
            # Each case has a centre and a spread, so some have nearly all parents in one state.
            mixed = rng.random(count) + rng.random((len(shape), count)) * rng.random(count) ** 4
            states = (mixed % 1 * np.array(shape)[:, None]).astype(int)
        if (bad := ~np.isfinite(evaluate(term, dict(zip(inputs, states, strict=True))))).any():
            first = states[:, bad.argmax()].tolist()
            case = ", ".join(map(describe_state, inputs[:_NAMED_PARENTS], first))
            raise mistake(f"the formula divides by zero, or has no real value, at {case}")


class _GateSplitter(Splitter):
    """Makes each helper as a factor. The helpers are numbered after the parents."""

    def __init__(self, sizes: Sequence[int], describe_state: Callable[[int, int], str]) -> None:
        self.sizes, self.parents, self.describe_state = list(sizes), len(sizes), describe_state
        self.factors: list[Factor] = []
        self.entries = 0
        self._made: dict[Term, Term] = {}
        self._tables: dict[Term, tuple[Array, Table]] = {}  # the helpers of a long count are alike

    def states(self, index: int) -> int:
        return self.sizes[index]

    def make_helper(self, term: Term, guarded: bool, sign_only: bool = False) -> Term:
        if term not in self._made:
            inputs = list(dict.fromkeys(t.value for t in term.walk() if t.op == "input"))
            form = term.substitute({index: variable(i) for i, index in enumerate(inputs)})
            if form not in self._tables:
                values, which = np.unique(self.column(term, inputs, guarded), return_inverse=True)
                self.entries += len(which) * len(values)
                self._check_size(self.entries, limits.TABLE_ENTRIES)
                certain = np.eye(len(values))
                self._tables[form] = values, Table(certain[which], certain, which)
            values, table = self._tables[form]
            sized = tuple([(index, self.sizes[index]) for index in inputs])
            self.factors.append(Factor(table, sized, certain=True))
            self._made[term] = lookup(values.tolist(), [variable(len(self.sizes))], [len(values)])
            self.sizes.append(len(values))
        return self._made[term]

    @staticmethod
    def _check_size(entries: int, most: int) -> None:
        if entries > most:
            raise mistake(
                f"the formula takes too many values to work out exactly: its steps pass the limit "
                f"of {most:,} entries. Give the sum a node of its own, with 'value'."
            )

    @quietly
    def column(self, term: Term, inputs: Sequence[int], guarded: bool) -> Array:
        """Return the term's value for each combination of the inputs' states.

        Where it has none, that is a mistake, unless it is `guarded`: then the value is 0.
        """
        sizes = [self.sizes[index] for index in inputs]
        self._check_size(count := math.prod(sizes), limits.FORMULA_ENTRIES)
        if count > _EXACT_ROWS:
            grid = dict(zip(inputs, np.indices(sizes, sparse=True), strict=True))
            values = snapped(np.broadcast_to(evaluate(term, grid), sizes).ravel())
            if not guarded and (bad := np.flatnonzero(~np.isfinite(values))).size:
                case = self.describe_case(int(bad[0]), inputs, "at")
                raise mistake(f"the formula has no finite, real value{case}")
            return np.where(np.isfinite(values), values, 0.0)
        result = np.full(count, Fraction(0))
        for row, states in enumerate(itertools.product(*map(range, sizes))):
            try:
                result[row] = exact(term, dict(zip(inputs, states, strict=True)))
            except ExpressionError as error:
                if not guarded:
                    case = self.describe_case(row, inputs, "at")
                    raise mistake(f"the formula {error}{case}") from None
        return result

    def describe_case(self, row: int, inputs: Sequence[int], word: str) -> str:
        """Return words such as " at A=yes, B=no" for a row, leaving out the helpers."""
        pairs = zip(inputs, combination(row, [self.sizes[i] for i in inputs]), strict=True)
        named = ", ".join(self.describe_state(i, state) for i, state in pairs if i < self.parents)
        return f" {word} {named}" if named else ""
