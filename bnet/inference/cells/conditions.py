"""The conditions on quantities that drawn cases have hardly ever met, such as X == 7.

No way of drawing finds every such corner. A model in which the condition always holds shows whether
it could explain the findings well enough to matter.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.terms import CONDITIONS, Term, number
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arrays import Array

_SEEN = 10  # effective samples, with which an outcome's share is roughly known
_MET = 0.01  # a condition is 0 or 1, and a bell counts as met from this height


class Conditions:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._batch: dict[tuple[Node, Term], Array] = {}
        # Where each is false and true: the sum of the weights, and of their squares.
        self._sums: dict[tuple[Node, Term], Array] = defaultdict(lambda: np.zeros((2, 2)))

    def note(self, node: Node, inputs: Values) -> None:
        """One copy stands for a repeated node."""
        for whole in node.kind.law.terms if node.kind.law else ():
            for term in whole.walk():
                known = (
                    (term.op in CONDITIONS or _is_bell(term))
                    and term.inputs
                    and min(term.inputs) >= 0
                )
                if known and (node, term) not in self._batch:
                    self._batch[node, term] = np.asarray(evaluate(term, inputs) > _MET)

    def weigh(self, weights: Array) -> None:
        """End a batch, with what makes its cases a sample of the prior."""
        for key, holds in self._batch.items():
            which = np.broadcast_to(holds, weights.shape)
            self._sums[key] += [np.bincount(which, weights**power, 2) for power in (1, 2)]
        self._batch = {}

    def unmet(self) -> Iterator[tuple[str, Model]]:
        """For each outcome that was hardly seen: its node, and a model that always has it."""
        for (node, condition), (sums, squares) in self._sums.items():
            for outcome in np.flatnonzero(sums**2 <= _SEEN * squares).tolist():
                if _is_bell(condition) and not outcome:
                    continue
                assert node.kind.law
                terms = [_given(term, condition, outcome) for term in node.kind.law.terms]
                changed = replace(node, kind=node.kind.law.with_terms(terms))
                yield (
                    node.name,
                    replace(self._model, nodes={**self._model.nodes, node.name: changed}),
                )


def _is_bell(term: Term) -> bool:
    """Such as exp(-(X - 7)^2 / 1e-8), which is as hard to meet as X == 7."""
    return term.op == "exp" and any(part.op in ("^", "abs") for part in term.walk())


def _given(term: Term, condition: Term, outcome: int) -> Term:
    if term == condition:
        return number(float(outcome))
    return term.with_args([_given(a, condition, outcome) for a in term.args]) if term.args else term
