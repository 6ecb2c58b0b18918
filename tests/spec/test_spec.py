"""The typed view of a model as it was written, and the patches that change it."""

import pickle
import subprocess
import sys

import pandas as pd
import pytest

import bnet
from bnet.formats.yaml.parse import parse
from bnet.model.problems import Problems
from bnet.spec.document import from_python, text, to_python
from bnet.spec.patches import Patch
from bnet.spec.spec import Spec, spec_of
from bnet.spec.structure import Structure

TEXT = """\
params: {n: 2}
nodes:
  Open:
  Bare: {states: [a, b], parents: Open, repeat: n}
  Gate: {states: [Free, y], formula: {y: "Open == 'Free'"}}
  Noisy: {states: [n, y], noisy_max: {causes: {Gate: {y: {y: 0.5}}}}}
  Level: {distribution: "normal(Noisy == 'y', sd=n)"}
  Free: &free {table: {t: 0.5, f: 0.5}}
  Twin: *free
  Apart: {states: [n, y], formula: {y: "Free == 't'"}, label: Open}
"""


def read(source=TEXT):
    return Spec.of(parse(source, Problems()))


def test_each_node_has_typed_parts_that_may_be_missing():
    spec = read()
    nodes = spec.nodes
    assert (spec.version, spec.params, spec.queries) == (2, {"n": "2"}, {})
    assert (nodes["Open"].kind, nodes["Open"].states, nodes["Open"].parents) == (None, None, [])
    bare = nodes["Bare"]
    assert (bare.states, bare.parents, bare.repeat) == (["a", "b"], ["Open"], "n")
    assert [name for name, node in nodes.items() if node.lacks_table] == ["Open", "Bare"]
    assert [name for name, node in nodes.items() if node.lacks_states] == ["Open"]
    assert [name for name, node in nodes.items() if node.is_quantity] == ["Level"]
    assert nodes["Twin"].kind.key == "table"


def test_links_are_parsed_so_that_a_state_named_like_a_node_is_none():
    links = {name: node.links for name, node in read().nodes.items() if node.links}
    assert links == {
        "Bare": ["Open"],
        "Gate": ["Open"],
        "Noisy": ["Gate"],
        "Level": ["Noisy", "n"],
        "Apart": ["Free"],
    }


def test_a_patch_gives_a_new_spec_and_shares_the_rest():
    spec = read()
    before = to_python(spec.document)
    patched = spec.patch(
        Patch(("nodes", "Free", "table", "t"), text("0.9")),
        Patch(("nodes", "Open", "states"), from_python(["p", "q"])),
        Patch(("nodes", "Level"), None),
        Patch(("queries",), None),
        Patch(("name",), text("Last")),
        Patch(("bnet",), text("1"), first=True),
    )
    assert to_python(spec.document) == before
    assert list(patched.document) == ["bnet", "params", "nodes", "name"]
    assert list(patched.nodes) == [name for name in spec.nodes if name != "Level"]
    assert list(patched.definition("nodes", "Free")["table"].items()) == [
        ("t", "0.9"),
        ("f", "0.5"),
    ]
    assert patched.definition("nodes", "Twin") == before["nodes"]["Free"]  # an alias of it
    assert (patched.version, patched.nodes["Open"].states) == (1, ["p", "q"])
    assert patched.nodes["Gate"].definition is spec.nodes["Gate"].definition
    assert patched.nodes["Free"].definition.origin is None
    assert patched.nodes["Free"].name.line == 8


def test_values_keep_their_file_and_span_through_params_and_pickling(tmp_path):
    path = tmp_path / "coin.yaml"
    path.write_text("params: {p: 0.5}\nnodes: {Coin: {table: {h: p, t: 1 - p}}}")
    net = pickle.loads(pickle.dumps(bnet.load(path).with_params({"p": 0.1})))
    spec = spec_of(net.model)
    entry = spec.node("Coin").given["table"]["t"]
    assert (entry.origin.file, entry.line) == (str(path), 2)
    assert path.read_text()[entry.start : entry.end] == "1 - p"
    assert (spec.params["p"], spec.params["p"].origin) == ("0.1", None)


def test_a_structure_has_no_states_where_the_data_will_give_them():
    outline = Structure.from_spec(read(), None)
    nodes = outline.model.nodes
    assert (outline.bare, outline.open) == ({"Open", "Bare"}, {"Open"})
    assert (nodes["Open"].states, nodes["Bare"].parents) == ((), ("Open",))
    assert nodes["Bare"].table.entries == nodes["Open"].table.entries == 0
    assert nodes["Level"].domain.is_numeric
    assert nodes["Apart"].parents == ("Free",)
    full = outline.with_keys({"Open": {"states": ["Free", "Taken"]}})
    assert (full.bare, full.open) == (outline.bare, set())
    assert full.model.nodes["Bare"].table.values.tolist() == [[0.5, 0.5]] * 2
    assert full.model.nodes["Level"].parents == ("Noisy",)


def test_a_range_that_is_held_fixed_is_saved_as_uniform():
    nodes = {"A": None, "X": {"range": {"edges": [0, 1, 4]}, "parents": ["A"]}}
    net = bnet.fit({"nodes": nodes}, pd.DataFrame({"A": ["a", "b"], "X": [0.5, 0.6]}), fixed="X")
    assert bnet.loads(net.dumps()).query("X").tolist() == pytest.approx([0.25, 0.75])


def test_tables_alone_load_no_code_for_the_other_kinds():
    code = "import bnet, sys; bnet.example('asia').dumps(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bnet.spec.kinds.laws" in loaded
    assert not {"bnet.spec.kinds.law_readers", "bnet.model.kinds.families"} & set(loaded)
    assert not {"bnet.model.kinds.noisy", "bnet.model.kinds.ranked"} & set(loaded)
    assert not {"bnet.model.training.recipe", "bnet.spec.reading.overall"} & set(loaded)
