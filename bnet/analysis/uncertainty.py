"""How sure a posterior is, given the cases that the tables were fitted to."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from bnet.errors import QueryError
from bnet.inference import make_engine
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import counts_of, find_variable
from bnet.model.node import Node
from bnet.model.ordering import reachable
from bnet.model.tables import computed_table
from bnet.model.training.counts import Counts, by_part
from bnet.network import Network
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.progress import progress
from bnet.support.text import listing

_ENTRIES = 2**20  # drawn at a time
_TAIL = 20  # draws beyond each end of the interval, at least


def uncertainty(
    net: Network,
    target: str,
    evidence: Given = None,
    level: float = 0.95,
    *,
    likelihood: Given = None,
    do: Given = None,
    draws: int = 4000,
    seed: arguments.Seed = 0,
) -> pd.DataFrame:
    """The mean and the central credible interval of the posterior of each state.

    The tables are drawn from their Dirichlet posteriors, and the question is asked of each draw.
    The links and bins are taken as right. So is any table with no counts: `attrs["exact"]` names
    those that can bear on the answer.
    """
    model, variable = net.model, find_variable(net.model, target)
    known, rng = resolve(model, evidence, likelihood, do), arguments.generator(seed)
    if not 0 < (level := arguments.finite("level", level)) < 1:
        raise QueryError(f"level must be between 0 and 1, such as 0.95, and is {level:g}")
    least = round(2 * _TAIL / (1 - level))
    if (draws := arguments.whole("draws", draws, 1)) < least:
        raise QueryError(f"a level of {level:g} takes {least:,} draws or more (draws=, or --draws)")
    names = _bearing(variable, known)
    counts = counts_of(model, names)
    net.engine.posterior([variable], known)  # which may refuse the question
    shapes = {name: _dirichlet(model.nodes[name], own) for name, own in counts.items()}
    block = max(_ENTRIES // (1 + sum(shape.size for shape in shapes.values())), 1)
    found = []
    with progress("Drawing tables", draws) as advance:
        for start in range(0, draws, block):
            size = min(block, draws - start)
            tables = {name: _drawn(shape, size, rng) for name, shape in shapes.items()}
            for index in range(size):
                nodes = {n: _with_rows(model.nodes[n], own[index]) for n, own in tables.items()}
                drawn = replace(model, nodes={**model.nodes, **nodes})
                engine = make_engine(drawn, net.engine.budget)
                found.append(engine.posterior([variable], replace(known, model=drawn)))
                advance(1)
    exact = [name for name in names if name not in counts and model.nodes[name].kind.parts]
    settled = (
        variable in known.observed | known.forced or model.owners[variable].name in model.decisions
    )
    if exact and not settled and np.allclose(found, found[0], 1e-12, 0):
        raise QueryError(
            f"the answer rests only on tables that have no counts, among {listing(exact)}"
        )
    lower, upper = np.quantile(found, [(1 - level) / 2, (1 + level) / 2], axis=0)
    columns = {"mean": np.mean(found, axis=0), "lower": lower, "upper": upper}
    table = pd.DataFrame(columns, net.labels.index(variable))
    table.attrs["exact"] = exact
    return table


def _bearing(target: int, known: Evidence) -> list[str]:
    """The nodes whose tables the answer can depend on."""
    model = known.model
    if model.is_diagram or any(node.limits for node in model.nodes.values()):
        return [name for name in model.nodes if name not in model.decisions]
    asked = [model.owners[variable].name for variable in (target, *known.findings)]
    found = reachable(asked, lambda name: model.nodes[name].sources)
    return [name for name in model.nodes if name in found]


def _dirichlet(node: Node, counts: Counts) -> Array:
    shape = counts.posterior
    if counts.effective_sample_size is not None:
        shape *= (counts.effective_sample_size / shape.sum(axis=1).clip(1e-300))[:, None]
    # With no prior at all, a state that was never seen would be ruled out. Jeffreys's stands in.
    free = np.concatenate(
        [node.kind.adjustable(p) * np.ones(p.values.shape) for p in node.kind.parts]
    )
    bare = np.logical_and(counts.prior.sum(axis=1) == 0, (shape < free / 2).sum(axis=1))
    return np.asarray(shape + bare[:, None] * free / 2)


def _drawn(shape: Array, count: int, rng: np.random.Generator) -> Array:
    gammas = np.maximum(rng.standard_gamma(shape, (count, *shape.shape)), 1e-200 * (shape > 0))
    return np.asarray(gammas / gammas.sum(axis=2, keepdims=True))


def _with_rows(node: Node, rows: Array) -> Node:
    return node.with_parts([computed_table(part) for part in by_part(rows, node.kind.parts)])
