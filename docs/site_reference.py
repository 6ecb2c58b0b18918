"""A Sphinx extension that makes the API reference from the docstrings.

Each object in `public_api` gets a page, under the name by which users know it. autodoc is not used
because it would show a class of results under the internal module that defines it.
"""

from __future__ import annotations

import inspect
import textwrap
from typing import TYPE_CHECKING

from numpydoc.docscrape_sphinx import SphinxDocString  # type: ignore[import-untyped]
from public_api import MODULES, Public, everything, exported, result_classes
from site_pages import GENERATED, toctree, write_generated

if TYPE_CHECKING:
    from docutils.nodes import Element, reference  # type: ignore[import-untyped]
    from sphinx.addnodes import pending_xref
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

_KINDS = ["class", "function", "exception"]  # in the order in which a module's page lists them
_RESULTS = "results"  # the page that lists the classes which no module exports


def _docstring(public: Public) -> str:
    return inspect.cleandoc(public.value.__doc__ or "")


def _signature(public: Public) -> str:
    """Return the parameters in brackets. Their types are left to the docstring."""
    if public.kind not in ("function", "method") and not public.is_constructed_by_users:
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(public.value).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def _entry(public: Public, type_links: dict[str, str]) -> str:
    """Return the reStructuredText for an object, with its members inside it."""
    options = {"xref_param_type": True, "xref_aliases": type_links, "xref_ignore": "all"}
    body = [str(SphinxDocString(_docstring(public), config=options))]
    body += [_entry(member, type_links) for member in public.members]
    name = public.name.rpartition(".")[2]
    directive = f".. py:{public.kind}:: {name}{_signature(public)}"
    return f"{directive}\n\n" + textwrap.indent("\n\n".join(body), "   ")


def _object_page(public: Public, type_links: dict[str, str]) -> str:
    module, _, name = public.name.rpartition(".")
    return "\n\n".join(
        [
            f"{name}\n{'=' * len(name)}",
            f".. py:currentmodule:: {module or None}",
            _entry(public, type_links),
        ]
    )


def _list_page(title: str, objects: list[Public]) -> str:
    """Return the Markdown for a table of some objects, each with its summary line."""
    objects = sorted(objects, key=lambda public: _KINDS.index(public.kind))
    lines = [f"# {title}", "", "| Name | Summary |", "|---|---|"]
    for public in objects:
        summary = _docstring(public).partition("\n")[0]
        lines.append(f"| {{py:obj}}`~{public.name}` | {summary} |")
    return "\n".join([*lines, toctree([f"{public.name}.rst" for public in objects])])


def _write_reference(app: Sphinx) -> None:
    type_links = {
        spelling: public.name
        for public in everything()
        if inspect.isclass(public.value)
        for spelling in (public.name, public.value.__name__)
    }
    lists = {module: exported(module) for module in MODULES} | {_RESULTS: result_classes()}
    for name, objects in lists.items():
        title = "Classes of results" if name == _RESULTS else name
        write_generated(f"{name}.md", _list_page(title, objects))
        for public in objects:
            write_generated(f"{public.name}.rst", _object_page(public, type_links))


def _add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """List the generated pages at the end of api.md."""
    if name == "api":
        pages = [f"{GENERATED.name}/{page}.md" for page in (*MODULES, _RESULTS)]
        source[0] += "\n".join(["", "```{toctree}", ":titlesonly:", "", *pages, "```", ""])


def _resolve_short_name(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: Element
) -> reference | None:
    """Link a name such as `Network.query` from any module, as "See Also" sections write them."""
    if node["refdomain"] != "py":
        return None
    node["refspecific"] = True  # match the end of a full name
    return env.get_domain("py").resolve_xref(
        env, node["refdoc"], app.builder, node["reftype"], node["reftarget"], node, text
    )


def setup(app: Sphinx) -> None:
    app.setup_extension("site_pages")  # first, since it empties the folder of generated pages
    app.connect("builder-inited", _write_reference)
    app.connect("source-read", _add_contents)
    app.connect("missing-reference", _resolve_short_name)
