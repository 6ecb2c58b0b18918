"""The example networks give their textbook answers."""

from fractions import Fraction

import pytest
from conftest import bnlearn

import bnet
from bnet.checks.saved_queries import answer


@pytest.mark.parametrize("name", bnet.examples())
def test_saved_queries_hold(name):
    net = bnet.example(name)
    outcomes = [answer(net, query) for query in net.model.queries]
    assert any(outcome.expected for outcome in outcomes)
    assert [outcome.query.name for outcome in outcomes if outcome.misses] == []


@pytest.mark.parametrize(
    ("name", "target", "evidence", "first"),
    [
        ("weather", "Weather", {"Running": "yes"}, "12/25"),
        ("cab", "Culprit", {"Witness": {"blue": 12, "red": 8}}, "16/43"),
        ("cookies", "Jar", {"Cookie": {"chocolate": 3}}, "8/35"),
        ("thief", "Thief", {"Clothes": "black"}, "297/1169"),
        ("lung_cancer", "Cancer", {"Smoker": "no"}, "13/1132"),
        ("beach", "Rain", {"Cloudy": "yes"}, "1/8"),
        ("cards", ["First", "Second"], {}, "1/17"),
        ("dice", ["Roll_1", "Roll_2"], {}, "1/36"),
        ("parking", ["Space", "Change"], {}, "0.0748"),
    ],
)
def test_exact_answers(name, target, evidence, first):
    assert bnet.example(name).query(target, evidence, exact=True).iloc[0] == Fraction(first)


def test_asia_is_the_bnlearn_network():
    ours, theirs = bnet.example("asia"), bnlearn("asia")
    assert ours.query(ours.variables, exact=True).equals(theirs.query(ours.variables, exact=True))


def test_fewer_copies_than_a_saved_query_needs():
    net = bnet.example("cab", params={"witnesses": 1})
    assert net.variables == ["Culprit", "Witness_1"]
    with pytest.raises(bnet.ModelError, match=r"line \d+: query 'Two witnesses.*1 copy"):
        answer(net, net.model.queries[1])
