"""What `fit` keeps of a table that was typed: rows that no data reaches, and zeros."""

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import bnet
from bnet.spec.schema import schema

ASIA = bnet.example("asia")
CASES = ASIA.sample(500, seed=0)
WEAR = bnet.loads("""
    nodes:
      Wear:
        repeat: 8
        states: [new, worn]
        previous: [Wear]
        first: [0.9, 0.1]
        table: {new: [0.8, 0.2], worn: [0, 1]}
      Noise:
        repeat: 8
        states: [low, high]
        parents: [Wear]
        table: {new: [0.8, 0.2], worn: [0.3, 0.7]}
""")


def rows(net, name):
    return net.table(name).to_numpy()


@pytest.mark.parametrize(
    ("frame", "names"),
    [
        (CASES.drop(columns="xray"), ["xray"]),
        (CASES.assign(xray=None), ["xray"]),
        (CASES.drop(columns=["bronc", "dysp"]), ["bronc", "dysp"]),
        (CASES.drop(columns="xray").mask(np.eye(500, 7, dtype=bool)), ["xray"]),
    ],
)
def test_a_table_about_which_the_data_says_nothing_is_kept(frame, names):
    fitted = bnet.loads(bnet.fit(ASIA, frame).dumps())
    for net in (fitted, bnet.update(fitted, frame), bnet.fit(fitted, frame)):
        for name in names:
            assert rows(net, name) == pytest.approx(rows(ASIA, name), abs=1e-15)


def test_a_row_is_kept_until_a_case_reaches_it():
    home = CASES[CASES["asia"] == "no"]
    net = bnet.loads(bnet.fit(ASIA, home).dumps())
    jsonschema.validate(yaml.safe_load(net.dumps()), schema())
    assert rows(net, "tub")[0].tolist() == [0.05, 0.95]
    away = home[home["tub"] == "no"][:3].assign(asia="yes")
    assert rows(bnet.update(net, away), "tub")[0].tolist() == [1 / 5, 4 / 5]


def test_a_hidden_cause_that_the_data_cannot_tell_stays_near_what_was_typed():
    net = bnet.fit(ASIA, CASES.drop(columns="asia"))
    assert net.query("asia")["yes"] == pytest.approx(0.01, abs=0.005)
    assert rows(net, "tub")[0, 0] == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"prior_weight": 5}, {"pseudocount": 0}])
@pytest.mark.parametrize("ignore", [(), "Wear"])
def test_a_typed_zero_stays(options, ignore):
    steps = WEAR.sample(60, seed=0, sequence="id")
    net = bnet.fit(WEAR, steps, sequence="id", ignore=ignore, **options)
    assert rows(net, "Wear_2")[1].tolist() == [0, 1]
    assert rows(net, "Wear_2")[0, 1] == pytest.approx(0.2, abs=0.1)
    later = bnet.update(bnet.loads(net.dumps()), steps, sequence="id", ignore=ignore)
    # With no pseudocount, the counts cannot tell a typed 0 from one that was not seen.
    assert rows(later, "Wear_2")[1, 0] <= (1e-6 if "pseudocount" in options else 0)


def test_a_case_overrules_a_typed_zero():
    steps = pd.DataFrame({"id": 1, "Wear": ["worn", "worn", "worn", "new"], "Noise": "low"})
    net = bnet.fit(WEAR, steps, sequence="id")
    assert rows(net, "Wear_2")[1].tolist() == [2 / 5, 3 / 5]
    early = bnet.loads(bnet.fit(WEAR, steps[:3], sequence="id").dumps())
    assert rows(bnet.update(early, steps[2:], sequence="id"), "Wear_2")[1].tolist() == [
        2 / 5,
        3 / 5,
    ]


def test_a_row_that_does_not_say_which_zero_is_wrong_is_refused():
    frame = pd.DataFrame({"lung": ["yes"], "either": ["no"]})
    with pytest.raises(bnet.ImpossibleEvidence, match=r"row 0: .* A typed 0 stays"):
        bnet.fit(ASIA, frame)


def test_a_zero_that_was_only_counted_is_smoothed():
    frame = pd.DataFrame({"A": pd.Categorical(["a"] * 3, ["a", "b"])})
    counted = bnet.fit({"nodes": {"A": {}}}, frame, 0)
    assert bnet.fit(counted, frame).query("A").tolist() == pytest.approx([4 / 5, 1 / 5])


def test_the_shell_keeps_a_table_too(cli):
    CASES.drop(columns="xray").to_csv("cases.csv", index=False)
    assert rows(bnet.loads(cli("fit", "asia", "cases.csv").out), "xray")[:, 0].tolist() == [
        0.98,
        0.05,
    ]


def test_rows_that_are_held_out_do_not_reach_the_folds_through_a_fitted_table():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.choice(list("pqr"), (300, 6)), columns=list("abcdef"))
    noise["y"] = rng.choice(["u", "v"], 300)
    net = bnet.fit([(name, "y") for name in "abcdef"], noise)
    without_counts = bnet.loads(net.dumps("bif"), format="bif")
    assert bnet.evaluate(without_counts, noise, "y", folds=5).accuracy < 0.6
    again = bnet.evaluate(net, noise, "y", folds=5, refit=lambda part: bnet.fit(net, part))
    assert again.accuracy < 0.6


def test_a_fitted_table_with_no_column_is_kept_too():
    fitted = bnet.fit(ASIA, CASES)
    again = bnet.fit(fitted, CASES.drop(columns="xray"))
    assert rows(again, "xray") == pytest.approx(rows(fitted, "xray"))
