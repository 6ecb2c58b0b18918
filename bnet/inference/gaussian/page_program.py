"""The offline page's program for a linear Gaussian network, which needs no cells.

The discrete nodes make an ordinary program of tables. Each block of quantities adds one slot to it,
below the block's discrete parents, in which the page puts the density of the block's findings.
`Block` in `explorer/web/types.d.ts` describes the equations from which it finds that.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np

from bnet.inference import cells
from bnet.inference.budget import Budget
from bnet.model.kinds.table import Tabular
from bnet.model.linear import LinearGaussian, linear_gaussian
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import computed_table, every_combination, flat_index
from bnet.support import limits


def program(model: Model, budget: Budget) -> dict[str, Any] | None:
    """Return the program, or None unless all the quantities are linear Gaussian, and few enough."""
    if not (lines := _lines(model)):
        return None
    links: nx.Graph[int] = nx.empty_graph(lines)
    links.add_edges_from((v, model.parents[v][i]) for v in lines for i in lines[v].numeric)
    blocks = [sorted(own, key=model.parents_first) for own in nx.connected_components(links)]
    parents = [
        sorted({model.parents[v][i] for v in own for i in lines[v].discrete}) for own in blocks
    ]
    cases = [math.prod(len(model.node_of[p].states) for p in own) for own in parents]
    entries = sum(count * len(own) ** 2 for count, own in zip(cases, blocks, strict=True))
    if entries > limits.PAGE_COVARIANCES or max(cases) > limits.PAGE_CASES:
        return None

    nodes = {name: node for name, node in model.nodes.items() if name not in model.quantities}
    names = [f" block {index}" for index in range(len(blocks))]  # no node can have such a name
    for name, own, count in zip(names, parents, cases, strict=True):
        # It has two states, since the core would drop a variable that had only one.
        even = Tabular(computed_table(np.full((count, 2), 0.5)))
        nodes[name] = Node(name, ("a", "b"), tuple(model.variables[p] for p in own), even)
    found = cells.page_program.program(Model(nodes), budget)
    records = dict(zip(nodes, found["nodes"], strict=True))
    places = {name: place for place, name in enumerate(model.nodes)}
    return found | {
        "nodes": [records.get(name) or _node_record(node) for name, node in model.nodes.items()],
        "blocks": [
            {
                "slot": records[name]["slots"][0],
                "parents": [records[model.variables[p]]["slots"][0] for p in own],
                "equations": _equations(model, lines, block, own, places),
            }
            for name, block, own in zip(names, blocks, parents, strict=True)
        ],
    }


def _lines(model: Model) -> dict[int, LinearGaussian] | None:
    """Return each quantity's equation, or None if the network has anything that needs cells."""
    has_readers = set(model.involving_quantities) != model.quantities
    count = sum(len(model.copies[name]) for name in model.quantities)
    if has_readers or model.decisions or model.utilities or count > limits.PAGE_VARIABLES:
        return None
    found = {}
    for variable in (v for name in model.quantities for v in model.copies[name]):
        line = linear_gaussian(model, variable)
        if line is None or model.node_of[variable].domain.whole:
            return None
        choosing = [model.node_of[model.parents[variable][i]] for i in line.discrete]
        if any(node.repeat or node.name in model.quantities for node in choosing):
            return None
        found[variable] = line
    return dict(sorted(found.items()))


def _node_record(node: Node) -> dict[str, Any]:
    """Return a quantity's `ProgramNode`. Its copies have no slots of their own."""
    return {
        "slots": [-1] * (node.repeat or 1),
        "binSlots": [],
        "isGaussian": True,
        "bins": cells.page_program.bins_record(node),
    } | dict.fromkeys(("counted", "hasCells", "hasPieces", "hasTable"), False)


def _equations(
    model: Model,
    lines: Mapping[int, LinearGaussian],
    block: Sequence[int],
    parents: Sequence[int],
    places: Mapping[str, int],
) -> list[dict[str, Any]]:
    """Return a block's equations, each with its numbers in every case of all the parents."""
    sizes = {parent: len(model.node_of[parent].states) for parent in parents}
    states = dict(zip(parents, every_combination(list(sizes.values())), strict=True))
    positions, found = {variable: position for position, variable in enumerate(block)}, []
    for variable in block:
        line, own, name = lines[variable], model.parents[variable], model.node_of[variable].name
        choosing = [(states[own[i]], sizes[own[i]]) for i in line.discrete]
        found.append(
            {
                "place": places[name],
                "copy": variable - model.copies[name][0],
                "inputs": [positions[own[i]] for i in line.numeric],
                "inLogs": line.in_logs,
                "numbers": line.parameters[flat_index(choosing, math.prod(sizes.values()))],
            }
        )
    return found
