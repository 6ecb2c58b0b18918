"""Filling blanks, against closed forms."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnet
from tests.laws import chance, network

ASIA = bnet.example("asia")
GAUSSIAN = network(X="normal(0, 1)", Y="normal(X, 1)", Z="normal(X + 3, 1)")
# A gamma prior on a Poisson rate, which only cells can answer: given n, it is gamma(2 + n, 1 / 2).
COUNTS = network(Rate="gamma(2, 1)", N="poisson(Rate)")
BINNED = network(
    Old=chance(0.5),
    Age={
        "range": {"edges": [0, 20, 100]},
        "parents": ["Old"],
        "table": {"yes": {"0..20": 0.1, "20..100": 0.9}, "no": {"0..20": 0.8, "20..100": 0.2}},
    },
)


def test_means_of_a_gaussian_network():
    frame = pd.DataFrame(
        {"X": [None, 1, None, None], "Y": [2, None, None, 1], "Z": [None] * 3 + [5]}
    )
    expected = [[1, 2, 4], [1, 1, 4], [0, 0, 3], [1, 1, 5]]
    assert bnet.impute(GAUSSIAN, frame).to_numpy(float) == pytest.approx(
        np.array(expected), abs=5e-3
    )


def test_means_on_cells_are_rounded_if_whole():
    filled = bnet.impute(COUNTS, pd.DataFrame({"Rate": [None, 2.7], "N": [4, None]}))
    assert filled["Rate"].tolist() == pytest.approx([3, 2.7], abs=0.01)
    assert filled["N"].tolist() == [4, 3]


def test_a_rows_blanks_are_drawn_together():
    frame = pd.DataFrame({"X": np.nan, "Y": np.nan, "Z": [5.0, 1.0] * 1000})
    drawn = bnet.impute(GAUSSIAN, frame, seed=0)
    assert drawn["Z"].equals(frame["Z"])
    for rows, mean in ((drawn[::2], 1), (drawn[1::2], -1)):
        assert rows[["X", "Y"]].mean().tolist() == pytest.approx([mean, mean], abs=0.12)
        truth = np.array([[0.5, 0.5], [0.5, 1.5]])
        assert rows[["X", "Y"]].cov().to_numpy() == pytest.approx(truth, abs=0.15)
    assert drawn.equals(bnet.impute(GAUSSIAN, frame, seed=0))


def test_draws_on_cells():
    drawn = bnet.impute(COUNTS, pd.DataFrame({"Rate": np.nan, "N": [0, 6] * 500}), seed=0)
    for rows, count in ((drawn[::2], 0), (drawn[1::2], 6)):
        assert stats.kstest(rows["Rate"], stats.gamma(2 + count, scale=0.5).cdf).pvalue > 0.01


def test_states_are_the_likeliest_or_are_drawn():
    frame = pd.DataFrame({"smoke": None, "bronc": ["yes", "no"] * 2000})
    assert bnet.impute(ASIA, frame)["smoke"].tolist() == ["yes", "no"] * 2000
    smokes = bnet.impute(ASIA, frame, seed=0)["smoke"] == "yes"
    assert [smokes[::2].mean(), smokes[1::2].mean()] == pytest.approx([2 / 3, 4 / 11], abs=0.03)


def test_a_table_over_bins_gets_what_its_column_has():
    def filled(age, **options):
        frame = pd.DataFrame({"Old": ["no", "yes"], "Age": [age, None]})
        return bnet.impute(BINNED, frame, **options)["Age"].tolist()

    assert filled(3.5) == pytest.approx([3.5, 0.1 * 10 + 0.9 * 60])
    assert 0 < filled(3.5, seed=0)[1] < 100
    assert filled("0..20") == ["0..20", "20..100"]
    assert filled(None) == ["0..20", "20..100"]


@pytest.mark.parametrize(
    ("given", "dtype", "expected"),
    [
        (True, "boolean", False),
        (True, object, False),
        ("YES", "string", "no"),
        ("yes", "category", "no"),
        ("yes", "string[pyarrow]", "no"),
    ],
)
def test_states_keep_their_columns_type(given, dtype, expected):
    frame = pd.DataFrame({"smoke": pd.Series([given, None], dtype=dtype), "bronc": "no"})
    filled = bnet.impute(ASIA, frame)["smoke"]
    assert filled.tolist() == [given, expected]
    assert filled.dtype.name == frame["smoke"].dtype.name


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [("float32", 1.75), ("Float64", 1.75), ("double[pyarrow]", 1.75), ("Int64", 2), (object, 1.75)],
)
def test_numbers_keep_their_columns_type(dtype, expected):
    frame = pd.DataFrame({"X": pd.Series([7, None], dtype=dtype), "Y": 3.5})
    filled = bnet.impute(GAUSSIAN, frame)["X"]
    assert filled.tolist() == pytest.approx([7, expected], abs=0.01)
    assert filled.dtype == frame["X"].dtype


def test_all_else_in_the_frame_is_kept():
    frame = pd.DataFrame(
        {"id": ["007", None, "x"], "SMOKE": ["No", "", "YES"], "bronc": "no", "dysp": np.nan},
        index=["b", "a", "b"],
    )
    before = frame.copy()
    filled = bnet.impute(ASIA, frame, ignore="dysp")
    assert frame.equals(before)
    assert filled.equals(frame.assign(SMOKE=["No", "No", "YES"]))
    assert filled.attrs["method"] == "tables"
    for seed in (None, 0):
        assert bnet.impute(ASIA, frame[:0], seed=seed).shape == (0, 4)
        assert bnet.impute(COUNTS, whole := COUNTS.sample(3, seed=0), seed=seed).equals(whole)


def test_bad_rows_are_named_or_left():
    frame = pd.DataFrame(
        {"lung": ["yes", "perhaps", "yes"], "either": ["no", "no", None], "xray": None},
        index=["odd", "typo", "fine"],
    )
    with pytest.raises(bnet.QueryError, match="row 'typo', column 'lung'"):
        bnet.impute(ASIA, frame)
    with pytest.raises(bnet.ImpossibleEvidence, match=r"row 'odd'.*lung=yes and either=no"):
        bnet.impute(ASIA, frame, unknown="blank")
    assert bnet.impute(ASIA, frame, errors="coerce")["xray"].tolist() == [None, None, "yes"]
    lenient = bnet.impute(ASIA, frame[1:], unknown="blank")
    assert lenient.to_numpy().tolist() == [["perhaps", "no", "no"], ["yes", "yes", "yes"]]


@pytest.mark.parametrize("seed", [None, 0])
def test_a_blank_decision_follows_its_policy(seed):
    net = bnet.loads("""
        nodes:
          Rain: {table: {yes: 0.5, no: 0.5}}
          Wet:
            parents: [Coat]
            distribution: {on: "normal(1, 0.01)", off: "normal(5, 0.01)"}
        decisions:
          Coat: {options: [on, off], knows: [Rain]}
        utilities:
          Comfort: {parents: [Rain, Coat], utility: {yes: {on: 1, off: 0}, no: {on: 0, off: 1}}}
    """)
    frame = pd.DataFrame(
        {"Rain": ["no", "yes", "no", "no"], "Coat": [None] * 3 + ["on"], "Wet": None}
    )
    filled = bnet.impute(net, frame, seed=seed)
    assert filled["Coat"].tolist() == ["off", "on", "off", "on"]
    assert filled["Wet"].tolist() == pytest.approx([5, 1, 5, 1], abs=0.05)
    means = net.predict(frame, "Wet", summary=True)["mean"]
    assert means.tolist() == pytest.approx([5, 1, 5, 1], abs=0.01)


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("result", ["csv", "xlsx", "parquet", "json"])
def test_the_command(cli, source, result):
    BINNED.save("m.yaml")
    old = pd.Categorical(["no", "yes", None])
    frame = pd.DataFrame({"id": ["a", "b", None], "Old": old, "Age": pd.array([3, None, 50])})
    getattr(frame, {"xlsx": "to_excel"}.get(source, f"to_{source}"))(f"in.{source}", index=False)
    output = ["--json"] if result == "json" else ["-o", f"out.{result}"]
    ran = cli("impute", "m.yaml", f"in.{source}", *output)
    assert ran.code == 0, ran.err
    filled = pd.DataFrame(json.loads(ran.out)) if result == "json" else bnet.read_cases(output[1])
    assert filled["id"].tolist()[:2] == ["a", "b"]
    assert filled["Old"].tolist() == ["no", "yes", "yes"]
    assert filled["Age"].astype(float).tolist() == pytest.approx([3, 55, 50])


def test_the_command_draws_and_counts_bad_rows(cli, tmp_path):
    (tmp_path / "in.csv").write_text("lung,either,smoke\nyes,no,\n" + "no,NA,?\n" * 50)
    assert "row 2" in cli("impute", "asia", "in.csv").err
    ran = cli("impute", "asia", "in.csv", "--coerce", "--seed", 1)
    assert ran.err.endswith("impossible evidence: 1\n")
    assert set(pd.read_csv(io.StringIO(ran.out))["smoke"][1:]) == {"yes", "no"}


@pytest.mark.parametrize("blank", [None, np.nan])
def test_the_command_fills_a_parquet_column_of_another_type(cli, blank):
    pd.DataFrame({"smoke": blank, "bronc": ["yes", "no"]}).to_parquet("in.parquet")
    assert cli("impute", "asia", "in.parquet", "-o", "out.parquet").code == 0
    assert pd.read_parquet("out.parquet")["smoke"].tolist() == ["yes", "no"]


def test_a_column_with_no_values_takes_their_type():
    assert bnet.impute(GAUSSIAN, pd.DataFrame({"X": [1.0], "Y": None}))["Y"].dtype == float
