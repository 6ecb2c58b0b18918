"""Networks over time, beside hmmlearn, which does only hidden Markov models."""

from __future__ import annotations

import copy
import logging
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hmmlearn.hmm import CategoricalHMM
from races import Race, Races, median_times

import bnet
from bnet.analysis import track
from bnet.support.arrays import Array

logging.getLogger("hmmlearn").setLevel(logging.ERROR)

_STATES = (2, 10, 50)
_STEPS = (20_000, 100_000)
_SYMBOLS = [f"o{symbol}" for symbol in range(8)]
_SEQUENCES, _ITERATIONS = 100, 20
_ROUNDS = 9


class Twins:
    """A random hidden Markov model in both tools, and steps that are sampled from it."""

    def __init__(self, size: int, steps: int) -> None:
        rng = np.random.default_rng(size)
        start, moves = rng.dirichlet(np.ones(size)), rng.dirichlet(np.ones(size), size)
        shows = rng.dirichlet(np.ones(len(_SYMBOLS)), size)
        self.peer = peer = CategoricalHMM(
            size,
            n_features=len(_SYMBOLS),
            implementation="scaling",
            init_params="",
            n_iter=_ITERATIONS,
            tol=-np.inf,
        )
        peer.startprob_, peer.transmat_, peer.emissionprob_ = start, moves, shows

        states = [f"s{state}" for state in range(size)]
        hidden = {"states": states, "previous": ["H"], "first": start.tolist()}
        seen = {"states": _SYMBOLS, "parents": ["H"]}
        nodes = {
            name: {**node, "repeat": 2, "table": dict(zip(states, table.tolist(), strict=True))}
            for name, node, table in (("H", hidden, moves), ("O", seen, shows))
        }
        self.net = bnet.from_dict({"nodes": nodes})
        self.symbols, _ = peer.sample(steps, random_state=0)
        self.frame = pd.DataFrame(
            {"O": pd.Categorical.from_codes(self.symbols[:, 0], pd.Index(_SYMBOLS))}
        )
        self.size = f"{size} states, {steps:,} steps"

    def posteriors(self, filtered: bool = False) -> Array:
        return track(self.net, "H", self.frame, filtered).to_numpy()

    def path(self) -> Array:
        column: Any = self.net.mpe(self.frame, "H").path["H"]
        return np.asarray(column.array.codes)

    def log_joint(self, path: Array) -> float:
        """Score a path. Long paths have ties, so two that are right need not be equal."""
        peer, symbols = self.peer, self.symbols[:, 0]
        parts = peer.startprob_[path[:1]], peer.transmat_[path[:-1], path[1:]]
        return float(np.log(np.concatenate([*parts, peer.emissionprob_[path, symbols]])).sum())


def _models() -> Iterator[Twins]:
    return (Twins(size, steps) for size in _STATES for steps in _STEPS)


def following() -> Races:
    for twins in _models():
        smooth, decode = (
            partial(f, twins.symbols) for f in (twins.peer.predict_proba, twins.peer.decode)
        )
        assert np.allclose(twins.posteriors(), smooth(), rtol=0, atol=1e-9)
        assert np.isclose(twins.log_joint(twins.path()), decode()[0], rtol=1e-11, atol=0)
        works = twins.posteriors, smooth, twins.path, decode, partial(twins.posteriors, True)
        ours, theirs, path, their_path, filtering = median_times(*works, rounds=_ROUNDS)
        yield Race(f"Smoothing: {twins.size}", "hmmlearn", ours, theirs)
        yield Race(f"The most likely path: {twins.size}", "hmmlearn", path, their_path)
        yield Race(f"Filtering: {twins.size}", "bnet's smoothing", filtering, ours)


def _em(twins: Twins) -> Race:
    length = len(twins.frame) // _SEQUENCES
    frame = twins.frame.assign(id=np.arange(_SEQUENCES).repeat(length))

    def ours() -> None:
        options: dict[str, Any] = {
            "sequence": "id",
            "max_iterations": _ITERATIONS,
            "tolerance": -1.0,
        }
        with warnings.catch_warnings(action="ignore", category=bnet.BnetWarning):
            report = bnet.fit(twins.net, frame, **options).report
        assert report
        assert report.iterations == _ITERATIONS

    def theirs() -> None:
        peer = copy.deepcopy(twins.peer).fit(twins.symbols, [length] * _SEQUENCES)
        assert peer.monitor_.iter == _ITERATIONS

    took, their_time = (each / _ITERATIONS for each in median_times(ours, theirs, rounds=3))
    work = f"An EM iteration on {_SEQUENCES} sequences: {twins.size} in all"
    return Race(work, "hmmlearn", took, their_time)


def fitting() -> Races:
    return map(_em, _models())


RACES = [following, fitting]
