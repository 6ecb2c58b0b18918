"""Cards whose figures are sampled, in a picture and on the served page."""

import threading

import numpy as np
import pandas as pd
import pytest
from browser import Server

import bnet
from bnet.inference.decisions.solver import Solver
from bnet.inference.sampling.particles.posterior import Posterior
from bnet.server.answers import Answers
from bnet.support import progress

LINE = """
method: sampling
nodes:
  Slope: {distribution: "normal(0, 10)"}
  Dose: {repeat: 2, given: true}
  Effect: {repeat: 2, distribution: "normal(Slope * Dose, 1)"}
  Rises: {states: [yes, no], formula: {yes: Slope > 0}}
queries:
  rows: {target: Slope, data: rows.csv}
"""
ROWS = pd.DataFrame({"Dose": np.arange(1.0, 31), "Effect": 2 * np.arange(1.0, 31)})
MEAN = "mean 2.000"  # with an sd of 1 / sqrt(1 + 4 + ... + 900), which is 0.0103


def test_a_picture_takes_one_run_and_shows_sure_digits(monkeypatch):
    sizes, draw = [], Posterior.draw
    monkeypatch.setattr(Posterior, "draw", lambda *given: sizes.append(given[2]) or draw(*given))
    texts = "\n".join(texts_of(bnet.loads(LINE).draw(ROWS)))
    for part in ("By sampling", "observed: 30 numbers", "given: 30 numbers", ">99%", "was 50%"):
        assert part in texts
    assert MEAN in texts or "mean 1.9999" in texts
    assert len(sizes) == len(set(sizes)) > 0


def texts_of(figure):
    return [each.get_text() for each in figure.axes[0].texts]


def test_a_step_that_was_never_drawn_is_not_shown_as_impossible():
    table = {"ok": [1 - 1e-7, 1e-7], "bad": [0, 1]}
    chain = {"states": ["ok", "bad"], "repeat": 3, "previous": ["Part"], "table": table}
    net = bnet.from_dict({"nodes": {"Part": chain | {"first": [1, 0]}}}).with_method("sampling")
    texts = texts_of(net.draw())
    assert [texts.count(each) for each in ("100%", "0%", ">99%", "<1%")] == [1, 1, 2, 2]


def test_a_state_too_rare_to_simulate_does_not_cost_the_picture():
    over = {"states": ["yes", "no"], "formula": {"yes": "Total > 16"}}  # 17 exp(-16), or 2e-6
    nodes = {"Total": {"distribution": "compound(2, gamma(1, 1))"}, "Over": over}
    net = bnet.from_dict({"nodes": nodes}).with_limits(memory="200MB", accuracy=0.01)
    with pytest.raises(bnet.TooLarge):
        net.query("Over")
    assert {"<1%", ">99%"} <= set(texts_of(net.draw()))


def test_a_picture_solves_its_diagram_once(monkeypatch):
    calls, solve = [], Solver.strategy
    monkeypatch.setattr(Solver, "strategy", lambda *given: calls.append(1) or solve(*given))
    bnet.example("oil").draw()
    assert len(calls) == 1


def test_the_served_page_keeps_its_rows_when_the_file_is_saved(chromium, tmp_path):
    (path := tmp_path / "line.yaml").write_text(LINE)
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    with Server(path, "--no-browser", "--data", str(tmp_path / "rows.csv")) as server:
        tab = chromium.open(server.url)
        assert tab.readings() == {"Rises: yes": ">99%", "Rises: no": "<1%"}
        assert "By sampling" in tab.text("#hint")
        assert "Effect: 30 findings" in tab.text("#findings")
        server.save(LINE.replace("Slope > 0", "Slope < 0"))
        tab.button("Rises: yes, <1%").wait_for()
        assert "observed: 30 numbers" in tab.text("#display")
        tab.page.goto("about:blank")


def test_a_scenario_has_its_rows_if_they_fit_the_copies(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    found = []
    for repeat in (30, 31):
        (path := tmp_path / "line.yaml").write_text(LINE.replace("repeat: 2", f"repeat: {repeat}"))
        found += Answers(bnet.load(path).engine).network([])["scenarios"]
    assert len(found[0]["case"]["findings"]) == 60
    assert "another number of rows" in found[1]["refused"]


def test_sampling_stops_when_the_page_hangs_up_and_can_be_asked_again():
    answers = Answers(bnet.example("asia").with_method("sampling").engine)
    case = {"params": [], "findings": [{"name": "xray", "kind": "is", "value": "yes"}]}
    (hung_up := threading.Event()).set()
    token = progress.stop.set(hung_up)
    with pytest.raises(progress.Stopped):
        answers.beliefs(case)
    progress.stop.reset(token)
    assert np.exp(answers.beliefs(case)["log"]) == pytest.approx(0.1103, rel=0.1)


def test_an_offline_page_says_to_serve_what_needs_sampling():
    total = {"Total": {"distribution": "compound(3, lognormal(0, 1))"}}
    for net in (bnet.example("asia").with_method("sampling"), bnet.from_dict({"nodes": total})):
        with pytest.raises(bnet.TooLarge, match=r"cannot sample.*Serve it instead"):
            net.explore()
