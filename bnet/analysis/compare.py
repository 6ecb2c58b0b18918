"""Posteriors under several scenarios, side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.analysis.aligned import with_common_bins
from bnet.errors import ImpossibleEvidence, ModelError, QueryError, TooLarge
from bnet.inference import solver_of
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given, reusable
from bnet.model.evidence.lookup import find_decision, find_variable
from bnet.model.labels import wants_summaries
from bnet.model.names import Names as Choices
from bnet.model.node import Node
from bnet.network import Names, Network
from bnet.support.arguments import is_several
from bnet.support.text import quote

Scenarios = Names | Mapping[str, Given] | None

_PARTS = ("evidence", "likelihood", "do", "params")


class _Scenario(NamedTuple):
    net: Network  # with its params
    given: dict[str, Any]


def compare(net: Network, target: Names, scenarios: Scenarios = None) -> pd.DataFrame:
    """A column for each scenario, and a row for each state of the target.

    `scenarios` names some saved queries, and by default is all of them. Or it maps names of your
    own to evidence, or to a mapping with any of "evidence", "likelihood", "do" and "params".
    A decision's rows are its options' expected utilities. Several targets give rows by variable
    and state. A scenario has NaN if it is impossible, or has made that decision already,
    in which case `attrs["chosen"]` has its choice.
    """
    chosen = _scenarios(net, scenarios)
    if not is_several(target):
        return _table(net, str(target), chosen)
    tables = [_table(net, each, chosen) for each in target]
    if not tables:
        raise QueryError("name at least one variable to ask about")
    frame = pd.concat({table.index.name: table for table in tables}, names=["variable", "state"])
    frame.attrs = {}
    return frame


def _table(net: Network, target: str, scenarios: Mapping[str, _Scenario]) -> pd.DataFrame:
    """`attrs` has each approximate column's "errors" and, for many bins, "summaries"."""
    if Choices(list(net.model.decisions)).candidates(target):
        return _utilities(find_decision(net.model, target).name, scenarios)
    for name, (own, _) in scenarios.items():
        with _naming(name if own.model is not net.model else None):
            variable = find_variable(own.model, target)
    return _posteriors(own.model.variables[variable], own.model.owners[variable], scenarios)


def _utilities(target: str, scenarios: Mapping[str, _Scenario]) -> pd.DataFrame:
    columns, errors, chosen = {}, {}, {}
    for name, (net, given) in scenarios.items():
        options, solver = net.model.nodes[target].states, solver_of(net.engine)
        columns[name] = dict.fromkeys(options, np.nan)
        with _naming(name):
            known = resolve(net.model, **given)
            if (made := known.forced.get(net.model.copies[target][0])) is not None:
                chosen[name] = options[made]
                continue
            values, sizes = solver.expected_utility(target, known)
            columns[name] = dict(zip(options, values.tolist(), strict=True))
            errors[name] = None if sizes is None else float(sizes.max())
    frame = _frame(target, columns, errors)
    frame.attrs |= {"chosen": chosen} if chosen else {}
    return frame


def _posteriors(target: str, node: Node, scenarios: Mapping[str, _Scenario]) -> pd.DataFrame:
    engines = with_common_bins([each.net for each in scenarios.values()], node.name)
    columns, errors, summaries = {}, {}, dict.fromkeys(scenarios)
    for (name, (_, given)), engine in zip(scenarios.items(), engines, strict=True):
        variable = find_variable(engine.model, target)
        states = engine.model.owners[variable].states
        columns[name] = dict.fromkeys(states, np.nan)
        with _naming(name):
            known = resolve(engine.model, **given)
            values = engine.posterior([variable], known)
            columns[name] = dict(zip(states, values.tolist(), strict=True))
            errors[name] = engine.accuracy([variable], known)
            if wants_summaries(node) and (profile := engine.profile_if_any(variable, known)):
                summaries[name] = profile.summary
    frame = _frame(target, columns, errors)
    if wants_summaries(node):
        frame.attrs["summaries"] = summaries
    return frame


def _frame(
    target: str, columns: Mapping[str, dict[str, float]], errors: Mapping[str, float | None]
) -> pd.DataFrame:
    frame = pd.DataFrame(dict(columns)).rename_axis(index=target, columns="scenario")
    if approximate := {name: error for name, error in errors.items() if error}:
        frame.attrs["errors"] = approximate
    return frame


@contextmanager
def _naming(scenario: str | None) -> Iterator[None]:
    """An error says which scenario it is in. One that is impossible is passed over."""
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
    if isinstance(scenarios, Mapping):
        parts = {str(name): _parts(net, given) for name, given in scenarios.items()}
    else:
        saved = {q.name: {part: getattr(q, part) for part in _PARTS} for q in net.model.queries}
        if not saved:
            raise QueryError("the model has no saved queries to compare: add some under 'queries:'")
        names = Choices(list(saved))
        asked: Iterable[object] = saved if scenarios is None else scenarios
        found = (names.find(name, "scenario") for name in (asked if is_several(asked) else [asked]))
        parts = {names.names[index]: saved[names.names[index]] for index in found}
    if not parts:
        raise QueryError("name at least one scenario to compare")
    result = {}
    for name, own in parts.items():
        with _naming(name):
            given = reusable(own.get("evidence"), own.get("likelihood"), own.get("do"))
            result[name] = _Scenario(net.with_params(own.get("params") or {}), given)
    return result


def _parts(net: Network, given: Any) -> dict[str, Any]:
    """A key that names a variable makes the whole mapping plain evidence."""
    is_parts = isinstance(given, Mapping) and all(
        key in _PARTS and key not in net.model.nodes for key in given
    )
    return dict(given) if is_parts else {"evidence": given}
