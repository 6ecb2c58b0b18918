"""Decisions and chains on the page, against the library."""

import random

import numpy as np
import pytest
from browser import FORMS
from chains import Chain
from diagrams import random_diagram, random_situation

import bnet
from bnet import analysis
from bnet.explorer.evidence_json import evidence_to_json
from bnet.model.evidence.findings import resolve

both = pytest.mark.parametrize("form", FORMS)


def case(net, **known):
    return {"findings": evidence_to_json(resolve(net.model, **known)), "params": []}


@pytest.mark.parametrize("seed", range(12))
def test_offline_policies_are_the_library_s(explore, seed):
    rng = random.Random(seed)
    diagram = random_diagram(rng, most=9)
    net = bnet.from_dict(diagram.as_dict())
    tab = explore(net, "offline")
    for known in [{"evidence": {}}, *(random_situation(rng, diagram) for _ in range(4))]:
        found = tab.ask("beliefs", case=(asked := case(net, **known)))
        if not net.probability(**known):
            assert found == {"impossible": "surely"}
            continue
        solved = analysis.solve(net, **known)
        assert [each["rule"] for each in found["solution"]["policies"]] == [*solved.rules.values()]
        assert found["solution"]["payoffs"] == pytest.approx(solved.payoffs.tolist(), abs=1e-10)
        for name, belief in zip(net.model.nodes, found["nodes"], strict=True):
            assert belief["values"] == pytest.approx(net.query(name, **known).tolist(), abs=1e-10)
        for name, options in zip(net.decisions, found["decisions"], strict=True):
            if name not in known["evidence"]:
                expected = analysis.decide(net, name, **known)[net.states(name)].tolist()
                # The page adds the payoffs that are the same for every option.
                added = np.subtract(options["utilities"], expected)
                assert added == pytest.approx(added[0], abs=1e-10)
                if name == next(each for each in net.decisions if each not in known["evidence"]):
                    chosen = known | {"evidence": known["evidence"] | {name: net.states(name)[0]}}
                    total = analysis.solve(net, **chosen).expected_utility
                    whole = expected[0] if net.model.independent_decisions else total
                    assert options["utilities"][0] == pytest.approx(whole, abs=1e-10)
                gains = dict(tab.ask("informative", case=asked, target=name)["gains"])
                worth = analysis.value_of_information(net, name, **known).to_dict()
                assert gains == pytest.approx(worth, abs=1e-9)


@both
def test_a_choice_is_made_by_a_click(explore, form):
    tab = explore(bnet.example("oil"), form)
    assert "Drill unless Seismic is diffuse" in tab.text("#display")
    assert "Expected utility 22.5" in tab.text("#decisions")
    assert tab.page.get_by_role("img", name="Drill payoff: expected 32.5").count() == 1
    tab.click("Test: no,")
    assert (tab.readings()["Seismic: none"], tab.pressed()) == ("100%", {"Test: no"})
    assert "Expected utility 20" in tab.text("#decisions")

    tab.click("Test: no,").click("Seismic: diffuse,")
    assert "cannot be known yet. It depends on the decision Test" in tab.text("#failure")
    assert tab.readings()["Oil: dry"] == "50.0%"
    tab.click("Choose Test = yes")
    assert (tab.readings()["Oil: dry"], tab.readings()["Drill: no"]) == ("73.2%", "100%")
    assert tab.text("#likelihood").endswith("41.0%")
    assert not tab.complaints


@pytest.mark.parametrize("view", ["graph", "list"])
@both
def test_evidence_is_entered_by_step(explore, form, view):
    tab = explore(bnet.example("umbrella"), form)
    if view == "list":
        tab.click("List")
    tab.click("Umbrella_1: yes,").click("Umbrella_2: yes,")
    assert [tab.readings()[f"Rain_{day}: yes"] for day in (2, 3)] == ["88.3%", "65.3%"]
    assert tab.pressed() == {"Umbrella_1: yes", "Umbrella_2: yes"}

    tab.click("Details of Umbrella")
    field = tab.page.get_by_label("Observations in order")
    assert field.input_value() == "yes, yes"
    field.fill("maybe")
    assert "At step 1" in tab.click("Observe these steps").text("#details")
    field.fill("No, , yes")
    assert tab.click("Observe these steps").pressed() == {"Umbrella_1: no", "Umbrella_3: yes"}
    assert not tab.complaints


def test_counts_in_a_link_are_left_out(explore):
    tab = explore(bnet.example("umbrella"), "offline", "#counts.Umbrella=yes*2")
    assert "steps in time" in tab.text("#findings")
    assert tab.readings()["Rain_1: yes"] == "50.0%"


@both
def test_long_chains_keep_their_steps_apart(explore, form):
    net = bnet.from_dict(Chain(np.random.default_rng(0), 300).as_dict())
    known = {"evidence": {"Seen": [0, None, 2, 1], "B_290": 1}, "do": {"A_7": 2}}
    found = explore(net, form).ask("beliefs", case=case(net, **known))
    for name, belief in zip(("Seen", "A", "B"), found["nodes"], strict=False):
        expected = analysis.track(net, name, **known).to_numpy()
        assert np.array(belief["steps"]) == pytest.approx(expected, abs=1e-10)
