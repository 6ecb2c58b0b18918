"""What is saved comes back unchanged, here and in other tools, or is refused before writing."""

import json
import random
from pathlib import Path

import jsonschema
import numpy as np
import pyagrum as gum
import pytest
import yaml
from conftest import DATA, bnlearn
from oracle import random_spec

import bnet
from bnet.checks.saved_queries import answer
from bnet.formats.examples import example_path
from bnet.formats.foreign.objects import pgmpy
from bnet.spec import build
from bnet.spec.parts.expansion import INSTANCE_KEYS
from bnet.spec.parts.finding import PART_KEYS
from bnet.spec.sections import nodes, queries

FOREIGN = ["bif", "xdsl", "net", "xmlbif"]
PROSE = 'Is it "so"; {a} <b> & 5%3B \\n // /* */ = variable probability node x é 中\nnext line'


def assert_same(one, other):
    assert one.variables == other.variables
    for name in one.variables:
        assert (one.states(name), one.parents(name)) == (other.states(name), other.parents(name))
        assert np.array_equal(one.table(name), other.table(name))


@pytest.mark.parametrize("format", ["yaml", "json", *FOREIGN])
def test_random_networks_come_back_unchanged(format):
    sizes = (2, 2, 2, 3, 3, 4) if format == "xdsl" else (1, 2, 2, 2, 3, 3, 4)
    for seed in range(25):
        net = bnet.from_dict(random_spec(random.Random(seed), sizes=sizes, noisy=0.2).as_dict())
        copy = bnet.loads(net.dumps(format), format=format)
        assert_same(net, copy)
        assert_same(net, bnet.loads(copy.dumps()))


@pytest.mark.parametrize("format", ["yaml.gz", *FOREIGN])
def test_a_real_network_comes_back_unchanged(tmp_path, format):
    bnlearn("hepar2").save(tmp_path / f"net.{format}")
    assert_same(bnlearn("hepar2"), bnet.load(tmp_path / f"net.{format}"))


AWKWARD = [
    *["(0, 10]", "very low", "<5", ">5", "a,b", "中文", "yes", "null", "else", "solve", "<<"],
    *["a: b", "#x", " pad ", 'q"q', "b\\", "a\nb", "\x1b", "n\xa0b", "- x", "%", "//", "table"],
    *["1.0", "😀"],
]  # fmt: skip


@pytest.mark.parametrize("format", ["yaml", "json", *FOREIGN])
def test_awkward_names_come_back_or_are_refused(tmp_path, format):
    rng, path = random.Random(0), tmp_path / f"net.{format}"
    marks = "ab _-:,#{}[]'\"\\&<>%|;()/*?!=@`\t\n\x85é"
    scrambled = ["".join(rng.choices(marks, k=rng.randint(1, 4))) for _ in range(120)]
    for name in filter(str.strip, [*AWKWARD, *scrambled]):
        for node, state in (("A", name), (name, "s")):
            row = {state: "1.23456789e-7", "other": "0.999999876543211"}
            child = {"parents": [node], "table": {state: row, "other": row}}
            net = bnet.from_dict({"nodes": {node: {"table": row}, "Child": child}})
            path.write_text("old")
            try:
                net.save(path)
            except bnet.ModelError:
                assert format in FOREIGN
                assert path.read_text() == "old"
                renamed = bnet.loads(net.dumps(format, rename=True), format=format)
                assert np.array_equal(renamed.table("Child"), net.table("Child"))
            else:
                assert_same(net, bnet.load(path))


def test_replaced_names_stay_distinct_and_live_on_as_labels():
    net = bnet.loads("nodes: {Age group: {table: {'<5': 0.5, lt_5: 0.25, '>5': 0.25}}}")
    renamed = bnet.loads(net.dumps("xdsl", rename=True), format="xdsl")
    assert renamed.states("Age_group") == ["lt_5_1", "lt_5", "gt_5"]
    assert renamed.label("Age_group") == "Age group"
    assert 'state_labels: {lt_5_1: <5, gt_5: ">5"}' in renamed.dumps()


def annotated():
    data = yaml.load(bnlearn("alarm").dumps(), yaml.CBaseLoader)
    data["nodes"]["BP"] |= {"label": "Blood pressure (mm Hg)", "description": PROSE}
    data["nodes"]["Rare"] = {"table": {"yes": "1.23456789e-7", "no": "0.999999876543211"}}
    return bnet.from_dict(data | {"name": "An alarm, annotated", "description": PROSE})


@pytest.mark.parametrize("format", ["yaml", *FOREIGN])
def test_labels_and_descriptions_come_along(format):
    copy = bnet.loads(annotated().dumps(format), format=format)
    assert (copy.name, copy.description) == ("An alarm, annotated", PROSE)
    assert (copy.label("BP"), copy.describe("BP")) == ("Blood pressure (mm Hg)", PROSE)


@pytest.mark.parametrize("format", FOREIGN)
def test_keywords_in_a_description_stay_readable(tmp_path, format):
    words = "This node is a variable of the network, with a potential (P) or a probability property"
    node = {"description": words, "table": {"a": 0.25, "b": 0.75}}
    bnet.from_dict({"nodes": {"A": node, "B": node}}).save(path := tmp_path / f"net.{format}")
    assert path.read_text().count(words) == 2
    with pgmpy("readwrite") as readwrite:
        model = getattr(readwrite, f"{format.upper()}Reader")(str(path)).get_model()
    assert bnet.from_pgmpy(model).query("B").tolist() == [0.25, 0.75]


def test_keywords_that_were_written_as_codes_are_restored():
    text = 'node A { states = ("a"); HR_Desc = "%6Eode%3B"; } potential (A) { data = (1); }'
    assert bnet.loads(text, format="net").describe("A") == "node;"


@pytest.mark.parametrize("rename", [False, True])
def test_xdsl_needs_two_states(rename):
    net = bnet.loads("nodes: {Sure: {table: {always: 1}}}")
    with pytest.raises(bnet.ModelError, match="'Sure': XDSL cannot hold a node with one state"):
        net.dumps("xdsl", rename=rename)


FINDINGS = {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH", "SAO2": "LOW"}


@pytest.mark.parametrize("format", FOREIGN)
def test_pgmpy_reads_our_files(tmp_path, format):
    annotated().save(path := tmp_path / f"net.{format}")
    with pgmpy("readwrite") as readwrite, pgmpy("inference") as inference:
        model = getattr(readwrite, f"{format.upper()}Reader")(str(path)).get_model()
        found = inference.VariableElimination(model).query(["HYPOVOLEMIA"], FINDINGS)
    assert found.values[0] == pytest.approx(0.8386627, abs=1e-7)
    assert bnet.from_pgmpy(model).query("Rare")["yes"] == pytest.approx(1.23456789e-7)


@pytest.mark.parametrize("format", ["bif", "net", "bifxml"])  # it reverses the parents in XDSL
def test_pyagrum_reads_our_files(tmp_path, format):
    annotated().save(path := tmp_path / f"net.{format}")
    found = gum.getPosterior(gum.loadBN(str(path)), evs=FINDINGS, target="HYPOVOLEMIA")
    assert found[0] == pytest.approx(0.8386627, abs=1e-6)


def test_genie_noisy_nodes_stay_compact():
    net = bnet.load(DATA / "garden.xdsl")
    assert "<noisymax" in (text := net.dumps("xdsl", rename=True))
    assert np.array_equal(bnet.loads(text, format="xdsl").table("Mud"), net.table("Mud"))
    assert "      order: strongest first\n" in net.dumps()
    assert_same(net, bnet.loads(net.dumps()))


def test_yaml_from_another_format_reads_well():
    assert """
  Wet:
    description: The lawn
    states: [yes, no]
    parents: [Rain, Tap]
    table:  # by Rain, then Tap
      yes:
        0: {yes: 0.7, no: 0.3}
        1: {yes: 0.8, no: 0.2}
        2: {yes: 0.9, no: 0.1}
      no:
        0: {no: 1}
""" in bnet.load(DATA / "garden.net").dumps()


def test_saved_yaml_keeps_its_params_and_their_new_values():
    text = bnet.example("cab", params={"witnesses": 50_000}).dumps()
    assert "  witnesses: 50000\n" in text
    assert "      red:  {red: reliability}\n" in text
    assert len(text) < 1500


def test_a_file_saved_in_format_1_still_opens():
    """Never edit this file to make the test pass: users have files like it."""
    for net in (old := bnet.load(DATA / "format1.yaml"), bnet.loads(old.dumps())):
        outcomes = [answer(net, query) for query in net.model.queries]
        assert len(outcomes) >= 6
        assert all(outcome.expected for outcome in outcomes)
        # Two of its expectations go by the middles of bins. These are the integrals.
        missed = {o.query.name: o.values[o.misses].tolist() for o in outcomes if o.misses}
        assert missed == {"Numeric": [pytest.approx(5 / 6)], "Decision": [pytest.approx(-0.8)]}
        assert (net.label("Rain"), net.describe("Rain")) == ("Did it rain?", "Overnight")


def test_pgmpy_objects():
    net = bnlearn("insurance")
    model = net.to_pgmpy()
    assert model.check_model()
    assert_same(net, bnet.from_pgmpy(model))
    with pgmpy("models") as models, pgmpy("factors.discrete") as factors:
        model = models.DiscreteBayesianNetwork([(1, "B")])
        model.add_cpds(factors.TabularCPD(1, 2, [[0.2], [0.8]]))
        with pytest.raises(bnet.ModelError, match="'B': the node has no table"):
            bnet.from_pgmpy(model)
        backwards = {"B": ["y", "n"], 1: [1, 0]}
        model.add_cpds(factors.TabularCPD("B", 2, [[1, 0], [0, 1]], [1], [2], backwards))
    assert bnet.from_pgmpy(model).query("B")["y"] == 0.8


def test_networkx_graph():
    graph = bnet.example("cookies").to_networkx()
    assert list(graph.edges) == [("Jar", f"Cookie_{i}") for i in (1, 2, 3)]
    assert graph.nodes["Cookie_2"]["states"] == ["chocolate", "peanut"]
    assert graph.nodes["Cookie_2"]["table"].tolist() == [[0.5, 0.5], [0.75, 0.25]]


def test_diagrams_keep_names_as_text():
    name = 'a"] --> <b>\\'
    child = {"parents": [name], "table": {"x": {"x": 1}}}
    net = bnet.from_dict({"nodes": {name: {"table": {"x": 1}}, "end": child}})
    assert net.dumps("mermaid").splitlines()[1:] == [
        '    n0("a#34;#93; #45;#45;#62; #60;b#62;#92;")',
        '    n1("end")',
        "    n0 --> n1",
    ]
    graph = pytest.importorskip("pygraphviz", exc_type=ImportError).AGraph(string=net.dumps("dot"))
    assert (len(graph.nodes()), len(graph.edges())) == (2, 1)


def test_convert(cli):
    assert (
        cli("convert", "asia", "asia.xdsl").code == cli("convert", "asia.xdsl", "a.yaml").code == 0
    )
    assert_same(bnet.example("asia"), bnet.load("a.yaml"))
    refused = cli("convert", "thief", "thief.bif")
    assert (refused.code, Path("thief.bif").exists()) == (2, False)
    assert "BIF cannot hold the state 'group 1'" in refused.err


def test_a_second_opinion(cli):
    report = json.loads(cli("check", "asia", "thief", "--against", "pgmpy", "--json").out)
    assert [entry["pgmpy"]["compared"] for entry in report.values()] == [24, 22]
    assert all(entry["pgmpy"]["largest"] < 1e-12 for entry in report.values())


def test_a_second_opinion_that_differs(cli, monkeypatch):
    monkeypatch.setattr(
        "bnet.checks.cross_check._ask", lambda evidence, targets: np.array([0.5, 0.5])
    )
    ran = cli("check", "beach", "--against", "pgmpy")
    assert ran.code == 1
    assert "pgmpy differs by" in ran.err


def test_the_schema_knows_every_key_and_accepts_every_example(cli):
    schema = json.loads(cli("schema").out)
    jsonschema.Draft7Validator.check_schema(schema)
    keys = schema["properties"]
    assert set(keys) == set(build.KEYS)
    entry = schema["definitions"]["nodes"]["additionalProperties"]
    assert set(entry["else"]["properties"]) == set(nodes.node_keys())
    assert set(entry["then"]["properties"]) == set(INSTANCE_KEYS)
    assert set(keys["parts"]["additionalProperties"]["properties"]) == set(PART_KEYS)
    assert set(keys["queries"]["additionalProperties"]["properties"]) == set(queries.KEYS)
    for path in [*map(example_path, bnet.examples()), DATA / "format1.yaml"]:
        for loader in (yaml.SafeLoader, yaml.BaseLoader):
            jsonschema.validate(yaml.load(path.read_text(), loader), schema)
    for old, new in (("parents", "parent"), ("0.32", "32"), ("nodes", "node")):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(
                yaml.safe_load(example_path("weather").read_text().replace(old, new)), schema
            )
