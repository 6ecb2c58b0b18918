"""The examples in the README and docs give the output shown. `make docs` rewrites it."""

import re
import sys
from pathlib import Path

import pytest
from refresh import DOCS, PAGES, pictures, refreshed
from site_pages import groups

import bnet


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


# These have examples that sample, cross-validate or draw many pictures.
LONG = {"analysis", "causal", "decisions", "evaluating", "sampling", "time", "tutorial", "wine"}
MARKED = [pytest.param(p, marks=[pytest.mark.slow] if p.stem in LONG else []) for p in PAGES]


@pytest.mark.parametrize("path", MARKED, ids=lambda path: path.name)
def test_page(path, tmp_path):
    page = path.read_text(encoding="utf-8")
    assert refreshed(page, tmp_path) == page
    assert 'File "' not in page, "a command crashed"
    for name in pictures(page):
        assert (DOCS / "images" / name).exists()
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page):
        linked = path.parent / file if file else path
        assert linked.exists()
        assert not anchor or anchor in anchors(linked.read_text(encoding="utf-8"))


def test_the_contents_list_every_page_once():
    listed = [link for links in groups().values() for link in links if not link.startswith("../")]
    assert sorted(["index.md", *listed]) == sorted(path.name for path in DOCS.glob("*.md"))


def test_the_readme_has_the_same_groups_as_the_contents():
    readme = DOCS.parent / "README.md"
    table = readme.read_text(encoding="utf-8").partition("| Group | Pages |\n")[2]
    in_readme = [
        (group, (readme.parent / link).resolve())
        for group, row in re.findall(r"(?m)^\| ([\w ]*\w)(.*)", table)
        for link in re.findall(r"\]\((.*?)\)", row)
    ]
    in_contents = [
        (group, (DOCS / link).resolve()) for group, links in groups().items() for link in links
    ]
    in_contents.remove(("Start here", readme))
    assert in_readme == in_contents


@pytest.mark.parametrize("name", ["architecture", "development", "extending", "query-trace"])
def test_the_paths_that_a_page_on_the_code_cites_exist(name):
    root = DOCS.parent
    bases = (root, root / "bnet", root / "bnet" / "inference" / "cells")
    files = {path.name for path in (root / "bnet").rglob("*.*")}
    cited = re.findall(
        r"`([\w./]+(?:/|\.(?:py|h|cpp|js|ts)))`", (DOCS / f"{name}.md").read_text("utf-8")
    )
    assert cited
    missing = [path for path in cited if not any((base / path).exists() for base in bases)]
    assert set(missing) <= files, "only a bare file name may stand for a file in any folder"


def test_the_traced_query_calls_the_functions_listed_in_that_order(tmp_path):
    page = (DOCS / "query-trace.md").read_text("utf-8")
    listed = re.findall(r"(?m)^\| `([\w.]+)` \| `([\w./]+)` \|", page)
    (tmp_path / "rain.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    try:
        bnet.load(tmp_path / "rain.yaml").query("Rain", {"Wet": "yes"})
    finally:
        sys.setprofile(None)
    remaining = iter(calls)
    assert len(listed) > 15
    for function, file in listed:
        assert any(
            code.co_qualname == function and Path(code.co_filename).match(f"bnet/{file}")
            for code in remaining
        ), function
