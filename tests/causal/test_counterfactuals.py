"""Counterfactuals, against the enumeration of response functions and against closed forms."""

import itertools

import numpy as np
import pytest
from causes import World
from scipy.optimize import linprog

import bnet
from bnet.causal import counterfactual, counterfactuals


def random_question(seed, tables, sizes):
    """Return a model in which only some nodes have rows that are not certain, and a question."""
    rng = np.random.default_rng(seed)
    parents = {"Z": [], "N": [], "X": ["Z", "N"], "A": ["X", "N"], "B": ["A", "Z"], "Y": ["B", "X"]}
    for name in ("A", "B", "Y"):
        parents[name] = parents[name][: rng.integers(1, 3)]
    world = World.on(rng, parents, sizes=sizes, concentration=1)
    small = [n for n in "ABY" if world.size(n) ** world.tables[n][..., 0].size <= 800 // tables**3]
    in_doubt = sorted(rng.choice(small, min(tables, len(small)), replace=False).tolist())
    for name in {"X", "A", "B", "Y"}.difference(in_doubt):
        world.tables[name] = np.eye(world.size(name))[world.tables[name].argmax(axis=-1)]
    case = world.sample(rng, 1).iloc[0]
    seen = {name: int(case[name]) for name in world.names if rng.random() < 0.3 or name == "Y"}
    return world, seen, {"X": int(rng.integers(world.size("X")))}, in_doubt


def chance_of(world, seen):
    return world.marginal(list(seen))[tuple(seen.values())]


@pytest.mark.parametrize("seed", range(120))
def test_the_bounds_are_sharp_with_one_table_in_doubt(seed):
    world, seen, had, in_doubt = random_question(seed, 1, (2, 3))
    found = counterfactual(world.net, "Y", seen, had=had)
    gains = world.counterfactuals("Y", seen, had, in_doubt) / chance_of(world, seen)
    left, right = world.margins(in_doubt[0]) if in_doubt else ([[1]], [1])
    for sign, column in ((1, "lower"), (-1, "upper")):
        by_state = gains.reshape(-1, world.size("Y")).T
        best = [sign * linprog(sign * own, A_eq=left, b_eq=right).fun for own in by_state]
        assert found[column].tolist() == pytest.approx(best, abs=1e-6)
    assert found.attrs["sharp"]


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_hold_with_several_tables_in_doubt(seed, monkeypatch):
    world, seen, had, in_doubt = random_question(seed, 2 + seed % 2, (2,) if seed % 2 else (2, 3))
    found = counterfactual(world.net, "Y", seen, had=had)
    monkeypatch.setattr(counterfactuals, "_MOST_CASES", 0)
    loose = counterfactual(world.net, "Y", seen, had=had)
    assert (loose["lower"] - 1e-9 <= found["lower"]).all()
    assert (found["upper"] <= loose["upper"] + 1e-9).all()
    gains = world.counterfactuals("Y", seen, had, in_doubt) / chance_of(world, seen)
    rng = np.random.default_rng(seed)
    margins = [world.margins(name) for name in in_doubt]
    corners = [
        [linprog(rng.normal(size=left.shape[1]), A_eq=left, b_eq=right).x for _ in range(8)]
        for left, right in margins
    ]
    for chosen in itertools.product(*corners):
        truth = gains
        for distribution in chosen:
            truth = np.tensordot(distribution, truth, 1)
        assert (found["lower"] - 1e-7 <= truth).all()
        assert (truth <= found["upper"] + 1e-7).all()


@pytest.mark.parametrize(("treated", "control"), [(0.8, 0.3), (0.4, 0.7), (3e-12, 1e-12)])
def test_the_probability_of_necessity_has_the_bounds_of_tian_and_pearl(treated, control):
    rows = {"yes": {"yes": treated}, "no": {"yes": control}}
    nodes = {"X": {"table": {"yes": 0.5, "no": 0.5}}}
    nodes["Y"] = {"states": ["yes", "no"], "parents": ["X"], "table": rows}
    net = bnet.from_dict({"nodes": nodes})
    found = counterfactual(net, "Y", {"X": "yes", "Y": "yes"}, had={"X": "no"})
    expected = [max(0, 1 - control / treated), min(1, (1 - control) / treated)]
    assert found.loc["no"].tolist() == pytest.approx(expected)
    assert found.attrs["in_doubt"] == ["Y"]


def test_rare_states_keep_their_digits_in_the_linear_program():
    rows = {"yes": {"a": "3e-12", "b": 0.5}, "no": {"a": "1e-12", "b": 0.5}}
    nodes = {"X": {"table": {"yes": 0.5, "no": 0.5}}}
    nodes["Y"] = {"states": ["a", "b", "c"], "parents": ["X"], "table": rows}
    found = counterfactual(
        bnet.from_dict({"nodes": nodes}), "Y", {"X": True, "Y": "a"}, had={"X": False}
    )
    assert found.loc["a"].tolist() == pytest.approx([0, 1 / 3])


NOISY = """
nodes:
  A: {table: {yes: 30%, no: 70%}}
  B: {table: {yes: 40%, no: 60%}}
  Y:
    states: [no, yes]
    noisy_max:
      leak: {yes: 10%}
      causes: {A: {yes: {yes: 80%}}, B: {yes: {yes: 50%}}}
"""


def test_a_noisy_or_determines_its_counterfactual():
    found = counterfactual(bnet.loads(NOISY), "Y", {"A": "yes", "Y": "yes"}, had={"A": "no"})
    without = 1 - 0.9 * (1 - 0.4 * 0.5)
    assert found.loc["yes"].tolist() == pytest.approx([without / (1 - 0.2 * (1 - without))] * 2)
    assert found["lower"].equals(found["upper"])
    found = counterfactual(bnet.loads(NOISY), "Y", {"A": "no", "Y": "no"}, had={"A": "yes"})
    assert found.loc["yes"].tolist() == pytest.approx([0.8, 0.8])


def test_two_active_states_of_a_noisy_cause_leave_it_in_doubt():
    text = NOISY.replace("A: {table: {yes: 30%,", "A: {table: {yes: 20%, more: 10%,")
    net = bnet.loads(text.replace("{A: {yes:", "{A: {more: {yes: 90%}, yes:"))
    found = counterfactual(net, "Y", {"A": "yes", "Y": "no"}, had={"A": "more"})
    assert found.loc["yes"].tolist() == pytest.approx([0.5, 1])
    assert found.attrs["in_doubt"] == ["Y"]


def test_a_long_run_of_gates_is_determined():
    nodes = {"G0": {"table": {"yes": 0.5, "no": 0.5}}}
    for i in range(1, 200):
        nodes[f"F{i}"] = {"table": {"yes": 0.001, "no": 0.999}}
        formula = {"yes": f"G{i - 1} == 'yes' or F{i} == 'yes'"}
        nodes[f"G{i}"] = {"states": ["yes", "no"], "formula": formula}
    net = bnet.from_dict({"nodes": nodes})
    found = counterfactual(net, "G199", {"G199": "yes"}, had={"G0": "no"})
    fails = 1 - 0.999**199
    assert found.loc["yes"].tolist() == pytest.approx([fails / (0.5 + fails / 2)] * 2)


LINEAR = """
nodes:
  Help: {table: {yes: 50%, no: 50%}}
  Hours: {parents: [Help], distribution: {yes: "normal(6, 2)", no: "normal(4, 2)"}}
  Score: {distribution: "normal(50 + 3 * Hours, 5)"}
  Pay: {distribution: "lognormal(0.1 * Hours, 0.2)"}
  Wait: {distribution: "uniform(Hours - 1, Hours + 1)"}
  Faults: {distribution: "poisson(exp(Hours / 4))"}
  Passes: {states: [yes, no], formula: {yes: Score > 60}}
  Hired: {states: [yes, no], formula: {yes: logistic(Hours - 5)}}
"""


@pytest.mark.parametrize(
    ("target", "seen", "had", "mean", "sd"),
    [
        ("Score", {"Hours": 5, "Score": 70}, {"Hours": 7}, 76, 0),
        ("Score", {"Help": "no", "Score": 70}, {"Help": "yes"}, 76, 0),
        # Given the score, its noise has 25/61 of the surprise, and a variance of 25 * 36 / 61.
        ("Score", {"Help": "no", "Score": 70}, {"Hours": 7}, 71 + 8 * 25 / 61, 30 / 61**0.5),
        ("Score", {"Hours": 5}, {"Hours": 7}, 71, 5),
        ("Pay", {"Hours": 5, "Pay": 2}, {"Hours": 7}, 2 * np.exp(0.2), 0),
        ("Wait", {"Hours": 5, "Wait": 5.5}, {"Hours": 7}, 7.5, 0),
        ("Faults", {"Hours": 5}, {"Hours": 4}, np.e, np.e**0.5),
    ],
)
def test_additive_noise_determines_a_quantity(target, seen, had, mean, sd):
    found = counterfactual(bnet.loads(LINEAR), target, seen, had=had)
    assert found["lower"].to_dict() == pytest.approx({"mean": mean, "sd": sd}, rel=2e-3, abs=1e-6)
    assert found["lower"].equals(found["upper"])


def test_a_threshold_on_a_quantity_is_determined_and_a_chance_is_not():
    net, seen = bnet.loads(LINEAR), {"Hours": 5, "Score": 58, "Hired": "no"}
    assert counterfactual(net, "Passes", seen, had={"Hours": 6}).loc["yes"].tolist() == [1, 1]
    found = counterfactual(net, "Hired", seen, had={"Hours": 6})
    assert found.loc["yes"].tolist() == pytest.approx([2 / (1 + np.exp(-1)) - 1, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "target", "seen"),
    [
        (LINEAR, "Faults", {"Help": "no", "Faults": 3}),
        (LINEAR.replace("normal(6, 2)", "normal(6, 3)"), "Hours", {"Help": "no", "Hours": 3}),
    ],
)
def test_a_quantity_whose_noise_is_not_additive_is_refused(text, target, seen):
    with pytest.raises(bnet.QueryError, match=f"does not say what '{target}' would have been"):
        counterfactual(bnet.loads(text), target, seen, had={"Help": "yes"})


def test_a_quantity_below_a_table_in_doubt_has_bounds():
    cost = {"value": "100 * (Recovered == 'no')"}
    net = bnet.example("simpson").edit({"Cost": cost})
    seen, had = {"Drug": "no", "Recovered": "no"}, {"Drug": "yes"}
    lower, upper = counterfactual(net, "Recovered", seen, had=had).loc["no"]
    found = counterfactual(net, "Cost", seen, had=had)
    assert found.loc["mean"].tolist() == pytest.approx([100 * lower, 100 * upper], abs=0.1)
    for chance in np.linspace(lower, upper, 9):
        sd = 100 * (chance * (1 - chance)) ** 0.5
        assert found.loc["sd", "lower"] - 0.1 <= sd <= found.loc["sd", "upper"] + 0.1


def test_what_the_change_cannot_reach_or_the_findings_do_not_show_is_an_ordinary_query():
    asia, seen = bnet.example("asia"), {"smoke": "yes", "xray": "yes"}
    for target in ("lung", "dysp"):
        found = counterfactual(asia, target, seen, had={"bronc": "no"})
        expected = asia.query(target, seen, do={"bronc": "no"}).tolist()
        assert found["lower"].tolist() == found["upper"].tolist() == pytest.approx(expected)
    same = counterfactual(asia, "lung", seen, had={"smoke": "yes"})
    assert same["upper"].tolist() == pytest.approx(asia.query("lung", seen).tolist())


def test_steps_in_time():
    net = bnet.example("umbrella")
    found = counterfactual(net, "Rain_2", {"Rain": ["yes", "yes"]}, had={"Rain_1": "no"})
    assert found.loc["yes"].tolist() == pytest.approx([0, 3 / 7])


@pytest.mark.parametrize(
    ("name", "target", "seen", "had", "error", "message"),
    [
        ("asia", "lung", {}, {}, bnet.QueryError, "had= or --had"),
        (
            "asia",
            "dysp",
            {"lung": "yes", "either": "no"},
            {"smoke": "no"},
            bnet.ImpossibleEvidence,
            "lung=yes and either=no",
        ),
        (
            "oil",
            "Seismic",
            {},
            {"Oil": "dry"},
            bnet.QueryError,
            "what was chosen for the decision 'Test'",
        ),
    ],
)
def test_refusals(name, target, seen, had, error, message):
    with pytest.raises(error, match=message):
        counterfactual(bnet.example(name), target, seen, had=had)
