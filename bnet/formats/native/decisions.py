"""The `decisions` section: payoff tables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bnet.errors import Problem, mistake
from bnet.formats.native import faults
from bnet.formats.native.binding import Binder, nested
from bnet.formats.native.context import Context
from bnet.formats.native.document import (
    Map,
    Text,
    Value,
    as_map,
    as_names,
    as_text,
    fields,
    text,
    texts_in,
)
from bnet.formats.native.tables import unnest
from bnet.model.assemble import Draft
from bnet.model.exact import ExpressionError, exact
from bnet.model.kinds.formula import Payoff
from bnet.model.nodes import Decision, Node
from bnet.model.priors import first_fault
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import Array
from bnet.model.terms import Term, variable
from bnet.support import limits
from bnet.support.text import quote, unknown

KEYS = ("description", "parents", "utility")


def read_decision(
    name: Text,
    definition: Value,
    drafts: Mapping[str, Draft],
    nodes: Mapping[str, Node],
    context: Context,
    problems: Problems,
) -> Decision:
    given = fields(definition, f"decision {quote(name)}", KEYS, problems)
    params, names = context.params, as_names(given.get("parents", Text()), "'parents'")
    options, listed = as_map(given.get("utility", Map()), "'utility'"), len(names)
    if not options:
        raise mistake("it needs 'utility', with an entry for each option")
    for typed in texts_in(options):
        named = [n for n in params.parse(typed).names if n in drafts and n not in params.declared]
        names += [text(each, typed.line) for each in named if each not in names]
    for parent in names:
        if parent not in drafts:
            raise mistake(unknown("parent", parent, drafts), parent.line)
        if drafts[parent].broken:
            raise AlreadyReported
        if drafts[parent].repeat or names.count(parent) > 1:
            raise mistake(
                f"the parent {quote(parent)} is a repeated node, or listed twice", parent.line
            )
    parents = [drafts[parent] for parent in names]
    binder, description = Binder(parents, params, context.nodes), given.get("description", Text())
    # A payoff is nested by its parents' states, which are inputs after those for their values.
    by = parents[: min(listed, max(map(_depth, options.values())))]
    sizes, states = binder.sizes[: len(by)], [variable(len(parents) + i) for i in range(len(by))]
    _admit(len(options) * math.prod(sizes))
    terms = []
    for nest in options.values():
        leaves, which = unnest(nest, by)
        for _, value in leaves:
            params.parse(value)  # which refuses a list or mapping
        bound = [binder.term(value) for _, value in leaves if isinstance(value, Text)]
        if any(not term.inputs and abs(term.value) > 1e300 for term in bound):
            raise mistake("a payoff passes the limit of 1e300", nest.line)
        terms.append(nested(dict(enumerate(bound)), which, states, sizes))
    decision = Decision(
        str(name),
        tuple(map(str, names)),
        tuple(map(str, options)),
        None,
        as_text(description, "'description'").strip(),
    )
    if not any(i < len(parents) and parents[i].bins for term in terms for i in term.inputs):
        _admit(len(options) * math.prod(binder.sizes))
        rows = [
            _table(term, binder, nest.line)
            for term, nest in zip(terms, options.values(), strict=True)
        ]
        return replace(decision, utility=np.array(rows))
    for term, nest in zip(terms, options.values(), strict=True):
        law = Payoff((term,))
        inputs = faults.prior_inputs(law, binder, context.priors, nodes, frozenset())
        if witness := first_fault(law, inputs, ends=False):
            if not faults.holds_at_middles(law, binder):
                raise mistake(faults.describe(witness, binder), nest.line)
            cause = f"decision {quote(name)}: {faults.describe(witness, binder)}"
            decision = replace(decision, fault=Problem(cause, nest.line))
    return replace(decision, payoffs=tuple(terms))


def _depth(nest: Value) -> int:
    return 1 + max(map(_depth, nest.values()), default=0) if isinstance(nest, Map) else 0


def _admit(entries: int) -> None:
    if entries > limits.FORMULA_ENTRIES:
        raise mistake(f"its payoffs pass the limit of {limits.FORMULA_ENTRIES:,} entries")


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
