"""Other libraries' objects: pgmpy's networks, and networkx's graphs."""

from __future__ import annotations

import importlib
import itertools
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.errors import TooLarge, mistake
from bnet.formats.foreign.shared.flat_model import chance_only
from bnet.formats.foreign.shared.gaussian import Regressions, can_hold, regressions_of
from bnet.formats.foreign.shared.naming import Namer
from bnet.formats.foreign.shared.reading import ContinuousDraft, finish, unsupported
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.model.assemble import Draft
from bnet.model.decisions import information_sets
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.text import listing, quote

if TYPE_CHECKING:
    import networkx as nx

_MOST_AXES = 64  # numpy's limit, and pgmpy has an axis for each parent
# A compact table, such as a noisy-MAX, is spelled out in a networkx graph up to this many entries.
_MOST_ENTRIES = 2**20


@contextmanager
def pgmpy(module: str) -> Iterator[Any]:
    """Import one of pgmpy's modules, and keep its logging and warnings out of the user's way."""
    logger = logging.getLogger("pgmpy")
    root_handlers, root_level = logging.root.handlers.copy(), logging.root.level
    disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield importlib.import_module(f"pgmpy.{module}")
    finally:
        logger.disabled, logging.root.handlers[:] = disabled, root_handlers
        logging.root.setLevel(root_level)


def is_gaussian(model: Model) -> bool:
    """Return whether pgmpy can hold the model as a LinearGaussianBayesianNetwork."""
    return len(model.quantities) == len(model.nodes) and can_hold(model)


def _to_gaussian_pgmpy(model: Model) -> Any:
    with pgmpy("models") as models, pgmpy("factors.continuous") as factors:
        network = models.LinearGaussianBayesianNetwork()
        network.add_nodes_from(model.variables)
        network.name = model.name
        for number, name in enumerate(model.variables):
            parents = [model.variables[parent] for parent in model.parents[number]]
            network.add_edges_from((parent, name) for parent in parents)
            intercept, sd, *slopes = regressions_of(model, number)[0].tolist()
            network.cpds.append(factors.LinearGaussianCPD(name, [intercept, *slopes], sd, parents))
        return network


def to_pgmpy(model: Model) -> Any:
    """Convert a model that has only tables, or of which `is_gaussian` holds."""
    if model.quantities:
        return _to_gaussian_pgmpy(model)
    model = chance_only(model, "pgmpy")
    with pgmpy("models") as models, pgmpy("factors.discrete") as factors:
        network = models.DiscreteBayesianNetwork()
        network.add_nodes_from(model.variables)
        network.name = model.name
        for name, node, numbers in zip(model.variables, model.node_of, model.parents, strict=True):
            values = node.table.values.T.copy()
            if len(numbers) >= _MOST_AXES:
                raise TooLarge(f"{quote(name)} has more parents than pgmpy can hold")
            parents = {model.variables[p]: list(model.node_of[p].states) for p in numbers}
            network.add_edges_from((parent, name) for parent in parents)
            sizes = list(map(len, parents.values()))
            names = {name: list(node.states), **parents}
            network.cpds.append(
                factors.TabularCPD(name, len(values), values, list(parents), sizes, names)
            )
        return network


def from_pgmpy(network: Any) -> Model:
    """Convert a pgmpy network. A name that is not text, such as the state 0, becomes text."""
    if not (hasattr(network, "cpds") and hasattr(network, "predecessors")):
        raise mistake(f"a {type(network).__name__} is not a pgmpy Bayesian network")
    drafts = {node: Draft(str(node), states=["unknown"]) for node in network.nodes}
    tables = []
    for cpd in network.cpds:
        if not (hasattr(cpd, "get_values") or hasattr(cpd, "beta")):
            raise unsupported(f"a node with a {type(cpd).__name__}", None, str(cpd.variable))
        child, *parents = cpd.variables
        if child not in drafts or set(parents) != set(network.predecessors(child)):
            cause = f"its table's parents ({listing(parents)}) are not its parents in the graph"
            raise mistake(cause, node=str(child))
        if hasattr(cpd, "beta"):
            drafts[child] = _gaussian_draft(cpd)
            continue
        names = {variable: list(map(str, cpd.state_names[variable])) for variable in cpd.variables}
        drafts[child].states = names[child]
        # By label, since each table has its own order for a parent's states.
        labels = list(itertools.product(*(names[parent] for parent in parents)))
        header = Draft(str(child), parents=list(map(str, parents)))
        rows = np.asarray(cpd.get_values(), float).T
        tables.append(TableDraft(header, None, labels=labels, rows=rows))
    return finish(list(drafts.values()), tables, str(network.name or ""))


def _gaussian_draft(cpd: Any) -> ContinuousDraft:
    draft = ContinuousDraft(str(cpd.variable), parents=list(map(str, cpd.evidence)))
    draft.table = Regressions(draft, lambda *_: [[*cpd.beta[:1], cpd.std, *cpd.beta[1:]]])
    return draft


def to_networkx(model: Model) -> nx.DiGraph[str]:
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph(name=model.name, description=model.description)
    is_diagram = bool(model.decisions) and len(model.reported) == len(model.variables)
    known, parts = information_sets(model.decisions), cache(_parts)

    def add(name: str, kind: str, **attributes: Any) -> None:
        graph.add_node(name, **attributes, **({"kind": kind} if is_diagram else {}))

    for name, node, numbers in zip(model.variables, model.node_of, model.parents, strict=True):
        notes: dict[str, Any] = {
            "states": list(node.states),
            "label": node.label,
            "description": node.description,
        }
        notes |= {"latent": True} if node.latent else {}
        if name not in known:
            parents = [model.variables[parent] for parent in numbers]
            add(name, "chance", parents=parents, **notes, **parts(node))
        elif is_diagram:
            add(name, "decision", parents=list(known[name]), **notes, table=None)
    namer = Namer([*graph, *(utility.name for utility in model.utilities)])
    payoffs = model.utilities if is_diagram else ()
    for utility in payoffs:
        name = namer.fresh(f"{utility.name} payoff") if utility.name in graph else utility.name
        table = None if utility.values is None else utility.values.astype(float).reshape(-1, 1)
        notes = {"states": [], "label": utility.label, "description": utility.description}
        add(name, "payoff", parents=list(utility.sources), **notes, table=table)
    for name in list(graph):
        graph.add_edges_from((parent, name) for parent in graph.nodes[name]["parents"])
    return graph


def _parts(node: Node) -> dict[str, Any]:
    """Return the attributes of a node's kind, and its table if that is small enough to give."""
    kind, parts = node.kind, {"table": None, **node.kind.attributes()}
    if not kind.law and (kind.counted or kind.entries <= _MOST_ENTRIES):
        parts["table"] = node.table.values
    return parts
