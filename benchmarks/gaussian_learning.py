"""Learning the links of Gaussian networks, beside FLOP.

Both tools get the same samples, with their columns shuffled. bnet is timed from the frame to the
fitted network, and FLOP from an array to its graph. A wrong link is one that is missing or extra.
Between equivalence classes, a link also counts if it points another way than the data could tell.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import flopsearch
import numpy as np
import pandas as pd
import pgmpy
from pgmpy.base import DAG
from pgmpy.models import LinearGaussianBayesianNetwork
from races import median_times
from scale import duration

import bnet

HEADER = (
    "Network",
    "Links",
    "Wrong links",
    "FLOP's",
    "Between classes",
    "FLOP's",
    "Within two of FLOP",
    "bnet",
    "FLOP",
    "Speed-up",
)

_NETWORKS = ("ecoli70", "magic-niab", "magic-irri", "arth150")
_ROWS, _SEEDS = 5000, range(100, 110)
_DIRECTED = 1  # in FLOP's matrix, where 2 is a link with no direction

# For each linked pair of names: the parent, or None if equivalent graphs differ on it.
Links = dict[frozenset[str], str | None]


def _class_of(net: bnet.Network) -> Links:
    graph = DAG([(parent, child) for child in net.variables for parent in net.parents(child)])
    found = graph.to_pdag()
    links: Links = {frozenset(edge): None for edge in found.undirected_edges}
    return links | {frozenset(edge): edge[0] for edge in found.directed_edges}


def _flop(numbers: Any) -> Any:
    return flopsearch.flop(numbers, 2.0, restarts=20)


def _wrong(found: Links, truth: Links) -> tuple[int, int]:
    """Count the wrong links in the skeleton, and between the equivalence classes."""
    absent = len(found.keys() ^ truth.keys())
    return absent, absent + sum(found[pair] != truth[pair] for pair in found.keys() & truth.keys())


def _trial(frame: pd.DataFrame, truth: Links) -> list[float]:
    numbers, names = frame.to_numpy(), list(frame)
    matrix = _flop(numbers)
    theirs = {
        frozenset((names[a], names[b])): names[a] if matrix[a, b] == _DIRECTED else None
        for a, b in np.argwhere(matrix)
    }
    net = bnet.learn(frame)
    assert net.report
    assert net.report.measurements == dict.fromkeys(names, "normal")
    times = median_times(partial(bnet.learn, frame), partial(_flop, numbers), rounds=1)
    return [*_wrong(_class_of(net), truth), *_wrong(theirs, truth), *times]


def rows() -> Iterator[Sequence[str]]:
    folder = Path(pgmpy.__file__).parent / "utils" / "example_models"
    for name in _NETWORKS:
        net = bnet.from_pgmpy(LinearGaussianBayesianNetwork.load(str(folder / f"{name}.json")))
        truth, trials = _class_of(net), []
        for seed in _SEEDS:
            frame = net.sample(_ROWS, seed=seed).sample(frac=1, axis=1, random_state=seed)
            trials.append(_trial(frame, truth))
        links, classes, their_links, their_classes, times, their_times = np.transpose(trials)
        took, their_time = float(np.median(times)), float(np.median(their_times))
        yield (
            name,
            str(len(truth)),
            *(f"{each.mean():.1f}" for each in (links, their_links, classes, their_classes)),
            f"{np.sum(links <= their_links + 2)} of {len(_SEEDS)}",
            duration(took),
            duration(their_time),
            f"{their_time / took:.1f}",
        )
