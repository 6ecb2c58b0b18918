"""Each value knows where it is: slicing the text by its span gives that value."""

import pytest

import bnet
from bnet.formats.examples import example_path
from bnet.formats.yaml.parse import parse
from bnet.model.problems import Problems
from bnet.spec.document import Map, Text

TEXT = """\
# Größe, 大きさ and 🎲 each take several bytes.
name: "Würfel 🎲"
description: |
  Two lines,
  and é.
nodes:
  Größe 🎲:
    states: &sizes [klein, 'groß']  # a comment
    table: {klein: 30%, groß: 70%}
    # between nodes

  Empty:
  Other:
    states: *sizes
    parents:
      - Größe 🎲
  Flow: [a: 1, {b: }]
"""


def every_value(value):
    yield value
    if not isinstance(value, Text):
        for part in [*value, *value.values()] if isinstance(value, Map) else value:
            yield from every_value(part)


def spelled(value):
    return value.origin.text[value.start : value.end]


def check_spans(source, anchors=""):
    document = parse(source, Problems(), "model.yaml")
    for value in every_value(document):
        assert value.origin == (source, "model.yaml")
        before = source[: value.start]
        assert before.count("\n") + 1 == value.line
        indent = " " * (1 + len(before.rpartition("\n")[2]))
        piece = spelled(value).replace("\n", "\n ")
        assert parse(f"{anchors}piece:\n{indent}{piece}", Problems())["piece"] == value
    return document


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_span_holds_its_value_and_no_more(ending):
    source = TEXT.replace("\n", ending)
    nodes = check_spans(source, "known: &sizes [klein, groß]\n")["nodes"]
    assert spelled(nodes["Größe 🎲"]["table"]["groß"]) == "70%"
    assert spelled(nodes["Größe 🎲"]).startswith("states:")
    assert spelled(nodes["Größe 🎲"]).endswith("70%}")
    assert spelled(nodes["Empty"]) == ""
    assert spelled(nodes["Other"]["parents"]) == "- Größe 🎲"


def test_an_alias_has_the_span_of_its_anchor():
    nodes = parse(TEXT, Problems())["nodes"]
    assert spelled(nodes["Other"]["states"]) == "&sizes [klein, 'groß']"
    merged = parse("a: &a {x: 1}\nb:\n  y: 2\n  <<: *a\n", Problems())["b"]
    assert (spelled(merged), merged["x"].start) == ("y: 2\n  <<: *a", 10)


def test_spans_are_in_the_text_as_it_was_cleaned():
    document = parse('\ufeff{"a": "\\ud83c\\udfb2",\xa0"b": [1, 2]}', Problems())
    assert (spelled(document["a"]), spelled(document["b"])) == ('"🎲"', "[1, 2]")


@pytest.mark.parametrize("name", bnet.examples())
def test_every_span_in_the_examples(name):
    source = example_path(name).read_text(encoding="utf-8")
    assert "nodes" in check_spans(source)
