"""Simulating forward: which findings it takes, what it draws, and what its draws would miss."""

import math
import threading

import numpy as np
import pytest
from laws import chance, network
from scipy import stats

import bnet
from bnet import TooLarge, analysis
from bnet.inference import Budget
from bnet.inference.sampling.forward import Forward, can_simulate
from bnet.model.evidence.findings import resolve
from bnet.support import progress

NODES = {
    "Wet": chance(0.3),
    "Rate": {"distribution": "gamma(2, 1)", "range": {"edges": [0, 1, "inf"]}},
    "Count": "poisson(Rate)",
    "Level": {"range": {"edges": [0, 1, 3]}, "table": [0.25, 0.75]},
    "Late": "?if(Wet == 'yes', 0.5, 0.1) * exp(-Rate)",
    "Twice": "=2 * Rate",
    "Total": "=Twice + Count + Level",
}


@pytest.mark.parametrize(
    ("evidence", "do", "probability"),
    [
        ({}, {}, 1),
        ({"Wet": "yes"}, {}, 0.3),
        ({"Level": "1..3"}, {}, 0.75),
        ({"Rate": 2, "Count": 1}, {}, stats.gamma(2).pdf(2) * stats.poisson(2).pmf(1)),
        ({"Late": "yes", "Wet": "no"}, {"Rate": 1}, 0.7 * 0.1 / math.e),
    ],
)
def test_findings_whose_parents_are_known_need_no_weight(evidence, do, probability):
    net = network(**NODES).with_method("sampling")
    assert can_simulate(resolve(net.model, evidence, do=do))
    assert net.probability(evidence, do=do) == pytest.approx(probability)


@pytest.mark.parametrize(
    "known",
    [
        {"evidence": {"Count": 1}},
        {"evidence": {"Rate": "0..1"}},
        {"evidence": {"Rate": ">2"}},
        {"evidence": {"Count": 1}, "do": {"Rate": "0..1"}},
        {"evidence": {"Rate": 1, "Twice": 2}},
        {"evidence": {"Wet": "yes"}, "do": {"Wet": "no"}},
        {"likelihood": {"Wet": [2, 1]}},
    ],
)
def test_other_findings_need_one(known):
    assert not can_simulate(resolve(network(**NODES).model, **known))


def test_a_finding_that_cannot_be_is_impossible():
    net = network(Wet=chance(0), X="gamma(2, 1)").with_method("sampling")
    with pytest.raises(bnet.ImpossibleEvidence):
        net.query("X", {"Wet": "yes"})


@pytest.mark.parametrize("size", [700, 2**14 + 5])  # with plain numbers, and with Sobol points
def test_draws_depend_not_on_what_else_is_asked(size):
    evidence, total = resolve(network(**NODES).model), len(NODES) - 1
    alone = Forward(evidence, Budget()).draw([total], size)
    among = Forward(evidence, Budget()).draw(range(len(NODES)), size)
    assert list(alone.drawn) == [total]
    assert np.array_equal(alone.drawn[total].numbers, among.drawn[total].numbers)
    mean, error = alone.mean(alone.drawn[total].numbers)
    assert 0 < abs(mean - (4 + 2 + 0.25 * 0.5 + 0.75 * 2)) < error


def test_sobol_points_beat_plain_ones():
    evidence = resolve(network(A="gamma(2, 1)", B="gamma(3, 1)", Sum="=A + B").model)
    runs = Forward(evidence, Budget()).draw([2], 2**14)
    share, error = runs.mean(runs.drawn[2].numbers < stats.gamma(5).median())
    assert abs(share - 0.5) < error < 0.3 * 3 * math.sqrt(0.25 / runs.weights.size)


def test_the_terms_of_a_compound_count_as_work():
    def most(count):
        net = network(Loss=f"compound(poisson({count}), gamma(2, 1))")
        source = Forward(resolve(net.model), Budget(work=1e9))
        source.draw([0], 256)
        return source.most([0])

    assert most(1) / most(99) == pytest.approx(50, rel=0.05)


def test_a_run_past_the_limits_is_refused_and_one_can_be_stopped():
    evidence = resolve(network(**NODES).model)
    with pytest.raises(TooLarge, match="of memory"):
        Forward(evidence, Budget(memory=10_000)).draw([1], 256)
    (event := threading.Event()).set()
    token = progress.stop.set(event)
    with pytest.raises(progress.Stopped):
        Forward(evidence, Budget()).draw([1], 256)
    progress.stop.reset(token)


RARE = {
    "a state": {"Hit": chance(1e-8), "Extra": "=if(Hit == 'yes', 1e10, 0)"},
    "a count": {"Extra": "compound(poisson(1e-8), normal(1e10, 1))"},
    "a tail": {"Z": "normal(0, 1)", "Extra": "=if(Z > 5.8, 1e11, 0)"},
    "a narrow window": {"Z": "uniform(0, 1)", "Extra": "=if(abs(Z - 0.3) < 1e-9, 1e11, 0)"},
    "two at once": {"A": "bernoulli(1e-4)", "B": "bernoulli(1e-4)", "Extra": "=A * B * 1e10"},
}


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "sampling"])
@pytest.mark.parametrize("rare", RARE)
def test_a_rare_huge_value_is_not_missed(rare, method):
    """It adds 100 or more to a mean of 20."""
    nodes = {"Usual": "compound(poisson(10), gamma(2, 1))", **RARE[rare], "Sum": "=Usual + Extra"}
    act = {"Act": {"options": ["go", "stay"], "utility": {"go": "50 - Sum", "stay": 0}}}
    net = network(decisions=act, **nodes).with_method(method)
    with pytest.raises(TooLarge, match="a few rule"):
        analysis.summary(net, "Sum")
    with pytest.raises(TooLarge, match="a few rule"):
        analysis.decide(net, "Act")
    with pytest.raises(TooLarge, match="random cases"):
        analysis.shortfall(net, "Sum", 0.9)


def test_nor_is_one_missed_below_a_finding():
    nodes = {"X": "gamma(2, 1)", "Y": "poisson(X)", **RARE["a state"], "Sum": "=X + Extra"}
    with pytest.raises(TooLarge, match="a few rule"):
        analysis.summary(network(**nodes).with_method("sampling"), "Sum", {"Y": 3})


def test_a_rare_value_that_does_not_matter_is_no_obstacle():
    usual = "compound(poisson(10), gamma(2, 1))"
    net = network(Usual=usual, Hit=chance(1e-9), Sum="=Usual + if(Hit == 'yes', 1000, 0)")
    found = analysis.summary(net, "Sum")
    assert found[["mean", "sd"]].tolist() == pytest.approx([20, math.sqrt(60)], abs=0.15)
