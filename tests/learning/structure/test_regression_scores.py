"""The core's scores of Gaussian families, against least squares on the rows themselves."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from bnet.inference import BLANK
from bnet.learning.structure.dataset import Dataset
from bnet.learning.structure.pc import regression_p_value

SIZES = [2, 3, 1, 1, 1, 1]  # two discrete variables, and then four Gaussian ones


def mixed(seed, rows=800, blanks=(0,) * 6):
    rng = np.random.default_rng(seed)
    states, numbers = np.array([rng.integers(size, size=rows) for size in SIZES]), {}
    for child in range(2, 6):
        parts = [*states[:2], *numbers.values()]
        mean = sum(rng.choice([0, 0.4, -0.8]) * part for part in parts)
        numbers[child] = rng.normal(mean, 1 + states[0] * (child == 3))
    states[rng.random(states.shape) < np.c_[list(blanks)]] = BLANK
    numbers = {v: np.where(states[v] == BLANK, np.nan, own) for v, own in numbers.items()}
    return Dataset(states, SIZES, np.ones(rows), numbers=numbers)


def local(dataset, score, child, parents, among=()):
    """On the rows that have the family, and the columns `among`."""
    seen = (dataset.states[[child, *parents, *among]] != BLANK).all(axis=0)
    weights, total = dataset.weights * seen, dataset.weights @ seen
    numeric = [dataset.numbers[v] for v in parents if v in dataset.numbers]
    rows = np.column_stack([np.ones(len(seen)), *numeric, dataset.numbers[child]])
    cells = list(itertools.product(*(range(dataset.sizes[v]) for v in parents)))
    cases, squares = np.zeros((2, len(cells)))
    for index, cell in enumerate(cells):
        own = seen & (cell == dataset.states[list(parents)].T).all(axis=1)
        scaled = rows[own] * np.sqrt(weights[own])[:, None]
        residuals = (
            scaled[:, -1] - scaled[:, :-1] @ np.linalg.lstsq(scaled[:, :-1], scaled[:, -1])[0]
        )
        cases[index], squares[index] = weights[own].sum(), residuals @ residuals
    likelihood = -cases @ np.log((squares + squares.sum() / total) / (cases + 1)) / 2
    count = len(cells) * (len(numeric) + 2)
    cost = {"likelihood": 0, "aic": 1}.get(score, math.log(total) / 2)
    return likelihood - cost * count * total / (total - count)


@pytest.mark.parametrize("score", ["likelihood", "bic", "aic", "k2"])
@pytest.mark.parametrize("kind", ["plain", "weighted", "blanks", "both"])
def test_gains_are_those_of_least_squares(score, kind):
    dataset = mixed(1, blanks=[0.2, 0, 0.6, 0, 0.1, 0] if kind in ("blanks", "both") else [0] * 6)
    if kind in ("weighted", "both"):
        dataset = dataset._replace(weights=np.random.default_rng(0).exponential(size=800))
    for given in ([], [1], [3], [0, 4]):
        found = dataset.gains(score, given)
        for parent, child in itertools.permutations(set(range(6)) - set(given), 2):
            if child in dataset.numbers:
                gain = local(dataset, score, child, [*given, parent])
                gain -= local(dataset, score, child, given, among=[parent])
                assert found[parent, child] == pytest.approx(gain, abs=1e-4)
            elif parent in dataset.numbers:
                assert found[parent, child] == -np.inf


def search(dataset):
    count = len(dataset.sizes)
    return dataset.search("bic", np.ones((count, count)), [], range(count), 20, 0)


def test_it_nearly_always_finds_the_best_of_all_graphs():
    misses = []
    for dataset in map(mixed, range(8)):
        scores = {
            (child, frozenset(parents)): local(dataset, "bic", child, parents)
            for child in range(2, 6)
            for count in range(6)
            for parents in itertools.combinations(set(range(6)) - {child}, count)
        }

        def best_in_place(child, earlier, scores=scores):
            return max(s for (c, own), s in scores.items() if c == child and own <= earlier)

        best = max(
            sum(best_in_place(child, {0, 1, *order[:place]}) for place, child in enumerate(order))
            for order in itertools.permutations(range(2, 6))
        )
        edges = search(dataset)
        found = sum(scores[c, frozenset(a for a, b in edges if b == c)] for c in range(2, 6))
        misses.append(best - found)
    assert min(misses) > -1e-6
    assert sum(miss > 0.01 for miss in misses) <= 1


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_neither_units_nor_threads_nor_weights_for_repeats_change_the_graph(monkeypatch, blanks):
    dataset = mixed(3, 20_000, [blanks] * 6)
    counts = np.random.default_rng(0).integers(1, 4, 20_000)
    rows = np.arange(20_000).repeat(counts)
    weighted, repeated = dataset._replace(weights=counts), dataset.take(rows, np.ones(len(rows)))
    scales = dict(zip(dataset.numbers, [1e-9, -3, 1e9, 1], strict=True))
    numbers = {v: (own + 1e4) * scales[v] for v, own in dataset.numbers.items()}
    found = []
    for threads in ("1", "3"):
        monkeypatch.setenv("BNET_THREADS", threads)
        found += map(search, [weighted, repeated, weighted._replace(numbers=numbers)])
    assert found == found[:1] * 6


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-6, 1e-5, 1e-4])
def test_the_search_ends_among_columns_that_are_nearly_collinear(noise):
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(12, 3)) @ rng.normal(size=(3, 500))
    columns += rng.normal(0, noise, columns.shape)
    dataset = Dataset(np.zeros((12, 500)), [1] * 12, np.ones(500), 0, dict(enumerate(columns)))
    graph = nx.DiGraph(list(search(dataset)))
    assert nx.is_directed_acyclic_graph(graph)
    assert sum(degree >= 3 for _, degree in graph.in_degree) >= 9


@pytest.mark.parametrize(("one", "other", "given"), [(2, 3, []), (4, 1, [2]), (1, 2, [0, 3])])
def test_independent_variables_get_even_p_values(one, other, given):
    found = []
    for rng in map(np.random.default_rng, range(200)):
        states = np.array([rng.integers(size, size=600) for size in SIZES])
        numbers = {v: rng.normal(size=600) for v in range(2, 6)}
        dataset = Dataset(states, SIZES, np.ones(600), numbers=numbers)
        found.append(regression_p_value(dataset, one, other, given))
    assert stats.kstest(found, "uniform").statistic < 0.15
