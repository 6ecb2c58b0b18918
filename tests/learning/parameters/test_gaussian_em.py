"""Normal nodes that are fitted by EM, against closed forms, scikit-learn and a plain Baum-Welch."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.datasets import make_blobs
from sklearn.decomposition import FactorAnalysis
from sklearn.mixture import GaussianMixture

import bnet
from bnet.errors import DataError
from bnet.model.linear import linear_gaussian

NORMAL = {"distribution": "normal"}
PAIR = {"nodes": {"X": NORMAL, "Y": {**NORMAL, "parents": ["X"]}}}


def numbers(net, name):
    """Return a row for each case: the intercept, the sd and the slopes."""
    return linear_gaussian(net.model, net.model.copies[name][-1]).parameters


def mixture(columns, states):
    children = {name: {**NORMAL, "parents": ["Z"]} for name in columns}
    return {"nodes": {"Z": {"states": list(range(states))}, **children}}


def pairs(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(5, 2, rows)
    return pd.DataFrame({"X": x, "Y": 1 + 2 * x + rng.normal(0, 3, rows)})


def test_a_parent_that_is_missing_at_random_has_andersons_estimate():
    frame = pairs()
    frame["X"] = frame.X.mask(frame.Y > 12)
    seen = frame.dropna()
    slope, intercept = np.polyfit(seen.Y, seen.X, 1)
    mean = intercept + slope * frame.Y.mean()
    variance = (seen.X - intercept - slope * seen.Y).var() + slope**2 * frame.Y.var()
    for rows in (frame, dd.from_pandas(frame, npartitions=2)):
        net = bnet.fit(PAIR, rows)
        assert numbers(net, "X")[0] == pytest.approx([mean, np.sqrt(variance)], rel=2e-3)
        assert numbers(net, "Y")[0, 2] == pytest.approx(slope * frame.Y.var() / variance, rel=2e-3)
    assert net.report.log_likelihoods[-1] == pytest.approx(net.log_probabilities(frame).sum())


def test_weights_count_as_repeated_rows_and_lognormals_as_their_logarithms():
    frame = pairs(300).mask(np.random.default_rng(1).random((300, 2)) < 0.2)
    expected = numbers(bnet.fit(PAIR, pd.concat([frame, frame[:100]])), "Y")
    nodes = {"X": {"distribution": "lognormal"}, "Y": PAIR["nodes"]["Y"]}
    net = bnet.fit(
        {"nodes": nodes}, frame.assign(X=np.exp(frame.X)), weights=1 + (frame.index < 100)
    )
    assert numbers(net, "Y") == pytest.approx(expected, rel=1e-3)


def test_blanks_in_a_leaf_count_for_nothing():
    frame = pairs(500)
    net = bnet.fit(PAIR, frame.assign(Y=frame.Y.mask(frame.index >= 20)))
    assert numbers(net, "Y") == pytest.approx(numbers(bnet.fit(PAIR, frame[:20]), "Y"))


def test_a_mixture_agrees_with_scikit_learn():
    points = make_blobs(2000, 3, centers=5, random_state=2)[0]
    peer = GaussianMixture(5, covariance_type="diag", tol=1e-9, random_state=0).fit(points)
    net = bnet.fit(mixture("ABC", 5), pd.DataFrame(points, columns=list("ABC")))
    found = numbers(net, "A")[numbers(net, "A")[:, 0].argsort()]
    expected = np.column_stack([peer.means_[:, 0], np.sqrt(peer.covariances_[:, 0])])
    assert found == pytest.approx(expected[peer.means_[:, 0].argsort()], abs=0.01)


def test_a_few_labels_name_the_clusters_and_the_others_are_found():
    values = np.random.default_rng(0).normal(np.repeat([0, 8, 16], 200))
    frame = pd.DataFrame({"A": values, "Z": ["0"] * 5 + [None] * 595})
    means = numbers(bnet.fit(mixture("A", 3), frame), "A")[:, 0]
    assert [means[0], *sorted(means[1:])] == pytest.approx([0, 8, 16], abs=0.3)


@pytest.mark.parametrize("heap", [1, 3, 200])
def test_a_heap_of_equal_numbers_does_not_collapse_an_sd(heap):
    values = np.r_[
        np.random.default_rng(0).normal(0, 1, 300), np.full(heap, 2.5 if heap > 3 else 9)
    ]
    net = bnet.fit(mixture("A", 2), pd.DataFrame({"A": values}))
    assert net.report.converged
    assert numbers(net, "A")[:, 1].min() > 0.999e-3 * values.std()


def test_a_copied_column_with_blanks_converges():
    frame = pairs(300).assign(Y=lambda f: 32 + 1.8 * f.X)
    net = bnet.fit(PAIR, frame.mask(np.random.default_rng(1).random((300, 2)) < 0.2))
    assert numbers(net, "Y")[0] == pytest.approx([32, frame.Y.std() / 1000, 1.8], rel=0.05)


@pytest.mark.parametrize("factor", ["normal", "normal(1000, 50)"])
def test_factor_analysis_agrees_with_scikit_learn(factor):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1000, 1)) * [1, -2, 3, 0.5] + rng.normal(1e6, 1, (1000, 4))
    children = {name: {**NORMAL, "parents": ["F"]} for name in "ABCD"}
    frame = pd.DataFrame(points, columns=list("ABCD"))
    net = bnet.fit({"nodes": {"F": {"distribution": factor}, **children}}, frame)
    expected = FactorAnalysis(1, tol=1e-8).fit(points).score(points) * 1000
    assert net.log_probabilities(frame).sum() == pytest.approx(expected, abs=0.05)


def test_a_hidden_markov_model_is_a_fixed_point_of_baum_welch():
    rng = np.random.default_rng(0)
    values = rng.normal(3 * (np.cumsum(rng.random(1500) < 0.1) % 2))
    values[rng.random(1500) < 0.1] = np.nan
    nodes = {"S": {"states": [0, 1], "previous": ["S"]}, "Y": {**NORMAL, "parents": ["S"]}}
    structure = {"nodes": {name: {**keys, "repeat": 2} for name, keys in nodes.items()}}
    net = bnet.fit(structure, pd.DataFrame({"Y": values, "id": 0}), sequence="id")
    (means, sds), moves = numbers(net, "Y").T, net.table("S_2").to_numpy()
    likelihoods = np.nan_to_num(norm.pdf(values[:, None], means, sds), nan=1)
    forward, backward = [net.query("S_1").to_numpy() * likelihoods[0]], [np.ones(2)]
    for ahead, behind in zip(likelihoods[1:], likelihoods[:0:-1], strict=True):
        forward.append(forward[-1] / forward[-1].sum() @ moves * ahead)
        backward.append(moves @ (behind * backward[-1] / backward[-1].sum()))
    assert net.report.log_likelihoods[-1] == pytest.approx(np.log(np.sum(forward, axis=1)).sum())
    weights = (np.array(forward) * backward[::-1])[seen := ~np.isnan(values)]
    weights /= weights.sum(axis=1, keepdims=True)
    assert means == pytest.approx(values[seen] @ weights / weights.sum(axis=0), abs=1e-3)
    squares = ((values[seen, None] - means) ** 2 * weights).sum(axis=0)
    assert sds == pytest.approx(np.sqrt(squares / (weights.sum(axis=0) - 1)), abs=1e-3)


def test_a_free_reading_of_a_hidden_level_has_the_greatest_likelihood():
    rng, steps = np.random.default_rng(0), 300
    values = 2 * rng.normal(size=steps).cumsum() + rng.normal(0, 3, steps)
    level = {"previous": ["L"], "first": "normal(0, 1)", "distribution": "normal(previous(L), 1)"}
    nodes = {"L": {"repeat": 2, **level}, "Y": {"repeat": 2, "distribution": "normal(L, 1)"}}
    net = bnet.fit({"nodes": nodes}, pd.DataFrame({"Y": values, "id": 0}), sequence="id", free="Y")
    walk = np.minimum.outer(np.arange(steps), np.arange(steps)) + 1

    def log_likelihood(intercept, sd, slope):
        covariance = slope**2 * walk + sd**2 * np.eye(steps)
        return multivariate_normal.logpdf(values - intercept, cov=covariance)

    best = log_likelihood(*(found := numbers(net, "Y")[0]))
    assert net.report.log_likelihoods[-1] == pytest.approx(best, abs=1e-3)
    for change in np.r_[np.eye(3), -np.eye(3)] * [1, 0.1, 0.1]:
        assert log_likelihood(*found + change) < best


def test_a_switching_autoregression_finds_both_slopes():
    rng, values = np.random.default_rng(0), np.zeros(240)
    for step in range(1, 240):
        values[step] = (0.9, -0.8)[step // 40 % 2] * values[step - 1] + rng.normal()
    laws = {0: "normal(0.1 * previous(Y), 1)", 1: "normal(0, 1)"}
    own = {"parents": ["S"], "previous": ["Y"], "first": "normal(0, 1)", "distribution": laws}
    nodes = {"S": {"repeat": 2, "states": [0, 1], "previous": ["S"]}, "Y": {"repeat": 2, **own}}
    frame = pd.DataFrame({"Y": values, "id": np.arange(240) // 15})
    net = bnet.fit({"nodes": nodes}, frame, sequence="id", free="Y")
    assert numbers(net, "Y")[:, 2] == pytest.approx([0.9, -0.8], abs=0.15)


def test_updates_with_blanks_come_near_one_fit():
    frame = pairs().mask(np.random.default_rng(1).random((2000, 2)) < 0.3)
    net = bnet.fit(PAIR, frame[:100])
    for start in range(100, 2000, 100):
        net = bnet.update(net, frame[start : start + 100])
    errors = abs(numbers(net, "Y") - numbers(bnet.fit(PAIR, frame), "Y"))[0]
    assert (errors < [0.25, 0.07, 0.045]).all()  # the standard errors


def test_a_logistic_node_leaves_the_blanks_of_others_to_em():
    frame = pairs(400).assign(Z=lambda f: f.Y + np.random.default_rng(2).normal(size=400))
    frame["High"] = np.where(frame.X + np.random.default_rng(3).normal(size=400) > 5, "yes", "no")
    frame.loc[::3, "Y"] = np.nan
    net = bnet.fit([("X", "Y"), ("Y", "Z"), ("X", "High")], frame)
    assert net.report.log_likelihoods[-1] == pytest.approx(net.log_probabilities(frame).sum(), 1e-5)


def test_timestamps_with_blanks_keep_their_noise_and_their_worth():
    rng = np.random.default_rng(0)
    sent = 1.7e9 + rng.uniform(0, 3e7, 1000)
    frame = pd.DataFrame({"X": sent, "Y": sent + rng.normal(0.05, 0.001, 1000)})
    frame = frame.mask(rng.random((1000, 2)) < 0.2)
    net = bnet.update(bnet.fit(PAIR, frame[:500]), frame[500:])
    assert numbers(net, "Y")[0, 1] == pytest.approx((frame.Y - frame.X).std(), rel=0.03)


def test_a_partition_may_have_no_rows_or_no_numbers():
    frame = pairs(400).assign(G="a").mask(np.random.default_rng(1).random((400, 3)) < 0.2)
    frame.loc[:199, ["X", "Y"]] = np.nan
    rows = dd.from_pandas(frame.assign(id=frame.index), npartitions=4).query("id >= 100")
    structure = {"nodes": {**PAIR["nodes"], "G": {"states": ["a", "b"]}}}
    expected = numbers(bnet.fit(structure, frame[100:]), "Y")
    assert numbers(bnet.fit(structure, rows, ignore="id"), "Y") == pytest.approx(expected, 1e-3)


def test_too_few_numbers_to_fill_in_from_are_refused():
    frame = pairs(200)
    with pytest.raises(DataError, match="'X' has too few numbers, 2,"):
        bnet.fit(PAIR, frame.assign(X=frame.X.mask(frame.index >= 2)))


def test_blanks_below_another_family_are_refused():
    nodes = {"X": {"distribution": "gamma(9, 2)"}, "Y": PAIR["nodes"]["Y"]}
    frame = pairs(50).abs()
    with pytest.raises(DataError, match="'Y' cannot be fitted with these blanks"):
        bnet.fit({"nodes": nodes}, frame.assign(X=frame.X.mask(frame.index < 5)))
