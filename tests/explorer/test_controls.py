"""Typed and clicked as a person does it: a control shows what is used, and keeps its place."""

import pytest
from browser import FORMS, PHONE
from laws import network
from scipy import integrate, stats

import bnet
from bnet.support.text import percent

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize("form", FORMS)
PAIRS = """
nodes:
  Coin: {repeat: 12, table: {h: 1/2, t: 1/2}}
  Call: {repeat: 12, parents: [Coin], states: [h, t], table: {h: [.9, .1], t: [.2, .8]}}
"""


def chips(tab):
    return tab.page.locator("#findings li > span").all_inner_texts()


def objections(tab):
    return list(filter(None, tab.page.locator(".objection").all_inner_texts()))


def values(tab, *names):
    return [tab.box(name).input_value() for name in names]


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@both
def test_counts_are_read_together(explore, form):
    tab = explore("ab_test", form).click("12 buyers against 20")
    tab.click("Details of VisitorA").type("buys", "21").settle()
    assert objections(tab) == ["Not used: they add up to 109, of only 100."]
    assert chips(tab)[0] == "VisitorA = 12 × buys, 88 × leaves"
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.type("79")
    tab.settle().click("Details of VisitorB").type("buys", "30").type("leaves", "70").settle()
    a, b = stats.beta(22, 80), stats.beta(31, 71)
    expected, _ = integrate.quad(lambda rate: b.pdf(rate) * a.cdf(rate), 0, 1)
    assert tab.readings()["Better: B"] == percent(expected) == "92.6%"
    assert objections(tab) == []
    tab.click("Undo")
    assert values(tab, "buys", "leaves") == ["20", "80"]
    assert chips(tab.click("Undo"))[0] == "VisitorA = 12 × buys, 88 × leaves"
    assert chips(tab.click("Undo")) == []


@pytest.mark.parametrize("text", ["1.5", "-3", "1e", "21"])
def test_a_count_that_cannot_be_used_says_so_until_it_is_replaced(explore, text):
    tab = explore("cab", fragment="#counts.Witness=blue*2&select=Witness")
    tab.type("red", text + "\n").settle()
    assert objections(tab)[0].startswith("Not used")
    assert chips(tab) == ["Witness = 2 × blue"]
    tab.click("One more blue")
    assert (values(tab, "red", "blue"), objections(tab)) == (["0", "3"], [])


def test_typing_a_count_keeps_which_copy_is_which(explore):
    tab = explore(bnet.loads(PAIRS), fragment="#is.Call_2=h&is.Call_5=h&is.Call_1=t&select=Call")
    tab.page.get_by_role("spinbutton", name="h", exact=True).dblclick()
    tab.page.keyboard.type("10")
    assert chips(tab.settle())[:3] == ["Call_2 = h", "Call_5 = h", "Call_1 = t"]
    assert len(chips(tab)) == 11


@both
@pytest.mark.parametrize(
    ("text", "objection"),
    [
        ("9", "There are only 5 steps."),
        ("0", "Give a whole number from 1 to 5."),
        ("2.5", "Give a whole number from 1 to 5."),
        ("e", "Give a whole number from 1 to 5."),
    ],
)
def test_a_step_that_is_not_there_is_not_taken_for_another(explore, form, text, objection):
    tab = explore("umbrella", form, "#select=Umbrella")
    place = middle(tab.page.get_by_role("checkbox", name="yes"))
    tab.type("Which step", text).page.mouse.click(*place)
    assert (objections(tab.settle()), chips(tab)) == ([objection], [])
    tab.type("Which step", "4").page.mouse.click(*place)
    assert (objections(tab.settle()), chips(tab)) == ([], ["Umbrella_4 = yes"])


@both
def test_states_that_are_numbers_can_be_ticked_together(explore, form):
    die = {"range": {"from": 1, "to": 4, "whole": True}, "table": [0.1, 0.2, 0.3, 0.4]}
    tab = explore(network(Die=die), form, "#select=Die")
    for face in "13":
        tab.page.get_by_role("checkbox").nth(int(face) - 1).check()
    assert tab.settle().readings()["Die: 3"] == "75.0%"
    assert "given twice" in chips(tab.open(tab.page.url + "&any.Die=3"))[0]


def test_one_copy_shows_what_is_said_of_them_all(explore):
    tab = explore("cab", fragment="#counts.Witness=blue*2&counts.Witness=red*1&select=Witness")
    assert objections(tab.type("Which of", "21")) == ["There are only 20 copies."]
    assert tab.type("Which of", "3").page.get_by_role("checkbox", name="red").is_checked()
    tab.open(tab.page.url.partition("#")[0] + "#do.Witness=red&select=Witness")
    assert tab.type("Which of", "3").page.get_by_label("yourself").input_value() == "to red"

    net = bnet.example("cab", {"witnesses": 5000})
    tab = explore(net, fragment="#counts.Witness=blue*2000&select=Witness").type("Which of", "3")
    assert objections(tab) == ["The counts are too large to change one copy."]


@both
def test_numbers_and_intervals_follow_the_findings(explore, form):
    tab, names = explore("coin", form, "#is.Bias=0.7&select=Bias"), ("Exactly", "From", "To")

    def shown():
        return [tab.page.get_by_label(name, exact=True).input_value() for name in names]

    assert shown() == ["0.7", "", ""]
    assert objections(tab.type("From", "0.5")) == ["Not used yet: press Enter."]
    tab.page.keyboard.press("Enter")
    assert tab.settle().readings()["Flip: heads"] == "75.0%"
    assert (shown(), objections(tab)) == (["", "0.5", ""], [])
    tab.click("Undo")
    assert shown() == ["0.7", "", ""]
    assert chips(tab.type("Exactly", "\n").settle()) == []


def test_a_number_that_is_set_or_has_no_room(explore):
    net = network(Age={"range": {"edges": [0, 20, 60]}, "table": [0.5, 0.5]})
    tab = explore(net, fragment="#do.Age=35&select=Age")
    assert tab.page.get_by_label("yourself (do)").input_value() == "to 35"

    net = network(Mu="normal(0, 1)", X={"repeat": 1, "distribution": "normal(Mu, 1)"})
    tab = explore(net, fragment="#select=X").type("Exactly", "0.3\n").type("Exactly", "0.4\n")
    assert objections(tab) == ["Not used: no copy is left to observe."]
    assert chips(tab) == ["X = 1 × 0.3"]


def test_a_list_of_steps_and_a_param_say_when_they_are_not_in_use(explore):
    tab = explore("umbrella", "served", "#select=Umbrella").type("in order", "yes, no")
    assert objections(tab) == ["Not used yet: press Enter."]
    assert (values(tab.click("Umbrella_3: no"), "in order"), objections(tab)) == ([", , no"], [])
    assert objections(tab.type("days", "7")) == ["Not used yet: press Enter."]
    assert (values(tab.type("days", "\n").settle(), "days"), objections(tab)) == (["5"], [])


def test_a_scenario_says_which_params_it_changed(explore):
    tab = explore("cab", "served").type("reliability", "80%")
    tab.button("One witness says blue").click(delay=300)  # the answer comes while it is pressed
    assert tab.settle().readings()["Culprit: blue"] == "33.3%"
    assert "This scenario changed reliability from 80% to 60%." in tab.text("#param-changes")
    assert tab.click("Change back").readings()["Culprit: blue"] == percent(4 / 7)
    assert (values(tab, "reliability"), tab.text("#param-changes")) == (["80%"], "")
    assert "has its own params" in tab.click("Pin Two witnesses").text("#compare")


@both
def test_one_scenario_after_another_says_so_too(explore, form):
    tab = explore("cab", form).click("Two witnesses")
    assert tab.text("#param-changes") == ""
    tab.button("Witnesses who only guess").dblclick()
    assert "reliability from 60% to 50%" in tab.settle().text("#param-changes")
    assert "reliability from 50% to 60%" in tab.click("Two witnesses").text("#param-changes")


@both
@pytest.mark.parametrize("screen", [{}, PHONE], ids=["wide", "phone"])
def test_the_next_box_stays_under_the_pointer(explore, form, screen):
    tab = explore("cab", form, "#select=Witness", **screen)
    place = middle(tab.box("blue"))
    tab.type("red", "8").settle().page.mouse.dblclick(*place, delay=50)
    tab.page.keyboard.type("12")
    assert chips(tab.settle()) == ["Witness = 8 × red, 12 × blue"]
    assert middle(tab.box("blue")) == place


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["wide", "phone"])
@pytest.mark.parametrize(
    ("name", "fragment"),
    [("asia", ""), ("cab", "#select=Culprit"), ("oil", ""), ("oil", "#is.Test=yes")],
)
def test_a_scenario_stays_under_the_pointer(explore, name, fragment, screen):
    tab = explore(name, fragment=fragment, **screen)
    scenarios = tab.page.locator(".scenario").all()
    for scenario in [*scenarios, scenarios[0]]:
        scenario.hover()
        place = middle(scenario)
        tab.page.mouse.click(*place)
        tab.settle()
        assert middle(scenario) == pytest.approx(place, abs=1)


@pytest.mark.parametrize("selection", ["", "&select=Culprit"])
def test_a_slider_stays_in_the_hand(explore, selection):
    tab = explore("cab", "served", f"#counts.Witness=blue*1{selection}")
    slider = tab.page.get_by_role("slider", name="reliability")
    slider.hover()
    x, y = middle(slider)
    tab.page.mouse.down()  # at 50%, where nothing is worth observing and the details shrink
    for offset in (0, 60):
        tab.page.mouse.move(x + offset, y, steps=3)
        tab.settle()
        assert middle(slider) == pytest.approx((x, y), abs=1)
    tab.page.mouse.up()


def test_a_double_click_does_not_press_what_takes_a_button_s_place(explore):
    tab = explore("asia", fragment="#is.xray=no&is.dysp=no")
    tab.button("Remove xray").dblclick()
    assert chips(tab.settle()) == ["dysp = no"]
    tab = explore("cab")
    tab.button("One more blue").dblclick()
    assert chips(tab.settle()) == ["Witness = 2 × blue"]
