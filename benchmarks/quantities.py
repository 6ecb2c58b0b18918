"""Networks with quantities. Each figure is a ratio of two times from the same run."""

from __future__ import annotations

import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scale import Rows, duration, seconds

import bnet

_TESTS = Path(__file__).resolve().parent.parent / "tests"
_LOOPED = 200  # rows that the loop over `query` is timed on


def _python(code: str) -> str:
    return subprocess.check_output([sys.executable, "-c", code], cwd=_TESTS, text=True)


def worked_cases() -> Rows:
    theirs = seconds(partial(_python, "import pgmpy.inference"))
    yield "`import pgmpy.inference`, in a new process", duration(theirs)
    for name in _python("import worked; print(*worked.CASES, sep='\\n')").splitlines():
        ours = seconds(partial(_python, f"import worked; worked.CASES[{name!r}].answer()"))
        yield name, f"{duration(ours)}, {ours / theirs:.2f} of that"


def flips() -> Rows:
    def took(count: int) -> float:
        seen = {"Flip": {"heads": count * 7 // 10, "tails": count * 3 // 10}}
        nets = iter([bnet.example("coin", {"flips": count}) for _ in range(20)])
        return seconds(lambda: next(nets).query("Bias", seen), 20)

    few, many = took(10), took(10**6)
    yield "A million flips as counts", f"{duration(many)}, {many / few:.2f} times as long as ten"


def _peak(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def bins() -> Rows:
    def density(count: int) -> object:
        node = {"range": {"from": 1, "to": 100, "bins": count}, "density": "1 / A"}
        return bnet.from_dict({"nodes": {"A": node}}).query("A")

    source = bnet.example("ab_test").dumps()
    seen = {"VisitorA": {"buys": 12, "leaves": 88}, "VisitorB": {"buys": 20, "leaves": 80}}

    def ab_test(count: int) -> object:
        return bnet.loads(source.replace("bins: 100", f"bins: {count}")).marginals(seen)

    for name, work, count in (("A density", density, 10_000), ("`ab_test`", ab_test, 100)):
        few, many = partial(work, count), partial(work, 10 * count)
        time, memory = seconds(many) / seconds(few), _peak(many) / _peak(few)
        yield (
            f"{name} in {10 * count:,} bins, beside {count:,}",
            f"{time:.1f} times the time, and {memory:.1f} times the memory",
        )


def params() -> Rows:
    count = 100
    nodes: dict[str, object] = {}
    for i in range(count):
        nodes[f"Wear{i}"] = {"distribution": f"gamma(2, scale{i})"}
        nodes[f"Part{i}"] = {"states": ["up", "down"], "formula": {"up": f"exp(-Wear{i})"}}
    data = {"params": {f"scale{i}": 1 for i in range(count)}, "nodes": nodes}
    net = bnet.from_dict(data)
    changed = net.with_params({"scale7": 2}).model.nodes
    rebuilt = sum(node is not net.model.nodes[name] for name, node in changed.items())
    whole, one = (
        seconds(partial(bnet.from_dict, data)),
        seconds(partial(net.with_params, {"scale7": 2})),
    )
    yield (
        f"Changing one param of {count}",
        f"{rebuilt} of {len(nodes)} nodes are rebuilt, in {one / whole:.3f} of the time to load",
    )


def rows() -> Rows:
    def compared(net: bnet.Network, column: str, target: str, low: float, high: float) -> str:
        values = np.random.default_rng(0).uniform(low, high, 10_000)
        ours = seconds(partial(net.predict, pd.DataFrame({column: values}), target), 1)
        some = values[:_LOOPED].tolist()
        looped = seconds(lambda: [net.query(target, {column: value}) for value in some], 1)
        ratio = looped * len(values) / len(some) / ours
        return f"{duration(ours)}, {ratio:.0f} times as fast as a loop over `query`"

    gauge, project = (
        bnet.loads(_python("import worked; print(worked.GAUGE)")),
        bnet.example("project"),
    )
    yield (
        "`predict` of a stuck gauge, from 10,000 readings",
        compared(gauge, "Reading", "Gauge", 0, 20),
    )
    yield "`predict` of the true value, from those", compared(gauge, "Reading", "X", 0, 20)
    yield (
        "`predict` of `project`'s Budget, from Foundations",
        compared(project, "Foundations", "Budget", 28, 80),
    )
    yield (
        "`predict` of `project`'s Ground, from Total",
        compared(project, "Total", "Ground", 165, 235),
    )


JOBS = (worked_cases, flips, bins, params, rows)
