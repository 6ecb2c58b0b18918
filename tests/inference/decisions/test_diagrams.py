"""Decisions in sequence, against enumeration and the textbook's oil wildcatter."""

import math
import pickle
import random
from fractions import Fraction

import pandas as pd
import pytest
from diagrams import obey, random_diagram, random_situation

import bnet
from bnet import analysis

OIL = bnet.example("oil")


def drawn(seed):
    rng = random.Random(seed)
    while True:
        diagram = random_diagram(rng)
        known = random_situation(rng, diagram)
        if (best := diagram.best(known)) is not None:
            return diagram, bnet.from_dict(diagram.as_dict()), known, best


def near(value):
    return pytest.approx(float(value), abs=1e-11)


@pytest.mark.parametrize("seed", range(80))
def test_policies_against_enumeration(seed):
    diagram, net, known, best = drawn(seed)
    found, exact = analysis.solve(net, **known), analysis.solve(net, **known, exact=True)
    assert (found.expected_utility, exact.expected_utility) == (near(best), best)
    assert found.rules == exact.rules

    worlds = diagram.following(found.policies, known)
    assert sum(p * diagram.utility(world) for world, p in worlds) == best
    for name, value in exact.payoffs.items():
        assert value == sum(p * diagram.utility(world, [name]) for world, p in worlds)
    for decision, policy in found.policies.items():
        names = [name for name in policy.index.names if name]
        assert len(policy) == len({tuple(map(world.get, names)) for world, _ in worlds})
        for name in names:  # none of them can be done without
            rest = [(*(w[n] for n in names if n != name), w[decision]) for w, _ in worlds]
            assert len(set(rest)) > len({case[:-1] for case in rest})
        assert all(obey(found.rules[decision], decision, w) == w[decision] for w, _ in worlds)
    for name, states in diagram.states.items():
        expected = [sum(p for world, p in worlds if world[name] == state) for state in states]
        assert net.query(name, **known, exact=True).tolist() == expected


@pytest.mark.parametrize("seed", range(100, 106))
def test_on_the_paths_of_large_networks(forced, seed):
    _, net, known, best = drawn(seed)
    assert analysis.solve(forced(net), **known).expected_utility == near(best)


@pytest.mark.parametrize("seed", range(200, 250))
def test_options_and_information_against_enumeration(seed):
    diagram, net, known, best = drawn(seed)
    left = [name for name in diagram.knows if name not in known["evidence"]]
    for place, decision in enumerate(left):
        found = analysis.decide(net, decision, **known, exact=True)
        totals = {
            option: diagram.best(known | {"evidence": known["evidence"] | {decision: option}})
            for option in diagram.states[decision]
        }
        assert len({totals[option] - value for option, value in found.items()}) == 1

        worth = analysis.value_of_information(net, decision, **known)
        late = diagram.below(left[place:], known["do"]) | {*known["evidence"], *known["do"]}
        assert set(worth.index) == diagram.tables.keys() - late
        for name, value in worth.items():
            knows = diagram.knows | {decision: [*diagram.knows[decision], name]}
            gain = diagram.best(known, knows) - best
            assert value == near(gain) or net.model.independent_decisions


def test_the_oil_wildcatter():
    found = analysis.solve(OIL)
    assert str(found) == "Test: yes\nDrill unless Seismic is diffuse\nExpected utility: 22.5"
    assert found.policies["Test"].to_dict() == {"always": "yes"}
    assert found.policies["Drill"].to_dict() == {"closed": "yes", "open": "yes", "diffuse": "no"}
    assert found.payoffs.to_dict() == {"Test": near(-10), "Drill": near(32.5)}
    assert analysis.solve(OIL, {"Test": "no"}).expected_utility == near(20)
    assert analysis.decide(OIL, "Test").to_dict() == {"yes": near(22.5), "no": near(20)}
    assert analysis.decide(OIL, "Drill", {"Test": "yes", "Seismic": "closed"})["yes"] == near(87.5)
    for decision in OIL.decisions:
        assert analysis.value_of_information(OIL, decision)["Oil"] == near(55 - 22.5)
    swept = analysis.sweep(OIL, "Test", "test_cost", [0, 15])
    assert swept.to_numpy().tolist() == [[near(32.5), near(20)], [near(17.5), near(20)]]
    assert analysis.sweep(OIL, "Seismic", "test_cost", [0, 15])["none"].tolist() == [0, 1]
    assert str(analysis.solve(pickle.loads(pickle.dumps(OIL)))) == str(found)


def test_an_option_counts_what_an_earlier_decision_would_spend_on_it():
    net = bnet.loads("""
        nodes: {Sky: {table: {blue: 1}}}
        decisions:
          Buy: {utility: {yes: -600, no: 0}}
          Dig: {parents: [Buy], utility: {yes: {yes: 500, no: -200}, no: 0}}
    """)
    assert analysis.decide(net, "Dig").to_dict() == {"no": 0, "yes": near(-100)}


def test_plain_payoff_tables_stay_apart():
    net = bnet.loads("""
        nodes: {Rain: {table: {yes: 0.25, no: 0.75}}}
        decisions:
          Coat: {parents: [Rain], utility: {take: -1, leave: {yes: -8, no: 0}}}
          Picnic: {parents: [Rain], utility: {go: {yes: -100, no: 100}, stay: 0}}
    """)
    assert net.variables == list(net.marginals()) == list(net.sample(1)) == ["Rain"]
    assert analysis.decide(net, "Coat").to_dict() == {"take": -1, "leave": -2}
    assert analysis.value_of_information(net, "Coat")["Rain"] == near(0.75)
    assert analysis.solve(net).expected_utility == near(49)
    diagram = bnet.from_dict(net.to_dict() | {"utilities": {"Fee": {"utility": -1}}})
    assert analysis.value_of_information(diagram, "Coat")["Rain"] == near(0.75 + 25)
    frame = pd.DataFrame({"Rain": ["yes"], "Coat": ["a red one"]})
    assert net.log_probabilities(frame).tolist() == [near(math.log(0.25))]


def test_every_question_follows_the_policies():
    assert OIL.marginals()["Drill"]["yes"] == near(0.59)
    assert OIL.query(["Oil", "Drill"])["soaking", "no"] == near(0.02)
    assert OIL.mpe().states == {"Oil": "dry", "Seismic": "diffuse", "Test": "yes", "Drill": "no"}
    cases = OIL.sample(300, seed=0)
    assert ((cases["Drill"] == "no") == (cases["Seismic"] == "diffuse")).all()
    estimate = OIL.likelihood_weighting("Drill", samples=20_000)
    assert estimate["probability"]["yes"] == pytest.approx(0.59, abs=0.02)
    assert OIL.probability({"Test": "yes", "Seismic": "open"}) == near(0.35)
    assert analysis.next_test(OIL, "Oil").index.tolist() == ["Seismic"]
    assert not OIL.independent("Drill", "Oil")
    assert OIL.independent("Drill", "Oil", ["Seismic", "Test"])

    # Once the oil is known, the test is no longer made.
    assert analysis.trace(OIL, "Seismic", {"Oil": "wet"})["none"].tolist() == [0, 1]
    steps = analysis.trace(OIL, "Oil", {"Test": "yes", "Seismic": "closed"})
    assert steps["soaking"].tolist() == [near(0.2), near(5 / 12)]
    moved = analysis.impact(OIL, "Drill", {"Oil": "dry"}, state="yes")
    assert (moved["without"].item(), moved.attrs["posterior"]) == (near(0.59), 0)


@pytest.mark.parametrize("target", ["Wet", "Take"])
def test_a_numbers_density_is_the_same_whether_or_not_the_target_waits_for_a_decision(target):
    net = bnet.loads(
        """
        nodes:
          X: {range: {from: 0, to: 100, bins: 4}}
          Wet: {states: [yes, no], parents: [X], table: {0..25: [0.1, 0.9], else: [0.8, 0.2]}}
        decisions:
          Take: {parents: [Wet], utility: {yes: {yes: 1, no: 0}, no: {yes: 0, no: 1}}}
        """
    )
    found = analysis.impact(net, target, {"X": 10}).loc["X"]
    assert (found["beforehand"], found["given_others"]) == (near(1 / 100), near(1 / 100))


@pytest.mark.parametrize("exact", [False, True])
def test_bayes_rule_needs_the_same_policies_before_and_after(exact):
    for target in ("Test", "Seismic", "Drill"):
        with pytest.raises(bnet.QueryError, match="the evidence changes the best policies"):
            analysis.bayes_table(OIL, target, {"Oil": "dry"}, exact=exact)
    # The policy already allows for the test's result: drill in the 59% that are closed or open.
    table = analysis.bayes_table(OIL, "Drill", {"Test": "yes", "Seismic": "closed"}, exact=exact)
    assert table["likelihood"].astype(float).tolist() == [near(24 / 59), 0]


def test_each_row_has_its_own_policies():
    frame = pd.DataFrame({"Oil": ["dry", "wet", None, None], "Test": [None, None, None, "no"]})
    assert OIL.predict(frame, "Drill")["yes"].tolist() == [0, 1, near(0.59), 1]
    tested = pd.DataFrame({"Test": ["yes", "no"], "Seismic": ["closed", "none"]})
    assert OIL.predict(tested, "Oil")["soaking"].tolist() == [near(5 / 12), near(0.2)]
    assert OIL.log_probabilities(tested).tolist() == [near(math.log(0.24)), near(0)]
    with pytest.raises(bnet.QueryError, match="decision 'Test'"):
        OIL.predict(tested[["Seismic"]], "Oil")


@pytest.mark.parametrize(
    "ask",
    [
        lambda known: OIL.query("Oil", **known),
        lambda known: OIL.probability(**known),
        lambda known: OIL.sample(1, **known),
        lambda known: OIL.draw(**known),
        lambda known: analysis.solve(OIL, **known),
        lambda known: analysis.decide(OIL, "Drill", **known),
        lambda known: analysis.impact(OIL, "Oil", **known),
    ],
)
@pytest.mark.parametrize(
    "known", [{"evidence": {"Seismic": "open"}}, {"likelihood": {"Seismic": [1, 2, 3, 4]}}]
)
def test_a_finding_cannot_come_before_its_choice(ask, known):
    with pytest.raises(bnet.QueryError, match="'Seismic' depends on the decision 'Test'"):
        ask(known)


@pytest.mark.parametrize(
    ("ask", "error", "cause"),
    [
        (lambda: OIL.query("Oil", {"Test": ["yes", "no"]}), bnet.QueryError, "name one option"),
        (lambda: OIL.table("Drill"), bnet.QueryError, "solve gives its policy"),
        (lambda: analysis.decide(OIL, "Test", {"Test": "no"}), bnet.QueryError, "leave it out"),
        (lambda: analysis.solve(bnet.example("cab")), bnet.QueryError, "no 'decisions'"),
        (
            lambda: analysis.value_of_information(OIL, "Test", candidates="Seismic"),
            bnet.QueryError,
            "'Seismic' cannot be observed before 'Test'",
        ),
        (
            lambda: analysis.solve(OIL, {"Test": "no", "Seismic": "open"}),
            bnet.ImpossibleEvidence,
            "Seismic=open cannot happen under Test=no",
        ),
    ],
)
def test_refusals(ask, error, cause):
    with pytest.raises(error, match=cause):
        ask()


def repairs(stages, known):
    """A machine that may be repaired at each stage, when either its state or a sign is known."""
    nodes, decisions = {"S0": {"table": {"up": 1, "down": 0}}}, {}
    wear = {"fix": [1, 0], "run": {"up": [0.7, 0.3], "down": [0, 1]}}
    for i in range(stages):
        nodes[f"S{i + 1}"] = {
            "states": ["up", "down"],
            "parents": [f"D{i}", f"S{i}"],
            "table": wear,
        }
        sign = {"up": [0.8, 0.2], "down": [0.3, 0.7]}
        nodes[f"O{i}"] = {"states": ["calm", "loud"], "parents": [f"S{i}"], "table": sign}
        utility = {"fix": -3, "run": {"up": 2, "down": -1}}
        decisions[f"D{i}"] = {"knows": [f"{known}{i}"], "parents": [f"S{i}"], "utility": utility}
    return bnet.from_dict({"nodes": nodes, "decisions": decisions})


def test_sixty_stages_against_dynamic_programming():
    up = down = Fraction(0)
    for _ in range(60):
        up, down = max(up - 3, 2 + (7 * up + 3 * down) / 10), max(up - 3, down - 1)
    found = analysis.solve(repairs(60, "S"))
    assert found.expected_utility == pytest.approx(float(up), rel=1e-12)
    assert found.rules["D30"] == "D30: fix if S30 is down; otherwise run"


def test_a_policy_that_must_remember_too_much_is_refused():
    with pytest.raises(bnet.TooLarge, match=r"the policy of 'D39' would have .* remembers"):
        analysis.solve(repairs(40, "O"))


@pytest.mark.parametrize(
    ("gain", "rule"),
    [
        ("A == 'yes'", "Go only if A is yes"),
        ("A == 'yes' or B == 'x'", "Go unless A is no and B is y or z"),
        ("B != 'z'", "Go unless B is z"),
        (
            "B == 'x' or (B == 'y') == (A == 'no')",
            "Go unless A is yes and B is y, or A is no and B is z",
        ),
    ],
)
def test_policies_in_words(gain, rule):
    nodes = {"A": {"table": {"yes": 0.5, "no": 0.5}}, "B": {"table": dict.fromkeys("xyz", "1/3")}}
    go = {"knows": ["A", "B"], "utility": {"yes": gain, "no": 0.5}}
    assert (
        analysis.solve(bnet.from_dict({"nodes": nodes, "decisions": {"Go": go}})).rules["Go"]
        == rule
    )


def test_decide_says_what_a_decision_is_yet_to_know(cli):
    assert "will know 'Seismic'" in cli("decide", "oil", "Drill", "-e", "Test=yes").err
    assert not cli("decide", "oil", "Drill", "-e", "Test=yes", "-e", "Seismic=open").err


def test_a_policy_too_long_for_words_is_printed_as_a_table(cli):
    bits = [f"B{i}" for i in range(5)]
    odd = f"count({', '.join(f'{b} == 1' for b in bits)})"
    net = bnet.from_dict(
        {
            "nodes": {bit: {"table": {"0": 0.5, "1": 0.5}} for bit in bits},
            "decisions": {"Bet": {"knows": bits, "utility": {"odd": f"-(-1)^{odd}", "even": 0}}},
        }
    )
    net.save("m.yaml")
    lines = cli("solve", "m.yaml").out.splitlines()
    assert lines[0] == "Bet goes by B0, B1, B2, B3 and B4: see its table"
    assert [line.split()[-1] == "odd" for line in lines[4:]] == [
        i.bit_count() % 2 for i in range(32)
    ]


def test_counts_as_evidence():
    text = bnet.example("cab").dumps().partition("queries:")[0]
    text += (
        "decisions: {Charge: {parents: [Culprit], utility: {blue: {blue: 1, else: 0}, no: 0.5}}}"
    )
    net = bnet.loads(text.replace("repeat: witnesses", "repeat: 3000000"))
    known = {"Witness": {"blue": 1_000_001, "red": 1_000_000}}
    expected = bnet.example("cab").query("Culprit", {"Witness": ["blue"]})["blue"]
    assert analysis.decide(net, "Charge", known)["blue"] == pytest.approx(expected, rel=1e-6)


def test_decisions_need_no_chance_node():
    net = bnet.loads("""
decisions:
  Day: {options: [mon, tue]}
  Room: {options: [small, large], knows: [Day]}
utilities:
  Seats: {parents: [Day, Room], utility: {mon: {small: 1, large: 3}, tue: {small: 4, large: 2}}}
""")
    assert analysis.solve(net).rules == {"Day": "Day: tue", "Room": "Room: small"}
    assert analysis.decide(bnet.loads(net.dumps()), "Day").to_dict() == {"tue": 4, "mon": 3}
    assert analysis.value_of_information(net, "Day").empty


def test_a_scenario_that_has_made_a_decision_has_no_utilities_for_it():
    found = analysis.compare(OIL, "Test").loc["yes"].tolist()
    assert found == pytest.approx([22.5, 17.5, math.nan, math.nan], nan_ok=True)
