"""Format 2 is strict, and whatever format 1 was saved with still opens."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import DATA

import bnet
from bnet import analysis

# The files were saved, and the answers given, by the last bnet that wrote format 1.
ANSWERS = json.loads((DATA / "format1" / "answers.json").read_text())
LENIENT = (DATA / "format1_lenient.yaml").read_text()

PRELUDE = """\
params: {p: 1}
nodes:
  Other: {table: {a: 0.25, b: 0.75}}
  X: {range: {from: 0, to: 100, bins: 4}}
  Below: {states: [y, n], parents: [Doubtful], table: [0.5, 0.5]}
"""
DOUBTS = {
    "could be one number": "  Doubtful:\n    range: {edges: [0, 100]}\n    value: min(X, 1,000)",
    "leave out the %": "  Doubtful:\n    states: [y, n]\n    formula: {y: X > 85%}",
    "does not say which": "  Doubtful:\n    states: [a, b, c]\n    table: {a: 99.95%}",
    "leaves 0 to 1": "  Doubtful:\n    states: [y, n]\n    formula: {y: X / 90}",
}


def old(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", bnet.BnetWarning)
        return bnet.loads(text)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_file_of_format_1_gives_the_answers_that_it_gave(name):
    text, expected = (DATA / "format1" / name).read_text(), ANSWERS[name]
    nets = [old(text), old(f"# A comment\n\n{text}\n\n")]
    if name != "queries_with_lists.yaml":
        saved = bnet.loads(text).dumps()
        assert saved.startswith("bnet: 2\n")
        nets.append(bnet.loads(saved))
    for net in nets:
        found = net.marginals(expected["evidence"])
        for variable, values in expected["marginals"].items():
            assert net.states(variable) == expected["states"].get(variable, net.states(variable))
            near = 1e-3 if net.model.quantities else 1e-9
            assert found[variable].tolist() == pytest.approx(values, abs=near)
        if "expected_utility" in expected:
            utility = analysis.solve(net).expected_utility
            assert utility == pytest.approx(expected["expected_utility"])
        if "uncertainty" in expected:
            # The recorded figures are from 4,000 other draws, and have the error of so few.
            recorded = np.array(expected["uncertainty"])
            spread = analysis.uncertainty(net, net.variables[-1], draws=40_000).to_numpy()
            assert (abs(spread - recorded) <= 0.04 * (recorded[:, 2:] - recorded[:, 1:2])).all()


@pytest.mark.parametrize("version", ["", "bnet: 2\n"])
@pytest.mark.parametrize("cause", DOUBTS)
def test_what_is_in_doubt_is_refused_in_format_2(version, cause):
    with pytest.raises(bnet.ModelError, match=cause):
        bnet.loads(version + PRELUDE + DOUBTS[cause])


def test_a_saved_file_that_is_edited_by_hand_is_checked_like_any_other():
    nodes = {"Cost": {"distribution": "uniform(0, 2000)"}, "Paid": {"value": "min(Cost, 500)"}}
    saved = bnet.from_dict({"nodes": nodes}).dumps()
    with pytest.raises(bnet.ModelError, match="1,000 could be one number"):
        bnet.loads(saved.replace("500", "1,000"))


@pytest.mark.parametrize("cause", DOUBTS)
def test_in_format_1_it_stops_only_the_questions_that_depend_on_it(cause):
    with pytest.warns(bnet.BnetWarning, match=f"line 9: node 'Doubtful': .*{cause}"):
        net = bnet.loads("bnet: 1\n" + PRELUDE + DOUBTS[cause])
    state = net.states("Doubtful")[0]
    assert net.query("Other")["a"] == pytest.approx(0.25)
    assert net.query("Below", do={"Doubtful": state})["y"] == pytest.approx(0.5)
    assert net.parents("Below") == ["Doubtful"]
    assert net.table("Below").shape[1] == 2
    assert "Doubtful" in net.dumps("dot")
    assert "Doubtful" in net.to_networkx()
    assert net.draw().axes
    rows = pd.DataFrame({"Below": ["y"]})
    for refused in [
        lambda: net.query("Doubtful"),
        lambda: net.query("X", {"Below": "y"}),
        lambda: net.with_params({"p": 1}).query("Below"),
        lambda: net.marginals(),
        lambda: net.probability({"Below": "y"}),
        lambda: net.log_probability({"Below": "y"}),
        lambda: net.mpe(),
        lambda: net.sample(5),
        lambda: net.likelihood_weighting("Below"),
        lambda: net.predict(rows, "X"),
        lambda: net.table("Doubtful"),
        lambda: net.draw({"Below": "y"}),
        lambda: net.explore(),
        lambda: net.dumps(),
        lambda: net.dumps("json"),
        lambda: net.dumps("xdsl"),
        lambda: net.to_pgmpy(),
        lambda: net.edit({"Other": {"label": "Something else"}}),
        lambda: bnet.from_dict(net.to_dict()),
        lambda: analysis.impact(net, "X", {"Below": "y"}),
        lambda: analysis.trace(net, "X", [{"Below": "y"}]),
        lambda: analysis.next_test(net, "Below"),
        lambda: analysis.sensitivity(net, "Below", "y"),
    ]:
        with pytest.raises(bnet.ModelError, match=cause):
            refused()


def test_an_edit_can_settle_a_doubt():
    net = old(LENIENT).edit({"Harm": {"table": {"none": "99.95%", "mild": "0.05%"}}})
    assert bnet.loads(net.dumps()).query("Harm")["mild"] == pytest.approx(0.0005)


def test_a_param_in_doubt_marks_what_uses_it():
    net = old("""
        bnet: 1
        params:
          cap: max(1, 2,500)
          share: 1 / cap
        nodes:
          A: {states: [y, n], table: {y: share}}
          B: {states: [y, n], table: {y: 0.5}}
        decisions:
          Go: {parents: [B], utility: {go: {y: cap, n: 0}, stay: 1}}
    """)
    assert net.query("B")["y"] == 0.5
    for refused in (lambda: net.query("A"), lambda: analysis.decide(net, "Go")):
        with pytest.raises(bnet.ModelError, match=r"line 4: .* 2,500 could be one number"):
            refused()
    assert net.with_params({"cap": 4}).query("A")["y"] == 0.25


def test_a_formula_that_fails_for_some_numbers_answers_for_others():
    net = old("bnet: 1\n" + PRELUDE + DOUBTS["leaves 0 to 1"])
    assert net.query("Doubtful", {"X": 27})["y"] == pytest.approx(0.3)
    scores = net.predict(pd.DataFrame({"X": [27, 45]}), "Doubtful")
    assert scores["y"].tolist() == pytest.approx([0.3, 0.5])
    with pytest.raises(bnet.ModelError, match="leaves 0 to 1"):
        net.query("Doubtful", {"X": 99})


@pytest.mark.parametrize(
    "text",
    [
        LENIENT,
        LENIENT + "# A comment\n\n",
        LENIENT.replace("go:   {", "go: {").replace("\n", "\r\n"),
        (DATA / "format1_lenient.json").read_text(),
    ],
)
def test_a_decision_named_like_a_node_is_renamed_whatever_the_layout(text):
    with pytest.warns(bnet.BnetWarning) as notes:
        net = bnet.loads(text)
    renamed, short = (str(note.message) for note in notes)
    assert renamed.startswith("line ")
    assert renamed.endswith("is now called 'Treat decision'")
    assert "does not say which" in short
    for copy in (net, net.with_params({"p": 0.3})):
        found = analysis.decide(copy, "Treat decision").to_dict()
        assert found == pytest.approx({"go": 3, "stay": 1})
        assert copy.model.queries[0].decision == "Treat decision"


@pytest.mark.parametrize("name", ["Treat_plan", "Treat_1"])
def test_a_decision_keeps_a_name_that_no_node_has(name):
    text = LENIENT.replace("decisions:\n  Treat", f"decisions:\n  {name}")
    assert old(text.replace("decision: Treat", f"decision: {name}")).decisions == [name]


def test_check_fails_and_convert_waits_until_a_doubt_is_settled(cli, tmp_path):
    (tmp_path / "old.yaml").write_text(LENIENT)
    for command in (["check", "old.yaml"], ["convert", "old.yaml", "new.yaml"]):
        ran = cli(*command)
        assert ran.code == 2
        assert "old.yaml, line 12: node 'Harm': the row leaves" in ran.err
    assert not (tmp_path / "new.yaml").exists()
    (tmp_path / "old.yaml").write_text(LENIENT.replace("99.95%", "100%"))
    assert cli("convert", "old.yaml", "new.yaml").code == 0
    assert (tmp_path / "new.yaml").read_text().startswith("bnet: 2\n")
    assert cli("check", "new.yaml") == (0, "new.yaml: ok (2 variables, 1 expected value)\n", "")


def test_a_saved_query_that_is_now_refused_stops_nothing_else(cli):
    ran = cli("run", DATA / "format1" / "queries_with_lists.yaml")
    assert "as expected" in ran.out
    assert "query 'Two tests'" in ran.err
    assert ran.code == 2
