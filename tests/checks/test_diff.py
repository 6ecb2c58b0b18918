"""`bnet.diff` goes by what two models mean."""

import random

import pytest
from oracle import random_spec

import bnet
from bnet import editing


def rows(old, new):
    return [tuple(row) for row in bnet.diff(old, new).itertuples(index=False)]


@pytest.mark.parametrize("name", bnet.examples())
def test_a_model_is_the_same_as_itself_in_another_order(name):
    data = bnet.example(name).to_dict()
    data["nodes"] = dict(reversed(data["nodes"].items()))
    found = bnet.diff(bnet.example(name), bnet.from_dict(data | {"name": "Other"}))
    assert (list(found), len(found)) == (["node", "what", "old", "new"], 0)


@pytest.mark.parametrize("format", ["bif", "xdsl", "net", "xmlbif"])
@pytest.mark.parametrize("name", ["asia", "cab", "cooling", "umbrella", "plant"])
def test_a_model_is_the_same_in_another_format(name, format):
    net = bnet.example(name)
    if name == "plant":
        net = editing.rename(net, {each: each.replace(".", "_") for each in net.variables})
    assert rows(net, bnet.loads(net.dumps(format), format=format)) == []


@pytest.mark.parametrize("format", ["xdsl", "net"])
def test_decisions_and_gaussians_are_the_same_in_another_format(format):
    line = bnet.loads("""
        nodes:
          G: 30%
          X: {distribution: "normal(1, 2)"}
          Y: {parents: [G], distribution: {yes: "normal((X + 1) / 3, 1)", no: "normal(2, 0.5)"}}
    """)
    for net in (bnet.example("oil"), line):
        assert rows(net, bnet.loads(net.dumps(format, rename=True), format=format)) == []


@pytest.mark.parametrize("seed", range(20))
def test_one_changed_row_is_found_whatever_the_order_of_parents_and_states(seed):
    rng = random.Random(seed)
    spec = random_spec(rng, sizes=(2, 3), zeros=0)
    old = bnet.from_dict(spec.as_dict())
    name = rng.choice(list(spec.states))
    given = rng.choice(list(spec.rows[name]))
    before = spec.rows[name][given]
    spec.rows[name][given] = [1] + [0] * (len(before) - 1)
    new = bnet.from_dict(spec.as_dict())
    new = new.edit({name: {"parents": spec.parents[name][::-1], "states": spec.states[name][::-1]}})
    case = ", ".join(map("=".join, zip(spec.parents[name], given, strict=True)))
    labels = [f"P({' | '.join(filter(None, [state, case]))})" for state in spec.states[name]]
    expected = set(
        zip([name] * 3, labels, map(float, before), spec.rows[name][given], strict=False)
    )
    found = rows(old, new)
    assert set(found) == expected
    gaps = [round(abs(b - a), 9) for *_, a, b in found]
    assert gaps == sorted(gaps, reverse=True)


def test_shape_comes_first_and_then_the_largest_change():
    cab = bnet.example("cab")
    new = cab.with_params({"reliability": "61%", "witnesses": 3}).edit(
        {
            "Fog": {"table": {"a": 1}},
            "Culprit": {"table": {"red": 0.5, "green": 0.25, "blue": 0.25}},
            "Witness": {"table": {"red": {"red": "reliability"}, "else": {"blue": "reliability"}}},
        }
    )
    found = rows(cab, editing.link(new, "Fog", "Culprit"))
    assert found[:6] == [
        ("Culprit", "link from", None, "Fog"),
        ("Culprit", "state", None, "green"),
        ("Witness", "repeat", 20, 3),
        ("Fog", "node", None, "Fog"),
        (None, "param witnesses", 20, 3),
        ("Culprit", "P(red | Fog=a)", 0.75, 0.5),
    ]
    assert (None, "param reliability", 0.6, 0.61) in found[6:]


def pair(old, new):
    top = "nodes:\n  G: 30%\n  X: &normal {distribution: 'normal(0, 1)'}\n  Z: *normal\n  Y: "
    return rows(bnet.loads(top + old), bnet.loads(top + new))


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("{table: {a: 1e-12, b: 1 - 1e-12}}", "{table: {a: 2e-12, b: 1 - 2e-12}}", ["P(a)"]),
        ("{value: X * Z + 1}", "{value: 1 + Z * X}", []),
        ("{value: 'max(X, 1)'}", "{value: 'max(Z, 1)'}", ["link from", "link from", "definition"]),
        ("{value: 'max(X, 1)'}", "{value: 'max(X, 1.0001)'}", ["definition"]),
        ("{distribution: 'normal(2 * X, 1)'}", "{distribution: 'normal(X + X, 3)'}", ["sd"]),
        ("{distribution: 'normal(0, 1)'}", "{distribution: 'lognormal(0, 1)'}", ["definition"]),
        ("{distribution: 'beta(1, 2)'}", "{distribution: 'gamma(1, 2)'}", ["definition"]),
        (
            "{distribution: 'normal(0, 1)'}",
            "{distribution: 'normal(0, 1)', range: {from: 0, to: 1, outside: drop}}",
            ["outside", "definition"],
        ),
        (
            "{repeat: 3, value: X * (index < 2)}",
            "{repeat: 3, value: X * (index < 3)}",
            ["definition"],
        ),
        ("{states: [a, b], given: true}", "{states: [a, b], table: uniform}", ["definition"]),
        (
            "{states: [a, b], formula: {a: G == 'no'}}",
            "{states: [b, a], parents: G, table: {no: {a: 1}, yes: {b: 1}}}",
            [],
        ),
        (
            "{states: [n, y], noisy_max: {causes: {G: {yes: {y: 0.5}}}}}",
            "{states: [n, y], noisy_max: {leak: {y: 0.1}, causes: {G: {yes: {y: 0.5}}}}}",
            ["P(n) by the leak", "P(y) by the leak"],
        ),
    ],
)
def test_other_kinds_of_node(old, new, what):
    assert [row[1] for row in pair(old, new)] == what


GATE = """{{states: {}, formula: {{{}: "count(S == 'yes') >= 3"}}}}
  S: {{repeat: 20, table: {{yes: 0.1, no: 0.9}}}}"""
BINS = "{{range: {{edges: [0, 1, 2]{}}}, table: {}}}"


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        (GATE.format("[a, b]", "a"), GATE.format("[b, a]", "b"), ["definition"]),
        (GATE.format("[a, b]", "a"), GATE.format("[b, a]", "a"), []),
        ("{states: [a, b], formula: {a: X > 0}}", "{states: [b, a], formula: {a: X > 0}}", []),
        (
            BINS.format("", "[0.2, 0.8]"),
            BINS.format(", pieces: [[0, 1, 1], [1, 1.2, 5]]", "[0.2, 0.8]"),
            ["pieces"],
        ),
        (
            BINS.format("", "{l: 0.2}, states: [l, h]"),
            BINS.format("", "{l: 0.2}, states: [h, l]"),
            ["bins"],
        ),
        ("{given: true}", "{given: true, whole: true}", ["whole"]),
    ],
)
def test_what_the_states_stand_for(old, new, what):
    assert [row[1] for row in pair(old, new)] == what


def test_chains_decisions_and_payoffs():
    rain, oil = bnet.example("umbrella"), bnet.example("oil")
    found = rows(rain, rain.edit({"Rain": {"first": [0.25, 0.75]}}))
    assert found[0] == ("Rain", "P(yes) at the first step", 0.5, 0.25)
    assert rows(oil, editing.link(oil, "Oil", "Drill")) == [("Drill", "knows", None, "Oil")]
    text = "nodes: {A: 5%}\ndecisions: {D: {parents: A, utility: {go: {yes: 10, no: 0}, stay: 4}}}"
    found = rows(bnet.loads(text), bnet.loads(text.replace("10", "12")))
    assert found == [("D", "payoff(D=go, A=yes)", 10, 12)]
