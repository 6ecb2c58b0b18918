"""Check the code that is written in both Python and JavaScript against the same vectors.

`shared_vectors.json` has a list of vectors for each topic. A vector has a `name`, its inputs and
the `expected` output. No inference is run: a caption's beliefs are among its inputs.

Where one language does not give the expected output, the vector says so under `differences`, with
what that language gives instead and why. If the output is an object, only the keys that differ are
listed. Each language is held to exactly that, so no difference can appear or vanish unnoticed.
"""

import functools
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

import bnet
from bnet.drawing import captions
from bnet.drawing.beliefs import Belief
from bnet.drawing.cards import MAX_BARS
from bnet.drawing.curves import largest_atom, make_curve
from bnet.drawing.decisions import OptionUtilities
from bnet.drawing.strips import whole_percent
from bnet.explorer.description import describe
from bnet.explorer.evidence_json import evidence_from_json
from bnet.explorer.page import bundle
from bnet.model.domains.cells import Cells
from bnet.model.domains.histogram import Histogram, Summarized, Summary
from bnet.model.policy import NEVER, Axis, Policy
from bnet.support import text

VECTORS = json.loads(Path(__file__).with_name("shared_vectors.json").read_text("utf-8"))
MODELS = VECTORS.pop("models")

each_vector = pytest.mark.parametrize(
    ("topic", "vector"),
    [
        pytest.param(topic, vector, id=f"{topic}: {vector['name']}")
        for topic, vectors in VECTORS.items()
        for vector in vectors
    ],
)


@functools.cache
def network(name):
    return bnet.from_dict(MODELS[name])


# Python's side: a function for each topic, which takes a vector and returns its output.

FORMATTERS = {
    "formatUtility": captions.format_utility,
    "decimal": text.decimal,
    "percent": text.percent,
    "printable": text.printable,
    "rounded": text.rounded,
    "toWithin": text.to_within,
    "wholePercent": whole_percent,
}


def python_formatting(vector):
    return [FORMATTERS[vector["function"]](*arguments) for arguments in vector["arguments"]]


def python_figures(vector):
    return Summary(**vector["summary"]).readings(vector["accuracy"])


def as_belief(data):
    if data is None:
        return None
    summary = Summary(**data["summary"]) if "summary" in data else None
    steps = np.array(data["steps"]) if "steps" in data else None
    return Belief(np.array(data["values"]), data["least"], summary, data.get("atom"), steps=steps)


def as_policy(model, decision, data):
    axes = tuple(Axis(name, model.nodes[name].states) for name in data["given"])
    choices = np.array([NEVER if choice is None else choice for choice in data["choices"]])
    choices = choices.reshape([len(axis.states) for axis in axes])
    return Policy(model.nodes[decision], axes, choices).simplified(model.decisions)


def python_caption(vector):
    net = network(vector["model"])
    node, evidence = (
        net.model.nodes[vector["node"]],
        evidence_from_json(net.model, vector["findings"]),
    )
    belief, prior = as_belief(vector["belief"]), as_belief(vector.get("prior"))
    if node.name in net.decisions:
        policy = as_policy(net.model, node.name, vector["policy"])
        options = OptionUtilities(
            np.array(vector["options"]["utilities"]), vector["options"]["error"]
        )
        caption = captions.decision_caption(node, evidence, belief, policy, options)
    else:
        caption = captions.make_caption(node, evidence, belief, prior, net.engine.budget.accuracy)
    rows = [[bar.label, bar.reading, bar.aside] for bar in caption.bars]
    return {"mark": caption.mark, "notes": caption.notes, "rows": rows}


def as_shape(data):
    cells = Cells(np.array(data["low"], float), np.array(data["high"], float), data["whole"])
    return Histogram(cells, np.array(data["masses"], float))


def python_summary(vector):
    shape = as_shape(vector["shape"])
    atom = largest_atom(shape)
    return shape.summary()._asdict() | {"atom": list(atom) if atom else None}


def python_curve(vector):
    prior = as_shape(vector["prior"]) if "prior" in vector else None
    curve = make_curve(Summarized.of(as_shape(vector["shape"])), prior, vector["binned"])
    return {field: np.asarray(value).tolist() for field, value in curve._asdict().items()}


def python_policy(vector):
    policy = as_policy(network(vector["model"]).model, vector["node"], vector["policy"])
    return {
        "rule": policy.words(),
        "given": [axis.name for axis in policy.axes],
        "rows": [[*states, option] for states, option in policy.cases()],
    }


PYTHON = {
    "formatting": python_formatting,
    "figures": python_figures,
    "captions": python_caption,
    "summaries": python_summary,
    "curves": python_curve,
    "policies": python_policy,
}

# JavaScript's side, which has the same functions.

JAVASCRIPT = """
const asShape = (data) => data && {
  low: Float64Array.from(data.low),
  high: Float64Array.from(data.high),
  masses: Float64Array.from(data.masses),
  whole: data.whole,
};
const asPolicy = ({ nodes }, decision, { given, choices }) => {
  const find = (name) => nodes.find((node) => node.name === name);
  return policyOf(find(decision), given.map(find), choices);
};
window.topics = {
  formatting: (vector) => vector.arguments.map((each) => formatters[vector.function](...each)),
  figures: ({ summary, accuracy }) => Object.values(formatters.formatSummary(summary, accuracy)),
  captions({ model, node, findings, belief, prior, policy, options }) {
    const network = networks[model];
    // Only one node's caption is read, so every node can be given the same answer.
    const policies = policy && network.decisions.map(() => asPolicy(network, node, policy));
    const answerWith = (belief) => belief && {
      nodes: network.nodes.map(() => belief),
      decisions: network.decisions.map(() => options),
      solution: policies && { policies },
    };
    const fault = [...splitByValidity(network, findings).faults.values()][0];
    if (fault) throw new Error(`the page would not take these findings: ${fault}`);
    const { mark, notes, rows } = captionOf(
      { network, case: { findings }, answer: answerWith(belief), prior: answerWith(prior) },
      network.nodes.findIndex(({ name }) => name === node),
      mostBars,
    );
    return { mark, notes, rows: rows.map(({ label, reading, was }) => [label, reading, was]) };
  },
  summaries: ({ shape }) => ({
    ...summarise(asShape(shape)),
    atom: largestAtom(asShape(shape)) ?? null,
  }),
  curves: ({ shape, prior, binned }) => makeCurve(asShape(shape), asShape(prior), binned),
  policies({ model, node, policy }) {
    const { rule, given, rows } = asPolicy(networks[model], node, policy);
    return { rule, given, rows };
  },
};
"""
IMPORTS = {
    "text.js": "formatters",
    "findings.js": "{ splitByValidity }",
    "views/caption.js": "{ captionOf }",
    "offline/curve.js": "{ makeCurve }",
    "offline/policy.js": "{ policyOf }",
    "offline/shape.js": "{ largestAtom, summarise }",
}


@pytest.fixture(scope="module")
def javascript(chromium):
    """Return a function that gives the output of the page's own modules for a vector."""
    # `bundle` keeps the exports of a module such as views/caption.js in $views_caption_js.
    imports = "".join(
        f"const {names} = (() => {{ {bundle(path)} return ${re.sub(r'[/.]', '_', path)}; }})();\n"
        for path, names in IMPORTS.items()
    )
    networks = {name: describe(network(name).engine) for name in MODELS}
    chromium.page.goto("about:blank")
    chromium.page.evaluate(
        f"([networks, mostBars]) => {{ {imports} {JAVASCRIPT} }}",
        json.loads(json.dumps([networks, MAX_BARS])),
    )
    script = "([topic, vector]) => topics[topic](JSON.parse(vector))"
    return lambda topic, vector: chromium.page.evaluate(script, [topic, json.dumps(vector)])


def expected_of(vector, language):
    expected = vector["expected"]
    if language not in vector.get("differences", {}):
        return expected
    instead = vector["differences"][language]
    return expected | instead if isinstance(expected, dict) else instead


def approximately(data):
    """Return the same data, with each number made to match to nine digits."""
    if isinstance(data, dict):
        return {key: approximately(value) for key, value in data.items()}
    if isinstance(data, list):
        return [approximately(value) for value in data]
    return pytest.approx(data, rel=1e-9) if type(data) in (int, float) else data


@each_vector
def test_python(topic, vector):
    assert PYTHON[topic](vector) == approximately(expected_of(vector, "python"))


@each_vector
def test_javascript(javascript, topic, vector):
    assert javascript(topic, vector) == approximately(expected_of(vector, "javascript"))


def test_each_difference_is_real_and_has_a_reason():
    for vector in itertools.chain(*VECTORS.values()):
        if "differences" in vector:
            assert vector["differences"]["why"]
            assert expected_of(vector, "python") != expected_of(vector, "javascript")
