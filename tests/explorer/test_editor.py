"""Building and correcting a model with the mouse and the keyboard."""

import json
import re

import pytest
from browser import Server
from test_served import connect, status

import bnet
from bnet.formats.examples import example_path
from bnet.server import changes, forms

LAWN = """\
# Notes on the lawn.
bnet: 2
params:
  soak: 90%  # measured
nodes:
  Rain: 20%  # from the almanac
  Hose: 10%
  # It dries by noon.
  Grass:
    states: [wet, dry]
    parents: [Rain]
    table:
      yes: {wet: soak}  # nearly always
      no: {wet: 1/10}
"""

PASTE = """(field, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const options = { clipboardData, bubbles: true, cancelable: true };
  field.dispatchEvent(new ClipboardEvent("paste", options));
}"""


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("edited") / "m.yaml", "--edit", "--no-browser") as running:
        yield running


@pytest.fixture
def edit(chromium, editor):
    """Opens the editor on a text."""

    def open_tab(text, fragment=""):
        editor.save(text)
        change(editor, -1, do="add", name="")  # which is refused, once the file has been read
        return chromium.open(editor.url + (fragment or "#none"))

    yield open_tab
    chromium.page.goto("about:blank")
    assert [chromium.complaints.pop() for _ in list(chromium.complaints)] == []


def change(server, version, **asked):
    body = json.dumps({"version": version, "change": asked})
    return json.load(connect(server, "POST", "edit", body).getresponse())


def press(tab, *keys):
    for key in keys:
        tab.page.keyboard.press(key)
        tab.settle()
    return tab


def enter(tab, name, text):
    return press(tab.type(name, text), "Enter")


def add(tab, name):
    tab.button("Add node").click()
    tab.page.keyboard.type(name)
    return press(tab, "Enter")


def drag(tab, parent, child):
    start, end = (tab.button(f"Details of {name}").bounding_box() for name in (parent, child))
    tab.page.mouse.move(start["x"] + 30, start["y"] + 10)
    tab.page.mouse.down()
    tab.page.mouse.move(end["x"] + 30, end["y"] + 10, steps=4)
    tab.page.mouse.up()
    return tab.settle()


def paste(tab, name, text):
    tab.box(name).evaluate(PASTE, text)
    return tab.settle()


def sums(tab):
    return tab.page.locator(".grid td.number").all_inner_texts()


def test_a_model_from_nothing(chromium, tmp_path, cli):
    with Server(path := tmp_path / "new.yaml", "--edit", "--no-browser") as server:
        tab = chromium.open(server.url)
        assert "This model is empty" in tab.text("#stage")
        for name in ("Ill", "Test"):
            add(tab, name)
        enter(enter(tab, "State 1", "pos"), "State 2", "neg")
        drag(tab, "Ill", "Test")
        assert tab.page.locator("#display [data-unfilled]").count() == 2
        assert "2 still to fill in" in tab.text("#answer")
        assert path.read_text().count("placeholder: true") == 2
        checked = cli("check", path)
        assert checked.code == 2
        assert re.findall(r"node '(\w+)': it has not been filled in", checked.err) == [
            "Ill",
            "Test",
        ]

        enter(tab, "P(yes, pos)", "90%")  # which leaves one row unfilled
        assert bnet.load(path).model.placeholders == ["Ill", "Test"]
        assert "still blank" in tab.click("Mark as filled in").text("#saved")
        tab.type("P(no, pos)", "1/20").click("Mark as filled in")
        enter(tab.click("Details of Ill"), "P(yes)", "0,01")
        assert tab.click("Test: pos").readings()["Ill: yes"] == "15.4%"  # 0.009 / 0.0585
        enter(tab, "Name of the scenario", "A positive test")
        assert tab.text("#answer h2") == "A positive test"
        chromium.page.goto("about:blank")
    assert "placeholder" not in path.read_text()
    assert "0.153846" in cli("run", path).out
    assert "ok" in cli("check", path).out


def test_an_edit_keeps_the_text_and_undo_restores_it(edit, editor):
    tab = edit(LAWN, "#is.Grass=wet&select=Grass")
    assert tab.box("P(yes, wet)").input_value() == "soak"
    assert tab.box("P(yes, dry)").get_attribute("placeholder") == "0.1"
    enter(tab, "P(no, wet)", "30%")
    changed = LAWN.replace("1/10", "30%")
    assert editor.path.read_text() == changed
    assert tab.readings()["Rain: yes"] == "42.9%"  # 0.18 / 0.42

    enter(enter(tab, "Name", "Lawn"), "State 1", "damp")
    assert tab.pressed() == {"Lawn: damp"}
    assert editor.path.read_text() == changed.replace("Grass", "Lawn").replace("wet", "damp")
    tab.click("Rain: no").click("Undo").click("Undo").click("Undo")
    assert (editor.path.read_text(), tab.pressed()) == (changed, {"Grass: wet"})
    assert tab.click("Undo").readings()["Rain: yes"] == "69.2%"
    assert editor.path.read_text() == LAWN
    tab.click("Redo")
    assert editor.path.read_text() == changed


def test_copied_rows_stay_marked_until_someone_says_that_they_are_right(edit, editor):
    tab = enter(drag(edit(LAWN, "#select=Grass"), "Hose", "Grass"), "P(no, yes, wet)", "70%")
    assert "not filled in yet" in tab.button("Details of Grass").text_content()
    assert "placeholder" in editor.path.read_text()
    assert "placeholder" not in (tab.click("Mark as filled in") and editor.path.read_text())


@pytest.mark.parametrize("delay", [0, 30])
def test_typing_ahead_of_the_server_reaches_the_right_node(edit, editor, delay):
    tab = edit(LAWN, "#select=Hose").type("P(yes)", "12%").type("Name", "")
    for text in ("Wind now", "Windy", "Blows in", "strong", "", "none", ""):
        tab.page.keyboard.type(text, delay=delay)
        tab.page.keyboard.press("Tab")
    tab.settle()
    wind = {"label": "Windy", "description": "Blows in", "states": ["strong", "none"]}
    nodes = bnet.load(editor.path).to_dict()["nodes"]
    assert list(nodes) == ["Rain", "Wind now", "Grass"]
    assert nodes["Wind now"] == wind | {"table": {"strong": "10%"}}
    assert tab.box("P(strong)").input_value() == "12%"  # which is still to be saved


def test_a_refused_edit_does_not_mislead_the_next(edit, editor):
    tab = edit(LAWN, "#select=Grass")
    with tab.answers_held(newest_first=False):
        tab.type("Name", "Rain").type("Label", "Lawn").page.keyboard.press("Enter")
    assert "Rain" in tab.text("#saved.wrong")
    assert "already" in enter(tab, "State 1", "dry").text("#saved")
    enter(enter(enter(tab, "State 1", "damp"), "New state", "dry"), "New state", "icy")
    net = bnet.load(editor.path)
    assert net.states("Grass") == ["damp", "dry", "icy"]
    assert [node.label for node in net.model.nodes.values()] == ["", "", "Lawn"]
    press(tab.click("Rain: yes"), "Backspace")
    assert "Rain" in bnet.load(editor.path).variables


def test_links_and_deleting(edit, editor):
    tab = drag(edit(LAWN), "Hose", "Rain")
    assert bnet.load(editor.path).model.placeholders == ["Rain"]
    before = editor.path.read_text()
    assert "Hose → Rain → Grass is there already" in drag(tab, "Grass", "Hose").text("#saved")
    assert editor.path.read_text() == before

    tab.page.locator('[data-link="1,0"] polygon').click()
    press(tab, "Delete")
    assert bnet.load(editor.path).parents("Rain") == []
    press(tab.click("Details of Rain"), "Delete")
    net = bnet.load(editor.path)
    assert net.variables == ["Hose", "Grass"]
    assert net.query("Grass")["wet"] == pytest.approx(0.26)
    assert net.model.placeholders == ["Grass"]  # it was averaged by a table that was not confirmed


def test_the_grid_takes_a_paste_and_offers_the_remainder(edit, editor):
    tab = enter(edit(LAWN, "#select=Grass"), "New state", "icy")
    assert "do not fit" in paste(tab, "P(yes, wet)", "Rain\twet\tdry\ticy\n").text(".grid")
    paste(tab, "P(yes, wet)", "70\t20\t10\r\n0,25\t\t\r\n")
    assert sums(tab) == ["100%", "25%+ 0.75"]
    before = editor.path.read_text()
    assert "for no, it does not add up" in tab.click("Save table").text(".grid .objection")
    assert editor.path.read_text() == before
    # What was typed is still there after a look at another node.
    tab.click("Details of Rain").click("Details of Grass").click("Add the remainder")
    net = tab.click("Save table") and bnet.load(editor.path)
    assert net.table("Grass").to_numpy().tolist() == [[0.7, 0.2, 0.1], [0.25, 0, 0.75]]
    assert net.model.placeholders == []


def test_noisy_max_and_typed_definitions(edit, editor):
    tab = drag(edit(LAWN, "#select=Grass"), "Hose", "Grass")
    tab.page.get_by_label("Defined by").select_option("Noisy-MAX: “dry” with no cause")
    enter(tab.click("Switch to noisy-MAX"), "P(Rain, yes, wet)", "80%")
    assert bnet.load(editor.path).model.placeholders == ["Grass"]
    tab.type("P(Hose, yes, wet)", "50%").click("Mark as filled in")
    assert tab.readings()["Grass: wet"] == "20.2%"  # 1 - 0.84 * 0.95

    def define(name, choice, text):
        add(tab, name).page.get_by_label("Defined by").select_option(choice)
        tab.page.locator("#definition textarea").fill(text)
        return press(tab, "Enter")

    define("Water", "A distribution", "normal(if(Rain == 'yes', 10, 0), 1)")
    define("Flood", "States, by a formula", "yes: Water > 10")
    assert tab.readings()["Flood: yes"] == "10.0%"
    assert bnet.load(editor.path).model.placeholders == []
    assert "Watter" in define("Bill", "A value, by a formula", "2 * Watter").text("#saved")


def test_by_keyboard_alone(edit, editor):
    tab = edit(LAWN)

    def tab_to(name):
        label = "document.activeElement.ariaLabel ?? document.activeElement.textContent"
        next(None for _ in range(60) if press(tab, "Tab").page.evaluate(label) == name)

    press(tab, "n").page.keyboard.type("Shoes")
    press(tab, "Enter")
    tab_to("Link from")
    press(tab, "End", "Tab", "Enter")
    tab_to("P(wet, yes)")
    press(tab, "1", "ArrowDown", "0", "Enter")
    assert tab.readings()["Shoes: yes"] == "26.0%"
    tab_to("Delete this node")
    press(tab, "Enter")
    assert editor.path.read_text() == LAWN
    assert press(tab, "Control+z").readings()["Shoes: yes"] == "26.0%"


def test_a_file_that_changed_on_disk_is_not_overwritten(edit, editor):
    tab = enter(edit(LAWN, "#select=Rain"), "P(yes)", "30%")
    theirs = LAWN.replace("Hose: 10%", "Hose: 15%")
    # The page's change is on its way when the file is saved elsewhere.
    with tab.answers_held():
        tab.type("Label", "Showers").page.keyboard.press("Enter")
        editor.save(theirs)
    assert "changed on disk since this page read it" in tab.text("#saved")
    assert tab.click("Undo", force=True).readings()["Hose: yes"] == "15.0%"
    assert editor.path.read_text() == theirs

    editor.save(broken := theirs + "  Typo: [")
    assert "has a mistake" in add(tab, "Dog").text("#saved")
    assert editor.path.read_text() == broken


def test_a_part_in_another_file_is_read_only(edit, editor):
    (part := editor.path.with_name("part.yaml")).write_text(LAWN)
    tab = edit(text := "bnet: 2\nnodes:\n  Dog: 5%\n  Front: {use: part.yaml}\n")
    assert "bnet explore part.yaml --edit" in tab.click("Details of Front.Rain").text("#definition")
    assert "read-only" in drag(tab, "Dog", "Front.Rain").text("#saved")
    assert editor.path.read_text() == text
    drag(tab, "Front.Grass", "Dog")
    assert bnet.load(editor.path).parents("Dog") == ["Front.Grass"]
    assert (part.read_text(), "use: part.yaml" in editor.path.read_text()) == (LAWN, True)


def test_what_may_not_be_written(chromium, server, editor, tmp_path, cli):
    body = json.dumps({"version": 0, "change": {"do": "add", "name": "X"}})
    assert status(server, "POST", "edit", body) == 404
    assert status(editor, "POST", "/edit", body) == 403
    assert status(editor, "POST", "edit", body, Origin="http://example.test") == 403
    assert status(editor, "POST", "edit", **{"Content-Length": 2**20 + 1}) == 413
    assert status(editor, "POST", "edit", "[]") == 400
    assert "leave out" in cli("explore", tmp_path / "a.yaml", "--edit", "--set", "p=1").err
    assert not (tmp_path / "a.yaml").exists()

    bnet.example("asia").save(bif := tmp_path / "asia.bif")
    for name, advice in [(bif, "bnet convert asia.bif -o asia.yaml"), ("asia", "> mine.yaml")]:
        with Server(name, "--edit", "--no-browser") as running:
            assert advice in chromium.open(running.url).text("#saved")
            assert not chromium.button("Add node").count()
            assert status(running, "POST", "edit", body) == 404
            chromium.page.goto("about:blank")


@pytest.mark.parametrize("name", bnet.examples())
def test_saving_each_example_s_forms_unchanged_changes_nothing(name):
    net, text = bnet.example(name), example_path(name).read_text()
    for node in net.model.nodes.keys() - net.model.decisions.keys():
        form = forms.form(net.model, node)
        if form["grids"]:
            saved = changes.fill_in(net, node, [grid["cells"] for grid in form["grids"]], True)
        elif form["text"]:
            saved = changes.define(net, node, form["kind"], form["text"], True)
        else:
            continue
        assert saved.dumps() == text


def test_a_link_from_the_step_before_makes_no_cycle():
    steps = {"repeat": 3, "states": ["x", "y"], "table": "uniform"}
    later = steps | {"previous": ["B", "A"], "first": "uniform"}
    net = bnet.from_dict({"nodes": {"A": steps, "B": later}})
    assert changes.link(net, "A", "B").model.nodes["A"].parents == ("B",)


def test_the_remainder_after_a_zero_is_shown():
    found = forms.sums(bnet.example("cab").model, [["0", ""], ["", ""]])
    assert [each["rest"] for each in found] == ["1", ""]
