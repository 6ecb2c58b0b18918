"""What `fit` takes as a structure: a Network, a file, a dict, or its links alone.

It also says which columns of the data stand for the structure's nodes.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, cast

from bnet import formats
from bnet.cases import frames
from bnet.errors import DataError, mistake
from bnet.model.evidence.lookup import find_variables
from bnet.model.model import Model
from bnet.network import Network, VariableNames
from bnet.spec.build import Overrides
from bnet.spec.structure import Structure
from bnet.support.arguments import as_several, is_pair, is_several
from bnet.support.files import PathLike, as_path
from bnet.support.text import listing, quote

StructureLike = Network | Mapping[str, Any] | PathLike | Iterable[Any]


def read_structure(source: StructureLike | Structure, params: Overrides = None) -> Structure:
    """Return the structure that a user's argument gives, with `params` overriding a file's own."""
    if isinstance(source, Structure):
        return source
    if isinstance(source, Network):
        return Structure(source.model, budget=source.engine.budget)
    if is_links(source):
        return Structure.from_data({"nodes": nodes_from_links(source)}, params)
    if not isinstance(source, str | os.PathLike):
        return Structure.from_data(cast(Any, source), params)
    return formats.read_structure_file(as_path(source), params)


def is_links(source: object) -> bool:
    """Whether a structure is given by its links alone."""
    # A mapping is a model, except for a networkx graph's `edges`, which are also a set.
    is_other = isinstance(source, Mapping | bytes | Structure)
    return isinstance(source, Set) or (is_several(source) and not is_other)


def nodes_from_links(source: Any) -> dict[str, dict[str, Any]]:
    """Return the `nodes` section for a list of edges, or for a networkx graph.

    A vertex of the graph may have the attributes `states` and `latent`.
    """
    nodes: dict[str, dict[str, Any]] = {}
    if hasattr(source, "is_directed"):
        if not source.is_directed():
            raise mistake("the graph's links have no direction: give a networkx DiGraph")
        latents = getattr(source, "latents", ())  # as a graph of pgmpy has them
        for name, own in source.nodes(data=True):
            nodes[str(name)] = {} if own.get("states") is None else {"states": own["states"]}
            if own.get("latent") or name in latents:
                nodes[str(name)]["latent"] = "true"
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


def columns_of_nodes(
    model: Model,
    labels: list[Hashable],
    weights_at: int | None,
    hidden: VariableNames,
    held: Iterable[str] = (),
) -> dict[int, int]:
    """Return the position of the column of each variable that has one.

    A node with no column beside a column with no node is refused. If that column is misnamed, its
    node would be taken as hidden, and be filled with a guess. That does not apply to a node
    that is `latent`, or whose table is `held` fixed.
    """
    absent = set(find_variables(model, as_several(hidden)))
    excused = absent.union(model.latent, *(model.copies[name] for name in held))
    aside = [] if weights_at is None else [weights_at]
    found = frames.match_columns(model, labels, ignore=aside, hidden=absent)
    used = {*found.values(), *aside}
    spare = [label for position, label in enumerate(labels) if position not in used]
    unmatched = [name for name, copies in model.copies.items() if found.keys().isdisjoint(copies)]
    lacking = [name for name in unmatched if model.copies[name][0] not in excused]
    if spare and lacking:
        raise DataError(
            f"there is no column for {listing(lacking)}, and no node for {listing(spare)}: rename "
            "the column if they are the same, or else say that the node is hidden "
            "(hidden=, or --hidden)"
        )
    return found
