"""What the page shows at first sight: the answer, what is not counted, and how sure it all is."""

import re

import pandas as pd
import pytest
from browser import FORMS, PHONE, Server
from conftest import bnlearn

import bnet
from bnet import analysis
from bnet.formats.examples import example_path

both = pytest.mark.parametrize("form", FORMS)
LAPTOP = {"viewport": {"width": 1280, "height": 800}}

# The height in pixels of the letters of each text that is shown.
SIZES = """(all) => all.filter((each) => each.textContent && each.checkVisibility()).map((each) =>
  parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1))"""


def bottom(tab, selector):
    box = tab.page.locator(selector).last.bounding_box()
    return box["y"] + box["height"]


@both
def test_copies_that_are_not_counted(explore, form):
    tab = explore("ab_test", form, "#select=VisitorA").type("buys", "21").settle()
    assert "VisitorA: 79 not counted" in tab.text("#known")
    assert "79 not counted" in tab.button("Details of VisitorA").text_content()
    tab.click("the rest: leaves").click("Close the details").click("VisitorA: buys")
    assert "21 × buys, 79 × leaves" in tab.text("#findings")
    assert tab.box("buys").input_value() == "21"
    assert "mean 0.215" in tab.button("Details of RateA").text_content()  # 22 / 102


@both
def test_expected_utility_has_one_meaning_and_even_digits(explore, form):
    tab = explore("oil", form, "#is.Drill=yes")
    assert "yes 10 no ✓ best 20" in tab.text("#decisions")
    assert tab.text("#decisions").endswith("Expected utility 20")
    tab.click("Reset").click("Test: yes").click("Seismic: open")
    figures = tab.page.locator("#decisions td.number").all_inner_texts()
    assert figures == ["22.86", "-10.00", "-10.00", "32.86", "22.86"]


@both
def test_a_scenario_on_several_nodes_has_their_joint_answer(explore, form):
    tab = explore("cards", form)
    assert "Both are diamonds" in tab.text("#answer h2")
    assert tab.text(".figures") == "First = diamond and Second = diamond 5.9%"  # 13/52 * 12/51
    assert tab.choose("#answer", "Second").settle().text(".figures") == "diamond 25.0% other 75.0%"
    both_nodes = {"queries": {"Both": {"target": ["Weather", "Running"]}}}
    tab = explore(bnet.from_dict(bnet.example("weather").to_dict() | both_nodes), form)
    assert tab.text(".figures").startswith("Weather = sunny and Running = no 40.8%")


def test_graphs_open_legibly(explore):
    tab = explore(bnlearn("alarm"), **LAPTOP)
    sizes = tab.page.locator("#display text").evaluate_all(SIZES)
    assert len(sizes) == 37  # the names alone
    assert min(sizes) >= 8
    assert tab.click("Details of SHUNT").button("SHUNT: HIGH").bounding_box()["height"] > 14

    tab = explore("ab_test", **LAPTOP)
    assert min(tab.page.locator("#display text").evaluate_all(SIZES)) >= 11
    answer = tab.page.locator("#answer b").evaluate_all(SIZES)
    assert min(answer) > max(tab.page.locator("h1, aside *, #display text").evaluate_all(SIZES))


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_nothing_is_covered_or_clipped(explore, screen):
    names = ["asia", "tub", "smoke", "lung", "bronc", "xray", "dysp"]
    fragment = "#is.either=no&" + "&".join(f"is.{name}=yes" for name in names)
    tab = explore("asia", fragment=fragment, **screen)
    assert "impossible" in tab.text("#failure:has-text('Drop')")
    assert bottom(tab, "#failure") <= tab.page.locator("#display").bounding_box()["y"]
    assert tab.page.locator("#findings").evaluate("list => list.scrollHeight <= list.clientHeight")
    assert bottom(tab, "#findings li") < bottom(tab, "#known")


def test_params_are_in_view_and_a_slider_reaches_zero(explore):
    tab = explore("cab", "served", **LAPTOP).click("Twelve")
    assert bottom(tab, "#params input[type=range]") < 800
    tab = explore("oil", "served")
    tab.page.get_by_label("Slider for test_cost").press("Home")
    assert "yes ✓ best 32.5" in tab.settle().text("#answer")


def test_a_strip_marks_its_forecast_and_no_bar_ends_in_its_digits(explore):
    tab = explore("umbrella", fragment="#is.Umbrella_1=yes&is.Umbrella_2=no")
    marked = tab.page.locator("[aria-label^='Rain_'][aria-description=forecast]")
    assert {each.get_attribute("aria-label")[:6] for each in marked.all()} == {
        f"Rain_{n}" for n in "345"
    }
    assert tab.page.locator(".forecast text").all_text_contents() == ["forecast"] * 2
    cell = tab.button("Rain_4: yes")
    assert cell.locator(".bar").bounding_box() == cell.locator(".ground").bounding_box()


def test_a_restart_keeps_the_view_and_set_says_what_it_hides(chromium, tmp_path):
    (path := tmp_path / "cab.yaml").write_text(text := example_path("cab").read_text())
    with Server(path, "--no-browser") as server:
        tab = chromium.open(server.url).click("Pin Two").click("Culprit: blue")
        tab.page.goto("about:blank")
    with Server(path, "--no-browser", "--set", "reliability=80%") as server:
        assert tab.open(server.url).pressed() == {"Culprit: blue"}
        assert "Two" in tab.text("#compare thead")
        assert "before the server was restarted" in tab.text("#restored")
        assert tab.click("Start afresh").pressed() == set()

        server.save(text.replace("reliability: 60%", "reliability: 70%"))
        assert "which --set replaces" in tab.text("#params p:has-text('The file has 70%')")
        assert tab.settle().click("Use that").box("reliability").input_value() == "70%"
        tab.page.goto("about:blank")
    assert [each.name for each in tmp_path.iterdir()] == ["cab.yaml"]


@both
def test_credible_intervals(explore, form):
    rows = pd.DataFrame({"Test": ["pos"] * 30 + ["neg"] * 9, "Ill": ["yes"] * 24 + ["no"] * 15})
    net = bnet.fit([("Ill", "Test")], rows)
    tab = explore(net, form, "#is.Test=pos&ask=Ill")
    shown = re.findall(r"([\d.]+)% to ([\d.]+)%", tab.text("#answer:has(small)"))
    expected = 100 * analysis.uncertainty(net, "Ill", {"Test": "pos"}, draws=40_000)
    for ends, (_, row) in zip(shown, expected.iterrows(), strict=True):
        assert list(map(float, ends)) == pytest.approx([row["lower"], row["upper"]], abs=1.5)
    assert "95% credible" in tab.text("#answer")


def test_link_strengths(explore, tmp_path):
    strength = pd.DataFrame({"parent": ["smoke"], "child": ["lung"], "strength": [0.8]})
    bnet.example("asia").explore(path=tmp_path / "strong.html", strength=strength)
    tab = explore("beach").open((tmp_path / "strong.html").as_uri())
    widths = tab.page.locator(".arrow .line").evaluate_all(
        "all => all.map(a => +a.style.strokeWidth)"
    )
    assert sorted(widths) == pytest.approx([0.3] * 7 + [3.26])
    assert tab.page.locator(".arrow title", has_text="80% of resamples").count() == 1
