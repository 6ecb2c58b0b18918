"""The backward pass, planned as more steps on the same tape.

A slot's adjoint is the derivative of P(evidence) by each of its entries: the product of all the
other factors, summed down to that slot's variables. A slot times its adjoint is the joint
probability of its variables and the evidence. Whatever the tape keeps, such as a target or the row
axis, is carried along.
"""

from __future__ import annotations

from bnet.inference.plan import Tape


class Backward:
    """Adds the steps for adjoints and marginals to a finished tape, as they are asked for."""

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self._user = {
            slot: tape.factors + index
            for index, (inputs, _) in enumerate(tape.steps)
            for slot in inputs
        }
        # An adjoint is no slot if it is 1, and has no axis along which it is constant.
        self._adjoints: dict[int, list[int]] = {tape.answer: []}
        # The smallest slot that holds each variable. A step's result needs its adjoint anyway,
        # and a factor's is one more step, which is counted as so many entries.
        self._holder: dict[str, tuple[int, int]] = {}
        for slot, scope in enumerate(tape.scopes):
            price = (tape.size(scope) + (2000 if slot < tape.factors else 0), slot)
            for name in scope:
                self._holder[name] = min(price, self._holder.get(name, price))

    def holder(self, name: str) -> int:
        return self._holder[name][1]

    def adjoint(self, slot: int) -> list[int]:
        """The slot of this slot's adjoint, in a list that is empty if the adjoint is 1."""
        path = [slot]
        while path[-1] not in self._adjoints:
            path.append(self._user[path[-1]])
        for needed in reversed(path[:-1]):
            others = self._others(needed)
            keep = self.tape.scopes[needed] + self.tape.goal.keep
            self._adjoints[needed] = [self.tape.combine(others, keep)] if others else []
        return self._adjoints[slot]

    def marginal(self, name: str) -> int:
        """The slot of P(variable, what the tape keeps, evidence)."""
        slot = self.holder(name)
        scope = name + self.tape.goal.keep
        return self.tape.arrange(self.tape.combine([slot, *self.adjoint(slot)], scope), scope)

    def slope(self, slot: int) -> int:
        """The slot of a factor's adjoint, with that factor's axes and then any that are kept."""
        scope = "".join(dict.fromkeys(self.tape.scopes[slot] + self.tape.goal.keep))
        return self.tape.arrange(self.adjoint(slot)[0], scope)

    def _others(self, slot: int) -> list[int]:
        user = self._user[slot]
        inputs, _ = self.tape.steps[user - self.tape.factors]
        return [*self._adjoints[user], *(other for other in inputs if other != slot)]
