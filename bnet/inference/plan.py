"""The core's plans as plain data, read from the numbers that `core/describe.h` lists."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Input(NamedTuple):
    variable: int
    is_weights: bool  # or else its table
    axes: list[int]  # those that are not fixed


class Step(NamedTuple):
    """The product of two slots, summed down to these axes."""

    left: int
    right: int
    axes: list[int]


class Output(NamedTuple):
    variable: int  # that it is about; -1 for the first
    slot: int


class Plan(NamedTuple):
    """Slot 0 holds the number 1. The inputs fill the next ones, and then each step fills one."""

    feasible: bool
    cost: float  # multiplications, in one run
    runs: float
    work: float  # this and the memory are as the limits count them
    memory: float
    unsliced_work: float
    unsliced_memory: float
    order: list[int]
    sliced: list[int]
    inputs: list[Input]
    steps: list[Step]
    outputs: list[Output]

    @property
    def scopes(self) -> list[list[int]]:
        """The axes of each slot."""
        return [[], *(each.axes for each in self.inputs), *(step.axes for step in self.steps)]


def read_plans(numbers: Iterable[float]) -> list[Plan]:
    take = iter(numbers).__next__

    def whole() -> int:
        return int(take())

    def listed(read: Callable[[], Item]) -> list[Item]:
        return [read() for _ in range(whole())]

    def plan() -> Plan:
        feasible, cost, runs, work, memory, unsliced_work, unsliced_memory = (
            take() for _ in range(7)
        )
        return Plan(
            bool(feasible),
            cost,
            runs,
            work,
            memory,
            unsliced_work,
            unsliced_memory,
            order=listed(whole),
            sliced=listed(whole),
            inputs=listed(lambda: Input(whole(), bool(take()), listed(whole))),
            steps=listed(lambda: Step(whole(), whole(), listed(whole))),
            outputs=listed(lambda: Output(whole(), whole())),
        )

    return listed(plan)
