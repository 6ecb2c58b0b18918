"""The migration of a spec from format 1 to format 2.

The two have the same keys. Format 2 refuses some things that format 1 was saved with. Those with
one right reading are repaired here. The others are doubts, which the readers note as they meet
them, and a spec stays in format 1 until it has none.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from contextlib import suppress

from bnet.errors import BnetWarning, ModelError, Problem
from bnet.model.assemble import Draft
from bnet.model.diagram import namesakes
from bnet.model.problems import AlreadyReported, Problems
from bnet.spec.document import Map, from_python, lookup, text, to_python
from bnet.spec.patches import Patch
from bnet.spec.reading.params import Params
from bnet.spec.spec import VERSION, Spec
from bnet.support.text import fold, quote


def as_newest(spec: Spec) -> Spec:
    """Return the spec with the newest version stated at its top."""
    stated = lookup(spec.document).get("bnet") if spec.version == VERSION else None
    return spec.patch(Patch(("bnet",), stated or text(str(VERSION)), first=True))


def migrate(spec: Spec) -> tuple[Spec, list[Problem]]:
    """Return a spec of format 1 in the shape of format 2, and the repairs that this took.

    A decision that is named like a node had no effect on that node, so it gets a name of its own.
    """
    spec = _with_bins_cut(spec)
    taken = namesakes(spec.decisions, _outline(spec)) if spec.decisions else {}
    names = {old: text(f"{old} decision", old.line) for old in spec.decisions if old in taken}
    if not names:
        return spec, []
    decisions = Map({names.get(name, name): each for name, each in spec.decisions.items()})
    patches = [Patch(("decisions",), decisions)]
    folded = {fold(old): new for old, new in names.items()}
    for name, query in spec.queries.items():
        if isinstance(query, Map) and (new := folded.get(fold(str(lookup(query).get("decision"))))):
            patches.append(Patch(("queries", name, "decision"), new))
    repairs = []
    for old, new in names.items():
        cause = f"the decision {quote(old)} has no effect on the node of that name"
        repairs.append(Problem(f"{cause}, and is now called {quote(new)}", old.line))
    return spec.patch(*patches), repairs


def _with_bins_cut(spec: Spec) -> Spec:
    """Return the spec with "cut" in its recipe's bins for "auto", which meant that in format 1."""
    if not spec.learned:
        return spec
    bins = to_python(spec.learned).get("bins", "auto")
    if isinstance(bins, dict):
        bins.setdefault("else", "auto")
        bins = {name: "cut" if how == "auto" else how for name, how in bins.items()}
    return spec.patch(Patch(("learned", "bins"), from_python("cut" if bins == "auto" else bins)))


def announce(repairs: Iterable[Problem], doubts: Iterable[Problem]) -> None:
    """Warn of what a file of format 1 needed in order to open."""
    waiting = "Questions that depend on this are refused until it is settled."
    for message in [*map(str, repairs), *(f"{doubt}. {waiting}" for doubt in doubts)]:
        warnings.warn(message, BnetWarning, stacklevel=2)


def _outline(spec: Spec) -> list[Draft]:
    """Return each node with only its name and its repeat, which give the names of its copies."""
    params = Params(spec.params, Problems(), lenient=True)
    drafts = []
    for node in spec.nodes.values():
        drafts.append(Draft(node.name))
        if node.repeat is not None:
            with suppress(ModelError, AlreadyReported):  # building the model reports it
                drafts[-1].repeat = params.count(node.repeat, "'repeat'")
    return drafts
