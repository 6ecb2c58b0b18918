"""A node's `formula`, `value`, `distribution` or `density`: expressions, nested by parent."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from bnet.errors import ModelError, Problem, mistake
from bnet.expressions.arrays import quietly
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import names_in, parse_call
from bnet.expressions.terms import ONE, Term, call, number, variable
from bnet.model.assemble import Draft
from bnet.model.domains.bins import Bins
from bnet.model.kinds import value as values
from bnet.model.kinds.base import Kind
from bnet.model.kinds.density import OWN, Density
from bnet.model.kinds.distribution import EVERYWHERE, Distribution
from bnet.model.kinds.families import FAMILIES
from bnet.model.kinds.formula import Formula, with_remainder
from bnet.model.kinds.gate import make_gate
from bnet.model.kinds.law import Law
from bnet.model.kinds.table import Flat, Tabular
from bnet.model.node import Node
from bnet.model.priors import Witness, fault_in, first_fault
from bnet.model.problems import AlreadyReported
from bnet.model.tables import derived_table
from bnet.spec import faults
from bnet.spec.binding import Binder, among, gathered_in, nested
from bnet.spec.context import Context
from bnet.spec.document import Map, Seq, Text, Value, texts_in
from bnet.spec.quantities import settle_bins
from bnet.spec.ranges import Range
from bnet.spec.tables import Leaf, check_shortfall, unnest
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import quote, unknown


def read_call(typed: Text) -> tuple[str, list[Term]]:
    """A distribution's family, and its arguments in order."""
    try:
        name, given = parse_call(typed)
    except ExpressionError as error:
        raise mistake(str(error), typed.line) from None
    if (name := name.lower()) not in FAMILIES:
        raise mistake(unknown("distribution", name, FAMILIES), typed.line)
    parameters, args = FAMILIES[name].parameters, dict[str, Term]()
    for position, (key, term) in enumerate(given):
        if key is not None and key not in parameters:
            raise mistake(unknown("argument", key, parameters, f" of {name}"), typed.line)
        args[key or parameters[position % len(parameters)]] = term
    if not len(given) == len(args) == len(parameters):
        cause = f"{quote(typed)} must give each argument of {name}({', '.join(parameters)}) once"
        raise mistake(cause, typed.line)
    return name, [args[parameter] for parameter in parameters]


class LawReader:
    """Adds the nodes that it names to a draft's parents, and makes its kind when called."""

    def __init__(self, node: Draft, key: str, section: Value, context: Context) -> None:
        self.node, self.key, self.section, self.context = node, key, section, context
        self.range, self.listed = Range(), len(node.parents)
        self.calls: dict[Text, tuple[str, list[Term]]] = {}
        if key == "distribution":
            self.calls = {typed: read_call(typed) for typed in texts_in(section)}
            terms = [term for _, args in self.calls.values() for term in args]
        else:
            terms = [context.params.parse(typed).term for typed in texts_in(section)]
        names = dict.fromkeys(name for term in terms for name in names_in(term))
        used = [n for n in names if n in context.nodes and n not in context.params.declared]
        used = [name for name in used if name != node.name or key != "density"]
        context.mentioned.update(used)
        node.parents = [*node.parents, *(name for name in used if name not in node.parents)]
        node.gathered = {name for term in terms for name in gathered_in(term)}
        node.parents_line, node.compact = node.parents_line or section.line, True

    @property
    def counts(self) -> bool:
        """Whether its distributions are of whole numbers."""
        kinds = {FAMILIES[name].whole for name, _ in self.calls.values()}
        return kinds == {True}

    def __call__(self, parents: Sequence[Draft], finished: Mapping[str, Node]) -> Kind:
        node, context = self.node, self.context
        self.finished = finished
        if any(parent.compact and parent.name not in finished for parent in parents):
            raise AlreadyReported
        own = str(node.name) if self.key == "density" else None
        self.binder = Binder(parents, context.params, context.nodes, node.repeat, own)
        numeric = node.bins or self.key != "formula" or any(parent.bins for parent in parents)
        if len(self.binder.inputs) > (
            most := limits.QUANTITY_INPUTS if numeric else limits.GATE_INPUTS
        ):
            raise mistake(
                f"it passes the limit of {most:,} parents, counting each copy", self.section.line
            )
        self._unnest(parents[: self.listed])
        make: Callable[[], Kind] = getattr(self, f"_{self.key}")
        return make()

    def _is_leaf(self, part: Value) -> bool:
        if self.key == "formula" and isinstance(part, Map):
            return all(isinstance(entry, Text) for entry in part.values())
        return not isinstance(part, Map)

    def _depth(self, part: Value) -> int:
        if not isinstance(part, Map) or self._is_leaf(part):
            return 0
        return 1 + max(map(self._depth, part.values()), default=0)

    def _unnest(self, listed: Sequence[Draft]) -> None:
        own = (None, self.node.repeat)
        discrete = [parent for parent in listed if not parent.bins and parent.repeat in own]
        if (depth := self._depth(self.section)) > len(discrete):
            raise mistake(
                f"{quote(self.key)} nests deeper than the node has discrete 'parents': "
                "list those that it is nested by",
                self.section.line,
            )
        self.sizes = [len(parent.states) for parent in discrete[:depth]]
        if math.prod(self.sizes) > limits.FORMULA_ENTRIES:
            raise mistake(f"it nests past the limit of {limits.FORMULA_ENTRIES:,} cases")
        self.by = [variable(self.binder.first[parent.name]) for parent in discrete[:depth]]
        self.leaves, self.which = unnest(self.section, discrete[:depth], is_leaf=self._is_leaf)

    def _nested(self, terms: Mapping[int, Term]) -> Term:
        return nested(terms, self.which, self.by, self.sizes)

    def _texts(self) -> list[Text]:
        for _, typed in self.leaves:
            if not isinstance(typed, Text):
                raise mistake(f"{quote(self.key)} takes an expression, not a list", typed.line)
        return [typed for _, typed in self.leaves if isinstance(typed, Text)]

    def _term(self) -> Term:
        return self._nested(dict(enumerate(map(self.binder.term, self._texts()))))

    def _inputs(self, law: Law) -> dict[int, Array]:
        by = frozenset(term.value for term in self.by)
        return faults.prior_inputs(law, self.binder, self.context.priors, self.finished, by)

    def _problem(self, witness: Witness, inputs: Mapping[int, Array]) -> Problem:
        row = 0
        for term, size in zip(self.by, self.sizes, strict=True):
            row = row * size + int(inputs[term.value][witness.case])
        line = self.leaves[self.which[row]].value.line
        return Problem(faults.describe(witness, self.binder), line, str(self.node.name))

    def _row(self, leaf: Leaf) -> list[Term]:
        node, row = self.node, leaf.value
        if isinstance(row, Text) or (isinstance(row, Seq) and len(row) != len(node.states)):
            example = f"{{{node.states[0]}: {row if isinstance(row, Text) and row else '1/2'}}}"
            hint = "; a numeric node takes a 'density'" if node.bins else f", such as {example}"
            raise mistake(f"'formula' must be one row{hint}", row.line)
        entries = row if isinstance(row, Map) else dict(zip(node.states, row, strict=True))
        terms: list[Term | None] = [None] * len(node.states)
        for state, entry in entries.items():
            if state not in node.positions:
                raise mistake(unknown("state", state, node.states, " in 'formula'"), entry.line)
            self.context.params.parse(entry)  # which refuses a list
            assert isinstance(entry, Text)
            terms[node.positions[state]] = self.binder.term(entry)
        return with_remainder(terms)

    def _formula(self) -> Kind:
        node, binder, rows = self.node, self.binder, list(map(self._row, self.leaves))
        terms = [self._nested(dict(enumerate(column))) for column in zip(*rows, strict=True)]
        law = Formula(tuple(terms), tuple(map(str, node.states)))
        if not any(binder.inputs[index].bins for index in law.inputs):
            node.compact = False
            try:
                gate = make_gate(
                    terms,
                    node.states,
                    binder.sizes,
                    lambda i, state: f"{binder.name_of(i)}={binder.inputs[i].states[state]}",
                )
            except ModelError as error:
                raise mistake(error.problems[0].cause, self.section.line) from None
            self._check_shortfall(lambda: gate.factors[-1].table.typed.sum(axis=1))
            return gate
        inputs = self._inputs(law)
        if witness := first_fault(law, inputs, ends=False):
            problem = self._problem(witness, inputs)
            if not faults.holds_at_middles(law, binder):
                raise ModelError(problem)
            settled_by = () if node.bins else faults.numeric_inputs(law, binder)
            self.context.params.doubt(problem.cause, problem.line, settled_by)
        else:
            self._check_shortfall(lambda: quietly(law.totals)(inputs))
        return _by_bin(terms, node.bins) if node.bins else law

    def _check_shortfall(self, totals: Callable[[], Array]) -> None:
        short = cache(lambda: 1 - float(np.min(totals())))
        for label, row in self.leaves:
            if isinstance(row, Map) and len(row) < len(self.node.states) - 1:
                check_shortfall(label, row, short(), self.node, self.context.params)

    def _density(self) -> Kind:
        node, bins = self.node, self.node.bins
        assert bins
        law = Density((self._term(),), self.range.limits, bins.whole, estimate=True)
        if not law.terms[0].inputs and law.terms[0].value > 0:
            return uniform(node, node.name in self.context.mentioned, self.binder.sizes)
        if bins.whole and self.range.high - self.range.low > limits.FORMULA_ENTRIES:
            cause = f"a density is summed over at most {limits.FORMULA_ENTRIES:,} whole numbers"
            raise mistake(cause, self.range.line)
        inputs = self._inputs(law)
        if witness := faults.density_fault(law, inputs):
            problem = self._problem(witness, inputs)
            if bins.whole or not faults.holds_at_middles(law, self.binder, bins):
                raise ModelError(problem)
            self.context.params.doubt(problem.cause, problem.line)
        return law

    def _value(self) -> Kind:
        return self._quantity(values.Value((self._term(),)))

    def _distribution(self) -> Kind:
        whole = self.range.whole
        limits_ = self.range.limits if self.range.outside == "drop" else EVERYWHERE
        families: dict[str, dict[int, list[Term]]] = {}
        for leaf, typed in enumerate(self._texts()):
            name, args = self.calls[typed]
            if FAMILIES[name].whole and not whole:
                raise mistake(
                    f"{name} gives whole numbers, and another case does not: "
                    "add 'whole: true' to round those",
                    typed.line,
                )
            bound = families.setdefault(name, {})[leaf] = [self.binder.term(typed, a) for a in args]
            alone = Distribution((ONE, *bound), (name,), whole, limits_)
            if not alone.inputs and (witness := fault_in(alone, {}, np.ones((), dtype=bool))):
                raise mistake(witness.cause, typed.line)
        terms: list[Term] = []
        for cases in families.values():
            terms.append(among(list(cases), self.which, self.by, self.sizes))
            columns = zip(*cases.values(), strict=True)
            terms += [self._nested(dict(zip(cases, column, strict=True))) for column in columns]
        return self._quantity(Distribution(tuple(terms), tuple(families), whole, limits_))

    def _quantity(self, law: Law) -> Kind:
        inputs = self._inputs(law)
        if witness := first_fault(law, inputs, ends=True):
            raise ModelError(self._problem(witness, inputs))
        settle_bins(self.node, law, self.range, inputs, self.context.priors, self.finished)
        return law


def uniform(node: Draft, read: bool, sizes: Sequence[int]) -> Kind:
    """Every value alike. Unless an expression reads the node, its table says all there is."""
    bins = node.bins
    assert bins
    if not bins.finite:
        raise mistake(
            "a range with no end cannot be uniform: give it a 'distribution' or 'density'"
        )
    if read or (bins.whole and bins.cells.wide.any()):
        low, high = bins.bounds[[0, -1]].tolist()
        return replace(Distribution.uniform(number(low), number(high), bins.whole), estimate=True)
    if math.prod(sizes) * len(bins.names) > limits.TABLE_ENTRIES:
        raise mistake(f"its table would pass the limit of {limits.TABLE_ENTRIES:,} entries")
    widths = np.diff(np.array(bins.edges))
    table = derived_table(np.tile(widths / widths.sum(), (math.prod(sizes), 1)))
    return Tabular(table) if bins.whole else Flat(table)


def _by_bin(terms: Sequence[Term], bins: Bins) -> Density:
    """A formula for the probability of each bin, as the density that it amounts to."""
    if not bins.finite:
        raise mistake("a formula needs bins with ends: give the node a 'distribution' or 'density'")
    own = variable(OWN)
    parts = [
        call(
            "*",
            call(">=", own, number(low)),
            call("<", own, number(high + (high == bins.edges[-1]))),
            term,
            number(1 / (high - low)),
        )
        for term, (low, high) in zip(terms, pairwise(bins.edges), strict=True)
    ]
    return Density((call("+", *parts),), (bins.bounds[0], bins.bounds[-1]), bins.whole)
