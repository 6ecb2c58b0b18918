"""Learning structure: time and fit beside pyAgrum's greedy search, and time on wide data.

Each tool is timed once on each sample, from the frame to the fitted network, and never sees a
sample twice. "As text" gives both tools plain strings in place of categoricals. "First call" is in
a new process that has imported pandas, pyAgrum and bnet, so it includes importing bnet's learner.
"""

from __future__ import annotations

import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyagrum as gum
from peers import agrum_model, bnlearn_path
from scale import Rows, duration, seconds

import bnet

HEADER = (
    "Network",
    "Columns",
    "bnet",
    "pyAgrum",
    "Speed-up",
    "As text",
    "First call",
    "Gain in log-likelihood",
    "Least gain",
)

_NETWORKS = ("alarm", "insurance", "hepar2", "asia", "sachs", "child", "water", "mildew")
_LARGER = ("barley", "hailfinder", "win95pts", "pathfinder", "andes")
_SAMPLES = 5


def _greedy(frame: pd.DataFrame, template: Any) -> Any:
    learner = gum.BNLearner(frame, template)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useSmoothingPrior(1e-6)  # it refuses a row with no cases, and a larger one moves BIC
    return learner.learnBN()


def _sample(truth: bnet.Network, seed: int) -> pd.DataFrame:
    frame = truth.sample(5000, seed=seed)
    return frame[np.random.default_rng(seed).permutation(truth.variables)]  # or it gives a hint


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    gc.collect()  # so that neither tool pays for the other's garbage
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def speed_up(name: str, seed: int, dtype: Literal["category", "str"]) -> float:
    """Return pyAgrum's time over bnet's, on one sample."""
    truth = bnet.load(bnlearn_path(name))
    frame, template = _sample(truth, seed).astype(dtype), agrum_model(truth)
    _, ours = _timed(lambda: bnet.learn(frame))  # a lambda, as reading `bnet.learn` imports it
    _, theirs = _timed(partial(_greedy, frame, template))
    return theirs / ours


def _first_call(name: str, seed: int) -> float:
    script = f"import learning; print(learning.speed_up({name!r}, {seed}, 'category'))"
    return float(subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent))


def _compare(truth: bnet.Network, seed: int, others: pd.DataFrame) -> tuple[float, float, float]:
    """The two times, and the gain in log-likelihood a row. Both graphs get bnet's tables."""
    frame = _sample(truth, seed)
    ours, our_time = _timed(partial(bnet.learn, frame))
    graph, their_time = _timed(partial(_greedy, frame, agrum_model(truth)))
    nodes = {
        name: {"parents": [graph.variable(parent).name() for parent in graph.parents(name)]}
        for name in truth.variables
    }
    theirs = bnet.fit({"nodes": nodes}, frame)
    gain = (ours.log_probabilities(others) - theirs.log_probabilities(others)).mean()
    return our_time, their_time, gain


def rows() -> Iterator[Sequence[str]]:
    for name in (*_NETWORKS, *_LARGER):
        truth = bnet.load(bnlearn_path(name))
        others = truth.sample(20_000, seed=_SAMPLES)
        *times, gains = zip(
            *(_compare(truth, seed, others) for seed in range(_SAMPLES)), strict=True
        )
        ours, theirs = map(statistics.median, times)
        yield (
            name,
            str(len(truth.variables)),
            duration(ours),
            duration(theirs),
            f"{theirs / ours:.1f}×",
            f"{speed_up(name, _SAMPLES + 1, 'str'):.1f}×",
            f"{_first_call(name, _SAMPLES + 2):.1f}×",
            f"{statistics.mean(gains):+.3f}",
            f"{min(gains):+.3f}",
        )


def _measurements(rows: int, columns: int) -> pd.DataFrame:
    """Each column is noise plus a mix of up to three earlier ones."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((columns, rows))
    for index in range(1, columns):
        parents = rng.choice(index, min(index, 3), replace=False)
        values[index] += rng.uniform(-1, 1, len(parents)) @ values[parents]
        values[index] /= values[index].std()
    return pd.DataFrame(values[rng.permutation(columns)].T).add_prefix("x")


def wide() -> Rows:
    for count, columns, blank in (
        (5000, 100, 0),
        (5000, 100, 0.1),
        (100_000, 100, 0),
        (5000, 1000, 0),
    ):
        frame = _measurements(count, columns)
        frame = frame.mask(np.random.default_rng(1).random(frame.shape) < blank)
        start = time.perf_counter()
        bnet.learn(frame)
        gaps = f", {blank:.0%} blank" * bool(blank)
        yield (
            f"`learn`: {count:,} rows of {columns:,} measurements{gaps}",
            duration(time.perf_counter() - start),
        )


def on_alarm() -> Rows:
    frame = bnet.load(bnlearn_path("alarm")).sample(5000, seed=0)
    net = bnet.learn(frame)
    jobs: dict[str, Callable[[], object]] = {
        '`method="pc"`': partial(bnet.learn, frame, method="pc"),
        "`link_strength`, 100 resamples": partial(bnet.link_strength, frame),
        "`uncertainty`": partial(bnet.analysis.uncertainty, net, "HYPOVOLEMIA", {"BP": "LOW"}),
    }
    for job, work in jobs.items():
        yield f"5,000 rows of alarm: {job}", duration(seconds(work))


JOBS = [wide, on_alarm]
