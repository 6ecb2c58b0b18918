"""How sure a posterior is, given the cases that the tables were fitted to."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_uint64
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnet import core, methods
from bnet.errors import QueryError
from bnet.inference import Budget, Cases, Engine, make_engine
from bnet.model.domains.histogram import Summary
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import check_numeric, counts_of, find_variable
from bnet.model.evidence.values import Given
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.linear import MOST_CASES
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.model.training import Training
from bnet.model.training.counts import by_part
from bnet.model.training.estimates import dirichlet, fitted_regression
from bnet.network import Network
from bnet.spec.instances import pools
from bnet.support import arguments
from bnet.support.arrays import Array, Generator
from bnet.support.progress import progress
from bnet.support.text import listing

_BLOCK_ENTRIES = 2**20  # drawn at a time: a larger block takes fewer calls, and more memory
_SHARING_DRAWS = 128  # on one set of cells: with more, an elimination often outgrows its memory
_TAIL_DRAWS = 20  # that must fall beyond each end of the interval, for that end to be steady
_ROUNDING = 1e-12  # the relative difference within which two draws give the same answer


class _Question(NamedTuple):
    """What is asked of every draw, with the regressions that are to be drawn for it."""

    target: int
    known: Evidence
    summary: bool
    budget: Budget
    regressions: dict[str, Regression | Logistic]
    rng: Generator
    pooled: dict[str, str]  # for each node that shares its numbers: the first that has them

    def on_draws(self, tables: dict[str, Node], draw: Node | None) -> tuple[Engine, Evidence]:
        """Return the network with these tables and drawn regressions, and the evidence for it."""
        model, added = self.known.model, {draw.name: draw} if draw else {}
        nodes = {**model.nodes, **tables, **added}
        seeds = {first: self.rng.integers(2**63) for first in self.pooled.values()}
        for name, kind in self.regressions.items():
            rng = (
                np.random.default_rng(seeds[self.pooled[name]]) if name in self.pooled else self.rng
            )
            law = kind.drawn(model.training.counts[name], rng, draw)
            nodes[name] = replace(nodes[name], parents=(*nodes[name].parents, *added), kind=law)
        model = replace(model, nodes=nodes, training=Training(), soft=None)
        return make_engine(model, self.budget), replace(self.known, model=model)


def uncertainty(
    net: Network,
    target: str,
    evidence: Given = None,
    level: float = 0.95,
    *,
    likelihood: Given = None,
    do: Given = None,
    summary: bool = False,
    draws: int = 4000,
    seed: arguments.Seed = 0,
) -> pd.DataFrame:
    """Return how sure a posterior is, given the cases that the network was fitted to.

    The tables and the regressions are drawn from their posteriors, and the question is asked of
    each draw. The links and bins are taken to be right, and so is any node that has no counts.

    Parameters
    ----------
    net : Network
        A network with counts of cases, as `bnet.fit`, `bnet.learn` and `bnet.update` give.
    target : str
        The variable to ask about.
    evidence : mapping, optional
        What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
    level : float, default 0.95
        The probability of the credible interval, between 0 and 1.
    likelihood : mapping, optional
        Soft evidence: for a variable, a weight for each of its states.
    do : mapping, optional
        Interventions: for a variable, the state or number that it is set to.
    summary : bool, default False
        Whether the rows are a numeric target's mean, sd, median and 95% interval, as
        `bnet.analysis.summary` gives them, in place of its bins.
    draws : int, default 4000
        How many times to draw the tables. At least 20 draws must fall beyond each end of the
        interval, so a level of 0.95 takes 800 or more.
    seed : int, numpy.random.Generator or None, default 0
        The source of randomness. With None, each call gives other draws.

    Returns
    -------
    pandas.DataFrame
        A row for each state, with the "mean" of its posterior over the draws, and the "lower" and
        "upper" ends of the central credible interval. ``attrs["exact"]`` names the nodes that can
        bear on the answer and have no counts. ``attrs["method"]`` says how the question was
        answered for each draw.

    Raises
    ------
    QueryError
        If an argument is not valid, the answer rests only on tables with no counts, or a table is
        not the one that its counts give.
    ImpossibleEvidence
        If the evidence has probability 0.
    TooLarge
        If the answer cannot be found within the network's limits.

    Examples
    --------
    >>> import bnet
    >>> import pandas as pd
    >>> cases = pd.DataFrame({"Test": ["pos"] * 8 + ["neg"], "Ill": ["yes"] * 8 + ["no"]})
    >>> net = bnet.fit([("Test", "Ill")], cases)
    >>> bnet.analysis.uncertainty(net, "Ill", {"Test": "pos"}, draws=800).round(1)
         mean  lower  upper
    Ill
    no    0.1    0.0    0.3
    yes   0.9    0.7    1.0
    """
    model, variable = net.model, find_variable(net.model, target)
    known, rng = resolve(model, evidence, likelihood, do), arguments.generator(seed)
    if summary:
        check_numeric(model, variable)
    level = arguments.level(level)
    least = round(2 * _TAIL_DRAWS / (1 - level))
    if (draws := arguments.whole("draws", draws, 1)) < least:
        raise QueryError(f"a level of {level:g} takes {least:,} draws or more (draws=, or --draws)")
    found = answers_by_draw(net, variable, known, summary, draws, rng)
    names, counts = relevant_nodes(variable, known), model.training.counts
    typed = {name: model.nodes[name].kind for name in names if name not in counts}
    exact = [name for name, k in typed.items() if k.parts or (k.law and k.key != "value")]
    is_decision = model.node_of[variable].name in model.decisions
    may_be_constant = is_decision or variable in known.observed | known.forced
    if exact and not may_be_constant and np.allclose(found, found[0], rtol=_ROUNDING, atol=0):
        raise QueryError(
            f"the answer rests only on tables that have no counts, among {listing(exact)}"
        )
    lower, upper = np.quantile(found, [(1 - level) / 2, (1 + level) / 2], axis=0)
    columns = {"mean": np.mean(found, axis=0), "lower": lower, "upper": upper}
    figures = pd.Index(Summary._fields, name=model.variables[variable])
    table = pd.DataFrame(columns, figures if summary else net.labels.index(variable))
    table.attrs["exact"] = exact
    return methods.record(table, methods.of_question(net.engine, [variable], known))


def answers_by_draw(
    net: Network,
    variable: int,
    known: Evidence,
    summary: bool,
    draws: int,
    rng: Generator,
    whole_tables: bool = False,
) -> Array:
    """Return a row for each draw of the tables, with the variable's posterior or its summary.

    With `whole_tables`, rows that the question does not reach are drawn too. Two questions that
    differ only in their values are then asked of the same draws, if they have the same seed.
    """
    model = net.model
    names = relevant_nodes(variable, known)
    counts = counts_of(model, names)
    net.engine.posterior([variable], known)  # which may refuse the question
    regressions = {name: kind for name in counts if (kind := fitted_regression(model, name))}
    tables = [model.nodes[name] for name in counts if name not in regressions]
    alphas = {node: dirichlet(node, counts[node.name]) for node in tables}
    # The instances of a part were fitted to the same counts, so they err together.
    pooled = {name: pool[0] for pool in pools(model) for name in pool if name in counts}
    question = _Question(variable, known, summary, net.engine.budget, regressions, rng, pooled)
    method = methods.of_question(net.engine, [variable], known)
    ask = _ask_in_turn
    # Policies and a noisy-MAX's factors must be worked out anew for each draw.
    is_plain = not model.decisions and all(isinstance(n.kind, Tabular) for n in alphas)
    if is_plain and method != methods.TABLES:
        ask = _ask_on_shared_cells if method == methods.CELLS else _ask_together
    elif is_plain and not model.has_many_copies:
        ask = _ask_together
        alphas = (
            alphas
            if whole_tables or pooled
            else _requisite_rows(variable, known.expanded(), alphas)
        )
    block = _BLOCK_ENTRIES // (1 + sum(alpha.size for alpha in alphas.values()))
    block = max(min([block, *(MOST_CASES // k.design.cases for k in regressions.values())]), 1)
    answers = []
    threads = ThreadPoolExecutor(net.engine.budget.threads_to_use())
    with threads, progress("Drawing tables", draws) as advance:
        for start in range(0, draws, block):
            size = min(block, draws - start)
            # Each table has a seed of its own, so that the number of threads changes no draw.
            owners = [pooled.get(node.name, node.name) for node in alphas]
            by_owner = dict(
                zip(owners, rng.integers(2**63, size=len(alphas)).tolist(), strict=True)
            )
            seeds = map(by_owner.__getitem__, owners)
            rows = threads.map(_draw_rows, alphas.values(), repeat(size), seeds)
            drawn = dict(zip(alphas, rows, strict=True))
            for posteriors in ask(question, drawn, size):
                answers.append(posteriors)
                advance(len(posteriors))
    return np.concatenate(answers)


def relevant_nodes(target: int, known: Evidence) -> list[str]:
    """Return the nodes whose tables the answer can depend on."""
    model = known.model
    if model.is_diagram or any(node.limits for node in model.nodes.values()):
        return [name for name in model.nodes if name not in model.decisions]
    asked = [model.node_of[variable].name for variable in (target, *known.findings)]
    ancestors = model.graph.ancestors(asked)
    return [name for name in model.nodes if name in ancestors]


def _requisite_rows(target: int, known: Evidence, alphas: dict[Node, Array]) -> dict[Node, Array]:
    """Return the nodes that the answer depends on, cut from their known parents, and their alphas.

    Drawing takes most of the time, so it pays to draw only the rows that the question reaches.
    """
    model, fixed = known.model, known.observed | known.forced
    reached = model.variable_graph.d_connected([target], fixed, set(known.findings)) - fixed.keys()
    requisite = {}
    for node, alpha in alphas.items():
        copies = model.copies[node.name]
        if all(reached.isdisjoint([copy, *model.parents[copy]]) for copy in copies):
            continue
        if not node.repeat:  # whose copies would share the table, but not their findings
            rows, free = 1, list[str]()
            for parent in model.parents[copies[0]]:
                size = len(model.node_of[parent].states)
                if parent in fixed:
                    alpha = alpha.reshape(rows, size, -1)[:, fixed[parent]]
                else:
                    rows, free = rows * size, [*free, model.variables[parent]]
            node, alpha = replace(node, parents=tuple(free)), alpha.reshape(rows, -1)
            if (state := fixed.get(copies[0])) is not None and len(node.states) > 2:
                # Only that state's probability is read, and the others' sum is one gamma draw.
                seen, others = alpha[:, state], np.delete(alpha, state, axis=1).sum(axis=1)
                alpha = np.zeros(alpha.shape)
                alpha[:, state], alpha[:, state - 1] = seen, others
        requisite[node] = alpha
    return requisite


def _draw_rows(alpha: Array, count: int, seed: int) -> Array:
    """Draw every row `count` times from its Dirichlet distribution. numpy takes twice as long."""
    rows, numbers = np.empty((count, *alpha.shape)), map(c_uint64, (*alpha.shape, count, seed))
    if core.library.bnet_dirichlet(alpha.tobytes(), *numbers, core.pointer(rows)):
        raise core.out_of_memory()
    return rows


def _ask_together(question: _Question, drawn: dict[Node, Array], count: int) -> Iterator[Array]:
    """Yield all the draws' answers, from one network in which the draw is a parent of each."""
    draw = Node("", ("",) * count, (), UniformRoot(count))  # no other node can have that name
    nodes = {n.name: _with_rows(replace(n, parents=("", *n.parents)), r) for n, r in drawn.items()}
    engine, known = question.on_draws(nodes, draw)
    cases = Cases({known.model.copies[draw.name][0]: np.arange(count)}, count)
    yield (engine.summaries if question.summary else engine.score)(question.target, cases, known)


def _ask_on_shared_cells(
    question: _Question, drawn: dict[Node, Array], count: int
) -> Iterator[Array]:
    """Yield the draws' answers, from cells that are refined until each of them is accurate."""
    for part in np.array_split(np.arange(count), (count - 1) // _SHARING_DRAWS + 1):
        tables = {node: rows[part] for node, rows in drawn.items()}
        yield from _ask_together(question, tables, len(part))


def _ask_in_turn(question: _Question, drawn: dict[Node, Array], count: int) -> Iterator[Array]:
    """Yield each draw's answer as a row, from a network of its own."""
    for index in range(count):
        nodes = {node.name: _with_rows(node, rows[[index]]) for node, rows in drawn.items()}
        engine, known = question.on_draws(nodes, None)
        if question.summary:
            yield np.array([engine.summarize(question.target, known).summary])
        else:
            yield engine.posterior([question.target], known)[None]


def _with_rows(node: Node, rows: Array) -> Node:
    """Return the node with other tables, from some draws that each have all its rows end to end."""
    parts = by_part(rows.swapaxes(0, 1), node.kind.parts)
    return node.with_parts([computed_table(part.swapaxes(0, 1)) for part in parts])
