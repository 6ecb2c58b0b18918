"""The explorer in Chromium: the time that a click or an edit takes, and the size of a page."""

from __future__ import annotations

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peers import bnlearn_path
from playwright.sync_api import Page, sync_playwright
from scale import Rows, duration

import bnet

_ROUNDS, _FINDINGS = 4, 5

# Until the frame after every card has its answer. A long task would be a frozen page.
_CLICK = """async (button) => {
  const display = document.getElementById("display");
  let longest = 0;
  const tasks = new PerformanceObserver((found) => {
    longest = Math.max(longest, ...found.getEntries().map((task) => task.duration));
  });
  tasks.observe({ type: "longtask" });
  const start = performance.now();
  await new Promise((done) => {
    const answered = () => display.ariaBusy === "false" && done();
    new MutationObserver(answered).observe(display, { attributeFilter: ["aria-busy"] });
    button.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  });
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const took = performance.now() - start;
  await new Promise((done) => setTimeout(done, 300));
  tasks.disconnect();
  return [took / 1000, longest / 1000];
}"""


@contextmanager
def _served(path: Path, *options: str) -> Iterator[str]:
    command = [sys.executable, "-m", "bnet", "explore", str(path), "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def _opened(name: str, served: bool) -> Iterator[str]:
    if served:
        with _served(bnlearn_path(name)) as url:
            yield url
    else:
        with tempfile.TemporaryDirectory() as folder:
            bnet.load(bnlearn_path(name)).explore(path=(path := Path(folder, "page.html")))
            yield path.as_uri()


def _clicks(page: Page, net: bnet.Network) -> Iterator[tuple[float, float]]:
    """A few findings at a time, in the states of a sample. Each answer is checked."""
    rng = random.Random(0)
    for row in net.sample(_ROUNDS, seed=0, bins=True).to_dict("records"):
        target, *names = rng.sample(net.variables, _FINDINGS + 1)
        for name in names:
            button = page.locator(f'[aria-label^="{name}: {row[name]}, "]')
            if button.count():  # a card has no row of its own for a rare one of many states
                yield tuple(button.evaluate(_CLICK))
        seen = {n: row[n] for n in names if page.locator(f'[aria-label^="Remove {n} "]').count()}
        posterior = net.query(target, seen)
        state = page.locator(f'[aria-label^="{target}: {posterior.idxmax()}, "]')
        shown = str(state.get_attribute("aria-label")).rpartition(", ")[2].strip(">%")
        assert abs(float(shown) - 100 * posterior.max()) < 0.051
        page.locator("#reset").evaluate(_CLICK)


def clicks() -> Rows:
    chromium = os.environ.get("BNET_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name in ("alarm", "hepar2", "munin2"):
            for served in (False, True):
                with _opened(name, served) as url:
                    page = browser.new_page(viewport={"width": 1360, "height": 800})
                    page.goto(url)
                    found = {}
                    for _ in range(2):
                        page.wait_for_selector("#display[aria-busy=false]")
                        view = "list" if page.inner_text("#mode") == "Graph" else "graph"
                        found[view] = list(_clicks(page, bnet.load(bnlearn_path(name))))
                        page.locator("#mode").click()
                        page.wait_for_timeout(2000)
                    page.close()
                for view, times in found.items():
                    took, longest = [t for t, _ in times], max(task for _, task in times)
                    yield (
                        f"{name}, {'served' if served else 'offline'}, as a {view}",
                        f"{duration(statistics.median(took))}, and {duration(max(took))} at worst"
                        + f"; the longest task took {duration(longest)}" * bool(longest),
                    )


def _edits(page: Page, net: bnet.Network) -> Iterator[float]:
    """Add a node, link it to another, fill its table in, and undo all three. Each is checked."""
    for parent in random.Random(0).sample(net.variables, _ROUNDS):
        page.locator("#add").click()
        page.keyboard.type("Node1")
        yield page.get_by_role("button", name="Add it").evaluate(_CLICK)[0]
        page.get_by_label("Link from").select_option(parent)
        yield page.get_by_role("button", name="Add link").evaluate(_CLICK)[0]
        for state in net.states(parent):
            page.get_by_label(f"P({state}, yes)", exact=True).fill("30%")
        yield page.get_by_role("button", name="Save table").evaluate(_CLICK)[0]
        assert page.locator('[aria-label="Node1: yes, 30.0%"]').count()
        for _ in range(3):
            yield page.locator("#undo").evaluate(_CLICK)[0]
        assert not page.locator('[aria-label^="Node1"]').count()


def edits() -> Rows:
    chromium = os.environ.get("BNET_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name in ("asia", "alarm", "hepar2"):
            (net := bnet.load(bnlearn_path(name))).save(path := Path(folder, f"{name}.yaml"))
            with _served(path, "--edit") as url:
                page = browser.new_page(viewport={"width": 1360, "height": 800})
                page.goto(url)
                page.wait_for_selector("#display[aria-busy=false]")
                took = list(_edits(page, net))
                page.close()
            median, worst = duration(statistics.median(took)), duration(max(took))
            yield f"{name}, an edit", f"{median}, and {worst} at worst"


def sizes() -> Rows:
    for name in ("alarm", "hepar2", "munin2"):
        page = bnet.load(bnlearn_path(name)).explore()
        yield f"The offline page of {name}", f"{len(page.html.encode()) / 1000:,.0f} kB"


JOBS = [clicks, edits, sizes]
