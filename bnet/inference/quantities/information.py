"""Expected utilities, and what observing a variable would be worth, where there are quantities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.inference.information import gain, mutual_information
from bnet.inference.logarithms import normalised
from bnet.inference.quantities.adapt import Focus
from bnet.inference.quantities.discrete import Discrete
from bnet.inference.quantities.findings import representatives
from bnet.inference.quantities.layout import Layout
from bnet.inference.quantities.refine import Reading, refine
from bnet.model.accuracy import BITS, RELATIVE
from bnet.model.arithmetic import quietly
from bnet.model.evidence import Evidence
from bnet.model.kinds.formula import Payoff
from bnet.model.lookup import find_variables
from bnet.model.nodes import Decision
from bnet.model.tables import Array
from bnet.model.terms import lookup, variable
from bnet.support.text import quote


def _observable(layout: Layout, candidate: int) -> int:
    """A quantity would be observed as a number, which its cells come nearer to as they shrink."""
    node = layout.model.owners[candidate]
    if not node.bins or node.name not in layout.model.quantities:
        return layout.state(candidate)
    layout.slots.all[slot := layout.cells(candidate)].refined = True
    return slot


@quietly
def bits(
    target: int, candidates: Sequence[int], evidence: Evidence, budget: Budget
) -> dict[int, float]:
    alike = representatives(evidence, candidates, [target])
    asked = list(dict.fromkeys(alike.values()))
    layout = Layout(evidence, [target, *asked], tied=[target, *asked])
    own, slots = layout.state(target), [_observable(layout, each) for each in asked]

    def read(discrete: Discrete) -> Reading[Array]:
        _, found = discrete.each(slots, [own])
        joints = (normalised(np.moveaxis(found[slot], 1, 0))[0] for slot in slots)
        values = np.array(list(map(mutual_information, joints)))
        return Reading(values, values, np.full(len(values), BITS * budget.accuracy))

    found = dict(zip(asked, refine(layout, budget, read).values.clip(0).tolist(), strict=True))
    return {candidate: found[alike[candidate]] for candidate in candidates}


def payoff_slots(layout: Layout, decision: Decision) -> list[int]:
    """One for each option, whose states are the columns of a `Payoff`."""
    model = layout.model
    parents, terms = find_variables(model, decision.parents), decision.payoffs
    if decision.utility is not None:
        sizes = [len(model.owners[parent].states) for parent in parents]
        states = [variable(len(parents) + index) for index in range(len(parents))]
        terms = tuple([lookup(row, states, sizes) for row in decision.utility.tolist()])
    laws = [layout.bind(Payoff((term,)), parents) for term in terms]
    if decision.fault and any(layout.slots.cells_in(law.inputs) for law in laws):
        raise model.error(decision.fault)
    layout.slots.owner = model.owners[parents[0]] if parents else layout.slots.owner
    return [layout.slots.add_law(law.split(layout.slots), 5) for law in laws]


@quietly
def utilities(
    decision: Decision, candidates: Sequence[int], evidence: Evidence, budget: Budget
) -> tuple[Array, Array, dict[int, float]]:
    """Each option's expected utility, what it is accurate to, and each candidate's worth."""
    model, alike = evidence.model, representatives(evidence, candidates)
    parents, asked = find_variables(model, decision.parents), list(dict.fromkeys(alike.values()))
    layout = Layout(evidence, [*parents, *asked], tied=asked)
    options = payoff_slots(layout, decision)
    slots = [_observable(layout, each) for each in asked]

    def read(discrete: Discrete) -> Reading[tuple[Array, Array]]:
        moments, by_state = np.empty((len(options), 5)), list[list[Array]]()
        for row, option in zip(moments, options, strict=True):
            ((logs,), found), signs = discrete.each(slots, [option]), np.array([1, -1, 0, 0, 0])
            row[:] = np.exp(logs - logs[3])
            by_state.append([np.exp(found[slot][:, 0] - logs[3]) @ signs for slot in slots])
        gains, losses, squares, _, boundless = moments.T
        means, sizes = gains - losses, gains + losses
        sds = np.sqrt((squares - means**2).clip(0))
        allowed = budget.accuracy * np.fmin(sizes, RELATIVE * sds) + 1e-9 * sizes
        worth = np.array([gain(np.array(parts).T) for parts in zip(*by_state, strict=True)])
        limits = np.append(allowed, np.full(len(worth), allowed.max()))
        return Reading((allowed, boundless), np.append(means, worth), limits)

    def focus(discrete: Discrete) -> Iterator[Focus]:
        """A rare case may hold most of a gain or a loss."""
        for option in options:
            (logs,) = discrete.joint([option])
            matters = logs[:2] > logs[:2].max() + np.log(budget.accuracy * 1e-6)
            yield Focus([option], np.eye(5, 2) * matters, 0.6, bounded=True)

    (allowed, boundless), values, _, _ = refine(layout, budget, read, focus)
    if (boundless > allowed).any():
        option = quote(decision.options[int((boundless > allowed).argmax())])
        raise TooLarge(f"the expected utility of {option} is infinite, or past 1e150")
    means, worth = np.split(values, [len(options)])
    found = dict(zip(asked, worth.clip(0).tolist(), strict=True))
    return means, allowed, {candidate: found[alike[candidate]] for candidate in candidates}
