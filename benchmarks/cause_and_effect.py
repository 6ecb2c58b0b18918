"""Adjustment sets and effects, beside pgmpy. Each tool starts from the list of links."""

from __future__ import annotations

import logging
import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from peers import bnlearn_path
from pgmpy.base import DAG
from pgmpy.inference import CausalInference
from pgmpy.models import DiscreteBayesianNetwork
from races import Race, Races, median_times

import bnet

NODES, ROWS = 1000, 100_000
Links = list[tuple[str, str]]


def _random_links(reach: int, seed: int) -> Links:
    """Return a graph in which each node has about two parents among so many before it."""
    rng = np.random.default_rng(seed)
    drawn = ((child, rng.integers(max(child - reach, 0), child, 2)) for child in range(1, NODES))
    return [(f"V{parent}", f"V{child}") for child, own in drawn for parent in np.unique(own)]


def adjustment() -> Races:
    """The cause is a parent of the outcome, since pgmpy lists every path between the two."""
    for shape, reach in (("few ancestors", NODES), ("many ancestors", 30)):
        links = _random_links(reach, seed=1)
        pairs = links[-40::4]

        def ours(limit: int | None, links: Links = links, pairs: Links = pairs) -> list[Any]:
            return [bnet.causal.adjustment_sets(links, *pair, limit=limit) for pair in pairs]

        def theirs(links: Links = links, pairs: Links = pairs) -> list[Any]:
            return [CausalInference(DAG(links)).get_minimal_adjustment_set(*pair) for pair in pairs]

        for limit, work in ((1, "the smallest"), (20, "twenty, smallest first")):
            times = median_times(partial(ours, limit), theirs)
            name = f"An adjustment set in 1,000 nodes: {shape}, {work}"
            yield Race(name, "pgmpy, for one minimal set", *(each / len(pairs) for each in times))


def _effect(name: str, net: bnet.Network, cause: str, outcome: str, kind: str) -> Race:
    links = [(parent, child) for child in net.variables for parent in net.parents(child)]
    frame: pd.DataFrame = net.sample(ROWS, seed=0).astype(kind)  # type: ignore[arg-type]
    values, state = net.states(cause)[:2], net.states(outcome)[0]

    def ours() -> float:
        return bnet.causal.effect(links, cause, outcome, frame, values=values, state=state).estimate

    def theirs() -> float:
        inference = CausalInference(DiscreteBayesianNetwork(links).fit(frame))
        found = (inference.query([outcome], {cause: each}, show_progress=False) for each in values)
        control, treated = (each.get_value(**{outcome: state}) for each in found)
        return float(treated - control)

    assert math.isclose(ours(), theirs(), abs_tol=0.02)
    work = f"An effect from 100,000 rows: {name}, as {'text' if kind == 'str' else 'categories'}"
    return Race(work, "pgmpy's fit and two queries", *median_times(ours, theirs))


def effects() -> Races:
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    questions = [
        ("simpson", bnet.example("simpson"), "Drug", "Recovered"),
        ("asia", bnet.example("asia"), "bronc", "dysp"),
        ("alarm", bnet.load(bnlearn_path("alarm")), "CO", "BP"),
    ]
    for question in questions:
        for kind in ("str", "category"):
            yield _effect(*question, kind)


RACES = [adjustment, effects]
