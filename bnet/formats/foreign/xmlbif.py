"""XMLBIF 0.3 and 0.2, as Weka, JavaBayes, AIspace, pgmpy and pyAgrum write it."""

from __future__ import annotations

from collections.abc import Iterator

from bnet.errors import mistake
from bnet.formats.foreign.shared import markup
from bnet.formats.foreign.shared.escaping import protect, restore
from bnet.formats.foreign.shared.flat_model import FlatModel, flatten
from bnet.formats.foreign.shared.influence import DecisionDraft, UtilityDraft
from bnet.formats.foreign.shared.markup import Element, escape
from bnet.formats.foreign.shared.naming import TEXT
from bnet.formats.foreign.shared.reading import finish, unsupported
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.model.problems import Problems
from bnet.support.files import joined

_CHANCE = {"", "nature", "chance", "discrete"}
_KINDS = {"decision": DecisionDraft, "utility": UtilityDraft}


def read(source: str) -> Model:
    network = markup.parse(source, "bif").one("network")
    problems, drafts, tables = Problems(), [], []
    for element in network.all("variable"):
        notes = _properties(element)
        name = element.one("name").text
        kinds = {element.attributes.get("type", "").lower(), element.one("type").text.lower()}
        kind = " ".join(sorted(kinds - _CHANCE))
        if kind and kind not in _KINDS:
            raise unsupported(f"a {kind} node", element.line, name)
        states = [state.text for state in element.all("outcome", "value")]
        draft = _KINDS.get(kind, Draft)(name, element.line, states)
        draft.label, draft.description = notes.get("label", ""), notes.get("description", "")
        drafts.append(draft)
    decisions = {draft.name for draft in drafts if isinstance(draft, DecisionDraft)}
    for element in network.all("definition", "probability"):
        parents = [given.text for given in element.all("given")]
        header = Draft(element.one("for").text, parents=parents)
        with problems.catch(element.line, header.name):
            if header.name in decisions:
                tables.append(TableDraft(header, element.line))
                continue
            if element.all("entry", "default"):
                raise mistake("a table in <ENTRY> or <DEFAULT> parts is not read: give it whole")
            table = element.one("table")
            # Version 0.2 has its own element name, and its own order.
            child_slowest = element.tag == "probability"
            tables.append(TableDraft(header, table.line, table.numbers(), child_slowest))
    problems.raise_any()
    notes = _properties(network)
    description = notes.get("description", notes.get("detailed", ""))
    return finish(drafts, tables, network.one("name").text, description)


def _properties(element: Element) -> dict[str, str]:
    pairs = (note.text.partition("=") for note in element.all("property"))
    return {key.strip().lower(): restore(value.strip()) for key, _, value in pairs}


def write(model: Model, rename: bool) -> str:
    return joined(_lines(flatten(model, "XMLBIF", TEXT, TEXT, rename)))


def _lines(flat: FlatModel) -> Iterator[str]:
    def properties(indent: str, **notes: str) -> Iterator[str]:
        for key, text in notes.items():
            if text:
                yield f"{indent}<PROPERTY>{key} = {escape(protect(text, '='))}</PROPERTY>"

    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>'
    yield f"  <NAME>{escape(flat.name or 'unknown')}</NAME>"
    yield from properties("  ", description=flat.description)
    for variable in flat.variables:
        kind = "nature" if variable.role == "chance" else variable.role
        yield f'  <VARIABLE TYPE="{kind}">\n    <NAME>{escape(variable.name)}</NAME>'
        yield from (f"    <OUTCOME>{escape(state)}</OUTCOME>" for state in variable.states)
        yield from properties("    ", description=variable.node.description, label=variable.label)
        yield "  </VARIABLE>"
    for variable in flat.variables:
        yield f"  <DEFINITION>\n    <FOR>{escape(variable.name)}</FOR>"
        for parent in flat.parents(variable):
            yield f"    <GIVEN>{escape(parent.name)}</GIVEN>"
        if variable.role != "decision":
            yield "    <TABLE>"
            yield from (f"      {' '.join(row)}" for _, row in flat.rows(variable))
            yield "    </TABLE>"
        yield "  </DEFINITION>"
    yield "</NETWORK>\n</BIF>"
