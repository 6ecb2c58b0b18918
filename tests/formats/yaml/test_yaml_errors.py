"""Every mistake in a file gets its place and its cause."""

import gzip
import pickle

import pytest

import bnet
from bnet.support import limits

GOOD = """\
params:
  p: 60%
nodes:
  Rain:
    table: {yes: 0.3, no: 0.7}
  Wet:
    states: [yes, no]
    parents: [Rain]
    table:
      yes: {yes: p}
      no: [0.1, 0.9]
queries:
  Q:
    target: Rain
    evidence: {Wet: yes}
    expect: {yes: 0.72}
"""


def problems(source, **options):
    with pytest.raises(bnet.ModelError) as caught:
        bnet.loads(source, **options)
    return caught.value.problems


@pytest.mark.parametrize(
    ("old", "new", "line", "node", "cause"),
    [
        ("[0.1, 0.9]", "[-0.1, 1.1]", 11, "Wet", "row for Rain=no gives 'yes' -0.1"),
        ("[0.1, 0.9]", "[0.1, 0.8]", 11, "Wet", "row for Rain=no sums to 0.9"),
        ("[0.1, 0.9]", "[0.1, 0.8989]", 11, "Wet", "sums to 0.9989"),
        ("[0.1, 0.9]", "[0.1]", 11, "Wet", "1 number for the states"),
        ("[0.1, 0.9]", "[10, 90]", 11, "Wet", "write 10%"),
        ("[0.1, 0.9]", "{yes: 60}", 11, "Wet", "write 60%"),
        ("[0.1, 0.9]", "[0,1, 0,9]", 11, "Wet", "decimal comma"),
        ("[0.1, 0.9]", "[0,1]\n      maybe: [0,1]", 12, "Wet", "unknown state 'maybe' of parent"),
        ("[0.1, 0.9]", "{yes: 0,5, no: 0,5}", 11, "Wet", "decimal comma: write 0.5"),
        ("[0.1, 0.9]", "{yes: 12,5%}", 11, "Wet", "decimal comma: write 12.5%"),
        ("[0.1, 0.9]", "{yes: NaN}", 11, "Wet", "not a finite number"),
        ("[0.1, 0.9]", "{yes: .inf}", 11, "Wet", "not a finite number"),
        ("[0.1, 0.9]", "{yes: 1/0}", 11, "Wet", "division by zero"),
        ("[0.1, 0.9]", "{yes: 1e-400}", 11, "Wet", "below the limit"),
        ("[0.1, 0.9]", "{yes: pp}", 11, "Wet", "Did you mean 'p'"),
        ("[0.1, 0.9]", "{yes: }", 11, "Wet", "is empty"),
        ("[0.1, 0.9]", "{yes:0.1}", 11, "Wet", "space after"),
        ("[0.1, 0.9]", "{yse: 0.1}", 11, "Wet", "Did you mean 'yes'"),
        ("[0.1, 0.9]", "0.1", 11, "Wet", "such as {yes: 0.1}"),
        ("[0.1, 0.9]", "[[0.1, 0.9]]", 11, "Wet", "in place of a number"),
        ("[0.1, 0.9]", "{yes: \"__import__('os')\"}", 11, "Wet", "not a number"),
        ("[0.1, 0.9]", "!!python/tuple [0.1, 0.9]", 11, "Wet", "the tag"),
        ("[0.1, 0.9]", "solve", 11, "Wet", "'overall'"),
        ("      no: [0.1, 0.9]\n", "", 10, "Wet", "row for Rain=no is missing"),
        (
            "      no: [0.1, 0.9]",
            "      no: [1, 0]\n      no: [0, 1]",
            12,
            "Wet",
            "'no' is given twice",
        ),
        ("    table: {yes: 0.3, no: 0.7}", "    states: [yes, no]", 4, "Rain", "no table"),
        ("{yes: 0.3, no: 0.7}", "[0.3, 0.7]", 4, "Rain", "give the node 'states'"),
        ("[yes, no]", "[yes, yes]", 6, "Wet", "state 'yes' is listed twice"),
        ("[yes, no]", "yes, no", 7, "Wet", "in brackets"),
        ("[Rain]", "[Rian]", 8, "Wet", "Did you mean 'Rain'"),
        ("parents:", "parent:", 8, "Wet", "Did you mean 'parents'"),
        ("    states", "\tstates", 7, "Wet", "tab"),
        ("    states", "    repeat: 2.5\n    states", 7, "Wet", "whole number"),
        ("    table: {yes: 0.3", "    repeat: 2\n    table: {yes: 0.3", 9, "Wet", "same repeat"),
        (
            "{yes: 0.3, no: 0.7}",
            "[1, 0]\n    states: [yes, no]\n    parents: [Wet]",
            7,
            "Rain",
            "Rain -> Wet -> Rain",
        ),
        ("p: 60%", "p: q\n  q: 1 - p", 2, None, "p -> q -> p"),
        ("p: 60%", "p: 0,6", 2, None, "decimal comma"),
        ("params:", "bnet: 3\nparams:", 1, None, "format '3'"),
        ("params:", "nmae: x\nparams:", 1, None, "Did you mean 'name'"),
        ("target: Rain", "target: Rian", 14, None, "Did you mean 'Rain'"),
        ("{Wet: yes}", "{Wet: ys}", 15, None, "Did you mean 'yes'"),
        ("{yes: 0.72}", "{ys: 0.72}", 16, None, "Did you mean 'yes'"),
        ("{yes: 0.72}", "{yes: 72}", 16, None, "must be a probability"),
        ("queries:", "---\nqueries:", 13, None, "second YAML document"),
        ("  Wet:", "  W\x1bt:", 6, None, r"'\x1b'"),
    ],
)
def test_one_mistake_gives_one_problem(old, new, line, node, cause):
    assert old in GOOD
    (problem,) = problems(GOOD.replace(old, new, 1))
    assert cause in problem.cause
    assert (problem.line, problem.node) == (line, node)


def test_all_mistakes_are_listed_with_their_file(tmp_path):
    path = tmp_path / "bad.yaml"
    path.write_text(GOOD.replace("0.7}", "0.6}").replace("yes: p", "yes: 60").replace("0.9]", "x]"))
    with pytest.raises(bnet.ModelError) as caught:
        bnet.load(path)
    lines = str(pickle.loads(pickle.dumps(caught.value))).splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        [f"{path}, line 5", "node 'Rain'"],
        [f"{path}, line 10", "node 'Wet'"],
        [f"{path}, line 11", "node 'Wet'"],
    ]


def test_givens_that_no_row_can_satisfy():
    (problem,) = problems("""
        nodes:
          A: {table: {y: 0.3, n: 0.7}}
          B: {states: [y, n], parents: [A], overall: {y: 0.1}, table: {y: {y: 0.9}, n: solve}}
    """)
    assert "P(B=y) must lie between 0.27 and 0.97" in problem.cause


@pytest.mark.parametrize("source", ["", "\n\n", "# only a comment\n", "---\n"])
def test_an_empty_file(source):
    assert "empty" in problems(source)[0].cause


def test_a_misspelt_override():
    assert "Did you mean 'p'" in problems(GOOD, params={"pp": 1})[0].cause


def test_a_node_named_like_a_copy():
    source = "nodes: {A: {repeat: 3, table: {x: 1}}, A_2: {table: {x: 1}}}"
    assert "same name" in problems(source)[0].cause


PARENTS = [f"P{i}" for i in range(40)]
WIDE = "".join(f"  {name}: {{table: {{a: 1, b: 0}}}}\n" for name in PARENTS)
PAST_A_LIMIT = {
    "nesting": "nodes: " + "[" * 100_000,
    "nesting by alias": "a0: &a0 x\n"
    + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(999)),
    "aliases": "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
    "expression length": GOOD.replace("60%", "0+" * 50_000 + "0"),
    "expression nesting": GOOD.replace("60%", "(" * 400 + "0" + ")" * 400),
    "exponent": GOOD.replace("60%", "1e999999999"),
    "power": GOOD.replace("60%", "9^9^9^9"),
    "squaring": GOOD.replace(
        "60%", "p0\n  p60: 1/3" + "".join(f"\n  p{i}: p{i + 1}*p{i + 1}" for i in range(60))
    ),
    "repeat": "nodes: {A: {repeat: 1e12, table: {x: 1}}}",
    "table": f"nodes:\n{WIDE}  C: {{states: [a], table: [1], parents: {PARENTS}}}",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_limits(name):
    assert "limit" in problems(PAST_A_LIMIT[name])[0].cause


def test_python_data_that_holds_itself():
    data = {}
    data["nodes"] = data
    with pytest.raises(bnet.ModelError, match="nesting"):
        bnet.from_dict(data)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("big.yaml", b"#" * 2000, "larger than the limit"),
        ("big.yaml.gz", gzip.compress(b"#" * 2000), "larger than the limit"),
        ("cut.yaml.gz", gzip.compress(GOOD.encode())[:-20], "cannot read"),
        ("plain.yaml.gz", GOOD.encode(), "cannot read"),
        ("model.docx", GOOD.encode(), "unknown file format"),
        ("missing.yaml", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files(tmp_path, monkeypatch, name, data, cause):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(bnet.ModelError, match=f"{name}.*{cause}"):
        bnet.load(tmp_path / name)
