"""The edits that work the tables out, against enumeration."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from oracle import random_spec

import bnet
from bnet import editing
from bnet.checks.saved_queries import answer

SEEDS = range(40)


def case(seed):
    rng = random.Random(seed)
    spec = random_spec(rng, most=6, worlds=300, noisy=0.3)
    return rng, spec, bnet.loads(bnet.from_dict(spec.as_dict()).dumps())


def worlds_of(net):
    """Enumerate a network from its tables alone, after it has been saved and loaded."""
    net = bnet.loads(net.dumps())
    rows = {}
    for name in net.variables:
        cases = itertools.product(*map(net.states, net.parents(name)))
        rows[name] = dict(zip(cases, net.table(name).to_dict("records"), strict=True))
    for states in itertools.product(*map(net.states, net.variables)):
        world = dict(zip(net.variables, states, strict=True))
        given = {name: tuple(world[p] for p in net.parents(name)) for name in world}
        yield world, math.prod(rows[name][given[name]][state] for name, state in world.items())


def joint(worlds, names, relabel=lambda name, state: state):
    found = Counter()
    for world, weight in worlds:
        found[tuple(relabel(name, world[name]) for name in names)] += float(weight)
    return pytest.approx({key: value for key, value in found.items() if value > 1e-15}, abs=1e-12)


def same(first, second):
    return first.expected == second


def descendants(spec, name):
    return {name}.union(*(descendants(spec, c) for c in spec.states if name in spec.parents[c]))


@pytest.mark.parametrize("seed", SEEDS)
def test_renaming_moves_no_answer(seed):
    rng, spec, net = case(seed)
    names = dict(zip(spec.states, rng.sample(list(spec.states), len(spec.states)), strict=True))
    states = {
        n: dict(zip(own, rng.sample(own, len(own)), strict=True)) for n, own in spec.states.items()
    }
    new = editing.rename(net, names, states=states)
    expected = joint(spec.worlds(), names, lambda name, state: states[name][state])
    assert same(joint(worlds_of(new), names.values()), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_new_link_moves_no_answer_and_unlinking_undoes_it(seed):
    _, spec, net = case(seed)
    for parent, child in list(itertools.permutations(spec.states, 2))[:6]:
        if parent in descendants(spec, child) or parent in spec.parents[child]:
            with pytest.raises(bnet.ModelError, match=r"cycle|already"):
                editing.link(net, parent, child)
            continue
        new = editing.link(net, parent, child)
        assert new.parents(child) == [*spec.parents[child], parent]
        assert same(joint(worlds_of(new), spec.states), joint(spec.worlds(), spec.states))
        assert bnet.diff(net, editing.unlink(new, parent, child)).empty


@pytest.mark.parametrize("seed", SEEDS)
def test_unlinking_keeps_the_child_with_its_other_parents_and_all_that_is_not_below_it(seed):
    _, spec, net = case(seed)
    for child, parents in spec.parents.items():
        for parent in parents:
            new = editing.unlink(net, parent, child)
            assert new.parents(child) == [each for each in parents if each != parent]
            others = sorted(spec.states.keys() - descendants(spec, child))
            for names in ([child, *new.parents(child)], others):
                assert same(joint(worlds_of(new), names), joint(spec.worlds(), names))


@pytest.mark.parametrize("seed", SEEDS)
def test_absorbing_keeps_the_joint_distribution_of_the_rest(seed):
    _, spec, net = case(seed)
    for name in spec.states:
        new = editing.absorb(net, name)
        assert new.variables == [each for each in spec.states if each != name]
        assert same(joint(worlds_of(new), new.variables), joint(spec.worlds(), new.variables))


@pytest.mark.parametrize("seed", SEEDS)
def test_merging_keeps_the_node_with_its_ancestors_and_each_child_given_its_parents(seed):
    rng, spec, net = case(seed)
    for name in [name for name, states in spec.states.items() if len(states) > 1]:
        joined = rng.sample(spec.states[name], rng.randint(2, len(spec.states[name])))
        new = editing.merge_states(net, name, {"some": joined})

        def relabel(variable, state, name=name, joined=joined):
            return "some" if variable == name and state in joined else state

        above = [name, *sorted(spec.states.keys() - descendants(spec, name))]
        assert same(joint(worlds_of(new), above), joint(spec.worlds(), above, relabel))
        for child in [child for child, parents in spec.parents.items() if name in parents]:
            family = joint(spec.worlds(), [*spec.parents[child], child], relabel).expected
            cases = itertools.product(*map(new.states, new.parents(child)))
            for given, row in zip(cases, new.table(child).to_dict("records"), strict=True):
                seen = [family.get((*given, state), 0) for state in row]
                assert [p * sum(seen) for p in row.values()] == pytest.approx(seen, abs=1e-12)


def passes(net):
    return {q.name: bool(q.expect) and not answer(net, q).misses for q in net.model.queries}


@pytest.mark.parametrize("name", bnet.examples())
def test_every_name_in_an_example_can_be_renamed_and_back(name):
    net = bnet.example(name)
    model = net.model
    keep = {node.name for node in model.repeated if any(q.data for q in model.queries)}
    nodes = [n for n in (*model.nodes, *model.params) if n not in keep and "." not in n]
    names = {old: f"the {old}" for old in nodes}
    named = [node for node in model.nodes.values() if not node.bins and node.name not in keep]
    named = [node for node in named if node.name != "Storm"]  # which could not stay short
    states = {n.name: {s: f"{s}!" for s in n.states if not s[0].isdigit()} for n in named}
    new = editing.rename(net, names, states=states)
    assert len(new.model.queries) == len(model.queries)
    back = {names.get(n, n): {new: old for old, new in own.items()} for n, own in states.items()}
    again = editing.rename(bnet.loads(new.dumps()), {v: k for k, v in names.items()}, states=back)
    assert again.to_dict() == net.to_dict()


def test_renaming_reaches_expressions_copies_and_loosely_spelled_queries():
    net = bnet.loads("""
        params: {min: 0.25}
        nodes:
          Pump: {repeat: 2, states: [up, down], table: {down: min}}
          sd: {distribution: "normal(mean=1, sd=2)"}
          Out: {states: [yes, no], formula: {yes: "min(count('DOWN' == (Pump)), 1) * (sd > min)"}}
        queries:
          q: {target: pump_1, evidence: {PUMP_2: Down}, params: {min: 0.5}, expect: {down: min}}
    """)
    names = {"Pump": "Big pump", "sd": "Load", "min": "low"}
    new = editing.rename(net, names, states={"Pump": {"down": "won't"}}).to_dict()
    assert new["nodes"]["Load"] == {"distribution": "normal(mean=1, sd=2)"}
    assert (
        new["nodes"]["Out"]["formula"]["yes"]
        == """min(count("won't" == (`Big pump`)), 1) * (Load > low)"""
    )
    assert new["queries"]["q"] == {
        "target": "Big pump_1",
        "evidence": {"Big pump_2": "won't"},
        "params": {"low": "0.5"},
        "expect": {"won't": "low"},
    }


COMPARED = """
params: {p: 0.5}
nodes:
  A: {table: {x: p, y: 1 - p}}
  B: {table: {x: 0.3, y: 0.7}}
  Die: {table: {1: 0.5, 2: 0.5}}
  Same: {states: [yes, no], formula: {yes: A == B}}
  High: {states: [yes, no], formula: {yes: Die / 4}}
"""


@pytest.mark.parametrize(
    ("names", "states", "message"),
    [
        ({"A": "B"}, None, "that name is taken"),
        ({"A": "p"}, None, "that name is taken"),
        ({"Q": "R"}, None, "unknown name 'Q'"),
        ({"A": None}, None, "must be text"),
        (None, {"A": {"x": "y"}}, "use merge_states"),
        (None, {"A": {"x": "z"}}, "node 'Same': it goes by the old names"),
        (None, {"Die": {"2": "3"}}, "node 'High': it goes by the old names"),
    ],
)
def test_a_renaming_that_would_change_the_meaning_is_refused(names, states, message):
    with pytest.raises(bnet.BnetError, match=message):
        editing.rename(bnet.loads(COMPARED), names, states=states)


def test_saved_queries_keep_what_they_expect_wherever_it_still_holds():
    asia = bnet.example("asia")
    assert all(passes(editing.link(asia, "asia", "bronc")).values())
    assert list(passes(editing.absorb(asia, "either")).values()) == [True] * 4
    assert list(passes(editing.unlink(asia, "smoke", "bronc")).values()) == [False] * 3 + [True]
    assert list(passes(editing.absorb(asia, "xray"))) == [
        "Before any finding",
        "If everyone gave up smoking",
    ]


def test_counts_follow_a_renaming_and_a_merger():
    weather = bnet.example("weather")
    old, more = weather.sample(300, seed=1), weather.sample(200, seed=2)
    new = editing.rename(bnet.fit(weather, old, 0), {"Weather": "Sky"})
    new = bnet.loads(editing.merge_states(new, "Sky", {"dull": ["cloudy", "rainy"]}).dumps())

    def joined(frame):
        frame = frame.astype(str).replace({"cloudy": "dull", "rainy": "dull"})
        return frame.rename(columns={"Weather": "Sky"})

    both = joined(pd.concat([old, more]))
    expected = pd.crosstab(both["Sky"], both["Running"], normalize="index")
    found = bnet.update(new, joined(more)).table("Running")
    assert np.allclose(found, expected.loc[found.index, found.columns])
    assert "counts" in editing.unlink(new, "Sky", "Running").to_dict()["nodes"]["Running"]
    asia = bnet.fit(bnet.example("asia"), bnet.example("asia").sample(100, seed=1))
    assert "counts" not in editing.link(asia, "asia", "bronc").to_dict()["nodes"]["bronc"]


def test_an_edit_does_not_settle_a_learned_arrow():
    rng = np.random.default_rng(0)
    a = rng.random(2000) < 0.5
    b = a ^ (rng.random(2000) < 0.1)
    net = bnet.learn(pd.DataFrame({"A": a, "B": b, "C": b ^ (rng.random(2000) < 0.1)}))
    renamed = editing.rename(net, {"B": "Middle"})
    assert renamed.to_dict()["learned"]["checksum"] != net.to_dict()["learned"]["checksum"]
    for new in (renamed, editing.absorb(net, "B")):
        with pytest.raises(bnet.QueryError, match="learned arrow"):
            bnet.loads(new.dumps()).query("C", do={"A": True})


def test_expressions_stay_where_they_can():
    net = bnet.loads("""
        params: {p: 0.1}
        nodes:
          Z: 50%
          A: {states: [a, b, c, d], table: {a: p, b: 2 * p, c: 10%}}
          B: {states: [yes, no], parents: [A], table: {a: {yes: p}, else: {yes: 1 - p}}}
    """)
    new = editing.merge_states(net, "A", {"bc": ["b", "c"]}).to_dict()["nodes"]
    assert new["A"]["table"] == {"a": "p", "bc": "(2 * p) + 10%"}
    assert new["B"] == net.to_dict()["nodes"]["B"]
    assert editing.unlink(editing.link(net, "Z", "B"), "Z", "B").dumps() == net.dumps()


def test_a_cause_that_is_independent_of_the_others_joins_the_leak():
    causes = {f"C{i}": {"yes": {"on": 0.5}} for i in range(80)}
    nodes = dict.fromkeys(causes, "10%") | {
        "E": {"states": ["off", "on"], "noisy_max": {"causes": causes}}
    }
    new = editing.unlink(bnet.from_dict({"nodes": nodes}), "C3", "E")
    assert new.to_dict()["nodes"]["E"]["noisy_max"]["leak"] == {"off": "0.95", "on": "0.05"}
    assert new.query("E")["off"] == pytest.approx(0.95**80)


def test_links_to_laws_chains_decisions_and_payoffs():
    for example, child in (
        ("umbrella", "Rain"),
        ("project", "Total"),
        ("cooling", "Cooling"),
        ("oil", "Drill"),
    ):
        net = bnet.example(example).edit({"Z": {"table": {"a": 0.5, "b": 0.5}}})
        linked = editing.link(net, "Z", child)
        assert bnet.diff(net, linked)["new"].tolist() == ["Z"]
        assert editing.unlink(linked, "Z", child).to_dict()["nodes"] == net.to_dict()["nodes"]


@pytest.mark.parametrize(
    ("example", "edit", "message"),
    [
        ("asia", lambda net: editing.unlink(net, "asia", "dysp"), "not one of its parents"),
        ("cab", lambda net: editing.absorb(net, "Culprit"), "ties the copies of 'Witness'"),
        ("umbrella", lambda net: editing.unlink(net, "Rain", "Umbrella"), "at each step"),
        ("cooling", lambda net: editing.unlink(net, "Chiller", "Cooling"), "all the copies"),
        ("oil", lambda net: editing.absorb(net, "Oil"), "depends on it"),
        (
            "oil",
            lambda net: editing.unlink(net, "Test", "Seismic"),
            "no probabilities without 'Test'",
        ),
        ("project", lambda net: editing.merge_states(net, "Total", {}), "has no table"),
        (
            "weather",
            lambda net: editing.merge_states(net, "Weather", {"sunny": ["rainy"]}),
            "already",
        ),
        ("weather", lambda net: editing.merge_states(net, "Weather", {"x": "rainy"}), "a list"),
    ],
)
def test_an_edit_with_no_one_answer_is_refused(example, edit, message):
    with pytest.raises(bnet.BnetError, match=message):
        edit(bnet.example(example))


def test_another_tools_network_can_be_edited():
    asia = bnet.example("asia")
    theirs = bnet.loads(asia.dumps("bif"), format="bif")
    for edit in (
        lambda n: editing.absorb(n, "either"),
        lambda n: editing.unlink(n, "lung", "either"),
    ):
        assert bnet.diff(edit(asia), edit(theirs)).empty


def test_edit_takes_a_frame_with_the_parents_as_columns():
    asia = bnet.example("asia")
    table = asia.table("dysp").reset_index().sample(frac=1, random_state=1)
    table = table[["no", "either", "yes", "bronc"]]
    assert bnet.diff(asia, asia.edit({"dysp": {"table": table}})).empty
    table.loc[0, ["yes", "no"]] = 0.5
    assert asia.edit({"dysp": {"table": table}}).table("dysp")["yes"].tolist() == [
        0.5,
        0.8,
        0.7,
        0.1,
    ]


def test_an_expression_in_a_frame_is_kept_though_it_has_the_old_value():
    net = bnet.loads(
        "params: {q: 0.2}\nnodes: {W: 5%, V: {parents: W, table: {else: {a: 0.2, b: 0.8}}}}"
    )
    table = pd.DataFrame({"W": ["yes", "no"], "a": ["q", "0.2"], "b": ["1 - q", "0.8"]})
    assert net.edit({"V": {"table": table}}).with_params({"q": 1}).table("V")["a"].tolist() == [
        1,
        0.2,
    ]


def test_merging_a_uniform_row_that_covers_several_cases():
    net = bnet.loads("nodes: {C: 50%, D: {states: [x, y, z], parents: [C], table: uniform}}")
    merged = editing.merge_states(net, "D", {"m": ["x", "y"]})
    assert list(map(str, merged.query("D", exact=True))) == ["2/3", "1/3"]


def test_a_hidden_common_cause_cannot_be_absorbed_once_it_has_been_fitted():
    simpson = bnet.example("simpson")
    net = bnet.fit(simpson, simpson.sample(500, seed=0).drop(columns="Severity"))
    with pytest.raises(bnet.ModelError, match="common cause that the data did not show"):
        editing.absorb(net, "Severity")
