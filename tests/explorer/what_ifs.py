"""Ordinary questions on the examples that have quantities, and a check of what a page shows."""

import itertools
import re

import numpy as np

from bnet import analysis
from bnet.explorer.evidence_json import evidence_to_json
from bnet.model.evidence.findings import resolve

# Quicker than loading the page again.
GO = """(fragment) => {
  history.replaceState(null, "", fragment);
  dispatchEvent(new HashChangeEvent("hashchange"));
}"""


def _visitors(total, a, b):
    counts = {"VisitorA": a, "VisitorB": b}
    return {name: {"buys": n, "leaves": total - n} for name, n in counts.items()}


def _each(name, values):
    return [{name: value} for value in values]


# Each example and its params, with some evidence.
WHAT_IFS = [
    (
        "project",
        {},
        [
            *_each("Weeks", [*range(17, 30), ">=26", "<=18", "25.8..26.6", "27.176..28.716"]),
            *_each("Foundations", range(24, 84, 4)),
            *_each("Design", range(16, 34, 2)),
            *_each("Building", range(110, 155, 10)),
            *_each("Total", [160, 170, 185, 200, 215, 230, ">=220"]),
            *({"Ground": "soft", "Weeks": weeks} for weeks in (18, 22, 28)),
            *({"Budget": "broken", "Design": design} for design in (18, 25, 31)),
            {"Ground": "firm", "Budget": "broken"},
            {"Weeks": 25, "Design": 22},
            {"Weeks": 25, "Foundations": 40},
            {"Weeks": 25, "Design": 22, "Foundations": 40},
        ],
    ),
    (
        "ab_test",
        {},
        [
            *({"VisitorA": {"buys": n}} for n in (1, 2, 3, 4, 5, 21, 100)),
            *(_visitors(100, *pair) for pair in [(0, 0), (0, 3), (1, 4), (5, 5), (21, 30)]),
            *(_visitors(100, *pair) for pair in [(50, 60), (99, 100), (2, 40)]),
            {"RateA": 0.1},
            {"RateA": 0.1, "RateB": 0.12},
            {"Better": "B"},
            {"Better": "A", **_visitors(100, 12, 20)},
        ],
    ),
    (
        "ab_test",
        {"visitors": 1000},
        [_visitors(1000, *pair) for pair in [(21, 30), (0, 2), (5, 9), (100, 120), (500, 520)]],
    ),
    ("ab_test", {"visitors": 10_000}, [_visitors(10_000, 210, 270)]),
    (
        "coin",
        {},
        [*({"Flip": {"heads": n}} for n in (1, 2, 5)), *_each("Bias", [0, 0.5, 0.9, 1, ">=0.5"])],
    ),
    (
        "poll",
        {},
        [*_each("Support", [0.4, 0.5, 0.55]), {"Wins": "yes"}, {"Voter": {"yes": 6, "no": 4}}],
    ),
    (
        "race",
        {},
        [
            *_each("You", range(15, 32)),
            *({"You": a, "Friend": b} for a, b in itertools.product((19, 22, 26), (24, 27, 31))),
            *_each("Gain", [-2, 0, 1, 2.5]),
            {"Fitter": "yes", "You": 25},
            {"Course": "short", "You": 22},
        ],
    ),
]


def fragment_of(net, evidence):
    pairs = []
    for finding in evidence_to_json(resolve(net.model, evidence)):
        value = finding["value"]
        texts = [f"{text}*{n}" for text, n in value] if finding["kind"] == "counts" else [value]
        pairs += [f"{finding['kind']}.{finding['name']}={text}" for text in texts]
    return "#" + "&".join(pairs).replace("+", "%2B")


def span(text):
    """The least and the most that a figure allows. Its last digit may be out by one and a half."""
    numbers = re.findall(r"-?\d[\d.]*(?:e[-+]?\d+)?", text)
    if "±" in text:
        return float(numbers[0]) - float(numbers[1]), float(numbers[0]) + float(numbers[1])
    if " to " in text or text[0] in "<>":
        ends = list(map(float, numbers))
        return {"<": [0, *ends], ">": [*ends, 100]}.get(text[0], ends)
    digits, _, power = numbers[0].partition("e")
    places = len(digits.partition(".")[2]) - int(power or 0)
    slack = 1 if text.startswith("about") else 1.5 * 10.0**-places
    return float(numbers[0]) - slack, float(numbers[0]) + slack


def faults(tab, net, evidence):
    """Yield each card that has no answer, or whose figures do not hold the library's."""
    tab.page.evaluate(GO, fragment_of(net, evidence))
    readings = tab.settle().readings()
    notes = tab.page.eval_on_selector_all("#display .heading", "all => all.map(h => h.ariaLabel)")
    for (name, node), note in zip(net.model.nodes.items(), notes, strict=True):
        if "no answer" in note or tab.text("#failure"):
            yield name, "no answer"
        elif name in evidence or node.repeat:
            continue
        elif not node.bins:
            for state, truth in net.query(name, evidence).items():
                low, high = span(shown := readings[f"{name}: {state}"])
                # An accurate probability is within 2% of itself, however many digits it has.
                if not (low <= 100 * truth <= high or np.isclose(low, 100 * truth, 0.03, 1e-7)):
                    yield name, shown, truth
        elif found := re.search(r"mean (\S+), sd (\S+)\. 95% in (\S+) to (\S+)", note):
            summary = analysis.summary(net, name, evidence)
            for key, shown in zip(("mean", "sd", "lower", "upper"), found.groups(), strict=True):
                (low, high), accuracy = span(shown.rstrip(".")), 0.04 * summary["sd"]
                if not low - accuracy <= summary[key] <= high + accuracy:
                    yield name, key, shown, summary[key]
