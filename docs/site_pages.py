"""A Sphinx extension that makes a site of pages written as plain Markdown.

The pages hold no markup of Sphinx's own, so that they read well in a repository browser. This adds
what a site needs: a sidebar, a page for each thing outside docs/ that is linked to, and links that
lead to those pages.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
GENERATED = DOCS / "generated"  # written by each build, and ignored by git

# Sphinx reads only what is inside docs/, so each of these gets a page there.
_OUTSIDE_PAGES = {
    ROOT / "README.md": GENERATED / "readme.md",
    ROOT / "CHANGELOG.md": GENERATED / "changelog.md",
    ROOT / "networks": GENERATED / "networks.md",
}

# The path in a Markdown link or an `<img>` tag. It matches no URL, since a URL has a colon.
_LINKED_PATH = re.compile(r'(?:(?<=\]\()|(?<=<img src="))[\w./-]+(?=[#)"])')
_LINKED_IMAGE = re.compile(r"<a [^>]*>(<img [^>]*>)</a>")


def groups() -> dict[str, list[str]]:
    """Return the groups of pages in index.md: each heading, with the links that begin its items."""
    sections = (DOCS / "index.md").read_text(encoding="utf-8").split("\n## ")[1:]
    return {
        section.partition("\n")[0]: re.findall(r"(?m)^- \[.*?\]\((.*?)\)", section)
        for section in sections
    }


def write_generated(name: str, text: str) -> None:
    """Write a page that exists only in the site."""
    GENERATED.mkdir(exist_ok=True)
    (GENERATED / name).write_text(text, encoding="utf-8")


def toctree(entries: list[str], caption: str = "") -> str:
    """Return the Markdown that puts these pages in the sidebar, and shows nothing in the page."""
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *entries, "```", ""])


def _site_path(link: str, written_in: Path, shown_in: Path) -> str:
    """Return the path, from the folder of the site's page, of what a link points to."""
    target = (written_in / link).resolve()
    return Path(os.path.relpath(_OUTSIDE_PAGES.get(target, target), shown_in)).as_posix()


def _relinked(text: str, written_in: Path, shown_in: Path) -> str:
    # Sphinx copies a picture into the site only if its tag stands alone.
    text = _LINKED_IMAGE.sub(r"\1", text)
    return _LINKED_PATH.sub(lambda link: _site_path(link[0], written_in, shown_in), text)


def _example_networks(folder: Path) -> str:
    parts = ["# Example networks", "`bnet examples NAME` prints any of these files."]
    for file in sorted(folder.glob("*.yaml")):
        parts += [f"## {file.stem}", f"```yaml\n{file.read_text(encoding='utf-8')}```"]
    return "\n\n".join(parts)


def _write_outside_pages(app: Sphinx) -> None:
    for stale in GENERATED.glob("*"):
        stale.unlink()
    for source, page in _OUTSIDE_PAGES.items():
        if source.is_dir():
            text = _example_networks(source)
        else:
            text = _relinked(source.read_text(encoding="utf-8"), ROOT, GENERATED)
        write_generated(page.name, text)


def _adapt_page(app: Sphinx, name: str, source: list[str]) -> None:
    """Edit a page as Sphinx reads it. Sphinx passes the text as the one item of a list."""
    if name.startswith(f"{GENERATED.name}/"):
        return
    source[0] = _relinked(source[0], DOCS, DOCS)
    if name == "index":
        sidebar = [
            toctree([_sidebar_entry(link) for link in links], caption)
            for caption, links in groups().items()
        ]
        # Under the title, and not at the end, where they would belong to the last section.
        source[0] = source[0].replace("\n## ", "".join(sidebar) + "\n## ", 1)


def _sidebar_entry(link: str) -> str:
    path = _site_path(link, DOCS, DOCS)
    # The README's own title is only the project's name.
    return f"Overview <{path}>" if link.endswith("README.md") else path


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _write_outside_pages)
    app.connect("source-read", _adapt_page)
