"""What the readers of other tools' files share, between their syntax and the model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from bnet.errors import ModelError, mistake
from bnet.formats.foreign.shared.influence import assemble_diagram
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.model.assemble import Draft
from bnet.model.domains.bins import Edge
from bnet.model.domains.levels import Levels, levels_fault
from bnet.model.model import Model
from bnet.model.problems import Problems
from bnet.support import limits, numerals
from bnet.support.text import unknown

_UNNAMED = ("unknown", "untitled", "unnamedbn")  # what tools write for a network with no name


def unsupported(kind: str, line: int | None, node: str | None) -> ModelError:
    """A node is never dropped, so one that cannot be represented stops the file."""
    return mistake(f"this is {kind}, which bnet cannot represent", line, node)


def state_names(given: Sequence[str], *spares: Sequence[str]) -> list[str]:
    """A state that is `given` no name takes the first of its `spares`, or else its index."""
    if given and all(map(str.strip, given)):
        return [state.strip() for state in given]
    names: dict[str, None] = {}
    for index, choices in enumerate(zip_longest(given, *spares, fillvalue="")):
        name = next(filter(None, map(str.strip, choices)), str(index))
        names[f"{name} #{index}" if name in names else name] = None
    return list(names)


def with_edges(draft: Draft, words: Sequence[str]) -> None:
    """Make the node numeric, if these can be the edges of its states' bins."""
    edges: list[Edge] = []
    for word in words:
        found = [number for number in numerals.readings(word) if abs(number) <= 1e150]
        edges += [endless] if (endless := numerals.infinity(word)) else found[:1]
    usable = len(edges) == len(words)
    if usable and len(words) <= limits.BINS and not levels_fault(edges, draft.states):
        draft.bins = Levels(edges, listed=True, labels=draft.state_labels, states=draft.states)


def finish(
    drafts: Sequence[Draft],
    tables: Iterable[TableDraft] = (),
    name: str = "",
    description: str = "",
    problems: Problems | None = None,
) -> Model:
    """The model. A table that stood apart from its node has a draft with its name and parents."""
    problems = problems or Problems()
    by_name = {draft.name: draft for draft in drafts}
    for rows in tables:
        header = rows.node
        draft = by_name.get(header.name)
        if draft is None:
            problems.add(f"a table for an {unknown('variable', header.name, by_name)}", rows.line)
        elif draft.table is not None:
            problems.add("the node has two tables", rows.line, draft.name)
        else:
            draft.parents, draft.parents_line, draft.table = header.parents, rows.line, rows
            rows.node = draft
    name = "" if name.lower() in _UNNAMED else name.strip()
    return replace(assemble_diagram(drafts, problems), name=name, description=description.strip())
