"""The `nodes` section: each entry becomes a draft. Its kind reads all but the common keys."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import UNSETTLED, Draft, Maker
from bnet.model.kinds.base import Kind
from bnet.model.node import Node
from bnet.model.problems import AlreadyReported
from bnet.model.tables import Table, rounded, typed_table
from bnet.spec.document import EMPTY, Seq, Text, Value, as_map, as_text, fields, lookup
from bnet.spec.kinds.base import NodeSpec, read_states
from bnet.spec.kinds.registry import KINDS
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import Notes
from bnet.spec.reading.ranges import read_truth
from bnet.support.numerals import infinity
from bnet.support.text import listing, nearest, quote, unknown

T = TypeVar("T")

_OWN_KEYS = ("label", "description", "latent", "states", "range", "whole", "state_labels")
_LINK_KEYS = ("parents", "repeat", "previous", "first")

# The table of a node whose states, or whose parents' states, the data has yet to give.
_NO_TABLE = Table(np.empty((0, 0)), np.empty((0, 0)))


def node_keys() -> list[str]:
    """Return the keys that a node may have, in the order in which messages list them."""
    companions = (key for kind in KINDS.values() for key in kind.companions)
    return [*_OWN_KEYS, *_LINK_KEYS, *companions, "counts", "from_data", "placeholder", *KINDS]


def in_usual_order(definition: Mapping[str, T]) -> dict[str, T]:
    """Return a definition with the keys that give its states and numbers last, in a set order."""
    last = ["range", "states", "state_labels", "parents", "previous", "first", *KINDS, "utility"]
    last += ["counts", "from_data"]
    keys = sorted(definition, key=lambda key: last.index(key) if key in last else -1)
    return {key: definition[key] for key in keys}


class NodeReader:
    """Makes a draft of each node of one spec, and notes the params and doubts that it rests on."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.notes: dict[str, Notes] = {}  # what each node rests on
        self._keys = dict.fromkeys(node_keys())
        self._owners = {key: kind.key for kind in KINDS.values() for key in kind.companions}

    def draft(self, node: NodeSpec) -> Draft:
        """Read a node. If it has a mistake, that goes on the list, and the draft is `broken`."""
        name, given, context = node.name, node.given, self.context
        draft = Draft(name, name.line)
        context.mentions.pop(name, None)  # what it named before it was changed
        context.params.notes = self.notes[str(name)] = Notes(set(), draft.doubts)
        try:
            if isinstance(node.definition, Text) and node.definition and ":" not in node.definition:
                cause = "a node is a mapping, or else its probability of yes, such as 5%"
                raise mistake(f"{cause}, and this is {quote(node.definition)}")
            fields(node.definition, "a node", self._keys, context.problems, name)
            if "parents" in given:
                draft.parents, draft.parents_line = node.parents, given["parents"].line
            draft.description = as_text(given.get("description", EMPTY), "'description'")
            draft.label = as_text(given.get("label", EMPTY), "'label'")
            draft.latent = "latent" in given and read_truth(given["latent"], "'latent'")
            if "placeholder" in given:
                draft.placeholder = read_truth(given["placeholder"], "'placeholder'")
            # A misspelt key is the one mistake: what it would have given is not missing as well.
            for key in given:
                if key not in self._keys and nearest(key, self._keys):
                    raise AlreadyReported
            if node.repeat is not None:
                draft.repeat = context.params.count(node.repeat, "'repeat'")
            if len(node.kinds) > 1:
                raise mistake(f"a node takes only one of {listing([k.key for k in node.kinds])}")
            for key, owner in self._owners.items():
                if key in given and owner not in given:
                    raise mistake(f"{quote(key)} goes with a {quote(owner)}", given[key].line)
            if "previous" in given or "first" in given:
                self._read_previous(node, draft)
            make = (node.kind.read if node.kind else _read_missing)(node, draft, context)
            draft.table = self._with_labels(make, node, draft) if make else None
            draft.first = self._with_labels(draft.first, node, draft) if draft.first else None
        except Exception as error:
            draft.broken = True
            context.problems.note(error, name.line, name)
        return draft

    def _read_previous(self, node: NodeSpec, draft: Draft) -> None:
        given, kind, previous = node.given, node.kind, node.previous
        if not previous:
            if "first" in given:
                raise mistake("'first' goes with 'previous'", given["first"].line)
            return
        line = given["previous"].line
        rule = "'previous' goes with a 'table', 'distribution' or 'value'"
        if not draft.repeat:
            raise mistake("'previous' goes with 'repeat', the number of steps", line)
        if kind is None and not self.context.to_fit:
            raise mistake(rule, line)
        if kind and (not (kind.tabular or kind.chooses_bins) or "overall" in given):
            other = "overall" if "overall" in given else kind.key
            raise mistake(f"{rule}, not {quote(other)}", line)
        if kind and "first" not in given:
            cause = f"the first step has none before it, so it needs its own {kind.key}: 'first'"
            raise mistake(cause, line)
        draft.previous = previous

    def _with_labels(self, make: Maker, node: NodeSpec, draft: Draft) -> Maker:
        """Return a maker that reads the states' labels after `make`, which may settle them."""

        def finish(parents: Sequence[Draft], finished: Mapping[str, Node]) -> Table | Kind:
            self.context.params.notes = self.notes[draft.name]
            try:
                made = make(parents, finished)
            finally:  # without its bins, its children cannot be checked
                draft.broken = draft.states is UNSETTLED
            if "state_labels" in node.given and not draft.awaits_states:
                draft.state_labels = _state_labels(node.given["state_labels"], draft)
            if draft.bins:
                draft.bins.labels = list(map(str, draft.state_labels))
            return made

        return finish


def _read_missing(node: NodeSpec, draft: Draft, context: Context) -> Maker | None:
    """Read a node that has no kind's key: a uniform quantity, or one whose table is to be fitted.

    Return None if it is neither.
    """
    is_root_quantity = "range" in node.given and not draft.parents
    if starts_uniform(node) if context.to_fit else is_root_quantity:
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
    return typed_table([[rounded(1, width)] * width], np.zeros(rows, np.int32))


def _state_labels(section: Value, node: Draft) -> list[str]:
    """Return a label for each state, or an empty list if none has one."""
    states = node.states
    if section and node.bins and node.bins.chosen:
        raise mistake("'state_labels' need a 'range' whose bins stay as they are", section.line)
    if isinstance(section, Seq):
        if len(section) != len(states):
            cause = f"'state_labels' must have a label for each of {listing(states)}"
            raise mistake(cause, section.line)
        return [as_text(label, "a label") for label in section]
    if not (labels := as_map(section, "'state_labels'")):
        return []
    if strays := labels.keys() - set(states):
        stray = strays.pop()
        raise mistake(unknown("state", stray, states, " in 'state_labels'"), stray.line)
    return [as_text(lookup(labels).get(state, EMPTY), "a label") for state in states]
