"""Structure from data. pgmpy does the search, on complete columns of state numbers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import BnetWarning, QueryError
from bnet.formats.foreign.objects import pgmpy
from bnet.inference import BLANK
from bnet.learning.columns import distinct, quantile_edges, states_of, why_unusable
from bnet.learning.data import case_by_case
from bnet.learning.fitting import fit
from bnet.learning.structure import read_structure
from bnet.model.lookup import is_several
from bnet.model.names import Names
from bnet.model.ordering import dependency_order
from bnet.network import Network
from bnet.support import arguments
from bnet.support.progress import progress
from bnet.support.text import listing, quote, unknown

Edge = tuple[int, int]
Method = Literal["hill-climb", "tan", "naive"]

_SCORES = {"bic": "bic-d", "aic": "aic-d", "bdeu": "bdeu", "k2": "k2"}
_FEW = 10  # a numeric column with no more values than this has them as its states
_ROUNDS = 4  # of drawing the blanks and searching again


def learn(
    frame: pd.DataFrame,
    target: str | None = None,
    *,
    method: Method = "hill-climb",
    score: Literal["bic", "aic", "bdeu", "k2"] = "bic",
    required: Iterable[tuple[str, str]] = (),
    forbidden: Iterable[tuple[str, str]] = (),
    max_parents: int = 4,
    bins: int = 4,
    pseudocount: float = 1,
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
) -> Network:
    """A network with its links and tables from the data, the same on every run.

    "tan" (tree-augmented naive Bayes) and "naive" make the `target` a parent of every other node.
    `required` and `forbidden` are (parent, child) pairs. A numeric column is cut into `bins` of
    about equal counts. A column that cannot be a node is left out, with a warning.
    """
    for kind, value, choices in (
        ("method", method, ("hill-climb", "tan", "naive")),
        ("score", score, _SCORES),
    ):
        if str(value) not in choices:
            raise QueryError(unknown(kind, value, choices))
    if method != "hill-climb" and target is None:
        raise QueryError(f"the method '{method}' needs a target")
    bins, max_parents = (
        arguments.whole("bins", bins, 2),
        arguments.whole("max_parents", max_parents, 0),
    )
    # A stream of its own: data sampled with the same seed would be correlated with these draws.
    rng = arguments.generator(seed).spawn(1)[0]
    nodes, skipped, frame = _nodes(frames.without(frames.checked(frame), ignore), bins)

    def find(name: object) -> int:
        if str(name) in skipped:
            raise QueryError(f"the column {quote(name)} cannot be a node: {skipped[str(name)]}")
        return Names(list(nodes)).find(name, "column")

    hub = None if target is None else find(target)
    pairs: Any = [list(edges) if is_several(edges) else [edges] for edges in (required, forbidden)]
    if any(
        not isinstance(edge, tuple | list | np.ndarray) or len(edge) != 2
        for edges in pairs
        for edge in edges
    ):
        raise QueryError("required and forbidden are lists of pairs, such as [('A', 'B')]")
    wanted, banned = ({(find(a), find(b)) for a, b in edges} for edges in pairs)
    _check_edges(list(nodes), wanted, banned, method)

    def fitted(edges: Iterable[Edge], **options: Any) -> Network:
        names, linked = list(nodes), {name: dict(node) for name, node in nodes.items()}
        for parent, child in sorted(edges, key=lambda edge: (edge[0] != hub, edge)):
            linked[names[child]].setdefault("parents", []).append(names[parent])
        return fit({"nodes": linked}, frame, pseudocount, seed=seed, **options)

    if method == "naive" or len(nodes) < (2 if method == "hill-climb" else 3):
        edges = (
            set()
            if method == "hill-climb"
            else {(find(target), v) for v in range(len(nodes)) if v != hub}
        )
    else:
        climb = partial(
            _climb, score=_SCORES[score], required=wanted, forbidden=banned, most=max_parents
        )
        edges = _search(
            nodes,
            frame,
            climb if method == "hill-climb" else partial(_tree, hub=find(target)),
            fitted,
            rng,
        )
    net = fitted(edges)
    for name, reason in skipped.items():
        warnings.warn(f"the column {quote(name)} is left out: {reason}", BnetWarning, stacklevel=2)
    assert net.report
    return Network(net.model, report=replace(net.report, skipped=skipped))


def _nodes(
    frame: pd.DataFrame, bins: int
) -> tuple[dict[str, dict[str, Any]], dict[str, str], pd.DataFrame]:
    """A node for each usable column, why the others are not, and the usable columns alone."""
    nodes: dict[str, dict[str, Any]] = {}
    skipped, columns, rows, frame = {}, {}, frame, case_by_case(None, frame)
    for position, label in enumerate(frame.columns):
        name, column = (
            str(label).strip() or f"column {position + 1}",
            frames.plain(frame.iloc[:, position].infer_objects()),
        )
        if name in nodes or name in skipped:
            raise QueryError(f"two columns are called {quote(name)}: rename one")
        numeric = pd.api.types.is_any_real_numeric_dtype(column)
        if reason := why_unusable(column if rows is frame else rows[label], numeric):
            skipped[name] = reason
            continue
        values, columns[name] = distinct(column), column
        if numeric and len(values) > max(_FEW, bins):
            edges = quantile_edges(column, bins, label in frame.attrs.get(frames.PERCENTAGES, ()))
            nodes[name] = {"range": {"edges": edges, "outside": "nearest"}}
        else:
            nodes[name] = {
                "states": states_of(name, values, isinstance(column.dtype, pd.CategoricalDtype))
            }
    if len(frame) < 2:
        raise QueryError("it takes two rows or more to learn anything")
    if not nodes:
        reasons = "; ".join(
            f"{quote(name)}: {reason}" for name, reason in list(skipped.items())[:5]
        )
        raise QueryError(f"no column can be a node ({reasons or 'there are none'})")
    return nodes, skipped, pd.DataFrame({name: c.array for name, c in columns.items()}, frame.index)


def _check_edges(names: list[str], required: set[Edge], forbidden: set[Edge], method: str) -> None:
    if method != "hill-climb" and (required or forbidden):
        raise QueryError(f"the method '{method}' has a set form: only hill climbing takes edges")
    if both := [f"{names[a]} -> {names[b]}" for a, b in sorted(required & forbidden)]:
        raise QueryError(f"{listing(both)} is both required and forbidden")
    _, cycles = dependency_order(
        {v: sorted(a for a, b in required if b == v) for v in range(len(names))}
    )
    if cycles:
        raise QueryError(
            f"the required edges form a cycle: {quote(' -> '.join(names[v] for v in cycles[0]))}"
        )


def _search(
    nodes: dict[str, Any],
    frame: pd.DataFrame,
    search: Callable[[pd.DataFrame], set[Edge]],
    fitted: Callable[..., Network],
    rng: np.random.Generator,
) -> set[Edge]:
    """Blanks are drawn from the network so far, and the search made again: structural EM.

    Leaving them out would not do, as a parent with many blanks would then seem to explain much.
    """
    model = read_structure({"nodes": nodes}).model
    cases, _ = frames.encode(model, frame, {index: index for index in range(len(nodes))})
    blanks = any((code == BLANK).any() for code in cases.codes.values())
    edges, codes = set[Edge](), cases.codes
    with progress("Searching", _ROUNDS if blanks else 1) as advance:
        for _ in range(_ROUNDS if blanks else 1):
            if blanks:
                net = fitted(edges, tolerance=1e-4)
                codes = net.engine.impute(cases, rng)
            # Numbers for names, as the order of a set of strings differs from run to run.
            edges = search(pd.DataFrame({v: pd.Categorical(codes[v]) for v in range(len(nodes))}))
            advance(1)
    return edges


def _climb(
    data: pd.DataFrame, score: str, required: set[Edge], forbidden: set[Edge], most: int
) -> set[Edge]:
    with pgmpy("causal_discovery") as discovery, pgmpy("structure_score") as scores:
        # The scorer's columns are named in text, since pandas would take a number for a position.
        scorer = scores.get_scoring_method(score, data.rename(columns=str))
        # A link and its reverse often tie. Rounded, the processor's last digit cannot pick one.
        exact = scorer.local_score
        scorer.local_score = lambda child, parents: (
            round(exact(str(child), tuple(sorted(map(str, parents)))) * 2**16) / 2**16
        )
        knowledge = discovery.ExpertKnowledge(sorted(forbidden), sorted(required))
        search = discovery.HillClimbSearch(
            scorer,
            max_indegree=most,
            expert_knowledge=knowledge,
            return_type="dag",
            show_progress=False,
        )
        return {(int(a), int(b)) for a, b in search.fit(data).causal_graph_.edges()}


def _tree(data: pd.DataFrame, hub: int) -> set[Edge]:
    with pgmpy("estimators") as estimators:
        search = estimators.TreeSearch(data, root_node=int(hub == 0), n_jobs=1)
        graph = search.estimate("tan", class_node=hub, show_progress=False)
    return {(int(a), int(b)) for a, b in graph.edges()}
