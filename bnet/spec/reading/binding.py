"""Binding: from an expression in names to a term in a node's numbered inputs.

Params become their values, states become tests of an input, and constant parts are worked out.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from bnet.errors import ModelError, QueryError, mistake
from bnet.expressions.exact import ExpressionError, exact
from bnet.expressions.parsing import AGGREGATES, NAME, STEP_BEFORE, Expression, names_in
from bnet.expressions.terms import COMPARISONS, ONE, ZERO, Term, call, lookup, number, variable
from bnet.model.assemble import Draft
from bnet.model.kinds.law import INDEX, OWN
from bnet.model.names import Names
from bnet.model.problems import AlreadyReported
from bnet.spec.document import Text
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import unclear_commas
from bnet.support.arrays import Array
from bnet.support.text import listing, quote, unknown

_QUOTED = re.compile("'[^']*'|\"[^\"]*\"|`[^`]*`")
_NAME, _SIGN = rf"{NAME}|`[^`]+`", r"\s*(?:[<>]=?|[=!]=)\s*"
# A name that is compared with a percentage, on either side of the sign.
_PERCENTAGE = re.compile(
    rf"(?P<before>{_NAME}){_SIGN}[0-9.]+\s*%(?!\s*[*/])|%{_SIGN}(?P<after>{_NAME})(?!\w|\s*[*/])"
)
_BOTH = "{} is both a node and a param: rename one"
_GATES = {"count": "+", "sum": "+", "any": "or", "all": "and"}  # what joins the copies


def gathered_in(term: Term) -> Iterator[str]:
    """Yield the names that stand for all of a node's copies."""
    return (name for part in term.walk() if part.op in AGGREGATES for name in names_in(part))


class Binder:
    """Binds the expressions of one node or payoff.

    Each parent is one input or, if it is repeated and the node is not, one for each copy.
    `repeat` is the node's, and `own` is the name that stands for its own value, as in a density.
    """

    def __init__(
        self,
        parents: Sequence[Draft],
        context: Context,
        repeat: int | None = None,
        own: str | None = None,
    ) -> None:
        self.context, self.params, self.repeat, self.own = context, context.params, repeat, own
        self.parents = {str(parent.name): parent for parent in parents}
        self.inputs: list[Draft] = []  # the parent that each input belongs to
        self.first: dict[str, int] = {}  # each parent's first input
        for name, parent in self.parents.items():
            self.first[name] = len(self.inputs)
            copies = parent.repeat if parent.repeat and parent.repeat != repeat else 1
            self.inputs += [parent] * copies
        self.sizes = [len(parent.states) for parent in self.inputs]
        self._values: dict[str, list[Fraction]] = {}

    def name_of(self, index: int) -> str:
        """Return the name of an input's variable, for a message."""
        if index < 0:
            return str(self.own) if index == OWN else "index"
        name = self.inputs[index % len(self.inputs)].name
        return f"{name}_{index - self.first[name] + 1}" if self._all_copies(name) else name

    def label(self, index: int, state: int) -> str:
        """Return the words for an input in one of its states, such as "Pump_2=up"."""
        return f"{self.name_of(index)}={self.inputs[index].states[state]}"

    def _all_copies(self, name: str) -> bool:
        """Whether every copy of this parent is an input, and not only one that is paired."""
        return self.parents[name].repeat not in (None, self.repeat)

    def term(self, typed: Text, parsed: Term | None = None) -> Term:
        """Bind an expression, or else `parsed`, which is a part of it."""
        try:
            term = parsed or self.params.parse(typed).term
            self.params.use(names := names_in(term))
            for cause in self._unclear(typed, names):
                self.params.doubt(cause, typed.line)
            return self._bind(term, None)
        except ExpressionError as error:
            raise mistake(f"{quote(typed)} {error}", typed.line) from None
        except ModelError as error:
            raise ModelError(*(p._replace(line=typed.line) for p in error.problems)) from None

    def _unclear(self, typed: Text, names: Iterable[str]) -> Iterator[str]:
        """Yield a cause for each spelling whose meaning is unlikely to be the one intended."""
        if cause := unclear_commas(_QUOTED.sub("", typed)):
            yield cause
        for found in _PERCENTAGE.finditer(typed):
            parent = self.parents.get((found["before"] or found["after"]).strip("`"))
            if parent and parent.domain.per_cent == 1:
                yield (
                    f"{quote(typed)} compares {quote(parent.name)}, which runs to 100, with a "
                    "percentage, which is a share of 1: leave out the %, or write the share as "
                    "a decimal"
                )
        for name in names:
            if name in self.context.ambiguous:
                yield _BOTH.format(quote(name))

    def _bind(self, term: Term, copy: int | None) -> Term:
        """Bind a term. Within `count` or the like, `copy` is which copy a repeated node means."""
        op = term.op
        if op == "name":
            return self._name(term.value, copy)
        if op == "state":
            raise ExpressionError(
                f"has the state {quote(term.value)}: compare it with a node, by =="
            )
        if not term.args:
            return term
        if op in ("==", "!=") and (test := self._state_test(term.args[0], term.args[1], copy)):
            return test if op == "==" else call("not", test)
        if op in AGGREGATES:
            op, args = _GATES[op], [bound for arg in term.args for bound in self._copies(arg, copy)]
        else:
            args = []
            for arg in term.args:  # what a constant condition rules out may have no value
                args.append(self._bind(arg, copy))
                if op == "if" and args[0] in (ZERO, ONE):
                    return self._bind(term.args[1 if args[0] == ONE else 2], copy)
                if (op, args[-1]) in (("and", ZERO), ("or", ONE)):
                    return args[-1]
        if term.op in ("and", "or", "not", "count", "any", "all", "if"):
            tests = 1 if op == "if" else len(args)
            args[:tests] = [self._condition(arg, term.op) for arg in args[:tests]]
        if not any(arg.inputs for arg in args):
            return number(exact(call(op, *args), {}))
        return call(op, *(_counted_up_to(args) if op in COMPARISONS else args))

    def _condition(self, term: Term, word: str) -> Term:
        """Return a term as a condition. A whole number that is only ever 0 or 1 counts as one."""
        bins = self.inputs[term.value].bins if term.op == "input" and term.value >= 0 else None
        if bins and bins.whole and bins.bounds[[0, -1]].tolist() == [-0.5, 1.5]:
            return call("==", term, ONE)
        if not term.is_condition:
            raise ExpressionError(
                f"gives '{word}' a number, where it needs a condition such as a > 0"
            )
        return term

    def _copies(self, term: Term, copy: int | None) -> list[Term]:
        """Bind an argument of `count` or the like, once for each copy of its repeated nodes."""
        nodes = [self.parents[name] for name in names_in(term) if self._is_parent(name)]
        repeats = {node.name: node.repeat for node in nodes if node.repeat}
        if not repeats or copy is not None:
            return [self._bind(term, copy)]
        if self.repeat in repeats.values():
            raise ExpressionError(
                f"could mean all the copies of {listing(repeats)} or this copy's own: for its own, "
                "write and, or or +. For all, use a node that is not repeated."
            )
        if len(set(repeats.values())) > 1:
            raise ExpressionError(f"pairs the copies of {listing(repeats)}, whose repeats differ")
        return [self._bind(term, each) for each in range(max(repeats.values()))]

    def _is_parent(self, name: str) -> bool:
        return name in self.parents and name not in self.params.declared

    def _input(self, name: str, copy: int | None) -> Term:
        if not self._all_copies(name):
            return variable(self.first[name])
        if copy is None:
            raise ExpressionError(
                f"names the repeated node {quote(name)} outside count, any, all or sum"
            )
        return variable(self.first[name] + copy)

    def _name(self, name: str, copy: int | None) -> Term:
        parent, params = self.parents.get(name), self.params
        if name in params.declared:
            if name == self.own or (parent and parent.domain.is_numeric):
                raise mistake(_BOTH.format(quote(name)))
            if name not in params.values:
                raise AlreadyReported
            return number(params.values[name])
        if name == self.own:
            return variable(OWN)
        if name == "index" and parent is None:
            if not self.repeat:
                raise mistake("'index' is the number of a copy, so it goes with a 'repeat'")
            return variable(INDEX)
        if parent is None and (found := STEP_BEFORE.fullmatch(name)):
            raise mistake(
                f"{name} needs {quote(found[1])} in the node's 'previous', and cannot be in "
                "'first', which has no step before it"
            )
        if parent is None:
            raise mistake(unknown("node or param", name, [*self.context.nodes, *params.declared]))
        if parent.bins:
            if not (parent.compact or parent.bins.finite):
                raise mistake(
                    f"{quote(name)} has a table and a bin with no end, so it has no value"
                )
            _check_rising(parent)
            return self._input(name, copy)
        if not (numbers := self._numbers(parent)):
            example = f"{name} == {quote(parent.states[0])}"
            raise mistake(f"the states of {quote(name)} are not numbers: test one, as in {example}")
        return lookup(numbers, [self._input(name, copy)], [len(parent.states)])

    def _numbers(self, parent: Draft) -> list[Fraction]:
        """Return the numbers that a parent's states spell, or none unless they all do."""
        if parent.name not in self._values:
            try:
                terms = [Expression(state).term for state in parent.states]
            except ExpressionError:
                terms = []
            numeric = all(term.op == "number" for term in terms)
            self._values[parent.name] = [term.value for term in terms if numeric]
        return self._values[parent.name]

    def _state_test(self, first: Term, second: Term, copy: int | None) -> Term | None:
        """Bind `==` if it compares a node with a quoted state, or two nodes with named states."""
        first, second = (second, first) if first.op == "state" else (first, second)
        if first.op != "name" or not self._is_parent(first.value):
            return None
        parent, name = self.parents[first.value], second.value
        if second.op == "state":
            return _in_state(parent, self._input(first.value, copy), name)
        if second.op != "name" or name in self.params.declared:
            return None
        if name not in self.parents:
            if name in parent.positions:
                raise mistake(f"{quote(name)} is a state, so it needs quotes around it, as here")
            return None
        other = self.parents[name]
        is_numeric = parent.domain.is_numeric or other.domain.is_numeric
        if is_numeric or (self._numbers(parent) and self._numbers(other)):
            return None
        if parent.positions.keys().isdisjoint(other.states):
            raise mistake(f"{listing([parent.name, name])} have no state in common")
        same = [int(a == b) for a in parent.states for b in other.states]
        both = [self._input(first.value, copy), self._input(name, copy)]
        return lookup(same, both, [len(parent.states), len(other.states)])


def _check_rising(parent: Draft) -> None:
    if parent.bins and not parent.bins.rising:
        raise mistake(
            f"an expression needs the edges of {quote(parent.name)} to rise, with none repeated: "
            "nest by its states instead, or take away its 'range'"
        )


def _in_state(parent: Draft, own: Term, name: str) -> Term:
    """Return the condition that a parent, whose input is `own`, is in the state or bin named."""
    bins, size = parent.bins, len(parent.states)
    try:
        state = (bins or Names(parent.states)).find(name, "state", parent.name)
    except QueryError as error:
        raise mistake(str(error)) from None
    if not bins:
        return lookup([int(index == state) for index in range(size)], [own], [size])
    _check_rising(parent)
    if (value := bins.number(name)) is not None:
        return call("==", own, number(value))
    low, high, closed, _ = bins.of_bin(state)
    below = call("<=" if closed[1] else "<", own, number(high))
    return call("and", call(">=", own, number(low)), below)


def _counted_up_to(args: Sequence[Term]) -> Sequence[Term]:
    """Rewrite the sides of a comparison so that a count stops just past the number on the other.

    That keeps the tables of a gate small. If the number is near the most that the count can be,
    the conditions that fail are counted in place of those that hold.
    """
    for count, bound in (args, args[::-1]):
        counted = count.op == "+" and all(arg.is_condition for arg in count.args)
        if counted and bound.op == "number" and 0 <= bound.value <= len(count.args):
            if 2 * bound.value > len(count.args) + 2:
                others = Term("+", tuple([call("not", arg) for arg in count.args]))
                rest = number(len(count.args) - bound.value)
                return _counted_up_to([rest, others] if count is args[0] else [others, rest])
            capped = Term("+", count.args, math.floor(bound.value) + 1)
            return [capped if arg is count else arg for arg in args]
    return args


def nested(
    terms: Mapping[int, Term], which: Array, by: Sequence[Term], sizes: Sequence[int]
) -> Term:
    """Join the terms of some of a nest's leaves into one, which is arbitrary at its other leaves.

    `by` are the inputs that the nest goes by, and `which` is the leaf for each combination of their
    states. Constant leaves become one lookup, and the rest a balanced tree of conditions.
    """
    leaves = [leaf for leaf, term in terms.items() if term.inputs]
    choices = [([leaf], terms[leaf]) for leaf in leaves]
    if constants := {leaf: exact(term, {}) for leaf, term in terms.items() if not term.inputs}:
        filler = next(iter(constants.values()))
        entries = [constants.get(leaf, filler) for leaf in which.tolist()]
        same = len(set(constants.values())) == 1
        choices.append((list(constants), number(filler) if same else lookup(entries, by, sizes)))

    def choose(part: Sequence[tuple[list[int], Term]]) -> Term:
        if len({term for _, term in part}) == 1:
            return part[0][1]
        first, second = part[: len(part) // 2], part[len(part) // 2 :]
        test = among([leaf for group, _ in first for leaf in group], which, by, sizes)
        return call("if", test, choose(first), choose(second))

    return choose(choices)


def among(leaves: Sequence[int], which: Array, by: Sequence[Term], sizes: Sequence[int]) -> Term:
    """Return the condition that the parents' states lead to one of these leaves."""
    if not by:
        return ONE
    chosen = np.isin(which, leaves)
    return ONE if chosen.all() else lookup(chosen.astype(int).tolist(), by, sizes)
