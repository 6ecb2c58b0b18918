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
from bnet.model.kinds.formula import Payoff
from bnet.model.node import Node
from bnet.model.priors import first_fault
from bnet.model.problems import AlreadyReported
from bnet.spec import faults
from bnet.spec.binding import Binder, nested
from bnet.spec.context import Context
from bnet.spec.document import Map, Text, Value, as_names, as_text, text, texts_in
from bnet.spec.tables import unnest
from bnet.support.arrays import Array
from bnet.support.text import quote, unknown


def read_utility(
    name: Text,
    given: Mapping[str, Value],
    is_own: bool,
    drafts: Mapping[str, Draft],
    nodes: Mapping[str, Node],
    context: Context,
) -> Utility:
    """A decision's own has a nest for each option, and any other one nest."""
    params, names = context.params, as_names(given.get("parents", Text()), "'parents'")
    section, listed = given["utility"], len(names)
    nests = [section]
    if is_own:
        assert isinstance(section, Map)
        nests = [section[Text(option)] for option in drafts[name].states]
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
            raise mistake(
                "its 'utility' is by its options already, so it is no parent", parent.line
            )
        if drafts[parent].broken:
            raise AlreadyReported
        if names.count(parent) > 1:
            raise mistake(f"the parent {quote(parent)} is listed twice", parent.line)
    parents = [drafts[parent] for parent in names]
    binder = Binder(parents, params, context.nodes)
    # A payoff is nested by its parents' states, which are inputs after those for their values.
    by = parents[: min(listed, max(map(_depth, nests)))]
    sizes, states = binder.sizes[: len(by)], [variable(len(parents) + i) for i in range(len(by))]
    admit_payoffs(len(nests) * math.prod(sizes))
    terms = []
    for nest in nests:
        leaves, which = unnest(nest, by)
        for _, value in leaves:
            params.parse(value)  # which refuses a list or mapping
        bound = [binder.term(value) for _, value in leaves if isinstance(value, Text)]
        if any(not term.inputs and abs(term.value) > 1e300 for term in bound):
            raise mistake("a payoff passes the limit of 1e300", nest.line)
        terms.append(nested(dict(enumerate(bound)), which, states, sizes))
    description, label = (
        as_text(given.get(key, Text()), quote(key)).strip() for key in ("description", "label")
    )
    utility = Utility(
        str(name),
        tuple(map(str, names)),
        None,
        (),
        str(name) if is_own else None,
        description,
        label,
    )
    if not any(i < len(parents) and parents[i].bins for term in terms for i in term.inputs):
        admit_payoffs(len(nests) * math.prod(binder.sizes))
        rows = [_table(term, binder, nest.line) for term, nest in zip(terms, nests, strict=True)]
        return replace(utility, values=np.array(rows))
    for term, nest in zip(terms, nests, strict=True):
        law = Payoff((term,))
        inputs = faults.prior_inputs(law, binder, context.priors, nodes, frozenset())
        if witness := first_fault(law, inputs, ends=False):
            if not faults.holds_at_middles(law, binder):
                raise mistake(faults.describe(witness, binder), nest.line)
            settled_by = faults.numeric_inputs(law, binder)
            params.doubt(faults.describe(witness, binder), nest.line, settled_by)
    return replace(utility, terms=tuple(terms))


def _depth(nest: Value) -> int:
    return 1 + max(map(_depth, nest.values()), default=0) if isinstance(nest, Map) else 0


def _table(term: Term, binder: Binder, line: int | None) -> Array:
    """A payoff in discrete parents alone, as a fraction for each combination of their states."""
    count = len(binder.sizes)
    used = sorted({index % count for index in term.inputs})
    values = []
    for states in itertools.product(*(range(binder.sizes[index]) for index in used)):
        case = {
            index + extra: state
            for index, state in zip(used, states, strict=True)
            for extra in (0, count)
        }
        try:
            values.append(exact(term, case))
        except ExpressionError as error:
            where = ", ".join(
                f"{binder.name_of(i)}={binder.inputs[i].states[case[i]]}" for i in used
            )
            raise mistake(f"the payoff {error} at {where}", line) from None
    shape = [(size if i in used else 1, size) for i, size in enumerate(binder.sizes) if size > 1]
    grid = np.array(values, dtype=object).reshape([length for length, _ in shape])
    return np.broadcast_to(grid, [size for _, size in shape]).ravel()
