"""Answers that come late, and in any order, leave each panel as prompt ones would."""

import pytest
from browser import FORMS

import bnet

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize("form", FORMS)
either_order = pytest.mark.parametrize("newest_first", [True, False])
PANELS = ("#answer", "#known", "#details", "#decisions", "#compare", "#failure", "#explanation")


def screen(tab):
    return tab.readings(), [tab.text(panel) for panel in PANELS]


def assert_as_if_opened_afresh(tab):
    assert screen(tab) == screen(tab.open(tab.page.url))


@both
@either_order
def test_compare_there_and_straight_back(explore, form, newest_first):
    tab = explore("project", form)
    for query in bnet.example("project").model.queries:
        tab.click(f"Pin {query.name}")
    before = tab.text("#compare table")
    tab.choose("#compare", "Budget")
    with tab.settle().answers_held(newest_first):
        tab.choose("#compare", "Ground")
        assert tab.page.locator("#compare table").is_hidden()
        tab.choose("#compare", "Budget")
    assert tab.text("#compare table") == before
    assert "broken 20.8% 73.8% 100%" in before


@both
@either_order
def test_compare_while_the_evidence_and_the_pins_change(explore, form, newest_first):
    tab = explore("cab", form).click("Pin One").click("Pin Two").click("Pin Twelve")
    with tab.answers_held(newest_first):
        tab.button("Unpin One").click()
        tab.button("Unpin Two").click()
        tab.button("Culprit: red").click()
        tab.choose("#compare", "Witness")
        assert tab.page.locator("#compare table").is_hidden()
        tab.button("Culprit: blue").click()
    assert tab.text("#compare thead") == "Twelve say blue and eight say red ×"
    assert_as_if_opened_afresh(tab)


@both
@either_order
@pytest.mark.parametrize(
    ("name", "fragment", "clicks"),
    [
        ("asia", "", ["smoke: yes", "smoke: no"]),
        ("asia", "#is.xray=yes", ["Details of lung", "Details of tub", "Details of lung"]),
        ("asia", "#is.xray=yes&select=lung", ["smoke: yes", "Details of tub", "Undo"]),
        ("asia", "#is.lung=yes&is.either=yes&select=tub", ["either: no", "lung: no"]),
        ("asia", "#is.lung=yes", ["either: no", "smoke: yes"]),
        ("oil", "#select=Drill", ["Test: no", "Test: yes", "Seismic: open"]),
        ("cab", "#select=Culprit", ["Witnesses who only guess", "Two witnesses"]),
    ],
)
def test_every_panel(explore, form, newest_first, name, fragment, clicks):
    tab = explore(name, form, fragment)
    with tab.answers_held(newest_first):
        for each in clicks:
            tab.button(each).click()
    assert_as_if_opened_afresh(tab)


@both
@either_order
def test_what_is_impossible_is_not_hidden_by_an_earlier_answer(explore, form, newest_first):
    tab = explore("asia", form, "#is.lung=yes&is.either=yes")
    with tab.answers_held(newest_first):
        for each in ("Details of tub", "smoke: yes", "either: no"):
            tab.button(each).click()
    assert "lung = yes and either = no cannot" in tab.text("#failure:has-text('Drop')")
    assert tab.text(".insights") == ""


@both
def test_the_controls_do_not_wait_for_the_answer(explore, form):
    tab = explore("weather", form, "#select=Weather")
    with tab.answers_held():
        tab.button("Weather: cloudy").click()
        tab.page.get_by_role("checkbox", name="rainy").check()
    assert tab.pressed() == {"Weather: cloudy", "Weather: rainy"}


def test_a_late_network_leaves_the_typing_and_the_step(explore):
    tab = explore("cab", "served", "#select=Witness")
    with tab.answers_held():
        tab.type("reliability", "80%").type("blue", "1")
    tab.page.keyboard.type("2")
    assert "12 × blue" in tab.settle().text("#findings")

    tab = explore("umbrella", "served", "#select=Umbrella")
    with tab.answers_held():
        tab.type("days", "7").type("Which step", "6")
    tab.page.get_by_role("checkbox", name="yes").check()
    assert tab.settle().pressed() == {"Umbrella_6: yes"}


def test_share_has_what_was_asked(explore):
    tab = explore("cab", "served")
    with tab.answers_held():
        tab.button("Witness: blue").click()
        tab.type("reliability", "80%").button("Share").click()
        command = tab.page.get_by_role("textbox", name="Command", exact=True).input_value()
    assert command.endswith("Culprit -e Witness=blue:1 --set reliability=80%")
