"""Kalman smoothers, beside statsmodels' state space models."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from races import Race, Races, median_times
from statsmodels.tsa.statespace.kalman_smoother import (
    SMOOTHER_STATE,
    SMOOTHER_STATE_COV,
    KalmanSmoother,
)

import bnet
from bnet.analysis import track
from bnet.support.arrays import Array

_STEPS = 100_000
_BLANK = 0.05  # the share of readings that are missing
_FIRST_SD, _READING_SD = 10.0, 2.0

# Each state's mean at the next step, as the sum of some states, and then its sd.
_MODELS = {
    "a local level": {"Level": (["Level"], 1.0)},
    "a local linear trend": {"Level": (["Level", "Slope"], 1.0), "Slope": (["Slope"], 0.01)},
}


def _network(states: dict[str, tuple[list[str], float]]) -> bnet.Network:
    nodes: dict[str, Any] = {"Reading": {"distribution": f"normal(Level, {_READING_SD})"}}
    for name, (sources, sd) in states.items():
        mean = " + ".join(f"previous({source})" for source in sources)
        laws = {"first": f"normal(0, {_FIRST_SD})", "distribution": f"normal({mean}, {sd})"}
        nodes[name] = {"previous": sources, **laws}
    return bnet.from_dict({"nodes": {name: {"repeat": 2, **node} for name, node in nodes.items()}})


def _race(work: str, states: dict[str, tuple[list[str], float]]) -> Race:
    size, rng = len(states), np.random.default_rng(0)
    transition = np.array([[name in own for name in states] for own, _ in states.values()], float)
    sds = np.array([sd for _, sd in states.values()])
    state, levels = np.zeros(size), []
    for noise in rng.normal(size=(_STEPS, size)) * sds:
        state = transition @ state + noise
        levels.append(state[0])
    readings = rng.normal(levels, _READING_SD)
    frame = pd.DataFrame({"Reading": np.where(rng.random(_STEPS) < _BLANK, np.nan, readings)})
    net = _network(states)

    def ours() -> Array:
        return track(net, "Level", frame, summary=True)[["mean", "sd"]].to_numpy()

    def theirs() -> Array:
        """Use the bare smoother, and ask only for the states, which is its quickest form."""
        peer = KalmanSmoother(
            k_endog=1,
            k_states=size,
            design=np.eye(1, size),
            obs_cov=[[_READING_SD**2]],
            transition=transition,
            selection=np.eye(size),
            state_cov=np.diag(sds**2),
            smoother_output=SMOOTHER_STATE | SMOOTHER_STATE_COV,
        )
        peer.bind(np.array(frame))
        peer.initialize_known(np.zeros(size), _FIRST_SD**2 * np.eye(size))
        found = peer.smooth()
        return np.column_stack([found.smoothed_state[0], np.sqrt(found.smoothed_state_cov[0, 0])])

    np.testing.assert_allclose(ours(), theirs(), rtol=1e-8, atol=1e-7)
    return Race(
        f"Smoothing {work} over {_STEPS:,} steps", "statsmodels", *median_times(ours, theirs)
    )


def smoothing() -> Races:
    return (_race(work, states) for work, states in _MODELS.items())


RACES = [smoothing]
