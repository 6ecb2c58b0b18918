"""The core's plans as plain data, read from the numbers that `core/planning/describe.h` lists."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from bnet.inference.plan import Plan
from bnet.support.arrays import Array

_FIGURES = 7  # that head each plan, and may be too large for an integer
JOINT_OUTPUT = -1  # in place of a variable, for the output that is about the joint ones alone


class Input(NamedTuple):
    """A table or a likelihood that a plan starts from."""

    variable: int
    is_weights: int  # 1 for its weights, and 0 for its table
    axes: list[int]  # those that are not fixed


class Step(NamedTuple):
    """The product of two slots, summed down to these axes."""

    left: int
    right: int
    axes: list[int]


class Output(NamedTuple):
    variable: int  # that it is about, or JOINT_OUTPUT
    slot: int


class CorePlan(NamedTuple):
    """Slot 0 holds the number 1. The inputs fill the next ones, and then each step fills one."""

    feasible: bool
    cost: float  # multiplications, in one run
    runs: float  # one for each combination of the sliced variables' states
    work: float  # this and the memory are as the limits count them
    memory: float
    unsliced: tuple[float, float]  # the work and memory, to tell the user if nothing fits
    order: list[int]
    sliced: list[int]
    inputs: list[Input]
    steps: list[Step]
    outputs: list[Output]

    @property
    def scopes(self) -> list[list[int]]:
        """The axes of each slot."""
        return [[], *(each.axes for each in self.inputs), *(step.axes for step in self.steps)]


def read_plans(numbers: Array) -> list[CorePlan]:
    """Read the plans of one question, which may be answered in several parts."""
    integers, at = numbers.clip(-1, 2**31).astype(int).tolist(), 0

    def take(count: int) -> list[int]:
        nonlocal at
        at += count
        taken: list[int] = integers[at - count : at]
        return taken

    def listed() -> list[int]:
        return take(*take(1))

    def with_axes() -> Iterator[tuple[int, int, list[int]]]:
        for _ in range(*take(1)):
            first, second, axes = take(3)
            yield first, second, take(axes)

    plans = []
    for _ in range(*take(1)):
        feasible, cost, runs, work, memory, *unsliced = numbers[at : at + _FIGURES].tolist()
        at += _FIGURES
        order, sliced = listed(), listed()
        inputs, steps = list(starmap(Input, with_axes())), list(starmap(Step, with_axes()))
        outputs = [Output(*take(2)) for _ in range(*take(1))]
        figures = bool(feasible), cost, runs, work, memory, (unsliced[0], unsliced[1])
        plans.append(CorePlan(*figures, order, sliced, inputs, steps, outputs))
    return plans


def describe_plans(
    parts: Sequence[CorePlan], states: Sequence[int], names: Sequence[str], refined: list[str]
) -> Plan:
    """Sum up a query's plans for users: their total cost, and the details of the largest."""

    def named(variables: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(names[v] for v in variables if v < len(names)))

    def size(scope: Iterable[int]) -> int:
        return math.prod(map(states.__getitem__, scope))

    part = max(parts, key=lambda each: (not each.feasible, each.memory))
    largest, cost = max(part.scopes, key=size), sum(each.cost * each.runs for each in parts)
    return Plan(
        order=named(part.order),
        cost=int(cost) if cost < math.inf else cost,
        largest_table=size(largest),
        largest_scope=named(largest),
        memory=int(part.memory) if cost < math.inf else math.inf,
        sliced=named(part.sliced),
        slices=int(part.runs),
        feasible=part.feasible,
        refined=refined,
    )
