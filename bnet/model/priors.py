"""What a model's reader learns from the prior: where a quantity lies, and whether its law holds."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import Values, evaluate, quietly
from bnet.expressions.integration import Unresolved
from bnet.expressions.intervals import Bounds
from bnet.expressions.terms import ONE, Term, call
from bnet.model.draws import Drawn, draw, even_uniforms
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import OWN, Law
from bnet.model.node import Node
from bnet.model.problems import AlreadyReported
from bnet.support.arrays import Array

# Of the cases: some as the prior gives them, as many stretched to 1e-9 into each tail, and a few
# at the very ends of the ranges.
PLAIN, _STRETCHED, _ENDS = 1024, 1024, 32
CASES = PLAIN + _STRETCHED + _ENDS

Input = tuple[str, int]  # a node, and which of its copies


class Witness(NamedTuple):
    """A case in which a law makes no sense."""

    cause: str
    inputs: dict[int, float]
    case: int = 0


class Priors:
    """Cases drawn for the nodes that are finished. They are the same in every run."""

    def __init__(self) -> None:
        self._drawn: dict[Input, Drawn] = {}
        self._bounds: dict[str, Bounds] = {}

    @staticmethod
    def uniforms(name: str, copy: int = 0) -> Uniforms:
        even = even_uniforms(zlib.crc32(f"{name} {copy}".encode("utf-8", "replace")), PLAIN)

        def uniforms() -> Array:
            plain = even()
            stretched = plain**2.7 / (plain**2.7 + (1 - plain) ** 2.7)
            return np.concatenate([plain, stretched, plain[:_ENDS].round()])

        return Uniforms(uniforms)

    def parents(
        self, names: Sequence[str], repeat: int | None, copy: int, nodes: Mapping[str, Node]
    ) -> list[Input]:
        if not nodes.keys() >= set(names):
            raise AlreadyReported
        return [
            (name, each)
            for name in names
            for each in ([copy] if nodes[name].repeat == repeat else range(nodes[name].repeat or 1))
        ]

    def drawn(self, wanted: Sequence[Input], nodes: Mapping[str, Node]) -> list[Drawn]:
        pending = list(wanted)
        while pending:
            name, copy = pending[-1]
            if (name, copy) in self._drawn:
                pending.pop()
                continue
            node = nodes[name]
            parents = self.parents(node.parents, node.repeat, copy, nodes)
            if missing := [parent for parent in parents if parent not in self._drawn]:
                pending += missing
                continue
            sizes = [len(nodes[parent].states) for parent, _ in parents]
            given = [self._drawn[parent] for parent in parents]
            self._drawn[name, copy] = _drawn(node, given, sizes, self.uniforms(name, copy))
        return [self._drawn[each] for each in wanted]

    @quietly
    def bounds(self, name: str, nodes: Mapping[str, Node]) -> Bounds:
        """On what a law sees of a node."""
        pending = [name]
        while pending:
            node = nodes[pending[-1]]
            law, bins = node.kind.law, node.bins
            needed = node.parents if law and bins else ()
            if missing := [parent for parent in needed if parent not in self._bounds]:
                pending += missing
            elif law and bins:
                inputs = self.parents(node.parents, node.repeat, 0, nodes)
                low, high = law.bounds({i: self._bounds[p] for i, (p, _) in enumerate(inputs)})
                least, most = node.limits or (low, high)
                self._bounds[pending.pop()] = max(low, least), min(high, most)
            else:
                ends = (
                    bins.bounds[[0, -1]] + [bins.whole / 2, -bins.whole / 2]
                    if bins
                    else (0, len(node.states) - 1)
                )
                self._bounds[pending.pop()] = np.float64(ends[0]), np.float64(ends[1])
        return self._bounds[name]


def _drawn(node: Node, parents: Sequence[Drawn], sizes: Sequence[int], uniforms: Uniforms) -> Drawn:
    """A case that has no value, or is outside a truncated range, is NaN."""
    try:
        found = draw(node, parents, sizes, uniforms)
    except Unresolved:
        assert node.bins
        found = Drawn(np.zeros(CASES, dtype=int), np.full(CASES, np.nan))
    if found.numbers is None:
        return found
    low, high = node.limits or (-np.inf, np.inf)
    return found._replace(
        numbers=np.where((found.numbers >= low) & (found.numbers <= high), found.numbers, np.nan)
    )


@quietly
def first_fault(law: Law, inputs: Values, ends: bool) -> Witness | None:
    """With `ends`, a divisor may not be 0 at a range's end."""
    usable = np.ones(CASES, dtype=bool)
    for index in law.inputs:
        usable &= np.isfinite(inputs[index])
    inside = usable & (np.arange(CASES) < PLAIN + _STRETCHED)
    for term in law.terms:
        for divisor, reached in _divisors(term, ONE):
            values, reach = (
                evaluate(divisor, inputs) + np.zeros(CASES),
                evaluate(reached, inputs) == 1,
            )
            if (
                case := _zero(values, reach & inside, reach & (usable if ends else inside))
            ) is not None:
                case_inputs = {i: float(inputs[i][case]) for i in sorted(divisor.inputs)}
                cause = (
                    "it divides by a quantity that can be 0"
                    if values[case]
                    else "it is a division by zero"
                )
                return Witness(cause, case_inputs, case)
    return fault_in(law, inputs, inside)


@quietly
def fault_in(law: Law, inputs: Values, cases: Array) -> Witness | None:
    for fault in law.faults(inputs):
        if (where := fault.where & cases).any():
            case = int(where.argmax())
            used = sorted(law.inputs | ({OWN} & inputs.keys()))
            given = {i: float(np.broadcast_to(inputs[i], where.shape).flat[case]) for i in used}
            return Witness(fault.cause_in(where, 4), given, case)
    return None


def _divisors(term: Term, reached: Term) -> Iterator[tuple[Term, Term]]:
    """Each divisor, with the condition under which the division is made."""
    if term.op == "inv" or (
        term.op == "^" and term.args[1].op == "number" and term.args[1].value < 0
    ):
        yield term.args[0], reached
    for index, arg in enumerate(term.args if term.inputs else ()):
        guards: Sequence[Term] = ()
        if term.op == "if" and index:
            guards = [term.args[0] if index == 1 else call("not", term.args[0])]
        elif term.op in ("and", "or") and index and any(t.op in ("inv", "^") for t in arg.walk()):
            before = call(term.op, *term.args[:index])
            guards = [before if term.op == "and" else call("not", before)]
        yield from _divisors(arg, call("and", reached, *guards))


def _zero(values: Array, inside: Array, anywhere: Array) -> int | None:
    """A case in which a divisor is 0, or is next to where it passes through 0."""
    if (anywhere & (values == 0)).any():
        return int((anywhere & (values == 0)).argmax())
    cases = np.flatnonzero(inside & np.isfinite(values))
    ordered = cases[np.argsort(values[cases])]
    place = int(np.searchsorted(values[ordered], 0))
    if not 0 < place < len(ordered):
        return None
    # It jumps over 0 if the gap there is far wider than those on each side of it.
    near = values[ordered[max(place - 6, 0) : place + 6]]
    gap = values[ordered[place]] - values[ordered[place - 1]]
    return int(ordered[place]) if gap <= 20 * (near[-1] - near[0] - gap) else None
