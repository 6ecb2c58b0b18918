"""One chosen node and step, and taking away what is on the screen."""

import shlex
from xml.etree import ElementTree

import pytest
from browser import FORMS

import bnet
from bnet import analysis

both = pytest.mark.parametrize("form", FORMS)


def snippet(tab, name):
    return tab.page.get_by_role("textbox", name=name, exact=True).input_value()


def saved(tab, button, path):
    with tab.page.expect_download() as download:
        tab.click(button)
    download.value.save_as(path)
    return path


def closed(tab):
    tab.page.keyboard.press("Escape")
    return tab.settle()


def run_python(code):
    *setup, last = code.replace("\n    ", "").replace("\n})", "})").split("\n")
    exec("\n".join(setup), names := {})
    return eval(last, names)


@both
def test_a_saved_page_opens_as_it_was_and_names_no_folder(
    explore, form, tmp_path, tmp_path_factory
):
    tab = explore("cab", form).click("Pin Two").click("Witnesses who only guess")
    if form == "served":
        tab.type("reliability", "85%").page.keyboard.press("Enter")
    tab.settle().click("One more red").click("Pin what you know").click("Details of Culprit")
    panels = ("#answer", "#findings", "#compare table", "#details h2")
    before = [tab.text(panel) for panel in panels]
    assert "file:" not in tab.click("Share").page.inner_html("#share-dialog")
    assert tab.button("Copy as Link").count() == (form == "served")
    path = saved(tab, "Save this page with these findings", tmp_path / "sent.html")
    assert str(tmp_path_factory.getbasetemp()) not in path.read_text()
    assert [tab.open(path.as_uri()).text(panel) for panel in panels] == before

    again = saved(tab.click("Reset").click("Share"), "Save this page", tmp_path / "again.html")
    assert tab.open(again.as_uri()).text("#findings") == ""


def test_a_model_that_needs_sampling_is_not_saved_as_a_page(explore):
    tab = (
        explore(bnet.loads("method: sampling\nnodes: {Rain: 20%}"), "served")
        .click("Share")
        .click("Save this page")
    )
    assert "cannot sample" in tab.text("#share-dialog [role=status]:has-text('Serve it')")


@both
def test_share_has_the_comparison_and_the_params(explore, form, cli, tmp_path):
    (net := bnet.example("cab")).save("model.yaml")
    tab = explore(net, form).click("Pin Two").click("Pin Twelve").click("Witnesses who only guess")
    names = [each for each in analysis.compare(net, "Culprit") if each[:3] in ("Two", "Twe")]
    expected = analysis.compare(net, "Culprit", names)
    words = shlex.split(snippet(tab.click("Share"), "Command"))
    assert words[3:] == ["Culprit", "--scenario", names[0], "--scenario", names[1]]
    assert "0.627907" in cli(*words[1:]).out
    assert run_python(snippet(tab, "Python")).to_dict() == expected.to_dict()

    root = ElementTree.parse(saved(tab, "Save as SVG", tmp_path / "view.svg")).getroot()
    texts = [each.text or "" for each in root.findall(".//{*}text")]
    assert texts[texts.index(names[1]) :][:3] == [names[1], "37.2%", "62.8%"]
    assert "reliability = 50%" in " ".join(texts)

    closed(tab).click("One more red").click("Pin what you know").click("Share")
    commands = snippet(tab, "Command").splitlines()
    assert [each.split()[1] for each in commands] == ["query"] * 3
    assert commands[2].endswith("--set reliability=50%")
    assert snippet(tab, "Saved query").count("target: Culprit") == 1


def test_a_joint_question_is_shared_whole(explore, cli):
    tab = explore("cards").click("Share")
    assert "0.0588235" in cli(*shlex.split(snippet(tab, "Command"))[1:]).out  # 13/52 * 12/51
    assert run_python(snippet(tab, "Python"))["diamond", "diamond"] == pytest.approx(1 / 17)


@both
def test_every_panel_follows_the_chosen_step(explore, form):
    net = bnet.example("umbrella")
    tab = explore(net, form).click("Pin One").click("Pin Two").click("Two umbrellas")
    assert tab.text("#answer h2") == "Two umbrellas"
    assert "yes 88.3%" in tab.text("#answer")

    tab.choose("#compare", "Rain", step=4).settle().click("Details of Rain")
    chance = f"{100 * net.query('Rain_4', {'Umbrella': ['yes', 'yes']})['yes']:.1f}%"
    assert tab.box("Which step").input_value() == "4"
    assert f"yes {chance}" in tab.text("#answer")
    assert f"yes {chance}" in tab.text("#details fieldset")
    assert f"for Rain_4 is {chance}" in tab.text(".insights")
    assert tab.page.locator("#compare td").nth(2).inner_text() == chance

    tab.click("Details of Umbrella").click("Share")
    assert " Umbrella_4 " in snippet(tab, "Command")
    assert " Rain_3 " in snippet(tab.choose("dialog", "Rain", step=3).settle(), "Command")
    assert closed(tab).box("Which step").input_value() == "3"

    # A pin can be applied again, and leaves the question as it is.
    assert tab.click("Apply One umbrella").pressed() == {"Umbrella_1: yes"}
    assert tab.box("Which step").input_value() == "3"
