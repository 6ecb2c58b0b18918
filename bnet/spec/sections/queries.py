"""The `queries` section: questions saved with the model, and what they should give."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from bnet.errors import MissingCopy, ModelError, QueryError, mistake
from bnet.expressions.parsing import NAME
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import find_node, query_axes
from bnet.model.evidence.soft import softened
from bnet.model.model import Model, SavedQuery
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.spec.document import (
    EMPTY,
    Map,
    Text,
    Value,
    as_map,
    as_names,
    as_text,
    fields,
    lookup,
    texts_in,
    to_python,
)
from bnet.spec.patches import Patch
from bnet.spec.reading.params import Notes, Params
from bnet.spec.spec import Spec, spec_of
from bnet.support.text import decimal, listing, quote, unknown

_GIVEN = ("evidence", "likelihood", "do")
KEYS = ("target", "decision", *_GIVEN, "data", "params", "expect", "tolerance")
NO_QUERIES = Patch(("queries",), None)


def read_queries(
    section: Map, model: Model | None, params: Params, problems: Problems
) -> tuple[SavedQuery, ...]:
    """Read the saved queries, and check them against the model if there is one.

    Format 1 allows queries that format 2 refuses, so there a query that fails is only a doubt.
    """
    queries, failed = [], Problems() if params.lenient else problems
    for name, definition in section.items():
        with problems.catch(name.line, prefix=f"query {quote(name)}: "):
            queries.append(_read_query(name, definition, params, problems))
            if model:
                _check_query(model, queries[-1], definition, failed)
    if params.lenient:
        for problem in failed.found:
            params.doubt(problem.cause, problem.line)
    return tuple(queries)


def _read_query(name: Text, definition: Value, params: Params, problems: Problems) -> SavedQuery:
    given = fields(definition, f"query {quote(name)}", KEYS, problems)
    target = given.get("target", Map())
    targets = [target] if isinstance(target, Text) else as_names(target or EMPTY, "'target'")
    decision = str(as_text(given["decision"], "'decision'")) if "decision" in given else None
    if any(targets) == (decision is not None):
        raise mistake("the query needs either a 'target' or a 'decision'")
    evidence, likelihood, do, overrides = (
        as_map(given.get(key, Map()), quote(key)) for key in (*_GIVEN, "params")
    )
    for key, value in overrides.items():
        if key not in params.declared:
            raise mistake(unknown("param", key, params.declared), key.line)
        params.use(params.parse(value).names)
    # Counts and likelihoods may be expressions. They are only read when the query is asked.
    for typed in (*texts_in(evidence), *texts_in(likelihood), *texts_in(do)):
        params.use(re.findall(rf"{NAME}|\w+", typed))
    tolerance = params.number(given["tolerance"]) if "tolerance" in given else None
    if tolerance and tolerance < 0:
        raise mistake("'tolerance' cannot be negative", given["tolerance"].line)
    expect = dict(_expected(given.get("expect", Map()), len(targets), params))
    return SavedQuery(
        str(name),
        name.line,
        tuple(map(str, targets)),
        to_python(evidence),
        to_python(likelihood),
        to_python(do),
        to_python(overrides),
        expect,
        tolerance,
        decision,
        str(as_text(given.get("data", EMPTY), "'data'")),
    )


def _expected(value: Value, depth: int, params: Params) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each expected probability as text, since it may use params that the query sets."""
    for state, part in as_map(value, "'expect', for each target in turn,").items():
        if depth > 1:
            yield from (((str(state), *rest), p) for rest, p in _expected(part, depth - 1, params))
        elif 0 <= (number := params.number(part)) <= 1 or not depth:  # a utility has no bounds
            yield (str(state),), str(part)
        else:
            raise mistake(f"'expect' must be a probability, and is {decimal(number)}", part.line)


def _check_query(model: Model, query: SavedQuery, definition: Value, problems: Problems) -> None:
    """Check the names in a query against the model."""

    @contextmanager
    def at(key: str) -> Iterator[None]:
        try:
            yield
        except MissingCopy:  # a smaller repeat is a fair thing to try; running the query objects
            pass
        except QueryError as error:
            problems.add(f"query {quote(query.name)}: {error}", lookup(definition)[key].line)

    axes: Sequence[tuple[str, Names]] = ()
    with at("target" if query.decision is None else "decision"):
        axes = query_axes(model, query)
    for key in _GIVEN:
        with at(key):
            given = softened(model, query.do)[1] if key == "do" else getattr(query, key)
            resolve(model, **{key: given})
    for states in query.expect:
        with at("expect"):
            for (owner, names), state in zip(axes, states, strict=False):
                names.find(state, "state", owner)


def with_queries(model: Model, queries: Map) -> Model:
    """Return a model that has changed, with those of its old queries that can still be asked."""
    spec = spec_of(model)
    assert spec
    params, unused = Params(spec.params, Problems()), model.source.unused
    kept: dict[Text, SavedQuery] = {}
    for name, definition in queries.items():
        problems, params.notes = Problems(), Notes()
        with suppress(ModelError):
            query = _read_query(name, definition, params, problems)
            _check_query(model, query, definition, problems)
            problems.raise_any()
            still_unused = unused - params.notes.params
            if still_unused.isdisjoint(query.params):  # setting one would have no effect
                kept[name], unused = query, still_unused
    if lost := [name for name in queries if name not in kept]:
        logging.getLogger("bnet").warning(
            f"the saved queries {listing(lost)} no longer fit the network, and are left out"
        )
    spec = spec.patch(NO_QUERIES, *(Patch(("queries", name), queries[name]) for name in kept))
    return replace(model, queries=tuple(kept.values())).with_source(spec=spec, unused=unused)


def may_depend(model: Model, query: SavedQuery, names: Collection[str]) -> bool:
    """Whether a query's answer may depend on any of some nodes, decisions or payoffs."""
    is_truncated = any(node.limits for node in model.nodes.values())
    if query.decision is not None or query.data or model.is_diagram or is_truncated:
        return True

    def node(name: str) -> Node:
        return found if isinstance(found := find_node(model, name), Node) else model.node_of[found]

    try:
        asked = [node(name).name for name in (*query.targets, *query.evidence, *query.likelihood)]
        cut = {each.name: () for each in map(node, query.do) if not each.repeat}
    except QueryError:  # it needs more copies
        return True
    above = model.graph.with_parents(cut).ancestors(asked)
    return not (above.keys() - cut.keys()).isdisjoint(names)


def without_expectations(spec: Spec, queries: Iterable[str]) -> Spec:
    """Return a spec in which these queries expect nothing, since their tables have changed."""
    paths = (("queries", name, key) for name in queries for key in ("expect", "tolerance"))
    return spec.patch(*(Patch(path, None) for path in paths))
