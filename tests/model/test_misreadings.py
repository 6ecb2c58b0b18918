"""Models, values and arguments that could be taken for something else."""

import datetime
import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import analysis

ASIA, CAB = bnet.example("asia"), bnet.example("cab")
CASES = ASIA.sample(60, seed=0)
NUMBERS = """
nodes:
  Income: {range: {edges: [0, 100, 1000, 2000000]}, table: [0.2, 0.3, 0.5]}
  Count: {range: {from: 0, to: 1999, whole: true}}
  Each: {repeat: 3, range: {edges: [0, 100, 2000]}, table: [0.2, 0.8]}
"""


@pytest.mark.parametrize("name", ["Treat", "treat"])
def test_a_decision_cannot_share_a_name_with_a_node(name):
    text = "bnet: 2\nnodes: {Treat: {table: {a: 1}}}\ndecisions:\n  " + name + ": {utility: {a: 1}}"
    with pytest.raises(bnet.ModelError, match=f"line 4: the decision '{name}' .* rename one"):
        bnet.loads(text)


@pytest.mark.parametrize("kind", ["table", "formula"])
@pytest.mark.parametrize(
    ("row", "sound"),
    [
        ("{a: 99.95%}", False),
        ("{a: 0.999}", False),
        ("{a: 1 - 1e-9}", False),
        ("{a: 0.5, b: 0.4995}", False),
        ("{a: 0.5, b: 0.5 - 0.0005}", False),
        ("{a: 1}", True),
        ("{a: 0.333, b: 0.333, c: 0.333}", True),
        ("{a: 0.9877, b: 0.01226}", True),
        ("{a: 1/3, b: 2/3}", True),
    ],
)
def test_states_left_out_get_0_only_if_nothing_is_left_over(kind, row, sound):
    text = f"nodes: {{X: {{states: [a, b, c, d, e], {kind}: {row}}}}}"
    if sound:
        assert bnet.loads(text).query("X")["e"] == 0
    else:
        with pytest.raises(bnet.ModelError, match="does not say which"):
            bnet.loads(text)


def test_a_short_row_from_another_tool_is_saved_in_full():
    uai = "BAYES 1 8 1 1 0 8 0.9995 0 0 0 0 0 0 0"
    assert bnet.loads(bnet.loads(uai, format="uai").dumps()).query("X0")["0"] == 1


def test_a_new_value_for_a_sound_stored_file_is_held_to_the_rules():
    text = "params: {p: 1}\nnodes: {X: {states: [a, b, c], table: {a: p}}}"
    with pytest.raises(bnet.ModelError, match="does not say which"):
        bnet.loads(bnet.loads(text).dumps(), params={"p": 0.9995})


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("Income=1,250,000", 0.5),
        ("Income=10,20", "write '10.20' or '10..20'"),
        ("Income=>1,000,500", 0.25),
        ("Income=1,250", "could be 1250 or 1.25"),
        ("Income=12,50,000", "leave out its commas"),
        ("Count=1,2,3", 3 / 2000),
        ("Count=1,250", "one number or 2"),
        ("Count=1, 250", 2 / 2000),
        ("Each=10,500", 0.16),
        ("Each=1,500", "one number or 2"),
    ],
)
def test_commas_in_the_shell(cli, finding, expected):
    Path("m.yaml").write_text(NUMBERS + "  Y: {table: {a: 1}}")
    ran = cli("explain", "m.yaml", "Y", "-e", finding, "--json")
    if isinstance(expected, str):
        assert expected in ran.err
    else:
        assert json.loads(ran.out)["probability"] == pytest.approx(expected)


@pytest.mark.parametrize("make", [list, np.array, pd.Series, iter])
def test_two_numbers_are_ambiguous(make):
    with pytest.raises(bnet.QueryError, match="an interval or two bins"):
        bnet.loads(NUMBERS).probability({"Income": make([50, 5000])})


BAND = pd.Interval(0, 10)


@pytest.mark.parametrize(
    ("states", "value"),
    [
        *[(["yes", "no"], value) for value in ("true", "TRUE", True, np.True_, " Yes")],
        *[(["1", "0"], value) for value in ("1.0", 1.0, np.int8(1), Decimal("1.00"))],
        (["(0, 10]", "(10, 20]"], BAND),
        (["2024-03-01", "x"], datetime.date(2024, 3, 1)),
        (["2024-03-01", "x"], pd.Timestamp("2024-03-01")),
        (["2024-03", "x"], pd.Period("2024-03")),
    ],
)
def test_evidence_frames_and_files_match_values_alike(tmp_path, states, value):
    net = bnet.from_dict({"nodes": {"X": {"states": states, "table": [0.25, 0.75]}}})
    frame = pd.DataFrame({"X": [value]})
    frame.to_csv(tmp_path / "c.csv", index=False), frame.to_parquet(tmp_path / "c.parquet")
    assert net.probability({"X": value}) == 0.25
    assert net.query("X", do={"X": value}).iloc[0] == 1
    for each in (frame, *(bnet.read_cases(path, net) for path in tmp_path.iterdir())):
        assert np.exp(net.log_probabilities(each)).tolist() == pytest.approx([0.25])


def test_a_table_goes_back_by_its_labels():
    nodes = {name: {"table": ASIA.table(name)} for name in ASIA.variables}
    table, parents = ASIA.table("dysp"), ASIA.parents("dysp")
    for given in (
        table,
        table.T,
        table.swaplevel(),
        table.iloc[::-1],
        table.rename_axis([None] * 2),
    ):
        net = bnet.from_dict({"nodes": nodes | {"dysp": {"parents": parents, "table": given}}})
        for name in ASIA.variables:
            assert net.table(name).sort_index().equals(ASIA.table(name).sort_index())


def test_a_table_with_no_names_goes_by_its_sums_or_is_refused():
    def child(rows, labels):
        node = {"parents": ["A"], "table": pd.DataFrame(rows, labels, labels)}
        parent = {"table": dict.fromkeys(labels, Fraction(1, len(labels)))}
        return bnet.from_dict({"nodes": {"A": parent, "B": node}}).table("B").to_numpy().tolist()

    rows = [[0.9, 0.1], [0.2, 0.8]]
    assert child(rows, ["y", "n"]) == child(np.transpose(rows), ["y", "n"]) == rows
    with pytest.raises(bnet.ModelError, match="by rows or by columns"):
        child(np.roll(np.eye(3), 1, 0), ["a", "b", "c"])


def test_an_iterator_is_evidence_as_a_list_is():
    seen, frame = ["blue", "blue", "red"], pd.DataFrame({"Witness_9": ["blue"] * 4})
    for job in (
        lambda e: analysis.sweep(CAB, "Culprit", "reliability", [0.6, 0.7], e),
        lambda e: analysis.param_sensitivity(CAB, "Culprit", "blue", e),
        lambda e: analysis.swings(CAB, "Culprit", "blue", e),
        lambda e: analysis.bayes_table(CAB, "Culprit", e),
        lambda e: analysis.trace(CAB, "Culprit", e),
        lambda e: CAB.predict(dd.from_pandas(frame, npartitions=2), "Culprit", e).compute(),
    ):
        assert job({"Witness": iter(seen)}).equals(job({"Witness": seen}))


def test_a_misnamed_column_does_not_hide_its_node():
    renamed = CASES.rename(columns={"lung": "lung_cancer"})
    for job in (bnet.fit, lambda *a, **k: bnet.evaluate(*a, "xray", folds=2, **k)):
        with pytest.raises(bnet.QueryError, match="no column for 'lung', and no node for 'lung_c"):
            job(ASIA, renamed)
    for options in ({"hidden": "lung"}, {"fixed": ["lung"]}, {"ignore": "lung_cancer"}):
        assert bnet.fit(ASIA, renamed, **options).report.hidden == ["lung"]
    assert bnet.evaluate(ASIA, renamed, "xray", folds=2, hidden="lung").rows == 60
    with pytest.raises(bnet.QueryError, match="'lung' has a column"):
        bnet.fit(ASIA, CASES, hidden=["lung"])


def test_a_column_can_be_said_not_to_be_evidence():
    frame = pd.DataFrame({"xray": ["yes"], "tab": [3], "smoke": ["no"]})
    with pytest.raises(bnet.QueryError, match=r"looks like 'tub'.*ignore="):
        ASIA.predict(frame, "lung")
    expected = pytest.approx(ASIA.query("lung", {"xray": "yes"}).tolist())
    assert ASIA.predict(frame, "lung", ignore=["tab", "smoke"]).iloc[0].tolist() == expected
    lazy = ASIA.predict(dd.from_pandas(frame), "lung", ignore=["tab", "smoke"])
    assert lazy.compute().iloc[0].tolist() == expected


@pytest.mark.parametrize(
    ("value", "expected", "code"),
    [("9e-7", "1e-9", 1), ("9e-7", "0", 1), ("9e-7", "9.05e-7", 0), ("1/3", "0.333333", 0)],
)
def test_a_rare_answer_must_be_near_what_is_expected(cli, value, expected, code):
    for law in (f"table: {{yes: {value}}}", f"formula: {{yes: 2 * U * {value}}}"):
        Path("m.yaml").write_text(
            f"nodes: {{U: {{distribution: 'uniform(0, 1)'}}, X: {{states: [yes, no], {law}}}}}\n"
            f"queries: {{q: {{target: X, expect: {{yes: {expected}}}}}}}"
        )
        assert cli("check", "m.yaml").code == code


@pytest.mark.parametrize(("expected", "code"), [("1 - 1e-9", 1), ("0.999999", 0), ("1", 0)])
def test_so_must_a_near_certainty_to_its_digits(cli, expected, code):
    Path("m.yaml").write_text(
        "nodes: {X: {states: [yes, no], table: {yes: 4e-7}}}\n"
        f"queries: {{q: {{target: X, expect: {{no: {expected}}}}}}}"
    )
    assert cli("check", "m.yaml").code == code


def test_evidence_against_an_intervention_says_that_it_comes_after():
    with pytest.raises(bnet.ImpossibleEvidence, match="seen after the intervention") as caught:
        ASIA.query("lung", {"smoke": "yes"}, do={"smoke": "no"})
    assert "table" not in str(caught.value)


def test_arguments_of_any_fitting_type():
    assert CAB.with_params(pd.Series({"reliability": 0.75})).params["reliability"] == 0.75
    assert bnet.example("cab", pd.Series({"witnesses": 3.0})).variables[-1] == "Witness_3"
    costs = {"xray": 4.0, "smoke": 0.5}
    for given in (pd.Series(costs), {name: Fraction(cost) for name, cost in costs.items()}):
        assert analysis.next_test(ASIA, "lung", costs=given).equals(
            analysis.next_test(ASIA, "lung", costs=costs)
        )
    assert bnet.fit(ASIA, CASES, Fraction(1, 2)).dumps() == bnet.fit(ASIA, CASES, 0.5).dumps()
    assert (
        bnet.evaluate(ASIA, CASES, "lung", folds=3.0).brier
        == bnet.evaluate(ASIA, CASES, "lung", folds=3).brier
    )
    assert ASIA.sample(1e1, seed=np.int64(2)).equals(ASIA.sample(10, seed=2.0))
    assert bnet.loads(ASIA.dumps().encode("utf-16")).dumps() == ASIA.dumps()


CALLS = {
    ASIA.sample: {"count": 2, "seed": 0},
    ASIA.with_limits: {"memory": 10**6, "work": 1e6, "accuracy": 0.01},
    lambda **k: ASIA.likelihood_weighting("lung", **k): {"samples": 500, "seed": 0},
    lambda **k: bnet.fit(ASIA, CASES, **k): dict.fromkeys(
        ("pseudocount", "prior_weight", "seed", "max_iterations", "tolerance"), 1
    ),
    lambda **k: bnet.learn(CASES[["lung"]], **k): dict.fromkeys(
        ("bins", "max_parents", "pseudocount", "seed"), 2
    ),
    lambda **k: bnet.evaluate(ASIA, CASES, "lung", **k): {"folds": 2, "seed": 0},
    lambda **k: analysis.swings(ASIA, "lung", "yes", **k): {"top": 1, "relative": 0.1},
    lambda **k: analysis.summary(bnet.loads(NUMBERS), "Income", **k): {"level": 0.5},
    lambda **k: ASIA.draw(around="lung", **k): {"radius": 1},
}


@pytest.mark.parametrize(
    ("call", "name"), [(call, name) for call, names in CALLS.items() for name in names]
)
def test_a_bad_number_is_refused_by_the_name_of_its_argument(call, name):
    for bad in ("many", float("nan"), [1, "x"], 1j, *[-1] * (name != "tolerance")):
        with pytest.raises(bnet.BnetError, match=name):
            call(**{**CALLS[call], name: bad})


@pytest.mark.parametrize(("labels", "value"), [("[lo, lo, hi]", "lo"), ("[1, 2, 3]", "3")])
def test_a_label_that_could_be_two_bins(labels, value):
    net = bnet.loads(f"nodes: {{X: {{range: {{edges: [0, 2, 4, 6]}}, state_labels: {labels}}}}}")
    with pytest.raises(bnet.QueryError, match="could be any of"):
        net.probability({"X": value})


def test_several_things_are_not_one(cli):
    with pytest.raises(bnet.QueryError, match="use predict"):
        ASIA.query("lung", CASES[["xray"]])
    assert "1,000 could be one" in cli("query", "thief", "--likelihood", "Thief=1,000,1").err
    assert "--from" in cli("sweep", "cab", "Culprit", "reliability", "--from", "0,5").err
