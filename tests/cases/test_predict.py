"""Scoring the rows of a data frame."""

import math

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.cases import frames

ASIA = bnet.example("asia")


def test_blanks_are_unobserved_and_order_is_kept(monkeypatch):
    monkeypatch.setattr(frames, "_BLOCK_FIELDS", 1)
    cases = {30: {"xray": "yes"}, 10: {}, 20: {"xray": "no", "smoke": "yes"}}
    frame = pd.DataFrame(list(cases.values()) * 500, index=list(cases) * 500)
    frame = frame.assign(id="007", lung="not evidence")
    result = ASIA.predict(frame, "lung")
    assert result.index.equals(frame.index)
    assert result.columns.tolist() == ["yes", "no"]
    assert np.allclose(result, [ASIA.query("lung", case) for case in cases.values()] * 500)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["yes", None, "no"], dtype=object),
        pd.Series([" YES", " ", "No"], dtype="string"),
        pd.Series(pd.Categorical(["yes", None, "no"], categories=["unused", "no", "yes"])),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series([True, np.nan, False], dtype=object),
    ],
)
def test_kinds_of_column(column):
    logs = ASIA.log_probabilities(pd.DataFrame({"Asia ": column}))
    assert np.exp(logs).tolist() == pytest.approx([0.01, 1, 0.99])


@pytest.mark.parametrize("dtype", ["int64", "Int8", "float64", "category"])
def test_numbers_are_names(dtype):
    net = bnet.loads("nodes: {A: {table: {2: 0.1, 1: 0.2, 0: 0.7}}}")
    frame = pd.DataFrame({"A": pd.Series([0, 2], dtype=dtype)})
    assert np.exp(net.log_probabilities(frame)).tolist() == pytest.approx([0.7, 0.1])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["xray", "smkoe"], "'smkoe'.*looks like 'smoke'"),
        (["xray", "X-ray", "XRAY"], "both 'xray'"),
        (["xray", "tbu"], "looks like 'tub'"),
        (["id", "lung"], "no column can serve"),
    ],
)
def test_bad_columns(columns, message):
    with pytest.raises(bnet.QueryError, match=message):
        ASIA.predict(pd.DataFrame("yes", [0], columns), "lung")


def test_bad_rows_are_named_or_coerced():
    frame = pd.DataFrame({"tub": ["no", "yse", "yes", ["no"]], "either": "no"}, index=list("abcd"))
    with pytest.raises(bnet.QueryError, match=r"row 'b', column 'tub'.*Did you mean 'yes'"):
        ASIA.predict(frame.iloc[:3], "smoke")
    with pytest.raises(bnet.ImpossibleEvidence, match="row 'c'") as caught:
        ASIA.predict(frame.loc[["a", "c"]], "smoke")
    assert caught.value.findings == {"tub": "yes", "either": "no"}
    assert ASIA.predict(frame, "smoke", errors="coerce")["yes"].isna().tolist() == [0, 1, 1, 1]
    assert ASIA.log_probabilities(frame, errors="coerce")["c"] == -math.inf


def test_no_rows():
    assert ASIA.predict(pd.DataFrame({"xray": []}), "lung").shape == (0, 2)


def test_no_row_underflows():
    net = bnet.example("cab", params={"witnesses": 3000})
    said = [["blue"] * 1501 + ["red"] * 1499, ["blue"] + [None] * 2999]
    frame = pd.DataFrame(said, columns=net.variables[1:])
    assert net.predict(frame, "Culprit")["blue"].tolist() == pytest.approx([3 / 7, 1 / 3])
    expected = 1499 * math.log(0.24) + math.log(0.21)
    assert net.log_probabilities(frame)[0] == pytest.approx(expected)


def test_true_is_not_one_in_any_order():
    for values in ([1, True, "TRUE"], [True, 1, "TRUE"]):
        scored = ASIA.predict(pd.DataFrame({"xray": values}, dtype=object), "lung", errors="coerce")
        assert scored["yes"].isna().tolist() == [type(value) is int for value in values]


def test_several_targets_share_the_evidence_of_the_other_columns(cli):
    net = bnet.example("asia")
    cases = pd.DataFrame({"xray": ["yes", "no"], "tub": ["yes", "no"]}, index=[7, 3])
    found = net.predict(cases, ["LUNG", "tub"])
    assert found.columns.names == ["variable", "state"]
    assert found.attrs["method"] == "tables"
    for target in ("lung", "tub"):
        for row, xray in cases["xray"].items():
            expected = net.query(target, {"xray": xray}).to_dict()
            assert found[target].loc[row].to_dict() == pytest.approx(expected)
    assert net.predict(cases, ["lung"]).columns.tolist() == [("lung", "yes"), ("lung", "no")]
    with pytest.raises(bnet.QueryError, match="named twice"):
        net.predict(cases, ["lung", "Lung"])

    cases.to_csv("c.csv", index=False)
    assert cli("predict", "asia", "c.csv", "lung", "tub", "-o", "o.csv").code == 0
    scored = pd.read_csv("o.csv").iloc[:, 2:]
    assert list(scored) == ["P(lung=yes)", "P(lung=no)", "P(tub=yes)", "P(tub=no)"]
    assert scored.to_numpy() == pytest.approx(found.to_numpy())
