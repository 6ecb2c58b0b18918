"""The page as people use it."""

import json
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browser import FORMS, PHONE
from conftest import bnlearn, chain

import bnet
from bnet import analysis
from bnet.support.text import percent

both = pytest.mark.parametrize("form", FORMS)
SHEETS = "all => all.map(each => JSON.stringify(each.getBoundingClientRect()))"


def snippet(tab, name):
    return tab.page.get_by_role("textbox", name=name, exact=True).input_value()


@both
def test_click_clear_undo_reset_and_link(explore, form):
    tab = explore("asia", form)
    places = tab.page.eval_on_selector_all(".sheet", SHEETS)
    tab.click("xray: yes")
    assert tab.page.get_by_role("button", name="lung: yes, 48.9%", exact=True).count() == 1
    assert "was 5.5%" in tab.button("lung: yes").text_content()
    assert tab.text("#likelihood") == "Probability of the evidence: 11.0%"
    assert "lung = yes rose from 5.5% to 48.9%" in tab.page.text_content("#announcer")
    tab.click("bronc: no", modifiers=["Alt"]).click("xray: no")
    assert tab.pressed() == {"xray: no", "bronc: no"}
    assert tab.page.locator(".arrow.cut").count() == 1
    assert tab.page.eval_on_selector_all(".sheet", SHEETS) == places

    before, url = tab.readings(), tab.page.url
    assert url.endswith("#is.xray=no&do.bronc=no")
    assert tab.click("xray: no").pressed() == {"bronc: no"}
    assert tab.click("Reset").pressed() == set()
    assert tab.click("Undo").click("Undo").readings() == before
    assert tab.open(url).readings() == before


def test_the_evidence_that_a_page_is_made_with(explore, tmp_path):
    bnet.example("asia").explore({"xray": "yes"}, path := tmp_path / "x.html", do={"smoke": "no"})
    tab = explore("cab").open(path.as_uri())
    assert tab.pressed() == {"xray: yes", "smoke: no"}
    assert tab.open(tab.click("Reset").page.url).pressed() == set()


@both
def test_one_of_these_and_do(explore, form):
    tab = (
        explore("weather", form)
        .click("Weather: cloudy")
        .click("Weather: rainy", modifiers=["Shift"])
    )
    assert tab.readings()["Running: yes"] == "52.0%"
    tab.click("Details of Weather").page.get_by_role("checkbox", name="cloudy").uncheck()
    assert tab.settle().pressed() == {"Weather: rainy"}
    tab.click("Reset").click("Details of Running").page.get_by_label("yourself").select_option(
        "to yes"
    )
    assert tab.settle().readings()["Weather: sunny"] == "60.0%"
    assert tab.pressed() == {"Running: yes"}


@both
def test_counts_numbers_and_intervals(explore, form):
    tab = explore("cab", form).click("Witness: blue").click("One more blue")
    assert tab.readings()["Culprit: blue"] == "42.9%"
    tab.click("Details of Witness")
    for state, count in (("blue", "12"), ("red", "8")):
        tab.page.get_by_role("spinbutton", name=state).fill(count)
        tab.page.keyboard.press("Enter")
    assert tab.settle().readings()["Culprit: blue"] == "62.8%"
    assert tab.click("One fewer red").readings()["Culprit: blue"] == percent(81 / 113)

    tab = explore("coin", form).click("Details of Bias")
    tab.page.get_by_role("spinbutton", name="Exactly").fill("0.7")
    assert tab.click("Observe the number").readings()["Flip: heads"] == "70.0%"
    tab.page.get_by_role("spinbutton", name="From").fill("0.5")
    assert tab.click("Observe the interval").readings()["Flip: heads"] == "75.0%"
    assert "mean 0.750, sd 0.144" in tab.page.text_content("#display")


def test_copies_that_pair_up_are_observed_by_name(explore):
    net = bnet.loads("""
        nodes:
          Coin: {repeat: 3, table: {h: 1/2, t: 1/2}}
          Call: {repeat: 3, parents: [Coin], states: [h, t], table: {h: [.9, .1], t: [.2, .8]}}
    """)
    tab = explore(net).click("Call: h").click("One more t for Call").click("Coin: t")
    assert tab.page.url.endswith("#is.Call_1=h&is.Call_2=t&is.Coin_1=t")
    assert tab.readings()["Coin: h"] == percent((1 / 9 + 1 / 2) / 2)


@both
def test_what_is_impossible_says_why(explore, form):
    tab = explore("asia", form, "#is.smoke=yes&is.lung=yes&is.dysp=no")
    assert tab.button("either: no").get_attribute("aria-description").startswith("impossible")
    assert "impossible" not in tab.button("lung: no").text_content()
    tab.click("either: no")
    assert "It is ruled out by lung = yes." in tab.text("#explanation:not(:empty)")
    assert tab.click("Drop that").pressed() == {"smoke: yes", "dysp: no", "either: no"}

    tab.click("Undo").click("either: yes").click("either: no")
    tab.button("Drop lung = yes").wait_for()
    assert "lung = yes and either = no cannot happen together" in tab.text("#failure")
    assert set(tab.readings().values()) == {"no answer"}
    assert tab.click("Drop lung = yes").readings()["lung: yes"] == "0%"


def test_a_link_with_findings_that_do_not_fit(explore):
    tab = explore(
        "cab", fragment="#is.Culprit=green&is.Driver=x&counts.Witness=red*21&is.Witness_2=blue"
    )
    assert tab.text("#findings").count("is left out") == 3
    assert tab.readings()["Culprit: blue"] == "33.3%"
    assert "cannot change params" in explore("cab", fragment="#set.witnesses=3").text("#failure")


@both
def test_the_details_of_a_node(explore, form):
    net, evidence = bnet.example("asia"), {"xray": "yes", "smoke": "no"}
    said = explore(net, form, "#is.xray=yes&is.smoke=no").click("Details of lung").text("#details")
    without = analysis.impact(net, "lung", evidence, state="yes")["without"]
    bits = analysis.next_test(net, "lung", evidence)
    assert "Has lung cancer" in said
    assert "if smoke yes no yes 10% 90% no 1% 99%" in said
    assert f"xray = yes ▲ raises it from {percent(without['xray'])}" in said
    assert f"smoke = no ▼ lowers it from {percent(without['smoke'])}" in said
    assert " ".join(f"{name} {bits[name]:.3f} bits" for name in bits.index[:3]) in said


@both
def test_a_decision(explore, form):
    tab = explore("dog_bark", form).click("Bark: yes")
    assert "check ✓ best -1.000 sleep -1.611" in tab.text("#decisions")
    assert "Burglary" in tab.click("Details of Response").text("#details .ranking")


@both
def test_pinned_scenarios_give_the_table_of_compare(explore, form):
    tab, table = explore("cab", form), analysis.compare(bnet.example("cab"), "Culprit")
    for name in table:
        tab.click(f"Pin {name}")
    tab.click("Culprit: red").click("Pin what you know").open(tab.page.url)
    table["Culprit = red"] = [1, 0]
    rows = [row.split() for row in tab.page.locator("#compare tbody tr").all_inner_texts()]
    assert rows == [[state, *map(percent, row)] for state, row in table.iterrows()]
    assert tab.text("#compare thead") == " ".join(f"{name} ×" for name in table)


def test_a_long_list_is_counts_and_tells_nothing_of_one_copy(explore):
    data = {"target": "Culprit", "evidence": {"Witness": ["red", "blue"] * 10 + ["red"]}}
    text = bnet.example("cab", {"witnesses": 21}).dumps() + f"  Long: {json.dumps(data)}\n"
    tab = explore(bnet.loads(text)).click("Pin Long")
    assert percent(9 / 11) in tab.text("#compare tbody")
    tab.choose("#compare", "Witness")
    assert tab.settle().text("#compare tbody") == "Witness_21 no answer"


def test_pan_zoom_fit_search_and_list(explore):
    tab = explore(bnlearn("alarm"))
    card, readings = tab.button("Details of SHUNT"), tab.readings()
    start = card.bounding_box()
    card.hover()
    tab.page.mouse.down()
    tab.page.mouse.move(start["x"] + 200, start["y"] + 100, steps=4)
    tab.page.mouse.up()
    assert card.bounding_box()["x"] > start["x"] + 100
    assert tab.pressed() == set()
    assert tab.click("Zoom in").button("Details of SHUNT").bounding_box()["width"] > start["width"]
    assert tab.click("Fit").button("Details of SHUNT").bounding_box() == start

    tab.page.get_by_role("searchbox").fill("shunt")
    tab.page.keyboard.press("Enter")
    assert card.bounding_box()["width"] > 2 * start["width"]
    assert tab.settle().text("#details h2") == "SHUNT"
    assert set(tab.click("List").readings()) == {"SHUNT: NORMAL", "SHUNT: HIGH"}
    tab.page.get_by_role("searchbox").fill("")
    assert tab.settle().readings() == readings


def test_a_network_too_large_to_draw_is_a_list(explore):
    tab = explore(chain(2100), fragment="#is.N2098=a")
    assert "Search to find the other 100" in tab.page.text_content("#display")
    tab.page.get_by_role("searchbox").fill("N2099")
    assert tab.settle().readings() == {"N2099: a": "90.0%", "N2099: b": "10.0%"}


def test_by_keyboard_alone(explore):
    tab = explore("weather")

    def press(*keys):
        for key in keys:
            tab.page.keyboard.press(key)
            tab.settle()
        return tab.page.evaluate(
            "document.activeElement.ariaLabel ?? document.activeElement.textContent"
        )

    tab.button("Help").focus()
    assert press("Tab", "Tab", "ArrowRight", "ArrowDown", "Space") == "Running: yes, 100%"
    assert tab.readings()["Weather: sunny"] == "48.0%"
    assert press("ArrowUp", "Enter") == "Running"
    assert press("Escape").startswith("Details of Running")
    assert press("Control+z", "ArrowDown") == "Running: yes, 40.0%"


def test_on_a_phone_in_the_dark(explore):
    tab = explore("asia", color_scheme="dark", **PHONE)
    tab.button("xray: yes").tap()
    assert tab.settle().readings()["lung: yes"] == "48.9%"
    assert tab.button("lung: yes").bounding_box()["height"] >= 24
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390
    answer = tab.page.locator("#answer").bounding_box()
    assert answer["y"] + answer["height"] < 780 / 2
    assert tab.page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(27, 35, 44)"


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("cab", {"evidence": {"Witness": {"blue": 12, "red": 3}}}),
        (
            "asia",
            {"evidence": {"xray": "yes"}, "do": {"smoke": "no"}, "likelihood": {"tub": [2, 1]}},
        ),
        ("coin", {"evidence": {"Bias": "0.2..0.9", "Flip": {"heads": 4}}}),
    ],
)
def test_the_saved_view_says_what_a_picture_says(explore, tmp_path, name, known):
    net = bnet.example(name)
    net.explore(path=(page := tmp_path / "made.html"), **known)
    tab = explore("beach").open(page.as_uri()).click("Share")
    with tab.page.expect_download() as saved:
        tab.click("Save as SVG")
    root = ElementTree.parse(saved.value.path()).getroot()
    texts = {each.text for each in root.findall(".//{*}text")}
    painted = {text.get_text() for text in net.draw(**known, title="").axes[0].texts}
    assert painted - texts <= {"posterior", "prior", "observed", "soft evidence", "set by do()"}
    assert not root.findall(".//*[@role]")


ODD = {
    "name": "</title></script><script>alert(1)</script>",
    "params": {"p": "30%"},
    "nodes": {
        "</script><img src=x onerror=alert(1)>": {
            "description": "<b>bold</b> $style <!-- \x1b[31m \u202e",
            "table": {'it\'s, "so"': "p", "a=b&c#d": "0.5 - p", "$(x) `y` *2": 0.5},
        },
        "__proto__": {
            "label": "<svg onload=alert(1)>",
            "repeat": 3,
            "states": ["2", "1"],
            "parents": ["</script><img src=x onerror=alert(1)>"],
            "table": {"a=b&c#d": [0.9, 0.1], "else": [0.3, 0.7]},
        },
        "-Größe": {"range": {"edges": [0, 10, 20, 30]}, "table": [0.2, 0.3, 0.5]},
        "constructor": {
            "parents": ["-Größe", "</script><img src=x onerror=alert(1)>"],
            "states": ["null", "no"],
            "table": {"0..10": {"a=b&c#d": [1, 0], "else": [0.5, 0.5]}, "else": [0.2, 0.8]},
        },
    },
    "queries": {"<i>one</i>": {"target": "constructor", "evidence": {"__proto__": ["1"]}}},
}


@both
def test_awkward_text_stays_text_and_survives_being_copied(explore, form, cli, request):
    first = next(iter(ODD["nodes"]))
    tab = explore(net := bnet.from_dict(ODD), form)
    tab.click("<i>one</i>").click("One more 2").click(f"{first}: it's").click("-Größe: 0..10")
    tab.click(f"{first}: a=b", modifiers=["Shift"]).click("-Größe: 10..20", modifiers=["Shift"])
    evidence = {
        "__proto__": ["1", "2"],
        first: net.states(first)[:2],
        "-Größe": ["0..10", "10..20"],
    }
    expected = net.query("constructor", evidence)["null"]
    assert tab.open(tab.page.url).readings()["constructor: null"] == percent(expected)
    assert r"<b>bold</b> $style <!-- \x1b[31m \u202e" in tab.click(f"Details of {first}").text(
        "#details"
    )
    assert tab.page.title() == ODD["name"]
    assert tab.page.locator("img, i, [onload]").count() == 0

    tab.click("Share").choose("dialog", "constructor")
    net.save("model.yaml")
    words = subprocess.run(
        ["sh", "-c", "printf '%s\\n' " + snippet(tab, "Command")], capture_output=True, text=True
    ).stdout.splitlines()
    assert words == shlex.split(snippet(tab, "Command"))
    ran = cli(*words[1:], "--json")
    assert json.loads(ran.out)["constructor"]["null"] == pytest.approx(expected)
    *opening, question = snippet(tab, "Python").splitlines()
    exec("\n".join(opening), names := {"net": net})
    assert eval(question, names)["null"] == pytest.approx(expected)
    saved = bnet.loads(Path("model.yaml").read_text("utf-8") + snippet(tab, "Saved query"))
    assert analysis.compare(saved, "constructor").iloc[0, -1] == pytest.approx(expected)


def test_a_copied_command_has_the_params_and_not_the_folder(explore, tmp_path):
    bnet.example("cab").save(path := tmp_path / "my cab.yaml")
    tab = (
        explore(bnet.load(path, {"witnesses": 30})).click("Witnesses who only guess").click("Share")
    )
    assert snippet(tab, "Command") == (
        "bnet query 'my cab.yaml' Culprit -e Witness=blue:12,red:8 "
        "--set witnesses=30 --set reliability=50%"
    )
    path.write_text(path.read_text().replace("reliability: 50%", "reliability: 150%"))
    described = json.dumps(explore(bnet.load(path)).ask("network", params=[]))
    assert "my cab.yaml" in described
    assert "above 1" in described
    assert tmp_path.name not in described


def test_the_offline_page_asks_nothing_of_the_network_and_runs_no_other_script(explore):
    tab = explore("asia").click("xray: yes").click("Details of lung")
    assert {url.partition(":")[0] for url in tab.requests} <= {"file", "blob"}
    added = """() => {
      const script = document.createElement("script");
      document.body.append(Object.assign(script, { text: "window.ran = 1" }));
      return window.ran;
    }"""
    assert tab.page.evaluate(added) is None
    assert "Content Security Policy" in tab.complaints.pop()


def test_in_a_notebook(explore):
    tab = explore("beach")
    tab.page.goto("about:blank")
    tab.page.set_content(bnet.example("asia").explore({"smoke": "yes"})._repr_html_() * 2)
    first, second = (tab.page.frame_locator("iframe").nth(index) for index in (0, 1))
    first.get_by_role("button", name="xray: yes").click()
    first.get_by_role("button", name="lung: yes, 64.6%").wait_for()
    assert (
        second.get_by_role("button", name="lung: yes").get_attribute("aria-label").endswith("10.0%")
    )
