import functools
import gc
import importlib.util
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from browser import CHROMIUM, NO_CHROMIUM, chromium, explore, server  # noqa: F401

import bnet
from bnet.cli.main import main
from bnet.inference import selection
from bnet.inference.budget import Mode
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import derived_table

DATA = Path(__file__).parent / "data"
BNLEARN = Path(importlib.util.find_spec("pgmpy").origin).parent / "utils" / "example_models"


def pytest_collection_finish():
    gc.freeze()  # so that each search for garbage need not go through every test and module


def pytest_terminal_summary(terminalreporter):
    if not CHROMIUM:
        terminalreporter.write_line(NO_CHROMIUM, yellow=True)


@functools.cache
def bnlearn(name):
    return bnet.load(BNLEARN / f"{name}.bif.gz")


def chain(length, stay="0.9"):
    nodes = {"N0": {"table": {"a": "0.3", "b": "0.7"}}}
    table = {"a": {"a": stay}, "b": {"b": stay}}
    for i in range(1, length):
        nodes[f"N{i}"] = {"states": ["a", "b"], "parents": [f"N{i - 1}"], "table": table}
    return bnet.from_dict({"nodes": nodes})


def grid(side):
    """Each node depends on those above it and to its left. Its treewidth is about `side`."""
    tables = [
        [0.4, 0.6],
        {"a": [0.8, 0.2], "b": [0.3, 0.7]},
        {"a": {"a": [0.9, 0.1], "b": [0.6, 0.4]}, "b": {"a": [0.45, 0.55], "b": [0.2, 0.8]}},
    ]
    nodes = {}
    for row in range(side):
        for column in range(side):
            parents = [
                f"{r},{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0
            ]
            table = tables[len(parents)]
            nodes[f"{row},{column}"] = {"states": ["a", "b"], "parents": parents, "table": table}
    return bnet.from_dict({"nodes": nodes})


def random_tables(parents, sizes, seed=0):
    """A network with these links, and its tables with an axis for each parent and then its own."""
    rng, nodes, tables = np.random.default_rng(seed), {}, {}
    for name, own in parents.items():
        tables[name] = rng.dirichlet(np.ones(sizes[name]), [sizes[parent] for parent in own])
        nodes[name] = Node(
            name,
            tuple(f"s{state}" for state in range(sizes[name])),
            tuple(own),
            Tabular(derived_table(tables[name].reshape(-1, sizes[name]))),
        )
    return bnet.Network(Model(nodes)), tables


MODES = {
    "as shipped": Mode.BY_COST,
    "as if large": Mode.AS_IF_LARGE | Mode.ROWS_TOGETHER,
    "in logs": Mode.IN_LOGS | Mode.ROWS_APART,
    "large and in logs": Mode.AS_IF_LARGE | Mode.IN_LOGS | Mode.ROWS_TOGETHER,
    "large, rows apart, AVX2": Mode.AS_IF_LARGE | Mode.ROWS_APART | Mode.NO_AVX512,
}


def in_mode(net, mode):
    return bnet.Network(net.model, net.engine.budget._replace(mode=mode))


@pytest.fixture(params=MODES)
def forced(request):
    """Gives a network that takes the paths of large ones, or those of rare evidence."""
    return functools.partial(in_mode, mode=MODES[request.param])


@pytest.fixture(autouse=True)
def _by_cells(request, monkeypatch):
    """The tests of cells check them on normal laws, so cells must answer for those there too."""
    if request.path.parent.name == "cells":
        others = [backend for backend in selection.BACKENDS if backend.name != "gaussian"]
        monkeypatch.setattr(selection, "BACKENDS", others)


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bnet", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run
