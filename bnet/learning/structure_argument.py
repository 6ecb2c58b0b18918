"""What `fit` takes as a structure: a Network, a file, a dict, or its links alone."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any, cast

from bnet import formats
from bnet.errors import mistake
from bnet.network import Network
from bnet.spec.build import Overrides
from bnet.spec.structure import Structure
from bnet.support.arguments import is_pair, is_several
from bnet.support.files import PathLike, as_path
from bnet.support.text import quote

StructureLike = Network | Mapping[str, Any] | PathLike | Iterable[Any]


def read_structure(source: StructureLike | Structure, params: Overrides = None) -> Structure:
    """Return the structure that a user's argument gives, with `params` overriding a file's own."""
    if isinstance(source, Structure):
        return source
    if isinstance(source, Network):
        return Structure(source.model, budget=source.engine.budget)
    # A mapping is a model, except for a networkx graph's `edges`, which are also a set.
    if isinstance(source, Set) or (is_several(source) and not isinstance(source, Mapping | bytes)):
        return Structure.from_data({"nodes": _nodes_from_links(source)}, params)
    if not isinstance(source, str | os.PathLike):
        return Structure.from_data(cast(Any, source), params)
    return formats.read_structure_file(as_path(source), params)


def _nodes_from_links(source: Any) -> dict[str, dict[str, Any]]:
    """Return the `nodes` section for a list of edges, or for a networkx graph and its `states`."""
    nodes: dict[str, dict[str, Any]] = {}
    if hasattr(source, "is_directed"):
        if not source.is_directed():
            raise mistake("the graph's links have no direction: give a networkx DiGraph")
        for name, states in source.nodes(data="states"):
            nodes[str(name)] = {} if states is None else {"states": states}
        source = source.in_edges()
    for edge in source:
        if not is_pair(edge):
            raise mistake(f"an edge is a pair such as ('A', 'B'), and {quote(edge)} is not one")
        parent, child = map(str, edge)
        nodes.setdefault(parent, {})
        parents = nodes.setdefault(child, {}).setdefault("parents", [])
        if parent not in parents:
            parents.append(parent)
    return nodes
