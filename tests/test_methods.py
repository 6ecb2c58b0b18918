"""Every pandas result says in attrs["method"] how its whole question was answered."""

import pickle

import dask.dataframe as dd
import pandas as pd
import pyarrow.parquet as pq
import pytest

import bnet
from bnet import analysis

# Cause and Sign are tables alone. Level is a quantity, and Alarm depends on it.
NODES = """
params: {chance: 0.3}
nodes:
  Cause: {table: {yes: chance, no: 1 - chance}}
  Sign: {states: [yes, no], parents: [Cause], table: {yes: [0.9, 0.1], no: [0.2, 0.8]}}
  Size: {range: {from: 0, to: 2, bins: 2}, table: [0.5, 0.5]}
  Day: {repeat: 2, states: [yes, no], parents: [Cause], table: {yes: [0.6, 0.4], no: [0.3, 0.7]}}
"""
QUANTITIES = """
  Level: {parents: [Cause], distribution: {yes: "gamma(4, 0.5)", no: "normal(0, 1)"}}
  Alarm: {states: [yes, no], formula: {yes: Level > 1}}
"""
DECISIONS = """
  Result: {states: [good, bad], parents: [Act], table: {yes: [0.8, 0.2], no: [0.4, 0.6]}}
decisions:
  Act: {knows: [%s], parents: [Cause], utility: {yes: {yes: 5, no: -2}, no: 0}}
"""
TABLES = bnet.loads(NODES)
MIXED = bnet.loads(NODES + QUANTITIES)
GAUSSIAN = bnet.loads(NODES + QUANTITIES.replace("gamma", "normal"))
DIAGRAM = bnet.loads(NODES + DECISIONS % "Sign")
KNOWS_A_QUANTITY = bnet.loads(NODES + QUANTITIES + DECISIONS % "Level")
BESIDE_A_QUANTITY = bnet.loads(NODES + QUANTITIES + DECISIONS % "Sign")
PAID_BY_A_QUANTITY = bnet.loads(
    NODES + QUANTITIES + "decisions: {Act: {utility: {yes: Level, no: 0.5}}}"
)

SIGNS = pd.DataFrame({"Sign": ["yes", "no", None]})

# Each takes a network, a target and some evidence.
QUESTIONS = {
    "query": lambda net, target, seen: net.query(target, seen),
    "joint": lambda net, target, seen: net.query(["Sign", target], seen),
    "predict": lambda net, target, seen: net.predict(SIGNS, target, seen),
    "bayes_table": analysis.bayes_table,
    "compare": lambda net, target, seen: analysis.compare(net, target, {"a": {}, "b": seen}),
    "compare several": lambda net, target, seen: analysis.compare(
        net, ["Sign", target], {"a": seen}
    ),
    "impact": analysis.impact,
    "next_test": lambda net, target, seen: analysis.next_test(net, target, seen, ["Sign"]),
    "param_sensitivity": lambda net, target, seen: analysis.param_sensitivity(
        net, target, net.states(target)[0], seen
    ),
    "sensitivity": lambda net, target, seen: analysis.sensitivity(
        net, target, net.states(target)[0], seen
    ),
    "sweep": lambda net, target, seen: analysis.sweep(net, target, "chance", [0.2, 0.4], seen),
    "swings": lambda net, target, seen: analysis.swings(
        net, target, net.states(target)[0], seen, top=1
    ),
    "trace": lambda net, target, seen: analysis.trace(net, target, [seen]),
    "track": analysis.track,
}

# Each gives the results of a question about the decision.
DECISION_QUESTIONS = {
    "decide": lambda net: [analysis.decide(net, "Act")],
    "payoffs": lambda net: [analysis.solve(net).payoffs],
    "policies": lambda net: analysis.solve(net).policies.values(),
    "value_of_information": lambda net: [analysis.value_of_information(net, "Act", {}, "Cause")],
    "compare": lambda net: [analysis.compare(net, "Act", {"open": {}, "made": {"Act": "no"}})],
    "sweep": lambda net: [analysis.sweep(net, "Act", "chance", [0.2, 0.4])],
}


def method(result):
    return result.attrs["method"]


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    ("net", "target", "seen", "expected"),
    [
        pytest.param(TABLES, "Cause", {"Day_1": "yes"}, "tables", id="tables"),
        pytest.param(MIXED, "Cause", {"Day_1": "yes"}, "tables", id="beside a quantity"),
        pytest.param(MIXED, "Alarm", {"Day_1": "yes"}, "cells", id="by the target"),
        pytest.param(MIXED, "Cause", {"Alarm": "yes"}, "cells", id="by the evidence"),
        pytest.param(GAUSSIAN, "Alarm", {"Day_1": "yes"}, "gaussian", id="a Gaussian target"),
        pytest.param(GAUSSIAN, "Cause", {"Level": 1}, "gaussian", id="Gaussian evidence"),
        pytest.param(DIAGRAM, "Result", {"Size": 0.5}, "tables", id="policy"),
        pytest.param(BESIDE_A_QUANTITY, "Result", {"Size": 0.5}, "tables", id="policy beside one"),
        pytest.param(KNOWS_A_QUANTITY, "Result", {"Size": 0.5}, "cells", id="by the policy"),
    ],
)
def test_a_question_about_a_target(question, net, target, seen, expected):
    assert method(QUESTIONS[question](net, target, seen)) == expected
    assert ("error" in net.query(target, seen).attrs) == (expected == "cells")


@pytest.mark.parametrize(
    ("net", "expected"),
    [(TABLES, "tables"), (DIAGRAM, "tables"), (MIXED, "cells"), (BESIDE_A_QUANTITY, "cells")],
)
def test_a_question_about_every_variable(net, expected):
    marginals = net.marginals({"Sign": "yes"})
    assert set(map(method, marginals.values())) == {expected}
    assert method(pickle.loads(pickle.dumps(marginals))["Cause"]) == expected
    assert method(net.sample(3)) == method(net.sample(3, sequence="case")) == expected
    assert method(analysis.next_test(net, "Cause")) == expected


@pytest.mark.parametrize("net", [TABLES, MIXED, DIAGRAM])
def test_likelihood_weighting_is_sampling(net):
    assert method(net.likelihood_weighting("Cause", samples=1000)) == "sampling"


def test_summary():
    assert method(analysis.summary(TABLES, "Size")) == "tables"
    assert method(analysis.summary(DIAGRAM, "Size")) == "tables"
    assert method(analysis.summary(MIXED, "Level")) == "cells"
    assert method(analysis.summary(GAUSSIAN, "Level")) == "gaussian"


@pytest.mark.parametrize(("target", "expected"), [("Sign", "tables"), ("Alarm", "cells")])
def test_uncertainty(target, expected):
    net = bnet.fit(MIXED, MIXED.sample(30, seed=0)[["Cause", "Sign", "Size"]], prior_weight=5)
    assert method(analysis.uncertainty(net, target, level=0.1, draws=50)) == expected


@pytest.mark.parametrize("net", [MIXED, BESIDE_A_QUANTITY])
def test_the_columns_that_are_used_count(net):
    cases = SIGNS.assign(Level=[0.5, 1.5, None])
    assert method(net.predict(cases, "Cause")) == "cells"
    assert method(net.log_probabilities(cases)) == "cells"
    assert method(net.predict(cases, "Cause", ignore="Level")) == "tables"
    assert method(net.log_probabilities(cases, ignore="Level")) == "tables"
    assert method(net.log_probabilities(SIGNS, {"Level": 1})) == "cells"
    assert method(TABLES.log_probabilities(SIGNS)) == "tables"


def test_the_method_of_the_cases_is_neither_taken_over_nor_lost():
    cases = MIXED.sample(3, seed=0)[["Sign"]]
    assert method(MIXED.predict(cases, "Cause")) == "tables"
    assert method(cases) == "cells"


def test_rows_need_no_policy_that_they_do_not_use():
    other = {"parents": ["Cause"], "distribution": {"yes": "normal(1, 1)", "no": "normal(0, 1)"}}
    net = KNOWS_A_QUANTITY.edit({"Other": other, "Act": {"knows": ["Level", "Other"]}})
    with pytest.raises(bnet.TooLarge, match="only one quantity"):
        analysis.solve(net)
    assert method(net.predict(pd.DataFrame({"Act": ["yes"], "Level": [1.0]}), "Result")) == "cells"
    assert method(net.predict(SIGNS, "Result", {"Act": "yes"})) == "tables"
    assert method(net.log_probabilities(SIGNS)) == "tables"


@pytest.mark.parametrize(("target", "expected"), [("Cause", "tables"), ("Alarm", "cells")])
def test_a_dask_frame_has_it_once_computed(target, expected):
    lazy = MIXED.predict(dd.from_pandas(SIGNS, 2), target)
    assert method(lazy.compute(scheduler="sync")) == expected


@pytest.mark.parametrize("question", DECISION_QUESTIONS)
@pytest.mark.parametrize(
    ("net", "expected"),
    [(DIAGRAM, "tables"), (BESIDE_A_QUANTITY, "tables"), (PAID_BY_A_QUANTITY, "cells")],
)
def test_a_question_about_a_decision(question, net, expected):
    assert set(map(method, DECISION_QUESTIONS[question](net))) == {expected}


def test_what_a_decision_knows_or_could_know_counts():
    assert method(analysis.solve(KNOWS_A_QUANTITY).payoffs) == "cells"
    assert method(analysis.value_of_information(BESIDE_A_QUANTITY, "Act", {}, "Level")) == "cells"


def test_each_result_has_attrs_of_its_own():
    marginals = TABLES.marginals()
    TABLES.query("Cause").attrs.clear()
    marginals["Cause"].attrs.clear()
    assert TABLES.query("Cause").attrs == marginals["Cause"].attrs == {"method": "tables"}


def test_the_shell_writes_it_into_no_file(cli, tmp_path):
    cli("sample", "asia", "-o", "cases.parquet")
    cli("predict", "asia", "cases.parquet", "lung", "-o", "scored.parquet")
    for path in (tmp_path / "cases.parquet", tmp_path / "scored.parquet"):
        assert pq.read_table(path).num_rows == 10
        assert b"method" not in path.read_bytes()


@pytest.mark.parametrize("command", ["explain", "impact", "likelihood-weighting", "uncertainty"])
def test_the_shell_leaves_it_out_of_json(cli, command):
    """These are the commands that print the rest of a result's attrs."""
    net = bnet.example("weather")
    bnet.fit(net, net.sample(50, seed=0)).save("net.yaml")
    code, printed, _ = cli(command, "net.yaml", "Weather", "-e", "Running=yes", "--json")
    assert not code
    assert "sunny" in printed or "cloudy" in printed
    assert "method" not in printed
