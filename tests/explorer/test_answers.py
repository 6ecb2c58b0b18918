"""Both forms of the page, against enumeration, closed forms and the library."""

import math
import random
import shutil

import numpy as np
import pandas as pd
import pytest
from browser import FORMS
from conftest import bnlearn
from oracle import random_known, random_spec

import bnet
from bnet import analysis
from bnet.explorer.evidence_json import evidence_to_json
from bnet.formats.examples import example_path
from bnet.model.evidence.findings import resolve

pytestmark = pytest.mark.parametrize("form", FORMS)


def case(net, params=(), **known):
    return {"findings": evidence_to_json(resolve(net.model, **known)), "params": list(params)}


def assert_reads(text, value):
    """To the digits shown, and as 0% or 100% only if it is."""
    assert (text == "0%", text == "100%") == (value == 0, value == 1)
    digits = text.strip("<>%")
    places = len(digits.partition(".")[2])
    assert float(digits) == pytest.approx(100 * value, abs=0.5001 * 10**-places)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_random_networks_against_enumeration(explore, form, seed):
    rng = random.Random(seed)
    spec = random_spec(rng, most=8, noisy=0.25, worlds=400)
    net = bnet.from_dict(spec.as_dict())
    tab = explore(net, form)
    for _ in range(15):
        known = random_known(rng, spec)
        found, total = tab.ask("beliefs", case=case(net, **known)), spec.probability(**known)
        if not total:
            assert found == {"impossible": "surely"}
            continue
        assert found["log"] == pytest.approx(math.log(total), abs=1e-11)
        for name, belief in zip(spec.states, found["nodes"], strict=True):
            expected = list(map(float, spec.posterior([name], **known)))
            assert belief["values"] == pytest.approx(expected, rel=1e-11, abs=0)

    evidence = {}
    for name in rng.sample(list(spec.states), min(len(spec.states), 4)):
        state = rng.choice(spec.states[name])
        tab.click(f"{name}: {state},")
        if spec.probability(evidence | {name: state}):
            evidence[name] = state
        else:
            assert f"{name} = {state} is impossible" in tab.page.inner_text(
                "#explanation:not(:empty)"
            )
            tab.click("Close")
        assert tab.pressed() == {f"{name}: {state}" for name, state in evidence.items()}
        readings = tab.readings()
        for other, states in spec.states.items():
            for state, value in zip(states, spec.posterior([other], evidence), strict=True):
                assert_reads(readings[f"{other}: {state}"], value)


@pytest.mark.parametrize("name", ["alarm", "hepar2"])
def test_real_networks_against_the_library(explore, form, name):
    net = bnlearn(name)
    tab, rng = explore(net, form), random.Random(0)
    for row in net.sample(4, seed=0).to_dict("records"):
        target, *seen = rng.sample(net.variables, 7)
        evidence = {variable: row[variable] for variable in seen}
        found = tab.ask("beliefs", case=case(net, evidence=evidence))
        for belief, expected in zip(found["nodes"], net.marginals(evidence).values(), strict=True):
            assert belief["values"] == pytest.approx(expected.tolist(), rel=1e-10)
        gains = tab.ask("informative", case=case(net, evidence=evidence), target=target)["gains"]
        bits = analysis.next_test(net, target, evidence).to_dict()
        assert dict(gains) == pytest.approx(bits, abs=1e-10)


def test_nothing_underflows(explore, form):
    """Each half of the witnesses alone would leave the other colour far below any float."""
    net = bnet.example("cab", {"witnesses": 10_000_000})
    tab = explore(net, form, "#counts.Witness=blue*4000002&counts.Witness=red*4000000")
    assert tab.readings()["Culprit: blue"] == "42.9%"
    tab = explore(bnet.example("cab", {"witnesses": 9000}), form, "#counts.Witness=blue*5000")
    assert tab.readings()["Culprit: red"] == "<1.0e-250%"
    assert "impossible" not in tab.text("#display")
    assert "e-1110" in tab.text("#likelihood")  # 0.25 * 0.6^5000

    rare = {"states": ["y", "n"], "parents": ["Cause"]}
    nodes = {"Cause": {"table": {"a": 0.25, "b": 0.75}}}
    for index, likely in enumerate("aaabbb"):
        nodes[f"S{index}"] = rare | {"table": {likely: {"y": 0.5}, "else": {"y": "1e-200"}}}
    tab = explore(
        bnet.from_dict({"nodes": nodes}), form, "#" + "&".join(f"is.S{i}=y" for i in range(6))
    )
    assert tab.readings()["Cause: a"] == "25.0%"


PLATES = """
nodes:
  Kind: {table: {a: 0.3, b: 0.7}}
  Seen: {repeat: 4, states: [x, y, z], parents: [Kind], table: {a: [.6, .3, .1], b: [.2, .3, .5]}}
  Coin: {repeat: 3, states: [h, t], parents: [Kind], table: {a: [0.9, 0.1], b: [0.4, 0.6]}}
  Call: {repeat: 3, states: [h, t], parents: [Coin], table: {h: [0.8, 0.2], t: [0.3, 0.7]}}
  Most: {states: [yes, no], formula: {yes: "count(Coin == 'h') >= 2"}}
  Age:
    range: {edges: [0, 20, 60, 100]}
    parents: [Kind]
    table: {a: [0.5, 0.4, 0.1], b: [0.1, 0.5, 0.4]}
decisions:
  Bet: {parents: [Kind, Most], utility: {go: {a: {yes: 9, no: -2}, b: {yes: 3, no: -7}}, stay: 0.5}}
"""


@pytest.mark.parametrize(
    "known",
    [
        {},
        {"evidence": {"Seen": {"x": 2, "z": 1}, "Age": 35}},
        {"evidence": {"Seen": {"y": 4}, "Call": ["h", "t"], "Age": "10..70"}},
        {"evidence": {"Seen_2": ["x", "y"], "Most": "no"}, "likelihood": {"Seen_4": [1, 2, 5]}},
        {"evidence": {"Seen_1": "z", "Call_3": "t"}, "do": {"Coin": {"h": 3}, "Seen_3": "x"}},
    ],
)
def test_plates_gates_bins_and_decisions(explore, form, known):
    net = bnet.loads(PLATES)
    tab, asked = explore(net, form), case(net, **known)
    found, each = tab.ask("beliefs", case=asked), net.marginals(**known)
    assert found["log"] == pytest.approx(net.log_probability(**known), abs=1e-11)
    *beliefs, _ = found["nodes"]
    for node, belief in zip(net.model.without_decisions().nodes.values(), beliefs, strict=True):
        copies = [each[v] for v in net.variables if v.partition("_")[0] == node.name]
        unobserved = [copy for copy in copies if copy.max() < 1] or copies
        assert belief["values"] == pytest.approx(np.mean(unobserved, axis=0).tolist())
    if known.get("evidence", {}).get("Age") != 35:
        assert beliefs[-1]["summary"] == pytest.approx(dict(analysis.summary(net, "Age", **known)))
    for target in ("Seen_2", "Coin_3"):
        (posterior,) = tab.ask("posteriors", cases=[asked], target=target)
        assert posterior["values"] == pytest.approx(each[target].tolist())

    utilities = analysis.decide(net, "Bet", **known)
    assert found["decisions"][0]["utilities"] == pytest.approx(utilities[["go", "stay"]].tolist())
    gains = dict(tab.ask("informative", case=asked, target="Bet")["gains"])
    worth = analysis.value_of_information(net, "Bet", **known)
    assert "Kind" in gains
    assert gains == pytest.approx(worth[list(gains)].to_dict(), abs=1e-10)


ENDS = """
nodes:
  X: {distribution: "normal(1, 2)", range: {edges: [-1, 0, 1, 2], outside: nearest}}
  Hot: {states: [y, n], formula: {y: X > 2.5}}
  Kind: {table: {a: 0.3, b: 0.7}}
  Fall:
    states: [high, zero, low]
    range: {edges: [5, 0, 0, -5]}
    parents: [Kind]
    table: {a: [0.1, 0.3, 0.6], b: [0.5, 0.4, 0.1]}
"""


@pytest.mark.parametrize(
    "known",
    [
        {"evidence": {"X": (1, 2), "Fall": ">0"}},
        {"evidence": {"X": "1..2", "Fall": pd.Interval(-2, 0, closed="left")}},
        {"do": {"X": "1..2", "Fall": "zero"}},
    ],
)
def test_intervals_keep_their_ends(explore, form, known):
    net = bnet.loads(ENDS)
    found = explore(net, form).ask("beliefs", case=case(net, **known))
    for name, belief in zip(net.variables, found["nodes"], strict=True):
        assert belief["values"] == pytest.approx(net.query(name, **known).tolist(), abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("name", bnet.examples())
def test_every_example_answers_its_own_scenarios(explore, form, name, request):
    net = bnet.example(name)
    if form == "offline" and name in ("designs", "losses", "rent"):  # which need sampling
        with pytest.raises(bnet.TooLarge, match="Serve it instead"):
            explore(net, form)
        return
    for file in {query.data for query in net.model.queries if query.data}:
        shutil.copy(
            example_path(name).with_name(file), request.getfixturevalue("server").path.parent
        )
    tab = explore(net, form)
    for query, scenario in zip(
        net.model.queries, tab.ask("network", params=[])["scenarios"], strict=True
    ):
        target = scenario["target"]
        expected = analysis.compare(net, target, query.name)[query.name].tolist()
        (found,) = tab.ask("posteriors", cases=[scenario["case"]], target=target)
        if name == "oil" and "Test" in query.evidence:  # the page counts what the test has cost
            expected = [utility - 10 for utility in expected]
        within = 0.001 if net.model.quantities else 1e-12
        assert found.get("utilities", found.get("values")) == pytest.approx(expected, abs=within)
        everything = tab.ask("beliefs", case=scenario["case"])
        assert not any("refused" in belief for belief in everything["nodes"])
