"""Discrete nodes below Gaussian ones, against scikit-learn's logistic regression."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import bnet
from bnet.model.training.estimates import fitted_regression

LINKS = [("A", "Class"), ("B", "Class")]


def cases(states, rows=3000):
    rng = np.random.default_rng(states)
    x = rng.normal(size=(rows, 2))
    scores = x @ rng.normal(size=(2, states)) + rng.gumbel(size=(rows, states))
    chosen = np.array(list("pqrs"))[scores.argmax(axis=1)]
    return pd.DataFrame({"A": 1.7e9 + x[:, 0], "B": x[:, 1] / 1000, "Class": chosen})


def predicted(net, frame):
    return net.predict(frame[["A", "B"]][:50], "Class").to_numpy()


@pytest.mark.parametrize("states", [2, 4])
def test_it_agrees_with_maximum_likelihood(states):
    frame = cases(states)
    x = (frame[["A", "B"]] - [1.7e9, 0]) * [1, 1000]
    expected = LogisticRegression(C=1e9, tol=1e-8).fit(x, frame.Class).predict_proba(x[:50])
    assert predicted(bnet.fit(LINKS, frame), frame) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("states", [2, 3])
def test_weights_dask_and_updates_agree_with_one_fit(states, tmp_path):
    frame = cases(states)
    whole = predicted(bnet.fit(LINKS, pd.concat([frame, frame[:500]])), frame)
    weighted = dd.from_pandas(frame.assign(n=1 + (frame.index < 500)), npartitions=3)
    assert predicted(bnet.fit(LINKS, weighted, weights="n"), frame) == pytest.approx(
        whole, abs=1e-5
    )
    bnet.fit(LINKS, frame[:500]).save(tmp_path / "net.yaml")
    updated = bnet.update(bnet.load(tmp_path / "net.yaml"), frame)
    assert predicted(updated, frame) == pytest.approx(whole, abs=0.005)
    edited = (tmp_path / "net.yaml").read_text().replace("logistic(", "logistic(0.01 + ", 1)
    with pytest.raises(bnet.BnetError, match=r"no longer what|sums to"):
        bnet.update(bnet.loads(edited), frame)


def test_separable_data_has_a_finite_fit():
    frame = cases(2, 200).assign(Class=lambda f: np.where(f.B > 0, "up", "down"))
    net = bnet.fit(LINKS, frame)
    chances = net.predict(frame[["A", "B"]], "Class")["up"]
    assert ((chances > 0.5) == (frame.B > 0)).mean() > 0.98
    assert -500 < net.log_probability({"A": 1.7e9, "B": 0.002, "Class": "down"}) < -10


def test_each_case_of_a_discrete_parent_has_its_own_line():
    frame = cases(2).assign(G=np.tile(["same", "flipped"], 1500))
    flipped = frame.Class.map({"p": "q", "q": "p"})
    frame["Class"] = frame.Class.where(frame.G == "same", flipped)
    net = bnet.fit([*LINKS, ("G", "Class")], frame)
    for state, own in frame.groupby("G"):
        alone = predicted(bnet.fit(LINKS, own.drop(columns="G")), frame)
        found = net.predict(frame[["A", "B"]][:50].assign(G=state), "Class").to_numpy()
        assert found == pytest.approx(alone, abs=1e-3)


def test_blanks_that_tell_nothing_are_left_out():
    frame = cases(2, 300)
    blank = frame.assign(Class=frame.Class.mask(frame.index >= 200))
    expected = predicted(bnet.fit(LINKS, frame[:200]), frame)
    assert predicted(bnet.fit(LINKS, blank), frame) == pytest.approx(expected, abs=1e-3)


def test_it_may_be_below_a_chain():
    frame = cases(2, 600)[["B", "Class"]]
    nodes = {"B": {"repeat": 2, "previous": ["B"]}, "Class": {"repeat": 2, "parents": ["B"]}}
    net = bnet.fit({"nodes": nodes}, frame.assign(id=0), sequence="id")
    flat = bnet.fit([("B", "Class")], frame)
    assert net.to_dict()["nodes"]["Class"]["formula"] == flat.to_dict()["nodes"]["Class"]["formula"]


def test_draws_have_the_standard_errors_of_the_information():
    frame, rng = cases(2), np.random.default_rng(0)
    net = bnet.fit(LINKS, frame)
    kind, counts = fitted_regression(net.model, "Class"), net.model.training.counts["Class"]
    draws = np.array([kind.drawn(counts, rng).coefficients[0] for _ in range(1000)])
    x, chance = frame[["A", "B"]], net.predict(frame[["A", "B"]], "Class")["q"].to_numpy()
    x = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()])
    errors = np.sqrt(np.linalg.inv(x.T * (chance * (1 - chance)) @ x).diagonal())
    assert draws.std(axis=0) == pytest.approx(errors, rel=0.1)
