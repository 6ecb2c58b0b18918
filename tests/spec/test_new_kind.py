"""A new kind of node is one module and one line in the registry. This file plays that module."""

import itertools
import math
import pickle
from dataclasses import dataclass

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import bnet
from bnet.errors import mistake
from bnet.model.kinds.base import Factor, Kind
from bnet.model.tables import derived_table
from bnet.spec.document import as_names, fields, lookup
from bnet.spec.kinds import registry
from bnet.spec.kinds.base import KindSpec, read_states
from bnet.spec.kinds.schema_parts import NAMES, NUMBER, about, record
from bnet.spec.schema import schema


@dataclass(frozen=True, eq=False)
class Vote(Kind):
    """In its last state if at least `needed` of its parents are in theirs, or else its first."""

    needed: int
    sizes: tuple[int, ...]

    key = "vote"
    fitted = False

    @property
    def factors(self):
        ayes = itertools.product(*([0] * (size - 1) + [1] for size in self.sizes))
        rows = [[0.0, 1.0] if sum(each) >= self.needed else [1.0, 0.0] for each in ayes]
        return [Factor(derived_table(np.array(rows)))]


def voters(section):
    return as_names(lookup(section).get("of", section), "'of'")


def read_vote(node, draft, context):
    read_states(node, draft, context)
    section = node.given["vote"]
    given = fields(section, "'vote'", ("at_least", "of"), context.problems, node.name)
    if len(draft.states) != 2 or not given.keys() >= {"at_least", "of"}:
        raise mistake("a vote needs two states, 'at_least' and 'of'", section.line)
    needed = context.params.count(given["at_least"], "'at_least'")
    draft.parents, draft.parents_line = voters(section), given["of"].line
    if needed > len(draft.parents):
        raise mistake("the vote needs more voters than it has", given["at_least"].line)
    return lambda parents, _: Vote(needed, tuple(len(parent.states) for parent in parents))


VOTE = KindSpec(
    "vote",
    read_vote,
    lambda: {"vote": about("A k-of-n vote.", record(at_least=NUMBER, of=NAMES))},
    named_nodes=voters,
    replaces=("parents",),
    ordered_states=True,
    ordered_parent_states=True,
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry.KINDS, VOTE.key, VOTE)


TEXT = """\
bnet: 2

params:
  quorum: 2

nodes:
  A:
    table: {no: 0.9, yes: 0.1}

  B:
    table: {no: 0.6, yes: 0.4}

  C:
    table: {no: 0.3, yes: 0.7}

  Passed:
    states: [no, yes]
    vote:
      at_least: quorum
      of:       [A, B, C]
"""
CHANCES = (0.1, 0.4, 0.7)


def at_least(needed, chances=CHANCES):
    """By enumeration."""
    return sum(
        math.prod(p if aye else 1 - p for p, aye in zip(chances, ayes, strict=True))
        for ayes in itertools.product((0, 1), repeat=len(chances))
        if sum(ayes) >= needed
    )


def passes(net):
    return net.query("Passed")["yes"]


def test_it_loads_and_answers():
    net = bnet.loads(TEXT)
    assert list(net.parents("Passed")) == ["A", "B", "C"]
    assert passes(net) == pytest.approx(at_least(2))
    posterior = 0.1 * at_least(1, CHANCES[1:]) / at_least(2)
    assert net.query("A", {"Passed": "yes"})["yes"] == pytest.approx(posterior)
    assert passes(net.with_params({"quorum": 3})) == pytest.approx(at_least(3))


def test_it_is_sampled():
    ayes = bnet.loads(TEXT).sample(2000, seed=1).astype(str) == "yes"
    assert ayes["Passed"].equals(ayes[["A", "B", "C"]].sum(axis=1) >= 2)
    assert ayes["Passed"].mean() == pytest.approx(at_least(2), abs=0.04)


def test_it_is_saved_as_written_and_exported_as_a_table():
    net = bnet.loads(TEXT)
    assert net.dumps() == TEXT
    for format in ("yaml", "json", "bif"):
        again = bnet.loads(net.dumps(format=format), format=format)
        assert passes(again) == pytest.approx(at_least(2))
    assert passes(pickle.loads(pickle.dumps(net))) == pytest.approx(at_least(2))


def test_it_is_edited():
    net = bnet.loads(TEXT)
    tabled = net.edit({"Passed": {"parents": ["A"], "table": {"no": [1, 0], "yes": [0, 1]}}})
    assert "vote" not in tabled.to_dict()["nodes"]["Passed"]
    voted = tabled.edit({"Passed": {"vote": {"at_least": 1, "of": ["B", "C"]}}})
    assert list(voted.to_dict()["nodes"]["Passed"]) == ["states", "vote"]
    assert passes(voted) == pytest.approx(at_least(1, CHANCES[1:]))
    for name in ("Passed", "A"):
        with pytest.raises(bnet.ModelError, match="node 'Passed': its 'vote' goes by the order"):
            net.edit({name: {"states": ["yes", "no"]}})


def test_it_waits_for_the_states_that_data_gives_its_parents():
    data = yaml.load(TEXT, yaml.BaseLoader)
    data["nodes"]["A"] = None
    frame = pd.DataFrame({"A": ["no", "yes", "yes", "yes"], "B": "yes", "C": "no"})
    net = bnet.fit(data, frame, 0, fixed=["B", "C"])
    assert net.to_dict()["nodes"]["Passed"] == data["nodes"]["Passed"]
    assert passes(net) == pytest.approx(at_least(2, (0.75, 0.4, 0.7)))


def test_it_is_in_the_schema():
    jsonschema.validate(yaml.load(TEXT, yaml.BaseLoader), schema())
    with pytest.raises(jsonschema.ValidationError, match="at_most"):
        jsonschema.validate(yaml.load(TEXT.replace("least", "most"), yaml.BaseLoader), schema())


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("least: quorum", "least: 4", 19, "more voters than it has"),
        ("least: quorum", "least: 0.5", 19, "must be a whole number"),
        ("B, C]", "B, D]", 20, "unknown parent 'D'"),
        ("vote:", "vot:", 18, "Did you mean 'vote'?"),
        ("    vote:", "    table: [1, 0]\n    vote:", 16, "only one of 'table', 'vote'"),
        ("    states: [no, yes]\n", "", 16, "needs 'states'"),
    ],
)
def test_its_mistakes_have_lines(old, new, line, cause):
    with pytest.raises(bnet.ModelError) as caught:
        bnet.loads(TEXT.replace(old, new))
    (problem,) = caught.value.problems
    assert (problem.line, problem.node) == (line, "Passed")
    assert cause in problem.cause


def test_it_is_unknown_until_it_is_registered(monkeypatch):
    monkeypatch.delitem(registry.KINDS, VOTE.key)
    with pytest.raises(bnet.ModelError, match="unknown key 'vote'"):
        bnet.loads(TEXT)
