"""Samples against the distributions that they should come from."""

import math
import random

import numpy as np
import pytest
from conftest import grid
from oracle import random_known, random_spec

import bnet
from bnet import core
from bnet.inference import BLANK, Cases
from bnet.inference.tables.elimination import Elimination
from bnet.model.evidence.findings import resolve


def assert_drawn_from(frame, spec, known):
    """Whole cases, so that dependence is tested too. Within five standard errors."""
    counts, total = frame.value_counts().to_dict(), spec.probability(**known)
    for world, weight in spec.worlds(**known):
        expected = float(weight / total) * len(frame)
        assert abs(counts.pop(tuple(world.values())) - expected) < 5 * math.sqrt(expected) + 3
    assert not any(counts.values())


@pytest.mark.parametrize("seed", range(15))
def test_samples_follow_the_posterior(seed, forced):
    rng = random.Random(seed)
    spec = random_spec(rng, noisy=0.2, worlds=150)
    net, known = forced(bnet.from_dict(spec.as_dict())), random_known(rng, spec)
    if not spec.probability(**known):
        with pytest.raises(bnet.ImpossibleEvidence):
            net.sample(1, **known)
        return
    assert_drawn_from(net.sample(20_000, **known, seed=0), spec, known)
    table = net.likelihood_weighting("V0", **known, samples=40_000)
    misses = table["probability"] - np.array(spec.posterior(["V0"], **known), float)
    assert (misses.abs() <= 5 * table["standard_error"] + 1e-12).all()


@pytest.mark.parametrize("seed", range(8))
def test_blanks_are_drawn_from_each_rows_posterior(seed, forced):
    rng = random.Random(seed)
    spec = random_spec(rng, noisy=0.2, worlds=150)
    net = forced(bnet.from_dict(spec.as_dict()))
    names, case = list(spec.states), net.sample(1, seed=seed).iloc[0]
    kinds = [{name: case[name] for name in names[-2:]}, {names[-1]: case[names[-1]]}]
    codes = {
        names.index(name): np.tile([spec.states[name].index(state), BLANK], 4000)
        for name, state in kinds[0].items()
    }
    codes[len(names) - 1][:] = codes[len(names) - 1][0]
    drawn = net.engine.impute(Cases(codes, 8000), np.random.default_rng(seed))
    frame = net.labels.cases(drawn)
    for index, evidence in enumerate(kinds):
        assert_drawn_from(frame[index::2], spec, {"evidence": evidence})


def test_a_sliced_plan_draws_from_the_same_distribution():
    net, evidence = grid(9), {"8,8": "b", "4,4": "a"}
    small = net.with_limits(memory=24_000)
    tables = Elimination(net.model, small.engine.budget)
    findings = tables.findings(resolve(net.model, evidence))
    assert tables.plans(core.question(core.SAMPLE, findings))[0].sliced
    shares = np.mean(
        [(small.sample(150, evidence, seed) == "a").mean() for seed in range(8)], axis=0
    )
    assert shares == pytest.approx([p["a"] for p in net.marginals(evidence).values()], abs=0.06)


def test_evidence_too_rare_for_a_float():
    net, evidence = (
        bnet.example("cab", {"witnesses": 2001}),
        {"Witness": {"blue": 1001, "red": 999}},
    )
    frame = net.sample(4000, evidence, seed=0)
    assert (frame["Culprit"] == "blue").mean() == pytest.approx(3 / 7, abs=0.03)
    assert (frame["Witness_2001"] == frame["Culprit"]).mean() == pytest.approx(0.6, abs=0.03)
    assert net.likelihood_weighting("Culprit", evidence, samples=4000).iloc[1, 0] == pytest.approx(
        3 / 7, abs=0.04
    )


def test_seeds_and_categories():
    net = bnet.example("weather")
    assert net.sample(50, seed=1).equals(net.sample(50, seed=1))
    assert not net.sample(50, seed=1).equals(net.sample(50, seed=2))
    assert net.sample(0)["Weather"].cat.categories.tolist() == ["sunny", "cloudy", "rainy"]
    with pytest.raises(bnet.TooLarge, match="fewer cases"):
        net.sample(10**12)


def test_standard_errors_are_the_spread_between_runs():
    asia, evidence = bnet.example("asia"), {"xray": "yes", "dysp": "yes"}
    runs = np.array(
        [
            asia.likelihood_weighting("lung", evidence, samples=5000, seed=s).iloc[0]
            for s in range(150)
        ]
    )
    assert runs[:, 0].std() == pytest.approx(runs[:, 1].mean(), rel=0.2)


def test_weighting_is_suggested_and_refuses_what_it_cannot_support():
    net = grid(12).with_limits(work=10**5)
    with pytest.raises(bnet.TooLarge, match="likelihood_weighting"):
        net.query("11,11")
    with pytest.raises(bnet.TooLarge, match="effective sample size"):
        bnet.example("asia").likelihood_weighting("lung", {"lung": "yes", "either": "no"})
    with pytest.raises(bnet.TooLarge, match="effective sample size"):
        bnet.example("asia").likelihood_weighting("lung", {"xray": "yes"}, samples=99)
