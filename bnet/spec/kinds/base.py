"""A node as it was written, and what a kind of node declares.

To add a kind, write a module in this folder that lists a `KindSpec` in `KINDS`, and name the module
in `registry`. `ranked` is a short example. The kind's reader makes a plain table, or an instance of
`bnet.model.kinds.base.Kind` if it has factors, draws or estimates of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from bnet.errors import mistake
from bnet.model.assemble import Draft, Maker
from bnet.spec.document import EMPTY, Map, Text, Value, as_names, lookup
from bnet.spec.kinds.schema_parts import Schema
from bnet.spec.reading.context import Context
from bnet.spec.reading.ranges import Range, read_pieces, read_range, read_truth


class KindSpec(NamedTuple):
    """All that the format knows of one kind of node. Only the first three fields are required."""

    key: str  # the key of a node that holds this kind's section
    # Sets the draft's states (by `read_states`) and any parents that the section names. It returns
    # the function that makes the table or `Kind`, which is called once the parents are finished.
    read: Callable[[NodeSpec, Draft, Context], Maker]
    schema: Callable[[], Mapping[str, Schema]]  # gives the JSON Schema of its key and companions
    # Gives the names in its section that may be nodes, without needing their states.
    named_nodes: Callable[[Value], Iterable[str]] = lambda section: ()
    # If its section has fixed keys: the one that maps each parent to something, and those whose
    # values are words. Every other text in a section is taken to be an expression.
    by_parent: str | None = None
    settings: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()  # the keys of a node that go with this kind alone
    replaces: tuple[str, ...] = ()  # the keys that an edit drops when it gives a node this kind

    # Whether its section has a row for each combination of `parents` and then `previous`. Only
    # such a kind is nested again when an edit reorders its parents. It can be a step in a chain,
    # and so can a kind that chooses its bins.
    tabular: bool = False
    chooses_bins: bool = False  # whether it makes a quantity, even with no `range`

    # What an edit that reorders states or parents must know, to keep the section's meaning.
    lists_by_state: bool = False  # whether a list in it has an entry for each of the node's states
    ordered_states: bool = False  # whether the order of the node's states means something to it
    ordered_parent_states: bool = False  # whether that of its parents' states does
    leaf_depth: int | None = None  # if it may be nested by `parents`: the mappings below that nest

    aligned: bool = True  # whether the values in its section are saved in one column
    schema_rank: int = 100  # its place in the schema, among keys of which `parents` has rank 0


class NodeSpec(NamedTuple):
    """One entry of the `nodes` section. A property raises a ModelError if its key is malformed."""

    name: Text
    definition: Value
    given: Mapping[str, Value]  # the definition by key, or nothing if it is not a mapping
    kinds: Sequence[KindSpec]  # those whose keys it has, of which a valid node has at most one

    @property
    def kind(self) -> KindSpec | None:
        """Its kind, or None if its table is missing."""
        return self.kinds[0] if self.kinds else None

    @property
    def states(self) -> list[Text] | None:
        """The states that it lists, or None if it has no such key."""
        return as_names(self.given["states"], "'states'") if "states" in self.given else None

    @property
    def parents(self) -> list[Text]:
        """The parents that it lists. The section of its kind may name more."""
        return as_names(self.given.get("parents", EMPTY), "'parents'")

    @property
    def previous(self) -> list[Text]:
        return as_names(self.given.get("previous", EMPTY), "'previous'")

    @property
    def repeat(self) -> Value | None:
        """The number of its copies, as an expression that may use params."""
        return self.given.get("repeat")

    @property
    def whole(self) -> bool:
        return "whole" in self.given and read_truth(self.given["whole"], "'whole'")

    @property
    def is_quantity(self) -> bool:
        return "range" in self.given or any(kind.chooses_bins for kind in self.kinds)

    @property
    def lacks_table(self) -> bool:
        """Whether it has no table, nor any other kind's section."""
        return not self.kinds and (isinstance(self.definition, Map) or self.definition == "")

    @property
    def lacks_states(self) -> bool:
        """Whether nothing in it says which values it takes."""
        return self.lacks_table and "states" not in self.given and "range" not in self.given

    @property
    def links(self) -> list[str]:
        """The names of the nodes that it depends on, among any params that it uses."""
        named = (name for kind in self.kinds for name in kind.named_nodes(self.given[kind.key]))
        return [*self.parents, *self.previous, *named]


def read_states(
    node: NodeSpec, draft: Draft, context: Context, missing: str | None = "the node needs 'states'"
) -> Range:
    """Set a draft's states, and its bins if it has a `range`. Return that range.

    With neither key, it raises the mistake `missing`, or does nothing if that is None.
    """
    found = Range(whole=node.whole)
    if "range" in node.given:
        named = "states" in node.given
        section, tabled = node.given["range"], "table" in node.given or context.to_fit
        found = read_range(section, node.name, context, found.whole, named=named, tabled=tabled)
        draft.bins = found.levels(node.states or []) if named else found.bins()
        if (rows := lookup(section).get("pieces")) is not None:
            draft.bins.pieces = read_pieces(rows, draft.bins, context)
        draft.states = draft.bins.names
    elif "whole" in node.given:
        raise mistake("'whole' goes with a 'range'", node.given["whole"].line)
    elif (states := node.states) is not None:
        draft.states = states
    elif missing:
        raise mistake(missing)
    return found
