"""Random networks that mix every kind of law, against a simulation in plain numpy."""

import numpy as np
import pytest
from laws import network
from scipy import special, stats

from bnet import analysis

CASES = 400_000


class Simulation:
    """Builds each node twice: as text for bnet, and as an array of cases."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.nodes, self.numbers, self.flags = {}, {}, {}
        self.noise()
        for _ in range(self.rng.integers(3, 6)):
            self.pick(
                self.noise, self.noise, self.value, self.value, self.flag, self.count, self.binned
            )()

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def constant(self):
        value = round(self.rng.uniform(0.3, 2), 1)
        return str(value), value

    def condition(self):
        if self.flags and self.rng.random() < 0.5:
            name = self.pick(*self.flags)
            return f"{name} == 'yes'", self.flags[name]
        (a, x), (b, y) = self.number(0), self.pick(self.constant, lambda: self.number(0))()
        return self.pick((f"{a} >= {b}", x >= y), (f"{a} < {b}", x < y))

    def number(self, depth):
        if not depth:
            return self.pick(*self.numbers.items()) if self.numbers else self.constant()
        (a, x), (b, y) = self.number(depth - 1), self.pick(self.constant, lambda: self.number(0))()
        test, holds = self.condition()
        return self.pick(
            (f"({a} + {b})", x + y),
            (f"({a} - {b} / 2)", x - y / 2),
            (f"({a} * {b} / 4)", x * y / 4),
            (f"max({a}, {b})", np.maximum(x, y)),
            (f"sqrt(abs({a}))", np.sqrt(np.abs(x))),
            (f"if({test}, {a}, {b})", np.where(holds, x, y)),
        )

    def add(self, definition, cases, where):
        self.nodes[name := f"N{len(self.nodes)}"] = definition
        where[name] = np.broadcast_to(cases, CASES)
        return name

    def noise(self):
        (a, x), (b, y) = self.number(self.rng.integers(2) * bool(self.numbers)), self.constant()
        text, law = self.pick(
            (f"normal({a}, {b})", stats.norm(x, y)),
            (f"uniform({a} - {b}, {a} + 1)", stats.uniform(x - y, y + 1)),
            (f"gamma(3, (abs({a}) + 1) / 5)", stats.gamma(3, scale=(np.abs(x) + 1) / 5)),
        )
        self.add(text, law.rvs(CASES, random_state=self.rng), self.numbers)

    def value(self):
        text, cases = self.number(2)
        self.add(f"={text}", cases, self.numbers)

    def count(self):
        text, cases = self.number(1)
        self.add(
            f"binomial(4, 1 / (1 + exp(-{text})))",
            self.rng.binomial(4, special.expit(cases), CASES),
            self.numbers,
        )

    def binned(self):
        bins = self.rng.choice(3, CASES, p=[0.2, 0.5, 0.3])
        cases = self.rng.uniform(np.array([-1, 0, 2])[bins], np.array([0, 2, 3])[bins])
        self.add({"range": {"edges": [-1, 0, 2, 3]}, "table": [0.2, 0.5, 0.3]}, cases, self.numbers)

    def flag(self):
        (a, x), (test, holds) = self.number(1), self.condition()
        text, chances = self.pick(
            (f"1 / (1 + exp(-{a}))", special.expit(x)), (f"0.1 + 0.8 * ({test})", 0.1 + 0.8 * holds)
        )
        return self.add(f"?{text}", self.rng.random(CASES) < chances, self.flags)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_a_posterior_and_a_mean(seed):
    drawn = Simulation(seed)
    target, sign = drawn.flag(), drawn.flag()
    name, cases = list(drawn.numbers.items())[-1]
    # The evidence is a state, an interval, and a reading of one number.
    first, low = drawn.numbers["N0"], round(float(np.quantile(drawn.numbers["N0"], 0.2)), 2)
    text, mean = drawn.number(1)
    reading = round(float(np.median(mean)) + 0.3, 2)
    net = network(**drawn.nodes, Reading=f"normal({text}, 0.7)")
    evidence = {sign: "yes", "N0": f">{low}", "Reading": reading}
    weights = drawn.flags[sign] * (first > low) * stats.norm.pdf(reading, mean, 0.7)
    noise = 4 * np.sqrt(weights @ weights) / weights.sum()

    truth = np.average(drawn.flags[target], weights=weights)
    assert net.query(target, evidence)["yes"] == pytest.approx(truth, abs=0.001 + noise / 2)
    truth, sd = np.average(cases, weights=weights), np.sqrt(np.cov(cases, aweights=weights))
    found = analysis.summary(net, name, evidence)["mean"]
    assert found == pytest.approx(truth, abs=(0.02 + noise) * sd + 1e-9)
