"""Networks over time: how the work grows with the steps, and smoothing beside pyAgrum."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from peers import Agrum, agrum_model
from scale import Rows, duration, seconds

import bnet
from bnet.analysis import track
from bnet.support.arrays import Array

# For each example: the param that counts its steps, the hidden node, and the observed ones.
_EXAMPLES = {
    "umbrella": ("days", "Rain", ["Umbrella"]),
    "machine": ("weeks", "Wear", ["Load", "Vibration", "Scrap"]),
}


def _sequence(name: str, steps: int) -> pd.DataFrame:
    param, _, seen = _EXAMPLES[name]
    return bnet.example(name, params={param: steps}).sample(1, seed=0, sequence="id")[seen]


def _ten_times(job: Callable[[pd.DataFrame], object], frame: pd.DataFrame) -> None:
    for _ in range(10):
        job(frame)


def growth() -> Rows:
    for name, (_, hidden, _) in _EXAMPLES.items():
        net, short, long = bnet.example(name), _sequence(name, 10_000), _sequence(name, 100_000)
        jobs: dict[str, Callable[[pd.DataFrame], object]] = {
            "Filtering": partial(track, net, hidden, filtered=True),
            "Smoothing": partial(track, net, hidden),
            "The most likely path of": net.mpe,
        }
        for label, job in jobs.items():
            # By turns and for equally long, as the machine's speed drifts.
            works = partial(_ten_times, job, short), partial(job, long)
            ten, many = np.min([[seconds(work, 1) for work in works] for _ in range(5)], axis=0)
            yield (
                f"{label} 100,000 steps of `{name}`",
                f"{duration(many)}, {10 * many / ten:.1f} times as long as 10,000",
            )


def _smooth(model: object, findings: dict[str, str], targets: list[str]) -> list[Array]:
    peer = Agrum(model, "LazyPropagation").engine
    peer.setTargets(set(targets))
    peer.setEvidence(findings)
    peer.makeInference()
    return [peer.posterior(target).toarray() for target in targets]


def smoothing() -> Rows:
    for name, (param, hidden, _) in _EXAMPLES.items():
        frame, unrolled = _sequence(name, 1000), bnet.example(name, params={param: 1000})
        variables = set(unrolled.variables)
        findings = {
            column if column in variables else f"{column}_{step}": state
            for column in frame
            for step, state in enumerate(frame[column], 1)
        }
        targets = [f"{hidden}_{step}" for step in range(1, 1001)]
        ours = partial(track, bnet.example(name), hidden, frame)
        theirs = partial(_smooth, agrum_model(unrolled), findings, targets)
        assert np.allclose(ours().to_numpy(), theirs(), rtol=0, atol=1e-9)
        took, peer = np.min([[seconds(ours, 1), seconds(theirs, 1)] for _ in range(5)], axis=0)
        yield (
            f"Smoothing 1,000 steps of `{name}`",
            f"{duration(took)}; pyAgrum takes {duration(peer)}: {peer / took:.1f}×",
        )


JOBS = [growth, smoothing]
