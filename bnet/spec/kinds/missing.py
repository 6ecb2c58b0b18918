"""A node that has no kind's key: a uniform quantity, or a node whose table is to be fitted."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from bnet.model.assemble import Draft, Maker
from bnet.model.node import Node
from bnet.model.tables import Table, make_table
from bnet.spec.document import Seq, lookup
from bnet.spec.kinds.base import NodeSpec, read_states
from bnet.spec.reading.context import Context
from bnet.support.numerals import infinity

UNIFORM = {"density": "1"}  # how a node that `starts_uniform` is saved, if it is never fitted

# The table of a node whose states, or whose parents' states, the data has yet to give.
_NO_TABLE = Table(np.empty((0, 0)), np.empty((0, 0)))


def read_missing(node: NodeSpec, draft: Draft, context: Context) -> Maker | None:
    """Read a node that has no table. Return None if it cannot do without one."""
    if starts_uniform(node) if context.to_fit else "range" in node.given and not draft.parents:
        from bnet.spec.kinds.law_readers import UniformReader  # tables alone start sooner without

        return UniformReader(node, draft, context)
    if not context.to_fit:
        read_states(node, draft, context, missing="the node has no table")
        return None
    read_states(node, draft, context, missing=None)
    draft.awaits_states = node.lacks_states
    make = partial(_even_table, draft)
    draft.first = make if draft.previous else None
    return make


def starts_uniform(node: NodeSpec) -> bool:
    """Whether a node to be fitted starts as a uniform density, and not as a table of its bins."""
    if "range" not in node.given or "states" in node.given or node.given.get("previous"):
        return False
    edges = lookup(node.given["range"]).get("edges")
    return not (isinstance(edges, Seq) and any(infinity(str(edge)) for edge in edges))


def _even_table(node: Draft, parents: Sequence[Draft], _: Mapping[str, Node]) -> Table:
    """Make the table that a fit starts from, which gives every state the same probability."""
    rows, width = math.prod(len(parent.states) for parent in parents), len(node.states)
    if not rows or not width:
        return _NO_TABLE
    typed = np.full((1, width), Fraction(1, width))
    return make_table(typed, node.states, lambda _: ("a row", None), np.zeros(rows, np.int32))
