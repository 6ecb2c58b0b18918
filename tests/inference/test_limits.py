"""Plans, the memory limit, and progress."""

import io
import json
import os
import pickle
import subprocess
import sys
import tracemalloc

import pytest
from conftest import BNLEARN, bnlearn, grid

import bnet
from bnet.support import progress


def peak_memory(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_plan_reads_well(cli):
    plan = bnet.example("asia").plan("lung", {"xray": "yes"})
    assert sorted(plan.order) == ["asia", "either", "smoke", "tub"]
    assert (plan.largest_table, plan.slices, plan.feasible) == (8, 1, True)
    assert cli("plan", "asia", "lung", "-e", "xray=yes").out == f"{plan}\n"
    assert (
        json.loads(cli("plan", "asia", "lung", "-e", "xray=yes", "--json").out)["cost"] == plan.cost
    )


@pytest.mark.parametrize("question", ["query", "marginals"])
def test_a_sliced_query_keeps_to_its_memory_and_its_answer(question):
    def ask(net):
        evidence = {"12,12": "a"}
        return net.query("0,0", evidence) if question == "query" else net.marginals(evidence)["0,0"]

    whole, limit = grid(13), 150_000 if question == "query" else 3_000_000
    small = pickle.loads(pickle.dumps(whole.with_limits(memory=limit)))
    assert peak_memory(lambda: ask(whole))[1] > 1.1 * limit
    expected = ask(whole)
    ask(small)  # plans are not counted
    answer, used = peak_memory(lambda: ask(small))
    assert used < 1.1 * limit  # the limit is on the tables, and Python's objects come on top
    assert answer.tolist() == pytest.approx(expected.tolist(), rel=1e-12)


def test_refusals_come_before_allocating():
    net = bnlearn("pigs")
    with pytest.raises(bnet.TooLarge, match="limits are"):
        net.query(net.variables[:40])
    with pytest.raises(bnet.TooLarge):
        net.with_limits(work=1000).marginals()
    assert not net.with_limits(work=1000).plan().feasible


def test_marginals_that_are_easy_alone_and_hopeless_together():
    """Forty roots, and a child of each pair, which ties them all together."""
    nodes = {f"R{i}": {"table": {"a": 0.5, "b": 0.5}} for i in range(40)}
    table = {"a": {"a": [1, 0], "b": [0, 1]}, "b": [0, 1]}
    for i in range(40):
        for j in range(i):
            nodes[f"{i}&{j}"] = {
                "states": ["y", "n"],
                "parents": [f"R{i}", f"R{j}"],
                "table": table,
            }
    marginals = bnet.from_dict({"nodes": nodes}).marginals({"1&0": "y"})
    assert [marginals[name]["y"] for name in ("2&1", "3&2")] == [0.5, 0.25]


@pytest.mark.parametrize("memory", ["lots", "-1", 0])
def test_bad_limits(memory):
    with pytest.raises(bnet.QueryError, match="memory"):
        bnet.example("cab").with_limits(memory=memory)


def test_plans_do_not_depend_on_the_hash_seed():
    command = [sys.executable, "-m", "bnet", "plan", BNLEARN / "water.bif.gz", "--json"]
    plans = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": s}) for s in "12"}
    assert len(plans) == 1


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_DELAY", -1)
    grid(8).with_limits(memory="3kB").query("7,7")
    assert ("Eliminating" in stream.getvalue()) == terminal
