"""A mistake in a law gets its file, line, node and cause."""

import subprocess
import sys

import jsonschema
import pytest
import yaml
from laws import network

import bnet
from bnet.spec.schema import schema

SOUND = """\
nodes:
  Gauge: {table: {ok: 99%, stuck: 1%}}
  Pump: {repeat: 3, table: {up: 90%, down: 10%}}
  X:
    distribution: normal(10, sd=1)
  N:
    distribution: poisson(3)
    range: {edges: [0, 2, inf], whole: true}
  Y:
    parents: [Gauge]
    distribution:
      ok: normal(X, 0.5)
      stuck: uniform(0, 40)
  V:
    value: Y / X
  Trip:
    states: [yes, no]
    formula:
      yes: count(Pump == 'down') >= 2 or Gauge == 'stuck'
  Mood:
    states: [low, high]
    ranked: {weights: {Gauge: -1, Trip: 2}, sd: 0.1, combine: min}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "node", "cause"),
    [
        ("sd=1", "sd=-1", 5, "X", "sd of normal must be above 0, and is -1"),
        ("X, 0.5", "0, X - 9", 12, "Y", r"sd of normal must be above 0, and is -.* at .*X="),
        ("0, 40", "40, 0", 13, "Y", "high of uniform must be above low"),
        ("normal(10", "nromal(10", 5, "X", "Did you mean 'normal'"),
        ("sd=1", "sigma=1", 5, "X", "unknown argument 'sigma'"),
        (", sd=1", "", 5, "X", r"each argument of normal\(mean, sd\)"),
        ("normal(10, sd=1)", "5", 5, "X", "not a distribution"),
        ("poisson(3)", "binomial(2.5, 0.5)", 7, "N", "must be a whole number"),
        ("poisson(3)", "binomial(5, X)", 7, "N", "must be from 0 to 1"),
        ("uniform(0, 40)", "poisson(2)", 13, "Y", "whole numbers, and another case does not"),
        ("stuck: uniform", "stuk: uniform", 13, "Y", "Did you mean 'stuck'"),
        ("    parents: [Gauge]\n", "", 11, "Y", "list those that it is nested by"),
        ("2, inf", "2, 9", 8, "N", "outside its range with probability 0.0011"),
        ("2, inf", "2.5, inf", 8, "N", "2.5 is not a whole number"),
        ("Y / X", "Y / X\n    range: {from: -2, to: 3, bins: 5}", 16, "V", "outside its range"),
        ("Y / X", "X / 3\n    whole: true", 14, "V", "to be a whole number"),
        ("Y / X", "Y / (X - 9)", 15, "V", "divides by a quantity that can be 0 at X=9"),
        ("Y / X", "X / N", 15, "V", "division by zero at N=0"),
        ("Y / X", "X / Y", 15, "V", "can be 0|division by zero"),
        ("Y / X", "log(X - 8)", 15, "V", "no finite, real value at X="),
        ("Y / X", "Y / Z", 15, "V", "unknown node or param 'Z'"),
        ("Y / X", "V + 1", 15, "V", "cycle"),
        ("Y / X", "X * Gauge", 15, "V", "states of 'Gauge' are not numbers"),
        ("Y / X", "if(X, 1, 0)", 15, "V", "needs a condition"),
        ("Y / X", "if(X > 1, 1)", 15, "V", "if takes 3 arguments"),
        ("Y / X", "__import__('os')", 15, "V", "unknown function"),
        ("Y / X", "(" * 60 + "X" + ")" * 60, 15, "V", "limit of 50"),
        ("Y / X", "X" + " + X" * 6000, 15, "V", "limit of 20,000"),
        ("'down'", "'dwon'", 19, "Trip", "Did you mean 'down'"),
        ("'stuck'", "stuck", 19, "Trip", "'stuck' is a state, so it needs quotes"),
        ("== 'stuck'", "= 'stuck'", 19, "Trip", "write =="),
        (
            "count(Pump == 'down') >= 2",
            "Pump == 'down'",
            19,
            "Trip",
            "inside count, any, all or sum",
        ),
        (">= 2 or Gauge == 'stuck'", "", 19, "Trip", "gives 'yes' 2"),
        ("repeat: 3", "repeat: 200000", 19, "Trip", "limit of 100,000 parents"),
        ("sd: 0.1", "sd: -0.1", 22, "Mood", "the sd must be"),
        ("Gauge: -1", "Guage: -1", 22, "Mood", "Did you mean 'Gauge'"),
        ("Gauge: -1", "Gauge: 0", 22, "Mood", "weight of 'Gauge' is 0"),
        ("min}", "least}", 22, "Mood", "unknown value 'least'"),
        (
            "X:\n    distribution: normal(10, sd=1)",
            "X: {distribution: normal(10, 1)}",
            4,
            "X",
            "in quotes",
        ),
    ],
)
def test_mistakes(tmp_path, old, new, line, node, cause):
    assert old in SOUND
    (path := tmp_path / "net.yaml").write_text(SOUND.replace(old, new))
    with pytest.raises(bnet.ModelError, match=cause) as caught:
        bnet.load(path)
    assert [(p.file, p.line, p.node) for p in caught.value.problems] == [(str(path), line, node)]


def test_a_number_for_which_a_law_makes_no_sense():
    with pytest.raises(bnet.ModelError, match="line 14: node 'V': with the numbers given"):
        bnet.loads(SOUND).query("V", {"Y": 1}, do={"X": 0})


def test_the_schema_covers_every_key():
    data = yaml.safe_load(SOUND.replace("yes", "'yes'"))
    jsonschema.validate(data, schema())
    data["nodes"]["Mood"]["ranked"]["combine"] = "least"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, schema())


@pytest.mark.parametrize(
    ("name", "needed"), [("cooling", False), ("ab_test", False), ("project", True)]
)
def test_scipy_is_imported_only_where_it_is_needed(name, needed):
    code = f"import bnet, sys; bnet.example({name!r}).marginals(); print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(needed)


def test_evidence_that_makes_a_fault_probable():
    net = network(X="normal(10, 1)", Y="normal(X, 0.5)", Root="=sqrt(X)", Z="normal(Y, X)")
    with pytest.raises(bnet.ModelError, match="'Root': given this evidence, it has no value"):
        net.query("Root", {"Y": -2.5})
    with pytest.raises(bnet.ModelError, match="'Z': with the numbers given, the sd of normal"):
        net.query("Y", {"Z": 3}, do={"X": -1})


@pytest.mark.parametrize(
    "ask",
    [
        lambda net, **known: net.query("Y", **known),
        lambda net, **known: net.sample(5, **known),
        lambda net, **known: net.mpe(**known),
        lambda net, **known: net.likelihood_weighting("Y", **known),
    ],
)
@pytest.mark.parametrize("how", ["evidence", "do"])
def test_no_way_in_reports_a_value_outside_its_range_as_the_end_bin(ask, how):
    ranged = {"distribution": "normal(X, 1)", "range": {"from": -8, "to": 8, "bins": 4}}
    net = network(X="normal(0, 1)", Y=ranged)
    ask(net, **{how: {"X": 2}})
    with pytest.raises(bnet.QueryError, match=r"'Y' is outside its range with probability 0\.5"):
        ask(net, **{how: {"X": 8}})


@pytest.mark.parametrize(
    "cycle",
    [
        "A: {states: [y, n], ranked: {weights: {A: 1}, sd: 0.2}}",
        "A: {states: [y, n], parents: [B], table: [0.5, 0.5]}\n"
        "  B: {states: [y, n], parents: [A], table: [0.5, 0.5]}",
    ],
)
@pytest.mark.parametrize(
    "child",
    [
        "{states: [y, n], parents: [A], overall: {y: 0.5}, table: {y: {y: 0.5}, n: solve}}",
        "{parents: [A], distribution: {y: 'normal(0, 1)', n: 'normal(1, 1)'}}",
    ],
)
def test_a_cycle_is_reported_though_a_child_needs_its_prior(cycle, child):
    with pytest.raises(bnet.ModelError, match="the parents form a cycle") as raised:
        bnet.loads(f"nodes:\n  {cycle}\n  C: {child}")
    assert len(raised.value.problems) == 1


def test_reading_normals_does_not_import_scipy():
    nodes = {"A": {"distribution": "lognormal(0, 1)"}, "B": {"distribution": "normal(log(A), 1)"}}
    code = f"import bnet, sys; bnet.from_dict({{'nodes': {nodes}}}); print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(("mean", "sd"), [(1e9, 1e-3), (0, 1e-9), (1, 1e9)])
def test_bins_suit_any_scale(mean, sd):
    net = network(A=f"normal({mean}, {sd})", B=f"normal(A, {sd})")
    for name in "AB":
        edges = (net.model.nodes[name].bins.bounds[1:-1] - mean) / sd
        assert len(edges) > 10
        assert -6 < edges[0] < -2 < 2 < edges[-1] < 6
