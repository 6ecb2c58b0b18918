"""Seeded random networks against enumeration, through every kernel and number system."""

import itertools
import math
import random

import pytest
from oracle import random_known, random_spec

import bnet
from bnet.inference import engine, kernels, order, plan, program


@pytest.fixture(params=["as shipped", "as if large", "in logs", "large and in logs"])
def _mode(request, monkeypatch):
    """Small networks take the paths of large ones when the thresholds are lowered."""
    if "large" in request.param:
        monkeypatch.setattr(plan, "SMALL", 2)
        monkeypatch.setattr(kernels, "_MATMUL", 0)
        monkeypatch.setattr(kernels, "_BLOCK", 4)
        monkeypatch.setattr(order, "_SCORING", 0.1)
        monkeypatch.setattr(program, "_TRIVIAL", 0)
    if "logs" in request.param:
        monkeypatch.setattr(engine, "_SAFE_TOTAL", math.inf)
        monkeypatch.setattr(engine, "_SAFE_ENTRY", math.inf)


def close(values):
    return pytest.approx([float(value) for value in values], rel=1e-11, abs=0)


@pytest.mark.usefixtures("_mode")
@pytest.mark.parametrize("seed", range(60))
def test_every_question_matches_enumeration(seed):
    rng = random.Random(seed)
    spec = random_spec(rng)
    net = bnet.from_dict(spec.as_dict())
    for _ in range(3):
        known = random_known(rng, spec)
        total = spec.probability(**known)
        targets = rng.sample(list(spec.states), rng.randint(1, min(3, len(spec.states))))
        assert net.probability(**known, exact=True) == total
        assert [net.probability(**known)] == close([total])
        if not total:
            assert net.log_probability(**known) == -math.inf
            for exact in (False, True):
                with pytest.raises(bnet.ImpossibleEvidence):
                    net.query(targets, **known, exact=exact)
                with pytest.raises(bnet.ImpossibleEvidence):
                    net.marginals(**known, exact=exact)
            continue
        assert net.log_probability(**known) == pytest.approx(math.log(total), abs=1e-11)
        expected = spec.posterior(targets, **known)
        assert net.query(targets, **known, exact=True).tolist() == expected
        assert net.query(targets, **known).tolist() == close(expected)
        floats, fractions = net.marginals(**known), net.marginals(**known, exact=True)
        for name in spec.states:
            expected = spec.posterior([name], **known)
            assert fractions[name].tolist() == expected
            assert floats[name].tolist() == close(expected)


def test_conflicts_are_minimal():
    rng, seen = random.Random(0), 0
    while seen < 60:
        spec = random_spec(rng, zeros=0.5)
        evidence = {name: rng.choice(states) for name, states in spec.states.items()}
        if spec.probability(evidence):
            continue
        seen += 1
        with pytest.raises(bnet.ImpossibleEvidence) as caught:
            bnet.from_dict(spec.as_dict()).query("V0", evidence)
        findings = caught.value.findings
        assert findings.items() <= evidence.items()
        assert spec.probability(findings) == 0
        for dropped in findings:
            assert spec.probability({k: v for k, v in findings.items() if k != dropped}) > 0


@pytest.mark.parametrize("seed", range(15))
def test_independent_variables_have_a_joint_that_factorises(seed):
    rng = random.Random(seed)
    spec = random_spec(rng, most=5, zeros=0, sizes=(2,))
    net = bnet.from_dict(spec.as_dict())
    for a, b in itertools.combinations(spec.states, 2):
        given = {n: s[0] for n, s in spec.states.items() if n not in (a, b) and rng.random() < 0.4}
        if net.independent(a, b, given=list(given)):
            pairs = itertools.product(spec.posterior([a], given), spec.posterior([b], given))
            assert spec.posterior([a, b], given) == [p * q for p, q in pairs]
        assert not (a in spec.parents[b] and net.independent(a, b, given=list(given)))
