"""Saving a network that came from YAML changes only the lines that must change."""

import base64
import contextlib
import difflib
import json
import logging
import random
import re
import zlib

import pandas as pd
import pytest
import yaml

import bnet
from bnet import editing

BLOCK = """\
# A header, which stands apart.

bnet: 2
name: 'Wet grass'   # quoted

params:
  p: 20%  # of rain

nodes:
  # About the rain.
  Rain:
    states: [yes, no]
    table: {yes: p}

  # ---- A heading between nodes ----

  Hose:
    description: |
      Two lines
      of text.
    table: {"on": 0.10, 'off': 0.90}

  Grass:  # on its key's line
    states:
      - wet   # first
      - damp
      - dry
    parents: [Rain, Hose]
    table:
      yes: [0.8, 0.2, 0]  # whatever the hose does
      no:
        on:   {wet: 1/2, damp: 1/4}
        else: {dry: 1}
    # label: commented out

  Shoes:
    states: [muddy, clean]
    parents: Grass
    formula:
      muddy: "if(Grass == 'dry', 0.1, 0.7)"

queries:
  Hose alone: {target: Hose, expect: {on: 0.1}}
  Why:
    target: Rain
    evidence: {Shoes: muddy}
# The end.
"""
ANCHORS = """\
bnet: 2
nodes:
  A: &coin {states: &states [yes, no], table: &even [0.5, 0.5]}
  B: *coin   # the same
  C: &child
    states: *states
    parents: [A]
    table: &rows
      yes: &high {yes: 90%}
      no: *even
  D:
    <<: *child
    parents: [B]
  E: {<<: [*child, *coin], description: merged}
  F: {states: *states, parents: [C], table: *rows}
  G:
    states: *states
    parents: [F]
    table: {yes: *high, no: *high}
"""
FLOW = """\
---
{bnet: 2, nodes: {
    Storm: 5%,  # short
    Door: {states: [a, b, c], table: uniform},
    Fever: {states: [none, mild, high],
      noisy_max: {leak: {mild: 1%},   # no cause
        causes: {Storm: {yes: {mild: 50%}}, Door: {a: {high: 10%}}}}},
    "Über 🎲": {states: ["1", 'x y'], parents: [Storm], table: {else: [.25, .75],}},
}}
...
"""
PLANT = bnet.example("plant").dumps()
STYLES = {
    "block": BLOCK,
    "Windows": BLOCK.replace("\n", "\r\n"),
    "old Mac": BLOCK.replace("\n", "\r"),
    "no last line end": BLOCK.replace("\n# The end.\n", ""),
    "indented": "".join("    " + line for line in BLOCK.splitlines(keepends=True)),
    "pasted": BLOCK.replace("\n  Rain", "\n\xa0\xa0Rain"),
    "anchors": ANCHORS,
    "flow": FLOW,
    "parts": PLANT,
    "asia": bnet.example("asia").dumps(),
    "oil": bnet.example("oil").dumps(),
    "PyYAML": yaml.dump(bnet.example("asia").to_dict(), sort_keys=False),
    "PyYAML in flow": yaml.dump(bnet.loads(BLOCK).to_dict(), default_flow_style=True),
}


def changed(old, new):
    """Return the lines that were taken out, and those that were put in."""
    lines = list(difflib.ndiff(old.splitlines(), new.splitlines()))
    return [[line[2:] for line in lines if line[0] == sign] for sign in "-+"]


@pytest.mark.parametrize("name", bnet.examples())
def test_an_example_saves_as_its_own_file(name, tmp_path):
    net = bnet.example(name)
    net.save(tmp_path / "copy.yaml")
    with open(net.model.source.file, "rb") as original:
        assert (tmp_path / "copy.yaml").read_bytes() == original.read()


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1252"])
@pytest.mark.parametrize("style", ["block", "Windows", "pasted", "anchors"])
def test_loading_and_saving_changes_no_byte(style, encoding, tmp_path):
    (path := tmp_path / "m.yaml").write_bytes(data := f"# café\n{STYLES[style]}".encode(encoding))
    bnet.load(path).save(path)
    assert path.read_bytes() == data


def test_text_that_the_old_encoding_cannot_hold_is_saved_as_utf8(tmp_path):
    (path := tmp_path / "m.yaml").write_bytes(f"# café\n{BLOCK}".encode("cp1252"))
    editing.rename(bnet.load(path), {"Rain": "雨"}).save(path)
    assert path.read_text("utf-8").startswith("# café\n")


def test_json_keeps_its_layout_and_stays_json(tmp_path):
    data = bnet.example("cab").to_dict() | {"bnet": 2, "name": "🎲"}
    (path := tmp_path / "m.json").write_text(text := json.dumps(data, indent="\t"))
    net = bnet.load(path)
    assert net.dumps("json") == text
    new = editing.link(net.edit({"Fog": {"table": {"a": 0.5, "b": 0.5}}}), "Fog", "Witness")
    assert json.loads(new.dumps("json")) == new.to_dict() | {"bnet": 2}
    assert net.dumps().startswith("bnet: 2\n")


def test_a_param_changes_one_line():
    assert changed(BLOCK, bnet.loads(BLOCK).with_params({"p": "1/3"}).dumps()) == [
        ["  p: 20%  # of rain"],
        ["  p: 1/3  # of rain"],
    ]


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("# Mine\nnodes:\n  A: 5%\n", "# Mine\nbnet: 2\nnodes:\n  A: 5%\n"),
        ("{nodes: {A: 5%}}", "{bnet: 2, nodes: {A: 5%}}"),
        ("nodes:\n  A: 5%\nbnet: 1  # old\n", "nodes:\n  A: 5%\nbnet: 2  # old\n"),
    ],
)
def test_the_version_is_added_or_brought_up_to_date(text, saved):
    assert bnet.loads(text).dumps() == saved


def test_a_frame_changes_only_the_rows_that_differ():
    net = bnet.loads(BLOCK)
    table = net.table("Grass")
    table.loc[("no", "off")] = [0, 0.5, 0.5]
    assert changed(BLOCK, net.edit({"Grass": {"table": table}}).dumps()) == [
        ["        else: {dry: 1}"],
        ["        off: {wet: 0.0, damp: 0.5, dry: 0.5}"],
    ]


def test_renaming_keeps_quotes_and_comments():
    net = editing.rename(bnet.loads(BLOCK), {"Rain": "Wet day"}, states={"Hose": {"off": "it's"}})
    assert changed(BLOCK, net.dumps())[1] == [
        "  Wet day:",
        "    table: {\"on\": 0.10, 'it''s': 0.90}",
        "    parents: [Wet day, Hose]",
        "    target: Wet day",
    ]


def test_a_node_goes_with_its_own_comments_and_no_others():
    net = editing.absorb(bnet.loads(BLOCK), "Rain")
    text = net.dumps()
    assert "About the rain" not in text
    for comment in ("A header", "A heading between", "on its key's line", "first", "commented out"):
        assert comment in text
    replaced = bnet.loads(ANCHORS).edit({"G": None, "H": {"table": {"a": 1}}})
    assert replaced.dumps().endswith("table: *rows}\n  H:\n    table: {a: 1}\n")


def test_a_comment_follows_its_state_and_never_lands_on_another_case():
    net = bnet.loads(BLOCK)
    assert (
        "      - wet   # first\n    parents"
        in net.edit({"Grass": {"states": ["dry", "damp", "wet"]}}).dumps()
    )
    for new in (
        editing.unlink(net, "Rain", "Grass"),
        net.edit({"Grass": {"parents": ["Hose", "Rain"]}}),
    ):
        assert "whatever the hose does" not in new.dumps()
        assert "# label: commented out" in new.dumps()


def test_the_last_entries_in_brackets_can_go_from_below_a_comment():
    net = bnet.loads(FLOW).edit(dict.fromkeys(["Door", "Fever", "Über 🎲"]))
    assert " ".join(net.dumps().split()) == "--- {bnet: 2, nodes: { Storm: 5%, # short }} ..."


def test_a_change_to_an_anchored_value_reaches_none_of_its_uses():
    old = bnet.loads(ANCHORS)
    text = old.edit({"C": {"table": {"yes": {"yes": "70%"}, "no": [0.5, 0.5]}}}).dumps()
    assert set(bnet.diff(old, bnet.loads(text))["node"]) == {"C"}
    assert yaml.safe_load(text)["nodes"]["G"]["table"][False] == {True: "90%"}
    assert "    table: {yes: &high {yes: 90%}, no: *high}" in text


def test_aliases_stay_if_they_change_with_their_anchor():
    old = bnet.loads(ANCHORS)
    new = editing.rename(old, states={name: {"yes": "up"} for name in old.variables}).dumps()
    assert new.count("*") == ANCHORS.count("*")


def test_the_comment_on_what_a_table_is_nested_by_stays_true():
    net = editing.rename(bnet.example("monty_hall"), {"Pick": "Choice"})
    assert "table:  # by Car, then Choice\n" in net.dumps()


def test_fitting_keeps_the_comments_and_the_rows_that_no_data_reaches():
    frame = pd.DataFrame(
        {"Rain": ["no"] * 3, "Hose": ["on", "on", "off"], "Grass": ["wet", "damp", "dry"]}
    )
    net = bnet.fit(bnet.loads(BLOCK), frame, fixed="Rain")
    out, _ = changed(BLOCK, net.dumps())
    assert [line.strip()[:5] for line in out] == ["table", "on:  ", "Hose "]
    assert bnet.diff(net, bnet.loads(net.dumps())).empty


def test_a_structure_keeps_its_comments_when_it_is_fitted(tmp_path):
    (path := tmp_path / "s.yaml").write_text(
        "nodes:\n  # cause\n  X:\n  Y: {parents: X}  # effect\n"
    )
    text = bnet.fit(path, pd.DataFrame({"X": ["a", "b"], "Y": ["u", "v"]})).dumps()
    assert "  # cause\n  X:\n    states: [a, b]\n" in text
    assert "  Y:  # effect\n    states: [u, v]\n    parents: X\n" in text


def test_a_layout_that_cannot_be_changed_is_refused_and_the_file_stays(tmp_path):
    (path := tmp_path / "m.yaml").write_text(text := "? nodes\n: {A: 5%}\n")
    with pytest.raises(bnet.ModelError, match="own layout"):
        bnet.load(path).save(path)
    assert path.read_text() == text


def test_an_offline_page_holds_no_comments():
    html = bnet.loads(PLANT.replace("# ", "# SECRET ")).explore().html
    packed = zlib.decompress(base64.b64decode(re.search(r'"archive": ?"([^"]+)"', html)[1]))
    assert b"Main.Runs" in packed
    assert b"SECRET" not in html.encode() + packed


NAMES = ["New", "a: b", "x, y", "#1", "null", "it's", "é", "-", "[0]", "two words", "1.0"]


def random_edit(net, rng):
    nodes = [name for name in net.model.nodes if name not in net.decisions]
    node, other, name = rng.choice(nodes), rng.choice(nodes), rng.choice(NAMES)
    states, parents = net.states(node), list(net.model.nodes[node].parents)

    def new_row():
        table = net.table(node)
        table.iloc[rng.randrange(len(table))] = rng.sample(
            [1.0] + [0.0] * (len(states) - 1), len(states)
        )
        return net.edit({node: {"table": table}})

    def with_data():
        return bnet.fit(net, net.sample(rng.choice([1, 20]), seed=1), fixed=other, max_iterations=3)

    edits = [
        new_row,
        with_data,
        lambda: net.with_params({rng.choice([*net.params, "none"]): rng.choice(["15%", 0.25])}),
        lambda: net.edit({node: {"description": rng.choice([None, name, "Two\nlines"])}}),
        lambda: net.edit({node: None}),
        lambda: net.edit({name: {"table": {"a": 0.25, rng.choice(NAMES): 0.75}}}),
        lambda: net.edit({node: {"states": states[::-1]}}),
        lambda: net.edit({node: {"parents": parents[::-1]}}),
        lambda: editing.rename(net, {node: name}),
        lambda: editing.rename(net, {node: other, other: node}),
        lambda: editing.rename(net, states={node: {rng.choice(states): name}}),
        lambda: editing.link(net, other, node),
        lambda: editing.unlink(net, rng.choice(parents or nodes), node),
        lambda: editing.absorb(net, node),
        lambda: editing.merge_states(net, node, {name: rng.sample(states, min(2, len(states)))}),
    ]
    with contextlib.suppress(bnet.BnetError):  # many of these cannot be made on this node
        return rng.choice(edits)()
    return net


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("style", STYLES)
def test_after_random_edits_the_text_loads_as_the_edited_model(style, seed, caplog):
    caplog.set_level(logging.ERROR, "bnet")
    rng, net = random.Random(f"{style} {seed}"), bnet.loads(STYLES[style])
    for _ in range(6):
        net = random_edit(net, rng)
        again = bnet.loads(text := net.dumps())
        assert again.to_dict() == net.to_dict()
        assert again.variables == net.variables
        for name in net.variables:
            assert (again.states(name), again.parents(name)) == (
                net.states(name),
                net.parents(name),
            )
        assert bnet.diff(net, again).empty
        assert again.dumps() == text
        if "\r\n" in STYLES[style]:
            assert text.count("\n") == text.count("\r\n") == text.count("\r")
        if style == "block":
            assert text.startswith("# A header, which stands apart.\n\nbnet: 2\n")
            assert "# ---- A heading between nodes ----\n" in text
            assert text.endswith("# The end.\n")
        net = rng.choice([net, again])
