"""What would have happened in one case, had something been otherwise."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
import pandas as pd

from bnet import methods
from bnet.causal import couplings
from bnet.causal.twin import Twin
from bnet.errors import ImpossibleEvidence, QueryError, TooLarge
from bnet.inference import Budget, Cases, Engine, Provenance, make_engine
from bnet.model.causal.guard import check_effect, describe_arrow, guessed
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_variable
from bnet.model.evidence.values import Given
from bnet.model.node import Node
from bnet.network import Network, takes_rows
from bnet.support.arrays import Array
from bnet.support.text import listing, quote

_MOST_CASES = 2**22  # of the tables in doubt and their parents, in both worlds together
_ROUNDING = 1e-9  # bounds that differ by this share of their size are one number


@takes_rows
def counterfactual(
    net: Network,
    target: str,
    evidence: Given = None,
    *,
    had: Given,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """Return what a variable would have been in the case at hand, had something been otherwise.

    Gates, values, noisy-OR causes and additive noise say how the same case would have gone. A plain
    table seldom does, so the answer is then a range that holds however its rows go together.

    Parameters
    ----------
    net : Network
        The network, whose arrows are taken to be causal.
    target : str
        The variable to ask about.
    evidence : mapping, optional
        What was really observed, in any form that `Network.query` takes. It may include the target.
    had : mapping
        What is supposed: for a variable, the state or number that it would have been set to.
    likelihood : mapping, optional
        Soft evidence on what really happened.
    do : mapping, optional
        Interventions that were really made. They stand in both cases, unless `had` replaces them.

    Returns
    -------
    pandas.DataFrame
        The "lower" and "upper" bounds on the probability of each state or, for a quantity, on its
        "mean" and "sd". They are equal where the model determines the answer. ``attrs["in_doubt"]``
        names the nodes that keep it from doing so. ``attrs["sharp"]`` is true if no narrower bounds
        could hold, as with one table in doubt.

    Raises
    ------
    QueryError
        If an argument is not valid, a quantity's figures have no bounds, or the answer depends on
        a learned arrow of unknown direction or on tables that were fitted round a latent node.
    ImpossibleEvidence
        If the evidence has probability 0.
    TooLarge
        If the answer cannot be found within the network's limits.

    Examples
    --------
    A smoker has bronchitis. Would they have had it without smoking?

    >>> import bnet
    >>> seen = {"smoke": "yes", "bronc": "yes"}
    >>> bnet.causal.counterfactual(bnet.example("asia"), "bronc", seen, had={"smoke": "no"})
           lower  upper
    bronc
    yes      0.0    0.5
    no       0.5    1.0
    """
    model, budget = net.model, net.engine.budget
    variable, supposed = find_variable(model, target), resolve(model, do=had)
    if not supposed.forced:
        raise QueryError("say what would have been otherwise, with had= or --had")
    if truncated := [name for name, node in model.nodes.items() if node.limits]:
        raise QueryError(f"{quote(truncated[0])} has 'outside: drop', so its model is not causal")
    known = resolve(model, evidence, likelihood, do).expanded()
    twin = Twin(known, supposed, variable)
    _check_data(known, supposed, variable, twin)

    is_quantity, is_sharp = model.node_of[variable].has_numbers, True
    try:
        with Provenance() as how:
            if not twin.doubts:
                lower = upper = _answer(make_engine(twin.model, budget), twin, is_quantity)
            else:  # the noise of sampling could put a bound on the wrong side of the truth
                budget = budget._replace(method="auto", may_simulate=False)
                lower, upper, is_sharp = _bounds(known, supposed, variable, twin, budget)
    except ImpossibleEvidence:  # whose message would speak of the twins
        raise net.engine.impossible(known) from None
    if np.allclose(lower, upper, rtol=_ROUNDING, atol=0):
        upper = lower
    figures = pd.Index(["mean", "sd"], name=model.variables[variable])
    index = figures if is_quantity else net.labels.index(variable)
    table = pd.DataFrame({"lower": lower, "upper": upper}, index)
    owners = [] if upper is lower else list(dict.fromkeys(doubt.owner for doubt in twin.doubts))
    table.attrs = {"in_doubt": owners, "sharp": is_sharp or upper is lower}
    return methods.record(table, methods.of_several(how.methods))


def _check_data(known: Evidence, had: Evidence, target: int, twin: Twin) -> None:
    """Refuse if the nodes that the change reaches came from data that does not determine them."""
    check_effect(known, [target, *known.findings])
    check_effect(had, [target])
    model = known.model.soft.before if known.model.soft else known.model
    for variable in twin.changed:
        if ends := model.open_arrows.get(variable):
            raise QueryError(describe_arrow(model, variable, min(ends)))
    if latent := sorted(guessed(model, set(twin.changed) - had.forced.keys())):
        raise QueryError(
            "the counterfactual is not identified: it rests on tables that were fitted with "
            f"{listing([model.variables[each] for each in latent])} hidden"
        )


def _answer(engine: Engine, twin: Twin, is_quantity: bool) -> Array:
    if is_quantity:
        return np.array(engine.summarize(twin.target, twin.evidence).summary[:2])
    return engine.posterior([twin.target], twin.evidence)


def _bounds(
    known: Evidence, had: Evidence, target: int, twin: Twin, budget: Budget
) -> tuple[Array, Array, bool]:
    """Return the lower and the upper bounds, and whether they are sharp."""
    engine, is_quantity = make_engine(twin.model, budget), known.model.node_of[target].has_numbers
    if laws := [doubt.node for doubt in twin.doubts if not doubt.is_table]:
        if is_quantity:
            raise QueryError(_why_unbounded(laws[0]))
    elif is_quantity:
        return _by_couplings(engine, twin, is_quantity)
    else:
        with suppress(TooLarge):
            return _by_couplings(engine, twin, is_quantity)
    return (*_by_margins(known, had, target, twin, budget), False)


def _why_unbounded(node: Node) -> str:
    """Return the refusal for a quantity that lies below a law in doubt."""
    advice = "Give its state in had too, or write it as a threshold on a quantity with noise."
    if node.bins:
        advice = (
            "That takes noise which is only added: a normal, lognormal, student_t, uniform, "
            "triangular or pert with no 'range', and the same spread in both cases. A fitted "
            "normal has an sd for each state of its parents: if they are alike, edit in one."
        )
    return f"the model does not say what {quote(node.name)} would have been in this case. {advice}"


def _by_couplings(engine: Engine, twin: Twin, is_quantity: bool) -> tuple[Array, Array, bool]:
    """Return the bounds over the couplings of the tables in doubt."""
    known, doubts = twin.evidence, twin.doubts
    sizes = {name: len(node.states) for name, node in twin.model.nodes.items()}
    states = {
        twin.model.variables[v]: state for v, state in (known.observed | known.forced).items()
    }
    fixed = {n: state for n, state in states.items() if all(n != d.node.name for d in doubts)}
    axes = list(dict.fromkeys(n for d in doubts for n in couplings.family(d) if n not in fixed))
    shape, numbers = [sizes[name] for name in axes], list(map(twin.number, axes))
    if math.prod(shape) * (1 if is_quantity else sizes[twin.target_name]) > _MOST_CASES:
        raise TooLarge(f"too many tables are in doubt: {listing([d.owner for d in doubts])}")
    if is_quantity:
        chances = engine.posterior(numbers, known)
        cases = np.flatnonzero(chances)
        codes = zip(numbers, np.unravel_index(cases, shape), strict=True)
        rows = Cases({v: own for v, own in codes if v not in known.observed}, len(cases))
        means, sds = engine.summaries(twin.target, rows, known)[:, :2].T
        centre, payoffs = chances[cases] @ means, np.zeros((len(chances), 2))
        payoffs[cases] = (
            chances[cases, None] * np.c_[means - centre, (means - centre) ** 2 + sds**2]
        )
    else:
        payoffs = engine.posterior([*numbers, twin.target], known)
    # Each twin in doubt fell at random in that posterior, and is now to be sure of its state.
    payoffs = payoffs.reshape(*shape, -1) * math.prod(sizes[doubt.twin] for doubt in doubts)
    both = np.concatenate([-payoffs, payoffs], axis=-1)
    most, is_sharp = couplings.greatest(both, axes, fixed, doubts, sizes)
    lower, upper = most.reshape(2, -1) * np.array([[-1], [1]]) + 0.0  # adding 0 turns -0.0 into 0.0
    if not is_quantity:
        return lower.clip(0, 1), upper.clip(0, 1), is_sharp
    nearest, furthest = np.clip(0, lower[0], upper[0]), max(-lower[0], upper[0])
    least_sd, most_sd = np.sqrt(np.clip([lower[1] - furthest**2, upper[1] - nearest**2], 0, None))
    return np.array([centre + lower[0], least_sd]), np.array([centre + upper[0], most_sd]), False


def _by_margins(
    known: Evidence, had: Evidence, target: int, twin: Twin, budget: Budget
) -> tuple[Array, Array]:
    """Return Fréchet's bounds, which need only the chance of each state and that of the findings.

    Both are taken given the findings that no node in doubt bears on.
    """
    starts = [twin.number(doubt.node.name) for doubt in twin.doubts]
    unclear = twin.model.variable_graph.descendants(starts).keys() & known.findings
    clear = known.only(set(known.findings) - unclear)
    plain, engine = Twin(clear, had, target), make_engine(known.model, budget)
    chances, errors = make_engine(plain.model, budget).estimate([plain.target], plain.evidence)
    log_share = engine.log_probability(known) - engine.log_probability(clear)
    log_share -= sum(math.log(max(known.weights[v])) for v in unclear & known.weights.keys())
    share = 0.0 if engine.is_density(known.only(unclear)) else math.exp(min(log_share, 0))
    most = chances if errors is None else chances + errors
    others = np.array([np.delete(most, state).sum() for state in range(len(most))])
    with np.errstate(over="ignore"):
        lower, upper = np.minimum([others, most], max(share, 1e-300)) / max(share, 1e-300)
    return 1 - lower, upper
