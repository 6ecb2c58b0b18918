"""Comparing two whole models: their nodes, decisions, payoffs and params."""

from __future__ import annotations

from collections.abc import Iterator

from bnet.checks.diff.entries import Difference, Labelled, of_entries, of_sets
from bnet.checks.diff.families import families, of_node
from bnet.checks.diff.forms import form_of
from bnet.formats.yaml.emit import flow
from bnet.model.decisions import Utility, information_sets
from bnet.model.model import Model
from bnet.spec.spec import spec_of


def differences(old: Model, new: Model) -> list[Difference]:
    """Return all that differs, with the largest change first."""
    for model in (old, new):
        model.check_settled()
    was, now, found = families(old, new), families(new, old), list[Difference]()
    for name in was | now:
        if name in was and name in now:
            found += of_node(name, was[name], now[name])
            continue
        found.append(
            Difference(name, "node", *(name if name in own else None for own in (was, now)))
        )
        parents = (list(own[name][-1].parents) if name in own else [] for own in (was, now))
        found += of_sets(name, "link from", *parents)
    found += [*_of_decisions(old, new), *_of_payoffs(old, new)]
    # A param that only one has is a matter of spelling. Another tool's file has none.
    for name, value in new.params.items():
        if old.params.get(name, value) != value:
            found.append(Difference(None, f"param {name}", float(old.params[name]), float(value)))
    # The rounding stops noise from parting the entries of a row, which move by the same amount.
    return sorted(found, key=lambda each: -float(f"{each.size:.9g}"))


def _of_decisions(old: Model, new: Model) -> Iterator[Difference]:
    orders = [[n for n in a.decisions if n in b.decisions] for a, b in ((old, new), (new, old))]
    if orders[0] != orders[1] and not (old.independent_decisions and new.independent_decisions):
        yield Difference(None, "order of decisions", *map(flow, orders))
    known = [information_sets(model.decisions) for model in (old, new)]
    for name in orders[0]:
        seen = ([each for each in own[name] if each not in orders[0]] for own in known)
        yield from of_sets(name, "knows", *seen)


def _of_payoffs(old: Model, new: Model) -> Iterator[Difference]:
    unmatched, names = {each.name: each for each in new.utilities}, {u.name for u in old.utilities}
    for before in old.utilities:
        # Other tools give a decision's own payoff a name, so a payoff is also known by its parents.
        alike = (
            n for n, u in unmatched.items() if n not in names and {*u.sources} == {*before.sources}
        )
        after = unmatched.pop(before.name, None) or unmatched.pop(next(alike, ""), None)
        if after is None:
            yield Difference(before.name, "payoff", before.name, None)
            continue
        yield from of_sets(after.name, "link from", before.sources, after.sources)
        pairs = (old, before), (new, after)
        if before.values is not None and after.values is not None:
            yield from of_entries(after.name, _table(*pairs[0]), _table(*pairs[1]), "payoff({})")
        elif _form(*pairs[0]) != _form(*pairs[1]):
            yield Difference(after.name, "definition", *(_typed(*pair) for pair in pairs))
    yield from (Difference(name, "payoff", None, name) for name in unmatched)


def _table(model: Model, payoff: Utility) -> Labelled:
    assert payoff.values is not None
    parents = {name: model.nodes[name].states for name in payoff.sources}
    return Labelled(parents, [""], payoff.values.reshape(-1, 1))


def _form(model: Model, payoff: Utility) -> object:
    """Return the form of each option's term, which reads the parents' values and their states."""
    inputs = [(name, model.nodes[name].states) for name in payoff.parents] * 2
    options = model.nodes[payoff.decision].states if payoff.decision else [""]
    return dict(zip(options, form_of(payoff.as_terms(model.nodes), inputs), strict=True))


def _typed(model: Model, payoff: Utility) -> str:
    section, spec = "decisions" if payoff.decision else "utilities", spec_of(model)
    return flow(spec.definition(section, payoff.name)["utility"]) if spec else "a table"
