"""Every command on every example, each in a new process, as a user would run it."""

from __future__ import annotations

import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from races import ROOT
from scale import Rows, duration

import bnet

LIMIT = 3  # seconds, in which every command must answer or refuse
PATIENCE = 6  # seconds, after which a command is stopped
FORMATS = ("yaml", "json", "bif", "xdsl", "net", "xmlbif", "uai", "dot", "mmd", "dagitty")
EXAMPLES = sorted(path.stem for path in (ROOT / "networks").glob("*.yaml"))


def commands(name: str) -> Iterator[list[str]]:
    """Yield the arguments of each command on an example. Some read files that earlier ones write.

    The target is the first variable, and the finding is the last state of the last variable.
    With quantities, a finding changes the work greatly, so each question is also asked without it.
    """
    net = bnet.example(name)
    model = net.model
    target, *_, last = (each for each in net.variables if each not in model.decisions)
    state, seen = net.states(target)[0], ["-e", f"{last}={net.states(last)[-1]}"]

    yield from (["examples", name], ["check", name], ["run", name], ["compare", name, target])
    yield ["check", name, "--against", "pgmpy"]
    yield ["adjust", name, target, last]
    compared = ["--control", state, "--treated", net.states(target)[-1]]
    effect = ["effect", name, target, last, *compared, "--state", net.states(last)[-1]]
    yield effect
    yield ["counterfactual", name, last, *seen, "--had", f"{target}={state}"]
    yield from (["convert", name, f"out.{suffix}", "--rename"] for suffix in FORMATS)

    questions = [["query"], ["query", target], ["mpe"], ["plan"], ["sample"]]
    questions += [["draw", "-o", f"out.{suffix}"] for suffix in ("png", "svg", "pdf")]
    questions += [["explore", "-o", "out.html"], ["sensitivity", target, state]]
    analyses = ("explain", "trace", "impact", "next-test", "likelihood-weighting")
    questions += [[analysis, target] for analysis in analyses]
    questions += [["summary", node.name] for node in model.nodes.values() if node.bins][-1:]
    questions += [["track", node.name] for node in model.nodes.values() if node.kind.previous][:1]
    questions += [["decide", decision] for decision in model.decisions]
    questions += [["solve"]] if model.decisions else []
    for param, value in list(net.params.items())[:1]:
        questions.append(["sweep", target, param, "--from", str(value), "--to", str(2 * value)])
        questions.append(["sensitivity", target, state, "--params"])
    for command, *arguments in questions:
        yield [command, name, *arguments, *seen]
        if model.quantities:
            yield [command, name, *arguments]

    cases, fitted = f"{name}.csv", f"{name}-fitted.yaml"
    yield ["sample", name, "-n", "1000", "--seed", "0", "-o", cases]
    yield from ([command, name, cases, target] for command in ("predict", "evaluate"))
    yield from (["learn", cases], ["link-strength", cases], ["fit", name, cases, "-o", fitted])
    yield from (["check-graph", name, cases], [*effect, "--data", cases])
    yield from (["diff", name, fitted], ["tables", name, "-o", "out.xlsx"])
    yield ["tables", name, "--from", "out.xlsx", "-o", "out.yaml"]
    yield from (["update", fitted, cases], ["uncertainty", fitted, target, *seen])


def _run(arguments: list[str], folder: str) -> tuple[float, bool]:
    """Return a command's seconds, which are infinite if it was stopped, and whether it refused."""
    command, start = [sys.executable, "-m", "bnet", *arguments], time.perf_counter()
    try:
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return math.inf, False
    assert "Traceback" not in run.stderr, run.stderr
    return time.perf_counter() - start, run.returncode != 0


def every_command() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        runs = {" ".join(each): _run(each, folder) for name in EXAMPLES for each in commands(name)}
    times = {command: took for command, (took, _) in runs.items()}
    refusals = sum(refused for _, refused in runs.values())
    slow = sum(took > LIMIT for took in times.values())
    yield (
        f"Every command on each of {len(EXAMPLES)} examples, start to finish",
        f"{len(times):,} runs, of which {refusals} are refusals. The median takes "
        f"{duration(statistics.median(times.values()))}, and {slow} take over {LIMIT} s",
    )
    stopped = [command for command, took in times.items() if took == math.inf]
    if stopped:
        yield f"Those stopped after {PATIENCE} s", ", ".join(f"`{each}`" for each in stopped)
    slowest = sorted(times.keys() - stopped, key=times.__getitem__, reverse=True)[:3]
    yield (
        "The slowest that finished",
        "; ".join(f"`{each}` {duration(times[each])}" for each in slowest),
    )


JOBS = [every_command]
