"""The four kinds of inference work, timed beside the peers."""

from __future__ import annotations

import gc
import math
import random
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from peers import Agrum, Bnet, Findings, Pgmpy, bnlearn_path

import bnet

NETWORKS = [
    "asia",
    "child",
    "alarm",
    "insurance",
    "hepar2",
    "win95pts",
    "hailfinder",
    "andes",
    "pathfinder",
    "pigs",
    "water",
    "mildew",
    "barley",
    "munin2",
]
ROW_NETWORKS = NETWORKS[1:9]
ROUNDS = 3
AGREEMENT = 1e-9
ALGORITHMS = ("LazyPropagation", "VariableElimination")


class Timing(NamedTuple):
    ours: float  # seconds for one piece of work
    theirs: float
    peer: str


class Case:
    """A network, and seeded evidence: random leaves, in the states of a forward sample."""

    def __init__(self, name: str) -> None:
        self.net = net = bnet.load(bnlearn_path(name))
        self.name = name
        self.random = random.Random(name)
        self.samples = net.sample(10_000, seed=0).astype(str)
        parents = {parent for variable in net.variables for parent in net.parents(variable)}
        self.leaves = [variable for variable in net.variables if variable not in parents]

    def question(self, varied: bool = False) -> tuple[str, list[str]]:
        """Ten leaves. Of fewer, all of them or, so that the set is `varied`, at least half."""
        most = min(10, len(self.leaves))
        count = (
            self.random.randint((most + 1) // 2, most)
            if varied and most == len(self.leaves)
            else most
        )
        observed = self.random.sample(self.leaves, count)
        return self.random.choice([v for v in self.net.variables if v not in observed]), observed

    def findings(self, observed: Sequence[str]) -> Findings:
        row = self.random.randrange(len(self.samples))
        return {name: str(self.samples.at[row, name]) for name in observed}


def race(
    makers: Sequence[Callable[[], Any]],
    method: str,
    warm: Sequence[Any],
    jobs: Sequence[Sequence[Any]],
) -> Timing:
    """The best of a few rounds for each contender, bnet first, with their answers compared.

    Each round has new engines, so no plan is left from the last. They do one job untimed.
    """
    best: dict[str, float] = {}
    for _ in range(ROUNDS):
        expected = None
        for make in makers:
            contender = make()
            work = getattr(contender, method)
            work(*warm)
            gc.collect()  # so that nobody pays for collecting what was built before
            patience = 5 * len(jobs) * min(list(best.values())[1:], default=math.inf)
            start = time.perf_counter()
            answers = []
            for job in jobs:
                answers.append(work(*job))
                # A peer that is far behind will not be the fastest, and takes long to show it.
                if expected is not None and time.perf_counter() - start > patience:
                    break
            took = (time.perf_counter() - start) / len(answers)
            best[contender.name] = min(took, best.get(contender.name, took))
            flat = np.concatenate([np.hstack(answer) for answer in answers])
            expected = flat if expected is None else expected
            assert np.abs(flat - expected[: len(flat)]).max() < AGREEMENT, (
                f"{contender.name} disagrees"
            )
        fastest = min(list(best.values())[1:])
        makers = [
            m
            for i, (m, t) in enumerate(zip(makers, best.values(), strict=True))
            if not i or t < 3 * fastest
        ]
        best = {name: t for i, (name, t) in enumerate(best.items()) if not i or t < 3 * fastest}
    ours = best.pop("bnet")
    peer = min(best, key=best.__getitem__)
    return Timing(ours, best[peer], peer)


def _everyone(case: Case) -> list[Callable[[], Any]]:
    return [
        lambda: Bnet(case.net.with_limits()),
        lambda: Agrum(case.net, ALGORITHMS[0]),
        lambda: Agrum(case.net, ALGORITHMS[1]),
        # On barley, some of pgmpy's queries take minutes or ask for 36 GiB.
        *([] if case.name == "barley" else [lambda: Pgmpy(case.net)]),
    ]


def new_variables(case: Case) -> Timing:
    """No question is asked twice, so every one is planned."""
    questions = {
        (t, frozenset(seen)): seen for t, seen in (case.question(varied=True) for _ in range(101))
    }
    warm, *jobs = [(target, case.findings(seen)) for (target, _), seen in questions.items()]
    return race(_everyone(case), "query", warm, jobs)


def new_states(case: Case) -> Timing:
    timings = []
    for _ in range(4):
        target, observed = case.question()
        warm, *jobs = [(target, case.findings(observed)) for _ in range(51)]
        timings.append(race(_everyone(case), "query", warm, jobs))
    slowest = max(timings, key=lambda timing: timing.theirs)
    ours, theirs = np.mean([timing[:2] for timing in timings], axis=0).tolist()
    return Timing(ours, theirs, slowest.peer)


def every_marginal(case: Case) -> Timing:
    warm, *jobs = [(case.findings(case.question()[1]),) for _ in range(7)]
    return race(_everyone(case)[:2], "marginals", warm, jobs)


def many_rows(case: Case) -> Timing:
    """pyAgrum takes the rows one by one, so it is timed on a tenth of them."""
    net = case.net
    target = case.random.choice([name for name in net.variables if not net.parents(name)])
    others = [name for name in net.variables if name != target]
    frame = case.samples[case.random.sample(others, round(0.6 * len(net.variables)))]
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.2)
    ours = []
    for _ in range(ROUNDS):
        fresh = net.with_limits()
        start = time.perf_counter()
        answers = fresh.predict(frame, target).to_numpy()
        ours.append(time.perf_counter() - start)
    some = frame.iloc[: len(frame) // 10].to_dict("records")
    jobs = [{str(k): v for k, v in row.items() if isinstance(v, str)} for row in some]
    theirs = {}
    for algorithm in ALGORITHMS:
        peer = Agrum(net, algorithm)
        start = time.perf_counter()
        expected = [peer.query(target, findings) for findings in jobs]
        theirs[peer.name] = (time.perf_counter() - start) * len(frame) / len(jobs)
        assert np.abs(answers[: len(jobs)] - expected).max() < AGREEMENT, f"{peer.name} disagrees"
    fastest = min(theirs, key=theirs.__getitem__)
    return Timing(min(ours), theirs[fastest], fastest)


WORK: dict[str, tuple[Callable[[Case], Timing], list[str]]] = {
    "New variables": (new_variables, NETWORKS),
    "New states": (new_states, NETWORKS),
    "Every marginal": (every_marginal, NETWORKS),
    "10,000 rows": (many_rows, ROW_NETWORKS),
}
