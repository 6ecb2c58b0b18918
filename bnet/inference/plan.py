"""Planning: from scopes and sizes alone to a list of contractions. No table is touched here."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_letters
from typing import NamedTuple

from bnet.inference import order
from bnet.inference.scopes import Scope, Sizes

SMALL = 512  # a product with no more entries is one einsum call; a larger one goes in pairs
_OPERANDS = 8  # in one einsum call


class Step(NamedTuple):
    """Multiply some slots, and sum out what is not in the result, which fills the next slot."""

    inputs: Sequence[int]
    scopes: Sequence[Scope]
    result: Scope
    size: int  # entries in the product, before the sum
    subscripts: str  # for einsum


class Tape:
    """Steps in the order they run. The factors fill the first slots."""

    def __init__(self, factors: Iterable[Scope], sizes: Sizes) -> None:
        self.scopes = list(factors) or [""]  # of every slot; a product of no factors is 1
        self.factors = len(self.scopes)
        self.sizes = sizes
        self.steps: list[Step] = []
        self.order: list[str] = []
        self.cost: float = 0

    def size(self, scope: Iterable[str]) -> int:
        return math.prod(map(self.sizes.__getitem__, scope))

    def eliminate(self, names: Sequence[str], keep: Scope) -> int:
        """Sum the variables out in turn. Returns the slot of the answer, whose scope is `keep`.

        This is bucket elimination (Dechter, 1996): a factor waits with the first of its
        variables to go.
        """
        self.order = list(names)
        last = len(names)
        position = dict(zip(names, range(last), strict=True)) | dict.fromkeys(keep, last)
        buckets: list[list[int]] = [[] for _ in range(last + 1)]
        for slot, scope in enumerate(self.scopes):
            buckets[min(map(position.__getitem__, scope), default=last)].append(slot)
        for name, bucket in zip(names, buckets, strict=False):
            if self.cost > order.HOPELESS:
                self.cost = math.inf
                return 0
            if len(bucket) == 1 and bucket[0] >= self.factors:
                slot = self._sum_earlier(bucket[0], name)
            else:
                slot = self.combine(bucket, drop=name)
            buckets[min(map(position.__getitem__, self.scopes[slot]), default=last)].append(slot)
        return self.combine(buckets[last], keep=keep)

    def combine(self, slots: Sequence[int], keep: Scope | None = None, drop: str = "") -> int:
        """Multiply slots, and sum out the variable to drop, or else all but those to keep."""
        scopes = [self.scopes[slot] for slot in slots]
        union = "".join(dict.fromkeys("".join(scopes)))
        size = math.prod(map(self.sizes.__getitem__, union))
        result = union.replace(drop, "") if keep is None else keep
        if len(slots) == 1 and result == union:
            return slots[0]
        if len(slots) > 2 and (size > SMALL or len(slots) > _OPERANDS):
            return self.combine(self._pair_up(slots, result), keep=result)
        self.steps.append(Step(slots, scopes, result, size, _subscripts(scopes, union, result)))
        self.scopes.append(result)
        self.cost += size
        return len(self.scopes) - 1

    def _sum_earlier(self, slot: int, name: str) -> int:
        """Sum a variable out in the step that made its only factor, which saves a table."""
        step = self.steps[slot - self.factors]
        inputs, _, letters = step.subscripts.partition("->")
        letters = letters[: step.result.index(name)] + letters[step.result.index(name) + 1 :]
        self.scopes[slot] = result = step.result.replace(name, "")
        self.steps[slot - self.factors] = Step(
            step.inputs, step.scopes, result, step.size, f"{inputs}->{letters}"
        )
        return slot

    def _pair_up(self, slots: Sequence[int], result: Scope) -> list[int]:
        """Multiply slots until two are left, keeping the products small."""
        alike: dict[frozenset[str], list[int]] = {}
        for slot in slots:
            alike.setdefault(frozenset(self.scopes[slot]), []).append(slot)
        heap: list[tuple[int, int, frozenset[str]]] = []
        for names, group in alike.items():
            size = self.size(names)
            width = _OPERANDS if size <= SMALL else 2
            # A tree, not a chain: rounding then grows with the log of the number of factors.
            while len(group) > (1 if len(alike) > 1 else 2):
                group = [self.combine(group[i : i + width]) for i in range(0, len(group), width)]
            heap.extend((size, slot, names) for slot in group)
        heapq.heapify(heap)
        while len(heap) > 2:
            _, slot, names = heapq.heappop(heap)
            # Only the first few are tried as partners, or a hub's bucket would take square time.
            partner = min(heap[:16], key=lambda other: (self.size(names | other[2]), other[0]))
            heap.remove(partner)
            needed = set(result).union(*(other[2] for other in heap))
            both = dict.fromkeys(self.scopes[partner[1]] + self.scopes[slot])
            scope = "".join([name for name in both if name in needed])
            heap.append(
                (self.size(scope), self.combine([partner[1], slot], scope), frozenset(scope))
            )
            heapq.heapify(heap)
        return [slot for _, slot, _ in heap]


def _subscripts(scopes: Sequence[Scope], union: Scope, result: Scope) -> str:
    """einsum knows 52 letters. A product with more variables is far too large to be run."""
    letters = str.maketrans(union[:52], ascii_letters[: len(union)])
    return f"{','.join(scopes)}->{result}".translate(letters)


def eliminate(
    factors: Sequence[Scope], sizes: Sizes, keep: Scope, rank: Mapping[str, int]
) -> tuple[Tape, int]:
    """The cheapest tape found that sums out all but `keep`, and the slot of its answer.

    The network's standing order is tried first, as finding one takes longer than a small query.
    """
    names = sorted(set("".join(factors)).difference(keep), key=rank.__getitem__)
    tape = Tape(factors, sizes)
    answer = tape.eliminate(names, keep)
    if order.worth_searching(tape.cost, len(names)):
        found = order.search(factors, sizes, ["".join(names)], tape.cost)
        if found.cost < tape.cost:
            tape = Tape(factors, sizes)
            answer = tape.eliminate(found.names, keep)
    return tape, answer
