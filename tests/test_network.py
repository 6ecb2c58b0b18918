"""The Python interface: labels, every form of evidence, and bad questions."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import bnet

CAB = bnet.example("cab")
WEATHER = bnet.example("weather")


def test_structure():
    assert CAB.variables[:3] == ["Culprit", "Witness_1", "Witness_2"]
    assert CAB.states("Witness") == CAB.states("Witness_7") == ["red", "blue"]
    assert CAB.parents("Witness_20") == ["Culprit"]
    assert CAB.params == {"witnesses": 20, "reliability": Fraction(3, 5)}
    assert CAB.table("Witness_1").loc["blue", "red"] == 0.4
    assert bnet.example("asia").table("dysp").loc[("yes", "no"), "yes"] == 0.8


def test_results_keep_the_declared_order():
    assert WEATHER.query("Weather").index.tolist() == ["sunny", "cloudy", "rainy"]
    joint = WEATHER.query(["Running", "Weather"])
    assert joint.index.names == ["Running", "Weather"]
    assert joint.index[1] == ("yes", "cloudy")
    assert joint["no", "rainy"] == pytest.approx(0.042)


def test_changing_a_result_leaves_the_network_alone():
    for result in (
        WEATHER.query("Weather"),
        WEATHER.marginals()["Weather"],
        WEATHER.table("Weather"),
    ):
        result.iloc[0] = 9
        result.index.name = "changed"
    assert WEATHER.query("Weather")["sunny"] == pytest.approx(0.6)
    assert WEATHER.query("Weather").index.name == "Weather"
    with pytest.raises(AttributeError):
        WEATHER.name = "changed"


def test_marginals_are_a_mapping():
    marginals = WEATHER.marginals()
    assert list(marginals) == ["Weather", "Running"]
    assert "Snow" not in marginals
    assert "sunny" in repr(marginals)


@pytest.mark.parametrize(
    "evidence",
    [
        {"Witness": ["blue", "blue"]},
        {"Witness": np.array(["blue", "blue"])},
        {"Witness": ["blue", None, "blue"]},
        {"Witness": {"blue": 5, "red": 3}},
        {"Witness": pd.Series(["blue", "red", "blue", "blue"]).value_counts().to_dict()},
        {"Witness": ["blue"], "Witness_9": "blue"},
        {" witness_1 ": "BLUE ", "Witness_2": ["blue"], "Witness_3": {"red", "blue"}},
        pd.Series({"Witness_1": "blue", "Witness_2": "blue"}),
    ],
)
def test_forms_of_evidence(evidence):
    assert CAB.query("Culprit", evidence, exact=True)["blue"] == Fraction(3, 7)


def test_loose_names_need_one_candidate():
    net = bnet.from_dict({"nodes": {"A": {"table": {"café": 0.1, "Up": 0.2, "UP": 0.7}}}})
    assert net.probability({"A": "CAFE\u0301"}) == 0.1
    assert net.probability({"A": "Up"}) == 0.2
    with pytest.raises(bnet.QueryError, match="'Up', 'UP'"):
        net.probability({"A": "up"})


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"target": "Culprt"}, "Did you mean 'Culprit'"),
        ({"target": "Witness"}, "name one copy"),
        ({"target": []}, "at least one"),
        ({"target": ["Culprit", "culprit"]}, "twice"),
        ({"evidence": {"Witness_1": "blu"}}, "Did you mean 'blue'.*'red', 'blue'"),
        ({"evidence": {"Witness_1": 0}}, "unknown state '0'"),
        ({"evidence": {"Witness_1": []}}, "no state"),
        ({"evidence": {"Witness_1": None}}, "no state"),
        ({"evidence": {"Witness_1": float("nan")}}, "unknown state"),
        ({"evidence": {"Witness_21": "red"}}, "has 20 copies"),
        ({"evidence": {"Witness": "red"}}, "one observation per copy"),
        ({"evidence": {"Witness": {"red", "blue"}}}, "one observation per copy"),
        ({"evidence": {"Witness": pd.Series({"blue": 2})}}, "Series"),
        ({"evidence": {"Witness": {"red": 10**12}}}, "too few"),
        ({"evidence": {"Witness": {"red": -1}}}, "whole number"),
        ({"evidence": {"Witness": {"red": 1.5}}}, "whole number"),
        ({"evidence": {"Witness": ["red"], "Witness_1": "red"}}, "twice"),
        ({"evidence": {"Culprit": {"red": 0.5}}}, "likelihood"),
        ({"evidence": ["Culprit"]}, "must map"),
        ({"likelihood": {"Culprit": {"red": 1}}}, "each of its states"),
        ({"likelihood": {"Culprit": [0, 0]}}, "0 for every state"),
        ({"likelihood": {"Culprit": [-1, 2]}}, "negative"),
        ({"likelihood": {"Culprit": [float("nan"), 2]}}, "finite"),
        ({"do": {"Culprit": ["red", "blue"]}}, "one state"),
    ],
)
def test_bad_questions(question, message):
    with pytest.raises(bnet.QueryError, match=message):
        CAB.query(**{"target": "Culprit", **question})


def test_independence():
    asia = bnet.example("asia")
    assert asia.independent("tub", "lung")
    assert not asia.independent("tub", "lung", given=["xray"])
    assert asia.independent(["asia", "tub"], "xray", given="either")
    assert asia.independent("tub", "either", given=["tub"])
    assert not asia.independent("tub", "tub")


def test_marginals_as_a_dict():
    net = bnet.example("cab", {"witnesses": 2})
    found = net.marginals({"Witness_1": "blue"}, exact=True).to_dict()
    assert found == {
        "Culprit": {"red": Fraction(2, 3), "blue": Fraction(1, 3)},
        "Witness_1": {"red": 0, "blue": 1},
        "Witness_2": {"red": Fraction(8, 15), "blue": Fraction(7, 15)},
    }
    floats = net.marginals({"Witness_1": "blue"}).to_dict()["Culprit"]
    assert floats == pytest.approx({"red": 2 / 3, "blue": 1 / 3})
    assert type(floats["red"]) is float
