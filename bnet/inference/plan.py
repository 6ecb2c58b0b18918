"""Planning: from scopes and sizes alone to a list of contractions. No table is touched here."""

from __future__ import annotations

import heapq
import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bnet.inference import order, recipes
from bnet.inference.scopes import Scope, Sizes
from bnet.inference.standing import StandingOrder

_OPERANDS = 8  # in one small step; a large one takes two
_REMEMBERED = 20_000  # contractions for each network


class Contraction(NamedTuple):
    """Multiply some operands, and sum out what is not in the result."""

    scopes: tuple[Scope, ...]
    result: Scope
    size: int  # entries in the product, before the sum
    kernel: recipes.Kernel
    effort: int = 0  # about the nanoseconds it takes: mostly in moving its operands and result


Step = tuple[Sequence[int], Contraction]  # the slots it reads; its result fills the next slot


class Contractions(dict[tuple[tuple[Scope, ...], Scope], Contraction | None]):
    """Contractions by their scopes and the variables to sum out, or None if one step cannot do it.

    Most of a new question's steps have been in an earlier one, so planning is mostly look-ups.
    """

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes

    def __missing__(self, key: tuple[tuple[Scope, ...], Scope]) -> Contraction | None:
        scopes, summed = key
        result = union = "".join(dict.fromkeys("".join(scopes)))
        size = math.prod(map(self.sizes.__getitem__, union))
        for name in summed:
            result = result.replace(name, "")
        found = None
        if len(scopes) <= 2 or (size <= recipes.SMALL and len(scopes) <= _OPERANDS):
            result, kernel = recipes.recipe(scopes, union, result, size, self.sizes)
            moved = (
                sum([math.prod(map(self.sizes.__getitem__, s)) for s in (*scopes, result)])
                if size > 4096
                else size
            )
            found = Contraction(scopes, result, size, kernel, moved + size // 16)
        if len(self) > _REMEMBERED:
            self.clear()
        self[key] = found
        return found


class Goal(NamedTuple):
    factors: Sequence[Scope]
    keep: Scope  # the answer's
    maximised: Scope = ""  # the rest are summed out first


class Tape:
    """Steps that eliminate variables in a given order. The factors fill the first slots."""

    def __init__(self, goal: Goal, names: Sequence[str], contractions: Contractions) -> None:
        self.goal, self.order, self.contractions = goal, names, contractions
        self.sizes = contractions.sizes
        self.scopes = list(goal.factors) or [""]  # of every slot; a product of no factors is 1
        self.factors = len(self.scopes)
        self.steps: list[Step] = []
        self.cost: float = 0  # the entries of every product; infinite if planning was given up
        self.first_max = sys.maxsize  # the first slot that is filled by maximising
        self.answer = self._eliminate()

    @property
    def effort(self) -> float:
        return self.cost if self.cost == math.inf else sum([step.effort for _, step in self.steps])

    def resized(self, sizes: Sizes) -> Tape:
        return Tape(self.goal, self.order, Contractions({**self.sizes, **sizes}))

    def size(self, scope: Iterable[str]) -> int:
        return math.prod(map(self.sizes.__getitem__, scope))

    def _eliminate(self) -> int:
        """Bucket elimination (Dechter, 1996): a factor waits with the first of its variables."""
        last, scopes, keep = len(self.order), self.scopes, self.goal.keep
        positions = dict(zip(self.order, range(last), strict=True)) | dict.fromkeys(keep, last)
        position = positions.__getitem__
        buckets: list[list[int]] = [[] for _ in range(last + 1)]
        for slot, scope in enumerate(scopes):
            buckets[min(map(position, scope)) if scope else last].append(slot)
        stage = self.factors  # the first slot of the steps that sum, or of those that maximise
        summed = last - len(self.goal.maximised)
        for index, name in enumerate(self.order):
            if self.cost > order.HOPELESS:
                self.cost = math.inf
                return 0
            if index == summed:
                stage = self.first_max = len(scopes)
            bucket = buckets[index]
            if len(bucket) == 1 and bucket[0] >= stage:
                slot = self._sum_earlier(bucket[0], name)
            else:
                slot = self._multiply(bucket, name)
            scope = scopes[slot]
            buckets[min(map(position, scope)) if scope else last].append(slot)
        return self.arrange(self._multiply(buckets[last], ""), keep)

    def combine(self, slots: Sequence[int], keep: Iterable[str]) -> int:
        """Multiply slots, and sum out all but the variables to keep."""
        return self._multiply(slots, _others(map(self.scopes.__getitem__, slots), keep))

    def arrange(self, slot: int, scope: Scope) -> int:
        """A slot with its axes in this order."""
        before = self.scopes[slot]
        if before == scope:
            return slot
        kernel = recipes.direct([before], before, scope)
        return self._add([slot], Contraction((before,), scope, self.size(scope), kernel))

    def _multiply(self, slots: Sequence[int], summed: Scope) -> int:
        if len(slots) == 1 and not summed:
            return slots[0]
        contraction = self.contractions[tuple(map(self.scopes.__getitem__, slots)), summed]
        if contraction is None:
            slots = self._pair_up(slots, summed)
            present = "".join([self.scopes[slot] for slot in slots])
            return self._multiply(slots, "".join([name for name in summed if name in present]))
        return self._add(slots, contraction)

    def _add(self, slots: Sequence[int], contraction: Contraction) -> int:
        self.steps.append((slots, contraction))
        self.scopes.append(contraction.result)
        self.cost += contraction.size
        return len(self.scopes) - 1

    def _sum_earlier(self, slot: int, name: str) -> int:
        """Sum a variable out in the step that made its only factor, which saves a table."""
        slots, earlier = self.steps[slot - self.factors]
        summed = _others(earlier.scopes, earlier.result) + name
        contraction = self.contractions[earlier.scopes, summed]
        assert contraction  # the same operands fitted in one step before
        self.steps[slot - self.factors] = (slots, contraction)
        self.scopes[slot] = contraction.result
        return slot

    def _pair_up(self, slots: Sequence[int], summed: Scope) -> list[int]:
        """Multiply slots until two are left, keeping the products small."""
        alike: dict[frozenset[str], list[int]] = {}
        for slot in slots:
            alike.setdefault(frozenset(self.scopes[slot]), []).append(slot)
        heap: list[tuple[int, int, frozenset[str]]] = []
        for names, group in alike.items():
            size = self.size(names)
            width = _OPERANDS if size <= recipes.SMALL else 2
            # A tree, not a chain: rounding then grows with the log of the number of factors.
            while len(group) > (1 if len(alike) > 1 else 2):
                group = [
                    self._multiply(group[i : i + width], "") for i in range(0, len(group), width)
                ]
            heap.extend([(size, slot, names) for slot in group])
        heapq.heapify(heap)
        while len(heap) > 2:
            _, slot, names = heapq.heappop(heap)
            # Only the first few are tried as partners, or a hub's bucket would take square time.
            partner = min([(self.size(names | other[2]), other) for other in heap[:16]])[1]
            heap.remove(partner)
            done = [name for name in summed if name in names or name in partner[2]]
            done = [name for name in done if not any(name in other[2] for other in heap)]
            slot = self._multiply([partner[1], slot], "".join(done))
            heap.append((self.size(self.scopes[slot]), slot, frozenset(self.scopes[slot])))
            heapq.heapify(heap)
        return [slot for _, slot, _ in heap]


def _others(scopes: Iterable[Scope], names: Iterable[str]) -> Scope:
    union = dict.fromkeys("".join(scopes))
    for name in names:
        union.pop(name, None)
    return "".join(union)


def choose_order(
    goal: Goal, contractions: Contractions, standing: StandingOrder, runs: int
) -> Tape:
    """The cheapest tape found, in a search that is worth its time over so many runs.

    The network's standing order is tried first, as finding one takes longer than a small query.
    """
    factors, keep, maximised = goal
    summed = standing.sort(set("".join(factors)).difference(keep, maximised), keep[:1])
    names = summed + standing.sort(maximised) if maximised else summed
    tape = Tape(goal, names, contractions)
    if not order.worth_searching(tape.cost * runs, len(names)):
        return tape
    # Large matrix products take far less time than their size, and are not worth as long a search.
    worth = runs * tape.effort / tape.cost if tape.cost < math.inf else 1
    if order.worth_searching(tape.cost * worth, len(names)):
        found = order.search(factors, tape.sizes, ["".join(summed), maximised], tape.cost, worth)
        if found.cost < tape.cost:
            other = Tape(goal, found.names, contractions)
            return other if other.effort < tape.effort else tape
    return tape
