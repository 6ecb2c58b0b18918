"""The same model with other values for its params, or with another number of steps."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from bnet.errors import QueryError, mistake
from bnet.model.evidence.soft import with_soft
from bnet.model.model import Model
from bnet.model.problems import in_file
from bnet.spec.build import Overrides, build
from bnet.spec.document import as_map, from_python, texts_in
from bnet.spec.patches import Patch
from bnet.spec.reading.params import Params
from bnet.spec.spec import Spec, spec_of
from bnet.support import limits
from bnet.support.text import listing, quote, unknown


def with_params(model: Model, params: Overrides) -> Model:
    """Return the model built again with other values for some of its params."""
    if model.soft:
        return with_soft(with_params(model.soft.before, params), model.soft.tables)
    with in_file(model.source.file):
        if not (changes := as_map(from_python(params), "params")):
            return model
        if (spec := spec_of(model)) is None:
            raise mistake(f"{unknown('param', next(iter(changes)), ())} The model has no params.")
        return build(spec, params, before=model).with_source(file=model.source.file)


def with_steps(
    model: Model, names: Iterable[str], steps: int, fewer: bool = False, same_bins: bool = True
) -> Model:
    """Return the model with at least `steps` copies of some nodes, and of those paired with them.

    With `fewer`, those that have more copies are cut down to `steps` too.
    """
    nodes = [model.nodes[name] for name in names]
    linked = {each.name: each.repeat or 0 for node in nodes for each in (node, *model.paired(node))}
    changed = [name for name, count in linked.items() if count < steps or (fewer and count > steps)]
    if not changed:
        return model
    if model.soft:
        longer = with_steps(model.soft.before, linked, steps, fewer, same_bins)
        return with_soft(longer, model.soft.tables)
    with in_file(model.source.file):
        if spec := spec_of(model):
            _check_gathering(model, spec, changed, steps)
            # No param is changed to do this, since the tables may use that param too.
            patches = (Patch(("nodes", name, "repeat"), from_python(steps)) for name in changed)
            rebuilt = build(spec.patch(*patches), before=model)
            kept = _with_bins_of(model, rebuilt, changed if same_bins else ())
            return kept.with_source(file=model.source.file, repeats=dict.fromkeys(changed, steps))
        if steps * len(changed) > limits.VARIABLES:
            raise mistake(f"{steps:,} steps pass the limit of {limits.VARIABLES:,} variables")
        return model.with_repeat(changed, steps)


def _with_bins_of(old: Model, new: Model, names: Iterable[str]) -> Model:
    """Give some nodes their old bins again, by which findings are coded and answers labelled."""
    kept = {
        name: replace(new.nodes[name], bins=node.bins, states=node.states)
        for name in names
        if (node := old.nodes[name]).bins and node.bins.chosen
    }
    return replace(new, nodes={**new.nodes, **kept}) if kept else new


def _check_gathering(model: Model, spec: Spec, names: Collection[str], steps: int) -> None:
    """Refuse if a node gathers the steps or reads `index`, and may have their number in it."""
    for name in names:
        counting = set(Params.parse(spec.node(name).given["repeat"]).names)
        gathering = [child for child in model.graph.children(name) if child not in names]
        uses = {child: model.source.uses.get(child, counting) for child in gathering}
        if model.nodes[name].kind.reads_index:
            uses[name] = set(spec.node(name).links)
        # As in `sum(X) / 12` or `index / 12`, where 12 is the repeat.
        divisor = re.compile(rf"(?:\)|index)\s*/\s*({model.nodes[name].repeat})(?:\.0*)?(?![\w.%])")
        for user, used in uses.items():
            typed = divisor.findall(" ".join(texts_in(spec.node(user).definition)))
            if shared := sorted(counting & used) or typed[:1]:
                advice = "set that param" if counting & used else "write that repeat in the model"
                verb = "numbers" if user == name else "gathers"
                raise QueryError(
                    f"{quote(user)} {verb} the steps of {quote(name)} and uses "
                    f"{listing(shared)}, which may or may not mean their number: for {steps:,} "
                    f"steps, {advice}"
                )
