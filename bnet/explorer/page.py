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
_SHEETS = ("colours", "frame", "controls", "panels", "cards", "phone")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_TYPES = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)  # a fifth of the size
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    """`html` is the whole document."""

    html: str = field(repr=False)
    title: str

    def _repr_html_(self) -> str:
        """In a frame of its own, which cannot reach the notebook."""
        return (
            f'<iframe title="{html.escape(self.title)}" allow="clipboard-write" '
            'sandbox="allow-scripts allow-forms allow-downloads" '
            'style="width: 100%; height: 680px; border: 1px solid #8494a5; border-radius: 6px" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def make_page(name: str, data: dict[str, Any], served: bool) -> Page:
    title = printable(name)
    script = linked("main.js")
    style = "".join((_SOURCE / f"styles/{sheet}.css").read_text("utf-8") for sheet in _SHEETS)
    reach = "connect-src 'self'" if served else "worker-src blob:"
    document = Template((_SOURCE / "page.html").read_text("utf-8")).substitute(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        f"img-src data:; {reach}; base-uri 'none'; form-action 'none'",
        title=html.escape(title),
        style=f"<style>{style}</style>",
        # With no "<" in it, no text can end the element.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
        script=f'<script type="module">{script}</script>',
    )
    return Page(document, title)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def linked(entry: str) -> str:
    """A module and all that it imports as one script, each in a function of its own.

    It knows named imports and exported declarations, which are all that the linter allows.
    """
    modules: dict[Path, str] = {}

    def name_of(path: Path) -> str:
        name = "$" + re.sub(r"\W", "_", path.relative_to(_SOURCE.resolve()).as_posix())
        if path not in modules:
            source = _IMPORT.sub(
                lambda found: f"const {found[1]} = {name_of((path.parent / found[2]).resolve())};",
                _TYPES.sub("", path.read_text("utf-8")),
            )
            body, exports = _EXPORT.sub("", source), ", ".join(_EXPORT.findall(source))
            modules[path] = f"const {name} = (() => {{\n{body}return {{ {exports} }};\n}})();\n"
        return name

    name_of((_SOURCE / entry).resolve())
    return '"use strict";\n' + "".join(modules.values())
