import numpy as np
import pytest
from scipy import stats

import bnet
from bnet.analysis import compare


def test_the_saved_queries_side_by_side():
    table = compare(bnet.example("cab"), "Culprit")
    assert table.loc["blue"].tolist() == pytest.approx([1 / 3, 3 / 7, 27 / 43, 1 / 4])
    assert (table.index.name, table.columns[0]) == ("Culprit", "One witness says blue")
    chosen = compare(bnet.example("cab"), "culprit", "two witnesses say blue")
    assert chosen.to_dict() == {
        "Two witnesses say blue": pytest.approx({"red": 4 / 7, "blue": 3 / 7})
    }


def test_scenarios_of_ones_own_and_several_targets():
    scenarios = {
        "prior": None,
        "seen": {"lung": "yes"},
        "set": {"do": {"lung": "yes"}},
        "never": {"lung": "yes", "either": "no"},
    }
    table = compare(bnet.example("asia"), ["smoke", "xray"], scenarios)
    assert table.loc["smoke", "yes"].tolist() == pytest.approx(
        [0.5, 10 / 11, 0.5, np.nan], nan_ok=True
    )
    assert table.loc[("xray", "yes"), "set"] == pytest.approx(0.98)


def test_a_decision():
    table = compare(bnet.example("dog_bark"), "Response", {"sure": {"Burglary": "yes"}})
    assert table["sure"].to_dict() == {"check": -1, "sleep": -20000}


def test_chosen_bins_are_the_same_under_all_params():
    net = bnet.loads("params: {m: 0}\nnodes: {X: {distribution: 'normal(m, 1)'}}")
    table = compare(net, "X", {"low": {}, "high": {"params": {"m": 3}}})
    ends = [float(name.split("..")[1]) for name in table.index[:-1]]
    for name, mean in (("low", 0), ("high", 3)):
        assert table[name].cumsum()[:-1].tolist() == pytest.approx(
            stats.norm(mean).cdf(ends), abs=0.002
        )
        assert table.attrs["summaries"][name].mean == pytest.approx(mean, abs=0.02)


@pytest.mark.parametrize(
    ("target", "scenarios", "message"),
    [
        ("Culprit", ["Three say blue"], "unknown scenario"),
        ("Culprit", [], "at least one scenario"),
        ("Colour", None, "^unknown variable 'Colour'"),
        ("Culprit", {"mine": {"Witness": ["green"]}}, "scenario 'mine': .*'green'"),
        ("Culprit", {"mine": {"params": {"reliability": 2}}}, "scenario 'mine': .*above 1"),
    ],
)
def test_mistakes_are_named(target, scenarios, message):
    with pytest.raises(bnet.QueryError, match=message):
        compare(bnet.example("cab"), target, scenarios)


def test_the_command_prints_summaries_and_what_is_impossible(cli):
    net = bnet.example("coin").dumps()
    with open("m.yaml", "w") as file:
        file.write(net + "  Never:\n    target: Bias\n    evidence: {Bias: 0, Flip: [heads]}\n")
    rows = [line.split() for line in cli("compare", "m.yaml", "Bias").out.splitlines()]
    assert ["mean", "0.667", "impossible"] in rows
