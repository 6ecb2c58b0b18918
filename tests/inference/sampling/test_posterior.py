"""Sampling given findings, on each kind of node and of finding, against exact answers."""

import math
import threading

import numpy as np
import pytest
from scipy import stats

import bnet
from bnet.analysis import summary
from bnet.support import progress

pytestmark = pytest.mark.slow

ROOM = 1.5  # times the stated error, which is 4.5 standard errors


def sampled(text, seed=0):
    return bnet.loads(f"nodes:\n{text}").with_method("sampling", seed=seed)


def assert_mean(net, target, evidence, mean, **more):
    found = summary(net, target, evidence, **more)
    assert found.attrs["method"] == "sampling"
    assert abs(found["mean"] - mean) <= ROOM * found.attrs["error"]
    assert found.attrs["error"] <= 0.04 * found["sd"]


def assert_as_exact(net, target, evidence, **more):
    found = net.query(target, evidence, **more)
    exact = net.with_method("auto").query(target, evidence, **more)
    assert (found.attrs["method"], exact.attrs["method"] != "sampling") == ("sampling", True)
    assert np.abs(found - exact).max() <= ROOM * found.attrs["error"] + 0.001


PAIR = """
  X: {distribution: "normal(0, 1)"}
  Y: {distribution: "normal(X, 1)"}
  Z: {distribution: "normal(Y, 1)"}
"""
BINNED = """
  Age: {range: {edges: [0, 20, 50, 100]}, table: [0.2, 0.5, 0.3]}
  Risk: {states: [low, high], formula: {high: Age / 100}}
  Group: {states: [a, b], parents: [Age],
          table: {0..20: [0.9, 0.1], 20..50: [0.5, 0.5], 50..100: [0.1, 0.9]}}
"""
CAPPED = """
  A: {distribution: "uniform(0, 1)"}
  B: {distribution: "uniform(0, 1)"}
  Sum: {value: A + B, range: {from: 0, to: 1.2, bins: 6, outside: drop}}
  Over: {value: "max(A - 0.7, 0)"}
  Both: {states: [yes, no], formula: {yes: A > 0.5 and B > 0.3}}
  Seen: {states: [yes, no], parents: [Both], table: {yes: [0.9, 0.1], no: [0.2, 0.8]}}
"""
SHAPED = """
  Width: {range: {from: 0.5, to: 3, bins: 5}, density: 1 / Width}
  Count: {distribution: "poisson(3 * Width)"}
  Twice: {value: 2 * Count + 1}
"""
PUMPS = """
  Old: {table: {yes: 0.3, no: 0.7}}
  Pump: {repeat: 6, states: [up, down], parents: [Old], table: {yes: [0.6, 0.4], no: [0.9, 0.1]}}
  Short: {states: [yes, no], formula: {yes: "count(Pump == 'down') >= 3"}}
"""
RATE = """
  Rate: {distribution: "beta(2, 2)"}
  Flip: {repeat: 1000000, states: [heads, tails], formula: {heads: Rate}}
"""


@pytest.mark.parametrize(
    ("text", "target", "evidence", "more"),
    [
        (PAIR, "X", {"Y": ">1"}, {}),
        (PAIR, "Y", {"Y": ">1"}, {}),
        (PAIR, "Z", {"Y": "0.5..1"}, {}),
        (PAIR, "X", {"Y": "0.5..1", "Z": 3}, {}),
        (PAIR, "Y", {"Z": 3}, {"do": {"X": -2}}),
        (BINNED, "Age", {"Risk": "high", "Group": "a"}, {}),
        (BINNED, "Risk", {"Age": "10..30", "Group": "b"}, {}),
        (BINNED, "Risk", {"Group": "b"}, {"do": {"Age": "20..50"}}),
        (BINNED, "Age", {}, {"likelihood": {"Group": [0.1, 0.7], "Age": [3, 1, 0]}}),
        (CAPPED, "A", {}, {}),
        (CAPPED, "B", {"Over": 0}, {}),
        (CAPPED, "A", {"Seen": "yes"}, {}),
        (CAPPED, "Sum", {"Both": "yes"}, {}),
        (SHAPED, "Width", {"Count": 9}, {}),
        (SHAPED, "Width", {"Twice": 25}, {}),
        (SHAPED, "Count", {"Count": ">7"}, {}),
        (PUMPS, "Old", {"Short": "yes"}, {}),
        (PUMPS, "Pump_2", {"Short": "yes", "Pump_1": "up"}, {}),
    ],
)
def test_each_kind_of_finding_agrees_with_the_other_methods(text, target, evidence, more):
    assert_as_exact(sampled(text), target, evidence, **more)


def test_a_million_counted_findings_are_one_likelihood():
    assert_mean(sampled(RATE), "Rate", {"Flip": {"heads": 600_000, "tails": 400_000}}, 0.6)


def test_a_compound_sum_is_drawn_again_with_its_parents():
    net = sampled("""
      N: {distribution: "poisson(3)"}
      Loss: {distribution: "compound(N, exponential(1))"}
    """)
    counts = np.arange(1, 60)
    weights = stats.poisson.pmf(counts, 3) * stats.gamma.sf(8, counts)
    assert_mean(net, "N", {"Loss": ">8"}, counts @ weights / weights.sum())


def test_particles_are_led_to_an_interval_that_no_draw_from_the_prior_meets():
    net = sampled(PAIR + "  Sum: {value: X + Y}\n")
    beyond = 5**0.5 * stats.truncnorm.mean(6, np.inf)
    assert_mean(net, "X", {"Sum": f">{6 * 5**0.5}"}, 2 / 5 * beyond)


def test_findings_that_few_draws_meet_together_are_met_one_by_one():
    net = sampled("""
      Middle: {distribution: "uniform(0, 10000)"}
      Seen: {repeat: 3, distribution: "uniform(Middle - 50, Middle + 50)"}
    """)
    assert_mean(net, "Middle", {"Seen": [500, 550, 599.9]}, 549.95)


@pytest.mark.parametrize("width", [1e-2, 1e-5, 1e-8])
def test_a_spike_beside_a_slab_keeps_its_weight(width):
    net = sampled(f"""
      X: {{distribution: "normal(0, 1)"}}
      G: {{table: {{ok: 0.5, bad: 0.5}}}}
      Y: {{parents: [G], distribution: {{ok: "normal(X, {width})", bad: "normal(0, 1)"}}}}
    """)
    found = net.query("G", {"Y": 0.7})
    assert abs(found["ok"] - 0.5) <= ROOM * found.attrs["error"]


def test_a_cause_too_rare_to_be_drawn_is_still_found():
    net = sampled("""
      Fault: {table: {yes: 1e-9, no: 0.999999999}}
      X: {distribution: "normal(0, 1)"}
      Y: {parents: [Fault], distribution: {yes: "normal(X, 100)", no: "normal(X, 1)"}}
    """)
    assert_as_exact(net, "Fault", {"Y": 10})


def test_a_narrow_bump_in_an_expression_is_found():
    net = sampled("""
      X: {distribution: "normal(0, 1)"}
      Near: {states: [yes, no], formula: {yes: abs(X - 1) < 0.01}}
      Y: {distribution: "normal(6 * exp(-(X - 1)^2 / 1e-12), 1)"}
    """)
    x = np.linspace(-1e-5, 1e-5, 20_001)
    bump = stats.norm.pdf(1) * stats.norm.pdf(6 - 6 * np.exp(-(x**2) / 1e-12)).sum() * 1e-9
    near = stats.norm.cdf(1.01) - stats.norm.cdf(0.99)
    found = net.query("Near", {"Y": 6})
    truth = (bump + near * stats.norm.pdf(6)) / (bump + stats.norm.pdf(6))
    assert abs(found["yes"] - truth) <= ROOM * found.attrs["error"]


def test_a_mode_that_tempering_does_not_lead_to_is_found_by_the_scouts():
    net = sampled("""
      X: {distribution: "normal(0, 1)"}
      Y: {repeat: 6, distribution: "student_t(3, X, 0.1)"}
    """)
    x = np.linspace(-5, 15, 200_001)
    weights = stats.norm.pdf(x) * stats.t.pdf(12, 3, x, 0.1) ** 6
    assert_mean(net, "X", {"Y": [12] * 6}, x @ weights / weights.sum())


@pytest.mark.parametrize("bump", ["max(0, 8 - abs(X - 1) * 1e6)", "8 / (1 + (X - 1)^2 * 1e12)"])
def test_a_narrow_peak_with_no_condition_is_found(bump):
    net = sampled(f"""
      X: {{distribution: "normal(0, 1)"}}
      Near: {{states: [yes, no], formula: {{yes: abs(X - 1) < 0.01}}}}
      Y: {{distribution: "normal({bump}, 1)"}}
    """)
    assert net.query("Near", {"Y": 7})["yes"] > 0.99  # the odds are about 10,000 to 1


def test_the_far_end_of_a_heavy_tail_may_explain_a_surprise():
    net = sampled("""
      X: {distribution: "normal(0, 1)"}
      Glitch: {distribution: "student_t(1, 0, 1e-9)"}
      Y: {distribution: "normal(X + Glitch, 1)"}
    """)
    assert_mean(net, "X", {"Y": 20}, 2 / 20)  # the slope of the tail's log-density there


def test_a_finding_far_out_in_a_tail_has_its_probability():
    found = sampled('  X: {distribution: "gamma(2, 1)"}').probability({"X": ">25"})
    assert found == pytest.approx(stats.gamma.sf(25, 2))


def test_a_rare_cause_that_was_found_by_chance_is_kept_when_more_is_drawn():
    text = """
      Fault: {table: {yes: 1e-6, no: 0.999999}}
      Mu: {distribution: "normal(if(Fault == 'yes', 8, 0), 1)"}
      Y: {repeat: 10, distribution: "normal(Mu, 1)"}
    """
    for seed in range(4):
        assert_as_exact(sampled(text, seed).with_limits(accuracy=0.002), "Fault", {"Y": [6.5] * 10})


def test_a_regression_with_wide_priors_has_the_right_probability():
    net = sampled("""
      A: {distribution: "normal(0, 1000)"}
      B: {distribution: "normal(0, 10)"}
      S: {distribution: "half_cauchy(5)"}
      X: {repeat: 35, given: true}
      Y: {repeat: 35, distribution: "normal(A + B * X, S)"}
    """)
    x = np.arange(1990.0, 2025)
    y = 14 + 0.02 * (x - 1990) + np.random.default_rng(0).normal(0, 0.1, 35)
    axes, lengths, _ = np.linalg.svd(np.c_[np.full(35, 1000), 10 * x])
    s = np.linspace(0.02, 0.5, 2001)
    sds = np.hypot(np.r_[lengths, np.zeros(33)], s[:, None])
    logs = stats.norm.logpdf(axes.T @ y, 0, sds).sum(axis=1) + stats.halfcauchy.logpdf(s, 0, 5)
    truth = np.logaddexp.reduce(logs) + np.log(s[1] - s[0])
    assert net.log_probability({"X": list(x), "Y": list(y)}) == pytest.approx(truth, abs=0.1)


def test_a_lognormal_prediction_with_an_unknown_sigma_has_a_quantile_and_no_mean():
    net = sampled("""
      S: {distribution: "half_cauchy(1)"}
      Y: {repeat: 9, distribution: "lognormal(0, S)"}
      Log: {value: log(sum(Y))}
    """)
    seen = {"Y": list(np.exp(np.linspace(-1, 1, 8)))}
    with pytest.raises(bnet.TooLarge, match="no finite sd"):
        summary(net, "Y_9", seen)
    assert bnet.analysis.quantile(net, "Y_9", 0.5, seen) == pytest.approx(1, abs=0.04)
    assert summary(net, "Log", seen)["sd"] < 1


def test_the_probability_of_an_event_is_simulated_unasked():
    net = bnet.loads('nodes: {Loss: {distribution: "compound(poisson(3), exponential(1))"}}')
    counts = np.arange(1, 60)
    truth = stats.poisson.pmf(counts, 3) @ stats.gamma.sf(8, counts)
    assert net.probability({"Loss": ">8"}) == pytest.approx(truth, abs=0.001)


def test_the_probability_of_the_evidence():
    found = sampled(PAIR).log_probability({"X": 1, "Z": 4})
    assert found == pytest.approx(stats.norm.logpdf(1) + stats.norm.logpdf(3, 0, 2**0.5), abs=0.1)


def test_copies_with_the_same_likelihood_are_weighed_by_their_own_states():
    net, likelihood = sampled(PUMPS), {"Pump_1": [1, 0.1], "Pump_2": [1, 0.1]}
    found, exact = (
        each.log_probability({"Pump": ["up", "down"]}, likelihood=likelihood)
        for each in (net, net.with_method("auto"))
    )
    assert found == pytest.approx(exact, abs=0.1)


def test_a_state_that_is_tried_apart_still_keeps_to_its_own_interval():
    net = sampled("""
      A: {repeat: 2, distribution: "poisson(2)"}
      D: {repeat: 2, distribution: "normal(A, 1)"}
    """)
    assert_as_exact(net, "A_2", {"A": [1, ">1"], "D": [1, 0]})


def test_a_condition_as_a_value_is_not_taken_for_a_constant():
    net = sampled("""
      A: {table: {a: 0.3, b: 0.7}}
      B: {value: "A == 'a'"}
    """)
    assert_mean(net, "B", {}, 0.3)
    assert net.query("B").attrs["error"] > 0


def test_a_wide_prior_may_overflow_in_cases_that_the_findings_rule_out():
    net = sampled("""
      Slope: {distribution: "normal(0, 1)"}
      Year: {given: true}
      Count: {distribution: "poisson(exp(Slope * Year))"}
    """)
    assert_mean(net, "Slope", {"Year": 2000, "Count": 50}, (math.log(50) - 0.01) / 2000)


def test_a_law_that_a_given_number_makes_undefined_is_named():
    net = sampled("""
      Slope: {distribution: "normal(0, 1)"}
      Dose: {repeat: 3, given: true}
      Effect: {repeat: 3, distribution: "normal(Slope * log(Dose), 1)"}
    """)
    with pytest.raises(bnet.ModelError, match=r"Effect_2.*the mean of normal has no finite"):
        summary(net, "Slope", {"Dose": [1, -2, 3], "Effect": [1, 2, 3]})


def test_an_exact_number_on_a_continuous_value_is_refused():
    with pytest.raises(bnet.TooLarge, match="too few cases that meet"):
        summary(sampled(CAPPED), "A", {"Sum": 0.7})


def test_too_many_unknowns_are_refused_and_pymc_is_named():
    net = sampled("""
      Level: {repeat: 80, previous: [Level], first: "normal(0, 1)",
              distribution: "normal(previous(Level), 1)"}
      Seen: {repeat: 80, distribution: "poisson(exp(Level / 10))"}
    """)
    with pytest.raises(bnet.TooLarge, match=r"79 unknowns.*PyMC"):
        summary(net, "Level_3", {"Seen": [1] * 80})


@pytest.mark.parametrize("limit", [{"memory": "100kB"}, {"work": 1e6}])
def test_the_limits_are_kept(limit):
    with pytest.raises(bnet.TooLarge, match="limit"):
        summary(sampled(PAIR).with_limits(**limit), "X", {"Z": 1})


def test_it_stops_when_it_is_told_to():
    event = threading.Event()
    event.set()
    token = progress.stop.set(event)
    try:
        with pytest.raises(progress.Stopped):
            summary(sampled(PAIR), "X", {"Z": 1})
    finally:
        progress.stop.reset(token)


def test_an_answer_depends_on_the_seed_and_not_on_what_was_asked_before():
    used = sampled(PAIR)
    summary(used, "Y", {"Y": ">1"})
    answers = [summary(net, "Z", {"Y": ">1"}) for net in (used, sampled(PAIR), sampled(PAIR, 1))]
    assert answers[0].equals(answers[1])
    assert not answers[0].equals(answers[2])
