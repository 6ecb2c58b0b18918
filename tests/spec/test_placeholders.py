"""Tables that have not been filled in yet, and the edit that adds and removes states."""

import logging

import pandas as pd
import pytest

import bnet
from bnet import editing

TEXT = """\
bnet: 2
params: {p: 30%}
nodes:
  Sky: {table: {clear: p, grey: 1 - p, green: 0}}
  Wind:
    states: [calm, gale]
    table: uniform
    placeholder: true
  Sail:
    states: [yes, no]
    parents: [Wind, Sky]
    table:
      calm: {clear: {yes: p}, else: [0.1, 0.9]}  # mostly at home
      gale: [0, 1]
  Wet:
    states: [dry, damp, soaked]
    noisy_max:
      leak: {damp: 5%}
      causes: {Sky: {grey: {damp: 50%}, green: {soaked: 1}}}
"""
FILLED = TEXT.replace("    placeholder: true\n", "")


def test_a_placeholder_is_named_wherever_the_model_is_used(cli, caplog, tmp_path):
    (tmp_path / "m.yaml").write_text(TEXT)
    assert "not filled in yet: 'Wind'" in cli("query", "m.yaml", "Sail").err
    checked = cli("check", "m.yaml")
    assert checked.code == 2
    assert "line 5: node 'Wind': it has not been filled in yet" in checked.err
    with caplog.at_level(logging.WARNING, "bnet"):
        net = bnet.loads(TEXT)
    assert "'Wind'" in caplog.text
    with pytest.raises(bnet.ModelError, match="cannot mark a table"):
        net.dumps("bif")
    assert "not filled in yet" in {text.get_text() for text in net.draw().axes[0].texts}


def test_only_real_numbers_remove_the_mark():
    net = bnet.loads(TEXT)
    assert net.edit({"Wind": {"label": "Breeze"}}).model.placeholders == ["Wind"]
    assert editing.link(net, "Sky", "Wind").model.placeholders == ["Wind"]
    assert editing.link(net, "Wet", "Sail").model.placeholders == ["Wind"]
    assert editing.rename(net, {"Wind": "Air"}).model.placeholders == ["Air"]
    assert editing.absorb(net, "Wind").model.placeholders == ["Sail"]
    assert editing.unlink(net, "Wind", "Sail").model.placeholders == ["Wind", "Sail"]

    assert net.edit({"Wind": {"table": [0.9, 0.1]}}).model.placeholders == []
    wind = bnet.from_dict({"nodes": {"Wind": net.to_dict()["nodes"]["Wind"]}})
    fitted = bnet.fit(wind, pd.DataFrame({"Wind": ["calm", "calm", "gale"]}))
    assert fitted.model.placeholders == []
    assert "placeholder" not in fitted.dumps()


def test_a_new_state_changes_no_answer_and_marks_what_needs_numbers():
    old = bnet.loads(FILLED)
    new = editing.set_states(old, "Sky", ["clear", "hazy", "grey", "green"])
    assert new.model.placeholders == ["Sky", "Sail", "Wet"]
    for name in ("Sail", "Wet"):
        assert new.query(name).tolist() == pytest.approx(old.query(name).tolist())
    assert new.query("Sail", {"Wind": "calm"}, do={"Sky": "hazy"}).tolist() == [0.5, 0.5]
    assert "clear: {yes: p}" in new.dumps()
    assert "# mostly at home" in new.dumps()


def test_a_state_that_goes_leaves_its_rows_unfilled_only_if_it_had_some_probability():
    old = bnet.loads(FILLED)
    new = editing.set_states(old, "Sky", ["clear", "grey"])
    assert new.query("Sail").tolist() == pytest.approx(old.query("Sail").tolist())
    assert new.model.placeholders == ["Sky"]
    assert editing.set_states(old, "Sky", ["grey", "green"]).query("Sky").tolist() == [0.5, 0.5]
    wet = editing.set_states(old, "Wet", ["dry", "damp"])
    assert wet.query("Wet", {"Sky": "grey"})["damp"] == pytest.approx(1 - 0.95 * 0.5)
    assert bnet.diff(old, editing.set_states(old, "Sail", ["no", "yes"])).empty


def test_a_law_borrows_from_another_state():
    net = editing.set_states(bnet.example("project"), "Ground", ["firm", "soft", "rock"])
    laws = net.to_dict()["nodes"]["Foundations"]["distribution"]
    assert (laws["rock"], net.model.placeholders) == (laws["firm"], ["Ground", "Foundations"])


def test_a_formula_keeps_its_remainder():
    net = editing.set_states(bnet.example("race"), "Fitter", ["yes", "no", "unsure"])
    assert net.query("Fitter").tolist() == pytest.approx([0.252493, 0.747507, 0], abs=1e-6)


def test_a_chain_is_its_own_child():
    net = editing.set_states(bnet.example("umbrella"), "Rain", ["yes", "no", "snow"])
    assert net.query("Rain_2", do={"Rain_1": "snow"}).tolist() == pytest.approx([1 / 3] * 3)
    assert net.query("Rain_2", {"Rain_1": "yes"}).tolist() == pytest.approx([0.7, 0.3, 0])


@pytest.mark.parametrize(
    ("name", "node", "states", "cause"),
    [
        ("project", "Weeks", ["a", "b"], "edit its 'range'"),
        ("oil", "Oil", ["dry", "wet", "soaking", "gas"], "gas"),
        ("oil", "Test", ["yes"], "edit its options"),
        ("asia", "smoke", "yes", "as a list"),
        ("asia", "smoke", ["yes", "no", "no"], "twice"),
    ],
)
def test_what_set_states_refuses(name, node, states, cause):
    with pytest.raises(bnet.BnetError, match=cause):
        editing.set_states(bnet.example(name), node, states)
