"""A cross-check: the same questions put to pgmpy's VariableElimination."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bnet.checks.saved_queries import Outcome
from bnet.errors import BnetError
from bnet.formats.foreign.objects import pgmpy, to_pgmpy
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.network import Network
from bnet.support.arrays import Array
from bnet.support.progress import progress
from bnet.support.text import quote

AGREEMENT = 1e-9
SAMPLED = 20
_FINDINGS = 5  # at most, in a sampled question
_AFFORDABLE = 10**7  # work for bnet; pgmpy's order can be far worse, and it has no memory limit


class Comparison(NamedTuple):
    compared: int
    largest: float  # absolute difference in any probability
    where: str  # the question that it arose in
    skipped: dict[str, str]  # why pgmpy did not answer these


def cross_check(net: Network, saved: Sequence[Outcome]) -> Comparison:
    """Compare the answers to the saved queries, and to a seeded set of sampled ones.

    pgmpy has no quantities, so both sides then answer from the tables over their bins.
    """
    questions = [
        (f"query {quote(o.query.name)}", *_on_tables(o.net, o.evidence, o.targets, o.values))
        for o in saved
        if o.targets and max(o.targets) in o.net.model.listed
    ]
    differences, skipped = {}, {}
    with progress("Asking pgmpy", len(questions) + SAMPLED) as advance:
        for name, evidence, targets, ours in itertools.chain(questions, _sampled(net)):
            try:
                difference = float(np.abs(_ask(evidence, targets) - ours).max())
            except (BnetError, ValueError, MemoryError, RecursionError) as error:
                skipped[name] = str(error) or type(error).__name__
            else:
                if np.isnan(difference):
                    skipped[name] = "pgmpy's answer is NaN"
                else:
                    differences[name] = difference
            advance(1)
    where = max(differences, key=differences.__getitem__, default="")
    return Comparison(len(differences), differences.get(where, 0.0), where, skipped)


def _on_tables(
    net: Network, evidence: Evidence, targets: tuple[int, ...], values: Array
) -> tuple[Evidence, tuple[int, ...], Array]:
    engine, evidence = net.engine.following(net.model.listed, evidence)
    model = _plain(engine)
    evidence = replace(evidence, model=model).on_states()
    evidence.forced = {v: state for v, state in evidence.forced.items() if v in model.listed}
    if engine.model.quantities:
        values = Engine(model, engine.budget).posterior(targets, evidence)
    return evidence, targets, values


def _plain(engine: Engine) -> Model:
    """Tables alone. A decision that is a variable here follows its policy, or is made."""
    model = engine.tabulated()
    if len(model.listed) < len(model.variables):
        return model.without_decisions()
    return replace(model, decisions={}, utilities=())


def _sampled(net: Network) -> Iterator[tuple[str, Evidence, tuple[int, ...], Array]]:
    """The findings come from a drawn case, so they are possible."""
    model = _plain(net.engine.following(net.model.listed, Evidence(net.model))[0])
    engine, rng = Engine(model, net.engine.budget), np.random.default_rng(0)
    codes, found = engine.sample(10 * SAMPLED, Evidence(model), rng), 0
    for row in range(10 * SAMPLED):
        count = min(len(model.variables), 1 + int(rng.integers(_FINDINGS + 1)))
        target, *seen = rng.choice(len(model.variables), count, replace=False).tolist()
        evidence = Evidence(model, {variable: int(codes[variable][row]) for variable in seen})
        if (plan := engine.plan([target], True, evidence)).feasible and plan.cost < _AFFORDABLE:
            found += 1
            given = ", ".join(map(evidence.describe, seen)) or "nothing"
            name = f"sample {found}, {model.variables[target]} given {given}"
            yield name, evidence, (target,), engine.posterior([target], evidence)
            if found == SAMPLED:
                return


def _ask(evidence: Evidence, targets: Sequence[int]) -> Array:
    """pgmpy is asked plain questions only, since its own do() and soft evidence have faults.

    An intervention replaces the node's table, and any other finding is an observed child.
    """
    model, network = evidence.model, to_pgmpy(evidence.model)
    names = [model.variables[target] for target in targets]
    plain = {v: state for v, state in evidence.observed.items() if v not in targets}
    observed: dict[Any, Any] = {
        model.variables[v]: model.owners[v].states[s] for v, s in plain.items()
    }
    with pgmpy("inference") as inference, pgmpy("factors.discrete") as factors:
        for variable, state in evidence.forced.items():
            name, states = model.variables[variable], list(model.owners[variable].states)
            network.remove_edges_from(list(network.in_edges(name)))
            sure = np.eye(len(states))[:, [state]]
            network.add_cpds(
                factors.TabularCPD(name, len(states), sure, state_names={name: states})
            )
        for variable in evidence.findings:
            name, states = model.variables[variable], list(model.owners[variable].states)
            weights = np.array(evidence.weights.get(variable, [1] * len(states)), dtype=float)
            if variable in evidence.observed and variable not in plain:
                weights *= np.arange(len(states)) == evidence.observed[variable]
            elif variable not in evidence.weights:
                continue
            child, weights = f"\0{variable}", weights / weights.max()
            network.add_edge(name, child)
            labels = {child: [0, 1], name: states}
            network.add_cpds(
                factors.TabularCPD(child, 2, [weights, 1 - weights], [name], [len(states)], labels)
            )
            observed[child] = 0
        joint = inference.VariableElimination(network).query(names, observed, show_progress=False)
    return np.ravel(np.transpose(joint.values, [joint.variables.index(name) for name in names]))
