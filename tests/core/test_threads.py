"""The number of threads changes no bit of any answer."""

import multiprocessing
import os
import pickle
import threading
from dataclasses import replace

import numpy as np
import pytest
from conftest import bnlearn, chain, grid, in_mode, random_tables

import bnet
from bnet.inference.budget import Mode
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.tables import computed_table


def with_blanks(net, rows):
    frame = net.sample(rows, seed=0)
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.4)


def assert_same(net, answer):
    one, *others = (np.asarray(answer(net.with_limits(threads=count))) for count in (1, 2, 3, 16))
    for other in others:
        assert other.tobytes() == one.tobytes()


@pytest.mark.parametrize("mode", [Mode.BY_COST, Mode.IN_LOGS])
def test_large_steps(mode):
    net = in_mode(bnlearn("barley"), mode)
    case = net.sample(1, seed=0).iloc[0]
    seen = {name: case[name] for name in net.variables[-8:]}
    assert_same(net, lambda net: np.concatenate(list(net.marginals(seen).values())))
    assert_same(net, lambda net: net.sample(50, seen, seed=0).apply(lambda c: c.cat.codes))


@pytest.mark.parametrize("mode", [Mode.ROWS_TOGETHER, Mode.ROWS_APART])
@pytest.mark.filterwarnings("ignore:EM did not converge")
def test_rows_and_em(mode):
    net = in_mode(bnlearn("alarm"), mode)
    frame = with_blanks(net, 3000)
    assert_same(net, lambda net: net.predict(frame, "HR"))

    def fitted(net):
        tables = map(bnet.fit(net, frame, max_iterations=2, tolerance=-1).table, net.variables)
        return np.concatenate(list(tables), None)

    assert_same(net, fitted)


def test_an_underflow_in_any_thread_is_noticed():
    """All that is possible lies in one entry of a large product, and is too rare for a float."""
    sizes = dict.fromkeys("abcdefg", 8) | {"z": 2}
    parents = dict.fromkeys("abcdefg", "")
    net, tables = random_tables(parents | {"z": "abcdefg"}, sizes)
    for state in range(8):
        rare = np.where(np.arange(8) == state, 1e-200, 0)
        nodes = {
            n: replace(net.model.nodes[n], kind=Tabular(computed_table(rare))) for n in parents
        }
        net = bnet.Network(Model({**net.model.nodes, **nodes})).with_limits(threads=4)
        expected = 7 * np.log(1e-200) + np.log(tables["z"][(state,) * 7][0])
        assert net.log_probability({"z": "s0"}) == pytest.approx(expected)


def test_a_network_that_has_used_threads_works_after_a_fork():
    net = grid(17).with_limits(threads=2)
    expected = net.query("16,16").tolist()
    context = multiprocessing.get_context("fork" if hasattr(os, "fork") else None)
    with context.Pool(1) as pool:
        assert pool.apply_async(net.query, ["16,16"]).get(60).tolist() == expected


def test_the_number_of_threads_is_set_by_argument_or_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    monkeypatch.delenv("BNET_THREADS", raising=False)
    net = chain(2)
    assert net.engine.budget.threads_to_use() == 5
    monkeypatch.setenv("BNET_THREADS", "3")
    assert net.engine.budget.threads_to_use() == 3
    assert (
        pickle.loads(pickle.dumps(net.with_limits(threads=7))).engine.budget.threads_to_use() == 7
    )
    monkeypatch.setenv("BNET_THREADS", "many")
    with pytest.raises(bnet.QueryError, match="BNET_THREADS must be a whole number"):
        net.query("N0")
    with pytest.raises(bnet.QueryError, match="threads must be a whole number, 1 or more"):
        net.with_limits(threads=0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_fork_does_not_wait_for_a_thread_that_is_filling_a_cache():
    started, done = threading.Event(), threading.Event()

    class Waiting(dict):
        def items(self):
            started.set()
            done.wait()
            return super().items()

    thread = threading.Thread(target=lambda: Model(Waiting()).quantities)
    thread.start()
    started.wait()
    child = multiprocessing.get_context("fork").Process(target=lambda: Model({}).quantities)
    child.start()
    child.join(30)
    child.kill()
    done.set()
    assert child.exitcode == 0
