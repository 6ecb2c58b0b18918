"""Frames and columns of polars and Arrow, against the answer for the same data in pandas."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import bnet
from bnet.sklearn import BayesNetClassifier
from bnet.support.data_frames import as_pandas

ASIA = bnet.example("asia")
CHAIN = bnet.example("umbrella")
STEPS = {"Umbrella": ["yes", None, "no", "yes", "yes"]}


def with_blanks(rows):
    cases = ASIA.sample(rows, seed=0).astype(object)
    cases.iloc[::7, 2] = None
    return cases.to_dict("list")


CASES = with_blanks(300)


@pytest.fixture(params=[pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch])
def other(request):
    return request.param


@pytest.fixture(params=[pl.Series, pa.array, lambda values: pa.chunked_array([values])])
def column(request):
    return request.param


@pytest.mark.parametrize("data", [None, {"a": 1}, [1], "a", np.ones(2), pd.DataFrame(CASES)])
def test_anything_else_is_left_as_it_is(data):
    assert as_pandas(data) is data


def test_scoring(other):
    frame, same = other(CASES), pd.DataFrame(CASES)
    assert_frame_equal(
        ASIA.predict(frame, "lung", ignore="tub"), ASIA.predict(same, "lung", ignore="tub")
    )
    assert_series_equal(ASIA.log_probabilities(frame), ASIA.log_probabilities(same))
    with pytest.raises(bnet.QueryError, match="row 1, column 'xray'"):
        ASIA.predict(other({"xray": ["yes", "maybe"]}), "lung")


def test_two_columns_of_one_name_are_refused_as_in_pandas():
    with pytest.raises(bnet.QueryError, match="are both 'xray'"):
        ASIA.predict(pa.table([["yes"], ["no"]], names=["xray", "xray"]), "lung")


def test_learning(other):
    frame, same = other(CASES), pd.DataFrame(CASES)
    fitted = bnet.fit(ASIA, same, 1)
    assert bnet.fit(ASIA, frame, 1).dumps() == fitted.dumps()
    assert bnet.update(fitted, frame).dumps() == bnet.update(fitted, same).dumps()
    assert bnet.learn(frame).dumps() == bnet.learn(same).dumps()
    assert_frame_equal(
        bnet.link_strength(frame, resamples=2), bnet.link_strength(same, resamples=2)
    )
    found, expected = (bnet.evaluate(ASIA, each, "bronc") for each in (frame, same))
    assert found.log_loss == expected.log_loss


def test_steps_in_time(other):
    frame, same = other(STEPS), pd.DataFrame(STEPS)
    assert CHAIN.mpe(frame) == CHAIN.mpe(same)
    assert_frame_equal(*(bnet.analysis.track(CHAIN, "Rain", each) for each in (frame, same)))
    assert_frame_equal(*(bnet.analysis.trace(CHAIN, "Rain_1", each) for each in (frame, same)))
    days = STEPS | {"Rain": STEPS["Umbrella"][::-1], "week": [1, 1, 1, 2, 2]}
    found, expected = (bnet.fit(CHAIN, f(days), 1, sequence="week") for f in (other, pd.DataFrame))
    assert found.dumps() == expected.dumps()


def test_one_row_is_evidence_and_more_are_refused(other):
    assert_series_equal(
        ASIA.query("lung", other({"xray": ["yes"]})), ASIA.query("lung", {"xray": "yes"})
    )
    with pytest.raises(bnet.QueryError, match="use predict"):
        ASIA.query("lung", other({"xray": ["yes", "no"]}))


def test_the_classifier(other):
    features = {name: values for name, values in CASES.items() if name != "bronc"}
    found, expected = (
        BayesNetClassifier("naive").fit(frame, y).predict_proba(frame)
        for frame, y in [
            (other(features), pl.Series(CASES["bronc"])),
            (pd.DataFrame(features), pd.Series(CASES["bronc"])),
        ]
    )
    assert found.tolist() == expected.tolist()


def test_a_table_has_its_parents_as_columns(other):
    columns = {"either": ["no", "yes"] * 2, "bronc": ["yes", "yes", "no", "no"]}
    columns |= {"yes": [0.1, 0.2, 0.3, 0.4], "no": [0.9, 0.8, 0.7, 0.6]}
    tables = other(columns), pd.DataFrame(columns).set_index(["either", "bronc"])
    found, expected = (ASIA.edit({"dysp": {"table": table}}) for table in tables)
    assert found.dumps() == expected.dumps()
    net = bnet.from_dict({"nodes": {"Coin": {"table": other({"heads": [0.25], "tails": [0.75]})}}})
    assert net.query("Coin").to_dict() == {"heads": 0.25, "tails": 0.75}


def test_strengths_in_a_picture(other):
    columns = {"parent": ["smoke"], "child": ["lung"], "strength": [0.5]}
    found, expected = (
        [patch.get_linewidth() for patch in ASIA.draw(strength=f(columns)).axes[0].patches]
        for f in (other, pd.DataFrame)
    )
    assert found == expected


def test_columns(column):
    frame, weights = pd.DataFrame(CASES).rename(index=str), [1, 2, 3] * 100
    found, expected = (bnet.learn(frame, weights=each) for each in (column(weights), weights))
    assert found.dumps() == expected.dumps()
    found, expected = (bnet.fit(ASIA, frame, weights=each) for each in (column(weights), weights))
    assert found.dumps() == expected.dumps()
    seen, weights = ["yes", None, "no"], [0.2, 0.6]
    assert_series_equal(
        CHAIN.query("Rain_2", {"Umbrella": column(seen)}, likelihood={"Rain_1": column(weights)}),
        CHAIN.query("Rain_2", {"Umbrella": seen}, likelihood={"Rain_1": weights}),
    )


@pytest.mark.parametrize(
    ("states", "values"),
    [
        (["1", "2"], [2, None, 1]),
        (["no", "yes"], [True, None, False]),
        (
            ["2024-01-01", "2024-01-02"],
            [datetime.date(2024, 1, 2), None, datetime.date(2024, 1, 1)],
        ),
    ],
)
def test_a_null_is_a_blank_in_a_column_of_any_type(other, states, values):
    net = bnet.from_dict({"nodes": {"A": {"states": states, "table": [0.25, 0.75]}}})
    found = np.exp(net.log_probabilities(other({"A": values})))
    assert found.tolist() == pytest.approx([0.75, 1, 0.25])


WORDS = ["mid", None, "low", "top"]


@pytest.mark.parametrize(
    ("frame", "categories"),
    [
        (pl.DataFrame({"A": WORDS}, {"A": pl.Categorical}), ["low", "mid", "top"]),
        (pl.DataFrame({"A": WORDS}, {"A": pl.Enum(["top", "mid", "low", "x"])}), None),
        (pa.table({"A": pa.array(WORDS).dictionary_encode()}), ["mid", "low", "top"]),
    ],
)
def test_categories_keep_an_order_that_is_declared(frame, categories):
    same = pd.DataFrame({"A": pd.Categorical(WORDS, categories or ["top", "mid", "low", "x"])})
    found, expected = (bnet.fit({"nodes": {"A": {}}}, each) for each in (frame, same))
    assert_frame_equal(found.table("A"), expected.table("A"))
