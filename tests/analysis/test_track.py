"""Networks over time, against forward-backward and Viterbi."""

import re

import numpy as np
import pandas as pd
import pytest
from chains import Chain, forward_backward, viterbi
from scipy import stats

import bnet
from bnet import analysis
from bnet.analysis import track

UMBRELLA, MACHINE = bnet.example("umbrella"), bnet.example("machine")
AXES = {"Kind": (2, 3), "A": (1, 3), "B": (1, 2)}  # to sum out of the joint states

NOISY = """
nodes:
  State:
    {repeat: 3, states: [calm, wild], previous: [State], first: [0.9, 0.1],
     table: {calm: [0.8, 0.2], wild: [0.4, 0.6]}}
  Level: {repeat: 3, parents: [State], distribution: {calm: "normal(0, 1)", wild: "normal(2, 3)"}}
"""


def near(values, within=1e-10):
    return pytest.approx(np.asarray(values, float), abs=within)


def drawn(seed, steps):
    rng = np.random.default_rng(seed)
    chain, known = Chain(rng, steps), rng.integers(steps, endpoint=True)
    evidence = {
        name: [int(rng.integers(size)) if rng.random() < share else None for _ in range(known)]
        for name, size, share in (("Seen", 3, 0.8), ("B", 2, 0.15))
    }
    return chain, bnet.from_dict(chain.as_dict()), evidence


@pytest.mark.parametrize(("seed", "steps"), list(enumerate([1, 2, 3, 5, 8, 20, 50, 1501])))
def test_against_forward_backward_and_viterbi(seed, steps):
    chain, net, evidence = drawn(seed, steps)
    filtered, smoothed, log = forward_backward(*chain.as_hmm(evidence))
    for name, axes in AXES.items():
        for joint, flag in ((filtered, True), (smoothed, False)):
            found = track(net, name, evidence, filtered=flag)
            assert found.index.tolist() == list(range(1, steps + 1))
            assert found.to_numpy() == near(joint.reshape(-1, 2, 3, 2).sum(axis=axes))
    assert net.log_probability(evidence) == pytest.approx(log, abs=1e-9)

    path, best = viterbi(*chain.as_hmm(evidence))
    found = net.mpe(evidence, over=list(AXES))
    assert found.log_probability == pytest.approx(best - log, abs=1e-9)
    if steps < 100:  # a long path has ties
        expected = [str(state // 2 % 3) for state in path]
        assert [found.states[f"A_{step + 1}"] for step in range(steps)] == expected
        assert track(net, "A", evidence, most_likely=True).iloc[:, -1].tolist() == expected


def test_on_the_paths_of_large_networks(forced):
    chain, net, evidence = drawn(5, 20)
    for joint, flag in zip(forward_backward(*chain.as_hmm(evidence)), (True, False), strict=False):
        found = track(forced(net), "B", evidence, filtered=flag)
        assert found.to_numpy() == near(joint.reshape(-1, 6, 2).sum(axis=1))


@pytest.mark.parametrize(
    "known",
    [
        {},
        {"evidence": {"Kind": 1}, "do": {"A_3": 2, "B_7": 0}},
        {"likelihood": {"Kind": [1, 3]}},
        {"evidence": {"Often": "yes"}},
    ],
)
def test_filtering_is_a_query_for_each_step(known):
    data, seen = Chain(np.random.default_rng(0), 8).as_dict(), [0, 2, None, 1, 1, None, 0]
    data["nodes"]["Often"] = {"states": ["yes", "no"], "formula": {"yes": "count(B == 1) > 4"}}
    net, rest = bnet.from_dict(data), dict(known)
    always = rest.pop("evidence", {})
    for target, name in (("A", "A_{}"), ("Seen", "Seen_{}"), ("Kind", "Kind")):
        expected = [
            net.query(name.format(step), {"Seen": seen[:step], **always}, **rest)
            for step in range(1, 9)
        ]
        found = track(net, target, {"Seen": seen, **always}, True, **rest)
        assert found.to_numpy() == near(expected)


def test_filtering_one_of_many_separate_chains():
    rain, umbrella = UMBRELLA.dumps().partition("nodes:")[2].split("\n\n")[:2]
    chains = (re.sub(r"(Rain|Umbrella)", rf"\g<1>{i}", rain + "\n" + umbrella) for i in range(40))
    net = bnet.loads("params: {days: 2}\nnodes:" + "".join(chains))
    found = track(net, "Rain0", {f"Umbrella{i}": ["yes", "yes"] for i in range(40)}, True)
    assert found["yes"].to_numpy() == near([9 / 11, 621 / 703])


def test_the_umbrella_world():
    seen = {"Umbrella": ["yes", "yes"]}
    assert track(UMBRELLA, "Rain", seen, filtered=True)["yes"][[1, 2]].to_numpy() == near(
        [9 / 11, 621 / 703]
    )
    found = track(UMBRELLA, "Rain", seen, steps=40)
    assert found["yes"][[1, 2, 3, 40]].to_numpy() == near([0.883, 0.883, 0.653, 0.5], 5e-4)
    assert found.attrs["observed"] == 2
    best = UMBRELLA.mpe({"Umbrella": ["yes", "yes", "no", "yes", "yes"]}, over="Rain")
    assert list(best.states.values()) == ["yes", "yes", "no", "yes", "yes"]


def test_a_state_too_rare_for_a_float_comes_back():
    net = bnet.loads("""
        nodes:
          Coin:
            {repeat: 1, states: [a, b], previous: [Coin], first: [0.5, 0.5],
             table: {a: [1, 0], b: [0, 1]}}
          Flip: {repeat: 1, parents: [Coin], table: {a: {h: 0.9, t: 0.1}, b: {h: 0.1, t: 0.9}}}
    """)
    frame = pd.DataFrame({"Flip": ["h"] * 500 + ["t"] * 501})
    assert track(net, "Coin", frame, True)["b"][[500, 1000, 1001]].to_numpy() == near([0, 0.5, 0.9])
    assert track(net, "Coin", frame)["b"].to_numpy() == near([0.9] * 1001)


def test_soft_evidence_and_interventions_by_step():
    known = {"likelihood": {"Rain_3": [1, 4]}, "do": {"Rain_2": "no"}}
    filtered = track(UMBRELLA, "Rain", {"Umbrella_4": "yes"}, True, **known)["yes"]
    assert filtered[[1, 2, 3]].to_numpy() == near([0.5, 0, 0.3 / 3.1])
    assert filtered[4] == near(UMBRELLA.query("Rain_4", {"Umbrella_4": "yes"}, **known)["yes"])


def test_a_frame_or_file_sets_the_steps(tmp_path):
    shakes = ["low", None, "high"] * 7
    frame = pd.DataFrame(
        {"week": range(21), "Vibration": shakes, "Load": [None, "heavy"] + [None] * 19}
    )
    longer = MACHINE.with_params({"weeks": 21})
    expected = track(longer, "Wear", {"Vibration": shakes, "Load": "heavy"})
    frame.to_csv(tmp_path / "weeks.csv", index=False)
    for given in (frame, tmp_path / "weeks.csv"):
        pd.testing.assert_frame_equal(track(MACHINE, "Wear", given), expected)
    assert len(track(MACHINE, "Wear", frame[:3])) == 12
    assert MACHINE.mpe(frame, "Wear") == longer.mpe({"Vibration": shakes, "Load": "heavy"}, "Wear")
    with pytest.raises(bnet.QueryError, match="rows 1 and 2 differ"):
        track(MACHINE, "Wear", frame.assign(Load=[None, "heavy"] + ["light"] * 19))
    with pytest.raises(bnet.QueryError, match=r"row 2, column 'Vibration'.*'loud'"):
        track(MACHINE, "Wear", frame.replace("high", "loud"))


def test_an_empty_row_is_refused_where_it_could_be_a_step(cli, tmp_path):
    (tmp_path / "a.csv").write_text("Umbrella\nyes\n\nno\n\n")
    (tmp_path / "b.csv").write_text("Day,Umbrella\n1,yes\n\n2,no\n")
    (tmp_path / "c.csv").write_text("Umbrella\nyes\nNA\nno\n")
    assert "row 3 is empty" in cli("track", "umbrella", "Rain", "a.csv").err
    for text, cause in (
        ("Umbrella\n\nyes\n", "row 2 is empty"),
        ("Day,Umbrella\n1,yes\n2,yes\n,\n4,no\n", "row 5, column 'Day': it skips a step"),
        ("t,Umbrella\n1,yes\n2,yes\n1,no\n2,no\n", "row 4, column 't': it goes back"),
        ("Umbrella_1\nyes\n", "'Umbrella_1' is one step"),
    ):
        (tmp_path / "d.csv").write_text(text)
        assert cause in cli("track", "umbrella", "Rain", "d.csv").err
    for file, listed in (("a.csv --skip 3", "yes,no"), ("b.csv", "yes,no"), ("c.csv", "yes,,no")):
        expected = cli("track", "umbrella", "Rain", "-e", f"Umbrella={listed}")
        assert cli("track", "umbrella", "Rain", *file.split())[:2] == (0, expected.out)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("When", ["2024-01-31", "2024-02-01", "2024-02-02"]),
        ("When", ["31/01/2024", "01/02/2024", "02/02/2024"]),
        ("When", ["1/31/24 9:00", "2/1/24 9:00", "2/2/24 9:00"]),
        ("When", ["31.1.2024", None, "2.2.2024"]),
        ("When", pd.date_range("2024-01-30", periods=3, freq="h")),
        ("When", ["20240131", "20240201", "20240202"]),
        ("Logged", [20240131, 20240201, 20240202]),
        ("date", [20240131, None, 20240202]),
        ("Logged", ["31 May 2024", "1 Jun 2024", "June 2nd, 2024"]),
        ("Logged", ["31-Dec-23", "01-Jan-24", "02-Jan-24"]),
        ("Logged", ["24/01/31", "24/02/01", "24/02/02"]),
        ("Logged", ["2024Q3", "2024Q4", "2025Q1"]),
        ("Logged", ["Nov 2024", "Dec 2024", "Jan 2025"]),
        ("Logged", ["1/31/2024 11:00 AM", "1/31/2024 12:00 PM", "1/31/2024 1:00 PM"]),
        ("Logged", pd.period_range("2024-01-01", periods=3, freq="W")),
        ("date", ["9:00", "10:00", "11:00"]),
        ("date", [45294, 45295, 45296]),
        ("startTime", ["22:00", "23:00", "00:00"]),
        ("month", [202411, 202412, 202501]),
        ("Week", [9, 10, 11]),
        ("Week", ["Week 9", "Week 10", "Week 11"]),
        ("date", ["Q3 2024", "Q4 2024", "Q1 2025"]),
        ("date", ["2024-W51", "2024-W52", "2025-W01"]),
        ("time step", ["9", "10", "11"]),
    ],
)
def test_rows_out_of_order_are_refused(name, times):
    frame = pd.DataFrame({name: times, "Umbrella": "yes", "Due": "2020-01-01", "Cost": [3, 1, 2]})
    assert track(UMBRELLA, "Rain", frame, True)["yes"][2] == near(621 / 703)
    with pytest.raises(bnet.QueryError, match=f"column '{name}': it goes back in time"):
        track(UMBRELLA, "Rain", frame[::-1])
    both = pd.concat([frame.assign(id=1), frame.assign(id=2)], ignore_index=True).assign(Rain="yes")
    assert bnet.fit(UMBRELLA, both, sequence="id").table("Rain_2").iloc[0, 0] == near(5 / 6)
    with pytest.raises(bnet.QueryError, match="goes back in time"):
        bnet.fit(UMBRELLA, both[::-1], sequence="id")


@pytest.mark.parametrize("every", ["h", "D", "B", "W", "MS", "ME", "YS"])
def test_a_date_with_no_row_is_refused(every):
    frame = pd.DataFrame({"On": pd.date_range("2024-01-01", periods=14, freq=every)})
    for own in (frame.assign(Umbrella="yes"), frame.astype(str).assign(Umbrella="yes")):
        assert track(UMBRELLA, "Rain", own, True)["yes"][2] == near(621 / 703)
        with pytest.raises(bnet.QueryError, match="column 'On': it skips a step"):
            track(UMBRELLA, "Rain", own.drop(2))


def test_several_sequences_are_not_joined():
    both = UMBRELLA.sample(2, seed=0, sequence="guard").drop(columns="Rain")
    named = both.drop(columns="guard").assign(guard_id=list("ab") * 5)
    for frame, place in ((both, "row 5, column 'guard'"), (named, "row 1, column 'guard_id'")):
        with pytest.raises(bnet.QueryError, match=f"{place}: it seems to start another sequence"):
            track(UMBRELLA, "Rain", frame)
    expected = track(UMBRELLA, "Rain", both[["Umbrella"]])
    for frame in (both.assign(step=range(10)), both.rename(columns={"guard": "Week"})):
        pd.testing.assert_frame_equal(track(UMBRELLA, "Rain", frame), expected)


def rows_with(**columns):
    return pd.DataFrame(columns).assign(Umbrella="yes")


DAYS = ["2024-03-04", "2024-03-05", "2024-03-06", "2024-03-07"]


@pytest.mark.parametrize(
    "columns",
    [
        {"machine": ["M1", "M1", "M2", "M2"]},
        {"machine": ["M1", "M2"]},
        {"machine": ["M1", "M1", "M2", "M2"], "date": DAYS},
        {"id": [7, 7, 7, 3]},
        {"id": [7, None, 3, None]},
        {"id": [20240101, 20240101, 20240102]},
        {"PumpID": [7, 3, 7, 3]},
        {"Patient name": ["Ann", "Bo", "Ann", "Bo"]},
        {"pump": ["P-1", "P-2", "P-1", "P-2"]},
        {"pump": ["P1", None, None, "P2"]},
        {"guard": [1, 1, 1, 2]},
        {"line": ["A", "A", "A", "B"]},
        {"town": ["Ayr", "Ayr", "Ely", "Ely", "Rye"]},
        {"town": ["Ayr", "Ayr", "Ely", "Ely"], "date": DAYS[:2] * 2},
        {"town": ["Ayr", "Ely", "Ely", "Ayr"], "date": sorted(DAYS[:2] * 2)},
        {"town": [40, 17, 40, 17], "week": [1, 1, 2, 2]},
    ],
)
def test_a_column_that_names_sequences_is_refused(cli, columns):
    frame, name = rows_with(**columns), next(iter(columns))
    cause = f"column '{name}': it seems to start another sequence"
    for given in (frame, frame.set_index(list(columns))):
        with pytest.raises(bnet.QueryError, match=cause):
            track(UMBRELLA, "Rain", given)
    with pytest.raises(bnet.QueryError, match=cause):
        bnet.fit(UMBRELLA, frame.assign(Rain="yes", study=1), sequence="study")
    frame.to_csv("rows.csv", index=False)
    assert cause in cli("track", "umbrella", "Rain", "rows.csv").err
    ignored = [word for column in columns for word in ("--ignore", column)]
    assert cli("track", "umbrella", "Rain", "rows.csv", *ignored).code == 0


def test_sequences_within_those_that_are_named_are_refused():
    one = rows_with(machine=["M1", "M1", "M2", "M2"], nurse_id=[4, 9, 4, 4], Rain="yes")
    frame = pd.concat([one.assign(site="north"), one.assign(site="south")])
    with pytest.raises(bnet.QueryError, match="'machine': it seems to start another sequence"):
        bnet.fit(UMBRELLA, frame, sequence="site")
    fitted = bnet.fit(UMBRELLA, frame.assign(run=frame["site"] + frame["machine"]), sequence="run")
    assert fitted.table("Rain_2").iloc[0, 0] == near(5 / 6)


@pytest.mark.parametrize(
    "columns",
    [
        {"id": [4, 9, 2, 7], "machine": "M1", "trial": [1, 2, 3, 4]},
        {"note": ["", "", "oiled", "oiled"], "operator": ["Ann", "Ann", "Bo", "Bo"]},
        {"sky": ["clear", "clear", "grey", "clear"], "wind": ["low", "low", "low", "high"]},
        {"temperature": [20, 20, 20, 21], "price": [10, 10, 12, 12], "level": [0.5, 0.5, 1.5, 1.5]},
        {"failed": [0, 0, 0, 1], "open": ["no", "no", "yes", "yes"], "extra": [{}, [], None, 1]},
        {"duration": ["3:45", "2:10", "4:00"], "lap time": ["3:45", "2:10", "4:00"]},
        {
            "response time": [3, 1, 2],
            "amount": [2010, 1999, 2005],
            "cost": ["2010.5", "1999.5", ""],
        },
        {"date": DAYS, "batch_id": [1, 1, 2, 2], "town": ["Ayr", "Ayr", "Ely", "Ely"]},
        {"date": sorted(DAYS[:2] * 2), "time": ["08:00", "16:00"] * 2, "shift": list("ABAB")},
        {"year": [2023, 2023, 2024, 2024], "month": [11, 12, 1, 2]},
        {"month": ["Nov", "Dec", "Jan"], "day": ["Sun", "Mon", "Tue"]},
        {"date": ["01/02/2024", "02/02/2024", "03/02/2024"]},
        {"date": ["01/11/2024", "01/12/2024", "01/01/2025"]},
        {"date": ["02/01/2024", "01/02/2024", "01/03/2024"]},
        {"date": ["01/12/2024", "01/13/2024"]},
        {"date": ["Thu 4 Jan", "Fri 5 Jan", "Mon 8 Jan", "Tue 9 Jan"]},
        {"date": ["31012024", "01022024", "02022024"]},
        {"on": sorted(DAYS[:2] * 2)},
        {"date": DAYS[:3], "sensor": [12, 34, 22]},
        {"date": ["2024-01-02", "2024-02-01"]},
    ],
)
def test_ordinary_columns_change_nothing(cli, columns):
    frame = rows_with(**columns)
    assert track(UMBRELLA, "Rain", frame, True)["yes"][2] == near(621 / 703)
    frame.to_csv("rows.csv", index=False)
    assert "0.883357" in cli("track", "umbrella", "Rain", "rows.csv", "--filtered").out


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"date": ["13/01/2024", "02/01/2024"]}, "goes back in time, and"),
        ({"date": ["02/01/2024", "01/02/2024"]}, "depending on whether the day comes first"),
        ({"date": ["11/30/2024", "12/01/2024", "12/04/2024"]}, "skips a step"),
        ({"date": sorted(DAYS[:2] * 2), "time": ["9:00", "8:00"] * 2}, "'time': it goes back"),
        ({"date": sorted(DAYS[:2] * 2), "time": ["20:00", "8:00"] * 2}, "'time': it goes back"),
        ({"on": sorted(DAYS[:2] * 2)[::-1], "time": ["8:00", "20:00"] * 2}, "'on': it goes back"),
        ({"step": [1, 2, 3, 4], "date": DAYS[::-1]}, "'date': it goes back"),
        ({"month": [2, 3, 3], "on": ["2024-02-29", "2024-03-01", DAYS[3]]}, "'on': it skips"),
    ],
)
def test_no_reading_or_other_column_hides_a_fault(columns, cause):
    with pytest.raises(bnet.QueryError, match=cause):
        track(UMBRELLA, "Rain", rows_with(**columns))


def test_a_column_that_goes_round_says_nothing_of_the_order():
    frame = pd.DataFrame({"hour": [12, 0, 12], "Umbrella": "yes"})
    assert track(UMBRELLA, "Rain", frame, True)["yes"][2] == near(621 / 703)


def test_numbers_as_observations():
    levels = np.random.default_rng(0).normal(1, 2, 60)
    fits = np.stack([stats.norm(0, 1).logpdf(levels), stats.norm(2, 3).logpdf(levels)], axis=1)
    levels[7], fits[7] = np.nan, 0
    hmm = np.log([0.9, 0.1]), np.log([[0.8, 0.2], [0.4, 0.6]]), fits
    net, frame = bnet.loads(NOISY), pd.DataFrame({"Level": levels})
    for expected, flag in zip(forward_backward(*hmm), (True, False), strict=False):
        assert track(net, "State", frame, flag).to_numpy() == near(expected)
    assert [s == "wild" for s in net.mpe(frame, "State").states.values()] == viterbi(*hmm)[0]


def test_a_quantity_that_all_the_steps_share():
    net = bnet.loads(
        NOISY.replace("(2, 3)", "(Shift, 1)") + '  Shift: {distribution: "normal(2, 1)"}'
    )
    seen = [0.5, 2.5, 3.0]
    filtered = track(net, "State", {"Level": seen}, True)["wild"]
    odds = 0.1 * stats.norm(2, 2**0.5).pdf(0.5) / (0.9 * stats.norm.pdf(0.5))
    assert filtered[1] == near(odds / (1 + odds), 0.001)
    assert filtered[3] == near(track(net, "State", {"Level": seen})["wild"][3], 0.001)


def test_samples_follow_the_chain():
    chain, net, evidence = drawn(3, 5)
    cases = net.sample(20_000, evidence, seed=0)
    smoothed = forward_backward(*chain.as_hmm(evidence))[1].reshape(-1, 2, 3, 2).sum(axis=(1, 3))
    shares = [cases[f"A_{step}"].value_counts(normalize=True, sort=False) for step in range(1, 6)]
    assert np.array(shares) == near(smoothed, 0.015)
    long = net.sample(20_000, evidence, seed=0, sequence="run")
    assert long["run"].tolist()[4:6] == [1, 2]
    assert long["A"][2::5].tolist() == cases["A_3"].tolist()
    assert long["Kind"][4::5].tolist() == cases["Kind"].tolist()


def test_both_tables_have_sensitivities():
    found = analysis.sensitivity(UMBRELLA, "Rain_2", "yes").set_index(["node", "given", "state"])
    assert found["derivative"]["Rain", "first step", "yes"] == near(0.4)
    assert found["derivative"]["Rain", "previous Rain=no", "yes"] == near(0.5)


def test_a_decision_over_a_chain():
    text = MACHINE.dumps().partition("queries:")[0].replace("parents: [Load]", "parents: [Run]")
    text += """
  Lost: {value: "count(Wear == 'failed')"}
decisions: {Run: {utility: {light: 0, heavy: 2}}}
utilities: {Downtime: {utility: -Lost}}
"""
    net = bnet.loads(text)
    for load, bonus in (("light", 0), ("heavy", 2)):
        lost = track(MACHINE, "Wear", {"Load": load})["failed"].sum()
        assert analysis.decide(net, "Run")[load] == pytest.approx(bonus - lost, abs=0.01)
    assert track(net, "Wear").to_numpy() == near(track(MACHINE, "Wear", {"Load": "light"}))


@pytest.mark.parametrize(
    ("ask", "error", "cause"),
    [
        (
            lambda: UMBRELLA.query("Rain_1", {"Umbrella": {"yes": 2}}),
            bnet.QueryError,
            "steps in time",
        ),
        (
            lambda: UMBRELLA.query("Rain_1", do={"Rain": {"yes": 5}}),
            bnet.QueryError,
            "steps in time",
        ),
        (
            lambda: analysis.trace(UMBRELLA, "Rain_1", {"Umbrella": {"no": 2}}),
            bnet.QueryError,
            "in time",
        ),
        (lambda: track(UMBRELLA, "Rain_2"), bnet.QueryError, "is one step: track 'Rain'"),
        (lambda: track(bnet.example("asia"), "lung"), bnet.QueryError, "no steps"),
        (lambda: track(UMBRELLA, "Rain", steps=10**7), bnet.ModelError, "limit"),
        (
            lambda: MACHINE.with_params({"weeks": 80}).mpe(over="Wear"),
            bnet.TooLarge,
            "'Load' summed",
        ),
        *(
            (
                lambda flag=flag: track(
                    MACHINE, "Scrap", {"Wear": [None, "worn", "worn", "good"]}, flag
                ),
                bnet.ImpossibleEvidence,
                "Wear_4=good cannot happen together",
            )
            for flag in (False, True)
        ),
    ],
)
def test_refusals(ask, error, cause):
    with pytest.raises(error, match=cause):
        ask()


def test_counts_are_refused_in_the_shell(cli):
    assert "steps in time" in cli("query", "umbrella", "Rain_1", "-e", "Umbrella=yes:2").err
