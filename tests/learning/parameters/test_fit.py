"""Fitting tables, against counts by hand, EM by enumeration, and scikit-learn."""

import itertools
import math
import pickle
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import Spec, random_spec
from sklearn.naive_bayes import CategoricalNB

import bnet
from bnet.checks.saved_queries import answer
from bnet.formats.examples import example_path

PAIR = {"nodes": {"A": {}, "B": {"parents": ["A"]}}}
CASES = pd.DataFrame({"A": list("xxxy"), "B": list("uuvv"), "note": 0})


def test_counting():
    net = bnet.fit(PAIR, CASES)
    assert net.query(["A", "B"], exact=True).tolist() == [Fraction(n, 45) for n in (18, 12, 5, 10)]
    assert bnet.fit(PAIR, CASES, 0).table("B").to_numpy().tolist() == [[2 / 3, 1 / 3], [0, 1]]
    assert "      x: {u: 3/5, v: 2/5}\n" in net.dumps()
    report = pickle.loads(pickle.dumps(net)).report
    assert (report.columns, report.iterations, report.converged) == (["A", "B"], 0, True)


def test_spam_is_scikit_learns_naive_bayes():
    frame = bnet.read_cases(example_path("spam").with_name("spam_synthetic.csv"))
    codes = frame.drop(columns=["id", "Spam"]).apply(lambda c: c.astype("category").cat.codes)
    prior = (frame["Spam"].value_counts().sort_index().to_numpy() + 1) / (len(frame) + 2)
    expected = (
        CategoricalNB(alpha=1, class_prior=prior).fit(codes, frame["Spam"]).predict_proba(codes)
    )
    for net in (bnet.example("spam"), bnet.fit(example_path("spam"), frame)):
        assert net.predict(frame, "Spam")[["no", "yes"]].to_numpy() == pytest.approx(expected)


def test_states_and_their_order_are_kept():
    frame = pd.DataFrame(
        {
            "Declared": ["b", "b", "a", None],
            "Ordered": pd.Categorical(["low", "high", "low", "low"], ["low", "mid", "high"], True),
            "Count": [10, None, 2, 1],
            "Flag": [True, False, None, True],
            "Typed": ["Yes", " yes", "no", ""],
        }
    )
    nodes = {name: {} for name in frame} | {"Declared": {"states": ["c", "b", "a"]}}
    net = bnet.fit({"nodes": nodes}, frame)
    assert [net.states(name) for name in frame] == [
        ["c", "b", "a"],
        ["low", "mid", "high"],
        ["1", "2", "10"],
        ["False", "True"],
        ["no", "yes"],
    ]
    assert net.query("Declared").tolist() == pytest.approx([1 / 6, 3 / 6, 2 / 6], abs=1e-12)


def expected_counts(spec, cases):
    counts, log_likelihood = Counter(), 0
    for case in cases:
        worlds = list(spec.worlds(case))
        total = sum(weight for _, weight in worlds)
        log_likelihood += math.log(total)
        informed = set(case)  # the observed, and their ancestors
        for _ in spec.states:
            informed |= {parent for name in informed for parent in spec.parents[name]}
        for (world, weight), name in itertools.product(worlds, informed):
            counts[name, tuple(world[p] for p in spec.parents[name]), world[name]] += weight / total
    return counts, log_likelihood


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
@pytest.mark.parametrize("seed", range(12))
def test_an_em_step_matches_enumeration(seed, forced):
    """No row is complete, since the first node has no column, and each row still counts."""
    rng = random.Random(seed)
    spec = random_spec(rng, worlds=100, sizes=(2, 2, 3))
    net = forced(bnet.from_dict(spec.as_dict()))
    frame = net.sample(25, seed=seed).drop(columns="V0")
    frame = frame.mask(
        np.random.default_rng(seed).random(frame.shape) < [rng.choice([0, 0.3]) for _ in frame]
    )
    before, after = (bnet.fit(net, frame, 0.5, max_iterations=n, tolerance=-1) for n in (1, 2))
    rows = {
        n: dict(zip(spec.rows[n], before.table(n).to_numpy().tolist(), strict=True))
        for n in spec.states
    }
    cases = [row.dropna().to_dict() for _, row in frame.iterrows()]
    counts, log_likelihood = expected_counts(Spec(spec.states, spec.parents, rows), cases)
    assert after.report.log_likelihoods[-1] == pytest.approx(log_likelihood)
    for name in frame.dropna(axis=1, how="all"):
        expected = np.array(
            [[counts[name, key, s] for s in spec.states[name]] for key in rows[name]], float
        )
        for row, key, typed in zip(expected, rows[name], net.table(name).to_numpy(), strict=True):
            # A parent with one state needs no cell.
            parents = zip(spec.parents[name], key, strict=True)
            given = {parent: state for parent, state in parents if spec.states[parent][1:]}
            shown = any(name in case and given.items() <= case.items() for case in cases)
            row += 0.5 * ((typed > 0) if shown else typed * (typed > 0).sum())
        assert after.table(name).to_numpy() == pytest.approx(
            expected / expected.sum(axis=1)[:, None]
        )


def test_em_uses_every_row_when_none_is_complete():
    asia = bnet.example("asia")
    frame, rng = asia.sample(6000, seed=0), np.random.default_rng(0)
    gaps = (rng.random(frame.shape) < 0.1) | (np.arange(8) == rng.integers(8, size=(6000, 1)))
    net = bnet.fit(asia, frame.mask(gaps), 0.01)
    assert (net.report.converged, net.report.rows) == (True, 6000)
    assert net.table("bronc").to_numpy() == pytest.approx(asia.table("bronc").to_numpy(), abs=0.03)
    assert net.dumps() == bnet.fit(asia, frame.mask(gaps), 0.01).dumps()
    with pytest.warns(bnet.BnetWarning, match="did not converge"):
        assert not bnet.fit(asia, frame.mask(gaps), max_iterations=2).report.converged


def test_a_hidden_node_with_repeated_children():
    frame = bnet.example("cab", {"reliability": "85%"}).sample(2000, seed=0).drop(columns="Culprit")
    nodes = {"Culprit": {"states": ["a", "b"]}, "Witness": {"repeat": 20, "parents": ["Culprit"]}}
    net = bnet.fit({"nodes": nodes}, frame)
    assert net.report.hidden == ["Culprit"]
    assert sorted(net.query("Culprit")) == pytest.approx([0.25, 0.75], abs=0.03)
    assert sorted(net.table("Witness_1")["red"]) == pytest.approx([0.15, 0.85], abs=0.01)


def test_a_noisy_or_stays_one():
    def model(leak, strength):
        nodes = {name: {"table": {"no": 0.6, "yes": 0.4}} for name in "AB"}
        causes = {"A": {"yes": {"on": strength}}, "B": {"yes": {"on": 0.5}}}
        noisy = {"states": ["off", "on"], "noisy_max": {"leak": {"on": leak}, "causes": causes}}
        return bnet.from_dict({"nodes": {**nodes, "E": noisy}})

    net = bnet.fit(model(0.5, 0.1), model(0.1, 0.8).sample(20_000, seed=0))
    assert net.table("E").to_numpy() == pytest.approx(
        model(0.1, 0.8).table("E").to_numpy(), abs=0.015
    )
    assert bnet.loads(net.dumps()).table("E").equals(net.table("E"))
    assert "noisy_max" in net.dumps()


def test_weights_count_as_rows():
    expected = bnet.fit(PAIR, CASES.iloc[[0, 0, 0, 2, 3, 3]]).table("B")
    assert bnet.fit(PAIR, CASES, weights=[3, 0, 1, 2]).table("B").equals(expected)
    assert bnet.fit(PAIR, CASES.assign(n=[1, 2, 1, 2]), weights="n").table("B").equals(expected)


def test_fixed_nodes_expert_priors_and_unreached_rows():
    beach, frame = bnet.example("beach"), pd.DataFrame({"Rain": "no", "Cloudy": ["yes"] * 10})
    net = bnet.fit(beach, frame, prior_weight=90)
    assert net.query("Rain")["yes"] == pytest.approx(9 / 100)
    assert net.table("Cloudy")["yes"].tolist() == pytest.approx([0.5, (35 + 10) / 100])
    assert net.report.unreached == [("Cloudy", "Rain=yes")]
    held = bnet.loads(bnet.fit(beach, frame, fixed="Cloudy").dumps())
    assert held.table("Cloudy").equals(beach.table("Cloudy"))
    assert [answer(held, query).expected for query in held.model.queries] == [{}]


def test_a_structure_file_with_numeric_nodes(tmp_path):
    (tmp_path / "s.yaml").write_text("""
        params: {adult: 18}
        nodes:
          Age: {range: {edges: [0, adult, 120]}}
          Job:
          Pay: {parents: [Age, Job]}
          Old: {states: [yes, no], parents: [Age], formula: {yes: Age / 120}}
        queries: {Q: {target: Job, evidence: {Pay: low}}}
    """)
    frame = pd.DataFrame({"Age": [3, 17.9, 18, 50.5], "Job": list("aabb"), "Pay": "low"})
    net = bnet.loads(bnet.fit(tmp_path / "s.yaml", frame, 0).dumps())
    assert net.query("Age").to_dict() == {"0..18": 0.5, "18..120": 0.5}
    assert net.table("Old")["yes"].tolist() == pytest.approx([9 / 120, 69 / 120])
    assert len(net.model.queries) == 1


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (CASES.iloc[:0], {}, "needs 'states'"),
        (CASES.drop(columns="B"), {"hidden": "B"}, "'B'.*needs 'states'"),
        (CASES.assign(A=["Aa", "aa", "AA", "aa"]), {}, "one state or several"),
        (pd.DataFrame({"A": map(str, range(300)), "B": 1}), {}, "300 different values"),
        (CASES, {"weights": [1, 1, -1, 1]}, "row 2: the weight"),
        (CASES, {"weights": "nte"}, "Did you mean 'note'"),
        (CASES, {"weights": [0] * 4}, "no rows"),
        (CASES, {"fixed": ["A"]}, "without a table"),
        (CASES, {"pseudocount": -1}, "0 or more"),
        ("cases.csv", {}, "DataFrame"),
    ],
)
def test_mistakes(frame, options, message):
    with pytest.raises(bnet.BnetError, match=message):
        bnet.fit(PAIR, frame, **options)


def test_a_row_that_a_fixed_table_rules_out():
    frame = pd.DataFrame({"lung": "yes", "either": ["yes", "no"]}, index=["ok", "bad"])
    with pytest.raises(bnet.ImpossibleEvidence, match="row 'bad'"):
        bnet.fit(bnet.example("asia"), frame, fixed=["either"])


def test_values_are_the_states_that_they_gave():
    frame = pd.DataFrame(
        {
            "Cut": pd.cut([1, 5, 9, 9], 2),
            "Short": np.float32([0.1, 0.7, 0.7, 0.7]),
            "Day": pd.to_datetime(["2020-01-01"] * 3 + ["2020-01-02"]),
            "Binned": np.float32([0.1, 0.7, 0.7, 0.7]),
        }
    )
    nodes = {name: {} for name in frame} | {"Binned": {"range": {"edges": [0, 0.7, 1]}}}
    net = bnet.fit({"nodes": nodes}, frame, 0)
    assert [net.query(name).iloc[0] for name in frame] == [0.5, 0.25, 0.75, 0.25]
    assert net.states("Short") == ["0.1", "0.7"]
