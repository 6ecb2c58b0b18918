"""Rows that could be misread: blank words, capitals, shares, stray numbers and other frames."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bnet

CASES = bnet.example("asia").sample(1000, seed=0)[["smoke", "bronc", "dysp"]]
BODIES = pd.DataFrame({"BMI": np.linspace(18, 40, 200), "Ill": np.repeat(["no", "yes"], 100)})
LEARNED = bnet.learn(BODIES, "Ill", bins="cut")


def write(values, **others):
    frame = pd.DataFrame({"X": values, "Buy": ["yes", "no", "no"], **others})
    pd.concat([frame] * 30).to_csv("c.csv", index=False)


@pytest.mark.parametrize(
    "values",
    [
        ("NA", "EU", "APAC"),
        ("NA", "Europe", "Asia"),
        ("na", "emea", "other"),
        ("NA", "ZA", "BW"),
        ("Na", "K", "Cl"),
    ],
)
def test_a_word_that_may_be_a_value_or_a_blank_is_refused(cli, values):
    write(values)
    Path("s.yaml").write_text("nodes: {X: {}, Buy: {parents: [X]}}")
    setting = f"X={values[0]}"
    for command in (["learn", "c.csv"], ["fit", "s.yaml", "c.csv"]):
        assert f"row 2, column 'X': '{values[0]}' could be a blank" in cli(*command).err
        net = bnet.loads(cli(*command, "--not-missing", setting).out)
        assert net.query("Buy", {"X": values[0]})["yes"] > 0.9
        ran = cli(*command, "--missing", setting)
        assert set(bnet.loads(ran.out).states("X")) == set(values[1:])
        assert "taken as blank in 30 cells of 'X'" in ran.err
    assert bnet.read_cases("c.csv", not_missing=setting)["X"].tolist()[:3] == list(values)
    assert bnet.read_cases("c.csv", net)["X"].tolist()[:3] == list(values)


@pytest.mark.parametrize("word", ["NA", "N/A", "?", "nan"])
@pytest.mark.parametrize("others", [("YES", "NO"), ("M", "F"), ("low", "high"), (1.5, 2)])
def test_an_ordinary_blank_is_counted(cli, word, others):
    write([word, *others])
    ran = cli("learn", "c.csv", "-o", "m.yaml")
    assert len(bnet.load("m.yaml").states("X")) == 2
    assert "30 blank cells, in 'X'" in ran.err
    for command in ("update m.yaml c.csv", "predict m.yaml c.csv Buy", "evaluate m.yaml c.csv Buy"):
        assert f"'{word}' is taken as blank in 30 cells of 'X'" in cli(*command.split()).err


def test_other_columns_show_how_a_file_writes_its_blanks(cli):
    write(["NA", "CA", "NY"], age=[30, "NA", 40])
    assert bnet.loads(cli("learn", "c.csv").out).states("X") == ["CA", "NY"]
    write(["NA", "EU", "APAC"], age=[30, "NA", 40])
    assert cli("learn", "c.csv").code == 2
    net = bnet.loads(cli("learn", "c.csv", "--not-missing", "X=NA").out)
    assert (net.states("X"), net.states("age")) == (["APAC", "EU", "NA"], ["30", "40"])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_other_words_are_values_unless_they_are_said_to_be_missing(tmp_path, suffix):
    frame, path = (
        pd.DataFrame({"X": ["None", "null", "a"], "N": [1, -999, 2]}),
        tmp_path / f"c.{suffix}",
    )
    getattr(frame, f"to_{suffix}")(path, index=False)
    assert not bnet.read_cases(path).isna().any(axis=None)
    blank = bnet.read_cases(path, missing=["NULL", "N=-999"]).isna()
    assert blank.to_numpy().tolist() == [[False, False], [True, True], [False, False]]
    with pytest.raises(bnet.QueryError, match="unknown column 'Y'"):
        bnet.read_cases(path, missing="Y=1")


@pytest.mark.parametrize("values", [("AaBb", "aabb", "AABB"), ("aabb", "AABB"), ("Aa Bb", "aa bb")])
def test_genotypes_are_different_states(values):
    frame = pd.DataFrame({"G": values * 20})
    for net in (bnet.learn(frame), bnet.fit({"nodes": {"G": {}}}, frame)):
        assert net.query("G").to_dict() == pytest.approx(dict.fromkeys(values, 1 / len(values)))
    with pytest.raises(bnet.QueryError, match="unknown state"):
        bnet.update(bnet.learn(frame[frame["G"] == values[0]]), frame)


@pytest.mark.parametrize(
    "values", [("mPa", "MPa"), ("A/a", "a/a"), ("Mbps", "MBps"), ("xYzabc", "xyZabc")]
)
def test_capitals_that_may_have_a_meaning_are_refused(values):
    with pytest.raises(bnet.QueryError, match="one state or several"):
        bnet.learn(pd.DataFrame({"G": values * 20}))


@pytest.mark.parametrize(
    "values",
    [
        ("Yes", "yes", "YES", "yEs"),
        ("New York", "new york", "NEW YORK"),
        ("PayPal", "paypal"),
        ("PhD", "phd"),
    ],
)
def test_styles_of_one_word_are_one_state(values):
    assert len(bnet.learn(pd.DataFrame({"G": values * 20})).states("G")) == 1


@pytest.mark.parametrize("total", [1, 0.8, 2, 10])
def test_shares_are_scaled_to_the_rows(total, caplog):
    weights = np.random.default_rng(0).random(len(CASES))
    size = len(CASES) if total <= 1 else weights.sum() ** 2 / (weights @ weights)
    shares, cases = (CASES.assign(w=weights / weights.sum() * n) for n in (total, size))
    net = bnet.learn(cases, weights="w")
    for job in (
        lambda frame: bnet.learn(frame, weights="w"),
        lambda frame: bnet.fit(net, frame, weights="w"),
        lambda frame: bnet.fit(net, dd.from_pandas(frame, npartitions=3), weights="w"),
        lambda frame: bnet.update(net, frame),
    ):
        assert job(shares).table("dysp").to_numpy() == pytest.approx(
            job(cases).table("dysp").to_numpy()
        )
    found, expected = (bnet.evaluate(net, frame, "dysp", folds=3) for frame in (shares, cases))
    assert found.log_loss == pytest.approx(expected.log_loss)
    assert f"taken as shares of {round(size):,} cases" in caplog.text


def test_weights_that_fade_do_not_pass_for_a_large_sample():
    coins = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (3000, 6)), columns=list("abcdef"))
    for rate in (0.9, 0.99):
        net = bnet.learn(coins, weights=rate ** np.arange(1, 3001))
        assert net.report.cases < 2 / (1 - rate)


def test_a_light_batch_stays_light_in_an_update():
    rows = pd.DataFrame({"A": ["x"] * 1000 + ["y"] * 1000, "w": [1] * 1000 + [0.05] * 1000})
    first = bnet.fit({"nodes": {"A": {"states": ["x", "y"]}}}, rows[:1000], weights="w")
    assert bnet.update(first, rows[1000:]).query("A")["x"] == pytest.approx(1001 / 1052)


def test_parts_of_a_case_stay_so():
    assert bnet.learn(CASES, weights=np.full(len(CASES), 0.5)).report.cases == 500


def test_numbers_beyond_the_learned_range_are_counted():
    rows = pd.DataFrame({"BMI": [321, 32.1, None, 2], "Ill": "yes"})
    for job in (
        lambda: LEARNED.predict(rows, "Ill"),
        lambda: LEARNED.predict(rows.astype({"BMI": str}).fillna(""), "Ill"),
        lambda: LEARNED.log_probabilities(rows),
        lambda: bnet.evaluate(LEARNED, rows, "Ill"),
        lambda: bnet.update(LEARNED, rows),
    ):
        with pytest.warns(bnet.BnetWarning, match="'BMI' has 2 numbers beyond the range") as said:
            job()
        assert len(said) == 1
    assert bnet.evaluate(LEARNED, BODIES, "Ill", folds=5).accuracy > 0.95


@pytest.mark.parametrize(
    "line",
    [
        "predict m.yaml c.csv Ill",
        "evaluate m.yaml c.csv Ill",
        "update m.yaml c.csv",
        "query m.yaml Ill -e BMI=321",
    ],
)
def test_the_shell_counts_them_once(cli, line):
    LEARNED.save("m.yaml")
    Path("c.csv").write_text("BMI,Ill\n321,yes\n32.1,no\n")
    assert cli(*line.split()).err.count("'BMI' has 1 number beyond the range") == 1


@pytest.mark.parametrize("fill", [0, np.nan])
@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_sparse_columns_are_read_as_dense_ones(kind, fill):
    dense = BODIES.assign(
        BMI=BODIES["BMI"].mask(BODIES.index % 3 == 0, fill), flag=[0, 1] * 100, w=2
    )
    dense = dense.astype(dict.fromkeys(["BMI", "flag", "w"], kind))
    sparse = dense.astype(dict.fromkeys(["BMI", "flag", "w"], pd.SparseDtype(kind, fill)))
    net = bnet.learn(dense, "Ill", weights="w")
    assert bnet.learn(sparse, "Ill", weights="w").dumps() == net.dumps()
    assert bnet.update(net, sparse).dumps() == bnet.update(net, dense).dumps()
    assert net.predict(sparse, "Ill").equals(net.predict(dense, "Ill"))
    found, expected = (bnet.evaluate(net, frame, "Ill", folds=2) for frame in (sparse, dense))
    assert found.log_loss == expected.log_loss


def test_another_librarys_frame_is_named_in_full():
    with pytest.raises(
        bnet.QueryError, match=r"not a dask\w*\.DataFrame: convert it with \.compute"
    ):
        bnet.learn(dd.from_pandas(CASES, npartitions=2))
    with pytest.raises(bnet.QueryError, match=r"not a polars\.Series$"):
        bnet.learn(pl.Series(["yes", "no"]))
