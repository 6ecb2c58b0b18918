"""The format's versions, and the migration of a document from format 1 to format 2.

The two have the same keys. Format 2 refuses some things that format 1 was saved with. Those with
one right reading are repaired here. The others are doubts, which the readers note as they meet
them, and a document stays in format 1 until it has none.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from contextlib import suppress

from bnet.errors import BnetWarning, ModelError, Problem, mistake
from bnet.model.assemble import Draft
from bnet.model.diagram import namesakes
from bnet.model.problems import AlreadyReported, Problems
from bnet.spec.document import Map, Text, Value, as_text, text
from bnet.spec.params import Params
from bnet.support.text import fold, quote

VERSION = 2


def version_of(document: Map) -> int:
    """The version that a document states. With none, it is the newest."""
    typed = as_text(document.get(Text("bnet"), text(str(VERSION))), "'bnet', the format version,")
    for version in range(1, VERSION + 1):
        if typed in (f"{version}", f"{version}.0"):
            return version
    raise mistake(
        f"this file is in format {quote(typed)}, and this bnet reads formats 1 to {VERSION}: "
        "upgrade bnet if the file is newer",
        typed.line,
    )


def as_newest(document: Map) -> Map:
    rest = {key: part for key, part in document.items() if key != "bnet"}
    return Map({text("bnet"): text(str(VERSION)), **rest})


def migrate(document: Map) -> tuple[Map, list[Problem]]:
    """A document of format 1 in the shape of format 2, and the repairs that this took.

    A decision that is named like a node had no effect on that node, so it gets a name of its own.
    """
    decisions = _section(document, "decisions")
    taken = namesakes(decisions, _outline(document)) if decisions else {}
    names = {old: text(f"{old} decision", old.line) for old in decisions if old in taken}
    if not names:
        return document, []
    folded = {fold(old): new for old, new in names.items()}

    def following(query: Value) -> Value:
        if isinstance(query, Map) and (new := folded.get(fold(str(query.get(Text("decision")))))):
            return Map({**query, Text("decision"): new})
        return query

    result = Map(document)
    result[Text("decisions")] = Map({names.get(k, k): part for k, part in decisions.items()})
    if queries := _section(document, "queries"):
        result[Text("queries")] = Map({name: following(each) for name, each in queries.items()})
    cause = "the decision {} has no effect on the node of that name, and is now called {}"
    return result, [Problem(cause.format(quote(a), quote(b)), a.line) for a, b in names.items()]


def announce(repairs: Iterable[Problem], doubts: Iterable[Problem]) -> None:
    """Warn of what a file of format 1 needed in order to open."""
    waiting = "Questions that depend on this are refused until it is settled."
    for message in [*map(str, repairs), *(f"{doubt}. {waiting}" for doubt in doubts)]:
        warnings.warn(message, BnetWarning, stacklevel=2)


def _section(document: Map, key: str) -> Map:
    """One that is not a mapping counts as empty here. Building the model reports it."""
    section = document.get(Text(key))
    return section if isinstance(section, Map) else Map()


def _outline(document: Map) -> list[Draft]:
    """Each node with only its name and its repeat, which give the names of its copies."""
    params = Params(_section(document, "params"), Problems(), lenient=True)
    drafts = []
    for name, node in _section(document, "nodes").items():
        drafts.append(Draft(name))
        if isinstance(node, Map) and "repeat" in node:
            with suppress(ModelError, AlreadyReported):
                drafts[-1].repeat = params.count(node[Text("repeat")], "'repeat'")
    return drafts
