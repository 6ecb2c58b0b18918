"""The explorer's HTML: its source files and some data, as one document that loads nothing."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from bnet.support.text import printable

_SOURCE = Path(__file__).with_name("web")
_SHEETS = ("colours", "frame", "controls", "panels", "cards", "editor", "phone")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
# Comments and indentation are left out of the page, since they are about a third of the source.
_SPARE = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n|^ *//[^\n]*\n|^ +", re.MULTILINE | re.DOTALL)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    """An explorer page that works offline, as `Network.explore` returns it.

    The page is one HTML document that loads nothing and needs no server. As the last value in a
    notebook's cell, it shows itself. To save it, give `Network.explore` a `path`, or write `html`
    to a file in UTF-8.

    Attributes
    ----------
    html : str
        The whole document, including the network, the styles and the scripts.
    title : str
        The page's title: the network's name or, if it has none, the name of its file.

    Examples
    --------
    >>> import bnet
    >>> page = bnet.example("cab").explore({"Witness_1": "blue"})
    >>> page.title
    'Hit and run'
    >>> page.html.splitlines()[0]
    '<!doctype html>'
    """

    html: str = field(repr=False)
    title: str

    def _repr_html_(self) -> str:
        """Return the page for a notebook, in a sandboxed frame that cannot reach the notebook."""
        return (
            f'<iframe title="{html.escape(self.title)}" allow="clipboard-write" '
            'sandbox="allow-scripts allow-forms allow-downloads" '
            'style="width: 100%; height: 680px; border: 1px solid #8494a5; border-radius: 6px" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def make_page(name: str, data: dict[str, Any], is_edited: bool = False) -> Page:
    """Return the explorer's page, with `data` as the `PageData` of `web/types.d.ts`."""
    title = printable(name)
    script = bundle("editor/main.js" if is_edited else "main.js")
    style = "".join(_read(_SOURCE / f"styles/{sheet}.css") for sheet in _SHEETS)
    connections = "connect-src 'self'" if "served" in data else "worker-src blob:"
    document = Template((_SOURCE / "page.html").read_text("utf-8")).substitute(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        f"img-src data:; {connections}; base-uri 'none'; form-action 'none'",
        title=html.escape(title),
        style=f"<style>{style}</style>",
        # With no "<" in it, no text can end the element.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
        script=f'<script type="module">{script}</script>',
    )
    return Page(document, title)


def _read(path: Path) -> str:
    return _SPARE.sub("", path.read_text("utf-8"))


def _digest(text: str) -> str:
    """Return the hash by which a Content Security Policy allows one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def bundle(entry: str) -> str:
    """Return a JavaScript module and all that it imports, as one script.

    Each module runs in a function of its own, and a constant such as `$views_card_js` holds its
    exports. Only named imports and exported declarations are understood, and the linter allows no
    other forms.
    """
    modules: dict[Path, str] = {}

    def name_of(path: Path) -> str:
        """Return the name of a module's constant, adding the module after its imports if new."""
        name = "$" + re.sub(r"\W", "_", path.relative_to(_SOURCE.resolve()).as_posix())
        if path not in modules:
            source = _IMPORT.sub(
                lambda found: f"const {found[1]} = {name_of((path.parent / found[2]).resolve())};",
                _read(path),
            )
            body, exports = _EXPORT.sub("", source), ", ".join(_EXPORT.findall(source))
            modules[path] = f"const {name} = (() => {{\n{body}return {{ {exports} }};\n}})();\n"
        return name

    name_of((_SOURCE / entry).resolve())
    return '"use strict";\n' + "".join(modules.values())
