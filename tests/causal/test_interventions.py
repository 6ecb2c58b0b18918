"""`do` is right or refused on networks from data, and it may set a node at random."""

import itertools
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from browser import FORMS
from causes import World

import bnet
from bnet.causal import adjustment_sets, counterfactual, effect
from bnet.model.causal.directions import colliders

OPEN = r"direction of the learned arrow \w+ -> \w+.*tiers or required"


def triangle(count=20_000):
    """Return cases in which Z confounds X and Y. Any order of the three fits them as well."""
    rng = np.random.default_rng(0)
    z = rng.random(count) < 0.5
    x = rng.random(count) < 0.2 + 0.6 * z
    return pd.DataFrame({"Z": z, "X": x, "Y": rng.random(count) < 0.7 - 0.6 * z + 0.22 * x})


@pytest.mark.parametrize("order", list(map(list, itertools.permutations("ZXY"))))
def test_a_learned_effect_does_not_depend_on_the_order_of_the_columns(order):
    net = bnet.loads(bnet.learn(cases := triangle()[order]).dumps())
    with pytest.raises(bnet.QueryError, match=OPEN):
        net.query("Y", do={"X": True})
    for options in ({"tiers": [["Z"], ["X"], ["Y"]]}, {"required": [("Z", "X"), ("X", "Y")]}):
        found = effect(bnet.learn(cases, **options), "X", "Y")
        assert found.lower < 0.22 < found.upper < found.lower + 0.04


DO = {"do": {"X": True}}
QUESTIONS = {
    "exact": lambda net: net.query("Y", **DO, exact=True),
    "soft": lambda net: net.query("Y", do={"X": {True: 0.3}}),
    "marginals": lambda net: net.marginals(**DO),
    "probability": lambda net: net.probability({"Y": True}, **DO),
    "mpe": lambda net: net.mpe(**DO),
    "sample": lambda net: net.sample(1, **DO),
    "sampling": lambda net: net.with_method("sampling").query("Y", **DO),
    "weighting": lambda net: net.likelihood_weighting("Y", **DO),
    "predict": lambda net: net.predict(pd.DataFrame({"Z": [None]}), "Y", **DO),
    "rows": lambda net: net.log_probabilities(pd.DataFrame({"Y": [True]}), **DO),
    "draw": lambda net: net.draw(**DO),
    "uncertainty": lambda net: bnet.analysis.uncertainty(net, "Y", **DO),
    "sensitivity": lambda net: bnet.analysis.sensitivity(net, "Y", True, **DO),
    "compare": lambda net: bnet.analysis.compare(net, "Y", {"set": DO}),
    "next test": lambda net: bnet.analysis.next_test(net, "Y", **DO),
    "effect": lambda net: effect(net, "X", "Y"),
    "effect from data": lambda net: effect(net, "X", "Y", triangle()),
    "counterfactual against the arrow": lambda net: counterfactual(net, "Z", had={"Y": False}),
    "adjustment": lambda net: adjustment_sets(net, "X", "Y"),
    "counterfactual": lambda net: counterfactual(net, "Y", {"Y": True}, had={"X": False}),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_every_kind_of_question_is_refused(ask):
    with pytest.raises(bnet.QueryError, match=OPEN):
        ask(bnet.learn(triangle(2000)))


def test_an_open_arrow_is_written_for_dagitty_with_no_direction():
    text = bnet.learn(triangle(2000), tiers=[["Z"], ["X", "Y"]]).dumps("dagitty")
    assert text == "pdag {\nZ\nX\nY\nZ -> X\nZ -> Y\nX -- Y\n}\n"


def test_a_table_that_was_typed_fixes_its_arrows():
    net = bnet.learn(triangle(2000), tiers=[["Z"], ["X", "Y"]])
    assert net.parents("Y") == ["Z", "X"]
    typed = net.edit({"Y": {"table": net.table("Y")}})
    assert effect(typed, "X", "Y").estimate == pytest.approx(0.22, abs=0.05)


def test_the_one_way_in_which_a_measurement_can_be_linked_is_no_evidence():
    rng = np.random.default_rng(0)
    age, sex = rng.normal(size=800), rng.integers(2, size=800)
    pressure = age + 2 * sex + rng.normal(size=800)
    ill = rng.random(800) < 1 / (1 + np.exp(1 - pressure))
    net = bnet.learn(pd.DataFrame({"Age": age, "Sex": sex, "Pressure": pressure, "Ill": ill}))
    assert "Ill" in net.parents("Pressure")
    with pytest.raises(bnet.QueryError, match=OPEN):
        net.query("Ill", do={"Pressure": 1})


def measured(count=20_000):
    """Return cases in which a measurement is the cause of X and of Y, and X has no effect."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=count)
    x, y = rng.random((2, count)) < 1 / (1 + np.exp(-2 * z))
    return pd.DataFrame({"Z": z, "X": x, "Y": y})


def test_a_confounder_that_was_cut_into_bins_is_refused_and_its_numbers_answer():
    net = bnet.loads(bnet.learn(measured(), required=[("Z", "X"), ("Z", "Y"), ("X", "Y")]).dumps())
    with pytest.raises(bnet.QueryError, match="confounded by 'Z', which was cut into bins"):
        net.query("Y", **DO)
    assert net.query("X", do={"Z": 1})["True"] > 0.8
    for found in (
        effect(net, "X", "Y", measured()),
        effect(bnet.fit(net.to_networkx().edges, measured()), "X", "Y"),
    ):
        assert -0.04 < found.lower < 0 < found.upper < 0.04


def equivalent_worlds(world, tiers):
    """Yield each model that has the same links, colliders and distribution, and keeps the tiers."""
    edges = [(parent, child) for child, own in world.parents.items() for parent in own]
    for turned in itertools.product([1, -1], repeat=len(edges)):
        other = [edge[::way] for edge, way in zip(edges, turned, strict=True)]
        if colliders(other) != colliders(edges) or any((b, a) in tiers for a, b in other):
            continue
        if nx.is_directed_acyclic_graph(nx.DiGraph(other)):
            parents = {name: [a for a, b in other if b == name] for name in world.names}
            joints = {name: world.marginal([*own, name]) for name, own in parents.items()}
            yield World(parents, {n: j / j.sum(axis=-1, keepdims=True) for n, j in joints.items()})


def as_if_learned(world, required):
    document = bnet.fit(world.net, world.population(1e9), 0).to_dict()
    return bnet.from_dict(document | {"learned": {"required": required}})


def conditional(world, target, seen, do):
    found = world.marginal([*seen, target], do)[tuple(seen.values())]
    return found / found.sum()


@pytest.mark.parametrize("seed", range(40))
def test_a_learned_answer_is_given_only_if_every_equivalent_graph_agrees(seed):
    rng = np.random.default_rng(seed)
    world = World.random(rng, 5, density=0.5)
    edges = [(parent, child) for child, own in world.parents.items() for parent in own]
    required = [edge for edge in edges if rng.random() < 0.2]
    net, worlds = as_if_learned(world, required), list(equivalent_worlds(world, required))
    for _ in range(30):
        target, cause, other, *_ = rng.permutation(world.names).tolist()
        seen, do = [({}, {cause: 1}), ({other: 0}, {cause: 1}), ({}, {cause: 1, other: 0})][
            rng.integers(3)
        ]
        answers = [conditional(each, target, seen, do) for each in worlds]
        try:
            found = net.query(target, seen, do=do).to_numpy()
        except bnet.QueryError:
            assert seen or np.ptp(answers, axis=0).max() > 1e-9, "it need not have been refused"
        else:
            assert np.abs(answers - found).max() < 1e-6


def bow(count=4000):
    """Return cases in which a hidden U confounds X and Y, and M passes on the effect of X."""
    rng = np.random.default_rng(1)
    u = rng.random(count) < 0.5
    x = rng.random(count) < 0.2 + 0.6 * u
    m = rng.random(count) < 0.1 + 0.8 * x
    return pd.DataFrame({"X": x, "M": m, "Y": rng.random(count) < 0.1 + 0.35 * m + 0.4 * u})


def structure(**parents):
    nodes = {name: {"parents": list(own)} for name, own in parents.items()}
    return {"nodes": {"U": {"states": ["a", "b"]}} | nodes}


@pytest.mark.parametrize("column", [{}, {"U": None}, {"U": ["a"] + [None] * 3999}], ids=range(3))
def test_an_effect_that_a_hidden_node_confounds_is_refused(column):
    cases = bow()[["X", "Y"]].assign(**column)
    net = bnet.loads(bnet.fit(structure(X="U", Y="UX"), cases).dumps())
    assert net.to_dict()["nodes"]["U"]["latent"] == "true"
    for each in (net, bnet.fit(net, cases)):
        for seen in ({}, {"U": "a"}):
            with pytest.raises(bnet.QueryError, match=r"not identified.*X <- U \(latent\) -> Y"):
                each.query("Y", seen, **DO)
    with pytest.raises(bnet.QueryError, match="setting 'U' is not identified"):
        net.query("Y", do={"U": "a"})
    with pytest.raises(bnet.QueryError, match="not identified"):
        counterfactual(net, "Y", {"Y": True}, had={"X": False})
    assert net.query("U", **DO).tolist() == pytest.approx(net.query("U").tolist())
    assert "latent" not in bnet.fit(net, net.sample(100, seed=0)).dumps()


def test_an_effect_that_is_identified_past_a_hidden_node_is_answered():
    net = bnet.fit(structure(X="U", M="X", Y="UM"), bow())
    found, direct = effect(net, "X", "Y"), effect(net, "X", "Y", bow())
    assert found.estimate == pytest.approx(direct.estimate, abs=0.005)
    assert found.lower < 0.28 < found.upper
    assert set(net.marginals(**DO)) == set("UXMY")


def test_typed_tables_are_causal_even_if_a_node_is_latent():
    net = bnet.example("simpson").edit({"Severity": {"latent": True}})
    assert effect(net, "Drug", "Recovered").estimate == pytest.approx(0.1)
    cases = net.sample(500, seed=0).drop(columns="Severity")
    kept = bnet.fit(net, cases, fixed=["Severity", "Recovered"])
    assert kept.query("Recovered", do={"Drug": "yes"})["yes"] == pytest.approx(0.67)


def test_a_node_that_follows_from_the_columns_is_not_latent():
    asia = bnet.example("asia")
    net = bnet.fit(asia, asia.sample(2000, seed=0).drop(columns="either"))
    assert "latent" not in net.dumps()


def test_a_chain_that_is_followed_step_by_step_is_checked_too():
    nodes = {"Wear": {"repeat": 4, "states": [0, 1], "previous": ["Wear"]}}
    nodes["Fix"] = {"repeat": 4, "parents": ["Wear"]}
    nodes["Noise"] = {"repeat": 4, "parents": ["Wear", "Fix"]}
    rows = pd.DataFrame(
        np.random.default_rng(0).integers(2, size=(40, 2)), columns=["Fix", "Noise"]
    )
    net = bnet.fit({"nodes": nodes}, rows.assign(id=np.arange(40) // 4), sequence="id", tolerance=1)
    with pytest.raises(bnet.QueryError, match="not identified"):
        bnet.analysis.track(net, "Noise", do={"Fix_2": 1})


@pytest.mark.parametrize("seed", range(30))
def test_an_answer_past_hidden_nodes_is_given_only_if_the_data_fixes_it(seed):
    """EM finds other tables than the true ones, which must not show in any answer."""
    rng = np.random.default_rng(seed)
    world = World.random(rng, 4, latent=1 + seed % 2, concentration=1)
    nodes = {n: {"parents": own, "states": [0, 1]} for n, own in world.parents.items()}
    cases = world.population(1e7)
    with warnings.catch_warnings(action="ignore", category=bnet.BnetWarning):
        net = bnet.fit({"nodes": nodes}, cases, 0, max_iterations=2000, tolerance=1e-13)
    fitted = net.query(world.observed).to_numpy()
    if np.abs(fitted - world.marginal(world.observed).ravel()).max() > 1e-5:
        pytest.skip("EM found only a local optimum")
    for target, cause, other in itertools.permutations(world.observed, 3):
        for seen, do in [({}, {cause: 1}), ({other: 0}, {cause: 1}), ({}, {cause: 1, other: 0})]:
            try:
                found = net.query(target, seen, do=do).tolist()
            except bnet.QueryError:
                continue
            assert found == pytest.approx(conditional(world, target, seen, do), abs=2e-3)


@pytest.mark.parametrize("form", FORMS)
def test_the_explorer_says_the_same(explore, form):
    learned = bnet.learn(triangle(2000).assign(W=np.arange(2000) % 2))
    hidden = bnet.fit(structure(X="U", M="X", Y="UXM"), bow())
    for net in (
        learned,
        bnet.learn(measured(), required=[("Z", "X"), ("Z", "Y"), ("X", "Y")]),
        hidden,
    ):
        tab = explore(net, form)
        for cause in net.variables:
            state = net.states(cause)[0]
            case = {"findings": [{"name": cause, "kind": "do", "value": state}], "params": []}
            cards = tab.ask("beliefs", case=case)["nodes"]
            for target, card in zip(net.variables, cards, strict=True):
                try:
                    expected = {
                        "values": pytest.approx(net.query(target, do={cause: state}).tolist())
                    }
                except bnet.QueryError as error:
                    expected = {"refused": str(error)}
                assert {key: card.get(key) for key in expected} == expected
                (alone,) = tab.ask("posteriors", cases=[case], target=target)
                assert {key: alone.get(key) for key in expected} == expected
    findings = [
        {"name": "X", "kind": "do", "value": "True"},
        {"name": "Y", "kind": "is", "value": "True"},
    ]
    found = tab.ask("beliefs", case={"findings": findings, "params": []})
    assert "refused" in found["nodes"][hidden.variables.index("M")]
    assert found["log"] is None


@pytest.mark.parametrize("seed", range(10))
def test_a_soft_intervention_mixes_the_hard_ones(seed):
    rng = np.random.default_rng(seed)
    world = World.random(rng, 5, sizes=(2, 3), density=0.6)
    shares = rng.dirichlet(np.ones(world.size("V2")))
    joint = sum(share * world.marginal(["V4", "V0"], {"V2": v}) for v, share in enumerate(shares))
    found = world.net.query("V0", {"V4": 1}, do={"V2": dict(enumerate(shares))})
    assert found.tolist() == pytest.approx(joint[1] / joint[1].sum())


def test_a_soft_intervention_holds_in_every_kind_of_question(cli):
    net, soft = bnet.example("dog_bark"), {"do": {"Burglary": {"yes": "1/4"}}}
    quiet = net.query("Bark", {"Burglary": "no"})["yes"]  # this row is solved from the old prior
    expected = pytest.approx(0.9 / 4 + quiet * 3 / 4)
    assert net.query("Bark", **soft, exact=True)["yes"] == expected
    assert (
        bnet.analysis.sweep(net, "Bark", "bark_rate", [0.2427], **soft)["yes"].iloc[0] == expected
    )
    assert bnet.analysis.compare(net, "Bark", {"a": soft}).loc["yes", "a"] == expected
    assert net.mpe({"Bark": "yes"}, **soft).states == {"Burglary": "yes"}
    assert net.query("Burglary")["yes"] < 1e-4
    assert "yes  0.407014" in cli("query", "dog_bark", "Bark", "--do", "Burglary=yes:25%").out
    saved = {"q": {"target": "Bark", **soft, "expect": {"yes": 0.407014}}}
    bnet.from_dict(net.to_dict() | {"queries": saved}).save("saved.yaml")
    assert cli("check", "saved.yaml").code == 0
    texts = [each.get_text() for each in net.draw(**soft).axes[0].texts]
    assert "set at random" in texts


@pytest.mark.parametrize(
    ("name", "do", "message"),
    [
        ("weather", {"Weather": {"sunny": 0.3}}, "sums to 0.3, not 1"),
        ("asia", {"smoke": {"yes": 30, "no": 70}}, "write 30%"),
        ("asia", {"smoke": {"yes": 0.5, "YES": 0.5}}, "twice"),
        ("asia", {"smoke": {"yes": 0.5}, "SMOKE": "no"}, "twice"),
        ("cab", {"Witness_1": {"red": 0.5}}, "repeated"),
        ("oil", {"Drill": {"yes": 0.5}}, "decision"),
        ("project", {"Weeks": {20: 0.5, 25: 0.5}}, "one number"),
    ],
)
def test_a_bad_soft_intervention_is_refused(name, do, message):
    with pytest.raises(bnet.QueryError, match=message):
        bnet.example(name).marginals(do=do)


def test_the_explorer_refuses_a_soft_intervention():
    with pytest.raises(bnet.QueryError, match="not at random"):
        bnet.example("asia").explore(do={"smoke": {"yes": 0.5}})
