"""The explorer in a real Chromium, offline and served, used as a person would use it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import pytest

import bnet

CHROMIUM = os.environ.get("BNET_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
NO_CHROMIUM = (
    "The explorer's browser tests were skipped: put chromium on the PATH, or set BNET_CHROMIUM."
)
FORMS = ["offline", "served"]
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
TRIVIAL = "nodes: {Nothing: {table: {yet: 1}}}"

SETTLE = """async () => {
  for (const end = Date.now() + 60_000; document.querySelector("[aria-busy=true]"); ) {
    if (Date.now() > end) throw new Error("the page is still busy");
    await new Promise((resume) => setTimeout(resume, 5));
  }
}"""

# A question put straight to what answers the page, for more digits than the page shows.
ASK = """async ([name, question]) => {
  const { offline } = JSON.parse(document.getElementById("data").textContent);
  if (!offline) {
    const response = await fetch(name, { method: "POST", body: JSON.stringify(question) });
    return (await response.json()).answer;
  }
  if (!window.asked) {
    window.asked = new Worker(URL.createObjectURL(new Blob([offline.worker])));
    asked.postMessage({ archive: offline.archive });
  }
  asked.postMessage({ id: 0, name, question });
  const { data } = await new Promise((resolve) => (asked.onmessage = resolve));
  if (data.error) throw new Error(data.error);
  return data.answer;
}"""

# From now on each question waits, and is then answered whether or not the page has dropped it.
HOLD = """() => {
  const [realFetch, realPost] = [fetch, Worker.prototype.postMessage];
  const waiting = [];
  window.fetch = (url, { signal, ...rest }) =>
    new Promise((resolve) => waiting.push(() => realFetch(url, rest).then(resolve)));
  Worker.prototype.postMessage = function (message) {
    const send = (done) => {
      this.addEventListener("message", ({ data }) => data.id === message.id && done());
      realPost.call(this, message);
    };
    if (message.name) waiting.push(() => new Promise(send));
  };
  window.release = async (newestFirst) => {
    [window.fetch, Worker.prototype.postMessage] = [realFetch, realPost];
    for (const answer of newestFirst ? waiting.toReversed() : waiting) {
      await answer();
      await new Promise((resume) => setTimeout(resume, 50));
    }
    return waiting.length;
  };
}"""


class Server:
    """`bnet explore`, in a process of its own."""

    def __init__(self, path, *options, env=None):
        command = [sys.executable, "-m", "bnet", "explore", str(path), *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.path, self.process = path, subprocess.Popen(command, text=True, env=env, **pipes)
        self.url = self.process.stdout.readline().strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def interrupt(self):
        """Ctrl-C. Gives the exit status, and what went to stderr."""
        self.process.send_signal(signal.SIGINT)
        _, errors = self.process.communicate(timeout=30)
        return self.process.returncode, errors

    def save(self, text):
        """As most editors do, by replacing the file."""
        (draft := self.path.with_suffix(".new")).write_text(text, "utf-8")
        draft.replace(self.path)

    def serve(self, net):
        """Save a network, and wait until it is the one served."""
        mark = f"m{os.urandom(6).hex()}"
        self.save(bnet.from_dict(net.to_dict() | {"description": mark}).dumps())
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(1000):
            with opener.open(f"{self.url}network", b'{"params": []}') as response:
                if json.load(response)["answer"]["description"] == mark:
                    return
            time.sleep(0.02)
        raise TimeoutError("the server did not follow its file")


class Tab:
    def __init__(self, page):
        self.page, self.complaints, self.requests = page, [], []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, url):
        """Afresh, even if only its fragment differs from the last."""
        address, mark, fragment = url.partition("#")
        self.page.goto(f"{address.partition('?')[0]}?{os.urandom(4).hex()}{mark}{fragment}")
        return self.settle()

    def settle(self):
        self.page.evaluate(SETTLE)
        return self

    def button(self, name):
        return self.page.get_by_role(
            "button", name=re.compile(f"^{re.escape(name)}".replace("/", r"\/"))
        )

    def click(self, name, **options):
        self.button(name).click(**options)
        return self.settle()

    def box(self, name):
        """The one that is typed in."""
        return self.page.get_by_label(name).and_(self.page.locator("input:not([type=range])")).first

    def choose(self, panel, node, step=None):
        """Pick the node, and perhaps its step, in one of the panels. It does not wait."""
        picker = self.page.locator(f"{panel} .picker")
        picker.get_by_label("Ask about").select_option(node)
        if step:
            picker.locator("input").fill(str(step))
        return self

    def type(self, name, text):
        """Key by key, over what the box holds. It does not wait for the answer."""
        self.box(name).click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.press("Backspace")
        self.page.keyboard.type(text)
        return self

    @contextmanager
    def answers_held(self, newest_first=True):
        """The answers to what is done within come only at its end."""
        self.page.evaluate(HOLD)
        yield
        assert self.page.evaluate("(order) => release(order)", newest_first) > 0
        self.settle()

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    def readings(self):
        """What each state's button says, by `node: state`."""
        labels = self.page.eval_on_selector_all(
            "#display [aria-pressed]", "all => all.map(each => each.ariaLabel)"
        )
        return dict(label.rsplit(", ", 1) for label in labels)

    def pressed(self):
        found = self.page.locator("#display").get_by_role("button", pressed=True).all()
        return {each.get_attribute("aria-label").rsplit(", ", 1)[0] for each in found}

    def ask(self, name, **question):
        return self.page.evaluate(ASK, [name, question])


@pytest.fixture(scope="module")
def chromium():
    """One tab. Playwright holds the thread's event loop, so it is let go after each module."""
    if not CHROMIUM:
        pytest.skip(NO_CHROMIUM)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield Tab(browser.new_page(viewport={"width": 1360, "height": 800}))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    (path := tmp_path_factory.mktemp("served") / "model.yaml").write_text(TRIVIAL)
    with Server(path, "--no-browser") as running:
        yield running


@pytest.fixture
def explore(chromium, request, tmp_path):
    """Opens a network in one form or the other. The test fails if the page logs any error."""
    tabs = [chromium]

    def open_tab(net, form="offline", fragment="", **options):
        if options:
            tabs.append(Tab(chromium.page.context.browser.new_page(**options)))
        tab, net = tabs[-1], bnet.example(net) if isinstance(net, str) else net
        if form == "offline":
            net.explore(path=(path := tmp_path / "page.html"))
            return tab.open(path.as_uri() + fragment)
        (served := request.getfixturevalue("server")).serve(net)
        return tab.open(served.url + fragment)

    chromium.requests.clear()
    yield open_tab
    if chromium.page.url.startswith("http"):  # or it would go on following the file
        chromium.page.goto("about:blank")
    complaints = [tab.complaints.pop() for tab in tabs for _ in list(tab.complaints)]
    for tab in tabs[1:]:
        tab.page.close()
    assert complaints == []
