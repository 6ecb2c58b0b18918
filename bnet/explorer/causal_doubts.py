"""The interventions that an offline page must refuse, worked out when the page is made.

For one node that is set, with no other finding, the page says just what the engine would. With more
findings it cannot run the engine's check, so it refuses all that the doubt could reach.
"""

from __future__ import annotations

from typing import Any

from bnet.model.causal.guard import describe_arrow, doubt, past_open_arrows
from bnet.model.model import Model


def causal_doubts(model: Model) -> dict[int, Any]:
    """Return the `doubts` of a `Variant`, which `web/types.d.ts` describes."""
    if not model.has_causal_doubts:
        return {}
    places, found = {name: place for place, name in enumerate(model.nodes)}, {}
    for name, node in model.nodes.items():
        causes, refused, reach = set(model.copies[name]), dict[str, str](), set[str]()
        for variable, end in past_open_arrows(model, cause := min(causes), causes).items():
            refused[model.node_of[variable].name] = describe_arrow(model, cause, end)
        is_confounded = model.cut_into_bins and node.sources
        if is_confounded or any(model.nodes[each].latent for each in (name, *node.sources)):
            below = model.graph.descendants([name]).keys() - ({name} if not node.repeat else set())
            if node.repeat or doubt(model, causes, set(model.reported) - causes, set()):
                reach = below
            for other in () if node.repeat else reach - refused.keys():
                refused[other] = doubt(model, causes, set(model.copies[other]), set())
        if refused or reach:
            alone = {places[other]: refused.get(other) for other in {*refused, *reach}}
            found[places[name]] = dict(sorted(alone.items()))
    return found
