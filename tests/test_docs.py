"""The examples in the README and docs give the output shown. `make docs` rewrites it."""

import re

import pytest
from refresh import DOCS, PAGES, pictures, refreshed


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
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
