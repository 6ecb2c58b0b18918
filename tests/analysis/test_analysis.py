"""The analyses against enumeration, finite differences and closed forms."""

import copy
import json
import math
import random
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from conftest import bnlearn
from oracle import random_known, random_spec, strongest

import bnet
from bnet import analysis, charts

CAB = bnet.example("cab")
ALARM = {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH", "SAO2": "LOW"}


def possible_case(seed, **options):
    rng = random.Random(seed)
    spec = random_spec(rng, noisy=0.25, worlds=150, **options)
    known = next(k for k in iter(lambda: random_known(rng, spec), None) if spec.probability(**k))
    return rng, spec, bnet.from_dict(spec.as_dict()), known


def near(values):
    return pytest.approx([float(value) for value in values], abs=1e-11)


def only(known, names):
    return {
        k: {n: v for n, v in part.items() if k == "do" or n in names} for k, part in known.items()
    }


def test_bayes_table():
    table = analysis.bayes_table(CAB, "Culprit", {"Witness": ["blue"]}, exact=True)
    assert table.loc["blue"].tolist() == [Fraction(n) for n in ("1/4", "3/5", "3/20", "1/3")]
    figures = {"probability": Fraction(9, 20), "bayes_factor": Fraction(2, 3)}
    assert table.attrs == {**figures, "method": "tables"}
    words = "Of 1,000 such cases, 450 have this evidence; 150 of those are blue and 300 are red."
    assert analysis.natural_frequencies(table) == words


def test_a_likelihood_beyond_floats_never_reads_as_zero():
    net = CAB.with_params({"witnesses": 4000})
    table = analysis.bayes_table(net, "Culprit", {"Witness": {"blue": 2001, "red": 1999}})
    assert float(table.loc["blue", "likelihood"] / Decimal("0.24") ** 1999) == pytest.approx(0.36)
    assert table.attrs["bayes_factor"] == pytest.approx(4 / 9)
    assert "too rare" in analysis.natural_frequencies(table)
    assert charts.area(table).axes[0].patches[-1].get_height() == 1


@pytest.mark.parametrize("seed", range(20))
def test_tables_traces_and_impacts_match_enumeration(seed, forced):
    _, spec, net, known = possible_case(seed)
    net = forced(net)
    posterior = spec.posterior(["V0"], **known)

    table = analysis.bayes_table(net, "V0", **known)
    assert table["prior"].tolist() == near(spec.posterior(["V0"], do=known["do"]))
    assert table["joint"].tolist() == near([p * spec.probability(**known) for p in posterior])
    assert (table["prior"] * table["likelihood"]).fillna(0).tolist() == near(table["joint"])

    steps = [dict([finding]) for finding in known["evidence"].items()]
    frame = analysis.trace(net, "V0", steps, likelihood=known["likelihood"], do=known["do"])
    for count, row in enumerate(frame.to_numpy()):
        so_far = dict(list(known["evidence"].items())[:count])
        assert row.tolist() == near(spec.posterior(["V0"], **known | {"evidence": so_far}))

    frame = analysis.impact(net, "V0", **known, state=spec.states["V0"][0])
    names = {*known["evidence"], *known["likelihood"]}
    assert set(frame.index) == names
    for name, row in frame.iterrows():
        alone, others = only(known, {name}), only(known, names - {name})
        without = spec.posterior(["V0"], **others)
        assert row.iloc[1:].tolist() == near(
            [
                sum(abs(a - b) for a, b in zip(without, posterior, strict=True)) / 2,
                spec.posterior(["V0"], **alone)[0],
                without[0],
                spec.probability(**alone),
                spec.probability(**known) / spec.probability(**others),
            ]
        )


def test_a_long_trace():
    said = ["blue"] * 2000 + ["red"] * 2000
    frame = analysis.trace(
        CAB.with_params({"witnesses": 4000}), "Culprit", [{"Witness": s} for s in said]
    )
    assert frame["blue"].iloc[[0, 1, 2, 2000, 4000]].tolist() == pytest.approx(
        [1 / 4, 1 / 3, 3 / 7, 1, 1 / 4]
    )


def test_a_trace_that_becomes_impossible():
    asia = bnet.example("asia")
    with pytest.raises(bnet.ImpossibleEvidence) as caught:
        analysis.trace(asia, "smoke", [{"lung": "yes"}, {"xray": "no"}, {"either": "no"}])
    assert caught.value.findings == {"lung": "yes", "either": "no"}
    with pytest.raises(bnet.ImpossibleEvidence):
        analysis.trace(asia, "smoke", [{"lung": "yes"}, {"lung": "no"}])


def test_alarm_reference_values():
    net = bnlearn("alarm")
    assert analysis.impact(net, "HYPOVOLEMIA", ALARM).index[0] == "CVP"
    leaves = [name for name, degree in net.to_networkx().out_degree if not degree]
    best = analysis.next_test(net, "HYPOVOLEMIA", ALARM, candidates=leaves)
    assert (best.index[0], best.iloc[0]) == ("PCWP", pytest.approx(0.0419, abs=5e-5))


def entropy(values):
    return -sum(float(p) * math.log2(p) for p in values if p)


@pytest.mark.parametrize("seed", range(20))
def test_information_and_its_value_match_enumeration(seed, forced):
    rng, spec, net, known = possible_case(seed)
    bits = analysis.next_test(forced(net), "V0", **known)
    assert bits.is_monotonic_decreasing
    for name, value in bits.items():
        one, other, both = (spec.posterior(v, **known) for v in (["V0"], [name], ["V0", name]))
        assert [value] == near([entropy(one) + entropy(other) - entropy(both)])

    a, b = rng.sample(list(spec.states), 2)
    utility = {
        o: {x: {y: rng.randint(-9, 9) for y in spec.states[b]} for x in spec.states[a]}
        for o in "uvw"
    }
    net = bnet.from_dict(
        spec.as_dict() | {"decisions": {"D": {"parents": [a, b], "utility": utility}}}
    )
    net = forced(net)
    worlds, total = list(spec.worlds(**known)), spec.probability(**known)

    def utilities(name=None, state=None):
        chosen = [(w, p) for w, p in worlds if w.get(name) == state]
        return {
            o: sum(p * nest[w[a]][w[b]] for w, p in chosen) / total for o, nest in utility.items()
        }

    assert analysis.decide(net, "D", **known, exact=True).to_dict() == utilities()
    for name, value in analysis.value_of_information(net, "D", **known).items():
        informed = sum(max(utilities(name, state).values()) for state in spec.states[name])
        assert [value] == near([informed - max(utilities().values())])


def test_costs():
    asia = bnet.example("asia")
    bits = analysis.next_test(asia, "lung")
    priced = analysis.next_test(asia, "lung", costs={"xray": 40, "smoke": 2})
    assert priced.to_dict() == pytest.approx(
        {"smoke": bits["smoke"] / 2, "xray": bits["xray"] / 40}
    )
    with pytest.raises(bnet.QueryError, match="'tub' needs a cost"):
        analysis.next_test(asia, "lung", candidates=["tub"], costs={"xray": 40})


def nudged(spec, node, given, state, change):
    """The network with one entry moved, and the rest of its row in proportion."""
    spec, index = copy.deepcopy(spec), spec.states[node].index(state)
    states = tuple(part.split("=")[-1] for part in given.split(", ") if part)
    if noisy := spec.noisy.get(node):
        row = noisy["leak"] if given == "leak" else noisy["causes"][given.split("=")[0]][states[0]]
    else:
        row = spec.rows[node][states]
    rest = 1 - row[index]
    shares = [p / rest if rest else Fraction(1, len(row) - 1) for p in row]
    row[:] = [p + change if i == index else p - change * shares[i] for i, p in enumerate(row)]
    for key in spec.rows[node] if noisy else ():
        effects = [noisy["causes"][p][s] for p, s in zip(spec.parents[node], key, strict=True)]
        spec.rows[node][key] = strongest([noisy["leak"], *effects])
    return spec


@pytest.mark.parametrize("seed", range(25))
def test_sensitivity_matches_finite_differences(seed, forced):
    rng, spec, net, known = possible_case(seed, sizes=(2, 2, 3))
    frame = analysis.sensitivity(forced(net), "V0", spec.states["V0"][0], **known)
    step, before = Fraction(1, 10**18), spec.posterior(["V0"], **known)[0]
    for row in frame.iloc[[0, 1, *rng.sample(range(len(frame)), 4)]].itertuples():
        after = nudged(spec, row.node, row.given, row.state, step).posterior(["V0"], **known)[0]
        assert row.derivative == pytest.approx(float((after - before) / step), abs=1e-9)


def test_copies_share_their_entries():
    evidence = {"Witness": {"blue": 12, "red": 8}}
    frame = analysis.sensitivity(CAB, "Culprit", "blue", evidence).set_index(
        ["node", "given", "state"]
    )
    spread = 27 / 43 * 16 / 43
    assert len(frame) == 6
    assert frame.loc[("Witness", "Culprit=red", "red"), "derivative"] == pytest.approx(
        spread * (12 / 0.4 - 8 / 0.6)
    )


def test_swings_and_sweeps():
    frame = analysis.swings(CAB, "Culprit", "blue", {"Witness": ["blue"]}, by=0.25)
    prior = frame[frame["node"] == "Culprit"].iloc[0]
    assert sorted([prior["lowered"], prior["raised"]]) == pytest.approx([0, 0.6])
    swept = analysis.sweep(
        CAB, "Culprit", "reliability", ["50%", 0.75, 1], {"Witness": ["blue", "blue", "red"]}
    )
    assert swept["blue"].to_dict() == pytest.approx(
        {0.5: 0.25, 0.75: 0.5, 1: math.nan}, nan_ok=True
    )


@pytest.mark.parametrize(
    ("arguments", "path", "expected"),
    [
        ("explain cab Culprit -e Witness=blue", ["table", "blue", "joint"], 0.15),
        ("trace cab Culprit -e Witness=blue,blue,red", [2, "posterior", "blue"], 3 / 7),
        ("impact cab Culprit -e Witness=blue,red", ["findings", "Witness_2", "without"], 2 / 3),
        ("next-test cards Second --cost First=1e9", ["First"], 0),
        ("sensitivity cards Second diamond", [0, "value"], 13 / 51),
        ("sweep cab Culprit reliability --from 1/2 -e Witness=blue", [5, "posterior", "red"], 0.5),
        ("decide dog_bark Response -e Bark=yes", ["expected_utility", "sleep"], -1.610878),
    ],
)
def test_commands(cli, arguments, path, expected):
    plain, result = cli(*arguments.split()), cli(*arguments.split(), "--json", "-o", "chart.svg")
    assert (plain.code, result.code, Path("chart.svg").exists()) == (0, 0, True)
    assert reduce(getitem, path, json.loads(result.out)) == pytest.approx(expected, abs=1e-6)


def test_charts_keep_names_as_text():
    row = {"$\\frac$": 0.3, "_low": 0.7}
    child = {
        "parents": ["$a_{$"],
        "states": ["y", "n"],
        "table": {"_low": [0.9, 0.1], "else": [0.2, 0.8]},
    }
    net, seen = bnet.from_dict({"nodes": {"$a_{$": {"table": row}, "$b^$": child}}), {"$b^$": "y"}
    figures = [
        charts.area(analysis.bayes_table(net, "$a_{$", seen)),
        charts.lines(analysis.trace(net, "$a_{$", [seen])),
        charts.impact(analysis.impact(net, "$a_{$", seen)),
        charts.ranking(analysis.next_test(net, "$a_{$")),
        charts.tornado(analysis.swings(net, "$a_{$", "_low", seen)),
    ]
    for figure in figures:
        figure.draw_without_rendering()
        assert figure.bbox.padded(1).count_contains(figure.axes[0].get_tightbbox().corners()) == 4
    assert np.size(figures[1].axes[0].get_legend().get_texts()) == 2
