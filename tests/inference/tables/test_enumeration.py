"""Seeded random networks against enumeration, through every kernel and number system."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import random_known, random_spec

import bnet


def close(values):
    return pytest.approx([float(value) for value in values], rel=1e-11, abs=0)


@pytest.mark.parametrize("seed", range(60))
def test_every_question_matches_enumeration(seed, forced):
    rng = random.Random(seed)
    spec = random_spec(rng, noisy=0.2)
    net = forced(bnet.from_dict(spec.as_dict()))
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


@pytest.mark.parametrize("seed", range(40))
def test_explanations_match_enumeration(seed, forced):
    rng = random.Random(seed)
    spec = random_spec(rng, noisy=0.4)
    net, known = forced(bnet.from_dict(spec.as_dict())), random_known(rng, spec)
    if not spec.probability(**known):
        with pytest.raises(bnet.ImpossibleEvidence):
            net.mpe(**known)
        return
    for over in (None, rng.sample(list(spec.states), 2)):
        assert_best(spec, net.mpe(over=over, **known), over, known)


def assert_best(spec, best, over, known):
    seen = [name for name, value in known["evidence"].items() if len(value) == 1]
    names = [name for name in over or spec.states if name not in [*seen, *known["do"]]]
    assert list(best.states) == names
    assignments = itertools.product(*(spec.states[name] for name in names))
    joint = dict(zip(assignments, spec.posterior(names, **known), strict=True))
    assert [best.probability, joint[tuple(best.states.values())]] == close(
        [max(joint.values())] * 2
    )


@pytest.mark.parametrize("seed", range(30))
def test_rows_match_enumeration(seed, forced):
    rng = random.Random(seed)
    spec = random_spec(rng, noisy=0.2, worlds=200)
    target, *others = rng.sample(list(spec.states), len(spec.states))
    columns = others[: rng.randint(1, len(others))]
    known = random_known(rng, spec)
    for name in columns:
        known["evidence"].pop(name, None)
        known["do"].pop(name, None)
    blanks = {name: rng.choice([0, 0, 0.4, 0.4, 1]) for name in columns}
    cases = [
        {name: rng.choice(spec.states[name]) for name in columns if rng.random() >= blanks[name]}
        for _ in range(12)
    ]
    net, frame = forced(bnet.from_dict(spec.as_dict())), pd.DataFrame(cases, columns=columns)
    posteriors = net.predict(frame, target, **known, errors="coerce").to_numpy()
    logs = net.log_probabilities(frame, **known)
    for case, posterior, log in zip(cases, posteriors, logs, strict=True):
        given = known | {"evidence": known["evidence"] | case}
        total = spec.probability(**given)
        assert [math.exp(log)] == close([total])
        if total:
            assert posterior.tolist() == close(spec.posterior([target], **given))
        else:
            assert np.isnan(posterior).all()


def test_slicing_stays_exact(forced):
    rng, sliced = random.Random(0), Counter()
    for _ in range(40):
        spec = random_spec(rng, most=9, zeros=0.05, sizes=(2, 2, 3), worlds=400)
        whole, known = forced(bnet.from_dict(spec.as_dict())), random_known(rng, spec)
        if not spec.probability(**known):
            continue
        expected, best = spec.posterior(["V0"], **known), whole.mpe(**known)
        for memory in (900, 500, 350, 260, 200, 160, 130, 110, 90):
            net = whole.with_limits(memory=memory)
            plan = net.plan("V0", **known)
            assert net.query("V0", **known).tolist() == close(expected)
            assert plan.memory <= memory
            sliced["query"] += plan.slices > 1
            found = net.mpe(**known)
            chance = (
                whole.query(list(found.states), **known)[tuple(found.states.values())]
                if len(found.states) > 1
                else best.probability
            )
            assert [found.probability, chance] == close([best.probability] * 2)
            for name, marginal in net.marginals(**known).items():
                assert marginal.tolist() == close(whole.query(name, **known))
            sliced["marginals"] += net.plan(**known).slices > 1
    assert min(sliced.values()) >= 5


def test_asking_again_gives_the_same_bits():
    rng = random.Random(0)
    for _ in range(40):
        spec = random_spec(rng, zeros=0)
        net, names = bnet.from_dict(spec.as_dict()), rng.sample(list(spec.states), 2)
        for _ in range(4):
            evidence = {name: rng.choice(spec.states[name]) for name in names}
            answer = net.query("V0", evidence)
            assert answer.equals(net.with_limits().query("V0", evidence))
            assert answer.tolist() == close(spec.posterior(["V0"], evidence))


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


@pytest.mark.parametrize("seed", range(25))
def test_variables_are_independent_just_when_their_joint_factorises(seed):
    rng = random.Random(seed)
    spec = random_spec(rng, most=6, zeros=0, sizes=(2,))
    # With numbers this fine, no dependence cancels by chance.
    for rows in spec.rows.values():
        for given in rows:
            rows[given] = [share := Fraction(rng.randrange(1, 10**6), 10**6), 1 - share]
    net = bnet.from_dict(spec.as_dict())
    for a, b in itertools.combinations(spec.states, 2):
        given = {n: s[0] for n, s in spec.states.items() if n not in (a, b) and rng.random() < 0.4}
        pairs = itertools.product(spec.posterior([a], given), spec.posterior([b], given))
        factorises = spec.posterior([a, b], given) == [p * q for p, q in pairs]
        assert net.independent(a, b, given=list(given)) == factorises
