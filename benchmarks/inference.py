"""The five kinds of inference work, timed beside the peers."""

from __future__ import annotations

import gc
import itertools
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from peers import Agrum, Bnet, Findings, Pgmpy, agrum_model, bnlearn_path, flat

import bnet
from bnet.model.labels import states_index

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
ROW_NETWORKS = [*NETWORKS[1:11], "munin2"]
ROUNDS = 3
FAR_BEHIND = 2  # times the fastest peer's time, at which another peer's round is stopped
AGREEMENT = 1e-9
ALGORITHMS = ("LazyPropagation", "VariableElimination")

Job = tuple[Any, ...]


class Timing(NamedTuple):
    ours: float  # seconds for one piece of work
    theirs: float
    peer: str


class Case:
    """A network, and seeded questions about it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.net = net = self.load()
        self.model = agrum_model(net)
        self.random = random.Random(name)
        self.samples = net.sample(10_000, seed=0).astype(str)
        parents = {parent for variable in net.variables for parent in net.parents(variable)}
        self.leaves = [variable for variable in net.variables if variable not in parents]

    def load(self) -> bnet.Network:
        states_index.cache_clear()  # the one thing that networks share
        return bnet.load(bnlearn_path(self.name))

    def questions(self, count: int) -> Iterator[tuple[str, list[str]]]:
        """Targets, each with 1 to 10 variables to observe: by turns leaves, and any. None twice."""
        variables, seen = self.net.variables, set()
        for pool in itertools.cycle([self.leaves, variables]):
            most = min(10, len(pool), len(variables) - 1)
            observed = self.random.sample(pool, self.random.randint(1, most))
            target = self.random.choice([name for name in variables if name not in observed])
            if (key := (target, frozenset(observed))) not in seen:
                seen.add(key)
                yield target, observed
            if len(seen) == count:
                return

    def findings(self, observed: Sequence[str]) -> Findings:
        """The states of a forward sample, which are sure to be possible."""
        row = self.random.randrange(len(self.samples))
        return {name: str(self.samples.at[row, name]) for name in observed}

    def contenders(self) -> dict[str, Callable[[], Any]]:
        """Each makes a new engine on a loaded model."""
        makers: dict[str, Callable[[], Any]] = {"bnet": lambda: Bnet(self.load())}
        makers |= {f"pyAgrum {each}": partial(Agrum, self.model, each) for each in ALGORITHMS}
        # On barley, some of pgmpy's queries take minutes or ask for 36 GiB.
        if self.name != "barley":
            makers["pgmpy VariableElimination"] = partial(Pgmpy, self.net)
        return makers


def fastest(rounds: Mapping[str, list[float]]) -> Timing:
    """The median round of bnet, and of the peer whose median round is the shortest."""
    times = {name: statistics.median(taken or [math.inf]) for name, taken in rounds.items()}
    peer = min(times.keys() - {"bnet"}, key=times.__getitem__)
    return Timing(times["bnet"], times[peer], peer)


def check(name: str, answers: Sequence[Any], expected: Sequence[Any]) -> None:
    for answer, ours in zip(answers, expected, strict=False):
        assert np.abs(flat(answer) - flat(ours)).max() < AGREEMENT, f"{name} disagrees"


def race(makers: dict[str, Callable[[], Any]], method: str, jobs: Sequence[Job]) -> Timing:
    """A few rounds for each contender, bnet first, with their answers compared.

    In each round a contender is made anew, does the first job untimed, and then all the others.
    A peer that is far behind is stopped, since it would take long to finish. The jobs that it did
    not reach count as taking no time, so stopping it can only flatter it.
    """
    rounds, expected = {name: list[float]() for name in makers}, list[Any]()
    for _ in range(ROUNDS):
        for name, make in makers.items():
            patience = math.inf if name == "bnet" else FAR_BEHIND * fastest(rounds).theirs
            work, answers = getattr(make(), method), []
            work(*jobs[0])
            gc.collect()  # so that nobody pays for collecting what was built before
            start = time.perf_counter()
            for job in jobs[1:]:
                answers.append(work(*job))
                if (took := (time.perf_counter() - start) / (len(jobs) - 1)) > patience:
                    break
            rounds[name].append(took)
            expected = expected or answers
            check(name, answers, expected)
    return fastest(rounds)


def new_variables(case: Case) -> Timing:
    jobs = [(target, case.findings(observed)) for target, observed in case.questions(101)]
    return race(case.contenders(), "query", jobs)


def new_states(case: Case) -> Timing:
    """The first of each ten is timed too, with whatever planning it takes."""
    questions = case.questions(31)
    jobs = [(target, case.findings(seen)) for target, seen in questions for _ in range(10)]
    return race(case.contenders(), "query", jobs[9:])


def first_query(case: Case) -> Timing:
    """bnet on a network just loaded, and pyAgrum with a new engine on a model just copied."""
    jobs = [(target, case.findings(observed)) for target, observed in case.questions(10)]
    times, expected = {}, list[Any]()
    for algorithm in ("", *ALGORITHMS):
        name = f"pyAgrum {algorithm}" if algorithm else "bnet"
        rounds = np.empty((ROUNDS, len(jobs)))
        for row in rounds:
            models = [type(case.model)(case.model) if algorithm else case.load() for _ in jobs]
            answers = []
            gc.collect()
            for index, (model, job) in enumerate(zip(models, jobs, strict=True)):
                states_index.cache_clear()
                start = time.perf_counter()
                contender = Agrum(model, algorithm) if algorithm else Bnet(model)
                answers.append(contender.query(*job))
                row[index] = time.perf_counter() - start
            expected = expected or answers
            check(name, answers, expected)
        times[name] = rounds.mean(axis=1).tolist()
    return fastest(times)


def every_marginal(case: Case) -> Timing:
    jobs = [(case.findings(observed),) for _, observed in case.questions(11)]
    return race(dict(list(case.contenders().items())[:2]), "marginals", jobs)


def many_rows(case: Case) -> Timing:
    """pyAgrum takes the rows one by one, so it is timed on a twentieth of them."""
    net = case.net
    target = case.random.choice([name for name in net.variables if not net.parents(name)])
    others = [name for name in net.variables if name != target]
    frame = case.samples[case.random.sample(others, round(0.6 * len(net.variables)))]
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.2)
    some = frame.iloc[: len(frame) // 20].to_dict("records")
    jobs = [{str(k): v for k, v in row.items() if isinstance(v, str)} for row in some]
    rounds = defaultdict[str, list[float]](list)
    for _ in range(ROUNDS):
        (fresh := case.load()).query(target, jobs[0])
        start = time.perf_counter()
        answers = fresh.predict(frame, target).to_numpy()
        rounds["bnet"].append(time.perf_counter() - start)
        for algorithm in ALGORITHMS:
            (peer := Agrum(case.model, algorithm)).query(target, jobs[-1])
            start = time.perf_counter()
            theirs = [peer.query(target, findings) for findings in jobs]
            took = time.perf_counter() - start
            rounds[f"pyAgrum {algorithm}"].append(took * len(frame) / len(jobs))
            check(algorithm, theirs, list(answers))
    return fastest(rounds)


WORK: dict[str, tuple[Callable[[Case], Timing], list[str]]] = {
    "New variables": (new_variables, NETWORKS),
    "New states": (new_states, NETWORKS),
    "First query": (first_query, NETWORKS),
    "Every marginal": (every_marginal, NETWORKS),
    "10,000 rows": (many_rows, ROW_NETWORKS),
}
