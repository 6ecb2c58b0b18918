"""`predict` with summary=True, and numbers from `sample`, against closed forms."""

import io

import dask.dataframe as dd
import pandas as pd
import pytest
from scipy import stats

import bnet
from tests.laws import chance, network

FIGURES = ["mean", "sd", "lower", "median", "upper"]
COUNTS = network(
    Rate="gamma(2, 1)",
    N="poisson(Rate)",
    Busy="?N > 5",
    Twice="=2 * Rate",
    Flat={"range": {"from": 0, "to": 10, "bins": 2}},
    Die={"range": {"from": 1, "to": 6, "whole": True}},
    Age={"range": {"edges": [0, 20, 100]}, "table": {"0..20": 0.5}},
)


def figures(truth):
    expected = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975])]
    return pytest.approx(expected, abs=0.02 * truth.std())


def test_each_row_has_its_own_summary():
    frame = pd.DataFrame({"N": [0, 30, None, 0]}, index=list("abcd"))
    found = COUNTS.predict(frame, "Rate", summary=True)
    assert list(found.columns) == FIGURES
    assert found.attrs["method"] == "cells"
    for label, shape, scale in (("a", 2, 0.5), ("b", 32, 0.5), ("c", 2, 1), ("d", 2, 0.5)):
        assert found.loc[label].tolist() == figures(stats.gamma(shape, scale=scale))


def test_several_targets_of_each_kind():
    targets = ["N", "Flat", "Age"]
    found = COUNTS.predict(pd.DataFrame({"Rate": [4.0]}), targets, summary=True).iloc[0]
    assert found.index.names == ["variable", "figure"]
    assert found["N"].tolist() == figures(stats.poisson(4))
    assert found["Flat"].tolist() == figures(stats.uniform(0, 10))
    assert found["Age"].tolist() == figures(
        stats.rv_histogram(([1, 1], [0, 20, 100]), density=False)
    )


def test_a_target_that_is_set_is_certain():
    found = COUNTS.predict(pd.DataFrame({"N": [1]}), "Rate", do={"Rate": 2.5}, summary=True)
    assert found.iloc[0].tolist() == [2.5, 0, 2.5, 2.5, 2.5]


@pytest.mark.parametrize("target", ["Rate", "Age"])
def test_bad_rows(target):
    frame = pd.DataFrame({"N": [1, 1, 1], "Busy": ["no", "yes", "perhaps"]})
    with pytest.raises(bnet.ImpossibleEvidence, match="row 1: "):
        COUNTS.predict(frame, target, summary=True, unknown="blank")
    found = COUNTS.predict(frame, target, summary=True, errors="coerce")
    assert found.isna().sum(axis=1).tolist() == [0, 5, 5]
    lenient = COUNTS.predict(frame[2:], target, summary=True, unknown="blank")
    assert lenient.iloc[0].tolist() == pytest.approx(found.iloc[0].tolist(), rel=0.01)


def test_states_have_no_summary():
    with pytest.raises(bnet.QueryError, match="'Busy' has states"):
        COUNTS.predict(pd.DataFrame({"N": [1]}), "Busy", summary=True)


def test_dask():
    frame = pd.DataFrame({"N": [0, 1, 2, 3]})
    found = COUNTS.predict(dd.from_pandas(frame, 2), "Rate", summary=True).compute()
    assert found["mean"].tolist() == pytest.approx([1, 1.5, 2, 2.5], abs=0.01)


def test_the_command(cli, tmp_path):
    COUNTS.save("m.yaml")
    (tmp_path / "in.csv").write_text("N,mean(Rate)\n4,old\n")
    found = pd.read_csv(io.StringIO(cli("predict", "m.yaml", "in.csv", "Rate", "--summary").out))
    assert list(found) == ["N", "earlier mean(Rate)", *(f"{name}(Rate)" for name in FIGURES)]
    assert found.iloc[0, 2:].tolist() == figures(stats.gamma(6, scale=0.5))


def test_samples_hold_numbers():
    cases = COUNTS.sample(2000, seed=0)
    assert [dtype.kind for dtype in cases.dtypes] == list("fiOffiO")
    assert stats.kstest(cases["Rate"], stats.gamma(2).cdf).pvalue > 0.01
    assert stats.kstest(cases["Flat"], stats.uniform(0, 10).cdf).pvalue > 0.01
    names = COUNTS.sample(2000, seed=0, bins=True)
    assert ((names["Flat"] == "0..5") == (cases["Flat"] < 5)).all()
    assert names["Age"].equals(cases["Age"])


def test_sampled_numbers_keep_to_the_evidence_and_the_expressions():
    cases = COUNTS.sample(2000, {"N": 7, "Flat": "4.5..6"}, seed=0)
    assert (cases["N"] == 7).all()
    assert stats.kstest(cases["Flat"], stats.uniform(4.5, 1.5).cdf).pvalue > 0.01
    assert stats.kstest(cases["Rate"], stats.gamma(9, scale=0.5).cdf).pvalue > 0.01
    assert (cases["Twice"] == 2 * cases["Rate"]).all()
    forced = COUNTS.sample(5, {"N": 1, "Flat": 1 / 3}, do={"Rate": 1 / 7})
    assert forced[["Rate", "Flat"]].drop_duplicates().to_numpy().tolist() == [[1 / 7, 1 / 3]]


def test_numbers_within_an_interval_follow_their_law():
    drawn = network(X="exponential(1)").sample(200_000, {"X": ">2"}, seed=0)["X"]
    assert stats.kstest(drawn, stats.expon(2).cdf).pvalue > 0.01


def test_sequences_hold_numbers():
    net = network(
        Mean="normal(0, 10)",
        On=chance(0.5) | {"repeat": 3},
        Reading={"repeat": 3, "distribution": "normal(Mean, 0.01)"},
    )
    steps = net.sample(4, seed=0, sequence="id")
    assert (
        steps["Reading"].tolist() == net.sample(4, seed=0).filter(like="Reading").stack().tolist()
    )
    assert steps["Reading"].to_numpy() == pytest.approx(steps["Mean"].to_numpy(), abs=0.1)
    assert net.sample(4, sequence="id", bins=True)["Reading"].dtype == "category"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_sampled_numbers_are_written_whole(cli, suffix):
    COUNTS.save("m.yaml")
    assert cli("sample", "m.yaml", "-o", f"out.{suffix}").code == 0
    numbers = ["Rate", "N", "Flat"]
    found = bnet.read_cases(f"out.{suffix}", COUNTS)[numbers].astype(float)
    assert found.to_numpy().tolist() == COUNTS.sample(10, seed=0)[numbers].to_numpy().tolist()
