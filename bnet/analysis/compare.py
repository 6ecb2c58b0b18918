"""Posteriors under several scenarios, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet import methods
from bnet.analysis.aligned import with_common_bins
from bnet.cases.saved import saved_evidence
from bnet.errors import ImpossibleEvidence, ModelError, QueryError, TooLarge
from bnet.inference import solver_of, summarize_if_possible
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import find_decision, find_variable
from bnet.model.evidence.values import Given, reusable
from bnet.model.labels import wants_summaries
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.network import Network, VariableNames, with_rows, with_soft_do
from bnet.support.arguments import as_several, is_several
from bnet.support.text import quote

Scenarios = VariableNames | Mapping[str, Given] | None

_KEYS = ("evidence", "likelihood", "do", "params")  # that a scenario may have


class _Scenario(NamedTuple):
    net: Network  # with its params
    given: dict[str, Any]  # its evidence, likelihood and do, as keywords


def compare(net: Network, target: VariableNames, scenarios: Scenarios = None) -> pd.DataFrame:
    """Return posteriors, or expected utilities, under several scenarios side by side.

    Parameters
    ----------
    net : Network
        The network to ask.
    target : str or list of str
        The variables or decisions to ask about.
    scenarios : str, list of str or mapping, optional
        The names of some of the model's saved queries, and by default all of them. Each gives its
        evidence and params, whatever its own target is. Or a mapping from names of your own to
        evidence, or to a mapping with any of "evidence", "likelihood", "do" and "params".

    Returns
    -------
    pandas.DataFrame
        A column for each scenario, and a row for each state of the target. The rows of a decision
        are its options' expected utilities. Several targets give rows by variable and state. A
        scenario has NaN if it is impossible, or has already made the decision.

        ``attrs["method"]`` is "tables" only if no scenario involves a quantity. With one target,
        ``attrs`` may also have these keys, each a dict by scenario.

        - "errors": what an approximate column is accurate to.
        - "chosen": the option, where the decision is already made.
        - "summaries": the mean, sd and interval of a numeric target with many bins.

    Raises
    ------
    QueryError
        If a name is unknown, there is no scenario, or a scenario is not valid.
    TooLarge
        If the answer cannot be found within the network's limits.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("asia")
    >>> scenarios = {"seen": {"lung": "yes"}, "set": {"do": {"lung": "yes"}}}
    >>> bnet.analysis.compare(net, "smoke", scenarios).round(3)
    scenario   seen  set
    smoke
    yes       0.909  0.5
    no        0.091  0.5
    """
    chosen = _scenarios(net, scenarios)
    if not is_several(target):
        return _table(net, str(target), chosen)
    tables = [_table(net, each, chosen) for each in target]
    if not tables:
        raise QueryError("name at least one variable to ask about")
    frame = pd.concat({table.index.name: table for table in tables}, names=["variable", "state"])
    frame.attrs = {}  # the notes on one target do not hold for the others
    return methods.record(frame, methods.of_several(table.attrs["method"] for table in tables))


def _table(net: Network, target: str, scenarios: Mapping[str, _Scenario]) -> pd.DataFrame:
    """Return the comparison for one target, which is a decision or a variable."""
    if Names(list(net.model.decisions)).candidates(target):
        return _utilities(find_decision(net.model, target).name, scenarios)
    for name, (own, _) in scenarios.items():
        # A scenario's params may change which copies exist, so each must have the target.
        with _in_scenario(name if own.model is not net.model else None):
            variable = find_variable(own.model, target)
    return _posteriors(own.model.variables[variable], own.model.node_of[variable], scenarios)


def _utilities(target: str, scenarios: Mapping[str, _Scenario]) -> pd.DataFrame:
    columns, errors, chosen, used = {}, {}, {}, []
    for name, (net, given) in scenarios.items():
        options, solver = net.model.nodes[target].states, solver_of(net.engine)
        columns[name] = dict.fromkeys(options, np.nan)
        with _in_scenario(name):
            known = resolve(net.model, **given)
            if (made := known.forced.get(net.model.copies[target][0])) is not None:
                chosen[name] = options[made]
                continue
            values, error, method = solver.expected_utility(target, known)
            columns[name] = dict(zip(options, values.tolist(), strict=True))
            errors[name] = None if error is None else float(error.max())
            used.append(method)
    frame = _frame(target, columns, errors)
    if methods.SAMPLING in used:
        frame.attrs["error"] = max(error or 0.0 for error in errors.values())
    frame.attrs |= {"chosen": chosen} if chosen else {}
    return methods.record(frame, methods.of_several(used))


def _posteriors(target: str, node: Node, scenarios: Mapping[str, _Scenario]) -> pd.DataFrame:
    engines = with_common_bins([each.net for each in scenarios.values()], node.name)
    summarise = wants_summaries(node)
    columns, errors, summaries, used = {}, {}, dict.fromkeys(scenarios), []
    for (name, (_, given)), engine in zip(scenarios.items(), engines, strict=True):
        variable = find_variable(engine.model, target)
        states = engine.model.node_of[variable].states
        columns[name] = dict.fromkeys(states, np.nan)
        with _in_scenario(name):
            known = resolve(engine.model, **given)
            used.append(methods.of_question(engine, [variable], known))
            values = engine.posterior([variable], known)
            columns[name] = dict(zip(states, values.tolist(), strict=True))
            errors[name] = engine.accuracy([variable], known)
            if summarise and (profile := summarize_if_possible(engine, variable, known)):
                summaries[name] = profile.summary
    frame = _frame(target, columns, errors)
    if summarise:
        frame.attrs["summaries"] = summaries
    return methods.record(frame, methods.of_several(used))


def _frame(
    target: str, columns: Mapping[str, dict[str, float]], errors: Mapping[str, float | None]
) -> pd.DataFrame:
    frame = pd.DataFrame(dict(columns)).rename_axis(index=target, columns="scenario")
    if approximate := {name: error for name, error in errors.items() if error}:
        frame.attrs["errors"] = approximate
    return frame


@contextmanager
def _in_scenario(scenario: str | None) -> Iterator[None]:
    """Add the scenario's name to an error. Impossible evidence only ends the block early."""
    try:
        yield
    except ImpossibleEvidence:
        pass
    except (QueryError, TooLarge, ModelError) as error:
        if scenario is None:
            raise
        kind = TooLarge if isinstance(error, TooLarge) else QueryError
        raise kind(f"scenario {quote(scenario)}: {error}") from None


def _scenarios(net: Network, scenarios: Scenarios) -> dict[str, _Scenario]:
    """Return the scenarios by name, from the user's own or from the model's saved queries."""
    if isinstance(scenarios, Mapping):
        settings = {str(name): _settings(net, given) for name, given in scenarios.items()}
    else:
        saved = {q.name: {key: getattr(q, key) for key in _KEYS} for q in net.model.queries}
        if not saved:
            raise QueryError("the model has no saved queries to compare: add some under 'queries:'")
        names = Names(list(saved))
        asked = saved if scenarios is None else as_several(scenarios)
        found = (names.find(name, "scenario") for name in asked)
        settings = {}
        for query in (net.model.queries[index] for index in found):
            with _in_scenario(query.name):
                evidence = saved_evidence(net.model, query)
            settings[query.name] = saved[query.name] | {"evidence": evidence}
    if not settings:
        raise QueryError("name at least one scenario to compare")
    result = {}
    for name, own in settings.items():
        with _in_scenario(name):
            varied, seen = with_rows(net.with_params(own.get("params") or {}), own.get("evidence"))
            varied, do = with_soft_do(varied, own.get("do"))
            result[name] = _Scenario(varied, reusable(seen, own.get("likelihood"), do))
    return result


def _settings(net: Network, given: Any) -> dict[str, Any]:
    """Return a user's scenario by its `_KEYS`. If any key names a node, it is plain evidence."""
    is_keyed = isinstance(given, Mapping) and all(
        key in _KEYS and key not in net.model.nodes for key in given
    )
    return dict(given) if is_keyed else {"evidence": given}
