"""The examples in the README and docs give the output shown. `make docs` rewrites it."""

import re

import pytest
from refresh import DOCS, PAGES, pictures, refreshed


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_page(path, tmp_path):
    page = path.read_text(encoding="utf-8")
    assert refreshed(page, tmp_path) == page
    assert 'File "' not in page, "a command crashed"
    for name in pictures(page):
        assert (DOCS / "images" / name).exists()
    for link in re.findall(r"\]\(([\w./-]+)[#)]", page):
        assert (path.parent / link).exists()
