"""The `parents` and `utility` of a decision, or of a payoff that belongs to none."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bnet.errors import mistake
from bnet.expressions.exact import ExpressionError, exact
from bnet.expressions.terms import Term, variable
from bnet.model.assemble import Draft
from bnet.model.decisions import Utility
from bnet.model.diagram import admit_payoffs, why_unusable
from bnet.model.kinds.formula import UtilityLaw
from bnet.model.node import Node
from bnet.model.priors import first_fault
from bnet.model.problems import AlreadyReported
from bnet.spec.document import EMPTY, Text, Value, as_names, as_text, lookup, text, texts_in
from bnet.spec.reading import law_checks
from bnet.spec.reading.binding import Binder, nested
from bnet.spec.reading.context import Context
from bnet.spec.reading.rows import nest_depth, unnest
from bnet.support.arrays import Array
from bnet.support.text import quote, unknown

_LARGEST = 1e300  # of a payoff, which leaves floats some room to add payoffs up


def read_utility(
    name: Text,
    given: Mapping[str, Value],
    is_own: bool,
    drafts: Mapping[str, Draft],
    nodes: Mapping[str, Node],
    context: Context,
) -> Utility:
    """Read a payoff. A decision's own has a nest for each option, and any other has one nest.

    The result is a table if it reads no quantity's number, and otherwise a term for each nest.
    """
    params, names = context.params, as_names(given.get("parents", EMPTY), "'parents'")
    section, listed = given["utility"], len(names)
    nests = [lookup(section)[option] for option in drafts[name].states] if is_own else [section]
    for typed in texts_in(section):
        named = [n for n in params.parse(typed).names if n not in params.declared]
        named = [n for n in named if n in drafts or why_unusable(n, drafts)]
        names += [text(each, typed.line) for each in named if each not in names]
    for parent in names:
        if cause := why_unusable(parent, drafts):
            raise mistake(cause, parent.line)
        if parent not in drafts:
            raise mistake(unknown("parent", parent, drafts), parent.line)
        if is_own and parent == name:
            cause = "its 'utility' is by its options already, so it is no parent"
            raise mistake(cause, parent.line)
        if drafts[parent].broken:
            raise AlreadyReported
        if names.count(parent) > 1:
            raise mistake(f"the parent {quote(parent)} is listed twice", parent.line)
    parents = [drafts[parent] for parent in names]
    binder = Binder(parents, context)
    # A payoff is nested by its parents' states, which are inputs after those for their values.
    by = parents[: min(listed, max(map(nest_depth, nests)))]
    sizes, states = binder.sizes[: len(by)], [variable(len(parents) + i) for i in range(len(by))]
    admit_payoffs(len(nests) * math.prod(sizes))
    terms = []
    for nest in nests:
        leaves, which = unnest(nest, by)
        for leaf in leaves:
            params.parse(leaf.value)  # which refuses a list or mapping
        bound = [binder.term(leaf.value) for leaf in leaves if isinstance(leaf.value, Text)]
        if any(not term.inputs and abs(term.value) > _LARGEST for term in bound):
            raise mistake("a payoff passes the limit of 1e300", nest.line)
        terms.append(nested(dict(enumerate(bound)), which, states, sizes))
    description, label = (
        as_text(given.get(key, EMPTY), quote(key)).strip() for key in ("description", "label")
    )
    decision = str(name) if is_own else None
    utility = Utility(str(name), tuple(map(str, names)), None, (), decision, description, label)
    if not any(
        i < len(parents) and parents[i].domain.is_numeric for term in terms for i in term.inputs
    ):
        admit_payoffs(len(nests) * math.prod(binder.sizes))
        rows = [_table(term, binder, nest.line) for term, nest in zip(terms, nests, strict=True)]
        return replace(utility, values=np.array(rows))
    for term, nest in zip(terms, nests, strict=True):
        law = UtilityLaw((term,))
        inputs = law_checks.prior_inputs(law, binder, context.priors, nodes, frozenset())
        if witness := first_fault(law, inputs, ends=False):
            cause = law_checks.describe(witness, binder)
            if not law_checks.holds_at_middles(law, binder):
                raise mistake(cause, nest.line)
            params.doubt(cause, nest.line, law_checks.numeric_inputs(law, binder))
    return replace(utility, terms=tuple(terms))


def _table(term: Term, binder: Binder, line: int | None) -> Array:
    """Work out a payoff in discrete parents alone, exactly, for each combination of states."""
    count = len(binder.sizes)
    used = sorted({index % count for index in term.inputs})
    values = []
    for states in itertools.product(*(range(binder.sizes[index]) for index in used)):
        case = dict(zip(used, states, strict=True))
        case |= {count + index: state for index, state in case.items()}  # as the nest reads them
        try:
            values.append(exact(term, case))
        except ExpressionError as error:
            where = ", ".join(binder.label(index, case[index]) for index in used)
            raise mistake(f"the payoff {error} at {where}", line) from None
    # Parents of one state get no axis, since numpy allows an array only 64.
    shape = [(size if i in used else 1, size) for i, size in enumerate(binder.sizes) if size > 1]
    grid = np.array(values, dtype=object).reshape([length for length, _ in shape])
    return np.broadcast_to(grid, [size for _, size in shape]).ravel()
