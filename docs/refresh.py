"""Run the examples in the README and docs, and write their real output and pictures back.

Each page runs from top to bottom in an empty folder. In it,
- a block whose first line is a comment with a file name, such as `# cab.yaml`, becomes that file;
- a `console` block runs each line that starts with `$`;
- a `pycon` block runs each line that starts with `>>>`.

The tests run the same pages, and fail if any would change.
"""

from __future__ import annotations

import contextlib
import doctest
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# (\S+\.\w+)\n")
_PICTURE = re.compile(r"images/([\w.-]+\.(?:png|svg))")


def refreshed(page: str, folder: Path) -> str:
    """Run a page's examples in a folder, and return the page with the output that they gave."""
    names: dict[str, Any] = {}

    def run(block: re.Match[str]) -> str:
        language, body = block.groups()
        if language == "console":
            body = _shell(body)
        elif language == "pycon":
            body = _python(body, names)
        elif file := _FILE_NAME.match(body):
            Path(file[1]).write_text(body, encoding="utf-8")
        return f"```{language}\n{body}```"

    with contextlib.chdir(folder):
        return _BLOCK.sub(run, page)


def pictures(page: str) -> list[str]:
    """Return the file names of the pictures that a page shows."""
    return _PICTURE.findall(page)


def _shell(body: str) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
    result = ""
    for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", body, re.MULTILINE):
        ran = subprocess.run(
            command,
            shell=True,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        result += f"$ {command}\n{ran.stdout}"
    return result


def _python(body: str, names: dict[str, Any]) -> str:
    result = ""
    for example in doctest.DocTestParser().get_examples(body):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed):
            try:
                exec(compile(example.source, "<docs>", "single"), names)
            except Exception as error:
                if not example.exc_msg:
                    raise
                print(f"Traceback (most recent call last):\n{type(error).__name__}: {error}")
        result += ">>> " + example.source.rstrip("\n").replace("\n", "\n... ") + "\n"
        result += re.sub(r" +$", "", printed.getvalue(), flags=re.MULTILINE)
    return result


_LAWN = """
nodes:
  Rain: 20%
  Sprinkler: 30%
  Grass:
    placeholder: true
    states: [wet, dry]
    parents: [Rain, Sprinkler]
    table: {yes: {yes: {wet: 99%}, no: {wet: 80%}}, no: uniform}
"""


def screenshot(url: str, ready: str, picture: Path) -> None:
    """Save a picture of the explorer's page, once it has an element that says it is `ready`."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = os.environ.get("BNET_CHROMIUM") or shutil.which("chromium")
        tab = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1200, "height": 800}
        )
        tab.goto(url)
        tab.locator(ready).scroll_into_view_if_needed()
        tab.screenshot(path=picture, animations="disabled")


def editor_screenshot(folder: Path) -> None:
    (model := folder / "lawn.yaml").write_text(_LAWN, "utf-8")
    command = [sys.executable, "-m", "bnet", "explore", str(model), "--edit", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            url = f"{server.stdout.readline().strip()}#select=Grass"
            screenshot(url, ".grid:not([aria-busy])", folder / "editor.png")
        finally:
            server.terminate()


def main() -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    for path in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        with tempfile.TemporaryDirectory() as folder:
            page = refreshed(path.read_text(encoding="utf-8"), Path(folder))
            path.write_text(page, encoding="utf-8")
            if path.name == "explorer.md":
                url = f"{Path(folder, 'asia.html').as_uri()}#is.xray=yes&is.smoke=yes&select=lung"
                screenshot(url, ".ranking", Path(folder, "explorer.png"))
            if path.name == "editor.md":
                editor_screenshot(Path(folder))
            for name in pictures(page):
                if Path(folder, name).exists():
                    shutil.copyfile(Path(folder, name), DOCS / "images" / name)


if __name__ == "__main__":
    main()
