"""Logistic nodes with blanks and hidden parents, against direct maximisation and the truth."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import bnet
from bnet.errors import DataError
from bnet.model.linear import linear_gaussian
from bnet.model.training.estimates import fitted_regression

pytestmark = pytest.mark.slow

LINKS = [("A", "Class"), ("B", "Class"), ("A", "B")]
NOISES, SHARES = np.polynomial.hermite_e.hermegauss(16)
SHARES /= SHARES.sum()


def cases(rows, states=2, seed=0):
    """Return rows whose numbers are blank far more often in the class "p"."""
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)
    b = 1 + 0.5 * a + rng.normal(size=rows)
    odds = np.column_stack([0 * a, -1 + a + 1.5 * b, -a + 0.5 * b])[:, :states]
    chosen = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    frame = pd.DataFrame({"A": a, "B": b, "Class": np.array(list("pqr"))[chosen]})
    is_blank = rng.random((rows, 2)) < np.where(chosen == 0, 0.45, 0.05)[:, None]
    frame[["A", "B"]] = frame[["A", "B"]].mask(is_blank)
    return frame


def fit(frame, **options):
    nodes = {"A": {"distribution": "normal"}, "B": {"distribution": "normal", "parents": ["A"]}}
    return bnet.fit({"nodes": nodes | {"Class": {"parents": ["A", "B"]}}}, frame, **options)


def law(net, name):
    return linear_gaussian(net.model, net.model.copies[name][0]).parameters


def lines(net, name="Class", kind=None):
    """Return the intercept and the slopes of each case and later state, in the parents' units."""
    kind = kind or fitted_regression(net.model, name)
    found = kind.coefficients.reshape(-1, len(kind.design.sds)) / [1, *kind.design.sds[:-1]]
    found[:, 0] -= found[:, 1:] @ kind.design.means[:-1]
    return found


def numbers(net):
    return np.concatenate([law(net, "A"), law(net, "B"), lines(net)], axis=None)


def log_likelihood(frame, parameters):
    """Integrate over both noises of each row, of which one is idle wherever its number is shown."""
    mean, sd, intercept, noise, slope = parameters[:5]
    seen_a, seen_b = (frame[name].to_numpy()[:, None, None] for name in "AB")
    a = np.where(np.isnan(seen_a), mean + sd * NOISES[:, None], seen_a)
    b = np.where(np.isnan(seen_b), intercept + slope * a + noise * NOISES, seen_b)
    density = np.where(np.isnan(seen_a), 1, stats.norm.pdf(seen_a, mean, sd))
    density = density * np.where(
        np.isnan(seen_b), 1, stats.norm.pdf(seen_b, intercept + slope * a, noise)
    )
    odds = [0 * b, *(x[0] + x[1] * a + x[2] * b for x in parameters[5:].reshape(-1, 3))]
    states = [frame.Class.isna() | frame.Class.eq(state) for state in "pqr"[: len(odds)]]
    chances = np.einsum("sn,snij->nij", np.array(states, float), special.softmax(odds, axis=0))
    return np.log((density * chances) @ SHARES @ SHARES).sum()


@pytest.mark.parametrize("states", [2, 3])
def test_it_finds_the_maximum_of_the_observed_likelihood(states):
    frame = cases(60, states)
    frame.loc[::9, "Class"] = None
    net = fit(frame, weights=np.full(60, 1000))  # so that the priors count for nothing
    found = numbers(net)
    best = optimize.minimize(lambda x: -log_likelihood(frame, x), found + 0.05)
    assert found == pytest.approx(best.x, abs=0.005)
    assert net.report.log_likelihoods[-1] / 1000 == pytest.approx(-best.fun, abs=1e-3)


def test_it_finds_the_truth_where_the_complete_rows_mislead():
    frame, truth = cases(20_000), [0, 1, 1, 1, 0.5, -1, 1, 1.5]
    assert numbers(bnet.fit(LINKS, frame)) == pytest.approx(truth, abs=0.07)
    assert abs(numbers(fit(frame.dropna())) - truth)[[0, 2, 5]].min() > 0.15


def test_weights_dask_updates_and_units_agree_with_one_fit(tmp_path):
    frame = cases(2000)
    whole = numbers(fit(pd.concat([frame, frame[:500]])))
    weighted = dd.from_pandas(frame.assign(n=1 + (frame.index < 500)), npartitions=2)
    assert numbers(fit(weighted, weights="n")) == pytest.approx(whole, abs=0.002)
    fit(frame[:500]).save(tmp_path / "net.yaml")
    updated = bnet.update(bnet.load(tmp_path / "net.yaml"), frame)
    assert numbers(updated) == pytest.approx(whole, abs=0.04)
    moved = fit(frame.assign(A=1.7e9 + frame.A, B=frame.B / 1000))
    assert lines(moved)[0, 1:] / [1, 1000] == pytest.approx(lines(fit(frame))[0, 1:], abs=0.002)


def test_draws_are_no_narrower_than_the_observed_information_allows():
    frame, rng = cases(200), np.random.default_rng(0)
    best, steps = numbers(net := fit(frame)), np.eye(8) * 1e-3

    def gradient(at):
        return optimize.approx_fprime(at, lambda x: log_likelihood(frame, x), 1e-6)

    information = np.array([gradient(best) - gradient(best + step) for step in steps]) / 1e-3
    errors = np.sqrt(np.linalg.inv(information).diagonal()[5:])
    kind, counts = fitted_regression(net.model, "Class"), net.model.training.counts["Class"]
    draws = np.array([lines(net, kind=kind.drawn(counts, rng))[0] for _ in range(500)])
    assert (draws.std(axis=0) / errors).tolist() == pytest.approx([1.25] * 3, abs=0.3)


def test_blanks_in_discrete_parents_and_above_other_nodes():
    rng, rows = np.random.default_rng(0), 8000
    group, size = rng.random(rows) < 0.3, rng.normal(size=rows)
    ill = np.where(group, 1 - size, 2 * size) + rng.logistic(size=rows) > 0
    frame = pd.DataFrame({"Group": group, "Size": np.exp(size), "Ill": ill})
    frame["Test"] = rng.random(rows) < np.where(ill, 0.9, 0.2)
    frame["Fever"] = 2 * ill + rng.normal(size=rows)
    frame = frame.astype(object).mask(rng.random(frame.shape) < 0.2)
    links = [("Group", "Ill"), ("Size", "Ill"), ("Ill", "Test"), ("Ill", "Fever")]
    net = bnet.fit(links, frame)
    assert lines(net, "Ill") == pytest.approx(np.array([[0, 2], [1, -1]]), abs=0.15)
    assert law(net, "Fever") == pytest.approx(np.array([[0, 1], [2, 1]]), abs=0.05)
    assert net.report.log_likelihoods[-1] == pytest.approx(net.log_probabilities(frame).sum(), 1e-6)


def test_a_parent_may_be_cut_into_bins_if_it_has_no_blank():
    frame, links = cases(400), [("A", "Class"), ("B", "Class")]
    peaks = np.random.default_rng(0).normal(np.tile([0, 30], 200))
    net = bnet.fit(links, complete := frame.assign(A=peaks))
    assert "table" in net.to_dict()["nodes"]["A"]
    assert net.report.log_likelihoods[-1] == pytest.approx(
        net.log_probabilities(complete).sum(), 1e-5
    )
    with pytest.raises(DataError, match="give each measurement a 'distribution'"):
        bnet.fit(links, frame.assign(A=peaks + 0 * frame.A))


def test_a_column_with_one_state_has_no_blank_that_matters():
    frame = cases(300).dropna().assign(Ticked=lambda f: np.where(f.A > 0, "yes", None))
    net = bnet.fit([*LINKS, ("Ticked", "Class")], frame)
    assert lines(net) == pytest.approx(lines(bnet.fit(LINKS, frame.drop(columns="Ticked"))))
    assert fit(cases(300).assign(Class="p")).query("Class").tolist() == [1]


def test_a_blank_logistic_node_takes_no_points():
    rng = np.random.default_rng(0)
    numbers, names = rng.normal(size=(200, 16)), list("abcdefghijklmnop")
    signs = pd.DataFrame(numbers + rng.logistic(size=numbers.shape) > 0, columns=names)
    frame = pd.DataFrame(numbers, columns=[f"{name}_size" for name in names]).join(signs)
    frame, links = frame.reindex(range(201)), [(f"{name}_size", name) for name in names]
    links += [(f"{name}_size", "All") for name in names]
    frame["All"] = np.where(frame.index < 200, frame.a_size + rng.normal(size=201), np.nan)
    frame.loc[0, "a_size"] = np.nan
    found = lines(bnet.fit(links, frame), "a")
    assert found == pytest.approx(lines(bnet.fit(links, frame[:200]), "a"), abs=1e-3)


def test_a_hidden_normal_above_many_indicators():
    rng, slopes = np.random.default_rng(0), np.linspace(0.7, 2, 10)
    odds = rng.normal(size=(4000, 1)) * slopes + rng.logistic(size=(4000, 10))
    frame = pd.DataFrame(odds > 0.5, columns=list("abcdefghij"))
    nodes = {"Skill": {"distribution": "normal(0, 1)"}} | {x: {"parents": ["Skill"]} for x in frame}
    net = bnet.fit({"nodes": nodes}, frame)
    found = np.concatenate([lines(net, name) for name in frame])
    assert found[:, 0] == pytest.approx(-0.5, abs=0.15)
    assert found[:, 1] * np.sign(found[0, 1]) == pytest.approx(slopes, rel=0.15)


def test_what_cannot_be_integrated_is_refused():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 12)), columns=list("abcdefghijkl"))
    frame["Class"], frame.iloc[0, :12] = rng.choice(list("mnopqrstuvwxyz"), 300), np.nan
    with pytest.raises(DataError, match="too many blanks among the parents of 'Class'"):
        bnet.fit([(name, "Class") for name in "abcdefghijkl"], frame)
    nodes = {"Skill": {"distribution": "normal"}, "Class": {"parents": ["Skill"]}}
    with pytest.raises(DataError, match=r"'Skill' is hidden.*type a law"):
        bnet.fit({"nodes": nodes}, frame[["Class"]])
    nodes = {"B": {"repeat": 2, "previous": ["B"]}, "Class": {"repeat": 2, "parents": ["B"]}}
    with pytest.raises(DataError, match=r"no value for 'B.*in a sequence"):
        bnet.fit({"nodes": nodes}, cases(300)[["B", "Class"]].assign(id=0), sequence="id")
