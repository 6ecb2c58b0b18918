"""Instances of parts and nodes that are written short, beside the same models written out."""

import json
import pickle
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import bnet
from bnet import editing
from bnet.spec.schema import schema

PUMP = """\
params: {wear: 2%}
nodes:
  Supply: {table: {on: 99%, off: 1%}}
  Runs:
    states: [yes, no]
    parents: [Supply]
    table: {on: {no: wear}, off: {no: 1}}
"""
PLANT = """\
bnet: 2
params: {age: 5}
nodes:
  Power: {table: {on: 98%, off: 2%}}
  Main:  {use: pump.yaml, bind: {Supply: Power}}
  Twin:  {use: pump.yaml}
  Spare: {use: pump.yaml, params: {wear: age / 50}, bind: {Supply: Power}}
  Water: {states: [yes, no], formula: {yes: Main.Runs == 'yes' or Spare.Runs == 'yes'}}
"""
WRITTEN_OUT = """
nodes:
  Power: {table: {on: 98%, off: 2%}}
  Main.Runs: {states: [yes, no], parents: Power, table: {on: [0.98, 0.02], off: [0, 1]}}
  Twin.Supply: {table: {on: 99%, off: 1%}}
  Twin.Runs: {states: [yes, no], parents: Twin.Supply, table: {on: [0.98, 0.02], off: [0, 1]}}
  Spare.Runs: {states: [yes, no], parents: Power, table: {on: [0.9, 0.1], off: [0, 1]}}
  Water: {states: [yes, no], parents: [Main.Runs, Spare.Runs],
    table: {yes: [1, 0], no: {yes: [1, 0], no: [0, 1]}}}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files in a folder of their own, and load the first."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (path := Path("site", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return bnet.load(Path("site", next(iter(files))))

    return write


@pytest.fixture
def plant(write):
    return write({"plant.yaml": PLANT, "pump.yaml": PUMP})


def test_instances_are_the_model_written_out(plant):
    assert plant.variables == bnet.loads(WRITTEN_OUT).variables
    assert bnet.diff(plant, bnet.loads(WRITTEN_OUT)).empty
    assert plant.query("Water")["no"] == pytest.approx(0.02 + 0.98 * 0.02 * 0.1)
    assert bnet.diff(plant, pickle.loads(pickle.dumps(plant))).empty


def test_an_instance_has_params_of_its_own(plant):
    new = plant.with_params({"age": 10, "Main.wear": "50%"})
    assert new.query("Water")["no"] == pytest.approx(0.02 + 0.98 * 0.5 * 0.2)
    new.save("site/new.yaml")
    assert "bind: {Supply: Power}, params: {wear: 50%}}" in Path("site/new.yaml").read_text()
    assert bnet.load("site/new.yaml").params == new.params


NESTED = {
    "site.yaml": "nodes:\n  Grid: {table: {on: 0.9, off: 0.1}}\n"
    "  East wing: {use: lib/station.yaml, params: {w: 0.2}, bind: {Mains: Grid}}\n"
    "  West: {use: lib/station.yaml, params: {B.wear: 0.5}}\n",
    "lib/station.yaml": "params: {w: 0.1}\nparts:\n  alarm: {nodes: {Rings: 1%}}\nnodes:\n"
    "  Mains: {table: {on: 1, off: 0}}\n  Bell: {use: alarm}\n"
    "  A: {use: ../pump.yaml, params: {wear: w}, bind: {Supply: Mains}}\n"
    "  B: {use: ../pump.yaml, params: {wear: 2 * w}, bind: {Supply: Mains}}\n"
    "  Dry: {states: [yes, no], formula: {yes: A.Runs == 'no' and B.Runs == 'no'}}\n"
    "queries: {its own: {target: Dry}}\n",
    "pump.yaml": PUMP,
}


def test_parts_may_use_parts(write):
    net = write(NESTED)
    assert net.parents("East wing.A.Runs") == ["Grid"]
    assert net.query("East wing.Dry")["yes"] == pytest.approx(0.1 + 0.9 * 0.2 * 0.4)
    assert net.query("West.Dry")["yes"] == pytest.approx(0.1 * 0.5)


def test_a_model_keeps_its_references_at_home_and_stands_alone_elsewhere(write):
    net = write(NESTED)
    net.save("site/copy.yaml")
    assert Path("site/copy.yaml").read_text() == "bnet: 2\n" + NESTED["site.yaml"]
    net.save("away.yaml")
    assert Path("away.yaml").read_text() == net.dumps()
    assert list(net.to_dict()["parts"]) == ["station", "alarm", "pump"]
    for alone in (
        bnet.loads(net.dumps()),
        bnet.from_dict(net.to_dict()),
        bnet.loads(net.dumps("json"), format="json"),
    ):
        assert bnet.diff(net, alone).empty
        assert alone.params == net.params


def test_changing_one_instance_changes_no_other_and_no_parts_file(write):
    net = write(NESTED)
    new = net.edit({"West.A.Runs": {"table": {"else": [0.5, 0.5]}}})
    new.save("site/site.yaml")
    assert set(bnet.diff(net, bnet.load("site/site.yaml"))["node"]) == {"West.A.Runs"}
    assert "East wing: {use: lib/station.yaml" in Path("site/site.yaml").read_text()
    assert Path("site/pump.yaml").read_text() == PUMP
    with pytest.raises(bnet.ModelError, match="holds one of the model's parts"):
        new.save("site/pump.yaml")


def test_renaming_keeps_the_instances():
    plant = bnet.example("plant")
    new = editing.rename(plant, {"Power": "Grid", "Main": "Duty"}, states={"Power": {"on": "up"}})
    assert "  Duty:    {use: pump_2, bind: {Supply: Grid}}\n" in new.dumps()
    assert "Duty.Runs == 'yes'" in new.dumps()
    assert bnet.diff(new, bnet.loads(new.dumps())).empty


def test_a_new_parent_from_outside_is_bound():
    new = editing.link(bnet.example("plant"), "Storm", "Diesel.Seal")
    assert "  Diesel:  {use: pump_2, params: {wear: 10%}, bind: {Storm: Storm}}\n" in new.dumps()
    assert bnet.diff(new, bnet.loads(new.dumps())).empty


def test_an_instance_that_loses_a_node_is_written_out():
    saved = bnet.loads(editing.absorb(bnet.example("plant"), "Diesel.Supply").dumps()).to_dict()
    assert saved["params"] == {"Diesel.wear": "10%"}
    assert saved["nodes"]["Diesel.Runs"]["parents"] == ["Diesel.Seal"]
    assert saved["nodes"]["Main"]["use"] == "pump"


def test_an_instance_can_be_removed(plant):
    assert plant.edit({"Twin": None}).to_dict()["nodes"].keys() == {
        "Power",
        "Main",
        "Spare",
        "Water",
    }
    assert "Twin.wear" not in plant.edit({"Twin": None}).params
    with pytest.raises(bnet.ModelError, match="'Twin' is an instance"):
        plant.edit({"Twin": {"bind": {"Supply": "Power"}}})


def test_a_mistake_names_the_parts_file_and_line_and_the_instance(write):
    with pytest.raises(bnet.ModelError) as caught:
        write({"plant.yaml": PLANT.replace("age: 5", "age: 70"), "pump.yaml": PUMP})
    (problem,) = caught.value.problems
    assert (problem.file, problem.line, problem.node) == (
        str(Path("site/pump.yaml")),
        7,
        "Spare.Runs",
    )


def one(instance, part=PUMP, more=""):
    return {
        "m.yaml": f"nodes:\n  Power: {{table: {{on: 1, off: 0}}}}\n  X: {instance}\n{more}",
        "p.yaml": part,
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (one("{use: pump}"), "m.yaml, line 3: instance 'X': unknown part 'pump'"),
        (one("{use: q.yaml}"), "line 3: instance 'X': there is no file 'site.q.yaml'"),
        (one("{use: ../p.yaml}"), "in or below the model's folder"),
        (one("{use: /p.yaml}"), "in or below the model's folder"),
        (one("{use: m.yaml}"), "cycle: m.yaml -> m.yaml"),
        (
            one("{use: p.yaml}", "nodes: {Y: {use: p.yaml}}"),
            "p.yaml, line 1: .*cycle: p.yaml -> p.yaml",
        ),
        (
            one("{use: a}", more="parts: {a: {nodes: {B: {use: b}}}, b: {nodes: {A: {use: a}}}}"),
            "a -> b -> a",
        ),
        (one("{use: p.yaml, repeat: 2}"), "unknown key 'repeat' in instance 'X'"),
        (one("{use: p.yaml, params: {wer: 1}}"), "Did you mean 'wear'"),
        (one("{use: p.yaml, params: {wear: q}}"), "m.yaml, line 3: param 'X.wear'"),
        (one("{use: p.yaml, bind: {Suply: Power}}"), "Did you mean 'Supply'"),
        (one("{use: p.yaml, bind: {Supply: Powr}}"), "Did you mean 'Power'"),
        (one("{use: p.yaml, bind: {Runs: Power}}"), "only a root can be bound"),
        (
            one("{use: p.yaml, bind: {Supply: Y}}", more="  Y: 5%"),
            "has the states 'on', 'off', and ours has 'yes'",
        ),
        (one("{use: p.yaml, bind: {Supply: Y}}", more="  Y: {value: 1}"), "one is a number"),
        (
            one("{use: p.yaml, bind: {Supply: Power}}", more="params: {Power: 1}"),
            "both a node and a param",
        ),
        (one("{use: p.yaml}", more="  X.Runs: 5%"), "'X.Runs' is taken"),
        (
            one("{use: p.yaml}", PUMP.replace("[Supply]", "[Power]")),
            "p.yaml, line 6: node 'X.Runs': unknown parent",
        ),
        (
            one("{use: p.yaml}", PUMP.replace("no: wear", "no: p"), "params: {p: 1}"),
            "unknown param 'X.p'",
        ),
        (
            one("{use: p.yaml}", "nodes: [\n"),
            "p.yaml, line 2: instance 'X': this is not valid YAML",
        ),
        (one("{use: p.yaml}", "bnet: 3\n" + PUMP), "p.yaml, line 1: .*format '3'"),
        (one("{use: p.yaml}", PUMP + "decisions: {}"), "put its decisions in the model"),
        (one("{use: p.yaml}", PUMP + "learned: {}"), "learned arrow"),
    ],
)
def test_mistakes(write, files, message):
    with pytest.raises(bnet.ModelError, match=message):
        write(files)


def test_a_link_out_of_the_folder_is_refused(write):
    Path("site").mkdir()
    Path("secret.yaml").write_text(PUMP)
    Path("site/link.yaml").symlink_to("../secret.yaml")
    Path("site/up").symlink_to("..")
    for name in ("link.yaml", "up/secret.yaml"):
        with pytest.raises(bnet.ModelError, match="in or below the model's folder"):
            write(one(f"{{use: {name}}}"))


def test_text_with_no_file_can_use_only_its_own_parts(plant):
    with pytest.raises(bnet.ModelError, match="load the model from a file"):
        bnet.loads(PLANT.replace("pump.yaml", "site/pump.yaml"))


@pytest.mark.parametrize(
    ("levels", "width", "name", "limit"),
    [
        (9, 10, "", "1,000,000 variables"),
        (300, 1, "", "20 levels"),
        (5, 10, "n" * 900, "characters"),
    ],
)
def test_an_expansion_past_the_limits_is_refused(levels, width, name, limit):
    parts = {"p0": {"nodes": {"A": "5%"}}}
    for level in range(levels):
        parts[f"p{level + 1}"] = {
            "nodes": {f"I{name}{i}": {"use": f"p{level}"} for i in range(width)}
        }
    with pytest.raises(bnet.ModelError, match=limit):
        bnet.from_dict({"parts": parts, "nodes": {"Top": {"use": f"p{levels}"}}})


def test_a_root_may_be_bound_to_states_in_another_order_unless_the_order_matters(write):
    files = one("{use: p.yaml, bind: {Supply: Y}}", more="  Y: {table: {off: 0.5, on: 0.5}}")
    assert write(files).query("X.Runs")["yes"] == pytest.approx(0.49)
    files["p.yaml"] += "  Q: {states: [low, high], ranked: {weights: {Supply: 1}, sd: 0.1}}"
    with pytest.raises(bnet.ModelError, match="'Q' goes by the order"):
        write(files)


def test_every_kind_of_node_can_be_in_a_part():
    for name in ("cooling", "project", "umbrella", "coin", "machine", "losses"):
        alone = bnet.example(name)
        part = {key: own for key, own in alone.to_dict().items() if key in ("params", "nodes")}
        net = bnet.from_dict({"parts": {"p": part}, "nodes": {"I": {"use": "p"}}})
        plain = bnet.from_dict(part)
        names = {old: f"I.{old}" for old in (*plain.model.nodes, *plain.params)}
        assert bnet.diff(editing.rename(plain, names), net).empty


def test_the_schema_covers_parts_and_short_nodes():
    for text in (
        PLANT,
        bnet.example("plant").dumps(),
        bnet.example("monty_hall").dumps(),
        *NESTED.values(),
    ):
        jsonschema.validate(json.loads(json.dumps(yaml.safe_load(text))), schema())
    for node in ({"use": "p", "table": {}}, {"bind": {}}, 5):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"nodes": {"A": node}}, schema())


# Fitting


def counted(frame, pairs):
    """Return P(Runs=no | Supply=on) from some pairs of columns, with a pseudocount of 1."""
    runs = pd.concat([frame.loc[frame[supply] == "on", own] for supply, own in pairs])
    return ((runs == "no").sum() + 1) / (len(runs) + 2)


def test_fit_pools_instances_unless_their_params_differ(plant):
    first, more = plant.sample(400, seed=1), plant.sample(300, seed=2)
    bnet.fit(plant, first).save("site/fitted.yaml")
    net = bnet.update(bnet.load("site/fitted.yaml"), more)
    both = pd.concat([first, more])
    pooled = counted(both, [("Power", "Main.Runs"), ("Twin.Supply", "Twin.Runs")])
    assert net.table("Main.Runs")["no"].iloc[0] == net.table("Twin.Runs")["no"].iloc[0] == pooled
    assert net.table("Spare.Runs")["no"].iloc[0] == counted(both, [("Power", "Spare.Runs")])
    assert list(net.to_dict()["parts"]) == ["pump", "pump_2"]


def twins(nodes):
    """Return the same structure as three instances, and as three copies."""
    copies = {name: {**node, "repeat": 3} for name, node in nodes.items()}
    return {
        "parts": {"p": {"nodes": nodes}},
        "nodes": {f"I{i}": {"use": "p"} for i in (1, 2, 3)},
    }, {"nodes": copies}


def frames(blanks):
    rng, columns = np.random.default_rng(0), {}
    for i in (1, 2, 3):
        x = rng.normal(10 * i, 3, 400)
        group = rng.choice(["a", "b", "c"][: i + 1], 400)
        own = {"X": x, "Y": 2 * x + rng.normal(0, 1, 400), "G": group}
        own["H"] = np.where(rng.random(400) < np.where(group == "a", 0.8, 0.3), "u", "v")
        own["K"] = np.where(x + rng.logistic(0, 4, 400) > 20, "hi", "lo")
        columns |= {
            (name, i): pd.Series(v).mask(rng.random(400) < blanks) for name, v in own.items()
        }
    return [
        pd.DataFrame({form.format(*key): v for key, v in columns.items()})
        for form in ("I{1}.{0}", "{0}_{1}")
    ]


@pytest.mark.parametrize("blanks", [0, 0.2])
@pytest.mark.parametrize(
    "nodes",
    [
        {"G": {}, "H": {"parents": ["G"]}},
        {"X": {"distribution": "normal"}, "Y": {"distribution": "normal", "parents": ["X"]}},
        {"X": {"distribution": "normal"}, "K": {"parents": ["X"]}},
        {
            "G": {},
            "H": {
                "states": ["v", "u"],
                "noisy_max": {"leak": {"u": 0.1}, "causes": {"G": {"a": {"u": 0.5}}}},
            },
        },
    ],
    ids=["tables", "normal", "logistic", "noisy"],
)
def test_instances_are_fitted_as_copies_are(nodes, blanks):
    fitted = []
    for structure, frame in zip(twins(nodes), frames(blanks), strict=True):
        frame = frame[[c for c in frame if c[0] in nodes or c[-1] in nodes]]
        fitted.append((bnet.loads(bnet.fit(structure, frame).dumps()), frame))
    assert list(fitted[0][0].to_dict()["parts"]) == ["p"]
    by_instance, by_copy = (net.log_probabilities(frame.head(20)) for net, frame in fitted)
    assert np.allclose(by_instance, by_copy, atol=0.01)


def test_an_instance_with_no_columns_stays_in_its_pool():
    structure, _ = twins({"G": {}, "H": {"parents": ["G"]}})
    net = bnet.fit(structure, frames(0)[0][["I2.G", "I2.H", "I3.G", "I3.H"]])
    net = bnet.update(bnet.loads(net.dumps()), frames(0)[0][["I1.G", "I1.H"]].head(200))
    assert net.table("I1.H").to_numpy().tolist() == net.table("I2.H").to_numpy().tolist()


@pytest.mark.parametrize("use", ["u", "u.yaml"])
def test_changing_one_node_of_an_instance_leaves_the_others_pooled(write, use):
    part = "{nodes: {S: 50%, T: 50%}}"
    text = f"parts: {{u: {part}}}\nnodes: {{I: {{use: {use}}}, J: {{use: {use}}}}}"
    net = write({"m.yaml": text, "u.yaml": part}).edit({"I.S": {"label": "x"}, "I.T": "40%"})
    net.save("site/new.yaml")
    frame = pd.DataFrame({"I.S": "yes", "I.T": "yes", "J.S": "no", "J.T": "no"}, range(8))
    for each in (net, bnet.load("site/new.yaml"), bnet.loads(net.dumps())):
        fitted = bnet.fit(each, frame)
        assert [fitted.query(name)["yes"] for name in frame] == pytest.approx([0.5, 0.9, 0.5, 0.1])


@pytest.mark.parametrize(
    ("node", "both", "values"),
    [
        ({}, "A.X == 'a' and B.X == 'a'", ["a", "b"] * 3),
        ({"distribution": "normal"}, "A.X + B.X > 0", [-1.0, 1.0, 0.5] * 4),
    ],
)
def test_pooled_instances_are_uncertain_together(node, both, values):
    part = {"nodes": {"X": node}}
    nodes = {"A": {"use": "p"}, "B": {"use": "p"}}
    net = bnet.fit(
        {"parts": {"p": part}, "nodes": nodes}, pd.DataFrame({"A.X": values, "B.X": values})
    )
    net = net.edit({"Both": {"states": ["yes", "no"], "formula": {"yes": both}}})
    found = bnet.analysis.uncertainty(net, "Both", draws=2000).loc["yes"]
    rng = np.random.default_rng(1)
    if node:
        from scipy import stats

        n, mean, sd = 2 * len(values), np.mean(values), np.std(values * 2, ddof=1)
        sds = sd * np.sqrt((n - 1) / rng.chisquare(n - 1, 100_000))
        draws = stats.norm.cdf(np.sqrt(2) * rng.normal(mean, sds / np.sqrt(n)) / sds)
    else:
        draws = rng.beta(7, 7, 100_000) ** 2
    assert [found["lower"], found["upper"]] == pytest.approx(
        np.quantile(draws, [0.025, 0.975]), abs=0.025
    )


# Short nodes and uniform rows


def test_a_node_can_be_written_as_its_probability_of_yes():
    net = bnet.loads("params: {p: 0.25}\nnodes: {Disease: 1%, Other: 1 - p}")
    assert net.query("Disease").to_dict() == {"yes": 0.01, "no": 0.99}
    assert net.with_params({"p": 0.5}).query("Other").tolist() == [0.5, 0.5]
    assert "Disease: 2%," in net.edit({"Disease": {"table": {"yes": "2%"}}}).dumps()
    assert net.edit({"Disease": {"label": "Ill"}}).query("Disease")["yes"] == 0.01


def test_a_uniform_table_or_row():
    net = bnet.loads("""
        nodes:
          A: {states: [a, b, c], table: uniform}
          B: {parents: [A], table: {a: uniform, b: {x: 1, y: 0}, else: uniform}}
    """)
    assert list(map(str, net.query("B", exact=True))) == ["2/3", "1/3"]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("5", "for a percentage, write 5%"),
        ("'0,5'", "decimal comma"),
        ("yes", "its probability of yes, such as 5%"),
        ("{table: uniform}", "give the node 'states'"),
        ("{range: {edges: [0, 1, 10]}, table: uniform}", "equal bins or an even density"),
    ],
)
def test_short_mistakes(node, message):
    with pytest.raises(bnet.ModelError, match=f"line 2: node 'A': .*{message}"):
        bnet.loads(f"nodes:\n  A: {node}")
