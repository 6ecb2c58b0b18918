"""A column that is cut into bins keeps where its numbers lie within them."""

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.analysis import summary


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(6, 1, 4000).round(2) * (rng.random(4000) < 0.25)
    return pd.DataFrame({"Claims": amounts, "Side": rng.choice(["left", "right"], 4000)})


@pytest.fixture(scope="module")
def net(claims):
    return bnet.learn(claims, pseudocount=0)


def edited(net, change):
    data = net.to_dict()
    change(data["nodes"])
    return bnet.from_dict(data)


def test_the_summary_is_that_of_the_column(net, claims, tmp_path):
    net.save(tmp_path / "claims.yaml")
    fitted = bnet.fit([("Side", "Claims")], claims, pseudocount=0)
    for each in (net, bnet.load(tmp_path / "claims.yaml"), fitted):
        found = summary(each, "Claims")
        assert found["mean"] == pytest.approx(claims.Claims.mean(), rel=1e-6)
        assert found["median"] == found["lower"] == 0
        assert (claims.Claims <= found["upper"]).mean() == pytest.approx(0.975, abs=0.01)
    scores = bnet.evaluate(net, claims, "Claims")
    assert scores.r2 > -0.01
    assert scores.coverage > 0.95


@pytest.mark.parametrize("bins", ["cut", 30, [-1000, -5, -4, 50, 1000]])
def test_the_mean_is_kept_with_weights_blanks_and_a_code(bins):
    rng = np.random.default_rng(1)
    values = np.r_[rng.poisson(2, 300), rng.normal(100, 20, 300), [-999] * 50]
    weights = rng.integers(1, 4, len(values) + 1)
    frame = pd.DataFrame({"X": [*values, np.nan]})
    net = bnet.learn(frame, bins=bins, weights=weights, pseudocount=0)
    expected = np.average(values, weights=weights[:-1])
    assert summary(net, "X")["mean"] == pytest.approx(expected, abs=1e-3)


def test_a_wholly_blank_column_is_filled_with_numbers(net, claims):
    blank = claims.assign(Claims=np.nan)
    assert bnet.impute(net, blank).Claims.to_numpy() == pytest.approx(claims.Claims.mean())
    drawn = bnet.impute(net, blank, seed=0).Claims
    assert (drawn == 0).mean() == pytest.approx((claims.Claims == 0).mean(), abs=0.03)
    assert drawn.mean() == pytest.approx(claims.Claims.mean(), rel=0.2)


def test_an_interval_goes_by_the_pieces(net, claims):
    assert net.probability({"Claims": ">0"}) == pytest.approx((claims.Claims > 0).mean())
    found = summary(net, "Claims", {"Claims": ">0"})
    assert found["mean"] == pytest.approx(claims.Claims[claims.Claims > 0].mean())


def test_an_interval_between_the_pieces_is_taken_as_its_bin_is(net):
    assert summary(net, "Claims", {"Claims": "1..2"})["mean"] == pytest.approx(1.5)


def test_an_expression_reads_the_pieces(net, claims):
    taxed = edited(net, lambda nodes: nodes.update(Tax={"value": "Claims / 10"}))
    mean, top = claims.Claims.mean(), net.states("Claims")[-1]
    assert summary(taxed, "Claims")["mean"] == pytest.approx(mean, rel=0.02)
    assert summary(taxed, "Tax")["mean"] == pytest.approx(mean / 10, rel=0.02)
    assert taxed.sample(20_000, seed=0).Tax.mean() == pytest.approx(mean / 10, rel=0.1)
    for given in ({"evidence": {"Claims": ">0"}}, {"do": {"Claims": top}}):
        expected = summary(net, "Claims", **given)["mean"] / 10
        assert summary(taxed, "Tax", **given)["mean"] == pytest.approx(expected, rel=0.02)


def test_an_update_keeps_the_pieces(net, claims):
    updated = bnet.update(net, claims)
    assert summary(updated, "Claims")["mean"] == pytest.approx(claims.Claims.mean(), rel=1e-6)


@pytest.mark.parametrize(
    "pieces",
    [
        [],
        3,
        [[0, 1]],
        [[0, 2, 1]],
        [[0, 1, 1]],
        [[1, 2, 1], [0, 1, 1]],
        [[0, 0, 0], [1, 2, 1]],
        [[0, 1, "1e999"], [1, 2, 1]],
    ],
)
def test_pieces_must_fit_the_bins(pieces):
    node = {"range": {"edges": [0, 1, 2], "pieces": pieces}, "table": [0.5, 0.5]}
    with pytest.raises(bnet.ModelError, match="'pieces' must be rows"):
        bnet.from_dict({"nodes": {"X": node}})


@pytest.mark.parametrize("keys", [{}, {"distribution": "uniform(0, 1)"}, {"density": "X"}])
def test_pieces_need_a_table(keys):
    node = {"range": {"edges": [0, 1], "pieces": [[0, 1, 1]]}, **keys}
    with pytest.raises(bnet.ModelError, match="'pieces' go with a 'table'"):
        bnet.from_dict({"nodes": {"X": node}})
