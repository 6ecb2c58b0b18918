"""Fitting chains to sequences, against counts by hand and Baum-Welch."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from chains import forward_backward
from scipy import stats

import bnet
from bnet.spec.variants import with_steps

UMBRELLA, MACHINE = bnet.example("umbrella"), bnet.example("machine")
BARE = {
    "nodes": {
        "Site": None,
        "Rain": {"repeat": 2, "previous": ["Rain"]},
        "Wet": {"repeat": 2, "parents": ["Site", "Rain"]},
    }
}
DAYS = pd.DataFrame(
    [
        ("a", "x", "dry", "no"),
        ("b", "y", "rain", "yes"),
        ("a", None, "rain", "yes"),
        ("a", "x", "rain", "no"),
        ("c", "y", "rain", "yes"),
        ("b", "y", "dry", "no"),
        ("a", "x", "dry", "no"),
    ],
    columns=["id", "Site", "Rain", "Wet"],
)


def ragged(net, count, longest, seed=0):
    longer = bnet.Network(with_steps(net.model, net.model.chained, longest))
    frame = longer.sample(count, seed=seed, sequence="id")
    lengths = np.random.default_rng(seed).integers(1, longest, count, endpoint=True)
    return frame[frame.groupby("id").cumcount() < lengths[frame["id"] - 1]].reset_index(drop=True)


def test_whole_sequences_are_counted():
    net = bnet.fit(BARE, DAYS, 0, sequence="id")
    assert net.report.log_likelihoods == []
    for copy in (net, bnet.loads(net.dumps())):
        assert copy.query("Site", exact=True)["x"] == Fraction(1, 3)
        assert copy.query("Rain_1", exact=True)["rain"] == Fraction(2, 3)
        assert copy.table("Rain_2")["rain"].to_dict() == {"dry": 1, "rain": pytest.approx(1 / 3)}
        assert copy.table("Wet_1")["yes"]["x", "rain"] == 0.5


def test_weights_and_wide_frames_give_the_same_counts():
    long = UMBRELLA.sample(40, seed=1, sequence="id")
    weights = np.arange(40) % 3
    wide = bnet.fit(UMBRELLA, UMBRELLA.sample(40, seed=1), weights=weights)
    assert (
        bnet.fit(UMBRELLA, long, sequence="id", weights=weights.repeat(5)).dumps() == wide.dumps()
    )


def baum_welch_step(net, frame):
    """The log-likelihood, and the tables that one more step of EM would give."""
    start, moves, shows = (
        net.table(name).to_numpy() for name in ("Rain_1", "Rain_2", "Umbrella_1")
    )
    # No row is counted, so the two pseudocounts of each are shared out as it was typed.
    typed = [UMBRELLA.table(name).to_numpy() for name in ("Rain_1", "Rain_2", "Umbrella_1")]
    counts, total = [2 * table for table in typed], 0
    for _, rows in frame.groupby("id"):
        seen = rows["Umbrella"].cat.codes.to_numpy()
        fits = np.where(seen[:, None] < 0, 1, shows[:, seen].T)
        filtered, smoothed, log = forward_backward(np.log(start[0]), np.log(moves), np.log(fits))
        counts[0] += smoothed[0]
        counts[1] += moves * (filtered[:-1].T @ (smoothed[1:] / (filtered[:-1] @ moves)))
        counts[2] += smoothed.T @ (seen[:, None] == [0, 1])
        total += log
    return total, [each / each.sum(axis=1, keepdims=True) for each in counts]


def test_hidden_steps_and_blanks_against_baum_welch():
    frame = ragged(UMBRELLA, 60, 40).drop(columns="Rain")
    frame.loc[::7, "Umbrella"] = None
    net = bnet.fit(UMBRELLA, frame, sequence="id", tolerance=1e-12)
    log, tables = baum_welch_step(net, frame)
    assert (net.report.hidden, net.report.rows) == (["Rain"], len(frame))
    assert net.report.log_likelihoods[-1] == pytest.approx(log, abs=1e-3)
    for name, table in zip(("Rain_1", "Rain_2", "Umbrella_1"), tables, strict=True):
        assert net.table(name).to_numpy() == pytest.approx(table, abs=1e-4)


def test_the_machine_is_recovered_without_seeing_its_wear():
    net = bnet.fit(MACHINE, ragged(MACHINE, 1500, 20), sequence="id", ignore="Wear")
    for name in ("Wear_2", "Vibration_1", "Scrap_1"):
        assert net.table(name).to_numpy() == pytest.approx(MACHINE.table(name).to_numpy(), abs=0.04)
    assert net.params == MACHINE.params


def test_a_chain_is_fitted_through_numbers():
    net = bnet.loads("""
        nodes:
          S: {repeat: 1, states: [a, b], previous: [S], first: [0.5, 0.5], table: [0.5, 0.5]}
          X: {repeat: 1, parents: [S], distribution: {a: "normal(0, 1)", b: "normal(2, 1)"}}
          Often: {states: [yes, no], formula: {yes: count(S == 'a') > 0}}
    """)
    values = np.random.default_rng(0).normal(np.repeat([0, 2, 0, 2], 8))
    fitted = bnet.fit(net, pd.DataFrame({"id": 1, "X": values}), sequence="id")
    two_steps = bnet.Network(with_steps(fitted.model, ["S"], 2))
    start, moves = (two_steps.table(name).to_numpy() for name in ("S_1", "S_2"))
    fits = stats.norm.logpdf(values[:, None], [0, 2])
    filtered, smoothed, _ = forward_backward(np.log(start[0]), np.log(moves), fits)
    counts = 1 + moves * (filtered[:-1].T @ (smoothed[1:] / (filtered[:-1] @ moves)))
    assert moves == pytest.approx(counts / counts.sum(axis=1, keepdims=True), abs=1e-3)


def test_numeric_steps_need_no_table():
    structure = {"nodes": {"T": {"repeat": 2, "range": {"edges": [0, 10, 20]}, "previous": ["T"]}}}
    frame = pd.DataFrame({"id": 1, "T": [1, 2, 15, 16, 17]})
    net = bnet.loads(bnet.fit(structure, frame, 0, sequence="id").dumps())
    assert net.table("T_2").to_numpy().tolist() == [[0.5, 0.5], [0, 1]]


def test_a_decision_is_a_column():
    oil = bnet.example("oil")
    frame = pd.concat([oil.sample(2000, {"Test": test}, seed=0) for test in ("yes", "no")])
    net = bnet.fit(oil, frame)
    assert bnet.analysis.solve(net).expected_utility == pytest.approx(22.5, abs=3)
    assert net.report.hidden == net.report.fixed == []
    with pytest.raises(bnet.QueryError, match="no column for the decision 'Test'"):
        bnet.fit(oil, frame.drop(columns="Test"))


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (DAYS, {}, "'Rain' has a row for each step: name the column"),
        (DAYS, {"sequence": "ID no"}, "for the sequence: unknown column"),
        (DAYS.replace("c", " "), {"sequence": "id"}, "row 4, column 'id': it is blank"),
        (
            DAYS.replace("c", "#N/A"),
            {"sequence": "id"},
            "row 4, column 'id': it is blank or marked",
        ),
        (DAYS.replace("c", "A"), {"sequence": "id"}, "'a', 'A', which may be one sequence or two"),
        (DAYS.assign(Site=list("xyxxyxx")), {"sequence": "id"}, "rows 1 and 5 differ"),
        (DAYS, {"sequence": "id", "weights": [1, 1, 2, 1, 1, 1, 1]}, "row 2: a sequence has one"),
        (DAYS.rename(columns={"Wet": "Wet_1"}), {"sequence": "id"}, "'Wet_1' is one step"),
        (DAYS[:0].astype("category"), {"sequence": "id"}, "no rows|no values"),
    ],
)
def test_refusals(frame, options, cause):
    with pytest.raises(bnet.BnetError, match=cause):
        bnet.fit(BARE, frame, **options)
