"""Where there are quantities: the slots of observations and payoffs, and information in bits."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.expressions.terms import lookup, variable
from bnet.inference.budget import Budget
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.refine import Reading, refine
from bnet.inference.evidence import representatives
from bnet.inference.logarithms import normalised
from bnet.inference.tables.information import mutual_information
from bnet.model.accuracy import BITS
from bnet.model.decisions import Utility
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.formula import Payoff
from bnet.support.arrays import Array


def observable(layout: Layout, candidate: int) -> int:
    """A quantity would be observed as a number, which its cells come nearer to as they shrink."""
    node = layout.model.owners[candidate]
    if not node.bins or node.name not in layout.model.quantities:
        return layout.state(candidate)
    layout.slots.all[slot := layout.cells(candidate)].refined = True
    return slot


@quietly
def mutual_information_each(
    target: int, candidates: Sequence[int], evidence: Evidence, budget: Budget
) -> dict[int, float]:
    alike = representatives(evidence, candidates, [target])
    asked = list(dict.fromkeys(alike.values()))
    layout = Layout(evidence, [target, *asked], tied=[target, *asked])
    own, slots = layout.state(target), [observable(layout, each) for each in asked]

    def read(discrete: Discrete) -> Reading[Array]:
        _, found = discrete.each(slots, [own])
        joints = (normalised(np.moveaxis(found[slot], 1, 0))[0] for slot in slots)
        values = np.array(list(map(mutual_information, joints)))
        return Reading(values, values, np.full(len(values), BITS * budget.accuracy))

    found = dict(zip(asked, refine(layout, budget, read).values.clip(0).tolist(), strict=True))
    return {candidate: found[alike[candidate]] for candidate in candidates}


def payoff_slots(layout: Layout, utility: Utility) -> list[int]:
    """One for each of its terms or rows, whose states are the columns of a `Payoff`."""
    model = layout.model
    parents, terms = [model.copies[name][0] for name in utility.parents], utility.terms
    if utility.values is not None:
        sizes = [len(model.owners[parent].states) for parent in parents]
        states = [variable(len(parents) + index) for index in range(len(parents))]
        terms = tuple([lookup(row, states, sizes) for row in utility.values.tolist()])
    laws = [layout.bind(Payoff((term,)), parents) for term in terms]
    layout.slots.owner = model.owners[parents[0]] if parents else layout.slots.owner
    return [layout.slots.add_law(law.split(layout.slots), 5) for law in laws]
