"""Loading, editing, saving and comparing models, each beside another way to do it."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum
import yaml
from peers import bnlearn_path
from races import Race, Races, median_times
from ruamel.yaml import YAML

import bnet

# The ways in which people type a row, given its first probability in thousandths.
STYLES: dict[str, Callable[[int], str]] = {
    "lists": lambda first: f"[{first / 1000}, {(1000 - first) / 1000}]",
    "percentages": lambda first: f"{{a: {first / 10}%}}",
    "fractions": lambda first: f"{{a: {first}/1000, b: {1000 - first}/1000}}",
}


def saved(name: str, fitted: bool = False) -> str:
    """Return a bnlearn network as bnet saves it. One that is fitted has its counts too."""
    net = bnet.load(bnlearn_path(name))
    return (bnet.fit(net, net.sample(2000, seed=1)) if fitted else net).dumps()


def typed(size: int, style: str) -> str:
    """Return a chain of small nodes, whose rows are typed in one style."""
    rng, lines = random.Random(1), ["nodes:", "  N0: {table: {a: 0.5, b: 0.5}}"]
    for index in range(1, size):
        lines += [f"  N{index}:", "    states: [a, b]", f"    parents: [N{index - 1}]"]
        lines += ["    table:", *(f"      {s}: {STYLES[style](rng.randrange(1000))}" for s in "ab")]
    return "\n".join(lines)


def files(texts: dict[str, str]) -> Iterator[tuple[str, Path]]:
    """Yield a file for each text, with a name that gives its size."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.yaml"
        for name, text in texts.items():
            path.write_text(text)
            yield f"{name} ({len(text) / 1000:,.0f} kB)", path


def load_race(name: str, path: Path) -> Race:
    text = path.read_text()
    assert list(yaml.load(text, yaml.CSafeLoader)["nodes"]) == bnet.load(path).variables
    assert yaml.load(text, yaml.CBaseLoader)["nodes"] == bnet.load(path).to_dict()["nodes"]
    times = median_times(lambda: bnet.load(path), lambda: yaml.load(text, yaml.CSafeLoader))
    return Race(f"Loading: {name}", "PyYAML's CSafeLoader", *times)


def edit_race(name: str, path: Path) -> Race:
    """Time giving the node with the largest table another one."""
    net = bnet.load(path)
    node = max(net.variables, key=lambda each: net.model.nodes[each].kind.entries)
    table = net.table(node).to_numpy()[:, ::-1]
    changes = {node: {"table": table}}
    assert np.allclose(net.edit(changes).table(node), table)
    times = median_times(lambda: net.edit(changes), lambda: bnet.load(path))
    return Race(f"Editing the largest table: {name}", "loading it", *times)


def loading() -> Races:
    texts = {name: saved(name) for name in ("insurance", "hepar2", "andes", "link")}
    texts["alarm, fitted"] = saved("alarm", fitted=True)
    for size, style in ((250, "percentages"), (1000, "fractions"), (10_000, "lists")):
        texts[f"{size:,} nodes in {style}"] = typed(size, style)
    return (load_race(name, path) for name, path in files(texts))


def editing() -> Races:
    texts = {name: saved(name) for name in ("pigs", "link", "munin1")}
    texts["10,000 nodes"] = typed(10_000, "lists")
    return (edit_race(name, path) for name, path in files(texts))


def pumps(count: int) -> tuple[str, str]:
    """Return a plant with so many instances of the example's pump, and the same written out."""
    rng, plant = random.Random(1), bnet.example("plant").to_dict()
    shared = {name: plant["nodes"][name] for name in ("Storm", "Power")}
    instances, written = dict(shared), dict(shared)
    _, seal, runs = plant["parts"]["pump"]["nodes"].values()
    for name in (f"Pump{index}" for index in range(count)):
        wear = f"{rng.randrange(1, 100) / 10}%"
        instances[name] = {"use": "pump", "bind": {"Supply": "Power"}, "params": {"wear": wear}}
        written[f"{name}.Seal"] = seal | {"table": {"failed": wear}}
        written[f"{name}.Runs"] = runs | {"parents": ["Power", f"{name}.Seal"]}
    nets = [
        bnet.from_dict(d)
        for d in ({"parts": plant["parts"], "nodes": instances}, {"nodes": written})
    ]
    assert bnet.diff(*nets).empty
    return nets[0].dumps(), nets[1].dumps()


def parts() -> Races:
    for count in (10, 1000, 10_000):
        times = median_times(*(partial(bnet.loads, text) for text in pumps(count)))
        yield Race(f"Loading parts: {count:,} instances", "the same written out", *times)


def save_race(name: str, path: Path) -> Race:
    """Time loading a file, giving its first node a description, and saving it with its comments."""
    node = bnet.load(path).variables[0]

    def ours() -> None:
        bnet.load(path).edit({node: {"description": "Checked"}}).save(path.with_name("a.yaml"))

    def theirs() -> None:
        keeper = YAML()
        keeper.preserve_quotes = True
        data = keeper.load(path)
        data["nodes"][node]["description"] = "Checked"
        keeper.dump(data, path.with_name("b.yaml"))

    times = median_times(ours, theirs)
    return Race(f"Load, edit and save: {name}", "ruamel.yaml", *times)


def saving() -> Races:
    texts = {"asia": bnet.example("asia").dumps(), "hepar2": saved("hepar2"), "link": saved("link")}
    return (save_race(name, path) for name, path in files(texts))


def workbook_race(name: str, path: Path) -> Race:
    """Time writing every table to a workbook, and making a network from it again."""
    net, book = bnet.load(path), path.with_name("a.xlsx")
    other = path.with_name("b.xlsx")

    def ours() -> None:
        bnet.editing.write_tables(net, book)
        bnet.editing.read_tables(net, book)

    def theirs() -> None:
        with pd.ExcelWriter(other, engine="xlsxwriter") as writer:
            for index, node in enumerate(net.variables):
                net.table(node).to_excel(writer, sheet_name=str(index), merge_cells=False)
        pd.read_excel(other, sheet_name=None, engine="calamine")

    return Race(
        f"A workbook out and back: {name}", "pandas, with no checks", *median_times(ours, theirs)
    )


def workbooks() -> Races:
    texts = {name: saved(name) for name in ("alarm", "hepar2", "munin1")}
    return (workbook_race(name, path) for name, path in files(texts))


def diff_race(name: str) -> Race:
    """Time finding that two loadings of a network are the same, which takes every entry."""
    nets = [bnet.load(bnlearn_path(name)) for _ in range(2)]
    with tempfile.TemporaryDirectory() as folder:
        nets[0].save(path := Path(folder, "model.bif"), rename=True)
        first, second = (pyagrum.loadBN(str(path)) for _ in range(2))
    assert bnet.diff(*nets).empty
    assert first == second
    times = median_times(lambda: bnet.diff(*nets), lambda: first == second)
    return Race(f"Comparing two networks: {name}", "pyAgrum's ==, which lists nothing", *times)


def comparing() -> Races:
    return map(diff_race, ("alarm", "hepar2", "link"))


RACES = [loading, editing, parts, saving, workbooks, comparing]
