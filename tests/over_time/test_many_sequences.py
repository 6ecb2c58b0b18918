"""Many sequences in one call, against the same sequences one at a time."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import bnet
from bnet.analysis import track

UMBRELLA, MACHINE = bnet.example("umbrella"), bnet.example("machine")
ROWS = pd.DataFrame(
    {
        "unit": ["north", "east", "north", "west", "east", "north"],
        "week": [1, 1, 2, 1, 2, 3],
        "Vibration": ["low", "high", None, "low", "high", "high"],
        "Load": [None, None, "heavy", None, None, None],
    }
)
UNITS = {
    "north": (3, {"Vibration": ["low", None, "high"], "Load": "heavy"}),
    "east": (2, {"Vibration": ["high", "high"]}),
    "west": (1, {"Vibration": ["low"]}),
}


def unrolled(weeks):
    return MACHINE.with_params({"weeks": weeks})


@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize("target", ["Wear", "Load"])
@pytest.mark.parametrize("steps", [None, 5])
def test_each_is_tracked_by_itself(target, filtered, steps):
    options = {"most_likely": True, "likelihood": {"Scrap_1": [1, 2]}}
    found = track(MACHINE, target, ROWS, filtered, sequence="unit", steps=steps, **options)
    assert found.index.names == ["unit", "step"]
    assert found.index.unique("unit").tolist() == list(UNITS)
    assert found.attrs["observed"] == 3
    for unit, (weeks, evidence) in UNITS.items():
        expected = track(MACHINE, target, evidence, filtered, steps=steps or weeks, **options)
        pd.testing.assert_frame_equal(found.loc[unit], expected)


def test_each_has_a_log_probability():
    found = MACHINE.log_probabilities(ROWS, {"Scrap_1": "normal"}, sequence="unit")
    assert (found.index.name, found.name) == ("unit", "log_probability")
    expected = {
        unit: unrolled(weeks).log_probability(evidence | {"Scrap_1": "normal"})
        for unit, (weeks, evidence) in UNITS.items()
    }
    assert found.to_dict() == pytest.approx(expected)
    other = MACHINE.log_probabilities(pl.from_pandas(ROWS), {"Scrap_1": "normal"}, sequence="unit")
    pd.testing.assert_series_equal(other, found)


def test_each_has_a_path():
    best = MACHINE.mpe(ROWS, ["Load", "Wear"], sequence="unit")
    each = {unit: unrolled(n).mpe(seen, ["Load", "Wear"]) for unit, (n, seen) in UNITS.items()}
    assert best.log_probability == pytest.approx(sum(b.log_probability for b in each.values()))
    assert best.states == {(u, name): s for u in each for name, s in each[u].states.items()}
    for unit, own in each.items():
        pd.testing.assert_frame_equal(best.path.loc[unit], own.path)
    assert best.path.loc["north", "Load"].tolist() == ["heavy"] * 3


def test_a_path_has_a_row_for_each_step():
    seen = {"Umbrella": ["yes", "yes", None, "no", "no"], "Rain_1": "no"}
    best = UMBRELLA.mpe(seen)
    assert "states" not in vars(best)
    assert best.path.index.equals(pd.RangeIndex(1, 6, name="step"))
    assert best.path.to_dict("list") == {
        "Rain": ["no"] * 5,
        "Umbrella": ["yes", "yes", "no", "no", "no"],
    }
    assert list(best.states) == ["Rain_2", "Rain_3", "Rain_4", "Rain_5", "Umbrella_3"]
    copy = pickle.loads(pickle.dumps(best))
    assert copy == best
    assert copy.path.equals(best.path)

    some = UMBRELLA.mpe(seen, ["Rain_2"]).path["Rain"]
    assert some.isna().tolist() == [False, False, True, True, True]
    plain = bnet.example("asia").mpe({"xray": "yes"}, ["lung", "tub"])
    assert plain.path.to_dict("index") == {1: plain.states}


def test_densities_are_scored():
    net = bnet.loads("""
        nodes:
          Bias: {range: {from: 0, to: 4, bins: 2}, density: 1}
          H: {repeat: 2, states: [a, b], previous: [H], first: [1, 0],
              table: {a: [0, 1], b: [1, 0]}}
          X: {repeat: 2, parents: [H], distribution: {a: "normal(0, 1)", b: "normal(5, 2)"}}
          N: {repeat: 2, parents: [H], distribution: {a: "poisson(1)", b: "poisson(3)"}}
    """)
    rows = pd.DataFrame(
        {"id": [1, 1, 2], "X": [0.3, 4, -1], "N": [0, 2, None], "Bias": [1.5, 1.5, None]}
    )
    first = stats.norm.pdf(0.3) * stats.norm(5, 2).pdf(4) * stats.poisson([1, 3]).pmf([0, 2]).prod()
    found = net.log_probabilities(rows, sequence="id")
    assert np.exp(found).tolist() == pytest.approx([first / 4, stats.norm.pdf(-1)])


def test_impossible_and_unknown_values():
    rows = pd.DataFrame({"id": [7, 8, 8], "Wear": ["good", "worn", "good"]})
    logs = MACHINE.log_probabilities(rows, sequence="id")
    assert logs.tolist() == pytest.approx([np.log(0.95), -np.inf])
    cause = "sequence '?8'?: the evidence is impossible: Wear_1=worn and Wear_2=good"
    with pytest.raises(bnet.ImpossibleEvidence, match=cause):
        track(MACHINE, "Scrap", rows, sequence="id")
    with pytest.raises(bnet.ImpossibleEvidence, match=cause):
        MACHINE.mpe(rows, sequence="id")

    rows = rows.replace("worn", "torn")
    with pytest.raises(bnet.QueryError, match=r"row 1, column 'Wear'.*unknown=\"blank\""):
        MACHINE.log_probabilities(rows, sequence="id")
    assert MACHINE.log_probabilities(rows, sequence="id", errors="coerce").isna().tolist() == [0, 1]
    found = MACHINE.log_probabilities(rows, sequence="id", unknown="blank")[8]
    assert found == pytest.approx(MACHINE.log_probability({"Wear_2": "good"}))


def test_a_sequence_too_long_to_unroll_names_its_impossible_step():
    wear = pd.Categorical.from_codes(
        np.where(np.arange(400_000) == 350_000, 1, 0), ["good", "worn"]
    )
    with pytest.raises(bnet.ImpossibleEvidence, match="step 350,002 cannot follow"):
        track(MACHINE, "Scrap", pd.DataFrame({"Wear": wear}), True)


def test_no_rows_give_no_rows():
    flips = pd.DataFrame({"Flip": [], "id": []})
    assert bnet.example("coin").mpe(flips, sequence="id").path.empty
    assert track(MACHINE, "Wear", ROWS[:0], sequence="unit").shape == (0, 3)
    assert MACHINE.log_probabilities(ROWS[:0], sequence="unit").empty
    assert MACHINE.mpe(ROWS[:0], sequence="unit").path.empty
    pd.testing.assert_frame_equal(track(MACHINE, "Wear", ROWS[:0]), track(MACHINE, "Wear"))


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (ROWS, {"sequence": "site"}, "for the sequence: .*'site'"),
        (ROWS.assign(Load="heavy"), {"sequence": "Load"}, "'Load' is a node's"),
        (ROWS.assign(unit=[*"aabb", None, "c"]), {"sequence": "unit"}, "row 4, column 'unit'"),
        (ROWS[::-1], {"sequence": "unit"}, "column 'week': it goes back in time"),
        (ROWS[["unit", "Load"]], {"sequence": "unit"}, "no column is named for a repeated node"),
        (ROWS, {"sequence": "unit", "steps": 2}, "steps"),
        (ROWS, {"sequence": "unit", "do": {"Wear_3": "good"}}, "there is no 'Wear_3'"),
        ({"Vibration": ["low"]}, {"sequence": "unit"}, "must have a row for each step"),
        (ROWS, {}, r"start another sequence.*sequence="),
    ],
)
def test_refusals(rows, options, cause):
    with pytest.raises(bnet.QueryError, match=cause):
        track(MACHINE, "Wear", rows, **options)


def test_scores_are_refused_if_they_could_mean_something_else():
    with pytest.raises(bnet.QueryError, match="'Load' is given for all rows, and is also a column"):
        MACHINE.log_probabilities(ROWS, {"Load": "light"}, sequence="unit")
    with pytest.raises(bnet.QueryError, match="one sequence"):
        bnet.charts.track(track(MACHINE, "Wear", ROWS, sequence="unit"))


def test_in_the_shell(cli):
    ROWS.to_csv("weeks.csv", index=False)
    expected = track(MACHINE, "Wear", ROWS, sequence="unit")
    command = "track", "machine", "Wear", "weeks.csv", "--sequence", "unit"
    header, first, *_ = cli(*command).out.splitlines()
    assert header.split() == ["unit", "step", "good", "worn", "failed"]
    assert first.split()[:3] == ["north", "1", f"{expected.iloc[0, 0]:.6g}"]
    last = json.loads(cli(*command, "--json").out)[-1]
    assert last == {"sequence": "west", "step": 1, "posterior": expected.iloc[-1].to_dict()}
    assert cli(*command, "-o", "wear.csv").code == 0
    saved = pd.read_csv("wear.csv", index_col=["unit", "step"])
    assert saved.to_numpy() == pytest.approx(expected.to_numpy())
    assert "give a file" in cli("track", "machine", "Wear", "--sequence", "unit").err
    ROWS.rename(columns={"unit": "step"}).to_csv("steps.csv", index=False)
    assert cli(*command[:3], "steps.csv", "--sequence", "step", "-o", "o.csv").code == 0
    assert "one sequence: give its rows alone" in cli(*command, "-o", "wear.png").err


def test_other_evidence_fills_a_blank_and_never_replaces_a_row(cli, tmp_path):
    (tmp_path / "days.csv").write_text("Umbrella\nyes\nNA\nno\n")
    command = "track", "umbrella", "Rain"
    expected = cli(*command, "-e", "Umbrella=yes,yes,no").out
    assert cli(*command, "days.csv", "-e", "Umbrella_2=yes").out == expected
    assert "'Umbrella' is given twice" in cli(*command, "days.csv", "-e", "Umbrella_1=no").err


def two_chains(first, second):
    """A chain A, and beside it chains B and C that follow each other."""

    def chain(repeat, previous):
        table = {"x": [0.8, 0.2], "y": [0.3, 0.7]}
        parts = {"states": ["x", "y"], "first": [0.6, 0.4], "table": table}
        return {"repeat": repeat, "previous": [previous], **parts}

    nodes = {"A": chain(first, "A"), "B": chain(second, "C"), "C": chain(second, "B")}
    return bnet.from_dict({"nodes": nodes})


def test_chains_of_different_lengths():
    net, rows = two_chains(2, 6), pd.DataFrame({"A": ["x", None, "y"], "B": ["y", None, None]})
    longer = two_chains(3, 6)
    expected = longer.mpe({"A": ["x", None, "y"]}, longer.variables)
    assert net.mpe(rows[["A"]]).states == expected.states
    expected = longer.mpe(rows.to_dict("list"), longer.variables, do={"B_5": "y"})
    assert net.mpe(rows, do={"B_5": "y"}).states == expected.states
    found = track(net, "A", {"B": ["x", "y"]}, steps=3)["x"]
    assert found.tolist() == pytest.approx([0.6, 0.6, 0.6])


def test_filtering_never_looks_ahead_through_a_node_with_no_column():
    shown = {"repeat": 3, "parents": ["Coin"], "states": ["h", "t"]}
    shown["table"] = {"fair": [0.5, 0.5], "bent": [0.9, 0.1]}
    net = bnet.from_dict(
        {"nodes": {"Coin": {"table": {"fair": 0.5, "bent": 0.5}}, "V": shown, "W": shown}}
    )
    rows, later = pd.DataFrame({"V": [None, "h", "t"]}), {"W_3": [1, 9]}
    found = track(net, "V", rows.assign(id=1), True, sequence="id", likelihood=later)
    assert found["h"].iloc[0] == pytest.approx(0.7)
    pd.testing.assert_frame_equal(found.loc[1], track(net, "V", rows, True, likelihood=later))


def test_forecasts_of_a_sequence_too_long_to_unroll():
    rows = pd.DataFrame({"Umbrella": pd.Categorical(["yes"]).repeat(600_000)})
    assert track(UMBRELLA, "Rain", rows, steps=600_050)["yes"].iloc[-1] == pytest.approx(0.5)
    with pytest.raises(bnet.TooLarge, match="blank steps"):
        track(UMBRELLA, "Rain", rows, steps=10**9)
