"""Exact inference in Gaussian networks: beside pgmpy, and as the network grows."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pgmpy
from pgmpy.models import LinearGaussianBayesianNetwork
from races import Race, Races, median_times
from scale import Rows, duration

import bnet
from bnet.analysis import summary

_NETWORKS = ("ecoli70", "magic-niab", "magic-irri", "arth150")
_QUESTIONS, _FINDINGS = 50, 5
_ROWS, _BLANK_SHARE = 10_000, 0.1
_SIZES, _REACH = (1000, 10_000), 20


def _models() -> Iterator[tuple[str, Any, bnet.Network, pd.DataFrame]]:
    folder = Path(pgmpy.__file__).parent / "utils" / "example_models"
    for name in _NETWORKS:
        peer = LinearGaussianBayesianNetwork.load(str(folder / f"{name}.json"))
        net = bnet.from_pgmpy(peer)
        yield name, peer, net, net.sample(_ROWS, seed=0)


def _one_posterior(name: str, peer: Any, net: bnet.Network, cases: pd.DataFrame) -> Race:
    rng, questions = np.random.default_rng(0), []
    for row in range(_QUESTIONS):
        target, *seen = rng.permutation(net.variables)[: 1 + _FINDINGS].tolist()
        frame = cases.loc[[row], seen]
        questions.append((target, frame.iloc[0].to_dict(), frame))

    def ours() -> list[Any]:
        return [summary(net, target, seen).to_numpy()[:2] for target, seen, _ in questions]

    def theirs() -> list[Any]:
        found = []
        for target, _, frame in questions:
            names, means, covariance = peer.predict_probability(frame)
            place = names.index(target)
            found.append((means[0, place], covariance[place, place] ** 0.5))
        return found

    # pgmpy rounds the joint distribution to eight decimal places.
    assert np.allclose(ours(), theirs(), rtol=1e-4, atol=1e-4)
    took, their_time = (each / _QUESTIONS for each in median_times(ours, theirs))
    return Race(f"One posterior: {name}", "pgmpy", took, their_time)


def _rows_with_blanks(name: str, peer: Any, net: bnet.Network, cases: pd.DataFrame) -> Race:
    """pgmpy takes the rows that have the same blanks together."""
    frame = cases.mask(np.random.default_rng(0).random(cases.shape) < _BLANK_SHARE)
    start, filled = time.perf_counter(), frame.to_numpy().copy()
    patterns, which = np.unique(np.isnan(filled), axis=0, return_inverse=True)
    for number in np.flatnonzero(patterns.any(axis=1)):
        rows = np.flatnonzero(which == number)
        names, means, _ = peer.predict_probability(frame.iloc[rows, ~patterns[number]])
        filled[np.ix_(rows, frame.columns.get_indexer(names))] = means
    their_time = time.perf_counter() - start
    assert np.allclose(bnet.impute(net, frame), filled, rtol=1e-3, atol=1e-3)
    (took,) = median_times(lambda: bnet.impute(net, frame).to_numpy())
    return Race(f"Filling the blanks of {_ROWS:,} rows: {name}", "pgmpy", took, their_time)


def _a_missing_column(name: str, peer: Any, net: bnet.Network, cases: pd.DataFrame) -> Race:
    frame = cases.drop(columns=(target := net.variables[len(net.variables) // 2]))

    def ours() -> Any:
        return net.predict(frame, target, summary=True)["mean"].to_numpy()

    def theirs() -> Any:
        return peer.predict(frame)[target].to_numpy()

    assert np.allclose(ours(), theirs(), rtol=1e-3, atol=1e-3)
    work = f"Predicting from {_ROWS:,} complete rows: {name}"
    return Race(work, "pgmpy", *median_times(ours, theirs))


def beside_pgmpy() -> Races:
    for model in _models():
        yield from (race(*model) for race in (_one_posterior, _rows_with_blanks, _a_missing_column))


def _sparse(size: int, reach: int) -> dict[str, Any]:
    """Return a network in which each node has two parents, among the `reach` nodes before it."""
    rng, nodes = np.random.default_rng(size), {}
    for own in range(size):
        parents = rng.permutation(min(own, reach))[:2] + max(own - reach, 0)
        line = "".join(f" + {rng.uniform(-0.6, 0.6):.2f} * X{parent}" for parent in parents)
        nodes[f"X{own}"] = {"distribution": f"normal(1{line}, 1)"}
    return {"nodes": nodes}


def _stages(size: int, reach: int, findings: int) -> list[float]:
    """Return the median times to load, for a first and a later posterior, and for all marginals."""
    data, seen = _sparse(size, reach), {f"X{i}": 1.0 for i in range(size - 1, 0, -size // findings)}
    nets: list[bnet.Network] = []

    def load() -> None:
        nets[:] = [bnet.from_dict(data)]

    def ask() -> object:
        return summary(nets[0], "X0", seen)

    def marginals() -> object:
        return [each.to_numpy() for each in nets[0].marginals(seen).values()]

    return median_times(load, ask, ask, marginals, rounds=3)


def growth() -> Rows:
    small, large = _SIZES
    shapes: dict[str, Callable[[int], tuple[int, int]]] = {
        "parents among the 20 before, a tenth observed": lambda size: (_REACH, size // 10),
        "parents anywhere before, ten observed": lambda size: (size, 10),
        "parents anywhere before, a tenth observed": lambda size: (size, size // 10),
    }
    stages = "Loading", "The first posterior", "Another", "Every marginal", "All of those"
    for shape, options in shapes.items():
        times = [_stages(size, *options(size)) for size in _SIZES]
        for stage, less, more in zip(stages, *([*each, sum(each)] for each in times), strict=True):
            result = f"{duration(more)}, {more / less:.1f} times that of {small:,}"
            yield f"{stage}: {large:,} nodes, {shape}", result


RACES, JOBS = [beside_pgmpy], [growth]
