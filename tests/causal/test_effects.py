"""Effects from data and from tables, and checks of a graph against data."""

import json

import numpy as np
import pandas as pd
import polars
import pytest
from causal_honesty import LINEAR, NOT_LINEAR, TRIALS, coverage, false_alarms, links_of
from scipy import stats

import bnet
from bnet.causal import check_graph, effect

CONFOUNDED = links_of("ZX ZY XY")


def cases(count=2000, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=count)
    x = rng.random(count) < stats.norm.cdf(0.6 * z)
    return pd.DataFrame({"Z": z, "X": x, "Y": x + z + rng.normal(size=count)})


@pytest.mark.slow
@pytest.mark.parametrize("trial", TRIALS[:4], ids=lambda trial: trial.name)
def test_intervals_from_counts_cover(trial):
    *_, covered, refused, _ = coverage(trial, 1000, range(400))
    assert 92 <= float(covered.rstrip("%")) <= 99
    assert refused == "0"


@pytest.mark.slow
@pytest.mark.parametrize("trial", TRIALS[4:], ids=lambda trial: trial.name)
def test_models_remove_confounding_that_is_not_linear(trial):
    """The benchmark measures coverage, which takes hundreds of these."""
    *_, covered, _, _ = coverage(trial, 5000, range(1))
    assert covered == "100.0%"


def test_a_continuous_confounder_is_not_cut_into_bins():
    rng = np.random.default_rng(0)
    z = rng.normal(size=40_000)
    x, y = rng.random((2, len(z))) < 1 / (1 + np.exp(-1.5 * z))
    found = effect(CONFOUNDED, "X", "Y", pd.DataFrame({"Z": z, "X": x, "Y": y}))
    assert -0.025 < found.lower < 0 < found.upper < 0.025
    assert (found.method, found.adjusted) == ("doubly robust", {"Z"})


def table():
    counts = [81, 6, 234, 36, 192, 71, 55, 25]
    rows = [(z, x, y) for z in ("small", "large") for x in "ab" for y in ("yes", "no")]
    return pd.DataFrame(rows, columns=["Z", "X", "Y"]).assign(n=counts)


def test_a_table_of_counts_gives_the_standardised_difference():
    expected = 357 / 700 * (81 / 87 - 234 / 270) + 343 / 700 * (192 / 263 - 55 / 80)
    rows = table().loc[table().index.repeat(table()["n"])].drop(columns="n")
    loose = rows.assign(Z=[z.upper() if i % 2 else f" {z}" for i, z in enumerate(rows["Z"])])
    answers = [effect(CONFOUNDED, "X", "Y", table(), values=("b", "a"), weights="n")]
    for each in (rows, loose, rows.astype("category"), polars.from_pandas(rows)):
        answers.append(effect(CONFOUNDED, "x", "y", each, values=("B", "A")))
    assert [each.estimate for each in answers] == pytest.approx([expected] * 5)
    assert [each.upper for each in answers] == pytest.approx([answers[0].upper] * 5)
    with pytest.raises(bnet.QueryError, match="'n' looks like its number of cases"):
        effect(CONFOUNDED, "X", "Y", table(), values=("b", "a"))
    turned = effect(CONFOUNDED, "X", "Y", rows, values=("b", "a"), state="no", level=0.5)
    assert turned.estimate == pytest.approx(-expected)
    assert turned.upper - turned.lower < (answers[0].upper - answers[0].lower) / 2


def test_with_nothing_to_adjust_for_it_is_welchs_interval_or_least_squares():
    frame = cases(300)
    found = effect([("X", "Y")], "X", "Y", frame)
    welch = stats.ttest_ind(frame["Y"][frame["X"]], frame["Y"][~frame["X"]], equal_var=False)
    assert (found.lower, found.upper) == pytest.approx(tuple(welch.confidence_interval()), abs=2e-3)
    line, found = stats.linregress(frame["Z"], frame["Y"]), effect([("Z", "Y")], "Z", "Y", frame)
    assert found.estimate == pytest.approx(line.slope)
    assert found.upper - found.estimate == pytest.approx(1.97 * line.stderr, rel=0.15)


def test_the_units_of_a_column_do_not_matter():
    frame = cases(600)
    plain = effect(CONFOUNDED, "X", "Y", frame)
    scaled = effect(
        CONFOUNDED, "X", "Y", frame.assign(Z=frame["Z"] * 1e6 + 1e9, Y=frame["Y"] / 1e6 + 5)
    )
    assert scaled.estimate * 1e6 == pytest.approx(plain.estimate, abs=0.02)


def test_numbers_as_text_times_and_unused_categories():
    frame = cases(600)
    expected = effect(CONFOUNDED, "X", "Y", frame).estimate
    said = pd.Categorical(frame["X"].map({True: "yes", False: "no"}), ["no", "maybe", "yes"])
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame["Z"], "D")
    for change in ({"Z": frame["Z"].astype(str)}, {"Z": times}, {"X": said}):
        found = effect(CONFOUNDED, "X", "Y", frame.assign(**change))
        assert found.estimate == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "outcome",
    [
        {"states": ["yes", "no"], "formula": {"yes": "1e-5 * X^2"}},
        {"distribution": "normal((X - 5)^2, 1000)"},
        {"distribution": "normal(2 * log(X), 1)"},
    ],
)
def test_a_bend_is_no_line_however_small_it_is(outcome):
    net = bnet.from_dict({"nodes": {"X": {"distribution": "uniform(0, 10)"}, "Y": outcome}})
    with pytest.raises(bnet.QueryError, match="not the same for each unit"):
        effect(net, "X", "Y")


def test_blanks_are_dropped_only_on_request_and_another_set_is_preferred():
    frame = table().loc[table().index.repeat(20)].reset_index(drop=True).assign(W=lambda f: f["Z"])
    frame.loc[[3, 50], "Z"] = None
    with pytest.raises(bnet.QueryError, match="'Z' has 2 blanks, first in row 3"):
        effect(CONFOUNDED, "X", "Y", frame, values=("a", "b"))
    found = effect(CONFOUNDED, "X", "Y", frame, values=("a", "b"), blanks="drop")
    assert "Left out 2 rows of 160, for blanks." in str(found)
    assert effect(links_of("WX WZ ZY XY"), "X", "Y", frame, values=("a", "b")).adjusted == {"W"}


def test_a_gap_in_the_strata_is_shown_and_a_model_may_bridge_a_small_one():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(1500, 9)), columns=list("ABCDEFGHX"))
    frame["Y"] = frame.sum(axis=1) + rng.normal(size=1500)
    graph = [("X", "Y"), *((z, end) for z in "ABCDEFGH" for end in "XY")]
    with pytest.raises(bnet.QueryError, match=r"no row has X=\d where A=\d, B=.*smooth=True"):
        effect(graph, "X", "Y", frame)
    found = effect(graph, "X", "Y", frame, smooth=True)
    assert found.lower < 1 < found.upper


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda f: f.assign(X=f["Z"] > 0),
            {},
            "hardly overlap: 'X=False' is all but unknown.*Z is from 0",
        ),
        (
            lambda f: f.assign(X=f["X"] & (f["Z"] < 1.4)),
            {},
            r"'X=True' is all but unknown.*Z is from 1\.[3-9]",
        ),
        (lambda f: f.assign(Z=f["X"] ^ (f.index % 500 == 0)), {}, "hardly overlap.*Z is True"),
        (lambda f: f.assign(X=2 * f["Z"]), {}, "next to no variation that is not due to 'Z'"),
        (lambda f: f.assign(X=f["Z"] + f["Y"] / 4), {"values": (0, 3)}, "hardly overlap"),
        (lambda f: f.assign(X=f["Y"] + 0.0), {"values": (0, 30)}, "cannot show the effect of 30"),
        (lambda f: f.assign(X=f.index < 10), {}, "10 rows with X=True"),
        (lambda f: f.assign(X=f["X"].map({True: "a", False: "b"})), {}, "which two states of 'X'"),
        (lambda f: f.assign(Y=f["X"].map({True: "a", False: "b"})), {}, "which state of 'Y'"),
        (lambda f: f.assign(Y=f["Y"] / (f.index != 7)), {}, "row 7, column 'Y'.*not finite"),
        (lambda f: f.drop(columns="Z"), {}, r"not identified.*X <- Z \(latent\) -> Y"),
        (lambda f: f.rename(columns={"Z": "Age"}), {}, "no column for 'Z', and no node for 'Age'"),
        (lambda f: f.drop(columns="Y"), {}, "'Y' is latent or has no column"),
        (lambda f: f.assign(n=0.7 + f["X"]), {"weights": "n"}, "whole numbers"),
        (lambda f: f[:0], {}, "no rows"),
        (lambda f: f, {"hidden": "Z"}, "not identified"),
        (lambda f: f, {"adjust": []}, "adjusting for nothing does not work. Adjust for Z"),
        (lambda f: f, {"values": (True, True)}, "twice"),
        (lambda f: f, {"values": "yes"}, "is a pair"),
        (lambda f: f, {"state": 1}, "is a measurement"),
        (lambda f: f, {"level": 95}, "between 0 and 1"),
        (lambda f: None, {}, "has no table, so the effect needs data"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(bnet.QueryError, match=message):
        effect(CONFOUNDED, "X", "Y", change(cases()), **options)


def test_a_formula_needs_states_and_rows():
    graph, frame = links_of("UX UY XM MY"), TRIALS[2].draw(np.random.default_rng(0), 500)
    with pytest.raises(bnet.QueryError, match="no row has, such as X=0, M=1"):
        effect(graph, "X", "Y", frame[frame["X"] >= frame["M"]])
    with pytest.raises(bnet.QueryError, match="needs 'M' to have a few states"):
        effect(graph, "X", "Y", frame.assign(M=frame["Y"] / 2))


def test_effects_from_a_networks_own_laws():
    net = bnet.loads(LINEAR)
    found = effect(net, "C", "G")
    assert (found.estimate, found.method) == (pytest.approx(1), "gaussian")
    assert found.lower == found.upper == found.estimate
    assert effect(net, "A", "D", values=(1, 4)).estimate == pytest.approx(3)
    with pytest.raises(bnet.QueryError, match="not the same for each unit"):
        effect(bnet.loads(NOT_LINEAR), "Age", "Ill")
    found = effect(bnet.loads(NOT_LINEAR), "Age", "Ill", values=(0.5, 1))
    assert found.estimate == pytest.approx(1 / (1 + np.exp(-1)) - 0.5, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "cause", "outcome"), [("simpson", "Drug", "Recovered"), ("", "C", "F")]
)
def test_the_interval_from_counts_is_like_that_from_the_data(name, cause, outcome):
    net = bnet.example(name) if name else bnet.loads(LINEAR)
    rows = net.sample(3000, seed=0)
    links = [(parent, child) for child in net.variables for parent in net.parents(child)]
    found, direct = effect(bnet.fit(links, rows), cause, outcome), effect(net, cause, outcome, rows)
    assert found.lower < effect(net, cause, outcome).estimate < found.upper
    # A network also knows which links are missing, which can only narrow its interval.
    assert 0.5 < (found.upper - found.lower) / (direct.upper - direct.lower) < 1.1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "count"), [(None, 400), (None, 4000), (LINEAR, 400), (NOT_LINEAR, 2000)], ids=range(4)
)
def test_a_true_graph_seldom_raises_an_alarm(text, count):
    net = bnet.loads(text) if text else bnet.example("asia")
    assert float(false_alarms("", net, count, range(60))[-1].rstrip("%")) <= 10


def test_a_missing_arrow_is_listed_first():
    asia = bnet.example("asia")
    links = [(parent, child) for child in asia.variables for parent in asia.parents(child)]
    links.remove(("smoke", "bronc"))
    found = check_graph(links, asia.sample(5000, seed=0))
    assert list(found) == ["a", "b", "given", "p_value", "violated"]
    assert {found.loc[0, "a"], found.loc[0, "b"]} == {"smoke", "bronc"}
    assert found["violated"].iloc[0]
    assert found["p_value"].is_monotonic_increasing
    assert len(found) == 28 - len(links)
    assert all(
        bnet.fit(links, asia.sample(9, seed=0), 1).independent(*row)
        for row in found.iloc[:3, :3].values
    )


def test_one_test_of_counts_is_pearsons():
    frame = pd.DataFrame(np.random.default_rng(3).integers(3, size=(3000, 2)), columns=["A", "B"])
    (found,) = check_graph({"nodes": {"A": {}, "B": {}}}, frame)["p_value"]
    assert found == pytest.approx(
        stats.chi2_contingency(pd.crosstab(frame["A"], frame["B"])).pvalue, abs=0.01
    )


@pytest.mark.parametrize("shape", [lambda x: 0.2 * x, np.square, lambda x: x > 0])
def test_a_missing_link_between_measurements_is_found(shape):
    z, noise, more = np.random.default_rng(0).normal(size=(3, 1000))
    frame = pd.DataFrame({"Z": z, "X": z + noise, "Y": z**2 + shape(z + noise) + more})
    assert check_graph(links_of("ZX ZY"), frame)["violated"].tolist() == [True]


def test_latent_nodes_and_blanks_in_a_check():
    frame = TRIALS[2].draw(np.random.default_rng(0), 500)
    assert check_graph(links_of("UX UY XM MY"), frame).empty
    frame.loc[4, "M"] = np.nan
    with pytest.raises(bnet.QueryError, match="'M' has 1 blank"):
        check_graph(links_of("XM MY"), frame)
    found = check_graph(links_of("XM MY"), frame, blanks="drop")
    assert found[["a", "b", "given", "violated"]].values.tolist() == [["X", "Y", ("M",), True]]


def test_from_the_shell(cli, tmp_path):
    (tmp_path / "g.dagitty").write_text("dag { Z -> {X Y} X -> Y }")
    table().to_csv("stones.csv", sep=";", index=False)
    ran = cli(
        *[
            "effect",
            "g.dagitty",
            "X",
            "Y",
            "--data",
            "stones.csv",
            "--weights",
            "n",
            "--control",
            "b",
            "--treated",
            "a",
            "--json",
        ]
    )
    assert json.loads(ran.out)["estimate"] == pytest.approx(0.0537, abs=1e-4)
    (tmp_path / "g.dagitty").write_text("dag { Z -> Y X -> Y }")
    ran = cli("check-graph", "g.dagitty", "stones.csv", "--weights", "n")
    assert (ran.code, ran.out.splitlines()[0]) == (
        1,
        "The data violates 1 of the graph's 1 independence",
    )
