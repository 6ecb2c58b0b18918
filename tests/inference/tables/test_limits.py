"""Plans, the memory limit, and progress."""

import contextlib
import io
import json
import math
import os
import signal
import subprocess
import sys
import textwrap
import time

import numpy as np
import pytest
from conftest import BNLEARN, DATA, bnlearn, chain, grid

import bnet
from bnet import core
from bnet.model.model import Model
from bnet.support import progress


def test_a_plan_reads_well(cli):
    plan = bnet.example("asia").plan("lung", {"xray": "yes"})
    assert sorted(plan.order) == ["asia", "either", "smoke", "tub"]
    assert (plan.largest_table, plan.slices, plan.feasible) == (8, 1, True)
    assert cli("plan", "asia", "lung", "-e", "xray=yes").out == f"{plan}\n"
    assert (
        json.loads(cli("plan", "asia", "lung", "-e", "xray=yes", "--json").out)["cost"] == plan.cost
    )


def start(code):
    """A new Python that has `grid`, and `status` to read its own memory in bytes."""
    preamble = """
import re, bnet, pandas
from conftest import grid
def status(key):
    return 1024 * int(re.search(key + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
grid(2).query("0,0")
"""
    command = [sys.executable, "-c", preamble + textwrap.dedent(code)]
    return subprocess.Popen(command, cwd=DATA.parent, stdout=subprocess.PIPE, text=True)


def printed(code):
    with start(code) as process:
        output = process.stdout.read()
    assert process.returncode == 0
    return output.splitlines()


linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@linux
@pytest.mark.measures_memory
@pytest.mark.parametrize(
    ("side", "limit", "question"),
    [(21, 45e6, "query('0,0', seen)"), (19, 100e6, "marginals(seen)['0,0']")],
)
def test_a_sliced_query_keeps_to_its_memory_and_its_answer(side, limit, question):
    lines = printed(f"""
        whole, seen = grid({side}), {{"{side - 1},{side - 1}": "a"}}
        before = status("VmRSS")
        for net in (whole.with_limits(memory={int(limit)}), whole):
            print(net.{question}["a"], status("VmHWM") - before)
    """)
    (answer, used), (expected, needed) = (map(float, line.split()) for line in lines)
    assert used < limit + 8e6 < needed  # the limit is on the tables, and the plans come on top
    assert answer == pytest.approx(expected, rel=1e-12)


@linux
@pytest.mark.measures_memory
def test_running_out_of_memory_is_a_refusal():
    lines = printed("""
        import resource
        net, seen = grid(24), {"23,23": "a"}
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 60_000_000,) * 2)
        try:
            net.query("0,0", seen)
        except bnet.TooLarge as error:
            print(error)
        print(net.query("0,1")["a"])
    """)
    assert "ran out of memory" in lines[0]
    assert float(lines[1]) == pytest.approx(0.4 * 0.8 + 0.6 * 0.3)


@linux
@pytest.mark.parametrize(
    "job",
    [
        "net.query('0,0', {'19,19': 'a'})",
        "net.predict(pandas.DataFrame({'19,19': ['a', None] * 500}), '0,0')",
        "grid(13).log_probabilities(pandas.DataFrame({'12,12': ['a', None] * 5_000_000}))",
    ],
    ids=["a query", "heavy rows", "light rows"],
)
def test_ctrl_c_stops_the_core(job):
    """Each of these would take hours, or most of a minute."""
    code = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        net = grid(20).with_limits(memory="1MB", work=1e17)
        try:
            print("started", flush=True)
            {job}
        except KeyboardInterrupt:
            print(net.query("0,1")["a"])
    """
    with start(code) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        try:
            output, _ = process.communicate(timeout=20)
        finally:
            process.kill()
    assert float(output) == pytest.approx(0.4 * 0.8 + 0.6 * 0.3)


def test_code_that_runs_during_a_job_cannot_hide_an_underflow(monkeypatch):
    """A signal handler may use numpy, which clears the processor's note. This bar does the same."""
    reports = []
    bar = contextlib.nullcontext(lambda share: reports.append(np.ones(3) + share))
    monkeypatch.setattr(core, "progress", lambda label, total: bar)
    net, seen = grid(19), {"18,18": "a"}
    rare = bnet.loads("""
        nodes:
          R: {table: {a: 0.5, b: 0.5}}
          W: {repeat: 2, states: [y, n], parents: [R], table: {else: {y: 1e-200}}}
    """)
    both = bnet.Network(Model({**rare.model.nodes, **net.model.nodes}))
    expected = 2 * math.log(1e-200) + net.log_probability(seen)
    assert both.log_probability(seen | {"W": ["y", "y"]}) == pytest.approx(expected)
    assert reports


def test_limits_beyond_any_machine_are_still_refusals():
    net = grid(45).with_limits(memory="1e9TB", work=math.inf)
    with pytest.raises(bnet.TooLarge):
        net.with_limits(work=1e17).query("44,44")
    wide = chain(3000).with_limits(memory="1e9TB", work=math.inf)
    assert not (plan := wide.plan(wide.variables)).feasible
    assert str(plan).startswith("Cost:              more than 1e+60 multiplications\nToo large")
    with pytest.raises(bnet.TooLarge):
        wide.query(wide.variables[:52])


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
    grid(19).query("18,18")
    assert ("Eliminating" in stream.getvalue()) == terminal


def test_a_long_step_has_the_bar_until_its_job_first_reports(monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "_DELAY", -1)
    with progress.progress("Job", 2) as advance:
        for label in ("First", "Second"):
            with progress.progress(label, 1) as advance_step:
                advance_step(1)
            advance(1)
    shown = [label for label in ("Job", "First", "Second") if label in stream.getvalue()]
    assert shown == ["Job", "First"]
