"""GeNIe's equation nodes, where they are linear Gaussian.

An equation is parsed into bnet's own terms. For each case of the discrete parents, `_in_case` then
settles its choices, which leaves a term in the continuous parents and in draws.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

from bnet.errors import mistake
from bnet.expressions.exact import ExpressionError, exact
from bnet.expressions.parsing import Expression, Parser
from bnet.expressions.terms import ZERO, Term, call, number
from bnet.formats.foreign.shared.flat_model import FlatModel, Variable
from bnet.formats.foreign.shared.gaussian import NOT_LINEAR, Regressions, regression
from bnet.formats.foreign.shared.markup import Element, escape
from bnet.formats.foreign.shared.reading import ContinuousDraft, read_edges
from bnet.model.assemble import Draft
from bnet.model.domains.bins import bin_names
from bnet.model.linear import MOST_CASES, is_in_logs
from bnet.model.spelling import spell_line
from bnet.support.text import quote, unknown

_EQUALS = re.compile(r"(?<![<>!=])=(?!=)")
# GeNIe's functions that can be read: bnet's operation, and the least and the most arguments.
_FUNCTIONS: dict[str, tuple[str, int, float]] = {
    "normal": ("normal", 2, 2),
    "if": ("if", 3, 3),
    "switch": ("switch", 3, math.inf),
    "choose": ("choose", 2, math.inf),
    "sum": ("+", 1, math.inf),
    "ln": ("log", 1, 1),
    **{name: (name, 1, 1) for name in ("abs", "exp", "sqrt")},
    **{name: (name, 2, math.inf) for name in ("and", "or", "min", "max")},
}

Case = Mapping[str, tuple[Draft, int]]  # each discrete parent, and the position of its state


class _Parser(Parser):
    """Parses GeNIe's expressions, which have other functions than bnet's, and `a ? b : c`."""

    longest = math.inf  # since one equation has all the cases of the discrete parents

    def _expression(self, floor: int, depth: int) -> Term:
        term = super()._expression(floor, depth)
        if floor or self._peek() != "?":
            return term
        self.tokens.pop()
        first = self._expression(0, depth + 1)
        if self._peek() != ":":
            raise ExpressionError("has a '?' with no ':'")
        self.tokens.pop()
        return call("if", term, first, self._expression(0, depth + 1))

    def _call(self, name: str, depth: int) -> Term:
        if name.lower() not in _FUNCTIONS:
            raise ExpressionError(f"uses {name}, and bnet reads only linear Gaussian equations")
        op, least, most = _FUNCTIONS[name.lower()]
        args = [term for _, term in self._arguments(name, depth)]
        if not least <= len(args) <= most:
            raise ExpressionError(f"gives {name} the wrong number of arguments")
        return call(op, *args)


def fill(draft: ContinuousDraft, element: Element, smile: Element) -> None:
    """Fill in an equation's draft, whose parents are set. `smile` is the file's top element."""
    definition = element.one("definition")
    left, _, right = definition.text.partition("=")
    if left.strip() != draft.name or not right:
        raise mistake(f"its definition must have the form {draft.name}=...", definition.line)
    try:
        term = Expression(_EQUALS.sub("==", right).replace("<>", "!="), _Parser).term
    except ExpressionError as error:
        raise mistake(f"its equation {error}", definition.line) from None
    draft.table = Regressions(draft, partial(_regressions, draft, term))

    lower = definition.attributes.get("lower", "-inf")
    upper = definition.attributes.get("upper", "inf")
    intervals = element.one("discretization").all("interval")
    words = [lower, *(each.attributes.get("upper", "") for each in intervals[:-1]), upper]
    if not (edges := read_edges(words)):
        raise mistake("its bounds and the edges of its intervals must be numbers", definition.line)
    if intervals:
        draft.states = bin_names(edges, False)
        draft.state_labels = [each.attributes.get("label", "") for each in intervals]
        draft.definition["range"] = {"edges": words, "outside": "nearest"}
    # Otherwise the bounds cut nothing. With this, GeNIe rejects every case that breaks them.
    if smile.attributes.get("rejectoutliers") == "true" and any(map(math.isfinite, edges)):
        if draft.parents and any(part.op == "normal" for part in term.walk()):
            raise mistake(
                "the file rejects the cases that fall outside its bounds, so it is not Gaussian: "
                "turn that off in GeNIe's network properties, or take the bounds away"
            )
        ends = {"edges": words} if intervals else {"from": lower, "to": upper}
        draft.definition["range"] = ends | {"outside": "drop"}


def _regressions(
    node: ContinuousDraft, term: Term, discrete: Sequence[Draft], numeric: Sequence[ContinuousDraft]
) -> list[list[float]]:
    if math.prod(len(parent.states) for parent in discrete) > MOST_CASES:
        raise mistake(f"its discrete parents pass the limit of {MOST_CASES:,} cases")
    choices = ([(parent, state) for state in range(len(parent.states))] for parent in discrete)
    cases = ({each[0].name: each for each in case} for case in itertools.product(*choices))
    try:
        terms = [_in_case(term, case) for case in cases]
    except ExpressionError as error:
        raise mistake(f"its equation {error}") from None
    node.in_logs = all(each.op == "exp" and not _is_constant(each) for each in terms)
    return [regression(each.args[0] if node.in_logs else each, numeric) for each in terms]


def _is_constant(term: Term) -> bool:
    return not any(part.op in ("name", "normal") for part in term.walk())


def _in_case(term: Term, case: Case) -> Term:
    """Return a term for one case of the discrete parents. Each counts as its state's position."""

    def settled(part: Term) -> Fraction:
        if not _is_constant(part := _in_case(part, case)):
            raise mistake(NOT_LINEAR)
        return exact(part, {})

    op, args = term.op, term.args
    if op == "state":
        raise mistake(f"the state {quote(term.value)} must be compared with a discrete parent")
    if op == "name" and term.value in case:
        return number(Fraction(case[term.value][1]))
    if op == "if":
        return _in_case(args[1] if settled(args[0]) else args[2], case)
    if op in ("and", "or"):
        return call(op, *(call("!=", _in_case(arg, case), ZERO) for arg in args))
    if op in ("choose", "switch"):
        subject, *rest = args
        if op == "choose" and (index := settled(subject)) in range(len(rest)):
            return _in_case(rest[int(index)], case)
        for key, value in zip(rest[::2], rest[1::2], strict=False) if op == "switch" else ():
            if settled(call("==", subject, key)):
                return _in_case(value, case)
        if op == "choose" or len(rest) % 2 == 0:
            raise mistake(f"its {op.title()} has no value for some state of its parents")
        return _in_case(rest[-1], case)  # the default
    if op in ("==", "!="):
        name, state = sorted(args, key=lambda arg: arg.op == "state")
        if state.op == "state" and name.op == "name" and name.value in case:
            positions = case[name.value][0].positions
            if state.value not in positions:
                raise mistake(unknown("state", state.value, positions, f" of {quote(name.value)}"))
            args = name, number(Fraction(positions[state.value]))
    return term.with_args([_in_case(arg, case) for arg in args])


def lines(flat: FlatModel, variable: Variable) -> Iterator[str]:
    """Yield the elements that define a continuous variable."""
    discrete, numeric = flat.by_kind(variable)
    inputs = [f"Ln({each.name})" if is_in_logs(each.node) else each.name for each in numeric]
    texts = []
    for intercept, sd, *slopes in variable.regressions:
        mean = spell_line(intercept, slopes, inputs)
        text = f"Normal({mean}, {sd!r})" if sd else mean
        texts.append(f"Exp({text})" if is_in_logs(variable.node) else text)
    for parent in reversed(discrete):
        size = len(parent.states)
        groups = (texts[start : start + size] for start in range(0, len(texts), size))
        texts = [f"Choose({parent.name}, {', '.join(group)})" for group in groups]
    bins, equation = variable.node.bins, escape(f"{variable.name}={texts[0]}")
    assert bins
    if bins.chosen:
        yield f"\t\t\t<definition>{equation}</definition>"
        return
    lower, *uppers = bins.bounds.tolist()
    yield f'\t\t\t<definition lower="{lower}" upper="{uppers[-1]}">{equation}</definition>'
    yield "\t\t\t<discretization>"
    for upper, label in zip(uppers, variable.state_labels, strict=True):
        labelled = f' label="{escape(label)}"' if label else ""
        yield f'\t\t\t\t<interval{labelled} upper="{upper}" />'
    yield "\t\t\t</discretization>"
