"""Sampling on one model of each kind whose answers are known. `make bench` tries hundreds."""

import pytest
from honesty import trial
from known_answers import KINDS, problem

import bnet
from bnet.analysis import summary

# A stated error is three standard errors. Among this many figures, one or two may pass that by
# chance, but none should pass five.
LARGEST_MISS = 5 / 3


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_truth_is_near_the_answer_as_its_error_says(kind):
    tried = trial(kind, seed=0)
    assert not [figure for figure in tried.figures if not figure.miss < LARGEST_MISS]
    assert not tried.refusals


@pytest.mark.parametrize("kind", ["conjugate", "two_modes", "spike_by_switch", "noisy_max"])
def test_the_known_answers_agree_with_the_methods_that_draw_nothing(kind):
    known = problem(kind, seed=1)
    net = bnet.from_dict({"nodes": known.nodes})
    assert net.log_probability(known.evidence) == pytest.approx(known.log_evidence, abs=0.02)
    for target, truth in known.probabilities.items():
        assert net.query(target, known.evidence).iloc[0] == pytest.approx(truth, abs=1e-3)
    for target, truth in known.moments.items():
        found = summary(net, target, known.evidence)[["mean", "sd"]].tolist()
        assert found == pytest.approx(list(truth), abs=0.02 * truth.sd)
