"""Loading, starting up, and the largest jobs."""

from __future__ import annotations

import gc
import gzip
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum as gum
from peers import bnlearn_path

import bnet

Rows = Iterator[tuple[str, str]]
_MARGINALS = """
import re, sys, time, bnet
net = bnet.load(sys.argv[1])
start = time.perf_counter()
dict(net.marginals())
print(time.perf_counter() - start)
print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(took: float) -> str:
    scale, unit = (1, "s") if took > 0.9995 else (1e3, "ms") if took > 0.9995e-3 else (1e6, "µs")
    return f"{took * scale:.3g} {unit}"


def start_up() -> Rows:
    def command(*arguments: str) -> float:
        return seconds(
            partial(subprocess.run, [sys.executable, *arguments], capture_output=True), 5
        )

    ours = command("-m", "bnet", "query", "cab", "Culprit", "-e", "Witness=blue")
    theirs = command("-c", "import pgmpy.inference")
    yield (
        "A small `bnet query`, start to finish",
        f"{duration(ours)}; `import pgmpy.inference` takes {duration(theirs)}",
    )


def loading() -> Rows:
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(bnlearn_path("").parent.glob("*.bif.gz")):
            path = Path(folder, source.stem)
            path.write_bytes(gzip.decompress(source.read_bytes()))
            if path.stem != "child":  # pyAgrum cannot read it
                times[path.stem] = (
                    seconds(partial(bnet.load, path)),
                    seconds(partial(gum.loadBN, str(path))),
                )
    mean = statistics.geometric_mean([theirs / ours for ours, theirs in times.values()])
    ours, theirs = np.sum(list(times.values()), axis=0)
    lost = {name: a - b for name, (a, b) in times.items() if a > b}
    worst = duration(max(lost.values(), default=0))
    yield (
        f"Loading {len(times)} BIF files",
        f"{duration(ours)}; pyAgrum takes {duration(theirs)}. Geometric mean {mean:.1f}×. "
        f"Slower on {', '.join(lost) or 'none'}, by at most {worst}",
    )


def large_networks() -> Rows:
    for name in ("link", "munin1"):
        output = subprocess.check_output([sys.executable, "-c", _MARGINALS, bnlearn_path(name)])
        took, kibibytes = map(float, output.split())
        yield (
            f"Every marginal of {name}, planning included",
            f"{duration(took)}; the process peaks at {kibibytes / 1024:.0f} MiB",
        )


def witnesses() -> Rows:
    def work(count: int) -> None:
        net = bnet.example("cab", params={"witnesses": count})
        net.query("Culprit", {"Witness": {"blue": count // 2, "red": count // 2}})

    few, many = (seconds(partial(work, count)) for count in (10_000, 100_000))
    yield (
        "Loading and querying cab with 100,000 witnesses",
        f"{duration(many)}, {many / few:.1f} times as long as with 10,000",
    )


def million_rows() -> Rows:
    net, rng = bnet.load(bnlearn_path("alarm")), np.random.default_rng(0)
    some = net.sample(10_000, seed=rng)[net.variables[::2]]
    frame = some.mask(rng.random(some.shape) < 0.2).iloc[rng.integers(10_000, size=10**6)]
    took = seconds(partial(net.predict, frame, "HYPOVOLEMIA"), 1)
    tracemalloc.start()
    result = net.predict(frame, "HYPOVOLEMIA").to_numpy().nbytes
    extra = tracemalloc.get_traced_memory()[1] - result
    tracemalloc.stop()
    yield (
        "A million rows of alarm through `predict`",
        f"{duration(took)}, and {extra / 2**20:.0f} MiB of arrays beyond the input and the result",
    )


def analyses() -> Rows:
    net = bnet.load(bnlearn_path("hepar2"))
    signs = dict.fromkeys(["alcoholism", "jaundice", "ascites", "spiders", "fatigue"], "present")
    bare = seconds(partial(net.marginals, signs), 20)
    read = seconds(lambda: dict(net.marginals(signs)), 20)
    yield (
        "`marginals` of hepar2, given five findings",
        f"{duration(bare)}, or {duration(read)} with each read as a Series",
    )
    jobs: dict[str, Callable[[], object]] = {
        "impact": partial(bnet.analysis.impact, net, "Cirrhosis", signs),
        "next_test": partial(bnet.analysis.next_test, net, "Cirrhosis", signs),
        "sensitivity": partial(bnet.analysis.sensitivity, net, "Cirrhosis", "decompensate", signs),
    }
    for name, job in jobs.items():
        took = seconds(job, 20)
        yield (
            f"`{name}` of the same",
            duration(took),
        )

    def trace(count: int) -> None:
        cab = bnet.example("cab", params={"witnesses": count})
        bnet.analysis.trace(cab, "Culprit", [{"Witness": "blue"}] * count)

    few, many = (seconds(partial(trace, count)) for count in (100, 1000))
    yield "`trace` of 1,000 witnesses", f"{duration(many)}, {many / few:.1f} times as long as 100"


def _linked(parents: dict[str, list[str]]) -> bnet.Network:
    """Binary variables, with seeded tables."""
    rng = np.random.default_rng(0)

    def table(depth: int) -> object:
        return (
            {state: table(depth - 1) for state in "ab"} if depth else {"a": rng.uniform(0.1, 0.9)}
        )

    nodes = {
        name: {"states": ["a", "b"], "parents": own, "table": table(len(own))}
        for name, own in parents.items()
    }
    return bnet.from_dict({"nodes": nodes})


def long_bands() -> Rows:
    def took(analysis: Callable[..., object], length: int) -> float:
        names = [f"N{index}" for index in range(length)]
        net = _linked({name: names[max(i - 2, 0) : i] for i, name in enumerate(names)})
        seen = dict.fromkeys(np.random.default_rng(0).permutation(names[1::3]).tolist(), "a")
        return seconds(lambda: analysis(net.with_limits(), "N0", seen), 5)

    for analysis in (bnet.analysis.trace, bnet.analysis.impact):
        few, many = took(analysis, 1000), took(analysis, 4000)
        yield (
            f"`{analysis.__name__}` on a band of 4,000 nodes, a third observed in random order",
            f"{duration(many)}, {many / few:.1f} times as long as on 1,000",
        )


def large_steps() -> Rows:
    def above(row: int, column: int) -> list[str]:
        return [f"{r},{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]

    net = _linked({f"{r},{c}": above(r, c) for r in range(22) for c in range(22)})

    def ask(threads: int) -> None:
        net.with_limits(threads=threads).query("0,0", {"21,21": "a"})

    one, two = seconds(partial(ask, 1)), seconds(partial(ask, 2))
    yield (
        "One corner of a 22 × 22 grid, given the other",
        f"{duration(two)}; {duration(one)} on one thread",
    )


JOBS = [
    start_up,
    loading,
    large_networks,
    large_steps,
    witnesses,
    million_rows,
    analyses,
    long_bands,
]
