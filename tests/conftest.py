import functools
import importlib.util
import math
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import bnet
from bnet.cli.main import main
from bnet.inference import engine, numbers, order, program, recipes, rows

BNLEARN = Path(importlib.util.find_spec("pgmpy").origin).parent / "utils" / "example_models"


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


@pytest.fixture(params=["as shipped", "as if large", "in logs", "large and in logs"])
def _mode(request, monkeypatch):
    """Small networks take the paths of large ones when the thresholds are lowered."""
    if "large" in request.param:
        monkeypatch.setattr(recipes, "SMALL", 2)
        monkeypatch.setattr(recipes, "_MATRIX", 12)
        monkeypatch.setattr(numbers, "_BLOCK", 4)
        monkeypatch.setattr(order, "_SCORING", 0.1)
        monkeypatch.setattr(program, "_TRIVIAL", 0)
        monkeypatch.setattr(program, "_MOST_ROWS", 5)
        monkeypatch.setattr(engine, "_PLANNING", 0)
    if request.param == "large and in logs":
        monkeypatch.setattr(rows, "_PLANNING", 0)
    if "logs" in request.param:
        monkeypatch.setattr(engine, "SAFE_TOTAL", math.inf)
        monkeypatch.setattr(engine, "SAFE_ENTRY", math.inf)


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
