"""The core's scores and search, against counting by hand, pgmpy, and every graph in turn."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import bnlearn, random_tables
from scipy.special import gammaln, xlogy

from bnet.inference import BLANK
from bnet.learning.structure.dataset import Dataset

SCORES = ["bic", "aic", "bdeu", "k2"]


def dataset_of(net, rows, seed=0):
    frame = net.sample(rows, seed=seed)
    states = np.array([frame[name].cat.codes for name in frame], int)
    return Dataset(states, [len(net.states(name)) for name in frame], np.ones(rows))


def random_dataset(seed, count=5, rows=600):
    rng, names = np.random.default_rng(seed), [f"v{i}" for i in range(count)]
    parents = {n: [p for p in names[:i] if rng.random() < 0.5] for i, n in enumerate(names)}
    net, _ = random_tables(parents, {name: int(rng.integers(2, 5)) for name in names}, seed)
    return dataset_of(net, rows, seed)


def local(dataset, score, child, parents, among=()):
    """On the rows that have the family, and the columns `among`."""
    family = [*parents, child]
    seen = (dataset.states[[*family, *among]] != BLANK).all(axis=0)
    counts = np.zeros([dataset.sizes[v] for v in family])
    np.add.at(counts, tuple(dataset.states[family][:, seen]), dataset.weights[seen])
    counts = counts.reshape(-1, size := dataset.sizes[child])
    totals = counts.sum(axis=1)
    if score in ("bic", "aic"):
        cost = math.log(totals.sum()) / 2 if score == "bic" else 1
        return (
            xlogy(counts, counts).sum()
            - xlogy(totals, totals).sum()
            - cost * len(counts) * (size - 1)
        )
    prior = 1 if score == "k2" else 10 / counts.size
    cells = gammaln(counts + prior) - gammaln(prior)
    return cells.sum() - (gammaln(totals + prior * size) - gammaln(prior * size)).sum()


def total(dataset, score, edges):
    children = range(len(dataset.sizes))
    return sum(local(dataset, score, c, sorted(a for a, b in edges if b == c)) for c in children)


def search(dataset, score="bic", allowed=None, required=(), most=8):
    count = len(dataset.sizes)
    graph = nx.DiGraph(list(required))
    graph.add_nodes_from(range(count))
    allowed = np.ones((count, count)) if allowed is None else allowed
    return dataset.search(score, allowed, required, list(nx.topological_sort(graph)), most, 0)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("kind", ["plain", "weighted", "blanks", "both"])
def test_gains_are_those_of_counting_by_hand(score, kind):
    dataset, rng = random_dataset(1, 7, 3000), np.random.default_rng(0)
    if kind in ("weighted", "both"):
        dataset = dataset._replace(weights=rng.exponential(size=3000))
    if kind in ("blanks", "both"):
        dataset.states[rng.random((7, 3000)) < np.c_[[0.3, 0, 0.8, 0.1, 0, 0.2, 0]]] = BLANK
    for given in ([], [1], [0, 4]):
        found = dataset.gains(score, given)
        for parent, child in itertools.permutations(set(range(7)) - set(given), 2):
            gain = local(dataset, score, child, [*given, parent])
            gain -= local(dataset, score, child, given, among=[parent])
            hopeless = found[parent, child] == -np.inf and gain < 0
            assert hopeless or found[parent, child] == pytest.approx(gain, abs=1e-4)


@pytest.mark.parametrize(
    ("score", "theirs"), [("bic", "bic-d"), ("aic", "aic-d"), ("bdeu", "bdeu")]
)
def test_the_scores_are_pgmpys(score, theirs):
    from bnet.formats.foreign.objects import pgmpy

    dataset = random_dataset(2)
    frame = pd.DataFrame(dataset.states.T).add_prefix("v").astype("category")
    with pgmpy("structure_score") as scores:
        peer = scores.get_scoring_method(theirs, frame).local_score
        gain = peer("v2", ("v0", "v1")) - peer("v2", ("v0",))
    assert dataset.gains(score, [0])[1, 2] == pytest.approx(gain, abs=1e-4)


def best_total(dataset, score):
    """By dynamic programming over the sets of columns that come first."""
    best = {frozenset(): 0.0}
    for size in range(1, len(dataset.sizes) + 1):
        for chosen in map(frozenset, itertools.combinations(range(len(dataset.sizes)), size)):
            best[chosen] = max(
                best[chosen - {last}] + local(dataset, score, last, parents)
                for last in chosen
                for count in range(size)
                for parents in itertools.combinations(chosen - {last}, count)
            )
    return best[chosen]


@pytest.mark.parametrize("score", ["bic", "bdeu"])
def test_it_nearly_always_finds_the_best_of_all_graphs(score):
    samples = list(map(random_dataset, range(20)))
    misses = [best_total(each, score) - total(each, score, search(each, score)) for each in samples]
    assert min(misses) > -1e-6
    assert sum(miss > 0.01 for miss in misses) <= 3


@pytest.mark.parametrize("name", ["alarm", "insurance", "child"])
def test_it_scores_about_as_well_as_the_true_graph_or_better(name):
    net = bnlearn(name)
    number = {variable: place for place, variable in enumerate(net.variables)}
    truth = {(number[p], number[v]) for v in net.variables for p in net.parents(v)}
    dataset = dataset_of(net, 5000)
    assert total(dataset, "bic", search(dataset)) > total(dataset, "bic", truth) - 20


@pytest.mark.parametrize("seed", range(12))
def test_constraints_hold_and_there_is_no_cycle(seed):
    dataset, rng = random_dataset(seed, 8), np.random.default_rng(seed)
    dataset.states[rng.random(dataset.states.shape) < 0.2 * (seed % 2)] = BLANK
    allowed, order = rng.random((8, 8)) < 0.6, rng.permutation(8).tolist()
    required = {(order[0], order[3]), (order[3], order[5])}
    edges = search(dataset, SCORES[seed % 4], allowed, required, most=2)
    graph = nx.DiGraph(list(edges))
    assert nx.is_directed_acyclic_graph(graph)
    assert required <= edges
    assert all(allowed[edge] for edge in edges - required)
    assert max(dict(graph.in_degree).values()) <= 2


def test_neither_threads_nor_weights_for_repeats_change_the_graph(monkeypatch):
    dataset = dataset_of(bnlearn("alarm"), 4000)
    states, weights = np.unique(dataset.states, axis=1, return_counts=True)
    found = []
    for threads in ("1", "3"):
        monkeypatch.setenv("BNET_THREADS", threads)
        found += [search(dataset), search(Dataset(states, dataset.sizes, weights))]
    assert found == found[:1] * 4


def test_wide_data_keeps_its_links():
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(140, 300))
    dataset = Dataset(
        np.r_[causes, causes ^ (rng.random((140, 300)) < 0.1)], [2] * 280, np.ones(300)
    )
    assert set(map(frozenset, search(dataset, most=1))) >= {
        frozenset((v, v + 140)) for v in range(140)
    }


def test_the_core_checks_what_it_is_given():
    dataset = random_dataset(0)
    with pytest.raises(ValueError, match="no sense"):
        search(dataset._replace(states=dataset.states + 5))
    with pytest.raises(ValueError, match="no sense"):
        dataset.search("bic", np.ones((5, 5)), [(1, 0)], range(5), 4, 0)
