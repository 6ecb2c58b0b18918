"""Refusing an intervention whose effect the data behind a network does not determine.

Tables that were typed are taken to be causal. Those from data are in doubt in three ways. A learned
arrow may point the wrong way. The tables round a latent node are only one of many that fit. And a
confounder that was cut into bins still confounds within each bin.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Set

from bnet.errors import QueryError
from bnet.model.causal.identification import LatentGraph
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.ordering import reachable
from bnet.support.text import listing, printable, quote, shorten


def check_effect(evidence: Evidence, targets: Iterable[int], separately: bool = False) -> None:
    """Refuse a question under `do` that the data does not answer.

    The question is the targets' joint posterior or, if asked `separately`, each one's. With no
    target, it is the probability of the findings.
    """
    soft = evidence.model.soft
    model = soft.before if soft else evidence.model
    if not ((evidence.forced or soft) and model.has_causal_doubts):
        return
    evidence, targets = evidence.expanded(), set(targets)
    causes = {*evidence.forced, *(model.copies[name][0] for name in (soft.tables if soft else ()))}
    # Only a finding that gives a variable's whole value can block a path. Under a soft intervention
    # the findings also weigh the states that it mixes, so their own probability must be known.
    given = {v for v in evidence.observed if v in evidence.numbers or not model.node_of[v].bins}
    given = given - causes - model.latent if targets and not soft else set()
    others = set(evidence.findings) - given - causes
    targets -= causes | given
    if not (cause := doubt(model, causes, targets | others, given)):
        return
    if not separately:
        raise QueryError(cause)
    for target in sorted(targets):
        if cause := doubt(model, causes, {target, *others}, given):
            raise QueryError(cause)


def doubt(model: Model, causes: Set[int], outcomes: Set[int], given: Set[int]) -> str:
    """Return why P(outcomes | do(causes), given) is not known from the data, or "" if it is."""
    if not outcomes:
        return ""
    each = (_open_direction, _hidden_cause, _coarse_confounder)
    return next(filter(None, (find(model, causes, outcomes, given) for find in each)), "")


def _open_direction(model: Model, causes: Set[int], outcomes: Set[int], given: Set[int]) -> str:
    """Find a path that may be causal, and starts with an arrow that is open (Perkovic, 2020)."""
    graph, found = model.variable_graph, ""
    for cause in sorted(causes & model.open_arrows.keys()):
        reached = past_open_arrows(model, cause, causes)
        if involved := reached.keys() & outcomes or reached.keys() & given:
            found = describe_arrow(model, cause, reached[min(involved)])
    if not found:
        return ""
    # If the findings screen off all the causes' possible parents, to set them is to see them.
    parents = {p for c in causes for p in (*graph.parents(c), *model.open_arrows.get(c, ()))}
    known = causes | given
    return "" if graph.d_connected(outcomes, known).isdisjoint(parents - known) else found


def past_open_arrows(model: Model, cause: int, causes: Collection[int]) -> dict[int, int]:
    """Map each variable that a cause may reach by an open arrow to that arrow's far end."""
    graph, arrows = model.variable_graph, model.open_arrows

    def sure_parents(variable: int) -> list[int]:
        return [p for p in graph.parents(variable) if p not in arrows.get(variable, ())]

    closed = {*reachable([cause], sure_parents), *causes}

    def onwards(variable: int) -> set[int]:
        return {*graph.children(variable), *arrows.get(variable, ())} - closed

    ends = sorted(arrows.get(cause, set()) - closed)
    return {v: end for end in ends for v in reachable([end], onwards)} | {end: end for end in ends}


def describe_arrow(model: Model, one: int, other: int) -> str:
    """Return the refusal for an answer that depends on the arrow between two variables."""
    ends = (one, other) if one in model.parents[other] else (other, one)
    arrow = printable(" -> ".join(shorten(model.variables[end]) for end in ends))
    return (
        f"the answer depends on the direction of the learned arrow {arrow}, which the data does "
        "not fix. To settle it, learn again with tiers or required (--tier, or --require)."
    )


def guessed(model: Model, variables: Iterable[int]) -> set[int]:
    """Return the latent variables for which the tables of these ones were fitted without data."""
    fitted = (v for v in variables if model.node_of[v].name in model.training.estimated)
    return {each for v in fitted for each in (v, *model.parents[v]) if each in model.latent}


def _hidden_cause(model: Model, causes: Set[int], outcomes: Set[int], given: Set[int]) -> str:
    """Find whether the answer rests on what EM made up about a latent variable."""
    graph, latent = model.variable_graph, model.latent
    if latent.isdisjoint(each for cause in causes for each in (cause, *graph.parents(cause))):
        return ""
    involved = graph.with_parents(dict.fromkeys(causes, ())).ancestors(outcomes | given).keys()
    if not (unknown := guessed(model, involved - causes)):
        return ""
    if set_blindly := sorted(unknown & causes):
        name = quote(model.variables[set_blindly[0]])
        return f"the effect of setting {name} is not identified: it was hidden in the fitting"
    # A question about a latent variable is taken as one about an observed child of it.
    children = {~variable: [variable] for variable in outcomes & latent}
    shown = (outcomes - latent) | children.keys()
    if LatentGraph(graph.with_parents(children), latent).identifies(causes - latent, shown, given):
        return ""
    ends = (outcomes | given) - latent or outcomes
    why = LatentGraph(graph, latent).why_not(causes & involved, ends, model.variables)
    names = listing([model.variables[cause] for cause in sorted(causes & involved)])
    return (
        f"the effect of setting {names} is not identified by the data that the network was fitted "
        f"to: {why}. Measure a node on that path, or type the tables round the latent one."
    )


def _coarse_confounder(model: Model, causes: Set[int], outcomes: Set[int], given: Set[int]) -> str:
    """Find a table that tells a cause's effect from a confounder's only as far as its bins do."""
    if not model.cut_into_bins:
        return ""
    graph = model.variable_graph
    involved = graph.with_parents(dict.fromkeys(causes, ())).ancestors(outcomes | given).keys()
    for cause in sorted(causes & involved):
        below = graph.descendants([cause]).keys()
        for child in sorted(below & involved - causes):
            others = set(graph.parents(child)) - below - causes
            coarse = others & model.cut_into_bins
            is_fitted = model.node_of[child].name in model.training.estimated
            if (
                is_fitted
                and coarse
                and (found := graph.d_connected([cause], others - coarse) & coarse)
            ):
                return (
                    f"the effect of setting {quote(model.variables[cause])} is confounded by "
                    f"{quote(model.variables[min(found)])}, which was cut into bins, and still "
                    "confounds within each. Estimate it from the data's own numbers, with "
                    "bnet.causal.effect(net, cause, outcome, data), or bnet effect --data."
                )
    return ""
