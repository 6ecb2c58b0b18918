"""Questions whose answers have closed forms. The tests check them, and the benchmark times them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import bnet

AGE = """
nodes:
  Age: {range: {edges: [0, 18, 65, 120]}}
  Adult: {states: [yes, no], parents: [Age], formula: {yes: Age >= 21}}
"""
OUTLIER = """
nodes:
  Mu: {range: {from: 0, to: 100, bins: 100}}
  Y:
    repeat: 3
    parents: [Mu]
    range: {from: 0, to: 100, bins: 100}
    density: exp(-(Y - Mu)^2 / 2)
"""
SPILL = """
nodes:
  Rate:    {distribution: "lognormal(log(4), 0.5)"}
  Minutes: {distribution: "lognormal(log(10), 0.8)"}
  Volume:  {value: Rate * Minutes}
  Spill:   {states: [large, small], formula: {large: Volume > 2000}}
"""
GAUGE = """
nodes:
  X: {distribution: "normal(10, 2)"}
  Gauge: {table: {ok: 99%, stuck: 1%}}
  Reading:
    parents: [Gauge]
    distribution:
      ok: normal(X, 0.5)
      stuck: uniform(0, 40)
"""
COUNTS = """
nodes:
  Rate: {distribution: "gamma(2, 3)"}
  Count: {repeat: 3, distribution: poisson(Rate)}
  Many: {repeat: 3, states: [yes, no], formula: {yes: Count > 5}}
"""
GATE = """
params: {n: 3, k: 2, p: 0.001}
nodes:
  Sensor: {repeat: n, states: [failed, ok], table: {failed: p}}
  Trip: {states: [fails, works], formula: {fails: count(Sensor == 'failed') >= k}}
"""
QUALITY = """
nodes:
  Training: {table: {low: 20%, medium: 50%, high: 30%}}
  Staffing: {table: {low: 30%, medium: 40%, high: 30%}}
  Quality:
    states: [low, medium, high]
    ranked: {weights: {Training: 3, Staffing: 1}, sd: 0.1}
"""


def one_node(**definition):
    return bnet.from_dict({"nodes": {"X": definition}})


def ab_test(visitors, a, b):
    seen = {
        name: {"buys": buyers, "leaves": visitors - buyers}
        for name, buyers in (("VisitorA", a), ("VisitorB", b))
    }
    return [bnet.example("ab_test", {"visitors": visitors}).query("Better", seen)["B"]]


def next_flip():
    flips = {"Flip": {"heads": 1, "tails": 9999}}
    return [bnet.example("coin", {"flips": 10_001}).query("Flip_10001", flips)["heads"]]


def bias_sd():
    flips = {"Flip": {"heads": 7000, "tails": 3000}}
    return [bnet.analysis.summary(bnet.example("coin", {"flips": 10_000}), "Bias", flips)["sd"]]


def adult():
    net = bnet.loads(AGE)
    return [net.query("Adult", {"Age": 19})["yes"], net.query("Adult")["yes"]]


def normal_tail():
    net = one_node(range={"edges": [-10, -3, 0, 3, 10]}, density="exp(-X^2 / 2)")
    return [net.query("X").iloc[-1]]


def wait():
    net = one_node(range={"from": 0, "to": 100, "bins": 10}, density="exp(-X / 2)")
    return [bnet.analysis.summary(net, "X")["mean"]]


def outlier():
    net = bnet.loads(OUTLIER)
    return [bnet.analysis.summary(net, "Mu", {"Y": [10.5, 10.5, y]})["mean"] for y in (80.5, 95.5)]


def first_half(bins):
    net = one_node(range={"from": 1, "to": 100, "bins": bins}, density="1 / X")
    return net.query("X").iloc[: bins // 2].sum()


def whole_number():
    net = one_node(range={"from": 0, "to": 3, "whole": True})
    return [net.probability({"X": interval}) for interval in (">2", ">=2")]


def spill():
    net = bnet.loads(SPILL)
    return [net.query("Spill")["large"], bnet.analysis.summary(net, "Volume")["mean"]]


def twelve():
    nodes = {f"U{index}": {"distribution": "uniform(0, 1)"} for index in range(12)}
    net = bnet.from_dict({"nodes": {**nodes, "Sum": {"value": " + ".join(nodes)}}})
    return [net.probability({"Sum": ">8"})]


def counts():
    net, seen = bnet.loads(COUNTS), {"Count": [3, 4]}
    return [bnet.analysis.summary(net, "Rate", seen)["mean"], net.query("Many_3", seen)["yes"]]


def gates():
    wide = {"n": 100, "k": 3, "p": "1e-4"}
    return [bnet.loads(GATE, params).query("Trip")["fails"] for params in ({}, wide)]


class Case(NamedTuple):
    answer: Callable[[], list[float]]
    expected: list[float]
    within: list[float]  # half a unit of the last digit that is expected


CASES = {
    "An A/B test, 210 against 270": Case(lambda: ab_test(10_000, 210, 270), [0.9972], [5e-5]),
    "An A/B test, 570 against 610": Case(lambda: ab_test(20_000, 570, 610), [0.8813], [5e-5]),
    "The flip after 1 head in 10,000": Case(next_flip, [0.00019996], [5e-9]),
    "The sd of a bias, from 10,000 flips": Case(bias_sd, [0.004582], [5e-7]),
    "A threshold inside a bin": Case(adult, [0, 0.825], [0, 1e-9]),
    "A normal density's last bin": Case(normal_tail, [0.001350], [5e-7]),
    "A steep density's mean": Case(wait, [2], [1e-4]),
    "Three readings with an outlier": Case(outlier, [33.83, 38.83], [5e-3, 5e-3]),
    "A density in 20,000 and 100,000 bins": Case(
        lambda: [first_half(20_000), first_half(100_000)], [math.log(50.5, 100)] * 2, [1e-4] * 2
    ),
    "A table entry of 1 - exp(-1e-17)": Case(
        lambda: [one_node(states=["a", "b"], table={"a": "1 - exp(-1e-17)"}).query("X")["a"]],
        [1e-17],
        [1e-30],
    ),
    "A whole number above 2": Case(whole_number, [0.25, 0.5], [1e-12, 1e-12]),
    "A spill's tail and mean": Case(spill, [1.686e-5, 62.42], [5e-9, 5e-3]),
    "A sum of twelve uniforms": Case(twelve, [0.02228], [1e-5]),
    "A gauge that may be stuck": Case(
        lambda: [bnet.loads(GAUGE).query("Gauge", {"Reading": 16})["stuck"]], [0.0827], [5e-5]
    ),
    "A rate from two counts": Case(counts, [3.857, 0.2195], [5e-4, 5e-5]),
    "Gates of 2 in 3, and 3 in 100": Case(gates, [2.998e-6, 1.6052814e-7], [1e-15, 5e-15]),
    "A ranked node": Case(
        lambda: list(bnet.loads(QUALITY).query("Quality", {"Training": "high", "Staffing": "low"})),
        [0.003, 0.497, 0.499],
        [5e-4] * 3,
    ),
}
