"""Reading a model's text, so that a file which bnet itself saved opens under stricter rules.

Format 1 has been saved with things that are refused in a typed file. A row that leaves out several
states and falls short of 1 gets its zeros, a decision named like a node gets another name, and an
ambiguous expression keeps the meaning that it had.
"""

from __future__ import annotations

import json
import warnings

from bnet.errors import BnetWarning, ModelError
from bnet.formats.native.build import Overrides, build
from bnet.formats.native.document import Map, Text, text, to_python
from bnet.formats.native.parse import parse
from bnet.model.nodes import Model
from bnet.model.problems import Problems
from bnet.support.text import fold, quote


def read(source: str, params: Overrides = None) -> Model:
    problems = Problems()
    document = parse(source, problems)
    try:
        return build(document, params, problems)
    except ModelError:
        if not (isinstance(document, Map) and _as_saved(document, source)):
            raise
        if params is not None and _is_sound(document):  # the fault is in the new values
            raise
    _rename_decisions(document, params)
    return build(document, params, stored=True)


def _as_saved(document: Map, source: str) -> bool:
    """Whether saving the document would give these very lines."""
    from bnet.formats.native.emit import lines  # a sound file loads without the writer

    data = to_python(document)
    try:
        saved = json.dumps(data, indent=2) if source[:1] == "{" else "\n".join(lines(data))
    except (AttributeError, TypeError, ModelError):  # it has not the shape of a model
        return False
    return "bnet" in data and saved.splitlines() == source.splitlines()


def _is_sound(document: Map) -> bool:
    try:
        build(document)
    except ModelError:
        return False
    return True


def _rename_decisions(document: Map, params: Overrides) -> None:
    decisions, queries = document.get(Text("decisions")), document.get(Text("queries"))
    if not isinstance(decisions, Map):
        return
    network = Map({k: part for k, part in document.items() if k not in ("decisions", "queries")})
    taken = build(network, params, stored=True).names.candidates
    names = {old: text(f"{old} decision", old.line) for old in decisions if taken(old)}
    document[Text("decisions")] = Map({names.get(k, k): part for k, part in decisions.items()})
    for old, new in names.items():
        for query in queries.values() if isinstance(queries, Map) else ():
            if isinstance(query, Map) and fold(str(query.get(Text("decision")))) == fold(old):
                query[Text("decision")] = new
        message = f"the decision {quote(old)} has no effect on the node of that name"
        warnings.warn(f"{message}, and is now called {quote(new)}", BnetWarning, stacklevel=5)
