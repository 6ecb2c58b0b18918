"""Questions that other toolkits answer wrongly, or not at all."""

import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pandas as pd
import pytest
from conftest import bnlearn, chain, grid

import bnet


def cab(witnesses, **params):
    return bnet.example("cab", params={"witnesses": witnesses, **params})


def test_evidence_at_the_edge_of_the_float_range():
    posterior = cab(1040).query("Culprit", {"Witness": {"blue": 521, "red": 519}})
    assert posterior["blue"] == pytest.approx(3 / 7, rel=1e-11)


@pytest.mark.parametrize("shuffled", [False, True])
def test_evidence_that_leaves_the_float_range_and_returns(shuffled):
    said = ["blue"] * 2000 + ["red"] * 2000
    if shuffled:
        random.Random(0).shuffle(said)
    net, evidence = cab(4001), {"Witness": said}
    assert net.query("Culprit", evidence)["blue"] == pytest.approx(1 / 4, rel=1e-10)
    assert net.marginals(evidence)["Witness_4001"]["blue"] == pytest.approx(0.45, rel=1e-10)
    assert net.log_probability(evidence) == pytest.approx(2000 * math.log(0.24))
    assert net.query("Culprit", evidence, exact=True)["blue"] == Fraction(1, 4)


def test_a_tiny_posterior_keeps_its_digits():
    posterior = cab(470, reliability="80%").query("Culprit", {"Witness": {"blue": 470}})
    assert posterior["red"] == pytest.approx(3 / 4**470, rel=1e-9, abs=0)


def test_a_state_that_underflowed_can_be_the_only_one_left():
    posterior = cab(3000).query(
        "Culprit", {"Witness": {"blue": 3000}}, likelihood={"Culprit": [1, 0]}
    )
    assert posterior.tolist() == [1, 0]


def test_likelihoods_of_any_scale():
    net = cab(3)
    tiny = {f"Witness_{i}": [1e-200, 2e-200] for i in (1, 2, 3)}
    plain = {f"Witness_{i}": [1, 2] for i in (1, 2, 3)}
    assert net.query("Culprit", likelihood=tiny).equals(net.query("Culprit", likelihood=plain))
    expected = math.log(0.75 * 1.4**3 + 0.25 * 1.6**3) - 600 * math.log(10)
    assert net.log_probability(likelihood=tiny) == pytest.approx(expected)


def test_impossible_evidence_away_from_the_target():
    with pytest.raises(bnet.ImpossibleEvidence, match="lung=yes and either=no") as caught:
        bnet.example("asia").query("smoke", {"xray": "no", "lung": "yes", "either": "no"})
    assert caught.value.findings == {"lung": "yes", "either": "no"}
    assert pickle.loads(pickle.dumps(caught.value)).findings == caught.value.findings


def test_a_conflict_is_found_among_thousands_of_findings():
    evidence = {f"N{i}": "a" if i != 1234 else "b" for i in range(2000)}
    with pytest.raises(bnet.ImpossibleEvidence) as caught:
        chain(2000, stay=1).query("N0", evidence)
    assert len(caught.value.findings) == 2
    assert caught.value.findings["N1234"] == "b"


def test_numbers_and_truth_values_are_names():
    net = bnet.loads("""
        nodes:
          Count: {table: {2: 0.1, 1: 0.9}}
          Flag: {table: {TRUE: 0.2, FALSE: 0.8}}
          Answer: {table: {no: 0.3, yes: 0.7}}
          Level: {table: {0.50: 0.4, 010: 0.6}}
    """)
    for name, value, expected in [
        ("Count", 1, 0.9),
        ("Count", 1.0, 0.9),
        ("Flag", True, 0.2),
        ("Flag", False, 0.8),
        ("Answer", True, 0.7),
        ("Level", 0.5, 0.4),
    ]:
        assert net.probability({name: value}) == expected
    for name, value in [("Count", 0), ("Count", True), ("Flag", 0), ("Answer", 1)]:
        with pytest.raises(bnet.QueryError):
            net.probability({name: value})


def test_interventions_cut_the_edges():
    net = bnet.loads("""
        nodes:
          A: {table: {y: 0.3, n: 0.7}}
          B: {states: [y, n], parents: [A], table: {y: {y: 0.9}, n: {y: 0.2}}}
          C:
            states: [y, n]
            parents: [A, B]
            table: {y: {y: {y: 0.99}, n: {y: 0.6}}, n: {y: {y: 0.5}, n: {y: 0.05}}}
    """)
    assert net.query("C", do={"A": "y", "B": "n"}, exact=True)["y"] == Fraction(3, 5)
    assert net.query("A", do={"B": "y"}, exact=True)["y"] == Fraction(3, 10)
    assert net.query("A", {"C": "y"}, do={"B": "y"}, exact=True)["y"] == Fraction(297, 297 + 350)
    with pytest.raises(bnet.ImpossibleEvidence, match=r"do\(B=y\)"):
        net.query("A", {"B": "n"}, do={"B": "y"})


def test_seventy_parents_of_one_state():
    nodes = {f"P{i}": {"table": {"only": 1}} for i in range(70)}
    table = {"y": 0.3, "n": 0.7}
    for _ in range(70):
        table = {"only": table}
    net = bnet.from_dict({"nodes": {**nodes, "C": {"parents": list(nodes), "table": table}}})
    assert net.query("C", {"P3": "only"}).tolist() == [0.3, 0.7]
    assert net.query(net.variables).tolist() == [0.3, 0.7]
    assert net.marginals()["P69"].tolist() == [1]
    assert net.table("C").shape == (1, 2)


def test_lone_unconnected_and_observed_targets():
    assert bnet.loads("nodes: {A: {table: {x: 1/4, y: 3/4}}}").query("A").tolist() == [0.25, 0.75]
    parking = bnet.example("parking")
    assert parking.query("Space", {"Change": "no"})["yes"] == pytest.approx(0.22)
    assert parking.query("Space", {"Space": "no"}).tolist() == [0, 1]


def test_a_long_chain_needs_no_recursion():
    net = chain(5000, stay="0.9999")
    stays = (1 + 0.9998**4999) / 2
    assert net.query("N4999", {"N0": "a"})["a"] == pytest.approx(stays)
    back = 0.3 * stays / (0.3 * stays + 0.7 * (1 - stays))
    assert net.marginals({"N4999": "a"})["N0"]["a"] == pytest.approx(back)
    assert net.independent("N0", "N4999", given=["N2500"])
    assert not net.independent("N0", "N4999")
    assert pickle.loads(pickle.dumps(net)).variables == net.variables


def test_a_hopeless_query_is_refused_and_an_easy_one_answered():
    net = grid(50)
    with pytest.raises(bnet.TooLarge, match="multiplications"):
        net.query("49,49")
    assert net.query("0,1")["a"] == pytest.approx(0.4 * 0.8 + 0.6 * 0.3)


def test_reference_values():
    alarm, findings = bnlearn("alarm"), {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH", "SAO2": "LOW"}
    assert alarm.query("HYPOVOLEMIA", findings)["TRUE"] == pytest.approx(0.8386627, abs=5e-8)
    assert alarm.probability(findings) == pytest.approx(0.0469536, abs=5e-8)
    signs = dict.fromkeys(["alcoholism", "jaundice", "ascites", "spiders", "fatigue"], "present")
    posterior = bnlearn("hepar2").query("Cirrhosis", signs)
    assert posterior["decompensate"] == pytest.approx(0.2808569, abs=5e-8)


def test_threads_share_a_network():
    net, alone = (pickle.loads(pickle.dumps(bnlearn("alarm"))) for _ in range(2))
    questions = [(a, {b: net.states(b)[0]}) for a in net.variables for b in net.variables[:12]]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda question: net.query(*question).tolist(), questions))
    assert answers == [alone.query(*question).tolist() for question in questions]


def test_a_true_zero_is_told_from_an_underflow(forced):
    net = bnet.loads("""
        nodes:
          A: {table: {likely: 0.5, remote: 0.5, never: 0}}
          B:
            repeat: 4
            states: [y, n]
            parents: [A]
            table: {remote: {y: 1e-100}, else: {y: 1e-50}}
    """)
    for copies in (2, 4):  # with four, P(remote, evidence) is 1e-400
        seen = {f"B_{copy + 1}": "y" for copy in range(copies)}
        expected = pytest.approx([1, 1e-50**copies, 0], rel=1e-9, abs=0)
        assert forced(net).query("A", seen).tolist() == expected
        assert forced(net).predict(pd.DataFrame([seen]), "A").iloc[0].tolist() == expected
