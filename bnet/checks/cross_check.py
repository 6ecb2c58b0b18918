"""A cross-check: the same questions put to pgmpy, by variable elimination or on a joint normal."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bnet.checks.saved_queries import Outcome
from bnet.errors import BnetError
from bnet.formats.foreign.objects import is_gaussian, pgmpy, to_pgmpy
from bnet.formats.foreign.shared.gaussian import regressions_of
from bnet.inference import Budget, Engine, NetworkEngine
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.model import Model
from bnet.network import Network
from bnet.support.arrays import Array
from bnet.support.progress import progress
from bnet.support.text import quote

AGREEMENT = 1e-9  # the largest difference that counts as rounding, and not as a disagreement
_SAMPLED = 20  # questions; more would check more, but pgmpy is slow to answer each
_ATTEMPTS = 10 * _SAMPLED  # questions that are drawn, since some are too costly to ask
_MOST_FINDINGS = 5  # in a sampled question
_AFFORDABLE = 10**7  # work for bnet; pgmpy's order can be far worse, and it has no memory limit
_MOST_GAUSSIAN = 2_000  # variables, since pgmpy inverts a dense matrix of them for each question
_GAUSSIAN_SD = 1e8  # the least that pgmpy is given, since it rounds covariances to 8 decimals


class Comparison(NamedTuple):
    """How closely pgmpy's answers agree with bnet's."""

    compared: int  # the questions that both answered
    largest: float  # the largest difference in any probability, or in a scaled mean or variance
    where: str  # the question that it arose in
    skipped: dict[str, str]  # for each question that pgmpy did not answer, the reason


class _Question(NamedTuple):
    name: str
    evidence: Evidence  # on a model that pgmpy can hold
    targets: tuple[int, ...]
    answer: Array | None  # from bnet, on tables


def cross_check(net: Network, saved: Sequence[Outcome]) -> Comparison:
    """Compare the answers to the saved queries, and to a seeded set of sampled ones.

    Unless every node is linear Gaussian, both sides answer from tables over any quantities' bins.
    """
    gaussian = is_gaussian(net.model)
    sampled = _sampled_gaussian(net) if gaussian else _sampled(net)
    questions = [
        _Question(f"query {quote(outcome.query.name)}", outcome.evidence, outcome.targets, None)
        if gaussian
        else _on_tables(outcome)
        for outcome in saved
        if outcome.targets and max(outcome.targets) in outcome.net.model.reported
    ]
    differences, skipped = {}, {}
    with progress("Asking pgmpy", len(questions) + _SAMPLED) as advance:
        for name, evidence, targets, ours in itertools.chain(questions, sampled):
            try:
                if ours is None:
                    difference = _gaussian_difference(evidence, targets)
                else:
                    difference = float(np.abs(_ask(evidence, targets) - ours).max())
                if np.isnan(difference):
                    raise ValueError("pgmpy's answer is NaN")
                differences[name] = difference
            except (BnetError, ValueError, MemoryError, RecursionError) as error:
                skipped[name] = str(error) or type(error).__name__
            advance(1)
    where = max(differences, key=differences.__getitem__, default="")
    return Comparison(len(differences), differences.get(where, 0.0), where, skipped)


def _on_tables(outcome: Outcome) -> _Question:
    """Restate a saved query for a model of tables alone, which is all that pgmpy can hold."""
    net, targets, values = outcome.net, outcome.targets, outcome.values
    engine, evidence = net.engine.following(net.model.reported, outcome.evidence)
    model = _plain(engine)
    evidence = replace(evidence, model=model).for_tables()
    evidence.forced = {v: state for v, state in evidence.forced.items() if v in model.reported}
    if engine.model.quantities:
        values = NetworkEngine(model, engine.budget).posterior(targets, evidence)
    return _Question(f"query {quote(outcome.query.name)}", evidence, targets, values)


def _plain(engine: Engine) -> Model:
    """Return the model as tables alone. A decision that stays follows its policy, or is made."""
    model = engine.tabulated()
    if len(model.reported) < len(model.variables):
        return model.without_decisions()
    return replace(model, decisions={}, utilities=())


def _sampled(net: Network) -> Iterator[_Question]:
    """Yield random questions. The findings of each come from a drawn case, so are possible."""
    model = _plain(net.engine.following(net.model.reported, Evidence(net.model))[0])
    engine, rng = NetworkEngine(model, net.engine.budget), np.random.default_rng(0)
    drawn, found = engine.sample(_ATTEMPTS, Evidence(model), rng), 0
    for row in range(_ATTEMPTS):
        count = min(len(model.variables), 1 + int(rng.integers(_MOST_FINDINGS + 1)))
        target, *seen = rng.choice(len(model.variables), count, replace=False).tolist()
        evidence = Evidence(model, {v: int(drawn[v].states[row]) for v in seen})
        if (plan := engine.plan([target], True, evidence)).feasible and plan.cost < _AFFORDABLE:
            found += 1
            given = ", ".join(map(evidence.describe, seen)) or "nothing"
            name = f"sample {found}, {model.variables[target]} given {given}"
            yield _Question(name, evidence, (target,), engine.posterior([target], evidence))
            if found == _SAMPLED:
                return


def _ask(evidence: Evidence, targets: Sequence[int]) -> Array:
    """Return pgmpy's joint posterior of the targets, flat.

    pgmpy is given plain observations only, since its own do() and soft evidence have faults. So an
    intervention replaces the node's table, and a likelihood becomes an observed child, as does an
    observation of a target.
    """
    model, network = evidence.model, to_pgmpy(evidence.model)
    names = [model.variables[target] for target in targets]
    plain = {v: state for v, state in evidence.observed.items() if v not in targets}
    observed: dict[Any, Any] = {
        model.variables[v]: model.node_of[v].states[s] for v, s in plain.items()
    }
    with pgmpy("inference") as inference, pgmpy("factors.discrete") as factors:
        for variable, state in evidence.forced.items():
            name, states = model.variables[variable], list(model.node_of[variable].states)
            network.remove_edges_from(list(network.in_edges(name)))
            sure = np.eye(len(states))[:, [state]]
            network.add_cpds(
                factors.TabularCPD(name, len(states), sure, state_names={name: states})
            )
        for variable in evidence.findings:
            name, states = model.variables[variable], list(model.node_of[variable].states)
            weights = np.array(evidence.weights.get(variable, [1] * len(states)), dtype=float)
            if variable in evidence.observed and variable not in plain:
                weights[np.arange(len(states)) != evidence.observed[variable]] = 0
            elif variable not in evidence.weights:
                continue
            # The child's name starts with a null character, to keep clear of the model's names.
            child, weights = f"\0{variable}", weights / weights.max()
            network.add_edge(name, child)
            labels = {child: [0, 1], name: states}
            network.add_cpds(
                factors.TabularCPD(child, 2, [weights, 1 - weights], [name], [len(states)], labels)
            )
            observed[child] = 0
        joint = inference.VariableElimination(network).query(names, observed, show_progress=False)
    return np.ravel(np.transpose(joint.values, [joint.variables.index(name) for name in names]))


def _sampled_gaussian(net: Network) -> Iterator[_Question]:
    """Yield random questions. A value with no noise is never a finding, as pgmpy would fail."""
    model, rng = net.model, np.random.default_rng(0)
    noisy = [v for v in range(len(model.variables)) if regressions_of(model, v)[0, 1]]
    for number, (_, case) in enumerate(net.sample(_SAMPLED, seed=0).iterrows(), 1):
        target = int(rng.integers(len(model.variables)))
        count = rng.integers(_MOST_FINDINGS + 1)
        seen = [v for v in rng.permutation(noisy)[:count] if v != target]
        evidence = resolve(model, case.iloc[seen].to_dict())
        given = ", ".join(map(evidence.describe, seen)) or "nothing"
        name = f"sample {number}, {model.variables[target]} given {given}"
        yield _Question(name, evidence, (target,), None)


def _gaussian_difference(evidence: Evidence, targets: Sequence[int]) -> float:
    """Return the most that a mean or a variance differs, in units of the mean or sd if larger."""
    import pandas as pd

    evidence = evidence.expanded()
    model, numbers = evidence.model, evidence.numbers
    if len(model.variables) > _MOST_GAUSSIAN:
        raise ValueError(f"the network has more than {_MOST_GAUSSIAN:,} Gaussian variables")
    others = set(evidence.findings) - set(targets)
    if evidence.forced or evidence.weights or numbers.keys() != others:
        raise ValueError("on a Gaussian network, it takes only numbers, on other variables")
    network, engine = to_pgmpy(model), NetworkEngine(model, Budget())
    scale = _GAUSSIAN_SD / min(cpd.std for cpd in network.cpds if cpd.std)
    for cpd in network.cpds:
        cpd.beta[0], cpd.std = cpd.beta[0] * scale, cpd.std * scale
    row = pd.DataFrame({model.variables[v]: x * scale for v, x in numbers.items()}, index=[0])
    names, means, covariances = network.predict_probability(row)
    differences = []
    for target in targets:
        place = names.index(model.variables[target])
        ours = engine.summarize(target, evidence).summary
        unit = max(abs(ours.mean), ours.sd) or 1
        differences.append((means[0, place] / scale - ours.mean) / unit)
        differences.append((covariances[place, place] / scale**2 - ours.sd**2) / unit**2)
    return float(np.abs(differences).max())
