"""On the examples, an offline page answers each ordinary question, and shows no wrong digit."""

import pytest
from test_fixed_cells import ask
from what_ifs import WHAT_IFS, faults

import bnet


@pytest.mark.slow
@pytest.mark.parametrize(("name", "params", "questions"), WHAT_IFS)
def test_each_what_if_has_an_answer_that_holds_the_truth(explore, name, params, questions):
    tab = explore(net := bnet.example(name, params))
    assert [(each, fault) for each in questions for fault in faults(tab, net, each)] == []


def test_a_rough_answer_has_only_the_digits_that_its_error_allows(explore):
    tab = explore(net := bnet.example("project"))
    assert list(faults(tab, net, {"Weeks": 24})) == []
    assert "broken about 21%" in tab.text("#answer")
    assert list(faults(tab, net, {"Foundations": 44})) == []


def test_the_cells_suit_the_counts_and_the_page_s_own_evidence(explore, tmp_path):
    tab = explore(net := bnet.example("ab_test", {"visitors": 1000}))
    counts = {"VisitorA": {"buys": 21, "leaves": 979}, "VisitorB": {"buys": 30, "leaves": 970}}
    for evidence in (counts, {"VisitorA": {"buys": 1}}):
        assert list(faults(tab, net, evidence)) == []

    # No cells could suit every count of so many, but they do suit those that the page opens with.
    net = bnet.example("ab_test", {"visitors": 10**7})
    counts = {"VisitorA": 2_001_000, "VisitorB": 2_004_000}
    evidence = {name: {"buys": n, "leaves": 10**7 - n} for name, n in counts.items()}
    net.explore(evidence, tmp_path / "own.html")
    assert list(faults(tab.open((tmp_path / "own.html").as_uri()), net, evidence)) == []


def test_an_interval_that_ends_within_a_cell(explore):
    tab = explore("project")
    found = ask(tab, "Building", Weeks="25.8..26.6")["summary"]
    assert abs(found["lower"] - 140.363) <= found["margins"][2]
    assert "refused" in ask(tab, "Budget", Weeks="27.176..28.716", Building=">=145.1")
