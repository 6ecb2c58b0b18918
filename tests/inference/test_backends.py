"""A method of inference is a `Backend` and one line in `selection.BACKENDS`."""

import itertools
import math

import numpy as np
import pytest

import bnet
from bnet.inference import selection
from bnet.inference.backend import Backend, Impossible


class Enumeration(Backend):
    """Sums the whole joint distribution. It takes one task, and only findings of states."""

    name = "enumeration"

    @staticmethod
    def suits(model):
        return len(model.variables) <= 10 and not model.quantities

    def accepts(self, question):
        return not (question.evidence.weights or question.evidence.forced)

    def posterior(self, evidence, targets):
        model = self.model
        sizes = [len(node.states) for node in model.node_of]
        totals = np.zeros([sizes[target] for target in targets])
        for states in itertools.product(*map(range, sizes)):
            if all(states[variable] == state for variable, state in evidence.observed.items()):
                chances = [self.chance(variable, states, sizes) for variable in range(len(sizes))]
                totals[tuple(states[target] for target in targets)] += math.prod(chances)
        if not totals.any():
            raise Impossible
        return totals.ravel() / totals.sum(), None

    def chance(self, variable, states, sizes):
        family = [*self.model.parents[variable], variable]
        table = self.model.node_of[variable].table.values.reshape([sizes[v] for v in family])
        return table[tuple(states[v] for v in family)]


@pytest.fixture
def asked(monkeypatch):
    """Registers the method, and lists the targets that it is asked about."""
    targets, posterior = [], Enumeration.posterior
    monkeypatch.setattr(selection, "BACKENDS", [Enumeration, *selection.BACKENDS])
    monkeypatch.setattr(
        Enumeration, "posterior", lambda *given: targets.append(given[2]) or posterior(*given)
    )
    return targets


def test_a_new_method_answers_what_it_accepts(asked):
    found = bnet.example("asia").query("lung", {"xray": "yes"})
    assert len(asked) == 1
    assert found["yes"] == pytest.approx(0.488711, abs=1e-6)
    assert found.attrs["method"] == "enumeration"


def test_other_tasks_questions_and_models_go_where_they_went(asked):
    asia = bnet.example("asia")
    assert asia.marginals({"xray": "yes"})["lung"]["yes"] == pytest.approx(0.488711, abs=1e-6)
    assert asia.query("lung", do={"smoke": "yes"}).attrs["method"] == "tables"
    coin = bnet.example("coin")
    assert coin.query(coin.variables[0]).attrs["method"] == "cells"
    assert not asked


def test_the_engine_explains_what_a_new_method_finds_impossible(asked):
    with pytest.raises(bnet.ImpossibleEvidence, match=r"lung=yes.*either=no"):
        bnet.example("asia").query("smoke", {"lung": "yes", "either": "no", "asia": "no"})
    assert asked


def test_decisions_follow_their_policies_under_a_new_method(asked):
    net = bnet.loads("""
        nodes:
          Rain: {table: {yes: 30%, no: 70%}}
          Wet:
            parents: [Take, Rain]
            table: {umbrella: {else: {yes: 0, no: 1}}, nothing: {yes: [1, 0], no: [0, 1]}}
        decisions:
          Take: {options: [umbrella, nothing]}
        utilities:
          Load: {parents: [Take], utility: {umbrella: -5, nothing: 0}}
          Damp: {parents: [Wet], utility: {yes: -10, no: 0}}
    """)
    assert net.query("Wet")["yes"] == pytest.approx(0.3)  # since -3 beats -5, it takes nothing
    assert asked


def test_the_engine_checks_the_answers_of_a_new_method(asked, monkeypatch):
    monkeypatch.setattr(Enumeration, "posterior", lambda *_: (np.array([0.7, 0.7]), None))
    with pytest.raises(bnet.TooLarge, match="do not make a distribution"):
        bnet.example("asia").query("lung")
