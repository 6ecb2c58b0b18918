"""How often an effect's 95% interval covers the truth, and how often a true graph is rejected.

Each model is a function from a generator and a number of rows to a frame. Its true effect is known
in closed form.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from peers import bnlearn_path
from scipy.special import expit

import bnet
from bnet.support.arrays import Array, Generator

COVERAGE_HEADER = ["Model", "Rows", "Method", "Covered", "Refused", "Bias, in half-widths"]
ALARM_HEADER = ["Data from", "Rows", "Tests", "False alarms"]
SEEDS = range(1000, 1200)

Links = list[tuple[str, str]]


class Trial(NamedTuple):
    name: str
    draw: Callable[[Generator, int], pd.DataFrame]
    truth: float
    options: dict[str, Any] = {}  # noqa: RUF012
    links: Links | None = None  # by default, every other column confounds X and Y


def coin(rng: Generator, chances: Array) -> Array:
    return np.asarray(rng.random(len(chances)) < chances, int)


def strata(rng: Generator, count: int) -> pd.DataFrame:
    a, b = rng.integers(3, size=count), rng.integers(2, size=count)
    x = coin(rng, 0.2 + 0.2 * a + 0.2 * b)
    return pd.DataFrame({"A": a, "B": b, "X": x, "Y": coin(rng, 0.1 + 0.2 * a + 0.3 * x * b)})


def rare_outcome(rng: Generator, count: int) -> pd.DataFrame:
    a = rng.integers(2, size=count)
    x = coin(rng, 0.3 + 0.4 * a)
    return pd.DataFrame({"A": a, "X": x, "Y": coin(rng, 0.01 + 0.02 * a + 0.02 * x)})


def front_door(rng: Generator, count: int) -> pd.DataFrame:
    u = rng.integers(2, size=count)
    x = coin(rng, 0.2 + 0.6 * u)
    m = coin(rng, 0.2 + 0.5 * x)
    return pd.DataFrame({"X": x, "M": m, "Y": 2 * m + 3 * u + rng.normal(size=count)})


def napkin(rng: Generator, count: int) -> pd.DataFrame:
    u, v = rng.integers(2, size=(2, count))
    w = coin(rng, 0.2 + 0.3 * u + 0.3 * v)
    z = coin(rng, 0.3 + 0.4 * w)
    x = coin(rng, 0.2 + 0.3 * z + 0.3 * u)
    return pd.DataFrame({"W": w, "Z": z, "X": x, "Y": coin(rng, 0.1 + 0.3 * x + 0.4 * v)})


def linear(rng: Generator, count: int) -> pd.DataFrame:
    z = rng.normal(size=count)
    return pd.DataFrame({"Z": z, "X": coin(rng, expit(1.5 * z)), "Y": coin(rng, expit(1.5 * z))})


def poor_overlap(rng: Generator, count: int) -> pd.DataFrame:
    z = rng.normal(size=count)
    x = coin(rng, expit(2 * z))
    return pd.DataFrame({"Z": z, "X": x, "Y": x * (1 + z) + z**2 + rng.normal(size=count)})


def curved(rng: Generator, count: int) -> pd.DataFrame:
    a, b = rng.uniform(-2, 2, (2, count))
    x = coin(rng, expit(np.sin(2 * a) + 0.6 * b**2 - 0.8))
    y = x * (1 + a) + 2 * np.sin(2 * a) + b**2 + rng.normal(size=count)
    return pd.DataFrame({"A": a, "B": b, "X": x, "Y": y})


def steps_and_products(rng: Generator, count: int) -> pd.DataFrame:
    a, b, c, d = rng.normal(size=(4, count))
    shared = np.tanh(a * b) + (c > 0.5)
    x = coin(rng, expit(shared - 0.3))
    y = 0.5 * x + 2 * shared + np.abs(d) + rng.normal(size=count)
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": d, "X": x, "Y": y})


def skewed(rng: Generator, count: int) -> pd.DataFrame:
    log_income, group = rng.normal(size=count), rng.integers(3, size=count)
    x = coin(rng, expit(0.8 * log_income + 0.5 * group - 2))
    y = 2 * x + 2 * log_income + group + rng.exponential(2, count)
    return pd.DataFrame({"Income": np.exp(10 + log_income), "Group": group, "X": x, "Y": y})


def dose(rng: Generator, count: int) -> pd.DataFrame:
    a, b = rng.uniform(-2, 2, (2, count))
    x = np.cos(2 * a) + 0.5 * b + rng.normal(size=count)
    y = (0.5 + 0.2 * b) * x + 2 * np.cos(2 * a) + b**3 + rng.normal(size=count)
    return pd.DataFrame({"A": a, "B": b, "X": x, "Y": y})


def curved_dose(rng: Generator, count: int) -> pd.DataFrame:
    z = rng.uniform(-1, 1, count)
    x = z + rng.normal(size=count)
    return pd.DataFrame({"Z": z, "X": x, "Y": x**2 + np.exp(z) + rng.normal(size=count)})


def clinics(rng: Generator, count: int) -> pd.DataFrame:
    clinic = rng.integers(60, size=count)
    quality = rng.normal(size=60)[clinic]
    x = coin(rng, expit(0.7 * quality))
    return pd.DataFrame(
        {"Clinic": 100 + clinic, "X": x, "Y": x + 3 * quality + rng.normal(size=count)}
    )


def uneven_dose(rng: Generator, count: int) -> pd.DataFrame:
    z = rng.uniform(-2, 2, count)
    x = rng.normal(size=count) * np.where(abs(z) > 1, 3, 1)
    return pd.DataFrame({"Z": z, "X": x, "Y": x * (abs(z) > 1) + rng.normal(size=count)})


def curved_slope(rng: Generator, count: int) -> pd.DataFrame:
    z = rng.uniform(-2, 2, count)
    x = z + 1.5 * rng.normal(size=count)
    return pd.DataFrame({"Z": z, "X": x, "Y": x * z**2 + rng.normal(size=count)})


def links_of(text: str) -> Links:
    return [(pair[0], pair[1]) for pair in text.split()]


TRIALS = [
    Trial("Six strata", strata, 0.15),
    Trial("A rare outcome", rare_outcome, 0.02),
    Trial("A front door", front_door, 1.0, links=links_of("UX UY XM MY")),
    Trial("The napkin graph", napkin, 0.3, links=links_of("UW UX VW VY WZ ZX XY")),
    Trial("One normal confounder, and no effect", linear, 0.0),
    Trial("Overlap that is nearly too poor", poor_overlap, 1.0),
    Trial("A sine and a square", curved, 1.0),
    Trial("A step and an interaction, of four confounders", steps_and_products, 0.5),
    Trial("Skewed income, and few treated", skewed, 2.0),
    Trial("Sixty clinics, given as numbers", clinics, 1.0),
    Trial("A slope that is steepest where the dose varies most", uneven_dose, 0.5),
    Trial("A slope that bends with a confounder", curved_slope, 4 / 3, options={"values": (0, 1)}),
    Trial("A numeric cause, for each unit", dose, 0.5),
    Trial("A curved response, between two doses", curved_dose, 1.0, options={"values": (0, 1)}),
]


def coverage(trial: Trial, count: int, seeds: range) -> list[str]:
    """Return a row of the table."""
    found = []
    for seed in seeds:
        frame = trial.draw(np.random.default_rng(seed), count)
        others = frame.columns.drop(["X", "Y"])
        links = trial.links or [("X", "Y"), *((z, end) for z in others for end in "XY")]
        try:
            found.append(bnet.causal.effect(links, "X", "Y", frame, **trial.options))
        except bnet.QueryError:
            continue
    estimates, lower, upper = np.array([(e.estimate, e.lower, e.upper) for e in found]).T
    covered = np.mean((lower <= trial.truth) & (trial.truth <= upper))
    bias = np.mean(estimates - trial.truth) / np.mean((upper - lower) / 2)
    refused = len(seeds) - len(found)
    return [
        trial.name,
        f"{count:,}",
        found[0].method,
        f"{covered:.1%}",
        str(refused),
        f"{bias:.2f}",
    ]


def coverage_rows() -> Iterator[list[str]]:
    jobs = (delayed(coverage)(trial, count, SEEDS) for trial in TRIALS for count in (500, 3000))
    for row in Parallel(n_jobs=-1, return_as="generator")(jobs):
        print(row, file=sys.stderr)
        yield row


LINEAR = """
nodes:
  A: {distribution: "normal(0, 1)"}
  B: {distribution: "normal(0, 1)"}
  C: {distribution: "normal(A + B, 1)"}
  D: {distribution: "normal(2 * C - A, 1)"}
  E: {distribution: "normal(C + 0.5 * B, 0.5)"}
  F: {distribution: "normal(D - E, 1)"}
  G: {distribution: "normal(F + A, 2)"}
"""

NOT_LINEAR = """
nodes:
  Group: {table: {a: 50%, b: 45%, c: 5%}}
  Age:   {distribution: "uniform(-2, 2)"}
  Size:
    parents: [Group]
    distribution: {a: "normal(Age^2, 1)", b: "normal(Age, 0.5)", c: "normal(2, 1)"}
  Cost:  {distribution: "lognormal(0.5 * abs(Age), 0.5)"}
  Ill:   {states: [yes, no], formula: {yes: logistic(2 * Age - 1)}}
  Score: {distribution: "normal(Size * Age + 2 * (Ill == 'yes'), 1 + abs(Age))"}
  Bill:  {distribution: "normal(log(Cost) + abs(Size), 0.5)"}
  Cover: {distribution: "normal(3 * (Age > 1), 1)"}
  Leave: {distribution: "normal(3 * (Age > 1), 1)"}
  Visits: {distribution: "poisson(3 * Cost)"}
"""


def false_alarms(name: str, net: bnet.Network, count: int, seeds: range) -> list[str]:
    """Return a row of the table."""
    checks = [bnet.causal.check_graph(net, net.sample(count, seed=seed)) for seed in seeds]
    share = np.mean([check["violated"].any() for check in checks])
    return [name, f"{count:,}", f"{len(checks[0]):,}", f"{share:.1%}"]


def alarm_rows() -> Iterator[list[str]]:
    nets = {"asia": bnet.example("asia")}
    nets |= {name: bnet.load(bnlearn_path(name)) for name in ("child", "alarm")}
    nets["A linear Gaussian network"] = bnet.loads(LINEAR)
    nets["Curves, skew and mixed kinds"] = bnet.loads(NOT_LINEAR)
    for name, net in nets.items():
        for count in (300, 5000):
            yield (row := false_alarms(name, net, count, SEEDS))
            print(row, file=sys.stderr)
