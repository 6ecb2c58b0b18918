"""Mistakes in decisions and chains, each reported with its line."""

import pytest

import bnet
from bnet.formats.examples import example_path

OIL, UMBRELLA = (
    example_path(name).read_text().partition("queries:")[0] for name in ("oil", "umbrella")
)
TEST, RAIN = "    utility: {yes: -test_cost, no: 0}\n", "    previous: [Rain]\n"
TALK = "T: {parents: [Test], overall: [0.5, 0.5], table: {yes: {a: 1, b: 0}, no: solve}}"


def problem(text, old, new):
    assert old in text
    with pytest.raises(bnet.ModelError) as raised:
        bnet.loads(changed := text.replace(old, new, 1))
    (only,) = raised.value.problems
    return only.cause, changed.splitlines()[only.line - 1].strip()


@pytest.mark.parametrize(
    ("old", "new", "cause", "line"),
    [
        (
            TEST,
            TEST + "    knows: [Seismic]\n",
            "cycle: Test -> Seismic -> Test.",
            "knows: [Seismic]",
        ),
        (TEST, TEST + "    knows: [Drill]\n", "cycle: Test -> Drill -> Test.", "knows: [Drill]"),
        (
            "decisions:\n",
            "decisions:\n  Lease: {options: [a, b], knows: [Seismic]}\n",
            "later decision 'Test'. That is a cycle: Lease -> Test -> Seismic -> Lease.",
            "Lease: {options: [a, b], knows: [Seismic]}",
        ),
        ("knows: [Seismic]", "knows: [Sesmic]", "Did you mean 'Seismic'?", "knows: [Sesmic]"),
        (TEST, "    description: x\n", "or else 'options'", "Test:"),
        (TEST, "    options: [yes, no, yes]\n", "'yes' is listed twice", "options: [yes, no, yes]"),
        (TEST, "    options: [yes, no]\n    parents: [Oil]\n", "goes in 'knows'", "parents: [Oil]"),
        (TEST, TEST + "    options: [yes, maybe]\n", "give each option a payoff", TEST.strip()),
        (
            "parents: [Oil]",
            "parents: [Oil, Drill]",
            "by its options already",
            "parents: [Oil, Drill]",
        ),
        *(
            ("decisions:", f"{section}\ndecisions:", cause, section)
            for section, cause in (
                ("utilities: {Oil: {utility: 1}}", "same name"),
                ("utilities: {U: {parents: [Oil]}}", "needs 'utility'"),
            )
        ),
        ("  Seismic:", f"  {TALK}\n  Seismic:", "'Test' is a decision", TALK),
    ],
)
def test_in_decisions(old, new, cause, line):
    found, shown = problem(OIL, old, new)
    assert (cause in found, shown) == (True, line), found


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (RAIN, "", "'first' goes with 'previous'"),
        ("    first: {yes: 0.5}\n", "", "needs its own table: 'first'"),
        ("    repeat: days\n", "", "'previous' goes with 'repeat'"),
        (RAIN, "    previous: [Rian]\n", "Did you mean 'Rain'?"),
        (RAIN, "    previous: [Rain, Rain]\n", "'Rain' is listed twice"),
        ("    table:  #", "    formula:  #", "'distribution' or 'value', not 'formula'"),
        ("      no:  {yes: 0.3}\n", "", "the row for previous Rain=no is missing"),
        ("first: {yes: 0.5}", "first: {yes: 1.5}", "cannot be above 1"),
        (
            "nodes:",
            "nodes:\n  Sun: {repeat: 5, parents: [Sun], table: {a: {a: 1}}}",
            "goes in 'previous'",
        ),
        ("nodes:", "utilities: {U: {utility: Rain_5 == 'yes'}}\nnodes:", "repeated node 'Rain'"),
        ("nodes:", "decisions: {Go: {options: [a], knows: [Rain_2]}}\nnodes:", "of its copies"),
        (
            "nodes:",
            "decisions: {Go: {options: [a, b], knows: [Rain]}}\nnodes:",
            "repeated node 'Rain'",
        ),
        (
            "nodes:",
            """nodes:
  Sun: {table: {a: 1}}
  Hat: {repeat: 5, states: [a], previous: [Sun], first: [1], table: [1]}""",
            "'Sun' has no copy before this node's",
        ),
        (
            "nodes:",
            """nodes:
  Any: {states: [a, b], formula: {a: any(X == 'a')}}
  X: {repeat: 5, states: [a, b], previous: [Y], first: [1, 0], table: [1, 0]}
  Y: {repeat: 5, states: [a, b], parents: [Any], table: [1, 0]}""",
            "the steps form a cycle: Any -> Y_1 -> X_2 -> Any.",
        ),
    ],
)
def test_in_chains(old, new, cause):
    assert cause in problem(UMBRELLA, old, new)[0]


def test_other_params_build_a_chain_again():
    net = bnet.loads(
        UMBRELLA.replace("yes: 0.7", "yes: stay").replace("days: 5", "days: 5\n  stay: 0.7")
    )
    other = net.with_params({"stay": 0.9, "days": 7})
    assert other.query("Rain_7", {"Rain_6": "yes"})["yes"] == pytest.approx(0.9)
    assert other.parents("Rain_1") == []
    assert other.parents("Rain_7") == ["Rain_6"]
